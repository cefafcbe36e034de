// query, copy-keys and kill-script: the subcommands for Redis.
#include "app/cli/console.h"
#include "app/cli/message_arguments.h"
#include "app/cli/rule_arguments.h"
#include "core/redis/placeholder_inference.h"
#include "core/redis/record_set.h"
#include "core/redis/script_protocol.h"
#include "core/redis/script_runner.h"
#include "core/redis/server/server.h"
#include "core/text/limits.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/file_io.h"

#include <format>

namespace matchbench::cli {
namespace {

std::chrono::milliseconds getTimeout(const Arguments& arguments, std::chrono::milliseconds defaultTimeout) {
    return arguments.timeoutSeconds
               ? std::chrono::milliseconds(static_cast<long long>(*arguments.timeoutSeconds * 1000))
               : defaultTimeout;
}

ServerAddress getServerAddress(const Arguments& arguments) {
    ServerAddress address = unwrapOrThrow(ServerAddress::parse(QString::fromStdString(arguments.server)));
    if (!address.usesTls && !arguments.caCertificateFile.empty()) {
        throw CommandError{"--cacert requires a rediss:// address, because redis:// does not use TLS."};
    }
    const bool hasPasswordInAddress = !address.password.empty();
    if (!hasPasswordInAddress) {
        address.password = qEnvironmentVariable("REDISCLI_AUTH").toStdString();
    }
    if (hasPasswordInAddress || (address.isUserAmbiguous && address.password.empty())) {
        reportMessage(
            "Other users of this machine can see a password in the address. Put it in REDISCLI_AUTH "
            "instead.");
    }
    address.caCertificatePath = QString::fromStdString(arguments.caCertificateFile);
    address.timeout = getTimeout(arguments, address.timeout);
    return address;
}

template <class Result>
Result unwrapServerResult(ServerResult<Result> result, const ServerAddress& address) {
    return unwrapOrThrow(std::move(result).transform_error([&](const ServerError& error) {
        const bool suggestsScriptKill = error.isResponsePending && contains(error.message, "SCRIPT KILL");
        const std::string serverArgument = address.isUserAmbiguous
                                               ? "with the same --server"
                                               : "--server " + address.formatWithoutPassword().toStdString();
        return error.message +
               (suggestsScriptKill ? " To send it: matchbench-cli kill-script " + serverArgument : "");
    }));
}

ScriptResult runOnSamples(const Arguments& arguments, const ScriptRequest& request) {
    const auto files = std::span(arguments.operands).subspan(1);
    const std::string commands =
        arguments.keyspaceFile.empty()
            ? ""
            : unwrapOrThrow(
                  readFileText(QString::fromStdString(arguments.keyspaceFile), limits::maxRuleFileBytes));
    const auto version = arguments.redisVersion.empty()
                             ? std::nullopt
                             : std::optional(unwrapOrThrow(ServerVersion::parse(arguments.redisVersion)));
    KeyspaceSource keyspace = *KeyspaceSource::fromSamples(
        files.empty() && !arguments.keyspaceFile.empty() ? Store() : loadMessages(arguments, files),
        commands);
    keyspace.version = version.value_or(keyspace.version);
    return ScriptRunner().run(std::make_shared<const KeyspaceSource>(std::move(keyspace)), request, {},
                              getTimeout(arguments, ScriptRunner::defaultTimeout));
}

// The first operand is a query, a Lua script or the path of a .lua file.
Query loadQuery(const Arguments& arguments) {
    const std::string& operand = arguments.operands.front();
    const bool isFile = toLowerCase(operand).ends_with(".lua") && !contains(operand, '\n');
    const Rule rule =
        compile(getQueryDialect(),
                isFile ? unwrapOrThrow(readFileText(QString::fromStdString(operand), limits::maxRuleBytes))
                       : operand);
    for (const Diagnostic& diagnostic : rule.diagnostics) {
        writeStderr(renderDiagnostic(diagnostic, rule.text, isFile ? operand : "rule"));
    }
    if (isFile && hasByteOrderMark(QString::fromStdString(operand))) {
        reportMessage(operand + " starts with a byte-order mark, which is skipped here. Redis rejects a "
                                "script that is sent with one, as by redis-cli --eval.");
    }
    if (!rule.isValid()) {
        throw CommandError{""};
    }
    Diagnostics ignoredDiagnostics;
    return parseQueryLeniently(rule.text, ignoredDiagnostics);
}

void printCalls(const ScriptResult& result, bool asJson) {
    for (const ScriptCall& call : result.calls) {
        if (!asJson) {
            printLine(std::format("line {}: {}\n  {}", call.line, call.formatCommand(),
                                  replaceAll(call.formatReply(SIZE_MAX), "\n", "\n  ")));
            continue;
        }
        JsonObject object;
        object.add("line", call.line)
            .add("arguments", JsonSource{formatReplyJson(protocol::packStrings(call.arguments).getView())});
        if (!call.reply.getView().isAbsent()) {
            object.add("reply", JsonSource{formatReplyJson(call.reply.getView())});
        }
        printLine(object.getText());
    }
    if (result.callCount > result.calls.size()) {
        reportMessage(std::format("Only the first {} of {} were recorded.", result.calls.size(),
                                  formatCount(result.callCount, "call")));
    }
}

void printTable(const RecordSet& records) {
    constexpr std::size_t maxColumnWidth = 40;
    const std::span<const Placeholder> fields = records.getFields();
    const auto formatCell = [&](std::size_t row, std::size_t column) {
        if (row == 0) {
            return escapeNonPrintable(fields[column].key);
        }
        return escapeNonPrintable(records.formatCell(row - 1, column)) +
               (records.getTypeError(row - 1, column).empty() ? "" : " (!)");
    };
    std::vector<std::size_t> columnWidths(fields.size());
    for (std::size_t row = 0; row <= std::min<std::size_t>(records.size(), 1000); ++row) {
        for (std::size_t column = 0; column < fields.size(); ++column) {
            columnWidths[column] = std::max(
                columnWidths[column], std::min(maxColumnWidth, countCharacters(formatCell(row, column))));
        }
    }
    for (std::size_t row = 0; row <= records.size(); ++row) {
        for (std::size_t column = 0; column < fields.size(); ++column) {
            const std::string text = formatCell(row, column);
            writeStdout(text + (column + 1 == fields.size()
                                    ? "\n"
                                    : std::string(2 + columnWidths[column] -
                                                      std::min(columnWidths[column], countCharacters(text)),
                                                  ' ')));
        }
    }
}

} // namespace

ExitCode runQuery(const Arguments& arguments) {
    Query query = loadQuery(arguments);
    if (query.placeholders.empty() && arguments.csv) {
        throw CommandError{"--csv requires placeholders, and a plain script has none. --infer derives them."};
    }
    const ScriptRequest request(query.script, arguments.scriptKeys, arguments.scriptArguments);
    if (!arguments.server.empty() && arguments.operands.size() > 1) {
        throw CommandError{
            "With --server the query reads the server's data, so file operands are not allowed."};
    }
    const auto address = arguments.server.empty() ? std::nullopt : std::optional(getServerAddress(arguments));
    const RecordSet records(query, address
                                       ? unwrapServerResult(runScriptOnServer(*address, request), *address)
                                       : runOnSamples(arguments, request));
    const ScriptResult& result = records.getScriptResult();
    if (arguments.inferPlaceholders) {
        std::ranges::for_each(result.warnings, reportMessage);
        query.placeholders = unwrapOrThrow(inferPlaceholders(result));
        printLine(getQueryDialect().canonicalizeRule(formatQuery(query), Semantics::Manual));
        return ExitCode::Success;
    }
    std::ranges::for_each(records.getWarnings(), reportMessage);
    if (arguments.printCalls) {
        printCalls(result, arguments.json);
    } else if ((arguments.printRawReply || records.isPlainScript()) && result.errorMessage.empty()) {
        printLine(arguments.json ? formatReplyJson(result.reply.getView())
                                 : formatReplyText(result.reply.getView(), SIZE_MAX));
    } else if (arguments.json || arguments.csv) {
        if (records.getError().empty()) {
            writeStdout(arguments.json ? records.toJsonLines() : records.toCsv());
        }
    } else if (records.size() > 0) {
        printTable(records);
    }
    if (!records.getError().empty()) {
        throw CommandError{records.getError()};
    }
    if (records.isPlainScript()) {
        return ExitCode::Success;
    }
    if (records.size() == 0) {
        reportMessage("No records.");
    }
    return records.size() > 0 ? ExitCode::Success : ExitCode::NegativeResult;
}

ExitCode runCopyKeys(const Arguments& arguments) {
    const ServerAddress address = getServerAddress(arguments);
    const KeyCopyResult keys = unwrapServerResult(copyKeys(address, arguments.keyPattern), address);
    writeStdout(keys.version ? replaceServerVersion(keys.commands, *keys.version) : keys.commands);
    std::ranges::for_each(keys.warnings, reportMessage);
    return keys.copiedKeyCount > 0 ? ExitCode::Success : ExitCode::NegativeResult;
}

ExitCode runKillScript(const Arguments& arguments) {
    const ServerAddress address = getServerAddress(arguments);
    printLine(unwrapServerResult(killScript(address), address));
    return ExitCode::Success;
}

} // namespace matchbench::cli
