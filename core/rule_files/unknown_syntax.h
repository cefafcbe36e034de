// Names the syntax of text that no rule file format recognizes. Pure functions.
#pragma once

#include <QString>

#include <optional>
#include <string>
#include <string_view>

namespace matchbench {

// Returns a name such as "YAML" if `prefix`, the start of the file at `path`, is a config or source code and
// not a capture. JSON is never reported, because it may be a message.
std::optional<std::string_view> detectConfigSyntax(std::string_view prefix, const QString& path);
// `lineNumber` is the first line that is not a rule. The message does not quote it: it may have a password.
std::string formatUnknownFormatError(std::string_view text, const QString& path, std::size_t lineNumber);

} // namespace matchbench
