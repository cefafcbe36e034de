// Determines whether a file is a list of rules or a broker's config, whose lines are permissions. Fatal
// errors throw CommandError.
#pragma once

#include "app/cli/rule_arguments.h"
#include "core/access/config_file.h"

#include <variant>

namespace matchbench::cli {

// The content of a rule file, workspace or config. It is read once, because it may be a pipe.
class RuleFileInput {
public:
    explicit RuleFileInput(const std::string& path);

    const ConfigFile& getFile() const { return m_file; }
    // One of accessFormatIds, or nullopt unless the text clearly is a broker config.
    std::optional<std::string_view> detectConfigFormat() const;
    RuleFileResult parseRules(const Arguments& arguments) const;

private:
    bool m_isRegularFile;
    ConfigFile m_file;
};

struct LoadedAccessConfig {
    ConfigFile file;
    std::string formatId;
    std::shared_ptr<const AccessPolicy> policy;
};

using RuleSource = std::variant<LoadedRules, LoadedAccessConfig>;

// Loads what match and explain evaluate. LoadedRules includes no permissions, unless --per-rule is given
// without a client or an action.
RuleSource loadRuleSource(const Arguments& arguments);

} // namespace matchbench::cli
