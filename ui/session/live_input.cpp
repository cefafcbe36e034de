#include "ui/session/live_input.h"

#include "core/sources/broker_url.h"
#include "core/workspace/file_io.h"
#include "ui/base/text_conversion.h"

#include <QDateTime>
#include <QFileInfo>

#include <algorithm>

namespace matchbench::ui {
namespace {

std::string appendStartTime(const QString& name) {
    return QString("%1 (%2)")
        .arg(name, QDateTime::currentDateTime().toString(Qt::ISODateWithMs))
        .toStdString();
}

LiveGap describeGap(const ConnectionGap& gap) {
    if (!gap.endTime) {
        const auto startSeconds = std::chrono::system_clock::to_time_t(gap.startTime);
        return {gap.nextMessageIndex,
                QObject::tr("Gap: disconnected since %1")
                    .arg(QDateTime::fromSecsSinceEpoch(startSeconds).toString("HH:mm:ss"))};
    }
    return {gap.nextMessageIndex,
            QObject::tr("Gap: disconnected for %1 s")
                .arg(std::chrono::duration<double>(*gap.endTime - gap.startTime).count(), 0, 'f', 1)};
}

} // namespace

QString formatBrokerTitle(const BrokerSettings& settings) {
    return toQString(formatBrokerUrl(settings)).section("://", 1).replace(":@", "@");
}

LiveInput::LiveInput(std::size_t id, const QString& path, const FormatOptions& format,
                     LiveCapture::RetentionLimits retentionLimits)
    : m_id(id), m_title(path == "-" ? QObject::tr("Standard input") : QFileInfo(path).fileName()),
      m_savedName(appendStartTime(m_title)), m_path(path), m_formatOptions(format),
      m_capture(path, format, retentionLimits) {
    publishLatestSnapshot();
}

LiveInput::LiveInput(std::size_t id, const BrokerConnectionRequest& request,
                     LiveCapture::RetentionLimits retentionLimits)
    : m_id(id),
      m_title(request.profileName.isEmpty() ? formatBrokerTitle(request.settings) : request.profileName),
      m_savedName(appendStartTime(toQString(formatBrokerUrl(request.settings)))), m_request(request),
      m_capture(request.settings, retentionLimits, request.maxMessageCount.value_or(SIZE_MAX),
                request.duration) {
    m_latestSnapshot.brokerStatus.emplace();
    publishLatestSnapshot();
}

bool LiveInput::readsFile(const QString& path) const {
    return !m_request && (path == m_path || isSameFile(path, m_path == "-" ? "/dev/stdin" : m_path));
}

void LiveInput::poll(ArrivalTime now) {
    const std::size_t previousCount = m_latestSnapshot.getReceivedCount();
    m_latestSnapshot = m_capture.getSnapshot();
    if (m_latestSnapshot.getReceivedCount() > previousCount) {
        recordBatch(previousCount, now);
    }
}

void LiveInput::recordBatch(std::size_t firstOffset, ArrivalTime time) {
    constexpr std::size_t maxBatchCount = 16'384;
    m_batches.push_back({firstOffset, time});
    const auto firstRetained = std::prev(
        std::ranges::upper_bound(m_batches, m_latestSnapshot.droppedCount, {}, &ArrivalBatch::firstOffset));
    m_batches.erase(m_batches.begin(), firstRetained);
    // Each publication copies the batches, so the resolution of the older half is halved at the limit.
    if (m_batches.size() > maxBatchCount) {
        for (std::size_t i = 0; i < maxBatchCount / 4; ++i) {
            m_batches[i] = m_batches[2 * i];
        }
        m_batches.erase(m_batches.begin() + maxBatchCount / 4, m_batches.begin() + maxBatchCount / 2);
    }
}

bool LiveInput::publishLatestSnapshot() {
    const Capture& capture = m_latestSnapshot.capture;
    const bool hasNewGaps =
        m_latestSnapshot.brokerStatus && m_latestSnapshot.brokerStatus->gaps != m_publishedGaps;
    if (m_publishedRows.batches && !hasNewGaps &&
        m_latestSnapshot.getReceivedCount() == m_publishedRows.evictedCount + m_publishedRows.endRow &&
        capture.detectedFormat.reader == m_publishedCapture.detectedFormat.reader &&
        capture.detectedFormat.warnings.size() == m_publishedCapture.detectedFormat.warnings.size()) {
        return false;
    }
    std::vector<LiveGap> gaps = std::move(m_publishedRows.gaps);
    if (hasNewGaps) {
        m_publishedGaps = m_latestSnapshot.brokerStatus->gaps;
        gaps.resize(m_publishedGaps.size());
        std::ranges::transform(m_publishedGaps, gaps.begin(), describeGap);
    }
    m_publishedCapture = capture;
    m_publishedRows = {.inputId = m_id,
                       .endRow = capture.store.size(),
                       .evictedCount = m_latestSnapshot.droppedCount,
                       .startTime = m_startTime,
                       .batches = std::make_shared<const std::vector<ArrivalBatch>>(m_batches),
                       .gaps = std::move(gaps)};
    return true;
}

void LiveInput::requestStop() {
    m_isStopRequested = true;
    m_capture.requestStop();
}

std::optional<LiveSource> LiveInput::getLiveSource() const {
    LiveCapture::Snapshot snapshot = m_capture.getSnapshot();
    if (snapshot.capture.store.size() == 0) {
        return std::nullopt;
    }
    const std::size_t receivedCount = snapshot.getReceivedCount();
    return LiveSource{m_savedName, m_path, m_formatOptions, std::move(snapshot.capture), receivedCount};
}

} // namespace matchbench::ui
