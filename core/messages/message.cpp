#include "core/messages/message.h"

#include "core/messages/metadata.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

namespace matchbench {

Message Message::withJson(std::optional<std::string> key, std::string json) {
    const PayloadKind kind = json.empty() ? PayloadKind::None : PayloadKind::Json;
    return {std::move(key), {}, kind, std::move(json)};
}

Value Message::getPayloadValue() const {
    if (payloadKind == PayloadKind::None) {
        return {};
    }
    if (payloadKind == PayloadKind::Json) {
        if (const auto literal = readLiteral(payload, Syntax::Json)) {
            return literal->toValue();
        }
    }
    return Value::fromString(payload);
}

JsonObject Message::toJsonObject() const {
    JsonObject object;
    if (key && !isUtf8(*key)) {
        object.add("key_hex", toHex(*key));
    } else if (key || !metadata.empty()) { // Without a key member, the metadata would be read as payload.
        object.add("key", key);
    }
    object.addIfNotEmpty("time", time);
    // The envelope reader parses a string in "payload" as payload text. A payload that is itself a JSON
    // string therefore goes into "payload_text", with its quotes.
    if (payloadKind == PayloadKind::Json && !trimWhitespace(payload).starts_with('"')) {
        object.add("payload", JsonSource{payload});
    } else if (payloadKind == PayloadKind::Binary) {
        object.add("payload_hex", toHex(payload));
    } else if (payloadKind != PayloadKind::None || !key) {
        object.add("payload_text", payload);
    }
    if (omittedPart != OmittedPart::None) {
        object.add("omitted", omittedPart == OmittedPart::Key ? "key" : "payload");
    }
    return metadata.empty() ? object : object.add("metadata", formatMetadata(metadata));
}

std::string Message::toJsonLine() const {
    return toJsonObject().getText();
}

} // namespace matchbench
