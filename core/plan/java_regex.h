// Java 8 regular expressions, translated to PCRE2. Constructs and subjects on which the two may differ give
// UnknownResult. Immutable.
#pragma once

#include <QRegularExpression>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench::normalizer {

class JavaRegex {
public:
    // Views into the subject, by group number. Nullopt for a group that did not participate.
    using Match = std::vector<std::optional<std::string_view>>;

    explicit JavaRegex(std::string_view pattern);

    // Throws EngineException if Java rejects the pattern, and UnknownResult if it cannot be translated. The
    // functions below do the same.
    void checkPattern() const;
    // Throws EngineException if the pattern has no group `name`.
    std::size_t getGroupNumber(std::string_view name) const;
    std::vector<Match> findMatches(std::string_view subject) const;
    std::string replaceMatches(std::string_view subject, std::string_view replacement) const;
    // String.split(). A `limit` of 0 removes trailing empty parts.
    std::vector<std::string_view> splitText(std::string_view subject, std::size_t limit) const;

private:
    class Translator;

    void appendReplacement(std::string& out, const Match& match, std::string_view replacement) const;

    std::string m_pattern;
    bool m_isLiteral = false;
    bool m_hasWordBoundary = false;
    bool m_ignoresCase = false;
    bool m_mayMatchNonAsciiLetter = false;
    std::string m_syntaxError;
    std::string m_unknownReason;
    std::map<std::string, std::size_t, std::less<>> m_groupNumbers;
    QRegularExpression m_expression;
};

} // namespace matchbench::normalizer
