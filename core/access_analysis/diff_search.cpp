#include "core/access_analysis/diff_search.h"

#include "core/access_analysis/diff_segments.h"
#include "core/analysis/key_search.h"
#include "core/dialects/dialect.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <set>
#include <unordered_set>
#include <utility>

namespace matchbench {
namespace {

bool matchesAnyGlob(std::span<const Segment* const> globs, const std::string& text) {
    return std::ranges::any_of(globs,
                               [&](const Segment* glob) { return glob->matchesSegment(text, false, {}); });
}

} // namespace

class DivergenceFinder::Search {
public:
    Search(DivergenceFinder& finder, SearchDomain domain, SearchGoal goal)
        : m_finder(finder), m_store(finder.m_store), m_keySyntax(*finder.m_dialect.keySyntax),
          m_domain(domain), m_goal(goal), m_isMqtt(finder.m_brokerKind == BrokerKind::Mosquitto),
          m_isZenoh(finder.m_brokerKind == BrokerKind::Zenoh),
          m_workUnitLimit(m_store.getWorkUnits() + finder.m_maxWorkUnits / 4),
          m_singleWildcard(m_store.internToken(std::string(m_keySyntax.singleWildcard))),
          m_multiWildcard(m_store.internToken(
              std::string(m_keySyntax.oneOrMoreWildcard).append(m_keySyntax.zeroOrMoreWildcard))),
          m_shareToken(m_isMqtt ? m_store.internToken("$share") : invalidId) {}

    DivergenceList runSearch(std::span<const FormulaPair> pairs) {
        enqueueNode({.formulas = m_finder.addPairs(pairs)});
        for (m_nodeIndex = 0; m_nodeIndex < m_nodes.size() && checkBudget(); ++m_nodeIndex) {
            const SearchNode node = m_nodes[m_nodeIndex];
            if (node.length == TextLength::NonEmpty) {
                resolvePendingRules(m_store.finishOperand(
                    m_store.finishOperand(node.formulas, FormulaOperand::Key), FormulaOperand::Subscription));
            }
            if (m_domain == SearchDomain::Deliveries) {
                expandDelivery(node);
            } else {
                expandOperand(node);
            }
        }
        std::map<RuleId, const ConfigLine*> leftLines;
        std::map<RuleId, const ConfigLine*> rightLines;
        for (const FormulaPair& pair : m_decidingRules.empty() ? pairs.first(0) : pairs) {
            m_store.indexRuleLines(pair.left, leftLines);
            m_store.indexRuleLines(pair.right, rightLines);
        }
        for (std::size_t i = 0; i < m_decidingRules.size(); ++i) {
            m_result.divergences[i].leftLine = leftLines[m_decidingRules[i].first];
            m_result.divergences[i].rightLine = rightLines[m_decidingRules[i].second];
        }
        std::ranges::stable_partition(m_result.divergences, &Divergence::isDefinite);
        return std::move(m_result);
    }

private:
    // The position in the subscription, or in the only operand.
    enum class Phase : std::uint8_t { Start, BeforeShareGroup, Inner, AfterMultiWildcard };
    // Of the key, or of the only operand without $share/GROUP/. One empty segment is not a valid text.
    enum class TextLength : std::uint8_t { NoSegment, OneEmptySegment, NonEmpty };

    struct SearchNode {
        FormulaId formulas = invalidId; // A tuple of the left and right formula of each pair.
        Phase phase = Phase::Start;
        TextLength length = TextLength::NoSegment;
        TokenId subscriptionToken = invalidId;
        TokenId keyToken = invalidId;
        std::size_t parentIndex = notFound;
    };

    bool checkBudget() {
        m_result.isComplete =
            m_result.isComplete && m_store.getWorkUnits() <= m_workUnitLimit && !m_finder.isExhausted();
        return m_result.isComplete;
    }

    bool mayDiverge(FormulaId left, FormulaId right) const {
        const FormulaOutcome leftMin = m_store.getMinOutcome(left);
        const FormulaOutcome rightMax = m_store.getMaxOutcome(right);
        if (m_store.mayBeUnknown(left) || m_store.mayBeUnknown(right)) {
            return true;
        }
        return left != right &&
               (rightMax > leftMin || (m_goal == SearchGoal::AnyDifference &&
                                       m_store.getMaxOutcome(left) > m_store.getMinOutcome(right)));
    }

    // Returns the index in the tuple of the left formula of the first pair that may diverge, or notFound.
    std::size_t findDivergingPair(FormulaId formulas) const {
        const std::vector<FormulaId>& elements = m_store.getElements(formulas);
        for (std::size_t i = 0; i < elements.size(); i += 2) {
            if (mayDiverge(elements[i], elements[i + 1])) {
                return i;
            }
        }
        return notFound;
    }

    void enqueueNode(const SearchNode& node) {
        constexpr std::size_t workUnitsPerNode = 32;
        const std::uint64_t key = (std::uint64_t{node.formulas} * 4 + std::to_underlying(node.phase)) * 4 +
                                  std::to_underlying(node.length);
        if (findDivergingPair(node.formulas) != notFound && m_visitedKeys.insert(key).second) {
            m_store.addWorkUnits(workUnitsPerNode);
            m_nodes.push_back(node);
        }
    }

    TextLength extendLength(TextLength length, TokenId token) const {
        return length == TextLength::NoSegment && m_store.getTokenText(token).empty()
                   ? TextLength::OneEmptySegment
                   : TextLength::NonEmpty;
    }

    // Either token may be invalidId.
    void addTransition(const SearchNode& node, TokenId subscriptionToken, TokenId keyToken, Phase phase) {
        SearchNode next{node.formulas, phase, node.length, subscriptionToken, keyToken, m_nodeIndex};
        if (m_store.getWorkUnits() > m_workUnitLimit) {
            m_result.isComplete = false;
            return;
        }
        if (subscriptionToken != invalidId) {
            next.formulas = m_store.consumeToken(next.formulas, FormulaOperand::Subscription,
                                                 subscriptionToken, node.phase == Phase::Start);
            if (subscriptionToken == m_multiWildcard && !m_isZenoh) {
                next.formulas = m_store.finishOperand(next.formulas, FormulaOperand::Subscription);
            }
        }
        if (keyToken != invalidId) {
            next.formulas = m_store.consumeToken(next.formulas, FormulaOperand::Key, keyToken,
                                                 node.length == TextLength::NoSegment);
            next.length = extendLength(node.length, keyToken);
        } else if (m_domain == SearchDomain::Subscriptions) {
            next.length = node.phase == Phase::BeforeShareGroup
                              ? TextLength::NoSegment
                              : extendLength(node.length, subscriptionToken);
        }
        enqueueNode(next);
    }

    SegmentTests getSegmentTests(const SearchNode& node, FormulaOperand operand, SegmentTests tests = {}) {
        m_store.collectSegmentTests(node.formulas, operand,
                                    operand == FormulaOperand::Key ? node.length == TextLength::NoSegment
                                                                   : node.phase == Phase::Start,
                                    tests);
        return tests;
    }

    std::vector<TokenId> selectTokens(SegmentTests tests) {
        const bool allowsGlob = m_isZenoh && (m_domain == SearchDomain::KeyExpressions ||
                                              m_domain == SearchDomain::Subscriptions);
        auto tokens = m_finder.selectTokens(std::move(tests), allowsGlob, m_workUnitLimit);
        m_result.isComplete = m_result.isComplete && tokens.has_value();
        return std::move(tokens).value_or(std::vector<TokenId>());
    }

    void expandShareGroup(const SearchNode& node) {
        for (const TokenId token : selectTokens(getSegmentTests(node, FormulaOperand::Subscription))) {
            if (!m_store.getTokenText(token).empty()) {
                addTransition(node, token, invalidId, Phase::Inner);
            }
        }
    }

    void expandOperand(const SearchNode& node) {
        if (node.phase == Phase::BeforeShareGroup) {
            expandShareGroup(node);
            return;
        }
        if (node.phase == Phase::AfterMultiWildcard && !m_isZenoh) {
            return;
        }
        const bool isSubscription = m_domain == SearchDomain::Subscriptions;
        const auto addToken = [&](TokenId token, Phase phase) {
            addTransition(node, isSubscription ? token : invalidId, isSubscription ? invalidId : token,
                          phase);
        };
        for (const TokenId token : selectTokens(getSegmentTests(
                 node, isSubscription ? FormulaOperand::Subscription : FormulaOperand::Key))) {
            addToken(token, isSubscription && node.phase == Phase::Start && token == m_shareToken
                                ? Phase::BeforeShareGroup
                                : Phase::Inner);
        }
        // In Zenoh, a wildcard does not follow **, and inclusion treats * and $* as it treats unlisted text.
        if (m_domain != SearchDomain::ConcreteKeys && node.phase != Phase::AfterMultiWildcard) {
            if (!m_isZenoh) {
                addToken(m_singleWildcard, Phase::Inner);
            }
            addToken(m_multiWildcard, Phase::AfterMultiWildcard);
        }
    }

    void expandDelivery(const SearchNode& node) {
        if (node.phase == Phase::BeforeShareGroup) {
            expandShareGroup(node);
            return;
        }
        const SegmentTests subscriptionTests = getSegmentTests(node, FormulaOperand::Subscription);
        const bool isAfterMultiWildcard = node.phase == Phase::AfterMultiWildcard;
        if (!isAfterMultiWildcard || m_isZenoh) {
            addLiteralDeliveries(node, subscriptionTests);
        }
        // If no rule tests the subscription, a literal segment represents the wildcards.
        if (!isAfterMultiWildcard && !subscriptionTests.hasUndecidedRule) {
            return;
        }
        for (const TokenId token : selectTokens(getSegmentTests(node, FormulaOperand::Key))) {
            if (m_keySyntax.isReserved(m_store.getTokenText(token), node.length == TextLength::NoSegment)) {
                continue;
            }
            addTransition(node, isAfterMultiWildcard ? invalidId : m_singleWildcard, token,
                          isAfterMultiWildcard ? node.phase : Phase::Inner);
            if (!isAfterMultiWildcard && m_keySyntax.zeroOrMoreWildcard.empty()) {
                addTransition(node, m_multiWildcard, token, Phase::AfterMultiWildcard);
            }
        }
        if (!isAfterMultiWildcard && !m_keySyntax.zeroOrMoreWildcard.empty()) {
            addTransition(node, m_multiWildcard, invalidId, Phase::AfterMultiWildcard);
        }
        if (m_isMqtt && node.phase == Phase::Start) {
            addTransition(node, m_shareToken, invalidId, Phase::BeforeShareGroup);
        }
    }

    void addLiteralDeliveries(const SearchNode& node, const SegmentTests& subscriptionTests) {
        for (const TokenId token :
             selectTokens(getSegmentTests(node, FormulaOperand::Key, subscriptionTests))) {
            if (node.phase == Phase::Start && token == m_shareToken) { // mosquitto delivers no such topic.
                continue;
            }
            addTransition(node, token, token, Phase::Inner);
            m_store.addWorkUnits(subscriptionTests.globs.size());
            for (const Segment* glob : subscriptionTests.globs) {
                if (m_isZenoh && glob->matchesSegment(m_store.getTokenText(token), false, m_keySyntax)) {
                    addTransition(node, m_store.internToken(glob->text), token, Phase::Inner);
                }
            }
        }
    }

    // Enumerates the assumptions about the symbolic rules of the finished `formulas`.
    void resolvePendingRules(FormulaId formulas) {
        // Only a match recurses. It removes the later rules of its list, which bounds the depth.
        while (findDivergingPair(formulas) != notFound && m_resolvedFormulas.insert(formulas).second &&
               checkBudget()) {
            const RuleId rule = m_store.findPendingRule(formulas);
            if (rule == invalidId) {
                recordDivergence(formulas);
                return;
            }
            m_assumedRules.push_back(rule);
            resolvePendingRules(m_store.assumeRuleMatch(formulas, rule, true));
            m_assumedRules.pop_back();
            formulas = m_store.assumeRuleMatch(formulas, rule, false);
        }
    }

    void recordDivergence(FormulaId formulas) {
        const std::vector<FormulaId>& elements = m_store.getElements(formulas);
        const std::size_t index = findDivergingPair(formulas);
        const std::array outcomes{m_store.getMinOutcome(elements[index]),
                                  m_store.getMinOutcome(elements[index + 1])};
        bool isDefinite = std::ranges::min(outcomes) == FormulaOutcome::Deny &&
                          std::ranges::max(outcomes) == FormulaOutcome::Allow;
        for (std::size_t i = 0; i < elements.size(); ++i) {
            isDefinite = isDefinite && m_store.getMinOutcome(elements[i]) == outcomes[i % 2];
        }
        const std::pair rules{m_store.findDecidingRule(elements[index]),
                              m_store.findDecidingRule(elements[index + 1])};
        if (!m_recordedKinds.emplace(rules, outcomes, isDefinite).second) {
            return;
        }
        Divergence divergence{reconstructText(&SearchNode::keyToken),
                              reconstructText(&SearchNode::subscriptionToken), isDefinite,
                              outcomes[1] > outcomes[0]};
        for (const RuleId rule : m_assumedRules) {
            divergence.symbolicMatches.push_back(
                {m_store.getSymbolicFilter(rule), m_store.getRuleOperand(rule) == FormulaOperand::Key
                                                      ? divergence.key
                                                      : divergence.subscription});
        }
        m_result.divergences.push_back(std::move(divergence));
        m_decidingRules.push_back(rules);
    }

    std::string reconstructText(TokenId SearchNode::* member) const {
        std::vector<std::string> segments;
        for (std::size_t index = m_nodeIndex; index != notFound; index = m_nodes[index].parentIndex) {
            if (m_nodes[index].*member != invalidId) {
                segments.push_back(m_store.getTokenText(m_nodes[index].*member));
            }
        }
        std::ranges::reverse(segments);
        return joinStrings(segments, {&m_keySyntax.separator, 1});
    }

    DivergenceFinder& m_finder;
    FormulaStore& m_store;
    const KeySyntax& m_keySyntax;
    SearchDomain m_domain;
    SearchGoal m_goal;
    bool m_isMqtt;
    bool m_isZenoh;
    std::size_t m_workUnitLimit;
    TokenId m_singleWildcard;
    TokenId m_multiWildcard;
    TokenId m_shareToken;
    std::vector<SearchNode> m_nodes;
    std::size_t m_nodeIndex = 0;
    std::unordered_set<std::uint64_t> m_visitedKeys;
    std::unordered_set<FormulaId> m_resolvedFormulas;
    std::vector<RuleId> m_assumedRules;
    std::set<std::tuple<std::pair<RuleId, RuleId>, std::array<FormulaOutcome, 2>, bool>> m_recordedKinds;
    std::vector<std::pair<RuleId, RuleId>> m_decidingRules; // Parallel to m_result.divergences.
    DivergenceList m_result;
};

DivergenceFinder::DivergenceFinder(const AccessPolicy& policy, std::size_t maxWorkUnits,
                                   std::stop_token stopToken)
    : m_brokerKind(policy.getBrokerKind()), m_dialect(*policy.getKeyDialect()), m_maxWorkUnits(maxWorkUnits),
      m_stopToken(std::move(stopToken)), m_store(*m_dialect.keySyntax) {}

DivergenceList DivergenceFinder::findDivergences(std::span<const FormulaPair> pairs, SearchDomain domain,
                                                 SearchGoal goal) {
    return Search(*this, domain, goal).runSearch(pairs);
}

bool DivergenceFinder::areIdentical(std::span<const FormulaPair> pairs) {
    return std::ranges::all_of(pairs, [this](const FormulaPair& pair) {
        const FormulaId left = m_store.addFormula(pair.left);
        return left == m_store.addFormula(pair.right) && !m_store.mayBeUnknown(left);
    });
}

bool DivergenceFinder::isExhausted() const {
    return m_store.getWorkUnits() > m_maxWorkUnits || m_stopToken.stop_requested();
}

FormulaId DivergenceFinder::addPairs(std::span<const FormulaPair> pairs) {
    std::set<std::pair<FormulaId, FormulaId>> distinctPairs;
    std::vector<FormulaId> elements;
    for (const FormulaPair& pair : pairs) {
        const FormulaId left = m_store.addFormula(pair.left);
        const FormulaId right = m_store.addFormula(pair.right);
        if (distinctPairs.emplace(left, right).second) {
            elements.insert(elements.end(), {left, right});
        }
    }
    return m_store.makeTuple(std::move(elements));
}

bool DivergenceFinder::isValidToken(const std::string& text, bool allowsGlob) {
    if (allowsGlob && text.contains("$*")) { // A verbatim chunk of a valid Zenoh rule, such as @a$*.
        return true;
    }
    const auto [entry, isNew] = m_validityByText.try_emplace(text);
    if (isNew) {
        entry->second = isConcreteSegment(m_dialect, text);
    }
    return entry->second;
}

TokenId DivergenceFinder::selectFreshToken(const SegmentTests& tests) {
    std::string usedText;
    for (const Segment* glob : tests.globs) {
        usedText += glob->text;
    }
    // Every glob has a non-empty fragment, so none matches a repetition of an unused character.
    const std::string character = usedText.contains('x') ? findUnusedCharacter(usedText) : "x";
    for (std::string text = character;; text += character) {
        if (const TokenId token = m_store.internToken(text);
            !std::ranges::binary_search(tests.literals, token)) {
            return token;
        }
    }
}

std::optional<std::vector<TokenId>> DivergenceFinder::selectTokens(SegmentTests tests, bool allowsGlob,
                                                                   std::size_t workUnitLimit) {
    std::ranges::sort(tests.literals);
    tests.literals.erase(std::ranges::unique(tests.literals).begin(), tests.literals.end());
    std::ranges::sort(tests.globs);
    tests.globs.erase(std::ranges::unique(tests.globs).begin(), tests.globs.end());
    std::vector<TokenId> tokens{selectFreshToken(tests)};
    std::vector<GlobFragments> globs;
    for (const TokenId token : tests.literals) {
        const std::string& text = m_store.getTokenText(token);
        if (isValidToken(text, allowsGlob)) {
            tokens.push_back(token);
        }
        // An instance of a glob must also be distinguished from the literals that the glob matches.
        if (!text.empty() &&
            (tests.reservedPrefixes.contains(text.front()) || matchesAnyGlob(tests.globs, text))) {
            globs.push_back({text});
        }
    }
    m_store.addWorkUnits((tests.literals.size() + 8) * (tests.globs.size() + 1));
    for (const Segment* glob : tests.globs) {
        globs.push_back(glob->fragments);
    }
    for (const char prefix : tests.reservedPrefixes) {
        globs.push_back({{prefix}, ""});
        globs.push_back({{prefix}}); // So that another instance is the more readable prefix with a name.
    }
    if (globs.empty()) {
        return tokens;
    }
    std::ranges::sort(globs);
    globs.erase(std::ranges::unique(globs).begin(), globs.end());
    auto entry = m_instancesByGlobs.find(globs);
    if (entry == m_instancesByGlobs.end()) {
        std::size_t workUnits = m_store.getWorkUnits();
        auto instances = findGlobInstances(
            globs, [this](const std::string& text) { return isValidToken(text, false); }, workUnits,
            workUnitLimit);
        m_store.addWorkUnits(workUnits - m_store.getWorkUnits());
        if (!instances) {
            return std::nullopt;
        }
        std::ranges::stable_partition(*instances, [&](const std::string& text) {
            return text.size() > 1 || !tests.reservedPrefixes.contains(text);
        });
        entry = m_instancesByGlobs.try_emplace(std::move(globs)).first;
        for (const std::string& text : *instances) {
            entry->second.push_back(m_store.internToken(text));
        }
    }
    tokens.insert(tokens.end(), entry->second.begin(), entry->second.end());
    return tokens;
}

bool isConcreteSegment(const Dialect& dialect, const std::string& text) {
    const KeySyntax& keySyntax = *dialect.keySyntax;
    if (!isValidSegment(keySyntax, text) || text == keySyntax.singleWildcard ||
        (!text.empty() && text == keySyntax.oneOrMoreWildcard)) {
        return false;
    }
    // NATS compares bytes. The other brokers also restrict the characters, as their dialects' rules do.
    return keySyntax.reservedPrefix == '\0' ||
           compile(dialect, std::string{'a', keySyntax.separator} + text).isValid();
}

} // namespace matchbench
