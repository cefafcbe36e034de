#include "core/dialects/dialect.h"
#include "core/explain/description.h"
#include "core/explain/explanation.h"
#include "core/explain/mismatch.h"
#include "core/text/similarity.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

std::size_t countNodes(const Condition& condition) {
    std::size_t count = 1;
    for (const Condition& child : condition.children) {
        count += countNodes(child);
    }
    return count;
}

std::string_view describeNonObjectPayload(PayloadKind payloadKind) {
    if (payloadKind == PayloadKind::None) {
        return "no payload";
    }
    return payloadKind == PayloadKind::Json ? "a payload that is not an object"
                                            : "a payload that is not JSON";
}

class ContentExplainer {
public:
    ContentExplainer(const Rule& rule, const Message& message, Explanation& out)
        : m_rule(rule), m_message(message), m_values(message.key, message.getPayloadValue()), m_out(out) {
        if (message.payloadKind == PayloadKind::Json) {
            m_payload = readLiteral(message.payload, Syntax::Json).value_or(Literal());
        }
    }

    void buildExplanation() {
        addSteps(*m_rule.getCondition(), 0, 0, true);
        const DecidingNode decidingNode = findDecidingNode(*m_rule.getCondition(), m_values);
        const Condition& node = *decidingNode.node;
        m_out.span = node.span;
        if (node.kind != Condition::Kind::Predicate || node.isImplied) {
            setExplanation(std::string(node.note),
                           node.note.empty() ? "No predicate matches." : std::string(node.note));
            return;
        }
        const Verdict nodeVerdict = m_values.evaluatePredicate(node.predicate);
        if (nodeVerdict == Verdict::Error) {
            explainError(node.predicate);
        } else if (nodeVerdict == Verdict::Match) {
            explainMatch(node.predicate);
        } else {
            explainMismatch(node);
        }
        if (decidingNode.negation != nullptr && nodeVerdict != Verdict::Error) {
            m_out.sentence += nodeVerdict == Verdict::Match
                                  ? ' ' + std::string(decidingNode.negation->note)
                                  : " The predicate is negated, so the message matches.";
        } else if (const auto evaluatedCount = std::ranges::count_if(
                       m_out.steps,
                       [](const PredicateStep& step) { return step.field && step.wasEvaluated; });
                   evaluatedCount > 1 && m_out.verdict == Verdict::Match && decidingNode.parent != nullptr &&
                   decidingNode.parent->logicalOperator.isConjunction) {
            m_out.sentence += " The other required predicates also match.";
        }
    }

private:
    void setExplanation(std::string cause, std::string sentence) {
        m_out.cause = std::move(cause);
        m_out.sentence = sentence.starts_with("the ") ? 'T' + sentence.substr(1) : std::move(sentence);
    }

    // Formats a number with its original digits from the payload.
    std::string describeActualValue(const Field& field) const {
        const ValueView value = m_values[field];
        const Literal* literal = &m_payload;
        for (std::size_t i = 0; value.isNumber() && i < field.path.size(); ++i) {
            literal = literal->findMember(field.path[i]);
        }
        return value.isNumber() ? "the number " + escapeAndTruncate(literal->text) : describeValue(value);
    }

    bool isDisplayed(const Condition& node) const {
        if (node.predicate.isErrorGuard()) {
            return evaluate(node, m_values) == Verdict::Error;
        }
        return !node.isImplied || evaluate(node, m_values) != Verdict::Match;
    }

    void addSteps(const Condition& node, std::size_t index, int depth, bool wasEvaluated,
                  const Condition* parent = nullptr) {
        PredicateStep step{depth, index, evaluate(node, m_values), wasEvaluated, {}, {}, node.span};
        const bool isGroup = node.kind == Condition::Kind::Group;
        if (node.kind == Condition::Kind::Predicate) {
            step.field = node.predicate.field;
            step.expected = node.predicate.field.getDisplayName() + ' ' + describeOperator(node.predicate);
            step.actual = describeActualValue(node.predicate.field);
            if (const Field* otherField = node.predicate.getOtherField()) {
                step.actual += " and " + describeActualValue(*otherField);
            }
        } else if (isGroup) {
            step.expected = node.logicalOperator.isConjunction ? "all of" : "any of";
        } else {
            step.expected = node.kind == Condition::Kind::Constant ? node.note : "not";
        }
        // Nested groups with the same operator are displayed as one group, and a group with one displayed
        // child as that child.
        const bool continuesChain =
            isGroup && parent != nullptr && parent->kind == Condition::Kind::Group &&
            parent->logicalOperator.isConjunction == node.logicalOperator.isConjunction;
        const bool isCollapsed =
            continuesChain ||
            (isGroup && std::ranges::count_if(node.children, [this](const Condition& child) {
                            return isDisplayed(child);
                        }) == 1);
        if (!isCollapsed) {
            m_out.steps.push_back(std::move(step));
        }
        Verdict accumulated = node.logicalOperator.getIdentityVerdict();
        ++index;
        for (const Condition& child : node.children) {
            const bool isEvaluated = wasEvaluated && !node.logicalOperator.isFinal(accumulated);
            accumulated =
                isEvaluated ? node.logicalOperator.fold(accumulated, evaluate(child, m_values)) : accumulated;
            if (isDisplayed(child)) {
                addSteps(child, index, depth + (isCollapsed ? 0 : 1), isEvaluated,
                         isCollapsed && !continuesChain ? parent : &node);
            }
            index += countNodes(child);
        }
    }

    void explainError(const FieldPredicate& predicate) {
        const std::string reason = predicate.visitOperator(
            [](const ThrowsOnKinds& operation) { return operation.reason; },
            [](const NumericComparison&) { return std::string("a number is outside the range of a double"); },
            [](const AnyOf<OneOf, HasKind, HasElement, HasSubstring, SubstringOf, StartsWith> auto&) {
                return std::string();
            });
        setExplanation("the engine throws: " + reason,
                       std::format("The engine throws an error on this message: {}, and {} is {}.", reason,
                                   predicate.field.getDisplayName(), describeActualValue(predicate.field)));
    }

    void explainMatch(const FieldPredicate& predicate) {
        const std::string name = predicate.field.getDisplayName();
        const std::string clause = name + ' ' + describeOperator(predicate);
        const ValueView value = m_values[predicate.field];
        if (std::holds_alternative<HasKind>(predicate.operation) && value.getKind() == Kind::Null) {
            setExplanation(clause, clause + ": it is null, and null is not the same as missing.");
        } else if (value.isAbsent()) {
            setExplanation(clause, std::format("{}: {} is missing.", clause, name));
        } else {
            setExplanation(clause,
                           std::format("{}: found {}.", clause, describeActualValue(predicate.field)));
        }
    }

    std::string describeMissingField(const Field& field) const {
        const ValueView root = m_values[Field()];
        if (field.isKey) {
            return "The message has no key.";
        }
        if (root.getKind() != Kind::Object) {
            return std::format("The message has {}, so there is no field {}.",
                               describeNonObjectPayload(m_message.payloadKind), field.getDisplayName());
        }
        if (const auto similarPath = findSimilarPath(root, field.path)) {
            if (joinStrings(*similarPath, ".") != joinStrings(field.path, ".")) {
                return std::format("Expected the field {}, found the similar field {}.",
                                   field.getDisplayName(), Field{*similarPath}.getDisplayName());
            }
            if (field.path.size() == 1) {
                return std::format("There is no top-level key \"{}\". A dimension is one top-level key and "
                                   "its dots are literal, so it does not reach the nested field.",
                                   field.getDisplayName());
            }
            return std::format(
                "The message has one key \"{}\" with a dot in it, but a path is split at every dot.",
                field.getDisplayName());
        }
        for (Field ancestor{field.path}; ancestor.path.size() > 1;) {
            ancestor.path.pop_back();
            if (const ValueView value = m_values[ancestor];
                !value.isAbsent() && value.getKind() != Kind::Object) {
                return std::format("There is no field {}: {} is {}, and a path descends only into objects.",
                                   field.getDisplayName(), ancestor.getDisplayName(),
                                   describeKind(value.getKind()));
            }
        }
        return std::format("There is no field {}: it is missing, which is not the same as null.",
                           field.getDisplayName());
    }

    std::string findLookalikeDifference(const FieldPredicate& predicate, ValueView value) const {
        std::vector<std::string_view> texts{
            std::holds_alternative<StartsWith>(predicate.operation)
                ? value.getText().substr(0, std::get<StartsWith>(predicate.operation).prefix.size())
                : value.getText()};
        for (auto items = value.getItems(); value.getKind() == Kind::Array && !items.empty();) {
            texts.push_back(items.readNext().getText());
        }
        for (const Value& expected : getExpectedValues(predicate)) {
            for (const std::string_view text : texts) {
                if (auto difference = describeLookalikeDifference(expected.getView().getText(), text)) {
                    return *difference;
                }
            }
        }
        return "an invisible character";
    }

    // Returns "Expected ..., found ..." without final punctuation.
    std::string describeExpectedAndActual(const FieldPredicate& predicate) const {
        const std::string name = predicate.field.getDisplayName();
        std::string actual = describeActualValue(predicate.field);
        if (const Field* otherField = predicate.getOtherField()) {
            actual = std::format("that {} is {} and {} is {}", name, actual, otherField->getDisplayName(),
                                 describeActualValue(*otherField));
        }
        return std::format("Expected {} {}, found {}", name, describeExpectedOperator(predicate), actual);
    }

    std::string describeTypeMismatch(const FieldPredicate& predicate, MismatchKind mismatch) const {
        if (std::holds_alternative<NumericComparison>(predicate.operation)) {
            return describeExpectedAndActual(predicate) +
                   ". A value that is not a number is neither greater nor lower.";
        }
        const auto* set = std::get_if<OneOf>(&predicate.operation);
        if (mismatch != MismatchKind::DifferentType || set == nullptr || set->getValues().size() != 1) {
            return describeExpectedAndActual(predicate) + '.';
        }
        const ValueView expected = set->getValues().front().getView();
        return std::format(
            "Expected {} to be {}, found {}: {} never equals {}.", predicate.field.getDisplayName(),
            describeValue(expected), describeActualValue(predicate.field),
            describeKind(m_values[predicate.field].getKind()), describeKind(expected.getKind()));
    }

    void explainMismatch(const Condition& node) {
        const FieldPredicate& predicate = node.predicate;
        const Field* otherField = predicate.getOtherField();
        const Field& field =
            otherField != nullptr && m_values[predicate.field].isNumber() && !m_values[*otherField].isNumber()
                ? *otherField
                : predicate.field;
        const ValueView value = m_values[field];
        const std::string name = field.getDisplayName();
        const MismatchKind mismatch = classifyMismatch(predicate, value);
        const bool isComparison = std::holds_alternative<NumericComparison>(predicate.operation);
        if (mismatch == MismatchKind::Absent) {
            setExplanation(name + " is missing", describeMissingField(field));
        } else if (mismatch == MismatchKind::Lookalike) {
            const std::string difference = findLookalikeDifference(predicate, value);
            setExplanation(std::format("{} differs only by {}", name, difference),
                           std::format("{}: the only difference is {}.", describeExpectedAndActual(predicate),
                                       difference));
        } else if (mismatch == MismatchKind::DifferentValue) {
            setExplanation(name + ' ' + describeNegatedOperator(predicate),
                           describeExpectedAndActual(predicate) + '.');
        } else {
            setExplanation(std::format("{} is {}", name, describeKind(value.getKind())),
                           describeTypeMismatch(predicate, mismatch));
        }
        if (!node.note.empty() && (!isComparison || mismatch == MismatchKind::DifferentType)) {
            m_out.sentence += ' ' + std::string(node.note);
        }
    }

    const Rule& m_rule;
    const Message& m_message;
    FieldValues m_values;
    Literal m_payload;
    Explanation& m_out;
};

} // namespace

void explainContent(const Rule& rule, const Message& message, Explanation& out) {
    ContentExplainer(rule, message, out).buildExplanation();
}

} // namespace matchbench
