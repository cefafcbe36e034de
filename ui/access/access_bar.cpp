#include "ui/access/access_bar.h"

#include "core/text/strings.h"
#include "ui/base/text_conversion.h"
#include "ui/session/access_controller.h"
#include "ui/session/compiled_workspace.h"
#include "ui/session/match_controller.h"
#include "ui/session/rule_selection.h"

#include <QComboBox>
#include <QFileInfo>
#include <QLineEdit>

namespace matchbench::ui {
namespace {

enum AccessBarView { DecisionsView, PatternView };

QComboBox* makeBarComboBox(const char* objectName, const QString& accessibleName) {
    auto* comboBox = new QComboBox;
    comboBox->setObjectName(objectName);
    comboBox->setAccessibleName(accessibleName);
    comboBox->setToolTip(accessibleName);
    comboBox->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    return comboBox;
}

bool containsAnyWord(const LinkedPolicy& policy, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(policy.documents, [&](const auto& entry) {
        return std::ranges::any_of(words,
                                   [&](std::string_view word) { return contains(entry.second->text, word); });
    });
}

} // namespace

AccessBar::AccessBar(const RuleSelection& ruleSelection, AccessController& accessController,
                     MatchController& matchController)
    : m_ruleSelection(ruleSelection), m_accessController(accessController),
      m_matchController(matchController),
      m_viewComboBox(makeBarComboBox("accessView", tr("What the table shows"))),
      m_configComboBox(makeBarComboBox("accessConfig", tr("Broker config"))),
      m_userComboBox(makeBarComboBox("accessUser", tr("User name"))),
      m_actionComboBox(makeBarComboBox("accessAction", tr("Action"))),
      m_patternLabel(makeWrappingLabel("patternViewNote", "muted")),
      m_errorNotice(new Notice("accessError")) {
    setObjectName("accessBar");
    m_viewComboBox->addItems({tr("Access of"), tr("Pattern matches")});
    m_userComboBox->setEditable(true);
    m_userComboBox->setInsertPolicy(QComboBox::NoInsert);
    m_userComboBox->setCompleter(nullptr); // A typed name may be a prefix of a listed one.
    m_userComboBox->addItem(tr("(anonymous)"));
    for (QComboBox* comboBox : {m_configComboBox, m_userComboBox, m_actionComboBox}) {
        comboBox->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        comboBox->setMinimumContentsLength(6);
        comboBox->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    }
    m_patternLabel->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    QVBoxLayout* column = makeColumnLayout(this, 0, 5);
    column->setContentsMargins(10, 6, 10, 4);
    column->addLayout(
        makeRowLayout({m_viewComboBox, m_userComboBox, m_actionComboBox, m_configComboBox, m_patternLabel}));
    column->addLayout(makeRowLayout(
        {makeAttributeField("accessClientId", tr("Client id"), &AccessQuery::clientId),
         makeAttributeField("accessSubscription", tr("Subscription (default: the key)"),
                            &AccessQuery::subscription),
         makeAttributeField("accessVersion", tr("Broker version"), &AccessQuery::brokerVersion)}));
    column->addLayout(makeRowLayout(
        {makeAttributeField("accessInterface", tr("Interface"), &AccessQuery::interfaceName),
         makeAttributeField("accessLinkProtocol", tr("Link protocol"), &AccessQuery::linkProtocol),
         makeAttributeField("accessCertificate", tr("Certificate name"), &AccessQuery::certCommonName),
         makeAttributeField("accessZenohId", tr("Zenoh id"), &AccessQuery::zenohId)}));
    column->addWidget(m_errorNotice);
    setFocusProxy(m_viewComboBox);

    connect(m_viewComboBox, &QComboBox::activated, this, [this](int index) {
        m_matchController.setViewOptions({.filter = m_matchController.getViewOptions().filter,
                                          .showsPatternMatches = index == PatternView});
    });
    connect(m_configComboBox, &QComboBox::activated, this,
            [this] { m_accessController.selectConfig(m_configComboBox->currentData().toString()); });
    connect(m_userComboBox, &QComboBox::editTextChanged, this, [this](const QString& text) {
        const bool isAnonymous = text.isEmpty() || text == m_userComboBox->itemText(0);
        editQuery([&](AccessQuery& query) {
            query.username = isAnonymous ? std::nullopt : std::optional(text.toStdString());
        });
    });
    connect(m_actionComboBox, &QComboBox::activated, this, [this](int index) {
        const QStringList parts = m_actionComboBox->itemData(index).toStringList();
        editQuery([&](AccessQuery& query) {
            query.action = parts.value(0).toStdString();
            query.flow = parts.value(1).toStdString();
            query.subscription.clear();
        });
    });
    connect(&accessController, &AccessController::contextChanged, this, &AccessBar::refresh);
    connect(&ruleSelection, &RuleSelection::ruleSelected, this, &AccessBar::refresh);
    connect(&matchController, &MatchController::viewOptionsChanged, this, &AccessBar::refresh);
    connect(&matchController, &MatchController::snapshotChanged, this, &AccessBar::refreshAttributeFields);
    refresh();
}

QLineEdit* AccessBar::makeAttributeField(const char* objectName, const QString& title,
                                         std::string AccessQuery::* member) {
    auto* lineEdit = new QLineEdit;
    lineEdit->setObjectName(objectName);
    lineEdit->setPlaceholderText(title);
    lineEdit->setAccessibleName(title);
    lineEdit->setToolTip(title);
    connect(lineEdit, &QLineEdit::textEdited, this, [this, member](const QString& text) {
        editQuery([&](AccessQuery& query) { query.*member = text.toStdString(); });
    });
    m_attributeFields.push_back({lineEdit, member});
    return lineEdit;
}

void AccessBar::editQuery(const std::function<void(AccessQuery&)>& modifyQuery) {
    AccessQuery query = m_accessController.getQuery();
    modifyQuery(query);
    m_accessController.setQuery(std::move(query));
}

void AccessBar::refresh() {
    const bool isAccessView = m_matchController.isAccessView();
    setVisible(!m_accessController.getConfigPath().isEmpty());
    m_viewComboBox->setCurrentIndex(isAccessView ? DecisionsView : PatternView);
    m_userComboBox->setVisible(isAccessView);
    m_actionComboBox->setVisible(isAccessView);
    m_patternLabel->setVisible(!isAccessView);
    m_patternLabel->setText(m_ruleSelection.getSelectedRule() != nullptr
                                ? tr("The keys that this pattern matches, not what the broker allows.")
                                : tr("The keys that some pattern matches, not what the broker allows."));
    refreshConfigs();
    refreshUsers();
    refreshActions();
    refreshAttributeFields();
    refreshNotice();
}

void AccessBar::refreshConfigs() {
    m_configComboBox->clear();
    for (const QString& path : m_accessController.listConfigPaths()) {
        m_configComboBox->addItem(QFileInfo(path).fileName(), path);
    }
    m_configComboBox->setCurrentIndex(m_configComboBox->findData(m_accessController.getConfigPath()));
    m_configComboBox->setVisible(m_matchController.isAccessView() && m_configComboBox->count() > 1 &&
                                 m_ruleSelection.getSelectedRule() == nullptr);
}

void AccessBar::refreshUsers() {
    const QSignalBlocker blocker(m_userComboBox);
    const AccessContextPtr& context = m_accessController.getContext();
    const std::vector<std::string> noUsernames;
    if (const auto& usernames = context ? context->config->usernames : noUsernames;
        usernames != m_listedUsernames) {
        m_listedUsernames = usernames;
        QStringList items{m_userComboBox->itemText(0)};
        std::ranges::transform(usernames, std::back_inserter(items), toQString);
        m_userComboBox->clear();
        m_userComboBox->addItems(items);
    }
    const auto& username = m_accessController.getQuery().username;
    const QString text = username ? toQString(*username) : m_userComboBox->itemText(0);
    const bool isBeingCleared = !username && m_userComboBox->currentText().isEmpty();
    if (m_userComboBox->currentText() != text && !isBeingCleared) {
        m_userComboBox->setCurrentIndex(m_userComboBox->findText(text));
        m_userComboBox->setEditText(text);
    }
}

void AccessBar::refreshActions() {
    const AccessContextPtr& context = m_accessController.getContext();
    QList<QStringList> actions{{"receive", ""}, {"publish", ""}, {"subscribe", ""}};
    if (context && context->getPolicy().formatId == "zenoh-config") {
        for (const std::string_view kind : zenohMessageKinds) {
            actions += {{toQString(kind), "ingress"}, {toQString(kind), "egress"}};
        }
    }
    if (m_actionComboBox->count() != actions.size()) {
        m_actionComboBox->clear();
        for (const QStringList& action : actions) {
            m_actionComboBox->addItem(action.join(' ').trimmed(), action);
        }
    }
    const AccessQuery& query = m_accessController.getQuery();
    m_actionComboBox->setCurrentIndex(
        static_cast<int>(actions.indexOf(QStringList{toQString(query.action), toQString(query.flow)})));
}

bool AccessBar::isAttributeRelevant(std::string AccessQuery::* member) const {
    const MessageTableSnapshot& snapshot = *m_matchController.getSnapshot();
    if (!snapshot.access || !snapshot.access->getPolicy().policy) {
        return false;
    }
    const LinkedPolicy& policy = snapshot.access->getPolicy();
    const bool isZenoh = policy.formatId == "zenoh-config";
    if (member == &AccessQuery::clientId) {
        return policy.formatId.starts_with("mosquitto") && containsAnyWord(policy, {"%c", "\"clientid\""});
    }
    if (member == &AccessQuery::subscription) { // An ACL file accepts every subscription.
        return snapshot.access->query.action == "receive" &&
               (!policy.formatId.starts_with("mosquitto") || containsAnyWord(policy, {"\"acltype\""}));
    }
    if (member == &AccessQuery::brokerVersion) {
        return !isZenoh && snapshot.evaluation->getCounts().unknownCount > 0;
    }
    if (member == &AccessQuery::interfaceName) {
        return isZenoh && containsAnyWord(policy, {"interfaces"});
    }
    if (member == &AccessQuery::linkProtocol) {
        return isZenoh && containsAnyWord(policy, {"link_protocols"});
    }
    return isZenoh &&
           containsAnyWord(policy, {member == &AccessQuery::zenohId ? "zids" : "cert_common_names"});
}

void AccessBar::refreshAttributeFields() {
    for (const auto& [lineEdit, member] : m_attributeFields) {
        const QString text = toQString(m_accessController.getQuery().*member);
        if (lineEdit->text() != text) {
            lineEdit->setText(text);
        }
        lineEdit->setVisible(m_matchController.isAccessView() &&
                             (!text.isEmpty() || lineEdit->hasFocus() || isAttributeRelevant(member)));
    }
}

void AccessBar::refreshNotice() {
    const AccessContextPtr context = m_accessController.getContext();
    const auto request = buildAccessRequest(m_accessController.getQuery());
    if (context && !context->getPolicy().policy) {
        const LinkedPolicy& policy = context->getPolicy();
        m_errorNotice->showMessage(
            Severity::Error, toQString(policy.error),
            policy.findRuleId(policy.errorLine) ? tr("Show") : QString(), [this, context] {
                m_accessController.selectRuleAt(context->getPolicy(), context->getPolicy().errorLine);
            });
    } else if (context && !context->config->routeError.empty()) {
        m_errorNotice->showMessage(
            Severity::Error,
            tr("The broker would refuse this config. %1").arg(toQString(context->config->routeError)));
    } else if (!m_matchController.isAccessView()) {
        m_errorNotice->clear();
    } else if (!request) {
        m_errorNotice->showMessage(Severity::Error, toQString(request.error()));
    } else {
        // The rule panel already shows the diagnostics of the selected rule.
        const RuleEntry* entry = m_ruleSelection.getSelectedRule();
        const bool isReported = entry != nullptr && !entry->compiled->isValid();
        m_errorNotice->showMessage(Severity::Warning,
                                   isReported ? QString()
                                              : toQString(m_accessController.getInvalidEditMessage()));
    }
}

} // namespace matchbench::ui
