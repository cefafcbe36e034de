// access-diff and access-convert.
#include "app/cli/access_output.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/access_analysis/conversion.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/file_io.h"

#include <format>
#include <map>

namespace matchbench::cli {
namespace {

std::optional<BrokerVersion> parseVersionOption(const std::optional<std::string>& text) {
    return text ? std::optional(unwrapOrThrow(parseBrokerVersion(*text))) : std::nullopt;
}

std::string describeWitnessRequest(const AccessRequest& request) {
    std::string text = std::format("{}{}{} {}", request.flow, request.flow.empty() ? "" : " ",
                                   getActionName(request), escapeNonPrintable(request.key));
    if (request.subscription.value_or(request.key) != request.key) {
        text += " through the subscription " + escapeNonPrintable(*request.subscription);
    }
    return text;
}

// Groups the clients for which the same lines decide, because one pattern line can affect every user.
std::vector<std::vector<const AccessDifference*>>
groupDifferences(std::span<const AccessDifference> differences) {
    std::vector<std::vector<const AccessDifference*>> groups;
    std::map<std::string, std::size_t> groupIndexes;
    for (const AccessDifference& difference : differences) {
        std::string groupKey = std::string(getActionName(difference.request)) + difference.request.flow;
        for (const AccessDecision* decision : {&difference.oldDecision, &difference.newDecision}) {
            groupKey += std::format("\n{} {}", getEffectName(decision->effect), decision->reason);
            for (const ConfigLine& line : decision->decidingLines) {
                groupKey += std::format("\n{}:{}:{}", line.path, line.number, line.description);
            }
        }
        const auto [entry, isNew] = groupIndexes.try_emplace(std::move(groupKey), groups.size());
        // Another witness of the same client has another cause, such as another queue.
        if (isNew || groups[entry->second].back()->clientDescription == difference.clientDescription) {
            entry->second = groups.size();
            groups.emplace_back();
        }
        groups[entry->second].push_back(&difference);
    }
    return groups;
}

void printDifferenceGroup(std::span<const AccessDifference* const> group) {
    constexpr std::size_t maxListedClientCount = 5;
    const auto& [request, clientDescription, oldDecision, newDecision] = *group.front();
    std::string_view label = newDecision.effect == AccessEffect::Allow ? "newly allowed" : "newly denied";
    if (oldDecision.effect == AccessEffect::Unknown || newDecision.effect == AccessEffect::Unknown) {
        label = "may differ";
    }
    printLine(std::format("{}\t{}\t{}", label, clientDescription, describeWitnessRequest(request)));
    printLine("  client: " + makeClientJson(request.client).getText());
    for (const auto& [side, decision] : {std::pair{"old", &oldDecision}, {"new", &newDecision}}) {
        printLine(std::format("  {}: {}. {}", side, getEffectName(decision->effect), decision->reason));
        printConfigLines(" ", decision->decidingLines);
    }
    std::vector<std::string> otherClients;
    for (const AccessDifference* difference :
         group.subspan(1).first(std::min(group.size() - 1, maxListedClientCount))) {
        otherClients.push_back(difference->clientDescription);
    }
    if (const std::size_t omittedCount = group.size() - 1 - otherClients.size(); omittedCount != 0) {
        otherClients.push_back(std::format("{} more, which --json lists", omittedCount));
    }
    if (!otherClients.empty()) {
        printLine("  also for " + joinStrings(otherClients, "; "));
    }
}

void rejectOverwritingConfig(const std::string& inputPath, const std::string& outputPath) {
    if (!outputPath.empty() &&
        isSameFile(QString::fromStdString(inputPath), QString::fromStdString(outputPath))) {
        throw CommandError{
            std::format("Nothing was written: the output {} is the input {}. Name another output file.",
                        outputPath, inputPath)};
    }
}

void reportLostAccess(const LostAccess& loss) {
    std::string text = std::format("grants less: {} can no longer {}", loss.clientDescription,
                                   describeWitnessRequest(loss.sourceRequest));
    if (!loss.sourceDecision.decidingLines.empty()) {
        const ConfigLine& line = loss.sourceDecision.decidingLines.front();
        text += std::format(" (line {}: {})", line.number, escapeNonPrintable(line.description));
    }
    if (!loss.targetKey) {
        text += "; the target cannot carry this key";
    }
    if (loss.sourceDecision.effect == AccessEffect::Unknown) {
        text += "; the original allows it only in some versions or conditions";
    }
    reportMessage(text);
}

} // namespace

ExitCode runAccessDiff(const Arguments& arguments) {
    if (arguments.operands[0] == "-" && arguments.operands[1] == "-") {
        throw CommandError{"Only one of OLD and NEW can be standard input."};
    }
    const PolicyDiffOptions options{parseVersionOption(arguments.access.brokerVersion)};
    const auto oldPolicy = loadPolicyFile(arguments.operands[0], arguments.formatId);
    const auto newPolicy = loadPolicyFile(arguments.operands[1], arguments.formatId);
    const PolicyDiff diff = diffPolicies(*oldPolicy, *newPolicy, options);
    if (arguments.json) {
        printLine(JsonObject()
                      .add("result", getPolicyRelationName(diff.relation))
                      .add("witnesses", makeWitnessesJson(diff.differences))
                      .add("possible_witnesses", makeWitnessesJson(diff.possibleDifferences))
                      .add("why", explainPolicyDiff(diff))
                      .getText());
    } else {
        for (const auto* differences : {&diff.differences, &diff.possibleDifferences}) {
            std::ranges::for_each(groupDifferences(*differences), printDifferenceGroup);
        }
        printLine(std::format("{}: {}", getPolicyRelationName(diff.relation), explainPolicyDiff(diff)));
    }
    switch (diff.relation) {
    case PolicyRelation::Equal: return ExitCode::Success;
    case PolicyRelation::Different: return ExitCode::NegativeResult;
    case PolicyRelation::Unknown: break;
    }
    return ExitCode::Error;
}

ExitCode runAccessConvert(const Arguments& arguments) {
    const std::string outputPath = arguments.outputPath == "-" ? "" : arguments.outputPath;
    const PolicyConversionOptions options{arguments.targetId,
                                          parseVersionOption(arguments.access.brokerVersion),
                                          parseVersionOption(arguments.access.targetVersion)};
    rejectOverwritingConfig(arguments.operands[0], outputPath);
    const auto policy = loadPolicyFile(arguments.operands[0], arguments.formatId);
    for (const std::string& path : policy->getReferencedPaths()) {
        rejectOverwritingConfig(path, outputPath);
    }
    const auto conversion = convertPolicy(*policy, options);
    if (!conversion) {
        throw CommandError{"Nothing was written. " + conversion.error()};
    }
    if (outputPath.empty()) {
        writeStdout(conversion->text);
    } else {
        unwrapOrThrow(writeFile(QString::fromStdString(outputPath), conversion->text));
    }
    reportMessage("Proved: the result lets no client publish or receive a key that the original denies it.");
    std::ranges::for_each(conversion->losses, reportLostAccess);
    std::ranges::for_each(conversion->notes, reportMessage);
    return ExitCode::Success;
}

} // namespace matchbench::cli
