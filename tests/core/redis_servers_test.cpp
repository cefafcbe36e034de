// Runs scripts on Debian's redis-server and on the current Redis and Valkey releases, all on the loopback
// interface, and compares the sandbox, the guarded run and a direct EVAL_RO. Also tests copying from a
// cluster.
#include "core/redis/keyspace_copy.h"
#include "core/redis/script_runner.h"
#include "core/redis/server/server.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QFileInfo>

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>
#include <random>

using namespace matchbench;
using namespace matchbench::test;

namespace {

using Words = std::vector<std::string>;

constexpr std::string_view keyspaceSetup =
    "HSET h a 1 b two \"c\\x00\" \"\\xff\"\nSET s hello\nRPUSH l a b c a\nSADD t x\nSADD u x y\n"
    "ZADD z 1 a 2 b 2.5 c -inf d 0.1 e\nZADD lex 0 a 0 b 0 c\n";

ServerAddress makeAddress(const ServerProcess& server) {
    return {"127.0.0.1", server.getPort().toUShort()};
}

std::string executeCommand(const ServerProcess& server, const Words& command) {
    Connection connection(makeAddress(server), {});
    const auto reply = connection.open().and_then([&] { return connection.executeCommand(command); });
    return reply ? formatReplyJson(reply->getView()) : reply.error().message;
}

std::string formatResult(const ServerResult<ScriptResult>& result) {
    if (!result) {
        return result.error().message;
    }
    return result->errorMessage.empty() ? formatReplyJson(result->reply.getView()) : result->errorMessage;
}

} // namespace

class RedisServersTest : public QObject {
    Q_OBJECT

    ScriptRunner m_runner;
    std::unique_ptr<ServerProcess> m_server;
    std::shared_ptr<const KeyspaceSource> m_keyspace;

    void compareWithSandbox(const ScriptRequest& request) {
        const std::string label = request.script + " returns ";
        COMPARE_TEXT(label + formatResult(m_runner.run(m_keyspace, request)),
                     label + formatResult(runScriptOnServer(makeAddress(*m_server), request)));
    }

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("program");
        QTest::newRow("Debian's Redis") << "redis-server";
        QTest::newRow("current Redis") << getDataPath("../../build/redis-server/bin/redis-server");
        QTest::newRow("current Valkey") << getDataPath("../../build/valkey-server/bin/valkey-server");
    }

    void init() {
        SKIP_ON_WINDOWS();
        QFETCH_GLOBAL(QString, program);
        if (program.contains('/') && !QFileInfo::exists(program)) {
            const QByteArray message =
                (program + " is missing; ./dev test installs it if micromamba is on PATH.").toUtf8();
            QVERIFY2(qEnvironmentVariableIsEmpty("MATCHBENCH_WERROR"), message.constData());
            QSKIP(message.constData());
        }
        m_server = startRedis({}, program);
        const ServerVersion version =
            runScriptOnServer(makeAddress(*m_server), "return 1").value().version.value();
        QCOMPARE(version.isValkey, program.endsWith("valkey-server"));
        m_keyspace = KeyspaceSource::fromSamples({}, replaceServerVersion(keyspaceSetup, version));
        for (const KeyspaceCommand& command : m_keyspace->commands) {
            executeCommand(*m_server, command.arguments);
        }
    }

    void testCommandRepliesAgreeWithSandbox() {
        for (const std::string_view command : splitString(
                 "hgetall h;hmget h b x;hexists h a;hstrlen h b;hscan h 0 match [ab];hscan h x;hlen s;hget "
                 "h;get s;get h;mget s h no;strlen s;getrange s 1 -2;getrange s 0 -100;"
                 "getrange s -1 -3;getrange no 0 -1;getrange s 9 12;lrange l -3 1;lrange l 2 99;lrange l 3 "
                 "1;lrange l x 1;lindex l -1;lindex l 4;lindex no x;llen l;smembers t;scard u;sismember u y;"
                 "smismember t x y;sinter t u;sdiff u t;sunion t no;sinter t s;sscan t 0;zrange z 0 -1 "
                 "withscores;zrange z 1 2 rev;zrevrange z 0 1 withscores;zrange z (1 +inf byscore limit 1 1;"
                 "zrange z 2.5 1 byscore rev;zrange z 0 1 limit 0 1;zrangebyscore z -inf (2;zrangebyscore z "
                 "a b;zrevrangebyscore z +inf 1 limit 1 -1;zrangebyscore z 3 1;zrangebylex lex (a +;"
                 "zrevrangebylex lex [b -;zrangebylex lex a b;zcount z 1 2;zlexcount lex - (c;zrank z "
                 "b;zrevrank z b;zrank z x;zscore z e;zmscore z d x;zcard z;zscan lex 0 match a;keys l?x;"
                 "keys [^a-y];keys \\\\h;scan 0 count 100 type list;scan 0 count 0;type z;type no;exists h h "
                 "no;dbsize;ttl h;pttl no;ping;echo x;del h;multi;nonsense"
                 ";httl h fields 2 a x;hpttl no fields 1 a;httl s fields 1 a;httl h fields 2 a;httl h fields "
                 "0 a;"
                 "httl h fields x a;httl h x 1 a;httl h fields 1;hexpiretime h fields 1 a;hpexpiretime h "
                 "fields 1 x;"
                 "hscan h 0 novalues;hscan h 0 novalues match a;sscan t 0 novalues;scan 0 novalues;zscan z 0 "
                 "noscores;"
                 "hscan h 0 noscores;hscan no 0 x;hscan h 0 match;zrank z e withscore;zrevrank z x withscore;"
                 "zrank z e x;zrank z e withscore x;scan 0 type x count 100;ping a b;getrange h x 1;lrange s "
                 "x 1;"
                 "zrange z 0 1 rev rev;zrangebylex lex - + withscores;zrangebyscore z ( 1;expiretime h;blpop "
                 "l 0;"
                 "hexpire h 1 fields 1 a",
                 ';')) {
            compareWithSandbox(std::format("return redis.call('{}')", replaceAll(command, " ", "','")));
        }
    }

    void testScriptRepliesAgreeWithSandboxAndDirectRun() {
        for (const std::string script :
             {"return {pcall(redis.call, 'x')}",
              "type = 1",
              "return redis.error_reply('boom')",
              "return {{double = 0.1}, {map = {a = 1}}, {set = {a = 1}}, {ok='a\\nb'}, 1e30, {err='x y'}}",
              "return {verbatim_string = {format = 'txt', string = 'hi'}}",
              "return redis.sha1hex('')",
              "return {redis.REDIS_VERSION, redis.REDIS_VERSION_NUM, redis.VALKEY_VERSION_NUM}",
              "return type(os)",
              "return type(server)",
              "return io",
              "return require",
              "return dofile",
              "return source",
              "return loadstring('return KEYS')()",
              "return {#KEYS, #ARGV, ARGV[2], ...}",
              "return redis.call('HGET', KEYS[1], ARGV[1]) -- comment",
              "",
              "return return",
              "return 1 end, function()",
              "\n\nerror('x')",
              "error('x', 2)",
              "error()",
              "error(true)",
              "\nerror({err = 'CODE text'})",
              "error(setmetatable({}, {__index = {err = 'inherited'}}))",
              "local function get()\n  return redis.call('GET', 'h')\nend\nreturn {get()}",
              "return redis.call()",
              "return redis.call('GET', {})",
              "#!lua flags=no-writes\nerror('x')",
              "#!lua flags=no-writes,allow-stale\r\nreturn 1",
              "#!lua\nreturn 1",
              "#!lua flags=\nreturn 1",
              "#!lua flags=allow-oom\nreturn 1",
              "#!lua flags=no-writes,\nreturn 1",
              "#!lua flags=x\nreturn 1",
              "#!lua name=x\nreturn 1",
              "#!js\nreturn 1",
              "#!LUA flags=no-writes\nreturn 1",
              "#!lua \"a\nreturn 1",
              "#!lua flags=no-writes"}) {
            const ScriptRequest request(script, {"h"}, {"b", std::string("\0\xff", 2)});
            compareWithSandbox(request);
            COMPARE_TEXT(formatResult(runScriptOnServer(makeAddress(*m_server), request)),
                         executeCommand(*m_server, {"EVAL_RO", script, "1", "h", "b", request.arguments[1]}));
        }
    }

    void testNumberFormatsAgreeWithSandbox() {
        Words numbers{"0.1",  "1e17", "4611686018427387904", "5e18", "1e23",
                      "1e-5", "1e-7", "0.00001234567891",    "-0.0"};
        std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the test is reproducible.
        while (numbers.size() < 2000) {
            const double anyDouble = std::bit_cast<double>(random());
            numbers.push_back(std::format("{}", std::isfinite(anyDouble) ? anyDouble : 1.0));
            const auto shiftCount = random() % 64;
            const auto significand = random() >> shiftCount;
            numbers.push_back(std::format("{}e{}", significand, static_cast<int>(random() % 40) - 25));
        }
        const ScriptRequest request("local out = {} for i, text in ipairs(ARGV) do local n = tonumber(text) "
                                    "out[i] = {{double = n}, redis.call('ECHO', n)} end return out",
                                    {}, numbers);
        const std::string actual = formatResult(m_runner.run(m_keyspace, request));
        const std::string expected = formatResult(runScriptOnServer(makeAddress(*m_server), request));
        const auto offset =
            static_cast<std::size_t>(std::ranges::mismatch(actual, expected).in1 - actual.begin());
        QVERIFY(actual.starts_with("[["));
        COMPARE_TEXT(actual.substr(offset - std::min<std::size_t>(offset, 30), 60),
                     expected.substr(offset - std::min<std::size_t>(offset, 30), 60));
    }

    void testErrorTablesDoNotCrashServer() {
        const std::string throwingMetatable = "{__index = function() error({}) end}";
        const std::string errorTable = "setmetatable({err = 'a'}, " + throwingMetatable + ')';
        const Words failingScripts{
            "error({})",
            "error{1, 2}",
            "error({err = {}})",
            "error({err = false}, 0)",
            "assert(false, {})",
            "local raise = error raise({message = 'x'})",
            "loadstring('error({})')()",
            "coroutine.wrap(function() error({}) end)()",
            "error(select(2, pcall(error, {})))",
            "error(redis.call('KEYS', '*'))",
            "error(redis.status_reply('x'))",
            "error(cjson.decode('{}'))",
            "table.sort({1, 2}, function() error({}) end)",
            "error(redis)",
            "error(setmetatable({}, " + throwingMetatable + "))",
            "error(" + errorTable + ')',
            "error(setmetatable({}, {__newindex = function() error({}) end}))",
            "error(setmetatable({}, {__metatable = false, __index = function(t) error(t) end}))",
            "return " + errorTable,
            "return {1, {" + errorTable + "}}",
            "return {map = {[" + errorTable + "] = " + errorTable + "}}"};
        for (const std::string& script : failingScripts) {
            for (const std::string& shebang : Words{"", "#!lua flags=no-writes\n"}) {
                const std::string reply =
                    formatResult(runScriptOnServer(makeAddress(*m_server), shebang + script));
                VERIFY_THAT(reply.contains("{\"error\":"), std::format("{} returns {}", script, reply));
            }
        }
        const Words succeedingScripts{"return setmetatable({}, " + throwingMetatable + ')',
                                      "return {verbatim_string = setmetatable({}, " + throwingMetatable +
                                          ")}"};
        for (const std::string& script : succeedingScripts) {
            COMPARE_TEXT(formatResult(runScriptOnServer(makeAddress(*m_server), script)), "[]");
        }
        compareWithSandbox("#!lua flags=no-writes\n\nerror({})");
        VERIFY_CONTAINS(formatResult(m_runner.run(m_keyspace, "\nerror({})")), "@user_script:2.");
        COMPARE_TEXT(executeCommand(*m_server, {"GET", "s"}), "\"hello\"");
    }

    void testCopyReplacesMatchingKeys() {
        Workspace workspace{.keyspace = "SET own 1"};
        const auto copyAndRun = [&](const char* pattern) {
            storeCopiedKeys(workspace.keyspace, workspace.samples, pattern,
                            copyKeys(makeAddress(*m_server), pattern).value());
            const auto keyspace =
                KeyspaceSource::fromSamples(workspace.samples.at(0).load().store, workspace.keyspace);
            return formatResult(m_runner.run(keyspace,
                                             "return {redis.call('LLEN', 'l'), redis.call('HGETALL', 'h'), "
                                             "redis.call('EXISTS', 't'), redis.call('DBSIZE')}"));
        };
        const std::string firstReply = copyAndRun("*");
        COMPARE_TEXT(firstReply, R"([4,["a","1","b","two","c\u0000",{"hex":"ff"}],1,8])");
        COMPARE_TEXT(copyAndRun("*"), firstReply);
        executeCommand(*m_server, {"HDEL", "h", "b", std::string("c\0", 2)});
        executeCommand(*m_server, {"DEL", "t"});
        COMPARE_TEXT(copyAndRun("[ht]"), R"([4,["a","1"],0,7])");
        QCOMPARE(workspace.samples.size(), 1U);
        QCOMPARE(workspace.samples[0].load().store.size(), 6U);
        QVERIFY(KeyspaceSource::fromSamples({}, workspace.keyspace)->version == m_keyspace->version);
    }

    void testOmittedKey_data() {
        QTest::addColumn<QString>("callArguments");
        QTest::addColumn<QString>("expectedSubstring");
        QTest::addColumn<bool>("hasWarning");
        QTest::newRow("oversized key") << "'zcard', 'big set'" << "\"big set\" was not copied" << false;
        QTest::newRow("stream") << "'EXISTS', 's', 'events'" << "\"events\" was not copied" << false;
        QTest::newRow("field with the name of an omitted key")
            << "'HGET', 'missing', 'events'" << "null" << false;
        QTest::newRow("pattern that matches") << "'KEYS', 'big*'" << "[]" << true;
        QTest::newRow("pattern that does not match") << "'SCAN', 0, 'MATCH', 's'" << "[\"s\"]" << false;
    }

    void testOmittedKey() {
        QFETCH(QString, callArguments);
        QFETCH(QString, expectedSubstring);
        QFETCH(bool, hasWarning);
        executeCommand(*m_server, {"ZADD", "big set", "1", "a", "2", "b"});
        executeCommand(*m_server, {"XADD", "events", "1-1", "a", "b"});
        const KeyCopyResult copy = copyKeys(makeAddress(*m_server), "*", {}, {100, 1}).value();
        const ScriptResult result = m_runner.run(KeyspaceSource::fromSamples({}, copy.commands),
                                                 "return redis.call(" + callArguments.toStdString() + ')');
        VERIFY_CONTAINS(formatResult(result), expectedSubstring.toStdString());
        QCOMPARE(!result.warnings.empty(), hasWarning);
    }

    void testCopyReplacesOmittedKeyLines() {
        std::string keyspace;
        std::vector<SampleSource> samples;
        storeCopiedKeys(keyspace, samples, "*", {.commands = "# omitted-key: a\n# omitted-key: b\n"});
        storeCopiedKeys(keyspace, samples, "a", {.commands = "DEL a\nSET a 1\n"});
        const auto source = KeyspaceSource::fromSamples({}, keyspace);
        QVERIFY(!source->lineNumbersByOmittedKey.contains("a") &&
                source->lineNumbersByOmittedKey.contains("b"));
    }

    void testEveryMasterOfClusterIsRead() {
        QFETCH_GLOBAL(QString, program);
        const TemporaryDirectory directory;
        std::vector<std::unique_ptr<ServerProcess>> nodes;
        std::vector<QString> busPorts;
        for (const int firstSlot : {0, 8192}) {
            busPorts.push_back(QString::number(findFreePort()));
            nodes.push_back(
                startRedis({"--cluster-enabled", "yes", "--cluster-port", busPorts.back(),
                            "--cluster-config-file", directory.filePath(busPorts.back() + ".conf")},
                           program));
            executeCommand(*nodes.back(), {"CLUSTER", "ADDSLOTSRANGE", std::to_string(firstSlot),
                                           std::to_string(firstSlot + 8191)});
        }
        executeCommand(*nodes[0], {"CLUSTER", "MEET", "127.0.0.1", nodes[1]->getPort().toStdString(),
                                   busPorts[1].toStdString()});
        // The slot of "b" is 3300, and that of "a" is 15495.
        QTRY_VERIFY_WITH_TIMEOUT(executeCommand(*nodes[0], {"SET", "b", "0"}).contains("OK") &&
                                     executeCommand(*nodes[1], {"SET", "a", "1"}).contains("OK"),
                                 20'000);
        const ServerAddress address = makeAddress(*nodes[0]);
        const KeyCopyResult copy = copyKeys(address, "*").value();
        QVERIFY(copy.commands.contains("SET a 1") && copy.commands.contains("SET b 0") &&
                copy.warnings.empty());
        COMPARE_TEXT(formatResult(runScriptOnServer(address, {"return redis.call('GET', KEYS[1])", {"a"}})),
                     "\"1\"");
        VERIFY_CONTAINS(runScriptOnServer(address, "return 1").value().warnings.at(0),
                        "one node of a cluster");
        nodes[1]->kill();
        VERIFY_CONTAINS(copyKeys(address, "*").error().message,
                        "Cluster master 127.0.0.1:" + nodes[1]->getPort().toStdString());
    }
};

QTEST_GUILESS_MAIN(RedisServersTest)
#include "redis_servers_test.moc"
