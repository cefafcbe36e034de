// The dialect interface for Redis queries: validation, tokenizing and formatting. Query execution is in
// core/redis.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench::redis_query {

const Dialect& getDialect();

} // namespace matchbench::redis_query
