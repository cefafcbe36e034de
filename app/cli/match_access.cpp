#include "app/cli/match_access.h"

#include "app/cli/access_output.h"
#include "app/cli/console.h"
#include "app/cli/message_arguments.h"
#include "core/access_tools/access_lint.h"
#include "core/access_tools/access_matcher.h"
#include "core/access_tools/denial_advice.h"
#include "core/rule_files/config_edits.h"
#include "core/sources/broker_record.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>
#include <set>

namespace matchbench::cli {
namespace {

using BlockDecisions = AccessMatcher::BlockDecisions;
using BlockDecisionsPtr = std::shared_ptr<const BlockDecisions>;

std::string formatUserList(std::span<const std::optional<std::string>> usernames) {
    constexpr std::size_t maxListedCount = 10;
    std::vector<std::string> names;
    for (const auto& username : usernames.first(std::min(usernames.size(), maxListedCount))) {
        names.push_back(username ? quoteExcerpt(*username) : "anonymous clients");
    }
    return joinStrings(names, ", ") + (usernames.size() > names.size()
                                           ? std::format(" and {} more", usernames.size() - names.size())
                                           : "");
}

void reportClientAssumptions(const Arguments& arguments, const LoadedAccessConfig& config) {
    if (isAccessControlDisabled(config.file, *config.policy)) {
        reportMessage("access_control is absent or not enabled, so every client may publish and receive.");
        return;
    }
    const std::optional<std::string>& username = arguments.access.client.username;
    const std::vector<std::string> usernames = config.policy->getUsernames();
    if (username && (usernames.empty() || std::ranges::contains(usernames, *username))) {
        return;
    }
    const std::vector<std::optional<std::string>> listedUsers(usernames.begin(), usernames.end());
    reportMessage(
        (username ? std::format("The config does not name the user {}.", quoteExcerpt(*username))
                  : "Without --user, the client is anonymous.") +
        (usernames.empty() ? "" : std::format(" The config's users are {}.", formatUserList(listedUsers))));
}

AccessMatcher makeAccessMatcher(const Arguments& arguments, const LoadedAccessConfig& config) {
    const AccessArguments& options = arguments.access;
    const bool hasAction = !options.actionName.empty();
    if (!hasAction && !options.flow.empty()) {
        throw CommandError{"--flow requires --action with a Zenoh message kind."};
    }
    AccessRequest request =
        hasAction ? unwrapOrThrow(makeAccessRequest(options.actionName, options.flow)) : AccessRequest();
    if (options.subscription && request.action != AccessAction::Receive) {
        throw CommandError{"--subscription requires --action receive."};
    }
    request.client = options.client;
    request.subscription = options.subscription;
    if (options.brokerVersion) {
        request.version = unwrapOrThrow(parseBrokerVersion(*options.brokerVersion));
    }
    reportClientAssumptions(arguments, config);
    return {config.policy, hasAction ? std::vector{request} : makePublishOrReceiveRequests(request)};
}

std::string formatDescribedLine(const ConfigLine& line) {
    return formatConfigLocation(line) + (line.description.empty() ? "" : ": ") +
           escapeNonPrintable(line.description);
}

// Null if the message has no key that could be read.
AccessMatcher::KeyDecisionsPtr decideMessage(const AccessMatcher& matcher, const Message& message) {
    const bool isKeyReadable =
        message.errorScope == ParseErrorScope::None || message.errorScope == ParseErrorScope::Payload;
    return message.key && isKeyReadable ? matcher.decideKey(*message.key) : nullptr;
}

// Streams the messages. `processBlock` has the contract of streamMessages().
ExitCode streamAccessVerdicts(
    const Arguments& arguments, const AccessMatcher& matcher,
    const std::function<NamedOrderedCallback(const BlockPtr&, const BlockDecisionsPtr&)>& processBlock) {
    VerdictCounts counts;
    bool hasReportedUnknown = false;
    const auto reportFirstUnknown = [&](const Block& block, const PackedVerdicts& verdicts) {
        std::size_t row = 0;
        while (verdicts[row].verdict() != Verdict::Unknown) {
            ++row;
        }
        const auto result = decideMessage(matcher, block.getMessage(row));
        reportMessage(std::format(
            "unknown, first on line {}: {}", block.getLineNumber(row),
            result
                ? std::ranges::find(result->decisions, AccessEffect::Unknown, &AccessDecision::effect)->reason
                : "The message has no key."));
    };
    const ReadSummary summary = streamMessages(
        arguments, arguments.operands, {{{Field::makeKey()}}}, [&](const BlockPtr& block, std::size_t) {
            const auto decisions = std::make_shared<const BlockDecisions>(matcher.decideBlock(*block));
            return [&, block, decisions, blockCounts = decisions->verdicts.countVerdicts(),
                    callback = processBlock(block, decisions)](const std::string& inputName) {
                callback(inputName);
                counts += blockCounts;
                if (blockCounts.unknownCount > 0 && !std::exchange(hasReportedUnknown, true)) {
                    reportFirstUnknown(*block, decisions->verdicts);
                }
            };
        });
    const std::size_t selectedCount = arguments.invert ? counts.noMatchCount : counts.matchCount;
    if (arguments.countOnly && !arguments.perRule) {
        printLine(std::to_string(selectedCount));
    }
    return reportCountsAndGetExitCode(counts, selectedCount, summary.hasReadError);
}

using ConfigLineKey = std::tuple<std::string, std::size_t, std::string>;

ConfigLineKey makeConfigLineKey(const ConfigLine& line) {
    return {line.path, line.number, line.description};
}

std::set<ConfigLineKey> collectDecidingLines(const AccessMatcher::KeyDecisions& result) {
    std::set<ConfigLineKey> lines;
    for (const AccessDecision& decision : result.decisions) {
        if (decision.effect != AccessEffect::Unknown) {
            std::ranges::transform(decision.decidingLines, std::inserter(lines, lines.end()),
                                   makeConfigLineKey);
        }
    }
    return lines;
}

// A message counts once for each line that decides any of its actions.
ExitCode printCountsByDecidingLine(const Arguments& arguments, const AccessPolicy& policy,
                                   const AccessMatcher& matcher) {
    std::map<ConfigLineKey, std::size_t> totalCounts;
    for (const AccessRequest& request : matcher.getRequests()) {
        for (const DecisionPattern& pattern : policy.getDecisionPatterns(request)) {
            if (pattern.line.number != 0) {
                totalCounts.try_emplace(makeConfigLineKey(pattern.line));
            }
        }
    }
    const ExitCode exitCode = streamAccessVerdicts(
        arguments, matcher, [&](const BlockPtr& block, const BlockDecisionsPtr& decisions) {
            std::vector<std::size_t> rowCountByClass(decisions->classes.size());
            for (std::size_t row = 0; row < block->size(); ++row) {
                rowCountByClass[decisions->getClassIndex(row)] +=
                    decisions->verdicts[row].verdict() != Verdict::Unknown ? 1 : 0;
            }
            return [&totalCounts, decisions, rowCountByClass](const std::string&) {
                for (std::size_t index = 0; index < rowCountByClass.size(); ++index) {
                    for (const ConfigLineKey& line : collectDecidingLines(*decisions->classes[index])) {
                        totalCounts[line] += rowCountByClass[index];
                    }
                }
            };
        });
    for (const auto& [line, count] : totalCounts) {
        printLine(std::format("{}\t{}", count, formatDescribedLine(std::make_from_tuple<ConfigLine>(line))));
    }
    return exitCode;
}

// `patternsByLine` maps each line that has a key pattern to its text.
std::string formatDecidedMessageJson(const AccessMatcher& matcher, const Message& message,
                                     const AccessMatcher::KeyDecisionsPtr& result,
                                     const std::map<ConfigLineKey, std::string>& patternsByLine) {
    std::vector<std::string> patterns;
    std::vector<std::string> actions;
    for (std::size_t i = 0; i < result->decisions.size(); ++i) {
        if (result->decisions[i].effect != AccessEffect::Allow) {
            continue;
        }
        actions.emplace_back(getActionName(matcher.getRequests()[i]));
        for (const ConfigLine& line : result->decisions[i].decidingLines) {
            if (const auto pattern = patternsByLine.find(makeConfigLineKey(line));
                pattern != patternsByLine.end()) {
                patterns.push_back(pattern->second);
            }
        }
    }
    removeDuplicates(patterns);
    return message.toJsonObject().add("rules", patterns).add("actions", actions).getText();
}

class AccessExplainer {
public:
    AccessExplainer(const Arguments& arguments, const LoadedAccessConfig& config,
                    const AccessMatcher& matcher)
        : m_config(config), m_matcher(matcher), m_suggestsEdits(arguments.suggestFixes) {}

    std::string explainMessage(const Message& message) {
        const auto result = decideMessage(m_matcher, message);
        if (!result) {
            return "  unknown: The message has no key.\n";
        }
        std::string text;
        for (std::size_t i = 0; i < result->decisions.size(); ++i) {
            const AccessDecision& decision = result->decisions[i];
            text += std::format("  {} {}: {}\n", getEffectName(decision.effect),
                                getActionName(m_matcher.getRequests()[i]), decision.reason);
            for (const ConfigLine& line : decision.decidingLines) {
                text += std::format("    {} {}\n",
                                    decision.effect == AccessEffect::Unknown ? "depends on" : "decided by",
                                    formatDescribedLine(line));
            }
            for (const ConfigLine& line : decision.overriddenLines) {
                text += std::format("    overrides {}\n", formatDescribedLine(line));
            }
            if (result->verdict == Verdict::NoMatch && m_suggestsEdits) {
                text += getAdvice(*message.key, i);
            }
        }
        return text;
    }

private:
    // Each advice loads and compares several edited configs.
    static constexpr std::size_t maxAdvisedKeyCount = 20;

    std::string getAdvice(const std::string& key, std::size_t requestIndex) {
        if (!m_adviceByKey.contains(key) && m_adviceByKey.size() == maxAdvisedKeyCount) {
            reportMessage(
                std::format("Edits are suggested only for the first {} denied keys.", maxAdvisedKeyCount));
            m_suggestsEdits = false;
            return "";
        }
        std::vector<std::string>& advice = m_adviceByKey[key];
        if (advice.size() == requestIndex) {
            AccessRequest request = m_matcher.getRequests()[requestIndex];
            request.key = key;
            advice.push_back(formatAdvice(request));
        }
        return advice[requestIndex];
    }

    std::string formatAdvice(const AccessRequest& request) const {
        const auto allowedUsers = findAllowedUsers(*m_config.policy, request);
        std::string text =
            allowedUsers.empty() ? "" : std::format("    allowed for {}\n", formatUserList(allowedUsers));
        if (const auto edit = findAllowingEdit(m_config.file, m_config.formatId, request)) {
            text += std::format("    try: {}: {}\n", escapeNonPrintable(edit->path), edit->fix.title);
            text += formatChangedLines(*edit);
            for (const std::string& sideEffect : edit->sideEffects) {
                text += std::format("      also: {}\n", sideEffect);
            }
            if (!edit->areSideEffectsComplete) {
                text += "      The edit may also change other decisions.\n";
            } else if (edit->sideEffects.empty()) {
                text += "      The edit changes no other decision.\n";
            }
        }
        return text;
    }

    // Returns the hunk headers and the changed lines of a unified diff, with passwords masked.
    std::string formatChangedLines(const AllowingEdit& edit) const {
        const bool isMainFile = edit.path == m_config.file.getPath();
        const std::string oldText(isMainFile ? m_config.file.getText()
                                             : RuleFileInput(edit.path).getFile().getText());
        const auto document =
            parseRuleDocument(oldText, {.path = QString::fromStdString(edit.path),
                                        .formatId = isMainFile ? std::string_view(m_config.formatId) : ""});
        const std::string diff =
            document ? formatRedactedDiff(*document, edit.fix.edit.applyTo(oldText)) : "";
        std::string text;
        for (const std::string_view line : splitString(diff, '\n')) {
            if (!line.empty() && contains("@+-", line.front())) {
                text += std::format("      {}\n", escapeAndTruncate(line, 300));
            }
        }
        return text;
    }

    const LoadedAccessConfig& m_config;
    const AccessMatcher& m_matcher;
    bool m_suggestsEdits;
    std::map<std::string, std::vector<std::string>> m_adviceByKey; // Parallel to the matcher's requests.
};

ExitCode printDenialCauses(const Arguments& arguments, const AccessMatcher& matcher) {
    struct DenialGroup {
        std::size_t messageCount = 0;
        std::size_t firstLineNumber = 0;
    };
    std::map<std::string, DenialGroup> groupsByCause;
    const auto addDenial = [&](const AccessMatcher::KeyDecisionsPtr& result, std::size_t lineNumber) {
        std::vector<std::string> causes;
        for (const AccessDecision& decision : result->decisions) {
            causes.push_back(
                decision.decidingLines.empty()
                    ? decision.reason
                    : std::format("Denied by {}.", formatDescribedLine(decision.decidingLines[0])));
        }
        removeDuplicates(causes);
        ++groupsByCause.try_emplace(joinStrings(causes, " "), 0, lineNumber).first->second.messageCount;
    };
    const ExitCode exitCode = streamAccessVerdicts(
        arguments, matcher, [&](const BlockPtr& block, const BlockDecisionsPtr& decisions) {
            return [&addDenial, block, decisions](const std::string&) {
                for (std::size_t row = 0; row < block->size(); ++row) {
                    if (decisions->verdicts[row].verdict() == Verdict::NoMatch) {
                        addDenial(decisions->classes[decisions->getClassIndex(row)],
                                  block->getLineNumber(row));
                    }
                }
            };
        });
    for (const auto& [cause, group] : groupsByCause) {
        printLine(std::format("{}: {} (such as line {})", formatCount(group.messageCount, "message"), cause,
                              group.firstLineNumber));
    }
    return exitCode;
}

} // namespace

ExitCode runAccessMatch(const Arguments& arguments, const LoadedAccessConfig& config) {
    const AccessMatcher matcher = makeAccessMatcher(arguments, config);
    if (arguments.perRule) {
        return printCountsByDecidingLine(arguments, *config.policy, matcher);
    }
    std::map<ConfigLineKey, std::string> patternsByLine;
    for (PermissionEntry& entry :
         arguments.json ? config.policy->getPermissionEntries() : std::vector<PermissionEntry>()) {
        patternsByLine.emplace(makeConfigLineKey(entry.line), std::move(entry.filter));
    }
    return streamAccessVerdicts(
        arguments, matcher, [&](const BlockPtr& block, const BlockDecisionsPtr& decisions) {
            auto text = std::make_shared<std::string>();
            for (std::size_t row = 0; !arguments.countOnly && row < block->size(); ++row) {
                if (decisions->verdicts[row].verdict() != toVerdict(!arguments.invert)) {
                    continue;
                }
                if (arguments.json) {
                    *text += formatDecidedMessageJson(matcher, block->getMessage(row),
                                                      decisions->classes[decisions->getClassIndex(row)],
                                                      patternsByLine);
                } else {
                    appendPrintableSource(*text, *block, row);
                }
                *text += '\n';
            }
            return [text](const std::string&) { writeStdout(*text); };
        });
}

ExitCode runAccessExplain(const Arguments& arguments, const LoadedAccessConfig& config) {
    const AccessMatcher matcher = makeAccessMatcher(arguments, config);
    if (arguments.groupNearMisses) {
        return printDenialCauses(arguments, matcher);
    }
    AccessExplainer explainer(arguments, config, matcher);
    return streamAccessVerdicts(arguments, matcher, [&](const BlockPtr& block, const BlockDecisionsPtr&) {
        return [&explainer, block](const std::string& inputName) {
            for (std::size_t row = 0; row < block->size(); ++row) {
                writeStdout(std::format("{}:{}: {}\n{}", inputName, block->getLineNumber(row),
                                        formatSourceExcerpt(*block, row),
                                        explainer.explainMessage(block->getMessage(row))));
            }
        };
    });
}

} // namespace matchbench::cli
