// The regular expressions on which Rust's regex crate and PCRE2 agree. Immutable and thread-safe.
#pragma once

#include <QRegularExpression>

#include <expected>
#include <string>
#include <string_view>

namespace matchbench {

// Every error is a sentence that says why the result is not known.
class RustRegex {
public:
    static std::expected<RustRegex, std::string> compilePattern(std::string_view pattern);
    // Whether the pattern matches anywhere in `text`, like Regex::is_match().
    std::expected<bool, std::string> searchText(std::string_view text) const;

private:
    QRegularExpression m_expression;
    bool m_dependsOnUnicode = false;
};

} // namespace matchbench
