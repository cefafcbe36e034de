// Property tests of bulk decisions, permission lint and allowing edits against decideAccess(), on random
// configs of each format.
#include "core/access/policy_loader.h"
#include "core/access_tools/access_lint.h"
#include "core/access_tools/access_matcher.h"
#include "core/access_tools/denial_advice.h"
#include "core/messages/stream.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/generator.h"

#include <format>

using namespace matchbench;
using namespace matchbench::test;

namespace {

class AccessGenerator : public Generator {
public:
    explicit AccessGenerator(std::string formatId) : m_formatId(std::move(formatId)) {}

    ConfigFile generateConfig() {
        if (m_formatId == "mosquitto-acl") {
            return {"", generateAclFile()};
        }
        if (m_formatId == "mosquitto-dynsec") {
            return {"", generateDynsecFile()};
        }
        return {"", m_formatId == "nats-config" ? generateNatsConfig() : generateZenohConfig()};
    }

    std::string generateConcreteKey() {
        return generateList(1, 3, getSeparator(), [&] { return pickRandom({"a", "b", "u", "v"}); });
    }

    // Includes reserved, invalid and wildcard keys.
    std::string generateAnyKey() {
        return generateList(1, 4, getSeparator(), [&] {
            return generateIndex(5) > 0
                       ? pickRandom({"a", "b", "u", "v"})
                       : pickRandom({"$SYS", "$share", "$CONTROL", "$MQTT", "_GR_", "@a", "", "*", "**", "+",
                                     "#", ">", "a b", "a?", "\xC3\xA9", "\t"});
        });
    }

    AccessRequest generateRequest() {
        AccessRequest request{.action = static_cast<AccessAction>(generateIndex(3)),
                              .key = generateConcreteKey()};
        if (generateIndex(4) > 0) {
            request.client.username = pickRandom({"u", "u", "v", "unlisted"});
        }
        if (generateIndex(3) > 0) {
            request.client.clientId = "b";
            request.client.interfaceName = pickRandom({"lo", "eth0"});
        }
        if (request.action == AccessAction::Receive && generateIndex(3) == 0) {
            request.subscription = generatePattern();
        }
        if (generateIndex(2) == 0 && m_formatId != "zenoh-config") {
            request.version = *parseBrokerVersion(m_formatId == "nats-config" ? pickRandom({"2.9", "2.15.4"})
                                                                              : pickRandom({"2.0", "2.1"}));
        }
        return request;
    }

private:
    std::string_view getSeparator() const { return m_formatId == "nats-config" ? "." : "/"; }

    std::string generateList(std::size_t minCount, std::size_t maxCount, std::string_view separator,
                             const std::function<std::string()>& generateItem) {
        std::vector<std::string> items(minCount + generateIndex(maxCount - minCount + 1));
        std::ranges::generate(items, generateItem);
        return joinStrings(items, separator);
    }

    std::string generatePattern() {
        const bool isMqtt = m_formatId.starts_with("mosquitto");
        const std::string prefix = generateList(1, 2, getSeparator(), [&] {
            return isMqtt ? pickRandom({"a", "a", "b", "+", "+", "%u", "%c"}) : pickRandom({"a", "b", "*"});
        });
        const std::string_view multiWildcard = m_formatId == "nats-config" ? ">" : "**";
        return generateIndex(2) == 0
                   ? prefix
                   : std::format("{}{}{}", prefix, getSeparator(), isMqtt ? "#" : multiWildcard);
    }

    std::string generateQuotedPatterns(std::size_t minCount) {
        return generateList(minCount, 2, pickRandom({", ", ",\n  "}),
                            [&] { return '"' + generatePattern() + '"'; });
    }

    std::string generateAclFile() {
        return generateList(2, 9, "\n", [&] {
            if (generateIndex(4) == 0) {
                return pickRandom({"user u", "user v"});
            }
            const std::string keyword = pickRandom({"topic ", "topic ", "pattern "});
            const std::string access = pickRandom({"read ", "write ", "readwrite ", "deny "});
            return keyword + access + generatePattern();
        });
    }

    std::string generateDynsecFile() {
        std::string text = R"({"anonymousGroup": "g", "roles": [)";
        for (const std::string_view name : {"r", "s"}) {
            text += std::format(R"({}{{"rolename": "{}", "acls": [)", name == "r" ? "" : ", ", name);
            text += generateList(0, 6, ",", [&] {
                std::string acl =
                    R"({"acltype": ")" + pickRandom({"publishClientSend", "publishClientReceive",
                                                     "subscribePattern", "subscribeLiteral"});
                acl += R"(", "topic": ")" + generatePattern();
                return '\n' + acl + R"(", "allow": )" +
                       pickRandom({"true}", "false}", R"(true, "priority": 2})"});
            });
            text += "]}";
        }
        text +=
            R"(], "groups": [{"groupname": "g", "roles": [{"rolename": "s"}], "clients": [{"username": "u"}]}],
            "clients": [{"username": "u", "encoded_password": "x", "roles": [{"rolename": "r"}]},
                        {"username": "v", "encoded_password": "x"}], "defaultACLAccess": {"subscribe": )";
        text += pickRandom({"true", "false"}) + R"(, "publishClientReceive": )";
        return text + pickRandom({"true", "false"}) + "}}";
    }

    std::string generateNatsConfig() {
        std::string text =
            pickRandom({"", "", "", "mappings {'a.*': 'b.$1', '*.b': a, b: [{dest: a, weight: 50}]}\n"});
        text += "no_auth_user: v\nauthorization { users: [\n";
        for (const std::string_view name : {"u", "v"}) {
            text += std::format("{{user: {}, password: x, permissions: {{\n", name);
            for (const std::string_view action : {"publish", "subscribe"}) {
                text += std::format("{}: {{allow: [{}]\n", action, generateQuotedPatterns(0));
                text += generateIndex(4) == 0 ? std::format("deny: \"{}\"}}\n", generatePattern())
                                              : std::format("deny: [{}]}}\n", generateQuotedPatterns(0));
            }
            text += "}}\n";
        }
        return text + "]}\n";
    }

    std::string generateZenohConfig() {
        std::string text = "{access_control: {enabled: true, default_permission: ";
        text += pickRandom({"'allow'", "'deny'", "'deny'"}) + ", rules: [\n";
        for (const std::string_view id : {"p", "q", "r", "s"}) {
            text += std::format("{{id: '{}', permission: '{}', ", id, pickRandom({"allow", "deny"}));
            text += "messages: " +
                    pickRandom({"['put']", "['declare_subscriber']", "['put', 'declare_subscriber']"});
            text += pickRandom({"", "", ", flows: ['ingress']", ", flows: ['ingress', 'egress']"});
            text += std::format(", key_exprs: [{}]}},\n", generateQuotedPatterns(1));
        }
        text += "], subjects: [{id: 'all'}, {id: 'u', usernames: ['u']}, {id: 'lo', interfaces: ['lo']}], "
                "policies: [";
        text += generateList(1, 4, ",\n", [&] {
            const std::string rules = pickRandom({"'p'", "'q', 'r'", "'p', 'q', 'r', 's'", "'s'"});
            return std::format("{{rules: [{}], subjects: ['{}']}}", rules, pickRandom({"all", "u", "lo"}));
        });
        return text + "]}}";
    }

    std::string m_formatId;
};

std::string describeCase(const ConfigFile& file, const AccessRequest& request) {
    return std::format("{} {} by {} with subscription {} in version {}; config:\n{}", getActionName(request),
                       request.key, request.client.username.value_or("(anonymous)"),
                       request.subscription.value_or("(key)"),
                       request.version.transform(formatBrokerVersion).value_or("(any)"), file.getText());
}

} // namespace

class AccessToolsTest : public QObject {
    Q_OBJECT

    static std::string fetchFormatId() {
        QFETCH_GLOBAL(QString, formatId);
        return formatId.toStdString();
    }

    static std::shared_ptr<const AccessPolicy> loadPolicy(const ConfigFile& file) {
        return loadAccessPolicy(file, fetchFormatId()).value();
    }

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("formatId");
        for (const char* formatId : {"mosquitto-acl", "mosquitto-dynsec", "nats-config", "zenoh-config"}) {
            QTest::newRow(formatId) << QString(formatId);
        }
    }

    void testBulkVerdictsEqualSingleDecisions() {
        AccessGenerator generator(fetchFormatId());
        std::vector<std::string> keys;
        Store store;
        for (int blockIndex = 0; blockIndex < 2; ++blockIndex) {
            std::string text;
            for (int row = 0; row < 60; ++row) {
                text += makeMessage(keys.emplace_back(generator.generateAnyKey()), "1").toJsonLine() + '\n';
            }
            store.append(loadCapture(text).store);
        }
        VerdictCounts counts;
        for (int iteration = 0; iteration < 100; ++iteration) {
            const ConfigFile file = generator.generateConfig();
            const auto policy = loadPolicy(file);
            const AccessRequest prototype = generator.generateRequest();
            std::vector<AccessRequest> requests =
                iteration % 3 == 0 ? makePublishOrReceiveRequests(prototype) : std::vector{prototype};
            const Evaluation evaluation = *evaluate(AccessMatcher(policy, requests), store);
            counts += evaluation.getCounts();
            for (std::size_t row = 0; row < keys.size(); ++row) {
                std::vector<AccessEffect> effects;
                for (AccessRequest& request : requests) {
                    request.key = keys[row];
                    effects.push_back(policy->decideAccess(request).effect);
                }
                const Verdict verdict = evaluation.at(row).verdict();
                VERIFY_THAT((verdict == Verdict::Match) ==
                                    std::ranges::contains(effects, AccessEffect::Allow) &&
                                (verdict == Verdict::NoMatch) ==
                                    (std::ranges::count(effects, AccessEffect::Deny) == std::ssize(effects)),
                            describeCase(file, requests.back()));
            }
        }
        QVERIFY(counts.matchCount > 100 && counts.noMatchCount > 100 && counts.unknownCount > 100);
    }

    void testLintFindingsAgreeWithDecisions() {
        AccessGenerator generator(fetchFormatId());
        std::size_t witnessCount = 0;
        for (int iteration = 0; iteration < 100; ++iteration) {
            const ConfigFile file = generator.generateConfig();
            const auto policy = loadPolicy(file);
            for (const AccessFinding& finding : lintAccessConfig(file, fetchFormatId()).value()) {
                if (!finding.witness) {
                    continue;
                }
                ++witnessCount;
                const bool isGrant = finding.code == "shadowed-grant";
                VERIFY_THAT(policy->decideAccess(*finding.witness).effect ==
                                (isGrant ? AccessEffect::Deny : AccessEffect::Allow),
                            finding.message + describeCase(file, *finding.witness));
                for (int i = 0; finding.code != "bypassed-deny" && i < 100; ++i) {
                    const AccessRequest request = generator.generateRequest();
                    const AccessDecision decision = policy->decideAccess(request);
                    VERIFY_THAT(decision.effect == AccessEffect::Unknown || request.subscription ||
                                    !std::ranges::contains(decision.decidingLines, finding.line),
                                finding.message + describeCase(file, request));
                }
            }
        }
        QVERIFY(witnessCount > 0);
    }

    void testEditAllowsRequestAndReportsSideEffects() {
        AccessGenerator generator(fetchFormatId());
        for (int iteration = 0; iteration < 60; ++iteration) {
            const ConfigFile file = generator.generateConfig();
            const auto policy = loadPolicy(file);
            AccessRequest request = generator.generateRequest();
            request.client = {.username = "u", .clientId = "b", .interfaceName = "lo"};
            request.subscription.reset();
            const auto edit = findAllowingEdit(file, fetchFormatId(), request);
            // No edit is offered for a subject that a mapping renames.
            if (!edit &&
                std::ranges::any_of(policy->getDecisionPatterns(request), [&](const DecisionPattern& entry) {
                    return entry.line.description.starts_with("mapping of") &&
                           entry.pattern.matches(request.key);
                })) {
                continue;
            }
            VERIFY_THAT(edit.has_value() == (policy->decideAccess(request).effect == AccessEffect::Deny),
                        describeCase(file, request));
            if (!edit) {
                continue;
            }
            const auto editedPolicy = loadPolicy({"", edit->fix.edit.applyTo(file.getText())});
            VERIFY_THAT(editedPolicy->decideAccess(request).effect == AccessEffect::Allow,
                        describeCase(file, request));
            for (int i = 0; edit->areSideEffectsComplete && edit->sideEffects.empty() && i < 100; ++i) {
                AccessRequest other = generator.generateRequest();
                other.version = request.version;
                other.client.clientId = "b";
                const bool isSameClient =
                    other.client.username == "u" &&
                    (fetchFormatId() != "zenoh-config" || other.client.interfaceName != "eth0");
                other.key = i % 2 == 0 ? request.key : other.key;
                VERIFY_THAT((other.key == request.key && isSameClient) ||
                                policy->decideAccess(other).effect ==
                                    editedPolicy->decideAccess(other).effect,
                            edit->fix.title + " changes " + describeCase(file, other));
            }
        }
    }
};

QTEST_GUILESS_MAIN(AccessToolsTest)
#include "access_tools_test.moc"
