#include "ui/messages/key_statistics.h"

#include <algorithm>

namespace matchbench::ui {
namespace {

void addLiveActivity(KeyStatistics& statistics, const LiveRows& live, ArrivalTime now) {
    const auto [firstRecentRow, intervalSeconds] = live.findRateInterval(now);
    const auto activities = statistics.tree->computeActivity(live.beginRow, firstRecentRow, live.endRow);
    statistics.rates.resize(activities.size());
    for (std::size_t id = 0; id < activities.size(); ++id) {
        statistics.rates[id] += static_cast<float>(activities[id].recentCount / intervalSeconds);
        std::uint32_t& lastRow = statistics.lastRows[id];
        if (const std::uint32_t row = activities[id].lastRow;
            row != KeyTree::noRow &&
            (lastRow == KeyTree::noRow ||
             statistics.samples->getDisplayOrder(row) > statistics.samples->getDisplayOrder(lastRow))) {
            lastRow = row;
        }
    }
}

} // namespace

std::shared_ptr<const KeyStatistics> buildKeyStatistics(const MessageTableSnapshot& snapshot, char separator,
                                                        ArrivalTime now, const KeyStatistics* previous,
                                                        const std::stop_token& stopToken) {
    const SampleSet& samples = *snapshot.samples;
    KeyStatistics statistics{snapshot.samples, nullptr, snapshot.verdictMeaning, now};
    const bool isTreeCurrent = previous != nullptr && previous->samples == snapshot.samples &&
                               previous->tree->getSeparator() == separator;
    if (isTreeCurrent) {
        statistics.tree = previous->tree;
    } else if (samples.liveRows.empty()) {
        statistics.tree = KeyTree::build(samples.store, separator, stopToken);
    } else {
        statistics.tree = KeyTree::buildLive(samples.store, separator,
                                             previous != nullptr ? previous->tree.get() : nullptr, stopToken);
    }
    if (!statistics.tree) {
        return nullptr;
    }
    if (snapshot.evaluation) {
        statistics.matchCounts = statistics.tree->countMatchesPerNode(*snapshot.evaluation, stopToken);
    }
    if (isTreeCurrent) {
        statistics.lastRows = previous->lastRows;
    } else {
        const auto activities = statistics.tree->computeActivity(0, SIZE_MAX, samples.getStaticRowCount());
        statistics.lastRows.resize(activities.size());
        std::ranges::transform(activities, statistics.lastRows.begin(), &KeyTree::Activity::lastRow);
    }
    for (const LiveRows& live : samples.liveRows) {
        addLiveActivity(statistics, live, now);
    }
    return std::make_shared<const KeyStatistics>(std::move(statistics));
}

} // namespace matchbench::ui
