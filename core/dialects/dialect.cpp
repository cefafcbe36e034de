#include "core/dialects/dialect.h"

#include "core/dialects/droonga/droonga.h"
#include "core/dialects/mqtt/mqtt.h"
#include "core/dialects/nats/nats.h"
#include "core/dialects/normalizer/normalizer.h"
#include "core/dialects/redis_query/redis_query.h"
#include "core/dialects/topic/topic.h"
#include "core/dialects/zenoh/zenoh.h"
#include "core/text/limits.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <map>
#include <utility>

namespace matchbench {
namespace {

std::optional<Diagnostic> validateRuleText(const Dialect& dialect, std::string_view text) {
    const std::size_t maxBytes =
        dialect.keySyntax != nullptr ? limits::maxKeyRuleBytes : limits::maxRuleBytes;
    if (text.size() > maxBytes) {
        return makeError(
            "too-long", {findCharacterStart(text, maxBytes), text.size()},
            std::format("A {} rule is limited to {}.", dialect.title, formatCount(maxBytes, "byte")));
    }
    if (text.empty()) {
        return makeError("empty", {}, "The rule is empty.");
    }
    if (!isUtf8(text)) {
        return makeError("not-utf8", {0, text.size()}, "The rule is not UTF-8. Save it as UTF-8.");
    }
    return std::nullopt;
}

MatcherPtr extractMatcher(LoweringResult& lowered) {
    const bool isUsable = lowered.matcher && findFirstError(lowered.diagnostics) == nullptr;
    return isUsable ? std::make_shared<const Matcher>(std::move(*lowered.matcher)) : nullptr;
}

} // namespace

std::span<const Dialect* const> getDialects() {
    static const std::array allDialects{
        &zenoh::getDialect(),   &mqtt::getDialect(),       &nats::getDialect(),        &topic::getDialect(),
        &droonga::getDialect(), &normalizer::getDialect(), &redis_query::getDialect(),
    };
    return allDialects;
}

const Dialect* findDialect(std::string_view id) {
    const auto entry = std::ranges::find(getDialects(), id, &Dialect::id);
    return entry == getDialects().end() ? nullptr : *entry;
}

const Dialect* detectDialect(std::string_view text) {
    const Dialect* detected = nullptr;
    for (const Dialect* dialect : getDialects()) {
        if (dialect->recognizesRule(text) && std::exchange(detected, dialect) != nullptr) {
            return nullptr;
        }
    }
    return detected;
}

const Dialect& detectRuleListDialect(std::span<const std::string_view> rules, RuleListFormat format) {
    const auto getClaim = [&](const Dialect* dialect) {
        return dialect->claimRuleList != nullptr ? dialect->claimRuleList(rules, format)
                                                 : RuleListClaim::None;
    };
    const Dialect* strongestClaimant = *std::ranges::max_element(getDialects(), {}, getClaim);
    if (getClaim(strongestClaimant) == RuleListClaim::Decisive) {
        return *strongestClaimant;
    }
    std::map<std::string_view, std::vector<const Dialect*>>
        votesById; // Ordered, so that the smallest id wins a tie.
    for (const std::string_view rule : rules) {
        if (const Dialect* dialect = detectDialect(rule)) {
            votesById[dialect->id].push_back(dialect);
        }
    }
    const auto mostFrequent =
        std::ranges::max_element(votesById, {}, [](const auto& entry) { return entry.second.size(); });
    return mostFrequent != votesById.end() ? *mostFrequent->second.front() : *strongestClaimant;
}

Rule compile(const Dialect& dialect, std::string text, Semantics semantics) {
    Rule rule{&dialect, std::move(text), semantics};
    if (auto validationError = validateRuleText(dialect, rule.text)) {
        rule.diagnostics.push_back(std::move(*validationError));
        return rule;
    }
    LoweringResult lowered = dialect.lowerRule(rule.text, semantics);
    rule.matcher = extractMatcher(lowered);
    rule.diagnostics = std::move(lowered.diagnostics);
    if (rule.matcher && !lowered.semanticsNote.empty()) {
        LoweringResult otherLowered = dialect.lowerRule(rule.text, getOtherSemantics(semantics));
        rule.otherMatcher = extractMatcher(otherLowered);
        rule.semanticsNote = std::move(lowered.semanticsNote);
    }
    return rule;
}

std::optional<std::string> getCanonicalForm(const Rule& rule) {
    return rule.isValid() ? std::optional(rule.dialect->canonicalizeRule(rule.text, rule.semantics))
                          : std::nullopt;
}

} // namespace matchbench
