#include "ui/session/live_inputs.h"

#include "ui/base/text_conversion.h"
#include "ui/session/document.h"

#include <QUndoCommand>

#include <algorithm>
#include <utility>

namespace matchbench::ui {
namespace {

// The error of a broker already names the broker.
QString describeInputError(const LiveInput& input, const QString& error) {
    const std::optional<BrokerStatus>& status = input.getLatestSnapshot().brokerStatus;
    if (!status) {
        return LiveInputs::tr("%1: %2").arg(input.getPath(), error);
    }
    return status->error && status->error->kind == BrokerErrorKind::WrongCredentials
               ? LiveInputs::tr("%1 Select Connect to enter the credentials.").arg(error)
               : error;
}

} // namespace

// Retains the input instead of embedding its messages in the workspace, which can take seconds.
class LiveInputs::RemoveCommand : public QUndoCommand {
public:
    RemoveCommand(LiveInputs& inputs, InputPtr input)
        : QUndoCommand(LiveInputs::tr("Remove Source")), m_inputs(inputs), m_input(std::move(input)) {}

    void redo() override {
        m_inputs.discardInputs([this](const LiveInput& input) { return &input == m_input.get(); });
    }
    void undo() override { m_inputs.insertInput(m_input); }

private:
    LiveInputs& m_inputs;
    InputPtr m_input;
};

LiveInputs::LiveInputs(Document& document) : m_document(document) {
    constexpr std::chrono::milliseconds pollInterval{100};
    m_pollTimer.setInterval(pollInterval);
    m_pollTimer.callOnTimeout(this, &LiveInputs::pollInputs);
}

const LiveInput* LiveInputs::findInput(std::size_t inputId) const {
    const auto input = std::ranges::find(m_inputs, inputId, &LiveInput::getId);
    return input == m_inputs.end() ? nullptr : input->get();
}

bool LiveInputs::isAnyRunning() const {
    return std::ranges::any_of(m_inputs, &LiveInput::isRunning);
}

void LiveInputs::insertInput(const InputPtr& input) {
    m_inputs.insert(std::ranges::upper_bound(m_inputs, input->getId(), {}, &LiveInput::getId), input);
    m_pollTimer.start();
    emit messagesChanged(false);
}

void LiveInputs::discardInputs(const std::function<bool(const LiveInput&)>& shouldDiscard) {
    if (std::erase_if(m_inputs, [&](const InputPtr& input) { return shouldDiscard(*input); }) > 0) {
        m_pauseTime = m_inputs.empty() ? std::nullopt : m_pauseTime;
        emit messagesChanged(false);
    }
}

void LiveInputs::startFollowing(const QString& path, const FormatOptions& format,
                                LiveCapture::RetentionLimits retentionLimits) {
    const auto startInput = [this, path, format, retentionLimits] {
        const auto input = std::make_shared<LiveInput>(m_nextInputId++, path, format, retentionLimits);
        insertInput(input);
        emit inputStarted(*input);
    };
    // A second capture of the same file would duplicate the messages of the first.
    discardInputs([&](const LiveInput& input) {
        const auto source = input.readsFile(path) ? input.getLiveSource() : std::nullopt;
        return source && source->canBeReadAgain();
    });
    const auto previous =
        std::ranges::find_if(m_inputs, [&](const InputPtr& input) { return input->readsFile(path); });
    previous == m_inputs.end() ? startInput() : stopFollowing((*previous)->getId(), startInput);
}

void LiveInputs::connectBroker(const BrokerConnectionRequest& request,
                               LiveCapture::RetentionLimits retentionLimits) {
    discardInputs([&](const LiveInput& input) {
        const BrokerConnectionRequest* previous = input.getBrokerRequest();
        return previous != nullptr && input.getLatestSnapshot().hasEnded && !input.getLiveSource() &&
               previous->settings.host == request.settings.host &&
               previous->settings.port == request.settings.port;
    });
    const auto input = std::make_shared<LiveInput>(m_nextInputId++, request, retentionLimits);
    insertInput(input);
    emit inputStarted(*input);
}

void LiveInputs::disconnectBroker(std::size_t inputId) {
    if (const auto input = std::ranges::find(m_inputs, inputId, &LiveInput::getId); input != m_inputs.end()) {
        (*input)->requestStop();
        emit statusChanged();
    }
}

void LiveInputs::stopFollowing(std::optional<std::size_t> inputId, const std::function<void()>& onStopped) {
    // A new job cancels the running one, so it includes that job's inputs.
    std::vector<LiveSource> sources;
    for (const InputPtr& input : m_inputs) {
        if (input->getBrokerRequest() == nullptr && inputId.value_or(input->getId()) == input->getId()) {
            m_stoppingInputIds.push_back(input->getId());
        }
        if (auto source = std::ranges::contains(m_stoppingInputIds, input->getId()) ? input->getLiveSource()
                                                                                    : std::nullopt) {
            sources.push_back(std::move(*source));
        }
    }
    const auto finishStop = [this, onStopped](std::vector<SampleSource> sampleSources) {
        discardInputs([inputIds = std::exchange(m_stoppingInputIds, {})](const LiveInput& input) {
            return std::ranges::contains(inputIds, input.getId());
        });
        if (!sampleSources.empty()) {
            m_document.editWorkspace(tr("Stop Following"), [&](CompiledWorkspace& workspace) {
                std::ranges::move(sampleSources, std::back_inserter(workspace.samples));
            });
        }
        if (onStopped) {
            onStopped();
        }
    };
    if (sources.empty()) {
        finishStop({});
        return;
    }
    m_stopJob.start(
        [sources](const JobRunner::Context&) {
            std::vector<SampleSource> sampleSources(sources.size());
            std::ranges::transform(sources, sampleSources.begin(), &LiveSource::toSampleSource);
            return sampleSources;
        },
        finishStop);
}

void LiveInputs::removeInput(std::size_t inputId) {
    const auto iterator = std::ranges::find(m_inputs, inputId, &LiveInput::getId);
    if (iterator == m_inputs.end()) {
        return;
    }
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the calls below erase the element.
    const InputPtr input = *iterator;
    input->requestStop();
    if (std::erase(m_stoppingInputIds, inputId) > 0) {
        m_stopJob.cancel();
        stopFollowing(0); // Restarts the job for the remaining inputs; no input has this id.
    }
    if (input->getLiveSource()) {
        m_document.getUndoStack().push(new RemoveCommand(*this, input));
    } else {
        discardInputs([&](const LiveInput& candidate) { return &candidate == input.get(); });
    }
}

void LiveInputs::discardAllInputs() {
    m_stopJob.cancel();
    m_stoppingInputIds.clear();
    discardInputs([](const LiveInput&) { return true; });
}

void LiveInputs::setPaused(bool isPaused) {
    m_pauseTime = isPaused ? std::optional(getPublicationTime()) : std::nullopt;
    emit statusChanged();
}

std::vector<LiveSource> LiveInputs::getLiveSources() const {
    std::vector<LiveSource> sources;
    for (const InputPtr& input : m_inputs) {
        if (auto source = input->getLiveSource()) {
            sources.push_back(std::move(*source));
        }
    }
    return sources;
}

void LiveInputs::updateModifiedState() {
    for (const InputPtr& input : m_inputs) {
        const std::optional<LiveSource> source = input->getLiveSource();
        if (!source || source->receivedCount == input->savedCount ||
            (source->receivedCount == input->reportedCount && m_document.isModified()) ||
            source->canBeReadAgain()) {
            continue;
        }
        input->reportedCount = source->receivedCount;
        m_document.getUndoStack().resetClean();
        emit unsavedMessagesReceived();
    }
}

void LiveInputs::markSourcesSaved(std::span<const LiveSource> sources) {
    for (const InputPtr& input : m_inputs) {
        if (const auto source = std::ranges::find(sources, input->getSavedName(), &LiveSource::name);
            source != sources.end()) {
            input->savedCount = source->receivedCount;
        }
    }
}

void LiveInputs::prepareWorkspaceReplacement(CompiledWorkspace& nextWorkspace) {
    m_stopJob.cancel();
    pollInputs();
    discardInputs([inputIds = std::exchange(m_stoppingInputIds, {})](const LiveInput& input) {
        return !input.isRunning() || std::ranges::contains(inputIds, input.getId());
    });
    for (const InputPtr& input : m_inputs) {
        std::erase_if(nextWorkspace.samples,
                      [&](const SampleSource& source) { return source.name == input->getSavedName(); });
        input->savedCount = 0;
    }
}

void LiveInputs::pollInputs() {
    const ArrivalTime now = std::chrono::steady_clock::now();
    QStringList errorMessages;
    bool hasChanged = false;
    bool hasEveryInputEnded = true;
    for (const InputPtr& input : m_inputs) {
        const LiveCapture::Snapshot& snapshot = input->getLatestSnapshot();
        if (!snapshot.hasEnded && !std::ranges::contains(m_stoppingInputIds, input->getId())) {
            const bool wasRunning = input->isRunning();
            input->poll(now);
            if (const auto& error = snapshot.capture.error; wasRunning && snapshot.hasEnded && error) {
                errorMessages += describeInputError(*input, toQString(*error));
            }
        }
        hasChanged = (!isPaused() && input->publishLatestSnapshot()) || hasChanged;
        hasEveryInputEnded = hasEveryInputEnded && snapshot.hasEnded;
    }
    // After the snapshots, so that the modified state covers at least their messages.
    updateModifiedState();
    if (hasEveryInputEnded && !isPaused()) {
        m_pollTimer.stop();
    }
    if (hasChanged) {
        emit messagesChanged(true);
    } else {
        emit statusChanged();
    }
    if (!errorMessages.isEmpty()) {
        emit inputFailed(errorMessages.join('\n'));
    }
}

} // namespace matchbench::ui
