// Edit candidates for a nats-server config. The parser keeps only line numbers, so each occurrence on the
// deciding line is a candidate, and verification rejects the wrong ones.
#include "core/access/nats_config.h"
#include "core/access_tools/edit_candidates.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench {
namespace {

// Returns the spans of the strings, bare words and brackets on line `lineNumber`.
std::vector<Span> tokenizeNatsLine(std::string_view text, std::size_t lineNumber) {
    const Span line = findLineSpan(text, lineNumber);
    text = text.substr(0, line.end);
    std::vector<Span> tokens;
    for (std::size_t offset = text.find_first_not_of(" \t\r\n:=,;", line.begin);
         offset != notFound && text[offset] != '#' && !text.substr(offset).starts_with("//");
         offset = text.find_first_not_of(" \t\r\n:=,;", tokens.back().end)) {
        std::size_t end = offset + 1;
        if (contains("\"'", text[offset])) {
            end = std::min(text.find(text[offset], end), text.size() - 1) + 1;
        } else if (!contains("[]{}", text[offset])) {
            end = std::min(text.find_first_of(" \t\r\n:=,;]}", offset), text.size());
        }
        tokens.push_back({offset, end});
    }
    return tokens;
}

std::string formatNatsEntry(const NatsEntry& entry) {
    return entry.queue.empty() ? entry.subject : entry.subject + ' ' + entry.queue;
}

bool isTokenOfEntry(std::string_view token, const NatsEntry& entry) {
    const bool isQuoted = token.size() >= 2 && contains("\"'", token.front());
    return (isQuoted ? token.substr(1, token.size() - 2) : token) == formatNatsEntry(entry);
}

void addNatsDenyRemovals(std::string_view text, const NatsEntry& entry,
                         std::vector<EditCandidate>& candidates) {
    const std::string title = "remove the entry " + quoteExcerpt(entry.line.description);
    for (const Span& token : tokenizeNatsLine(text, entry.line.number)) {
        if (!isTokenOfEntry(token.getSubstring(text), entry)) {
            continue;
        }
        const std::string_view prefix = trimWhitespace(text.substr(0, token.begin));
        const bool isSingleValue =
            prefix.ends_with(':') || prefix.ends_with('=') ||
            toLowerCase(prefix.substr(prefix.size() - std::min(prefix.size(), 4UZ))) == "deny";
        candidates.push_back({title, isSingleValue ? Edit{token, "[]"}.applyTo(text)
                                                   : removeListItems(std::string(text), {token})});
    }
}

void addNatsGrants(std::string_view text, const NatsPermission& permission, const std::string& subject,
                   std::vector<EditCandidate>& candidates) {
    const std::string title =
        std::format("add {} to the {}", quoteExcerpt(subject), permission.allowLine.description);
    for (const Span& token : tokenizeNatsLine(text, permission.allowLine.number)) {
        const std::string_view tokenText = token.getSubstring(text);
        if (tokenText == "[") {
            candidates.push_back(
                {title, makeListInsertion(text, token.begin, quoteJsonString(subject)).applyTo(text)});
        } else if (permission.allow->size() == 1 && isTokenOfEntry(tokenText, permission.allow->front())) {
            candidates.push_back(
                {title,
                 Edit{token, std::format("[{}, {}]", quoteJsonString(subject), tokenText)}.applyTo(text)});
        }
    }
}

} // namespace

std::vector<EditCandidate> generateNatsEdits(const DeniedRequest& denied) {
    const NatsConfig config = parseNatsConfig(denied.file);
    const auto listedUser = config.users.find(denied.request.client.username.value_or(""));
    const NatsUser& user = listedUser != config.users.end() ? listedUser->second : config.anonymousUser;
    const NatsPermission& permission = denied.request.action == AccessAction::Publish
                                           ? user.permissions.publish
                                           : user.permissions.subscribe;
    std::vector<EditCandidate> candidates;
    if (denied.decision.decidingLines.empty() ||
        denied.decision.decidingLines.front().path != denied.file.getPath()) {
        return candidates;
    }
    const ConfigLine& line = denied.decision.decidingLines.front();
    if (const auto entry = std::ranges::find(*permission.deny, line, &NatsEntry::line);
        entry != permission.deny->end()) {
        addNatsDenyRemovals(denied.file.getText(), *entry, candidates);
    } else if (!permission.allow->empty()) {
        addNatsGrants(denied.file.getText(), permission, denied.getSubscription(), candidates);
    }
    return candidates;
}

} // namespace matchbench
