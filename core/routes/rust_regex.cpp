#include "core/routes/rust_regex.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <optional>

namespace matchbench {
namespace {

constexpr int maxRegexStepCount = 200'000;

// Accepts only listed syntax, because each engine gives the other's extensions a meaning of its own: `a++`,
// `[a&&b]` and `\<` are valid in both, and differ.
class CommonSyntaxScanner {
public:
    explicit CommonSyntaxScanner(std::string_view pattern) : m_rest(pattern) {}

    // Returns the text from the first construct that is not accepted, if there is one.
    std::optional<std::string_view> findUnsupportedText() {
        while (!m_rest.empty()) {
            const std::string_view start = m_rest;
            if (!scanToken()) {
                return start;
            }
        }
        return std::nullopt;
    }

    bool dependsOnUnicode() const { return m_dependsOnUnicode; }

private:
    bool acceptText(std::string_view text) {
        const bool isPresent = m_rest.starts_with(text);
        m_rest.remove_prefix(isPresent ? text.size() : 0);
        return isPresent;
    }

    bool acceptOneOf(std::string_view characters) {
        return !m_rest.empty() && contains(characters, m_rest[0]) && acceptText(m_rest.substr(0, 1));
    }

    bool acceptDigits() {
        const std::size_t count = std::min(m_rest.find_first_not_of("0123456789"), m_rest.size());
        m_rest.remove_prefix(count);
        return count > 0;
    }

    bool scanEscape(bool isInClass) {
        if (acceptOneOf(isInClass ? "dDsSwW" : "dDsSwWbB")) {
            m_dependsOnUnicode = true;
            return true;
        }
        return acceptOneOf(R"(!"#$%&'()*+,-./:;=?@[\]^_`{|}~ )") || (!isInClass && acceptOneOf("Az"));
    }

    bool scanClass() {
        acceptText("^");
        for (bool isFirst = true; !m_rest.empty(); isFirst = false) {
            if (acceptText("]")) {
                return !isFirst;
            }
            if (acceptText("[") || acceptText("&&") || acceptText("--") || acceptText("~~")) {
                return false;
            }
            if (!acceptText("\\")) {
                m_rest.remove_prefix(1);
            } else if (!scanEscape(true)) {
                return false;
            }
        }
        return false;
    }

    bool scanQuantifier() {
        if (!acceptOneOf("*+?")) {
            if (!acceptText("{") || !acceptDigits()) {
                return false;
            }
            if (acceptText(",")) {
                acceptDigits();
            }
            if (!acceptText("}")) {
                return false;
            }
        }
        acceptText("?");
        return !acceptOneOf("*+?{");
    }

    bool scanToken() {
        if (contains("*+?{", m_rest[0])) {
            return scanQuantifier();
        }
        if (acceptText("\\")) {
            return scanEscape(false);
        }
        if (acceptText("[")) {
            return scanClass();
        }
        if (acceptText("(?i:")) {
            m_dependsOnUnicode = true;
            ++m_groupDepth;
            return true;
        }
        if (acceptText("(?i)")) {
            m_dependsOnUnicode = true;
            return true;
        }
        if (acceptText("(?:") || acceptText("(")) {
            ++m_groupDepth;
            return !acceptOneOf("?*");
        }
        if (acceptText(")")) {
            return --m_groupDepth >= 0;
        }
        m_rest.remove_prefix(1);
        return true;
    }

    std::string_view m_rest;
    int m_groupDepth = 0;
    bool m_dependsOnUnicode = false;
};

} // namespace

std::expected<RustRegex, std::string> RustRegex::compilePattern(std::string_view pattern) {
    CommonSyntaxScanner scanner(pattern);
    if (const auto text = scanner.findUnsupportedText()) {
        return std::unexpected(std::format("The regular expression syntax at {} is invalid or not modelled.",
                                           quoteExcerpt(*text)));
    }
    RustRegex regex;
    regex.m_dependsOnUnicode = scanner.dependsOnUnicode();
    // PCRE2 restarts its step count at each start offset, so the search is one anchored attempt.
    regex.m_expression.setPattern(QString::fromStdString(
        std::format(R"((*LIMIT_MATCH={})(*NO_JIT)(*LF)\A(?s:.*?)(?:{}))", maxRegexStepCount, pattern)));
    if (!isUtf8(pattern) || !regex.m_expression.isValid()) {
        return std::unexpected("The regular expression is invalid or too large.");
    }
    return regex;
}

std::expected<bool, std::string> RustRegex::searchText(std::string_view text) const {
    // The engines differ on $ before a line feed, and on which other characters are in \w, \d and \s.
    if (!isUtf8(text) || contains(text, '\n') ||
        (m_dependsOnUnicode && countCharacters(text) != text.size())) {
        return std::unexpected("The name has a line feed or non-ASCII character, for which this regular "
                               "expression is not modelled.");
    }
    const QRegularExpressionMatch match = m_expression.match(QString::fromStdString(std::string(text)));
    if (!match.isValid()) {
        return std::unexpected(
            std::format("The regular expression exceeded its limit of {} steps.", maxRegexStepCount));
    }
    return match.hasMatch();
}

} // namespace matchbench
