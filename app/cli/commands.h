// The subcommands of matchbench-cli, and the arguments that they share.
#pragma once

#include "core/access/access_policy.h"
#include "core/sources/broker_settings.h"

#include <optional>
#include <string>
#include <vector>

namespace matchbench::cli {

// The same convention as grep.
enum class ExitCode : int { Success = 0, NegativeResult = 1, Error = 2 };

struct AccessArguments {
    std::string actionName;
    std::string flow;
    AccessClient client;
    std::optional<std::string> subscription;
    std::optional<std::string> brokerVersion;
    std::optional<std::string> targetVersion;
    bool allUsers = false;
};

// route also reads the version, subscription and link attributes of AccessArguments.
struct RouteArguments {
    std::string directionName;
    std::string messageKind = "put";
    std::string pluginName;
};

struct BrokerArguments {
    std::vector<std::string> subscriptions;
    std::optional<std::size_t> maxMessageCount;
    std::optional<double> durationSeconds;
    TlsSettings tls;
    std::string mqttVersion;
    std::optional<double> timeoutSeconds;

    // For publish and probe.
    std::string clientId;
    std::string qos;
    bool retain = false;
    std::string replyKey;
    std::vector<std::string> headers;
    bool isHexPayload = false;
    std::string payload;

    bool operator==(const BrokerArguments&) const = default;
};

struct PlanArguments {
    std::optional<std::string> name;
    std::optional<std::string> inputTopic;
    std::optional<std::string> outputTopic;
    bool printsTraces = false;
};

struct Arguments {
    std::string dialectId;
    std::string semanticsName;
    std::vector<std::string> operands; // Rules first, then files.
    std::string rulesFile;

    std::string formatId;
    std::string keyField;
    std::string linePattern;
    std::string keyEnd;
    bool keepEnvelopes = false;
    bool follow = false;

    bool invert = false;
    bool json = false;
    bool csv = false;
    bool countOnly = false;
    bool perRule = false;
    bool suggestFixes = true;
    bool groupNearMisses = false;
    bool printRawReply = false;

    std::string targetId; // A dialect id for convert, and otherwise a format id.
    std::string outputPath;
    std::string permission;
    bool allowPartialExport = false;
    AccessArguments access;
    RouteArguments route;
    BrokerArguments broker;
    PlanArguments plan;

    std::string server;
    std::string caCertificateFile;
    std::string keyspaceFile;
    std::string keyPattern = "*";
    std::vector<std::string> scriptKeys;
    std::vector<std::string> scriptArguments;
    std::string redisVersion;
    bool printCalls = false;
    bool inferPlaceholders = false;
    std::optional<double> timeoutSeconds;
};

ExitCode runMatch(const Arguments& arguments);
ExitCode runExplain(const Arguments& arguments);
ExitCode runMessages(const Arguments& arguments);
ExitCode runCanon(const Arguments& arguments);
ExitCode runCompare(const Arguments& arguments);
ExitCode runConvert(const Arguments& arguments);
ExitCode runLint(const Arguments& arguments);
ExitCode runRules(const Arguments& arguments);
ExitCode runExport(const Arguments& arguments);
ExitCode runTest(const Arguments& arguments);
ExitCode runPlan(const Arguments& arguments);
ExitCode runAccess(const Arguments& arguments);
ExitCode runAccessDiff(const Arguments& arguments);
ExitCode runAccessConvert(const Arguments& arguments);
ExitCode runRoute(const Arguments& arguments);
ExitCode runPublish(const Arguments& arguments);
ExitCode runProbeCommand(const Arguments& arguments);
ExitCode runQuery(const Arguments& arguments);
ExitCode runCopyKeys(const Arguments& arguments);
ExitCode runKillScript(const Arguments& arguments);
ExitCode runBatch(const Arguments& arguments);

} // namespace matchbench::cli
