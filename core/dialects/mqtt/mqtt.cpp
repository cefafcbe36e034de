#include "core/dialects/mqtt/mqtt.h"

#include "core/dialects/key_rule_parsing.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QChar>

#include <algorithm>
#include <format>

namespace matchbench::mqtt {
namespace {

constexpr std::string_view sharePrefix = "$share/";
constexpr std::size_t maxMosquittoLevelCount = 201;

std::string_view validateKey(std::string_view key) {
    if (key.empty()) {
        return "it is empty";
    }
    return contains(key, '+') || contains(key, '#') ? "it has + or #, which only filters may have" : "";
}

const KeySyntax keySyntax{'/', "level", "+", "#", "", "", true, '$', true, validateKey};

// Returns the offset of the topic filter: after $share/GROUP/ if present, otherwise 0.
std::size_t skipSharePrefix(std::string_view text, Diagnostics& diagnostics) {
    if (!text.starts_with(sharePrefix)) {
        return 0;
    }
    const std::size_t end = std::min(text.find('/', sharePrefix.size()), text.size());
    const Span group{sharePrefix.size(), end};
    if (group.empty() || group.getSubstring(text).find_first_of("+#") != notFound) {
        diagnostics.push_back(
            makeError("bad-share-group", group,
                      "A shared subscription needs a group name without + or #: $share/GROUP/FILTER."));
    } else if (end + 1 >= text.size()) {
        diagnostics.push_back(
            makeError("missing-filter", {text.size(), text.size()},
                      "A shared subscription needs a filter after its group: $share/GROUP/FILTER."));
    }
    return std::min(end + 1, text.size());
}

std::optional<Diagnostic> checkCharacters(std::string_view text) {
    for (std::size_t offset = 0; offset < text.size();) {
        const Character character = decodeCharacterAt(text, offset);
        const char32_t codePoint = character.codePoint;
        if (codePoint < 0x20 || (codePoint >= 0x7F && codePoint <= 0x9F) ||
            QChar::isNonCharacter(codePoint)) {
            return makeError("forbidden-character", {offset, offset + character.size},
                             std::format("A filter cannot have {}.", describeCharacter(codePoint)))
                .attachFix("Remove it", "");
        }
        offset += character.size;
    }
    return std::nullopt;
}

std::optional<Diagnostic> checkLevel(const Segment& level, bool isLast) {
    if (level.kind == Segment::Kind::ZeroOrMore && !isLast) {
        return makeError("wildcard-not-last", level.span, "# must be the last level.")
            .attachFix("Write + for one level", "+");
    }
    if (const std::size_t offset = level.text.find_first_of("+#");
        level.kind == Segment::Kind::Literal && offset != notFound) {
        const std::string prefix = level.text.substr(0, offset);
        const bool isSlashMissing = isLast && level.text == prefix + '#' && !prefix.empty();
        return makeError("wildcard-in-level", level.span,
                         std::format("{} must be a whole level; MQTT cannot match part of one.",
                                     level.text[offset]))
            .attachFix(isSlashMissing ? "Put a slash before #" : "Match any level here",
                       isSlashMissing ? prefix + "/#" : "+");
    }
    if (level.kind == Segment::Kind::Literal && level.text.size() > 1 && level.text != "**" &&
        contains(level.text, '*')) {
        return makeWarning("literal-wildcard", level.span,
                           "* is literal text in MQTT, which cannot match part of a level.")
            .attachFix("Match any level here", "+");
    }
    return checkForeignWildcard(level, isLast, keySyntax, Severity::Warning);
}

LoweringResult lowerRule(std::string_view text, Semantics /*semantics*/) {
    LoweringResult lowered;
    Diagnostics& diagnostics = lowered.diagnostics;
    KeyPattern pattern{&keySyntax, splitSegments(text, skipSharePrefix(text, diagnostics), keySyntax)};
    if (auto diagnostic = checkCharacters(text)) {
        diagnostics.push_back(std::move(*diagnostic));
    }
    for (const Segment& level : pattern.segments) {
        if (auto diagnostic = checkLevel(level, &level == &pattern.segments.back())) {
            diagnostics.push_back(std::move(*diagnostic));
        }
    }
    if (pattern.segments.size() > maxMosquittoLevelCount) {
        diagnostics.push_back(
            makeError("too-many-levels", {pattern.segments[maxMosquittoLevelCount].span.begin, text.size()},
                      std::format("The filter has {} levels; mosquitto rejects more than {} levels.",
                                  pattern.segments.size(), maxMosquittoLevelCount)));
    }
    checkStrayCharacters(text, diagnostics);
    lowered.matcher = std::move(pattern);
    return lowered;
}

bool recognizesRule(std::string_view text) {
    return isPossibleKeyRule(text) &&
           (hasSegment(text, '/', "+") || hasSegment(text, '/', "#") || text.starts_with(sharePrefix));
}

// The default for rules that contain a slash.
RuleListClaim claimRuleList(std::span<const std::string_view> rules, RuleListFormat /*format*/) {
    const bool hasSlash =
        std::ranges::any_of(rules, [](std::string_view rule) { return contains(rule, '/'); });
    return hasSlash ? RuleListClaim::Fallback : RuleListClaim::None;
}

} // namespace

const Dialect& getDialect() {
    static const Dialect mqtt{
        .id = "mqtt",
        .title = "MQTT",
        .lowerRule = lowerRule,
        .canonicalizeRule = copyRuleText,
        .tokenizeRule = [](std::string_view text) { return tokenizeKeyRule(text, keySyntax); },
        .recognizesRule = recognizesRule,
        .keySyntax = &keySyntax,
        .claimRuleList = claimRuleList,
    };
    return mqtt;
}

} // namespace matchbench::mqtt
