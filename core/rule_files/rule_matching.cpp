#include "core/rule_files/rule_matching.h"

#include "core/text/strings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <unordered_map>

namespace matchbench {
namespace {

using Indices = std::vector<std::size_t>;

std::string joinKeyParts(std::initializer_list<std::string_view> parts) {
    std::string key;
    for (const std::string_view part : parts) {
        key.append(part).push_back('\0');
    }
    return key;
}

// Rules from a version 1 workspace have no container.
bool hasContainer(const SavedRule& rule) {
    return !rule.origin->container.empty();
}

std::string makeSectionKey(const SavedRule& rule) {
    const AccessRuleAttributes& attributes = rule.accessAttributes;
    return joinKeyParts({attributes.section, attributes.isPattern ? "%" : attributes.user});
}

std::string makeScopeKey(const SavedRule& rule) {
    const AccessRuleAttributes& attributes = rule.accessAttributes;
    return joinKeyParts({makeSectionKey(rule), joinStrings(attributes.flows, ","),
                         joinStrings(attributes.messageKinds, ",")});
}

// The rule as its file had it, without its position and name.
std::string makeContentKey(const SavedRule& rule) {
    return joinKeyParts(
        {makeScopeKey(rule),
         hasContainer(rule) ? rule.origin->importedAccess : rule.accessAttributes.getAccessKeyword(),
         rule.origin->importedText});
}

const std::string& getImportedName(const SavedRule& rule) {
    return hasContainer(rule) ? rule.origin->importedName : rule.name;
}

// The length of the common prefix plus that of the common suffix.
std::size_t computeSharedLength(std::string_view left, std::string_view right) {
    const auto prefixLength = static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
    const auto leftSuffix = left.substr(prefixLength) | std::views::reverse;
    const auto rightSuffix = right.substr(prefixLength) | std::views::reverse;
    return prefixLength +
           static_cast<std::size_t>(std::ranges::mismatch(leftSuffix, rightSuffix).in1 - leftSuffix.begin());
}

class RuleMatcher {
public:
    RuleMatcher(std::span<const SavedRule> rules, std::span<const SavedRule> fileRules)
        : m_rules(rules), m_fileRules(fileRules), m_matches(rules.size()),
          m_isFileRuleUsed(fileRules.size()) {}

    // The passes run from the strongest evidence to the weakest.
    std::vector<std::optional<RuleMatch>> match() {
        const auto wasInFile = [](const SavedRule& rule) {
            return rule.origin->state != LinkState::Inserted;
        };
        const auto isVersion1 = std::not_fn(hasContainer);
        matchByKey(wasInFile, Duplicates::PairInOrder, [](const SavedRule& rule) {
            return joinKeyParts({rule.origin->container, makeContentKey(rule)});
        });
        // An unwritten edit that the file already has.
        matchByKey(&SavedRule::hasUnwrittenEdit, Duplicates::PairInOrder, [](const SavedRule& rule) {
            return joinKeyParts(
                {rule.origin->container, rule.accessAttributes.getAccessKeyword(), rule.text});
        });
        matchByKey(isVersion1, Duplicates::Skip,
                   [](const SavedRule& rule) { return joinKeyParts({rule.name, makeContentKey(rule)}); });
        matchByKey(isVersion1, Duplicates::PairInOrder, [](const SavedRule& rule) {
            return joinKeyParts({std::to_string(rule.origin->line), makeContentKey(rule)});
        });
        // The container was renamed, or its other members changed.
        matchByKey(wasInFile, Duplicates::PairIfEqualCounts, makeContentKey);
        matchByKey(isVersion1, Duplicates::PairInOrder, makeContentKey);
        // The attributes changed.
        matchByKey(wasInFile, Duplicates::Skip, [](const SavedRule& rule) {
            return joinKeyParts({rule.origin->container, rule.origin->importedText});
        });
        matchByKey(isVersion1, Duplicates::Skip, [](const SavedRule& rule) {
            return joinKeyParts({makeSectionKey(rule), rule.name, rule.origin->importedText});
        });
        matchByKey(isVersion1, Duplicates::Skip, [](const SavedRule& rule) {
            return joinKeyParts(
                {makeSectionKey(rule), std::to_string(rule.origin->line), rule.origin->importedText});
        });
        // A stream was renamed. A permission in another list is another permission.
        matchByKey(
            [&](const SavedRule& rule) {
                return wasInFile(rule) && rule.accessAttributes.permission.empty() &&
                       !getImportedName(rule).empty();
            },
            Duplicates::Skip,
            [](const SavedRule& rule) {
                return joinKeyParts({getImportedName(rule), rule.origin->importedText});
            });
        matchEditedTexts(hasContainer, [](const SavedRule& rule) {
            return joinKeyParts({rule.origin->container, getImportedName(rule)});
        });
        matchEditedTexts(isVersion1,
                         [](const SavedRule& rule) { return joinKeyParts({makeScopeKey(rule), rule.name}); });
        // The rule was renamed.
        matchEditedTexts(hasContainer, [](const SavedRule& rule) { return rule.origin->container; }, false);
        matchEditedTexts(isVersion1, makeScopeKey, false);
        return std::move(m_matches);
    }

private:
    enum class Duplicates : std::uint8_t { Skip, PairIfEqualCounts, PairInOrder };
    using Filter = std::function<bool(const SavedRule&)>;
    using KeyFunction = std::function<std::string(const SavedRule&)>;

    struct Group {
        Indices ruleIndices;
        Indices fileIndices;
    };

    void addMatch(std::size_t ruleIndex, std::size_t fileIndex, bool isAmbiguous = false) {
        m_matches[ruleIndex] = {fileIndex, isAmbiguous};
        m_isFileRuleUsed[fileIndex] = true;
    }

    void matchByKey(const Filter& isEligible, Duplicates duplicates, const KeyFunction& makeKey) {
        std::unordered_map<std::string, Group> groups;
        for (std::size_t i = 0; i < m_rules.size(); ++i) {
            if (!m_matches[i] && isEligible(m_rules[i])) {
                groups[makeKey(m_rules[i])].ruleIndices.push_back(i);
            }
        }
        for (std::size_t i = 0; i < m_fileRules.size() && !groups.empty(); ++i) {
            if (const auto group = m_isFileRuleUsed[i] ? groups.end() : groups.find(makeKey(m_fileRules[i]));
                group != groups.end()) {
                group->second.fileIndices.push_back(i);
            }
        }
        for (const auto& [ruleIndices, fileIndices] : groups | std::views::values) {
            const bool hasEqualCounts = ruleIndices.size() == fileIndices.size();
            if (duplicates == Duplicates::PairInOrder ||
                (hasEqualCounts &&
                 (duplicates == Duplicates::PairIfEqualCounts || ruleIndices.size() == 1))) {
                for (std::size_t i = 0; i < std::min(ruleIndices.size(), fileIndices.size()); ++i) {
                    addMatch(ruleIndices[i], fileIndices[i], !hasEqualCounts);
                }
            }
        }
    }

    // Pairs unmatched rules that have the same key and follow the same matched rule of that key, as a diff
    // pairs removed and added lines.
    void matchEditedTexts(const Filter& isEligible, const KeyFunction& makeKey, bool trustsPosition = true) {
        if (std::ranges::all_of(m_matches, &std::optional<RuleMatch>::has_value)) {
            return;
        }
        std::map<std::pair<std::string, std::size_t>, Group> gaps;
        std::unordered_map<std::string, std::size_t> lastMatchesByKey; // A file index plus one.
        for (std::size_t i = 0; i < m_rules.size(); ++i) {
            const LinkState state = m_rules[i].origin->state;
            if (m_matches[i]) {
                lastMatchesByKey[makeKey(m_fileRules[m_matches[i]->index])] = m_matches[i]->index + 1;
            } else if (isEligible(m_rules[i]) && state != LinkState::Inserted) {
                const std::string key = makeKey(m_rules[i]);
                gaps[{key, lastMatchesByKey[key]}].ruleIndices.push_back(i);
            }
        }
        lastMatchesByKey.clear();
        for (std::size_t i = 0; i < m_fileRules.size(); ++i) {
            const std::string key = makeKey(m_fileRules[i]);
            if (m_isFileRuleUsed[i]) {
                lastMatchesByKey[key] = i + 1;
            } else {
                gaps[{key, lastMatchesByKey[key]}].fileIndices.push_back(i);
            }
        }
        for (const Group& gap : gaps | std::views::values) {
            matchWithinGap(gap, trustsPosition);
        }
    }

    void matchWithinGap(const Group& gap, bool trustsPosition) {
        constexpr std::size_t maxComparisonCount = 10'000;
        const bool hasMissingRule = std::ranges::any_of(gap.ruleIndices, [&](std::size_t index) {
            return m_rules[index].origin->state == LinkState::Missing;
        });
        if (trustsPosition && !hasMissingRule && gap.ruleIndices.size() == gap.fileIndices.size()) {
            for (std::size_t i = 0; i < gap.ruleIndices.size(); ++i) {
                addMatch(gap.ruleIndices[i], gap.fileIndices[i]);
            }
        } else if (gap.ruleIndices.size() * gap.fileIndices.size() <= maxComparisonCount) {
            matchBySimilarity(gap);
        }
    }

    // Pairs two rules if each is the other's single most similar one, and they share half of their text.
    void matchBySimilarity(const Group& gap) {
        const auto computeScore = [&](std::size_t ruleIndex, std::size_t fileIndex) {
            return computeSharedLength(m_rules[ruleIndex].origin->importedText, m_fileRules[fileIndex].text);
        };
        for (const std::size_t ruleIndex : gap.fileIndices.empty() ? Indices() : gap.ruleIndices) {
            const auto scoreFileRule = [&](std::size_t index) { return computeScore(ruleIndex, index); };
            const std::size_t fileIndex = std::ranges::max(gap.fileIndices, {}, scoreFileRule);
            const std::size_t score = scoreFileRule(fileIndex);
            const auto rivalCount = std::ranges::count_if(
                gap.ruleIndices, [&](std::size_t index) { return computeScore(index, fileIndex) >= score; });
            if (rivalCount == 1 && std::ranges::count(gap.fileIndices, score, scoreFileRule) == 1 &&
                2 * score >= m_rules[ruleIndex].origin->importedText.size()) {
                addMatch(ruleIndex, fileIndex);
            }
        }
    }

    std::span<const SavedRule> m_rules;
    std::span<const SavedRule> m_fileRules;
    std::vector<std::optional<RuleMatch>> m_matches;
    std::vector<bool> m_isFileRuleUsed;
};

} // namespace

std::vector<std::optional<RuleMatch>> matchRules(std::span<const SavedRule> rules,
                                                 std::span<const SavedRule> fileRules) {
    return RuleMatcher(rules, fileRules).match();
}

} // namespace matchbench
