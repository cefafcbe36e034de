#include "ui/messages/message_model.h"

#include "core/explain/alignment.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/messages/message_text.h"
#include "ui/session/access_controller.h"
#include "ui/session/document.h"
#include "ui/session/match_controller.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

namespace matchbench::ui {
namespace {

std::vector<KeyRun> splitKeyIntoRuns(std::string_view key, const KeyPattern* matchedPattern) {
    std::vector<bool> wildcardMask(std::min(key.size(), maxCellBytes));
    if (matchedPattern != nullptr && !matchedPattern->keySyntax->mayBeKeySet(key)) {
        Aligner aligner(*matchedPattern);
        for (const AlignmentStep& step : aligner.align(key).steps) {
            for (std::size_t offset = step.keySpan.begin;
                 step.state == AlignmentStep::State::WildcardMatch &&
                 offset < std::min(step.keySpan.end, wildcardMask.size());
                 ++offset) {
                wildcardMask[offset] = true;
            }
        }
    }
    std::vector<KeyRun> runs;
    for (std::size_t offset = 0; offset < wildcardMask.size();) {
        const Character character = decodeCharacterAt(key, offset);
        const bool isNonPrintable =
            character.codePoint == ' ' || !character.isWellFormed || isInvisible(character.codePoint);
        if (runs.empty() || runs.back().isWildcardMatch != wildcardMask[offset] ||
            runs.back().isNonPrintable != isNonPrintable) {
            runs.push_back({{}, wildcardMask[offset], isNonPrintable});
        }
        runs.back().text += toQString(
            character.codePoint == ' ' ? "␣" : escapeNonPrintable(key.substr(offset, character.size)));
        offset += character.size;
    }
    return runs;
}

} // namespace

MessageModel::MessageModel(const Document& document, const Samples& samples,
                           const RuleSelection& ruleSelection, const AccessController& accessController,
                           const MatchController& matchController, QObject* parent)
    : QAbstractTableModel(parent), m_document(document), m_samples(samples), m_ruleSelection(ruleSelection),
      m_accessController(accessController), m_matchController(matchController),
      m_snapshot(matchController.getSnapshot()) {
    connect(&matchController, &MatchController::snapshotChanged, this, &MessageModel::updateSnapshot);
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, [this] {
        // For a valid rule, the snapshotChanged that follows triggers the repaint.
        if (m_matchController.isSnapshotStale()) {
            invalidateVerdicts();
        }
    });
    connect(&matchController, &MatchController::slowMatchDetected, this, [this](const RulePtr& rule) {
        m_previewRule = rule;
        invalidateVerdicts();
    });
}

// Rows are inserted and removed only at the end, because a model reset makes the view iterate over all header
// sections, of which there may be millions.
void MessageModel::updateSnapshot() {
    const std::shared_ptr<const MessageTableSnapshot> nextSnapshot = m_matchController.getSnapshot();
    const bool isMappingChanged =
        nextSnapshot->rows != m_snapshot->rows || nextSnapshot->samples != m_snapshot->samples;
    const auto newRowCount = static_cast<int>(std::min<std::size_t>(nextSnapshot->size(), INT_MAX));
    if (isMappingChanged) {
        emit rowsAboutToBeRemapped();
    }
    if (newRowCount < m_rowCount) {
        beginRemoveRows({}, newRowCount, m_rowCount - 1);
        m_rowCount = newRowCount;
        endRemoveRows();
    }
    if (nextSnapshot->samples != m_snapshot->samples) {
        m_rowCache.clear();
    }
    if (nextSnapshot->ruleSet != m_snapshot->ruleSet) {
        m_cursor.reset();
    }
    m_snapshot = nextSnapshot;
    m_previewRule = nullptr;
    if (newRowCount > m_rowCount) {
        beginInsertRows({}, m_rowCount, newRowCount - 1);
        m_rowCount = newRowCount;
        endInsertRows();
    }
    updateGapMarkers();
    invalidateVerdicts();
    if (isMappingChanged) {
        emit rowsRemapped();
    }
}

void MessageModel::invalidateVerdicts() {
    for (const std::size_t storeRow : m_rowCache.keys()) {
        m_rowCache.object(storeRow)->isEvaluated = false;
    }
    if (m_rowCount > 0) {
        emit dataChanged(index(0, 0), index(m_rowCount - 1, ColumnCount - 1));
    }
}

bool MessageModel::isStale() const {
    return m_matchController.isSnapshotStale();
}

int MessageModel::findNearestIndex(std::size_t sequenceNumber) const {
    const std::size_t storeRow = m_snapshot->samples->toStoreRow(sequenceNumber);
    if (const RowIndices* rows = m_snapshot->rows.get(); rows != nullptr && m_snapshot->isRanked) {
        const auto iterator = std::ranges::find(*rows, storeRow);
        return std::min(iterator == rows->end() ? 0 : static_cast<int>(iterator - rows->begin()),
                        m_rowCount - 1);
    }
    return std::min(findLowerBoundIndex(storeRow), m_rowCount - 1);
}

// Requires a snapshot that is not ranked.
int MessageModel::findLowerBoundIndex(std::size_t storeRow) const {
    const SampleSet& samples = *m_snapshot->samples;
    const RowIndices* rows = m_snapshot->rows.get();
    if (rows == nullptr) {
        return static_cast<int>(storeRow);
    }
    return static_cast<int>(
        std::ranges::lower_bound(*rows, samples.getDisplayOrder(storeRow), {},
                                 [&](std::uint32_t row) { return samples.getDisplayOrder(row); }) -
        rows->begin());
}

void MessageModel::updateGapMarkers() {
    m_gapMarkers.clear();
    for (const LiveRows& live :
         m_snapshot->isRanked ? std::span<const LiveRows>() : std::span(m_snapshot->samples->liveRows)) {
        for (const LiveGap& gap : live.gaps) {
            if (gap.nextOffset >= live.evictedCount) {
                const std::size_t row = live.toStoreRow(gap.nextOffset);
                m_gapMarkers[row == live.endRow ? m_rowCount : findLowerBoundIndex(row)] += gap.description;
            }
        }
    }
}

QString MessageModel::describeOrigin(int index) const {
    const std::size_t storeRow = m_snapshot->getStoreRow(static_cast<std::size_t>(index));
    const auto gaps = m_gapMarkers.find(index);
    return (gaps == m_gapMarkers.end() ? QString() : gaps->second.mid(0, 5).join('\n') + '\n') +
           tr("%1, line %2")
               .arg(m_samples.getSourceName(*m_snapshot->samples, storeRow),
                    QString::number(getRow(index).lineNumber));
}

void MessageModel::decodeRow(Row& row, std::size_t storeRow) const {
    constexpr std::size_t maxDecodedBytes = 200'000;
    const Store& store = m_snapshot->samples->store;
    const std::string_view source = store.getSource(storeRow);
    row.lineNumber = m_snapshot->samples->getLineNumber(storeRow);
    row.isFullyDecoded = source.size() <= maxDecodedBytes;
    if (row.isFullyDecoded) {
        row.message = store.getMessage(storeRow);
    } else {
        const Store::RowLocation location = store.locateRow(storeRow);
        const ColumnPtr keys = store.getParts()[location.partIndex].block->getKeyColumn();
        if (const ValueView key = keys->at(location.row); key.getKind() == Kind::String) {
            row.message.key = key.getText().substr(0, maxDecodedBytes);
        }
    }
    if (!row.isFullyDecoded) {
        row.payloadText =
            tr("(%1 bytes) %2")
                .arg(formatGroupedInteger(source.size()), toQString(escapeAndTruncate(source, maxCellBytes)));
    } else if (row.message.errorScope == ParseErrorScope::WholeMessage) {
        row.payloadText = toQString(escapeAndTruncate(source, maxCellBytes));
    } else {
        row.payloadText = formatPayloadCell(row.message);
    }
}

void MessageModel::evaluateRow(Row& row, std::size_t storeRow) const {
    constexpr std::size_t maxNamedRuleCount = 12;
    const Rule* rule = m_previewRule && row.isFullyDecoded ? m_previewRule.get() : m_snapshot->rule.get();
    row.isEvaluated = true;
    row.packedVerdict.reset();
    if (m_previewRule && row.isFullyDecoded) {
        row.packedVerdict = evaluate(*rule, row.message);
    } else if (!m_previewRule && m_snapshot->evaluation) {
        row.packedVerdict = m_snapshot->evaluation->at(storeRow);
    }
    const bool isMatch = row.packedVerdict && row.packedVerdict->verdict() == Verdict::Match;
    row.keyRuns = splitKeyIntoRuns(row.message.key.value_or(""),
                                   isMatch && rule != nullptr ? rule->getKeyPattern() : nullptr);
    row.mustMatch.reset();
    for (const Expectation& expectation :
         m_ruleSelection.getSelectedRule() != nullptr
             ? std::span(m_ruleSelection.getSelectedRule()->saved->expectations)
             : std::span<const Expectation>()) {
        row.mustMatch = expectation.hasSameMessage(row.message) ? expectation.mustMatch : row.mustMatch;
    }
    if (m_snapshot->verdictMeaning == VerdictMeaning::Access) {
        row.mustMatch = row.message.key ? m_accessController.findExpectation(*row.message.key) : std::nullopt;
    }
    row.matchingRulesText.clear();
    if (m_snapshot->ruleSet && isMatch) {
        const auto ruleIds = m_snapshot->findMatchingRules(
            m_cursor ? *m_cursor : m_cursor.emplace(*m_snapshot->ruleSet), storeRow);
        QStringList ruleNames;
        for (const std::uint32_t ruleId :
             std::span(ruleIds).first(std::min(ruleIds.size(), maxNamedRuleCount))) {
            ruleNames += m_document.getRuleLabel(*m_snapshot->ruleSet, ruleId);
        }
        row.matchingRulesText =
            (ruleIds.size() > 1 ? tr("%1: ").arg(formatGroupedInteger(ruleIds.size())) : QString()) +
            ruleNames.join(", ");
    }
}

const MessageModel::Row& MessageModel::getRow(int index) const {
    const std::size_t storeRow = m_snapshot->getStoreRow(static_cast<std::size_t>(index));
    if (!m_rowCache.contains(storeRow)) {
        auto decoded = std::make_unique<Row>();
        decodeRow(*decoded, storeRow);
        m_rowCache.insert(storeRow, decoded.release());
    }
    Row* row = m_rowCache.object(storeRow);
    if (!row->isEvaluated) {
        evaluateRow(*row, storeRow);
    }
    return *row;
}

int MessageModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : m_rowCount;
}

int MessageModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QString MessageModel::describeVerdict(const Row& row) const {
    QString text = row.packedVerdict
                       ? getVerdictTitle(row.packedVerdict->verdict(), m_snapshot->verdictMeaning)
                       : QString();
    if (row.packedVerdict && row.packedVerdict->hasSemanticsDifference()) {
        text += tr(", but the readings differ");
    }
    if (row.mustMatch && row.packedVerdict) {
        const QStringList labels = m_snapshot->access
                                       ? QStringList{tr("; must be denied"), tr("; must be allowed")}
                                       : QStringList{tr("; must not match"), tr("; must match")};
        text += labels[*row.mustMatch ? 1 : 0] +
                (row.packedVerdict->verdict() == toVerdict(*row.mustMatch) ? QString() : tr(" (broken)"));
    }
    return text;
}

QVariant MessageModel::data(const QModelIndex& index, int role) const {
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole) {
        return {};
    }
    const Row& rowData = getRow(index.row());
    QString text;
    switch (index.column()) {
    case VerdictColumn: text = describeVerdict(rowData); break;
    case LineColumn:
        text = role == Qt::ToolTipRole ? describeOrigin(index.row()) : QString::number(rowData.lineNumber);
        break;
    case TimeColumn: text = toQString(escapeAndTruncate(rowData.message.time)); break;
    case KeyColumn:
        text = toQString(escapeAndTruncate(rowData.message.key.value_or(""), maxCellBytes));
        break;
    case RulesColumn: text = rowData.matchingRulesText; break;
    default:
        text = rowData.message.errorMessage.empty() || role == Qt::DisplayRole
                   ? rowData.payloadText
                   : toQString(rowData.message.errorMessage);
        text = hasMetadataFlag(rowData.message, "denied") ? tr("(denied) %1").arg(text) : text;
    }
    return role == Qt::ToolTipRole ? toToolTipText(text) : text;
}

QVariant MessageModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Vertical || (role != Qt::DisplayRole && role != Qt::AccessibleTextRole)) {
        return {};
    }
    return QStringList{role == Qt::DisplayRole ? QString() : tr("Verdict"),
                       tr("Line"),
                       tr("Time"),
                       tr("Key"),
                       tr("Rules"),
                       tr("Payload")}
        .value(section);
}

} // namespace matchbench::ui
