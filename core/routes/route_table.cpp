#include "core/routes/route_table.h"

#include "core/access/config_detection.h"
#include "core/access/policy_loader.h"
#include "core/routes/route_parsers.h"
#include "core/text/strings.h"

namespace matchbench {
namespace {

class UnmodelledRoutes final : public RouteTable {
public:
    UnmodelledRoutes(RouteDecision decision, bool mayHaveRoutes)
        : m_decision(std::move(decision)), m_mayHaveRoutes(mayHaveRoutes) {}
    RouteDecision routeKey(const RouteRequest& /*request*/) const override { return m_decision; }
    bool hasRoutes() const override { return m_mayHaveRoutes; }

private:
    RouteDecision m_decision;
    bool m_mayHaveRoutes;
};

} // namespace

std::optional<std::string_view> detectRouteFormat(const ConfigFile& file) {
    const auto formatId = detectAccessFormat(file);
    if (formatId.value_or("mosquitto-acl") == "mosquitto-acl" &&
        std::ranges::any_of(splitString(file.getText(), '\n'), isBridgeTopicLine)) {
        return "mosquitto-conf";
    }
    return formatId;
}

std::expected<std::unique_ptr<RouteTable>, ConfigError> loadRouteTable(const ConfigFile& file,
                                                                       std::string_view formatId) {
    if (!std::ranges::contains(routeFormatIds, formatId)) {
        return std::make_unique<UnmodelledRoutes>(
            makeUnknownRoute("Routes are modelled only for a mosquitto.conf and a Zenoh config."), false);
    }
    try {
        return formatId == "mosquitto-conf" ? parseBridgeRoutes(file) : parseZenohRoutes(file);
    } catch (const ConfigError& error) {
        if (error.isInvalid) {
            return std::unexpected(error);
        }
        return std::make_unique<UnmodelledRoutes>(makeUnknownRoute(error.message, {error.line}), true);
    }
}

bool hasFindingKind(std::span<const RouteFinding> findings, RouteFinding::Kind kind) {
    return std::ranges::contains(findings, kind, &RouteFinding::kind);
}

RouteDecision makeRouteDecision(std::vector<std::string> names, std::vector<RouteFinding> findings) {
    removeDuplicates(names);
    RouteEffect effect = names.empty() ? RouteEffect::Blocked : RouteEffect::Crosses;
    if (hasFindingKind(findings, RouteFinding::Kind::Unknown)) {
        effect = RouteEffect::Unknown;
    }
    return {effect, std::move(names), std::move(findings)};
}

RouteDecision makeUnknownRoute(std::string reason, std::vector<ConfigLine> lines) {
    return {RouteEffect::Unknown, {}, {{RouteFinding::Kind::Unknown, std::move(reason), std::move(lines)}}};
}

std::string_view getRouteEffectName(RouteEffect effect) {
    switch (effect) {
    case RouteEffect::Crosses: return "crosses";
    case RouteEffect::Blocked: return "blocked";
    case RouteEffect::Unknown: break;
    }
    return "unknown";
}

std::string_view getFindingKindName(RouteFinding::Kind kind) {
    switch (kind) {
    case RouteFinding::Kind::Crosses: return "crosses";
    case RouteFinding::Kind::Blocked: return "blocked";
    case RouteFinding::Kind::Limited: return "limited";
    case RouteFinding::Kind::Loop: return "loop";
    case RouteFinding::Kind::Unknown: break;
    }
    return "unknown";
}

} // namespace matchbench
