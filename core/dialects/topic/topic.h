// The patterns of edge-stream-js's TopicMatcher.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench::topic {

const Dialect& getDialect();

} // namespace matchbench::topic
