#include "core/assist/fix_candidates.h"
#include "core/assist/rule_synthesis.h"
#include "core/dialects/dialect.h"
#include "core/explain/description.h"
#include "core/explain/mismatch.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <cmath>
#include <format>

namespace matchbench {
namespace {

// Returns the span to delete in order to remove the element that contains `target`, with its comma, from the
// outermost list in `literal` that has other elements.
std::optional<Span> findElementRemovalSpan(const Literal& literal, Span target) {
    const auto& items = literal.items;
    const auto item = std::ranges::find_if(items, [target](const Literal& candidate) {
        return candidate.span.begin <= target.begin && target.end <= candidate.span.end;
    });
    if (item == items.end()) {
        return std::nullopt;
    }
    if (literal.kind != Kind::Array || items.size() == 1) {
        return findElementRemovalSpan(*item, target);
    }
    return std::next(item) != items.end() ? Span{item->span.begin, std::next(item)->span.begin}
                                          : Span{std::prev(item)->span.end, item->span.end};
}

// Edits preserve as much of the rule text as possible; a whole predicate is reformatted only if necessary.
class ContentFixGenerator {
public:
    ContentFixGenerator(const Rule& rule, const Message& message)
        : m_rule(rule), m_syntax(*rule.dialect->contentSyntax),
          m_values(message.key, message.getPayloadValue()),
          m_decidingNode(findDecidingNode(*rule.getCondition(), m_values)),
          m_predicate(m_decidingNode.node->predicate), m_actual(m_values[m_predicate.field]) {}

    FixCandidates widenRule() {
        if (m_decidingNode.node->kind == Condition::Kind::Predicate && !m_decidingNode.node->isImplied) {
            if (m_decidingNode.negation != nullptr) {
                addEditsRejectingActual();
                addNegationRemoval(*m_decidingNode.negation);
            } else if (m_actual.isAbsent()) {
                addPathCorrection();
            } else {
                addEditsAcceptingActual();
            }
        }
        addDecidingNodeRemoval();
        return std::move(m_candidates);
    }

    FixCandidates narrowRule(std::span<const Message> retainedMessages) {
        addEditsRejectingActual();
        addDecidingNodeRemoval();
        for (const FieldPredicate& predicate : findCommonPredicates(retainedMessages, m_syntax)) {
            if (m_values.evaluatePredicate(predicate) == Verdict::NoMatch) {
                addRequiredCondition(Condition::makePredicate(predicate),
                                     predicate.field.getDisplayName() + ' ' + describeOperator(predicate));
            }
        }
        for (const Field& field : getScalarFields(m_values[Field()])) {
            const FieldPredicate equalsActual{field,
                                              OneOf({Value(m_values[field])}, m_syntax.equality, true)};
            addRequiredCondition(
                Condition::makeNegation(Condition::makePredicate(equalsActual)),
                std::format("{} is not {}", field.getDisplayName(), formatForTitle(m_values[field])));
        }
        return std::move(m_candidates);
    }

private:
    std::string formatForTitle(ValueView value) const {
        return escapeAndTruncate(m_syntax.formatValue(value), 40);
    }

    void addEdit(std::string title, Span span, std::string replacement) {
        if (span.end != 0) {
            m_candidates.push_back(
                {std::move(title), Edit{span, std::move(replacement)}.applyTo(m_rule.text)});
        }
    }

    void addRewrite(std::string title, const Condition& node, const Condition& replacement) {
        auto text = m_syntax.formatCondition(removeImpliedNodes(replacement));
        if (text && m_syntax.rewriteNode != nullptr) {
            text = m_syntax.rewriteNode(node.span.getSubstring(m_rule.text), *text);
        }
        if (text) {
            addEdit(std::move(title), node.span, *text);
        }
    }

    void addNegationRemoval(const Condition& negation) {
        constexpr const char* title = "Remove the negation";
        if (m_syntax.removeNegation == nullptr) {
            addRewrite(title, negation, negation.children.front());
        } else if (const auto text = m_syntax.removeNegation(negation.span.getSubstring(m_rule.text))) {
            addEdit(title, negation.span, *text);
        }
    }

    void addRequiredCondition(const Condition& condition, const std::string& description) {
        if (const auto text = appendCondition(m_rule, condition)) {
            m_candidates.push_back({"Also require that " + description, *text});
        }
    }

    void addValueEdit(std::string_view titlePrefix, ValueView value) {
        addEdit(std::format("{} {}", titlePrefix, formatForTitle(value)), m_predicate.valueSpan,
                m_syntax.formatValue(value));
    }

    void addListEdit(std::string title, const std::vector<Value>& values) {
        addEdit(std::move(title), m_predicate.valueSpan,
                m_syntax.formatValue(Value::makeContainer(Kind::Array, values).getView()));
    }

    bool isListOperand() const {
        const auto* oneOf = std::get_if<OneOf>(&m_predicate.operation);
        const auto operandLiteral =
            readLiteral(m_predicate.valueSpan.getSubstring(m_rule.text), m_syntax.literalSyntax);
        return oneOf != nullptr && operandLiteral && operandLiteral->kind == Kind::Array &&
               !(oneOf->getValues().size() == 1 && oneOf->getValues()[0] == operandLiteral->toValue());
    }

    void addPathCorrection() {
        const auto suggestedPath = findSimilarPath(m_values[Field()], m_predicate.field.path);
        if (const auto formattedField =
                suggestedPath ? m_syntax.formatField({*suggestedPath}) : std::nullopt) {
            addEdit("Use the field " + Field{*suggestedPath}.getDisplayName(), m_predicate.fieldSpan,
                    *formattedField);
        }
    }

    void addEditsAcceptingActual() {
        const MismatchKind mismatch = classifyMismatch(m_predicate, m_actual);
        m_predicate.visitOperator([&](const OneOf& oneOf) { addSetEdits(oneOf); },
                                  [&](const StartsWith& startsWith) {
                                      addPrefixEdit(startsWith, mismatch);
                                      addAlternativeForActual();
                                  },
                                  [&](const NumericComparison& comparison) {
                                      addBoundEdit(comparison, mismatch);
                                      addAlternativeForActual();
                                  },
                                  [&](const HasElement&) {
                                      if (m_actual.getKind() == Kind::Array) {
                                          addElementEdit(mismatch);
                                      } else {
                                          addRewrite("Compare with " + formatForTitle(m_actual),
                                                     *m_decidingNode.node, makeEqualsActual());
                                      }
                                      addAlternativeForActual();
                                  },
                                  [&](const AnyOf<HasKind, HasSubstring, SubstringOf, ThrowsOnKinds> auto&) {
                                      addAlternativeForActual();
                                  });
    }

    Condition makeEqualsActual() const {
        return Condition::makePredicate(
            {m_predicate.field, OneOf({Value(m_actual)}, m_syntax.equality, true)});
    }

    std::string makeAlsoAcceptTitle() const { return "Also accept " + formatForTitle(m_actual); }

    void addAlternativeForActual() {
        const Span span = m_decidingNode.node->span;
        if (const auto alternativeText = m_syntax.formatCondition(makeEqualsActual());
            alternativeText && span.end != 0) {
            m_candidates.push_back(
                {makeAlsoAcceptTitle(), joinAtSpan(m_rule, span, false, *alternativeText)});
        }
    }

    void addSetEdits(const OneOf& oneOf) {
        std::vector<Value> values = oneOf.getValues();
        values.emplace_back(m_actual);
        if (isListOperand()) {
            addListEdit(makeAlsoAcceptTitle(), values);
            return;
        }
        addValueEdit("Compare with", m_actual);
        addRewrite(makeAlsoAcceptTitle(), *m_decidingNode.node,
                   Condition::makePredicate({m_predicate.field, OneOf(values, oneOf.getEquality(), true)}));
    }

    void addPrefixEdit(const StartsWith& startsWith, MismatchKind mismatch) {
        if (m_actual.getKind() != Kind::String) {
            return;
        }
        const std::string_view text = m_actual.getText();
        const auto commonPrefixLength =
            static_cast<std::size_t>(std::ranges::mismatch(startsWith.prefix, text).in2 - text.begin());
        const bool keepsLength = mismatch == MismatchKind::Lookalike || commonPrefixLength == 0;
        const std::size_t length =
            findCharacterStart(text, keepsLength ? startsWith.prefix.size() : commonPrefixLength);
        addValueEdit("Use the prefix", Value::fromString(text.substr(0, length)).getView());
    }

    void addBoundEdit(const NumericComparison& comparison, MismatchKind mismatch) {
        if (mismatch != MismatchKind::DifferentValue || m_predicate.getOtherField() != nullptr) {
            return;
        }
        const double bound = comparison.isGreaterThan ? std::ceil(m_actual.toDouble()) - 1
                                                      : std::floor(m_actual.toDouble()) + 1;
        addValueEdit(
            "Move the bound to",
            Value::fromNumberText(std::format("{:.0f}", std::isfinite(bound) ? bound : 0)).getView());
    }

    void addElementEdit(MismatchKind closestMismatch) {
        for (auto items = m_actual.getItems(); !items.empty();) {
            const Value element(items.readNext());
            if (classifyMismatch(m_predicate, Value::makeContainer(Kind::Array, {&element, 1}).getView()) ==
                closestMismatch) {
                addValueEdit("Look for the element", element.getView());
                return;
            }
        }
    }

    void addEditsRejectingActual() {
        if (isListOperand() && !m_actual.isAbsent()) {
            std::vector<Value> values = getExpectedValues(m_predicate);
            std::erase_if(values, [this](const Value& value) {
                return areValuesEqual(value.getView(), m_actual, m_syntax.equality);
            });
            addListEdit(std::format("Remove {} from the list", formatForTitle(m_actual)), values);
        } else if (const auto* comparison = std::get_if<NumericComparison>(&m_predicate.operation);
                   comparison != nullptr && m_actual.isNumber() && m_predicate.getOtherField() == nullptr) {
            addValueEdit("Move the bound to", m_actual);
        }
    }

    // Removes the node from the group's list, which keeps the group's other members. Only if the dialect
    // rejects the shorter list is the group replaced by the node's sibling.
    void addDecidingNodeRemoval() {
        const Condition* group = m_decidingNode.parent;
        const Span decidingSpan = m_decidingNode.node->span;
        if (group == nullptr || group->span == decidingSpan) {
            return;
        }
        const std::string title = m_decidingNode.node->kind == Condition::Kind::Predicate
                                      ? "Remove the predicate on " + m_predicate.field.getDisplayName()
                                      : "Remove the predicate";
        const std::string_view text = m_rule.text;
        const auto groupLiteral = readLiteralAt(text, group->span.begin, m_syntax.literalSyntax);
        const auto removalSpan =
            groupLiteral ? findElementRemovalSpan(*groupLiteral, decidingSpan) : std::nullopt;
        if (removalSpan &&
            compile(*m_rule.dialect, Edit{*removalSpan, ""}.applyTo(text), m_rule.semantics).isValid()) {
            addEdit(title, *removalSpan, "");
        } else if (group->children.size() == 2) {
            addEdit(title, group->span,
                    std::string(
                        group->children[group->children[0].span == decidingSpan ? 1 : 0].span.getSubstring(
                            text)));
        }
    }

    const Rule& m_rule;
    const ContentSyntax& m_syntax;
    FieldValues m_values;
    DecidingNode m_decidingNode;
    const FieldPredicate& m_predicate;
    ValueView m_actual;
    FixCandidates m_candidates;
};

} // namespace

FixCandidates widenContentRule(const Rule& rule, const Message& message) {
    return ContentFixGenerator(rule, message).widenRule();
}

FixCandidates narrowContentRule(const Rule& rule, const Message& message,
                                std::span<const Message> retainedMessages) {
    return ContentFixGenerator(rule, message).narrowRule(retainedMessages);
}

} // namespace matchbench
