#include "ui/messages/message_table.h"

#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"
#include "ui/messages/message_text.h"
#include "ui/session/match_controller.h"
#include "ui/session/samples.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <utility>

namespace matchbench::ui {
namespace {

constexpr int messageCellPadding = 6;

class MessageDelegate : public QStyledItemDelegate {
public:
    explicit MessageDelegate(MessageModel* model) : QStyledItemDelegate(model), m_model(*model) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const MessageModel::Row& row = m_model.getRow(index.row());
        const bool isNoMatch = row.packedVerdict && row.packedVerdict->verdict() == Verdict::NoMatch;
        const QRect rect = option.rect.adjusted(messageCellPadding, 0, -messageCellPadding, 0);
        const QColor textColor = isNoMatch ? getForegroundColor(Hue::Muted) : option.palette.text().color();
        if (option.state.testFlag(QStyle::State_Selected)) {
            painter->fillRect(option.rect, option.palette.highlight());
        }
        painter->setOpacity(m_model.isStale() ? 0.45 : 1);
        painter->setFont(m_codeFont);
        if (index.column() == MessageModel::VerdictColumn) {
            paintVerdict(*painter, rect, row);
        } else if (index.column() == MessageModel::KeyColumn) {
            paintKey(*painter, rect, row, textColor);
        } else if (index.column() == MessageModel::PayloadColumn) {
            const bool hasGapMarker = m_model.getGapMarkers().contains(index.row());
            drawElidedText(
                *painter, rect.adjusted(paintFlag(*painter, rect, row.message, hasGapMarker), 0, 0, 0),
                row.payloadText,
                row.message.errorScope != ParseErrorScope::None ? getForegroundColor(Hue::Amber) : textColor);
        } else if (index.column() == MessageModel::TimeColumn) {
            drawElidedText(*painter, rect, formatTimeOfDay(index.data().toString()),
                           getForegroundColor(Hue::Muted));
        } else {
            drawElidedText(
                *painter, rect, index.data().toString(),
                getForegroundColor(index.column() == MessageModel::RulesColumn &&
                                           m_model.getSnapshot().verdictMeaning == VerdictMeaning::Match
                                       ? Hue::Green
                                       : Hue::Muted));
        }
        painter->setOpacity(1);
    }

private:
    // Text shaping dominates the frame time, so `text` is truncated to the width of `rect` first. Returns the
    // width drawn.
    int drawElidedText(QPainter& painter, const QRect& rect, const QString& text, const QColor& color) const {
        const auto maxCharacterCount = static_cast<qsizetype>(rect.width() / m_characterWidth);
        const QString elidedText =
            text.size() > maxCharacterCount
                ? text.left(std::max<qsizetype>(0, maxCharacterCount - 1)) + QChar(0x2026)
                : text;
        const bool isLatinOnly = std::ranges::all_of(
            elidedText, [](QChar c) { return c.unicode() < 0x250 || c.unicode() == 0x2026; });
        painter.setPen(color);
        if (isLatinOnly) {
            painter.drawText(QPointF(rect.left(), rect.center().y() + m_baselineOffset), elidedText);
        } else {
            painter.drawText(rect, Qt::AlignVCenter | Qt::TextSingleLine, elidedText);
        }
        return qRound(isLatinOnly ? static_cast<double>(elidedText.size()) * m_characterWidth
                                  : m_metrics.horizontalAdvance(elidedText));
    }

    // Labels a message with its most important metadata flag. Returns the width used.
    int paintFlag(QPainter& painter, const QRect& rect, const Message& message, bool hasGapMarker) const {
        struct Flag {
            std::string_view fieldName;
            const char* label;
            Hue hue;
        };
        constexpr std::array flags{Flag{"denied", QT_TR_NOOP("denied"), Hue::Red},
                                   Flag{"dropped", QT_TR_NOOP("after drop"), Hue::Amber},
                                   Flag{"gap", QT_TR_NOOP("after gap"), Hue::Amber},
                                   Flag{"retain", QT_TR_NOOP("retained"), Hue::Teal}};
        const auto flag = std::ranges::find_if(flags, [&](const Flag& candidate) {
            return hasMetadataFlag(message, candidate.fieldName) &&
                   (!hasGapMarker || candidate.fieldName != "gap");
        });
        if (flag == flags.end()) {
            return 0;
        }
        const Hue hue = flag->hue;
        const int width = drawElidedText(painter, rect.adjusted(3, 0, -3, 0), MessageTable::tr(flag->label),
                                         getForegroundColor(hue));
        painter.fillRect(rect.left(), rect.top() + 3, width + 6, rect.height() - 6, getBackgroundColor(hue));
        return width + 6 + messageCellPadding;
    }

    void paintKey(QPainter& painter, QRect rect, const MessageModel::Row& row, const QColor& color) const {
        if (!row.message.key) {
            drawElidedText(painter, rect,
                           row.message.errorScope == ParseErrorScope::WholeMessage
                               ? MessageTable::tr("(unreadable)")
                               : MessageTable::tr("(no key)"),
                           getForegroundColor(Hue::Muted));
        }
        for (const KeyRun& run : row.keyRuns) {
            if (rect.width() < m_characterWidth) {
                break;
            }
            const int width = drawElidedText(painter, rect, run.text,
                                             run.isNonPrintable    ? getForegroundColor(Hue::Amber)
                                             : run.isWildcardMatch ? getForegroundColor(Hue::Violet)
                                                                   : color);
            if (run.isWildcardMatch) {
                painter.fillRect(rect.left(), rect.top() + 3, std::min(width, rect.width()),
                                 rect.height() - 6, getBackgroundColor(Hue::Violet));
            }
            rect.setLeft(rect.left() + width);
        }
    }

    // The expectation marker is filled for "must match" and hollow for "must not match". It is red, with "!",
    // if the expectation is broken.
    void paintVerdict(QPainter& painter, const QRect& rect, const MessageModel::Row& row) const {
        if (!row.packedVerdict) {
            return;
        }
        getIcon(row.packedVerdict->verdict(), m_model.getSnapshot().verdictMeaning)
            .paint(&painter, rect.left() + 2, rect.center().y() - 7, 16, 16);
        const bool isExpectationBroken =
            row.mustMatch && row.packedVerdict->verdict() != toVerdict(*row.mustMatch);
        const QString expectationMarker =
            !row.mustMatch ? QString()
                           : QString(*row.mustMatch ? "◆" : "◇") + (isExpectationBroken ? "!" : "");
        painter.setPen(getForegroundColor(isExpectationBroken ? Hue::Red
                                          : row.mustMatch     ? Hue::Blue
                                                              : Hue::Amber));
        painter.drawText(rect.adjusted(21, 0, messageCellPadding, 0), Qt::AlignVCenter,
                         expectationMarker + (row.packedVerdict->hasSemanticsDifference() ? "≠" : ""));
    }

    const MessageModel& m_model;
    QFont m_codeFont = getCodeFont();
    QFontMetricsF m_metrics{m_codeFont};
    double m_characterWidth = m_metrics.horizontalAdvance('0');
    double m_baselineOffset = std::round((m_metrics.ascent() - m_metrics.descent()) / 2) + 1;
};

} // namespace

MessageTable::MessageTable(const Document& document, const Samples& samples,
                           const RuleSelection& ruleSelection, const AccessController& accessController,
                           const MatchController& matchController)
    : m_samples(samples), m_matchController(matchController),
      m_model(new MessageModel(document, samples, ruleSelection, accessController, matchController, this)),
      m_followButton(makeButton(tr("↓ Follow new messages (End)"), "followMessages", this,
                                [this] { followNewRows(); })) {
    setObjectName("messageTable");
    setAccessibleName(tr("Messages"));
    setModel(m_model);
    setItemDelegate(new MessageDelegate(m_model));
    setSelectionBehavior(SelectRows);
    setShowGrid(false);
    setTabKeyNavigation(false);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 9);
    // The last section is never stretched to less than its initial size, and clipped text has no ellipsis.
    horizontalHeader()->setDefaultSectionSize(horizontalHeader()->minimumSectionSize());
    horizontalHeader()->setStretchLastSection(true);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setSectionsClickable(false);
    horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    // A header that shares the table's selection model checks every row to determine whether a column is
    // selected.
    horizontalHeader()->setSelectionModel(new QItemSelectionModel(m_model, this));
    connect(horizontalHeader(), &QHeaderView::sectionResized, this, [this](int section) {
        m_hasUserColumnWidths =
            m_hasUserColumnWidths || (!m_isResizingColumns && section != MessageModel::PayloadColumn);
    });
    m_followButton->setParent(this);
    m_followButton->setFocusPolicy(Qt::NoFocus);
    m_followButton->hide();
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, [this](int value) {
        if (!m_isRemappingRows && !getSnapshot().isRanked) {
            setFollowing(value == verticalScrollBar()->maximum());
        }
    });
    // A notice that appears during a rule edit shrinks the viewport, which extends the range.
    connect(verticalScrollBar(), &QScrollBar::rangeChanged, this, [this](int, int maximum) {
        if (isFollowing()) {
            verticalScrollBar()->setValue(maximum);
        }
    });
    connect(&samples.getLiveInputs(), &LiveInputs::inputStarted, this, [this] { setFollowing(true); });
    connect(m_model, &MessageModel::rowsAboutToBeRemapped, this, &MessageTable::saveViewState);
    connect(m_model, &MessageModel::rowsRemapped, this, &MessageTable::restoreViewState);
    connect(&matchController, &MatchController::snapshotChanged, this, &MessageTable::updateColumnWidths);
    updateColumnWidths();
}

std::optional<std::size_t> MessageTable::getCurrentStoreRow() const {
    return currentIndex().isValid()
               ? std::optional(getSnapshot().getStoreRow(static_cast<std::size_t>(currentIndex().row())))
               : std::nullopt;
}

RowIndices MessageTable::getSelectedStoreRows() const {
    RowIndices rows;
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        for (int index = range.top(); index <= range.bottom(); ++index) {
            rows.push_back(
                static_cast<std::uint32_t>(getSnapshot().getStoreRow(static_cast<std::size_t>(index))));
        }
    }
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    return rows;
}

void MessageTable::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    if (!m_isRemappingRows) {
        QTableView::currentChanged(current, previous);
        // Otherwise, the selected row would scroll out of view.
        if (current.isValid() && previous.isValid() && verticalScrollBar()->maximum() > 0) {
            setFollowing(m_isFollowing && current.row() == m_model->rowCount() - 1);
        }
        emit currentMessageChanged();
    }
}

bool MessageTable::isFollowing() const {
    return m_isFollowing && !getSnapshot().samples->liveRows.empty() && !getSnapshot().isRanked;
}

void MessageTable::setFollowing(bool shouldFollow) {
    constexpr int margin = 10;
    m_isFollowing = shouldFollow;
    m_followButton->setVisible(!m_isFollowing && m_samples.isReceiving() && !getSnapshot().isRanked);
    if (!m_followButton->isHidden()) {
        m_followButton->adjustSize();
        m_followButton->move(viewport()->geometry().center().x() - m_followButton->width() / 2,
                             viewport()->geometry().bottom() - m_followButton->height() - margin);
    }
}

void MessageTable::followNewRows() {
    setCurrentIndex(m_model->index(m_model->rowCount() - 1, MessageModel::KeyColumn));
    scrollToBottom();
    setFollowing(true);
}

// QTableView moves Home and End between columns, but this table selects whole rows.
void MessageTable::keyPressEvent(QKeyEvent* event) {
    const bool isShiftPressed = event->modifiers().testFlag(Qt::ShiftModifier);
    if (event->key() == Qt::Key_End && !isShiftPressed) {
        followNewRows();
    } else if (event->key() == Qt::Key_Home && !isShiftPressed) {
        setCurrentIndex(m_model->index(0, MessageModel::KeyColumn));
        scrollToTop();
    } else {
        QTableView::keyPressEvent(event);
    }
}

void MessageTable::mousePressEvent(QMouseEvent* event) {
    if (indexAt(event->pos()).isValid() && verticalScrollBar()->maximum() > 0) {
        setFollowing(false);
    }
    QTableView::mousePressEvent(event);
}

// QAbstractItemView makes the first row current when it gains focus without one, and scrolls to it.
void MessageTable::focusInEvent(QFocusEvent* event) {
    if (!currentIndex().isValid() && isFollowing() && event->reason() != Qt::MouseFocusReason) {
        followNewRows();
    }
    QTableView::focusInEvent(event);
}

void MessageTable::saveViewState() {
    constexpr std::size_t maxSavedRangeCount = 2000;
    m_isRemappingRows = true;
    m_currentSequenceNumber = currentIndex().isValid()
                                  ? std::optional(m_model->getSequenceNumber(currentIndex().row()))
                                  : std::nullopt;
    m_topSequenceNumber = rowAt(0) > 0 ? m_model->getSequenceNumber(rowAt(0)) : 0;
    m_wasRanked = getSnapshot().isRanked;
    // If only live messages arrived, a selected range still has the same rows. Otherwise, rows that were
    // hidden may appear within it, so each row is saved as its own range.
    const MessageTableSnapshot& next = *m_matchController.getSnapshot();
    const bool isLiveUpdate = !next.samples->liveRows.empty() && next.samples != getSnapshot().samples &&
                              next.samples->sourceEndRows == getSnapshot().samples->sourceEndRows &&
                              next.rule == getSnapshot().rule && next.ruleSet == getSnapshot().ruleSet &&
                              next.access == getSnapshot().access && next.filter == getSnapshot().filter &&
                              next.rowView == getSnapshot().rowView && !m_wasRanked;
    m_selectedRanges.clear();
    for (const QItemSelectionRange& range :
         next.isRanked ? QItemSelection() : selectionModel()->selection()) {
        const int rowsPerRange = isLiveUpdate ? range.height() : 1;
        for (int index = range.top(); index <= range.bottom() && m_selectedRanges.size() < maxSavedRangeCount;
             index += rowsPerRange) {
            m_selectedRanges.emplace_back(m_model->getSequenceNumber(index),
                                          m_model->getSequenceNumber(index + rowsPerRange - 1));
        }
    }
}

void MessageTable::restoreViewState() {
    const bool shouldResetPosition = getSnapshot().isRanked && !m_wasRanked;
    if (m_model->rowCount() > 0) {
        restoreSelection(shouldResetPosition);
        updateGeometries();
        if (shouldResetPosition) {
            verticalScrollBar()->setValue(0);
        } else if (!getSnapshot().isRanked) {
            verticalScrollBar()->setValue(isFollowing() ? INT_MAX
                                                        : m_model->findNearestIndex(m_topSequenceNumber));
        }
    }
    setFollowing(m_isFollowing);
    m_isRemappingRows = false;
    emit currentMessageChanged();
}

void MessageTable::restoreSelection(bool shouldResetPosition) {
    const SampleSet& samples = *getSnapshot().samples;
    // At the retention limit, the first row is another message after each update, so it is not selected.
    const std::size_t storeRow = samples.toStoreRow(m_currentSequenceNumber.value_or(0));
    const LiveRows* live = samples.findLiveRows(storeRow);
    if (!shouldResetPosition && live != nullptr && live->evictedCount > 0 &&
        samples.toSequenceNumber(storeRow) != m_currentSequenceNumber) {
        selectionModel()->clear();
        return;
    }
    const int currentRow = m_currentSequenceNumber && !shouldResetPosition
                               ? m_model->findNearestIndex(*m_currentSequenceNumber)
                               : 0;
    QItemSelection selection;
    const auto addRowsToSelection = [&](int firstIndex, int lastIndex) {
        selection.select(m_model->index(firstIndex, 0),
                         m_model->index(lastIndex, MessageModel::ColumnCount - 1));
    };
    for (const auto& [first, last] : m_selectedRanges) {
        const int firstIndex = m_model->findNearestIndex(first);
        int lastIndex = m_model->findNearestIndex(last);
        const auto lastOrder = samples.getDisplayOrder(samples.toStoreRow(last));
        const std::size_t foundRow = getSnapshot().getStoreRow(static_cast<std::size_t>(lastIndex));
        // If `last` is not displayed, the nearest row is outside the range.
        if (m_model->getSequenceNumber(lastIndex) != last && samples.getDisplayOrder(foundRow) >= lastOrder) {
            --lastIndex;
        }
        const std::size_t firstRow = getSnapshot().getStoreRow(static_cast<std::size_t>(firstIndex));
        if (firstIndex <= lastIndex &&
            samples.getDisplayOrder(firstRow) >= samples.getDisplayOrder(samples.toStoreRow(first))) {
            addRowsToSelection(firstIndex, lastIndex);
        }
    }
    if (selection.isEmpty()) {
        addRowsToSelection(currentRow, currentRow);
    }
    selectionModel()->setCurrentIndex(m_model->index(currentRow, MessageModel::KeyColumn),
                                      QItemSelectionModel::NoUpdate);
    selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
}

void MessageTable::updateColumnWidths() {
    const QScopedValueRollback resizingGuard(m_isResizingColumns, true);
    const Store& store = getSnapshot().samples->store;
    const QFontMetricsF metrics(getCodeFont());
    const auto computeCellWidth = [&](std::size_t characterCount) {
        return qCeil(static_cast<double>(characterCount) * metrics.horizontalAdvance('0')) +
               2 * messageCellPadding + 2;
    };
    if (std::exchange(m_measuredSamples, getSnapshot().samples) != getSnapshot().samples) {
        constexpr std::size_t maxMeasuredRowCount = 40;
        // During live input, the newest rows are measured and the columns only grow, so that they do not
        // jitter.
        const bool isLive = !getSnapshot().samples->liveRows.empty() && m_contentWidths[1] > 0;
        const std::size_t rowCount =
            std::min(store.size(), isLive ? maxMeasuredRowCount / 5 : maxMeasuredRowCount);
        const std::size_t firstRow = isLive ? store.size() - rowCount : 0;
        m_contentWidths = isLive && rowCount > 0 ? m_contentWidths : decltype(m_contentWidths)();
        for (std::size_t row = firstRow; row < firstRow + rowCount; ++row) {
            const Message message =
                store.getSource(row).size() < 10'000 ? store.getMessage(row) : Message{std::string(30, ' ')};
            m_contentWidths[0] = std::max(
                m_contentWidths[0],
                computeCellWidth(static_cast<std::size_t>(formatTimeOfDay(toQString(message.time)).size())));
            m_contentWidths[1] = std::max(
                m_contentWidths[1], computeCellWidth(countCharacters(message.key.value_or("(unreadable)"))));
        }
    }
    setColumnHidden(MessageModel::TimeColumn, !store.hasTimestamps());
    setColumnHidden(MessageModel::RulesColumn, !getSnapshot().ruleSet);
    if (!m_hasUserColumnWidths) {
        const int availableWidth = viewport()->width();
        const int lineWidth = computeCellWidth(std::max<std::size_t>(
            4, store.size() == 0
                   ? 0
                   : std::to_string(getSnapshot().samples->getLineNumber(store.size() - 1)).size()));
        // A narrow table omits the fraction of a second.
        const int timeWidth = std::min(m_contentWidths[0], std::max(availableWidth / 5, computeCellWidth(9)));
        constexpr int verdictWidth = 54;
        const int remainingWidth =
            availableWidth - verdictWidth - lineWidth - (store.hasTimestamps() ? timeWidth : 0);
        setColumnWidth(MessageModel::VerdictColumn, verdictWidth);
        setColumnWidth(MessageModel::LineColumn, lineWidth);
        setColumnWidth(MessageModel::TimeColumn, timeWidth);
        setColumnWidth(MessageModel::KeyColumn,
                       std::clamp(m_contentWidths[1], 80,
                                  std::max(80, remainingWidth * (getSnapshot().ruleSet ? 42 : 62) / 100)));
        setColumnWidth(MessageModel::RulesColumn, remainingWidth * 33 / 100);
    }
}

void MessageTable::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    setFollowing(m_isFollowing);
    updateColumnWidths();
}

void MessageTable::paintEvent(QPaintEvent* event) {
    QTableView::paintEvent(event);
    paintGapMarkers();
    const int usedHeight =
        m_model->rowCount() > 100 ? height() : m_model->rowCount() * verticalHeader()->defaultSectionSize();
    const QRect emptyRect = viewport()->rect().adjusted(20, usedHeight, -20, 0);
    if (emptyRect.height() > 3 * fontMetrics().height()) {
        QPainter painter(viewport());
        painter.setPen(getForegroundColor(Hue::Muted));
        painter.drawText(emptyRect, Qt::AlignCenter | Qt::TextWordWrap, getPlaceholderText());
    }
}

void MessageTable::paintGapMarkers() {
    const std::map<int, QStringList>& markers = m_model->getGapMarkers();
    const int firstIndex = std::max(0, rowAt(0));
    for (auto marker = markers.lower_bound(firstIndex); marker != markers.end(); ++marker) {
        const qint64 y = qint64{marker->first - firstIndex} * verticalHeader()->defaultSectionSize() +
                         (m_model->rowCount() > 0 ? rowViewportPosition(firstIndex) : 0);
        if (y > viewport()->height()) {
            break;
        }
        QPainter painter(viewport());
        QFont labelFont = font();
        labelFont.setPointSizeF(labelFont.pointSizeF() * 0.85);
        painter.setFont(labelFont);
        const QString text = painter.fontMetrics().elidedText(
            marker->second.size() == 1 ? marker->second.front() : tr("%1 gaps").arg(marker->second.size()),
            Qt::ElideRight, viewport()->width() / 2);
        QRect labelRect(0, 0, painter.fontMetrics().horizontalAdvance(text) + 12,
                        painter.fontMetrics().height());
        labelRect.moveTopRight({viewport()->width() - 8,
                                std::clamp(static_cast<int>(y) - labelRect.height() / 2, 0,
                                           std::max(0, viewport()->height() - labelRect.height() - 1))});
        painter.setPen(QPen(getForegroundColor(Hue::Amber), 1, Qt::DashLine));
        painter.drawLine(0, static_cast<int>(y), viewport()->width(), static_cast<int>(y));
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(getForegroundColor(Hue::Amber));
        painter.setBrush(palette().base());
        painter.drawRoundedRect(QRectF(labelRect).translated(0.5, 0.5), 4, 4);
        painter.drawText(labelRect, Qt::AlignCenter, text);
    }
}

QString MessageTable::getPlaceholderText() const {
    const bool hasMessages = getSnapshot().samples->store.size() > 0;
    if (hasMessages && m_model->rowCount() == 0) {
        return tr("No message matches the current view and filters.");
    }
    if (m_samples.isReceiving()) {
        return hasMessages ? QString() : tr("Waiting for messages…");
    }
    return hasMessages ? tr("Paste or drop more messages here")
                       : tr("Connect to a broker, or paste or drop messages here\nJSON, bare keys, CSV, or "
                            "what mosquitto_sub, "
                            "z_sub, nats sub or kcat printed");
}

} // namespace matchbench::ui
