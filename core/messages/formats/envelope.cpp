#include "core/messages/formats/envelope.h"

#include "core/messages/formats/key_evidence.h"
#include "core/messages/formats/transcript.h"
#include "core/messages/metadata.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <format>

namespace matchbench {
namespace {

using Member = JsonDocument::Member;

// In order of precedence: kcat writes both "key" and "topic", and its "topic" is not the message key.
constexpr std::array<std::string_view, 4> keyNames{"key", "key_hex", "topic", "subject"};
constexpr std::array<std::string_view, 17> metadataNames{
    "qos",           "retain",          "payloadlen", "mid",   "properties", "partition", "offset",
    "tstype",        "broker",          "headers",    "reply", "encoding",   "kind",      "attachment",
    "key_schema_id", "value_schema_id", "packet"};

constexpr std::array<std::string_view, 4> rpkMemberNames{"topic", "key", "partition", "offset"};
constexpr std::array<std::string_view, 6> likelyKeyNames{"topicName",   "topic_name", "Topic",
                                                         "routing_key", "routingKey", "key_expr"};

std::size_t findNameIndex(std::span<const std::string_view> names, std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
}

void decodePayloadMember(const Member& member, std::string_view source, Record& record) {
    if (member.name == "payload_hex") {
        auto bytes = member.kind == Kind::String ? fromHex(member.text) : std::nullopt;
        if (!bytes) {
            record.setError(ParseErrorScope::Payload,
                            "payload_hex is not a string of hexadecimal digit pairs.");
            return;
        }
        record.buffers[0] = std::move(*bytes);
        record.setPayload(record.buffers[0]);
    } else if (member.kind == Kind::String) {
        record.setPayload(member.text);
    } else {
        record.wrapper.enterMember(member);
        record.setPayloadFromWrapper(source, member.name);
    }
}

// kcat prints a key that it has deserialized as a JSON value.
void decodeKeyMember(const Member& member, bool acceptsAnyKind, std::string_view source, Record& record) {
    if (member.kind == Kind::String && member.name != "key_hex") {
        record.key = member.text;
        if (!record.wrapper.isKnownValidUnicode() && !isUtf8(member.text)) {
            record.setError(ParseErrorScope::WholeMessage, "The key is not valid Unicode.");
        }
    } else if (const auto bytes = member.kind == Kind::String ? fromHex(member.text) : std::nullopt) {
        record.key = record.buffers[1] = *bytes;
    } else if (member.kind != Kind::Null && acceptsAnyKind) {
        record.key = readLiteral(source, Syntax::Json, 1)->findMember(member.name)->span.getSubstring(source);
    } else if (member.kind != Kind::Null) {
        record.warning = "the key field is not a string, so the message has no key.";
    }
}

} // namespace

struct EnvelopeDecoder::EnvelopeMembers {
    const Member* key = nullptr;
    const Member* payload = nullptr;
    const Member* time = nullptr;
    const Member* omitted = nullptr;
    const Member* likelyKey = nullptr; // Such as "topicName".
    bool hasMetadata = false;
    bool hasOwnMetadata = false;
    bool hasUnknownMembers = false;

    bool isComplete() const {
        return key != nullptr && payload != nullptr &&
               (key->kind == Kind::String || key->kind == Kind::Null || (hasMetadata && !hasUnknownMembers));
    }
    bool isPartial() const {
        const bool isKeySufficient =
            key != nullptr && key->kind == Kind::String && (key->name.starts_with("key") || hasMetadata);
        return !hasUnknownMembers &&
               (key == nullptr ? payload != nullptr && !hasOwnMetadata : isKeySufficient);
    }
};

EnvelopeDecoder::EnvelopeDecoder(FormatOptions options, std::span<const std::string_view> sampleValues)
    : m_options(std::move(options)) {
    JsonDocument document;
    for (const std::string_view value : sampleValues) {
        if (m_options.unwrapEnvelopes && document.parse(value) == JsonDocument::ParseStatus::Parsed) {
            const EnvelopeMembers members = findEnvelopeMembers(document);
            m_isEnvelopeInput = members.isComplete() || members.isPartial();
            if (!m_isEnvelopeInput) {
                const Member* key = members.key != nullptr ? members.key : members.likelyKey;
                const bool hasLikelyKey = m_options.keyField.empty() && key != nullptr &&
                                          key->name != "key" && isHierarchicalKey(key->text);
                m_likelyKeyField = hasLikelyKey ? key->name : "";
                break;
            }
        }
    }
}

std::vector<ReaderWarning> EnvelopeDecoder::getWarnings() const {
    if (m_likelyKeyField.empty()) {
        return {};
    }
    return {{std::format("The messages have no keys. If the member \"{0}\" is the key, choose it as the key "
                         "field (--key-field {0}).",
                         m_likelyKeyField)}};
}

// mosquitto_sub -F %j and kcat -J copy the bytes of a binary payload into a JSON string. For such a line,
// `source` becomes an equivalent envelope.
bool EnvelopeDecoder::parseSource(std::string_view& source, Record& record) const {
    if (record.wrapper.parse(source, record.getEnclosingBuffer()) == JsonDocument::ParseStatus::Parsed) {
        return true;
    }
    constexpr std::string_view payloadStart = R"("payload":")";
    const std::size_t nameOffset =
        m_options.unwrapEnvelopes && !isUtf8(source) ? source.find(payloadStart) : notFound;
    std::size_t offset = nameOffset + payloadStart.size() - 1;
    const auto bytes = nameOffset == notFound ? std::nullopt : parseQuotedString(source, offset);
    if (!bytes) {
        return false;
    }
    record.buffers[2] = std::format(R"({}"payload_hex":"{}"{})", source.substr(0, nameOffset), toHex(*bytes),
                                    source.substr(offset));
    if (record.wrapper.parse(record.buffers[2]) != JsonDocument::ParseStatus::Parsed ||
        !findEnvelopeMembers(record.wrapper).isComplete()) {
        return false;
    }
    source = record.buffers[2];
    return true;
}

EnvelopeDecoder::EnvelopeMembers EnvelopeDecoder::findEnvelopeMembers(JsonDocument& document) const {
    EnvelopeMembers members;
    std::size_t keyRank = keyNames.size();
    const Member* value = nullptr;
    const std::span<const Member> allMembers = document.getMembers();
    for (const Member& member : allMembers) {
        const std::size_t rank = findNameIndex(keyNames, member.name);
        if (m_options.keyField.empty() ? rank < keyNames.size() : member.name == m_options.keyField) {
            if (rank <= keyRank) {
                members.key = &member;
                keyRank = rank;
            }
        } else if (isPayloadMemberName(member.name)) {
            members.payload = &member;
        } else if (isTimeMemberName(member.name)) {
            members.time = &member;
        } else if (member.name == "omitted" && member.kind == Kind::String) {
            members.omitted = &member;
        } else if (member.name == "metadata" && member.kind == Kind::Object) {
            members.hasOwnMetadata = true;
        } else if (rank < keyNames.size() ||
                   findNameIndex(metadataNames, member.name) < metadataNames.size()) {
            members.hasMetadata = members.hasMetadata || member.name != "kind";
            members.hasUnknownMembers = members.hasUnknownMembers || member.name == "kind";
        } else if (member.name == "value") {
            value = &member;
        } else {
            members.hasUnknownMembers = true;
            members.likelyKey =
                std::ranges::contains(likelyKeyNames, member.name) ? &member : members.likelyKey;
        }
    }
    // rpk calls the payload "value", which many other objects have too.
    const bool isKafkaRecord = value != nullptr && members.payload == nullptr && !members.hasUnknownMembers &&
                               std::ranges::all_of(rpkMemberNames, [&](std::string_view name) {
                                   return std::ranges::contains(allMembers, name, &Member::name);
                               });
    members.payload = isKafkaRecord ? value : members.payload;
    members.hasUnknownMembers = members.hasUnknownMembers || (value != nullptr && !isKafkaRecord);
    return members;
}

void EnvelopeDecoder::decode(std::string_view source, Record& record) const {
    record.buffers.resize(3);
    if (!parseSource(source, record)) {
        record.setError(ParseErrorScope::WholeMessage, describeJsonError(source));
        return;
    }
    const EnvelopeMembers members = findEnvelopeMembers(record.wrapper);
    const bool isEnvelope =
        m_options.unwrapEnvelopes && (members.isComplete() || (m_isEnvelopeInput && members.isPartial()));
    if ((isEnvelope || !m_options.keyField.empty()) && members.key != nullptr) {
        decodeKeyMember(*members.key, isEnvelope, source, record);
        if (record.errorScope != ParseErrorScope::None) {
            return;
        }
    }
    if (!isEnvelope) {
        if (members.payload != nullptr && m_options.unwrapEnvelopes && m_isEnvelopeInput) {
            record.warning = "unlike the first messages, this is not an envelope with a string key; all "
                             "of it is the payload.";
        }
        record.omittedPart = m_likelyKeyField.empty() ? OmittedPart::None : OmittedPart::Key;
        record.setPayloadFromWrapper(source);
        return;
    }
    if (members.hasUnknownMembers) {
        record.warning = "read as an envelope, so rules see its key and payload but not its other members.";
    }
    record.setWrapperSource(source);
    if (members.hasMetadata || members.hasOwnMetadata || members.hasUnknownMembers) {
        record.setMetadataFromWrapper();
    }
    if (members.omitted != nullptr) {
        record.omittedPart = members.omitted->text == "key" ? OmittedPart::Key : OmittedPart::Payload;
    }
    if (members.time != nullptr && members.time->kind == Kind::String) {
        record.time = members.time->text;
    } else if (members.time != nullptr &&
               (members.time->kind == Kind::Integer || members.time->kind == Kind::Float)) {
        record.setTimeMember(members.time->name);
    }
    // mosquitto_sub prints an empty payload as null.
    if (members.payload != nullptr &&
        !(members.payload->kind == Kind::Null && contains(source, R"("payloadlen":0,)"))) {
        decodePayloadMember(*members.payload, source, record);
    }
}

std::string describeJsonError(std::string_view source) {
    const auto literal = readLiteral(source, Syntax::Json, 0);
    if (literal) {
        return "The JSON value is valid on its own, but is not expected at this position.";
    }
    const Diagnostic& error = literal.error();
    if (error.code == "too-deep") {
        return formatNestingLimitError();
    }
    const Position position = computePosition(source, error.span.begin);
    return std::format("{} JSON at {}column {}. {}",
                       error.span.begin >= source.size() ? "Truncated" : "Invalid",
                       position.line > 1 ? std::format("message line {}, ", position.line) : "",
                       position.column, error.message);
}

} // namespace matchbench
