// matchbench-cli route on mosquitto and Zenoh configs.
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QDir>

using namespace matchbench::test;

class RouteTest : public QObject {
    Q_OBJECT

    static void addColumns() {
        QTest::addColumn<QString>("config");
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<int>("exitCode");
        QTest::addColumn<QString>("names");
        QTest::addColumn<QString>("reason");
    }

    // `arguments` starts with the direction. `reason` is a substring of standard error, or with a leading !,
    // text that is absent from it.
    static void addRow(const char* name, const QString& config, const char* arguments, int exitCode,
                       const char* names, const char* reason) {
        QTest::newRow(name) << config << arguments << exitCode << names << reason;
    }

    static void checkRow() {
        QFETCH(QString, config);
        QFETCH(QString, arguments);
        QFETCH(int, exitCode);
        QFETCH(QString, names);
        QFETCH(QString, reason);
        const TemporaryDirectory directory;
        const ProcessResult result =
            runCli(QStringList{"route", directory.createFile("config", config.toStdString()), "--direction"} +
                   QProcess::splitCommand(arguments));
        VERIFY_THAT(result.exitCode == exitCode, result.standardError);
        COMPARE_TEXT(result.standardOutput, names.isEmpty() ? "" : names.toStdString() + '\n');
        const bool isNegated = reason.startsWith('!');
        VERIFY_THAT(result.standardError.contains(reason.mid(isNegated ? 1 : 0).toStdString()) != isNegated,
                    result.standardError);
        QVERIFY(!result.standardError.contains("hunter2"));
    }

private slots:
    void testBridges_data() {
        addColumns();
        const QString up = "connection up\naddress one.example\nremote_password hunter2\n";
        const QString site = up + "topic meters/# out 1 \"\" site7/\ntopic orders/# in 1 \"\" site7/\n";
        addRow("out adds the remote prefix", site, "out meters/a", 0, "site7/meters/a",
               "config:4: topic meters/#");
        addRow("in removes the remote prefix", site, "in site7/orders/1", 0, "orders/1", "config:5:");
        addRow("in needs the remote prefix", site, "in orders/1", 1, "", "remote prefix");
        addRow("the other direction is named", site, "in meters/a", 1, "", "direction out");
        addRow("topic lines alone are a bridge", "topic alarm/# out\ntopic b/# in 1 \"\" s/\n", "in s/b/1", 0,
               "b/1", "config:2:");
        addRow("no bridge", "listener 1883\n", "out a", 1, "", "no bridge");
        addRow("the default direction is out", up + "topic a", "out a", 0, "a", "topic a out 0");
        addRow("an empty pattern maps one topic", up + "topic \"\" out 0 l/x r/y", "out l/x", 0, "r/y", "");
        addRow("the parent level keeps its name", up + "topic # out 0 l/ r/", "out l", 0, "r/l", "");
        addRow("a prefix in the QoS position is ignored", up + "topic # out l/ r/", "out r/a", 0, "a", "");
        addRow("a prefixed line renames despite a previous one", up + "topic # out\ntopic a/# out 0 \"\" r/",
               "out a/b", 0, "r/a/b", "has a prefix");
        addRow("a wildcard skips $ topics", up + "topic # out", "out $SYS/x", 1, "", "");
        addRow("a reserved name is unknown", up + "topic $SYS/# out", "out $SYS/x", 2, "", "reserved");
        addRow("a shared subscription is unknown", up + "topic $share/g/a in", "in a", 2, "", "shared");
        addRow("a wildcard key is unknown", site, "out meters/#", 2, "", "wildcards");
        addRow("a later out line unsubscribes", up + "topic a in\ntopic a out", "in a", 1, "",
               "unsubscribes");
        addRow("a preceding out line does not", up + "topic a out\ntopic a in", "in a", 0, "a", "");
        addRow("each connection gives a name", site + "connection b\naddress two.example\ntopic # out",
               "out meters/a", 0, "site7/meters/a\nmeters/a", "");
        const QString quoted = up + "topic \"a b/#\" out";
        addRow("2.1 reads quotes", quoted, "out --broker-version 2.1 \"a b/c\"", 0, "a b/c", "");
        addRow("2.0 refuses quotes", quoted, "out \"a b/c\"", 2, "",
               "In mosquitto 2.0: The config is refused");
        const QString similar = up + "topic a out\ntopic a out 0 l/ r/";
        addRow("2.1 skips a similar line", similar, "out --broker-version 2.1 l/a", 1, "", "duplicate");
        addRow("2.0 keeps a similar line", similar, "out --broker-version 2.0.11 l/a", 0, "r/a", "");
        addRow("differing versions are unknown", similar, "out l/a", 2, "", "broker version");
        addRow("an unmodelled version is unknown", site, "out --broker-version 1.6 a", 2, "", "modelled");
        addRow("a bad direction is invalid", up + "topic a sideways", "out a", 2, "", "config:4: invalid");
        addRow("a wildcard prefix is invalid", up + "topic a out 0 +/", "out a", 2, "", "config:4: invalid");
        addRow("a connection needs a topic", up, "out a", 2, "", "config:1: invalid");
        addRow("a topic needs a connection", "listener 1\ntopic a out", "out a", 2, "", "config:2: invalid");
        addRow("try_private prevents an echo", up + "topic # both", "out a", 0, "a", "!loop:");
        const QString echo = up + "try_private false\ntopic # out 0 l/ r/\ntopic # in 0 m/ r/\n";
        addRow("an echo is renamed", echo, "out l/a", 0, "r/a", "came from as \"m/a\"");
        addRow("MQTT 5 prevents an echo", echo + "bridge_protocol_version mqttv50", "out l/a", 0, "r/a",
               "!loop:");
        const QString pair = up + "topic # out\nconnection down\n";
        addRow("two connections loop", pair + "address one.example:1883\ntopic # in", "out a", 0, "a",
               "endlessly");
        addRow("a growing name loops", pair + "address one.example\ntopic # in 0 x/", "out a", 0, "a",
               "after 64 hops");
        addRow("two brokers do not loop", pair + "address two.example\ntopic # in", "out a", 0, "a",
               "!loop:");
        addRow("an ACL file is unknown", "user a\ntopic read in", "out a", 2, "", "only for");
    }

    void testBridges() { checkRow(); }

    void testLinkFilters_data() {
        addColumns();
        const auto downsample = [](const QString& settings, const QString& rules) {
            return "{downsampling: [{" + settings + ", rules: [\n" + rules + "]}]}";
        };
        const QString put = "messages: ['put']";
        const QString slow = "{key_expr: 'a/**', freq: 2},\n";
        const QString none = "{key_expr: 'a/**', freq: 0},\n";
        addRow("a rate names its line", downsample(put, slow), "out a/b", 0, "a/b",
               "Limited to 2 Hz by line 2.");
        addRow("another kind passes", downsample(put, none), "out --message query a/b", 0, "a/b",
               "No downsampling");
        addRow("another flow passes", downsample(put + ", flows: ['ingress']", none), "out a", 0, "a", "");
        addRow("zero drops everything", downsample(put, none), "in a", 1, "", "Dropped entirely by line 2");
        addRow("the last equal rule applies", downsample(put, none + slow), "in a", 0, "a", "by line 3.");
        addRow("a rule precedes its extension", downsample(put, "{key_expr: 'a/**/b', freq: 0},\n" + slow),
               "in a/b", 0, "a/b", "by line 3.");
        addRow("overlapping rates are both named", downsample(put, slow + "{key_expr: '*/b', freq: 0.5}"),
               "in a/b", 0, "a/b", "2 Hz by line 2, or limited to 0.5 Hz by line 3");
        addRow("an overlap with zero is unknown", downsample(put, slow + "{key_expr: '*/b', freq: 0}"),
               "in a/b", 2, "", "one of these");
        addRow("delete selects put", downsample("messages: ['delete']", none), "in a", 1, "",
               "applies to put");
        const QString wireless = downsample(put + ", interfaces: ['wlan0']", none);
        addRow("an absent interface is unknown", wireless, "in a", 2, "", "With interface \"wlan0\"");
        addRow("a listed interface applies", wireless, "in --interface wlan0 a", 1, "", "");
        addRow("another interface passes", wireless, "in --interface eth0 a", 0, "a", "");
        addRow("messages is required", downsample("id: 'x'", none), "in a", 2, "", "config:1: invalid");
        addRow("a wildcard key is unknown", downsample(put, slow), "in a/*", 2, "", "wildcards");
        const QString sizes = "low_pass_filter:\n- {messages: [put], key_exprs: [a/**], size_limit: 900}\n"
                              "- {messages: [put], key_exprs: ['**'], size_limit: 1000}\n";
        addRow("the smallest size applies", sizes, "out a", 0, "a",
               "900 bytes of payload and attachment by line 2");
        addRow("an equal expression replaces a size",
               sizes + "- {messages: [put], key_exprs: [a/**], size_limit: 950}", "out a", 0, "a",
               "950 bytes");
    }

    void testLinkFilters() { checkRow(); }

    void testPlugins_data() {
        addColumns();
        const auto ros = [](const QString& settings) { return "{plugins: {ros2dds: {" + settings + "}}}"; };
        const QString allow = ros(
            "namespace: '/r1', allow: {publishers: ['/fleet/*', '.*/pose', '/x|/y'], action_servers: '/go'},"
            "pub_max_frequencies: ['pos=2', '.*=9']");
        addRow("ros2dds adds its namespace", allow, "out /a/pose", 0, "r1/a/pose",
               "Limited to 2 Hz by line 1");
        addRow("ros2dds entries are anchored", allow, "out /a/pose2", 1, "", "whole name");
        addRow("a star is not a wildcard", allow, "out /fleet/a", 1, "", "allow.publishers");
        addRow("an alternation has one anchor on each side", allow, "out /xyz", 0, "r1/xyz", "");
        addRow("an omitted allow list blocks", allow, "in r1/a/pose", 1, "", "allow.subscribers");
        addRow("in needs the namespace", allow, "in a/pose", 1, "", "prefix");
        addRow("an action uses its own list", allow, "in --message query r1/go/_action/send_goal", 0,
               "/go/_action/send_goal", "action_servers");
        addRow("no plugin is selected", allow, "out --plugin none b", 0, "b", "!ros2dds");
        const QString deny = ros("deny: {service_clients: ['/s']}");
        addRow("an omitted deny list passes", deny, "out /s", 0, "s", "");
        addRow("an outgoing query is a service client", deny, "out --message query /s", 1, "",
               "deny.service_clients");
        addRow("allow with deny is unknown", ros("allow: {}, deny: {}"), "out /s", 2, "", "not both");
        addRow("included settings are unknown", ros("__config__: 'x.json5'"), "out /s", 2, "", "__config__");
        addRow("another plugin is unknown", "{plugins: {dds: {}}}", "out s", 2, "", "not modelled");
        const auto mqtt = [](const QString& settings) { return "{plugins: {mqtt: {" + settings + "}}}"; };
        const QString farm = mqtt("scope: 'home', allow: 'farm/', deny: 'secret$'");
        addRow("mqtt expressions are not anchored", farm, "out my/farm/a", 0, "home/my/farm/a", "");
        addRow("mqtt deny overrides allow", farm, "out farm/secret", 1, "", "deny expression");
        addRow("mqtt removes its scope", farm, "in home/farm/a", 0, "farm/a", "");
        addRow("mqtt tests the subscription", farm, "in --subscription farm/# home/farm/secret", 0,
               "farm/secret", "");
        addRow("a wide subscription is not allowed", farm, "in --subscription # home/farm/a", 1, "",
               "allow expression");
        addRow("an empty level is no key", farm, "out /farm/a", 1, "", "empty level");
        addRow("filters see the translated key",
               "{plugins: {mqtt: {scope: 's'}}, downsampling: [{messages: ['put'], rules: [{key_expr: 's/a', "
               "freq: 0}]}]}",
               "out a", 1, "", "Dropped");
        addRow("common syntax is evaluated", mqtt(R"(allow: '(?i)^(?:A|b){1,2}?[^\\d/]\\.\\w+$')"),
               "out abc.d", 0, "abc.d", "");
        for (const char* pattern :
             {"a++", "[a&&b]", "[[a]]", "(?=a)", "(a)\\\\1", "\\\\<a", "a{,2}", "a)(b", "(a", "(*ACCEPT)"}) {
            addRow(pattern, mqtt(QString("allow: '%1'").arg(pattern)), "out a", 2, "", "regular expression");
        }
        addRow("Unicode classes are unknown", mqtt(R"(allow: '\\w')"), "out é", 2, "", "non-ASCII");
        addRow("backtracking is limited", mqtt("allow: '^(a|aa)+$'"),
               "out aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", 2, "", "steps");
    }

    void testPlugins() { checkRow(); }

    void testJsonNamesIncludedFile() {
        const TemporaryDirectory directory;
        QVERIFY(QDir(directory.path()).mkdir("conf.d"));
        const QString includedPath =
            directory.createFile("conf.d/up.conf", "connection up\naddress a\ntopic a\n");
        const ProcessResult result =
            runCli({"route", directory.createFile("mosquitto.conf", "include_dir conf.d\n"), "--direction",
                    "out", "--json", "a"});
        COMPARE_TEXT(
            result.standardOutput,
            R"({"result":"crosses","direction":"out","key":"a","names":["a"],"findings":[{"kind":"crosses","lines":[{"file":")" +
                includedPath.toStdString() +
                R"(","line":3,"rule":"topic a out 0"}],"why":"The topic leaves through the bridge \"up\" as \"a\"."}]})"
                "\n");
        COMPARE_TEXT(result.standardError, "");
    }
};

QTEST_GUILESS_MAIN(RouteTest)
#include "route_test.moc"
