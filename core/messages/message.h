// One message that owns its text, for single-message evaluation and the views. A value type.
#pragma once

#include "core/text/json_writer.h"
#include "core/text/value.h"

#include <memory>
#include <optional>
#include <vector>

namespace matchbench {

enum class PayloadKind : std::uint8_t { None, Json, Text, Binary };

// The part of a message that failed to parse. A rule that depends on that part evaluates to "unknown".
enum class ParseErrorScope : std::uint8_t { None, Payload, WholeMessage };

// The part of a message that its log does not record. A rule that depends on it evaluates to "unknown".
enum class OmittedPart : std::uint8_t { None, Key, Payload };

// A property that the broker or the log gives a message, such as "qos", "retain", "partition", "offset",
// "reply" or "client". A header or MQTT user property is named "header.NAME". Names may repeat.
struct MetadataField {
    std::string name;
    std::string value; // Any bytes.

    bool operator==(const MetadataField&) const = default;
};

struct Message {
    std::optional<std::string> key;
    std::string time;
    PayloadKind payloadKind = PayloadKind::None;
    std::string payload; // The source text or bytes, unmodified.
    ParseErrorScope errorScope = ParseErrorScope::None;
    std::string errorMessage; // Empty if `errorScope` is None.
    std::vector<MetadataField> metadata;
    // The other interpretation of an ambiguous line. A rule that matches only that one evaluates to
    // "unknown".
    std::shared_ptr<const Message> alternative;
    OmittedPart omittedPart = OmittedPart::None;

    // `json` is the payload's JSON text, or empty for no payload.
    static Message withJson(std::optional<std::string> key, std::string json);

    // The value that content rules evaluate: null for no payload, and a string for a payload that is not
    // JSON.
    Value getPayloadValue() const;
    // A JSON envelope that the capture reader parses into the same message.
    JsonObject toJsonObject() const;
    // The text of toJsonObject(), without a trailing newline.
    std::string toJsonLine() const;
};

} // namespace matchbench
