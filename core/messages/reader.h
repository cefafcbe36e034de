// The interface of a capture format: splits input into messages and decodes them. A Reader is stateless, so
// all threads share one, and a message can be decoded again at any time.
#pragma once

#include "core/messages/record.h"

namespace matchbench {

class BlockBuilder;

class Reader {
public:
    virtual ~Reader() = default;

    // Consumes the message, banner or whitespace at `offset`, adds any message to `builder`, and returns the
    // offset after it. Returns `offset` if more input is needed and `atEnd` is false.
    virtual std::size_t readNext(std::string_view text, std::size_t offset, bool atEnd,
                                 BlockBuilder& builder) const = 0;
    virtual void decode(std::string_view source, Record& record) const = 0;
    // Returns an offset near the end of `text` at which a message probably starts. A wrong guess affects only
    // performance.
    virtual std::size_t guessBoundary(std::string_view text) const;
    // Decodes the other interpretation of the messages that decode() marks as ambiguous. Null if it marks
    // none.
    virtual std::shared_ptr<const Reader> getAlternativeReader() const { return nullptr; }
};

} // namespace matchbench
