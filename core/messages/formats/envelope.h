// Decodes one JSON value as a message, unwrapping its envelope if it has one. Immutable.
#pragma once

#include "core/messages/format.h"

namespace matchbench {

class EnvelopeDecoder {
public:
    // An object with both a key and a payload member is always an envelope. An object with only one of them
    // is an envelope only if all `sampleValues`, the first values of the input, look like envelopes.
    EnvelopeDecoder(FormatOptions options, std::span<const std::string_view> sampleValues);

    void decode(std::string_view source, Record& record) const;
    bool isEnvelopeInput() const { return m_isEnvelopeInput; }
    std::vector<ReaderWarning> getWarnings() const;

private:
    struct EnvelopeMembers;
    EnvelopeMembers findEnvelopeMembers(JsonDocument& document) const;
    bool parseSource(std::string_view& source, Record& record) const;

    FormatOptions m_options;
    std::string m_likelyKeyField; // A member that looks like the key of values that are not envelopes.
    bool m_isEnvelopeInput = false;
};

// Returns the error message, with the position, for a `source` that is not exactly one JSON value.
std::string describeJsonError(std::string_view source);

} // namespace matchbench
