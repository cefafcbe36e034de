// The broker URLs and broker options of the window's command line.
#pragma once

#include "ui/session/live_input.h"

#include <expected>
#include <vector>

class QCommandLineParser;

namespace matchbench::ui {

void addBrokerOptions(QCommandLineParser& parser);
// One request for each positional argument that is a URL. The options apply to all of them. The error never
// quotes a URL, which may contain a password.
std::expected<std::vector<BrokerConnectionRequest>, QString>
parseBrokerOptions(const QCommandLineParser& parser);

} // namespace matchbench::ui
