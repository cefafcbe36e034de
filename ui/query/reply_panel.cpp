#include "ui/query/reply_panel.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"
#include "ui/rules/code_edit.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"

#include <QHeaderView>
#include <QTreeView>

namespace matchbench::ui {
namespace {

enum ScriptCallColumn { CallLineColumn, CallCommandColumn, CallReplyColumn, CallColumnCount };

constexpr std::size_t maxDisplayedReplyBytes = 20'000;

} // namespace

void ScriptCallModel::setRecords(std::shared_ptr<const RecordSet> records) {
    beginResetModel();
    m_records = std::move(records);
    endResetModel();
}

const ScriptCall& ScriptCallModel::getCall(const QModelIndex& index) const {
    return m_records->getScriptResult().calls[static_cast<std::size_t>(index.row())];
}

int ScriptCallModel::rowCount(const QModelIndex& parent) const {
    return m_records && !parent.isValid() ? static_cast<int>(m_records->getScriptResult().calls.size()) : 0;
}

int ScriptCallModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : CallColumnCount;
}

QVariant ScriptCallModel::data(const QModelIndex& index, int role) const {
    const ScriptCall& call = getCall(index);
    if (role == Qt::ForegroundRole && getReplyError(call.reply.getView())) {
        return getForegroundColor(Hue::Red);
    }
    if (role != Qt::DisplayRole) {
        return {};
    }
    switch (index.column()) {
    case CallLineColumn: return call.line > 0 ? QString::number(call.line) : QString();
    case CallCommandColumn: return toQString(escapeAndTruncate(call.formatCommand(), 200));
    default: return toQString(replaceAll(call.formatReply(200), "\n", " "));
    }
}

QVariant ScriptCallModel::headerData(int section, Qt::Orientation orientation, int role) const {
    return role == Qt::DisplayRole && orientation == Qt::Horizontal
               ? QStringList{tr("Line"), tr("Command"), tr("Reply")}.value(section)
               : QVariant();
}

ReplyPanel::ReplyPanel(RuleSelection& ruleSelection, QuerySession& querySession)
    : m_ruleSelection(ruleSelection), m_querySession(querySession), m_replyView(new CodeEdit("rawReply")),
      m_callModel(new ScriptCallModel(this)), m_callList(new QTreeView),
      m_callNote(makeWrappingLabel("redisCallNote", "muted")), m_callView(new CodeEdit("redisCall")) {
    m_replyView->setAccessibleName(tr("Raw reply"));
    m_replyView->setReadOnly(true);
    m_callView->setAccessibleName(tr("Selected call"));
    m_callView->setReadOnly(true);
    m_callView->setLineRange(2, 8);
    m_callList->setObjectName("redisCalls");
    m_callList->setAccessibleName(tr("Redis calls"));
    m_callList->setModel(m_callModel);
    m_callList->setRootIsDecorated(false);
    m_callList->setUniformRowHeights(true);
    m_callList->setAllColumnsShowFocus(true);
    m_callList->header()->setSectionResizeMode(QHeaderView::Stretch);
    m_callList->header()->setSectionResizeMode(CallLineColumn, QHeaderView::Fixed);
    m_callList->header()->setSectionResizeMode(CallCommandColumn, QHeaderView::Interactive);
    m_callList->setColumnWidth(CallLineColumn, fontMetrics().horizontalAdvance(tr("Line")) + 16);
    m_callList->setColumnWidth(CallCommandColumn, 22 * fontMetrics().averageCharWidth());
    QVBoxLayout* column = makeColumnLayout(this, 12, 8);
    column->addWidget(makeLabel(tr("Raw reply").toUpper(), "heading"));
    column->addWidget(m_replyView, 1);
    column->addWidget(makeLabel(tr("Redis calls").toUpper(), "heading"));
    column->addWidget(m_callNote);
    column->addWidget(m_callList, 1);
    column->addWidget(m_callView);
    connect(&querySession, &QuerySession::resultChanged, this, &ReplyPanel::refresh);
    connect(m_callList->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            &ReplyPanel::showCall);
    refresh();
}

void ReplyPanel::refresh() {
    const QuerySession::Result& result = m_querySession.getResult();
    m_callModel->setRecords(result.records);
    m_callView->hide();
    const ScriptResult* run = result.records ? &result.records->getScriptResult() : nullptr;
    m_replyView->setText(run != nullptr && run->errorMessage.empty()
                             ? formatReplyText(run->reply.getView(), maxDisplayedReplyBytes)
                             : "");
    QString note;
    if (!result.server.isEmpty()) {
        note = tr("A server does not report a script's calls. Copy its keys to the samples to list them.");
    } else if (run != nullptr && run->callCount > run->calls.size()) {
        note = tr("The first %1 of %2 calls.")
                   .arg(formatGroupedInteger(run->calls.size()), formatGroupedInteger(run->callCount));
    } else if (run != nullptr && run->callCount == 0 && run->errorMessage.empty()) {
        note = tr("The script made no calls.");
    }
    m_callNote->setText(note);
    m_callNote->setVisible(!note.isEmpty());
}

void ReplyPanel::showCall(const QModelIndex& index) {
    if (!index.isValid()) {
        return;
    }
    const ScriptCall& call = m_callModel->getCall(index);
    m_callView->setText(escapeAndTruncate(call.formatCommand(), maxDisplayedReplyBytes) + '\n' +
                        call.formatReply(maxDisplayedReplyBytes));
    m_callView->show();
    if (call.line > 0 && m_querySession.getCurrentRecords()) {
        Diagnostics ignoredDiagnostics;
        const Query query =
            parseQueryLeniently(m_ruleSelection.getSelectedRule()->saved->text, ignoredDiagnostics);
        const std::vector<std::string_view> lines = splitString(query.script, '\n');
        const Span span = computeSpan(lines[std::min(call.line, lines.size()) - 1], query.script);
        m_ruleSelection.requestHighlight(
            {query.scriptSpan.begin + span.begin, query.scriptSpan.begin + span.end});
    }
}

} // namespace matchbench::ui
