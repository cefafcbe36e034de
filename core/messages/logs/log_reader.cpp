#include "core/messages/block_builder.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/key_evidence.h"
#include "core/messages/formats/line_reader.h"
#include "core/messages/formats/line_timestamp.h"
#include "core/messages/formats/transcript.h"
#include "core/messages/line_decorations.h"
#include "core/messages/logs/line_regex.h"
#include "core/messages/logs/log_format.h"
#include "core/text/diagnostic.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <charconv>
#include <format>

namespace matchbench {
namespace {

constexpr std::string_view skippedLineWarning = "skipped, because it records no message.";
constexpr std::string_view unmatchedLineWarning = "skipped, because the line pattern does not match it.";

struct CompiledPattern {
    CompiledPattern(const LogPattern& source, LineRegex compiledRegex)
        : marker(source.marker), lineCount(source.lineCount), startsAtMarker(source.startsAtMarker),
          regex(std::move(compiledRegex)) {
        for (const LineRegex::NamedGroup& group : regex.getNamedGroups()) {
            if (group.name == "key") {
                keyGroup = group.index;
            } else if (group.name == "payload") {
                payloadGroup = group.index;
            } else if (group.name == "time") {
                timeGroup = group.index;
            } else if (group.name == "truncated" && !marker.empty()) {
                truncatedGroup = group.index;
            } else if (group.name == "size" && !marker.empty()) {
                sizeGroup = group.index;
            } else {
                metadataGroups.push_back(group);
            }
        }
    }

    std::string_view marker;
    std::size_t lineCount;
    bool startsAtMarker;
    LineRegex regex;
    std::size_t keyGroup = notFound;
    std::size_t payloadGroup = notFound;
    std::size_t timeGroup = notFound;
    std::size_t truncatedGroup = notFound;
    std::size_t sizeGroup = notFound;
    std::vector<LineRegex::NamedGroup> metadataGroups;
};

class LogReader : public Reader {
public:
    LogReader(const LogFormat& format, std::vector<CompiledPattern> patterns)
        : m_format(format), m_patterns(std::move(patterns)) {
        if (!format.skipRegex.empty()) {
            m_skipRegex = LineRegex::compile(format.skipRegex).value();
        }
    }

    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override {
        const Line line = getLineAt(text, offset);
        if (!line.isTerminated && !atEnd) {
            return offset;
        }
        // A user's pattern may match anything, including a command line with a password.
        if ((isUserPattern() || m_format.isKeyChecked) && skipNonMessageLine(line.text, builder)) {
            return line.nextOffset;
        }
        bool hasMarker = false;
        for (const CompiledPattern& pattern : m_patterns) {
            if (!contains(line.text, pattern.marker)) {
                continue;
            }
            hasMarker = true;
            Line lastLine = line;
            for (std::size_t i = 1; i < pattern.lineCount; ++i) {
                lastLine = getLineAt(text, lastLine.nextOffset);
            }
            if (!lastLine.isTerminated && !atEnd) {
                return offset;
            }
            const std::string_view source =
                Span{offset, computeSpan(lastLine.text, text).end}.getSubstring(text);
            if (pattern.keyGroup == notFound && pattern.payloadGroup == notFound &&
                pattern.regex.search(source)) {
                builder.addWarning(source, skippedLineWarning);
                return lastLine.nextOffset;
            }
            if (pattern.lineCount == 1 ? builder.addIfWellFormed(line) : builder.addIfWellFormed(source)) {
                return lastLine.nextOffset;
            }
            if (const ParsedSource parsed = parseSource(source);
                parsed.match.status != LineRegex::MatchStatus::NoMatch) {
                const auto truncatedPayload = parsed.match.getGroup(parsed.pattern->truncatedGroup);
                const std::string_view payload =
                    truncatedPayload ? *truncatedPayload
                                     : parsed.match.getGroup(parsed.pattern->payloadGroup).value_or("");
                return addContinuedMessage(text, offset, lastLine, payload, truncatedPayload ? 1 : 0, atEnd,
                                           builder);
            }
        }
        addOtherLine(line.text, hasMarker, builder);
        return line.nextOffset;
    }

    void decode(std::string_view source, Record& record) const override {
        const ParsedSource parsed = parseSource(source);
        if (parsed.match.status == LineRegex::MatchStatus::LimitExceeded) {
            record.setError(ParseErrorScope::WholeMessage,
                            "The line pattern exceeded its backtracking limit on this line. Simplify it.");
        } else if (!parsed.match) {
            record.setError(ParseErrorScope::WholeMessage, "No pattern");
        } else {
            record.time = parsed.match.getGroup(parsed.pattern->timeGroup).value_or(parsed.time);
            if (record.time.empty() && m_format.kind == LogKind::EventLog) {
                record.time = findLeadingTime(source);
            }
            decodeGroups(*parsed.pattern, parsed.match, record);
        }
    }

    // Whether `line` is a message with a hierarchical key, or a line that the format skips.
    bool isEvidence(std::string_view line) const {
        const ParsedSource parsed = parseSource(line);
        if (!parsed.match) {
            return m_skipRegex && m_skipRegex->search(line);
        }
        const std::string_view key = parsed.match.getGroup(parsed.pattern->keyGroup).value_or("");
        // "a/log error: text" is a key and a payload, so a space must be followed by a separator.
        return !m_format.isKeyChecked ||
               (contains(key, '/') && isHierarchicalKey(key) && !contains(key.substr(key.rfind('/')), ' ') &&
                !containsLogText(std::string(key) + ":x"));
    }

private:
    struct ParsedSource {
        const CompiledPattern* pattern = nullptr;
        LineRegex::Match match;
        std::string_view time;
    };

    bool isUserPattern() const { return m_format.id == linePatternFormatId; }

    ParsedSource parseSource(std::string_view source) const {
        ParsedSource parsed;
        if (const auto timestamped =
                m_format.kind == LogKind::EventLog ? std::nullopt : splitTimestamp(source)) {
            parsed.time = timestamped->time;
            source = timestamped->rest;
        }
        const std::string_view firstLine = source.substr(0, source.find('\n'));
        for (const CompiledPattern& pattern : m_patterns) {
            const std::size_t markerOffset = firstLine.find(pattern.marker);
            if (markerOffset == notFound) {
                continue;
            }
            parsed.pattern = &pattern;
            parsed.match = pattern.regex.search(source.substr(pattern.startsAtMarker ? markerOffset : 0));
            if (parsed.match.status != LineRegex::MatchStatus::NoMatch) {
                break;
            }
        }
        return parsed;
    }

    void addOtherLine(std::string_view line, bool hasMarker, BlockBuilder& builder) const {
        const bool skipsAnyLine = !m_skipRegex && m_format.kind != LogKind::MessageList;
        if (trimWhitespace(line).empty()) {
            return;
        }
        if (isUserPattern()) {
            builder.addWarning(line, unmatchedLineWarning);
        } else if ((skipsAnyLine && !hasMarker) || (m_skipRegex && m_skipRegex->search(line))) {
            builder.addWarning(line, skippedLineWarning);
        } else if (!skipNonMessageLine(line, builder)) {
            builder.addMalformedMessage(
                line, std::format("This line is incomplete, or is not a message of the format \"{}\".",
                                  m_format.id));
        }
    }

    // The result is a view into `text` or into record.buffers[bufferIndex].
    std::string_view unescapeGroup(std::string_view text, std::size_t bufferIndex, Record& record) const {
        if (!m_format.hasEscapedGroups || text.size() < 2 || !text.starts_with('"')) {
            return text;
        }
        if (!contains(text, '\\')) {
            return text.substr(1, text.size() - 2);
        }
        std::size_t offset = 0;
        record.buffers[bufferIndex] = parseQuotedString(text, offset).value_or(std::string(text));
        return record.buffers[bufferIndex];
    }

    void decodeGroups(const CompiledPattern& pattern, const LineRegex::Match& match, Record& record) const {
        record.buffers.resize(3);
        for (const LineRegex::NamedGroup& group : pattern.metadataGroups) {
            if (const auto value = match.getGroup(group.index)) {
                record.metadata.emplace_back(group.name, *value);
            }
        }
        const auto key = match.getGroup(pattern.keyGroup);
        if (const auto payload = match.getGroup(pattern.payloadGroup)) {
            setLinePayload(unescapeGroup(*payload, 1, record), record);
        } else if (match.getGroup(pattern.truncatedGroup)) {
            record.setError(ParseErrorScope::Payload,
                            "The payload is truncated: its closing quote is missing.");
        } else {
            record.omittedPart = OmittedPart::Payload;
        }
        if (const auto sizeText = match.getGroup(pattern.sizeGroup)) {
            checkPayloadSize(*sizeText, record);
        }
        if (!key && record.omittedPart == OmittedPart::Payload) {
            record.setError(ParseErrorScope::WholeMessage,
                            "The line pattern captured neither a key nor a payload.");
        } else if (!key) {
            record.omittedPart = OmittedPart::Key;
        } else if (m_format.isKeyChecked && containsLogText(*key)) {
            record.setError(ParseErrorScope::WholeMessage,
                            std::format("{} looks like the text of a log, not a key.", quoteExcerpt(*key)));
        } else {
            setUtf8Key(unescapeGroup(*key, 0, record), record);
        }
        if (m_format.adjustRecord != nullptr && record.errorScope != ParseErrorScope::WholeMessage) {
            m_format.adjustRecord(record);
        }
    }

    // A log may shorten a payload, or print a binary one lossily.
    static void checkPayloadSize(std::string_view sizeText, Record& record) {
        std::size_t size = 0;
        std::from_chars(sizeText.data(), sizeText.data() + sizeText.size(), size);
        const bool isComplete = size == record.getPayload().size();
        if (!isComplete) {
            record.setPayload({});
            record.errorScope = ParseErrorScope::None;
            record.errorMessage.clear();
            record.metadata.emplace_back("size", sizeText);
        }
        record.omittedPart = isComplete ? OmittedPart::None : OmittedPart::Payload;
    }

    const LogFormat& m_format;
    std::vector<CompiledPattern> m_patterns;
    std::optional<LineRegex> m_skipRegex;
};

std::shared_ptr<const LogReader> compileLogFormat(const LogFormat& format) {
    std::vector<CompiledPattern> patterns;
    patterns.reserve(format.patterns.size());
    for (const LogPattern& pattern : format.patterns) {
        patterns.emplace_back(pattern, LineRegex::compile(pattern.regex).value());
    }
    return std::make_shared<const LogReader>(format, std::move(patterns));
}

bool matchesLogSample(const LogFormat& format, std::string_view sample) {
    constexpr std::size_t maxSearchedBytes = 16384;
    // Compiling the patterns of every format would slow the start.
    if (format.kind != LogKind::EventLog &&
        std::ranges::none_of(format.patterns, [&](const LogPattern& pattern) {
            return contains(sample.substr(0, maxSearchedBytes), pattern.marker);
        })) {
        return false;
    }
    if (!format.signatureRegex.empty()) {
        const LineRegex signature = LineRegex::compile(format.signatureRegex).value();
        sample = format.kind == LogKind::EventLog ? sample : sample.substr(0, maxSearchedBytes);
        for (std::size_t offset = 0; offset < sample.size();) {
            const Line line = getLineAt(sample, offset);
            const bool isMultiline = format.signatureRegex.contains("\\n");
            if (signature.search(isMultiline ? sample.substr(offset) : line.text)) {
                return true;
            }
            offset = line.nextOffset;
        }
        return false;
    }
    const std::shared_ptr<const LogReader> reader = compileLogFormat(format);
    return matchesAtLeastHalfOfLines(sample, [&](std::string_view line) { return reader->isEvidence(line); });
}

} // namespace

std::shared_ptr<const Reader> createLogReader(const LogFormat& format) {
    return compileLogFormat(format);
}

Format makeLogFormat(const LogFormat& format) {
    return {format.id, format.title,
            [&format](std::string_view sample) { return matchesLogSample(format, sample); },
            [&format](std::string_view, const FormatOptions&, bool) -> DetectedFormatResult {
                return DetectedFormat{.reader = createLogReader(format),
                                      .emptyInputError = std::string(format.emptyInputError)};
            }};
}

DetectedFormatResult createLinePatternReader(std::string_view linePattern) {
    static const LogFormat format{.id = linePatternFormatId, .kind = LogKind::EventLog};
    auto regex = LineRegex::compile(linePattern);
    if (!regex) {
        return std::unexpected(std::format("The line pattern is invalid: {}.", regex.error()));
    }
    std::vector<CompiledPattern> patterns{CompiledPattern({}, std::move(*regex))};
    if (patterns[0].keyGroup == notFound && patterns[0].payloadGroup == notFound) {
        return std::unexpected("The line pattern needs a group named key or payload, as in (?<key>\\S+).");
    }
    return DetectedFormat{.format = std::string(linePatternFormatId),
                          .description = "lines of a pattern",
                          .reader = std::make_shared<LogReader>(format, std::move(patterns)),
                          .emptyInputError = "The line pattern matches no line."};
}

} // namespace matchbench
