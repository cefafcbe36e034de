// The verdict of each message in a store, for one rule or for a rule set. Immutable, cheap to copy and
// thread-safe.
#pragma once

#include "core/jobs/parallel.h"
#include "core/match/packed_verdicts.h"
#include "core/match/rule.h"
#include "core/messages/store.h"

namespace matchbench {

struct BlockVerdicts {
    BlockPtr block;
    PackedVerdicts packedVerdicts;
    VerdictCounts counts;
    // Filled only for a rule set. matchCountByRow saturates at 255; the other two are keyed by rule index.
    std::vector<std::uint8_t> matchCountByRow;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> matchCountByRule;
    std::vector<std::pair<std::uint32_t, VerdictCounts>> undecidedByRule;
};

class Evaluation {
public:
    using PartPtr = std::shared_ptr<const BlockVerdicts>;

    Evaluation() = default;
    // Reuses the results of `previous` for blocks that are still in `store`, and calls
    // `evaluatePart(partIndex, workerIndex)` in parallel for the others. Returns nullopt if cancelled.
    static std::optional<Evaluation>
    compute(const Store& store, const Evaluation* previous, const std::stop_token& stopToken,
            const std::function<BlockVerdicts(std::size_t, std::size_t)>& evaluatePart);

    const Store& getStore() const { return m_store; }
    const VerdictCounts& getCounts() const { return m_counts; }
    // Parallel to getStore().getParts().
    std::span<const PartPtr> getParts() const { return m_parts; }
    PackedVerdict at(std::size_t row) const;

private:
    Store m_store;
    std::vector<PartPtr> m_parts;
    VerdictCounts m_counts;
};

struct MatchDelta {
    std::size_t gainedCount = 0;
    std::size_t lostCount = 0;
};

// Counts the messages that match in only one of `before` and `after`, which must have the same store. Returns
// nullopt if cancelled.
std::optional<MatchDelta> computeMatchDelta(const Evaluation& before, const Evaluation& after,
                                            const std::stop_token& stopToken = {});

// `previous`, if not null, must be an evaluation of the same rule.
std::optional<Evaluation> evaluate(const Rule& rule, const Store& store,
                                   const std::stop_token& stopToken = {},
                                   const Evaluation* previous = nullptr);

} // namespace matchbench
