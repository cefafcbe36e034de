// Whether a key crosses the bridges, plugins and link filters of a config, and under which names. Access
// control is a separate question, which AccessPolicy answers. Immutable and thread-safe.
#pragma once

#include "core/access/config_file.h"

#include <memory>

namespace matchbench {

// From the viewpoint of the node that has the config. In Zenoh, In is ingress and Out is egress.
enum class RouteDirection : std::uint8_t { In, Out };
enum class RouteEffect : std::uint8_t { Crosses, Blocked, Unknown };

struct RouteRequest {
    RouteDirection direction = RouteDirection::Out;
    std::string key; // The name on the side that the message comes from.
    std::optional<BrokerVersion> version;
    // The rest applies only to Zenoh. A decision that depends on an absent value is Unknown.
    std::string messageKind = "put"; // put, delete, query or reply.
    std::optional<std::string> interfaceName;
    std::optional<std::string> linkProtocol;
    std::optional<std::string> subscription; // The MQTT client's filter, for In; the default is its topic.
    std::string pluginName; // mqtt, ros2dds or none; if empty, each of the two that the config has.
};

struct RouteFinding {
    // Limited: some messages are dropped by rate or size. Loop: a message returns to its sender.
    enum class Kind : std::uint8_t { Crosses, Blocked, Unknown, Limited, Loop };

    Kind kind = Kind::Unknown;
    std::string reason; // Whole sentences in plain text, such as "Limited to 2 Hz by line 826."
    std::vector<ConfigLine> lines;
};

struct RouteDecision {
    RouteEffect effect = RouteEffect::Unknown;
    std::vector<std::string> names;     // Distinct, in config order. Each is certain, even if Unknown.
    std::vector<RouteFinding> findings; // Never empty.
};

class RouteTable {
public:
    virtual ~RouteTable() = default;
    virtual RouteDecision routeKey(const RouteRequest& request) const = 0;
    // False if the config has no bridge, plugin or link filter, so that no key is worth asking about.
    virtual bool hasRoutes() const = 0;
};

inline constexpr auto routeFormatIds = std::to_array<std::string_view>({"mosquitto-conf", "zenoh-config"});

// Like detectAccessFormat(), but a file of bridge topic lines is a mosquitto-conf, not an ACL file.
std::optional<std::string_view> detectRouteFormat(const ConfigFile& file);
// Returns an error if the broker would refuse the route settings. If they are not modelled, or `formatId` is
// not one of routeFormatIds, returns a table whose every decision is Unknown and names the cause.
std::expected<std::unique_ptr<RouteTable>, ConfigError> loadRouteTable(const ConfigFile& file,
                                                                       std::string_view formatId);

std::string_view getRouteEffectName(RouteEffect effect);
std::string_view getFindingKindName(RouteFinding::Kind kind);

} // namespace matchbench
