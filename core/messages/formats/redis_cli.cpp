// redis-cli transcripts of HGETALL and GET. Each hash is a message whose payload is an object of strings.
#include "core/messages/block_builder.h"
#include "core/messages/command_line.h"
#include "core/messages/credentials.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/messages/formats/transcript.h"
#include "core/messages/redis_arguments.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <expected>
#include <format>

namespace matchbench {
namespace {

// Returns the Redis command of a shell line such as "$ redis-cli -p 6390 hgetall bike:7", if it is one that
// is read.
std::optional<std::string_view> extractOneShotCommand(std::string_view line) {
    const std::size_t programOffset = line.find("-cli ");
    if (programOffset == notFound || !findShellCommand(line) ||
        findClientFamily(line.substr(0, programOffset + 4).substr(line.rfind(' ', programOffset) + 1)) !=
            ClientFamily::Redis) {
        return std::nullopt;
    }
    const std::string lowerCaseLine = toLowerCase(line);
    const std::size_t offset =
        std::min(lowerCaseLine.find(" hgetall ", programOffset), lowerCaseLine.find(" get ", programOffset));
    return offset == notFound ? std::nullopt : std::optional(trimWhitespace(line.substr(offset)));
}

// Returns the text after a prompt such as "127.0.0.1:6379[2]> " or "redis> ", or nullopt if `line` has none.
std::optional<std::string_view> extractCommand(std::string_view line) {
    const std::string_view prompt = line.substr(0, line.find(' '));
    const bool isPrompt =
        prompt.ends_with('>') && (contains(prompt, ':') || prompt.starts_with("redis") || prompt == ">");
    if (const auto command = extractOneShotCommand(line)) {
        return command;
    }
    return isPrompt ? std::optional(trimWhitespace(line.substr(prompt.size()))) : std::nullopt;
}

bool isReadCommand(std::string_view line) {
    const std::string command = toLowerCase(extractCommand(line).value_or("").substr(0, 8));
    return command == "hgetall " || command.starts_with("get ");
}

void decodeGetReply(std::string_view reply, Record& record) {
    std::size_t offset = 0;
    auto value = reply.starts_with('"') ? parseQuotedString(reply, offset) : std::nullopt;
    if (value) {
        record.buffers[1] = std::move(*value);
        record.setPayload(record.buffers[1]);
    } else if (reply != "(nil)") {
        record.setError(ParseErrorScope::Payload,
                        "The reply is not a quoted string: " + escapeAndTruncate(redactRedisCommands(reply)));
    }
}

// Parses lines such as `1) "field"` and `1# "field" => "value"` into alternating fields and values.
std::expected<std::vector<std::string>, std::string> parseHgetallReply(std::string_view reply) {
    std::vector<std::string> items;
    for (std::size_t offset = 0; offset < reply.size();) {
        const Line line = getLineAt(reply, offset);
        offset = line.nextOffset;
        const std::string_view content = trimWhitespace(line.text);
        if (content.empty() || content.starts_with("(empty ")) {
            continue;
        }
        std::size_t quoteOffset = content.find('"');
        for (bool hasMoreItems = true; hasMoreItems;) {
            auto item = isDigit(content[0]) && quoteOffset != notFound
                            ? parseQuotedString(content, quoteOffset)
                            : std::nullopt;
            if (!item) {
                return std::unexpected("The reply is not a list of fields and values: " +
                                       escapeAndTruncate(redactRedisCommands(content)));
            }
            if (!isUtf8(*item)) {
                return std::unexpected("A field or value is not UTF-8, so the hash cannot be a JSON object.");
            }
            items.push_back(std::move(*item));
            hasMoreItems = content.substr(quoteOffset).starts_with(" => \"");
            quoteOffset += 4;
        }
    }
    if (items.size() % 2 != 0) {
        return std::unexpected(std::format("The reply is truncated: its last field, {}, has no value.",
                                           quoteExcerpt(items.back())));
    }
    return items;
}

class RedisCliReader : public TranscriptReader {
public:
    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override {
        const Line line = getLineAt(text, offset);
        const bool isEmptyPrompt = extractCommand(line.text) == "" && (line.isTerminated || atEnd);
        return isEmptyPrompt ? line.nextOffset : TranscriptReader::readNext(text, offset, atEnd, builder);
    }

    void decode(std::string_view source, Record& record) const override {
        const Line heading = getLineAt(source, 0);
        const auto arguments =
            isReadCommand(heading.text) ? splitRedisArguments(*extractCommand(heading.text)) : std::nullopt;
        if (!arguments || arguments->size() != 2 || !isUtf8(arguments->back())) {
            record.setError(ParseErrorScope::WholeMessage,
                            "Only HGETALL and GET with one key are read as messages.");
            return;
        }
        record.buffers.assign(2, arguments->back());
        record.key = record.buffers[0];
        if (toLowerCase(arguments->front()) == "get") {
            decodeGetReply(trimWhitespace(source.substr(heading.nextOffset)), record);
            return;
        }
        const auto items = parseHgetallReply(source.substr(heading.nextOffset));
        if (!items) {
            record.setError(ParseErrorScope::Payload, items.error());
            return;
        }
        JsonObject hash;
        for (std::size_t i = 0; i < items->size(); i += 2) {
            hash.add((*items)[i], (*items)[i + 1]);
        }
        record.buffers[1] = hash.getText();
        record.setPayload(record.buffers[1]);
    }

protected:
    bool isHeading(std::string_view line) const override { return extractCommand(line).has_value(); }
    bool isComplete(std::string_view /*source*/) const override { return false; }
    bool endsAtStatusLine() const override { return true; }
};

} // namespace

Format makeRedisCliFormat() {
    return {"redis-cli", "redis-cli HGETALL or GET output",
            [](std::string_view sample) {
                return std::ranges::any_of(splitString(sample.substr(0, 32768), '\n'), isReadCommand);
            },
            [](std::string_view, const FormatOptions&, bool) -> DetectedFormatResult {
                return DetectedFormat{{}, {}, std::make_shared<RedisCliReader>()};
            }};
}

} // namespace matchbench
