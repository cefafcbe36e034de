#include "core/rule_files/string_list.h"

#include "core/text/strings.h"

#include <QRegularExpression>

#include <algorithm>

namespace matchbench {
namespace {

// Returns the size of the "NAME =" at the start of `text`, or 0. The name must suggest rules, because a list
// of hosts has the same syntax.
std::size_t measureListAssignment(std::string_view text) {
    static const QRegularExpression assignment(
        R"(\A(?:(?:export|const|let|var) ++)*+[\w.]*?(?:topic|subject|pattern|filter|key|sub|channel|rule))"
        R"(\w*+(?: *+: *+[\w\[\]<>]++)? *+=\s*+(?=\[))",
        QRegularExpression::CaseInsensitiveOption);
    const std::string_view prefix = text.substr(0, 200);
    return static_cast<std::size_t>(
        assignment.match(QString::fromLatin1(prefix.data(), static_cast<qsizetype>(prefix.size())))
            .capturedLength());
}

std::expected<StringList, Diagnostic> readStringListAs(std::string_view text, Syntax syntax) {
    std::size_t offset = skipWhitespaceAndComments(text, 0, syntax);
    offset += measureListAssignment(text.substr(offset));
    const Diagnostic notAListError = makeError("not-a-list", {}, "Expected an array of strings.");
    if (!text.substr(offset).starts_with('[') ||
        text.substr(skipWhitespaceAndComments(text, offset + 1, syntax), 1).find_first_of("\"']") ==
            notFound) {
        return std::unexpected(notAListError);
    }
    LiteralResult array = readLiteralAt(text, offset, syntax, 1);
    if (!array) {
        return std::unexpected(std::move(array.error()));
    }
    offset = array->span.end + (text.substr(array->span.end).starts_with(';') ? 1 : 0);
    if (skipWhitespaceAndComments(text, offset, syntax) < text.size() ||
        !std::ranges::all_of(array->items, [](const Literal& item) { return item.kind == Kind::String; })) {
        return std::unexpected(notAListError);
    }
    return StringList{std::move(*array), syntax == Syntax::Ruby};
}

} // namespace

std::expected<StringList, Diagnostic> readStringList(std::string_view text) {
    auto list = readStringListAs(text, Syntax::Json5);
    if (!list && contains(text, '#')) {
        // Python's comments and plain strings are a subset of Ruby's.
        if (auto commentedList = readStringListAs(text, Syntax::Ruby)) {
            return commentedList;
        }
    }
    return list;
}

} // namespace matchbench
