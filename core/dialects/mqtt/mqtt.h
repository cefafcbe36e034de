// MQTT 5 topic filters.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench::mqtt {

const Dialect& getDialect();

} // namespace matchbench::mqtt
