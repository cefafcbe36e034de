#include "core/match/evaluation.h"

#include "core/match/block_match.h"

#include <tsl/robin_map.h>

#include <algorithm>

namespace matchbench {
namespace {

std::vector<PackedVerdict> evaluateSharedKeys(const Rule& rule, const ValueList& keys,
                                              const std::stop_token& stopToken) {
    constexpr std::size_t chunkSize = 4096;
    Verdicts selectedVerdicts(keys.size());
    Verdicts otherVerdicts(rule.otherMatcher ? keys.size() : 0);
    parallelFor((keys.size() + chunkSize - 1) / chunkSize, stopToken, [&](std::size_t index, std::size_t) {
        const std::size_t first = index * chunkSize;
        const std::size_t count = std::min(chunkSize, keys.size() - first);
        evaluateKeys(*rule.getKeyPattern(), keys, static_cast<std::uint32_t>(first),
                     std::span(selectedVerdicts).subspan(first, count));
        if (rule.otherMatcher) {
            evaluateKeys(std::get<KeyPattern>(*rule.otherMatcher), keys, static_cast<std::uint32_t>(first),
                         std::span(otherVerdicts).subspan(first, count));
        }
    });
    return packVerdicts(selectedVerdicts, otherVerdicts);
}

} // namespace

std::optional<Evaluation>
Evaluation::compute(const Store& store, const Evaluation* previous, const std::stop_token& stopToken,
                    const std::function<BlockVerdicts(std::size_t, std::size_t)>& evaluatePart) {
    tsl::robin_map<const Block*, PartPtr> cachedParts;
    for (const PartPtr& part : previous != nullptr ? previous->getParts() : std::span<const PartPtr>()) {
        cachedParts.emplace(part->block.get(), part);
    }
    Evaluation evaluation;
    evaluation.m_store = store;
    std::vector<std::size_t> pendingIndexes;
    for (const Store::Part& part : store.getParts()) {
        const auto cached = cachedParts.find(part.block.get());
        if (cached == cachedParts.end()) {
            pendingIndexes.push_back(evaluation.m_parts.size());
        }
        evaluation.m_parts.push_back(cached == cachedParts.end() ? nullptr : cached->second);
    }
    parallelFor(pendingIndexes.size(), stopToken, [&](std::size_t index, std::size_t workerIndex) {
        BlockVerdicts part = evaluatePart(pendingIndexes[index], workerIndex);
        part.block = store.getParts()[pendingIndexes[index]].block;
        part.counts = part.packedVerdicts.countVerdicts();
        evaluation.m_parts[pendingIndexes[index]] = std::make_shared<const BlockVerdicts>(std::move(part));
    });
    if (stopToken.stop_requested()) {
        return std::nullopt;
    }
    for (const PartPtr& part : evaluation.m_parts) {
        evaluation.m_counts += part->counts;
    }
    return evaluation;
}

PackedVerdict Evaluation::at(std::size_t row) const {
    const Store::RowLocation location = m_store.locateRow(row);
    return m_parts[location.partIndex]->packedVerdicts[location.row];
}

std::optional<MatchDelta> computeMatchDelta(const Evaluation& before, const Evaluation& after,
                                            const std::stop_token& stopToken) {
    std::size_t commonMatchCount = 0;
    for (std::size_t index = 0; index < before.getParts().size(); ++index) {
        if (stopToken.stop_requested()) {
            return std::nullopt;
        }
        const PackedVerdicts& previous = before.getParts()[index]->packedVerdicts;
        const PackedVerdicts& current = after.getParts()[index]->packedVerdicts;
        std::uint32_t blockMatchCount = 0;
        for (std::size_t row = 0; row < previous.size(); ++row) {
            blockMatchCount += static_cast<unsigned>(previous[row].verdict() == Verdict::Match) &
                               static_cast<unsigned>(current[row].verdict() == Verdict::Match);
        }
        commonMatchCount += blockMatchCount;
    }
    return MatchDelta{after.getCounts().matchCount - commonMatchCount,
                      before.getCounts().matchCount - commonMatchCount};
}

std::optional<Evaluation> evaluate(const Rule& rule, const Store& store, const std::stop_token& stopToken,
                                   const Evaluation* previous) {
    tsl::robin_map<const ValueList*, std::vector<PackedVerdict>> verdictsBySharedKey;
    for (const Store::Part& part : store.getParts()) {
        if (rule.getKeyPattern() != nullptr && previous == nullptr && part.sharedKeys &&
            !verdictsBySharedKey.contains(part.sharedKeys.get())) {
            verdictsBySharedKey.emplace(part.sharedKeys.get(),
                                        evaluateSharedKeys(rule, *part.sharedKeys, stopToken));
        }
    }
    const std::vector<FieldRequest> fields = rule.getFields();
    return Evaluation::compute(
        store, previous, stopToken, [&](std::size_t index, std::size_t) -> BlockVerdicts {
            const Store::Part& part = store.getParts()[index];
            const auto shared = verdictsBySharedKey.find(part.sharedKeys.get());
            if (shared == verdictsBySharedKey.end()) {
                return {nullptr, evaluateBlock(rule, fields, *part.block)};
            }
            std::vector<PackedVerdict> verdictsByKey(part.sharedCodes->size());
            std::ranges::transform(*part.sharedCodes, verdictsByKey.begin(),
                                   [sharedVerdicts = shared->second.data()](std::uint32_t code) {
                                       return sharedVerdicts[code];
                                   });
            return {nullptr, markMalformedRows(rule, *part.block,
                                               {std::move(verdictsByKey), part.block->getKeyColumn()})};
        });
}

} // namespace matchbench
