// Compares a message with the previous message that has its key. Pure functions.
#pragma once

#include "core/messages/store.h"

#include <optional>
#include <string>
#include <vector>

namespace matchbench {

// The values are single-line excerpts for display. Nullopt means that the field is absent.
struct PayloadChange {
    std::string path; // "pose.x" or "tags[2]". Empty for the whole payload.
    std::optional<std::string> oldValue;
    std::optional<std::string> newValue;
};

struct PayloadChanges {
    std::vector<PayloadChange> changes;
    std::size_t omittedCount = 0; // Changes beyond `maxChangeCount`.
};

// Returns the last row in [`firstRow`, `row`) that has the key of `row`. Nullopt if there is none, or `row`
// has no key.
std::optional<std::size_t> findPreviousRowWithKey(const Store& store, std::size_t firstRow, std::size_t row);
// JSON payloads are compared by field, ignoring whitespace and member order. Others are compared by bytes.
PayloadChanges comparePayloads(const Message& oldMessage, const Message& newMessage,
                               std::size_t maxChangeCount);

} // namespace matchbench
