// Compares the decision patterns, the policy diff and the policy conversion with brute force over
// decideAccess() on small generated configs. The sequence depends on MATCHBENCH_SEED.
#include "core/access/client_classes.h"
#include "core/access/policy_loader.h"
#include "core/access_analysis/conversion.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/generator.h"

#include <QElapsedTimer>

#include <format>
#include <map>

using namespace matchbench;
using namespace matchbench::test;

namespace {

struct RuleModel {
    std::size_t ownerIndex = 0; // The user a, the user b, anonymous clients, or a shared section.
    std::size_t kindIndex = 0;
    bool isAllow = false;
    std::string filter;
};

struct ConfigModel {
    std::vector<RuleModel> rules;
    std::array<bool, 4> flags{};
};

std::string formatAclConfig(const ConfigModel& model) {
    std::string text;
    for (const std::size_t ownerIndex : {2, 3, 0, 1}) {
        text += std::array{"user a\n", "user b\n", "", ""}[ownerIndex];
        for (const RuleModel& rule : model.rules) {
            if (rule.ownerIndex == ownerIndex) {
                text += std::format(
                    "{} {} {}\n", ownerIndex == 3 ? "pattern" : "topic",
                    rule.isAllow ? std::array{"read", "write", "readwrite"}[rule.kindIndex % 3] : "deny",
                    rule.filter);
            }
        }
    }
    return text;
}

std::string formatDynsecConfig(const ConfigModel& model) {
    std::array<std::vector<JsonObject>, 4> acls;
    for (const RuleModel& rule : model.rules) {
        acls[rule.ownerIndex].push_back(
            JsonObject()
                .add("acltype", std::array{"publishClientSend", "publishClientReceive", "subscribePattern",
                                           "subscribeLiteral"}[rule.kindIndex])
                .add("topic", rule.filter)
                .add("allow", rule.isAllow));
    }
    return std::format(
        R"({{"defaultACLAccess":{{"publishClientSend":{0},"publishClientReceive":{1},"subscribe":{0}}},
"clients":[{{"username":"a","encoded_password":"x","roles":[{{"rolename":"0"}},{{"rolename":"3"}}]}},
{{"username":"b","encoded_password":"x",{2}"roles":[{{"rolename":"1"}}]}}],
"anonymousGroup":"g","groups":[{{"groupname":"g","roles":[{{"rolename":"2"}},{{"rolename":"3"}}]}}],
"roles":[{{"rolename":"0","acls":{4}}},{{"rolename":"1","acls":{5}}},{{"rolename":"2","acls":{6}}},
{{"rolename":"3","allowwildcardsubs":{3},"acls":{7}}}]}})",
        model.flags[0], model.flags[1], model.flags[2] ? R"("clientid":"b",)" : "", model.flags[3],
        formatJson(acls[0]), formatJson(acls[1]), formatJson(acls[2]), formatJson(acls[3]));
}

std::string formatNatsConfig(const ConfigModel& model) {
    std::string text = "authorization { users: [\n";
    for (const std::size_t userIndex : {0, 1}) {
        std::array<std::vector<std::string>, 4> lists;
        for (const RuleModel& rule : model.rules) {
            if (rule.ownerIndex % 2 == userIndex) {
                lists[(rule.kindIndex == 0 ? 0 : 2) + (rule.isAllow ? 0 : 1)].push_back(rule.filter);
            }
        }
        text += std::format("{{user: {}, password: x, permissions: {{publish: {{allow: {}, deny: {}}}, "
                            "subscribe: {{allow: {}, deny: {}}}}}}}\n",
                            userIndex == 0 ? "a" : "b", formatJson(lists[0]), formatJson(lists[1]),
                            formatJson(lists[2]), formatJson(lists[3]));
    }
    return text + "]}\n" + (model.flags[0] ? "no_auth_user: b\n" : "");
}

std::string formatZenohConfig(const ConfigModel& model) {
    std::vector<JsonObject> rules;
    std::vector<JsonObject> policies;
    for (const RuleModel& rule : model.rules) {
        const std::string id = std::to_string(rules.size());
        rules.push_back(JsonObject()
                            .add("id", id)
                            .add("permission", rule.isAllow ? "allow" : "deny")
                            .add("key_exprs", std::array{rule.filter})
                            .add("messages", JsonSource{std::array{R"(["put"])", R"(["declare_subscriber"])",
                                                                   R"(["put","declare_subscriber"])",
                                                                   R"(["put","query"])"}[rule.kindIndex]}));
        policies.push_back(JsonObject()
                               .add("rules", std::array{id})
                               .add("subjects", std::array{std::to_string(rule.ownerIndex)}));
    }
    return std::format(R"({{access_control:{{enabled:true,default_permission:"{}",rules:{},policies:{},
subjects:[{{id:"0",usernames:["a"]}},{{id:"1",usernames:["a","b"]}},{{id:"2",{}}},{{id:"3",usernames:["b"],interfaces:["lo"]}}]}}}})",
                       model.flags[0] ? "allow" : "deny", formatJson(rules), formatJson(policies),
                       model.flags[1] ? "" : R"(usernames:["b"])");
}

std::unique_ptr<AccessPolicy> loadPolicyText(std::string_view formatId, const std::string& text) {
    auto policy = loadAccessPolicy({"", text}, formatId);
    return policy && (*policy)->getKeyDialect() != nullptr ? std::move(*policy) : nullptr;
}

// Every sequence of one to `maxLength` of `tokens`.
std::vector<std::string> enumerateTexts(const std::vector<std::string>& tokens, char separator,
                                        int maxLength) {
    std::vector<std::string> texts = tokens;
    for (std::size_t begin = 0; maxLength > 1; --maxLength) {
        for (const std::size_t end = texts.size(); begin < end; ++begin) {
            for (const std::string& token : tokens) {
                texts.push_back(texts[begin] + separator + token);
            }
        }
    }
    return texts;
}

std::string describeRequest(const AccessRequest& request) {
    return std::format("user {} id {} {} {} key '{}' subscription '{}' version {}",
                       request.client.username.value_or("-"), request.client.clientId.value_or("-"),
                       getActionName(request), request.flow, request.key, request.subscription.value_or("-"),
                       request.version ? formatBrokerVersion(*request.version) : "-");
}

class PolicyFixture {
public:
    explicit PolicyFixture(std::string formatId)
        : m_formatId(std::move(formatId)), m_isNats(m_formatId == "nats-config"),
          m_isZenoh(m_formatId == "zenoh-config") {}

    ConfigModel generateModel() {
        ConfigModel model;
        std::ranges::generate(model.flags, [this] { return m_generator.generateIndex(2) == 0; });
        model.rules.resize(1 + m_generator.generateIndex(8));
        std::ranges::generate(model.rules, [this] { return generateRule(); });
        return model;
    }

    ConfigModel mutateModel(ConfigModel model) {
        RuleModel& rule = model.rules[m_generator.generateIndex(model.rules.size())];
        switch (m_generator.generateIndex(6)) {
        case 0: rule.isAllow = !rule.isAllow; break;
        case 1: std::ranges::reverse(model.rules); break;
        case 2: rule.filter = generateFilter(rule); break;
        case 3: model.flags[m_generator.generateIndex(4)] ^= true; break;
        default: {
            RuleModel sibling = rule;
            sibling.isAllow = m_generator.generateIndex(2) == 0;
            sibling.filter = generateFilter(sibling);
            model.rules.push_back(std::move(sibling));
        }
        }
        return model;
    }

    std::string formatConfig(const ConfigModel& model) const {
        if (m_isNats || m_isZenoh) {
            return m_isNats ? formatNatsConfig(model) : formatZenohConfig(model);
        }
        return m_formatId == "mosquitto-acl" ? formatAclConfig(model) : formatDynsecConfig(model);
    }

    std::vector<std::string> enumerateKeys() const {
        const char separator = m_isNats ? '.' : '/';
        std::vector<std::string> keys = enumerateTexts({"a", "b", "z"}, separator, 3);
        std::vector<std::string> specialTokens{"a", "$SYS", "$z", "$CONTROL", "", "xa"};
        if (m_isNats || m_isZenoh) {
            specialTokens = m_isNats ? std::vector<std::string>{"a", "_GR_", "$NRG"}
                                     : std::vector<std::string>{"a", "ab", "zb", "@a", "@z"};
        }
        std::ranges::copy(enumerateTexts(specialTokens, separator, 2), std::back_inserter(keys));
        removeDuplicates(keys);
        std::erase(keys, "");
        return keys;
    }

    // The subscriptions that result from replacing segments of `key` with wildcards, and `key` itself.
    std::vector<std::string> enumerateSubscriptions(const std::string& key) const {
        const char separator = m_isNats ? '.' : '/';
        const std::string singleWildcard = m_isNats || m_isZenoh ? "*" : "+";
        const std::string multiWildcard = m_isZenoh ? "**" : std::string(m_isNats ? ">" : "#");
        std::vector<std::string> subscriptions;
        std::vector<std::string> prefixes{""};
        for (const std::string_view segment : splitString(key, separator)) {
            std::vector<std::string> nextPrefixes;
            for (const std::string& prefix : prefixes) {
                subscriptions.push_back(prefix + multiWildcard);
                nextPrefixes.push_back(prefix + std::string(segment) + separator);
                nextPrefixes.push_back(prefix + singleWildcard + separator);
            }
            prefixes = std::move(nextPrefixes);
        }
        for (const std::string& prefix : prefixes) {
            subscriptions.push_back(prefix.substr(0, prefix.size() - 1));
        }
        if (m_isNats) {
            subscriptions.insert(subscriptions.end(), {key + " q", key + " r", "> q", "> r"});
        } else {
            subscriptions.push_back(m_isZenoh ? "**/" + key : "$share/g/" + key);
            subscriptions.push_back(key + '/' + multiWildcard);
        }
        return subscriptions;
    }

    // A request without a key, for the user a or b, an unlisted user or an anonymous client.
    AccessRequest generateRequest(const AccessPolicy& policy) {
        const std::vector<AccessOperation> operations = policy.getOperations();
        AccessRequest request = makeAccessRequest(
            operations[m_generator.generateIndex(m_generator.generateIndex(8) == 0 ? operations.size() : 3)],
            {});
        if (const std::string username = m_generator.pickRandom({"a", "a", "b", "z", ""});
            !username.empty()) {
            request.client.username = username;
        }
        request.client.clientId = m_generator.pickRandom({"a", "b", "b", "z", "a/b", "$z", "c+"});
        request.client.interfaceName = m_generator.pickRandom({"lo", "eth9"});
        return request;
    }

    Generator& getGenerator() { return m_generator; }

private:
    RuleModel generateRule() {
        RuleModel rule{m_generator.generateIndex(4), m_generator.generateIndex(4),
                       m_generator.generateIndex(3) != 0};
        rule.filter = generateFilter(rule);
        return rule;
    }

    std::string generateFilter(const RuleModel& rule) {
        std::vector<std::string> segments(m_generator.generateIndex(3));
        for (std::string& segment : segments) {
            if (m_isNats) {
                segment = m_generator.pickRandom({"a", "a", "b", "*", "*", "$z"});
            } else if (m_isZenoh) {
                segment = m_generator.pickRandom({"a", "a", "b", "*", "*", "**", "@a", "a$*", "$*b"});
            } else if (rule.ownerIndex == 3 && m_generator.generateIndex(3) == 0) {
                segment = m_generator.pickRandom({"%u", "%c", "%c", "x%c"});
            } else {
                segment = m_generator.pickRandom({"a", "a", "a", "b", "b", "+", "+", "+", "$SYS", ""});
            }
        }
        if (segments.empty() || m_generator.generateIndex(2) == 0) {
            segments.emplace_back(m_isZenoh ? "**" : std::string(m_isNats ? ">" : "#"));
        }
        const bool hasQueue = m_isNats && rule.kindIndex == 3;
        return joinStrings(segments, m_isNats ? "." : "/") +
               (hasQueue ? m_generator.pickRandom({" q", " *"}) : "");
    }

    std::string m_formatId;
    bool m_isNats;
    bool m_isZenoh;
    Generator m_generator;
};

int getIterationCount(int defaultCount) {
    return defaultCount * std::max(1, qEnvironmentVariableIntValue("MATCHBENCH_ACCESS_SCALE"));
}

} // namespace

class AccessProofsTest : public QObject {
    Q_OBJECT

    static std::string fetchFormatId() {
        QFETCH_GLOBAL(QString, formatId);
        return formatId.toStdString();
    }

    // Returns a request that brute force finds to differ and that `diff` does not account for.
    static std::optional<AccessRequest>
    findUnreportedDifference(PolicyFixture& fixture, const AccessPolicy& oldPolicy,
                             const AccessPolicy& newPolicy, const PolicyDiff& diff,
                             const std::optional<BrokerVersion>& version) {
        const auto isUnreported = [&](const AccessRequest& request) {
            const AccessEffect oldEffect = oldPolicy.decideAccess(request).effect;
            const AccessEffect newEffect = newPolicy.decideAccess(request).effect;
            return oldEffect != newEffect && oldEffect != AccessEffect::Unknown &&
                   newEffect != AccessEffect::Unknown &&
                   std::ranges::none_of(diff.differences, [&](const AccessDifference& difference) {
                       const AccessRequest& witness = difference.request;
                       const bool isSameUser =
                           witness.client.username == request.client.username ||
                           (request.client.username == "z" && witness.client.username &&
                            witness.client.username != "a" && witness.client.username != "b");
                       return isSameUser && witness.action == request.action &&
                              witness.messageKind == request.messageKind && witness.flow == request.flow &&
                              difference.newDecision.effect == newEffect;
                   });
        };
        const std::vector<std::string> keys = fixture.enumerateKeys();
        for (int i = 0; i < 12; ++i) {
            AccessRequest request = fixture.generateRequest(oldPolicy);
            request.version = version;
            for (const std::string& key : keys) {
                const std::vector<std::string> subscriptions = fixture.enumerateSubscriptions(key);
                const std::string& subscription =
                    subscriptions[fixture.getGenerator().generateIndex(subscriptions.size())];
                request.key = request.action == AccessAction::Subscribe ? subscription : key;
                request.subscription =
                    request.action == AccessAction::Receive ? std::optional(subscription) : std::nullopt;
                if (isUnreported(request)) {
                    return request;
                }
            }
        }
        return std::nullopt;
    }

    static bool canAccessKey(const PolicyFixture& fixture, const AccessPolicy& policy,
                             AccessRequest request) {
        const std::vector<std::string> subscriptions = request.action == AccessAction::Receive
                                                           ? fixture.enumerateSubscriptions(request.key)
                                                           : std::vector{request.key};
        return std::ranges::any_of(subscriptions, [&](const std::string& subscription) {
            request.subscription = subscription;
            return policy.decideAccess(request).effect == AccessEffect::Allow;
        });
    }

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("formatId");
        for (const std::string_view formatId : policyConversionFormatIds) {
            QTest::newRow(std::string(formatId).c_str()) << toQString(formatId);
        }
    }

    void keysThatMatchTheSamePatternsHaveTheSameEffect() {
        PolicyFixture fixture(fetchFormatId());
        Generator& generator = fixture.getGenerator();
        const std::vector<std::string> keys = fixture.enumerateKeys();
        for (int i = 0; i < getIterationCount(150); ++i) {
            const std::string text = fixture.formatConfig(fixture.generateModel());
            const auto policy = loadPolicyText(fetchFormatId(), text);
            if (!policy) {
                continue;
            }
            AccessRequest request = fixture.generateRequest(*policy);
            if (generator.generateIndex(2) == 0) {
                request.client.clientId = request.client.interfaceName = std::nullopt;
            }
            if (const auto versions = policy->getDistinctVersions({}).value();
                generator.generateIndex(2) == 0) {
                request.version = versions[generator.generateIndex(versions.size())];
            }
            if (request.action == AccessAction::Receive && generator.generateIndex(2) == 0) {
                const auto subscriptions =
                    fixture.enumerateSubscriptions(keys[generator.generateIndex(keys.size())]);
                request.subscription = subscriptions[generator.generateIndex(subscriptions.size())];
            }
            const std::vector<DecisionPattern> patterns = policy->getDecisionPatterns(request);
            std::map<std::string, AccessEffect> effectsByMatches;
            for (const std::string& key : keys) {
                QVERIFY(policy->isConcreteKey(key));
                request.key = key;
                std::string matches;
                for (const DecisionPattern& pattern : patterns) {
                    matches += pattern.pattern.matches(key) ? '1' : '0';
                }
                const AccessEffect effect = policy->decideAccess(request).effect;
                VERIFY_THAT(effectsByMatches.emplace(matches, effect).first->second == effect,
                            describeRequest(request) + '\n' + text);
            }
        }
    }

    void diffReportsEveryDifferenceThatBruteForceFinds() {
        PolicyFixture fixture(fetchFormatId());
        std::map<PolicyRelation, int> relationCounts;
        for (int i = 0; i < getIterationCount(60); ++i) {
            const ConfigModel model = fixture.generateModel();
            const std::string oldText = fixture.formatConfig(model);
            const std::string newText =
                fixture.formatConfig(i % 4 == 0 ? fixture.generateModel() : fixture.mutateModel(model));
            const auto oldPolicy = loadPolicyText(fetchFormatId(), oldText);
            const auto newPolicy = loadPolicyText(fetchFormatId(), newText);
            if (!oldPolicy || !newPolicy) {
                continue;
            }
            const auto versions = oldPolicy->getDistinctVersions({}).value();
            const std::size_t versionIndex = fixture.getGenerator().generateIndex(versions.size() + 1);
            const auto version =
                versionIndex < versions.size() ? std::optional(versions[versionIndex]) : std::nullopt;
            const PolicyDiff diff = diffPolicies(*oldPolicy, *newPolicy, {version});
            const std::string reasons = joinStrings(diff.unknownReasons, "\n");
            const std::string context = std::format("\n{}\n-----\n{}\n{}", oldText, newText, reasons);
            ++relationCounts[diff.relation];
            VERIFY_THAT(!reasons.contains("did not confirm") && !reasons.contains("budget"), context);
            VERIFY_THAT(diffPolicies(*oldPolicy, *oldPolicy).relation == PolicyRelation::Equal, context);
            for (const AccessDifference& difference : diff.differences) {
                QCOMPARE(oldPolicy->decideAccess(difference.request).effect, difference.oldDecision.effect);
                QCOMPARE(newPolicy->decideAccess(difference.request).effect, difference.newDecision.effect);
            }
            // Equality without a version is a claim about each version.
            const auto checkedVersion =
                diff.relation == PolicyRelation::Equal ? versions[versionIndex % versions.size()] : version;
            const auto request = findUnreportedDifference(fixture, *oldPolicy, *newPolicy, diff,
                                                          version ? version : checkedVersion);
            VERIFY_THAT(!request || !diff.unknownReasons.empty(),
                        (request ? describeRequest(*request) : "") + context);
        }
        qInfo("equal %d, different %d, unknown %d", relationCounts[PolicyRelation::Equal],
              relationCounts[PolicyRelation::Different], relationCounts[PolicyRelation::Unknown]);
        QVERIFY(relationCounts[PolicyRelation::Equal] > relationCounts[PolicyRelation::Unknown]);
        QVERIFY(relationCounts[PolicyRelation::Different] > 4 * relationCounts[PolicyRelation::Unknown]);
    }

    void conversionGrantsNoMoreAndListsWhatItGrantsLess() {
        PolicyFixture fixture(fetchFormatId());
        std::map<std::string, PolicyFixture> targetFixtures;
        int convertedCount = 0;
        for (int i = 0; i < getIterationCount(32); ++i) {
            const std::string text = fixture.formatConfig(fixture.generateModel());
            const auto source = loadPolicyText(fetchFormatId(), text);
            const std::string targetId(policyConversionFormatIds[static_cast<std::size_t>(i) % 4]);
            const auto conversion =
                source ? convertPolicy(*source, {targetId}) : std::unexpected("would grant more");
            if (!conversion) {
                VERIFY_CONTAINS(conversion.error(), "would grant more");
                continue;
            }
            ++convertedCount;
            const auto target = loadPolicyText(targetId, conversion->text);
            QVERIFY(target);
            const PolicyFixture& targetFixture = targetFixtures.try_emplace(targetId, targetId).first->second;
            const std::string context = std::format("\n{}\n-----\n{}", text, conversion->text);
            const std::string sourceSeparator(1, source->getKeyDialect()->keySyntax->separator);
            const std::string targetSeparator(1, target->getKeyDialect()->keySyntax->separator);
            const auto sourceVersions = source->getDistinctVersions({}).value();
            const auto targetVersions = target->getDistinctVersions({}).value();
            for (const LostAccess& loss : conversion->losses) {
                VERIFY_THAT(loss.sourceDecision.effect != AccessEffect::Deny,
                            describeRequest(loss.sourceRequest) + context);
                const AccessRequest request{.client = loss.sourceRequest.client,
                                            .action = loss.sourceRequest.action,
                                            .key = loss.targetKey.value_or("")};
                VERIFY_THAT(target->decideAccess(request).effect != AccessEffect::Allow,
                            describeRequest(request) + context);
            }
            for (int j = 0; j < 4; ++j) {
                AccessRequest request = fixture.generateRequest(*source);
                request.action = j % 2 == 0 ? AccessAction::Publish : AccessAction::Receive;
                request.client.clientId = replaceAll(*request.client.clientId, "+", "");
                request.version = sourceVersions[fixture.getGenerator().generateIndex(sourceVersions.size())];
                AccessRequest targetRequest = request;
                targetRequest.version =
                    targetVersions[fixture.getGenerator().generateIndex(targetVersions.size())];
                const bool hasLoss = std::ranges::any_of(conversion->losses, [&](const LostAccess& loss) {
                    const auto& username = loss.sourceRequest.client.username;
                    return (username == "unlisted1" ? "z" : username) == request.client.username &&
                           loss.sourceRequest.action == request.action;
                });
                for (const std::string& key : fixture.enumerateKeys()) {
                    request.key = key;
                    targetRequest.key = replaceAll(key, sourceSeparator, targetSeparator);
                    if (!target->isConcreteKey(targetRequest.key) || key.starts_with("$NRG")) {
                        continue;
                    }
                    if (canAccessKey(targetFixture, *target, targetRequest)) {
                        VERIFY_THAT(source->decideAccess(request).effect == AccessEffect::Allow ||
                                        canAccessKey(fixture, *source, request),
                                    "more: " + describeRequest(request) + context);
                    } else {
                        VERIFY_THAT(hasLoss || source->decideAccess(request).effect != AccessEffect::Allow,
                                    "less: " + describeRequest(request) + context);
                    }
                }
            }
        }
        qInfo("converted %d", convertedCount);
        QVERIFY(convertedCount > 0);
    }

    void describesClientsAndEntries() {
        const PolicyFixture fixture(fetchFormatId());
        const auto policy = loadPolicyText(fetchFormatId(), fixture.formatConfig({{{0, 0, false, "a"}}}));
        const std::vector<PermissionEntry> entries = policy->getPermissionEntries();
        QCOMPARE(entries.size(), 1);
        COMPARE_TEXT(entries[0].filter, "a");
        QCOMPARE(entries[0].effect, AccessEffect::Deny);
        QCOMPARE(entries[0].operations.front().action, AccessAction::Publish);
        COMPARE_TEXT(joinStrings(entries[0].scope->usernames, " "), "a");
        const std::vector<ClientClass> classes = enumerateClientClasses(*policy).value();
        COMPARE_TEXT(classes.front().description, "user \"a\"");
        QVERIFY(std::ranges::contains(classes, ClientClass::Kind::Anonymous, &ClientClass::kind));
        QCOMPARE(classes.back().kind, ClientClass::Kind::Unlisted);
    }

    void diffOfThousandRulesIsWithinItsBudget() {
        const PolicyFixture fixture(fetchFormatId());
        const bool isNats = fetchFormatId() == "nats-config";
        const std::string wildcard = fetchFormatId().starts_with("mosquitto") ? "+" : "*";
        ConfigModel model;
        for (std::size_t i = 0; i < 1000; ++i) {
            const std::string filter =
                std::format("site{}/{}/sensor{}", i % 100, i % 3 == 0 ? wildcard : "line", i);
            model.rules.push_back({0, i % 3, i % 7 != 0, isNats ? replaceAll(filter, "/", ".") : filter});
        }
        const auto oldPolicy = loadPolicyText(fetchFormatId(), fixture.formatConfig(model));
        for (std::size_t i = 0; i < 1000; i += 50) {
            model.rules[i].isAllow = !model.rules[i].isAllow;
        }
        const auto newPolicy = loadPolicyText(fetchFormatId(), fixture.formatConfig(model));
        QElapsedTimer timer;
        timer.start();
        const PolicyDiff diff = diffPolicies(*oldPolicy, *newPolicy, {.maxWorkUnits = 20'000'000});
        qInfo("%zu differences in %lld ms", diff.differences.size(), timer.elapsed());
        QCOMPARE(diff.relation, PolicyRelation::Different);
        COMPARE_TEXT(joinStrings(diff.unknownReasons, " "), "");

        QCOMPARE(diffPolicies(*oldPolicy, *oldPolicy, {.maxWorkUnits = 100}).relation,
                 PolicyRelation::Unknown);
        std::stop_source stopSource;
        stopSource.request_stop();
        QCOMPARE(diffPolicies(*oldPolicy, *oldPolicy, {}, stopSource.get_token()).relation,
                 PolicyRelation::Unknown);
    }
};

QTEST_GUILESS_MAIN(AccessProofsTest)
#include "access_proofs_test.moc"
