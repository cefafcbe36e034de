// Operator semantics follow droonga-engine 1.1.2 on Ruby 3.1.
#include "core/dialects/droonga/pattern.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <utility>

namespace matchbench::droonga {
namespace {

constexpr KindSet anyKind = KindSet().getComplement();

class PatternLowerer {
public:
    PatternLowerer(std::string_view text, Semantics semantics, LoweringResult& out)
        : m_text(text), m_semantics(semantics), m_out(out) {}

    Condition lowerPattern(const Pattern& pattern) {
        if (pattern.isNested()) {
            return lowerNested(pattern);
        }
        checkSymbolArguments(pattern);
        if (pattern.op == Operator::Exist) {
            return lowerExist(pattern);
        }
        if (pattern.arguments.empty() || (pattern.op == Operator::Equal && pattern.arguments.size() > 1)) {
            return lowerInvalidArity(pattern);
        }
        // Arguments are evaluated from left to right until the first match or error.
        std::vector<Condition> alternatives;
        for (const Literal& argument : pattern.arguments) {
            const auto addPredicate = [&](PredicateOperator operation) -> FieldPredicate& {
                return alternatives
                    .emplace_back(Condition::makePredicate(
                        {{pattern.path}, std::move(operation), pattern.pathSpan, argument.span},
                        pattern.span))
                    .predicate;
            };
            switch (pattern.op) {
            case Operator::Equal: addPredicate(OneOf({argument.toValue()}, Equality::ByValue, true)); break;
            case Operator::In: lowerIn(argument, addPredicate); break;
            case Operator::Include: lowerInclude(argument, addPredicate); break;
            default: lowerStartWith(argument, addPredicate); break;
            }
        }
        return Condition::makeGroup(logicalOr, std::move(alternatives), pattern.span);
    }

private:
    using AddPredicate = std::function<FieldPredicate&(PredicateOperator)>;

    void addDiagnostic(Diagnostic diagnostic) { m_out.diagnostics.push_back(std::move(diagnostic)); }

    // The engine rejects nested patterns, so they have no Engine verdicts to compare and get no note.
    void addSemanticsNote(std::string_view difference) {
        if (!m_hasNestedPattern && !contains(m_out.semanticsNote, difference)) {
            m_out.semanticsNote += difference;
        }
    }

    Condition lowerNested(const Pattern& pattern) {
        if (!std::exchange(m_hasNestedPattern, true)) {
            addDiagnostic({m_semantics == Semantics::Engine ? Severity::Error : Severity::Warning,
                           "nested-pattern",
                           "Nested patterns are in the manual, but droonga-engine 1.1.2 rejects them.",
                           pattern.operatorSpan});
        }
        std::vector<Condition> operands;
        operands.reserve(2);
        for (const Pattern& operand : pattern.operands) {
            operands.push_back(lowerPattern(operand));
        }
        return Condition::makeGroup(pattern.op == Operator::And ? logicalAnd : logicalOr, std::move(operands),
                                    pattern.span);
    }

    Condition lowerExist(const Pattern& pattern) {
        addSemanticsNote("In the manual, :exist requires the member to exist; the engine requires only its "
                         "parent object.");
        if (!pattern.arguments.empty()) {
            addDiagnostic(makeNote("ignored-argument",
                                   {pattern.operatorSpan.end, pattern.arguments.back().span.end},
                                   ":exist ignores its arguments.")
                              .attachFix("Remove them", ""));
        }
        const KindSet absentKinds = m_semantics == Semantics::Engine
                                        ? KindSet{Kind::Unreachable}
                                        : KindSet{Kind::Unreachable, Kind::Missing};
        return Condition::makePredicate(
            {{pattern.path}, HasKind{absentKinds.getComplement()}, pattern.pathSpan}, pattern.span);
    }

    Condition lowerInvalidArity(const Pattern& pattern) {
        const std::string_view reason = pattern.arguments.empty()
                                            ? "Without an argument this operator never matches."
                                            : ":equal takes one argument, and never matches with several.";
        Diagnostic warning = makeWarning("never-matches", pattern.span, std::string(reason));
        if (!pattern.arguments.empty()) {
            const Span argumentsSpan{pattern.arguments.front().span.begin, pattern.arguments.back().span.end};
            warning.fix = Fix{"Use :in with a list",
                              {{pattern.operatorSpan.begin, argumentsSpan.end},
                               std::format(":in, [{}]", argumentsSpan.getSubstring(m_text))}};
        }
        addDiagnostic(std::move(warning));
        return Condition::makeConstant(Verdict::NoMatch, pattern.span, reason);
    }

    void checkSymbolArguments(const Pattern& pattern) {
        const std::function<void(const Literal&)> visitLiteral = [&](const Literal& literal) {
            if (literal.kind == Kind::Symbol) {
                Diagnostic warning =
                    makeWarning("symbol-value", literal.span,
                                "This is a Ruby symbol, which never equals anything in a message.");
                const bool isLabel =
                    m_text[literal.span.begin] != ':' && m_text.substr(literal.span.end).starts_with(':');
                warning.span.end += isLabel ? 1 : 0;
                addDiagnostic(std::move(warning).attachFix(
                    "Make it a string", std::format("\"{}\"{}", literal.text, isLabel ? " =>" : "")));
            }
            std::ranges::for_each(literal.items, std::cref(visitLiteral));
        };
        if (pattern.op != Operator::Exist) {
            std::ranges::for_each(pattern.arguments, std::cref(visitLiteral));
        }
    }

    void lowerIn(const Literal& argument, const AddPredicate& addPredicate) {
        if (argument.kind == Kind::Array || argument.kind == Kind::Object) {
            // Ruby looks up hash keys with eql?, which distinguishes 1 from 1.0 but not 0.0 from -0.0.
            const bool isHash = argument.kind == Kind::Object;
            std::vector<Value> values;
            for (std::size_t i = 0; i < argument.items.size(); i += isHash ? 2 : 1) {
                values.push_back(argument.items[i].toValue());
                if (const ValueView key = values.back().getView();
                    isHash && key.getKind() == Kind::Float && key.toDouble() == 0) {
                    values.push_back(Value::fromDouble(-key.toDouble()));
                }
            }
            addPredicate(OneOf(std::move(values), isHash ? Equality::Typed : Equality::ByValue, true));
            return;
        }
        const bool isString = argument.kind == Kind::String;
        addDiagnostic(
            makeWarning("in-without-list", argument.span,
                        isString ? "With a string argument, :in matches its substrings, and throws if the "
                                   "field is not a string."
                                 : ":in needs an array; the engine throws on this argument.")
                .attachFix("Put it in an array", std::format("[{}]", argument.span.getSubstring(m_text))));
        if (isString) {
            addPredicate(ThrowsOnKinds{KindSet{Kind::String}.getComplement(),
                                       ":in with a string argument needs a string field"});
            addPredicate(SubstringOf{argument.text});
        } else {
            addPredicate(ThrowsOnKinds{anyKind, ":in needs an array as its argument"});
        }
    }

    void lowerInclude(const Literal& argument, const AddPredicate& addPredicate) {
        addSemanticsNote("In the manual, :include searches only arrays; the engine also matches substrings "
                         "and object keys.");
        addPredicate(HasElement{argument.toValue()});
        if (m_semantics == Semantics::Manual) {
            return;
        }
        if (argument.kind == Kind::String) {
            addPredicate(HasSubstring{argument.text});
            addPredicate(HasKind{KindSet{Kind::Unreachable, Kind::Missing}.getComplement()})
                .field.path.push_back(argument.text);
        } else {
            addPredicate(ThrowsOnKinds{{Kind::String}, ":include on a string needs a string argument"});
        }
    }

    void lowerStartWith(const Literal& argument, const AddPredicate& addPredicate) {
        if (argument.kind == Kind::String) {
            addPredicate(StartsWith{argument.text});
            return;
        }
        Diagnostic warning = makeWarning("prefix-not-string", argument.span,
                                         ":start_with needs a string; the engine throws on this argument.");
        addDiagnostic(argument.text.empty()
                          ? warning
                          : std::move(warning).attachFix("Make it a string", '"' + argument.text + '"'));
        addPredicate(ThrowsOnKinds{{Kind::String}, ":start_with needs a string argument"});
    }

    std::string_view m_text;
    Semantics m_semantics;
    LoweringResult& m_out;
    bool m_hasNestedPattern = false;
};

} // namespace

LoweringResult lowerRule(std::string_view text, Semantics semantics) {
    LoweringResult lowered;
    if (const auto pattern = parsePattern(text, lowered.diagnostics)) {
        lowered.matcher = PatternLowerer(text, semantics, lowered).lowerPattern(*pattern);
    }
    return lowered;
}

} // namespace matchbench::droonga
