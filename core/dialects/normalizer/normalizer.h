// Normalizer filter functions, written as JSON.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench::normalizer {

const Dialect& getDialect();

} // namespace matchbench::normalizer
