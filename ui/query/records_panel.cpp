#include "ui/query/records_panel.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/query/expectation_list.h"
#include "ui/rules/code_edit.h"
#include "ui/session/rule_selection.h"

#include <QHeaderView>
#include <QMenu>
#include <QTableView>

namespace matchbench::ui {

void RecordsModel::setRecords(std::shared_ptr<const RecordSet> records) {
    beginResetModel();
    m_records = std::move(records);
    endResetModel();
}

int RecordsModel::rowCount(const QModelIndex& parent) const {
    return m_records && !parent.isValid() ? static_cast<int>(m_records->size()) : 0;
}

int RecordsModel::columnCount(const QModelIndex& parent) const {
    return m_records && !parent.isValid() ? static_cast<int>(m_records->getFields().size()) : 0;
}

QVariant RecordsModel::data(const QModelIndex& index, int role) const {
    const auto recordIndex = static_cast<std::size_t>(index.row());
    const auto fieldIndex = static_cast<std::size_t>(index.column());
    const auto getCellTypeError = [&] { return m_records->getTypeError(recordIndex, fieldIndex); };
    switch (role) {
    case Qt::DisplayRole:
        return toQString(escapeAndTruncate(m_records->formatCell(recordIndex, fieldIndex), 200));
    case Qt::DecorationRole: return getCellTypeError().empty() ? QVariant() : getIcon(Severity::Error);
    case Qt::ForegroundRole: return getCellTypeError().empty() ? QVariant() : getForegroundColor(Hue::Red);
    case Qt::ToolTipRole:
    case Qt::AccessibleDescriptionRole:
        return getCellTypeError().empty() ? QString()
                                          : tr("This value %1.").arg(toQString(getCellTypeError()));
    default: return {};
    }
}

QVariant RecordsModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (role != Qt::DisplayRole || (orientation == Qt::Horizontal && section >= columnCount())) {
        return {};
    }
    if (orientation == Qt::Vertical) {
        return section + 1;
    }
    const Placeholder& field = m_records->getFields()[static_cast<std::size_t>(section)];
    return toQString(escapeAndTruncate(field.key) + " · " + std::string(getFieldTypeName(field.type)));
}

RecordsPanel::RecordsPanel(Document& document, const RuleSelection& ruleSelection, QuerySession& querySession)
    : m_querySession(querySession), m_statusNotice(new Notice("queryStatus")),
      m_warningNotice(new Notice("queryWarnings")), m_model(new RecordsModel(this)), m_table(new QTableView),
      m_replyView(new CodeEdit("scriptReply")), m_serverBar(new ServerBar(querySession)) {
    m_table->setObjectName("records");
    m_table->setAccessibleName(tr("Records"));
    m_table->setModel(m_model);
    m_table->setFont(getCodeFont());
    m_table->setShowGrid(false);
    m_table->setWordWrap(false);
    m_table->setTabKeyNavigation(false);
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 9);
    m_table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    m_table->horizontalHeader()->setStretchLastSection(true);
    m_table->horizontalHeader()->setResizeContentsPrecision(30);
    QVBoxLayout* column = makeColumnLayout(this, 10, 5);
    column->setContentsMargins(10, 0, 10, 6);
    m_replyView->setAccessibleName(tr("Reply"));
    m_replyView->setReadOnly(true);
    m_replyView->setMinimumHeight(40);
    m_table->setMinimumHeight(60);
    auto* expectationList = new QueryExpectationList(document, ruleSelection, querySession);
    auto* expectMenu = new QMenu(this);
    expectMenu->setObjectName("expectMenu");
    connect(expectMenu, &QMenu::aboutToShow, this, [this, expectMenu, expectationList] {
        const QModelIndex index = m_table->currentIndex();
        expectMenu->clear();
        expectationList->populateMenu(*expectMenu, index.isValid()
                                                       ? std::optional(static_cast<std::size_t>(index.row()))
                                                       : std::nullopt);
    });
    QToolButton* expectButton = makeButton(tr("Expect…"), "expectRecords", this, [] {});
    connect(expectButton, &QToolButton::clicked, expectMenu, [expectButton, expectMenu] {
        expectMenu->popup(expectButton->mapToGlobal(expectButton->rect().bottomLeft()));
    });
    expectButton->setToolTip(
        tr("Save an expectation, which the window and the test subcommand check on the samples"));
    QHBoxLayout* statusRow = makeRowLayout({m_statusNotice, expectButton});
    statusRow->setStretch(0, 1);
    column->addLayout(statusRow);
    column->addWidget(m_warningNotice);
    column->addWidget(m_table, 1);
    column->addWidget(m_replyView, 1);
    column->addWidget(expectationList);
    column->addWidget(m_serverBar);
    connect(&querySession, &QuerySession::resultChanged, this, &RecordsPanel::refresh);
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, [this] {
        for (QWidget* widget :
             std::initializer_list<QWidget*>{m_statusNotice, m_warningNotice, m_table, m_replyView}) {
            widget->setEnabled(m_querySession.canRun());
        }
    });
    refresh();
}

void RecordsPanel::refresh() {
    const QuerySession::Result& result = m_querySession.getResult();
    const bool isPlainScript = result.records && result.records->isPlainScript();
    QString sourceName = result.server.isEmpty() ? tr("the samples") : result.server;
    if (const ScriptResult* run = result.records ? &result.records->getScriptResult() : nullptr) {
        sourceName += run->version ? toQString(" (" + run->version->format() + ')') : QString();
        m_replyView->setText(
            isPlainScript && run->errorMessage.empty() ? formatReplyText(run->reply.getView(), 20'000) : "");
    }
    m_table->setVisible(!isPlainScript);
    m_replyView->setVisible(isPlainScript);
    m_model->setRecords(result.records);
    m_table->resizeColumnsToContents();
    m_warningNotice->showMessage(Severity::Warning,
                                 result.records ? toQString(joinStrings(result.records->getWarnings(), "\n"))
                                                : QString());
    if (!result.records) {
        m_statusNotice->showMessage(Severity::Note, tr("The records appear here once the query is valid."));
    } else if (!result.records->getError().empty()) {
        m_statusNotice->showMessage(
            Severity::Error,
            tr("On %1: %2").arg(sourceName, toQString(escapeAndTruncate(result.records->getError(), 600))));
    } else {
        m_statusNotice->showMessage(
            getIcon(toVerdict(isPlainScript || result.records->size() > 0)),
            tr("%1 from %2, in %3 ms")
                .arg(isPlainScript ? tr("Reply") : toQString(formatCount(result.records->size(), "record")),
                     sourceName, QString::number(result.elapsedMilliseconds, 'f', 1)));
    }
}

} // namespace matchbench::ui
