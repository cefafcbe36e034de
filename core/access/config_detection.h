// Evidence that text is the config of a particular broker. The text may be truncated or have syntax errors,
// so that the broker's parser reports them. Pure functions.
#pragma once

#include <string_view>

namespace matchbench {

// Whether `text` is a Zenoh config, or a section of one, in JSON5 or YAML.
bool hasZenohEvidence(std::string_view text, std::string_view path);
// Whether at least half of the top-level names of `text` are options of nats-server.
bool hasNatsEvidence(std::string_view text);
// Whether `line` is the `topic` option of a mosquitto bridge, rather than the ACL line of the same name.
bool isBridgeTopicLine(std::string_view line);

} // namespace matchbench
