#include "ui/query/expectation_list.h"

#include "core/redis/query_checks.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/base/widgets.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"

#include <QMenu>
#include <QTreeWidget>

#include <algorithm>
#include <functional>

namespace matchbench::ui {

QueryExpectationList::QueryExpectationList(Document& document, const RuleSelection& ruleSelection,
                                           QuerySession& querySession)
    : m_document(document), m_ruleSelection(ruleSelection), m_querySession(querySession),
      m_tree(makeTree("queryExpectations", tr("Expectations"), 1)) {
    setLayout(makeRowLayout({m_tree, makeButton(tr("Remove"), "removeQueryExpectation", this,
                                                [this] { removeCurrentExpectation(); })}));
    layout()->setContentsMargins({});
    connect(&ruleSelection, &RuleSelection::ruleChanged, this, &QueryExpectationList::refresh);
    connect(&querySession, &QuerySession::checksChanged, this, &QueryExpectationList::refresh);
    refresh();
}

void QueryExpectationList::refresh() {
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    const int currentRow = m_tree->currentIndex().row();
    m_tree->clear();
    if (entry == nullptr || entry->saved->query.expectations.empty()) {
        hide();
        return;
    }
    const std::vector<QueryExpectation>& expectations = entry->saved->query.expectations;
    const auto& checks = m_querySession.getChecks();
    const auto check = std::ranges::find(checks, entry->saved, &QuerySession::Check::rule);
    for (std::size_t index = 0; index < expectations.size(); ++index) {
        auto* item = new QTreeWidgetItem(m_tree);
        QString text = toQString(describeQueryExpectation(expectations[index]));
        if (check == checks.end()) {
            item->setIcon(0, getIcon(Verdict::Unknown));
        } else if (const std::string& failure = check->results[index].failureMessage; failure.empty()) {
            item->setIcon(0, getIcon(Verdict::Match));
        } else {
            item->setIcon(0, getIcon(Severity::Warning));
            text = tr("Not met: %1 It %2").arg(toQString(failure), text);
        }
        item->setText(0, text);
        item->setToolTip(0, toToolTipText(text));
    }
    m_tree->setCurrentItem(m_tree->topLevelItem(std::min(currentRow, m_tree->topLevelItemCount() - 1)));
    show();
    fitHeightToRows(m_tree, 3);
}

void QueryExpectationList::populateMenu(QMenu& menu, std::optional<std::size_t> recordIndex) {
    // Larger results would make the workspace slow to save and compare.
    constexpr std::size_t maxStoredReplyBytes = std::size_t{1} << 20;
    const std::shared_ptr<const RecordSet> records = m_querySession.getCurrentRecords();
    const bool hasReply = records && records->getScriptResult().errorMessage.empty() &&
                          (records->isPlainScript() || records->getError().empty());
    const bool hasRecords = hasReply && !records->isPlainScript();
    const bool isSmall =
        hasReply && records->getScriptResult().reply.getView().getPackedBytes().size() <= maxStoredReplyBytes;
    const auto addItem = [&](const QString& title, bool isEnabled, const char* kind,
                             const std::function<std::string()>& formatExpected) {
        menu.addAction(title, this,
                       [this, kind, formatExpected] { addExpectation({kind, formatExpected()}); })
            ->setEnabled(isEnabled);
    };
    const auto formatSelectedRecord = [records, recordIndex] {
        return records->makeRecordJson(*recordIndex).getText();
    };
    addItem(tr("Exactly These &Records"), hasRecords && isSmall, "records",
            [records] { return records->toJsonLines(); });
    addItem(tr("This Record &Count"), hasRecords, "count",
            [records] { return std::to_string(records->size()); });
    addItem(tr("The &Selected Record"), hasRecords && recordIndex, "contains", formatSelectedRecord);
    addItem(tr("&Not the Selected Record"), hasRecords && recordIndex, "excludes", formatSelectedRecord);
    addItem(tr("This Raw Repl&y"), isSmall, "reply",
            [records] { return formatReplyJson(records->getScriptResult().reply.getView()); });
}

// It replaces any expectation that it would contradict or repeat.
void QueryExpectationList::addExpectation(const QueryExpectation& expectation) {
    const auto isAboutOneRecord = [](const QueryExpectation& candidate) {
        return candidate.kind == "contains" || candidate.kind == "excludes";
    };
    m_document.editRule(*m_ruleSelection.getSelectedRuleIndex(), tr("Set Expectation"), [&](SavedRule& rule) {
        std::erase_if(rule.query.expectations, [&](const QueryExpectation& existing) {
            return isAboutOneRecord(expectation)
                       ? isAboutOneRecord(existing) && existing.json == expectation.json
                       : existing.kind == expectation.kind;
        });
        rule.query.expectations.push_back(expectation);
    });
}

void QueryExpectationList::removeCurrentExpectation() {
    const int row = m_tree->topLevelItemCount() == 1 ? 0 : m_tree->currentIndex().row();
    if (row >= 0) {
        m_document.editRule(
            *m_ruleSelection.getSelectedRuleIndex(), tr("Remove Expectation"),
            [row](SavedRule& rule) { rule.query.expectations.erase(rule.query.expectations.begin() + row); });
    }
}

} // namespace matchbench::ui
