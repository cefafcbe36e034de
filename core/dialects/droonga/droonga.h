// Droonga matching patterns, written as Ruby arrays.
#pragma once

#include "core/dialects/dialect.h"

namespace matchbench::droonga {

const Dialect& getDialect();

} // namespace matchbench::droonga
