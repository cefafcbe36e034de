#include "core/redis/reply.h"

#include "core/messages/redis_arguments.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace matchbench {
namespace {

void appendReplyText(ValueView reply, std::size_t indent, std::size_t maxBytes, std::string& out) {
    if (reply.getKind() == Kind::String) {
        const std::string formatted = formatRedisArgument(reply.getText().substr(0, maxBytes));
        out += formatted.starts_with('"') ? formatted : '"' + formatted + '"';
    } else if (reply.getKind() == Kind::Integer) {
        out += std::format("(integer) {}", reply.getText());
    } else if (reply.getKind() == Kind::Object) {
        out += getReplyError(reply) ? "(error) " + escapeNonPrintable(*getReplyError(reply))
                                    : escapeNonPrintable(reply.getMember("status").getText());
    } else if (reply.getKind() == Kind::Null || reply.getItems().empty()) {
        out += reply.getKind() == Kind::Null ? "(nil)" : "(empty array)";
    } else {
        std::size_t itemNumber = 0;
        for (auto items = reply.getItems(); !items.empty() && out.size() < maxBytes;) {
            out += itemNumber == 0 ? "" : '\n' + std::string(indent, ' ');
            const std::string label = std::format("{}) ", ++itemNumber);
            out += label;
            appendReplyText(items.readNext(), indent + label.size(), maxBytes, out);
        }
    }
}

} // namespace

void ReplyWriter::writeScalar(Kind kind, std::string_view content) {
    const std::size_t begin = beginItem(m_packed);
    m_packed += static_cast<char>(kind);
    m_packed += content;
    endItem(m_packed, begin);
}

void ReplyWriter::writeTagged(std::string_view tag, std::string_view text) {
    beginArray();
    m_packed.back() = static_cast<char>(Kind::Object);
    writeString(tag);
    writeString(text);
    endArray();
}

void ReplyWriter::beginArray() {
    m_openArrayOffsets.push_back(beginItem(m_packed));
    m_packed += static_cast<char>(Kind::Array);
}

void ReplyWriter::endArray() {
    endItem(m_packed, m_openArrayOffsets.back());
    m_openArrayOffsets.pop_back();
}

void ReplyWriter::clear() {
    m_packed.clear();
    m_openArrayOffsets.clear();
}

std::optional<std::string_view> getReplyError(ValueView reply) {
    const ValueView error = reply.getMember("error");
    return error.isAbsent() ? std::nullopt : std::optional(error.getText());
}

std::string formatReplyJson(ValueView reply) {
    if (reply.getKind() == Kind::String && !isUtf8(reply.getText())) {
        return JsonObject().add("hex", toHex(reply.getText())).getText();
    }
    if (reply.getKind() != Kind::Array) {
        return minifyJson(toJson(reply));
    }
    std::vector<std::string> elements;
    for (auto items = reply.getItems(); !items.empty();) {
        elements.push_back(formatReplyJson(items.readNext()));
    }
    return formatJson(elements |
                      std::views::transform([](const std::string& json) { return JsonSource{json}; }));
}

std::string formatReplyText(ValueView reply, std::size_t maxBytes) {
    std::string out;
    appendReplyText(reply, 0, maxBytes, out);
    return out.size() < maxBytes ? out : out + " …";
}

std::string ScriptCall::formatCommand() const {
    std::vector<std::string> words(arguments.size());
    std::ranges::transform(arguments, words.begin(), formatRedisArgument);
    return joinStrings(words, " ");
}

std::string ScriptCall::formatReply(std::size_t maxBytes) const {
    return reply.getView().isAbsent() ? "(needs a server)" : formatReplyText(reply.getView(), maxBytes);
}

} // namespace matchbench
