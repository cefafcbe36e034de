// A loaded broker config and the request to decide for each key. Immutable, and safe on any thread.
#pragma once

#include "core/rule_files/linked_policy.h"

namespace matchbench {
class AccessMatcher;
class RouteTable;
} // namespace matchbench

namespace matchbench::ui {

struct LoadedConfig {
    LinkedPolicy linkedPolicy;
    std::vector<std::string> usernames;
    std::shared_ptr<const RouteTable> routeTable; // Null if the config has no routes.
    std::string routeError;                       // Why the broker would refuse the route settings.
    std::size_t documentRevision = 0;
};

struct AccessContext {
    std::shared_ptr<const LoadedConfig> config;
    AccessQuery query;

    const LinkedPolicy& getPolicy() const { return config->linkedPolicy; }
};

using AccessContextPtr = std::shared_ptr<const AccessContext>;

} // namespace matchbench::ui
