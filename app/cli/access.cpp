// access: whether a broker's config lets a client publish, subscribe or receive.
#include "app/cli/access_output.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "core/text/json_writer.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench::cli {
namespace {

void printAccessDecision(const Arguments& arguments, const AccessRequest& request,
                         const AccessDecision& decision) {
    const std::string_view effect = getEffectName(decision.effect);
    if (arguments.json) {
        printLine(JsonObject()
                      .add("result", effect)
                      .add("user", request.client.username)
                      .add("action", arguments.access.actionName)
                      .add("key", request.key)
                      .add("lines", makeConfigLinesJson(decision.decidingLines))
                      .add("overridden_lines", makeConfigLinesJson(decision.overriddenLines))
                      .add("why", decision.reason)
                      .getText());
    } else if (arguments.access.allUsers) {
        printLine(std::format(
            "{}\t{}\t{}\t{}\t{}", effect, escapeNonPrintable(request.client.username.value_or("(anonymous)")),
            escapeNonPrintable(request.key),
            decision.decidingLines.empty() ? "-" : formatConfigLocation(decision.decidingLines.front()),
            decision.reason));
    } else {
        printLine(std::format("{}\t{}", effect, escapeNonPrintable(request.key)));
        printConfigLines(decision.effect == AccessEffect::Unknown ? "depends on" : "decided by",
                         decision.decidingLines);
        printConfigLines("overrides", decision.overriddenLines);
        printLine("  " + decision.reason);
    }
}

} // namespace

ExitCode runAccess(const Arguments& arguments) {
    const AccessArguments& options = arguments.access;
    AccessRequest request = unwrapOrThrow(makeAccessRequest(options.actionName, options.flow));
    request.client = options.client;
    request.subscription = options.subscription;
    if (options.subscription && request.action != AccessAction::Receive) {
        throw CommandError{"--subscription requires --action receive."};
    }
    if (options.brokerVersion) {
        request.version = unwrapOrThrow(parseBrokerVersion(*options.brokerVersion));
    }
    const std::unique_ptr<AccessPolicy> policy =
        loadPolicyFile(arguments.operands.front(), arguments.formatId);
    std::vector<std::optional<std::string>> usernames;
    if (options.allUsers) {
        const std::vector<std::string> listedUsernames = policy->getUsernames();
        usernames.assign(listedUsernames.begin(), listedUsernames.end());
    }
    usernames.push_back(options.client.username); // Anonymous with --all-users, which excludes --user.
    bool hasUnknown = false;
    bool hasDeniedKey = false;
    for (const std::string& key : std::span(arguments.operands).subspan(1)) {
        request.key = key;
        bool isAllowed = false;
        for (const std::optional<std::string>& username : usernames) {
            request.client.username = username;
            const AccessDecision decision = policy->decideAccess(request);
            printAccessDecision(arguments, request, decision);
            isAllowed = isAllowed || decision.effect == AccessEffect::Allow;
            hasUnknown = hasUnknown || decision.effect == AccessEffect::Unknown;
        }
        hasDeniedKey = hasDeniedKey || !isAllowed;
    }
    if (hasUnknown) {
        return ExitCode::Error;
    }
    return hasDeniedKey ? ExitCode::NegativeResult : ExitCode::Success;
}

} // namespace matchbench::cli
