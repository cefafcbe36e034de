#include "ui/session/session.h"

namespace matchbench::ui {

// Qt calls slots in connection order, so these run before the slots of any panel.
Session::Session() {
    // The summary is invalidated before the selection changes, because the snapshot for "All rules" is built
    // from it.
    QObject::connect(&m_document, &Document::rulesReplaced, &m_matchController,
                     &MatchController::invalidateSummary);
    QObject::connect(&m_document, &Document::ruleEdited, &m_matchController,
                     &MatchController::invalidateSummary);
    QObject::connect(&m_document, &Document::rulesReplaced, &m_ruleSelection,
                     &RuleSelection::onRulesReplaced);
    QObject::connect(&m_document, &Document::ruleEdited, &m_ruleSelection, &RuleSelection::onRuleEdited);

    QObject::connect(&m_ruleSelection, &RuleSelection::ruleSelected, &m_accessController,
                     &AccessController::onRuleSelected);
    for (const auto signal : {&Document::documentChanged, &Document::diskStateChanged}) {
        QObject::connect(&m_document, signal, &m_accessController, &AccessController::onDocumentChanged);
        QObject::connect(&m_document, signal, &m_notifier, &Notifier::clearStaleNotification);
    }
    QObject::connect(&m_accessController, &AccessController::checksChanged, &m_notifier,
                     &Notifier::clearStaleNotification);
    QObject::connect(&m_accessController, &AccessController::contextChanged, &m_matchController,
                     &MatchController::onAccessContextChanged);
    QObject::connect(&m_ruleSelection, &RuleSelection::ruleSelected, &m_matchController,
                     &MatchController::onRuleSelected);
    QObject::connect(&m_ruleSelection, &RuleSelection::selectedRuleEdited, &m_matchController,
                     &MatchController::onSelectedRuleEdited);
    QObject::connect(&m_document, &Document::documentChanged, &m_matchController,
                     &MatchController::onDocumentChanged);
    QObject::connect(&m_samples, &Samples::sampleSetChanged, &m_matchController,
                     &MatchController::onSamplesChanged);
    QObject::connect(&m_samples, &Samples::loadFailed, &m_notifier, [this](const QString& errorMessage) {
        m_notifier.notify(Severity::Error, errorMessage);
    });
}

} // namespace matchbench::ui
