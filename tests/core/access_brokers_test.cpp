// Compares access decisions with a running mosquitto and nats-server on generated configs. Each request uses
// a new connection, and a ping is the barrier after which a message has either arrived or was withheld.
#include "core/access/policy_loader.h"
#include "core/access_analysis/conversion.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QDir>
#include <QRegularExpression>
#include <QTcpSocket>

#include <format>
#include <random>

using namespace matchbench;
using namespace matchbench::test;

namespace {

class BrokerConnection {
public:
    explicit BrokerConnection(const ServerProcess& server) {
        m_socket.connectToHost(QHostAddress::LocalHost, server.getPort().toUShort());
        if (!m_socket.waitForConnected()) {
            qFatal("The broker did not accept a connection.");
        }
    }

    // Returns everything before the PONG, or before the server closes the connection.
    std::string exchangeNats(const std::string& commands) {
        m_socket.write(QByteArray::fromStdString(commands + "PING\r\n"));
        std::string response;
        while (!response.contains("PONG\r\n") && waitForBytes(1)) {
            response += m_socket.readAll().toStdString();
        }
        return response;
    }

    // Returns the type byte and body of the next packet, or "" if the connection is closed. Bodies are under
    // 128 bytes in both directions, so their length is one byte.
    std::string exchangeMqtt(int type, const std::string& body) {
        m_socket.write(QByteArray::fromStdString(
            std::string{static_cast<char>(type), static_cast<char>(body.size())} + body));
        if (!waitForBytes(2)) {
            return {};
        }
        const QByteArray header = m_socket.read(2);
        return waitForBytes(header[1]) ? header[0] + m_socket.read(header[1]).toStdString() : "";
    }

private:
    bool waitForBytes(qint64 byteCount) {
        while (m_socket.bytesAvailable() < byteCount) {
            if (!m_socket.waitForReadyRead()) {
                return false;
            }
        }
        return true;
    }

    QTcpSocket m_socket;
};

std::string encodeMqttString(const std::string& text) {
    return std::string{'\0', static_cast<char>(text.size())} + text;
}

// MQTT 5, because its acknowledgements report a denial.
bool connectMqtt(BrokerConnection& connection, const AccessClient& client) {
    const std::string response = connection.exchangeMqtt(
        0x10, encodeMqttString("MQTT") + std::string{5, client.username ? '\xC2' : '\x02', 0, 0, 0} +
                  encodeMqttString(*client.clientId) +
                  (client.username ? encodeMqttString(*client.username) + encodeMqttString("example") : ""));
    return response.size() > 2 && response[2] == 0;
}

bool publishMqtt(BrokerConnection& connection, const std::string& topic) {
    const std::string response =
        connection.exchangeMqtt(0x32, encodeMqttString(topic) + std::string{0, 1, 0, 'x'});
    return response.size() == 3 || (response.size() > 3 && static_cast<unsigned char>(response[3]) < 0x80);
}

bool observeMosquitto(const ServerProcess& server, const AccessRequest& request) {
    BrokerConnection connection(server);
    if (!connectMqtt(connection, request.client)) {
        return false;
    }
    if (request.action == AccessAction::Publish) {
        return publishMqtt(connection, request.key);
    }
    const std::string response = connection.exchangeMqtt(
        0x82, std::string{0, 1, 0} + encodeMqttString(request.subscription.value_or(request.key)) + '\0');
    if (request.action == AccessAction::Subscribe) {
        return response.ends_with('\0');
    }
    BrokerConnection publisher(server);
    if (!connectMqtt(publisher, {.username = "admin", .clientId = "admin"}) ||
        !publishMqtt(publisher, request.key)) {
        qFatal("The admin user could not publish.");
    }
    return connection.exchangeMqtt(0xC0, "").starts_with('\x30');
}

bool observeNats(const ServerProcess& server, const AccessRequest& request) {
    const auto formatConnect = [](const std::optional<std::string>& username) {
        JsonObject options = JsonObject().add("verbose", false);
        if (username) {
            options.add("user", *username).add("pass", "example");
        }
        return "CONNECT " + options.getText() + "\r\n";
    };
    const std::string publishCommand = "PUB " + request.key + " 0\r\n\r\n";
    BrokerConnection connection(server);
    const std::string response =
        connection.exchangeNats(formatConnect(request.client.username) +
                                (request.action == AccessAction::Publish
                                     ? publishCommand
                                     : "SUB " + request.subscription.value_or(request.key) + " 1\r\n"));
    const bool isAccepted = response.contains("PONG") && !response.contains("-ERR");
    if (!isAccepted || request.action != AccessAction::Receive) {
        return isAccepted;
    }
    BrokerConnection(server).exchangeNats(formatConnect("admin") + publishCommand);
    return connection.exchangeNats("").contains("MSG ");
}

class AccessGenerator {
public:
    AccessGenerator(unsigned seed, bool isNats) : m_random(seed), m_isNats(isNats) {}

    AccessRequest generateRequest() {
        AccessRequest request = makeAccessRequest(pickWord("publish subscribe receive receive"), "").value();
        if (const std::string username = pickWord("a a a b b b c -"); username != "-") {
            request.client.username = username;
        }
        request.client.clientId = pickWord("a a b b a/b c+");
        const std::string filter = generateFilter("a b");
        const std::string subscription =
            m_isNats ? filter + generateQueue("q q.x r") : pickWord("   $share/g/") + filter;
        request.key = request.action == AccessAction::Subscribe ? subscription : generateMatchingKey(filter);
        if (request.action == AccessAction::Receive) {
            request.subscription = subscription;
        }
        return request;
    }

    std::string generateAclFile() {
        std::string text;
        for (int i = 0; i < 14; ++i) {
            const std::string keyword = pickWord("user topic topic topic pattern");
            text += keyword + ' ' +
                    (keyword == "user" ? pickWord("a b") : pickWord("read write readwrite deny ") + ' ');
            text += (keyword == "user" ? "" : generateFilter("a b %u %c")) + '\n';
        }
        return text + "user admin\ntopic #\n";
    }

    std::string generateDynamicSecurity() {
        const auto makeClient = [](std::string_view username) { // The password is "example".
            return JsonObject()
                .add("username", username)
                .add("salt", "ZXhhbXBsZS1zYWx0")
                .add("iterations", 101)
                .add("password",
                     "dnmxe/"
                     "3ZJcLuavOzshvVko2k5m1xzzxRgEbpiiZld40ZoLYcfkOOuVcFzTYLiZHjAvErskpOviepmNPl5yYdGg==");
        };
        std::vector<JsonObject> roles{
            JsonObject()
                .add("rolename", "admin")
                .add("acls", JsonSource{R"([{"acltype":"publishClientSend","topic":"#","allow":true}])"})};
        for (const char* name : {"r3", "r1", "r2"}) {
            std::vector<JsonObject> acls;
            for (const std::string_view type :
                 splitString("subscribeLiteral subscribePattern subscribePattern publishClientSend "
                             "publishClientSend publishClientReceive publishClientReceive",
                             ' ')) {
                acls.push_back(JsonObject()
                                   .add("acltype", type)
                                   .add("topic", generateFilter("a b"))
                                   .add("allow", pickIndex(2) == 0)
                                   .add("priority", pickIndex(2)));
            }
            roles.push_back(JsonObject().add("rolename", name).add("acls", acls));
        }
        std::vector<JsonObject> groups;
        for (const char* name : {"g2", "g1"}) {
            groups.push_back(JsonObject()
                                 .add("groupname", name)
                                 .add("roles", generateReferences("rolename", "r3 r1 r2"))
                                 .add("clients", generateReferences("username", "a b")));
        }
        const std::array clients{makeClient("admin").add("roles", JsonSource{R"([{"rolename":"admin"}])"}),
                                 makeClient("a").add("roles", generateReferences("rolename", "r2 r1 r3")),
                                 makeClient("b").add("roles", generateReferences("rolename", "r2 r1 r3"))};
        JsonObject defaults;
        for (const char* type : {"publishClientSend", "publishClientReceive", "subscribe"}) {
            defaults.add(type, pickIndex(3) != 0);
        }
        return JsonObject()
            .add("roles", roles)
            .add("groups", groups)
            .add("clients", clients)
            .add("anonymousGroup", "g1")
            .add("defaultACLAccess", defaults)
            .getText();
    }

    std::string generateNatsPermissions() {
        std::string text = "{\n";
        for (const std::string_view action : {"publish", "SUB"}) {
            text += std::string(action) + pickWord(": = ") + " {";
            for (const char* list : {"allow", "deny"}) {
                text += std::format("{}: [", list);
                for (std::size_t count = pickIndex(4); count > 0; --count) {
                    text += '"' + generateFilter("a b");
                    text +=
                        (action == "SUB" ? generateQueue("q q.* >") : "") + '"' + pickWord(", \n #comment\n");
                }
                text += "]; ";
            }
            text += "}\n";
        }
        return text + (pickIndex(5) == 0 ? "allow_responses: yes}" : "}");
    }

    // Uses the variable ROLE from role.conf.
    std::string generateNatsConfig() {
        const bool usesAccount = pickIndex(2) == 0;
        std::string text = pickIndex(2) == 0 ? "no_auth_user: b\n" : "";
        text += usesAccount ? "accounts { A {\n" : "authorization {\n";
        text +=
            "include role.conf\ndefault_permissions = $ROLE\nusers = [{user: admin, password: example, "
            "permissions: {}}\n"
            "{user: b, password: example} // Uses the defaults.\n{user: 'a', pass: \"example\", permissions ";
        return text + generateNatsPermissions() + (usesAccount ? "}]}}\n" : "}]}\n");
    }

private:
    std::size_t pickIndex(std::size_t count) { return m_random() % count; }

    // Adjacent spaces in `words` denote an empty word.
    std::string pickWord(std::string_view words) {
        const std::vector<std::string_view> parts = splitString(words, ' ');
        return std::string(parts[pickIndex(parts.size())]);
    }

    std::string generateQueue(std::string_view names) {
        return pickIndex(3) == 0 ? ' ' + pickWord(names) : "";
    }

    std::string generateFilter(const std::string& literals) {
        std::vector<std::string> segments(1 + pickIndex(3));
        for (std::string& segment : segments) {
            segment = pickWord(literals + (m_isNats ? " *" : " +"));
        }
        if (pickIndex(2) == 0) {
            segments.back() = m_isNats ? ">" : "#";
        }
        return joinStrings(segments, m_isNats ? "." : "/");
    }

    std::string generateMatchingKey(std::string_view filter) {
        std::string key;
        for (const char c : filter) {
            if (c == '#' || c == '>') {
                key += pickWord(m_isNats ? "a b a.b" : "a b a/b");
            } else {
                key += c == '+' || c == '*' ? pickWord("a b") : std::string(1, c);
            }
        }
        return key;
    }

    std::vector<JsonObject> generateReferences(std::string_view memberName, std::string_view names) {
        std::vector<JsonObject> references;
        for (const std::string_view name : splitString(names, ' ')) {
            if (pickIndex(3) != 0) {
                references.push_back(JsonObject().add(memberName, name).add("priority", pickIndex(2)));
            }
        }
        return references;
    }

    std::mt19937 m_random;
    bool m_isNats;
};

} // namespace

class AccessBrokersTest : public QObject {
    Q_OBJECT

    static BrokerVersion getInstalledVersion(const QString& program, const QString& option) {
        const QString output = toQString(runProgram(program, {option}).standardOutput);
        return parseBrokerVersion(
                   QRegularExpression("\\d+\\.\\d+\\.\\d+").match(output).captured().toStdString())
            .value();
    }

    static void addSeedRows() {
        QTest::addColumn<unsigned>("seed");
        for (unsigned seed = 1;
             seed <= static_cast<unsigned>(std::max(8, qEnvironmentVariableIntValue("ACCESS_SEED_COUNT")));
             ++seed) {
            QTest::addRow("seed %u", seed) << seed;
        }
    }

    static void compareDecisions(AccessGenerator& generator, const ServerProcess& server,
                                 const QString& configPath, BrokerVersion version) {
        const ConfigFile file(configPath.toStdString(), readFileContent(configPath));
        const std::string_view formatId = detectAccessFormat(file).value();
        const auto policy = loadAccessPolicy(file, formatId);
        VERIFY_THAT(policy.has_value(), policy ? "" : policy.error().message);
        for (int i = 0; i < 100; ++i) {
            AccessRequest request = generator.generateRequest();
            request.version = version;
            const AccessDecision decision = (*policy)->decideAccess(request);
            const bool isAllowed =
                formatId == "nats-config" ? observeNats(server, request) : observeMosquitto(server, request);
            VERIFY_THAT(
                decision.effect == (isAllowed ? AccessEffect::Allow : AccessEffect::Deny),
                std::format("user {}, client id {}, action {}, key {}, subscription {}: decided {}. {}",
                            request.client.username.value_or("-"), *request.client.clientId,
                            static_cast<int>(request.action), request.key, request.subscription.value_or("-"),
                            getEffectName(decision.effect), decision.reason));
        }
    }

    static void compareMosquitto(AccessGenerator& generator, const QString& options,
                                 std::string_view rulesText) {
        const TemporaryDirectory directory;
        const auto server = startMosquitto(directory, "set_tcp_nodelay true\n" + options +
                                                          directory.createFile("rules", rulesText));
        compareDecisions(generator, *server, directory.filePath("mosquitto.conf"),
                         getInstalledVersion("mosquitto", "-h"));
    }

    static QString findDynamicSecurityPlugin() {
        QStringList directories{"/usr/lib", "/usr/lib64", "/usr/local/lib", "/opt/homebrew/lib"};
        for (const QString& name : QDir("/usr/lib").entryList({"*-linux-*"}, QDir::Dirs)) {
            directories.push_back("/usr/lib/" + name);
        }
        for (const QString& directory : directories) {
            if (QString path = directory + "/mosquitto_dynamic_security.so"; QFile::exists(path)) {
                return path;
            }
        }
        return {};
    }

    static std::string convertSampleAcl(const std::string& formatId) {
        const auto policy =
            loadAccessPolicy({"", "topic write open/#\nuser admin\ntopic write a/#\nuser a\ntopic read "
                                  "a/+\ntopic write b/#\ntopic deny b/secret\ntopic write q\"\\\n"},
                             "mosquitto-acl");
        return convertPolicy(**policy, {formatId}).value().text;
    }

    static AccessRequest makeSampleRequest(std::optional<std::string> username, std::string key,
                                           std::optional<std::string> subscription = {}) {
        return {.client = {.username = std::move(username), .clientId = "sample"},
                .action = subscription ? AccessAction::Receive : AccessAction::Publish,
                .key = std::move(key),
                .subscription = std::move(subscription)};
    }

private slots:
    void mosquittoLoadsAConvertedAclFile() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const auto server = startMosquitto(
            directory, "acl_file " + directory.createFile("rules", convertSampleAcl("mosquitto-acl")));
        QVERIFY(observeMosquitto(*server, makeSampleRequest("a", "b/x")));
        QVERIFY(!observeMosquitto(*server, makeSampleRequest("a", "b/secret")));
        QVERIFY(observeMosquitto(*server, makeSampleRequest("a", "a/x", "#")));
        QVERIFY(observeMosquitto(*server, makeSampleRequest({}, "open/x")));
    }

    void mosquittoLoadsConvertedDynamicSecurity() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const auto server = startMosquitto(
            directory, "plugin " + findDynamicSecurityPlugin() + "\nplugin_opt_config_file " +
                           directory.createFile("rules", convertSampleAcl("mosquitto-dynsec")));
        QVERIFY(observeMosquitto(*server, makeSampleRequest({}, "open/x")));
        QVERIFY(!observeMosquitto(*server, makeSampleRequest({}, "b/x")));
        QVERIFY(!observeMosquitto(*server, makeSampleRequest("a", "b/x"))); // It has no credentials yet.
    }

    void natsServerLoadsAConvertedConfig() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const auto startServer = [&](const std::string& config) {
            const quint16 port = findFreePort();
            return std::make_unique<ServerProcess>(
                "nats-server",
                QStringList{"-a", "127.0.0.1", "-p", QString::number(port), "-c",
                            directory.createFile("nats.conf", config), "-l", directory.filePath("log")},
                port);
        };
        const std::string config = convertSampleAcl("nats-config");
        const std::string placeholder = "$2a$11$REPLACE";
        auto server = startServer(config);
        for (const std::string& password : {placeholder, std::string()}) {
            VERIFY_CONTAINS(
                BrokerConnection(*server).exchangeNats(
                    "CONNECT " + JsonObject().add("user", "a").add("pass", password).getText() + "\r\n"),
                "Authorization Violation");
        }
        server = startServer(replaceAll(config, placeholder, "example"));
        QVERIFY(observeNats(*server, makeSampleRequest({}, "open.x")));
        QVERIFY(!observeNats(*server, makeSampleRequest({}, "b.x")));
        QVERIFY(observeNats(*server, makeSampleRequest("a", "b.x")));
        QVERIFY(observeNats(*server, makeSampleRequest("a", "q\"\\")));
        QVERIFY(!observeNats(*server, makeSampleRequest("a", "b.secret")));
        QVERIFY(observeNats(*server, makeSampleRequest("a", "a.x", "a.*")));
        QVERIFY(!observeNats(*server, makeSampleRequest("a", "a.x.y", "a.>")));
    }

    void testMosquittoAclFile_data() { addSeedRows(); }

    void testMosquittoAclFile() {
        SKIP_ON_WINDOWS();
        QFETCH(unsigned, seed);
        AccessGenerator generator(seed, false);
        compareMosquitto(generator, "acl_file ", generator.generateAclFile());
    }

    void testMosquittoDynamicSecurity_data() { addSeedRows(); }

    void testMosquittoDynamicSecurity() {
        SKIP_ON_WINDOWS();
        QFETCH(unsigned, seed);
        const QString pluginPath = findDynamicSecurityPlugin();
        QVERIFY2(!pluginPath.isEmpty(), "mosquitto_dynamic_security.so is not installed.");
        AccessGenerator generator(seed, false);
        compareMosquitto(generator, "plugin " + pluginPath + "\nplugin_opt_config_file ",
                         generator.generateDynamicSecurity());
    }

    void testNatsServer_data() { addSeedRows(); }

    void testNatsServer() {
        SKIP_ON_WINDOWS();
        QFETCH(unsigned, seed);
        AccessGenerator generator(seed, true);
        const TemporaryDirectory directory;
        directory.createFile("role.conf", "ROLE = " + generator.generateNatsPermissions() + '\n');
        const QString path = directory.createFile("nats.conf", generator.generateNatsConfig());
        const quint16 port = findFreePort();
        const ServerProcess server(
            "nats-server",
            {"-a", "127.0.0.1", "-p", QString::number(port), "-c", path, "-l", directory.filePath("log")},
            port);
        compareDecisions(generator, server, path, getInstalledVersion("nats-server", "-v"));
    }
};

QTEST_GUILESS_MAIN(AccessBrokersTest)
#include "access_brokers_test.moc"
