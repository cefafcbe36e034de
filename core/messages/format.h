// The registry of capture formats, and format detection. Pure functions.
#pragma once

#include "core/messages/block.h"

#include <expected>
#include <functional>

namespace matchbench {

// Where the key of a "key payload" line ends if the line has several spaces.
enum class KeyEnd : std::uint8_t { Detect, FirstSpace, LastSpace };

// User overrides. With the defaults, the format and the key field are detected.
struct FormatOptions {
    std::string format;
    std::string keyField; // The JSON member or CSV column that holds the key.
    bool unwrapEnvelopes = true;
    std::string linePattern; // A regular expression with named groups. Takes precedence over `format`.
    KeyEnd keyEnd = KeyEnd::Detect;

    bool operator==(const FormatOptions&) const = default;
};

// The format and reader selected for one input.
struct DetectedFormat {
    std::string format;
    std::string description; // Completes "read as ...".
    std::shared_ptr<const Reader> reader;
    std::size_t preambleBytes = 0; // Bytes before the first message, such as a header.
    std::vector<ReaderWarning> warnings;
    std::string emptyInputError; // If not empty, the error for an input that turns out to have no message.
};

// The DetectedFormat::format of an input that no format recognizes. Its reader marks each line as malformed.
constexpr std::string_view unknownFormatId = "unknown";

using DetectedFormatResult = std::expected<DetectedFormat, std::string>;

struct Format {
    std::string_view id;
    std::string_view title;
    // `sample` is the start of the input.
    std::function<bool(std::string_view sample)> matchesSample;
    std::function<DetectedFormatResult(std::string_view sample, const FormatOptions& options,
                                       bool isExplicitFormat)>
        createReader;
};

// In detection order.
std::span<const Format> getFormats();
DetectedFormatResult detectFormat(std::string_view sample, const FormatOptions& options);

} // namespace matchbench
