// Single-line display text for payloads, times, rates and ages. Pure functions.
#pragma once

#include "core/messages/message.h"

#include <QString>

#include <chrono>

namespace matchbench::ui {

constexpr std::size_t maxCellBytes = 400;

QString formatPayloadCell(const Message& message);
// Removes the date from an ISO 8601 `time`. Any other text is returned unchanged.
QString formatTimeOfDay(const QString& time);
// "0.2/s", "1,204/s" or "210k/s".
QString formatRate(double messagesPerSecond);
// "3 s", "12 min" or "2 h", rounded down.
QString formatAge(std::chrono::steady_clock::duration age);
// Whether `message` has the metadata field `name` with a value other than "false" or "0".
bool hasMetadataFlag(const Message& message, std::string_view name);

} // namespace matchbench::ui
