// The options for a broker URL, and the stream of its messages.
#pragma once

#include "app/cli/commands.h"
#include "core/messages/block.h"

#include <functional>

namespace CLI {
class App;
}

namespace matchbench::cli {

// --subscribe, --max-messages and --duration.
void addWatchOptions(CLI::App& command, BrokerArguments& arguments);
// TLS, the MQTT version and the timeout.
void addConnectionOptions(CLI::App& command, BrokerArguments& arguments);
void addPublishOptions(CLI::App& command, BrokerArguments& arguments);
void addProbeOptions(CLI::App& command, Arguments& arguments);

std::chrono::milliseconds toMilliseconds(double seconds);
bool isBrokerUrlWithSecret(std::string_view text);

// These throw CommandError.
BrokerSettings makeBrokerSettings(const std::string& url, const BrokerArguments& arguments);
// Returns whether `files` is one broker URL. Rejects the options that do not apply to that kind of input.
bool selectsBroker(const Arguments& arguments, std::span<const std::string> files);
// Ends at a limit of `arguments` or at SIGINT, and reports the connection's events on standard error.
// Returns false after an error or a dropped message.
bool watchBroker(const BrokerSettings& settings, const BrokerArguments& arguments, BlockOptions blockOptions,
                 const std::function<void(const BlockPtr&)>& processBlock);

} // namespace matchbench::cli
