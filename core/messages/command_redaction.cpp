#include "core/messages/command_redaction.h"

#include "core/messages/command_line.h"
#include "core/text/diagnostic.h"
#include "core/text/strings.h"

#include <utility>

namespace matchbench {
namespace {

constexpr std::string_view redactionMarker = "***";

// Tracks the shell's quoting, one character at a time.
struct QuoteState {
    char openQuote = 0;
    bool isEscaped = false;

    void advance(char c) {
        if (std::exchange(isEscaped, false)) {
            return;
        }
        if (c == '\\' && openQuote != '\'') {
            isEscaped = true;
        } else if (c == openQuote) {
            openQuote = 0;
        } else if (openQuote == 0 && (c == '"' || c == '\'')) {
            openQuote = c;
        }
    }
};

std::size_t findWordEnd(std::string_view command, std::size_t offset) {
    for (QuoteState state; offset < command.size(); state.advance(command[offset++])) {
        if (state.openQuote != 0) {
            continue;
        }
        // A line continuation joins two parts of a word, unless the next line is indented.
        if (const std::string_view rest = command.substr(offset);
            rest.starts_with("\\\n") || rest.starts_with("\\\r\n")) {
            const std::size_t nextLineOffset = command.find('\n', offset) + 1;
            if (nextLineOffset == command.size() || isSpace(command[nextLineOffset]) ||
                contains("->", command[nextLineOffset])) {
                break;
            }
            offset = nextLineOffset - 1;
        } else if (isSpace(command[offset]) && !state.isEscaped) {
            break;
        }
    }
    return offset;
}

bool isSecretName(std::string_view name) {
    const std::string lowerName = toLowerCase(name);
    return !lowerName.starts_with("--no-") && lowerName != "--askpass" &&
           std::ranges::any_of(
               std::initializer_list<std::string_view>{"pass", "pwd", "secret", "token", "psk", "auth",
                                                       "jaas", "apikey", "api-key", "api_key", "credential",
                                                       "jwt", "user.info", "access_key", "access-key"},
               [&](std::string_view part) { return contains(lowerName, part); });
}

// Returns the offset of VALUE in NAME=VALUE or NAME:VALUE, if NAME denotes a secret; otherwise notFound.
std::size_t findSecretValue(std::string_view word) {
    for (std::size_t nameOffset = 0, offset = 0; offset + 1 < word.size(); ++offset) {
        if (contains("=:", word[offset]) && isSecretName(word.substr(nameOffset, offset - nameOffset))) {
            return offset + 1;
        }
        nameOffset = contains("=:@ ", word[offset]) ? offset + 1 : nameOffset;
    }
    return notFound;
}

// All of the userinfo is returned, because redis-cli and nats read a lone name as a password or token.
std::optional<Span> findUserInfo(std::string_view word, bool isAddress) {
    const std::size_t end = word.rfind('@');
    if (end == notFound) {
        return std::nullopt;
    }
    if (const std::size_t schemeEnd = word.find("://"); schemeEnd < end) {
        return Span{schemeEnd + 3, end};
    }
    const std::size_t equalsOffset = word.find('=');
    const std::size_t colonOffset = word.find(':');
    return isAddress || colonOffset < word.find('@')
               ? std::optional(Span{equalsOffset < std::min(colonOffset, end) ? equalsOffset + 1 : 0, end})
               : std::nullopt;
}

// Keeps the quotes of `word` balanced and its line continuations, so that the result splits into the same
// words.
std::string replaceSecret(std::string_view word, Span secret) {
    QuoteState state;
    std::ranges::for_each(word.substr(0, secret.begin), [&](char c) { state.advance(c); });
    const char quoteBefore = state.openQuote;
    std::string result = std::string(word.substr(0, secret.begin)).append(redactionMarker);
    for (std::size_t offset = secret.begin; offset < secret.end; state.advance(word[offset++])) {
        if (word[offset] == '\n') {
            result.append(offset > 0 && word[offset - 1] == '\r' ? "\\\r\n" : "\\\n").append(redactionMarker);
        }
    }
    if (state.openQuote != quoteBefore) {
        result.append(quoteBefore != 0 ? 1 : 0, quoteBefore)
            .append(state.openQuote != 0 ? 1 : 0, state.openQuote);
    }
    return result.append(word.substr(secret.end));
}

class ShellCommandRedactor {
public:
    explicit ShellCommandRedactor(int nestingDepth) : m_nestingDepth(nestingDepth) {}

    std::string redactCommand(std::string_view command) {
        std::string result;
        for (std::size_t offset = 0; offset < command.size();) {
            const std::size_t end = isSpace(command[offset]) ? offset : findWordEnd(command, offset);
            const std::string_view word = command.substr(offset, std::max<std::size_t>(end - offset, 1));
            if (end == offset || isContinuationSyntax(word)) {
                result += word;
            } else {
                result += redactWord(word);
                m_previousWord = word;
            }
            offset += word.size();
        }
        return result;
    }

private:
    // The continuation markers and secondary prompts of POSIX shells, PowerShell and cmd.
    static bool isContinuationSyntax(std::string_view word) {
        return word == "\\" || word == "`" || word == "^" || word == ">" || word == ">>" || word == "More?";
    }

    bool isPasswordOption(std::string_view word) const {
        if (word.starts_with("--")) {
            return !contains(word, '=') && (isSecretName(word) || word == "--pw" ||
                                            (word == "--user" && m_family == ClientFamily::Nats));
        }
        if (word == "-P") {
            return !m_family || m_family == ClientFamily::Mqtt; // kcat's -P selects the producer mode.
        }
        return word == "-pw" || (word == "-a" && m_family == ClientFamily::Redis) ||
               (word == "-p" && m_previousWord == "sshpass") ||
               (word.size() > 2 && word.starts_with('-') && std::ranges::all_of(word.substr(1), isLetter) &&
                !word.starts_with("-P") && isSecretName(word));
    }

    std::string redactWord(std::string_view word) {
        if (word == "|" || word == "&&" || word == "||" || word == ";") {
            *this = ShellCommandRedactor(m_nestingDepth);
            return std::string(word);
        }
        if (std::exchange(m_isSecretExpected, false) || m_isInAuthCommand) {
            // The previous word may have been a flag, and this one the password option.
            m_isSecretExpected = isPasswordOption(word);
            return replaceSecret(word, {0, word.size()});
        }
        if (const auto family = word.find_first_of("=@") == notFound ? findClientFamily(word) : std::nullopt;
            family && (!m_family || !m_previousWord.starts_with('-'))) {
            m_family = family;
        }
        m_isInAuthCommand = m_family == ClientFamily::Redis && !m_previousWord.starts_with('-') &&
                            (toLowerCase(word) == "auth" || toLowerCase(word) == "requirepass");
        m_isSecretExpected = isPasswordOption(word) || (word == "=" && isSecretName(m_previousWord));
        return m_isSecretExpected ? std::string(word) : redactWithinWord(word);
    }

    std::string redactWithinWord(std::string_view word) const {
        if (word.size() > 2 && word[1] != '-' && isPasswordOption(word.substr(0, 2))) {
            return replaceSecret(word, {2, word.size()});
        }
        // A quoted word may be a command for ssh or sh -c.
        constexpr int maxNestingDepth = 3;
        std::string nestedResult;
        if (contains("\"'", word[0]) && contains(word, ' ') && m_nestingDepth < maxNestingDepth) {
            const std::size_t contentSize = word.size() - (word.back() == word[0] ? 2 : 1);
            nestedResult =
                word[0] +
                ShellCommandRedactor(m_nestingDepth + 1).redactCommand(word.substr(1, contentSize)) +
                std::string(word.substr(1 + contentSize));
            word = nestedResult;
        }
        const bool followsUserOption = m_previousWord == "-u" || m_previousWord == "--user";
        const auto userInfo = findUserInfo(
            word, m_family == ClientFamily::Nats && (m_previousWord == "-s" || word.starts_with("--server") ||
                                                     m_previousWord == "--server"));
        std::size_t valueOffset = findSecretValue(word);
        if (followsUserOption && contains(word, ':') && !contains(word, "://")) {
            valueOffset = std::min(valueOffset, word.find(':') + 1); // curl -u USER:PASSWORD
        }
        if (valueOffset != notFound) {
            return replaceSecret(
                word, {userInfo ? std::min(userInfo->begin, valueOffset) : valueOffset, word.size()});
        }
        return userInfo ? replaceSecret(word, *userInfo) : std::string(word);
    }

    int m_nestingDepth;
    std::optional<ClientFamily> m_family;
    std::string_view m_previousWord;
    bool m_isSecretExpected = false;
    bool m_isInAuthCommand = false;
};

} // namespace

std::string redactShellCommand(std::string_view command) {
    return ShellCommandRedactor(0).redactCommand(command);
}

std::string redactRedisCommand(std::string_view command) {
    std::string commandName;
    for (std::size_t offset = command.find_first_not_of(" \t"); offset != notFound;) {
        const std::size_t end = std::min(command.find_first_of(" \t", offset), command.size());
        const std::string word = toLowerCase(command.substr(offset, end - offset));
        commandName = commandName.empty() ? word : commandName;
        offset = command.find_first_not_of(" \t", end);
        const bool precedesSecret =
            commandName == "auth" || (commandName == "acl" && word == "setuser") ||
            ((commandName == "hello" || commandName == "migrate") && word.starts_with("auth")) ||
            (commandName == "config" && isSecretName(word));
        if (precedesSecret && offset != notFound) {
            return std::string(command.substr(0, offset)).append(redactionMarker);
        }
        if (commandName != "acl" && commandName != "hello" && commandName != "migrate" &&
            commandName != "config") {
            break;
        }
    }
    return std::string(command);
}

} // namespace matchbench
