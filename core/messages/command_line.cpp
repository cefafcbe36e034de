#include "core/messages/command_line.h"

#include "core/text/strings.h"

#include <array>
#include <span>

namespace matchbench {
namespace {

constexpr std::size_t maxPromptBytes = 300;

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> candidates) {
    return std::ranges::contains(candidates, word);
}

bool startsWithOneOf(std::string_view word, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return word.starts_with(prefix); });
}

// Removes the first space-separated token from `text` and returns it.
std::string_view takeToken(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const std::string_view token = text.substr(0, text.find(' '));
    text.remove_prefix(token.size());
    return token;
}

bool isOptionToken(std::string_view token) {
    return token.size() > 1 && token[0] == '-' && (isLetter(token[1]) || token[1] == '-');
}

bool isVariableAssignment(std::string_view token) {
    const std::string_view name = token.substr(0, token.find('='));
    return !name.empty() && name.size() < token.size() && !isDigit(name[0]) &&
           std::ranges::all_of(name, [](char c) { return isWordCharacter(c) && (c < 'a' || c > 'z'); });
}

// A key such as "fleet/nats" is not a path of a program.
bool isProgramToken(std::string_view token) {
    return (!contains(token, '/') || startsWithOneOf(token, {"./", "../", "~/", "$"}) ||
            contains(token, "bin/") || contains(token, "examples/")) &&
           findClientFamily(token);
}

// The arguments distinguish a command from a message whose key is "nats" or "mqtt".
bool isClientArgument(std::string_view token) {
    return isOptionToken(token) ||
           isOneOf(token, {"\\", "`", "^", "sub", "subscribe", "pub", "publish", "conn", "req", "request",
                           "reply", "stream", "consumer", "context", "kv", "topic", "bench", "AUTH", "auth"});
}

bool isClientInvocation(std::string_view text) {
    std::string_view token = takeToken(text);
    if (token.starts_with("$env:")) {
        return contains(token, '=') || takeToken(text) == "=";
    }
    if (token == "export") {
        return isVariableAssignment(takeToken(text));
    }
    const bool isAssignment = isVariableAssignment(token);
    if (!isAssignment &&
        !isOneOf(token, {"sudo", "env", "docker", "docker-compose", "podman", "kubectl", "ssh", "timeout",
                         "stdbuf", "nohup", "npx", "time", "watch", "&"})) {
        return isProgramToken(token) && isClientArgument(takeToken(text));
    }
    // After a wrapper program or an assignment, the client is a later token or is on a continuation line.
    for (token = takeToken(text); !token.empty() && !token.starts_with('{'); token = takeToken(text)) {
        std::string_view arguments = text;
        token.remove_prefix(contains("\"'", token[0]) ? 1 : 0);
        if (token == "\\" || (isProgramToken(token) && isClientArgument(takeToken(arguments)))) {
            return true;
        }
    }
    return false;
}

// user@host:~/dir$ command, [user@host dir]$ command, user@host dir % command
bool hasUserHostPrompt(std::string_view line) {
    const std::string_view linePrefix = line.substr(0, 120);
    const std::string_view firstToken = linePrefix.substr(0, linePrefix.find_first_of(" \t"));
    const std::size_t atSignOffset = firstToken.find('@');
    if (atSignOffset == notFound || atSignOffset == 0 || contains(firstToken, '"') ||
        contains(firstToken.substr(0, atSignOffset), '/')) {
        return false;
    }
    const std::string_view rest = linePrefix.substr(firstToken.size());
    std::string_view tokens = rest;
    const std::string_view secondToken = takeToken(tokens);
    // Raspberry Pi OS and Gentoo, fish, and Git Bash.
    const bool hasSeparateSymbol =
        (contains(firstToken, ':') && isOneOf(secondToken, {"$", "#", "%"})) ||
        (startsWithOneOf(secondToken, {"~", "/"}) &&
         (contains(">#", secondToken.back()) || isOneOf(takeToken(tokens), {"$", "#"}))) ||
        secondToken.starts_with("MINGW");
    return hasSeparateSymbol ||
           (contains(firstToken, ':') && (firstToken.ends_with('$') || firstToken.ends_with('#'))) ||
           (firstToken.starts_with('[') && (contains(rest, "]$") || contains(rest, "]#"))) ||
           (contains(rest, " % ") && !contains(rest, '"'));
}

// Returns the offset after the first token of `line` that ends in a prompt symbol, or notFound.
std::size_t findPromptEnd(std::string_view line) {
    std::string_view rest = line.substr(0, maxPromptBytes);
    for (auto token = takeToken(rest); !token.empty() && !contains(token, '"'); token = takeToken(rest)) {
        if (contains("$#%>", token.back()) || token.ends_with("❯")) {
            return static_cast<std::size_t>(rest.data() - line.data());
        }
    }
    return notFound;
}

} // namespace

std::optional<ClientFamily> findClientFamily(std::string_view word) {
    word.remove_suffix(word.ends_with('"') || word.ends_with('\'') ? 1 : 0);
    std::string_view name = word.substr(word.find_last_of("/\\(") + 1);
    for (const std::string_view extension : {".exe", ".sh", ".bat", ".cmd", ".py"}) {
        name.remove_suffix(name.ends_with(extension) ? extension.size() : 0);
    }
    if (isOneOf(name, {"mosquitto_sub", "mosquitto_pub", "mosquitto_rr", "mosquitto_ctrl", "mqttx", "mqtt",
                       "mqttui", "emqtt_bench"})) {
        return ClientFamily::Mqtt;
    }
    if (isOneOf(name, {"redis-cli", "valkey-cli", "keydb-cli", "redis-benchmark", "iredis"})) {
        return ClientFamily::Redis;
    }
    if (isOneOf(name, {"nats", "nats-sub", "nats-pub", "nats-req"})) {
        return ClientFamily::Nats;
    }
    const bool isOtherClient =
        isOneOf(name, {"kcat", "kafkacat", "rpk", "z_sub", "z_pub", "z_put", "z_get", "z_pull", "zenoh",
                       "zenohd", "matchbench-cli", "rabbitmqadmin", "amqp-consume", "pulsar-client"}) ||
        (name.starts_with("kafka-") && !contains(name, '.'));
    return isOtherClient ? std::optional(ClientFamily::Other) : std::nullopt;
}

bool hasWindowsPrompt(std::string_view line) {
    return (line.starts_with("PS ") || (line.size() > 2 && line[1] == ':' && line[2] == '\\')) &&
           contains(line.substr(0, maxPromptBytes), '>');
}

std::optional<std::size_t> findShellCommand(std::string_view line) {
    if (line.starts_with("^C")) {
        const std::size_t echoSize = std::min(line.find_first_not_of("^C"), line.size()) / 2 * 2;
        const std::string_view rest = line.substr(echoSize);
        return rest.starts_with("^C")
                   ? std::nullopt
                   : findShellCommand(rest).transform([&](std::size_t offset) { return echoSize + offset; });
    }
    constexpr std::array<std::string_view, 14> prompts{
        "$ ", "% ", "❯ ", "➜ ", "λ ", "→ ", "~ $ ", "~ # ", "/ # ", "/ $ ", "└─$ ", "└─# ", "╰─$ ", "┌──("};
    for (const std::string_view prompt :
         isWordCharacter(line.empty() ? 'a' : line[0]) ? std::span<const std::string_view>() : prompts) {
        if (line.starts_with(prompt)) {
            return prompt.size();
        }
    }
    if (hasWindowsPrompt(line)) {
        return line.find('>') + 1;
    }
    if (hasUserHostPrompt(line)) {
        const std::size_t promptEnd = findPromptEnd(line);
        return promptEnd == notFound ? 0 : promptEnd;
    }
    // Fast rejection, because readers call this for every line: JSON, a timestamp, a lone key, or a key that
    // is followed by an object or a number.
    const std::size_t spaceOffset = line.find(' ');
    if (spaceOffset == notFound || spaceOffset + 1 == line.size() || line[0] == '{' || isDigit(line[0]) ||
        line[spaceOffset + 1] == '{' || (isDigit(line[spaceOffset + 1]) && !line.starts_with("timeout "))) {
        return std::nullopt;
    }
    if (isClientInvocation(line)) {
        return 0;
    }
    if (startsWithOneOf(line, {"bash-", "sh-", "ash-"}) && contains("$#", line[spaceOffset - 1])) {
        return spaceOffset;
    }
    // "(venv) user@host:~$", "bash-5.2#", "/ #" and "host:dir user$" can also start a message.
    const std::string_view firstToken = line.substr(0, spaceOffset);
    if (firstToken.empty() || !(contains("([~/", firstToken[0]) || contains("$#%>", firstToken.back()) ||
                                firstToken.find_first_of("@:") != notFound)) {
        return std::nullopt;
    }
    const std::size_t promptEnd = findPromptEnd(line);
    const bool isCommand = promptEnd != notFound &&
                           (isClientInvocation(line.substr(promptEnd)) ||
                            (firstToken.starts_with('(') && hasUserHostPrompt(line.substr(spaceOffset + 1))));
    return isCommand ? std::optional(promptEnd) : std::nullopt;
}

} // namespace matchbench
