#include "app/cli/access_output.h"

#include "app/cli/console.h"
#include "core/access/mosquitto_policy.h"
#include "core/access/policy_loader.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/file_io.h"

#include <format>

namespace matchbench::cli {

ConfigOperand readConfigOperand(const std::string& path, const std::string& formatId,
                                FormatDetector detectFormat) {
    const QString nativePath = QString::fromStdString(path);
    // A file is read as bytes, because a broker does not accept every encoding that readFileText() converts.
    ConfigFile file(
        path, path == "-" ? unwrapOrThrow(readFileText(nativePath, limits::maxRuleFileBytes))
                          : unwrapOrThrow(readFileBytes(nativePath, limits::maxRuleFileBytes)).toStdString());
    if (isMosquittoPasswordFile(file.getText())) {
        throw CommandError{std::format("{}: {}", path, passwordFileErrorMessage)};
    }
    const auto selectedId = formatId.empty() ? detectFormat(file) : std::optional<std::string_view>(formatId);
    if (!selectedId) {
        throw CommandError{
            std::format("{}: The format of the config is not recognized. Name it with --format.", path)};
    }
    return {std::move(file), std::string(*selectedId)};
}

void throwConfigError(const ConfigError& error, std::string_view formatId) {
    throw CommandError{
        std::format("{}: invalid {}: {}", formatConfigLocation(error.line), formatId, error.message)};
}

std::unique_ptr<AccessPolicy> loadPolicyFile(const std::string& path, const std::string& formatId) {
    const ConfigOperand config = readConfigOperand(path, formatId, detectAccessFormat);
    auto policy = loadAccessPolicy(config.file, config.formatId);
    if (!policy) {
        throwConfigError(policy.error(), config.formatId);
    }
    return std::move(*policy);
}

std::string formatConfigLocation(const ConfigLine& line) {
    return escapeNonPrintable(line.path) + (line.number == 0 ? "" : std::format(":{}", line.number));
}

void printConfigLines(std::string_view label, const std::vector<ConfigLine>& lines) {
    for (const ConfigLine& line : lines) {
        printLine(std::format("  {} {}{}{}", label, formatConfigLocation(line),
                              line.description.empty() ? "" : ": ", escapeNonPrintable(line.description)));
    }
}

std::vector<std::size_t> getLineNumbers(const std::vector<ConfigLine>& lines) {
    std::vector<std::size_t> numbers;
    for (const ConfigLine& line : lines) {
        if (line.number != 0) {
            numbers.push_back(line.number);
        }
    }
    std::ranges::sort(numbers);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
    return numbers;
}

std::vector<JsonObject> makeConfigLinesJson(const std::vector<ConfigLine>& lines) {
    std::vector<JsonObject> objects;
    objects.reserve(lines.size());
    for (const ConfigLine& line : lines) {
        objects.push_back(
            JsonObject().add("file", line.path).add("line", line.number).add("rule", line.description));
    }
    return objects;
}

JsonObject makeClientJson(const AccessClient& client) {
    return JsonObject()
        .add("username", client.username)
        .addIfPresent("client_id", client.clientId)
        .addIfPresent("interface", client.interfaceName)
        .addIfPresent("link_protocol", client.linkProtocol)
        .addIfPresent("cert_common_name", client.certCommonName)
        .addIfPresent("zid", client.zenohId);
}

std::vector<JsonObject> makeWitnessesJson(std::span<const AccessDifference> differences) {
    std::vector<JsonObject> witnesses;
    witnesses.reserve(differences.size());
    for (const auto& [request, clientDescription, oldDecision, newDecision] : differences) {
        witnesses.push_back(JsonObject()
                                .add("client", makeClientJson(request.client))
                                .add("action", getActionName(request))
                                .addIfNotEmpty("flow", request.flow)
                                .add("key", request.key)
                                .addIfPresent("subscription", request.subscription)
                                .add("old", getEffectName(oldDecision.effect))
                                .add("new", getEffectName(newDecision.effect))
                                .add("old_lines", getLineNumbers(oldDecision.decidingLines))
                                .add("new_lines", getLineNumbers(newDecision.decidingLines))
                                .add("old_why", oldDecision.reason)
                                .add("new_why", newDecision.reason));
    }
    return witnesses;
}

std::string explainPolicyDiff(const PolicyDiff& diff) {
    constexpr std::size_t maxReasonCount = 20;
    if (diff.relation == PolicyRelation::Equal) {
        return "Every client gets the same decision for every action, key and subscription.";
    }
    std::vector<std::string> sentences;
    if (!diff.differences.empty()) {
        sentences.push_back(std::format("Found {}.", formatCount(diff.differences.size(), "difference")));
    }
    if (!diff.possibleDifferences.empty()) {
        sentences.push_back(std::format("For {}, a decision is unknown.",
                                        formatCount(diff.possibleDifferences.size(), "possible difference")));
    }
    if (diff.differences.empty() && !diff.possibleDifferences.empty()) {
        const AccessDifference& first = diff.possibleDifferences.front();
        sentences.push_back(
            (first.oldDecision.effect == AccessEffect::Unknown ? first.oldDecision : first.newDecision)
                .reason);
    }
    const std::size_t reasonCount = std::min(diff.unknownReasons.size(), maxReasonCount);
    std::ranges::copy(std::span(diff.unknownReasons).first(reasonCount), std::back_inserter(sentences));
    if (reasonCount < diff.unknownReasons.size()) {
        sentences.push_back(std::format(
            "Not shown: {}.", formatCount(diff.unknownReasons.size() - reasonCount, "further reason")));
    }
    return joinStrings(sentences, " ");
}

} // namespace matchbench::cli
