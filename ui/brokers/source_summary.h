// The text of one row of the source list. Pure functions.
#pragma once

#include "ui/session/live_input.h"

#include <QStringList>

namespace matchbench::ui {

enum class SourceState { Loaded, Pending, Receiving, Interrupted, Ended, Failed };

struct SourceSummary {
    QString title;
    SourceState state = SourceState::Loaded;
    std::size_t messageCount = 0;
    QString statusText;    // The format, and the state or the rate.
    QStringList lossTexts; // One line each for dropped messages and gaps, and for evicted messages.
    QString details;       // For the tooltip.
    QString actionText;    // What the row's button does.
};

SourceSummary summarizeSource(const SampleSource& source, const Capture& capture, bool isLoading);
SourceSummary summarizeLiveInput(const LiveInput& input, ArrivalTime now);

} // namespace matchbench::ui
