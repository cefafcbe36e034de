#include "core/access/nats_subjects.h"

#include "core/dialects/key_rule_parsing.h"
#include "core/dialects/nats/nats.h"
#include "core/text/strings.h"

namespace matchbench {

bool hasNatsWildcard(std::string_view subject) {
    return hasSegment(subject, '.', "*") || hasSegment(subject, '.', ">");
}

bool includesNatsSubject(std::string_view outer, std::string_view inner) {
    while (true) {
        const std::string_view outerToken = outer.substr(0, outer.find('.'));
        const std::string_view innerToken = inner.substr(0, inner.find('.'));
        if (outerToken == ">") {
            return true;
        }
        if (innerToken == ">" || (outerToken != "*" && outerToken != innerToken)) {
            return false;
        }
        if (outerToken.size() == outer.size() || innerToken.size() == inner.size()) {
            return outerToken.size() == outer.size() && innerToken.size() == inner.size();
        }
        outer.remove_prefix(outerToken.size() + 1);
        inner.remove_prefix(innerToken.size() + 1);
    }
}

bool intersectsNatsSubject(std::string_view left, std::string_view right) {
    const std::vector<std::string_view> leftTokens = splitString(left, '.');
    const std::vector<std::string_view> rightTokens = splitString(right, '.');
    for (std::size_t i = 0; i < std::min(leftTokens.size(), rightTokens.size()); ++i) {
        if (leftTokens[i] == ">" || rightTokens[i] == ">") {
            return true;
        }
        if (leftTokens[i] != "*" && rightTokens[i] != "*" && leftTokens[i] != rightTokens[i]) {
            return false;
        }
    }
    return leftTokens.size() == rightTokens.size();
}

std::optional<NatsSubscription> parseNatsSubscription(std::string_view text) {
    constexpr std::string_view whitespace = " \t\n\v\f\r";
    const std::string_view subject = text.substr(0, text.find_first_of(whitespace));
    const std::string_view queue = trimWhitespace(text.substr(subject.size()));
    if (!nats::getDialect().keySyntax->validateKey(subject).empty() || subject.starts_with(">.") ||
        contains(subject, ".>.") || queue.find_first_of(whitespace) != notFound ||
        (queue.empty() && subject != text)) {
        return std::nullopt;
    }
    return NatsSubscription{std::string(subject), std::string(queue)};
}

KeyPattern parseNatsPattern(std::string_view subject) {
    const KeySyntax* keySyntax = nats::getDialect().keySyntax;
    return {keySyntax, splitSegments(subject, 0, *keySyntax)};
}

} // namespace matchbench
