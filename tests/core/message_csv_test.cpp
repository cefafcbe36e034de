#include "core/messages/block_builder.h"
#include "core/messages/csv.h"
#include "core/messages/stream.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/message_export.h"
#include "tests/support/assertions.h"

#include <format>
#include <numeric>
#include <random>

using namespace matchbench;
using namespace matchbench::test;
using namespace std::string_view_literals;

namespace {

// Yields arbitrary messages, including ones that only some capture formats can represent. Each input line is
// an index into the list.
class MessageListReader : public Reader {
public:
    explicit MessageListReader(std::vector<Message> messages) : m_messages(std::move(messages)) {}

    std::size_t readNext(std::string_view text, std::size_t offset, bool /*atEnd*/,
                         BlockBuilder& builder) const override {
        const Line line = getLineAt(text, offset);
        builder.addMessage(line.text);
        return line.nextOffset;
    }

    void decode(std::string_view source, Record& record) const override {
        const Message& message = m_messages.at(std::stoul(std::string(source)));
        record.key = message.key;
        record.time = message.time;
        record.setPayload(message.payload);
    }

private:
    std::vector<Message> m_messages;
};

Store makeStore(const std::vector<Message>& messages) {
    QByteArray indices;
    for (std::size_t i = 0; i < messages.size(); ++i) {
        indices += QByteArray::number(static_cast<qulonglong>(i)) + '\n';
    }
    const BlockOptions options = BlockOptions::makeForStore();
    BlockBuilder builder(indices, std::make_shared<MessageListReader>(messages), options);
    Store store;
    store.append(builder.build(builder.readMessages(0, true)));
    return store;
}

std::string exportCsv(const Store& store) {
    std::vector<std::uint32_t> rows(store.size());
    std::ranges::iota(rows, 0U);
    std::string text;
    exportMessages(store, rows, MessageExportFormat::Csv, [&](std::string_view bytes) { text += bytes; });
    return text;
}

std::string describeMessages(const Store& store) {
    std::string text;
    for (std::size_t row = 0; row < store.size(); ++row) {
        const Message message = store.getMessage(row);
        text += std::format("{} {} {} kind={} error={}\n", message.key ? toHex(*message.key) : "none",
                            toHex(message.time), toHex(message.payload),
                            static_cast<int>(message.payloadKind), static_cast<int>(message.errorScope));
    }
    return text;
}

std::string generateCellText(std::mt19937& random) {
    static constexpr std::array fragments{"a"sv,
                                          "a/b"sv,
                                          "é"sv,
                                          "'"sv,
                                          "="sv,
                                          "+5"sv,
                                          "-"sv,
                                          "-2"sv,
                                          "@/router/1"sv,
                                          "\""sv,
                                          ","sv,
                                          ";"sv,
                                          " "sv,
                                          "\t"sv,
                                          "\r"sv,
                                          "\n"sv,
                                          "\r\n"sv,
                                          "\0"sv,
                                          "\xff"sv,
                                          "\xc3"sv,
                                          "\xef\xbb\xbf"sv,
                                          "12"sv,
                                          "00ff"sv,
                                          "null"sv,
                                          "{"sv,
                                          "["sv,
                                          R"({"a": 1.50})"sv,
                                          R"("text")"sv,
                                          "$ "sv,
                                          "^C"sv,
                                          "key:hex"sv,
                                          "key,time,payload"sv,
                                          "redis> hgetall x"sv,
                                          "[#1] Received on a"sv,
                                          ">> [Subscriber] Received PUT"sv};
    std::string text;
    for (auto count = random() % 4; count > 0; --count) {
        text += fragments[random() % fragments.size()];
    }
    return text;
}

} // namespace

class MessageCsvTest : public QObject {
    Q_OBJECT

private slots:
    void testOrdinaryExportHasThreeColumns() {
        COMPARE_TEXT(exportCsv(loadCapture("a/b {\"x\": 1}\n'c -2\n").store),
                     "key,time,payload\r\na/b,,\"{\"\"x\"\": 1}\"\r\n'c,,-2\r\n");
    }

    void testEncodedCellsAreListed() {
        COMPARE_TEXT(
            exportCsv(makeStore({{"@/router/1", "", {}, "+5"}, {"", "", {}, "\xff"}, {}, {"'=a"}})),
            "key,time,payload,matchbench_encoding\r\n'@/router/1,,'+5,key:apostrophe payload:apostrophe\r\n"
            ",,ff,key:literal payload:hex\r\n,,,payload:literal\r\n'=a,,,\r\n");
    }

    void testForeignApostropheIsLiteral() {
        const Message message = loadCapture("key,time,payload\r\n'@a,,'+5\r\n").store.getMessage(0);
        COMPARE_TEXT(message.key.value(), "'@a");
        COMPARE_TEXT(message.payload, "'+5");
    }

    void testInvalidEncodingIsAnError() {
        const Store store =
            loadCapture(
                "key,time,payload,matchbench_encoding\na,,xy,payload:hex\na,,1,payload:rot13\na,,1,b:hex\n")
                .store;
        QCOMPARE(store.getMalformedRowCount(), 3U);
    }

    void testMalformedMessagesStayMalformed() {
        const Store store = loadCapture("{\"key\":\"a\",\"payload_hex\":\"x\"}\n{\"key\": \"b\", "
                                        "oops}\n{\"key\":\"c\",\"payload\":1}\n")
                                .store;
        QCOMPARE(store.getMalformedRowCount(), 2U);
        COMPARE_TEXT(describeMessages(loadCapture(exportCsv(store)).store), describeMessages(store));
    }

    void testExportRoundTripsAndHasNoFormulas() {
        for (unsigned seed = 0; seed < 3000; ++seed) {
            std::mt19937 random(seed);
            std::vector<Message> messages(1 + random() % 3);
            for (Message& message : messages) {
                message.key = random() % 5 == 0 ? std::nullopt : std::optional(generateCellText(random));
                message.time = random() % 3 == 0 ? generateCellText(random) : "";
                message.payload = generateCellText(random);
            }
            const Store store = makeStore(messages);
            const std::string csv = exportCsv(store);
            const std::string detail = std::format("seed {}: {}", seed, escapeNonPrintable(csv));
            const Store reloaded = loadCapture(csv).store;
            VERIFY_THAT(isUtf8(csv) && !contains(csv, '\0'), detail);
            VERIFY_THAT(describeMessages(reloaded) == describeMessages(store), detail);
            for (std::size_t row = 0; row < reloaded.size(); ++row) {
                std::vector<std::string> cells;
                QVERIFY(splitCsvRow(reloaded.getSource(row), ',', cells));
                for (const std::string& cell : cells) {
                    const std::string_view content = trimWhitespace(cell);
                    const bool isNegativeNumber = toQString(content).toDouble() < 0;
                    VERIFY_THAT(content.empty() || isNegativeNumber || !contains("=+-@", content[0]), detail);
                }
            }
        }
    }
};

QTEST_GUILESS_MAIN(MessageCsvTest)
#include "message_csv_test.moc"
