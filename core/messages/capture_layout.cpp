#include "core/messages/capture_layout.h"

#include "core/messages/formats/detection.h"
#include "core/messages/formats/line_split.h"
#include "core/messages/logs/log_format.h"
#include "core/messages/message_csv.h"
#include "core/text/json_writer.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

using LayoutResult = std::expected<CaptureLayout, std::string>;

LayoutResult detectWithDecorations(std::string_view sample, LineDecorations decorations,
                                   const FormatOptions& options) {
    const std::string undecorated = decorations.isEmpty() ? "" : decorations.removeFrom(sample);
    return detectFormat(decorations.isEmpty() ? sample : undecorated, options)
        .transform(
            [&](DetectedFormat format) { return CaptureLayout{std::move(decorations), std::move(format)}; });
}

std::string_view getFormatId(const LayoutResult& layout) {
    return layout ? std::string_view(layout->detectedFormat.format) : unknownFormatId;
}

std::optional<LogKind> findLogKind(std::string_view formatId) {
    const auto format = std::ranges::find(getLogFormats(), formatId, &LogFormat::id);
    return format == getLogFormats().end() ? std::nullopt : std::optional(format->kind);
}

// Whether the format has a variant with a time at the start of each line.
bool acceptsLeadingTime(std::string_view formatId) {
    return formatId == "lines" || formatId == "keys" || formatId == "json" || formatId == "kafka" ||
           formatId == "timed-lines" || formatId == "nats-example" ||
           findLogKind(formatId) == LogKind::MessageList;
}

LayoutResult detectPrefixedFormat(std::string_view sample, const LineDecorations& escapesOnly,
                                  const FormatOptions& options) {
    const std::string text = escapesOnly.removeFrom(sample);
    LineDecorations decorations{escapesOnly.hasEscapeSequences, findPrefixParts(text)};
    LayoutResult plain = detectWithDecorations(sample, escapesOnly, options);
    const bool isTimeOnly = decorations.prefixParts == std::vector{PrefixPart::Time};
    const bool isExplicitFormat = !options.format.empty();
    const bool isForcedLineFormat = options.format == "lines" || options.format == "keys";
    if (decorations.prefixParts.empty() || (isTimeOnly && options.format == "timed-lines") ||
        getFormatId(plain) == "csv" ||
        ((isTimeOnly || decorations.prefixParts[0] == PrefixPart::Indent) && isForcedLineFormat)) {
        return plain;
    }
    LayoutResult stripped = detectWithDecorations(sample, decorations, options);
    const std::string_view formatId = getFormatId(stripped);
    // The patterns of an event log allow any prefix.
    if (formatId == unknownFormatId || findLogKind(formatId) == LogKind::EventLog) {
        return plain;
    }
    // After a log level, a dotted word that prose follows is the name of a logger.
    if (!isExplicitFormat && (formatId == "lines" || formatId == "kafka") &&
        std::ranges::contains(decorations.prefixParts, PrefixPart::LogLevel) &&
        !matchesAtLeastHalfOfLines(decorations.removeFrom(sample), [](std::string_view line) {
            const LineSplit split = splitLine(line);
            if (split.isTabSeparated && contains(split.key, ':')) {
                return false; // A source location.
            }
            return contains(split.key, '/') ||
                   !contains(split.hasJsonPayload ? split.key : split.payload, ' ');
        })) {
        return plain;
    }
    if (options.format == "timed-lines") {
        decorations.keepsTime = true;
        return detectWithDecorations(sample, decorations, options);
    }
    // A time that is kept must not end up inside a payload.
    const std::size_t braceOffset = std::min(text.find("{\n"), text.find("{\r\n"));
    const bool hasTimeInsideJson =
        braceOffset != notFound &&
        !findLeadingTime(getLineAt(text, text.find('\n', braceOffset) + 1).text).empty();
    const bool hasKafkaColumns = contains(text, "}\t") || contains(text, "Time:") ||
                                 contains(text, "Partition:") || contains(text, "NO_HEADERS");
    if (std::ranges::contains(decorations.prefixParts, PrefixPart::Time) && acceptsLeadingTime(formatId) &&
        !hasKafkaColumns && !hasTimeInsideJson) {
        decorations.keepsTime = true;
        LayoutResult timed =
            isTimeOnly ? std::move(plain) : detectWithDecorations(sample, decorations, options);
        const std::string_view timedId = getFormatId(timed);
        if (timedId == "timed-lines" ? !findLogKind(formatId)
                                     : timedId == formatId && (findLogKind(formatId) || !isExplicitFormat)) {
            return timed;
        }
    }
    return stripped;
}

// Returns the member names of the first JSON objects of `sample`.
std::vector<std::string> findMemberNames(std::string_view sample) {
    constexpr std::size_t maxObjectCount = 20;
    std::vector<std::string> names;
    std::size_t offset = sample.find('{');
    for (std::size_t i = 0; i < maxObjectCount && offset != notFound; ++i) {
        const auto object = readLiteralAt(sample, offset, Syntax::Json, 1);
        for (std::size_t j = 0; object && j < object->items.size(); j += 2) {
            names.push_back(object->items[j].text);
        }
        offset =
            sample.find('{', std::max(object ? object->span.end : object.error().span.begin, offset + 1));
    }
    removeDuplicates(names);
    return names;
}

std::optional<std::string> findKeyFieldError(std::string_view sample, const DetectedFormat& format,
                                             const std::string& keyField) {
    if (keyField.empty() || format.format == "csv" || getLeadingLines(sample).empty()) {
        return std::nullopt;
    }
    const bool isJson = format.format == "json" || format.format == "json-array";
    if (!isJson &&
        !((format.format == "lines" || format.format == "timed-lines") &&
          contains(sample, quoteJsonString(keyField)) &&
          (format.format == "timed-lines" || contains(sample, "\n{") || sample.starts_with('{')))) {
        return std::format(
            "The key field {} does not apply, because the input was read as {}, which has no fields.",
            quoteExcerpt(keyField), format.description);
    }
    const std::vector<std::string> names = findMemberNames(sample);
    // A member that the first objects lack may be in a later one.
    const std::size_t firstOccurrence = sample.find(quoteJsonString(keyField));
    const bool isInLaterObject =
        firstOccurrence != notFound && std::ranges::count(sample.substr(0, firstOccurrence), '}') > 20;
    if (std::ranges::contains(names, keyField) || isInLaterObject) {
        return std::nullopt;
    }
    return std::format("The messages have no top-level field called {}. Their fields are: {}.",
                       quoteExcerpt(keyField),
                       names.empty() ? "none" : escapeAndTruncate(joinStrings(names, ", "), 400));
}

} // namespace

LayoutResult detectCaptureLayout(std::string_view sample, const FormatOptions& options) {
    FormatOptions effectiveOptions = options;
    // The header of an export is decisive, because its cells may contain lines of any other format.
    if (options.format.empty() && startsWithMessageCsvHeader(sample)) {
        effectiveOptions.format = "csv";
    }
    const LineDecorations escapesOnly{effectiveOptions.format != "csv" && hasTerminalEscapeSequences(sample)};
    // A line pattern describes the lines as the user sees them, with their prefixes.
    LayoutResult layout = options.linePattern.empty()
                              ? detectPrefixedFormat(sample, escapesOnly, effectiveOptions)
                              : detectWithDecorations(sample, escapesOnly, options);
    if (!layout) {
        return layout;
    }
    DetectedFormat& format = layout->detectedFormat;
    if (format.format == unknownFormatId) {
        layout->optionError = format.warnings.front().text;
        format.warnings.clear(); // Each row already names the cause.
    } else if (const auto error = findKeyFieldError(sample, format, options.keyField)) {
        layout->optionError = error;
        format.warnings.push_back({*error});
    }
    if (!layout->decorations.prefixParts.empty()) {
        format.description += ", after a log prefix";
    }
    return layout;
}

bool isDetectionFinal(std::string_view sample, const FormatOptions& options) {
    constexpr std::ptrdiff_t maxUnrecognizedLineCount = 50;
    sample = sample.substr(0, sample.rfind('\n') + 1);
    if (!containsMessage(sample) && !contains(sample, " received PUBLISH (")) {
        return false;
    }
    // A program often starts with a banner, whose lines identify no format.
    const LayoutResult layout = detectCaptureLayout(sample, options);
    return !layout || getFormatId(layout) != unknownFormatId ||
           std::ranges::count(sample, '\n') > maxUnrecognizedLineCount;
}

} // namespace matchbench
