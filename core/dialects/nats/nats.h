// NATS subject filters, as implemented by nats-server 2.9.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench::nats {

const Dialect& getDialect();

} // namespace matchbench::nats
