#include "core/redis/keyspace_copy.h"

#include "core/messages/redis_arguments.h"
#include "core/redis/keyspace_source.h"
#include "core/redis/lua/commands.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"

#include <algorithm>
#include <array>

namespace matchbench {
namespace {

constexpr std::string_view copyBeginMarker = "# Begin of copied keys\n";
constexpr std::string_view copyEndMarker = "# End of copied keys\n";
constexpr std::string_view copySourceName = "Copied Redis keys";

// Only a hash becomes an object, because the keyspace loads every object payload as a hash.
std::string formatCopiedPayload(std::span<const std::string> command) {
    const auto formatArgument = [&](std::size_t index) {
        return formatReplyJson(Value::fromString(command[index]).getView());
    };
    if (command[0] == "SET") {
        return formatArgument(2);
    }
    if (command[0] == "HSET") {
        JsonObject hash;
        for (std::size_t index = 3; index < command.size(); index += 2) {
            hash.add(command[index - 1], JsonSource{formatArgument(index)});
        }
        return hash.getText();
    }
    const bool isSortedSet = command[0] == "ZADD";
    std::vector<std::string> elements;
    for (std::size_t index = isSortedSet ? 3 : 2; index < command.size(); index += isSortedSet ? 2 : 1) {
        elements.push_back(isSortedSet ? JsonObject()
                                             .add("member", JsonSource{formatArgument(index)})
                                             .add("score", command[index - 1])
                                             .getText()
                                       : formatArgument(index));
    }
    return '[' + joinStrings(elements, ",") + ']';
}

QByteArray formatCopiedMessages(std::string_view commands) {
    std::string text;
    for (const std::string_view line : splitString(commands, '\n')) {
        if (const auto command = splitRedisArguments(line);
            command && command->size() > 2 &&
            std::ranges::contains(std::array{"HSET", "SET", "RPUSH", "SADD", "ZADD"}, command->front())) {
            text += Message::withJson((*command)[1], formatCopiedPayload(*command)).toJsonLine();
            text += '\n';
        }
    }
    return QByteArray::fromStdString(text);
}

} // namespace

void storeCopiedKeys(std::string& keyspace, std::vector<SampleSource>& samples, std::string_view pattern,
                     const KeyCopyResult& copyResult) {
    keyspace += keyspace.empty() || keyspace.ends_with('\n') ? "" : "\n";
    std::size_t endOffset = keyspace.rfind(copyEndMarker);
    std::size_t beginOffset = endOffset == notFound ? notFound : keyspace.rfind(copyBeginMarker, endOffset);
    if (beginOffset == notFound) {
        beginOffset = keyspace.size();
        endOffset = beginOffset + copyBeginMarker.size();
        keyspace.append(copyBeginMarker).append(copyEndMarker);
    }
    const Span span{beginOffset + copyBeginMarker.size(), endOffset};
    std::string commands;
    for (const std::string_view line : splitString(span.getSubstring(keyspace), '\n')) {
        const auto command = splitRedisArguments(line);
        const auto key = command && command->size() > 1 && !command->front().starts_with('#')
                             ? std::optional((*command)[1])
                             : parseOmittedKeyLine(line);
        const bool isReplaced = key && matchesGlob(pattern, *key);
        if (!line.empty() && !isReplaced) {
            commands.append(line).push_back('\n');
        }
    }
    commands += copyResult.commands;
    keyspace.replace(span.begin, span.size(), commands);
    if (copyResult.version) {
        keyspace = replaceServerVersion(keyspace, *copyResult.version);
    }
    std::erase_if(samples, [](const SampleSource& source) {
        return source.name == copySourceName && source.path.isEmpty();
    });
    if (const QByteArray messages = formatCopiedMessages(commands); !messages.isEmpty()) {
        samples.push_back({std::string(copySourceName), messages, {}, {"json"}});
    }
}

} // namespace matchbench
