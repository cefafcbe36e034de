// Edit candidates for a Zenoh config in JSON5.
#include "core/access/zenoh_config.h"
#include "core/access_tools/edit_candidates.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>

namespace matchbench {
namespace {

class ZenohEditGenerator {
public:
    // `block` is an enabled access_control object that Zenoh accepts, so the required members exist.
    ZenohEditGenerator(const DeniedRequest& denied, const Literal& block)
        : m_denied(denied), m_text(denied.file.getText()), m_rules(*block.findMember("rules")),
          m_subjects(*block.findMember("subjects")), m_policies(*block.findMember("policies")) {}

    std::vector<EditCandidate> generateCandidates() const {
        const ZenohAccessConfig config = parseZenohAccessConfig(m_denied.file);
        for (std::size_t ruleIndex = 0; ruleIndex < config.rules.size(); ++ruleIndex) {
            const auto& expressions = config.rules[ruleIndex].keyExpressions;
            for (std::size_t index = 0; index < expressions.size(); ++index) {
                // A grant to another subject would only bypass the deny rule, which lint reports.
                if (std::ranges::contains(m_denied.decision.decidingLines, expressions[index].second)) {
                    return generateDenyEdits(m_rules.items[ruleIndex], index);
                }
            }
        }
        return {makeGrant(config)};
    }

private:
    // Returns the message kind and the flow that are denied.
    std::pair<std::string, std::string> getDeniedMessage() const {
        const AccessRequest& request = m_denied.request;
        if (request.action == AccessAction::ZenohMessage) {
            return {request.messageKind, request.flow};
        }
        if (m_denied.isSubscriptionDenied()) {
            return {"declare_subscriber", "ingress"};
        }
        return {"put", request.action == AccessAction::Publish ? "ingress" : "egress"};
    }

    std::vector<EditCandidate> generateDenyEdits(const Literal& rule, std::size_t expressionIndex) const {
        const std::string& ruleId = rule.findMember("id")->text;
        std::vector<EditCandidate> candidates;
        const auto addItemRemoval = [&](std::string_view listName, std::string_view itemText) {
            const Literal* list = rule.findMember(listName);
            if (list == nullptr || list->items.size() < 2) {
                return;
            }
            if (const auto item = std::ranges::find(list->items, itemText, &Literal::text);
                item != list->items.end()) {
                candidates.push_back({std::format("remove {} from the {} of rule {}", quoteExcerpt(itemText),
                                                  listName, quoteExcerpt(ruleId)),
                                      removeListItems(m_text, {item->span})});
            }
        };
        const auto [kind, flow] = getDeniedMessage();
        addItemRemoval("key_exprs", rule.findMember("key_exprs")->items[expressionIndex].text);
        addItemRemoval("messages", kind);
        addItemRemoval("flows", flow);
        if (candidates.empty()) {
            candidates.push_back({"remove rule " + quoteExcerpt(ruleId), removeRule(rule, ruleId)});
        }
        return candidates;
    }

    // Also removes the references to the rule, and each policy that has no other rule.
    std::string removeRule(const Literal& rule, const std::string& ruleId) const {
        std::vector<Span> spans{rule.span};
        for (const Literal& policy : m_policies.items) {
            const std::vector<Literal>& references = policy.findMember("rules")->items;
            if (std::ranges::count(references, ruleId, &Literal::text) == std::ssize(references)) {
                spans.push_back(policy.span);
                continue;
            }
            for (const Literal& reference : references) {
                if (reference.text == ruleId) {
                    spans.push_back(reference.span);
                }
            }
        }
        return removeListItems(m_text, std::move(spans));
    }

    static std::string makeUnusedId(const Literal& list, const std::string& prefix) {
        std::set<std::string_view> ids;
        for (const Literal& item : list.items) {
            ids.insert(item.findMember("id")->text);
        }
        std::string id = prefix;
        for (int suffix = 2; ids.contains(id); ++suffix) {
            id = std::format("{}-{}", prefix, suffix);
        }
        return id;
    }

    // Returns the id of a subject that lists exactly the client's attributes. Adds it to `edits` if it is
    // new.
    std::string findOrAddSubject(const ZenohAccessConfig& config, std::vector<Edit>& edits) const {
        const AccessClient& client = m_denied.request.client;
        const bool isAuthenticated = client.username || client.certCommonName;
        ZenohSubject subject;
        std::string members;
        for (std::size_t i = 0; i < zenohAttributes.size(); ++i) {
            const ZenohAttribute& attribute = zenohAttributes[i];
            // A config that restricts subjects by an attribute must not gain a subject that ignores it.
            const bool isRestricted = std::ranges::any_of(config.subjects, [&](const ZenohSubject& other) {
                return !other.attributeValues[i].empty();
            });
            if (const auto& value = client.*attribute.member;
                value && (isRestricted || !isAuthenticated || !attribute.isAlwaysPresent)) {
                subject.attributeValues[i] = {*value};
                members += std::format(R"(, "{}": [{}])", attribute.listName, quoteJsonString(*value));
            }
        }
        if (const auto existing =
                std::ranges::find(config.subjects, subject.attributeValues, &ZenohSubject::attributeValues);
            existing != config.subjects.end()) {
            return m_subjects.items[static_cast<std::size_t>(existing - config.subjects.begin())]
                .findMember("id")
                ->text;
        }
        std::string id =
            makeUnusedId(m_subjects, client.username.value_or(members.empty() ? "everyone" : "client"));
        edits.push_back(makeListInsertion(m_text, m_subjects.span.begin,
                                          std::format(R"({{"id": {}{}}})", quoteJsonString(id), members)));
        return id;
    }

    EditCandidate makeGrant(const ZenohAccessConfig& config) const {
        const auto [kind, flow] = getDeniedMessage();
        const std::string& key =
            m_denied.isSubscriptionDenied() ? m_denied.getSubscription() : m_denied.request.key;
        const std::string ruleId = quoteJsonString(makeUnusedId(m_rules, "allow-" + kind));
        std::vector<Edit> edits{makeListInsertion(
            m_text, m_rules.span.begin,
            std::format(
                R"({{"id": {}, "permission": "allow", "messages": ["{}"], "flows": ["{}"], "key_exprs": [{}]}})",
                ruleId, kind, flow, quoteJsonString(key)))};
        const std::string subjectId = findOrAddSubject(config, edits);
        edits.push_back(makeListInsertion(
            m_text, m_policies.span.begin,
            std::format(R"({{"rules": [{}], "subjects": [{}]}})", ruleId, quoteJsonString(subjectId))));
        return {std::format("add a rule that allows {} {} on {} for subject {}", flow, kind,
                            quoteExcerpt(key), quoteExcerpt(subjectId)),
                applyEdits(m_text, std::move(edits))};
    }

    const DeniedRequest& m_denied;
    std::string m_text;
    const Literal& m_rules;
    const Literal& m_subjects;
    const Literal& m_policies;
};

} // namespace

std::vector<EditCandidate> generateZenohEdits(const DeniedRequest& denied) {
    const Literal root = denied.file.parseObject(Syntax::Json5);
    const Literal* block = root.findMember("access_control");
    const Literal* enabled = block != nullptr ? block->findMember("enabled") : nullptr;
    if (enabled == nullptr || enabled->text != "true") {
        return {};
    }
    return ZenohEditGenerator(denied, *block).generateCandidates();
}

} // namespace matchbench
