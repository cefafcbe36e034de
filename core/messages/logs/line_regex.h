// A PCRE2 regular expression over bytes, with bounded matching. Immutable and thread-safe.
#pragma once

#include <expected>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

class LineRegex {
public:
    struct NamedGroup {
        std::string name;
        std::size_t index = 0;
    };

    enum class MatchStatus { Matched, NoMatch, LimitExceeded };

    // Valid until the next match on the same thread.
    struct Match {
        MatchStatus status = MatchStatus::NoMatch;
        std::string_view subject;
        std::span<const std::size_t> offsets;

        explicit operator bool() const { return status == MatchStatus::Matched; }
        // Nullopt if the group did not take part in the match.
        std::optional<std::string_view> getGroup(std::size_t index) const;
    };

    // A match must start within this many bytes of the subject's start.
    static constexpr std::size_t maxMatchOffset = 4096;

    // "." also matches a line break. The error names the position in `pattern`.
    static std::expected<LineRegex, std::string> compile(std::string_view pattern);

    Match search(std::string_view subject) const;
    // In pattern order.
    std::span<const NamedGroup> getNamedGroups() const { return m_namedGroups; }

private:
    std::shared_ptr<void> m_code;
    std::vector<NamedGroup> m_namedGroups;
};

} // namespace matchbench
