// Zenoh key expressions, as implemented by libzenohc 1.7.2.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench::zenoh {

const Dialect& getDialect();

} // namespace matchbench::zenoh
