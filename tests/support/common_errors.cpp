#include "tests/support/common_errors.h"

#include "tests/support/assertions.h"

namespace matchbench::test {

void addCommonErrorRows() {
    for (const char* column : {"dialect", "rule", "message", "verdict", "cause", "fix"}) {
        QTest::addColumn<QString>(column);
    }
    const auto addRow = [](const char* rowName, const char* dialect, const std::string& rule,
                           const char* message, const char* verdict, const char* cause,
                           const char* fix = "") {
        QTest::newRow(rowName) << dialect << toQString(rule) << message << verdict << cause << fix;
    };
    addRow("Zenoh wildcards do not match @ chunks", "zenoh", "yard/**", "yard/crane/@adv/pub/7", "no-match",
           "never match or cross a chunk that starts with @", "yard/**/@adv/**");
    addRow("wildcard key matches by intersection", "zenoh", "yard/*/load/*", "yard/**", "match",
           "itself a set of keys; it and the rule intersect");
    addRow("mismatch in the last chunk", "zenoh", "3/odom/T/NoHash", "3/odom/T/RIHS01_ab", "no-match",
           "Expected \"NoHash\" at chunk 4 (the last), found \"RIHS01_ab\".", "3/odom/T/*");
    addRow("MQTT + in a Zenoh rule", "zenoh", "fleet/+/battery", "fleet/r1/battery", "no-match",
           "MQTT's wildcard", "fleet/*/battery");
    addRow("MQTT # in a Zenoh rule", "zenoh", "fleet/#", "fleet/r1/battery", "invalid-rule",
           "MQTT's wildcard", "fleet/**");
    addRow("* inside a chunk is invalid", "zenoh", "fleet/r*/alarm", "fleet/r1/alarm", "invalid-rule",
           "Inside a chunk the wildcard is $*", "fleet/r$*/alarm");
    addRow("key is invalid in Zenoh", "zenoh", "**", "/hfp/v1", "no-match", "starts with a slash");
    addRow("* is literal in MQTT", "mqtt", "fleet/*/battery", "fleet/r1/battery", "no-match", "literal text",
           "fleet/+/battery");
    addRow("leading wildcard does not match $ topics", "mqtt", "#", "$vendor/x", "no-match",
           "leading wildcard skips keys that start with $", "$vendor/#");
    addRow("+ matches exactly one level", "mqtt", "dev/+/up", "dev/a/b/up", "no-match",
           "Expected \"up\" at level 3, found \"b\": + matched \"a\" and cannot match more than one level",
           "dev/+/+/up");
    addRow("trailing space in the key", "mqtt", "barn/gate", "barn/gate ", "no-match",
           "the only difference is a space at the end");
    addRow("trailing slash in the rule", "mqtt", "barn/gate/", "barn/gate", "no-match",
           "final slash requires an empty level 3", "barn/gate");
    addRow("leading slash in the key", "mqtt", "hfp/v1/#", "/hfp/v1/journey/ongoing/bus", "no-match",
           "leading slash", "/hfp/v1/#");
    addRow("letter case mismatch", "mqtt", "barn/gate", "barn/Gate", "no-match", "letter case", "barn/Gate");
    addRow("Unicode normalization mismatch", "mqtt", "caf\u00e9/+", "cafe\u0301/1", "no-match",
           "composed in one and decomposed in the other", "cafe\u0301/+");
    addRow("non-breaking space in the rule", "mqtt", "dock\u00a02/a", "{\"key\":\"dock 2/a\"}", "no-match",
           "non-breaking space", "dock 2/a");
    addRow("zero-width space in the key", "nats", "a.b", "a.b\u200b", "no-match", "zero-width space");
    addRow("> requires at least one token", "nats", "fleet.>", "fleet", "no-match",
           "Expected at least one more token for >", "fleet");
    addRow("r* is literal in NATS", "nats", "fleet.r*.alarm", "fleet.r1.alarm", "no-match",
           "\"r*\" is literal text", "fleet.*.alarm");
    addRow("key uses a different separator", "nats", "fleet.*", "fleet/r1", "no-match",
           "The key is separated by \"/\"");
    addRow("manual and engine semantics differ", "topic", "workflow.*", "workflow.node.done", "no-match",
           "manual gives no-match, engine gives match", "workflow.node.*");
    addRow(":exist matches a null field", "droonga", R"(["dock", :exist])", R"({"dock":null})", "match",
           "null is not the same as missing");
    addRow(":exist does not match a missing field", "droonga", R"(["dock", :exist])", "{}", "no-match",
           "missing, which is not the same as null");
    addRow("string \"null\" does not equal nil", "droonga", R"(["dock", :equal, nil])", R"({"dock":"null"})",
           "no-match", "a string never equals null");
    addRow("integer above 2^53 equals itself", "droonga", R"(["id", :equal, 9007199254740993])",
           R"({"id":9007199254740993})", "match", "9007199254740993");
    addRow("integer above 2^53 differs from its predecessor", "droonga",
           R"(["id", :equal, 9007199254740993])", R"({"id":9007199254740992})", "no-match",
           "Expected id to be 9007199254740993, found the number 9007199254740992");
    addRow("field name differs in letter case", "droonga", R"(["body.Status", :equal, "ok"])",
           R"({"body":{"status":"ok"}})", "no-match",
           "Expected the field body.Status, found the similar field body.status",
           R"(["body.status", :equal, "ok"])");
    addRow("number operand does not equal a string field", "droonga", R"(["VP.desi", :equal, 550])",
           R"({"VP":{"desi":"550"}})", "no-match",
           "Expected VP.desi to be the number 550, found the string \"550\"",
           R"(["VP.desi", :equal, "550"])");
    addRow("curly quotes in the rule", "droonga", "[“a”, :exist]", R"({"a":1})", "invalid-rule",
           "curly quote", R"(["a", :exist])");
    addRow("curly quote in a field value", "droonga", R"(["a", :equal, "it's"])", "{\"a\":\"it’s\"}",
           "no-match", "curly quotes");
    addRow("numeric comparison does not match a string", "normalizer",
           makeFilterJson(
               "NumberComparing",
               R"("firstComparableDimension": "level", "secondComparable": 50, "condition": "LOWER")"),
           R"({"level":"12"})", "no-match", "found the string \"12\". A value that is not a number");
    addRow("dots in a dimension name are literal", "normalizer",
           makeFilterJson("Field", R"("dimension": "body.type", "value": "a")"), R"({"body":{"type":"a"}})",
           "no-match", "one top-level key and its dots are literal");
    addRow("integer 1 does not equal float 1.0", "normalizer",
           makeFilterJson("Field", R"("dimension": "a", "value": 1)"), R"({"a":1.00})", "no-match",
           "Expected a to be the number 1, found the number 1.00");
    addRow("Lua number is truncated to an integer", "redis-query",
           R"lua("return {'t', tonumber('0.75')}"||"t::DOUBLE")lua", "k {}", "error",
           "0.75 became 0. Return a string.");
    addRow("string keys of a Lua table are dropped", "redis-query", R"("return {a='1'}"||"a::STRING")",
           "k {}", "records", "are lost in a reply. Return a flat list");
}

} // namespace matchbench::test
