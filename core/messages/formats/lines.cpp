// "[time] key payload" lines, as mosquitto_sub -v prints them.
#include "core/messages/formats/detection.h"
#include "core/messages/formats/envelope.h"
#include "core/messages/formats/formats.h"
#include "core/messages/formats/key_evidence.h"
#include "core/messages/formats/line_reader.h"
#include "core/messages/formats/line_split.h"
#include "core/messages/formats/line_timestamp.h"
#include "core/messages/line_decorations.h"
#include "core/text/literal.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

struct LineLayout {
    bool hasTimestamps = false;
    bool isTabSeparated = false; // Otherwise a tab after a space may be inside the payload.
    bool isExplicitFormat = false;
    // If false, a line such as "retrying now" is taken for a possible continuation of a payload.
    bool hasFlatKeysWithText = true;
    bool decodesAlternative = false;
};

// Matches a continuation line of pretty-printed JSON whose start was malformed.
bool isJsonFragment(std::string_view line) {
    const std::string_view content = trimWhitespace(line);
    return content.starts_with('}') || content.starts_with(']') || content == "{" || content == "[" ||
           (content.data() != line.data() && (content.starts_with('"') || content.ends_with(',')));
}

bool isKeylessJson(std::string_view body) {
    return body.starts_with('{') || (body.starts_with('[') && readLiteral(body, Syntax::Json, 0));
}

class LinesReader : public LineReader {
public:
    LinesReader(LineLayout layout, const FormatOptions& options)
        : m_layout(layout), m_options(options), m_keylessDecoder(options, {}) {}

    void decode(std::string_view source, Record& record) const override {
        const auto body = stripTimestamp(source, record.time);
        if (!body) {
            record.setError(
                ParseErrorScope::WholeMessage,
                "The line does not start with a timestamp, which the format \"timed-lines\" requires.");
        } else if (isKeylessJson(*body)) {
            m_keylessDecoder.decode(*body, record);
        } else if (isJsonFragment(*body)) {
            record.setError(ParseErrorScope::WholeMessage,
                            "This line is probably part of a preceding malformed JSON value.");
        } else {
            decodeKeyedLine(*body, record);
        }
    }

    std::shared_ptr<const Reader> getAlternativeReader() const override {
        LineLayout layout = m_layout;
        layout.decodesAlternative = true;
        return std::make_shared<LinesReader>(layout, m_options);
    }

protected:
    std::string_view findPayload(std::string_view line) const override {
        std::string_view time;
        const std::string_view body = stripTimestamp(line, time).value_or(line);
        return body.starts_with('{') || body.starts_with('[') ? body : splitLine(body).payload;
    }

private:
    std::optional<std::string_view> stripTimestamp(std::string_view line, std::string_view& time) const {
        if (!m_layout.hasTimestamps) {
            return line;
        }
        const auto timestamped = splitTimestamp(line);
        if (!timestamped || timestamped->rest.empty()) {
            return std::nullopt;
        }
        time = timestamped->time;
        return timestamped->rest;
    }

    // Sets the payload of `record`, and returns the split that gives it.
    LineSplit decodePayload(std::string_view body, Record& record) const {
        // Fast path: the first brace nearly always starts the payload, and simdjson then confirms the split.
        LineSplit split = guessSplit(body);
        const std::string_view guessedPayload = split.payload;
        if (!guessedPayload.empty()) {
            record.setPayload(guessedPayload);
        }
        split.hasJsonPayload =
            record.getPayloadKind() == PayloadKind::Json && contains("{[", split.payload[0]);
        if (!split.hasJsonPayload) {
            split = splitLine(body);
        }
        const bool hasSeveralSpaces =
            contains(split.key, ' ') || (!split.hasJsonPayload && contains(split.payload, ' '));
        if (hasSeveralSpaces && !(split.isTabSeparated && m_layout.isTabSeparated)) {
            const KeySplits splits = resolveSpaces(body, split, m_options.keyEnd);
            split = m_layout.decodesAlternative ? splits.alternative.value_or(splits.preferred)
                                                : splits.preferred;
            record.isAmbiguous = splits.alternative && !m_layout.decodesAlternative;
        }
        if (split.payload.data() != guessedPayload.data() || split.payload == "(null)") {
            record.setPayload(split.payload == "(null)" ? "" : split.payload);
        }
        if (split.isPayloadTruncated) {
            record.setError(ParseErrorScope::Payload, describeJsonError(split.payload));
        }
        return split;
    }

    void decodeKeyedLine(std::string_view body, Record& record) const {
        const LineSplit split = decodePayload(body, record);
        const bool isKeyChecked = !m_layout.isExplicitFormat && m_options.keyEnd == KeyEnd::Detect &&
                                  !m_layout.decodesAlternative && !split.isTabSeparated;
        if (split.key.empty() && !body.starts_with('\t')) {
            record.setError(ParseErrorScope::WholeMessage,
                            "The line starts with a space, so it has no key. It may continue the payload of "
                            "the preceding message.");
        } else if (isKeyChecked && containsLogText(split.key)) {
            record.setError(
                ParseErrorScope::WholeMessage,
                std::format("{} looks like the text of a log, not a key. Describe such lines with a "
                            "line pattern, or choose the format \"lines\" to accept it as a key.",
                            quoteExcerpt(split.key)));
        } else if (isKeyChecked && !m_layout.hasFlatKeysWithText && !split.hasJsonPayload &&
                   record.getPayloadKind() != PayloadKind::Json && split.payload != "(null)" &&
                   !contains(split.key, '/') && !isHierarchicalKey(split.key)) {
            record.setError(
                ParseErrorScope::WholeMessage,
                "This line may continue the payload of the preceding message, because unlike the "
                "other keys its first word has no separator. If it is a message, choose the format "
                "\"lines\".");
        } else {
            record.warning = record.isAmbiguous
                                 ? "the key may end at another space. A rule that matches only "
                                   "the other key gives unknown until you choose the key end."
                                 : "";
            setUtf8Key(split.key, record);
        }
    }

    LineLayout m_layout;
    FormatOptions m_options;
    EnvelopeDecoder m_keylessDecoder;
};

// How strongly a line suggests "key payload".
enum class LineEvidence : std::uint8_t { None, Neutral, FlatKeyWithWord, FlatKey, HierarchicalKey };

LineEvidence classifyLine(std::string_view line) {
    if (isKeylessJson(line)) {
        return LineEvidence::Neutral;
    }
    const LineSplit lineSplit = splitLine(line);
    const LineSplit split = lineSplit.isTabSeparated && isHierarchicalKey(lineSplit.key)
                                ? lineSplit
                                : resolveSpaces(line, lineSplit, KeyEnd::Detect).preferred;
    const std::string_view payload = trimWhitespace(split.payload);
    const std::string_view firstToken = payload.substr(0, payload.find_first_of(" \t"));
    const bool isSingleValue = split.hasJsonPayload || firstToken == payload;
    const bool startsWithOperator =
        !isSingleValue && firstToken.size() <= 3 && (endsWithOperator(firstToken) || firstToken == "-");
    if (payload.empty() || startsWithOperator) {
        return LineEvidence::None;
    }
    if (isHierarchicalKey(split.key)) {
        if (contains(split.key, '/')) {
            const bool isWholeKey =
                !split.hasJsonPayload && !split.isTabSeparated && isSingleValue && continuesKey(payload);
            return isWholeKey ? LineEvidence::None : LineEvidence::HierarchicalKey;
        }
        // "com.example.Client connected to the broker" starts with the name of a logger.
        const char lastSegmentStart = split.key[split.key.rfind('.') + 1];
        const bool isClassName = lastSegmentStart >= 'A' && lastSegmentStart <= 'Z' && split.key[0] >= 'a';
        return isSingleValue || !isClassName ? LineEvidence::HierarchicalKey : LineEvidence::None;
    }
    const bool isUpperCaseLevel = isLogLevel(split.key) && split.key.back() <= 'Z';
    if (split.hasJsonPayload) {
        return isFlatKey(replaceAll(split.key, " ", "")) && !containsLogText(split.key)
                   ? LineEvidence::FlatKey
                   : LineEvidence::None;
    }
    if (!isFlatKey(split.key) || isUpperCaseLevel || !isSingleValue || contains(payload, '/') ||
        contains(":;.,{", payload.back())) {
        return LineEvidence::None;
    }
    return readLiteral(payload, Syntax::Json, 0) || payload == "(null)" ? LineEvidence::FlatKey
                                                                        : LineEvidence::FlatKeyWithWord;
}

struct LineStatistics {
    std::size_t lineCount = 0;
    std::size_t keyedCount = 0;
    std::size_t hierarchicalCount = 0;
    std::size_t neutralCount = 0;
    std::size_t continuationCount = 0;
    std::size_t tabSeparatedCount = 0;
    std::size_t flatWordCount = 0;
};

LineStatistics computeLineStatistics(const std::vector<std::string_view>& lines) {
    LineStatistics statistics{lines.size()};
    // Whether the last message has a payload of prose or markup, which may have more lines.
    bool mayContinue = false;
    for (const std::string_view line : lines) {
        const LineEvidence evidence = classifyLine(line);
        const LineSplit split = splitLine(line);
        statistics.tabSeparatedCount += split.isTabSeparated ? 1 : 0;
        if (evidence == LineEvidence::HierarchicalKey || evidence == LineEvidence::FlatKey) {
            ++statistics.keyedCount;
            statistics.hierarchicalCount += evidence == LineEvidence::HierarchicalKey ? 1 : 0;
            mayContinue = evidence == LineEvidence::HierarchicalKey && !split.hasJsonPayload &&
                          split.payload.find_first_of(" <:") != notFound;
        } else if (mayContinue) {
            ++statistics.continuationCount;
        } else if (evidence == LineEvidence::FlatKeyWithWord) {
            ++statistics.keyedCount;
            ++statistics.flatWordCount;
        } else if (evidence == LineEvidence::Neutral) {
            ++statistics.neutralCount;
        }
    }
    return statistics;
}

bool hasKeyedLines(const LineStatistics& statistics) {
    // A few long payloads are plausible. One key-like line at the top of a log is not evidence.
    constexpr std::size_t maxContinuationsPerMessage = 10;
    const std::size_t explainedCount =
        statistics.keyedCount + statistics.neutralCount +
        std::min(statistics.continuationCount, maxContinuationsPerMessage * statistics.keyedCount);
    // Among JSON values without keys, "hello world" is another payload.
    const std::size_t minKeyedCount = statistics.neutralCount > 0 ? statistics.flatWordCount + 1 : 1;
    return statistics.keyedCount >= minKeyedCount && 2 * explainedCount >= statistics.lineCount;
}

std::vector<std::string_view> getLineBodies(std::string_view sample, bool hasTimestamps) {
    std::vector<std::string_view> lines = getLeadingLines(sample);
    for (std::string_view& line : lines) {
        const auto timestamped = hasTimestamps ? splitTimestamp(line) : std::nullopt;
        line = removeInterruptEcho(timestamped ? timestamped->rest : line);
    }
    return lines;
}

bool isLinesSample(std::string_view sample) {
    const std::vector<std::string_view> lines = getLineBodies(sample, false);
    const LineStatistics statistics = computeLineStatistics(lines);
    // Typed messages may mix bare keys with keys that have a payload.
    const auto isBareKeyOrKeyed = [](std::string_view line) {
        return isBareKey(line) || classifyLine(line) != LineEvidence::None;
    };
    return hasKeyedLines(statistics) || (statistics.keyedCount > statistics.flatWordCount &&
                                         std::ranges::any_of(lines, hasUnambiguousPayload) &&
                                         matchesAtLeastHalfOfLines(sample, isBareKeyOrKeyed));
}

bool isTimedLinesSample(std::string_view sample) {
    if (!matchesAtLeastHalfOfLines(
            sample, [](std::string_view line) { return splitLikelyTimestamp(line).has_value(); })) {
        return false;
    }
    const std::vector<std::string_view> bodies = getLineBodies(sample, true);
    const auto keylessOrBareCount = std::ranges::count_if(bodies, [](std::string_view body) {
        return isKeylessJson(body) || (isHierarchicalKey(body) && isBareKey(body));
    });
    return hasKeyedLines(computeLineStatistics(bodies)) ||
           2 * static_cast<std::size_t>(keylessOrBareCount) >= bodies.size();
}

template <bool HasTimestamps>
DetectedFormatResult createLinesReader(std::string_view sample, const FormatOptions& options,
                                       bool isExplicitFormat) {
    const LineStatistics statistics = computeLineStatistics(getLineBodies(sample, HasTimestamps));
    const LineLayout layout{.hasTimestamps = HasTimestamps,
                            .isTabSeparated = 2 * statistics.tabSeparatedCount > statistics.lineCount,
                            .isExplicitFormat = isExplicitFormat,
                            .hasFlatKeysWithText = statistics.flatWordCount > 0 ||
                                                   2 * statistics.hierarchicalCount <= statistics.keyedCount};
    DetectedFormat detectedFormat{{}, {}, std::make_shared<LinesReader>(layout, options)};
    if (!HasTimestamps && !isExplicitFormat && !matchesAnyLine(sample, hasUnambiguousPayload)) {
        detectedFormat.warnings.push_back(
            {"The first space of each line is assumed to end the key. If the lines are "
             "whole keys, choose the format \"keys\"."});
    }
    return detectedFormat;
}

} // namespace

Format makeLinesFormat() {
    return {"lines", "key and payload lines (mosquitto_sub -v)", isLinesSample, createLinesReader<false>};
}

Format makeTimedLinesFormat() {
    return {"timed-lines", "time, key and payload lines", isTimedLinesSample, createLinesReader<true>};
}

} // namespace matchbench
