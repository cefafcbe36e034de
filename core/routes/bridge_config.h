// The bridges of a mosquitto.conf and its include_dir files. Immutable and thread-safe.
#pragma once

#include "core/match/key_pattern.h"
#include "core/routes/route_table.h"

namespace matchbench {

// A topic line as it applies in one direction.
struct BridgeMapping {
    std::string sourcePrefix;
    std::string targetPrefix;
    std::string filter; // The source prefix and the pattern.
    KeyPattern pattern; // Of `filter`.
    ConfigLine line;
    // A later `out` line with the same remote filter, which makes the bridge unsubscribe from it.
    std::optional<ConfigLine> unsubscribingLine;
    // Version 2.1 ignores a line that it classifies as a duplicate of a preceding one.
    bool isSkipped = false;
};

struct Bridge {
    std::string name; // Empty for topic lines that were given without their connection.
    ConfigLine line;
    std::string address; // The first HOST:PORT. It is compared, and never displayed.
    std::vector<BridgeMapping> inMappings;
    std::vector<BridgeMapping> outMappings;
    std::optional<ConfigLine> echoLine; // Set if the remote broker sends the bridge's own messages back.

    const std::vector<BridgeMapping>& getMappings(RouteDirection direction) const {
        return direction == RouteDirection::In ? inMappings : outMappings;
    }
};

// Throws ConfigError.
std::vector<Bridge> parseBridges(const ConfigFile& file, bool isVersion21);

} // namespace matchbench
