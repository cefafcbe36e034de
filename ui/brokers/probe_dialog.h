// Probes a broker with a rule and a key, and shows the prediction beside what the broker did.
#pragma once

#include "core/rule_files/linked_policy.h"
#include "core/sources/probe.h"
#include "ui/brokers/send_dialog.h"

class QTreeWidget;

namespace matchbench::ui {

class AccessController;
class Document;

class ProbeDialog : public SendDialog {
    Q_OBJECT

public:
    ProbeDialog(std::vector<BrokerSettings> brokers, const std::string& ruleText,
                const std::optional<std::string>& key, const Document& document,
                AccessController& accessController, QWidget* parent);

private:
    struct Report {
        LinkedPolicy policy;
        BrokerResult<ProbeResult> result;
    };

    void sendMessage() override;
    void updateBrokerFields() override;
    QWidget* buildResultView();
    void showReport(const Report& report);

    const Document& m_document;
    AccessController& m_accessController;
    QLineEdit* m_ruleField;
    QComboBox* m_configComboBox;
    QWidget* m_resultView = nullptr;
    Notice* m_predictedNotice;
    QLabel* m_predictionReasonLabel;
    Notice* m_actualNotice;
    QLabel* m_outcomeReasonLabel;
    QLabel* m_conclusionLabel;
    QTreeWidget* m_lineList;
    Report m_report;
};

} // namespace matchbench::ui
