// Loads the workspace's sample sources on worker threads, and publishes them, followed by the live inputs, as
// a SampleSet. GUI thread only.
#pragma once

#include "ui/base/job_runner.h"
#include "ui/session/live_inputs.h"

namespace matchbench::ui {

class Document;
struct CompiledWorkspace;

class Samples : public QObject {
    Q_OBJECT

public:
    explicit Samples(Document& document);

    const SampleSetPtr& getSampleSet() const { return m_sampleSet; }
    // One capture per source, followed by one per live input.
    std::vector<const Capture*> getCaptures() const;
    // The name of the source of `row`. `sampleSet` may be older than getSampleSet().
    QString getSourceName(const SampleSet& sampleSet, std::size_t row) const;
    bool isLoading() const;
    bool isSourceLoading(std::size_t sourceIndex) const { return m_loads[sourceIndex]->job.isBusy(); }
    // From 0 to 1.
    double getLoadProgress() const;
    // Removes the sources that are still loading.
    void cancelLoading();

    // Records the file that an embedded source was read from.
    void registerEmbeddedFile(const QString& path) { m_embeddedFilePaths += path; }
    // Returns an error message if `path`, under any of its names, is the workspace or one of its input files.
    std::optional<QString> findOverwriteError(const QString& path) const;

    LiveInputs& getLiveInputs() { return m_liveInputs; }
    const LiveInputs& getLiveInputs() const { return m_liveInputs; }
    // Whether more live messages may arrive.
    bool isReceiving() const { return m_liveInputs.isAnyRunning(); }

signals:
    // `isAppendOnly`: no previous message has changed, although live rows may have moved or been evicted.
    void sampleSetChanged(bool isAppendOnly);
    void statusChanged();
    void loadFailed(const QString& errorMessage);

private:
    struct SourceLoad {
        SampleSource source;
        Capture capture;
        qint64 sourceBytes = 0;
        JobRunner job;
    };

    bool isSourceFile(const QString& path) const;
    void synchronizeSources();
    void startLoad(SourceLoad& load);
    void publishSampleSet(bool isAppendOnly);

    Document& m_document;
    std::vector<std::unique_ptr<SourceLoad>> m_loads;
    SampleSetPtr m_sampleSet = std::make_shared<SampleSet>();
    LiveInputs m_liveInputs{m_document};
    QStringList m_embeddedFilePaths;
    bool m_isReplacementPending = false; // The sources changed after the last publication.
};

} // namespace matchbench::ui
