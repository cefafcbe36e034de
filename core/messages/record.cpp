#include "core/messages/record.h"

#include "core/messages/metadata.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench {

std::string formatNestingLimitError() {
    return std::format("The JSON is nested deeper than the limit of {} levels.", limits::maxNestingDepth);
}

void Record::reset(std::string_view enclosingBuffer) {
    m_enclosingBuffer = enclosingBuffer;
    key.reset();
    metadata.clear();
    isAmbiguous = false;
    omittedPart = OmittedPart::None;
    m_isMetadataInWrapper = false;
    for (std::string_view* view :
         {&time, &warning, &m_payload, &m_wrapperSource, &m_payloadMember, &m_timeMember}) {
        *view = {};
    }
    errorScope = ParseErrorScope::None;
    errorMessage.clear();
    m_payloadKind = PayloadKind::None;
    m_isPayloadInWrapper = false;
}

void Record::setPayload(std::string_view bytes) {
    m_payload = bytes;
    m_isPayloadInWrapper = false;
    const JsonDocument::ParseStatus parseStatus = m_payloadDocument.parse(bytes, m_enclosingBuffer);
    if (parseStatus == JsonDocument::ParseStatus::Parsed) {
        m_payloadKind = PayloadKind::Json;
        return;
    }
    if (bytes.empty()) {
        m_payloadKind = PayloadKind::None;
    } else {
        m_payloadKind = isUtf8(bytes) && !contains(bytes, '\0') ? PayloadKind::Text : PayloadKind::Binary;
    }
    if (parseStatus == JsonDocument::ParseStatus::TooDeep) {
        setError(ParseErrorScope::Payload, formatNestingLimitError());
    }
}

void Record::setPayloadFromWrapper(std::string_view source, std::string_view enteredMember) {
    m_payloadKind = PayloadKind::Json;
    m_isPayloadInWrapper = true;
    m_payload = source;
    m_wrapperSource = source;
    m_payloadMember = enteredMember;
}

void Record::setError(ParseErrorScope scope, std::string reason) {
    if (scope == ParseErrorScope::WholeMessage) {
        reset();
    }
    errorScope = scope;
    errorMessage = std::move(reason);
}

void Record::extractFields(const FieldTree& fields, ExtractedValues& out) const {
    const auto setString = [&out](std::uint32_t requestIndex, std::string_view text) {
        out.packValue(requestIndex,
                      [text](std::string& packed) { (packed += static_cast<char>(Kind::String)) += text; });
    };
    out.reset(fields.getRequests().size());
    for (const std::uint32_t requestIndex : fields.getKeyRequestIndices()) {
        key ? setString(requestIndex, *key) : out.setKind(requestIndex, Kind::Missing);
    }
    if (m_payloadKind == PayloadKind::Json) {
        getPayloadDocument().extractFields(fields, out);
        return;
    }
    for (const std::uint32_t requestIndex : fields.getNodes()[FieldTree::rootIndex].requestIndices) {
        needsContent(getNonJsonKind(), fields.getRequests()[requestIndex].projectionLevel)
            ? setString(requestIndex, m_payload)
            : out.setKind(requestIndex, getNonJsonKind());
    }
}

std::string_view Record::computeShape() const {
    return m_payloadKind == PayloadKind::Json ? getPayloadDocument().computeShape()
                                              : ValueView::makeEmpty(getNonJsonKind()).getPackedBytes();
}

Message Record::toMessage() const {
    Message message{
        std::optional<std::string>(key), std::string(time), m_payloadKind, {}, errorScope, errorMessage};
    message.omittedPart = omittedPart;
    for (const auto& [name, value] : metadata) {
        message.metadata.push_back({std::string(name), std::string(value)});
    }
    if (m_payloadMember.empty()) {
        message.payload = m_payload;
    }
    if (m_payloadMember.empty() && m_timeMember.empty() && !m_isMetadataInWrapper) {
        return message;
    }
    // simdjson does not retain source offsets, so the envelope is parsed again to get the members' source
    // text.
    const Literal envelope =
        readLiteral(m_wrapperSource, Syntax::Json, m_isMetadataInWrapper ? 3 : 1).value();
    if (m_isMetadataInWrapper) {
        appendEnvelopeMetadata(envelope, m_wrapperSource, message);
    }
    if (!m_payloadMember.empty()) {
        message.payload = envelope.findMember(m_payloadMember)->span.getSubstring(m_wrapperSource);
    }
    if (!m_timeMember.empty()) {
        message.time = envelope.findMember(m_timeMember)->span.getSubstring(m_wrapperSource);
    }
    return message;
}

} // namespace matchbench
