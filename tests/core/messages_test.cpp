#include "core/match/evaluation.h"
#include "core/sources/live_capture.h"
#include "core/text/json_writer.h"
#include "core/text/limits.h"
#include "core/text/strings.h"
#include "tests/support/assertions.h"
#include "tests/support/process.h"

#include <QStringEncoder>

using namespace matchbench;
using namespace matchbench::test;

class MessagesTest : public QObject {
    Q_OBJECT

    // Text payloads have the prefix "~", binary payloads "0x".
    static std::string formatPayload(const Message& message) {
        if (message.payloadKind == PayloadKind::Json) {
            return minifyJson(message.payload);
        }
        return message.payloadKind == PayloadKind::Binary ? "0x" + toHex(message.payload)
                                                          : '~' + message.payload;
    }

    // Formats each message as "key|payload", or as "key!lineNumber" if it is malformed.
    static std::string summarizeStore(const Store& store) {
        std::vector<std::string> parts;
        for (std::size_t row = 0; row < store.size(); ++row) {
            const Message message = store.getMessage(row);
            const std::string payload = formatPayload(message);
            parts.push_back(message.errorScope != ParseErrorScope::None
                                ? message.key.value_or("") + '!' + std::to_string(store.getLineNumber(row))
                                : message.key.value_or("-") + (message.payload.empty() ? "" : '|' + payload));
        }
        return joinStrings(parts, " ; ");
    }

    // Returns the expected summarizeStore() result for `file`: the eight reference messages, with the lossy
    // conversions of its capture format applied.
    static std::string computeExpectedSummary(const QString& file) {
        std::vector<std::string> parts;
        for (const std::string& line :
             splitIntoLines(readFileContent(getDataPath("samples/expected-messages.jsonl")))) {
            const Literal expected = readLiteral(line, Syntax::Json).value();
            std::string key = expected.findMember("key")->text;
            std::string payload = expected.findMember("payload")->text;
            const auto json = readLiteral(payload, Syntax::Json);
            if (file.startsWith("redis")) {
                std::vector<std::string> members;
                for (std::size_t i = 0; json && i < json->items.size(); i += 2) {
                    const Literal& value = json->items[i + 1];
                    members.push_back(quoteJsonString(json->items[i].text) + ':' +
                                      quoteJsonString(value.kind == Kind::String
                                                          ? value.text
                                                          : value.span.getSubstring(payload)));
                }
                parts.push_back(replaceAll(key, "/", ":") + "|{" +
                                (json ? joinStrings(members, ",") : R"("value":"online")") + '}');
                continue;
            }
            payload = json ? minifyJson(payload) : payload.insert(0, 1, '~');
            if (file.startsWith("nats")) {
                key = replaceAll(replaceAll(key, "/", "."), " ", "_");
            } else if (file.startsWith("payloads")) {
                key = "-";
            }
            if (file.contains("embedded")) {
                payload =
                    replaceAll(replaceAll(payload, "40.0", "40"), "9007199254740993", "9.00719925474099e+15");
            }
            if (json || !(file.startsWith("payloads") || file.contains("embedded"))) {
                parts.push_back(file.startsWith("keys") ? key : key.append("|").append(payload));
            }
        }
        return joinStrings(parts, " ; ");
    }

    // If `isPipe`, simulates short reads of at most `chunkSize` bytes. Otherwise, performs full reads with a
    // buffer of `chunkSize` bytes, as from a file.
    static Store readInChunks(const std::string& text, const FormatOptions& format, std::size_t chunkSize,
                              bool isPipe) {
        Store store;
        const Input input = makeMemoryInput(QByteArray::fromStdString(text));
        const StreamOptions options{format, BlockOptions::makeForStore(), isPipe ? 4096 : chunkSize};
        streamBlocks([&](std::span<char> buffer) { return input(isPipe ? buffer.first(chunkSize) : buffer); },
                     options,
                     [&](const BlockPtr& block, std::size_t) {
                         return [&store, block] { store.appendCoalescing(block); };
                     });
        return store;
    }

private slots:
    void testSampleFile_data() {
        QTest::addColumn<QString>("file");
        for (const QString& file : QDir(getDataPath("samples/messages")).entryList(QDir::Files)) {
            QTest::newRow(qPrintable(file)) << file;
        }
    }

    void testSampleFile() {
        QFETCH(QString, file);
        const std::string lfText = replaceAll(
            readAll(makeFileInput(getDataPath("samples/messages/" + file)).value(), SIZE_MAX).value(), "\r\n",
            "\n");
        const std::string crlfText = replaceAll(lfText, "\n", "\r\n");
        const auto encodeUtf16 = [&](QStringConverter::Encoding encoding) {
            return QByteArray(QStringEncoder(encoding, QStringConverter::Flag::WriteBom)(toQString(crlfText)))
                .toStdString();
        };
        const FormatOptions format{loadCapture(lfText).detectedFormat.format};
        for (const std::string& variant :
             {lfText, crlfText, "\xEF\xBB\xBF" + lfText, encodeUtf16(QStringConverter::Utf16LE),
              encodeUtf16(QStringConverter::Utf16BE), "\n\n" + lfText + "\n\n",
              std::string(trimWhitespace(lfText)), "dev@host:~/captures$ some --command\n" + lfText}) {
            COMPARE_TEXT(summarizeStore(loadCapture(variant).store), computeExpectedSummary(file));
        }
        for (const std::size_t chunkSize : {1U, 7U, 64U}) {
            COMPARE_TEXT(summarizeStore(readInChunks(lfText, {}, chunkSize, true)),
                         computeExpectedSummary(file));
            COMPARE_TEXT(
                summarizeStore(readInChunks(encodeUtf16(QStringConverter::Utf16LE), format, chunkSize, true)),
                computeExpectedSummary(file));
        }
    }

    void testResultIsIndependentOfChunkBoundaries_data() { testSampleFile_data(); }

    void testResultIsIndependentOfChunkBoundaries() {
        QFETCH(QString, file);
        const std::string fileContent =
            readAll(makeFileInput(getDataPath("samples/messages/" + file)).value(), SIZE_MAX).value();
        std::string text = fileContent;
        std::size_t copyCount = 1;
        for (; text.size() < 330'000; ++copyCount) {
            text += file.endsWith(".csv") ? fileContent.substr(fileContent.find('\n') + 1) : fileContent;
        }
        const Store store = readInChunks(text, {}, 997, false);
        QVERIFY(summarizeStore(store) ==
                joinStrings(std::vector(copyCount, computeExpectedSummary(file)), " ; "));
        QCOMPARE(store.getLineNumber(store.size() - 1),
                 loadCapture(text).store.getLineNumber(store.size() - 1));
    }

    void testCaptureParsing_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("expected");
        const auto addRow = [](const char* rowName, const QByteArray& text, const char* expected) {
            QTest::newRow(rowName) << text << expected;
        };
        addRow("single scalar value", "42", "-|42");
        addRow("multiple values on one line", R"({"a":1}{"a":2}, {"a":3})",
               R"(-|{"a":1} ; -|{"a":2} ; -|{"a":3})");
        addRow("one array per line is one message per line", "[1]\n[2]\n", "-|[1] ; -|[2]");
        addRow("number text is preserved", R"({"key":"k","payload":[1.50,1e999,1180591620717411303424]})",
               "k|[1.50,1e999,1180591620717411303424]");
        addRow("key member alone is not an envelope", R"({"key":"k","level":3})",
               R"(-|{"key":"k","level":3})");
        addRow("topic member alone is not an envelope", R"({"topic":"news"})", R"(-|{"topic":"news"})");
        addRow("envelope with a subject member", R"({"subject":"a.b","payload":"x"})", "a.b|~x");
        addRow("parsing continues after a malformed line", "{\"a\":1}\n{\"a\":}\n{\"a\":3}\n",
               R"(-|{"a":1} ; !2 ; -|{"a":3})");
        addRow("truncated last line", "{\"a\":1}\n{\"a\":\"b", R"(-|{"a":1} ; !2)");
        addRow("truncated value does not consume the next line", "{\"a\":\n{\"a\":2}\n{\"a\":3}\n",
               R"(!1 ; -|{"a":2} ; -|{"a":3})");
        addRow("truncated payload preserves its key", "a/b {\n  \"x\": 1,\nc/d {\"y\":2}\n",
               R"(a/b!1 ; !2 ; c/d|{"y":2})");
        addRow("payload truncated inside a keyword", "a b/c {\"x\":tr\nc/d {}\n", "a b/c!1 ; c/d|{}");
        addRow("parsing continues after a malformed array element", R"([{"a":1},{"a":},{"a":3}])",
               R"(-|{"a":1} ; !1 ; -|{"a":3})");
        addRow("array element without a closing brace", "[\n {\"a\":1,\n {\"a\":2}\n]", R"(!2 ; -|{"a":2})");
        addRow("leading commas in an array", "[\n{\"a\":1}\n,{\"a\":[\n{}]}\n,{\"a\":3}\n]",
               R"(-|{"a":1} ; -|{"a":[{}]} ; -|{"a":3})");
        addRow("keys are not trimmed", "barn/gate \n barn/gate\nbarn/gate\n",
               "barn/gate  ;  barn/gate ; barn/gate");
        addRow("key with a trailing space", "barn/gate  {}\n", "barn/gate |{}");
        addRow("bracketed text in the key of a truncated payload", "log/a [INFO] up {\nb {}\n",
               "log/a [INFO] up!1 ; b|{}");
        addRow("bracketed text starts a text payload", "log/a [INFO] up\nb {}\n", "log/a|~[INFO] up ; b|{}");
        addRow("tab has precedence as the key separator", "a b\tc d\n", "a b|~c d");
        addRow("mosquitto_sub (null) is an empty payload", "a/b (null)\n", "a/b");
        addRow("Kafka null key is absent", "null\t{}\nk\t1\n", "-|{} ; k|1");
        addRow("Kafka CreateTime prefix", "CreateTime:1798900741815\tk\t1\n", "k|1");
        addRow("numeric key is not a timestamp", "1798900741\t{}\n", "1798900741|{}");
        addRow("binary payload preserves its key", "a {}\nb \xff\x01\n", "a|{} ; b|0xff01");
        addRow("key with invalid UTF-8 is malformed", "a {}\n\xe4 {}\n", "a|{} ; !2");
        addRow("CSV with semicolons, a title line and capitalized headers",
               "Export\nTopic;Payload\na;1\n;\nb;\"x;y\"\n", "a|1 ; b|~x;y");
        addRow("TSV with unquoted JSON", "topic\tpayload\na\t{\"x\":\"y\"}\n", R"(a|{"x":"y"})");
        addRow("CSV columns become payload fields", "key,level,note\na,12,low\n",
               R"(a|{"level":12,"note":"low"})");
        addRow("CSV row with an unterminated quote", "key,payload\na,\"1\nb,2\n", "!2 ; b|2");
        addRow("mosquitto_sub invalid-JSON error preserves the key",
               "{\"topic\":\"a\",\"payload\":1}\nError: Message payload is not valid JSON on topic b.\n",
               "a|1 ; b!2");
        addRow("truncated z_sub message",
               ">> [Subscriber] Received PUT ('a': '{\n>> [Subscriber] Received DELETE ('b': '')\n",
               "a!1 ; b");
        addRow("z_sub lines with trailing terminal padding",
               ">> [Subscriber] Received PUT ('a': 'x ')  \n  \n>> [Subscriber] Received PUT ('b': '1') (y) "
               "\n^C \n  \n",
               "a|~x  ; b|1");
        addRow("NATS message with headers and no body",
               "[#1] Received on \"a\"\nK: v\n\nnil body\n\n[#2] Received JetStream message: consumer: c / "
               "subject: b.c / delivered: 1\nx\n",
               "a ; b.c|~x");
        addRow("message exceeds the nesting limit", "{}\n" + QByteArray(100'000, '[') + "\n{}\n",
               "-|{} ; !2 ; -|{}");
        addRow("payload over the nesting limit preserves its key",
               "a {}\nb " + QByteArray(100'000, '[') + "\nc {}\n", "a|{} ; b!2 ; c|{}");
    }

    void testCaptureParsing() {
        QFETCH(QByteArray, text);
        const Store store = loadCapture(text.toStdString()).store;
        QTEST(toQString(summarizeStore(store)), "expected");
        for (std::size_t row = 0; row < store.size(); ++row) {
            if (const Message message = store.getMessage(row); message.errorScope == ParseErrorScope::None) {
                COMPARE_TEXT(loadCapture(message.toJsonLine()).store.getMessage(0).toJsonLine(),
                             message.toJsonLine());
            }
        }
    }

    void testOptionsOverrideFormatDetection() {
        COMPARE_TEXT(summarizeStore(loadCapture("a b\n", {"keys"}).store), "a b");
        COMPARE_TEXT(summarizeStore(loadCapture(R"({"id":"k","x":1})", {"", "id"}).store),
                     R"(k|{"id":"k","x":1})");
        COMPARE_TEXT(
            summarizeStore(loadCapture(R"({"topic":"t","key":"k","payload":1})", {"", "topic"}).store),
            "t|1");
        COMPARE_TEXT(summarizeStore(loadCapture(R"({"key":"k","payload":1})", {"", "", false}).store),
                     R"(-|{"key":"k","payload":1})");
        VERIFY_CONTAINS(loadCapture("key,payload\n", {"", "nope"}).error.value(), "no column called");
        VERIFY_CONTAINS(loadCapture(std::string("a\0/\0b\0", 6)).error.value(), "UTF-16");
        VERIFY_CONTAINS(loadCapture("key,payload\ra,\"{\n}\"\rb,2\r").error.value(), "carriage return");
    }

    void testMalformedMessageHasUnknownVerdict() {
        const Store store = loadCapture("a {\"x\":1}\na {\"x\":\n\xff {}\n").store;
        QVERIFY(evaluate(compileRule("mqtt", "a"), store)->getCounts() == (VerdictCounts{2, 0, 0, 1}));
        QVERIFY(evaluate(compileRule("droonga", R"(["x", :equal, 1])"), store)->getCounts() ==
                (VerdictCounts{1, 0, 0, 2}));
    }

    void testOnlyOversizedMessageIsRejected() {
        const Store store =
            loadCapture("{\"a\":1}\n{\"a\":\"" + std::string(limits::maxMessageBytes * 5 / 4, 'x') +
                        "\"}\n{\"a\":3}\n")
                .store;
        COMPARE_TEXT(summarizeStore(store), R"(-|{"a":1} ; !2 ; -|{"a":3})");
        VERIFY_CONTAINS(store.getMessage(1).errorMessage, "larger than the limit");
        QCOMPARE(store.getLineNumber(2), 3U);
    }

    void testLiveCaptureHandlesAppendTruncationAndRotation() {
        const TemporaryDirectory directory;
        const QString path = directory.createFile("live.txt", "a {}\n");
        const auto writeToFile = [&](const QByteArray& text, QIODevice::OpenMode mode) {
            QFile file(path);
            QVERIFY(file.open(mode));
            file.write(text);
        };
        const LiveCapture liveCapture(path, {}, {});
        const auto summarizeCapture = [&] {
            return toQString(summarizeStore(liveCapture.getSnapshot().capture.store));
        };
        QTRY_COMPARE(summarizeCapture(), "a|{}");
        writeToFile("b {}\n", QIODevice::Append);
        QTRY_COMPARE(summarizeCapture(), "a|{} ; b|{}");
        writeToFile("longer/than/before {}\n", QIODevice::WriteOnly);
        QTRY_COMPARE(summarizeCapture(), "a|{} ; b|{} ; longer/than/before|{}");
        QVERIFY(QFile::rename(path, path + ".1"));
        writeToFile("d {}\n", QIODevice::WriteOnly);
        QTRY_COMPARE(summarizeCapture(), "a|{} ; b|{} ; longer/than/before|{} ; d|{}");
    }

    void testLiveCaptureEvictsOldestAndCountsAllMessages() {
        const TemporaryDirectory directory;
        const LiveCapture liveCapture(
            directory.createFile("live.txt",
                                 joinStrings(std::vector<std::string>(300'000, "some/key {}\n"), "")),
            {}, {100'000});
        QTRY_COMPARE_WITH_TIMEOUT(liveCapture.getSnapshot().getReceivedCount(), 300'000U, 60'000);
        QVERIFY(liveCapture.getSnapshot().capture.store.size() <= 100'000 &&
                liveCapture.getSnapshot().capture.store.size() > 0);
    }

    void testOnlyNewBlocksAreEvaluated() {
        const Rule rule = compileRule("mqtt", "a");
        Store store = loadCapture("a\nb\n").store;
        const Evaluation firstEvaluation = *evaluate(rule, store);
        store.append(loadCapture("a\n").store);
        const Evaluation secondEvaluation = *evaluate(rule, store, {}, &firstEvaluation);
        QCOMPARE(secondEvaluation.getParts()[0].get(), firstEvaluation.getParts()[0].get());
        QCOMPARE(secondEvaluation.getCounts().matchCount, 2U);
    }
};

QTEST_GUILESS_MAIN(MessagesTest)
#include "messages_test.moc"
