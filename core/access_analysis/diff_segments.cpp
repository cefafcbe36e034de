// A breadth-first subset construction over characters.
#include "core/access_analysis/diff_segments.h"

#include "core/text/unicode.h"

#include <algorithm>
#include <set>

namespace matchbench {
namespace {

class GlobAutomaton {
public:
    using States = std::vector<std::size_t>; // Ascending.

    explicit GlobAutomaton(std::span<const GlobFragments> globs) {
        std::string characters;
        for (const GlobFragments& fragments : globs) {
            const std::size_t firstState = m_states.size();
            for (const std::string& fragment : fragments) {
                if (&fragment != &fragments.front()) {
                    m_states.push_back({.isWildcard = true});
                }
                for (std::size_t offset = 0; offset < fragment.size();
                     offset += m_states.back().character.size()) {
                    m_states.push_back({fragment.substr(offset, decodeCharacterAt(fragment, offset).size)});
                }
                characters += fragment;
            }
            m_states.push_back({.isAccepting = true});
            appendClosure(firstState, m_initialStates);
        }
        m_freshCharacter = findUnusedCharacter(characters);
    }

    const States& getInitialStates() const { return m_initialStates; }

    std::vector<std::string> getNextCharacters(const States& states) const {
        std::vector<std::string> characters{m_freshCharacter};
        for (const std::size_t state : states) {
            if (const std::string& character = m_states[state].character;
                !character.empty() && !std::ranges::contains(characters, character)) {
                characters.push_back(character);
            }
        }
        return characters;
    }

    States computeNextStates(const States& states, const std::string& character) const {
        States nextStates;
        for (const std::size_t state : states) {
            if (m_states[state].isWildcard || m_states[state].character == character) {
                appendClosure(m_states[state].isWildcard ? state : state + 1, nextStates);
            }
        }
        std::ranges::sort(nextStates);
        nextStates.erase(std::ranges::unique(nextStates).begin(), nextStates.end());
        return nextStates;
    }

    States getAcceptingStates(States states) const {
        std::erase_if(states, [this](std::size_t state) { return !m_states[state].isAccepting; });
        return states;
    }

private:
    struct CharacterState {
        std::string character;
        bool isWildcard = false;
        bool isAccepting = false;
    };

    void appendClosure(std::size_t state, States& states) const {
        do {
            states.push_back(state);
        } while (m_states[state++].isWildcard);
    }

    std::vector<CharacterState> m_states;
    States m_initialStates;
    std::string m_freshCharacter;
};

} // namespace

std::optional<std::vector<std::string>>
findGlobInstances(std::span<const GlobFragments> globs,
                  const std::function<bool(const std::string&)>& isValid, std::size_t& workUnits,
                  std::size_t maxWorkUnits) {
    constexpr std::size_t workUnitsPerTransition = 32;
    const GlobAutomaton automaton(globs);
    std::vector<std::pair<GlobAutomaton::States, std::string>> queue{{automaton.getInitialStates(), ""}};
    std::set<GlobAutomaton::States> visitedStates;
    std::set<GlobAutomaton::States> representedSubsets{GlobAutomaton::States()};
    std::vector<std::string> instances;
    for (std::size_t index = 0; index < queue.size(); ++index) {
        const auto [states, prefix] = std::move(queue[index]);
        for (const std::string& character : automaton.getNextCharacters(states)) {
            workUnits += workUnitsPerTransition + 2 * states.size() + prefix.size();
            if (workUnits > maxWorkUnits) {
                return std::nullopt;
            }
            GlobAutomaton::States nextStates = automaton.computeNextStates(states, character);
            std::string text = prefix + character;
            if (auto subset = automaton.getAcceptingStates(nextStates);
                !representedSubsets.contains(subset) && isValid(text)) {
                representedSubsets.insert(std::move(subset));
                instances.push_back(text);
            }
            if (!nextStates.empty() && visitedStates.insert(nextStates).second) {
                queue.emplace_back(std::move(nextStates), std::move(text));
            }
        }
    }
    return instances;
}

} // namespace matchbench
