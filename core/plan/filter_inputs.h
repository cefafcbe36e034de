// The records that reach one filter of a plan, as a store on which the filter is an ordinary rule. Pure
// functions.
#pragma once

#include "core/messages/store.h"
#include "core/plan/compiled_plan.h"

#include <stop_token>

namespace matchbench::normalizer {

struct FilterInputs {
    // A record is a malformed row, with the reason, if it is unknown or its JSON would give a wrong verdict.
    Store store;
    std::vector<std::size_t> sourceRows; // For each record, the row of the message that it comes from.
};

// Whether the step's filter receives each message of every capture exactly once, and unchanged.
bool receivesInputMessages(const Plan& graph, std::size_t stepIndex);
// Each message arrives on `inputTopic`, or on every input topic if it is nullopt. The result is incomplete if
// stopped.
FilterInputs collectFilterInputs(const CompiledPlanPtr& plan, std::size_t stepIndex, const Store& messages,
                                 const std::stop_token& stopToken = {},
                                 const std::optional<std::string>& inputTopic = std::nullopt);

} // namespace matchbench::normalizer
