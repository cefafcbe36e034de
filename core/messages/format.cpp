#include "core/messages/format.h"

#include "core/messages/formats/formats.h"
#include "core/messages/logs/log_format.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <format>

namespace matchbench {

std::span<const Format> getFormats() {
    static const std::vector<Format> allFormats = [] {
        std::vector formats{makeZSubFormat(),     makeNatsSubFormat(),
                            makeRedisCliFormat(), makeMosquittoSubDebugFormat(),
                            makeMqttxFormat(),    makePayloadsFormat()};
        const auto appendLogFormats = [&](LogKind kind) {
            for (const LogFormat& format : getLogFormats()) {
                if (format.kind == kind) {
                    formats.push_back(makeLogFormat(format));
                }
            }
        };
        appendLogFormats(LogKind::ClientOutput);
        formats.append_range(std::array{makeJsonArrayFormat(), makeJsonFormat(), makeCsvFormat()});
        appendLogFormats(LogKind::MessageList);
        formats.append_range(
            std::array{makeTimedLinesFormat(), makeKafkaFormat(), makeLinesFormat(), makeKeysFormat()});
        appendLogFormats(LogKind::EventLog);
        return formats;
    }();
    return allFormats;
}

DetectedFormatResult detectFormat(std::string_view sample, const FormatOptions& options) {
    if (!options.linePattern.empty()) {
        return createLinePatternReader(options.linePattern);
    }
    const bool isExplicitFormat = !options.format.empty();
    if (const auto error = isExplicitFormat ? std::nullopt : findUnsupportedContentError(sample)) {
        return std::unexpected(*error);
    }
    // A JSON key, a tab and a JSON value would otherwise be two JSON messages.
    const std::string_view formatId =
        !isExplicitFormat && isDecisiveKafkaSample(sample) ? "kafka" : std::string_view(options.format);
    const auto format = std::ranges::find_if(getFormats(), [&](const Format& candidate) {
        return formatId.empty() ? candidate.matchesSample(sample) : candidate.id == formatId;
    });
    if (format == getFormats().end() && !isExplicitFormat) {
        return makeUnknownFormat(sample);
    }
    if (format == getFormats().end()) {
        return std::unexpected(
            std::format("There is no message format called {}.", quoteExcerpt(options.format)));
    }
    DetectedFormatResult detectedFormat = format->createReader(sample, options, isExplicitFormat);
    if (detectedFormat) {
        detectedFormat->format = format->id;
        if (detectedFormat->description.empty()) {
            detectedFormat->description = format->title;
        }
    }
    return detectedFormat;
}

} // namespace matchbench
