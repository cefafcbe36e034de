// The saved inputs and expectations of a Redis query or script. Plain values.
#pragma once

#include <string>
#include <vector>

namespace matchbench {

struct QueryExpectation {
    std::string kind; // "records", "contains", "excludes", "count" or "reply".
    std::string json; // One value; for "records", one object per line.

    bool operator==(const QueryExpectation&) const = default;
};

struct QuerySettings {
    std::vector<std::string> keys;      // KEYS.
    std::vector<std::string> arguments; // ARGV.
    std::vector<QueryExpectation> expectations;

    bool operator==(const QuerySettings&) const = default;
};

} // namespace matchbench
