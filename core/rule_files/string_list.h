// A list of rules as JSON, JavaScript or Python writes it. Pure functions.
#pragma once

#include "core/text/literal.h"

#include <string_view>

namespace matchbench {

struct StringList {
    Literal array;
    bool hasHashComments = false;
};

// Parses an array of strings, which may be assigned to a variable: `const topics = ['a', 'b'];`. An error at
// text.size() means that `text` is the start of such a list.
std::expected<StringList, Diagnostic> readStringList(std::string_view text);

} // namespace matchbench
