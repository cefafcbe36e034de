// One factory for each capture format in this directory.
#pragma once

#include "core/messages/format.h"

namespace matchbench {

Format makeJsonFormat();
Format makeJsonArrayFormat();
Format makeKeysFormat();
Format makeLinesFormat();
Format makeTimedLinesFormat();
Format makeKafkaFormat();
Format makePayloadsFormat();
Format makeMosquittoSubDebugFormat();
Format makeMqttxFormat();
Format makeCsvFormat();
Format makeZSubFormat();
Format makeNatsSubFormat();
Format makeRedisCliFormat();
// Its only warning names the first line and the ways to read the input.
DetectedFormat makeUnknownFormat(std::string_view sample);

// Whether the lines have columns that only kafka-console-consumer prints, or JSON keys.
bool isDecisiveKafkaSample(std::string_view sample);
// Whether `line` is a plausible key without a payload.
bool isBareKey(std::string_view line);
// Returns an error if `sample` is an archive, a binary format or text with unsupported encoding.
std::optional<std::string> findUnsupportedContentError(std::string_view sample);

} // namespace matchbench
