// Owns and connects the state of one window. Panels and models take references to the parts that they use
// instead of to the Session. GUI thread only.
#pragma once

#include "ui/session/access_controller.h"
#include "ui/session/document.h"
#include "ui/session/linked_file_watcher.h"
#include "ui/session/match_controller.h"
#include "ui/session/notifier.h"
#include "ui/session/rule_selection.h"
#include "ui/session/samples.h"

namespace matchbench::ui {

class Session {
public:
    Session();

    Document& getDocument() { return m_document; }
    Samples& getSamples() { return m_samples; }
    RuleSelection& getRuleSelection() { return m_ruleSelection; }
    AccessController& getAccessController() { return m_accessController; }
    MatchController& getMatchController() { return m_matchController; }
    Notifier& getNotifier() { return m_notifier; }

private:
    Notifier m_notifier;
    Document m_document;
    Samples m_samples{m_document};
    RuleSelection m_ruleSelection{m_document};
    AccessController m_accessController{m_document, m_ruleSelection};
    MatchController m_matchController{m_document, m_samples, m_ruleSelection, m_accessController};
    LinkedFileWatcher m_linkedFileWatcher{m_document, m_notifier};
};

} // namespace matchbench::ui
