#include "core/brokers/mqtt/bulk_reader.h"

#include <mosquitto.h>
#include <mqtt_protocol.h>

#include <cstdint>

#ifdef _WIN32
#include <winsock2.h>
#else
#include <sys/socket.h>
#endif

namespace matchbench {
namespace {

std::size_t getByteAt(std::string_view bytes, std::size_t offset) {
    return static_cast<std::uint8_t>(bytes[offset]);
}

// Removes the packet from `bytes`. Returns nullopt for any other packet, including a malformed one.
std::optional<MessageView> parseSimplePublish(std::string_view& bytes, bool usesVersion5) {
    if (bytes.size() < 3 || getByteAt(bytes, 0) != CMD_PUBLISH) {
        return std::nullopt;
    }
    // A packet that fits in the buffer has one or two length bytes.
    const bool hasSecondLengthByte = getByteAt(bytes, 1) >= 0x80;
    const std::size_t highBits = hasSecondLengthByte ? getByteAt(bytes, 2) : 0;
    const std::size_t bodySize = (getByteAt(bytes, 1) & 0x7FU) | (highBits << 7U);
    const std::size_t headerSize = hasSecondLengthByte ? 3 : 2;
    const std::string_view body = bytes.substr(headerSize, bodySize);
    if (highBits >= 0x80 || body.size() != bodySize || bodySize < 2) {
        return std::nullopt;
    }
    const std::size_t topicSize = (getByteAt(body, 0) << 8U) | getByteAt(body, 1);
    const std::size_t payloadOffset = 2 + topicSize + (usesVersion5 ? 1 : 0);
    if (topicSize == 0 || payloadOffset > bodySize || (usesVersion5 && body[payloadOffset - 1] != 0)) {
        return std::nullopt;
    }
    static constexpr MetadataView qosField{"qos", "0"};
    bytes.remove_prefix(headerSize + bodySize);
    return MessageView{body.substr(2, topicSize), body.substr(payloadOffset), {&qosField, 1}};
}

} // namespace

bool BulkPublishReader::isSupported() {
    int majorNumber = 0;
    int minorNumber = 0;
    mosquitto_lib_version(&majorNumber, &minorNumber, nullptr);
    return majorNumber == 2 && minorNumber == 0;
}

std::size_t BulkPublishReader::readMessages(int socket, bool usesVersion5, MessageSink& sink) {
    // The socket is non-blocking. The library finds and reports any error with its next read.
    const auto peekedSize = recv(socket, m_buffer.data(), m_buffer.size(), MSG_PEEK);
    if (peekedSize <= 0) {
        return 0;
    }
    std::string_view bytes(m_buffer.data(), static_cast<std::size_t>(peekedSize));
    std::size_t messageCount = 0;
    while (const auto message = parseSimplePublish(bytes, usesVersion5)) {
        sink.addMessage(*message);
        ++messageCount;
    }
    if (messageCount > 0) {
        recv(socket, m_buffer.data(), static_cast<std::size_t>(peekedSize) - bytes.size(), 0);
    }
    return messageCount;
}

} // namespace matchbench
