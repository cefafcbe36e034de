// Base class for formats with one message a line, whose JSON payload may continue on the following lines.
#pragma once

#include "core/messages/reader.h"
#include "core/text/strings.h"

namespace matchbench {

class LineReader : public Reader {
public:
    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override;

protected:
    // Returns the part of `line` that starts with the payload. Called only if `line` alone is malformed.
    virtual std::string_view findPayload(std::string_view line) const = 0;
};

// Adds the malformed message at `offset`, which ends with `lastLine`, or the well-formed one that results if
// the JSON that `payload` starts continues on the following lines. `suffixSize` characters may follow that
// JSON. Returns what Reader::readNext() does.
std::size_t addContinuedMessage(std::string_view text, std::size_t offset, const Line& lastLine,
                                std::string_view payload, std::size_t suffixSize, bool atEnd,
                                BlockBuilder& builder);

// Sets the payload of `record`, and an error if it is a truncated JSON object or array.
void setLinePayload(std::string_view payload, Record& record);
// Sets the key of `record`, or an error if it is not UTF-8.
void setUtf8Key(std::string_view key, Record& record);

} // namespace matchbench
