#include "core/plan/java_regex.h"

#include "core/plan/java_value.h"
#include "core/text/diagnostic.h"
#include "core/text/limits.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

namespace matchbench::normalizer {
namespace {

bool isAsciiText(std::string_view text) {
    return std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; });
}

// Returns the byte offset of each UTF-16 index of `text`, with notFound inside a surrogate pair.
std::vector<std::size_t> computeUtf16Offsets(std::string_view text) {
    std::vector<std::size_t> offsets;
    for (std::size_t offset = 0; offset < text.size();) {
        const std::size_t size = decodeCharacterAt(text, offset).size;
        offsets.push_back(offset);
        if (size == 4) {
            offsets.push_back(notFound);
        }
        offset += size;
    }
    offsets.push_back(text.size());
    return offsets;
}

} // namespace

class JavaRegex::Translator {
public:
    explicit Translator(JavaRegex& regex) : m_regex(regex), m_rest(regex.m_pattern) {}

    std::string translatePattern() {
        while (!m_rest.empty()) {
            translateToken();
        }
        if (!m_enclosingFlags.empty()) {
            throw EngineException{"a group is not closed"};
        }
        return std::move(m_out);
    }

private:
    struct Flags {
        bool isMultiline = false;
        bool dotMatchesAll = false;
    };

    bool skipPrefix(std::string_view prefix) {
        const bool isFound = m_rest.starts_with(prefix);
        m_rest.remove_prefix(isFound ? prefix.size() : 0);
        return isFound;
    }
    std::string_view readBytes(std::size_t count) {
        if (count > m_rest.size()) {
            throw EngineException{"it ends inside an escape, a group or a character class"};
        }
        return std::exchange(m_rest, m_rest.substr(count)).substr(0, count);
    }
    std::string_view readUntil(char delimiter) {
        const std::string_view text = readBytes(m_rest.find(delimiter));
        readBytes(1);
        return text;
    }

    void translateToken() {
        const char character = readBytes(1)[0];
        const bool canRepeat = std::exchange(m_canRepeat, true);
        switch (character) {
        case '\\': translateEscape(false); break;
        case '[': translateClass(); break;
        case '(': translateGroup(); break;
        case ')':
            if (m_enclosingFlags.empty()) {
                throw EngineException{"a closing parenthesis is unmatched"};
            }
            m_flags = m_enclosingFlags.back();
            m_enclosingFlags.pop_back();
            m_out += ')';
            break;
        case '.': m_out += m_flags.dotMatchesAll ? R"([\s\S])" : R"([^\n\r\x{85}\x{2028}\x{2029}])"; break;
        case '^':
            m_out += m_flags.isMultiline ? R"((?:(?!\z)(?:\A|(?<=[\n\x{85}\x{2028}\x{2029}])|(?<=\r)(?!\n))))"
                                         : R"((?:\A))";
            break;
        case '$': appendEndAnchor(m_flags.isMultiline); break;
        case '{':
        case '*':
        case '+':
        case '?': translateQuantifier(character, canRepeat); break;
        default: m_canRepeat = character != '|'; m_out += character;
        }
    }

    void appendEndAnchor(bool isMultiline) {
        m_out += isMultiline ? R"((?:\z|(?=[\r\x{85}\x{2028}\x{2029}])|(?<!\r)(?=\n)))"
                             : R"((?:(?=(?:\r\n|[\r\x{85}\x{2028}\x{2029}])?\z)|(?<!\r)(?=\n\z)))";
    }

    void translateQuantifier(char character, bool canRepeat) {
        m_out += character;
        if (character == '{') {
            const std::string_view bounds = readUntil('}');
            if (bounds.empty() || !isDigit(bounds[0]) ||
                bounds.find_first_not_of("0123456789,") != notFound || std::ranges::count(bounds, ',') > 1) {
                throw EngineException{"a brace does not start a repetition count"};
            }
            if (!canRepeat) {
                throw UnknownResult{"a repetition count without an operand"};
            }
            (m_out += bounds) += '}';
        } else if (!canRepeat) {
            throw EngineException{std::format("{} has nothing to repeat", character)};
        }
        if (m_rest.starts_with('?') || m_rest.starts_with('+')) {
            m_out += readBytes(1);
        }
        m_canRepeat = false;
    }

    void translateGroup() {
        m_canRepeat = false;
        m_enclosingFlags.push_back(m_flags);
        m_out += '(';
        for (const std::string_view prefix : {"?:", "?=", "?!", "?>", "?<=", "?<!"}) {
            if (skipPrefix(prefix)) {
                m_out += prefix;
                return;
            }
        }
        if (skipPrefix("?<")) {
            const std::string_view name = readUntil('>');
            if (name.empty() || !isLetter(name[0]) || !std::ranges::all_of(name, isWordCharacter) ||
                contains(name, '_')) {
                throw EngineException{std::format(
                    "the group name {} is not a letter followed by letters and digits", quoteExcerpt(name))};
            }
            ++m_groupCount;
            if (!m_regex.m_groupNumbers.emplace(name, m_groupCount).second) {
                throw EngineException{std::format("the group {} is defined twice", quoteExcerpt(name))};
            }
        } else if (skipPrefix("?")) {
            translateFlags();
        } else {
            ++m_groupCount;
        }
    }

    void translateFlags() {
        m_out += '?';
        bool isEnabled = true;
        char flag = readBytes(1)[0];
        for (; flag != ')' && flag != ':'; flag = readBytes(1)[0]) {
            if (flag == '-' || flag == 'i') {
                isEnabled = isEnabled && flag != '-';
                m_regex.m_ignoresCase = true;
                m_out += flag;
            } else if (flag == 'm' || flag == 's') {
                (flag == 'm' ? m_flags.isMultiline : m_flags.dotMatchesAll) = isEnabled;
            } else if (contains("dxUc", flag)) {
                throw UnknownResult{std::format("the flag {}", flag)};
            } else if (flag != 'u') {
                throw EngineException{"(? is followed by an unknown flag or group type"};
            }
        }
        m_out += flag;
        if (flag == ')') {
            m_enclosingFlags.pop_back();
        }
    }

    void translateClass() {
        m_out += skipPrefix("^") ? "[^" : "[";
        m_out += skipPrefix("]") ? "\\]" : "";
        while (!skipPrefix("]")) {
            if (m_rest.starts_with('[') || m_rest.starts_with("&&")) {
                throw UnknownResult{"a nested or intersected character class"};
            }
            const char character = readBytes(1)[0];
            if (character == '\\') {
                translateEscape(true);
            } else {
                // PCRE2 would read [: [. and [= as POSIX syntax.
                m_out += contains(":.=", character) ? "\\" : "";
                m_out += character;
            }
        }
        m_out += ']';
    }

    void translateProperty(bool isNegated, bool isInClass) {
        const std::string_view name = skipPrefix("{") ? readUntil('}') : readBytes(1);
        constexpr std::array<std::string_view, 13> posixNames{"Lower", "Upper", "ASCII", "Alpha", "Digit",
                                                              "Alnum", "Punct", "Graph", "Print", "Blank",
                                                              "Cntrl", "Space", "XDigit"};
        const bool isCategory = !name.empty() && name.size() <= 2 && contains("LMNPSZ", name[0]);
        if (m_regex.m_ignoresCase || (!isCategory && !std::ranges::contains(posixNames, name))) {
            throw UnknownResult{std::format("the character property {}", quoteExcerpt(name))};
        }
        const std::string posixClass = std::format("[:{}{}:]", isNegated ? "^" : "", toLowerCase(name));
        if (isCategory) {
            m_out += std::format("\\{}{{{}}}", isNegated ? 'P' : 'p', name);
        } else {
            m_out += isInClass ? posixClass : '[' + posixClass + ']';
        }
    }

    void translateEscape(bool isInClass) {
        const char letter = readBytes(1)[0];
        if (!isWordCharacter(letter) || contains("_dDwWsStnrfea", letter) ||
            (!isInClass && contains("AzbB", letter))) {
            m_regex.m_hasWordBoundary = m_regex.m_hasWordBoundary || letter == 'b' || letter == 'B';
            m_out += {'\\', letter};
        } else if (letter == 'x' || letter == 'u') {
            const std::string_view digits =
                letter == 'x' && skipPrefix("{") ? readUntil('}') : readBytes(letter == 'x' ? 2 : 4);
            m_regex.m_mayMatchNonAsciiLetter = true;
            m_out += std::format("\\x{{{}}}", digits);
        } else if (letter == 'p' || letter == 'P') {
            translateProperty(letter == 'P', isInClass);
        } else if (letter == 'Q') {
            m_out += std::format("\\Q{}\\E", readBytes(std::min(m_rest.find("\\E"), m_rest.size())));
            skipPrefix("\\E");
        } else if (letter == 'Z' && !isInClass) {
            appendEndAnchor(false);
        } else if (letter == 'k' && !isInClass && skipPrefix("<")) {
            appendBackreference(m_regex.getGroupNumber(readUntil('>')));
        } else if (isDigit(letter) && letter != '0' && !isInClass && m_groupCount < 10) {
            appendBackreference(static_cast<std::size_t>(letter - '0'));
        } else if (contains("CEFIJKLMNOTUXYgijlmoqy", letter)) {
            throw EngineException{std::format("\\{} is not an escape sequence", letter)};
        } else {
            throw UnknownResult{std::format("the escape sequence \\{}", letter)};
        }
    }

    void appendBackreference(std::size_t groupNumber) {
        m_regex.m_mayMatchNonAsciiLetter = true;
        m_out += std::format("\\g{{{}}}", groupNumber);
    }

    JavaRegex& m_regex;
    std::string_view m_rest;
    std::string m_out = "(*LIMIT_MATCH=1000000)(*LF)";
    Flags m_flags;
    std::vector<Flags> m_enclosingFlags;
    std::size_t m_groupCount = 0;
    bool m_canRepeat = false;
};

JavaRegex::JavaRegex(std::string_view pattern)
    : m_pattern(pattern),
      m_isLiteral(!pattern.empty() && pattern.find_first_of("\\[(){.^$*+?|") == notFound && isUtf8(pattern)),
      m_mayMatchNonAsciiLetter(!isAsciiText(pattern)) {
    try {
        m_expression.setPattern(QString::fromStdString(Translator(*this).translatePattern()));
        if (!m_isLiteral && (!isUtf8(pattern) || !m_expression.isValid())) {
            m_unknownReason = m_expression.errorString().toStdString();
        }
    } catch (const EngineException& exception) {
        m_syntaxError = exception.reason;
    } catch (const UnknownResult& unknown) {
        m_unknownReason = unknown.reason;
    }
}

void JavaRegex::checkPattern() const {
    if (!m_syntaxError.empty()) {
        throw EngineException{
            std::format("The regular expression {} is invalid: {}.", quoteExcerpt(m_pattern), m_syntaxError)};
    }
    if (!m_unknownReason.empty()) {
        throw UnknownResult{std::format("The Java regular expression {} is not supported: {}.",
                                        quoteExcerpt(m_pattern), m_unknownReason)};
    }
}

std::size_t JavaRegex::getGroupNumber(std::string_view name) const {
    const auto group = m_groupNumbers.find(name);
    if (group == m_groupNumbers.end()) {
        throw EngineException{std::format("The pattern has no group named {}.", quoteExcerpt(name))};
    }
    return group->second;
}

std::vector<JavaRegex::Match> JavaRegex::findMatches(std::string_view subject) const {
    checkPattern();
    std::vector<Match> matches;
    if (m_isLiteral) {
        for (std::size_t offset = subject.find(m_pattern); offset != notFound;
             offset = subject.find(m_pattern, offset + m_pattern.size())) {
            matches.push_back({subject.substr(offset, m_pattern.size())});
        }
        return matches;
    }
    const bool isAscii = isAsciiText(subject);
    const auto makeUnknownResult = [&](std::string_view reason) {
        return UnknownResult{std::format("The regular expression {} {} {}.", quoteExcerpt(m_pattern), reason,
                                         quoteExcerpt(subject))};
    };
    // PCRE2 also folds the Kelvin sign and the long s to ASCII letters.
    if (!isAscii && (!isUtf8(subject) || m_hasWordBoundary ||
                     (m_ignoresCase && (m_mayMatchNonAsciiLetter || contains(subject, "\xE2\x84\xAA") ||
                                        contains(subject, "\xC5\xBF"))))) {
        throw makeUnknownResult("depends on Java's handling of the non-ASCII characters in");
    }
    const std::vector<std::size_t> offsets =
        isAscii ? std::vector<std::size_t>() : computeUtf16Offsets(subject);
    const auto getByteOffset = [&](qsizetype index) {
        return isAscii ? static_cast<std::size_t>(index) : offsets[static_cast<std::size_t>(index)];
    };
    QString text = QString::fromUtf8(subject.data(), static_cast<qsizetype>(subject.size()));
    if (!isAscii && std::cmp_not_equal(offsets.size() - 1, text.size())) {
        text.prepend(QChar::ByteOrderMark); // The conversion removes a leading one.
    }
    for (qsizetype start = 0; start <= text.size();) {
        if (getByteOffset(start) == notFound) {
            throw makeUnknownResult("may match inside a surrogate pair of");
        }
        const QRegularExpressionMatch found =
            m_expression.match(text, start, QRegularExpression::NormalMatch,
                               QRegularExpression::DontCheckSubjectStringMatchOption);
        if (!found.isValid()) {
            throw makeUnknownResult("exceeds the backtracking limit on");
        }
        if (!found.hasMatch()) {
            break;
        }
        Match& match = matches.emplace_back(static_cast<std::size_t>(m_expression.captureCount()) + 1);
        for (int group = 0; group <= found.lastCapturedIndex(); ++group) {
            if (found.capturedStart(group) >= 0) {
                match[static_cast<std::size_t>(group)] =
                    Span{getByteOffset(found.capturedStart(group)), getByteOffset(found.capturedEnd(group))}
                        .getSubstring(subject);
            }
        }
        start = found.capturedEnd() + (found.capturedLength() == 0 ? 1 : 0);
    }
    return matches;
}

void JavaRegex::appendReplacement(std::string& out, const Match& match, std::string_view replacement) const {
    const auto makeException = [&] {
        return EngineException{std::format(
            "The replacement {} has a \\ or $ that names no character or group.", quoteExcerpt(replacement))};
    };
    for (std::size_t offset = 0; offset < replacement.size();) {
        const char character = replacement[offset];
        ++offset;
        if (character != '\\' && character != '$') {
            out += character;
            continue;
        }
        const std::string_view rest = replacement.substr(offset);
        if (character == '\\' && !rest.empty()) {
            out += rest[0];
            ++offset;
        } else if (rest.starts_with('{') && contains(rest, '}')) {
            out += match[getGroupNumber(rest.substr(1, rest.find('}') - 1))].value_or("");
            offset += rest.find('}') + 1;
        } else {
            // Digits are consumed while they form the number of a group.
            std::optional<std::size_t> group;
            for (; offset < replacement.size() && isDigit(replacement[offset]); ++offset) {
                const std::size_t next =
                    (group.value_or(0) * 10) + static_cast<std::size_t>(replacement[offset] - '0');
                if (next >= match.size()) {
                    break;
                }
                group = next;
            }
            if (!group) {
                throw makeException();
            }
            out += match[*group].value_or("");
        }
    }
}

std::string JavaRegex::replaceMatches(std::string_view subject, std::string_view replacement) const {
    std::string out;
    std::size_t offset = 0;
    for (const Match& match : findMatches(subject)) {
        const Span span = computeSpan(*match[0], subject);
        out += Span{offset, span.begin}.getSubstring(subject);
        appendReplacement(out, match, replacement);
        offset = span.end;
        if (out.size() > limits::maxMessageBytes) {
            throw UnknownResult{"The replaced string exceeds the size limit of a message."};
        }
    }
    return out.append(subject.substr(offset));
}

std::vector<std::string_view> JavaRegex::splitText(std::string_view subject, std::size_t limit) const {
    std::vector<std::string_view> parts;
    std::size_t offset = 0;
    for (const Match& match : findMatches(subject)) {
        const Span span = computeSpan(*match[0], subject);
        if (span.end > 0 && parts.size() + 1 != limit) {
            parts.push_back(Span{offset, span.begin}.getSubstring(subject));
            offset = span.end;
        }
    }
    parts.push_back(subject.substr(offset));
    while (limit == 0 && offset > 0 && !parts.empty() && parts.back().empty()) {
        parts.pop_back();
    }
    return parts;
}

} // namespace matchbench::normalizer
