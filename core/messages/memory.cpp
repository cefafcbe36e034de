#include "core/messages/memory.h"

#include <QFile>

#include <algorithm>

#ifdef Q_OS_WIN
#include <qt_windows.h>
#else
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace matchbench {

std::size_t getMaxInMemoryFileSize() {
#ifdef Q_OS_WIN
    MEMORYSTATUSEX status{sizeof status};
    GlobalMemoryStatusEx(&status);
    std::uint64_t bytes = status.ullTotalPhys;
#else
    auto bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) *
                 static_cast<std::uint64_t>(sysconf(_SC_PAGE_SIZE));
    rlimit addressSpaceLimit{};
    if (getrlimit(RLIMIT_AS, &addressSpaceLimit) == 0) {
        bytes = std::min<std::uint64_t>(bytes, addressSpaceLimit.rlim_cur);
    }
    QFile cgroupLimitFile("/sys/fs/cgroup/memory.max");
    if (const std::uint64_t cgroupLimitBytes =
            cgroupLimitFile.open(QIODevice::ReadOnly) ? cgroupLimitFile.readAll().trimmed().toULongLong() : 0;
        cgroupLimitBytes > 0) {
        bytes = std::min(bytes, cgroupLimitBytes);
    }
#endif
    // Row indices have 32 bits, and a message occupies at least two bytes.
    return static_cast<std::size_t>(std::min<std::uint64_t>(bytes / 3, INT32_MAX * std::uint64_t{2}));
}

// The kernel copies file data several times faster to a page-aligned address.
QByteArray copyWithAlignedPadding(const QByteArray& bytes, qsizetype paddingBytes) {
    constexpr qsizetype pageSize = 4096;
    QByteArray buffer(bytes.size() + paddingBytes + pageSize, Qt::Uninitialized);
    const auto endAddress = reinterpret_cast<std::uintptr_t>(buffer.constData() + bytes.size());
    // Removing a prefix advances the data pointer without copying.
    buffer.remove(0, pageSize - static_cast<qsizetype>(endAddress % pageSize));
    buffer.truncate(bytes.size() + paddingBytes);
    std::ranges::copy(bytes, buffer.begin());
    return buffer;
}

} // namespace matchbench
