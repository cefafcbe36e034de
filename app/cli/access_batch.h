// The batch operations "access" and "access-diff".
#pragma once

#include "core/text/json_writer.h"
#include "core/text/literal.h"

namespace matchbench::cli {

struct AccessResponse {
    std::string_view result;
    std::string reason;
    std::vector<std::size_t> lines;
    std::vector<std::size_t> overriddenLines;
};

struct AccessDiffResponse {
    std::string_view result;
    std::string reason;
    std::vector<JsonObject> witnesses;
    std::vector<JsonObject> possibleWitnesses;
};

// Both throw CommandError if `request` is malformed.
AccessResponse answerAccessRequest(const Literal& request);
AccessDiffResponse answerAccessDiffRequest(const Literal& request);

} // namespace matchbench::cli
