// Reads runs of simple PUBLISH packets directly from a plain TCP socket. libmosquitto 2.0 makes three read()
// calls for each packet, which took 4.6 microseconds for each message and limited the rate.
#pragma once

#include "core/sources/broker_module.h"

#include <array>

namespace matchbench {

class BulkPublishReader {
public:
    // Whether the loaded libmosquitto never reads beyond the packet that it is parsing.
    static bool isSupported();

    // Consumes and delivers the leading complete packets that have QoS 0, no retain flag and no properties,
    // which need no reply. Returns their count. Precondition: the library has no partially read packet.
    std::size_t readMessages(int socket, bool usesVersion5, MessageSink& sink);

private:
    std::array<char, 16384> m_buffer{};
};

} // namespace matchbench
