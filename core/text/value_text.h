// Formats values as JSON, Ruby literals, Java toString() output and English phrases. Pure functions.
#pragma once

#include "core/text/value.h"

namespace matchbench {

// Returns a double-quoted Ruby literal in which interpolation sequences are escaped.
std::string quoteRubyString(std::string_view text);

enum class MemberOrder { Insertion, Sorted };
// Single-line output. Floats use the shortest representation that round-trips.
std::string toJson(ValueView value, MemberOrder order = MemberOrder::Insertion);
// Members are sorted by name.
std::string toRuby(ValueView value);
// Returns the result of toString() on the Java object that Jackson deserializes from `value`.
std::string toJavaText(ValueView value);

// "a string", "missing".
std::string_view describeKind(Kind kind);
// `the string "12"`, "the number 3.5", "null".
std::string describeValue(ValueView value);

} // namespace matchbench
