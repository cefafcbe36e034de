// Access decisions for many messages, in the form of a rule's verdicts: allow is Match, deny is NoMatch and
// unknown is Unknown. Thread-safe.
#pragma once

#include "core/access/access_policy.h"
#include "core/match/evaluation.h"

namespace matchbench {

Verdict toVerdict(AccessEffect effect);
// Returns `request` twice, with the actions Publish and Receive.
std::vector<AccessRequest> makePublishOrReceiveRequests(const AccessRequest& request);

// Calls AccessPolicy::decideAccess() once for each distinct set of matching patterns, not for each key.
class AccessMatcher {
public:
    struct KeyDecisions {
        Verdict verdict = Verdict::Unknown;
        std::vector<AccessDecision> decisions; // Parallel to getRequests().
    };
    using KeyDecisionsPtr = std::shared_ptr<const KeyDecisions>;

    // Keys that match the same patterns form a class, and share the decisions for one of them.
    struct BlockDecisions {
        ColumnPtr keys;
        std::vector<std::uint32_t> classIndexByKeyCode;
        std::vector<KeyDecisionsPtr> classes; // Class 0 has the messages without a key, and no decisions.
        PackedVerdicts verdicts;

        // Ignores whether the row is malformed.
        std::uint32_t getClassIndex(std::size_t row) const { return classIndexByKeyCode[keys->codes[row]]; }
    };

    // A message matches if any of `requests` is allowed with the message's key as its `key`. `policy` must
    // not be null, and `requests` must not be empty.
    AccessMatcher(std::shared_ptr<const AccessPolicy> policy, std::vector<AccessRequest> requests);
    ~AccessMatcher();

    std::span<const AccessRequest> getRequests() const { return m_requests; }
    // Not cached, and never null.
    KeyDecisionsPtr decideKey(std::string_view key) const;
    // A message without a key is Unknown, and so is a malformed one unless only its payload is malformed.
    BlockDecisions decideBlock(const Block& block) const;
    PackedVerdicts evaluateBlock(const Block& block) const { return decideBlock(block).verdicts; }

private:
    struct DecisionCache;

    bool isConcreteKey(std::string_view key) const;
    KeyDecisionsPtr decideClass(const std::string& classId, std::string_view key) const;

    std::shared_ptr<const AccessPolicy> m_policy;
    std::vector<AccessRequest> m_requests;
    std::unique_ptr<DecisionCache> m_cache;
};

// `previous`, if not null, must be an evaluation of the same matcher. Returns nullopt if cancelled.
std::optional<Evaluation> evaluate(const AccessMatcher& matcher, const Store& store,
                                   const std::stop_token& stopToken = {},
                                   const Evaluation* previous = nullptr);

} // namespace matchbench
