#include "core/assist/rule_synthesis.h"

#include "core/dialects/key_rule_parsing.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>

namespace matchbench {
namespace {

void collectFields(ValueView value, Path& path, std::vector<Field>& fields) {
    constexpr std::size_t maxFieldCount = 60;
    if (!value.isContainer()) {
        fields.push_back({path});
    }
    for (auto items = value.getItems();
         value.getKind() == Kind::Object && !items.empty() && fields.size() < maxFieldCount;) {
        path.emplace_back(items.readNext().getText());
        collectFields(items.readNext(), path, fields);
        path.pop_back();
    }
}

std::string_view getCommonPrefix(std::string_view left, std::string_view right) {
    return left.substr(
        0, findCharacterStart(
               left, static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin())));
}

std::optional<FieldPredicate> findCommonPredicate(const Field& field, std::span<const FieldValues> messages,
                                                  Equality equality) {
    constexpr std::size_t maxListSize = 3;
    constexpr std::size_t minPrefixLength = 3;
    std::vector<Value> values;
    std::string_view prefix = messages.front()[field].getText();
    for (const FieldValues& message : messages) {
        const ValueView value = message[field];
        if (value.isAbsent() || value.isContainer()) {
            return std::nullopt;
        }
        prefix = value.getKind() == Kind::String ? getCommonPrefix(prefix, value.getText()) : "";
        if (values.size() <= maxListSize && !std::ranges::contains(values, Value(value))) {
            values.emplace_back(value);
        }
    }
    // A small set of numbers is more probably a coincidence than an enumeration, so only strings form a list.
    const bool areStrings =
        std::ranges::all_of(values, [](const Value& value) { return value.getKind() == Kind::String; });
    if (values.size() == 1 || (values.size() <= maxListSize && areStrings)) {
        return FieldPredicate{field, OneOf(std::move(values), equality, true)};
    }
    return prefix.size() >= minPrefixLength
               ? std::optional(
                     FieldPredicate{field, StartsWith{std::string(prefix), equality == Equality::Typed}})
               : std::nullopt;
}

std::string generalizeSegments(const std::vector<std::string_view>& segments, const KeySyntax& keySyntax) {
    std::string_view prefix = segments.front();
    for (const std::string_view segment : segments) {
        prefix = getCommonPrefix(prefix, segment);
    }
    if (std::ranges::all_of(segments, [&](std::string_view segment) { return segment == prefix; })) {
        return std::string(prefix);
    }
    // "r1" and "r2" generalize to r$*, but the common prefix of "battery" and "beacon" is a coincidence.
    const bool isNumbered = std::ranges::all_of(segments, [&](std::string_view segment) {
        return segment.size() > prefix.size() && !isLetter(segment[prefix.size()]);
    });
    return !prefix.empty() && isNumbered && !keySyntax.globWildcard.empty()
               ? std::string(prefix).append(keySyntax.globWildcard)
               : std::string(keySyntax.singleWildcard);
}

std::string_view getWidestWildcard(const KeySyntax& keySyntax) {
    if (!keySyntax.zeroOrMoreWildcard.empty()) {
        return keySyntax.zeroOrMoreWildcard;
    }
    return keySyntax.oneOrMoreWildcard.empty() ? keySyntax.singleWildcard : keySyntax.oneOrMoreWildcard;
}

std::string generalizeKeys(std::span<const Message> messages, const KeySyntax& keySyntax) {
    std::vector<std::vector<std::string_view>> keys;
    for (const Message& message : messages) {
        keys.push_back(splitString(*message.key, keySyntax.separator));
    }
    const auto [shortestKey, longestKey] =
        std::ranges::minmax(keys, {}, [](const auto& key) { return key.size(); });
    const auto generalizePosition = [&](std::size_t index, bool fromEnd) {
        std::vector<std::string_view> segments;
        segments.reserve(keys.size());
        for (const auto& key : keys) {
            segments.push_back(key[fromEnd ? key.size() - 1 - index : index]);
        }
        return generalizeSegments(segments, keySyntax);
    };
    const bool hasVaryingLength = shortestKey.size() != longestKey.size();
    std::vector<std::string> suffixSegments;
    while (hasVaryingLength && !keySyntax.globWildcard.empty() &&
           suffixSegments.size() < shortestKey.size() &&
           generalizePosition(suffixSegments.size(), true) != keySyntax.singleWildcard) {
        suffixSegments.insert(suffixSegments.begin(), generalizePosition(suffixSegments.size(), true));
    }
    const std::size_t reservedSegmentCount =
        hasVaryingLength && keySyntax.zeroOrMoreWildcard.empty() ? 1 : suffixSegments.size();
    std::vector<std::string> segments;
    while (segments.size() + reservedSegmentCount < shortestKey.size()) {
        segments.push_back(generalizePosition(segments.size(), false));
    }
    if (hasVaryingLength) {
        segments.emplace_back(getWidestWildcard(keySyntax));
        segments.insert(segments.end(), suffixSegments.begin(), suffixSegments.end());
    }
    return joinSegments(segments, keySyntax);
}

// Uses the outermost literal, because a group with one child is lowered to that child and has only its span.
Span findOutermostSpan(const Rule& rule) {
    if (rule.dialect->splitRules != nullptr) {
        if (const auto fragments = rule.dialect->splitRules(rule.text); fragments.size() == 1) {
            return fragments.front().span;
        }
    }
    const std::size_t start = std::min(rule.text.find_first_of("[{"), rule.getCondition()->span.begin);
    const auto outerLiteral = readLiteralAt(rule.text, start, rule.dialect->contentSyntax->literalSyntax, 0);
    return outerLiteral ? outerLiteral->span : rule.getCondition()->span;
}

} // namespace

std::vector<Field> getScalarFields(ValueView payload) {
    std::vector<Field> fields;
    Path path;
    collectFields(payload, path, fields);
    return fields;
}

std::vector<FieldPredicate> findCommonPredicates(std::span<const Message> messages,
                                                 const ContentSyntax& syntax) {
    std::vector<FieldValues> values;
    for (const Message& message : messages) {
        values.emplace_back(message.key, message.getPayloadValue());
    }
    std::vector<FieldPredicate> predicates;
    for (const Field& field :
         values.empty() ? std::vector<Field>() : getScalarFields(values.front()[Field()])) {
        if (auto predicate = syntax.formatField(field) ? findCommonPredicate(field, values, syntax.equality)
                                                       : std::nullopt) {
            predicates.push_back(std::move(*predicate));
        }
    }
    std::ranges::stable_sort(predicates, {}, [](const FieldPredicate& predicate) {
        const auto* oneOf = std::get_if<OneOf>(&predicate.operation);
        if (oneOf == nullptr) {
            return 2;
        }
        return oneOf->getValues().size() > 1 ? 1 : 0;
    });
    return predicates;
}

std::vector<FieldPredicate> suggestPredicates(const Field& field, ValueView value,
                                              const ContentSyntax& syntax) {
    constexpr std::size_t maxElementCount = 5;
    std::vector<FieldPredicate> predicates;
    if (!value.isContainer()) {
        predicates.push_back({field, OneOf({Value(value)}, syntax.equality, true)});
    }
    if (const std::size_t delimiterOffset = value.getText().find_first_of("/.-_: ");
        value.getKind() == Kind::String && delimiterOffset != notFound) {
        predicates.push_back({field, StartsWith{std::string(value.getText().substr(0, delimiterOffset + 1)),
                                                syntax.equality == Equality::Typed}});
    }
    for (const bool isGreaterThan : {true, false}) {
        if (value.isNumber()) {
            predicates.push_back({field, NumericComparison{isGreaterThan, Value(value)}});
        }
    }
    for (auto items = value.getItems();
         value.getKind() == Kind::Array && !items.empty() && predicates.size() < maxElementCount;) {
        predicates.push_back({field, HasElement{Value(items.readNext())}});
    }
    if (!field.isKey) {
        predicates.push_back({field, HasKind{KindSet{Kind::Unreachable, Kind::Missing}.getComplement()}});
    }
    std::erase_if(predicates, [&](const FieldPredicate& predicate) {
        return !syntax.formatCondition(Condition::makePredicate(predicate));
    });
    return predicates;
}

std::string joinAtSpan(const Rule& rule, Span span, bool isConjunction, std::string_view right) {
    const ContentSyntax& syntax = *rule.dialect->contentSyntax;
    const std::string_view left = span.getSubstring(rule.text);
    std::string joinedText = syntax.joinRules(left, isConjunction, right);
    if (syntax.copyIdentity != nullptr && span == findOutermostSpan(rule)) {
        joinedText = syntax.copyIdentity(left, joinedText);
    }
    return Edit{span, std::move(joinedText)}.applyTo(rule.text);
}

std::optional<std::string> appendCondition(const Rule& rule, const Condition& condition) {
    const ContentSyntax& syntax = *rule.dialect->contentSyntax;
    auto conditionText = syntax.formatCondition(condition);
    if (!conditionText || trimWhitespace(rule.text).empty()) {
        return conditionText;
    }
    if (rule.getCondition() == nullptr) {
        return std::nullopt;
    }
    return joinAtSpan(rule, findOutermostSpan(rule), true, *conditionText);
}

std::optional<std::string> makeCoveringRule(const Dialect& dialect, Semantics semantics,
                                            std::span<const Message> messages) {
    std::optional<std::string> text;
    if (dialect.keySyntax != nullptr && !messages.empty() &&
        std::ranges::all_of(messages, [](const Message& message) { return message.key.has_value(); })) {
        text = generalizeKeys(messages, *dialect.keySyntax);
    } else if (dialect.contentSyntax != nullptr) {
        constexpr std::size_t maxPredicateCount = 4;
        std::vector<Condition> predicates;
        for (FieldPredicate& predicate : findCommonPredicates(messages, *dialect.contentSyntax)) {
            if (predicates.size() < maxPredicateCount) {
                predicates.push_back(Condition::makePredicate(std::move(predicate)));
            }
        }
        text = predicates.empty() ? std::nullopt
                                  : dialect.contentSyntax->formatCondition(
                                        Condition::makeGroup(logicalAnd, std::move(predicates)));
    }
    const Rule rule = compile(dialect, text.value_or(""), semantics);
    const bool matchesAllMessages =
        rule.matcher && std::ranges::all_of(messages, [&](const Message& message) {
            return evaluate(*rule.matcher, message) == Verdict::Match;
        });
    return matchesAllMessages ? text : std::nullopt;
}

} // namespace matchbench
