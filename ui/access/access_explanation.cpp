#include "ui/access/access_explanation.h"

#include "core/access_tools/access_matcher.h"
#include "core/access_tools/denial_advice.h"
#include "core/routes/route_table.h"
#include "core/rule_files/config_edits.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/access/diff_excerpt.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/rules/code_edit.h"
#include "ui/session/access_controller.h"
#include "ui/session/document.h"

#include <QApplication>
#include <QClipboard>
#include <QFileInfo>
#include <QShortcut>
#include <QTreeWidget>

namespace matchbench::ui {
namespace {

constexpr std::size_t maxSectionRowCount = 200;

RouteDecision decideRoute(const AccessContext& context, RouteDirection direction, const std::string& key) {
    const AccessRequest access = buildAccessRequest(context.query).value_or(AccessRequest());
    RouteRequest request{direction, key, access.version};
    if (isListedWord("delete query reply", access.messageKind)) {
        request.messageKind = access.messageKind;
    }
    request.interfaceName = access.client.interfaceName;
    request.linkProtocol = access.client.linkProtocol;
    return context.config->routeTable->routeKey(request);
}

QIcon getRouteIcon(const RouteDecision& route) {
    if (route.effect != RouteEffect::Crosses) {
        return getIcon(route.effect == RouteEffect::Blocked ? Verdict::NoMatch : Verdict::Unknown);
    }
    const bool isUnrestricted = std::ranges::all_of(route.findings, [](const RouteFinding& finding) {
        return finding.kind != RouteFinding::Kind::Limited && finding.kind != RouteFinding::Kind::Loop;
    });
    return getIcon(isUnrestricted ? Severity::Note : Severity::Warning);
}

QString explainMissingSuggestion(const LinkedPolicy& policy, const AccessDecision& decision) {
    if (policy.formatId == "nats-config" && !decision.decidingLines.empty() &&
        decision.decidingLines.front().path != policy.configPath.toStdString()) {
        return AccessExplanation::tr("No edit is suggested, because the deciding line is in the included "
                                     "file %1. Edit the rules of that file in the rule list.")
            .arg(toQString(policy.formatLine({decision.decidingLines.front().path})));
    }
    return AccessExplanation::tr(
        "No edit is suggested, because no added or removed rule that was tried allows it. The cause above "
        "may need another setting, such as a user or a password.");
}

} // namespace

struct AccessExplanation::Report {
    AccessDecision decision;
    std::vector<RouteDecision> routes; // Empty, or In and Out.
};

struct AccessExplanation::Suggestion {
    AllowingEdit edit;
    std::string diff;
    std::optional<CompiledWorkspace>
        workspace; // With the edit as unwritten rule edits, if it is expressible.
    std::size_t documentRevision = 0;
};

AccessExplanation::AccessExplanation(Document& document, AccessController& accessController)
    : m_document(document), m_accessController(accessController),
      m_verdictNotice(new Notice("accessVerdict")), m_reasonLabel(makeWrappingLabel("accessReason")),
      m_editHeading(makeLabel(tr("TO ALLOW IT"), "heading")), m_editNotice(new Notice("allowingEdit")),
      m_editDiffView(new CodeEdit("allowingDiff")),
      m_sideEffectLabel(makeWrappingLabel("sideEffects", "muted")),
      m_routeHeading(makeLabel(tr("BRIDGES AND LINKS"), "heading")) {
    setObjectName("accessExplanation");
    QVBoxLayout* column = makeColumnLayout(this, 0, 6);
    column->addWidget(m_verdictNotice);
    column->addWidget(m_reasonLabel);
    addSection(m_decidingSection, "decidingLines", tr("Deciding lines"));
    addSection(m_overriddenSection, "overriddenLines", tr("Overridden lines"));
    addSection(m_userSection, "allowedUsers", tr("Other clients that are allowed"));
    column->addWidget(m_routeHeading);
    for (Notice*& notice : m_routeNotices) {
        column->addWidget(notice = new Notice("route"));
    }
    m_editDiffView->setAccessibleName(tr("Changed lines"));
    m_editDiffView->setReadOnly(true);
    m_editDiffView->setLineRange(2, 14);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{m_editHeading, m_editNotice, m_editDiffView, m_sideEffectLabel}) {
        column->addWidget(widget);
    }
    for (QLabel* heading : {m_decidingSection.heading, m_overriddenSection.heading, m_userSection.heading,
                            m_routeHeading, m_editHeading}) {
        heading->setContentsMargins(0, 4, 0, 0);
    }
    clear();
}

void AccessExplanation::addSection(ListSection& section, const char* objectName,
                                   const QString& accessibleName) {
    section.heading = makeLabel({}, "heading");
    section.list = makeTree(objectName, accessibleName, 2);
    section.list->setCursor(Qt::PointingHandCursor);
    layout()->addWidget(section.heading);
    layout()->addWidget(section.list);
    const auto activateRow = [&section](const QModelIndex& index) {
        if (const auto row = static_cast<std::size_t>(index.row()); row < section.rowActions.size()) {
            std::function<void()>{section.rowActions[row]}(); // The action may replace the rows.
        }
    };
    connect(section.list, &QTreeWidget::clicked, this, activateRow);
    for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Enter}) {
        new QShortcut(
            key, section.list, this, [&section, activateRow] { activateRow(section.list->currentIndex()); },
            Qt::WidgetShortcut);
    }
}

void AccessExplanation::finishSection(ListSection& section, const QString& heading) {
    section.heading->setText(heading);
    section.heading->setVisible(section.list->topLevelItemCount() > 0);
    fitHeightToRows(section.list, 4);
}

void AccessExplanation::clear() {
    m_context = nullptr;
    m_reportJob.cancel();
    m_userJob.cancel();
    m_suggestionJob.cancel();
    hide();
}

AccessExplanation::Report AccessExplanation::computeReport(const AccessContext& context,
                                                           const std::string& key) {
    Report report{context.getPolicy().decideAccess(context.query, key)};
    if (context.config->routeTable) {
        report.routes = {decideRoute(context, RouteDirection::In, key),
                         decideRoute(context, RouteDirection::Out, key)};
    }
    return report;
}

void AccessExplanation::explainKey(const AccessContextPtr& context, const std::optional<std::string>& key) {
    if (context == m_context && key == m_key) {
        return;
    }
    m_context = context;
    m_key = key;
    m_userJob.cancel();
    m_suggestionJob.cancel();
    m_suggestion = nullptr;
    m_reportJob.start(
        [context, key](const JobRunner::Context&) {
            return key ? computeReport(*context, *key)
                       : Report{
                             {AccessEffect::Unknown,
                              tr("The message has no key, so its access cannot be decided.").toStdString()}};
        },
        [this](const Report& report) { showReport(report); });
}

void AccessExplanation::showLines(ListSection& section, const QString& heading,
                                  std::span<const ConfigLine> lines) {
    const LinkedPolicy& policy = m_context->getPolicy();
    section.list->clear();
    section.rowActions.clear();
    for (const ConfigLine& line : lines.first(std::min(lines.size(), maxSectionRowCount))) {
        const bool isInRootFile = toQString(line.path) == policy.configPath;
        const QString location = isInRootFile && line.number > 0
                                     ? tr("line %1").arg(line.number)
                                     : toQString(policy.formatLine({line.path, line.number}));
        auto* item = new QTreeWidgetItem(section.list,
                                         {toQString(escapeAndTruncate(line.description, 300)), location});
        item->setFont(0, getCodeFont());
        item->setToolTip(0, toToolTipText(toQString(policy.formatLine(line))));
        item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        section.rowActions.emplace_back([this, context = m_context, line] {
            m_accessController.selectRuleAt(context->getPolicy(), line);
        });
    }
    finishSection(section, heading);
}

void AccessExplanation::showReport(const Report& report) {
    const AccessDecision& decision = report.decision;
    const Verdict verdict = toVerdict(decision.effect);
    show();
    m_verdictNotice->showMessage(getIcon(verdict, VerdictMeaning::Access),
                                 getVerdictTitle(verdict, VerdictMeaning::Access));
    m_reasonLabel->setText(toQString(escapeAndTruncate(decision.reason, 2000)));
    showLines(m_decidingSection, verdict == Verdict::Unknown ? tr("DEPENDS ON") : tr("DECIDED BY"),
              decision.decidingLines);
    showLines(m_overriddenSection, tr("OVERRIDES"), decision.overriddenLines);
    m_userSection.list->clear();
    finishSection(m_userSection, {});
    showSuggestion(nullptr);
    m_routeHeading->setVisible(!report.routes.empty());
    for (std::size_t i = 0; i < m_routeNotices.size(); ++i) {
        if (i >= report.routes.size()) {
            m_routeNotices[i]->clear();
            continue;
        }
        QString text = i == 0 ? tr("Incoming:") : tr("Outgoing:");
        for (const RouteFinding& finding : report.routes[i].findings) {
            text += ' ' + toQString(escapeAndTruncate(finding.reason, 600));
        }
        m_routeNotices[i]->showMessage(getRouteIcon(report.routes[i]), text.left(3000));
    }
    auto request = buildAccessRequest(m_context->query);
    if (!m_key || !request || !m_context->getPolicy().policy) {
        return;
    }
    request->key = *m_key;
    m_userJob.start(
        [policy = m_context->getPolicy().policy, request = *request](const JobRunner::Context& context) {
            return findAllowedUsers(*policy, request, context.stopToken);
        },
        [this](const std::vector<std::optional<std::string>>& usernames) { showAllowedUsers(usernames); });
    if (decision.effect == AccessEffect::Deny) {
        startSuggestionSearch(*request, decision);
    }
}

void AccessExplanation::showAllowedUsers(std::span<const std::optional<std::string>> usernames) {
    m_userSection.rowActions.clear();
    for (const auto& username : usernames.first(std::min(usernames.size(), maxSectionRowCount))) {
        new QTreeWidgetItem(m_userSection.list,
                            {username ? toQString(escapeAndTruncate(*username)) : tr("(anonymous)")});
        m_userSection.rowActions.emplace_back([this, username] {
            AccessQuery query = m_accessController.getQuery();
            query.username = username;
            m_accessController.setQuery(std::move(query));
        });
    }
    if (usernames.empty() || usernames.size() > maxSectionRowCount) {
        auto* item = new QTreeWidgetItem(
            m_userSection.list,
            {usernames.empty()
                 ? tr("No other listed user is known to be allowed")
                 : tr("and %1 more").arg(formatGroupedInteger(usernames.size() - maxSectionRowCount))});
        item->setFlags(Qt::NoItemFlags);
    }
    finishSection(m_userSection, tr("WHO ELSE MAY %1 IT").arg(toQString(m_context->query.action).toUpper()));
}

void AccessExplanation::startSuggestionSearch(const AccessRequest& request, const AccessDecision& decision) {
    const auto findSuggestion = [config = m_context->config, request, snapshot = m_document.getWorkspace(),
                                 revision = m_document.getRevision()](
                                    const JobRunner::Context& context) -> std::shared_ptr<const Suggestion> {
        const LinkedPolicy& policy = config->linkedPolicy;
        auto edit = findAllowingEdit(*policy.configFile, policy.formatId, request, context.stopToken);
        const auto entry = edit ? policy.documents.find(toQString(edit->path)) : policy.documents.end();
        if (entry == policy.documents.end()) {
            return nullptr;
        }
        const auto& [path, document] = *entry;
        // The span refers to the text that the policy was loaded from.
        if (edit->fix.edit.span.end > document->text.size() || hasByteOrderMark(path) ||
            (path == policy.configPath && policy.configFile->getText() != document->text)) {
            return std::make_shared<const Suggestion>(Suggestion{std::move(*edit)});
        }
        const std::string newText = edit->fix.edit.applyTo(document->text);
        Suggestion suggestion{std::move(*edit), formatRedactedDiff(*document, newText), {}, revision};
        if (auto workspace = revision == config->documentRevision
                                 ? convertToRuleEdits(snapshot.toWorkspace(), path, newText)
                                 : std::nullopt) {
            suggestion.workspace = CompiledWorkspace::fromWorkspace(std::move(*workspace), snapshot.rules);
        }
        return std::make_shared<const Suggestion>(std::move(suggestion));
    };
    m_suggestionJob.start(
        findSuggestion,
        [this, reason = explainMissingSuggestion(m_context->getPolicy(), decision)](
            const std::shared_ptr<const Suggestion>& suggestion) {
            showSuggestion(suggestion);
            if (!suggestion) {
                m_editHeading->show();
                m_editNotice->showMessage(Severity::Note, reason);
            }
        },
        2 * debounceDelay);
}

void AccessExplanation::showSuggestion(const std::shared_ptr<const Suggestion>& suggestion) {
    constexpr std::size_t maxSideEffectCount = 5;
    m_suggestion = suggestion;
    m_editHeading->setVisible(suggestion != nullptr);
    m_sideEffectLabel->setVisible(suggestion != nullptr);
    m_editDiffView->setVisible(suggestion && !suggestion->workspace && !suggestion->diff.empty());
    if (!suggestion) {
        m_editNotice->clear();
        return;
    }
    const AllowingEdit& edit = suggestion->edit;
    const QString title = toQString(escapeAndTruncate(edit.fix.title, 400));
    if (suggestion->workspace) {
        m_editNotice->showMessage(Severity::Note, title, tr("Apply"), [this] {
            setFocus(); // A focused text field would take the Undo shortcut.
            applySuggestedEdit();
        });
    } else {
        m_editNotice->showMessage(
            Severity::Note, title, suggestion->diff.empty() ? QString() : tr("Copy diff"),
            [suggestion] { QApplication::clipboard()->setText(toQString(suggestion->diff)); });
    }
    m_editDiffView->setText(makeDiffExcerpt(toQString(suggestion->diff)).left(2000).toStdString());
    QStringList lines;
    for (const std::string& sideEffect :
         std::span(edit.sideEffects).first(std::min(edit.sideEffects.size(), maxSideEffectCount))) {
        lines += toQString(escapeAndTruncate(sideEffect, 400));
    }
    if (edit.sideEffects.size() > maxSideEffectCount) {
        lines += tr("… and %1 more").arg(formatGroupedInteger(edit.sideEffects.size() - maxSideEffectCount));
    }
    if (!edit.areSideEffectsComplete) {
        lines += tr("Whether it changes anything else is unknown.");
    }
    m_sideEffectLabel->setText(lines.isEmpty() ? tr("It allows nothing else.") : lines.join('\n'));
}

bool AccessExplanation::applySuggestedEdit() {
    const auto suggestion = m_context ? m_suggestion : nullptr;
    if (!suggestion || !suggestion->workspace || suggestion->documentRevision != m_document.getRevision()) {
        return false;
    }
    m_document.editWorkspace(tr("Allow Access"), [&](CompiledWorkspace& workspace) {
        workspace.rules = suggestion->workspace->rules;
        workspace.files = suggestion->workspace->files;
    });
    return true;
}

} // namespace matchbench::ui
