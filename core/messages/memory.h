// The size limit for captures held in memory, and allocation of read buffers.
#pragma once

#include <QByteArray>

namespace matchbench {

// One third of the memory available to the process, because a Store uses up to 1.5 times the file size.
std::size_t getMaxInMemoryFileSize();

// Returns a copy of `bytes` followed by `paddingBytes` uninitialized bytes that start at a page boundary.
QByteArray copyWithAlignedPadding(const QByteArray& bytes, qsizetype paddingBytes);

} // namespace matchbench
