#include "core/workspace/rule_checks.h"

#include "core/explain/explanation.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QXmlStreamWriter>

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

// Returns "" if `rule` satisfies `expectation`.
std::string describeFailure(const Rule& rule, const Expectation& expectation) {
    if (!rule.matcher) {
        return rule.isValid() ? "A query matches no messages."
                              : "The rule is invalid: " + findFirstError(rule.diagnostics)->message;
    }
    if (expectation.isSatisfiedBy(rule)) {
        return "";
    }
    const Explanation explanation = explainVerdict(rule, expectation.message);
    return std::format("{}. {}", nameOf(explanation.verdict), explanation.getFullText());
}

} // namespace

std::optional<std::vector<Finding>> lintSavedRules(std::span<const SavedRule> rules,
                                                   std::span<const RulePtr> compiledRules,
                                                   const std::stop_token& stopToken) {
    const auto getGroupKey = [&](std::size_t index) {
        const SavedRule& rule = rules[index];
        // The filters of a plan are sequential steps, not independent subscriptions, so each is its own
        // group.
        if (rule.planStep || (rule.origin && rule.origin->state == LinkState::Missing)) {
            return std::to_string(index);
        }
        const AccessRuleAttributes& attributes = rule.accessAttributes;
        // Each entity, node or consumer of an application receives its own copy of a message.
        if (rule.origin && !attributes.application.empty()) {
            return rule.origin->filePath.toStdString() + '\n' + rule.origin->container;
        }
        return attributes == AccessRuleAttributes()
                   ? std::string()
                   : std::format("{}\n{}\n{}\n{}\n{}\n{}", attributes.section, attributes.getAccessKeyword(),
                                 attributes.isPattern ? "%" : attributes.user,
                                 joinStrings(attributes.flows, ","),
                                 joinStrings(attributes.messageKinds, ","), attributes.subjects.getHash());
    };
    const auto getRuleName = [&](std::size_t index) {
        const SavedRule& rule = rules[index];
        const std::string label =
            rule.dialect->keySyntax != nullptr ? escapeAndTruncate(rule.text) : rule.getLabel();
        return rule.origin ? std::format("{} (line {})", label, rule.origin->line) : label;
    };
    // An ACL pattern is valid without values for %u and %c, which are then compared as literal text.
    std::vector<RulePtr> lintedRules(compiledRules.begin(), compiledRules.end());
    for (std::size_t i = 0; i < rules.size(); ++i) {
        if (rules[i].accessAttributes.isPattern && !lintedRules[i]->isValid()) {
            lintedRules[i] = std::make_shared<const Rule>(compile(*rules[i].dialect, rules[i].text));
        }
    }
    return lintRules({lintedRules, getGroupKey, getRuleName}, stopToken)
        .transform([&](std::vector<Finding> findings) {
            // Permissions that overlap deliver nothing twice.
            std::erase_if(findings, [&](const Finding& finding) {
                return finding.code == "overlap" &&
                       !rules[finding.ruleIndex].accessAttributes.permission.empty();
            });
            for (Finding& finding : findings) {
                if (finding.code == "covered" &&
                    !rules[finding.ruleIndex].accessAttributes.permission.empty()) {
                    finding.message =
                        std::format("It is redundant: {} has the same effect on all of its keys.",
                                    getRuleName(*finding.otherRuleIndex));
                }
            }
            return findings;
        });
}

std::vector<ExpectationResult> checkExpectations(std::span<const SavedRule> rules) {
    std::vector<ExpectationResult> results;
    for (const SavedRule& savedRule : rules) {
        if (savedRule.expectations.empty()) {
            continue;
        }
        const Rule rule = savedRule.compile();
        SavedRule engineVariant = savedRule;
        engineVariant.semantics = Semantics::Engine;
        const Rule engineRule = engineVariant.compile();
        for (const Expectation& expectation : savedRule.expectations) {
            ExpectationResult result{savedRule.getLabel(),
                                     std::format("must {}match {}", expectation.mustMatch ? "" : "not ",
                                                 escapeAndTruncate(expectation.message.toJsonLine(), 300)),
                                     describeFailure(rule, expectation)};
            if (result.failureMessage.empty()) {
                result.engineFailureMessage = describeFailure(engineRule, expectation);
            }
            results.push_back(std::move(result));
        }
    }
    return results;
}

std::string toJUnitXml(std::string_view suiteName, std::span<const ExpectationResult> results) {
    // XML forbids U+FFFE and U+FFFF, even as character references.
    const auto toXmlText = [](std::string_view bytes) {
        return QString::fromStdString(escapeNonPrintable(bytes))
            .replace(QChar(0xFFFE), QChar::ReplacementCharacter)
            .replace(QChar(0xFFFF), QChar::ReplacementCharacter);
    };
    QByteArray xml;
    QXmlStreamWriter writer(&xml);
    writer.setAutoFormatting(true);
    writer.writeStartDocument();
    writer.writeStartElement("testsuite");
    writer.writeAttribute("name", toXmlText(suiteName));
    writer.writeAttribute("tests", QString::number(results.size()));
    writer.writeAttribute("failures",
                          QString::number(std::ranges::count_if(results, [](const ExpectationResult& result) {
                              return !result.failureMessage.empty();
                          })));
    for (const ExpectationResult& result : results) {
        writer.writeStartElement("testcase");
        writer.writeAttribute("classname", toXmlText(result.ruleLabel));
        writer.writeAttribute("name", toXmlText(result.description));
        if (!result.failureMessage.empty()) {
            writer.writeEmptyElement("failure");
            writer.writeAttribute("message", toXmlText(result.failureMessage));
        } else if (!result.engineFailureMessage.empty()) {
            writer.writeTextElement("system-out",
                                    toXmlText("Fails in the real engine: " + result.engineFailureMessage));
        }
        writer.writeEndElement();
    }
    writer.writeEndDocument();
    return xml.toStdString();
}

} // namespace matchbench
