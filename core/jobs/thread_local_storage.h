// One instance of `Scratch` per thread. Use this instead of thread_local: MinGW runs the destructors of
// thread_local objects after freeing their storage.
#pragma once

#include <QThreadStorage>

namespace matchbench {

template <class Scratch>
Scratch& getThreadLocal() {
    // Never destroyed, since threads may outlive main().
    static auto* const storage = new QThreadStorage<Scratch>;
    return storage->localData();
}

} // namespace matchbench
