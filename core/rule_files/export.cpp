#include "core/rule_files/export.h"

#include "core/jobs/parallel.h"
#include "core/rule_files/file_update.h"
#include "core/rule_files/formats/formats.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/placeholders.h"
#include "core/workspace/workspace_file.h"

#include <algorithm>
#include <expected>
#include <format>

namespace matchbench {
namespace {

// Serializes the parts of `rule` that an export followed by an import must preserve.
std::string makeRoundTripKey(const SavedRule& rule, bool includeAccessAttributes) {
    const AccessRuleAttributes& accessAttributes = rule.accessAttributes;
    const Rule compiled = compile(*rule.dialect, rule.text, rule.semantics);
    std::vector<std::string> parts{getCanonicalForm(compiled).value_or(rule.text)};
    if (includeAccessAttributes) {
        parts.insert(parts.end(), {accessAttributes.getAccessKeyword(),
                                   accessAttributes.isPattern ? "%" : accessAttributes.user,
                                   joinStrings(accessAttributes.flows, ","),
                                   joinStrings(accessAttributes.messageKinds, ","),
                                   std::to_string(accessAttributes.subjects.getHash())});
    }
    return joinStrings(parts, {"\0", 1});
}

bool verifyRoundTrip(const ExportFormat& format, std::span<const SavedRule> rules, std::string_view text) {
    const auto file = parseRuleFile(text, {rules.front().dialect, rules.front().semantics});
    if (!file) {
        return false;
    }
    const auto makeSortedKeys = [&](std::span<const SavedRule> inputRules) {
        std::vector<std::string> keys(inputRules.size());
        parallelFor(inputRules.size(), {}, [&](std::size_t i, std::size_t) {
            keys[i] = makeRoundTripKey(inputRules[i], !format.supportedPermissions.empty());
        });
        std::ranges::sort(keys);
        return keys;
    };
    return makeSortedKeys(rules) == makeSortedKeys(file->workspace.rules);
}

class Exporter {
public:
    Exporter(const ExportFormat& format, const ExportRequest& request)
        : m_format(format), m_request(request) {}

    std::expected<ExportResult, std::string> run() {
        const std::optional<std::size_t> planIndex = m_format.isPlan ? findSelectedPlan() : std::nullopt;
        return checkLinkedFiles()
            .and_then([&] { return planIndex ? exportPlan(*planIndex) : exportList(); })
            .transform([&] { return std::move(m_result); });
    }

private:
    bool isSelected(const SavedRule& rule) const {
        return !m_request.isSelected || m_request.isSelected(rule);
    }

    // The workspace stores only a part of a linked file's meaning.
    Status checkLinkedFiles() const {
        for (const LinkedFile& file : m_request.workspace.files) {
            if (!file.isPartial && !file.readError.empty() &&
                std::ranges::any_of(m_request.workspace.rules, [&](const SavedRule& rule) {
                    return isRuleOfFile(rule, file) && isSelected(rule);
                })) {
                return std::unexpected("Nothing can be exported from a rule file that cannot be read. " +
                                       file.readError);
            }
        }
        return {};
    }

    std::optional<std::size_t> findSelectedPlan() const {
        for (const SavedRule& rule : m_request.workspace.rules) {
            if (rule.planStep && isSelected(rule)) {
                return rule.planStep->planIndex;
            }
        }
        // A plan need not have filters.
        return m_request.workspace.plans.empty() || m_request.isSelected ? std::nullopt
                                                                         : std::optional<std::size_t>(0);
    }

    Status exportPlan(std::size_t planIndex) {
        const std::string planName = quoteExcerpt(m_request.workspace.plans[planIndex].name);
        for (const SavedRule& rule : m_request.workspace.rules) {
            if (rule.planStep && rule.planStep->planIndex == planIndex) {
                if (const Status accepted = checkUnderEngineSemantics(rule); !accepted) {
                    return std::unexpected(std::format("The plan {} cannot be exported because of {}: {}.",
                                                       planName, rule.getLabel(), accepted.error()));
                }
                ++m_result.ruleCount;
            } else if (isSelected(rule)) {
                omitRule(rule, std::format("it has no position in the plan {}", planName));
            }
        }
        return buildEditedPlan(m_request.workspace, planIndex).transform([&](EditedPlan plan) {
            m_result.text = std::move(plan.text);
            std::ranges::move(plan.engineErrors, std::back_inserter(m_result.warnings));
        });
    }

    Status exportList() {
        for (const SavedRule& rule : m_request.workspace.rules) {
            if (!isSelected(rule)) {
                continue;
            }
            if (auto prepared = prepareRule(rule)) {
                m_rules.push_back(std::move(*prepared));
            } else {
                omitRule(rule, prepared.error());
            }
        }
        SerializedRulesResult text = serializeAndVerify(m_rules);
        if (!text && text.error().empty()) {
            std::erase_if(m_rules, [this](const SavedRule& rule) {
                const bool roundTrips = serializeAndVerify({&rule, 1}).has_value();
                if (!roundTrips) {
                    omitRule(rule, "importing the exported text would not produce the same rule");
                }
                return !roundTrips;
            });
            text = serializeAndVerify(m_rules);
        }
        if (!text) {
            return std::unexpected(!text.error().empty()
                                       ? text.error()
                                       : std::format("Importing the combined {} export of {} would not "
                                                     "produce the same rules. Export fewer at a time.",
                                                     m_format.id, formatCount(m_rules.size(), "rule")));
        }
        if (m_omittedDenyRule && !m_rules.empty() && !m_format.supportedPermissions.empty()) {
            return std::unexpected(
                "The export would allow more than the rules do, because a deny rule cannot be exported. " +
                *m_omittedDenyRule);
        }
        m_result.text = std::move(*text);
        m_result.ruleCount = m_rules.size();
        collectWarnings();
        return {};
    }

    void omitRule(const SavedRule& rule, std::string_view reason) {
        m_result.omittedRules.push_back(std::format("{}: {}.", rule.getLabel(), reason));
        if (rule.accessAttributes.permission == "deny" && rule.dialect->id == m_format.dialectId &&
            !isMissing(rule)) {
            m_omittedDenyRule = m_result.omittedRules.back();
        }
    }

    static bool isMissing(const SavedRule& rule) {
        return rule.origin && rule.origin->state == LinkState::Missing;
    }

    // An empty error means that the text does not round-trip.
    SerializedRulesResult serializeAndVerify(std::span<const SavedRule> rules) const {
        const SerializedRulesResult text = rules.empty() ? "" : m_format.serializeRules(rules);
        return rules.empty() || !text || verifyRoundTrip(m_format, rules, *text) ? text : std::unexpected("");
    }

    Status checkUnderEngineSemantics(const SavedRule& rule) {
        if (const auto rejection = findEngineRejection(rule)) {
            // A rule under the engine's semantics already has the verdicts that the engine gives it.
            const bool isAccepted = m_request.allowsEngineRejections ||
                                    (rule.semantics == Semantics::Engine && rule.compile().isValid());
            const std::string reason = "its engine would not accept it. " +
                                       rejection->substr(0, rejection->find_last_not_of('.') + 1);
            if (!isAccepted && m_format.isLoadedByEngine) {
                return std::unexpected(reason);
            }
            m_result.warnings.push_back(std::format("{}: {}.", rule.getLabel(), reason));
        } else if (rule.dialect->hasAlternativeSemantics &&
                   (rule.semantics == Semantics::Engine) != m_format.isLoadedByEngine) {
            if (const Rule compiled = rule.compile(); compiled.otherMatcher) {
                m_result.warnings.push_back(std::format(
                    "{}: {} {}", rule.getLabel(),
                    m_format.isLoadedByEngine
                        ? "its engine gives other verdicts than the manual's reading."
                        : "this format does not store the engine's reading, under which its verdicts differ.",
                    compiled.semanticsNote));
            }
        }
        return {};
    }

    Status checkRepresentable(const SavedRule& rule) const {
        const std::string_view dialectId = m_format.dialectId.empty()
                                               ? (m_rules.empty() ? rule : m_rules.front()).dialect->id
                                               : m_format.dialectId;
        if (rule.dialect->id != dialectId) {
            return std::unexpected(
                std::format("its dialect is {}, and this format holds {} rules; convert it first",
                            rule.dialect->title, findDialect(dialectId)->title));
        }
        if (rule.text.empty() || !isUtf8(rule.text)) {
            return std::unexpected(rule.text.empty() ? "it is empty" : "it is not UTF-8");
        }
        if (findPlaceholderError(rule)) {
            return std::unexpected("it has a placeholder that only its application can replace");
        }
        if (isMissing(rule)) {
            return std::unexpected("it is no longer in its file");
        }
        if (rule.planStep && rule.planStep->upstream != normalizer::UpstreamEffects()) {
            return std::unexpected(
                "its plan changes the messages before they reach it, which this format cannot represent");
        }
        if (m_format.supportedPermissions.empty() &&
            (rule.accessAttributes.permission == "deny" || rule.accessAttributes.isPattern)) {
            return std::unexpected(rule.accessAttributes.isPattern
                                       ? "it is a pattern for every user, which this format cannot represent"
                                       : "it is a deny rule, which this format cannot represent");
        }
        return {};
    }

    Status applyFallbackPermission(AccessRuleAttributes& attributes) {
        // A permission alone does not say to whom it applies, so the user must confirm it for the format's
        // default.
        const bool hasOnlyPermission =
            attributes == AccessRuleAttributes{.permission = attributes.permission};
        if (m_format.supportedPermissions.empty() || (!attributes.permission.empty() && !hasOnlyPermission)) {
            return {};
        }
        if (!std::ranges::contains(m_format.supportedPermissions, m_request.fallbackPermission)) {
            m_result.needsPermission = true;
            return std::unexpected(attributes.permission.empty()
                                       ? "it has no permission, and this format needs one"
                                       : "it does not say which users and actions its permission is for");
        }
        attributes.setAccessKeyword(attributes.permission == "deny" ? "deny" : m_request.fallbackPermission);
        return {};
    }

    PreparedRuleResult prepareRule(SavedRule rule) {
        return checkRepresentable(rule)
            .and_then([&] { return applyFallbackPermission(rule.accessAttributes); })
            .and_then([&] { return m_format.prepareRule(std::move(rule)); })
            .and_then([&](SavedRule prepared) {
                return checkUnderEngineSemantics(prepared).transform([&] { return std::move(prepared); });
            });
    }

    void collectWarnings() {
        const auto permissionCount = static_cast<std::size_t>(std::ranges::count_if(
            m_rules, [](const SavedRule& rule) { return !rule.accessAttributes.permission.empty(); }));
        if (permissionCount > 0 && m_format.supportedPermissions.empty()) {
            m_result.warnings.push_back(
                std::format("This format stores no permissions or users, so those of {} are omitted.",
                            formatCount(permissionCount, "rule")));
        }
        if (m_format.isPlan && m_rules.size() > 1) {
            m_result.warnings.emplace_back(
                "The plan runs the filters in sequence, so a message must pass all of them.");
        } else if (std::ranges::any_of(m_rules,
                                       [](const SavedRule& rule) { return rule.planStep.has_value(); })) {
            m_result.warnings.emplace_back(
                "This format stores the filters without their plan's streams and sinks.");
        }
        if (!m_rules.empty() && !m_format.dialectId.empty()) {
            std::ranges::move(parseRuleFile(m_result.text, {m_rules.front().dialect})->notes,
                              std::back_inserter(m_result.warnings));
        }
    }

    const ExportFormat& m_format;
    const ExportRequest& m_request;
    std::vector<SavedRule> m_rules;
    std::optional<std::string> m_omittedDenyRule;
    ExportResult m_result;
};

} // namespace

PreparedRuleResult canonicalizeIfValid(SavedRule rule) {
    rule.text = getCanonicalForm(compile(*rule.dialect, rule.text, rule.semantics)).value_or(rule.text);
    return rule;
}

PreparedRuleResult canonicalizeOrReject(SavedRule rule) {
    Rule compiled = compile(*rule.dialect, rule.text, rule.semantics);
    if (!compiled.isValid()) {
        // The caller decides about a rule that is valid only under the other semantics.
        rule.semantics = getOtherSemantics(rule.semantics);
        const Rule otherSemanticsRule = compile(*rule.dialect, rule.text, rule.semantics);
        if (!otherSemanticsRule.isValid()) {
            return std::unexpected(
                "it is invalid: " +
                findFirstError(compiled.diagnostics)
                    ->message.substr(0, findFirstError(compiled.diagnostics)->message.size() - 1));
        }
        compiled = otherSemanticsRule;
    }
    rule.text = *getCanonicalForm(compiled);
    return rule;
}

std::span<const ExportFormat> getExportFormats() {
    static const std::array formats{
        makeZenohListExportFormat(),      makeZenohAclExportFormat(),
        makeMosquittoAclExportFormat(),   makeTopicListExportFormat(),
        makeRubyExportFormat(),           makeNormalizerFilterExportFormat(),
        makeNormalizerPlanExportFormat(), makeRedisQueryExportFormat(),
        makePlainTextExportFormat(),      ExportFormat{"workspace", "Matchbench workspace", "matchbench"}};
    return formats;
}

const ExportFormat* findExportFormat(std::string_view id) {
    const auto iterator = std::ranges::find(getExportFormats(), id, &ExportFormat::id);
    return iterator == getExportFormats().end() ? nullptr : &*iterator;
}

std::expected<ExportResult, std::string> exportRules(const ExportFormat& format,
                                                     const ExportRequest& request) {
    if (format.serializeRules != nullptr) {
        return Exporter(format, request).run();
    }
    // This is how the command line accepts the changed effects of rules.
    Workspace workspace = request.workspace;
    for (SavedRule& rule : workspace.rules) {
        rule.previousAttributes.reset();
    }
    const std::string text = serializeWorkspace(std::move(workspace), request.outputDirectory);
    return parseWorkspace(text, request.outputDirectory).transform([&](const Workspace& reparsed) {
        return ExportResult{text, reparsed.rules.size()};
    });
}

} // namespace matchbench
