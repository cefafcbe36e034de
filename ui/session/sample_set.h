// The messages of all sources in one store. A published SampleSet is immutable, and safe on any thread.
#pragma once

#include "core/messages/store.h"

#include <QString>

#include <chrono>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace matchbench::ui {

using ArrivalTime = std::chrono::steady_clock::time_point;

// An "offset" is the index of a message among all that its input has received, including evicted ones.

// The messages from `firstOffset` up to the next batch, which were first seen at `time`.
struct ArrivalBatch {
    std::size_t firstOffset = 0;
    ArrivalTime time;
};

// An interruption of the input, during which messages may have been missed.
struct LiveGap {
    std::size_t nextOffset = 0; // Of the first message after the gap, which may not have arrived yet.
    QString description;

    bool operator==(const LiveGap&) const = default;
};

// The rows of one live input.
struct LiveRows {
    std::size_t inputId = 0; // Ascending in SampleSet::liveRows, and greater than 0.
    std::size_t beginRow = 0;
    std::size_t endRow = 0;
    std::size_t evictedCount = 0; // The offset of `beginRow`.
    ArrivalTime startTime;
    std::shared_ptr<const std::vector<ArrivalBatch>> batches; // Covers all rows. Not null.
    std::vector<LiveGap> gaps;

    // Clamps `offset` to [beginRow, endRow].
    std::size_t toStoreRow(std::size_t offset) const;
    ArrivalTime getArrivalTime(std::size_t row) const;
    // Returns the first row of the interval over which rates are measured at `now`, and its length in
    // seconds.
    std::pair<std::size_t, double> findRateInterval(ArrivalTime now) const;
};

struct SampleSet {
    Store store;
    // The exclusive end row of each source of the workspace. Live rows follow the last source.
    std::vector<std::size_t> sourceEndRows;
    std::vector<LiveRows> liveRows;
    // Set if `store` holds the records that reach a filter of a plan: the messages that they come from, and
    // each record's row among those. Such a record has the sequence number and the line of its message.
    std::shared_ptr<const SampleSet> planInput;
    std::vector<std::size_t> planInputRows;

    // `inputRows` must be ascending and parallel to `records`.
    static SampleSet fromPlanRecords(std::shared_ptr<const SampleSet> input, Store records,
                                     std::vector<std::size_t> inputRows);
    std::size_t getLineNumber(std::size_t row) const;

    // A sequence number, unlike a row, is stable when live messages arrive or are evicted. toStoreRow()
    // returns the next row, which may be store.size(), for a message that is not in the store.
    std::size_t toSequenceNumber(std::size_t row) const;
    std::size_t toStoreRow(std::size_t sequenceNumber) const;
    std::size_t getStaticRowCount() const { return sourceEndRows.empty() ? 0 : sourceEndRows.back(); }
    // The indices of live inputs start at sourceEndRows.size().
    std::size_t getSourceIndex(std::size_t row) const;
    std::size_t getSourceBeginRow(std::size_t sourceIndex) const;
    // Null unless `row` is live.
    const LiveRows* findLiveRows(std::size_t row) const;

    // The table displays rows in ascending order of this key, which interleaves the live inputs by arrival.
    std::pair<ArrivalTime, std::size_t> getDisplayOrder(std::size_t row) const;
    // Whether that order can differ from the store's.
    bool isInterleaved() const { return liveRows.size() > 1; }
    // `rows` must be ascending.
    std::vector<std::uint32_t> sortForDisplay(const std::vector<std::uint32_t>& rows) const;
};

using SampleSetPtr = std::shared_ptr<const SampleSet>;

} // namespace matchbench::ui
