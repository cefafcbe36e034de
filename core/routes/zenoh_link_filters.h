// Zenoh's downsampling and low_pass_filter, which drop messages on a link by rate and by size. Immutable and
// thread-safe.
#pragma once

#include "core/match/key_pattern.h"
#include "core/routes/route_table.h"

#include <set>

namespace matchbench {

struct LinkFilterRule {
    std::string keyExpression;
    KeyPattern pattern;
    double frequency = 0;  // In hertz, for downsampling.
    std::string sizeLimit; // In bytes as decimal digits, for low_pass_filter.
    ConfigLine line;
};

// An element of `downsampling` or `low_pass_filter`.
struct LinkFilter {
    bool isDownsampling = false;
    std::set<std::string> messageKinds;
    bool limitsPutForDelete = false;
    // An empty set matches every value.
    std::set<std::string> flows;
    std::set<std::string> interfaceNames;
    std::set<std::string> linkProtocols;
    std::vector<LinkFilterRule> rules;
};

// Throws ConfigError.
std::vector<LinkFilter> parseLinkFilters(const ConfigFile& file, const Literal& root);
// Returns Limited, Blocked and Unknown findings, or none if no filter applies. `request.key` must be a valid
// key without wildcards.
std::vector<RouteFinding> applyLinkFilters(std::span<const LinkFilter> filters, const RouteRequest& request);

} // namespace matchbench
