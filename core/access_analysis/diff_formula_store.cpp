#include "core/access_analysis/diff_formula_store.h"

#include "core/access_analysis/diff_identifiers.h"

#include <algorithm>
#include <utility>

namespace matchbench {
namespace {

constexpr std::size_t workUnitsPerLookup = 4;
constexpr std::size_t workUnitsPerDerivative = 16;
constexpr std::size_t workUnitsPerFormulaNode = 64;

FormulaOutcome toFormulaOutcome(AccessEffect effect, bool hasExternalCondition) {
    switch (effect) {
    case AccessEffect::Allow: return FormulaOutcome::Allow;
    case AccessEffect::Deny: return FormulaOutcome::Deny;
    case AccessEffect::Unknown: break;
    }
    return hasExternalCondition ? FormulaOutcome::Conditional : FormulaOutcome::Unknown;
}

} // namespace

std::size_t FormulaStore::KeyHash::operator()(std::uint64_t key) const {
    key = (key ^ (key >> 32U)) * 0x9E3779B97F4A7C15;
    return key ^ (key >> 29U);
}

TokenId FormulaStore::internToken(const std::string& text) {
    const auto [entry, isNew] = m_tokenIds.try_emplace(text, static_cast<TokenId>(m_tokens.size()));
    if (isNew) {
        m_tokens.push_back({text, text == m_keySyntax.singleWildcard,
                            !text.empty() && (text == m_keySyntax.zeroOrMoreWildcard ||
                                              text == m_keySyntax.oneOrMoreWildcard)});
    }
    return entry->second;
}

std::uint32_t FormulaStore::internAtom(const FormulaRule& rule, FormulaOperand operand) {
    const unsigned variant = 2U * std::to_underlying(rule.relation) + std::to_underlying(operand);
    // The address of an owned pattern may be reused, so only a borrowed pattern is cached by address.
    const bool isBorrowed = rule.pattern.use_count() == 0 && rule.symbolicFilter.empty();
    static_assert(alignof(KeyPattern) >= 4);
    const std::uint64_t addressKey = 2 * reinterpret_cast<std::uintptr_t>(rule.pattern.get()) + variant;
    m_workUnits += workUnitsPerLookup;
    if (const auto entry = m_atomIndexesByAddress.find(addressKey);
        isBorrowed && entry != m_atomIndexesByAddress.end()) {
        return entry->second;
    }
    const KeySyntax& keySyntax = *rule.pattern->keySyntax;
    std::string text{static_cast<char>(variant), keySyntax.reservedPrefix};
    const auto appendField = [&](char tag, const std::string& value) {
        text.append(1, tag).append(std::to_string(value.size())).append(1, ':').append(value);
    };
    appendField('S', rule.symbolicFilter);
    for (const Segment& segment : rule.pattern->segments) {
        appendField(static_cast<char>(segment.kind), segment.text);
    }
    m_workUnits += text.size();
    const auto [entry, isNew] =
        m_atomIndexesByText.try_emplace(std::move(text), static_cast<std::uint32_t>(m_atoms.size()));
    if (isNew) {
        addAtomStates(m_atoms.emplace_back(rule, operand), entry->second);
    }
    if (isBorrowed) {
        m_atomIndexesByAddress.emplace(addressKey, entry->second);
    }
    return entry->second;
}

void FormulaStore::addAtomStates(Atom& atom, std::uint32_t atomIndex) {
    const KeyPattern& pattern = *atom.rule.pattern;
    const KeySyntax& keySyntax = *pattern.keySyntax;
    atom.firstState = static_cast<std::uint32_t>(m_states.size());
    for (const Segment& segment : pattern.segments) {
        State state{StateKind::One, atomIndex, invalidId, &segment};
        if (segment.kind == Segment::Kind::Literal || atom.rule.relation == PatternRelation::IsIncludedBy) {
            state.kind = StateKind::Literal;
            state.token = internToken(segment.text);
        } else if (!segment.isMultiSegmentWildcard()) {
            state.kind = segment.kind == Segment::Kind::Glob ? StateKind::Glob : StateKind::One;
            state.rejectsMultiWildcard = atom.rule.relation == PatternRelation::Includes;
        } else {
            // An operand has at least one segment, so a lone ZeroOrMore equals OneOrMore.
            if (segment.kind == Segment::Kind::OneOrMore || pattern.segments.size() == 1) {
                m_states.push_back(state);
            }
            state.kind = StateKind::ZeroOrMore;
            state.matchesEveryRemainder =
                &segment == &pattern.segments.back() &&
                (keySyntax.reservedPrefix == '\0' || keySyntax.reservesFirstSegmentOnly);
        }
        m_states.push_back(state);
    }
    atom.endState = static_cast<std::uint32_t>(m_states.size());
    for (const StateKind kind : {StateKind::End, StateKind::Accepted, StateKind::Pending}) {
        m_states.push_back({kind, atomIndex});
    }
}

void FormulaStore::appendClosure(std::uint32_t state, std::uint32_t outcome,
                                 std::vector<Entry>& entries) const {
    for (;; ++state) {
        if (m_states[state].matchesEveryRemainder) {
            const Atom& atom = m_atoms[m_states[state].atomIndex];
            entries.push_back(4 * (atom.endState + (atom.rule.symbolicFilter.empty() ? 1 : 2)) + outcome);
            return;
        }
        entries.push_back(4 * state + outcome);
        if (m_states[state].kind != StateKind::ZeroOrMore) {
            return;
        }
    }
}

FormulaId FormulaStore::addFormula(const AccessFormula& formula) {
    if (formula.kind != AccessFormula::Kind::FirstMatch) {
        std::vector<FormulaId> children;
        children.reserve(formula.children.size());
        for (const AccessFormula& child : formula.children) {
            children.push_back(addFormula(child));
        }
        return makeParent(formula.kind == AccessFormula::Kind::AllOf ? NodeKind::AllOf : NodeKind::AnyOf,
                          std::move(children));
    }
    std::vector<Entry> entries;
    for (const FormulaRule& rule : formula.rules) {
        appendClosure(m_atoms[internAtom(rule, formula.operand)].firstState,
                      std::to_underlying(toFormulaOutcome(rule.effect, formula.hasExternalCondition)),
                      entries);
    }
    return makeFirstMatch(formula.operand,
                          toFormulaOutcome(formula.defaultEffect, formula.hasExternalCondition),
                          std::move(entries));
}

void FormulaStore::indexRuleLines(const AccessFormula& formula, std::map<RuleId, const ConfigLine*>& lines) {
    for (const FormulaRule& rule : formula.rules) {
        lines.emplace(4 * internAtom(rule, formula.operand) +
                          std::to_underlying(toFormulaOutcome(rule.effect, formula.hasExternalCondition)),
                      rule.line);
    }
    for (const AccessFormula& child : formula.children) {
        indexRuleLines(child, lines);
    }
}

FormulaId FormulaStore::makeFirstMatch(FormulaOperand operand, FormulaOutcome defaultOutcome,
                                       std::vector<Entry> entries) {
    m_workUnits += entries.size();
    const auto isAccepted = [this](Entry entry) { return m_states[entry / 4].kind == StateKind::Accepted; };
    Node node{NodeKind::FirstMatch, operand, defaultOutcome};
    // Order is irrelevant within a run of equal outcomes, and nothing after an accepted entry is reachable.
    for (auto runBegin = entries.begin(); runBegin != entries.end();) {
        const auto runEnd =
            std::find_if(runBegin, entries.end(), [&](Entry entry) { return entry % 4 != *runBegin % 4; });
        std::sort(runBegin, runEnd);
        if (const auto accepted = std::find_if(runBegin, runEnd, isAccepted); accepted != runEnd) {
            node.items.push_back(*accepted);
            break;
        }
        std::unique_copy(runBegin, runEnd, std::back_inserter(node.items));
        runBegin = runEnd;
    }
    while (!node.items.empty() && node.items.back() % 4 == std::to_underlying(defaultOutcome)) {
        node.items.pop_back();
    }
    const auto addOutcome = [&](FormulaOutcome outcome) {
        node.minOutcome = std::min(node.minOutcome, outcome);
        node.maxOutcome = std::max(node.maxOutcome, outcome);
        node.mayBeUnknown = node.mayBeUnknown || outcome == FormulaOutcome::Unknown;
    };
    for (const Entry entry : node.items) {
        addOutcome(static_cast<FormulaOutcome>(entry % 4));
        node.testsOperand[std::to_underlying(operand)] |= m_states[entry / 4].kind < StateKind::Accepted;
    }
    if (node.items.empty() || !isAccepted(node.items.back())) {
        addOutcome(defaultOutcome);
    }
    if (node.items.empty()) {
        node.operand = FormulaOperand::Key;
    }
    return internNode(std::move(node));
}

FormulaId FormulaStore::makeTuple(std::vector<FormulaId> elements) {
    return makeParent(NodeKind::Tuple, std::move(elements));
}

FormulaId FormulaStore::makeParent(NodeKind kind, std::vector<FormulaId> children) {
    const bool isAllOf = kind == NodeKind::AllOf;
    const FormulaOutcome neutralOutcome = isAllOf ? FormulaOutcome::Allow : FormulaOutcome::Deny;
    if (kind != NodeKind::Tuple) {
        for (const FormulaId child : children) {
            if (isAllOf ? getMaxOutcome(child) == FormulaOutcome::Deny
                        : getMinOutcome(child) == FormulaOutcome::Allow) {
                return child;
            }
        }
        std::erase_if(children, [&](FormulaId child) {
            return m_nodes[child].items.empty() && m_nodes[child].defaultOutcome == neutralOutcome;
        });
        children.erase(std::ranges::unique(children).begin(), children.end());
        if (children.size() <= 1) {
            return children.empty() ? makeFirstMatch(FormulaOperand::Key, neutralOutcome, {})
                                    : children.front();
        }
    }
    Node node{.kind = kind,
              .items = std::move(children),
              .minOutcome = neutralOutcome,
              .maxOutcome = neutralOutcome};
    const auto combineOutcomes = [&](FormulaOutcome left, FormulaOutcome right) {
        return isAllOf ? std::min(left, right) : std::max(left, right);
    };
    for (const FormulaId childId : node.items) {
        const Node& child = m_nodes[childId];
        node.minOutcome = combineOutcomes(node.minOutcome, child.minOutcome);
        node.maxOutcome = combineOutcomes(node.maxOutcome, child.maxOutcome);
        node.mayBeUnknown |= child.mayBeUnknown;
        node.testsOperand[0] |= child.testsOperand[0];
        node.testsOperand[1] |= child.testsOperand[1];
    }
    return internNode(std::move(node));
}

FormulaId FormulaStore::internNode(Node node) {
    const auto getIdentity = [](const Node& value) {
        return std::tie(value.kind, value.operand, value.defaultOutcome, value.items);
    };
    std::size_t hash = 4U * std::to_underlying(node.kind) + std::to_underlying(node.defaultOutcome);
    for (const std::uint32_t item : node.items) {
        hash = KeyHash()(KeyHash()(hash + 1) + item);
    }
    m_workUnits += workUnitsPerLookup + node.items.size();
    for (auto [entry, end] = m_nodeIdsByHash.equal_range(hash); entry != end; ++entry) {
        if (getIdentity(m_nodes[entry->second]) == getIdentity(node)) {
            return entry->second;
        }
    }
    m_workUnits += workUnitsPerFormulaNode;
    const auto id = static_cast<FormulaId>(m_nodes.size());
    m_nodes.push_back(std::move(node));
    m_nodeIdsByHash.emplace(hash, id);
    return id;
}

void FormulaStore::appendSuccessors(Entry entry, TokenId tokenId, bool isFirst,
                                    std::vector<Entry>& entries) const {
    const std::uint32_t stateIndex = entry / 4;
    const State& state = m_states[stateIndex];
    const Atom& atom = m_atoms[state.atomIndex];
    const Token& token = m_tokens[tokenId];
    const KeySyntax& keySyntax = *atom.rule.pattern->keySyntax;
    switch (state.kind) {
    case StateKind::Literal:
        if (atom.rule.relation == PatternRelation::IsIncludedBy && token.isMultiWildcard) {
            appendClosure(atom.endState, entry % 4, entries);
        } else if (state.token == tokenId ||
                   (atom.rule.relation == PatternRelation::IsIncludedBy && token.isSingleWildcard &&
                    !m_tokens[state.token].isMultiWildcard)) {
            appendClosure(stateIndex + 1, entry % 4, entries);
        }
        break;
    case StateKind::Glob:
    case StateKind::One:
    case StateKind::ZeroOrMore:
        // An empty segment that only another broker can carry is an ordinary segment.
        if (!keySyntax.isReserved(token.text, isFirst) &&
            !(state.rejectsMultiWildcard && token.isMultiWildcard) &&
            (state.kind != StateKind::Glob ||
             state.segment->matchesSegment(token.text, isFirst, keySyntax))) {
            appendClosure(stateIndex + (state.kind == StateKind::ZeroOrMore ? 0 : 1), entry % 4, entries);
        }
        break;
    case StateKind::End: break;
    case StateKind::Accepted:
    case StateKind::Pending: entries.push_back(entry); break;
    }
}

std::vector<FormulaStore::Entry> FormulaStore::computeSuccessors(Node& node, TokenId token, bool isFirst) {
    constexpr std::size_t maxLinearScanSize = 16;
    std::vector<Entry> entries;
    if (node.items.size() <= maxLinearScanSize || m_tokens[token].isSingleWildcard ||
        m_tokens[token].isMultiWildcard) {
        m_workUnits += node.items.size();
        for (const Entry entry : node.items) {
            appendSuccessors(entry, token, isFirst, entries);
        }
        return entries;
    }
    if (node.entriesByToken.empty()) {
        for (std::uint32_t i = 0; i < node.items.size(); ++i) {
            node.entriesByToken.emplace_back(m_states[node.items[i] / 4].token, i);
        }
        std::ranges::sort(node.entriesByToken);
    }
    using IndexEntry = std::pair<TokenId, std::uint32_t>;
    std::vector<IndexEntry> candidates;
    std::ranges::merge(std::ranges::equal_range(node.entriesByToken, token, {}, &IndexEntry::first),
                       std::ranges::equal_range(node.entriesByToken, invalidId, {}, &IndexEntry::first),
                       std::back_inserter(candidates), {}, &IndexEntry::second, &IndexEntry::second);
    m_workUnits += candidates.size();
    for (const IndexEntry& candidate : candidates) {
        appendSuccessors(node.items[candidate.second], token, isFirst, entries);
    }
    return entries;
}

FormulaId FormulaStore::consumeToken(FormulaId formula, FormulaOperand operand, TokenId token, bool isFirst) {
    Node& node = m_nodes[formula];
    if (!node.testsOperand[std::to_underlying(operand)]) {
        return formula;
    }
    // invalidId represents the end of the operand. Token ids are far below 2^30, so keys remain distinct.
    const std::uint64_t cacheKey =
        (std::uint64_t{formula} << 32U) | (token << 2U) | (isFirst ? 2U : 0U) | std::to_underlying(operand);
    m_workUnits += workUnitsPerLookup;
    if (const auto entry = m_derivatives.find(cacheKey); entry != m_derivatives.end()) {
        return entry->second;
    }
    std::vector<std::uint32_t> items;
    if (node.kind != NodeKind::FirstMatch) {
        items.reserve(node.items.size());
        for (const FormulaId child : node.items) {
            items.push_back(consumeToken(child, operand, token, isFirst));
        }
    } else if (token != invalidId) {
        items = computeSuccessors(node, token, isFirst);
    } else {
        for (const Entry entry : node.items) {
            const State& state = m_states[entry / 4];
            if (state.kind == StateKind::End) {
                items.push_back(entry + (m_atoms[state.atomIndex].rule.symbolicFilter.empty() ? 4 : 8));
            } else if (state.kind > StateKind::End) {
                items.push_back(entry);
            }
        }
    }
    const FormulaId result = node.kind == NodeKind::FirstMatch
                                 ? makeFirstMatch(operand, node.defaultOutcome, std::move(items))
                                 : makeParent(node.kind, std::move(items));
    m_workUnits += workUnitsPerDerivative;
    m_derivatives.emplace(cacheKey, result);
    return result;
}

FormulaId FormulaStore::finishOperand(FormulaId formula, FormulaOperand operand) {
    return consumeToken(formula, operand, invalidId, false);
}

void FormulaStore::collectSegmentTests(FormulaId formula, FormulaOperand operand, bool isFirst,
                                       SegmentTests& tests) {
    const Node& node = m_nodes[formula];
    if (!node.testsOperand[std::to_underlying(operand)]) {
        return;
    }
    tests.hasUndecidedRule = true;
    m_workUnits += node.items.size();
    for (const std::uint32_t item : node.items) {
        if (node.kind != NodeKind::FirstMatch) {
            collectSegmentTests(item, operand, isFirst, tests);
            continue;
        }
        const State& state = m_states[item / 4];
        if (state.kind == StateKind::Literal) {
            tests.literals.push_back(state.token);
        } else if (state.kind < StateKind::End) {
            const KeySyntax& keySyntax = *m_atoms[state.atomIndex].rule.pattern->keySyntax;
            if (keySyntax.isReserved({&keySyntax.reservedPrefix, 1}, isFirst) &&
                !tests.reservedPrefixes.contains(keySyntax.reservedPrefix)) {
                tests.reservedPrefixes += keySyntax.reservedPrefix;
            }
            if (state.kind == StateKind::Glob) {
                tests.globs.push_back(state.segment);
            }
        }
    }
}

RuleId FormulaStore::findPendingRule(FormulaId formula) const {
    const Node& node = m_nodes[formula];
    for (const std::uint32_t item : node.items) {
        if (node.kind != NodeKind::FirstMatch) {
            if (const RuleId rule = findPendingRule(item); rule != invalidId) {
                return rule;
            }
        } else if (m_states[item / 4].kind == StateKind::Pending) {
            return 4 * m_states[item / 4].atomIndex + item % 4;
        }
    }
    return invalidId;
}

FormulaId FormulaStore::assumeRuleMatch(FormulaId formula, RuleId rule, bool isMatch) {
    // Cached, because the same pattern lines remain pending for every user.
    const std::uint64_t cacheKey = (std::uint64_t{formula} << 32U) | ((rule / 4) << 1U) | (isMatch ? 1U : 0U);
    m_workUnits += workUnitsPerLookup;
    if (const auto entry = m_assumptions.find(cacheKey); entry != m_assumptions.end()) {
        return entry->second;
    }
    const FormulaId result = computeAssumption(formula, rule, isMatch);
    m_workUnits += workUnitsPerDerivative;
    m_assumptions.emplace(cacheKey, result);
    return result;
}

FormulaId FormulaStore::computeAssumption(FormulaId formula, RuleId rule, bool isMatch) {
    const Node& node = m_nodes[formula];
    const Atom& assumedAtom = m_atoms[rule / 4];
    std::vector<std::uint32_t> items;
    for (const std::uint32_t item : node.items) {
        if (node.kind != NodeKind::FirstMatch) {
            items.push_back(assumeRuleMatch(item, rule, isMatch));
            continue;
        }
        const State& state = m_states[item / 4];
        const Atom& atom = m_atoms[state.atomIndex];
        const std::string& filter = atom.rule.symbolicFilter;
        const std::string& assumedFilter = assumedAtom.rule.symbolicFilter;
        const bool isComparable = state.kind == StateKind::Pending && atom.operand == assumedAtom.operand;
        m_workUnits += filter.size();
        if (isComparable && isMatch && includesSymbolicFilter(filter, assumedFilter)) {
            items.push_back(item - 4);
        } else if (!isComparable || !(isMatch ? areSymbolicFiltersDisjoint(filter, assumedFilter)
                                              : includesSymbolicFilter(assumedFilter, filter))) {
            items.push_back(item);
        }
    }
    return node.kind == NodeKind::FirstMatch
               ? makeFirstMatch(node.operand, node.defaultOutcome, std::move(items))
               : makeParent(node.kind, std::move(items));
}

RuleId FormulaStore::findDecidingRule(FormulaId formula) const {
    const Node& node = m_nodes[formula];
    if (node.kind == NodeKind::FirstMatch) {
        return node.items.empty() || node.minOutcome == FormulaOutcome::Conditional
                   ? invalidId
                   : 4 * m_states[node.items.front() / 4].atomIndex + node.items.front() % 4;
    }
    // The first rule of an AnyOf, and the last rule of an AllOf, because built-in checks precede the
    // config's.
    RuleId result = invalidId;
    for (const FormulaId child : node.items) {
        if (const RuleId rule = findDecidingRule(child);
            rule != invalidId && (node.kind == NodeKind::AllOf || result == invalidId)) {
            result = rule;
        }
    }
    return result;
}

} // namespace matchbench
