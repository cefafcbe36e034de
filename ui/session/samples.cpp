#include "ui/session/samples.h"

#include "ui/base/text_conversion.h"
#include "ui/session/document.h"

#include <QDeadlineTimer>
#include <QFileInfo>
#include <utility>

namespace matchbench::ui {
namespace {

constexpr std::chrono::milliseconds sampleUpdateInterval{100};

} // namespace

Samples::Samples(Document& document) : m_document(document) {
    connect(&document, &Document::samplesChanged, this, &Samples::synchronizeSources);
    connect(&m_liveInputs, &LiveInputs::messagesChanged, this, &Samples::publishSampleSet);
    connect(&m_liveInputs, &LiveInputs::statusChanged, this, &Samples::statusChanged);
    connect(&m_liveInputs, &LiveInputs::inputFailed, this, &Samples::loadFailed);
    connect(&m_liveInputs, &LiveInputs::inputStarted, this, [this](const LiveInput& input) {
        if (const QString filePath = resolveRegularFilePath(input.getPath()); !filePath.isEmpty()) {
            registerEmbeddedFile(filePath);
        }
    });
}

std::vector<const Capture*> Samples::getCaptures() const {
    std::vector<const Capture*> captures;
    std::ranges::transform(m_loads, std::back_inserter(captures),
                           [](const auto& load) { return &load->capture; });
    std::ranges::transform(m_liveInputs.getInputs(), std::back_inserter(captures),
                           [](const auto& input) { return &input->getPublishedCapture(); });
    return captures;
}

QString Samples::getSourceName(const SampleSet& sampleSet, std::size_t row) const {
    if (const LiveRows* live = sampleSet.findLiveRows(row)) {
        const LiveInput* input = m_liveInputs.findInput(live->inputId);
        return input != nullptr ? input->getTitle() : QString();
    }
    const std::size_t sourceIndex = sampleSet.getSourceIndex(row);
    return sourceIndex < m_loads.size() ? toQString(m_loads[sourceIndex]->source.name) : QString();
}

bool Samples::isLoading() const {
    return std::ranges::any_of(m_loads, [](const auto& load) { return load->job.isBusy(); });
}

double Samples::getLoadProgress() const {
    double loadedBytes = 0;
    double totalBytes = 1;
    for (const auto& load : m_loads) {
        loadedBytes += load->job.isBusy() ? static_cast<double>(load->capture.store.getByteCount()) : 0;
        totalBytes += load->job.isBusy() ? static_cast<double>(load->sourceBytes) : 0;
    }
    return std::min(loadedBytes / totalBytes, 1.0);
}

void Samples::cancelLoading() {
    m_document.editWorkspace(tr("Cancel Loading"), [this](CompiledWorkspace& workspace) {
        for (std::size_t i = m_loads.size(); i-- > 0;) {
            if (m_loads[i]->job.isBusy()) {
                workspace.samples.erase(workspace.samples.begin() + static_cast<std::ptrdiff_t>(i));
            }
        }
    });
}

void Samples::synchronizeSources() {
    std::vector<std::unique_ptr<SourceLoad>> previousLoads = std::exchange(m_loads, {});
    for (const SampleSource& source : m_document.getWorkspace().samples) {
        const auto existingLoad = std::ranges::find_if(
            previousLoads, [&](const auto& load) { return load && load->source == source; });
        if (existingLoad != previousLoads.end()) {
            m_loads.push_back(std::move(*existingLoad));
        } else {
            m_loads.push_back(std::make_unique<SourceLoad>());
            m_loads.back()->source = source;
            startLoad(*m_loads.back());
        }
    }
    // Publication is deferred while only small sources load, because an intermediate set without them would
    // reset the table's selection and scroll position.
    constexpr qint64 maxDeferredPublishBytes = 1 << 20;
    if (!isLoading() || std::ranges::any_of(m_loads, [](const auto& load) {
            return load->job.isBusy() && load->sourceBytes > maxDeferredPublishBytes;
        })) {
        publishSampleSet(false);
    } else {
        m_isReplacementPending = true;
    }
}

void Samples::startLoad(SourceLoad& load) {
    load.sourceBytes =
        load.source.path.isEmpty() ? load.source.text.size() : QFileInfo(load.source.path).size();
    const auto publishCapture = [this, &load](Capture capture) {
        load.capture = std::move(capture);
        publishSampleSet(!m_isReplacementPending);
        if (load.capture.error) {
            emit loadFailed(tr("%1: %2").arg(toQString(load.source.name), toQString(*load.capture.error)));
        }
    };
    load.job.start(
        [source = load.source, publishCapture](const JobRunner::Context& context) {
            QDeadlineTimer progressDeadline(0);
            return source.load(context.stopToken, [&](const Capture& partialCapture) {
                if (progressDeadline.hasExpired() && partialCapture.store.size() > 0) {
                    progressDeadline.setRemainingTime(sampleUpdateInterval);
                    context.post([publishCapture, partialCapture] { publishCapture(partialCapture); });
                }
            });
        },
        publishCapture);
}

std::optional<QString> Samples::findOverwriteError(const QString& path) const {
    QString format;
    if (isSameFile(path, m_document.getPath())) {
        format = tr("%1 was not written, because it is the open workspace.");
    } else if (m_document.getWorkspace().findFileAt(path) != nullptr) {
        format = tr("%1 was not written, because it is a linked rule file. To change it, use Rule > Write "
                    "Back to Its File.");
    } else if (isSourceFile(path)) {
        format = tr("%1 was not written, because it is an open source of messages.");
    }
    return format.isEmpty() ? std::nullopt : std::optional(format.arg(toQString(formatNativePath(path))));
}

bool Samples::isSourceFile(const QString& path) const {
    const auto isFileOfSource = [&](const SampleSource& source) {
        if (!source.path.isEmpty()) {
            return isSameFile(path, source.path);
        }
        return std::ranges::any_of(m_embeddedFilePaths, [&](const QString& embeddedPath) {
            return source.name.starts_with(QFileInfo(embeddedPath).fileName().toStdString()) &&
                   isSameFile(path, embeddedPath);
        });
    };
    return std::ranges::any_of(m_liveInputs.getInputs(),
                               [&](const auto& input) { return input->readsFile(path); }) ||
           std::ranges::any_of(m_document.getWorkspace().samples, isFileOfSource);
}

void Samples::publishSampleSet(bool isAppendOnly) {
    SampleSet sampleSet;
    for (const auto& load : m_loads) {
        sampleSet.store.append(load->capture.store);
        sampleSet.sourceEndRows.push_back(sampleSet.store.size());
    }
    for (const auto& input : m_liveInputs.getInputs()) {
        LiveRows& rows = sampleSet.liveRows.emplace_back(input->getPublishedRows());
        rows.beginRow = sampleSet.store.size();
        sampleSet.store.append(input->getPublishedCapture().store);
        rows.endRow = sampleSet.store.size();
    }
    m_sampleSet = std::make_shared<const SampleSet>(std::move(sampleSet));
    m_isReplacementPending = false;
    emit sampleSetChanged(isAppendOnly);
    emit statusChanged();
}

} // namespace matchbench::ui
