// The parsed command line of the GUI application.
#pragma once

#include "core/dialects/dialect.h"
#include "core/messages/format.h"
#include "ui/session/live_input.h"

#include <QStringList>

namespace matchbench::ui {

struct StartupOptions {
    const Dialect* dialect = nullptr;
    std::optional<std::string> ruleText;
    Semantics semantics = Semantics::Manual;
    QStringList filePaths;
    FormatOptions format;
    bool shouldFollow = false;
    std::vector<BrokerConnectionRequest> brokers;
};

} // namespace matchbench::ui
