// Finds the lines of a broker's config that do not have their apparent effect. Safe on any thread.
#pragma once

#include "core/access/config_file.h"

#include <stop_token>

namespace matchbench {

struct AccessFinding {
    std::string code; // Stable; docs/analysis.md lists the codes.
    std::string message;
    ConfigLine line;
    std::string ruleText; // The key pattern or username on `line`, if any.
    std::optional<ConfigLine> otherLine;
    std::optional<AccessRequest> witness; // decideAccess() has confirmed the finding with this request.
    std::optional<Fix> fix;               // Applies to the text of the file of `line`.
};

// `formatId` must be one of accessFormatIds. A config that the broker would refuse has the one finding
// "invalid-config". Also lints the files that `file` refers to. Returns the findings ordered by file and
// line, or nullopt if cancelled.
std::optional<std::vector<AccessFinding>> lintAccessConfig(const ConfigFile& file, std::string_view formatId,
                                                           const std::stop_token& stopToken = {},
                                                           const std::optional<BrokerVersion>& version = {});

// Whether `file` is a valid Zenoh config whose access_control is absent or not enabled.
bool isAccessControlDisabled(const ConfigFile& file, const AccessPolicy& policy);

} // namespace matchbench
