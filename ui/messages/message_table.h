// The table of messages and verdicts. It preserves its selection and scroll position when the rows change,
// and follows live messages until the user scrolls away or selects an earlier row.
#pragma once

#include "ui/messages/message_model.h"

#include <QTableView>

class QToolButton;

namespace matchbench::ui {

class Document;
class MatchController;
class RuleSelection;
class Samples;

class MessageTable : public QTableView {
    Q_OBJECT

public:
    MessageTable(const Document& document, const Samples& samples, const RuleSelection& ruleSelection,
                 const AccessController& accessController, const MatchController& matchController);

    const MessageTableSnapshot& getSnapshot() const { return m_model->getSnapshot(); }
    // Both return rows of getSnapshot().samples->store.
    std::optional<std::size_t> getCurrentStoreRow() const;
    RowIndices getSelectedStoreRows() const;
    bool isFollowing() const;

signals:
    void currentMessageChanged();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    void saveViewState();
    void restoreViewState();
    void restoreSelection(bool shouldResetPosition);
    void setFollowing(bool shouldFollow);
    void followNewRows();
    void paintGapMarkers();
    void updateColumnWidths();
    QString getPlaceholderText() const;

    const Samples& m_samples;
    const MatchController& m_matchController;
    MessageModel* m_model;
    QToolButton* m_followButton;
    std::optional<std::size_t> m_currentSequenceNumber;
    std::vector<std::pair<std::size_t, std::size_t>> m_selectedRanges; // First and last sequence numbers.
    std::size_t m_topSequenceNumber = 0;
    bool m_isFollowing = true;
    bool m_wasRanked = false;
    bool m_isRemappingRows = false;
    bool m_hasUserColumnWidths = false;
    bool m_isResizingColumns = false;
    SampleSetPtr m_measuredSamples;
    std::array<int, 2> m_contentWidths{}; // For the time and key columns.
};

} // namespace matchbench::ui
