// The followed files, pipes and broker connections of a window. Polls them ten times a second, and tracks
// which of their messages are saved. GUI thread only.
#pragma once

#include "ui/base/job_runner.h"
#include "ui/session/live_input.h"

#include <QObject>

namespace matchbench::ui {

class Document;
struct CompiledWorkspace;

class LiveInputs : public QObject {
    Q_OBJECT

public:
    using InputPtr = std::shared_ptr<LiveInput>;

    explicit LiveInputs(Document& document);

    // In ascending order of id. Includes those that have ended.
    const std::vector<InputPtr>& getInputs() const { return m_inputs; }
    const LiveInput* findInput(std::size_t inputId) const;
    bool isAnyRunning() const;

    // Replaces an input that follows the same file.
    void startFollowing(const QString& path, const FormatOptions& format = {},
                        LiveCapture::RetentionLimits retentionLimits = {});
    // Replaces the inputs of the same broker that ended without a message.
    void connectBroker(const BrokerConnectionRequest& request,
                       LiveCapture::RetentionLimits retentionLimits = {});
    // The messages stay.
    void disconnectBroker(std::size_t inputId);
    // Moves the messages of one followed input, or of all if `inputId` is nullopt, into sources of the
    // workspace as an undoable edit. Then calls `onStopped`.
    void stopFollowing(std::optional<std::size_t> inputId = {}, const std::function<void()>& onStopped = {});
    // Stops the input. Undo restores its messages, but not the connection.
    void removeInput(std::size_t inputId);
    void discardAllInputs();

    // Pauses publication only; the inputs are still read.
    void setPaused(bool isPaused);
    bool isPaused() const { return m_pauseTime.has_value(); }
    // The time that the published messages are current at.
    ArrivalTime getPublicationTime() const { return m_pauseTime.value_or(std::chrono::steady_clock::now()); }

    // One for each input that has a message, including the messages that are not published yet.
    std::vector<LiveSource> getLiveSources() const;
    // Marks the document as modified if live messages that cannot be read again arrived after the last save.
    void updateModifiedState();
    void markSourcesSaved(std::span<const LiveSource> sources);
    // Call it before `nextWorkspace` replaces the document's. An input that has ended belongs to the previous
    // workspace and is discarded. A running input continues, and supersedes its saved copy in
    // `nextWorkspace`.
    void prepareWorkspaceReplacement(CompiledWorkspace& nextWorkspace);

signals:
    void inputStarted(const matchbench::ui::LiveInput& input);
    void inputFailed(const QString& errorMessage);
    void messagesChanged(bool isAppendOnly);
    void statusChanged();
    void unsavedMessagesReceived();

private:
    class RemoveCommand;

    void insertInput(const InputPtr& input);
    void discardInputs(const std::function<bool(const LiveInput&)>& shouldDiscard);
    void pollInputs();

    Document& m_document;
    std::vector<InputPtr> m_inputs;
    std::size_t m_nextInputId = 1;
    std::optional<ArrivalTime> m_pauseTime;
    std::vector<std::size_t> m_stoppingInputIds;
    JobRunner m_stopJob;
    QTimer m_pollTimer;
};

} // namespace matchbench::ui
