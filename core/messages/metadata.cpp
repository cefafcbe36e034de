#include "core/messages/metadata.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

namespace matchbench {
namespace {

std::optional<std::string> readHexMember(const Literal& object, std::string_view name) {
    const Literal* member = object.findMember(name);
    return member != nullptr && member->kind == Kind::String ? fromHex(member->text) : std::nullopt;
}

MetadataField readMetadataField(std::string name, const Literal& value, std::string_view source) {
    if (auto bytes = readHexMember(value, "hex")) {
        return {readHexMember(value, "name_hex").value_or(std::move(name)), std::move(*bytes)};
    }
    return {std::move(name),
            value.kind == Kind::String ? value.text : minifyJson(value.span.getSubstring(source))};
}

// Reads an object, or kcat's array of alternating names and values.
void appendMetadataPairs(const Literal& pairs, const std::string& namePrefix, std::string_view source,
                         Message& message) {
    for (std::size_t i = 0; i + 1 < pairs.items.size(); i += 2) {
        message.metadata.push_back(
            readMetadataField(namePrefix + pairs.items[i].text, pairs.items[i + 1], source));
    }
}

bool isNameValueList(const Literal& value) {
    return value.kind == Kind::Object || (value.kind == Kind::Array && value.items.size() % 2 == 0 &&
                                          (value.items.empty() || value.items[0].kind == Kind::String));
}

} // namespace

JsonObject formatMetadata(std::span<const MetadataField> metadata) {
    JsonObject object;
    for (const auto& [name, value] : metadata) {
        if (!isUtf8(name)) {
            object.add("", JsonObject().add("name_hex", toHex(name)).add("hex", toHex(value)));
        } else if (!isUtf8(value)) {
            object.add(name, JsonObject().add("hex", toHex(value)));
        } else {
            object.add(name, value);
        }
    }
    return object;
}

bool isPayloadMemberName(std::string_view name) {
    return name == "payload" || name == "payload_text" || name == "payload_hex";
}

bool isTimeMemberName(std::string_view name) {
    return name == "time" || name == "timestamp" || name == "tst" || name == "ts" || name == "receivedAt";
}

void appendEnvelopeMetadata(const Literal& envelope, std::string_view source, Message& message) {
    for (std::size_t i = 0; i + 1 < envelope.items.size(); i += 2) {
        const std::string& name = envelope.items[i].text;
        const Literal& value = envelope.items[i + 1];
        const bool isKeyMember = name == "key" || name == "key_hex" ||
                                 ((name == "topic" || name == "subject") && value.text == message.key &&
                                  envelope.findMember("key") == nullptr);
        if (isKeyMember || isPayloadMemberName(name) || isTimeMemberName(name) || name == "payloadlen" ||
            name == "omitted" ||
            (name == "value" && envelope.findMember("partition") != nullptr &&
             envelope.findMember("payload") == nullptr)) {
            continue;
        }
        if (name == "headers" && isNameValueList(value)) {
            appendMetadataPairs(value, "header.", source, message);
        } else if ((name == "metadata" || name == "properties") && value.kind == Kind::Object) {
            appendMetadataPairs(value, "", source, message);
        } else {
            message.metadata.push_back(readMetadataField(name, value, source));
        }
    }
}

} // namespace matchbench
