#include "core/access_tools/access_matcher.h"

#include "core/dialects/dialect.h"
#include "core/match/key_match_cache.h"
#include "core/match/undecided_rows.h"
#include "core/messages/key_template.h"
#include "core/text/strings.h"

#include <tsl/robin_map.h>

#include <deque>
#include <set>

namespace matchbench {
namespace {

// Whether `key` has only printable ASCII that no dialect treats as a wildcard, and is within every broker's
// limits. AccessPolicy::isConcreteKey() compiles the key, which is far slower than matching it.
bool isPlainKey(std::string_view key) {
    constexpr std::size_t maxPlainKeySize = 200;
    unsigned char hasSpecialCharacter = 0;
    for (const char c : key) { // Without branches, so that the loop is vectorized.
        hasSpecialCharacter |= static_cast<unsigned char>(
            static_cast<int>(static_cast<unsigned char>(c - ' ') > '~' - ' ') | static_cast<int>(c == '#') |
            static_cast<int>(c == '$') | static_cast<int>(c == '*') | static_cast<int>(c == '+') |
            static_cast<int>(c == '>'));
    }
    return hasSpecialCharacter == 0 && key.size() <= maxPlainKeySize;
}

PackedVerdicts markUnreadableKeys(const Block& block, PackedVerdicts verdicts) {
    if (block.getMalformedRows().empty()) {
        return verdicts;
    }
    std::vector<PackedVerdict> verdictsByRow = verdicts.toRowVector();
    for (const MalformedRow& malformedRow : block.getMalformedRows()) {
        if (malformedRow.errorScope != ParseErrorScope::Payload) {
            verdictsByRow[malformedRow.row] = PackedVerdict(Verdict::Unknown);
        }
    }
    return PackedVerdicts(std::move(verdictsByRow));
}

} // namespace

struct AccessMatcher::DecisionCache {
    static constexpr std::size_t maxClassCount = 100'000;

    const KeySyntax* keySyntax = nullptr; // Null if the config is not modelled.
    std::deque<KeyPattern> patterns;
    KeyMatchCache patternIndex;
    std::mutex mutex;
    // A class id is the bytes of the ascending indexes of the matching patterns.
    tsl::robin_map<std::string, KeyDecisionsPtr> decisionsByClassId;
};

Verdict toVerdict(AccessEffect effect) {
    return effect == AccessEffect::Unknown ? Verdict::Unknown : toVerdict(effect == AccessEffect::Allow);
}

std::vector<AccessRequest> makePublishOrReceiveRequests(const AccessRequest& request) {
    std::vector<AccessRequest> requests(2, request);
    requests[0].action = AccessAction::Publish;
    requests[0].subscription.reset();
    requests[1].action = AccessAction::Receive;
    return requests;
}

AccessMatcher::AccessMatcher(std::shared_ptr<const AccessPolicy> policy, std::vector<AccessRequest> requests)
    : m_policy(std::move(policy)), m_requests(std::move(requests)),
      m_cache(std::make_unique<DecisionCache>()) {
    if (const Dialect* dialect = m_policy->getKeyDialect()) {
        m_cache->keySyntax = dialect->keySyntax;
    }
    std::set<std::pair<const KeySyntax*, std::string>> visitedPatterns;
    for (const AccessRequest& request : m_requests) {
        for (DecisionPattern& entry : m_policy->getDecisionPatterns(request)) {
            std::string text;
            for (const Segment& segment : entry.pattern.segments) {
                text.append(1, static_cast<char>(segment.kind)).append(segment.text);
                text += entry.pattern.keySyntax->separator;
            }
            if (visitedPatterns.emplace(entry.pattern.keySyntax, std::move(text)).second) {
                const auto id = static_cast<std::uint32_t>(m_cache->patterns.size());
                m_cache->patternIndex.addPattern(m_cache->patterns.emplace_back(std::move(entry.pattern)),
                                                 id);
            }
        }
    }
}

AccessMatcher::~AccessMatcher() = default;

AccessMatcher::KeyDecisionsPtr AccessMatcher::decideKey(std::string_view key) const {
    KeyDecisions result{Verdict::NoMatch};
    const bool dependsOnPlaceholders =
        isKeyTemplate(key) && std::ranges::any_of(m_cache->patterns, [key](const KeyPattern& pattern) {
            return !pattern.matches(key) && mayMatchKeyTemplate(pattern, key);
        });
    for (AccessRequest request : m_requests) {
        request.key = key;
        AccessDecision& decision = result.decisions.emplace_back(
            dependsOnPlaceholders ? AccessDecision() : m_policy->decideAccess(request));
        if (dependsOnPlaceholders) {
            decision.effect = AccessEffect::Unknown;
            decision.reason =
                "A rule depends on the ROS domain id, the type or the type hash, which the topic "
                "list does not give.";
        }
        const Verdict verdict = toVerdict(decision.effect);
        if (result.verdict != Verdict::Match && verdict != Verdict::NoMatch) {
            result.verdict = verdict;
        }
    }
    return std::make_shared<const KeyDecisions>(std::move(result));
}

bool AccessMatcher::isConcreteKey(std::string_view key) const {
    // An unmodelled config has one decision for all keys.
    return m_cache->keySyntax == nullptr ||
           (isPlainKey(key) ? m_cache->keySyntax->validateKey(key).empty() : m_policy->isConcreteKey(key));
}

AccessMatcher::KeyDecisionsPtr AccessMatcher::decideClass(const std::string& classId,
                                                          std::string_view key) const {
    std::unique_lock lock(m_cache->mutex);
    if (const auto entry = m_cache->decisionsByClassId.find(classId);
        entry != m_cache->decisionsByClassId.end()) {
        return entry->second;
    }
    lock.unlock();
    KeyDecisionsPtr decisions = decideKey(key);
    lock.lock();
    if (m_cache->decisionsByClassId.size() < DecisionCache::maxClassCount) {
        m_cache->decisionsByClassId.emplace(classId, decisions);
    }
    return decisions;
}

AccessMatcher::BlockDecisions AccessMatcher::decideBlock(const Block& block) const {
    BlockDecisions result{.keys = block.getKeyColumn(), .classes = {std::make_shared<const KeyDecisions>()}};
    const ValueList& keys = result.keys->values;
    KeyMatchCache::MatchLists matches;
    m_cache->patternIndex.findMatches(keys, matches);
    result.classIndexByKeyCode.resize(keys.size());
    std::vector<PackedVerdict> verdictsByKeyCode(keys.size(), PackedVerdict(Verdict::Unknown));
    tsl::robin_map<std::string, std::uint32_t> classIndexById;
    std::vector<std::uint32_t> patternIds;
    std::string classId;
    for (std::uint32_t code = 0; code < keys.size(); ++code) {
        if (keys[code].getKind() != Kind::String) {
            continue;
        }
        const std::string_view key = keys[code].getText();
        auto classIndex = static_cast<std::uint32_t>(result.classes.size());
        if (isConcreteKey(key) && !isKeyTemplate(key)) {
            patternIds.assign(matches[code].begin(), matches[code].end());
            std::ranges::sort(patternIds);
            classId.assign(reinterpret_cast<const char*>(patternIds.data()),
                           std::span(patternIds).size_bytes());
            const auto [entry, isNew] = classIndexById.try_emplace(classId, classIndex);
            classIndex = entry->second;
            if (isNew) {
                result.classes.push_back(decideClass(classId, key));
            }
        } else {
            result.classes.push_back(decideKey(key));
        }
        result.classIndexByKeyCode[code] = classIndex;
        verdictsByKeyCode[code] = PackedVerdict(result.classes[classIndex]->verdict);
    }
    result.verdicts = markUnreadableKeys(block, {std::move(verdictsByKeyCode), result.keys});
    return result;
}

std::optional<Evaluation> evaluate(const AccessMatcher& matcher, const Store& store,
                                   const std::stop_token& stopToken, const Evaluation* previous) {
    return Evaluation::compute(store, previous, stopToken, [&](std::size_t index, std::size_t) {
        return BlockVerdicts{nullptr, matcher.evaluateBlock(*store.getParts()[index].block)};
    });
}

} // namespace matchbench
