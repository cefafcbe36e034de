#include "core/redis/script_protocol.h"

#include <algorithm>
#include <array>

namespace matchbench::protocol {

std::string encodeFrame(ValueView message) {
    std::string frame;
    const std::size_t begin = beginItem(frame);
    frame += message.getPackedBytes();
    endItem(frame, begin);
    return frame;
}

Value packStrings(std::span<const std::string> strings) {
    std::vector<Value> values;
    std::ranges::transform(strings, std::back_inserter(values), Value::fromString);
    return Value::makeContainer(Kind::Array, values);
}

std::vector<std::string> unpackStrings(ValueView packed) {
    std::vector<std::string> strings;
    for (auto items = packed.getItems(); !items.empty();) {
        strings.emplace_back(items.readNext().getText());
    }
    return strings;
}

Value packScriptResult(ScriptResult result) {
    std::vector<Value> callParts;
    for (ScriptCall& call : result.calls) {
        callParts.push_back(Value::fromNumberText(std::to_string(call.line)));
        callParts.push_back(packStrings(call.arguments));
        callParts.push_back(std::move(call.reply));
    }
    const std::array parts{Value::fromString(result.errorMessage),
                           Value::makeContainer(Kind::Array, callParts),
                           Value::fromNumberText(std::to_string(result.callCount)),
                           packStrings(result.warnings), std::move(result.reply)};
    return Value::makeContainer(Kind::Array, parts);
}

ScriptResult unpackScriptResult(ValueView packed) {
    auto parts = packed.getItems();
    ScriptResult result;
    result.errorMessage = parts.readNext().getText();
    for (auto callParts = parts.readNext().getItems(); !callParts.empty();) {
        ScriptCall& call = result.calls.emplace_back();
        call.line = static_cast<std::size_t>(callParts.readNext().toDouble());
        call.arguments = unpackStrings(callParts.readNext());
        call.reply = Value(callParts.readNext());
    }
    result.callCount = static_cast<std::size_t>(parts.readNext().toDouble());
    result.warnings = unpackStrings(parts.readNext());
    result.reply = Value(parts.readNext());
    return result;
}

} // namespace matchbench::protocol
