#include "ui/analysis/lint_section.h"

#include "core/access_tools/access_lint.h"
#include "core/plan/plan_lint.h"
#include "core/rule_files/linked_policy.h"
#include "core/rule_files/workspace_plans.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/rule_checks.h"
#include "ui/analysis/relation_diagram.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"

#include <QTreeWidget>

#include <set>

namespace matchbench::ui {
namespace {

constexpr std::size_t maxDiagramRuleCount = 14;
constexpr std::size_t maxListedFindingCount = 1000;

// Returns all rules if there are at most maxDiagramRuleCount. Otherwise returns the rule pairs of `findings`
// up to that limit, preferring those that include `selectedIndex`.
std::vector<std::size_t> selectDiagramRules(std::size_t ruleCount, std::size_t selectedIndex,
                                            std::span<const Finding> findings) {
    std::set<std::size_t> diagramRuleIndices;
    for (std::size_t index = 0; ruleCount <= maxDiagramRuleCount && index < ruleCount; ++index) {
        diagramRuleIndices.insert(index);
    }
    for (const bool selectedRuleOnly : {true, false}) {
        for (const Finding& finding : findings) {
            if (finding.otherRuleIndex && diagramRuleIndices.size() + 2 <= maxDiagramRuleCount &&
                (!selectedRuleOnly || finding.ruleIndex == selectedIndex ||
                 finding.otherRuleIndex == selectedIndex)) {
                diagramRuleIndices.insert({finding.ruleIndex, *finding.otherRuleIndex});
            }
        }
    }
    return {diagramRuleIndices.begin(), diagramRuleIndices.end()};
}

// Rules of different sections, such as a bridge and an ACL, or of different users never decide the same
// request.
bool haveSameScope(const AccessRuleAttributes& left, const AccessRuleAttributes& right) {
    return left.section == right.section && (left.user == right.user || left.isPattern || right.isPattern);
}

// "bob: fleet/# (read)"
QString formatDiagramLabel(const SavedRule& rule) {
    const AccessRuleAttributes& attributes = rule.accessAttributes;
    const std::string role(trimWhitespace(attributes.section + ' ' + attributes.getAccessKeyword()));
    return toQString(
        (attributes.user.empty() || attributes.isPattern ? "" : escapeAndTruncate(attributes.user) + ": ") +
        rule.getLabel() + (role.empty() ? "" : " (" + escapeAndTruncate(role) + ')'));
}

} // namespace

struct LintSection::Report {
    std::vector<ListedFinding> findings;
    bool hasAccessConfig = false;
    QStringList ruleNames;
    std::vector<RelationDiagram::Edge> edges;
};

LintSection::LintSection(Document& document, RuleSelection& ruleSelection)
    : m_document(document), m_ruleSelection(ruleSelection), m_statusNotice(new Notice("lintStatus")),
      m_findingList(makeTree("findings", tr("Findings"), 2)), m_detailNotice(new Notice("finding")),
      m_diagram(new RelationDiagram) {
    QVBoxLayout* column = makeColumnLayout(this, 0, 6);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{makeLabel(tr("ALL RULES"), "heading"), m_statusNotice, m_findingList,
                                         m_detailNotice, m_diagram}) {
        column->addWidget(widget);
    }
    m_findingList->hide();
    connect(&document, &Document::documentChanged, this, &LintSection::refresh);
    connect(&document, &Document::diskStateChanged, this, &LintSection::refresh);
    connect(m_findingList, &QTreeWidget::currentItemChanged, this,
            [this](QTreeWidgetItem* item) { showFinding(m_findingList->indexOfTopLevelItem(item)); });
}

void LintSection::showEvent(QShowEvent* /*event*/) {
    refresh();
}

void LintSection::hideEvent(QHideEvent* /*event*/) {
    m_job.cancel();
}

void LintSection::addAccessFindings(const Workspace& workspace, const LinkedFile& config, Report& report,
                                    const std::stop_token& stopToken) {
    const LinkedPolicy policy = loadLinkedPolicy(workspace, config, PolicyVersion::WithUnwrittenEdits);
    report.hasAccessConfig = true;
    if (!policy.configFile) {
        report.findings.push_back(
            {toQString(policy.formatLine({config.path.toStdString()})), "not-checked", policy.error});
        return;
    }
    for (const AccessFinding& finding : lintAccessConfig(*policy.configFile, policy.formatId, stopToken)
                                            .value_or(std::vector<AccessFinding>())) {
        const std::string location = policy.formatLine({finding.line.path, finding.line.number});
        report.findings.push_back(
            {toQString(finding.ruleText.empty() ? location : escapeAndTruncate(finding.ruleText)),
             finding.code, location + ": " + finding.message, policy.findRuleId(finding.line),
             finding.witness ? std::optional(Message{finding.witness->key}) : std::nullopt});
    }
}

void LintSection::addPlanFindings(const CompiledWorkspace& workspace, Report& report,
                                  const std::stop_token& stopToken) {
    for (std::size_t planIndex = 0; planIndex < workspace.plans.size(); ++planIndex) {
        const WorkspacePlanResult plan = compileWorkspacePlan(workspace.toUnrebasedWorkspace(), planIndex);
        if (!plan) {
            report.findings.push_back(
                {toQString(escapeAndTruncate(workspace.plans[planIndex].name)), "invalid", plan.error()});
            continue;
        }
        for (const normalizer::PlanFinding& finding : normalizer::lintPlan(*plan->compiled, stopToken)) {
            const std::optional<std::size_t>& ruleIndex = plan->ruleIndicesByStep[finding.stepIndex];
            report.findings.push_back(
                {toQString(plan->compiled->describeStep(finding.stepIndex)), finding.code, finding.message,
                 ruleIndex ? std::optional(workspace.rules[*ruleIndex].id) : std::nullopt});
        }
    }
}

LintSection::Report LintSection::computeReport(const CompiledWorkspace& workspace, std::size_t selectedIndex,
                                               const std::stop_token& stopToken) {
    const std::vector<RulePtr> compiledRules = workspace.getCompiledRules();
    const Workspace savedWorkspace = workspace.toWorkspace();
    Report report;
    for (const LinkedFile& file : savedWorkspace.files) {
        if (file.configPath.isEmpty() && isAccessConfig(file)) {
            addAccessFindings(savedWorkspace, file, report, stopToken);
        }
    }
    addPlanFindings(workspace, report, stopToken);
    const std::vector<Finding> findings =
        lintSavedRules(workspace.toUnrebasedWorkspace().rules, compiledRules, stopToken)
            .value_or(std::vector<Finding>());
    for (const Finding& finding : findings) {
        const SavedRule& rule = *workspace.rules[finding.ruleIndex].saved;
        const LinkedFile* file = workspace.findFile(rule);
        // Relations between patterns ignore priorities and precedence, which the permission lint knows.
        if (file == nullptr || rule.accessAttributes.permission.empty() || !isAccessRule(*file, rule)) {
            report.findings.push_back({toQString(rule.getLabel()), std::string(finding.code), finding.message,
                                       rule.id, finding.witness});
        }
    }
    const std::vector<std::size_t> diagramRuleIndices =
        selectDiagramRules(compiledRules.size(), selectedIndex, findings);
    for (std::size_t i = 0; i < diagramRuleIndices.size(); ++i) {
        const SavedRule& saved = *workspace.rules[diagramRuleIndices[i]].saved;
        report.ruleNames += formatDiagramLabel(saved);
        for (std::size_t j = i + 1; j < diagramRuleIndices.size() && !stopToken.stop_requested(); ++j) {
            const Rule& first = *compiledRules[diagramRuleIndices[i]];
            const Rule& second = *compiledRules[diagramRuleIndices[j]];
            const Relation relation =
                first.matcher && second.matcher && first.dialect == second.dialect &&
                        haveSameScope(saved.accessAttributes,
                                      workspace.rules[diagramRuleIndices[j]].saved->accessAttributes)
                    ? computeRelation(first, second)
                    : Relation::Disjoint;
            if (relation != Relation::Disjoint) {
                report.edges.push_back({static_cast<int>(i), static_cast<int>(j), relation});
            }
        }
    }
    return report;
}

void LintSection::refresh() {
    if (!isVisible()) {
        return;
    }
    m_findingList->setEnabled(false);
    if (constexpr std::size_t progressNoticeThreshold = 200;
        m_document.getWorkspace().rules.size() > progressNoticeThreshold) {
        m_statusNotice->showMessage(Severity::Note, tr("Checking the rules…"), tr("Cancel"), [this] {
            m_job.cancel();
            m_statusNotice->showMessage(Severity::Note, tr("The check was cancelled."), tr("Check again"),
                                        [this] { refresh(); });
        });
    }
    m_job.start(
        [workspace = m_document.getWorkspace(),
         selectedIndex =
             m_ruleSelection.getSelectedRuleIndex().value_or(0)](const JobRunner::Context& context) {
            return computeReport(workspace, selectedIndex, context.stopToken);
        },
        [this](Report report) { showReport(std::move(report)); }, 4 * debounceDelay);
}

void LintSection::showReport(Report report) {
    m_findingList->clear();
    m_findingList->setEnabled(true);
    m_findings = std::move(report.findings);
    const std::size_t findingCount = m_findings.size();
    for (const ListedFinding& finding :
         std::span(m_findings).first(std::min(findingCount, maxListedFindingCount))) {
        auto* item = new QTreeWidgetItem(m_findingList, {finding.label, toQString(finding.code)});
        item->setIcon(0, getIcon(finding.code.starts_with("invalid") ? Severity::Error : Severity::Warning));
        item->setToolTip(0, toToolTipText(toQString(finding.message)));
    }
    fitHeightToRows(m_findingList, 6);
    if (findingCount == 0) {
        m_statusNotice->showMessage(getIcon(Verdict::Match),
                                    report.hasAccessConfig
                                        ? tr("The checks of the rules and permissions found nothing.")
                                        : tr("No rule is invalid, and among rules of the same role none "
                                             "repeats, covers or overlaps another."));
    } else {
        m_statusNotice->showMessage(
            Severity::Note,
            findingCount > maxListedFindingCount
                ? tr("The first %1 of %2 findings; matchbench-cli lint lists them all.")
                      .arg(formatGroupedInteger(maxListedFindingCount), formatGroupedInteger(findingCount))
                : QString());
        const QSignalBlocker blocker(m_findingList);
        m_findingList->setCurrentItem(m_findingList->topLevelItem(0));
    }
    showFinding(findingCount == 0 ? -1 : 0);
    m_diagram->setRelations(std::move(report.ruleNames), std::move(report.edges));
}

void LintSection::showFinding(int row) {
    if (row < 0) {
        m_detailNotice->clear();
        return;
    }
    const ListedFinding& finding = m_findings[static_cast<std::size_t>(row)];
    m_detailNotice->showMessage(QIcon(), toQString(finding.message),
                                finding.witness ? tr("Add as sample") : QString(),
                                [this, witness = finding.witness] { m_document.addSample(*witness); });
    const std::vector<RuleEntry>& rules = m_document.getWorkspace().rules;
    if (const auto entry = std::ranges::find(rules, finding.ruleId.value_or(0), &RuleEntry::id);
        entry != rules.end() && m_findingList->hasFocus()) {
        m_ruleSelection.selectRule(static_cast<std::size_t>(entry - rules.begin()));
    }
}

} // namespace matchbench::ui
