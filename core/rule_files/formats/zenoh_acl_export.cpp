// Exports rules as the access_control block of a Zenoh 1.x configuration.
#include "core/rule_files/formats/formats.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>

namespace matchbench {
namespace {

constexpr std::array<std::string_view, 2> zenohPermissions{"allow", "deny"};

bool isFromAccessControl(const SavedRule& rule) {
    return rule.accessAttributes.section == "access_control";
}

// A rule from outside an access_control block applies to all subjects. An allow rule covers only the message
// kinds that a subscription requires; a deny rule covers all message kinds.
PreparedRuleResult prepareAccessRule(SavedRule rule) {
    AccessRuleAttributes& attributes = rule.accessAttributes;
    if (attributes.permission != "allow" && attributes.permission != "deny") {
        return std::unexpected(std::format("its permission {} is neither allow nor deny",
                                           quoteJsonString(attributes.permission)));
    }
    // A Zenoh subject cannot select anonymous clients, and Zenoh checks subscriptions, which mosquitto does
    // not.
    if (attributes.isPattern || !attributes.user.empty() || !attributes.access.empty() ||
        attributes.section == "anonymous clients") {
        return std::unexpected(
            std::format("it is a mosquitto permission ({}), which has no exact equivalent in Zenoh",
                        attributes.describe()));
    }
    if (!isFromAccessControl(rule)) {
        if (attributes.section.starts_with("role ") || attributes.section.starts_with("publish") ||
            attributes.section.starts_with("subscribe") || attributes.section.starts_with("shared list")) {
            return std::unexpected(std::format(
                "it is a permission of another kind of config ({}); convert the whole policy instead",
                attributes.describe()));
        }
        attributes.subjects = SharedStringList({R"({"id": "everyone"})"});
        attributes.flows.clear();
        attributes.messageKinds = {"put", "delete", "declare_subscriber"};
        if (attributes.permission == "deny") {
            attributes.messageKinds.insert(attributes.messageKinds.end(),
                                           {"query", "reply", "declare_queryable", "liveliness_token",
                                            "liveliness_query", "declare_liveliness_subscriber"});
        }
    }
    return canonicalizeIfValid(std::move(rule));
}

std::string formatStringArray(std::vector<std::string> texts) {
    std::ranges::transform(texts, texts.begin(), quoteJsonString);
    return '[' + joinStrings(texts, ", ") + ']';
}

std::string formatMultilineArray(const std::vector<std::string>& lines) {
    return lines.empty() ? "[]" : "[\n      " + joinStrings(lines, ",\n      ") + ",\n    ]";
}

class AccessControlWriter {
public:
    std::expected<std::string, std::string> write(std::span<const SavedRule> rules) {
        const auto blockRule = std::ranges::find_if(rules, isFromAccessControl);
        AccessRuleAttributes block;
        if (blockRule != rules.end()) {
            block = blockRule->accessAttributes;
        } else {
            const auto isDeny = [](const SavedRule& rule) {
                return rule.accessAttributes.permission == "deny";
            };
            block.defaultPermission = std::ranges::all_of(rules, isDeny) ? "allow" : "deny";
        }
        if (std::ranges::any_of(rules,
                                [&](const SavedRule& rule) { return isFromOtherBlock(rule, block); })) {
            return std::unexpected(
                "The rules come from access_control blocks that differ in enabled, default_permission or "
                "unused subjects, so one block cannot represent them. Export each file separately.");
        }
        for (auto first = rules.begin(); first != rules.end();) {
            const auto end = std::find_if(first, rules.end(), [&](const SavedRule& rule) {
                return rule.name != first->name || rule.accessAttributes != first->accessAttributes;
            });
            addRuleObject({first, end});
            first = end;
        }
        const std::vector<std::string> policies = formatPolicies();
        std::ranges::for_each(block.subjectsWithoutRules.getItems(),
                              [this](const std::string& subject) { addSubject(subject); });
        if (m_subjects.size() != m_subjectIds.size()) {
            return std::unexpected("Two different subjects have the same id, so one block cannot represent "
                                   "them. Export each file separately.");
        }
        // Zenoh allows a message if any matching subject does, so a subject for everyone changes the others'
        // decisions.
        if (m_hasRestrictedSubject && !std::ranges::all_of(rules, isFromAccessControl)) {
            return std::unexpected("Some rules are not in the access_control block, whose other rules apply "
                                   "to specific subjects. "
                                   "Add each to one of its rules, or export the block's rules alone.");
        }
        return std::format(
            "{{\n  access_control: {{\n    enabled: {},\n    default_permission: {},\n    "
            "rules: {},\n    subjects: {},\n    policies: {},\n  }},\n}}\n",
            !block.isDisabled,
            quoteJsonString(block.defaultPermission.empty() ? "deny" : block.defaultPermission),
            formatMultilineArray(m_ruleObjects), formatMultilineArray({m_subjects.begin(), m_subjects.end()}),
            formatMultilineArray(policies));
    }

private:
    struct Policy {
        SharedStringList subjects;
        std::vector<std::string> ruleIds;
    };

    static bool isFromOtherBlock(const SavedRule& rule, const AccessRuleAttributes& block) {
        const AccessRuleAttributes& attributes = rule.accessAttributes;
        return isFromAccessControl(rule) && (attributes.isDisabled != block.isDisabled ||
                                             attributes.defaultPermission != block.defaultPermission ||
                                             attributes.subjectsWithoutRules != block.subjectsWithoutRules);
    }

    // `rules` differ only in their text.
    void addRuleObject(std::span<const SavedRule> rules) {
        const AccessRuleAttributes& attributes = rules.front().accessAttributes;
        const std::string baseId = rules.front().name.empty() ? "rule" : rules.front().name;
        std::string id = baseId;
        while (m_idUseCounts[id]++ > 0) {
            id = std::format("{} {}", baseId, m_idUseCounts[baseId]++);
        }
        std::vector<std::string> keyExpressions;
        std::ranges::transform(rules, std::back_inserter(keyExpressions), &SavedRule::text);
        m_ruleObjects.push_back(std::format(
            "{{\n        id: {},\n        permission: \"{}\",\n{}        messages: {},\n        key_exprs: "
            "{},\n      }}",
            quoteJsonString(id), attributes.permission,
            attributes.flows.empty() ? "" : "        flows: " + formatStringArray(attributes.flows) + ",\n",
            formatStringArray(attributes.messageKinds), formatStringArray(keyExpressions)));
        if (!attributes.subjects.empty()) {
            const auto [entry, isNew] =
                m_policyIndicesByHash.try_emplace(attributes.subjects.getHash(), m_policies.size());
            if (isNew) {
                m_policies.push_back({attributes.subjects});
            }
            m_policies[entry->second].ruleIds.push_back(std::move(id));
        }
    }

    // Returns the subject's id.
    std::string addSubject(const std::string& json) {
        const Literal subject = readLiteral(json, Syntax::Json).value_or(Literal());
        const Literal* id = subject.findMember("id");
        m_hasRestrictedSubject = m_hasRestrictedSubject || subject.items.size() > 2;
        m_subjects.insert(toJson(subject.toValue().getView()));
        return *m_subjectIds.insert(id != nullptr ? id->text : "").first;
    }

    std::vector<std::string> formatPolicies() {
        std::vector<std::string> policies;
        for (const Policy& policy : m_policies) {
            std::vector<std::string> subjectIds;
            for (const std::string& subject : policy.subjects.getItems()) {
                subjectIds.push_back(addSubject(subject));
            }
            policies.push_back(std::format("{{ rules: {}, subjects: {} }}", formatStringArray(policy.ruleIds),
                                           formatStringArray(subjectIds)));
        }
        return policies;
    }

    std::vector<std::string> m_ruleObjects;
    std::map<std::string, std::size_t> m_idUseCounts;
    std::vector<Policy> m_policies;
    std::map<std::uint64_t, std::size_t> m_policyIndicesByHash;
    std::set<std::string> m_subjects;
    std::set<std::string> m_subjectIds;
    bool m_hasRestrictedSubject = false;
};

} // namespace

ExportFormat makeZenohAclExportFormat() {
    return {"zenoh-acl",
            "Zenoh access_control block, as JSON5",
            "json5",
            "zenoh",
            zenohPermissions,
            prepareAccessRule,
            [](std::span<const SavedRule> rules) { return AccessControlWriter().write(rules); },
            true};
}

} // namespace matchbench
