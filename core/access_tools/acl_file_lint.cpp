#include "core/access/mosquitto_policy.h"
#include "core/access_tools/lint_checks.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench {
namespace {

class AclFileLinter {
public:
    explicit AclFileLinter(const ConfigFile& file) : m_file(file), m_text(file.getText()) {}

    std::vector<AccessFinding> lintLines() {
        for (std::size_t offset = 0; offset < m_text.size();) {
            const Line line = getLineAt(m_text, offset);
            const std::string_view content = trimWhitespace(line.text);
            if (content.empty()) {
                m_followsBlankLine = true;
            } else if (!content.starts_with('#')) {
                lintDirective(content);
                m_followsBlankLine = false;
            }
            offset = line.nextOffset;
        }
        std::ranges::move(m_trailingDenyFindings, std::back_inserter(m_findings));
        return std::move(m_findings);
    }

private:
    // `value` is a view into the file's text.
    AccessFinding makeFinding(std::string code, std::string_view value, std::string message,
                              std::optional<Fix> fix = {}) const {
        return {.code = std::move(code),
                .message = std::move(message),
                .line = m_file.locateOffset(computeSpan(value, m_text).begin),
                .ruleText = std::string(value),
                .fix = std::move(fix)};
    }

    Fix makeReplacement(std::string title, std::string_view part, std::string replacement) const {
        return {std::move(title), {computeSpan(part, m_text), std::move(replacement)}};
    }

    void lintDirective(std::string_view content) {
        const std::string_view keyword = content.substr(0, content.find(' '));
        const std::string_view value = trimWhitespace(content.substr(keyword.size()));
        if (keyword == "user") {
            lintUserLine(value);
            return;
        }
        const std::size_t accessSize = value.find(' ');
        const std::string_view filter =
            accessSize == notFound ? value : trimWhitespace(value.substr(accessSize));
        lintFilter(keyword, filter);
        // A deny that is set apart at the end of the file reads as a default for all clients.
        if (keyword == "topic" && value.starts_with("deny ") && m_username && m_hasSectionEntry &&
            m_followsBlankLine) {
            m_trailingDenyFindings.push_back(makeFinding(
                "deny-under-user", filter,
                std::format("This line applies to user {} alone: a blank line or a comment does not end a "
                            "user section.",
                            quoteExcerpt(*m_username))));
        }
        m_hasSectionEntry = true;
    }

    void lintUserLine(std::string_view username) {
        m_username = username;
        m_hasSectionEntry = false;
        m_trailingDenyFindings.clear();
        if (contains(username, " #") || contains(username, "\t#")) {
            const std::string_view name =
                trimWhitespace(username.substr(0, std::min(username.find(" #"), username.find("\t#"))));
            m_findings.push_back(
                makeFinding("trailing-comment", name,
                            std::format("An ACL file has no trailing comments, so the text after # is part "
                                        "of the username, and this section does not apply to user {}.",
                                        quoteExcerpt(name)),
                            makeReplacement("Remove the comment", username.substr(name.size()), "")));
        } else if (contains(username, '*') || username == "#" || username == "+" || username == "%u") {
            m_findings.push_back(makeFinding(
                "wildcard-user", username,
                std::format("A user line has no wildcards, so this section applies only to a user whose name "
                            "is {}. A pattern line applies to every client.",
                            quoteExcerpt(username))));
        }
    }

    void lintFilter(std::string_view keyword, std::string_view filter) {
        if (keyword == "pattern" && m_username && !hasPlaceholder(filter)) {
            m_findings.push_back(
                makeFinding("pattern-under-user", filter,
                            std::format("A pattern line applies to every client, not only to user {}.",
                                        quoteExcerpt(*m_username)),
                            makeReplacement("Write topic instead of pattern", keyword, "topic")));
        }
        if (keyword == "topic" && hasPlaceholder(filter)) {
            m_findings.push_back(makeFinding(
                "placeholder-in-topic", filter,
                "%u and %c are literal text in a topic line. Only a pattern line substitutes them, and it "
                "applies to every client.",
                makeReplacement("Write pattern instead of topic", keyword, "pattern")));
        }
        if (constexpr std::string_view prefix = "$share/"; filter.starts_with(prefix)) {
            const std::size_t filterOffset = filter.find('/', prefix.size()) + 1;
            m_findings.push_back(makeFinding(
                "shared-subscription", filter,
                "This line grants or denies nothing: mosquitto checks each message's topic, which has no "
                "$share/GROUP/ prefix.",
                filterOffset == 0 || filterOffset == filter.size()
                    ? std::nullopt
                    : std::optional(
                          makeReplacement("Remove the prefix", filter.substr(0, filterOffset), ""))));
        }
    }

    const ConfigFile& m_file;
    std::string_view m_text;
    std::optional<std::string_view> m_username;
    bool m_hasSectionEntry = false;
    bool m_followsBlankLine = false;
    std::vector<AccessFinding> m_findings;
    std::vector<AccessFinding> m_trailingDenyFindings; // Of the current section; reported if it is the last.
};

} // namespace

std::vector<AccessFinding> lintAclFileLines(const ConfigFile& file) {
    return AclFileLinter(file).lintLines();
}

} // namespace matchbench
