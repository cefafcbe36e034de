// Splits a "key payload" line into key and payload. Pure functions.
#pragma once

#include "core/messages/format.h"
#include "core/text/diagnostic.h"

#include <string_view>

namespace matchbench {

struct LineSplit {
    std::string_view key;
    std::string_view payload;
    bool isTabSeparated = false;
    bool hasJsonPayload = false;
    bool isPayloadTruncated = false; // The payload is an incomplete prefix of a JSON value.
};

// The key ends at the first tab, or " {" or " [" that starts JSON, and otherwise at the first space. A tab
// inside the JSON belongs to the payload.
LineSplit splitLine(std::string_view line);
// Splits without parsing. The key and payload equal those of splitLine() if that payload is valid JSON.
LineSplit guessSplit(std::string_view line);
bool hasUnambiguousPayload(std::string_view line);

// Whether `error`, from parsing `json`, means that it is a prefix of a valid value.
bool isTruncationError(std::string_view json, const Diagnostic& error);

struct KeySplits {
    LineSplit preferred;
    std::optional<LineSplit> alternative;
};

// Decides which spaces of `line` are inside its key. `split` is the result of splitLine(line). There is an
// alternative only for KeyEnd::Detect.
KeySplits resolveSpaces(std::string_view line, const LineSplit& split, KeyEnd keyEnd);
// Whether `token`, which follows a space, is more likely the rest of a key than a payload, as in "dock 2/x".
bool continuesKey(std::string_view token);

} // namespace matchbench
