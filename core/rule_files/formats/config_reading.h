// Functions that the readers of structured configs share. Pure, except for those that extend a RuleDocument.
#pragma once

#include "core/rule_files/formats/formats.h"

#include <map>
#include <span>
#include <string>
#include <string_view>

class QRegularExpression;

namespace matchbench {

// Both accept null, and a value of another kind.
std::span<const Literal> getArrayItems(const Literal* list);
std::string getLiteralText(const Literal* value);

// The element of a block or flow sequence in the YAML `text`.
ListItem makeYamlListItem(std::string_view text, const Literal& sequence, std::size_t index);
// "[#1a2b3c4d]". Hashed, because the workspace stores the selector and must not disclose `settings`.
std::string formatHashSelector(std::string_view settings);

// Searches the first 256 KiB of `text`.
bool searchTextPrefix(std::string_view text, const QRegularExpression& pattern);
// Adds "Line 3: `message`" for `offset` in `text`. Notes past a limit are omitted, which the last one says.
void addLineNote(RuleDocument& document, std::string_view text, std::size_t offset, std::string_view message);

// Distinguishes containers that a file gives the same name.
class ContainerNames {
public:
    std::string makeUniqueName(const std::string& name);

private:
    std::map<std::string, std::size_t> m_countsByName;
};

} // namespace matchbench
