#include "core/match/undecided_rows.h"

#include "core/messages/key_template.h"
#include "core/text/strings.h"

#include <algorithm>
#include <array>
#include <span>

namespace matchbench {
namespace {

bool mayMatchTemplateSegment(const Segment& segment, std::string_view keySegment,
                             const KeySyntax& keySyntax) {
    const bool isLiteral = segment.kind == Segment::Kind::Literal;
    if (!keySegment.starts_with('<') || (!isLiteral && segment.kind != Segment::Kind::Glob)) {
        return segment.matchesSegment(keySegment, false, keySyntax);
    }
    const std::span<const std::string> fragments =
        isLiteral ? std::span(&segment.text, 1) : segment.fragments;
    if (keySegment == domainPlaceholder) {
        return !segment.text.empty() && std::ranges::all_of(fragments, [](const std::string& fragment) {
            return std::ranges::all_of(fragment, isDigit);
        });
    }
    if (keySegment == typePlaceholder) {
        return isLiteral ? contains(segment.text, "::")
                         : fragments.back().empty() || fragments.back().ends_with('_');
    }
    // ROS 2 Humble has no type hashes.
    return std::ranges::any_of(std::array<std::string_view, 2>{"RIHS", "TypeHashNotSupported"},
                               [&](std::string_view prefix) {
                                   return fragments.front().starts_with(prefix) ||
                                          (!isLiteral && prefix.starts_with(fragments.front()));
                               });
}

} // namespace

bool dependsOnOmittedPart(const Matcher& matcher, OmittedPart omittedPart) {
    return omittedPart ==
           (std::holds_alternative<KeyPattern>(matcher) ? OmittedPart::Key : OmittedPart::Payload);
}

bool mayMatchKeyTemplate(const KeyPattern& pattern, std::string_view key) {
    if (!isKeyTemplate(key) || pattern.keySyntax->separator != '/') {
        return false;
    }
    const std::vector<std::string_view> keySegments = splitString(key, '/');
    // isReachable[i]: the pattern so far can match the first i segments of the key.
    std::vector<bool> isReachable(keySegments.size() + 1);
    isReachable[0] = true;
    for (const Segment& segment : pattern.segments) {
        std::vector<bool> next(isReachable.size());
        for (std::size_t i = 0; i < next.size(); ++i) {
            const bool extendsWildcard = i > 0 && segment.isMultiSegmentWildcard() && next[i - 1];
            next[i] = extendsWildcard || (segment.kind == Segment::Kind::ZeroOrMore && isReachable[i]) ||
                      (i > 0 && isReachable[i - 1] &&
                       mayMatchTemplateSegment(segment, keySegments[i - 1], *pattern.keySyntax));
        }
        isReachable = std::move(next);
    }
    return isReachable.back();
}

} // namespace matchbench
