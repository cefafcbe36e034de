// Loads broker modules on first use. Thread-safe. A first call takes up to about 100 ms, so it belongs in a
// job.
#pragma once

#include "core/sources/broker_module.h"

namespace matchbench {

// The error is ModuleUnavailable, with the reason: the module was not built, or its library is missing.
BrokerResult<const BrokerModule*> loadBrokerModule(BrokerProtocol protocol);

} // namespace matchbench
