#include "ui/session/document.h"

#include "core/match/rule_set.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"

#include <QElapsedTimer>

#include <ranges>

namespace matchbench::ui {
namespace {

// Undo and redo are the same operation: `swapState` exchanges the stored state with the document's.
class SwapCommand : public QUndoCommand {
public:
    SwapCommand(const QString& undoText, std::function<void()> swapState, std::optional<std::size_t> mergeKey)
        : QUndoCommand(undoText), m_swaps{std::move(swapState)}, m_mergeKey(mergeKey) {
        m_keystrokeTimer.start();
    }

    // `swapState` has already been applied.
    void appendSwap(std::function<void()> swapState) {
        m_swaps.push_back(std::move(swapState));
        m_mergeKey.reset();
    }

    void undo() override {
        for (const auto& swapState : m_swaps | std::views::reverse) {
            swapState();
        }
    }
    void redo() override {
        for (const auto& swapState : m_swaps) {
            swapState();
        }
    }
    int id() const override { return m_mergeKey ? 1 : -1; }
    bool mergeWith(const QUndoCommand* other) override {
        constexpr int mergeTimeoutMilliseconds = 1200;
        return static_cast<const SwapCommand*>(other)->m_mergeKey == m_mergeKey &&
               m_keystrokeTimer.restart() < mergeTimeoutMilliseconds;
    }

private:
    std::vector<std::function<void()>> m_swaps;
    std::optional<std::size_t> m_mergeKey;
    QElapsedTimer m_keystrokeTimer;
};

} // namespace

Document::Document() {
    m_undoStack.setUndoLimit(1000);
}

RulePtr Document::findBaseline(std::size_t index) const {
    const auto iterator = m_baselines.find(getRule(index).id);
    return iterator == m_baselines.end() ? nullptr : iterator->second;
}

QString Document::getRuleLabel(const RuleSet& ruleSet, std::size_t index) const {
    const std::vector<RuleEntry>& rules = m_workspace.rules;
    const RulePtr& rule = ruleSet.getRules()[index];
    // A RuleSet holds a masked copy of a plan's filter.
    const bool isCurrent =
        index < rules.size() && (rules[index].compiled == rule ||
                                 (rules[index].saved->planStep && rules[index].compiled->text == rule->text));
    return toQString(isCurrent ? rules[index].saved->getLabel() : escapeAndTruncate(rule->text));
}

void Document::reset(CompiledWorkspace workspace, const QString& path,
                     std::optional<Fingerprint> fileFingerprint) {
    m_path = path;
    m_fileFingerprint = fileFingerprint;
    m_baselines.clear();
    m_undoStack.clear();
    m_workspace.diskStates.clear();
    swapWorkspace(workspace);
}

void Document::markSaved(const QString& path, std::optional<Fingerprint> fileFingerprint,
                         std::size_t savedRevision) {
    m_path = path;
    m_fileFingerprint = fileFingerprint;
    if (savedRevision == m_revision) {
        m_baselines.clear();
        m_undoStack.setClean();
    } else {
        m_undoStack.resetClean();
    }
    emit documentChanged();
}

void Document::swapRule(std::size_t index, RuleEntry& other) {
    m_baselines.emplace(other.id, getRule(index).compiled);
    std::swap(m_workspace.rules[index], other);
    ++m_revision;
    emit ruleEdited(index);
    emit documentChanged();
}

void Document::swapWorkspace(CompiledWorkspace& other) {
    const bool hasSameRules =
        std::ranges::equal(m_workspace.rules, other.rules, {}, &RuleEntry::saved, &RuleEntry::saved);
    if (!hasSameRules) {
        emit rulesAboutToBeReplaced();
    }
    for (const auto& [path, diskState] : m_workspace.diskStates) {
        other.diskStates[path] = diskState;
    }
    std::swap(m_workspace, other);
    ++m_revision;
    if (!hasSameRules) {
        emit rulesSwapped();
        emit rulesReplaced();
    }
    if (m_workspace.samples != other.samples) {
        emit samplesChanged();
    }
    if (m_workspace.keyspace != other.keyspace) {
        emit keyspaceChanged();
    }
    emit documentChanged();
}

void Document::editRule(std::size_t index, const QString& undoText,
                        const std::function<void(SavedRule&)>& applyEdit, UndoMode undoMode) {
    SavedRule saved = *getRule(index).saved;
    applyEdit(saved);
    saved.id = getRule(index).id;
    if (saved.origin && saved.origin->state == LinkState::Conflict && !saved.hasUnwrittenEdit()) {
        saved.origin->state = LinkState::Present;
    }
    const RulePtr compiled = std::make_shared<const Rule>(saved.compile());
    const auto other = std::make_shared<RuleEntry>(RuleEntry::fromSavedRule(std::move(saved), compiled));
    m_undoStack.push(new SwapCommand(
        undoText, [this, index, other] { swapRule(index, *other); },
        undoMode == UndoMode::Coalesced ? std::optional(other->id) : std::nullopt));
}

void Document::editWorkspace(const QString& undoText,
                             const std::function<void(CompiledWorkspace&)>& applyEdit, UndoMode undoMode) {
    const auto other = std::make_shared<CompiledWorkspace>(m_workspace);
    applyEdit(*other);
    // A file that this edit links has just been read, so any state from an undone link is outdated.
    for (const LinkedFile& file : other->files) {
        m_workspace.diskStates[file.path] = other->diskStates.at(file.path);
    }
    m_undoStack.push(new SwapCommand(
        undoText, [this, other] { swapWorkspace(*other); },
        undoMode == UndoMode::Coalesced ? std::optional<std::size_t>(0) : std::nullopt));
}

void Document::setDiskState(const QString& path, DiskState diskState) {
    m_workspace.diskStates[path] = std::move(diskState);
    emit diskStateChanged();
}

std::function<void()> Document::makeRuleSwap(const CompiledWorkspace& workspace) {
    const auto other = std::make_shared<CompiledWorkspace>(m_workspace);
    other->rules = workspace.rules;
    other->plans = workspace.plans;
    other->files = workspace.files;
    return [this, other] { swapWorkspace(*other); };
}

void Document::applyReload(const CompiledWorkspace& workspace) {
    const bool wasModified = isModified();
    m_undoStack.clear();
    if (wasModified) {
        m_undoStack.resetClean();
    }
    makeRuleSwap(workspace)();
}

void Document::applyWrite(const QString& undoText, const CompiledWorkspace& workspace) {
    std::function<void()> swapState = makeRuleSwap(workspace);
    if (!m_undoStack.canUndo() || m_undoStack.canRedo()) {
        m_undoStack.push(new SwapCommand(undoText, std::move(swapState), std::nullopt));
        return;
    }
    swapState();
    // QUndoStack merges only commands with equal ids, and never at the clean index.
    const QUndoCommand* lastCommand = m_undoStack.command(m_undoStack.index() - 1);
    while (lastCommand->childCount() > 0) {
        lastCommand = lastCommand->child(lastCommand->childCount() - 1); // A macro.
    }
    static_cast<SwapCommand*>(const_cast<QUndoCommand*>(lastCommand))->appendSwap(std::move(swapState));
}

void Document::addSample(const Message& message) {
    editWorkspace(tr("Add Sample"), [&](CompiledWorkspace& workspace) {
        workspace.samples.push_back(
            {tr("Witness").toStdString(), QByteArray::fromStdString(message.toJsonLine()), {}, {"json"}});
    });
}

} // namespace matchbench::ui
