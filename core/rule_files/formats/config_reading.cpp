#include "core/rule_files/formats/config_reading.h"

#include "core/rule_files/indentation.h"
#include "core/text/bytes.h"
#include "core/text/strings.h"

#include <QRegularExpression>

#include <cstdint>
#include <format>

namespace matchbench {

std::span<const Literal> getArrayItems(const Literal* list) {
    return list != nullptr && list->kind == Kind::Array ? std::span(list->items) : std::span<const Literal>();
}

std::string getLiteralText(const Literal* value) {
    return value != nullptr ? value->text : "";
}

ListItem makeYamlListItem(std::string_view text, const Literal& sequence, std::size_t index) {
    // A block sequence item extends from its dash to the end of its last line, including a comment.
    const Span span = sequence.items[index].span;
    const std::size_t dashOffset = text.find_last_not_of(" \t\r\n", span.begin - 1);
    if (dashOffset != notFound && text[dashOffset] == '-' &&
        findBlankLineStart(text, dashOffset) != notFound) {
        return {ListItem::Kind::Line, {dashOffset, span.end + getLineAt(text, span.end).text.size()}};
    }
    return text[sequence.span.begin] == '[' ? makeArrayItem(sequence, index) : ListItem{};
}

std::string formatHashSelector(std::string_view settings) {
    return std::format("[#{:08x}]", static_cast<std::uint32_t>(hashBytes(settings)));
}

bool searchTextPrefix(std::string_view text, const QRegularExpression& pattern) {
    const std::string_view prefix = text.substr(0, limits::mebibyte / 4);
    return QString::fromUtf8(prefix.data(), static_cast<qsizetype>(prefix.size())).contains(pattern);
}

void addLineNote(RuleDocument& document, std::string_view text, std::size_t offset,
                 std::string_view message) {
    constexpr std::size_t maxNoteCount = 100; // Computing a position takes linear time.
    if (document.notes.size() < maxNoteCount) {
        document.notes.push_back(std::format("Line {}: {}", computePosition(text, offset).line, message));
    } else if (document.notes.size() == maxNoteCount) {
        document.notes.emplace_back("Further notes are omitted.");
    }
}

std::string ContainerNames::makeUniqueName(const std::string& name) {
    const std::size_t count = ++m_countsByName[name];
    return count == 1 ? name : std::format("{}#{}", name, count);
}

} // namespace matchbench
