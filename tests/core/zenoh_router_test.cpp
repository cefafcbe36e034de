// Compares access decisions and link filters with a libzenohc router on 127.0.0.1, on generated configs in
// JSON5 and YAML. The router's own session bypasses both, and is the client's counterpart. Each request has
// its own last chunk, so that previous declarations do not affect it.
#include "core/access/policy_loader.h"
#include "core/routes/route_table.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"
#include "tests/support/zenoh_session.h"

#include <format>
#include <map>
#include <random>
#include <set>

using namespace matchbench;
using namespace matchbench::test;

namespace {

std::string formatYaml(const Literal& value, const std::string& indent) {
    if (value.kind != Kind::Object && value.kind != Kind::Array) {
        return value.text.find_first_of("*@") == 0 ? " '" + value.text + "'\n"
                                                   : ' ' + value.text + " # größe\n";
    }
    std::string text = value.items.empty() ? " []\n" : "\n";
    for (std::size_t i = 0; i < value.items.size(); ++i) {
        text += indent + (value.kind == Kind::Object ? value.items[i++].text + ':' : "-");
        text += formatYaml(value.items[i], indent + "  ");
    }
    return text;
}

// Without QoS, a link has one ordered queue.
JsonObject makeSessionConfig(bool isRouter, quint16 port, const JsonObject& credentials) {
    return JsonObject()
        .add("mode", isRouter ? "router" : "client")
        .add(isRouter ? "listen" : "connect",
             JsonObject().add("endpoints", std::array{std::format("tcp/127.0.0.1:{}", port)}))
        .add("scouting",
             JsonSource{R"({"delay":0,"multicast":{"enabled":false},"gossip":{"enabled":false}})"})
        .add("transport", JsonObject()
                              .add("shared_memory", JsonSource{R"({"enabled":false})"})
                              .add("unicast", JsonSource{R"({"qos":{"enabled":false}})"})
                              .add("auth", JsonObject().add("usrpwd", credentials)));
}

class ZenohConfigGenerator {
public:
    explicit ZenohConfigGenerator(unsigned seed) : m_random(seed) {}

    std::string pickWord(std::string_view words) {
        const std::vector<std::string_view> parts = splitString(words, ' ');
        return std::string(parts[m_random() % parts.size()]);
    }

    std::string generateKey(bool mayHaveWildcards) {
        const std::string prefix = pickWord(mayHaveWildcards ? "a b a/b a/a b/b/a ab @v a/* ** a/** a$*"
                                                             : "a b a/b a/a b/b/a a/a/b ab @v");
        return std::format("{}/n{}", prefix, ++m_keyCount);
    }

    JsonObject generateAccessControl() {
        std::vector<JsonObject> rules;
        for (const char* id : {"1", "2", "r3", "r4", "r5"}) {
            JsonObject rule = JsonObject().add("id", id).add("permission", pickWord("allow deny"));
            rule.add("messages",
                     pickSubset("put delete declare_subscriber query declare_queryable reply "
                                "liveliness_token declare_liveliness_subscriber liveliness_query"));
            rule.add("key_exprs", std::array{generateKeyExpression(), generateKeyExpression()});
            addOptionalList(rule, "flows", "ingress egress");
            rules.push_back(rule);
        }
        std::vector<JsonObject> subjects;
        std::vector<JsonObject> policies;
        for (const char* id : {"s1", "s2"}) {
            JsonObject subject = JsonObject().add("id", id);
            addOptionalList(subject, "usernames", "ann 7");
            addLinkConditions(subject);
            subjects.push_back(subject);
            policies.push_back(
                JsonObject().add("subjects", std::array{id}).add("rules", pickSubset("1 2 r3 r4 r5")));
        }
        return JsonObject()
            .add("enabled", true)
            .add("default_permission", pickWord("allow deny"))
            .add("rules", rules)
            .add("subjects", subjects)
            .add("policies", policies);
    }

    // A frequency drops either everything or nothing, so that no result depends on timing.
    std::vector<JsonObject> generateLinkFilters(bool isDownsampling) {
        std::vector<JsonObject> filters(isDownsampling ? 2 : 4);
        for (JsonObject& filter : filters) {
            filter.add("messages", pickSubset(isDownsampling ? pickWord("put delete push query") + " reply"
                                                             : "put put query"));
            addOptionalList(filter, "flows", "ingress egress");
            addLinkConditions(filter);
            if (!isDownsampling) {
                filter.add("key_exprs", std::array{pickWord("a/** a/** b/** */*")});
                filter.add("size_limit", JsonSource{pickWord("2 10")});
                continue;
            }
            std::vector<JsonObject> rules(3);
            for (JsonObject& rule : rules) {
                rule.add("key_expr", generateKeyExpression());
                rule.add("freq", JsonSource{pickWord("0 1e12")});
            }
            filter.add("rules", rules);
        }
        return filters;
    }

private:
    std::string generateKeyExpression() {
        return pickWord("** ** a/** a/** b/** */* a/*/* a/b/* **/b/* a/**/b/* a$*/* @v/*");
    }

    std::vector<std::string> pickSubset(std::string_view words) {
        std::vector<std::string> subset;
        for (const std::string_view word : splitString(words, ' ')) {
            if (m_random() % 3 != 0) {
                subset.emplace_back(word);
            }
        }
        return subset.empty() ? std::vector{pickWord(words)} : subset;
    }

    void addOptionalList(JsonObject& object, std::string_view name, std::string_view words) {
        if (m_random() % 2 == 0) {
            object.add(name, pickSubset(words));
        }
    }

    void addLinkConditions(JsonObject& object) {
        addOptionalList(object, "interfaces", "lo lo other0");
        addOptionalList(object, "link_protocols", "tcp tcp udp");
    }

    std::mt19937 m_random;
    int m_keyCount = 0;
};

// The messages that must all pass the router for one observable result, as "FLOW KIND" separated by commas.
constexpr auto accessScenarios = std::to_array<std::string_view>({
    "ingress put",
    "ingress delete",
    "ingress query",
    "ingress declare_subscriber",
    "ingress declare_queryable",
    "ingress liveliness_token",
    "egress declare_subscriber",
    "egress declare_queryable",
    "ingress declare_subscriber,egress put",
    "ingress declare_subscriber,egress delete",
    "ingress declare_queryable,egress query",
    "ingress query,egress reply",
    "ingress declare_queryable,egress query,ingress reply",
    "ingress declare_liveliness_subscriber,egress liveliness_token",
    "ingress liveliness_query,egress liveliness_token",
});

class RouterFixture {
public:
    RouterFixture(const JsonObject& settings, bool isYaml, const std::string& username) {
        const quint16 port = findFreePort();
        const QString dictionaryPath = m_directory.createFile("users", "ann:example\n7:example\n");
        std::string text =
            makeSessionConfig(true, port, JsonObject().add("dictionary_file", dictionaryPath.toStdString()))
                .getText();
        text.replace(text.size() - 1, 1, ',' + settings.getText().substr(1));
        if (isYaml) {
            text = formatYaml(readLiteral(text, Syntax::Json).value(), "");
        }
        m_configPath = m_directory.createFile(isYaml ? "router.yaml" : "router.json5", text);
        m_router.emplace(m_configPath);
        m_client.emplace(m_directory.createFile(
            "client.json5",
            makeSessionConfig(false, port, JsonObject().add("user", username).add("password", "example"))
                .getText()));
    }

    ConfigFile readConfig() const { return {m_configPath.toStdString(), readFileContent(m_configPath)}; }

    // Whether the last message of `scenario` arrives. A put has a payload of 5 bytes.
    bool observeScenario(std::string_view scenario, const std::string& key) {
        const std::string_view lastMessage = splitString(scenario, ',').back();
        const std::string_view kind = splitString(lastMessage, ' ').back();
        const bool isIngress = lastMessage.starts_with("ingress");
        ZenohSession& sender = isIngress ? *m_client : *m_router;
        ZenohSession& receiver = isIngress ? *m_router : *m_client;
        if (kind.starts_with("declare_")) {
            const std::string entityName = kind == "declare_subscriber" ? "publisher" : "querier";
            std::ignore =
                entityName == "publisher" ? &sender.declareSubscriber(key) : &sender.declareQueryable(key);
            void* entity = receiver.declareSender(entityName, key);
            m_client->waitForRouter();
            return ZenohSession::hasMatch(entityName, entity);
        }
        const CallbackCounter& counter = sendMessage(kind, scenario, sender, receiver, key);
        m_client->waitForRouter();
        return counter.callCount > 0;
    }

private:
    const CallbackCounter& sendMessage(std::string_view kind, std::string_view scenario, ZenohSession& sender,
                                       ZenohSession& receiver, const std::string& key) {
        if (scenario.contains("liveliness_query")) {
            sender.declareToken(key);
            return receiver.sendLivelinessQuery(key);
        }
        if (kind == "reply") {
            sender.declareQueryable(key);
            m_client->waitForRouter();
            const CallbackCounter& replies = receiver.sendQuery(key);
            m_client->waitForRouter();
            return replies;
        }
        if (kind == "liveliness_token") {
            const CallbackCounter& tokens = receiver.declareLivelinessSubscriber(key);
            m_client->waitForRouter();
            sender.declareToken(key);
            return tokens;
        }
        const CallbackCounter& counter =
            kind == "query" ? receiver.declareQueryable(key) : receiver.declareSubscriber(key);
        m_client->waitForRouter();
        if (kind == "query") {
            sender.sendQuery(key);
        } else if (kind == "put") {
            sender.sendPut(key, "12345");
        } else {
            sender.sendDelete(key);
        }
        return counter;
    }

    TemporaryDirectory m_directory;
    QString m_configPath;
    std::optional<ZenohSession> m_router;
    std::optional<ZenohSession> m_client;
};

} // namespace

#ifdef Q_OS_LINUX
// libzenohc keeps a closed router's tables in reference cycles. Leaks of our own allocations are still
// reported. NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" Q_DECL_EXPORT const char* __lsan_default_suppressions() {
    return "leak:libzenohc";
}
#endif

class ZenohRouterTest : public QObject {
    Q_OBJECT

    static unsigned getSeedCount() {
        return static_cast<unsigned>(std::max(16, qEnvironmentVariableIntValue("ACCESS_SEED_COUNT")));
    }

private slots:
    void initTestCase() {
#ifndef Q_OS_LINUX
        QSKIP("This test requires Linux, whose loopback interface is called lo.");
#endif
        if (const QString error = loadZenohLibrary(); !error.isEmpty()) {
            const QByteArray message =
                ("libzenohc is missing; ./dev test installs it if micromamba is on PATH. " + error).toUtf8();
            QVERIFY2(qEnvironmentVariableIsEmpty("MATCHBENCH_WERROR"), message.constData());
            QSKIP(message.constData());
        }
    }

    void testAccessControl() {
        std::set<std::pair<std::string_view, bool>> observedResults;
        for (unsigned seed = 1; seed <= getSeedCount(); ++seed) {
            ZenohConfigGenerator generator(seed);
            const std::string username = generator.pickWord("ann 7");
            RouterFixture fixture(JsonObject().add("access_control", generator.generateAccessControl()),
                                  seed % 2 == 0, username);
            const ConfigFile file = fixture.readConfig();
            const auto policy = loadAccessPolicy(file, detectAccessFormat(file).value());
            VERIFY_THAT(policy.has_value(), policy ? "" : policy.error().message);
            for (std::size_t i = 0; i < 3 * accessScenarios.size(); ++i) {
                const std::string_view scenario = accessScenarios[i % accessScenarios.size()];
                const std::string key = generator.generateKey(!scenario.contains("liveliness"));
                bool isAllowed = true;
                for (const std::string_view message : splitString(scenario, ',')) {
                    const std::vector<std::string_view> words = splitString(message, ' ');
                    AccessRequest request = makeAccessRequest(words[1], words[0]).value();
                    request.client = {.username = username, .interfaceName = "lo", .linkProtocol = "tcp"};
                    request.key = key;
                    const AccessDecision decision = (*policy)->decideAccess(request);
                    VERIFY_THAT(decision.effect != AccessEffect::Unknown, decision.reason);
                    isAllowed = isAllowed && decision.effect == AccessEffect::Allow;
                }
                VERIFY_THAT(fixture.observeScenario(scenario, key) == isAllowed,
                            std::format("seed {}, user {}, {} on {}: isAllowed is {}. {}", seed, username,
                                        scenario, key, isAllowed, file.getText()));
                observedResults.emplace(scenario, isAllowed);
            }
        }
        QCOMPARE(observedResults.size(), 2 * accessScenarios.size());
    }

    void testLinkFilters() {
        std::map<std::string, int> countsByResult;
        for (unsigned seed = 1; seed <= getSeedCount(); ++seed) {
            ZenohConfigGenerator generator(seed);
            JsonObject settings = JsonObject().add("downsampling", generator.generateLinkFilters(true));
            settings.add("low_pass_filter", generator.generateLinkFilters(false));
            RouterFixture fixture(settings, seed % 2 == 0, "ann");
            const ConfigFile file = fixture.readConfig();
            const auto table = loadRouteTable(file, "zenoh-config");
            VERIFY_THAT(table.has_value(), table ? "" : table.error().message);
            for (int i = 0; i < 40; ++i) {
                const std::string flow = generator.pickWord("ingress egress");
                const RouteRequest request{.direction =
                                               flow == "ingress" ? RouteDirection::In : RouteDirection::Out,
                                           .key = generator.generateKey(false),
                                           .messageKind = generator.pickWord("put put delete query"),
                                           .interfaceName = "lo",
                                           .linkProtocol = "tcp"};
                const RouteDecision decision = (*table)->routeKey(request);
                const bool isTooLarge = request.messageKind == "put" &&
                                        decision.findings.back().reason.starts_with("Limited to 2 bytes");
                ++countsByResult[isTooLarge ? "too large" : std::string(getRouteEffectName(decision.effect))];
                const bool hasArrived =
                    fixture.observeScenario(flow + ' ' + request.messageKind, request.key);
                VERIFY_THAT(decision.effect == RouteEffect::Unknown ||
                                hasArrived == (decision.effect == RouteEffect::Crosses && !isTooLarge),
                            std::format("seed {}, {} {} on {}: hasArrived is {}. {} {}", seed, flow,
                                        request.messageKind, request.key, hasArrived,
                                        decision.findings.back().reason, file.getText()));
            }
        }
        for (const char* result : {"crosses", "blocked", "too large"}) {
            VERIFY_THAT(countsByResult[result] >= 10, result);
        }
    }
};

QTEST_GUILESS_MAIN(ZenohRouterTest)
#include "zenoh_router_test.moc"
