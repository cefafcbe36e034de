// match and explain with a broker's config: a message matches if the client may publish or receive it.
#pragma once

#include "app/cli/rule_source.h"

namespace matchbench::cli {

ExitCode runAccessMatch(const Arguments& arguments, const LoadedAccessConfig& config);
ExitCode runAccessExplain(const Arguments& arguments, const LoadedAccessConfig& config);

} // namespace matchbench::cli
