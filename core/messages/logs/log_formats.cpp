// The built-in log formats.
#include "core/messages/key_template.h"
#include "core/messages/logs/log_format.h"
#include "core/text/strings.h"

#include <algorithm>
#include <charconv>

namespace matchbench {
namespace {

// Removes the metadata field `name` from `record` and returns its value.
std::optional<std::string_view> takeMetadata(Record& record, std::string_view name) {
    const auto field =
        std::ranges::find(record.metadata, name, [](const auto& entry) { return entry.first; });
    if (field == record.metadata.end()) {
        return std::nullopt;
    }
    const std::string_view value = field->second;
    record.metadata.erase(field);
    return value;
}

void adjustMosquittoRecord(Record& record) {
    record.metadata.emplace_back("denied", takeMetadata(record, "action") == "Received" ? "false" : "true");
}

void adjustTasmotaRecord(Record& record) {
    if (takeMetadata(record, "retained")) {
        record.metadata.emplace_back("retain", "1");
    }
    // The console shortens long lines, which leaves invalid JSON.
    if (record.getPayloadKind() == PayloadKind::Text && record.getPayload().starts_with("{\"")) {
        record.setError(ParseErrorScope::Payload,
                        "The payload is not valid JSON. The log probably shortened it.");
    }
}

// The payload of HPUB starts with `headerSize` bytes of headers.
void adjustNatsTraceRecord(Record& record) {
    const std::string_view sizeText = takeMetadata(record, "headerSize").value_or("0");
    std::size_t headerSize = 0;
    std::from_chars(sizeText.data(), sizeText.data() + sizeText.size(), headerSize);
    const std::string_view bytes = record.getPayload();
    if (headerSize > 0 && headerSize <= bytes.size()) {
        record.metadata.emplace_back(
            "headers",
            trimWhitespace(bytes.substr(0, headerSize).substr(std::min(bytes.find('\n'), headerSize))));
        record.setPayload(bytes.substr(headerSize));
    }
}

// rmw_zenoh spells the type sensor_msgs/msg/Image as sensor_msgs::msg::dds_::Image_.
void adjustRosTopicRecord(Record& record) {
    const auto typeName = takeMetadata(record, "typeName");
    const auto typePackage = takeMetadata(record, "typePackage");
    std::string& key = record.buffers[2];
    key.assign(domainPlaceholder).append(*record.key).push_back('/');
    if (typeName && typePackage) {
        key.append(replaceAll(*typePackage, "/", "::")).append("::dds_::").append(*typeName).push_back('_');
    } else {
        key.append(typePlaceholder);
    }
    record.key = key.append("/").append(hashPlaceholder);
}

LogFormat makeMosquittoLogFormat() {
    return {
        .id = "mosquitto-log",
        .title = "a mosquitto broker log",
        .kind = LogKind::EventLog,
        .patterns =
            {{"PUBLISH from ",
              R"((?<action>Received|Denied|Dropped too large) PUBLISH from (?<client>.*?) \(d\d, q(?<qos>\d), r(?<retain>\d), m\d+, '(?<key>.*)', \.\.\. \((?<size>\d+) bytes\)\))"}},
        .signatureRegex =
            R"( PUBLISH (from|to) .* \(d\d, q\d, r\d, m\d+, '|mosquitto version \d\S* (starting|running)|New client connected from \S+ as )",
        .emptyInputError = "This mosquitto log has no \"Received PUBLISH\" line. The broker writes them with "
                           "\"log_type all\" in its config, or with the option -v.",
        .adjustRecord = adjustMosquittoRecord,
        .samples = {
            {"1760000102: Denied PUBLISH from pump 1 (d0, q1, r0, m7, 'plant/it's', ... (4 bytes))",
             R"({"key":"plant/it's","time":"1760000102","omitted":"payload","metadata":{"client":"pump 1","qos":"1","retain":"0","size":"4","denied":"true"}})"},
            {"2027-01-06T10:00:01: Received PUBLISH from a (d0, q0, r1, m0, 'x', ... (0 bytes))",
             R"({"key":"x","time":"2027-01-06T10:00:01","metadata":{"client":"a","qos":"0","retain":"1","denied":"false"}})"}}};
}

LogFormat makeTasmotaFormat() {
    return {
        .id = "tasmota",
        .title = "a Tasmota log",
        .kind = LogKind::EventLog,
        .patterns =
            {{"Received Topic ", R"(^Received Topic (?<key>.*?), Data Size \d+, Data ?(?<payload>.*)$)", 1,
              true},
             // The word after a retained message depends on the firmware's language.
             {"MQT: ",
              R"(^MQT: (?<key>[^=]+) = ?(?|(?<payload>.*+)(?<!\))|(?<payload>.*?)(?: \((?<retained>retained|beibehalten|retenu|bewaard|retenido|trattenuto|Zachov\S+|mentve|Manter|[^\x00-\x7f]+\.?)\))?)$)",
              1, true}},
        .signatureRegex = R"(MQT: ([^=]+ =|Attempting connection|Connected$|Subscribe to ))",
        .skipRegex = "^(?!.*MQT: [^=]+ =)",
        .emptyInputError = "This Tasmota log has no \"MQT: TOPIC = PAYLOAD\" line. \"RSL:\" lines are not "
                           "published; the device prints them while MQTT is off or disconnected.",
        .adjustRecord = adjustTasmotaRecord,
        .samples = {
            {"00:00:05.123 MQT: tele/boiler/LWT = Online (retained)",
             R"({"key":"tele/boiler/LWT","time":"00:00:05.123","payload_text":"Online","metadata":{"retain":"1"}})"},
            {"08:14:02 MQT: cmnd/boiler/POWER = ", R"({"key":"cmnd/boiler/POWER","time":"08:14:02"})"},
            {"08:14:02 MQT: Connected\n08:14:03 RSL: Received Topic cmnd/b/POWER, Data Size 2, Data ON",
             R"({"key":"cmnd/b/POWER","time":"08:14:03","payload_text":"ON"})"}}};
}

LogFormat makeZigbee2MqttFormat() {
    return {
        .id = "zigbee2mqtt",
        .title = "a Zigbee2MQTT log",
        .kind = LogKind::EventLog,
        .patterns =
            {{"MQTT publish: topic '",
              R"(^MQTT publish: topic '(?<key>.*?)', payload '(?:(?<payload>.*)'\s*|(?<truncated>.*))$)", 1,
              true},
             {"MQTT publish, topic: '",
              R"(^MQTT publish, topic: '(?<key>.*?)', payload: '(?<payload>.*)'\s*$)", 1, true},
             {"Received MQTT message on '",
              R"(^Received MQTT message on '(?<key>.*?)' with data '(?:(?<payload>.*)'\s*|(?<truncated>.*))$)",
              1, true}},
        .signatureRegex =
            R"(MQTT publish(: topic|, topic:) '|Received MQTT message on '|Zigbee2MQTT:\w|\sz2m(:\w+)?: )",
        .emptyInputError =
            "This Zigbee2MQTT log has no \"MQTT publish\" line. They need the log level info or debug.",
        .samples = {
            {R"(Zigbee2MQTT:info  2022-01-10 15:19:59: MQTT publish: topic 'z/Hall Motion', payload '{"a":"it's"}')",
             R"({"key":"z/Hall Motion","time":"2022-01-10 15:19:59","payload":{"a":"it's"}})"},
            {"[2026-03-02 07:10:05] debug: \tz2m:mqtt: Received MQTT message on 'z/lamp/set' with data '{\n "
             "\"on\": 1\n}'",
             R"({"key":"z/lamp/set","time":"2026-03-02 07:10:05","payload":{"on":1}})"}}};
}

LogFormat makeNatsTraceFormat() {
    // Lines of other connections can separate an operation from its payload, which is then unknown.
    static const std::string payloadLine =
        R"(\r?\n[^\n]*? - \k<client> - [^\n]*?<<- MSG_PAYLOAD: \[(?<payload>".*")\]\s*$)";
    static const std::string operation =
        R"( - (?:(?<client>[a-z]+:\d+|[A-Z]+) - (?:"[^\n]*?" - )*)<<- \[(?|(?:PUB|RMSG \S+|LMSG) (?<key>\S+) (?:[+|] )?(?:(?<reply>\S+) )?(?:\S+ )*?)"
        R"(|(?:HPUB|HMSG) (?<key>\S+) (?:(?<reply>\S+) )?(?<headerSize>\d+) )(?<size>\d+)\])";
    static const std::string withPayload = operation + payloadLine;
    static const std::string withoutPayload = operation + R"(\s*$)";
    LogFormat format{
        .id = "nats-trace",
        .title = "a nats-server trace",
        .kind = LogKind::EventLog,
        .signatureRegex = R"(\] .*(<<-|->>) \[[A-Z]+[ \]]|\[INF\] Starting nats-server)",
        .emptyInputError =
            "This nats-server log has no PUB line. The server writes them with the option -V or "
            "\"trace: true\".",
        .hasEscapedGroups = true,
        .adjustRecord = adjustNatsTraceRecord,
        .samples = {
            {R"([1] 2026/01/09 10:00:01.1 [TRC] 192.0.2.4:1 - cid:7 - "v1:go" - <<- [HPUB a.b _INBOX.x 18 25])"
             "\n"
             R"([1] 2026/01/09 10:00:01.2 [TRC] 192.0.2.4:1 - cid:7 - "v1:go" - <<- MSG_PAYLOAD: ["NATS/1.0\r\nK: v\r\n\r\n{\"a\":1}"])",
             R"({"key":"a.b","time":"2026/01/09 10:00:01.1","payload":{"a":1},"metadata":{"client":"cid:7","reply":"_INBOX.x","headers":"K: v"}})"},
            {"[1] 2026/01/09 10:00:01.1 [TRC] 192.0.2.4:1 - cid:7 - <<- [PUB a.b 2]\n"
             R"([1] 2026/01/09 10:00:01.2 [TRC] 192.0.2.4:2 - cid:8 - <<- MSG_PAYLOAD: ["no"])",
             R"({"key":"a.b","time":"2026/01/09 10:00:01.1","omitted":"payload","metadata":{"client":"cid:7","size":"2"}})"}}};
    for (const std::string_view marker : {"<<- [PUB ", "<<- [HPUB ", "<<- [RMSG ", "<<- [LMSG "}) {
        format.patterns.push_back({marker, withPayload, 2});
        format.patterns.push_back({marker, withoutPayload});
    }
    return format;
}

LogFormat makeNatsExampleFormat() {
    return {
        .id = "nats-example",
        .title = "the output of a NATS client's example subscriber",
        .kind = LogKind::ClientOutput,
        .patterns =
            {{"eceived on [",
              R"(^\[#\d+\] [Rr]eceived on \[(?<key>[^\]\s]+)\](?: Queue\[(?<queue>[^\]]*)\] Pid\[\d+\])? ?: ?(?:(?|'(?<payload>.*)'|(?<payload>(?!'[{\[]).*))|'(?<truncated>.*))$)"},
             {"Received a message on '",
              R"(^Received a message on '(?<key>[^\s']+)(?: (?<reply>[^\s']+)?)?': ?(?<payload>.*)$)"},
             {"Received msg: ", R"(^Received msg: (?<key>\S+) - ?(?<payload>.*)$)"},
             {"Received message \"",
              R"x(^Received message "(?<payload>.*)" on subject "(?<key>[^\s"]+)"$)x"}},
        .signatureRegex =
            R"(^([\d/:. -]+ )?(\[#\d+\] [Rr]eceived on \[|Received a message on '|Received msg: \S+ - |Received message ".*" on subject "))",
        .skipRegex =
            R"(^([\d/:. -]+ )?(?i:listening|connected|subscribed|subscribing|trying to connect|disconnected|reconnected|draining|exiting)\b)",
        .samples = {
            {"2027/01/06 10:00:00 Listening on [a.>]\n2027/01/06 10:00:01 [#1] Received on [a.b]: 'it's'",
             R"({"key":"a.b","time":"2027/01/06 10:00:01","payload_text":"it's"})"},
            {"[#1] Received on [a.b] Queue[q] Pid[4]: '{\n \"x\": 1\n}'",
             R"({"key":"a.b","payload":{"x":1},"metadata":{"queue":"q"}})"},
            {"Received a message on 'a.b ': hello", R"({"key":"a.b","payload_text":"hello"})"},
            {"Received msg: a.b - 7", R"({"key":"a.b","payload":7})"}}};
}

LogFormat makeRedisSubscribeFormat() {
    return {
        .id = "redis-subscribe",
        .title = "redis-cli SUBSCRIBE output",
        .kind = LogKind::ClientOutput,
        .patterns =
            {{R"(1) "pmessage")",
              R"x(1\) "pmessage"\s+2\) "(?<pattern>[^\n]*)"\s+3\) (?<key>"[^\n]*")\s+4\) (?<payload>"[^\n]*")\s*$)x",
              4},
             {R"(message")", R"(1\) "s?message"\s+2\) (?<key>"[^\n]*")\s+3\) (?<payload>"[^\n]*")\s*$)", 3},
             {R"(message",)",
              R"x(^"(?:s?message|pmessage","(?<pattern>(?:[^"\\]|\\.)*))",(?<key>"(?:[^"\\]|\\.)*"),(?<payload>"[^\n]*")$)x"}},
        .signatureRegex = R"x(^(-> )?1\) "[ps]?(message|subscribe)"\s*$|^"[ps]?(message|subscribe)",")x",
        .skipRegex =
            R"(^(-> )?1\) "[ps]?(un)?subscribe"|^\s*2\) "|^\s*3\) \(integer\)|^"[ps]?(un)?subscribe",|^\S+(\(subscribed mode\))?>( |$)|^Reading messages|^\([\d.]+s\)|^OK$)",
        .emptyInputError = "This SUBSCRIBE output has no message.",
        .hasEscapedGroups = true,
        .samples = {{"1) \"pmessage\"\n2) \"a.*\"\n3) \"a.b\"\n4) \"\\xff\"",
                     R"({"key":"a.b","payload_hex":"ff","metadata":{"pattern":"a.*"}})"},
                    {"\"subscribe\",\"a\",1\n\"message\",\"a\",\"x,\\\"y\"",
                     R"({"key":"a","payload_text":"x,\"y"})"}}};
}

// Without a terminal, redis-cli prints each element on a line of its own, without quotes.
LogFormat makeRedisRawSubscribeFormat() {
    return {
        .id = "redis-subscribe-raw",
        .title = "redirected redis-cli SUBSCRIBE output",
        .kind = LogKind::ClientOutput,
        .patterns = {{"pmessage",
                      R"(^pmessage\r?\n(?<pattern>[^\r\n]*)\r?\n(?<key>[^\r\n]*)\r?\n(?<payload>.*)$)", 4},
                     {"message", R"(^s?message\r?\n(?<key>[^\r\n]*)\r?\n(?<payload>.*)$)", 3},
                     {"subscribe", R"(^[ps]?(?:un)?subscribe\r?\n[^\n]*\n\d+$)", 3}},
        .signatureRegex = R"(^[ps]?subscribe\r?\n[^\n]*\n\d+\r?\n)",
        .skipRegex = "^Reading messages",
        .emptyInputError = "This SUBSCRIBE output has no message.",
        .samples = {{"subscribe\na\n1\nmessage\na\n\"x\"", R"({"key":"a","payload_text":"\"x\""})"}}};
}

LogFormat makeRedisMonitorFormat() {
    return {
        .id = "redis-monitor",
        .title = "the PUBLISH commands of redis-cli MONITOR output",
        .kind = LogKind::EventLog,
        .patterns =
            {{"] \"",
              R"x(\[\d+ (?<client>\S+)\] "(?i:s?publish)" (?<key>"[^"\\]*+(?:\\.[^"\\]*+)*+") (?<payload>".*")\s*$)x"}},
        .signatureRegex = R"(\d+\.\d+ \[\d+ \S+\] "[A-Za-z.]+")",
        .skipRegex = R"x(^(?!.*?\] "(?i:s?publish)" ))x",
        .emptyInputError = "This MONITOR output has no PUBLISH command. To read the keys of other commands, "
                           "use a line pattern such as '\\] \"(?<command>\\w+)\" \"(?<key>[^\"]*)\"'.",
        .hasEscapedGroups = true,
        .samples = {
            {"OK\n1760000100.1 [0 192.0.2.4:1] \"get\" \"x\"\n"
             R"(1760000100.2 [0 192.0.2.4:1] "PUBLISH" "a \"b\"" "{\"x\":1}")",
             R"({"key":"a \"b\"","time":"1760000100.2","payload":{"x":1},"metadata":{"client":"192.0.2.4:1"}})"}}};
}

LogFormat makeHiveMqDebugFormat() {
    // Newer versions print MqttPublish on a second line.
    constexpr std::string_view regex =
        R"(Client '(?<client>[^\n]*?)' \w+ PUBLISH \('(?<payload>[^\n]*)'\)\s+MqttPublish\{topic=(?<key>.*?), (?:payload=(?<size>\d+)byte, )?qos=(?<qos>\w+), retain=(?<retain>\w+))";
    return {
        .id = "hivemq-debug",
        .title = "HiveMQ CLI debug output",
        .kind = LogKind::ClientOutput,
        .patterns = {{" PUBLISH ('", regex}, {" PUBLISH ('", regex, 2}},
        .signatureRegex = R"(^Client '.*' \w+ PUBLISH \(')",
        .samples = {
            {"on\nClient 'c@h' received PUBLISH ('on') MqttPublish{topic=a/b, payload=2byte, "
             "qos=AT_MOST_ONCE, retain=false}",
             R"({"key":"a/b","payload_text":"on","metadata":{"client":"c@h","qos":"AT_MOST_ONCE","retain":"false"}})"}}};
}

LogFormat makeColonLinesFormat() {
    return {.id = "colon-lines",
            .title = "\"key: payload\" lines (HiveMQ CLI with -T)",
            .patterns = {{": ", R"(^(?<key>[^:{]++(?::(?! )[^:{]*+)*+): (?<payload>.*)$)"}},
            .isKeyChecked = true,
            .samples = {{"lift/a b/floor: a: 3", R"({"key":"lift/a b/floor","payload_text":"a: 3"})"}}};
}

LogFormat makeEqualsLinesFormat() {
    return {
        .id = "equals-lines",
        .title = "\"key = payload\" lines",
        .patterns =
            {{" =",
              R"(^(?<key>[^={]+) =(?: |$)(?|(?<payload>.*+)(?<!\))|(?<payload>.*?)(?: \((?<retained>retained)\))?)$)"}},
        .isKeyChecked = true,
        .adjustRecord = adjustTasmotaRecord,
        .samples = {{"10:00:01 tele/kiln/LWT = a = b",
                     R"({"key":"tele/kiln/LWT","time":"10:00:01","payload_text":"a = b"})"}}};
}

LogFormat makeRosTopicsFormat() {
    return {
        .id = rosTopicsFormatId,
        .title = "ROS 2 topics, as rmw_zenoh keys (ros2 topic list)",
        .kind = LogKind::ClientOutput,
        .patterns =
            {{"/",
              R"(^(?: \* )?(?<key>(?:/\w+)+)(?: +\[(?:(?<typePackage>\w+/\w+)/(?<typeName>\w+)|[^\]]*)\](?: \d+ \w+)?)?\s*$)"}},
        .signatureRegex =
            R"(^(/rosout|/parameter_events|( \* )?(/\w+)+ \[\w+/(msg|srv|action)/\w+\].*)\s*$|[$#%>] ros2 topic list)",
        .skipRegex = R"(^(Published|Subscribed) topics:|[$#%>] ros2 )",
        .adjustRecord = adjustRosTopicRecord,
        .samples = {
            {"$ ros2 topic list\n/camera/points",
             R"({"key":"<domain>/camera/points/<type>/<hash>","omitted":"payload"})"},
            {"/scan [sensor_msgs/msg/LaserScan]",
             R"({"key":"<domain>/scan/sensor_msgs::msg::dds_::LaserScan_/<hash>","omitted":"payload"})"}}};
}

} // namespace

std::span<const LogFormat> getLogFormats() {
    static const std::vector formats{
        makeNatsExampleFormat(), makeRedisSubscribeFormat(), makeRedisRawSubscribeFormat(),
        makeHiveMqDebugFormat(), makeRosTopicsFormat(),      makeColonLinesFormat(),
        makeEqualsLinesFormat(), makeMosquittoLogFormat(),   makeZigbee2MqttFormat(),
        makeTasmotaFormat(),     makeNatsTraceFormat(),      makeRedisMonitorFormat()};
    return formats;
}

const LogFormat& getLogFormat(std::string_view id) {
    return *std::ranges::find(getLogFormats(), id, &LogFormat::id);
}

} // namespace matchbench
