#include "ui/rules/linked_file_notices.h"

#include "core/rule_files/effect_change.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"

#include <QFileInfo>

namespace matchbench::ui {

LinkedFileNotices::LinkedFileNotices(Document& document, RuleSelection& ruleSelection)
    : m_document(document), m_ruleSelection(ruleSelection), m_readErrorNotice(new Notice("fileReadError")),
      m_changesNotice(new Notice("fileChanges")), m_ruleNotice(new Notice("ruleLinkState")),
      m_keepEditNotice(new Notice("keepEdit")) {
    QVBoxLayout* column = makeColumnLayout(this, 0, 5);
    column->setContentsMargins(10, 0, 10, 6);
    for (Notice* notice : {m_readErrorNotice, m_ruleNotice, m_keepEditNotice, m_changesNotice}) {
        column->addWidget(notice);
    }
    connect(&document, &Document::documentChanged, this, &LinkedFileNotices::refresh);
    connect(&document, &Document::diskStateChanged, this, &LinkedFileNotices::refresh);
    connect(&ruleSelection, &RuleSelection::ruleSelected, this, &LinkedFileNotices::refresh);
}

void LinkedFileNotices::refresh() {
    showFileState();
    showRuleState();
    setVisible(!m_readErrorNotice->isHidden() || !m_changesNotice->isHidden() || !m_ruleNotice->isHidden());
}

void LinkedFileNotices::showFileState() {
    const CompiledWorkspace& workspace = m_document.getWorkspace();
    const auto getReadError = [&](const LinkedFile& file) {
        return workspace.diskStates.at(file.path).readError;
    };
    if (const auto file = std::ranges::find_if(
            workspace.files, [&](const LinkedFile& candidate) { return !getReadError(candidate).empty(); });
        file != workspace.files.end()) {
        m_readErrorNotice->showMessage(
            file->isPartial ? Severity::Warning : Severity::Error,
            tr("%1 Its rules are shown as they were last read.").arg(toQString(getReadError(*file))),
            tr("Close file"), [this, path = file->path] { emit unlinkRequested(path); });
    } else {
        m_readErrorNotice->clear();
    }
    if (const auto file = std::ranges::find_if(
            workspace.files,
            [&](const LinkedFile& candidate) { return workspace.hasUnwrittenChanges(candidate); });
        file != workspace.files.end()) {
        m_changesNotice->showMessage(
            Severity::Note, tr("%1 has unwritten changes.").arg(QFileInfo(file->path).fileName()),
            tr("Review and write…"), [this, path = file->path] { emit writeRequested(path); });
    } else {
        m_changesNotice->clear();
    }
}

void LinkedFileNotices::showRuleState() {
    const std::vector<RuleEntry>& rules = m_document.getWorkspace().rules;
    const RuleEntry* entry = m_ruleSelection.getSelectedRule();
    if (entry == nullptr || !entry->needsAttention) {
        m_keepEditNotice->clear();
        const auto count =
            static_cast<std::size_t>(std::ranges::count(rules, true, &RuleEntry::needsAttention));
        const auto firstIndex = static_cast<std::size_t>(
            std::ranges::find(rules, true, &RuleEntry::needsAttention) - rules.begin());
        m_ruleNotice->showMessage(
            Severity::Warning,
            count == 0 ? QString()
                       : tr("A linked file has changed, and that affects your edits or expectations in %1.")
                             .arg(toQString(formatCount(count, "rule"))),
            tr("Show"), [this, firstIndex] { m_ruleSelection.selectRule(firstIndex); });
        return;
    }
    const RuleOrigin& origin = *entry->saved->origin;
    const QString fileName = QFileInfo(origin.filePath).fileName();
    if (origin.state == LinkState::Missing) {
        m_keepEditNotice->clear();
        m_ruleNotice->showMessage(Severity::Error,
                                  tr("This rule is no longer in %1, so its expectations fail.").arg(fileName),
                                  tr("Keep it without the file"), [this] {
                                      m_document.editRule(*m_ruleSelection.getSelectedRuleIndex(),
                                                          tr("Unlink Rule"), [](SavedRule& rule) {
                                                              rule.origin.reset();
                                                              rule.previousAttributes.reset();
                                                          });
                                  });
        return;
    }
    if (origin.state != LinkState::Conflict) {
        m_keepEditNotice->clear();
        m_ruleNotice->showMessage(Severity::Error,
                                  tr("%1 Its expectations fail until you accept that.")
                                      .arg(toQString(describeEffectChange(*entry->saved))),
                                  tr("Accept"), [this] {
                                      m_document.editRule(
                                          *m_ruleSelection.getSelectedRuleIndex(), tr("Accept Change"),
                                          [](SavedRule& rule) { rule.previousAttributes.reset(); });
                                  });
        return;
    }
    const std::string fileVersion =
        origin.importedAccess + (origin.importedAccess.empty() ? "" : " ") + origin.importedText;
    m_ruleNotice->showMessage(
        Severity::Error,
        tr("Conflict: %1 changed while this rule had an unwritten edit. Line %2 now has: %3")
            .arg(fileName, QString::number(origin.line), toQString(escapeAndTruncate(fileVersion, 600))),
        tr("Use the file's text"), [this] { resolveConflict(false); });
    m_keepEditNotice->showMessage(Severity::Note, tr("Your edit is in the editor above."),
                                  tr("Keep the edit"), [this] { resolveConflict(true); });
}

void LinkedFileNotices::resolveConflict(bool keepsEdit) {
    m_document.editRule(*m_ruleSelection.getSelectedRuleIndex(), tr("Resolve Conflict"),
                        [keepsEdit](SavedRule& rule) {
                            rule.origin->state = LinkState::Present;
                            if (!keepsEdit) {
                                rule.discardUnwrittenEdit();
                            }
                        });
}

} // namespace matchbench::ui
