#include "ui/brokers/broker_commands.h"

#include "core/sources/broker_url.h"
#include "ui/base/text_conversion.h"
#include "ui/brokers/connect_dialog.h"
#include "ui/brokers/keychain.h"
#include "ui/brokers/probe_dialog.h"
#include "ui/brokers/publish_dialog.h"
#include "ui/messages/message_table.h"
#include "ui/session/session.h"
#include "ui/shell/file_commands.h"

#include <QMenu>

#include <algorithm>
#include <ranges>
#include <utility>

namespace matchbench::ui {

BrokerCommands::BrokerCommands(Session& session, MessageTable& table, FileCommands& fileCommands,
                               QWidget* window)
    : QObject(window), m_session(session), m_table(table), m_fileCommands(fileCommands), m_window(window) {
    connect(&fileCommands, &FileCommands::connectionRequested, this, &BrokerCommands::connectBroker);
}

// The dialog holds references into the session.
BrokerCommands::~BrokerCommands() {
    delete m_sendDialog;
}

void BrokerCommands::populateMenu(QMenu& menu) {
    LiveInputs& liveInputs = m_session.getSamples().getLiveInputs();
    menu.addAction(tr("&Connect…"), this, &BrokerCommands::promptAndConnect)
        ->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_O);
    const auto isConnected = [](const LiveInputs::InputPtr& input) {
        return input->getBrokerRequest() != nullptr && input->isRunning();
    };
    QAction* disconnectAction = menu.addAction(tr("&Disconnect All"), this, [&liveInputs, isConnected] {
        for (const LiveInputs::InputPtr& input : liveInputs.getInputs()) {
            if (isConnected(input)) {
                liveInputs.disconnectBroker(input->getId());
            }
        }
    });
    disconnectAction->setEnabled(false);
    connect(&m_session.getSamples(), &Samples::statusChanged, this,
            [&liveInputs, isConnected, disconnectAction] {
                disconnectAction->setEnabled(std::ranges::any_of(liveInputs.getInputs(), isConnected));
            });
    menu.addSeparator();
    menu.addAction(tr("&Publish a Message…"), this, [this] { showPublishDialog(false); })
        ->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_P);
    m_table.addAction(
        menu.addAction(tr("Publish the &Selected Message…"), this, [this] { showPublishDialog(true); }));
    QAction* probeAction = menu.addAction(tr("Pro&be…"), this, &BrokerCommands::showProbeDialog);
    probeAction->setShortcut(Qt::CTRL | Qt::SHIFT | Qt::Key_B);
    m_table.addAction(probeAction);
}

void BrokerCommands::promptAndConnect() {
    const auto& inputs = m_session.getSamples().getLiveInputs().getInputs();
    if (!inputs.empty() && inputs.back()->getBrokerRequest() != nullptr &&
        inputs.back()->getLatestSnapshot().capture.error) {
        promptAndReconnect(inputs.back()->getId());
    } else {
        showConnectDialog(std::nullopt);
    }
}

void BrokerCommands::promptAndReconnect(std::size_t inputId) {
    const BrokerConnectionRequest& request =
        *m_session.getSamples().getLiveInputs().findInput(inputId)->getBrokerRequest();
    showConnectDialog(BrokerProfile{request.profileName, request.settings, !request.settings.token.empty()});
}

void BrokerCommands::showConnectDialog(const std::optional<BrokerProfile>& initialProfile) {
    ConnectDialog dialog(initialProfile, m_window);
    if (dialog.exec() != QDialog::Accepted) {
        return;
    }
    const BrokerProfile profile = dialog.getProfile();
    m_session.getNotifier().clearNotification();
    if (!profile.name.isEmpty()) {
        saveProfile(profile);
    }
    if (const Dialect* dialect = getDefaultDialect(profile.settings.protocol)) {
        selectDialect(*dialect);
    }
    connectBroker({profile.settings, profile.name});
}

void BrokerCommands::saveProfile(BrokerProfile profile) {
    saveBrokerProfile(profile);
    const QString secret = toQString(profile.usesToken ? profile.settings.token : profile.settings.password);
    // An empty field may mean that the keychain has not answered yet.
    if (!profile.hasStoredSecret || secret.isEmpty()) {
        return;
    }
    profile.hasStoredSecret = false;
    writeKeychainSecret(makeKeychainKey(profile), secret, this,
                        [this, profile](const KeychainResult& result) {
                            if (!result) {
                                saveBrokerProfile(profile);
                                m_session.getNotifier().notify(
                                    Severity::Warning, tr("The secret of %1 was not stored, and will be "
                                                          "asked for each time. The system keychain "
                                                          "reported: %2")
                                                           .arg(profile.name, result.error()));
                            }
                        });
}

// Never changes a rule that the user has written.
void BrokerCommands::selectDialect(const Dialect& dialect) {
    const RuleEntry* entry = m_session.getRuleSelection().getSelectedRule();
    if (entry != nullptr && entry->saved->text.empty() && !entry->saved->origin) {
        if (entry->saved->dialect != &dialect) {
            m_session.getDocument().editRule(*m_session.getRuleSelection().getSelectedRuleIndex(),
                                             tr("Change Dialect"),
                                             [&](SavedRule& rule) { rule.dialect = &dialect; });
        }
    } else if (m_fileCommands.hasOnlyReplaceableRules()) {
        m_fileCommands.mergeWorkspace(CompiledWorkspace::fromWorkspace({.rules = {{.dialect = &dialect}}}),
                                      tr("New Rule"));
    } else {
        emit dialectSuggested(&dialect);
    }
}

void BrokerCommands::connectBroker(const BrokerConnectionRequest& request) {
    m_fileCommands.removeExampleMessages();
    m_session.getSamples().getLiveInputs().connectBroker(request);
}

std::vector<BrokerSettings> BrokerCommands::listBrokers() {
    const auto row = m_table.getCurrentStoreRow();
    const LiveRows* currentRows = row ? m_table.getSnapshot().samples->findLiveRows(*row) : nullptr;
    std::vector<BrokerSettings> brokers;
    for (const auto& input : std::views::reverse(m_session.getSamples().getLiveInputs().getInputs())) {
        const BrokerConnectionRequest* request = input->getBrokerRequest();
        if (request == nullptr) {
            continue;
        }
        // The newest connection to a URL has its current credentials.
        auto broker = std::ranges::find(brokers, formatBrokerUrl(request->settings), formatBrokerUrl);
        if (broker == brokers.end()) {
            broker = brokers.insert(broker, request->settings);
        }
        if (currentRows != nullptr && currentRows->inputId == input->getId()) {
            std::rotate(brokers.begin(), broker, std::next(broker));
        }
    }
    if (brokers.empty()) {
        m_session.getNotifier().notify(Severity::Note,
                                       tr("Connect to a broker first, with Broker > Connect."));
    }
    return brokers;
}

void BrokerCommands::showPublishDialog(bool usesCurrentMessage) {
    const auto row = usesCurrentMessage ? m_table.getCurrentStoreRow() : std::nullopt;
    Message message = row ? m_table.getSnapshot().samples->store.getMessage(*row) : Message();
    if (usesCurrentMessage && !row) {
        m_session.getNotifier().notify(Severity::Note, tr("Select the message to publish first."));
    } else if (message.errorScope != ParseErrorScope::None || message.omittedPart != OmittedPart::None) {
        m_session.getNotifier().notify(
            Severity::Note,
            tr("The selected message cannot be published, because its key or payload is unknown."));
    } else if (std::vector<BrokerSettings> brokers = listBrokers(); !brokers.empty()) {
        showSendDialog(new PublishDialog(std::move(brokers), std::move(message), m_window));
    }
}

void BrokerCommands::showProbeDialog() {
    std::vector<BrokerSettings> brokers = listBrokers();
    if (brokers.empty()) {
        return;
    }
    const RuleEntry* entry = m_session.getRuleSelection().getSelectedRule();
    const bool isKeyRule = entry != nullptr && entry->saved->dialect->keySyntax != nullptr;
    const auto row = m_table.getCurrentStoreRow();
    showSendDialog(
        new ProbeDialog(std::move(brokers), isKeyRule ? entry->compiled->text : std::string(),
                        row ? m_table.getSnapshot().samples->store.getMessage(*row).key : std::nullopt,
                        m_session.getDocument(), m_session.getAccessController(), m_window));
}

// Modeless, so that the user can watch the message arrive.
void BrokerCommands::showSendDialog(QDialog* dialog) {
    delete m_sendDialog;
    m_sendDialog = dialog;
    dialog->show();
}

} // namespace matchbench::ui
