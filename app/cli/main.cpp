#include "app/cli/broker_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/man_page_and_completions.h"
#include "core/access/policy_loader.h"
#include "core/access_analysis/conversion.h"
#include "core/messages/key_end.h"
#include "core/redis/script_runner.h"
#include "core/routes/route_table.h"
#include "core/rule_files/export.h"
#include "core/text/strings.h"

#include <CLI/CLI.hpp>
#include <QCoreApplication>

#include <iostream>
#include <sstream>

#ifdef Q_OS_WIN
#include <fcntl.h>
#include <io.h>
#include <qt_windows.h>

#include <shellapi.h>
#endif

namespace matchbench::cli {
namespace {

template <class Range, class Projection>
CLI::IsMember makeChoiceValidator(const Range& range, Projection getName) {
    std::vector<std::string> names;
    names.reserve(range.size());
    for (const auto& item : range) {
        names.emplace_back(std::invoke(getName, item));
    }
    return CLI::IsMember(names);
}

// An error message may echo any of `tokens`, and the userinfo of a URL may be a password.
std::string redactUserInfo(std::string message, std::span<const std::string> tokens) {
    for (const std::string& token : tokens) {
        const std::size_t schemeEnd = token.find("://");
        if (const std::size_t end = token.rfind('@'); end != notFound && schemeEnd < end) {
            const std::string userInfo = token.substr(schemeEnd, end + 1 - schemeEnd);
            // On Windows, a URL that was taken for a path is printed with backslashes.
            message = replaceAll(replaceAll(message, userInfo, "://***@"), replaceAll(userInfo, "/", "\\"),
                                 "://***@");
        }
    }
    return message;
}

// CLI11 parses "[a,b]" as a list of two operands, which would split a Droonga pattern. Operands are therefore
// collected as CLI11 extras, and execute() validates their count.
class CommandLine {
public:
    CommandLine() {
        m_app.set_version_flag("--version", "matchbench-cli " MATCHBENCH_VERSION);
        m_app.require_subcommand(1, 1);
        m_app.footer("As with grep, exit status 0 is a match or success, 1 is no match or a failed check, "
                     "and 2 is an error.\nIf FILE is omitted or is -, standard input is read. A broker URL "
                     "may replace FILE.");
        addMatchCommands();
        addAnalysisCommands();
        addRuleFileCommands();
        addAccessCommand();
        addAccessProofCommands();
        addRouteCommand();
        addBrokerCommands();
        addRedisCommands();
        addSemanticsOption(addSubcommand("batch", "",
                                         "Answer each JSON request line of standard input with one JSON line",
                                         runBatch, 0, 0));
    }

    ExitCode execute(std::vector<std::string> tokens) {
        // These options are for packaging, so --help omits them.
        if (!tokens.empty() && (tokens[0] == "--man-page" || tokens[0] == "--complete")) {
            writeStdout(tokens[0] == "--man-page" ? generateManPage(m_app)
                                                  : generateCompletions(m_app, std::span(tokens).subspan(1)));
            return ExitCode::Success;
        }
        // Every token after "--" is an operand, even if it starts with a dash.
        const auto separator = std::ranges::find(tokens, "--");
        const std::vector<std::string> trailingOperands(separator == tokens.end() ? separator : separator + 1,
                                                        tokens.end());
        tokens.erase(separator, tokens.end());
        try {
            m_app.parse(std::vector(tokens.rbegin(), tokens.rend()));
        } catch (const CLI::ParseError& error) {
            std::ostringstream errorText;
            const int exitStatus = m_app.exit(error, std::cout, errorText);
            writeStderr(redactUserInfo(errorText.str(), tokens));
            return exitStatus == 0 ? ExitCode::Success : ExitCode::Error;
        }
        const Subcommand& subcommand = m_subcommands.at(m_app.get_subcommands().front());
        std::vector<std::string>& operands = m_arguments.operands;
        operands = m_app.get_subcommands().front()->remaining();
        const bool acceptsServer =
            m_app.get_subcommands().front()->get_option_no_throw("--server") != nullptr;
        for (const std::string& operand : operands) {
            if (operand.size() > 1 && operand.starts_with('-')) {
                // The value of an option may be a password, as in redis-cli's -aPASSWORD.
                const std::size_t nameSize =
                    acceptsServer && operand[1] != '-'
                        ? 2
                        : operand.find_first_of(contains(operand, "://") ? "=:" : "=");
                throw CommandError{"There is no option " + operand.substr(0, nameSize) +
                                   ". Put -- before a rule or file that starts with a dash."};
            }
        }
        operands.insert(operands.end(), trailingOperands.begin(), trailingOperands.end());
        if (acceptsServer && std::ranges::any_of(operands, [](const std::string& operand) {
                return operand.starts_with("redis://") || operand.starts_with("rediss://");
            })) {
            throw CommandError{"A server address must be the value of --server, not an operand."};
        }
        if (operands.size() < subcommand.minOperandCount || operands.size() > subcommand.maxOperandCount) {
            throw CommandError{"Usage: matchbench-cli " + subcommand.usage +
                               ". Quote each rule to prevent shell expansion."};
        }
        // Diagnostics and results quote the rule.
        if (contains(subcommand.usage, "] RULE") && m_arguments.rulesFile.empty() && !operands.empty() &&
            isBrokerUrlWithSecret(operands.front())) {
            throw CommandError{"The first operand must be the rule, not a broker URL."};
        }
        return subcommand.runCommand(m_arguments);
    }

private:
    struct Subcommand {
        ExitCode (*runCommand)(const Arguments&);
        std::string usage;
        std::size_t minOperandCount;
        std::size_t maxOperandCount;
    };

    CLI::App& addSubcommand(const std::string& name, const std::string& operandSyntax,
                            const std::string& summary, ExitCode (*runCommand)(const Arguments&),
                            std::size_t minOperandCount, std::size_t maxOperandCount = SIZE_MAX) {
        CLI::App* command = m_app.add_subcommand(name, summary)->allow_extras();
        const std::string usage = name + " [OPTIONS]" + (operandSyntax.empty() ? "" : " " + operandSyntax);
        command->footer("matchbench-cli " + usage + "\n\n" + m_app.get_footer());
        m_subcommands.emplace(command, Subcommand{runCommand, usage, minOperandCount, maxOperandCount});
        return *command;
    }

    CLI::App& addSemanticsOption(CLI::App& command) {
        command
            .add_option("--reading", m_arguments.semanticsName,
                        "Follow the dialect's manual where it is consistent, or its engine (the default for "
                        "an engine's own file)")
            ->check(CLI::IsMember({"manual", "engine"}));
        return command;
    }

    CLI::App& addDialectOptions(CLI::App& command) {
        command.add_option("-d,--dialect", m_arguments.dialectId, "The dialect of the rules")
            ->check(makeChoiceValidator(getDialects(), &Dialect::id));
        return addSemanticsOption(command);
    }

    CLI::App& addUserOptions(CLI::App& command) {
        AccessClient& client = m_arguments.access.client;
        command.add_option("--user", client.username, "The value of %u in a mosquitto pattern line");
        command.add_option("--client-id", client.clientId, "The value of %c in a mosquitto pattern line");
        return addDialectOptions(command);
    }

    // Returns the option --action.
    CLI::Option* addAccessRequestOptions(CLI::App& command) {
        AccessArguments& options = m_arguments.access;
        CLI::Option* actionOption =
            command.add_option("--action", options.actionName,
                               "publish, subscribe, receive, or a Zenoh message kind with --flow");
        command.add_option("--user", options.client.username, "The username; anonymous if omitted");
        command.add_option("--client-id", options.client.clientId, "The MQTT client id");
        command.add_option("--subscription", options.subscription,
                           "The subscription for --action receive; the key if omitted");
        command.add_option("--broker-version", options.brokerVersion, "MAJOR.MINOR or MAJOR.MINOR.PATCH");
        command.add_option("--flow", options.flow, "The flow of a Zenoh message kind")
            ->check(CLI::IsMember({"ingress", "egress"}));
        command.add_option("--interface", options.client.interfaceName, "The interface of a Zenoh link");
        command.add_option("--link-protocol", options.client.linkProtocol, "The protocol of a Zenoh link");
        command.add_option("--cert-common-name", options.client.certCommonName,
                           "The common name of a Zenoh client's certificate");
        command.add_option("--zid", options.client.zenohId, "The Zenoh id of the client");
        return actionOption;
    }

    CLI::App& addMessageOptions(CLI::App& command) {
        command.add_option("--format", m_arguments.formatId, "The capture format; detected if omitted")
            ->check(makeChoiceValidator(getFormats(), &Format::id));
        command
            .add_option(
                "--line-pattern", m_arguments.linePattern,
                "Read any log with a regular expression that has the named groups key, payload and time")
            ->type_name("REGEX")
            ->excludes("--format");
        command
            .add_option("--key-end", m_arguments.keyEnd, "Where the key of a line with several spaces ends")
            ->check(CLI::IsMember(std::vector<std::string>(keyEndNames.begin(), keyEndNames.end())));
        command.add_option("--key-field", m_arguments.keyField,
                           "The JSON member or CSV column that holds the key");
        command.add_flag("--keep-envelopes", m_arguments.keepEnvelopes,
                         "Treat {\"key\",\"payload\"} objects as payloads, not envelopes");
        addWatchOptions(command, m_arguments.broker);
        if (command.get_name() != "query") { // Its --cacert and --timeout apply to --server.
            addConnectionOptions(command, m_arguments.broker);
        }
        return command;
    }

    CLI::App& addServerOptions(CLI::App& command, bool isRequired) {
        command
            .add_option("--server", m_arguments.server,
                        "redis[s]://[USER@]HOST:PORT[/DB]; the password comes from REDISCLI_AUTH")
            ->required(isRequired);
        command.add_option("--cacert", m_arguments.caCertificateFile,
                           "A PEM certificate to trust besides the system's; requires rediss://");
        command
            .add_option("--timeout", m_arguments.timeoutSeconds,
                        "Seconds to wait: 1.5 on samples and 5 on a server if omitted")
            ->check(CLI::Range(0.01, 86400.0));
        return command;
    }

    void addMatchCommands() {
        CLI::App& matchCommand = addDialectOptions(addMessageOptions(
            addSubcommand("match", "RULE [FILE...]", "Print the messages that match", runMatch, 0)));
        CLI::App& explainCommand = addDialectOptions(addMessageOptions(addSubcommand(
            "explain", "RULE [FILE...]", "Explain why each message does or does not match", runExplain, 0)));
        CLI::App& messagesCommand = addMessageOptions(addSubcommand(
            "messages", "[FILE...]", "Print the parsed messages, one JSON object per line", runMessages, 0));
        for (CLI::App* command : {&matchCommand, &explainCommand}) {
            command->add_option(
                "--rules", m_arguments.rulesFile,
                "Read the rules from a rule file or workspace instead of RULE. With a broker's config, "
                "select the messages that the client may publish or receive");
            addAccessRequestOptions(*command);
        }
        CLI::Option* invertOption = matchCommand.add_flag("-v,--invert", m_arguments.invert,
                                                          "Select the messages whose verdict is no-match");
        matchCommand.add_flag("--json", m_arguments.json,
                              "Print each message as JSON, with the rules that match it");
        CLI::Option* countOption =
            matchCommand.add_flag("-c,--count", m_arguments.countOnly, "Print only the number of messages");
        CLI::Option* perRuleOption = matchCommand
                                         .add_flag("--per-rule", m_arguments.perRule,
                                                   "Print a count, a tab and the rule, for each rule")
                                         ->excludes(invertOption);
        matchCommand
            .add_flag("-f,--follow", m_arguments.follow,
                      "Keep reading as the file grows, is truncated or is rotated")
            ->excludes(countOption, perRuleOption);
        messagesCommand.add_flag("-f,--follow", m_arguments.follow,
                                 "Keep reading as the file grows, is truncated or is rotated");
        explainCommand.add_flag("!--no-fixes", m_arguments.suggestFixes,
                                "Do not suggest rules that would match");
        explainCommand.add_flag("--near-misses", m_arguments.groupNearMisses,
                                "Group the unmatched messages by cause, the nearest first");
    }

    void addAnalysisCommands() {
        addDialectOptions(addSubcommand("canon", "RULE", "Print a rule's canonical form", runCanon, 1, 1));
        addDialectOptions(addSubcommand(
            "compare", "A B", "Prove how two rules relate over all possible messages", runCompare, 2, 2));
        addDialectOptions(addSubcommand("convert", "RULE",
                                        "Convert a rule to another dialect and report the fidelity",
                                        runConvert, 1, 1))
            .add_option("--to", m_arguments.targetId, "The dialect to write")
            ->required()
            ->check(makeChoiceValidator(getDialects(), &Dialect::id));
        CLI::App& lintCommand = addUserOptions(addSubcommand(
            "lint", "[FILE]", "Find invalid, redundant and overlapping rules, and ineffective permissions",
            runLint, 0, 1));
        lintCommand.add_flag("--json", m_arguments.json, "One JSON object per finding");
        lintCommand.add_option("--broker-version", m_arguments.access.brokerVersion,
                               "Check a broker's config for this version only");
    }

    void addRuleFileCommands() {
        addUserOptions(
            addSubcommand("rules", "[FILE]", "List the rules in a rule file or workspace", runRules, 0, 1))
            .add_flag("--json", m_arguments.json, "One JSON object per rule");
        CLI::App& exportCommand = addDialectOptions(addSubcommand(
            "export", "[FILE]", "Write the rules as a file that an engine loads", runExport, 0, 1));
        exportCommand.add_option("--as", m_arguments.targetId, "The format to write")
            ->required()
            ->check(makeChoiceValidator(getExportFormats(), &ExportFormat::id));
        exportCommand.add_option("-o,--output", m_arguments.outputPath,
                                 "The file to write; standard output if omitted");
        exportCommand
            .add_option("--permission", m_arguments.permission,
                        "The default permission, if the format requires one for each rule")
            ->check(CLI::IsMember({"allow", "deny", "read", "write", "readwrite"}));
        exportCommand.add_flag("--partial", m_arguments.allowPartialExport,
                               "Write the file even if the format cannot represent some of the rules");
        addSemanticsOption(
            addSubcommand("test", "WORKSPACE", "Check a workspace's expectations", runTest, 1, 1))
            .add_option("--junit", m_arguments.outputPath,
                        "Also write the results to this file as JUnit XML");
        addPlanCommand();
    }

    void addPlanCommand() {
        PlanArguments& options = m_arguments.plan;
        CLI::App& command = addSemanticsOption(addMessageOptions(addSubcommand(
            "plan", "PLAN [FILE...]",
            "Run messages through a Normalizer stream plan, and count the output of each step", runPlan, 1)));
        CLI::Option* trace =
            command.add_flag("--trace", options.printsTraces, "Print each message's path through the plan");
        command
            .add_option("--output", options.outputTopic, "Print the records that this Kafka sink receives")
            ->type_name("TOPIC")
            ->excludes(trace);
        command.add_option("--topic", options.inputTopic,
                           "The input topic of the messages; every input topic if omitted");
        command.add_option("--name", options.name, "The plan to run, if a workspace has several");
        command.add_flag("--json", m_arguments.json, "Print counts or traces as JSON lines");
        command.add_flag("!--no-fixes", m_arguments.suggestFixes, "Do not search for fixes in a trace");
    }

    void addAccessCommand() {
        AccessArguments& options = m_arguments.access;
        CLI::App& command =
            addSubcommand("access", "CONFIG KEY...",
                          "Decide whether a broker's config allows a client's action", runAccess, 2);
        addAccessRequestOptions(command)->required();
        command.add_flag("--all-users", options.allUsers, "Print a row for each user")->excludes("--user");
        command.add_option("--format", m_arguments.formatId, "The format of CONFIG; detected if omitted")
            ->check(makeChoiceValidator(accessFormatIds, std::identity()));
        command.add_flag("--json", m_arguments.json, "One JSON object per decision");
    }

    void addAccessProofCommands() {
        CLI::App& diffCommand =
            addSubcommand("access-diff", "OLD NEW",
                          "List what a changed broker config newly allows or denies", runAccessDiff, 2, 2);
        diffCommand.add_flag("--json", m_arguments.json, "One JSON object with every witness");
        CLI::App& convertCommand = addSubcommand(
            "access-convert", "CONFIG", "Convert a broker's permissions to a config that grants no more",
            runAccessConvert, 1, 1);
        convertCommand.add_option("--to", m_arguments.targetId, "The format to write")
            ->required()
            ->check(makeChoiceValidator(policyConversionFormatIds, std::identity()));
        convertCommand.add_option("-o,--output", m_arguments.outputPath,
                                  "The file to write; standard output if omitted");
        convertCommand.add_option("--target-version", m_arguments.access.targetVersion,
                                  "The version of the broker that will load the result");
        for (CLI::App* command : {&diffCommand, &convertCommand}) {
            command->add_option("--broker-version", m_arguments.access.brokerVersion,
                                "MAJOR.MINOR or MAJOR.MINOR.PATCH");
            command
                ->add_option("--format", m_arguments.formatId, "The format of the input; detected if omitted")
                ->check(makeChoiceValidator(accessFormatIds, std::identity()));
        }
    }

    void addRouteCommand() {
        RouteArguments& options = m_arguments.route;
        AccessArguments& access = m_arguments.access;
        CLI::App& command =
            addSubcommand("route", "CONFIG KEY",
                          "Print a key's names on the other side of a config's bridges", runRoute, 2, 2);
        command.add_option("--direction", options.directionName, "Into or out of the node that has CONFIG")
            ->required()
            ->check(CLI::IsMember({"in", "out"}));
        command.add_option("--broker-version", access.brokerVersion, "MAJOR.MINOR or MAJOR.MINOR.PATCH");
        command.add_option("--message", options.messageKind, "The Zenoh message kind; put if omitted")
            ->check(CLI::IsMember({"put", "delete", "query", "reply"}));
        command.add_option("--interface", access.client.interfaceName, "The interface of a Zenoh link");
        command.add_option("--link-protocol", access.client.linkProtocol, "The protocol of a Zenoh link");
        command
            .add_option("--plugin", options.pluginName, "The Zenoh plugin; each configured one if omitted")
            ->check(CLI::IsMember({"mqtt", "ros2dds", "none"}));
        command.add_option("--subscription", access.subscription,
                           "The filter of a client of Zenoh's mqtt plugin");
        command.add_option("--format", m_arguments.formatId, "The format of CONFIG; detected if omitted")
            ->check(makeChoiceValidator(routeFormatIds, std::identity()));
        command.add_flag("--json", m_arguments.json, "One JSON object with the names, lines and reasons");
    }

    void addBrokerCommands() {
        addPublishOptions(
            addSubcommand("publish", "URL KEY PAYLOAD", "Publish one message at a broker", runPublish, 3, 3),
            m_arguments.broker);
        addProbeOptions(
            addSubcommand("probe", "URL RULE KEY",
                          "Subscribe with RULE, publish a test message on KEY, and report the outcome",
                          runProbeCommand, 3, 3),
            m_arguments);
    }

    void addRedisCommands() {
        CLI::App& queryCommand = addServerOptions(
            addMessageOptions(addSubcommand(
                "query", "QUERY [FILE...]",
                "Run a Redis query, Lua script or .lua file on messages, or on a server", runQuery, 1)),
            false);
        queryCommand
            .add_option("--keyspace", m_arguments.keyspaceFile,
                        "A file of DEL, HSET, HDEL, SET, RPUSH, SADD and ZADD lines")
            ->excludes("--server");
        queryCommand.add_flag("--json", m_arguments.json, "One JSON object per record");
        queryCommand.add_flag("--csv", m_arguments.csv, "CSV with a header")->excludes("--json");
        queryCommand.add_flag("--raw", m_arguments.printRawReply,
                              "Print the script's reply instead of the records");
        queryCommand.add_option("--key", m_arguments.scriptKeys, "An element of KEYS; repeatable")
            ->allow_extra_args(false);
        queryCommand.add_option("--arg", m_arguments.scriptArguments, "An element of ARGV; repeatable")
            ->allow_extra_args(false);
        queryCommand
            .add_flag("--calls", m_arguments.printCalls,
                      "Print each redis.call with its line and reply instead of the records")
            ->excludes("--server", "--raw", "--csv");
        queryCommand
            .add_flag("--infer", m_arguments.inferPlaceholders,
                      "Print the query with placeholders inferred from the reply")
            ->excludes("--calls", "--raw", "--csv", "--json");
        queryCommand
            .add_option("--redis-version", m_arguments.redisVersion,
                        "The release whose replies the samples give, such as 7.0 or valkey-9.1")
            ->excludes("--server");
        addServerOptions(addSubcommand("copy-keys", "", "Print a server's keys as lines for query --keyspace",
                                       runCopyKeys, 0, 0),
                         true)
            .add_option("--match", m_arguments.keyPattern, "A key pattern in the syntax of SCAN MATCH");
        addServerOptions(addSubcommand("kill-script", "",
                                       "Send SCRIPT KILL to a server that is blocked by a script",
                                       runKillScript, 0, 0),
                         true);
    }

    CLI::App m_app{"Find out why a subscription does or does not fire.", "matchbench-cli"};
    Arguments m_arguments;
    std::map<const CLI::App*, Subcommand> m_subcommands;
};

std::vector<std::string> getArgumentTokens([[maybe_unused]] std::span<char*> rawArguments) {
#ifdef Q_OS_WIN
    SetConsoleOutputCP(CP_UTF8);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    // argv uses the local code page, which cannot represent every file name.
    int argumentCount = 0;
    wchar_t** const wideArguments = CommandLineToArgvW(GetCommandLineW(), &argumentCount);
    std::vector<std::string> tokens;
    for (int i = 1; i < argumentCount; ++i) {
        tokens.push_back(QString::fromWCharArray(wideArguments[i]).toStdString());
    }
    LocalFree(wideArguments);
    return tokens;
#else
    return {rawArguments.begin() + 1, rawArguments.end()};
#endif
}

} // namespace
} // namespace matchbench::cli

int main(int argc, char** argv) {
    using namespace matchbench;
    const std::span rawArguments(argv, static_cast<std::size_t>(argc));
    if (rawArguments.size() == 2 && rawArguments[1] == scriptHostCommand) {
        return runScriptHost();
    }
    int qtArgumentCount = 1; // Otherwise Qt would consume some options.
    const QCoreApplication application(qtArgumentCount, argv);
    cli::ExitCode exitCode = cli::ExitCode::Error;
    const std::vector<std::string> tokens = cli::getArgumentTokens(rawArguments);
    try {
        exitCode = cli::CommandLine().execute(tokens);
    } catch (const cli::CommandError& error) {
        if (!error.message.empty()) {
            cli::reportMessage(cli::redactUserInfo(error.message, tokens));
        }
    } catch (const std::bad_alloc&) {
        cli::reportMessage("There is not enough memory.");
    }
    cli::flushOutput();
    return static_cast<int>(exitCode);
}
