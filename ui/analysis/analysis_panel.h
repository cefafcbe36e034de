// Analyses over all possible messages: lint findings for the rule set, comparison of the selected rule with
// another rule, and conversion to another dialect.
#pragma once

#include "core/analysis/comparison.h"
#include "core/analysis/conversion.h"
#include "core/match/evaluation.h"
#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"

class QComboBox;

namespace matchbench::ui {

class AccessController;
class Document;
class Notifier;
class RuleSelection;
class Samples;

class AnalysisPanel : public QWidget {
    Q_OBJECT

public:
    AnalysisPanel(Document& document, const Samples& samples, RuleSelection& ruleSelection,
                  AccessController& accessController, Notifier& notifier);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct SampleCounts {
        std::size_t onlySelectedCount = 0;
        std::size_t onlyOtherCount = 0;
        std::size_t unknownCount = 0; // The samples on which either verdict is unknown.
        bool hasPlanFilter = false;
    };

    void populateComboBoxes();
    void refreshComparison();
    void showComparison(const Comparison& comparison, const SampleCounts& sampleCounts);
    void refreshConversion();
    void showConversion(const Conversion& conversion, const Dialect& target);
    void showWitness(Notice* notice, const QString& labelTemplate, const std::optional<Message>& witness);
    void convertAllRules();

    Document& m_document;
    const Samples& m_samples;
    RuleSelection& m_ruleSelection;
    Notifier& m_notifier;
    QWidget* m_ruleSection;
    QComboBox* m_otherRuleComboBox;
    QLabel* m_relationLabel;
    std::array<Notice*, 3> m_witnessNotices{};
    QComboBox* m_targetDialectComboBox;
    Notice* m_conversionNotice;
    std::array<Notice*, 2> m_differenceNotices{};
    QLabel* m_notesLabel;
    JobRunner m_compareJob;
    JobRunner m_convertJob;
    JobRunner m_convertAllJob;
};

} // namespace matchbench::ui
