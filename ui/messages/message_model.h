// A table model over a MessageTableSnapshot. Rows are decoded on first access and cached.
#pragma once

#include "ui/session/match_results.h"

#include <QAbstractTableModel>
#include <QCache>

#include <map>

namespace matchbench::ui {

class AccessController;
class Document;
class MatchController;
class RuleSelection;
class Samples;

// A substring of a key that is painted in one style.
struct KeyRun {
    QString text;
    bool isWildcardMatch = false;
    bool isNonPrintable = false; // `text` represents whitespace or invisible characters.
};

class MessageModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column { VerdictColumn, LineColumn, TimeColumn, KeyColumn, RulesColumn, PayloadColumn, ColumnCount };

    struct Row {
        Message message; // Only the key is set unless isFullyDecoded.
        bool isFullyDecoded = true;
        std::size_t lineNumber = 0;
        QString payloadText;
        // The remaining members depend on the rule, and are valid only if isEvaluated.
        bool isEvaluated = false;
        std::optional<PackedVerdict> packedVerdict;
        std::optional<bool> mustMatch; // For access decisions, whether it must be allowed.
        std::vector<KeyRun> keyRuns;
        QString matchingRulesText;
    };

    MessageModel(const Document& document, const Samples& samples, const RuleSelection& ruleSelection,
                 const AccessController& accessController, const MatchController& matchController,
                 QObject* parent);

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

    const MessageTableSnapshot& getSnapshot() const { return *m_snapshot; }
    const Row& getRow(int index) const;
    std::size_t getSequenceNumber(int index) const {
        return m_snapshot->samples->toSequenceNumber(
            m_snapshot->getStoreRow(static_cast<std::size_t>(index)));
    }
    // The index of the message with `sequenceNumber`, or of the nearest later one if it is not displayed.
    int findNearestIndex(std::size_t sequenceNumber) const;
    bool isStale() const;
    // The descriptions of the gaps directly before each index. The index rowCount() is after the last row.
    const std::map<int, QStringList>& getGapMarkers() const { return m_gapMarkers; }

signals:
    // Emitted before and after a change in the mapping from rows to messages.
    void rowsAboutToBeRemapped();
    void rowsRemapped();

private:
    void updateSnapshot();
    void invalidateVerdicts();
    int findLowerBoundIndex(std::size_t storeRow) const;
    void updateGapMarkers();
    QString describeOrigin(int index) const;
    void decodeRow(Row& row, std::size_t storeRow) const;
    void evaluateRow(Row& row, std::size_t storeRow) const;
    QString describeVerdict(const Row& row) const;

    const Document& m_document;
    const Samples& m_samples;
    const RuleSelection& m_ruleSelection;
    const AccessController& m_accessController;
    const MatchController& m_matchController;
    std::shared_ptr<const MessageTableSnapshot> m_snapshot;
    int m_rowCount = 0;
    RulePtr m_previewRule;
    std::map<int, QStringList> m_gapMarkers;
    mutable QCache<std::size_t, Row> m_rowCache{400};
    mutable std::optional<RuleSet::Cursor> m_cursor;
};

} // namespace matchbench::ui
