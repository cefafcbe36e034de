// Base class for formats in which each message is a heading line followed by its content.
#pragma once

#include "core/messages/reader.h"

namespace matchbench {

class TranscriptReader : public Reader {
public:
    std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                         BlockBuilder& builder) const override;
    std::size_t guessBoundary(std::string_view text) const override;

protected:
    virtual bool isHeading(std::string_view line) const = 0;
    // Returns whether `source` is known to be a complete message before the next heading arrives.
    virtual bool isComplete(std::string_view source) const = 0;
    // Whether a prompt or a status line after the heading's next line ends an incomplete message.
    virtual bool endsAtStatusLine() const { return false; }
};

// Parses the double-quoted string at `offset`, with the C escapes that Go and redis-cli print, and advances
// `offset` past the closing quote. Returns nullopt if the string is unterminated.
std::optional<std::string> parseQuotedString(std::string_view text, std::size_t& offset);

} // namespace matchbench
