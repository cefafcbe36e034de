// route: whether a key crosses a config's bridges, plugins and link filters, and under which names.
#include "app/cli/access_output.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/routes/route_table.h"
#include "core/text/json_writer.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench::cli {
namespace {

std::unique_ptr<RouteTable> loadRouteOperand(const Arguments& arguments) {
    const ConfigOperand config =
        readConfigOperand(arguments.operands.front(), arguments.formatId, detectRouteFormat);
    auto table = loadRouteTable(config.file, config.formatId);
    if (!table) {
        throwConfigError(table.error(), config.formatId);
    }
    return std::move(*table);
}

void printRouteJson(const Arguments& arguments, const RouteDecision& decision) {
    std::vector<JsonObject> findings;
    findings.reserve(decision.findings.size());
    for (const RouteFinding& finding : decision.findings) {
        std::vector<JsonObject> lines;
        lines.reserve(finding.lines.size());
        for (const ConfigLine& line : finding.lines) {
            lines.push_back(
                JsonObject().add("file", line.path).add("line", line.number).add("rule", line.description));
        }
        findings.push_back(JsonObject()
                               .add("kind", getFindingKindName(finding.kind))
                               .add("lines", lines)
                               .add("why", finding.reason));
    }
    printLine(JsonObject()
                  .add("result", getRouteEffectName(decision.effect))
                  .add("direction", arguments.route.directionName)
                  .add("key", arguments.operands[1])
                  .add("names", decision.names)
                  .add("findings", findings)
                  .getText());
}

void printRouteText(const RouteDecision& decision) {
    for (const std::string& name : decision.names) {
        printLine(escapeNonPrintable(name));
    }
    flushOutput();
    for (const RouteFinding& finding : decision.findings) {
        writeStderr(std::format("{}: {}\n", getFindingKindName(finding.kind), finding.reason));
        for (const ConfigLine& line : finding.lines) {
            writeStderr(std::format("  {}{}{}\n", formatConfigLocation(line),
                                    line.description.empty() ? "" : ": ",
                                    escapeNonPrintable(line.description)));
        }
    }
}

} // namespace

ExitCode runRoute(const Arguments& arguments) {
    const RouteArguments& options = arguments.route;
    const AccessArguments& access = arguments.access;
    RouteRequest request{.direction =
                             options.directionName == "in" ? RouteDirection::In : RouteDirection::Out,
                         .key = arguments.operands[1],
                         .messageKind = options.messageKind,
                         .interfaceName = access.client.interfaceName,
                         .linkProtocol = access.client.linkProtocol,
                         .subscription = access.subscription,
                         .pluginName = options.pluginName};
    if (request.subscription && request.direction != RouteDirection::In) {
        throw CommandError{"--subscription requires --direction in."};
    }
    if (access.brokerVersion) {
        request.version = unwrapOrThrow(parseBrokerVersion(*access.brokerVersion));
    }
    const RouteDecision decision = loadRouteOperand(arguments)->routeKey(request);
    arguments.json ? printRouteJson(arguments, decision) : printRouteText(decision);
    if (decision.effect == RouteEffect::Unknown) {
        return ExitCode::Error;
    }
    return decision.effect == RouteEffect::Crosses ? ExitCode::Success : ExitCode::NegativeResult;
}

} // namespace matchbench::cli
