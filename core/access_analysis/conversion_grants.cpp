#include "core/access_analysis/conversion_grants.h"

#include "core/dialects/nats/nats.h"

#include <algorithm>

namespace matchbench {
namespace {

GrantPattern makeUniversalGrant() {
    // NATS reserves no segments.
    return {{nats::getDialect().keySyntax, {{Segment::Kind::ZeroOrMore}}}};
}

bool isOpenPattern(const KeyPattern& pattern) {
    return pattern.segments.back().kind == Segment::Kind::ZeroOrMore;
}

std::size_t getFixedLength(const KeyPattern& pattern) {
    return pattern.segments.size() - (isOpenPattern(pattern) ? 1 : 0);
}

const Segment& getGrantSegment(const KeyPattern& pattern, std::size_t index) {
    return pattern.segments[std::min(index, pattern.segments.size() - 1)];
}

bool matchesLiteralSegment(const KeyPattern& pattern, std::size_t index, const std::string& text) {
    const Segment& segment = getGrantSegment(pattern, index);
    return segment.kind <= Segment::Kind::Glob ? segment.matchesSegment(text, index == 0, *pattern.keySyntax)
                                               : !pattern.keySyntax->isReserved(text, index == 0);
}

// Widens a pattern with an inner ZeroOrMore by ending it there.
KeyPattern normalizeGrantPattern(const KeyPattern& source) {
    KeyPattern pattern{source.keySyntax};
    for (const Segment& segment : source.segments) {
        if (!segment.isMultiSegmentWildcard()) {
            pattern.segments.push_back(segment);
            continue;
        }
        if (segment.kind == Segment::Kind::OneOrMore) {
            pattern.segments.push_back({Segment::Kind::One});
        }
        pattern.segments.push_back({Segment::Kind::ZeroOrMore});
        break;
    }
    return pattern;
}

bool isPortablePattern(const KeyPattern& pattern) {
    return std::ranges::none_of(pattern.segments, [&](const Segment& segment) {
        return segment.kind == Segment::Kind::Glob ||
               (segment.isMultiSegmentWildcard() && &segment != &pattern.segments.back());
    });
}

bool isIncludedInAny(const KeyPattern& pattern, std::span<const GrantPattern> others) {
    return std::ranges::any_of(
        others, [&](const GrantPattern& other) { return includesGrantPattern(other.pattern, pattern); });
}

bool intersectsAny(const KeyPattern& pattern, std::span<const GrantPattern> others) {
    return std::ranges::any_of(others, [&](const GrantPattern& other) {
        return intersectGrantPatterns(other.pattern, pattern).has_value();
    });
}

void removeIncludedPatterns(std::vector<GrantPattern>& patterns) {
    std::vector<GrantPattern> result;
    for (GrantPattern& candidate : patterns) {
        if (!isIncludedInAny(candidate.pattern, result)) {
            std::erase_if(result, [&](const GrantPattern& other) {
                return includesGrantPattern(candidate.pattern, other.pattern);
            });
            result.push_back(std::move(candidate));
        }
    }
    patterns = std::move(result);
}

Grants flattenFirstMatch(const AccessFormula& formula, std::vector<const ConfigLine*>& omittedLines) {
    Grants grants;
    std::vector<std::size_t> precedingAllowCounts; // Parallel to grants.denies.
    for (const FormulaRule& rule : formula.rules) {
        GrantPattern grant{normalizeGrantPattern(*rule.pattern), rule.line};
        if (rule.effect != AccessEffect::Allow) {
            grants.denies.push_back(std::move(grant));
            precedingAllowCounts.push_back(grants.allows.size());
        } else if (!isPortablePattern(*rule.pattern)) {
            omittedLines.push_back(rule.line);
        } else if (!isIncludedInAny(grant.pattern, grants.denies)) {
            grants.allows.push_back(std::move(grant));
        }
    }
    if (formula.defaultEffect == AccessEffect::Allow) {
        grants.allows.push_back(makeUniversalGrant());
    }
    // A deny rule is needed only if it shadows a later allow rule.
    std::vector<GrantPattern> denies;
    for (std::size_t i = 0; i < grants.denies.size(); ++i) {
        if (intersectsAny(grants.denies[i].pattern,
                          std::span(grants.allows).subspan(precedingAllowCounts[i]))) {
            denies.push_back(std::move(grants.denies[i]));
        }
    }
    grants.denies = std::move(denies);
    return grants;
}

std::vector<GrantPattern> intersectAllows(const std::vector<GrantPattern>& lefts,
                                          const std::vector<GrantPattern>& rights) {
    std::vector<GrantPattern> result;
    for (const GrantPattern& left : lefts) {
        if (isIncludedInAny(left.pattern, rights)) {
            result.push_back(left);
            continue;
        }
        for (const GrantPattern& right : rights) {
            if (auto pattern = intersectGrantPatterns(left.pattern, right.pattern)) {
                result.push_back({std::move(*pattern), right.line != nullptr ? right.line : left.line});
            }
        }
    }
    return result;
}

} // namespace

bool includesGrantPattern(const KeyPattern& outer, const KeyPattern& inner) {
    // A key has at least one segment.
    const std::size_t minInnerLength = std::max<std::size_t>(getFixedLength(inner), 1);
    if (isOpenPattern(outer) ? getFixedLength(outer) > minInnerLength
                             : isOpenPattern(inner) || outer.segments.size() != inner.segments.size()) {
        return false;
    }
    const KeySyntax& keySyntax = *outer.keySyntax;
    for (std::size_t i = 0; i < inner.segments.size(); ++i) {
        const Segment& outerSegment = getGrantSegment(outer, i);
        const Segment& innerSegment = inner.segments[i];
        if (innerSegment.kind == Segment::Kind::Literal) {
            if (!matchesLiteralSegment(outer, i, innerSegment.text)) {
                return false;
            }
        } else if (outerSegment.kind <= Segment::Kind::Glob) {
            if (outerSegment.kind != innerSegment.kind || outerSegment.fragments != innerSegment.fragments) {
                return false;
            }
        } else if (const std::string_view prefix(&keySyntax.reservedPrefix, 1);
                   keySyntax.isReserved(prefix, i == 0) && !inner.keySyntax->isReserved(prefix, i == 0)) {
            return false;
        }
    }
    return true;
}

std::optional<KeyPattern> intersectGrantPatterns(const KeyPattern& left, const KeyPattern& right) {
    const std::size_t length = std::max(getFixedLength(left), getFixedLength(right));
    if ((!isOpenPattern(left) && getFixedLength(left) < length) ||
        (!isOpenPattern(right) && getFixedLength(right) < length)) {
        return std::nullopt;
    }
    KeyPattern result{left.keySyntax->reservedPrefix != '\0' ? left.keySyntax : right.keySyntax};
    for (std::size_t i = 0; i < length; ++i) {
        const bool isLeftNarrower = getGrantSegment(left, i).kind <= getGrantSegment(right, i).kind;
        const Segment& segment = getGrantSegment(isLeftNarrower ? left : right, i);
        if (segment.kind == Segment::Kind::Literal &&
            !matchesLiteralSegment(isLeftNarrower ? right : left, i, segment.text)) {
            return std::nullopt;
        }
        result.segments.push_back(segment);
    }
    if (isOpenPattern(left) && isOpenPattern(right)) {
        result.segments.push_back(left.segments.back());
    }
    return result;
}

void simplifyGrants(Grants& grants) {
    std::erase_if(grants.allows,
                  [&](const GrantPattern& allow) { return isIncludedInAny(allow.pattern, grants.denies); });
    removeIncludedPatterns(grants.allows);
    std::erase_if(grants.denies,
                  [&](const GrantPattern& deny) { return !intersectsAny(deny.pattern, grants.allows); });
    removeIncludedPatterns(grants.denies);
}

Grants flattenFormula(const AccessFormula& formula, std::vector<const ConfigLine*>& omittedLines) {
    if (formula.kind == AccessFormula::Kind::FirstMatch) {
        return flattenFirstMatch(formula, omittedLines);
    }
    const bool isAllOf = formula.kind == AccessFormula::Kind::AllOf;
    Grants grants;
    if (isAllOf) {
        grants.allows.push_back(makeUniversalGrant());
    }
    for (const AccessFormula& child : formula.children) {
        Grants childGrants = flattenFormula(child, omittedLines);
        if (isAllOf) {
            grants.allows = intersectAllows(grants.allows, childGrants.allows);
        } else {
            // A deny pattern has no effect where another child allows without exceptions.
            const auto removeOverriddenDenies = [](Grants& denying, const Grants& allowing) {
                std::erase_if(denying.denies, [&](const GrantPattern& deny) {
                    return isIncludedInAny(deny.pattern, allowing.allows) &&
                           !intersectsAny(deny.pattern, allowing.denies);
                });
            };
            removeOverriddenDenies(grants, childGrants);
            removeOverriddenDenies(childGrants, grants);
            std::ranges::move(childGrants.allows, std::back_inserter(grants.allows));
        }
        std::ranges::move(childGrants.denies, std::back_inserter(grants.denies));
    }
    simplifyGrants(grants);
    return grants;
}

} // namespace matchbench
