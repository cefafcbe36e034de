// Zenoh's mqtt and ros2dds plugins, which translate names and filter them with regular expressions. Immutable
// and thread-safe.
#pragma once

#include "core/routes/route_table.h"

namespace matchbench {

struct PluginCrossing {
    std::optional<std::string> name; // Absent if a finding is Blocked or Unknown.
    std::vector<RouteFinding> findings;
};

class ZenohPlugin {
public:
    virtual ~ZenohPlugin() = default;
    // Out translates an MQTT topic or ROS 2 name to a key, and In translates a key.
    virtual PluginCrossing translateName(const RouteRequest& request) const = 0;
};

// `name` is mqtt or ros2dds, and `settings` is that member of `plugins`. For settings that are invalid or not
// modelled, every crossing is Unknown: Zenoh may run without a plugin that fails to start.
std::unique_ptr<ZenohPlugin> parseZenohPlugin(const ConfigFile& file, const Literal& root,
                                              std::string_view name, const Literal& settings);

} // namespace matchbench
