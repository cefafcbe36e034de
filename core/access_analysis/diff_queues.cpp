#include "core/access_analysis/diff_queues.h"

#include "core/text/strings.h"

#include <set>

namespace matchbench {
namespace {

struct QueuePrefix {
    std::string text; // Empty, or ends with a dot.
    std::size_t tokenCount = 0;
    std::vector<std::size_t> patternIndexes; // The patterns that can match a name with this prefix.
};

using QueuePattern = std::vector<std::string_view>;

// After its last token, a pattern that ends with > repeats it.
std::string_view getQueueToken(const QueuePattern& pattern, std::size_t index) {
    return pattern[std::min(index, pattern.size() - 1)];
}

std::vector<std::string> selectQueueTokens(const QueuePrefix& prefix,
                                           const std::vector<QueuePattern>& patterns) {
    std::vector<std::string> tokens;
    for (const std::size_t index : prefix.patternIndexes) {
        if (const std::string_view token = getQueueToken(patterns[index], prefix.tokenCount);
            token != "*" && token != ">") {
            tokens.emplace_back(token);
        }
    }
    removeDuplicates(tokens);
    std::string freshToken = "queue";
    while (std::ranges::contains(tokens, freshToken)) {
        freshToken += 'x';
    }
    tokens.insert(tokens.end(), {freshToken, ">"}); // A pattern's * does not match the token >.
    return tokens;
}

} // namespace

std::optional<std::vector<std::string>> enumerateQueueNames(std::vector<std::string> patterns) {
    constexpr std::size_t maxComparisonCount = 4'000'000;
    removeDuplicates(patterns);
    std::vector<std::string> names{""};
    if (patterns.empty()) {
        return names;
    }
    std::vector<QueuePattern> tokenizedPatterns;
    std::vector<QueuePrefix> prefixes(1);
    for (const std::string& pattern : patterns) {
        prefixes.front().patternIndexes.push_back(tokenizedPatterns.size());
        tokenizedPatterns.push_back(splitString(pattern, '.'));
    }
    std::set<std::vector<std::size_t>> representedSubsets;
    std::size_t comparisonCount = 0;
    for (std::size_t i = 0; i < prefixes.size(); ++i) {
        const QueuePrefix prefix = std::move(prefixes[i]);
        for (const std::string& token : selectQueueTokens(prefix, tokenizedPatterns)) {
            QueuePrefix next{prefix.text + token + '.', prefix.tokenCount + 1};
            std::vector<std::size_t> matches;
            bool hasUnconsumedPattern = false;
            for (const std::size_t index : prefix.patternIndexes) {
                const QueuePattern& pattern = tokenizedPatterns[index];
                const std::string_view expected = getQueueToken(pattern, prefix.tokenCount);
                if (expected != ">" && expected != token && (expected != "*" || token == ">")) {
                    continue;
                }
                if (pattern.size() <= next.tokenCount) {
                    matches.push_back(index);
                }
                if (pattern.size() > next.tokenCount || expected == ">") {
                    next.patternIndexes.push_back(index);
                }
                hasUnconsumedPattern = hasUnconsumedPattern || pattern.size() >= next.tokenCount;
            }
            comparisonCount += prefix.patternIndexes.size() + next.text.size();
            if (comparisonCount > maxComparisonCount) {
                return std::nullopt;
            }
            // The reserved name does not represent other names.
            if (prefix.text + token != "_sys_" && representedSubsets.insert(std::move(matches)).second) {
                names.push_back(prefix.text + token);
            }
            if (hasUnconsumedPattern) {
                prefixes.push_back(std::move(next));
            }
        }
    }
    return names;
}

} // namespace matchbench
