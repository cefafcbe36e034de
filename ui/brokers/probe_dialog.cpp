#include "ui/brokers/probe_dialog.h"

#include "core/sources/broker_url.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"
#include "ui/brokers/form_fields.h"
#include "ui/session/access_controller.h"
#include "ui/session/document.h"

#include <QComboBox>
#include <QFileInfo>
#include <QGridLayout>
#include <QLineEdit>
#include <QTreeWidget>

#include <algorithm>
#include <utility>

namespace matchbench::ui {
namespace {

void showOutcome(Notice& notice, ProbeOutcome outcome) {
    QIcon icon = getIcon(Verdict::NoMatch, VerdictMeaning::Access);
    if (outcome == ProbeOutcome::Delivered) {
        icon = getIcon(Verdict::Match);
    } else if (outcome == ProbeOutcome::NotMatched || outcome == ProbeOutcome::Unknown) {
        icon = getIcon(outcome == ProbeOutcome::Unknown ? Verdict::Unknown : Verdict::NoMatch);
    }
    const QString name = toQString(getOutcomeName(outcome));
    notice.showMessage(icon, name.left(1).toUpper() + name.mid(1));
}

bool isConfigOfProtocol(const LinkedFile& file, BrokerProtocol protocol) {
    return file.formatId.starts_with(protocol == BrokerProtocol::Mqtt ? "mosquitto"
                                                                      : getProtocolInfo(protocol).id);
}

} // namespace

ProbeDialog::ProbeDialog(std::vector<BrokerSettings> brokers, const std::string& ruleText,
                         const std::optional<std::string>& key, const Document& document,
                         AccessController& accessController, QWidget* parent)
    : SendDialog(std::move(brokers), tr("&Publish Test Message"), parent), m_document(document),
      m_accessController(accessController),
      m_ruleField(makeLineEdit("probeRule", tr("Rule"), tr("The subscription to test"))),
      m_configComboBox(makeComboBox("probeConfig", tr("The broker's config"))),
      m_predictedNotice(new Notice("predictedOutcome")),
      m_predictionReasonLabel(makeWrappingLabel("predictionReason", "muted")),
      m_actualNotice(new Notice("actualOutcome")),
      m_outcomeReasonLabel(makeWrappingLabel("outcomeReason", "muted")),
      m_conclusionLabel(makeWrappingLabel("conclusion")),
      m_lineList(makeTree("probeLines", tr("The config lines that explain the outcome"), 1)) {
    setObjectName("probeDialog");
    setWindowTitle(tr("Probe the Broker"));
    m_ruleField->setFont(getCodeFont());
    m_ruleField->setText(toQString(ruleText));
    addFormRow(getForm(), tr("&Subscribe to"), {m_ruleField});
    addKeyRow(key);
    addFormRow(getForm(), tr("&Config"), {m_configComboBox});
    finishLayout(buildResultView());
    ProbeDialog::updateBrokerFields();
    // A result must not stay beside inputs that it does not belong to.
    for (const QLineEdit* field : findChildren<QLineEdit*>()) {
        connect(field, &QLineEdit::textChanged, m_resultView, &QWidget::hide);
    }
    connect(m_configComboBox, &QComboBox::currentIndexChanged, m_resultView, &QWidget::hide);
    for (const auto signal : {&QTreeWidget::clicked, &QTreeWidget::activated}) {
        connect(m_lineList, signal, this, [this](const QModelIndex& index) {
            m_accessController.selectRuleAt(
                m_report.policy, m_report.result->decidingLines[static_cast<std::size_t>(index.row())]);
        });
    }
}

QWidget* ProbeDialog::buildResultView() {
    m_resultView = new QFrame;
    m_resultView->setObjectName("probeResult");
    m_lineList->setFont(getCodeFont());
    m_lineList->setCursor(Qt::PointingHandCursor);
    auto* grid = new QGridLayout(m_resultView);
    grid->setContentsMargins(12, 10, 12, 12);
    grid->setHorizontalSpacing(16);
    grid->addWidget(makeLabel(tr("PREDICTED"), "heading"), 0, 0);
    grid->addWidget(makeLabel(tr("WHAT THE BROKER DID"), "heading"), 0, 1);
    grid->addWidget(m_predictedNotice, 1, 0);
    grid->addWidget(m_actualNotice, 1, 1);
    grid->addWidget(m_predictionReasonLabel, 2, 0);
    grid->addWidget(m_outcomeReasonLabel, 2, 1);
    grid->addWidget(m_conclusionLabel, 3, 0, 1, 2);
    grid->addWidget(m_lineList, 4, 0, 1, 2);
    for (const int column : {0, 1}) {
        grid->setColumnStretch(column, 1);
        grid->setColumnMinimumWidth(column, 255);
    }
    for (QLabel* label : {m_predictionReasonLabel, m_outcomeReasonLabel}) {
        label->setAlignment(Qt::AlignLeft | Qt::AlignTop);
    }
    return m_resultView;
}

void ProbeDialog::updateBrokerFields() {
    m_resultView->hide();
    m_configComboBox->clear();
    for (const QString& path : m_accessController.listConfigPaths()) {
        const LinkedFile* file = m_document.getWorkspace().findFileAt(path);
        if (file != nullptr && isConfigOfProtocol(*file, getBroker().protocol)) {
            m_configComboBox->addItem(tr("%1, as it is on disk").arg(QFileInfo(path).fileName()), path);
        }
    }
    m_configComboBox->setEnabled(m_configComboBox->count() > 0);
    m_configComboBox->addItem(m_configComboBox->count() > 0
                                  ? tr("None")
                                  : tr("None. Open the broker's config to see the line that decides."));
    m_configComboBox->setCurrentIndex(
        m_accessController.getConfigPath().isEmpty()
            ? 0
            : std::max(0, m_configComboBox->findData(m_accessController.getConfigPath())));
}

// The broker runs with the config on disk, so unwritten edits do not apply.
void ProbeDialog::sendMessage() {
    m_resultView->hide();
    const ProbeRequest request{
        .settings = getBroker(), .rule = m_ruleField->text().toStdString(), .key = getKey().value_or("")};
    startSendJob(
        [request, compiledWorkspace = m_document.getWorkspace(),
         configPath = m_configComboBox->currentData().toString()](const JobRunner::Context& context) {
            Report report;
            const Workspace workspace = compiledWorkspace.toWorkspace();
            if (const auto config = std::ranges::find(workspace.files, configPath, &LinkedFile::path);
                config != workspace.files.end()) {
                report.policy = loadLinkedPolicy(workspace, *config, PolicyVersion::OnDisk);
            }
            ProbeRequest requestWithPolicy = request;
            requestWithPolicy.policy = report.policy.policy;
            report.result = runProbe(requestWithPolicy, context.stopToken);
            return report;
        },
        [this](const Report& report) { showReport(report); });
}

void ProbeDialog::showReport(const Report& report) {
    m_report = report;
    m_lineList->clear();
    if (!report.result) {
        showStatus(Severity::Error, toQString(report.result.error().message));
        return;
    }
    if (!report.policy.error.empty()) {
        showStatus(Severity::Warning,
                   tr("The prediction does not use the config. %1").arg(toQString(report.policy.error)));
    }
    const ProbeResult& result = *report.result;
    showOutcome(*m_predictedNotice, result.predictedOutcome);
    showOutcome(*m_actualNotice, result.actualOutcome);
    m_predictionReasonLabel->setText(toQString(result.predictionReason));
    m_outcomeReasonLabel->setText(toQString(result.outcomeReason));
    m_conclusionLabel->setText(toQString(result.conclusion));
    for (const ConfigLine& line : result.decidingLines) {
        auto* item = new QTreeWidgetItem(m_lineList, {toQString(report.policy.formatLine(line))});
        item->setForeground(0, palette().link());
        item->setToolTip(0, toToolTipText(item->text(0)));
    }
    m_resultView->show();
    fitHeightToRows(m_lineList, 4);
}

} // namespace matchbench::ui
