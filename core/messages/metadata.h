// Converts between Message::metadata and the members of a JSON envelope. Pure functions.
#pragma once

#include "core/messages/message.h"
#include "core/text/literal.h"

#include <span>

namespace matchbench {

// The value of the "metadata" member. Names may repeat. Each value is a string, or {"hex": …} if it is not
// UTF-8. A name that is not UTF-8 gives the member "": {"name_hex": …, "hex": …}.
JsonObject formatMetadata(std::span<const MetadataField> metadata);

// Whether an envelope's member `name` holds the payload or the time.
bool isPayloadMemberName(std::string_view name);
bool isTimeMemberName(std::string_view name);

// Appends each member of `envelope` other than the key, the time and the payload to `message.metadata`.
// `envelope` was parsed from `source`.
void appendEnvelopeMetadata(const Literal& envelope, std::string_view source, Message& message);

} // namespace matchbench
