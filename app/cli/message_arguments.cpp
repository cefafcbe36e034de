#include "app/cli/message_arguments.h"

#include "app/cli/broker_arguments.h"
#include "app/cli/console.h"
#include "core/messages/key_end.h"
#include "core/sources/broker_record.h"
#include "core/sources/broker_url.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench::cli {

ReadSummary
streamMessages(const Arguments& arguments, std::span<const std::string> files, BlockOptions blockOptions,
               const std::function<NamedOrderedCallback(const BlockPtr&, std::size_t)>& processBlock) {
    const std::array<std::string, 1> defaultFiles{"-"};
    if (arguments.follow && (files.size() != 1 || files[0] == "-")) {
        throw CommandError{
            "--follow requires exactly one file. Standard input is streamed without --follow."};
    }
    const std::optional<BrokerSettings> brokerSettings =
        selectsBroker(arguments, files) ? std::optional(makeBrokerSettings(files[0], arguments.broker))
                                        : std::nullopt;
    ReadSummary summary;
    StreamOptions options{{arguments.formatId, arguments.keyField, !arguments.keepEnvelopes,
                           arguments.linePattern, parseKeyEnd(arguments.keyEnd).value_or(KeyEnd::Detect)},
                          std::move(blockOptions)};
    options.rejectsUnknownFormat = true;
    for (const std::string& file : files.empty() ? std::span(defaultFiles) : files) {
        const std::string fileName = file == "-" ? "(standard input)" : file;
        const std::string inputName = brokerSettings ? formatBrokerUrl(*brokerSettings) : fileName;
        std::vector<ReaderWarning> warnings;
        const auto reportWarning = [&](const ReaderWarning& warning) {
            const std::size_t previousCount = warnings.size();
            mergeWarning(warnings, warning);
            if (warnings.size() > previousCount) {
                reportMessage(std::format("{}: {}", inputName, warning.toString()));
            }
        };
        options.onFormatDetected = [&](const DetectedFormat& detectedFormat) {
            std::ranges::for_each(detectedFormat.warnings, reportWarning);
        };
        const auto handleBlock = [&](const BlockPtr& block, std::size_t workerIndex) -> OrderedCallback {
            return [&, block, orderedCallback = processBlock(block, workerIndex)] {
                for (const MalformedRow& malformedRow : block->getMalformedRows()) {
                    writeStderr(std::format("{}:{}: {}\n", inputName, block->getLineNumber(malformedRow.row),
                                            malformedRow.errorMessage));
                }
                summary.malformedCount += block->getMalformedRows().size();
                std::ranges::for_each(block->getWarnings(), reportWarning);
                orderedCallback(inputName);
                flushOutput();
            };
        };
        const QString path = QString::fromStdString(file);
        std::optional<std::string> error;
        if (brokerSettings) {
            summary.hasReadError = !watchBroker(*brokerSettings, arguments.broker, options.block,
                                                [&](const BlockPtr& block) { handleBlock(block, 0)(); });
        } else if (file == "-" || arguments.follow) {
            error = followBlocks(path, options, handleBlock);
        } else {
            const InputResult input = makeFileInput(path);
            error = input ? streamBlocks(*input, options, handleBlock) : input.error();
        }
        if (error) {
            reportMessage(std::format("{}: {}", inputName, *error));
            summary.hasReadError = true;
        }
    }
    return summary;
}

std::string formatSourceExcerpt(const Block& block, std::size_t row) {
    std::string source;
    appendPrintableSource(source, block, row);
    return escapeAndTruncate(source, 160);
}

Store loadMessages(const Arguments& arguments, std::span<const std::string> files) {
    if (selectsBroker(arguments, files) && !arguments.broker.maxMessageCount &&
        !arguments.broker.durationSeconds) {
        throw CommandError{"This subcommand keeps every message in memory, so a broker URL requires "
                           "--max-messages or --duration."};
    }
    Store store;
    const ReadSummary summary = streamMessages(
        arguments, files, BlockOptions::makeForStore(), [&](const BlockPtr& block, std::size_t) {
            return [&store, block](const std::string&) { store.append(block); };
        });
    if (summary.hasReadError) {
        throw CommandError();
    }
    store.buildSharedKeyDictionary();
    return store;
}

ExitCode reportCountsAndGetExitCode(const VerdictCounts& counts, std::size_t selectedCount, bool hadError) {
    if (counts.errorCount > 0) {
        reportMessage(
            std::format("error: the engine would throw on {}.", formatCount(counts.errorCount, "message")));
    }
    if (counts.unknownCount > 0) {
        reportMessage(
            std::format("unknown: {} could not be evaluated.", formatCount(counts.unknownCount, "message")));
    }
    if (counts.differingCount > 0) {
        reportMessage(std::format("The manual and engine readings differ on {}; see explain and --reading.",
                                  formatCount(counts.differingCount, "message")));
    }
    if (hadError || (selectedCount == 0 && counts.getUndecidedCount() > 0)) {
        return ExitCode::Error;
    }
    return selectedCount > 0 ? ExitCode::Success : ExitCode::NegativeResult;
}

} // namespace matchbench::cli
