// A .lua file, whose whole text is one Redis script.
#include "core/dialects/redis_query/redis_query.h"
#include "core/rule_files/formats/formats.h"
#include "core/text/strings.h"

namespace matchbench {
namespace {

bool isLuaScriptFile(std::string_view /*text*/, const QString& path) {
    return path.endsWith(".lua", Qt::CaseInsensitive);
}

RuleDocumentResult readLuaScriptFile(std::string_view text, const Dialect* /*dialect*/) {
    RuleDocument file{.formatDescription = "a Redis script"};
    // The span starts at offset 0, so that the script's line numbers are those of the file.
    const Span span{0, text.find_last_not_of("\r\n") + 1};
    file.addRule({{}, &redis_query::getDialect(), replaceAll(span.getSubstring(text), "\r\n", "\n")},
                 "script", {span, Quoting::Block});
    return file;
}

} // namespace

RuleFormat makeLuaScriptFormat() {
    return {"lua", isLuaScriptFile, readLuaScriptFile};
}

} // namespace matchbench
