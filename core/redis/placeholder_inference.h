// Derives the placeholders of a query from a script's reply. A pure function.
#pragma once

#include "core/redis/query.h"
#include "core/redis/reply.h"

namespace matchbench {

// The keys are the field names before the first repeated one. Each type is the narrowest that represents
// the field's value in every record. Fails unless the whole reply decodes with those placeholders.
std::expected<std::vector<Placeholder>, std::string> inferPlaceholders(const ScriptResult& result);

} // namespace matchbench
