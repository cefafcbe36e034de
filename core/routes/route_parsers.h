// The route table of each config format, and the functions that they share. Thread-safe.
#pragma once

#include "core/routes/route_table.h"

namespace matchbench {

// Both throw ConfigError.
std::unique_ptr<RouteTable> parseBridgeRoutes(const ConfigFile& file);
std::unique_ptr<RouteTable> parseZenohRoutes(const ConfigFile& file);

// Derives the effect: Unknown if a finding is, otherwise Crosses if there is a name.
RouteDecision makeRouteDecision(std::vector<std::string> names, std::vector<RouteFinding> findings);
RouteDecision makeUnknownRoute(std::string reason, std::vector<ConfigLine> lines = {});
bool hasFindingKind(std::span<const RouteFinding> findings, RouteFinding::Kind kind);

} // namespace matchbench
