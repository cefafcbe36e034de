// Exports messages as JSON Lines or CSV. Safe on any thread.
#pragma once

#include "core/messages/store.h"
#include "core/workspace/file_io.h"

#include <stop_token>

namespace matchbench {

enum class MessageExportFormat { JsonLines, Csv };

// Calls `writeBytes` on the calling thread, in the order of `rows`. Returns false if cancelled.
bool exportMessages(const Store& store, std::span<const std::uint32_t> rows, MessageExportFormat format,
                    const ByteWriter& writeBytes, const std::stop_token& stopToken = {});

} // namespace matchbench
