// A wildcard matches infinitely many segments, but the search needs only a few instances. An instance built
// from a character that occurs in no pattern matches the fewest segments of the other union. So if any key is
// outside the other union, a key made of such instances is too.
#include "core/analysis/key_search.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <set>

namespace matchbench {
namespace {

using State = std::uint32_t;
using States = std::vector<State>;

// An NFA whose states are segment positions in the patterns. Three states follow each pattern's last segment:
// the accepting end state and, for a final OneOrMore, "consumed one empty segment" and "consumed non-empty
// text".
class Automaton {
public:
    explicit Automaton(PatternUnion patterns) {
        for (const KeyPattern* pattern : patterns) {
            m_startStates.push_back(static_cast<State>(m_stateInfos.size()));
            for (const Segment& segment : pattern->segments) {
                m_stateInfos.push_back({&segment, pattern->keySyntax});
            }
            m_stateInfos.insert(m_stateInfos.end(), {{nullptr, nullptr, true, false},
                                                     {nullptr, nullptr, false, true},
                                                     {nullptr, nullptr, true, true}});
        }
    }

    States getInitialStates() const {
        States states;
        for (const State state : m_startStates) {
            addEpsilonClosure(state, states);
        }
        return states;
    }
    bool isAccepting(State state) const { return m_stateInfos[state].isAccepting; }
    const Segment* getSegment(State state) const { return m_stateInfos[state].segment; }

    States computeNextStates(std::span<const State> currentStates, std::string_view text,
                             bool isFirst) const {
        States nextStates;
        for (const State state : currentStates) {
            const StateInfo& stateInfo = m_stateInfos[state];
            if (stateInfo.matchesAnySegment) {
                nextStates.push_back(stateInfo.isAccepting ? state : state + 1);
            } else if (stateInfo.segment == nullptr) {
                continue;
            } else if (stateInfo.segment->kind == Segment::Kind::OneOrMore) {
                nextStates.push_back(state + (text.empty() ? 2 : 3));
            } else if (stateInfo.segment->matchesSegment(text, isFirst, *stateInfo.keySyntax)) {
                addEpsilonClosure(stateInfo.segment->isMultiSegmentWildcard() ? state : state + 1,
                                  nextStates);
            }
        }
        std::ranges::sort(nextStates);
        nextStates.erase(std::ranges::unique(nextStates).begin(), nextStates.end());
        return nextStates;
    }

private:
    struct StateInfo {
        const Segment* segment;
        const KeySyntax* keySyntax;
        bool isAccepting = false;
        bool matchesAnySegment = false;
    };

    void addEpsilonClosure(State state, States& states) const {
        for (bool hasEpsilonTransition = true;
             hasEpsilonTransition && (states.empty() || states.back() != state); ++state) {
            states.push_back(state);
            hasEpsilonTransition =
                getSegment(state) != nullptr && getSegment(state)->kind == Segment::Kind::ZeroOrMore;
        }
    }

    std::vector<StateInfo> m_stateInfos;
    States m_startStates;
};

std::string findFreshCharacter(PatternUnion first, PatternUnion second) {
    std::string segmentTexts;
    for (const PatternUnion patterns : {first, second}) {
        for (const KeyPattern* pattern : patterns) {
            for (const Segment& segment : pattern->segments) {
                segmentTexts += segment.text;
            }
        }
    }
    return findUnusedCharacter(segmentTexts);
}

class KeySearch {
public:
    KeySearch(PatternUnion patterns, PatternUnion otherPatterns, bool mustMatchOther)
        : m_automaton(patterns), m_otherAutomaton(otherPatterns), m_mustMatchOther(mustMatchOther),
          m_freshCharacter(findFreshCharacter(patterns, otherPatterns)),
          m_keySyntaxes{patterns.front()->keySyntax,
                        (otherPatterns.empty() ? patterns : otherPatterns).front()->keySyntax} {
        m_wildcardInstances = {m_freshCharacter, ""};
        for (const KeySyntax* keySyntax : m_keySyntaxes) {
            if (keySyntax->reservedPrefix != '\0' && m_keySyntaxes[0] != m_keySyntaxes[1]) {
                m_wildcardInstances.push_back(keySyntax->reservedPrefix + m_freshCharacter);
            }
        }
    }

    SearchResult<Segments> findShortestKey() {
        constexpr std::size_t maxWorkUnits = 3'000'000;
        for (const State state : m_automaton.getInitialStates()) {
            enqueueState({state, m_otherAutomaton.getInitialStates(), KeyLength::Empty}, notFound, {});
        }
        for (std::size_t index = 0; index < m_nodes.size(); ++index) {
            const ProductState& productState = *m_nodes[index].productState;
            const bool otherAccepts = std::ranges::any_of(productState.otherStates, [this](State state) {
                return m_otherAutomaton.isAccepting(state);
            });
            if (productState.length == KeyLength::NonEmpty && m_automaton.isAccepting(productState.state) &&
                otherAccepts == m_mustMatchOther) {
                return reconstructKey(index);
            }
            if (m_workUnits > maxWorkUnits) {
                return Inconclusive{
                    std::format("the automaton search exceeded its budget of {} work units", maxWorkUnits)};
            }
            expandNode(index);
        }
        return Unsatisfiable();
    }

private:
    // A single empty segment is the empty string, which is not a valid key.
    enum class KeyLength : std::uint8_t { Empty, OneEmptySegment, NonEmpty };

    struct ProductState {
        State state;
        States otherStates;
        KeyLength length;
        auto operator<=>(const ProductState&) const = default;
    };
    struct SearchNode {
        const ProductState* productState;
        std::size_t parentIndex;
        std::string segment;
    };

    void enqueueState(ProductState productState, std::size_t parentIndex, const std::string& segment) {
        const auto addNode = [&](ProductState newState) {
            constexpr std::size_t workUnitsPerNode = 16;
            m_workUnits += workUnitsPerNode + newState.otherStates.size();
            if (const auto [entry, isNew] = m_visitedStates.insert(std::move(newState)); isNew) {
                m_nodes.push_back({&*entry, parentIndex, segment});
            }
        };
        if (!m_mustMatchOther) {
            addNode(std::move(productState));
            return;
        }
        // An intersection needs only one accepting path in m_otherAutomaton, so its states are explored
        // individually instead of as subsets.
        for (const State state : productState.otherStates) {
            addNode({productState.state, {state}, productState.length});
        }
    }

    std::string makeInstance(const Segment& segment) const {
        if (segment.kind == Segment::Kind::Glob) {
            return joinStrings(segment.fragments, m_freshCharacter);
        }
        return segment.kind == Segment::Kind::Literal ? segment.text : m_freshCharacter;
    }

    std::string makeCommonInstance(const Segment& left, const Segment& right) const {
        const auto selectLonger = [](const std::string& leftText, const std::string& rightText) {
            return leftText.size() >= rightText.size() ? leftText : rightText;
        };
        Segments fragments{selectLonger(left.fragments.front(), right.fragments.front())};
        for (const Segment* glob : {&left, &right}) {
            fragments.insert(fragments.end(), glob->fragments.begin() + 1, glob->fragments.end() - 1);
        }
        fragments.push_back(selectLonger(left.fragments.back(), right.fragments.back()));
        return joinStrings(fragments, m_freshCharacter);
    }

    Segments getCandidateSegments(const ProductState& productState) const {
        const Segment* left = m_automaton.getSegment(productState.state);
        const Segment* right =
            m_mustMatchOther ? m_otherAutomaton.getSegment(productState.otherStates.front()) : nullptr;
        const auto isLiteralOrGlob = [](const Segment* segment) {
            return segment != nullptr && segment->kind <= Segment::Kind::Glob;
        };
        Segments candidates = isLiteralOrGlob(left) ? Segments{makeInstance(*left)} : m_wildcardInstances;
        if (isLiteralOrGlob(right)) {
            const bool areGlobs = isLiteralOrGlob(left) && left->kind == Segment::Kind::Glob &&
                                  right->kind == Segment::Kind::Glob;
            candidates.push_back(areGlobs ? makeCommonInstance(*left, *right) : makeInstance(*right));
        }
        std::erase_if(candidates, [this](const std::string& text) {
            return !isValidSegment(*m_keySyntaxes[0], text) ||
                   (m_keySyntaxes[1] != m_keySyntaxes[0] && !isValidSegment(*m_keySyntaxes[1], text));
        });
        return candidates;
    }

    void expandNode(std::size_t index) {
        const ProductState& productState = *m_nodes[index].productState;
        const bool isFirst = productState.length == KeyLength::Empty;
        for (const std::string& text : getCandidateSegments(productState)) {
            const States nextStates = m_automaton.computeNextStates({&productState.state, 1}, text, isFirst);
            const States nextOtherStates =
                nextStates.empty()
                    ? States()
                    : m_otherAutomaton.computeNextStates(productState.otherStates, text, isFirst);
            m_workUnits += productState.otherStates.size();
            for (const State state : nextStates) {
                enqueueState({state, nextOtherStates,
                              isFirst && text.empty() ? KeyLength::OneEmptySegment : KeyLength::NonEmpty},
                             index, text);
            }
        }
    }

    Segments reconstructKey(std::size_t index) const {
        Segments segments;
        for (; m_nodes[index].parentIndex != notFound; index = m_nodes[index].parentIndex) {
            segments.push_back(m_nodes[index].segment);
        }
        std::ranges::reverse(segments);
        return segments;
    }

    Automaton m_automaton;
    Automaton m_otherAutomaton;
    bool m_mustMatchOther;
    std::string m_freshCharacter;
    std::array<const KeySyntax*, 2> m_keySyntaxes;
    Segments m_wildcardInstances;
    std::set<ProductState> m_visitedStates;
    std::vector<SearchNode> m_nodes;
    std::size_t m_workUnits = 0;
};

} // namespace

bool isValidSegment(const KeySyntax& keySyntax, std::string_view segment) {
    const std::string key = std::string{'a', keySyntax.separator}.append(segment) + keySyntax.separator + 'a';
    return !contains(segment, keySyntax.separator) && !keySyntax.mayBeKeySet(segment) &&
           keySyntax.validateKey(key).empty();
}

SearchResult<Segments> findKey(PatternUnion patterns, PatternUnion otherPatterns, bool mustMatchOther) {
    return KeySearch(patterns, otherPatterns, mustMatchOther).findShortestKey();
}

} // namespace matchbench
