#include "core/access_tools/config_redaction.h"

#include "core/access/mosquitto_policy.h"
#include "core/text/line_diff.h"
#include "core/text/strings.h"

#include <charconv>

namespace matchbench {
namespace {

// Their scalars and lists of scalars are unmasked too, except in NATS, where any name may be a variable.
constexpr std::string_view publicValueNames =
    "acltype allow cert_common_names default_permission enabled flows freq groupname id interfaces "
    "link_protocols messages permission priority rolename rules size_limit subjects username usernames zids";
constexpr std::string_view publicMemberNames = "access_control accounts acls allow_responses authorization "
                                               "clients default_permissions deny downsampling "
                                               "encoded_password groups key_expr key_exprs low_pass_filter "
                                               "pass password permissions policies pub publish "
                                               "roles sub subjects subscribe token topic topics user users";

// Returns the end of the comment, quoted string or word at `offset`.
std::size_t findConfigTokenEnd(std::string_view text, std::size_t offset) {
    const std::string_view rest = text.substr(offset);
    if (rest.starts_with('#') || rest.starts_with("//")) {
        return std::min(text.find_first_of("\r\n", offset), text.size());
    }
    if (rest.starts_with("/*")) {
        return std::min(text.find("*/", offset + 2), text.size() - 2) + 2;
    }
    if (!contains("\"'", rest[0])) {
        return std::min(text.find_first_of(" \t\r\n:=,;[]{}", offset), text.size());
    }
    std::size_t end = offset + 1;
    while (end < text.size() && text[end] != rest[0]) {
        end += text[end] == '\\' ? 2 : 1;
    }
    return std::min(end + 1, text.size());
}

bool isWithinRule(Span token, std::span<const Span> ruleSpans) {
    // A rule's span may exclude its quotes.
    const auto rule = std::ranges::lower_bound(ruleSpans, token.end - 1, {}, &Span::end);
    return rule != ruleSpans.end() && rule->begin <= token.begin + 1 && rule->begin < token.end &&
           token.begin < rule->end;
}

std::string redactStructuredConfig(const ConfigRevision& revision, bool hasPublicValues) {
    const std::string_view text = revision.text;
    std::string result;
    bool isPublicValue = false;
    bool isInList = false;
    for (std::size_t offset = 0; offset < text.size();) {
        const char character = text[offset];
        const bool isListMarker = character == '-' && text.substr(offset).starts_with("- ");
        if (isListMarker || contains(" \t\r\n:=,;[]{}", character)) {
            isInList = character == '[' || isListMarker || (isInList && !contains("]{}:", character));
            isPublicValue = isPublicValue && !contains("]{}", character);
            result += text[offset++];
            continue;
        }
        const Span span{offset, findConfigTokenEnd(text, offset)};
        const std::string_view token = span.getSubstring(text);
        const std::size_t nextOffset = text.find_first_not_of(" \t", span.end);
        const bool isComment = character == '#' || token.starts_with("//") || token.starts_with("/*");
        bool isUnmasked = isWithinRule(span, revision.ruleSpans);
        // An unquoted value may itself contain a colon.
        const std::size_t previousOffset = text.substr(0, offset).find_last_not_of(" \t");
        const bool isValue = previousOffset != notFound && contains(":=", text[previousOffset]);
        if (!isComment && !isValue && nextOffset != notFound && contains(":={[", text[nextOffset])) {
            const std::string_view name =
                contains("\"'", character) ? token.substr(1, token.size() - 2) : token;
            isPublicValue = hasPublicValues && isListedWord(publicValueNames, name);
            isUnmasked = isUnmasked || isListedWord(publicValueNames, name) ||
                         isListedWord(publicMemberNames, name) || name.ends_with("_topic");
        } else if (!isComment) {
            isUnmasked = isUnmasked || isPublicValue;
            isPublicValue = isPublicValue && isInList;
        }
        result += isUnmasked
                      ? std::string(token)
                      : "***" + std::string(static_cast<std::size_t>(std::ranges::count(token, '\n')), '\n');
        offset = span.end;
    }
    return result;
}

std::string redactMosquittoConf(std::string_view text) {
    std::string result;
    for (const std::string_view line : splitString(text, '\n')) {
        const std::string_view content = trimWhitespace(line);
        const std::string_view name = content.substr(0, content.find(' '));
        if (content.empty() || isListedWord("topic connection listener acl_file include_dir", name)) {
            const std::size_t commentOffset = line.find(" # ");
            result.append(line.substr(0, commentOffset)).append(commentOffset == notFound ? "" : " # ***");
        } else {
            result += isMosquittoOption(name) ? std::string(name) + " ***" : "***";
        }
        result += '\n';
    }
    return result;
}

} // namespace

std::string formatRedactedConfigDiff(std::string_view formatId, const ConfigRevision& oldRevision,
                                     const ConfigRevision& newRevision) {
    const auto redactRevision = [&](const ConfigRevision& revision) {
        return formatId == "mosquitto-conf"
                   ? redactMosquittoConf(revision.text)
                   : redactStructuredConfig(revision,
                                            isListedWord("zenoh-config mosquitto-dynsec", formatId));
    };
    const std::string oldText = redactRevision(oldRevision);
    const std::string newText = redactRevision(newRevision);
    const std::vector<std::string_view> oldLines = splitString(oldText, '\n');
    const std::vector<std::string_view> newLines = splitString(newText, '\n');
    // The original texts are compared, so that a line is listed even if only masked text changes.
    const std::string diff = formatUnifiedDiff(oldRevision.text, newRevision.text);
    std::string result;
    std::size_t oldNumber = 1;
    std::size_t newNumber = 1;
    for (const std::string_view line : splitString(diff, '\n')) {
        if (line.starts_with('@')) {
            std::from_chars(line.data() + line.find('-') + 1, line.data() + line.size(), oldNumber);
            std::from_chars(line.data() + line.find('+') + 1, line.data() + line.size(), newNumber);
            result.append(line).push_back('\n');
        } else if (!line.empty()) {
            const std::string_view text =
                line[0] == '+' ? newLines.at(newNumber - 1) : oldLines.at(oldNumber - 1);
            result.append(1, line[0]).append(text.substr(0, text.find('\r'))).push_back('\n');
            oldNumber += line[0] != '+' ? 1 : 0;
            newNumber += line[0] != '-' ? 1 : 0;
        }
    }
    return result;
}

} // namespace matchbench
