#include "core/sources/broker_record.h"

#include "core/messages/block_builder.h"
#include "core/text/strings.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

// Rare in text, unlike a backslash, which would make most JSON payloads need a copy.
constexpr char escapeByte = '\x10';
// An escape sequence is escapeByte, then the escaped byte with this bit set.
constexpr char escapeBit = 0x40;
constexpr std::string_view absentKeyField = "\x10-";

void appendField(std::string& out, std::string_view bytes) {
    out += '\t';
    // Without an early exit, the compiler vectorizes this loop.
    unsigned char minByte = 0xFF;
    for (const char c : bytes) {
        minByte = std::min(minByte, static_cast<unsigned char>(c));
    }
    if (minByte > static_cast<unsigned char>(escapeByte)) {
        out += bytes;
        return;
    }
    for (const char c : bytes) {
        if (c == '\t' || c == '\n' || c == escapeByte) {
            out += escapeByte;
            out += static_cast<char>(c ^ escapeBit);
        } else {
            out += c;
        }
    }
}

// Splits a record into fields, and unescapes them into one buffer.
class FieldScanner {
public:
    FieldScanner(std::string_view source, std::string& buffer)
        : m_rest(source), m_buffer(buffer), m_hasEscapes(contains(source, escapeByte)) {
        if (m_hasEscapes) {
            // The buffer never grows beyond this, so existing views stay valid.
            buffer.clear();
            buffer.reserve(source.size());
        }
    }

    bool hasNextField() const { return !m_rest.empty(); }

    std::optional<std::string_view> readField() {
        const std::string_view field = m_rest.substr(0, m_rest.find('\t'));
        m_rest.remove_prefix(std::min(field.size() + 1, m_rest.size()));
        if (!m_hasEscapes || !contains(field, escapeByte)) {
            return field;
        }
        if (field == absentKeyField) {
            return std::nullopt;
        }
        const std::size_t begin = m_buffer.size();
        bool isEscaped = false;
        for (const char c : field) {
            if (c != escapeByte) {
                m_buffer += isEscaped ? static_cast<char>(c ^ escapeBit) : c;
            }
            isEscaped = c == escapeByte;
        }
        return std::string_view(m_buffer).substr(begin);
    }

private:
    std::string_view m_rest;
    std::string& m_buffer;
    bool m_hasEscapes;
};

class BrokerRecordReader final : public Reader {
public:
    std::size_t readNext(std::string_view text, std::size_t offset, bool /*atEnd*/,
                         BlockBuilder& builder) const override {
        const std::size_t end = text.find('\n', offset);
        if (end == notFound) {
            return offset;
        }
        builder.addMessage(text.substr(offset, end - offset));
        return end + 1;
    }

    void decode(std::string_view source, Record& record) const override {
        if (record.buffers.empty()) {
            record.buffers.emplace_back();
        }
        FieldScanner scanner(source, record.buffers.front());
        record.time = scanner.readField().value_or("");
        record.key = scanner.readField();
        const std::string_view payload = scanner.readField().value_or("");
        while (scanner.hasNextField()) {
            const std::string_view name = scanner.readField().value_or("");
            record.metadata.emplace_back(name, scanner.readField().value_or(""));
        }
        record.setPayload(payload);
    }
};

} // namespace

void BrokerRecordWriter::appendRecord(std::string& out, const MessageView& message,
                                      std::span<const MetadataView> extraMetadata) {
    const auto time = std::chrono::floor<std::chrono::milliseconds>(
        message.time ? *message.time : std::chrono::system_clock::now());
    if (time != m_cachedTime || m_cachedTimeText.empty()) {
        m_cachedTime = time;
        m_cachedTimeText = formatBrokerTime(time);
    }
    out += m_cachedTimeText;
    if (message.key) {
        appendField(out, *message.key);
    } else {
        (out += '\t') += absentKeyField;
    }
    appendField(out, message.payload);
    for (const std::span<const MetadataView> fields : {message.metadata, extraMetadata}) {
        for (const MetadataView& field : fields) {
            appendField(out, field.name);
            appendField(out, field.value);
        }
    }
    out += '\n';
}

std::string formatBrokerTime(std::chrono::system_clock::time_point time) {
    return std::format("{:%FT%T}Z", std::chrono::floor<std::chrono::milliseconds>(time));
}

const DetectedFormat& getBrokerRecordFormat() {
    static const DetectedFormat format{"broker", "messages from a broker",
                                       std::make_shared<const BrokerRecordReader>()};
    return format;
}

bool isBrokerBlock(const Block& block) {
    return block.getReader() == getBrokerRecordFormat().reader;
}

std::string formatExactEnvelope(Message message) {
    // As a string, a JSON payload keeps its whitespace.
    if (message.payloadKind == PayloadKind::Json && std::ranges::any_of(message.payload, isSpace)) {
        message.payloadKind = PayloadKind::Text;
    }
    return message.toJsonLine();
}

void appendPrintableSource(std::string& out, const Block& block, std::size_t row) {
    if (!isBrokerBlock(block)) {
        out += block.getSource(row);
        return;
    }
    const Message message = block.getMessage(row);
    out += message.errorScope == ParseErrorScope::WholeMessage ? "unreadable: " + message.errorMessage
                                                               : formatExactEnvelope(message);
}

} // namespace matchbench
