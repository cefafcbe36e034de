#include "core/match/block_match.h"

#include "core/match/index_keys.h"
#include "core/match/undecided_rows.h"

#include <algorithm>

namespace matchbench {
namespace {

// Ascending row indexes of a block. If `rows` is null, the indexes 0 to size - 1.
struct Selection {
    const std::uint32_t* rows = nullptr;
    std::size_t size = 0;
    // If true, the indexes are codes of the only column's distinct values instead of rows.
    bool selectsDistinctValues = false;

    std::uint32_t operator[](std::size_t i) const {
        return rows != nullptr ? rows[i] : static_cast<std::uint32_t>(i);
    }
};

void evaluatePredicateOnEach(const FieldPredicate& predicate, const Column& column, const Column* otherColumn,
                             Selection selection, Verdict* out) {
    const auto getValue = [&](const Column& source, std::size_t i) {
        return selection.selectsDistinctValues ? source.values[selection[i]] : source.at(selection[i]);
    };
    // Prefetches in a separate pass, because the branches of a predicate would serialize the cache misses.
    std::vector<std::string_view> values(selection.size);
    for (std::size_t i = 0; i < selection.size; ++i) {
        values[i] = getValue(column, i).getPackedBytes();
        __builtin_prefetch(values[i].data());
    }
    if (otherColumn == nullptr) {
        predicate.evaluateEach(values, out);
        return;
    }
    for (std::size_t i = 0; i < selection.size; ++i) {
        out[i] = predicate.evaluate(ValueView(values[i]), getValue(*otherColumn, i));
    }
}

void evaluatePredicate(const FieldPredicate& predicate, const BlockColumns& columns, Selection selection,
                       Verdict* out) {
    const Column& column = columns[predicate.field];
    const Field* otherField = predicate.getOtherField();
    if (selection.selectsDistinctValues || otherField != nullptr || column.values.size() > selection.size) {
        evaluatePredicateOnEach(predicate, column, otherField != nullptr ? &columns[*otherField] : nullptr,
                                selection, out);
        return;
    }
    Verdicts verdictsByCode(column.values.size());
    evaluatePredicateOnEach(predicate, column, nullptr, {nullptr, verdictsByCode.size(), true},
                            verdictsByCode.data());
    const std::uint32_t* const codes = column.codes.data();
    const Verdict* const table = verdictsByCode.data();
    for (std::size_t i = 0; i < selection.size; ++i) {
        out[i] = table[codes[selection[i]]];
    }
}

void collectOperands(const Condition& group, std::vector<const Condition*>& operands) {
    for (const Condition& child : group.children) {
        const bool hasSameOperator =
            child.kind == Condition::Kind::Group &&
            child.logicalOperator.isConjunction == group.logicalOperator.isConjunction &&
            child.logicalOperator.shortCircuits == group.logicalOperator.shortCircuits;
        if (hasSameOperator) {
            collectOperands(child, operands);
        } else {
            operands.push_back(&child);
        }
    }
}

// Operand order affects only errors. If no operand can throw, the predicates whose columns have the fewest
// distinct values are evaluated first.
std::vector<const Condition*> getOrderedOperands(const Condition& group, const BlockColumns& columns) {
    std::vector<const Condition*> operands;
    collectOperands(group, operands);
    if (std::ranges::all_of(operands, [](const Condition* operand) {
            return operand->kind == Condition::Kind::Predicate &&
                   computeErrorIndexKeys(operand->predicate).empty();
        })) {
        std::ranges::stable_sort(operands, {}, [&](const Condition* operand) {
            return columns[operand->predicate.field].values.size();
        });
    }
    return operands;
}

void evaluateSelection(const Condition& condition, const BlockColumns& columns, Selection selection,
                       Verdict* out);

void evaluateGroup(const Condition& group, const BlockColumns& columns, Selection selection, Verdict* out) {
    const LogicalOperator logicalOperator = group.logicalOperator;
    const std::vector<const Condition*> operands = getOrderedOperands(group, columns);
    if (operands.empty()) {
        std::fill_n(out, selection.size, logicalOperator.getIdentityVerdict());
        return;
    }
    evaluateSelection(*operands.front(), columns, selection, out);
    // Lookup tables avoid a branch on whether a row's verdict is final, which is unpredictable.
    std::array<std::uint8_t, 4> isPending{};
    std::array<std::array<Verdict, 4>, 4> foldTable{};
    for (std::size_t accumulated = 0; accumulated < 4; ++accumulated) {
        isPending[accumulated] = logicalOperator.isFinal(static_cast<Verdict>(accumulated)) ? 0 : 1;
        for (std::size_t next = 0; next < 4; ++next) {
            foldTable[accumulated][next] =
                logicalOperator.fold(static_cast<Verdict>(accumulated), static_cast<Verdict>(next));
        }
    }
    std::vector<std::uint32_t> positions(selection.size);
    std::vector<std::uint32_t> rows;
    Verdicts next;
    Selection pending{nullptr, selection.size};
    for (const Condition* operand : std::span(operands).subspan(1)) {
        std::size_t pendingCount = 0;
        for (std::size_t i = 0; i < pending.size; ++i) {
            const std::uint32_t position = pending[i];
            positions[pendingCount] = position;
            pendingCount += isPending[static_cast<std::size_t>(out[position])];
        }
        pending = {positions.data(), pendingCount};
        rows.resize(pendingCount);
        next.resize(pendingCount);
        for (std::size_t i = 0; i < pendingCount; ++i) {
            rows[i] = selection[positions[i]];
        }
        evaluateSelection(*operand, columns, {rows.data(), pendingCount, selection.selectsDistinctValues},
                          next.data());
        for (std::size_t i = 0; i < pendingCount; ++i) {
            out[positions[i]] =
                foldTable[static_cast<std::size_t>(out[positions[i]])][static_cast<std::size_t>(next[i])];
        }
    }
}

void evaluateSelection(const Condition& condition, const BlockColumns& columns, Selection selection,
                       Verdict* out) {
    switch (condition.kind) {
    case Condition::Kind::Constant: std::fill_n(out, selection.size, condition.constant); break;
    case Condition::Kind::Predicate: evaluatePredicate(condition.predicate, columns, selection, out); break;
    case Condition::Kind::Group: evaluateGroup(condition, columns, selection, out); break;
    case Condition::Kind::Not:
        evaluateSelection(condition.children.front(), columns, selection, out);
        std::transform(out, out + selection.size, out,
                       [](Verdict verdict) { return negateVerdict(verdict); });
        break;
    }
}

Verdicts evaluateValues(const Matcher& matcher, const BlockColumns& columns, const ValueList& values) {
    Verdicts verdicts(values.size());
    if (const auto* pattern = std::get_if<KeyPattern>(&matcher)) {
        evaluateKeys(*pattern, values, 0, verdicts);
    } else {
        evaluateSelection(std::get<Condition>(matcher), columns, {nullptr, verdicts.size(), true},
                          verdicts.data());
    }
    return verdicts;
}

void markUndecidedRows(const Rule& rule, const Block& block, std::vector<PackedVerdict>& verdictsByRow) {
    const std::span<const OmittedPart> omittedParts = block.getOmittedParts();
    const ColumnPtr keys =
        block.hasKeyTemplates() && rule.getKeyPattern() != nullptr ? block.getKeyColumn() : nullptr;
    for (std::size_t row = 0; row < omittedParts.size(); ++row) {
        if (dependsOnOmittedPart(*rule.matcher, omittedParts[row]) ||
            (keys && verdictsByRow[row].verdict() == Verdict::NoMatch &&
             mayMatchKeyTemplate(*rule.getKeyPattern(), keys->values[keys->codes[row]].getText()))) {
            verdictsByRow[row] = PackedVerdict(Verdict::Unknown);
        }
    }
    if (!block.getAlternativeBlock()) {
        return;
    }
    const PackedVerdicts alternatives = evaluateBlock(rule, rule.getFields(), *block.getAlternativeBlock());
    for (std::size_t i = 0; i < alternatives.size(); ++i) {
        PackedVerdict& verdict = verdictsByRow[block.getAmbiguousRows()[i]];
        if (verdict.verdict() == Verdict::NoMatch && mayBeMatch(alternatives[i].verdict())) {
            verdict = PackedVerdict(Verdict::Unknown);
        }
    }
}

} // namespace

const Column& BlockColumns::operator[](const Field& field) const {
    return *m_columns[static_cast<std::size_t>(std::ranges::find(m_fields, field, &FieldRequest::field) -
                                               m_fields.begin())];
}

Verdicts evaluateRows(const Condition& condition, const BlockColumns& columns) {
    Verdicts verdicts(columns.getRowCount());
    evaluateSelection(condition, columns, {nullptr, verdicts.size()}, verdicts.data());
    return verdicts;
}

void evaluateKeys(const KeyPattern& pattern, const ValueList& keys, std::uint32_t keyIndex,
                  std::span<Verdict> out) {
    for (Verdict& verdict : out) {
        const ValueView key = keys[keyIndex++];
        verdict = toVerdict(key.getKind() == Kind::String && pattern.matches(key.getText()));
    }
}

std::vector<PackedVerdict> packVerdicts(const Verdicts& selectedVerdicts, const Verdicts& otherVerdicts) {
    std::vector<PackedVerdict> packedVerdicts(selectedVerdicts.size());
    // This form, unlike ranges::transform's, is vectorised.
    std::transform(selectedVerdicts.begin(), selectedVerdicts.end(),
                   (otherVerdicts.empty() ? selectedVerdicts : otherVerdicts).begin(), packedVerdicts.begin(),
                   [](Verdict left, Verdict right) { return PackedVerdict(left, left != right); });
    return packedVerdicts;
}

PackedVerdicts markMalformedRows(const Rule& rule, const Block& block, PackedVerdicts packedVerdicts) {
    if (block.getMalformedRows().empty() && block.getAmbiguousRows().empty() && !block.hasKeyTemplates() &&
        std::ranges::none_of(block.getOmittedParts(),
                             [&](OmittedPart part) { return dependsOnOmittedPart(*rule.matcher, part); })) {
        return packedVerdicts;
    }
    std::vector<PackedVerdict> verdictsByRow = packedVerdicts.toRowVector();
    for (const MalformedRow& malformedRow : block.getMalformedRows()) {
        if (!canEvaluate(*rule.matcher, malformedRow.errorScope)) {
            verdictsByRow[malformedRow.row] = PackedVerdict(Verdict::Unknown);
        }
    }
    markUndecidedRows(rule, block, verdictsByRow);
    return PackedVerdicts(std::move(verdictsByRow));
}

PackedVerdicts evaluateBlock(const Rule& rule, std::span<const FieldRequest> fields, const Block& block) {
    const BlockColumns columns(block, fields);
    const ColumnPtr singleColumn = columns.getSingleColumn();
    const auto evaluateMatcher = [&](const MatcherPtr& matcher) {
        if (!matcher) {
            return Verdicts();
        }
        return singleColumn ? evaluateValues(*matcher, columns, singleColumn->values)
                            : evaluateRows(std::get<Condition>(*matcher), columns);
    };
    return markMalformedRows(
        rule, block,
        {packVerdicts(evaluateMatcher(rule.matcher), evaluateMatcher(rule.otherMatcher)), singleColumn});
}

} // namespace matchbench
