#include "core/access_analysis/diff_identifiers.h"

#include "core/access/mosquitto_policy.h"
#include "core/text/strings.h"

namespace matchbench {
namespace {

bool isSymbolicLevel(std::string_view level) {
    return level.size() > 1 && level.contains('+');
}

// Returns `currentValue`, and each run of levels of a text without the literal text around a placeholder.
std::vector<std::optional<std::string>>
collectIdentifierValues(const std::optional<std::string>& currentValue, std::string_view placeholder,
                        std::span<const SymbolicMatch> matches) {
    constexpr std::size_t maxLevelCount = 8;
    std::vector<std::string> values;
    for (const auto& [filter, text] : matches) {
        const std::size_t offset = filter.find(placeholder);
        if (offset == notFound) {
            continue;
        }
        const std::string_view prefix = splitString(std::string_view(filter).substr(0, offset), '/').back();
        const std::string_view suffix =
            splitString(std::string_view(filter).substr(offset + placeholder.size()), '/').front();
        const std::vector<std::string_view> levelViews = splitString(text, '/');
        const std::vector<std::string> levels(levelViews.begin(), levelViews.end());
        const std::size_t levelCount = std::min(levels.size(), maxLevelCount);
        for (std::size_t length = 1; length <= levelCount; ++length) {
            for (std::size_t first = 0; first + length <= levelCount; ++first) {
                const std::string run = joinStrings(std::span(levels).subspan(first, length), "/");
                std::string_view value = run;
                value.remove_prefix(value.starts_with(prefix) ? prefix.size() : 0);
                value.remove_suffix(value.ends_with(suffix) ? suffix.size() : 0);
                if (!value.empty() && value.find_first_of("+#") == notFound) {
                    values.emplace_back(value);
                }
            }
        }
    }
    removeDuplicates(values);
    std::vector<std::optional<std::string>> result{currentValue};
    result.insert(result.end(), values.begin(), values.end());
    return result;
}

bool matchesUpToLastIdentifier(const SymbolicMatch& match, const AccessClient& client) {
    std::vector<std::string_view> levels = splitString(match.filter, '/');
    while (!levels.empty() && !isSymbolicLevel(levels.back())) {
        levels.pop_back();
    }
    std::string filter;
    for (const std::string_view level : levels) {
        filter.append(level).push_back('/');
    }
    filter = replaceAll(replaceAll(filter, symbolicUsername, client.username.value_or("")), symbolicClientId,
                        client.clientId.value_or(""));
    // A subscription's wildcards are not valid in a topic.
    return parseAclFilter(filter + '#').matches(replaceAll(replaceAll(match.text, "+", "x"), "#", "x"));
}

// Whether substituting `client` into the filter matches the whole text.
bool matchesWholeText(const SymbolicMatch& match, const AccessClient& client) {
    return parseAclFilter(replaceAll(replaceAll(match.filter, symbolicUsername, client.username.value_or("")),
                                     symbolicClientId, client.clientId.value_or("")))
        .matches(match.text);
}

} // namespace

bool includesSymbolicFilter(std::string_view outer, std::string_view inner) {
    const std::vector<std::string_view> outerLevels = splitString(outer, '/');
    const std::vector<std::string_view> innerLevels = splitString(inner, '/');
    for (std::size_t i = 0; i < outerLevels.size(); ++i) {
        if (outerLevels[i] == "#") { // Never the first level, because `outer` has an identifier.
            return true;
        }
        if (i == innerLevels.size()) {
            return false;
        }
        const std::string_view level = innerLevels[i];
        if (outerLevels[i] != level && (outerLevels[i] != "+" || level == "#" || isSymbolicLevel(level) ||
                                        (i == 0 && level.starts_with('$')))) {
            return false;
        }
    }
    return outerLevels.size() == innerLevels.size();
}

bool areSymbolicFiltersDisjoint(std::string_view left, std::string_view right) {
    const std::vector<std::string_view> leftLevels = splitString(left, '/');
    const std::vector<std::string_view> rightLevels = splitString(right, '/');
    for (std::size_t i = 0; i < leftLevels.size() && i < rightLevels.size(); ++i) {
        const std::string_view leftLevel = leftLevels[i];
        const std::string_view rightLevel = rightLevels[i];
        if (leftLevel == "#" || rightLevel == "#" ||
            (leftLevel != rightLevel && (isSymbolicLevel(leftLevel) || isSymbolicLevel(rightLevel)))) {
            return false;
        }
        if (leftLevel != rightLevel && leftLevel != "+" && rightLevel != "+") {
            return true;
        }
    }
    const auto& longerLevels = leftLevels.size() > rightLevels.size() ? leftLevels : rightLevels;
    return leftLevels.size() != rightLevels.size() &&
           longerLevels[std::min(leftLevels.size(), rightLevels.size())] != "#";
}

std::vector<AccessClient> solveIdentifiers(const AccessClient& client,
                                           std::span<const SymbolicMatch> matches) {
    constexpr std::size_t maxSolutionCount = 4;
    const auto clientIds = collectIdentifierValues(client.clientId, symbolicClientId, matches);
    std::vector<AccessClient> solutions;
    for (const auto& username : collectIdentifierValues(client.username, symbolicUsername, matches)) {
        for (const auto& clientId : clientIds) {
            const AccessClient candidate{.username = username, .clientId = clientId};
            if (candidate != client && std::ranges::all_of(matches, [&](const SymbolicMatch& match) {
                    return matchesUpToLastIdentifier(match, candidate);
                })) {
                solutions.push_back(candidate);
            }
        }
    }
    std::ranges::stable_partition(solutions, [&](const AccessClient& solution) {
        return std::ranges::all_of(
            matches, [&](const SymbolicMatch& match) { return matchesWholeText(match, solution); });
    });
    solutions.resize(std::min(solutions.size(), maxSolutionCount));
    return solutions;
}

} // namespace matchbench
