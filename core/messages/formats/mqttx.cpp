// mqttx sub. Newer versions print "topic: T, qos: 0" and the payload below it, older ones a line each for
// "topic:", "qos:", "retain:" and "payload:". Either may follow "[date] [time] › ".
#include "core/messages/block_builder.h"
#include "core/messages/formats/detection.h"
#include "core/messages/formats/formats.h"
#include "core/messages/formats/line_reader.h"
#include "core/messages/formats/transcript.h"
#include "core/text/diagnostic.h"
#include "core/text/literal.h"

namespace matchbench {
namespace {

constexpr std::string_view mqttxTopicLabel = "topic: ";
constexpr std::string_view mqttxPayloadLabel = "payload: ";
constexpr std::string_view mqttxQosLabel = ", qos: ";

// Removes "[date] [time] › " from `line`, and returns the text inside the outer brackets.
std::string_view takeMqttxTime(std::string_view& line) {
    constexpr std::size_t maxPrefixSize = 50;
    for (const std::string_view arrow : {"] › ", "] » "}) {
        const std::size_t end = line.starts_with('[') ? line.substr(0, maxPrefixSize).find(arrow) : notFound;
        if (end != notFound) {
            const std::string_view time = line.substr(1, end - 1);
            line.remove_prefix(end + arrow.size());
            return time;
        }
    }
    return {};
}

bool isMqttxHeading(std::string_view line) {
    const bool hasTime = !takeMqttxTime(line).empty();
    return (line.starts_with(mqttxTopicLabel) && (hasTime || contains(line, mqttxQosLabel))) ||
           line.starts_with("mqtt-packet: ") || (hasTime && line.starts_with(mqttxPayloadLabel));
}

// Parses "qos: 0, size: 12B, retain: true". User properties, which come last, are kept as text.
void decodeMqttxProperties(std::string_view properties, Record& record) {
    for (std::size_t colonOffset = properties.find(": "); colonOffset != notFound;
         colonOffset = properties.find(": ")) {
        const std::string_view name = properties.substr(0, colonOffset);
        const std::size_t end = name == "userProperties" ? notFound : properties.find(", ", colonOffset);
        record.metadata.emplace_back(name, properties.substr(0, end).substr(colonOffset + 2));
        properties.remove_prefix(end == notFound ? properties.size() : end + 2);
    }
}

class MqttxReader : public TranscriptReader {
public:
    void decode(std::string_view source, Record& record) const override {
        Line line = getLineAt(source, 0);
        if (const std::string_view time = takeMqttxTime(line.text); !time.empty()) {
            record.buffers.assign(1, replaceAll(time, "] [", " "));
            record.time = record.buffers[0];
        }
        // The dump of --verbose ends with "}" at the start of a line.
        if (line.text.starts_with("mqtt-packet: ")) {
            const std::size_t dumpEnd = source.find("\n}");
            line = getLineAt(source, std::min(source.find(mqttxTopicLabel, dumpEnd), source.size()));
        }
        if (line.text.starts_with(mqttxTopicLabel) && contains(line.text, mqttxQosLabel)) {
            decodeCurrentLayout(source, line, record);
        } else {
            decodeLabelledLines(source, line, record);
        }
    }

protected:
    bool isHeading(std::string_view line) const override { return isMqttxHeading(line); }
    bool isComplete(std::string_view source) const override {
        const std::string_view content = trimWhitespace(source);
        return contains(content, '\n') && (source.ends_with("\n\n") || source.ends_with("\n\r\n"));
    }
    bool endsAtStatusLine() const override { return true; }

private:
    static void decodeCurrentLayout(std::string_view source, Line line, Record& record) {
        const std::size_t topicEnd = line.text.find(mqttxQosLabel);
        const std::string_view topic =
            Span{mqttxTopicLabel.size(), std::max(topicEnd, mqttxTopicLabel.size())}.getSubstring(line.text);
        const std::size_t propertiesOffset = computeSpan(line.text, source).begin + topicEnd + 2;
        if (line.text.ends_with("userProperties: [")) {
            line = getLineAt(source, std::min(source.find("\n]", line.nextOffset), source.size() - 1) + 1);
        }
        decodeMqttxProperties(Span{propertiesOffset, computeSpan(line.text, source).end}.getSubstring(source),
                              record);
        record.setPayload(source.substr(line.nextOffset));
        setUtf8Key(topic, record);
    }

    static void decodeLabelledLines(std::string_view source, Line line, Record& record) {
        std::optional<std::string_view> topic;
        for (; !line.text.empty() && !line.text.starts_with("payload:");
             line = getLineAt(source, line.nextOffset)) {
            if (line.text.starts_with(mqttxTopicLabel)) {
                topic = line.text.substr(mqttxTopicLabel.size());
            } else {
                decodeMqttxProperties(line.text, record);
            }
        }
        if (line.text.empty()) {
            record.setError(topic ? ParseErrorScope::Payload : ParseErrorScope::WholeMessage,
                            "The message is truncated: it has no \"payload:\" line.");
        } else {
            std::string_view payload = source.substr(computeSpan(line.text, source).begin);
            payload.remove_prefix(std::min(payload.size(), mqttxPayloadLabel.size()));
            for (const std::string_view trailer : {"\nuserProperties: ", "\nretain: true"}) {
                if (const std::size_t offset = payload.rfind(trailer); offset != notFound) {
                    decodeMqttxProperties(payload.substr(offset + 1), record);
                    payload = trimWhitespace(payload.substr(0, offset));
                }
            }
            record.setPayload(payload);
        }
        if (topic) {
            setUtf8Key(*topic, record);
        } else if (record.errorScope == ParseErrorScope::None) {
            record.omittedPart = OmittedPart::Key;
            record.warning = "the message has no topic. mqttx sub -v adds it.";
        }
    }
};

} // namespace

Format makeMqttxFormat() {
    return {"mqttx", "MQTTX CLI output",
            [](std::string_view sample) {
                return (contains(sample, mqttxTopicLabel) || contains(sample, mqttxPayloadLabel)) &&
                       matchesAnyLine(sample, [](std::string_view line) {
                           // Other logs have the payload on the same line.
                           const bool isPlain = line.starts_with(mqttxTopicLabel);
                           return isMqttxHeading(line) && !(isPlain && contains(line, "payload"));
                       });
            },
            [](std::string_view, const FormatOptions&, bool) -> DetectedFormatResult {
                return DetectedFormat{{}, {}, std::make_shared<MqttxReader>()};
            }};
}

} // namespace matchbench
