#include "core/explain/explanation.h"
#include "core/match/rule_set.h"
#include "core/messages/credentials.h"
#include "core/messages/logs/log_format.h"
#include "core/messages/logs/pattern_proposal.h"
#include "core/messages/stream.h"
#include "core/text/literal.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"

#include <algorithm>

using namespace matchbench;
using namespace matchbench::test;

class LogsTest : public QObject {
    Q_OBJECT

    // Formats each message as "key|payload", with "?" for an omitted part, or as "!lineNumber" if it is
    // malformed.
    static std::string summarizeCapture(const Capture& capture) {
        std::vector<std::string> parts;
        for (std::size_t row = 0; row < capture.store.size(); ++row) {
            const Message message = capture.store.getMessage(row);
            const std::string payload =
                message.payloadKind == PayloadKind::Json ? minifyJson(message.payload) : message.payload;
            parts.push_back(message.errorScope != ParseErrorScope::None
                                ? '!' + std::to_string(capture.store.getLineNumber(row))
                                : message.key.value_or(message.omittedPart == OmittedPart::Key ? "?" : "-") +
                                      '|' + (message.omittedPart == OmittedPart::Payload ? "?" : payload));
        }
        return joinStrings(parts, " ; ");
    }

    static std::string formatJsonLines(const Capture& capture) {
        std::vector<std::string> lines(capture.store.size());
        for (std::size_t row = 0; row < lines.size(); ++row) {
            lines[row] = capture.store.getMessage(row).toJsonLine();
        }
        return joinStrings(lines, "\n");
    }

    // Simulates a pipe that delivers three bytes at a time.
    static Capture readFromSlowPipe(const std::string& text, const FormatOptions& options) {
        const Input input = makeMemoryInput(QByteArray::fromStdString(text));
        return loadCapture([&](std::span<char> buffer) { return input(buffer.first(3)); }, options);
    }

    // Returns the initial of each verdict, after checking that every evaluator agrees on it.
    static std::string computeVerdictInitials(const Rule& rule, const Store& store) {
        const Evaluation evaluation = *evaluate(rule, store);
        const RuleSet ruleSet({std::make_shared<const Rule>(rule)});
        const Evaluation setEvaluation = *evaluate(ruleSet, store);
        std::string initials;
        for (std::size_t row = 0; row < store.size(); ++row) {
            const Verdict verdict = evaluation.at(row).verdict();
            const bool isUnanimous = verdict == setEvaluation.at(row).verdict() &&
                                     verdict == explainVerdict(rule, store.getMessage(row)).verdict;
            initials += isUnanimous ? nameOf(verdict)[0] : '!';
        }
        return countVerdictsByRule(ruleSet, setEvaluation)[0] == evaluation.getCounts() ? initials
                                                                                        : "counts differ";
    }

private slots:
    void testRecordedLog_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("expected");
        for (const std::string& line : splitIntoLines(readFileContent(getDataPath("logs/expected.jsonl")))) {
            const Literal entry = readLiteral(line, Syntax::Json).value();
            const std::string file = entry.findMember("file")->text;
            std::vector<std::string> parts;
            for (const Literal& message : entry.findMember("messages")->items) {
                const Literal& key = *message.findMember("key");
                const Literal& payload = *message.findMember("payload");
                const std::string missingKey = file.contains("no-v") ? "?" : "-";
                parts.push_back((key.kind == Kind::Null ? missingKey : key.text) + '|' +
                                (payload.kind == Kind::Null ? "?" : payload.text));
            }
            QTest::newRow(file.c_str()) << toQString(file) << toQString(joinStrings(parts, " ; "));
        }
    }

    void testRecordedLog() {
        QFETCH(QString, file);
        QFETCH(QString, expected);
        const std::string text = readFileContent(getDataPath("logs/" + file));
        const Capture capture = loadCapture(text);
        QCOMPARE(toQString(summarizeCapture(capture)), expected);
        QCOMPARE(toQString(summarizeCapture(loadCapture(text, {capture.detectedFormat.format}))), expected);
        COMPARE_TEXT(formatJsonLines(loadCapture(formatJsonLines(capture))), formatJsonLines(capture));
        if (file.endsWith(".gz")) {
            return;
        }
        const auto addPrefix = [&](const std::string& prefix) {
            return prefix +
                   replaceAll(std::string_view(text).substr(0, text.size() - 1), "\n", '\n' + prefix) + '\n';
        };
        for (const std::string& variant :
             {replaceAll(text, "\n", "\r\n"), text.substr(0, text.size() - 1), addPrefix("app-1  | "),
              addPrefix("\x1b[36mapp-1  | \x1b[0m"), addPrefix("Jan 06 10:00:01 edge app[812]: "),
              addPrefix("[pod/app-7d9f/main] 2027-01-06T10:00:01.123456789Z ")}) {
            VERIFY_THAT(toQString(summarizeCapture(loadCapture(variant))) == expected,
                        variant + " gave " + summarizeCapture(loadCapture(variant)));
        }
    }

    void testSamplesOfEachLogFormat() {
        for (const LogFormat& format : getLogFormats()) {
            QVERIFY(!format.samples.empty());
            for (const auto& [text, expectedJsonLine] : format.samples) {
                const Capture capture = loadCapture(std::string(text) + '\n');
                COMPARE_TEXT(formatJsonLines(capture), expectedJsonLine);
                COMPARE_TEXT(capture.detectedFormat.format, format.id);
                COMPARE_TEXT(formatJsonLines(readFromSlowPipe(std::string(text), {std::string(format.id)})),
                             expectedJsonLine);
            }
        }
    }

    void testParsing_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("expected");
        const auto addRow = [](const char* rowName, const QByteArray& text, const char* expected) {
            QTest::newRow(rowName) << text << expected;
        };
        addRow("continuation lines are not keys", "f/log error at boot\n  at main.c\nretrying now\nf/b {}\n",
               "f/log|error at boot ; !2 ; !3 ; f/b|{}");
        addRow("a flat key after a complete payload is a key", "a/b on\ndoor open\nc/d 1\n",
               "a/b|on ; door|open ; c/d|1");
        addRow("a space before a separator is inside the key", "z/Hall Motion/availability online\nz/a 1\n",
               "z/Hall Motion/availability|online ; z/a|1");
        addRow("a label before JSON is payload", "a/log error: {\"x\":1}\n", "a/log|error: {\"x\":1}");
        addRow("log text among messages is not a key", "a/b {}\nReceived on c/d {}\ne/f {}\n",
               "a/b|{} ; !2 ; e/f|{}");
        addRow("an interrupt before a message", "a/b 1\n^Ca/c 2\n^C\n", "a/b|1 ; a/c|2");
        addRow("prompts of other shells", "me@pc ~/x> cat log\nme@pi:~ $ \nbash-5.2# cat x\na/b 1\n",
               "a/b|1");
        addRow("a level without a time", "INFO:root:a/b {}\nINFO:root:a/c 1\n", "a/b|{} ; a/c|1");
        addRow("a key that is named like a level", "error {\"code\":1}\n", "error|{\"code\":1}");
        addRow("colours inside a payload are data", "esp/debug \x1b[0;36mup\n", "esp/debug|\x1b[0;36mup");
        addRow("a log line inside a payload is data",
               "z/log {\"m\":\"MQTT publish: topic 'a', payload 'b'\"}\n",
               "z/log|{\"m\":\"MQTT publish: topic 'a', payload 'b'\"}");
        addRow("a typo in pretty JSON is one message", "{\n  \"a\": [\n    {\"b\": 1}\n  ],\n}\n{\"c\":1}\n",
               "!1 ; -|{\"c\":1}");
        addRow("kcat object key",
               R"({"topic":"t","partition":0,"key":{"id":1},"key_schema_id":1,"payload":{"a":1}})",
               R"({"id":1}|{"a":1})");
        addRow("every Kafka column",
               "CreateTime:1\tPartition:0\tOffset:5\tDelivery:1\tEpoch:0\ta:b\tk\tv w\n", "k|v w");
        addRow("Kafka without keys", "Partition:0\tOffset:5\tsome text\n", "?|some text");
        addRow("Kafka separator from the command",
               "$ kafka-console-consumer.sh --property print.key=true --property key.separator=\" - \"\nk - "
               "{}\n",
               "k|{}");
        addRow("NATS body that starts like a header", "[#1] Received on \"a\"\nstatus: ok\n\nmore\n\n\n",
               "a|status: ok\n\nmore");
        addRow("mosquitto_sub -d with an acknowledgement and two lines",
               "Client c received PUBLISH (d0, q1, r0, m1, 'a b', ... (3 bytes))\nClient c sending PUBACK "
               "(m1, rc0)\nx\ny\n"
               "Client c received PUBLISH (d0, q0, r0, m0, 'e', ... (0 bytes))\nClient c sending PINGREQ\n",
               "a b|x\ny ; e|");
        addRow("mosquitto_sub -d with -F",
               "Client c received PUBLISH (d0, q0, r0, m0, 'a', ... (1 "
               "bytes))\n{\"topic\":\"a\",\"payload\":\"1\"}\n",
               "a|1");
        addRow("older MQTTX",
               "[3/1/2024] [3:59:45 PM] › ✔  Connected\n[3/1/2024] [3:59:45 PM] › topic: a/b\nqos: "
               "0\npayload: hi\n"
               "[3/1/2024] [3:59:46 PM] › payload: 2\n",
               "a/b|hi ; ?|2");
        addRow(
            "MQTTX user properties",
            "topic: a, qos: 1, userProperties: [\n  { key: 'k', value: 'v' }\n]\nhi\n\n✖ Connection closed\n",
            "a|hi");
        addRow("consecutive CSV records of redis-cli",
               "\"message\",\"a\",\"\"\n\"message\",\"b\",\"1\"\n\"message\",\"c\",\"2\"\n",
               "a| ; b|1 ; c|2");
        addRow("HiveMQ CLI on two lines",
               "Client 'c@h' received PUBLISH ('on')\n    MqttPublish{topic=a/b, payload=2byte, "
               "qos=AT_MOST_ONCE, retain=true}\non\n",
               "a/b|on");
        addRow("indented as in Markdown", "```\n>     a/b 1\n>     a/c on\n```\n", "a/b|1 ; a/c|on");
        addRow("a log line after a z_sub message", ">> [Subscriber] Received PUT ('a': 'x')\nINFO up\n",
               "a|x ; !2");
        addRow("rpk record", R"({"topic":"t","key":"k","value":"1","partition":0,"offset":0})", "k|1");
        addRow("empty mosquitto_sub payload", R"({"topic":"t","payloadlen":0,"payload":null})", "t|");
        addRow("redis-cli GET", "$ redis-cli get a\n\"{\\\"x\\\":1}\"\n$ \n", "a|{\"x\":1}");
        addRow("z_sub_shm with an attachment", ">> [Subscriber] Received PUT ('a': 'x') [RAW] (note)\n",
               "a|x");
        addRow("JSON log with a topic member", R"({"msg":"publish","topic":"a/b"})",
               R"(?|{"msg":"publish","topic":"a/b"})");
    }

    void testParsing() {
        QFETCH(QByteArray, text);
        QTEST(toQString(summarizeCapture(loadCapture(text.toStdString()))), "expected");
    }

    void testUnrecognizedInputHasNoKeys() {
        for (const std::string_view text :
             {"2027-01-06 10:00:01 INFO Client got message on topic a/b {\"x\":1}\n",
              "Jan  6 10:00:01 host sshd[1]: Accepted publickey for root\n", "topic=a/b payload={\"x\":1}\n",
              "Topic: a/b\nPayload: 1\n", "mqtt:\n  sensor:\n    - state_topic: a/b\n", "a/b,1\nc/d,2\n",
              "[mqtt]\nhost = example\n", "<a>\n<b>1</b>\n</a>\n", "The quick brown fox jumps.\n",
              "192.0.2.1 - - [06/Jan/2027:10:00:01 +0000] \"GET /a HTTP/1.1\" 200 5\n",
              "D/MqttService: message arrived\n", "I (1234) mqtt: TOPIC=a/b\n", "[a/b] {\"x\":1}\n",
              "com.example.Client connected to the broker\n", "a/b -> 1\nc/d -> 2\n",
              "2027-01-06T10:00:01.168Z\tinfo\tstart/a.go:14\twelcome\n",
              "2027-01-06 10:00:01,123 INFO paho.mqtt.client Received message a/b 21\n",
              "{\"a\":1}\nhello world\nx\n", "2027-01-06T10:00:01Z\tINFO\tmain.go:12\tstarted\n"}) {
            const Capture capture = loadCapture(text);
            VERIFY_THAT(capture.detectedFormat.format == unknownFormatId,
                        std::string(text) + capture.detectedFormat.format);
            QCOMPARE(evaluate(compileRule("mqtt", "x"), capture.store)->getCounts().unknownCount,
                     capture.store.size());
            QCOMPARE(loadCapture(text, {"keys"}).store.getMalformedRowCount(), 0U);
        }
        VERIFY_CONTAINS(loadCapture("1760000100: mosquitto version 2.0.11 running\n").error.value(),
                        "log_type all");
        VERIFY_CONTAINS(loadCapture("/camera/points\n/scan\n").detectedFormat.warnings.at(0).text,
                        "ros2-topics");
        VERIFY_CONTAINS(loadCapture("PK\x03\x04").error.value(), "zip");
    }

    void testVerdict_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("format");
        QTest::addColumn<QString>("dialect");
        QTest::addColumn<QString>("rule");
        QTest::addColumn<QString>("expected");
        const char* const ambiguous = "f/syslog motor stalled {\"code\":7}\nf/Hall Motion on\nf/a b/c {}\n";
        QTest::newRow("only the shorter key matches") << ambiguous << "" << "mqtt" << "f/syslog" << "unn";
        QTest::newRow("only the longer key matches") << ambiguous << "" << "mqtt" << "f/Hall Motion" << "nun";
        QTest::newRow("both keys match") << ambiguous << "" << "mqtt" << "f/+" << "mmn";
        QTest::newRow("a space before a separator is certain") << ambiguous << "" << "mqtt" << "f/a" << "nnn";
        QTest::newRow("a word may precede the key") << "edge a/b {}\n" << "" << "mqtt" << "a/b" << "u";
        const char* const topics = "/camera/points\n/camera/points/filtered\n/scan\n";
        QTest::newRow("ROS wildcards") << topics << "ros2-topics" << "zenoh" << "*/camera/points/**" << "mmn";
        QTest::newRow("ROS exact topic")
            << topics << "ros2-topics" << "zenoh" << "*/camera/points/*/*" << "mnn";
        QTest::newRow("ROS domain") << topics << "ros2-topics" << "zenoh" << "0/scan/**" << "nnu";
        QTest::newRow("ROS type") << topics << "ros2-topics" << "zenoh" << "*/scan/a::msg::dds_::B_/*"
                                  << "nnu";
        QTest::newRow("ROS without a domain") << topics << "ros2-topics" << "zenoh" << "camera/**" << "nnn";

        const char* const brokerLog = "1: Received PUBLISH from c (d0, q0, r0, m0, 'a', ... (2 bytes))\n";
        QTest::newRow("omitted payload") << brokerLog << "" << "droonga" << R"(["x", :equal, 1])" << "u";
        QTest::newRow("omitted payload and a key rule") << brokerLog << "" << "mqtt" << "b" << "n";
        QTest::newRow("omitted key") << "{\"x\":1}\n" << "payloads" << "mqtt" << "#" << "u";
        QTest::newRow("omitted key and a content rule")
            << "{\"x\":1}\n"
            << "payloads" << "droonga" << R"(["x", :equal, 1])" << "m";
    }

    void testVerdict() {
        QFETCH(QString, text);
        QFETCH(QString, format);
        QFETCH(QString, dialect);
        QFETCH(QString, rule);
        const Store store = loadCapture(text.toStdString(), {format.toStdString()}).store;
        QTEST(
            toQString(computeVerdictInitials(compileRule(dialect.toStdString(), rule.toStdString()), store)),
            "expected");
    }

    void testKeyEndSettlesAmbiguousLines() {
        const std::string_view text = "f/log motor stalled {}\nf/Hall Motion on\n";
        const Capture first = loadCapture(text, {.keyEnd = KeyEnd::FirstSpace});
        COMPARE_TEXT(summarizeCapture(first), "f/log|motor stalled {} ; f/Hall|Motion on");
        COMPARE_TEXT(computeVerdictInitials(compileRule("mqtt", "f/Hall Motion"), first.store), "nn");
        COMPARE_TEXT(summarizeCapture(loadCapture(text, {.keyEnd = KeyEnd::LastSpace})),
                     "f/log motor stalled|{} ; f/Hall Motion|on");
    }

    void testMetadataAndBinaryDataRoundTrip() {
        Message message{std::string("k\xff"), "1", PayloadKind::Binary, std::string("\0\xfe", 2)};
        message.metadata = {{"qos", "1"}, {"header.a", "x"}, {"header.a", "\xff"}, {"\xfe", ""}};
        for (const std::optional<std::string>& key : {message.key, std::optional<std::string>()}) {
            message.key = key;
            const Message actual = loadCapture(message.toJsonLine()).store.getMessage(0);
            QVERIFY(actual.key == key && actual.payload == message.payload &&
                    actual.metadata == message.metadata);
        }
        COMPARE_TEXT(formatJsonLines(loadCapture(
                         "{\"topic\":\"a\",\"qos\":0,\"payloadlen\":3,\"payload\":\"\xff\\u0001\xd8\"}\n")),
                     R"({"key":"a","payload_hex":"ff01d8","metadata":{"qos":"0"}})");
    }

    void testLinePattern() {
        const std::string text = "10:00:01 rx c1 a/b => {\n \"x\": 1\n}\nstarted\n10:00:02 rx c2 c => 2\n";
        const auto read = [&](const char* pattern) { return loadCapture(text, {.linePattern = pattern}); };
        const Capture capture = read(R"(rx (?<client>\w+) (?<key>\S+) => (?<payload>.*))");
        COMPARE_TEXT(formatJsonLines(capture),
                     R"({"key":"a/b","time":"10:00:01","payload":{"x":1},"metadata":{"client":"c1"}})"
                     "\n"
                     R"({"key":"c","time":"10:00:02","payload":2,"metadata":{"client":"c2"}})");
        VERIFY_CONTAINS(capture.detectedFormat.warnings.at(0).toString(), "Line 4: skipped");
        VERIFY_CONTAINS(read("(?<key>").error.value(), "offset 7");
        VERIFY_CONTAINS(read("(\\S+)").error.value(), "group named key");
        VERIFY_CONTAINS(read("tx (?<key>.*)").error.value(), "matches no line");
        const Store store =
            loadCapture(std::string(200, 'a') + "b\n", {.linePattern = "^(?<key>(a+)+)$"}).store;
        VERIFY_CONTAINS(store.getMessage(0).errorMessage, "backtracking limit");
    }

    void testPatternProposal_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected");
        QTest::newRow("label")
            << "I (12) got topic=a/b qos=0 data={\"x\":1}\nI (13) up\nW (104) got topic=c qos=1 data=on\n"
            << "a/b|{\"x\":1} ; c|on";
        QTest::newRow("quotes") << "on 'a/b' payload 'x y'\non 'c d' payload ''\n" << "a/b|x y ; c d|";
        QTest::newRow("position") << "node1 north a/b 7\nnode22 south c/d on\n" << "a/b|7 ; c/d|on";
        QTest::newRow("delimiter") << "1;a/b;7\n22;c d;x;y\n" << "a/b|7 ; c d|x;y";
        QTest::newRow("arrow") << "a/b -> 7\nc -> x\n" << "a/b|7 ; c|x";
        QTest::newRow("no payload") << "denied [a/b]\ndenied [c]\n" << "a/b|? ; c|?";
    }

    void testPatternProposal() {
        QFETCH(QString, text);
        const std::string sample = text.toStdString();
        const std::vector<std::string_view> lines = splitString(sample, '\n');
        const std::size_t keyOffset = sample.find("a/b");
        const std::string pattern = proposeLinePattern(lines[0], {keyOffset, keyOffset + 3}, lines);
        QTEST(toQString(summarizeCapture(loadCapture(sample, {.linePattern = pattern}))), "expected");
    }

    void testUnknownKeyFieldListsTheFields() {
        const auto getError = [](std::string_view text) {
            StreamOptions options{{.keyField = "nope"}};
            options.rejectsUnknownFormat = true;
            return streamBlocks(makeMemoryInput(QByteArrayView(text).toByteArray()), options,
                                [](const BlockPtr&, std::size_t) { return [] {}; })
                .value_or("");
        };
        VERIFY_CONTAINS(getError(R"({"id":"k","body":{"nope":1}})"), "Their fields are: id, body.");
        VERIFY_CONTAINS(getError("topic,level\na,1\n"), "Its columns are: topic, level.");
        VERIFY_CONTAINS(getError("a/b {}\n"), "has no fields");
    }

    void testCompressedInput() {
        const std::string gzip = readFileContent(getDataPath("logs/capture.txt.gz"));
        QCOMPARE(readFromSlowPipe(gzip + gzip, {}).store.size(), 4U);
        const Capture truncated = loadCapture(gzip + gzip.substr(0, 12));
        QCOMPARE(truncated.store.getMessage(1).key, "fleet/r2/alarm");
        VERIFY_CONTAINS(truncated.error.value(), "truncated");
        // A frame header with a window of 128 KiB, then blocks.
        const std::string zstdHeader = *fromHex("28b52ffd0038");
        COMPARE_TEXT(summarizeCapture(loadCapture(zstdHeader + *fromHex("310000") + "a/b 1\n")), "a/b|1");
        std::string bomb = zstdHeader;
        for (int i = 0; i < 8192; ++i) {
            bomb += *fromHex("0200100a"); // 128 KiB of one byte.
        }
        const Input input = makeDecompressingInput(makeMemoryInput(QByteArray::fromStdString(bomb)));
        std::string buffer(limits::mebibyte, '\0');
        auto byteCount = input(buffer);
        while (byteCount.value_or(0) > 0) {
            byteCount = input(buffer);
        }
        VERIFY_CONTAINS(byteCount.error_or(""), "limit of 512 MiB");
    }

    void testPasswordIsRedactedBehindDecorations() {
        for (const std::string_view text :
             {"\x1b[32mme@pc\x1b[0m:\x1b[34m~\x1b[0m$ mosquitto_sub -v -P secret\na/b 1\n",
              "app-1  | $ mosquitto_sub -v -P secret\napp-1  | a/b 1\n",
              "a/b 1\n^C$ mosquitto_sub -v -P secret\n",
              "$ redis-cli -a secret hgetall k\n1) \"a\"\n2) \"1\"\n",
              "1.1 [0 lua] \"AUTH\" \"secret\"\n1.2 [0 lua] \"publish\" \"a\" \"1\"\n"}) {
            const std::string redacted = redactCredentials(text);
            VERIFY_THAT(!redacted.contains("secret"), redacted);
            COMPARE_TEXT(summarizeCapture(loadCapture(redacted)), summarizeCapture(loadCapture(text)));
        }
    }
};

QTEST_GUILESS_MAIN(LogsTest)
#include "logs_test.moc"
