#include "core/redis/keyspace_source.h"

#include "core/messages/redis_arguments.h"
#include "core/text/literal.h"
#include "core/text/strings.h"

#include <format>

namespace matchbench {
namespace {

constexpr std::string_view serverVersionPrefix = "# server-version: ";
constexpr std::string_view omittedKeyPrefix = "# omitted-key: ";

} // namespace

std::shared_ptr<const KeyspaceSource> KeyspaceSource::fromSamples(Store samples, std::string_view commands) {
    KeyspaceSource source{std::move(samples)};
    std::size_t lineNumber = 0;
    for (const std::string_view line : splitString(commands, '\n')) {
        ++lineNumber;
        if (line.starts_with(serverVersionPrefix)) {
            if (const auto version = ServerVersion::parse(line.substr(serverVersionPrefix.size()))) {
                source.version = *version;
            } else {
                source.parseErrors.push_back(
                    std::format("Keyspace line {}: {}", lineNumber, version.error()));
            }
        }
        if (const auto omittedKey = parseOmittedKeyLine(line)) {
            source.lineNumbersByOmittedKey.emplace(*omittedKey, lineNumber);
        }
        if (trimWhitespace(line).empty() || trimWhitespace(line).starts_with('#')) {
            continue;
        }
        if (auto arguments = splitRedisArguments(line)) {
            source.commands.push_back({std::move(*arguments), lineNumber});
        } else {
            source.parseErrors.push_back(std::format(
                "Keyspace line {}: a quoted argument is unterminated, or is not followed by whitespace.",
                lineNumber));
        }
    }
    return std::make_shared<const KeyspaceSource>(std::move(source));
}

std::string replaceServerVersion(std::string_view commands, const ServerVersion& version) {
    std::string text = std::string(serverVersionPrefix) + version.format();
    for (const std::string_view line : splitString(commands, '\n')) {
        if (!line.starts_with(serverVersionPrefix)) {
            text.append("\n").append(line);
        }
    }
    return text;
}

std::string formatOmittedKeyLine(std::string_view key) {
    return std::string(omittedKeyPrefix) + formatRedisArgument(key);
}

std::optional<std::string> parseOmittedKeyLine(std::string_view line) {
    if (!line.starts_with(omittedKeyPrefix)) {
        return std::nullopt;
    }
    const auto arguments = splitRedisArguments(line.substr(omittedKeyPrefix.size()));
    return arguments && arguments->size() == 1 ? std::optional(arguments->front()) : std::nullopt;
}

std::vector<std::string> extractHashFields(const Message& message) {
    std::vector<std::string> fields;
    auto object = message.key && message.payloadKind == PayloadKind::Json
                      ? readLiteral(message.payload, Syntax::Json, 1)
                      : Literal();
    if (object && object->kind == Kind::Object) {
        for (Literal& item : object->items) {
            fields.push_back(item.kind == Kind::String
                                 ? std::move(item.text)
                                 : std::string(item.span.getSubstring(message.payload)));
        }
    }
    return fields;
}

} // namespace matchbench
