#include "core/access_tools/edit_candidates.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench {
namespace {

std::size_t skipBlanksForward(std::string_view text, std::size_t offset) {
    return std::min(text.find_first_not_of(" \t", offset), text.size());
}

std::size_t skipBlanksBackward(std::string_view text, std::size_t offset) {
    return text.substr(0, offset).find_last_not_of(" \t") + 1;
}

void removeListItem(std::string& text, Span item) {
    if (const std::size_t next = skipWhitespaceAndComments(text, item.end, Syntax::Json5);
        next < text.size() && text[next] == ',') {
        text.erase(next, skipBlanksForward(text, next + 1) - next);
    } else if (const std::size_t previousEnd = skipBlanksBackward(text, item.begin);
               previousEnd > 0 && text[previousEnd - 1] == ',') {
        item.begin = previousEnd - 1;
    }
    const std::size_t lineBegin = skipBlanksBackward(text, item.begin);
    const Line remainder = getLineAt(text, item.end);
    if (lineBegin > 0 && text[lineBegin - 1] == '\n' && trimWhitespace(remainder.text).empty()) {
        item = {lineBegin, remainder.nextOffset};
    }
    text.erase(item.begin, item.size());
}

} // namespace

bool DeniedRequest::isSubscriptionDenied() const {
    if (request.action != AccessAction::Receive) {
        return request.action == AccessAction::Subscribe;
    }
    return policy
               .decideAccess({.client = request.client,
                              .action = AccessAction::Subscribe,
                              .key = getSubscription(),
                              .version = request.version})
               .effect != AccessEffect::Allow;
}

std::string DeniedRequest::describeUser() const {
    return request.client.username ? "user " + quoteExcerpt(*request.client.username) : "anonymous clients";
}

Span findLineSpan(std::string_view text, std::size_t lineNumber) {
    std::size_t offset = 0;
    for (std::size_t number = 1; number < lineNumber && offset < text.size(); ++number) {
        offset = getLineAt(text, offset).nextOffset;
    }
    return {offset, getLineAt(text, offset).nextOffset};
}

Edit makeListInsertion(std::string_view text, std::size_t bracketOffset, std::string_view item) {
    const std::size_t offset = bracketOffset + 1;
    const std::size_t firstOffset = std::min(text.find_first_not_of(" \t\r\n", offset), text.size());
    if (firstOffset == text.size() || contains("]}", text[firstOffset])) {
        return {{offset, offset}, std::string(item)};
    }
    const std::string_view indentation = text.substr(offset, firstOffset - offset);
    return {{offset, offset}, std::format("{}{},{}", indentation, item, indentation.empty() ? " " : "")};
}

std::string applyEdits(std::string text, std::vector<Edit> edits) {
    std::ranges::stable_sort(edits, std::greater(), [](const Edit& edit) { return edit.span.begin; });
    for (const Edit& edit : edits) {
        text.replace(edit.span.begin, edit.span.size(), edit.replacement);
    }
    return text;
}

std::string removeListItems(std::string text, std::vector<Span> items) {
    std::ranges::sort(items, std::greater(), &Span::begin);
    for (const Span& item : items) {
        removeListItem(text, item);
    }
    return text;
}

} // namespace matchbench
