// An access request in the form that a workspace saves and that the window edits. Plain values.
#pragma once

#include <optional>
#include <string>

namespace matchbench {

// A request without its key. An empty string is an attribute that is not given; see AccessClient.
struct AccessQuery {
    std::string action = "receive"; // See makeAccessRequest().
    std::string flow;
    std::optional<std::string> username; // Absent for an anonymous client.
    std::string clientId;
    std::string subscription;
    std::string brokerVersion;
    std::string interfaceName;
    std::string linkProtocol;
    std::string certCommonName;
    std::string zenohId;

    auto operator<=>(const AccessQuery&) const = default;
};

struct AccessExpectation {
    AccessQuery query;
    std::string key;
    bool mustBeAllowed = false;

    bool operator==(const AccessExpectation&) const = default;
};

} // namespace matchbench
