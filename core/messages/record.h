// The message that a Reader decoded last, as views into its source and into buffers that the next message
// reuses. Not thread-safe.
#pragma once

#include "core/messages/json_document.h"
#include "core/messages/message.h"

namespace matchbench {

class Record {
public:
    std::optional<std::string_view> key;
    std::string_view time;
    std::vector<std::pair<std::string_view, std::string_view>> metadata; // See MetadataField.
    std::string_view warning; // The reader's assumption about this message. Must have static storage.
    ParseErrorScope errorScope = ParseErrorScope::None;
    std::string errorMessage;
    bool isAmbiguous = false; // Reader::getAlternativeReader() decodes the source differently.
    OmittedPart omittedPart = OmittedPart::None;

    // Scratch space for readers: the parsed JSON of the whole source, and unescaped or generated text.
    JsonDocument wrapper;
    std::vector<std::string> buffers;

    // `enclosingBuffer` contains the next source; simdjson may read any of its bytes as padding.
    void reset(std::string_view enclosingBuffer = {});
    // Classifies `bytes` as JSON, text or binary. Empty `bytes` give PayloadKind::None.
    void setPayload(std::string_view bytes);
    // Uses the root of `wrapper` as the payload: all of `source`, or its member `enteredMember` if that is
    // not empty.
    void setPayloadFromWrapper(std::string_view source, std::string_view enteredMember = {});
    // The timestamp is the numeric member `name` of `wrapper`. Only toMessage() extracts its source text.
    void setTimeMember(std::string_view name) { m_timeMember = name; }
    // The metadata is in the members of `wrapper`. Only toMessage() extracts it.
    void setMetadataFromWrapper() { m_isMetadataInWrapper = true; }
    void setWrapperSource(std::string_view source) { m_wrapperSource = source; }
    void setError(ParseErrorScope scope, std::string reason);

    // Empty for a payload inside `wrapper`.
    std::string_view getPayload() const { return m_isPayloadInWrapper ? std::string_view() : m_payload; }
    PayloadKind getPayloadKind() const { return m_payloadKind; }
    bool hasTimestamp() const { return !time.empty() || !m_timeMember.empty(); }
    std::string_view getEnclosingBuffer() const { return m_enclosingBuffer; }
    void extractFields(const FieldTree& fields, ExtractedValues& out) const;
    // The result is valid until the next call.
    std::string_view computeShape() const;
    Message toMessage() const;

private:
    const JsonDocument& getPayloadDocument() const {
        return m_isPayloadInWrapper ? wrapper : m_payloadDocument;
    }

    Kind getNonJsonKind() const { return m_payloadKind == PayloadKind::None ? Kind::Null : Kind::String; }

    std::string_view m_enclosingBuffer;
    PayloadKind m_payloadKind = PayloadKind::None;
    std::string_view m_payload;
    JsonDocument m_payloadDocument;
    bool m_isPayloadInWrapper = false;
    bool m_isMetadataInWrapper = false;
    std::string_view m_wrapperSource;
    std::string_view m_payloadMember;
    std::string_view m_timeMember;
};

std::string formatNestingLimitError();

} // namespace matchbench
