// The acl_file format of mosquitto 2.0.
#include "core/dialects/mqtt/mqtt.h"
#include "core/rule_files/formats/formats.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <utility>

namespace matchbench {
namespace {

constexpr std::array<std::string_view, 4> accessKeywords{"read", "write", "readwrite", "deny"};

std::pair<std::string_view, std::string_view> splitFirstToken(std::string_view line) {
    const std::size_t end = std::min(line.find(' '), line.size());
    return {line.substr(0, end), trimWhitespace(line.substr(end))};
}

bool isMosquittoAcl(std::string_view text, const QString& path) {
    std::size_t directiveCount = 0;
    std::size_t otherLineCount = 0;
    for (const std::string_view line : splitString(text.substr(0, limits::mebibyte / 16), '\n')) {
        const auto [keyword, rest] = splitFirstToken(trimWhitespace(line));
        const bool isDirective = (keyword == "topic" || keyword == "user" || keyword == "pattern") &&
                                 !rest.empty() && !contains("={[", rest[0]);
        // A Redis ACL file has only user lines, each with its rules.
        if (keyword == "user" && (contains(rest, " +@") || contains(rest, " -@"))) {
            return false;
        }
        directiveCount += isDirective ? 1 : 0;
        otherLineCount += !isDirective && !keyword.empty() && !keyword.starts_with('#') ? 1 : 0;
    }
    return directiveCount > otherLineCount ||
           (path.endsWith(".acl", Qt::CaseInsensitive) && (directiveCount > 0 || otherLineCount <= 1));
}

RuleDocumentResult readAcl(std::string_view text, const Dialect* /*dialect*/) {
    RuleDocument file{.formatDescription = "a mosquitto ACL"};
    std::string currentUser;
    std::size_t lineNumber = 0;
    for (const std::string_view line : splitString(text, '\n')) {
        ++lineNumber;
        const auto [keyword, rest] = splitFirstToken(trimWhitespace(line));
        const auto [access, afterAccess] = splitFirstToken(rest);
        const bool hasAccess = !afterAccess.empty();
        if (const std::string_view indent = line.substr(0, line.find_first_not_of(" \t"));
            !keyword.empty() && (contains(indent, '\t') || (!indent.empty() && keyword.starts_with('#')))) {
            file.engineErrors.push_back(std::format("Line {}: mosquitto rejects {}.", lineNumber,
                                                    keyword.starts_with('#')
                                                        ? "a comment that does not start in column 1"
                                                        : "a line that is indented with a tab"));
        }
        if (keyword == "user" && !rest.empty()) {
            currentUser = rest;
        } else if ((keyword == "topic" || keyword == "pattern") && !rest.empty() &&
                   (!hasAccess || std::ranges::contains(accessKeywords, access))) {
            const bool isDenyRule = hasAccess && access == "deny";
            const std::string_view filter = hasAccess ? afterAccess : rest;
            const std::string_view grantedAccess = hasAccess ? access : "readwrite";
            AccessRuleAttributes accessAttributes{
                keyword == "topic" && currentUser.empty() ? "anonymous clients" : "",
                isDenyRule ? "deny" : "allow", isDenyRule ? "" : std::string(grantedAccess),
                keyword == "topic" ? currentUser : ""};
            accessAttributes.isPattern = keyword == "pattern";
            const Span filterSpan = computeSpan(filter, text);
            file.addRule({{},
                          &mqtt::getDialect(),
                          std::string(filter),
                          Semantics::Manual,
                          std::move(accessAttributes)},
                         keyword == "pattern" ? "patterns" : std::format("topics[user={}]", currentUser),
                         {filterSpan,
                          Quoting::Line,
                          {ListItem::Kind::Line, computeSpan(trimWhitespace(line), text)},
                          Span{computeSpan(rest, text).begin, filterSpan.begin}});
        } else if (!keyword.empty() && !keyword.starts_with('#')) {
            // The line is not quoted, because the file may be a password file in plain text.
            return std::unexpected(std::format(
                "Line {}: mosquitto would reject this line. A line is \"user NAME\", or \"topic\" or "
                "\"pattern\" with read, write, readwrite or deny and a filter.",
                lineNumber));
        }
    }
    return file;
}

PreparedRuleResult prepareAclRule(SavedRule rule) {
    if (rule.accessAttributes.section == "access_control") {
        return std::unexpected(
            "it applies to the subjects, flows and message kinds of a Zenoh access_control block, "
            "which an ACL cannot represent");
    }
    if (const AccessRuleAttributes& attributes = rule.accessAttributes;
        !attributes.permission.empty() && !attributes.section.empty() &&
        attributes.section != "anonymous clients") {
        return std::unexpected(
            std::format("it is a permission of another kind of config ({}); convert the whole policy instead",
                        attributes.describe()));
    }
    if (rule.text.find_first_of("\r\n") != notFound ||
        rule.accessAttributes.user.find_first_of("\r\n") != notFound) {
        return std::unexpected("it has a line break, which an ACL cannot hold");
    }
    if (rule.text.starts_with("$share/")) {
        return std::unexpected("an ACL takes the filter without its $share prefix");
    }
    return rule;
}

// A "user" line applies until the next one, so the lines for anonymous clients must come first.
SerializedRulesResult serializeAcl(std::span<const SavedRule> rules) {
    std::string anonymousLines;
    std::string userLines;
    std::string patternLines;
    std::string_view currentUser;
    for (const SavedRule& rule : rules) {
        const AccessRuleAttributes& accessAttributes = rule.accessAttributes;
        if (!accessAttributes.isPattern && !accessAttributes.user.empty() &&
            std::exchange(currentUser, accessAttributes.user) != accessAttributes.user) {
            userLines += std::format("\nuser {}\n", currentUser);
        }
        std::string& topicLines = accessAttributes.user.empty() ? anonymousLines : userLines;
        (accessAttributes.isPattern ? patternLines : topicLines) +=
            std::format("{} {} {}\n", accessAttributes.isPattern ? "pattern" : "topic",
                        accessAttributes.getAccessKeyword(), rule.text);
    }
    return (anonymousLines.empty()
                ? ""
                : "# Lines before the first user apply to anonymous clients only.\n" + anonymousLines) +
           userLines + (patternLines.empty() ? "" : '\n' + patternLines);
}

} // namespace

RuleFormat makeMosquittoAclFormat() {
    return {"mosquitto-acl", isMosquittoAcl, readAcl, false,
            // In an ACL, $share is an ordinary level.
            [](const SavedRule& rule) { return !rule.text.starts_with("$share"); }, true};
}

ExportFormat makeMosquittoAclExportFormat() {
    return {"mosquitto-acl", "mosquitto ACL", "acl",        "mqtt",
            accessKeywords,  prepareAclRule,  serializeAcl, true};
}

} // namespace matchbench
