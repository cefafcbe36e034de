#include "ui/session/sample_set.h"

#include <algorithm>
#include <tuple>

namespace matchbench::ui {
namespace {

// A sequence number holds the input id above these bits and the offset in them.
constexpr unsigned sequenceOffsetBitCount = 44;

} // namespace

std::size_t LiveRows::toStoreRow(std::size_t offset) const {
    return std::min(beginRow + std::max(offset, evictedCount) - evictedCount, endRow);
}

ArrivalTime LiveRows::getArrivalTime(std::size_t row) const {
    const auto nextBatch =
        std::ranges::upper_bound(*batches, row - beginRow + evictedCount, {}, &ArrivalBatch::firstOffset);
    return nextBatch == batches->begin() ? startTime : std::prev(nextBatch)->time;
}

std::pair<std::size_t, double> LiveRows::findRateInterval(ArrivalTime now) const {
    constexpr std::chrono::seconds maxInterval{10};
    constexpr std::chrono::duration<double> minInterval{1};
    ArrivalTime intervalStart = std::max(startTime, now - maxInterval);
    // After an eviction, the interval starts where the first retained batch ends.
    if (evictedCount > 0) {
        intervalStart = std::max(intervalStart, getArrivalTime(beginRow));
    }
    const auto batch = std::ranges::upper_bound(*batches, intervalStart, {}, &ArrivalBatch::time);
    std::chrono::duration<double> interval = now - intervalStart;
    // The first batches of an input are often a burst of retained messages.
    if (intervalStart == startTime || interval.count() <= 0) {
        interval = std::max(interval, minInterval);
    }
    return {batch == batches->end() ? endRow : toStoreRow(batch->firstOffset), interval.count()};
}

SampleSet SampleSet::fromPlanRecords(std::shared_ptr<const SampleSet> input, Store records,
                                     std::vector<std::size_t> inputRows) {
    const auto toRecordRow = [&](std::size_t inputRow) {
        return static_cast<std::size_t>(std::ranges::lower_bound(inputRows, inputRow) - inputRows.begin());
    };
    SampleSet samples{std::move(records)};
    std::ranges::transform(input->sourceEndRows, std::back_inserter(samples.sourceEndRows), toRecordRow);
    for (const LiveRows& live : input->liveRows) {
        const std::size_t beginRow = toRecordRow(live.beginRow);
        const auto batches = std::make_shared<std::vector<ArrivalBatch>>(*live.batches);
        std::vector<LiveGap> gaps = live.gaps;
        for (ArrivalBatch& batch : *batches) {
            batch.firstOffset = toRecordRow(live.toStoreRow(batch.firstOffset)) - beginRow;
        }
        std::erase_if(gaps, [&](const LiveGap& gap) { return gap.nextOffset < live.evictedCount; });
        for (LiveGap& gap : gaps) {
            gap.nextOffset = toRecordRow(live.toStoreRow(gap.nextOffset)) - beginRow;
        }
        samples.liveRows.push_back(
            {live.inputId, beginRow, toRecordRow(live.endRow), 0, live.startTime, batches, std::move(gaps)});
    }
    samples.planInput = std::move(input);
    samples.planInputRows = std::move(inputRows);
    return samples;
}

std::size_t SampleSet::getLineNumber(std::size_t row) const {
    return planInput ? planInput->getLineNumber(planInputRows[row]) : store.getLineNumber(row);
}

std::size_t SampleSet::toSequenceNumber(std::size_t row) const {
    if (planInput) {
        return planInput->toSequenceNumber(row < planInputRows.size() ? planInputRows[row]
                                                                      : planInput->store.size());
    }
    const LiveRows* live = findLiveRows(row);
    return live == nullptr
               ? row
               : (live->inputId << sequenceOffsetBitCount) + live->evictedCount + (row - live->beginRow);
}

std::size_t SampleSet::toStoreRow(std::size_t sequenceNumber) const {
    if (planInput) {
        return static_cast<std::size_t>(
            std::ranges::lower_bound(planInputRows, planInput->toStoreRow(sequenceNumber)) -
            planInputRows.begin());
    }
    const std::size_t inputId = sequenceNumber >> sequenceOffsetBitCount;
    if (inputId == 0) {
        return std::min(sequenceNumber, getStaticRowCount());
    }
    const auto live = std::ranges::lower_bound(liveRows, inputId, {}, &LiveRows::inputId);
    if (live == liveRows.end()) {
        return store.size();
    }
    return live->inputId == inputId ? live->toStoreRow(sequenceNumber - (inputId << sequenceOffsetBitCount))
                                    : live->beginRow;
}

std::size_t SampleSet::getSourceIndex(std::size_t row) const {
    return static_cast<std::size_t>(
        (std::ranges::upper_bound(sourceEndRows, row) - sourceEndRows.begin()) +
        (std::ranges::upper_bound(liveRows, row, {}, &LiveRows::endRow) - liveRows.begin()));
}

std::size_t SampleSet::getSourceBeginRow(std::size_t sourceIndex) const {
    if (sourceIndex >= sourceEndRows.size()) {
        return liveRows[sourceIndex - sourceEndRows.size()].beginRow;
    }
    return sourceIndex == 0 ? 0 : sourceEndRows[sourceIndex - 1];
}

const LiveRows* SampleSet::findLiveRows(std::size_t row) const {
    const auto live = std::ranges::upper_bound(liveRows, row, {}, &LiveRows::endRow);
    return live != liveRows.end() && row >= live->beginRow ? &*live : nullptr;
}

std::pair<ArrivalTime, std::size_t> SampleSet::getDisplayOrder(std::size_t row) const {
    if (const LiveRows* live = findLiveRows(row)) {
        return {live->getArrivalTime(row), row};
    }
    return {row < store.size() ? ArrivalTime::min() : ArrivalTime::max(), row};
}

std::vector<std::uint32_t> SampleSet::sortForDisplay(const std::vector<std::uint32_t>& rows) const {
    // The time, begin row and end row of each batch.
    std::vector<std::tuple<ArrivalTime, std::size_t, std::size_t>> ranges{
        {ArrivalTime::min(), 0, getStaticRowCount()}};
    for (const LiveRows& live : liveRows) {
        const std::vector<ArrivalBatch>& batches = *live.batches;
        for (std::size_t i = 0; i < batches.size(); ++i) {
            ranges.emplace_back(batches[i].time, live.toStoreRow(batches[i].firstOffset),
                                i + 1 < batches.size() ? live.toStoreRow(batches[i + 1].firstOffset)
                                                       : live.endRow);
        }
    }
    std::ranges::sort(ranges);
    std::vector<std::uint32_t> sortedRows;
    sortedRows.reserve(rows.size());
    for (const auto& [time, beginRow, endRow] : ranges) {
        sortedRows.insert(sortedRows.end(), std::ranges::lower_bound(rows, beginRow),
                          std::ranges::lower_bound(rows, endRow));
    }
    return sortedRows;
}

} // namespace matchbench::ui
