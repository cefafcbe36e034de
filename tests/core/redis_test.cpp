// Compares the embedded script runner with recorded replies and with a redis-server on the loopback
// interface, and tests the Redis client.
#include "core/messages/redis_arguments.h"
#include "core/messages/stream.h"
#include "core/redis/placeholder_inference.h"
#include "core/redis/record_set.h"
#include "core/redis/script_protocol.h"
#include "core/redis/script_runner.h"
#include "core/redis/server/server.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QTcpServer>
#include <QTcpSocket>

#include <format>
#include <future>
#include <thread>

using namespace matchbench;
using namespace matchbench::test;
using namespace std::chrono_literals;

class RedisTest : public QObject {
    Q_OBJECT

    static constexpr std::string_view keyspaceSetup =
        "HSET h a 1 b two \"c\\x00\" \"\\xff\"\nSET s hello\nRPUSH l a b c a\nSADD t x\nSADD u x y\nZADD z 1 "
        "a 2 b 2.5 c -inf d 0.1 e\nZADD lex 0 a 0 b 0 c\n";

    ScriptRunner m_runner;
    std::unique_ptr<ServerProcess> m_redis;

    static ServerAddress makeAddress(const ServerProcess& server,
                                     const QString& urlTemplate = "redis://127.0.0.1:%1") {
        return ServerAddress::parse(urlTemplate.arg(server.getPort())).value();
    }

    void populateServer(const KeyspaceSource& source) {
        if (!m_redis) {
            m_redis = startRedis();
        }
        Connection connection(makeAddress(*m_redis), {});
        QVERIFY(connection.open() && connection.executeCommand(std::vector<std::string>{"FLUSHALL"}));
        for (const KeyspaceCommand& command : source.commands) {
            QVERIFY(connection.executeCommand(command.arguments));
        }
    }

    // Reduces an error reply to its error code (the first word), because the remaining text varies between
    // Redis versions.
    static std::string normalizeReply(const ScriptResult& result) {
        if (!result.errorMessage.empty()) {
            return result.errorMessage;
        }
        const auto error = getReplyError(result.reply.getView());
        return error ? "error " + std::string(error->substr(0, error->find(' ')))
                     : formatReplyJson(result.reply.getView());
    }

    void compareWithServer(const std::shared_ptr<const KeyspaceSource>& keyspace, const std::string& script) {
        COMPARE_TEXT(script + " returns " + normalizeReply(m_runner.run(keyspace, script)),
                     script + " returns " +
                         normalizeReply(runScriptOnServer(makeAddress(*m_redis), script).value()));
    }

    RecordSet runQuery(const std::string& text, std::string_view samples = {}) {
        Diagnostics diagnostics;
        const Query query = parseQuery(text, diagnostics).value();
        return {query,
                m_runner.run(KeyspaceSource::fromSamples(loadCapture(samples).store, {}), query.script)};
    }

    // Runs a script on a mock server that sends `reply` to the first request and then disconnects. Stores the
    // received bytes in `request` and returns the client's error message.
    static std::string getErrorForMockReply(const QByteArray& reply, QByteArray& request) {
        QTcpServer listener;
        listener.listen(QHostAddress::LocalHost);
        auto result = std::async(std::launch::async, [port = listener.serverPort()] {
            return runScriptOnServer({"127.0.0.1", port}, "return 1");
        });
        QTcpSocket* socket =
            listener.waitForNewConnection(10'000) ? listener.nextPendingConnection() : nullptr;
        socket->waitForReadyRead();
        socket->write(reply);
        socket->waitForBytesWritten();
        socket->waitForDisconnected(reply.endsWith('\n') ? 10'000 : 0);
        request = socket->readAll();
        socket->abort();
        return result.get().error().message;
    }

private slots:
    void testRecordedReply_data() {
        QTest::addColumn<QString>("line");
        int lineNumber = 0;
        for (const std::string& line :
             splitIntoLines(readFileContent(getDataPath("cases/redis-eval.jsonl")))) {
            QTest::addRow("line %d", ++lineNumber) << toQString(line);
        }
    }

    void testRecordedReply() {
        QFETCH(QString, line);
        const std::string text = line.toStdString();
        const Literal recorded = readLiteral(text, Syntax::Json).value();
        const auto keyspace = std::make_shared<KeyspaceSource>();
        keyspace->version = ServerVersion::parse("7.0.15").value();
        for (const Literal& command : recorded.findMember("setup")->items) {
            keyspace->commands.push_back({protocol::unpackStrings(command.toValue().getView())});
        }
        const Literal* error = recorded.findMember("error");
        COMPARE_TEXT(normalizeReply(m_runner.run(keyspace, recorded.findMember("script")->text)),
                     error != nullptr ? "error " + error->text.substr(0, error->text.find(' '))
                                      : minifyJson(recorded.findMember("reply")->span.getSubstring(text)));
#ifndef Q_OS_WIN
        populateServer(*keyspace);
        compareWithServer(keyspace, recorded.findMember("script")->text);
#endif
    }

    void testSandboxRestrictionsAgreeWithServer() {
        SKIP_ON_WINDOWS();
        const auto keyspace = KeyspaceSource::fromSamples({}, keyspaceSetup);
        populateServer(*keyspace);
        for (const char* script : {"string.x = 1", "rawset(_G, 'a', 1)", "setmetatable(_G, nil)",
                                   "return loadstring(string.dump(function() return 1 end))()"}) {
            compareWithServer(keyspace, script);
        }
    }

    void testFieldTypeBounds_data() {
        QTest::addColumn<QString>("type");
        QTest::addColumn<QStringList>("validValues");
        QTest::addColumn<QStringList>("invalidValues");
        QTest::newRow("INTEGER") << "INTEGER" << QStringList{"2147483647", "-2147483648", "+007"}
                                 << QStringList{"2147483648", "-2147483649", "1.0", " 1", "", "+-1"};
        QTest::newRow("LONG") << "LONG" << QStringList{"9223372036854775807", "-9223372036854775808"}
                              << QStringList{"9223372036854775808", "-9223372036854775809", "1e3"};
        QTest::newRow("FLOAT") << "FLOAT" << QStringList{"3.4028235e38", "1.4e-45", "0e-99", "1.5f", "NaN"}
                               << QStringList{"3.4028236e38", "7e-46", "nan", "1,5"};
        QTest::newRow("DOUBLE") << "DOUBLE"
                                << QStringList{"1.7976931348623157e308", "4.9e-324", " .5 ", "5.",
                                               "-Infinity"}
                                << QStringList{"1.8e308", "1e-400", "", "1e"};
        QTest::newRow("STRING") << "STRING" << QStringList{"", "\xc3\xa4"} << QStringList{"\\xff"};
        QTest::newRow("BYTE_ARRAY") << "BYTE_ARRAY" << QStringList{"", "\\x00\\xff"} << QStringList{};
        QTest::newRow("BOOLEAN") << "BOOLEAN" << QStringList{"true", "FALSE"} << QStringList{"1"};
    }

    void testFieldTypeBounds() {
        QFETCH(QString, type);
        QFETCH(QStringList, validValues);
        QFETCH(QStringList, invalidValues);
        for (const QString& value : validValues + invalidValues) {
            const std::string bytes = splitRedisArguments('"' + value.toStdString() + '"').value().at(0);
            const FieldType fieldType = *parseFieldType(type.toStdString());
            VERIFY_THAT(validateFieldValue(bytes, fieldType).empty() == validValues.contains(value),
                        value.toStdString());
            QVERIFY(!validValues.contains(value) ||
                    readLiteral(formatTypedJson(bytes, fieldType), Syntax::Json));
        }
    }

    void testReplyDecoding_data() {
        QTest::addColumn<QString>("luaExpression");
        QTest::addColumn<QString>("expected");
        QTest::newRow("no records") << "{}" << "";
        QTest::newRow("one record with a binary value")
            << "{'a','9007199254740993','b','\\0\\255'}"
            << "{\"a\":9007199254740993,\"b\":{\"hex\":\"00ff\"}}\n";
        QTest::newRow("multiple records with fields bound by name")
            << "{'a','1','b','','b','x','a','2'}"
            << "{\"a\":1,\"b\":{\"hex\":\"\"}}\n{\"a\":2,\"b\":{\"hex\":\"78\"}}\n";
        QTest::newRow("scalar reply is rejected")
            << "'x'" << "The reply is the single string \"x\", not a flat list";
        QTest::newRow("nested list is rejected")
            << "{{'a','1'}}"
            << "Record 1, a field's name: item 1 of the reply is a nested list";
        QTest::newRow("integer item is rejected")
            << "{'a',0.75}"
            << "Record 1, field \"a\": item 2 of the reply is the integer 0";
        QTest::newRow("incomplete record is rejected")
            << "{'a','1','b','','a','2'}"
            << "The reply has 6 items, which is not a multiple of 4: a name and a "
               "value for each of 2 placeholders. Record 2 lacks the field \"b\"";
        QTest::newRow("unknown field is rejected")
            << "{'a','1','B',''}"
            << "Record 1 has the field \"B\", which has no placeholder; there is one for \"b\"";
        QTest::newRow("duplicate field is rejected")
            << "{'a','1','a','2'}" << "Record 1 has the field \"a\" twice, and lacks \"b\"";
        QTest::newRow("type mismatch is rejected")
            << "{'a','1','b','','a','x','b',''}" << "Record 2, field \"a\": \"x\" is not a whole number";
    }

    void testReplyDecoding() {
        QFETCH(QString, luaExpression);
        QFETCH(QString, expected);
        const RecordSet records =
            runQuery("\"return " + luaExpression.toStdString() + R"("||"a::LONG"||"b::BYTE_ARRAY")");
        QCOMPARE(records.getError().empty()
                     ? toQString(records.toJsonLines())
                     : toQString(records.getError()).left(std::max<qsizetype>(1, expected.size())),
                 expected);
    }

    void testSamplesLoadAsHashesAndGenerateQuery() {
        const std::string samples = "k'| {\"a\":40.0,\"b\":\"x\",\"c\":[1]}\nk'| {\"b\":\"=1+1\"}\n";
        const RecordSet records =
            runQuery(*generateHashQuery(loadCapture(samples).store.getMessage(0)), samples);
        COMPARE_TEXT(records.toJsonLines(), "{\"a\":40.0,\"b\":\"=1+1\",\"c\":\"[1]\"}\n");
        COMPARE_TEXT(records.toCsv(), "a,b,c\r\n40.0,'=1+1,[1]\r\n");
        QCOMPARE(records.getScriptResult().calls.size(), 1U);
    }

    void testScriptLimitViolationsAreReported_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("expectedErrorSubstring");
        QTest::newRow("infinite loop times out") << "while true do end" << "stopped after";
        QTest::newRow("infinite loop inside pcall times out")
            << "while true do pcall(function() while true do end end) end" << "stopped after";
        QTest::newRow("pattern backtracking times out")
            << "return ('a'):rep(500):find(('.-'):rep(20) .. 'b')" << "stopped after";
        QTest::newRow("unbounded allocation")
            << "local s = 'x' while true do s = s .. s .. s .. s end" << "stopped";
        QTest::newRow("cyclic reply table") << "local t = {} t[1] = t return t" << "nesting";
        QTest::newRow("C stack overflow") << "return ('a'):rep(2e6):find(('a?'):rep(2e6))" << "The script";
        QTest::newRow("unsupported Lua library")
            << "return pcall(function() return bit.band(1, 1) end)" << "Run the query on a server";
        QTest::newRow("unsupported Redis command")
            << "redis.pcall('XLEN', 'k') return {}" << "XLEN exists in Redis";
    }

    void testScriptLimitViolationsAreReported() {
        QFETCH(QString, script);
        QFETCH(QString, expectedErrorSubstring);
        const auto keyspace = KeyspaceSource::fromSamples({}, keyspaceSetup);
        VERIFY_CONTAINS(m_runner.run(keyspace, script.toStdString(), {}, 400ms).errorMessage,
                        expectedErrorSubstring.toStdString());
        COMPARE_TEXT(normalizeReply(m_runner.run(keyspace, "return redis.call('GET', 's')")), "\"hello\"");
    }

    void testCancelledScriptIsNotReportedAsTimeout() {
        const auto keyspace = KeyspaceSource::fromSamples({}, keyspaceSetup);
        // The second script ignores the instruction hook, so its process is killed.
        for (const char* script :
             {"while true do end", "return ('a'):rep(500):find(('.-'):rep(20) .. 'b')"}) {
            m_runner.run(keyspace, "return 1");
            std::stop_source stopSource;
            const std::jthread canceller([&] {
                std::this_thread::sleep_for(100ms);
                stopSource.request_stop();
            });
            COMPARE_TEXT(m_runner.run(keyspace, script, stopSource.get_token(), 60s).errorMessage,
                         "The script was cancelled.");
        }
    }

    void testPlaceholderInference_data() {
        QTest::addColumn<QString>("luaExpression");
        QTest::addColumn<QString>("expectedSubstring");
        QTest::newRow("types cover every record")
            << "{'a','1','b','1','c','1','c','x','b','2.5','a','4294967296'}"
            << R"(||"a::LONG"||"b::DOUBLE"||"c::STRING")";
        QTest::newRow("a large integer is not rounded")
            << "{'a','9007199254740993','a','0.5'}" << "a::STRING";
        QTest::newRow("binary value") << "{'a','x','a','\\255'}" << "a::BYTE_ARRAY";
        QTest::newRow("empty reply") << "{}" << "empty list";
        QTest::newRow("scalar reply") << "1" << "not a flat list";
        QTest::newRow("uneven records") << "{'a','1','b','2','a','3'}" << "Record 2 lacks";
        QTest::newRow("empty field name") << "{'','1'}" << "cannot be the key";
    }

    void testPlaceholderInference() {
        QFETCH(QString, luaExpression);
        QFETCH(QString, expectedSubstring);
        const auto placeholders =
            inferPlaceholders(runQuery("return " + luaExpression.toStdString()).getScriptResult());
        VERIFY_CONTAINS(placeholders ? formatQuery({"", {}, *placeholders}) : placeholders.error(),
                        expectedSubstring.toStdString());
    }

    void testCanonicalFormIsSingleLine() {
        COMPARE_TEXT(
            getCanonicalForm(
                compileRule(
                    "redis-query",
                    "\"-- a\nlocal s = '--  x' --[[b\n]]\n  return {1 -\n-1, [[\n]]}\n\"||\"a::LONG\""))
                .value(),
            "\"local s = '--  x' return {1 - -1, [[\n]]}\"||\"a::LONG\"");
    }

    void testScriptInputsWarning_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<bool>("hasWarning");
        QTest::newRow("query with KEYS") << "\"return {'a', KEYS[1]}\"||\"a::STRING\"" << true;
        QTest::newRow("query with ARGV") << "\"return ARGV\"||\"a::STRING\"" << true;
        QTest::newRow("KEYS command") << "\"return redis.call('KEYS', '*')\"||\"a::STRING\"" << false;
        QTest::newRow("plain script") << "return KEYS" << false;
    }

    void testScriptInputsWarning() {
        QFETCH(QString, text);
        QFETCH(bool, hasWarning);
        Diagnostics diagnostics;
        QVERIFY(parseQuery(text.toStdString(), diagnostics).has_value());
        QCOMPARE(!diagnostics.empty(), hasWarning);
    }

    void testCommandLineRunsLuaFile() {
        const TemporaryDirectory directory;
        const QStringList command{
            "query",
            "--key",
            "z",
            "--arg",
            "e",
            "--arg",
            "-1",
            directory.createFile("score.lua", "\nreturn {ARGV[2], redis.call('ZSCORE', KEYS[1], ARGV[1])}"),
            "--keyspace",
            directory.createFile("keys.txt", keyspaceSetup)};
        COMPARE_TEXT(runCli(command).standardOutput, "1) \"-1\"\n2) \"0.1\"\n");
        COMPARE_TEXT(runCli(command + QStringList{"--json", "--redis-version", "7.0"}).standardOutput,
                     "[\"-1\",\"0.10000000000000001\"]\n");
        COMPARE_TEXT(runCli(command + QStringList{"--calls"}).standardOutput,
                     "line 2: ZSCORE z e\n  \"0.1\"\n");
        VERIFY_CONTAINS(runCli(command + QStringList{"--infer"}).standardOutput, "\"||\"-1::DOUBLE\"\n");
        const ProcessResult result = runCli({"query", directory.createFile("s.lua", "\xEF\xBB\xBFreturn 1"),
                                             "--keyspace", directory.createFile("keys.txt", keyspaceSetup)});
        COMPARE_TEXT(result.standardOutput, "(integer) 1\n");
        VERIFY_CONTAINS(result.standardError, "byte-order mark");
    }

    void testQueryExpectations_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("kind");
        QTest::addColumn<QString>("json");
        QTest::addColumn<QString>("expectedFailure");
        const QString query = "\"return redis.call('HGETALL', KEYS[1])\"||\"a::DOUBLE\"||\"b::STRING\"";
        QTest::newRow("a query without expectations passes") << query << "" << "" << "";
        QTest::newRow("a failing query fails")
            << "\"return 1\"||\"a::LONG\"" << "" << "" << "not a flat list";
        QTest::newRow("an invalid query fails") << "return return" << "" << "" << "is invalid";
        QTest::newRow("a failing query excludes nothing")
            << "\"error('x')\"||\"a::LONG\"" << "excludes" << "{}" << "x (line 1)";
        QTest::newRow("equal records") << query << "records" << "{\"b\":\"x\",\"a\":1.0}" << "";
        QTest::newRow("different record") << query << "records" << "{\"a\":1,\"b\":\"y\"}" << "Record 1 is";
        QTest::newRow("additional record") << query << "records" << "" << "1 record, expected 0";
        QTest::newRow("subset of fields") << query << "contains" << "{\"a\":1}" << "";
        QTest::newRow("absent record") << query << "contains" << "{\"a\":2}" << "none has";
        QTest::newRow("excluded record") << query << "excludes" << "{\"a\":1}" << "Record 1 is";
        QTest::newRow("unknown field") << query << "excludes" << "{\"c\":1}" << "no placeholder";
        QTest::newRow("wrong count") << query << "count" << "2" << "expected 2";
        QTest::newRow("unknown kind") << query << "size" << "1" << "kind must be";
        QTest::newRow("reply of a plain script") << "return {1, KEYS[1]}" << "reply" << "[1, \"k\"]" << "";
    }

    void testQueryExpectations() {
        QFETCH(QString, text);
        QFETCH(QString, kind);
        QFETCH(QString, json);
        QFETCH(QString, expectedFailure);
        JsonObject rule;
        rule.add("dialect", "redis-query").add("text", text.toStdString()).add("keys", std::array{"k"});
        if (!kind.isEmpty()) {
            rule.add(
                "queryExpectations",
                std::array{JsonObject().add("kind", kind.toStdString()).add("json", json.toStdString())});
        }
        const JsonObject workspace = JsonObject()
                                         .add("matchbench", 3)
                                         .add("rules", std::array{rule})
                                         .add("keyspace", "HSET k b x")
                                         .add("samples", std::array{JsonObject().add("text", "k {\"a\":1}")});
        const TemporaryDirectory directory;
        const ProcessResult result =
            runCli({"test", directory.createFile("w.matchbench", workspace.getText())});
        VERIFY_CONTAINS(result.standardOutput + result.standardError,
                        expectedFailure.isEmpty() ? "1 of 1" : expectedFailure.toStdString());
        QCOMPARE(result.exitCode, expectedFailure.isEmpty() ? 0 : 1);
    }

    void testLinkedScriptKeepsInputsAndExpectations() {
        const TemporaryDirectory directory;
        const QString workspacePath = directory.createFile(
            "w.matchbench",
            R"({"matchbench":3,"files":[{"path":"s.lua","format":"lua"}],"rules":[{"dialect":"redis-query",)"
            R"("text":"return 1","origin":{"file":"s.lua","line":1,"text":"return 1","container":"script"},)"
            R"("keys":["k"],"queryExpectations":[{"kind":"reply","json":"[\"k\"]"}]}]})");
        directory.createFile("s.lua", "return KEYS\n");
        QCOMPARE(runCli({"test", workspacePath}).exitCode, 0);
        directory.createFile("s.lua", "return 2\n");
        VERIFY_CONTAINS(runCli({"test", workspacePath}).standardOutput, "The reply is 2.");
    }

    void testKeyspaceIsLoadedOnceAcrossScripts() {
        const auto keyspace = KeyspaceSource::fromSamples({}, keyspaceSetup);
        const std::size_t initialLoadCount = m_runner.getLoadCount();
        for (const char* script : {"return 1", "error('x')", "return 2"}) {
            m_runner.run(keyspace, script);
        }
        QCOMPARE(m_runner.getLoadCount(), initialLoadCount + 1);
        VERIFY_CONTAINS(
            m_runner.run(KeyspaceSource::fromSamples({}, "SET a b\nHSET a b c"), "return 1").errorMessage,
            "line 2: WRONGTYPE");
    }

    void testScriptWritesAreRejectedAndKeysAreCopied() {
        SKIP_ON_WINDOWS();
        populateServer(*KeyspaceSource::fromSamples({}, keyspaceSetup));
        const auto copySortedCommands = [this] {
            std::vector<std::string> lines =
                splitIntoLines(copyKeys(makeAddress(*m_redis), "[hslz]").value().commands);
            std::erase_if(lines, [](const std::string& line) { return line.starts_with("DEL "); });
            std::ranges::sort(lines);
            return joinStrings(lines, "\n");
        };
        const std::string expected = "HSET h a 1 b two \"c\\x00\" \"\\xff\"\nRPUSH l a b c a\nSET s "
                                     "hello\nZADD z -inf d 0.10000000000000001 e 1 a 2 b 2.5 c";
        COMPARE_TEXT(copySortedCommands(), expected);
        COMPARE_TEXT(
            normalizeReply(runScriptOnServer(makeAddress(*m_redis),
                                             "redis.pcall('DEL', 'h') return redis.call('SET', 's', 'x')")
                               .value()),
            "error ERR");
        COMPARE_TEXT(copySortedCommands(), expected);
        const KeyCopyResult limitedCopy = copyKeys(makeAddress(*m_redis), "*", {}, {2}).value();
        QVERIFY(limitedCopy.copiedKeyCount == 2 && limitedCopy.warnings.size() == 1);
    }

    void testAuthenticationRedactsPassword() {
        SKIP_ON_WINDOWS();
        const auto server =
            startRedis({"--requirepass", "sesame", "--user", "ro", "on", ">p@ss", "~*", "+@all"});
        COMPARE_TEXT(normalizeReply(
                         runScriptOnServer(makeAddress(*server, "redis://:sesame@127.0.0.1:%1/3"), "return 1")
                             .value()),
                     "1");
        ServerAddress userAddress = makeAddress(*server, "redis://ro@127.0.0.1:%1");
        userAddress.password = "p@ss";
        COMPARE_TEXT(normalizeReply(runScriptOnServer(userAddress, "return 1").value()), "1");
        const ServerAddress wrongPasswordAddress = makeAddress(*server, "redis://:wrong-secret@127.0.0.1:%1");
        const std::string errorMessage = runScriptOnServer(wrongPasswordAddress, "return 1").error().message;
        VERIFY_CONTAINS(errorMessage, "rejected the user or password");
        QVERIFY(!contains(errorMessage, "wrong-secret") &&
                !wrongPasswordAddress.formatWithoutPassword().contains("wrong-secret"));
        VERIFY_CONTAINS(runScriptOnServer(makeAddress(*server), "return 1").error().message,
                        "needs a password");
    }

    void testCertificateVerification() {
        SKIP_ON_WINDOWS();
        const TemporaryDirectory directory;
        const QString certificatePath = directory.filePath("cert.pem");
        const QString keyPath = directory.filePath("key.pem");
        QCOMPARE(runProgram("openssl", {"req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
                                        "/CN=localhost", "-addext", "subjectAltName=DNS:localhost", "-keyout",
                                        keyPath, "-out", certificatePath})
                     .exitCode,
                 0);
        const auto server = startRedis(
            {"--tls-cert-file", certificatePath, "--tls-key-file", keyPath, "--tls-auth-clients", "no"});
        ServerAddress address = makeAddress(*server, "rediss://localhost:%1");
        VERIFY_CONTAINS(runScriptOnServer(address, "return 1").error().message, "certificate");
        address.caCertificatePath = certificatePath;
        COMPARE_TEXT(normalizeReply(runScriptOnServer(address, "return 1").value()), "1");
        address.host = "127.0.0.1";
        VERIFY_CONTAINS(runScriptOnServer(address, "return 1").error().message, "host name");
    }

    void testServerErrorMessages() {
        QByteArray request;
        VERIFY_CONTAINS(runScriptOnServer({"127.0.0.1", findFreePort()}, "return 1").error().message,
                        "Could not connect");
        VERIFY_CONTAINS(getErrorForMockReply("*2\r\n$1\r\na\r\n$5\r\nab", request), "closed the connection");
        VERIFY_CONTAINS(getErrorForMockReply("-ERR unknown command `EVAL_RO`\r\n", request),
                        "Copy the server's keys");
        QCOMPARE(request.count("EVAL"), 1);
    }

    void testTimeoutAllowsScriptKill() {
        SKIP_ON_WINDOWS();
        const auto server = startRedis({"--busy-reply-threshold", "100"});
        ServerAddress address = makeAddress(*server);
        address.timeout = 300ms;
        const ServerError error = runScriptOnServer(address, "while true do end").error();
        QVERIFY(error.isResponsePending);
        VERIFY_CONTAINS(error.message, "may still be running");
        COMPARE_TEXT(killScript(address).value(), "The script was killed.");
        QTRY_VERIFY(runScriptOnServer(address, "return 1").has_value());
    }
};

QTEST_GUILESS_MAIN(RedisTest)
#include "redis_test.moc"
