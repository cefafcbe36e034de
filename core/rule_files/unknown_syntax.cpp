#include "core/rule_files/unknown_syntax.h"

#include "core/access/config_file.h"
#include "core/rule_files/formats/config_reading.h"
#include "core/text/strings.h"
#include "core/text/yaml.h"

#include <QFileInfo>
#include <QRegularExpression>

#include <array>
#include <format>
#include <utility>

namespace matchbench {
namespace {

std::optional<std::string_view> detectSyntaxByExtension(const QString& path) {
    static constexpr auto namesByExtensions = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"yaml yml", "YAML"},
         {"toml", "TOML"},
         {"xml", "XML"},
         {"json5", "JSON5"},
         {"cfg conf config env hocon ini items properties things", "a config"},
         {"c cc cpp cs go h ino java js kt mjs php py rb rs sh ts", "source code"}});
    const std::string extension = QFileInfo(path).suffix().toLower().toStdString();
    for (const auto& [extensions, name] : namesByExtensions) {
        if (!extension.empty() && isListedWord(extensions, extension)) {
            return name;
        }
    }
    return std::nullopt;
}

// Flat "name: value" lines may be the output of a subscriber, so a nested entry is required.
bool isNestedYaml(std::string_view text) {
    static const QRegularExpression nestedEntry(R"(^ *+(?:- )?[\w.-]++: *+\r?\n\s*?(?: |- )[\w.-]++:\s)",
                                                QRegularExpression::MultilineOption);
    if (!searchTextPrefix(text, nestedEntry)) {
        return false;
    }
    const LiteralResult root = readTaggedYaml(text);
    return root && !root->items.empty();
}

} // namespace

std::optional<std::string_view> detectConfigSyntax(std::string_view prefix, const QString& path) {
    static const QRegularExpression sectionWithAssignment(
        R"(\A\[\[?[A-Za-z_][\w. "-]*+\]\]?\s++(?:[#;].*+\s++)*+[\w.-]++[ \t]*+=)");
    if (const auto name = detectSyntaxByExtension(path)) {
        return name;
    }
    prefix = prefix.substr(0, limits::mebibyte / 4);
    const std::string_view content = prefix.substr(skipWhitespaceAndComments(prefix, 0, Syntax::Ruby));
    if (content.starts_with("<?xml")) {
        return "XML";
    }
    if (searchTextPrefix(content, sectionWithAssignment)) {
        return "TOML or INI";
    }
    return !content.starts_with('{') && !content.starts_with('[') && isNestedYaml(prefix)
               ? std::optional<std::string_view>("YAML")
               : std::nullopt;
}

std::string formatUnknownFormatError(std::string_view text, const QString& path, std::size_t lineNumber) {
    std::optional<std::string_view> syntaxName = detectConfigSyntax(text, path);
    if (const LiteralResult root = readLiteralAt(text, 0, Syntax::Json5, 0);
        !syntaxName && root && (root->kind == Kind::Object || root->kind == Kind::Array)) {
        syntaxName = "JSON";
    }
    return std::format(
        "The format is not recognized: {}line {} is not a rule. Configs are read for Home Assistant, "
        "Node-RED, "
        "Telegraf, mosquitto, NATS, Zenoh, Droonga and Normalizer. Copy the filters into a list with one on "
        "each line, or pass -d DIALECT to read every line as a rule.",
        syntaxName ? std::format("it is {} of an unknown kind, and ", *syntaxName) : "", lineNumber);
}

} // namespace matchbench
