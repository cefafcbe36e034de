// The open workspace. Every edit goes through its undo stack. GUI thread only, but a copy of its
// CompiledWorkspace is a cheap snapshot for any job.
#pragma once

#include "core/workspace/workspace_file.h"
#include "ui/session/compiled_workspace.h"

#include <QUndoStack>

#include <map>

namespace matchbench {
class RuleSet;
}

namespace matchbench::ui {

class Document : public QObject {
    Q_OBJECT

public:
    Document();

    const CompiledWorkspace& getWorkspace() const { return m_workspace; }
    const RuleEntry& getRule(std::size_t index) const { return m_workspace.rules[index]; }
    QUndoStack& getUndoStack() { return m_undoStack; }
    const QString& getPath() const { return m_path; }
    std::optional<Fingerprint> getFileFingerprint() const { return m_fileFingerprint; }
    bool isModified() const { return !m_undoStack.isClean(); }
    // Incremented by every change, including undo and redo.
    std::size_t getRevision() const { return m_revision; }
    // The rule as it was last opened or saved; null if it has not been edited since.
    RulePtr findBaseline(std::size_t index) const;
    // The label of rule `index` of `ruleSet`, or its text if the document no longer has that rule at `index`.
    QString getRuleLabel(const RuleSet& ruleSet, std::size_t index) const;

    void reset(CompiledWorkspace workspace, const QString& path = {},
               std::optional<Fingerprint> fileFingerprint = {});
    void markSaved(const QString& path, std::optional<Fingerprint> fileFingerprint,
                   std::size_t savedRevision);

    // Coalesced merges edits of the same target that arrive within the merge timeout into one undo step.
    enum class UndoMode { Separate, Coalesced };
    void editRule(std::size_t index, const QString& undoText,
                  const std::function<void(SavedRule&)>& applyEdit, UndoMode undoMode = UndoMode::Separate);
    void editWorkspace(const QString& undoText, const std::function<void(CompiledWorkspace&)>& applyEdit,
                       UndoMode undoMode = UndoMode::Separate);
    void addSample(const Message& message);

    // The state on disk is not part of the undo history: undoing past a write leaves unwritten
    // edits.
    void setDiskState(const QString& path, DiskState diskState);
    // Emits diskStateChanged for a file that a config depends on but that is not linked.
    void notifyDependencyChanged() { emit diskStateChanged(); }
    // Takes the rules, plans and files of `workspace`, in which a linked file was reloaded. Clears the undo
    // history, in which an undo would remove the changes of the file.
    void applyReload(const CompiledWorkspace& workspace);
    // Takes them from a `workspace` in which a file was written. That joins the last undo step, so that Undo
    // reverts the last edit.
    void applyWrite(const QString& undoText, const CompiledWorkspace& workspace);

signals:
    void ruleEdited(std::size_t index);
    void rulesAboutToBeReplaced();
    void rulesSwapped(); // Emitted before rulesReplaced, so that models end their reset first.
    void rulesReplaced();
    void samplesChanged();
    void keyspaceChanged();
    void documentChanged();
    void diskStateChanged();

private:
    void swapRule(std::size_t index, RuleEntry& other);
    void swapWorkspace(CompiledWorkspace& other);
    std::function<void()> makeRuleSwap(const CompiledWorkspace& workspace);

    CompiledWorkspace m_workspace;
    QUndoStack m_undoStack;
    QString m_path;
    std::optional<Fingerprint> m_fileFingerprint;
    std::size_t m_revision = 0;
    std::map<std::size_t, RulePtr> m_baselines;
};

} // namespace matchbench::ui
