#include "core/text/json_writer.h"
#include "tests/support/assertions.h"

#include <cstdint>
#include <limits>
#include <vector>

using namespace matchbench;
using namespace matchbench::test;

class JsonWriterTest : public QObject {
    Q_OBJECT

private slots:
    void testScalars() {
        COMPARE_TEXT(formatJson(nullptr), "null");
        COMPARE_TEXT(formatJson(true), "true");
        COMPARE_TEXT(formatJson(false), "false");
        COMPARE_TEXT(formatJson(std::numeric_limits<std::int64_t>::min()), "-9223372036854775808");
        COMPARE_TEXT(formatJson(std::numeric_limits<std::uint64_t>::max()), "18446744073709551615");
        COMPARE_TEXT(formatJson("a"), R"("a")");
        COMPARE_TEXT(formatJson(std::string("a")), R"("a")");
        COMPARE_TEXT(formatJson(std::string_view("a")), R"("a")");
    }

    void testMembersAreWrittenInInsertionOrder() {
        COMPARE_TEXT(JsonObject().getText(), "{}");
        COMPARE_TEXT(JsonObject().add("z", 1).add("a", "x").add("m", false).getText(),
                     R"({"z":1,"a":"x","m":false})");
    }

    void testObjectsAndArraysNest() {
        const JsonObject inner = JsonObject().add("b", JsonObject()).add("c", 1);
        COMPARE_TEXT(JsonObject().add("a", inner).add("d", std::vector{inner, JsonObject()}).getText(),
                     R"({"a":{"b":{},"c":1},"d":[{"b":{},"c":1},{}]})");
    }

    void testAddWritesNulloptAsNull() {
        COMPARE_TEXT(JsonObject().add("a", std::optional<int>()).add("b", std::optional(0)).getText(),
                     R"({"a":null,"b":0})");
    }

    void testAddIfPresentOmitsOnlyNullopt() {
        JsonObject object;
        object.addIfPresent("a", std::optional<int>());
        object.addIfPresent("b", std::optional(false));
        object.addIfPresent("c", std::optional<std::string>());
        object.addIfPresent("d", std::optional(std::string()));
        COMPARE_TEXT(object.getText(), R"({"b":false,"d":""})");
    }

    void testAddIfNotEmptyOmitsEmptyRanges() {
        JsonObject object;
        object.addIfNotEmpty("a", std::vector<int>());
        object.addIfNotEmpty("b", std::vector{0});
        object.addIfNotEmpty("c", std::string());
        object.addIfNotEmpty("d", std::string("x"));
        COMPARE_TEXT(object.getText(), R"({"b":[0],"d":"x"})");
    }

    void testRangesAreWrittenAsArrays() {
        COMPARE_TEXT(formatJson(std::vector<int>()), "[]");
        COMPARE_TEXT(formatJson(std::vector<std::string>{"a", ""}), R"(["a",""])");
        COMPARE_TEXT(formatJson(std::vector<std::vector<int>>{{1, 2}, {}, {3}}), "[[1,2],[],[3]]");
        COMPARE_TEXT(formatJson(std::vector<std::optional<int>>{1, std::nullopt}), "[1,null]");
        COMPARE_TEXT(formatJson(std::views::iota(1, 4)), "[1,2,3]");
    }

    void testAppendJsonPreservesExistingOutput() {
        std::string output = "prefix ";
        appendJson(output, std::vector{1});
        COMPARE_TEXT(output, "prefix [1]");
    }

    void testStringEscaping_data() {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QByteArray>("expectedEscapedText");
        const auto addRow = [](const char* rowName, const QByteArray& text,
                               const QByteArray& expectedEscapedText) {
            QTest::newRow(rowName) << text << expectedEscapedText;
        };
        addRow("empty string", "", "");
        addRow("printable ASCII is unchanged", " a/b~", " a/b~");
        addRow("quote and backslash", "a\"b\\c", R"(a\"b\\c)");
        addRow("control characters with short escapes", "\n\r\t", R"(\n\r\t)");
        addRow("other control characters", "\x01\b\f\x1f\x7f", R"(\u0001\u0008\u000c\u001f\u007f)");
        addRow("embedded NUL", QByteArray("a\0b", 3), R"(a\u0000b)");
        addRow("visible non-ASCII characters are unchanged", "é東🔋", "é東🔋");
        addRow("invisible characters", "\u00a0\u200b\u2028", R"(\u00a0\u200b\u2028)");
        addRow("invalid UTF-8 lead byte", "x\xffy", R"(x\u00ffy)");
        addRow("unexpected continuation byte", "\x80", R"(\u0080)");
        addRow("truncated UTF-8 sequence", "x\xe6\x9d", R"(x\u00e6\u009d)");
        addRow("overlong UTF-8 sequence", "\xc0\xaf", R"(\u00c0\u00af)");
        addRow("quote after an incomplete sequence", "\xc3\"", R"(\u00c3\")");
        addRow("lone surrogate in WTF-8", "\xed\xa0\x80", R"(\ud800)");
    }

    void testStringEscaping() {
        QFETCH(QByteArray, text);
        QFETCH(QByteArray, expectedEscapedText);
        const std::string input = text.toStdString();
        const std::string expected = '"' + expectedEscapedText.toStdString() + '"';
        COMPARE_TEXT(quoteJsonString(input), expected);
        COMPARE_TEXT(JsonObject().add(input, input).getText(), '{' + expected + ':' + expected + '}');
    }

    void testJsonSource_data() {
        QTest::addColumn<QString>("source");
        QTest::addColumn<QString>("expected");
        QTest::newRow("30-digit integer is preserved")
            << "123456789012345678901234567890" << "123456789012345678901234567890";
        QTest::newRow("float text is preserved")
            << "[1.0, 1.50, -0.0, 1E+2, 1e999]" << "[1.0,1.50,-0.0,1E+2,1e999]";
        QTest::newRow("whitespace between tokens is removed")
            << " {\r\n\t\"b\" : [ 1 , { } ] ,\n \"a\" : null }\n"
            << R"({"b":[1,{}],"a":null})";
        QTest::newRow("whitespace inside strings is preserved")
            << R"({ " a b " : "c ,  d" })" << R"({" a b ":"c ,  d"})";
        QTest::newRow("escaped quote does not end a string") << R"([ "a\" b" , 1 ])" << R"(["a\" b",1])";
        QTest::newRow("quote after an escaped backslash ends a string")
            << R"([ "a\\" , " b" ])" << R"(["a\\"," b"])";
        QTest::newRow("escape sequences are preserved") << R"("\u00e9\/\n")" << R"("\u00e9\/\n")";
    }

    void testJsonSource() {
        QFETCH(QString, source);
        QFETCH(QString, expected);
        const std::string json = source.toStdString();
        COMPARE_TEXT(minifyJson(json), expected.toStdString());
        COMPARE_TEXT(JsonObject().add("a", JsonSource{json}).getText(),
                     "{\"a\":" + expected.toStdString() + '}');
    }
};

QTEST_GUILESS_MAIN(JsonWriterTest)
#include "json_writer_test.moc"
