// Detects both layers of a capture: the decorations of its lines, and the format inside them. Pure functions.
#pragma once

#include "core/messages/format.h"
#include "core/messages/line_decorations.h"

namespace matchbench {

struct CaptureLayout {
    LineDecorations decorations;
    DetectedFormat detectedFormat; // Applies to the text without `decorations`.
    // The format is unknown, or the key field does not exist. It is also one of the format's warnings.
    std::optional<std::string> optionError;
};

// `sample` is the start of the input.
std::expected<CaptureLayout, std::string> detectCaptureLayout(std::string_view sample,
                                                              const FormatOptions& options);

// For live input that has paused: whether `sample` suffices, so that its messages need not wait for more.
bool isDetectionFinal(std::string_view sample, const FormatOptions& options);

} // namespace matchbench
