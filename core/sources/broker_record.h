// The format in which blocks store the messages of a broker. A record is one line of tab-separated fields:
// the time, the key, the payload, then a name and a value for each metadata field. Fields keep their bytes,
// so that text search works on the source; only tab, line feed and the escape byte DLE are escaped. The
// format is internal: files and the clipboard receive JSON envelopes.
#pragma once

#include "core/messages/format.h"
#include "core/sources/broker_module.h"

namespace matchbench {

// Not thread-safe: it caches the text of the latest timestamp.
class BrokerRecordWriter {
public:
    // `extraMetadata` follows the metadata of `message`.
    void appendRecord(std::string& out, const MessageView& message,
                      std::span<const MetadataView> extraMetadata = {});

private:
    std::chrono::sys_time<std::chrono::milliseconds> m_cachedTime;
    std::string m_cachedTimeText;
};

// ISO 8601 in UTC, with milliseconds.
std::string formatBrokerTime(std::chrono::system_clock::time_point time);
const DetectedFormat& getBrokerRecordFormat();
bool isBrokerBlock(const Block& block);
// An envelope that reads back with the same payload bytes, which Message::toJsonLine() reformats.
std::string formatExactEnvelope(Message message);
// Appends text that reads back as the message of `row`: its source, or the envelope of a broker's record.
void appendPrintableSource(std::string& out, const Block& block, std::size_t row);

} // namespace matchbench
