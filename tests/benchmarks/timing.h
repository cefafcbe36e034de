// Timing and reporting functions shared by the benchmark programs.
#pragma once

#include <QCoreApplication>
#include <QElapsedTimer>
#include <QTimer>

#include <algorithm>
#include <functional>
#include <print>
#include <vector>

namespace matchbench::test {

inline double measureMilliseconds(const std::function<void()>& operation) {
    QElapsedTimer timer;
    timer.start();
    operation();
    return static_cast<double>(timer.nsecsElapsed()) / 1e6;
}

// Measures from `startOperation` until `isDone` returns true, plus one event loop iteration for the repaint.
inline double measureMillisecondsUntil(const std::function<void()>& startOperation,
                                       const std::function<bool()>& isDone) {
    return measureMilliseconds([&] {
        startOperation();
        QTimer wakeTimer;
        wakeTimer.start(1);
        while (!isDone()) {
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        QCoreApplication::processEvents();
    });
}

inline double computePercentile(std::vector<double> durations, std::size_t percent) {
    std::ranges::sort(durations);
    return durations[std::min(durations.size() * percent / 100, durations.size() - 1)];
}

inline void printTimings(std::string_view label, const std::vector<double>& durations) {
    std::println("{}: median {:.1f} ms, 95% {:.1f} ms, worst {:.1f} ms", label,
                 computePercentile(durations, 50), computePercentile(durations, 95),
                 computePercentile(durations, 100));
}

// Measures the maximum interval between event loop iterations.
class StallMeter {
public:
    StallMeter() {
        m_iterationTimer.start();
        m_timer.callOnTimeout([this] {
            m_maxStallMilliseconds = std::max(m_maxStallMilliseconds, m_iterationTimer.restart());
        });
        m_timer.start(1);
    }
    qint64 getMaxStallMilliseconds() const { return m_maxStallMilliseconds; }

private:
    QElapsedTimer m_iterationTimer;
    QTimer m_timer;
    qint64 m_maxStallMilliseconds = 0;
};

} // namespace matchbench::test
