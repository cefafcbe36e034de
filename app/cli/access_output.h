// Loading and formatting that the access subcommands and their batch operations share.
#pragma once

#include "core/access/config_file.h"
#include "core/access_analysis/diff.h"
#include "core/text/json_writer.h"

namespace matchbench::cli {

struct ConfigOperand {
    ConfigFile file;
    std::string formatId;
};

using FormatDetector = std::optional<std::string_view> (*)(const ConfigFile&);

// These three throw CommandError. The format is detected if `formatId` is empty.
ConfigOperand readConfigOperand(const std::string& path, const std::string& formatId,
                                FormatDetector detectFormat);
[[noreturn]] void throwConfigError(const ConfigError& error, std::string_view formatId);
std::unique_ptr<AccessPolicy> loadPolicyFile(const std::string& path, const std::string& formatId);
std::string formatConfigLocation(const ConfigLine& line);
// Prints one indented line for each of `lines`.
void printConfigLines(std::string_view label, const std::vector<ConfigLine>& lines);
// Ascending, without duplicates.
std::vector<std::size_t> getLineNumbers(const std::vector<ConfigLine>& lines);

std::vector<JsonObject> makeConfigLinesJson(const std::vector<ConfigLine>& lines);
JsonObject makeClientJson(const AccessClient& client);
// Each has the members with which the batch operation "access" repeats the witness.
std::vector<JsonObject> makeWitnessesJson(std::span<const AccessDifference> differences);
// Summarizes the relation, and says why further differences may exist.
std::string explainPolicyDiff(const PolicyDiff& diff);

} // namespace matchbench::cli
