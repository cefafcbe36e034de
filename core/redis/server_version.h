// The Redis or Valkey release whose replies the sandbox reproduces. Plain values and pure functions.
#pragma once

#include <array>
#include <climits>
#include <expected>
#include <string>
#include <string_view>

namespace matchbench {

using ReleaseNumber = std::array<int, 3>;

// The first release of each product that has a behaviour.
struct ServerFeature {
    ReleaseNumber redis{};
    ReleaseNumber valkey{};
};

namespace server_features {
constexpr ReleaseNumber noRelease{INT_MAX};
constexpr ServerFeature shortestDoubles{{7, 2}};
constexpr ServerFeature rankWithScore{{7, 2}};
constexpr ServerFeature blockingCommandsInScripts{{7, 2}};
constexpr ServerFeature integerArguments{{7, 2, 5}, {7, 2, 5}};
constexpr ServerFeature scanNoValues{{7, 4}, {8}};
constexpr ServerFeature scanNoScores{noRelease, {8}};
constexpr ServerFeature scanTypeValidation{noRelease, {8}};
constexpr ServerFeature osClock{{7, 4}, {8}};
constexpr ServerFeature hashFieldExpiry{{7, 4}, {9}};
} // namespace server_features

struct ServerVersion {
    bool isValkey = false;
    ReleaseNumber number{8, 8, 0}; // The default is the current release of Redis.

    // Parses "7.0", "redis 7.0.15", "valkey 9.1" or "valkey-9.1".
    static std::expected<ServerVersion, std::string> parse(std::string_view text);
    std::string formatNumber() const;
    // "Redis 8.8.0", which parse() accepts.
    std::string format() const;
    bool supports(const ServerFeature& feature) const {
        return number >= (isValkey ? feature.valkey : feature.redis);
    }
    bool operator==(const ServerVersion&) const = default;
};

} // namespace matchbench
