#include "core/match/expectation.h"

#include "core/text/json_writer.h"

namespace matchbench {

bool Expectation::hasSameMessage(const Message& other) const {
    return other.errorScope == ParseErrorScope::None && message.key == other.key &&
           message.payloadKind == other.payloadKind &&
           (message.payload == other.payload || (other.payloadKind == PayloadKind::Json &&
                                                 minifyJson(message.payload) == minifyJson(other.payload)));
}

} // namespace matchbench
