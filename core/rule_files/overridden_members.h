// The members of a Zenoh config that its __config__ includes override. Zenoh replaces a member beside
// __config__ with the included member of the same name, and does not merge the two.
#pragma once

#include "core/rule_files/rule_document.h"

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace matchbench {

class OverriddenMembers {
public:
    // `document` is a version of the file at `path`. An include that `files` lacks overrides nothing.
    OverriddenMembers(std::span<const LinkedFile> files, const QString& path, const RuleDocument& document);

    // Structural paths, such as "plugins.storage_manager.storages".
    const std::set<std::string, std::less<>>& getPaths() const { return m_paths; }
    // Whether the structural path `container` is an overridden member or a descendant of one.
    bool containsPath(std::string_view container) const;
    // Whether `rule`, which has an origin, is overridden and has no expectation or unwritten edit to retain.
    bool shouldOmitRule(const SavedRule& rule) const;

private:
    std::set<std::string, std::less<>> m_paths;
};

// Whether the rules of `file` must be merged again, because its includes now override other members.
bool hasStaleOverrides(const Workspace& workspace, const LinkedFile& file);

} // namespace matchbench
