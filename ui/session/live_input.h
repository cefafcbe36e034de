// One followed file, pipe or broker connection, with the arrival times of its messages. GUI thread only. No
// member does work for each message.
#pragma once

#include "core/sources/live_capture.h"
#include "core/workspace/live_source.h"
#include "ui/session/sample_set.h"

#include <optional>

namespace matchbench::ui {

struct BrokerConnectionRequest {
    BrokerSettings settings;
    QString profileName; // May be empty.
    // The input stops at whichever of these comes first.
    std::optional<std::size_t> maxMessageCount;
    std::optional<std::chrono::milliseconds> duration;
};

// The URL without its scheme.
QString formatBrokerTitle(const BrokerSettings& settings);

class LiveInput {
public:
    LiveInput(std::size_t id, const QString& path, const FormatOptions& format,
              LiveCapture::RetentionLimits retentionLimits);
    LiveInput(std::size_t id, const BrokerConnectionRequest& request,
              LiveCapture::RetentionLimits retentionLimits);

    std::size_t getId() const { return m_id; }
    const QString& getTitle() const { return m_title; }
    // Includes the start time, so it identifies the saved copies of this input.
    const std::string& getSavedName() const { return m_savedName; }
    // Empty for a broker.
    const QString& getPath() const { return m_path; }
    const FormatOptions& getFormatOptions() const { return m_formatOptions; }
    // Null unless the input is a broker.
    const BrokerConnectionRequest* getBrokerRequest() const { return m_request ? &*m_request : nullptr; }
    bool readsFile(const QString& path) const;

    // As of the last poll().
    const LiveCapture::Snapshot& getLatestSnapshot() const { return m_latestSnapshot; }
    bool isRunning() const { return !m_latestSnapshot.hasEnded && !m_isStopRequested; }
    // As of the last publishLatestSnapshot(). The LiveRows start at row 0.
    const Capture& getPublishedCapture() const { return m_publishedCapture; }
    const LiveRows& getPublishedRows() const { return m_publishedRows; }

    void poll(ArrivalTime now);
    // Returns whether the messages, the gaps or the format changed.
    bool publishLatestSnapshot();
    void requestStop();

    // Includes the messages that are not published yet. Nullopt if there is no message.
    std::optional<LiveSource> getLiveSource() const;
    // The received counts at the last save, and at the last LiveInputs::unsavedMessagesReceived().
    std::size_t savedCount = 0;
    std::size_t reportedCount = 0;

private:
    void recordBatch(std::size_t firstOffset, ArrivalTime time);

    std::size_t m_id;
    QString m_title;
    std::string m_savedName;
    QString m_path;
    FormatOptions m_formatOptions;
    std::optional<BrokerConnectionRequest> m_request;
    ArrivalTime m_startTime = std::chrono::steady_clock::now();
    std::vector<ArrivalBatch> m_batches;
    LiveCapture::Snapshot m_latestSnapshot;
    Capture m_publishedCapture;
    LiveRows m_publishedRows;
    std::vector<ConnectionGap> m_publishedGaps;
    bool m_isStopRequested = false;
    LiveCapture m_capture;
};

} // namespace matchbench::ui
