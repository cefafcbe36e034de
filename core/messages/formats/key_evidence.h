// Judges whether text is a message key or something else that a log or a config contains. The formats without
// a signature of their own depend on it. Pure functions.
#pragma once

#include <string_view>

namespace matchbench {

// Whether `key` starts or ends like the text of a log line: "MQT: stat/x =", "[INFO]", "Received on a/b".
bool containsLogText(std::string_view key);
// Whether `key` ends in a label or an operator, as in "state:" or "a/b =".
bool endsWithOperator(std::string_view key);
// A plausible key with several segments. Dates, addresses, URLs and source locations are not.
bool isHierarchicalKey(std::string_view key);
// A plausible key of one word.
bool isFlatKey(std::string_view key);

} // namespace matchbench
