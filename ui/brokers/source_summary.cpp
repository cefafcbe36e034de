#include "ui/brokers/source_summary.h"

#include "core/sources/broker_url.h"
#include "core/text/strings.h"
#include "ui/base/text_conversion.h"
#include "ui/messages/message_text.h"

#include <QDir>
#include <QObject>

#include <utility>

namespace matchbench::ui {
namespace {

QString getErrorKindTitle(BrokerErrorKind kind) {
    switch (kind) {
    case BrokerErrorKind::InvalidSettings: return QObject::tr("invalid settings");
    case BrokerErrorKind::ModuleUnavailable: return QObject::tr("module unavailable");
    case BrokerErrorKind::HostNotFound: return QObject::tr("host not found");
    case BrokerErrorKind::ClosedPort: return QObject::tr("port closed");
    case BrokerErrorKind::Timeout: return QObject::tr("timeout");
    case BrokerErrorKind::WrongCredentials: return QObject::tr("credentials refused");
    case BrokerErrorKind::UntrustedCertificate: return QObject::tr("untrusted certificate");
    case BrokerErrorKind::TlsFailure: return QObject::tr("TLS handshake failed");
    case BrokerErrorKind::RefusedSubscription: return QObject::tr("subscription refused");
    case BrokerErrorKind::RefusedPublish: return QObject::tr("publish refused");
    case BrokerErrorKind::ConnectionLost: return QObject::tr("connection lost");
    case BrokerErrorKind::Cancelled: return QObject::tr("cancelled");
    case BrokerErrorKind::Other: break;
    }
    return QObject::tr("failed");
}

std::pair<SourceState, QString> describeConnection(const BrokerStatus& status, bool isRunning) {
    if (status.state == ConnectionState::Failed) {
        return {SourceState::Failed, getErrorKindTitle(status.error.value_or(BrokerError()).kind)};
    }
    if (!isRunning || status.state == ConnectionState::Stopped) {
        return {SourceState::Ended, QObject::tr("disconnected")};
    }
    if (status.state == ConnectionState::Reconnecting) {
        return {SourceState::Interrupted, QObject::tr("reconnecting…")};
    }
    if (status.state == ConnectionState::Connecting) {
        return {SourceState::Pending, QObject::tr("connecting…")};
    }
    return {SourceState::Receiving, status.messagesPerSecond >= 0.05 ? formatRate(status.messagesPerSecond)
                                                                     : QObject::tr("connected")};
}

QString joinNonEmpty(QStringList parts, const QString& separator) {
    parts.removeAll(QString());
    return parts.join(separator);
}

QString describeFormat(const Capture& capture) {
    return capture.detectedFormat.description.empty()
               ? QString()
               : QObject::tr("Read as %1").arg(toQString(capture.detectedFormat.description));
}

void summarizeBroker(const LiveInput& input, SourceSummary& summary) {
    const BrokerSettings& settings = input.getBrokerRequest()->settings;
    const BrokerStatus& status = *input.getLatestSnapshot().brokerStatus;
    const auto [state, stateText] = describeConnection(status, input.isRunning());
    summary.state = state;
    summary.statusText = toQString(getProtocolInfo(settings.protocol).title) + " · " + stateText;
    summary.lossTexts += joinNonEmpty(
        {status.droppedCount > 0 ? QObject::tr("%1 dropped").arg(formatGroupedInteger(status.droppedCount))
                                 : QString(),
         status.gapCount > 0 ? toQString(formatCount(status.gapCount, "gap")) : QString()},
        " · ");
    const auto subscriptions =
        settings.subscriptions.empty() ? getDefaultSubscriptions(settings) : settings.subscriptions;
    summary.details = joinNonEmpty(
        {toQString(formatBrokerUrl(settings)),
         QObject::tr("Subscriptions: %1").arg(toQString(joinStrings(subscriptions, ", "))),
         status.error ? toQString(status.error->message) : QString(),
         status.droppedCount > 0 ? QObject::tr("Dropped messages arrived faster than they could be stored.")
                                 : QString()},
        "\n");
    summary.actionText = input.isRunning() ? QObject::tr("Disconnect") : QObject::tr("Remove");
}

void summarizeFollowedInput(const LiveInput& input, ArrivalTime now, SourceSummary& summary) {
    const Capture& capture = input.getLatestSnapshot().capture;
    const LiveRows& rows = input.getPublishedRows();
    const auto [firstRecentRow, intervalSeconds] = rows.findRateInterval(now);
    QString stateText = firstRecentRow < rows.endRow
                            ? formatRate(static_cast<double>(rows.endRow - firstRecentRow) / intervalSeconds)
                            : QObject::tr("following");
    summary.state = SourceState::Receiving;
    if (!input.isRunning()) {
        summary.state = capture.error ? SourceState::Failed : SourceState::Ended;
        stateText = capture.error ? QObject::tr("failed") : QObject::tr("ended");
    }
    summary.statusText = joinNonEmpty({toQString(capture.detectedFormat.format), stateText}, " · ");
    summary.details =
        joinNonEmpty({input.getPath() == "-" ? input.getTitle() : QDir::toNativeSeparators(input.getPath()),
                      describeFormat(capture), toQString(capture.error.value_or(""))},
                     "\n");
    summary.actionText = input.isRunning() ? QObject::tr("Stop Following") : QObject::tr("Remove");
}

} // namespace

SourceSummary summarizeSource(const SampleSource& source, const Capture& capture, bool isLoading) {
    SourceSummary summary{.title = toQString(source.name),
                          .messageCount = capture.store.size(),
                          .actionText = QObject::tr("Remove")};
    QString stateText;
    if (isLoading || capture.error) {
        summary.state = isLoading ? SourceState::Pending : SourceState::Failed;
        stateText = isLoading ? QObject::tr("loading…") : QObject::tr("failed");
    }
    summary.statusText = joinNonEmpty({toQString(capture.detectedFormat.format), stateText}, " · ");
    summary.details =
        joinNonEmpty({source.path.isEmpty() ? QObject::tr("%1, stored in the workspace").arg(summary.title)
                                            : QDir::toNativeSeparators(source.path),
                      describeFormat(capture), toQString(capture.error.value_or(""))},
                     "\n");
    return summary;
}

SourceSummary summarizeLiveInput(const LiveInput& input, ArrivalTime now) {
    const LiveCapture::Snapshot& snapshot = input.getLatestSnapshot();
    SourceSummary summary{.title = input.getTitle(), .messageCount = snapshot.capture.store.size()};
    input.getBrokerRequest() != nullptr ? summarizeBroker(input, summary)
                                        : summarizeFollowedInput(input, now, summary);
    if (snapshot.droppedCount > 0) {
        summary.lossTexts +=
            QObject::tr("%1 oldest evicted").arg(formatGroupedInteger(snapshot.droppedCount));
    }
    summary.lossTexts.removeAll(QString());
    return summary;
}

} // namespace matchbench::ui
