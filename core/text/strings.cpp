#include "core/text/strings.h"

#include <QByteArray>

#include <algorithm>
#include <format>
#include <unordered_set>

namespace matchbench {
namespace {

QByteArray toByteArrayWithoutCopy(std::string_view text) {
    return QByteArray::fromRawData(text.data(), static_cast<qsizetype>(text.size()));
}

} // namespace

std::vector<std::string_view> splitString(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    parts.reserve(8);
    for (std::size_t end = text.find(separator); end != notFound; end = text.find(separator)) {
        parts.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.push_back(text);
    return parts;
}

std::string joinStrings(std::span<const std::string> parts, std::string_view separator) {
    std::string out;
    for (const std::string& part : parts) {
        out += &part == parts.data() ? std::string_view() : separator;
        out += part;
    }
    return out;
}

void removeDuplicates(std::vector<std::string>& parts) {
    std::unordered_set<std::string> seen;
    std::erase_if(parts, [&](const std::string& part) { return !seen.insert(part).second; });
}

std::string replaceAll(std::string_view text, std::string_view from, std::string_view to) {
    std::string out;
    for (std::size_t offset = text.find(from); offset != notFound; offset = text.find(from)) {
        out.append(text.substr(0, offset)).append(to);
        text.remove_prefix(offset + from.size());
    }
    return out.append(text);
}

std::string_view trimWhitespace(std::string_view text) {
    while (!text.empty() && isSpace(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && isSpace(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::string toLowerCase(std::string_view asciiText) {
    return toByteArrayWithoutCopy(asciiText).toLower().toStdString();
}

std::string toUpperCase(std::string_view asciiText) {
    return toByteArrayWithoutCopy(asciiText).toUpper().toStdString();
}

Line getLineAt(std::string_view text, std::size_t offset) {
    const std::size_t end = text.find('\n', offset);
    const bool isTerminated = end != notFound;
    std::string_view line = text.substr(offset, end - offset);
    if (line.ends_with('\r')) {
        line.remove_suffix(1);
    }
    return {line, isTerminated ? end + 1 : text.size(), isTerminated};
}

std::string toHex(std::string_view bytes) {
    return toByteArrayWithoutCopy(bytes).toHex().toStdString();
}

std::optional<std::string> fromHex(std::string_view digits) {
    std::string bytes = QByteArray::fromHex(toByteArrayWithoutCopy(digits)).toStdString();
    // QByteArray::fromHex() skips invalid characters, so `digits` is validated by a round trip.
    return toHex(bytes) == toLowerCase(digits) ? std::optional(std::move(bytes)) : std::nullopt;
}

std::string formatCount(std::size_t count, std::string_view noun) {
    std::string digits = std::to_string(count);
    for (std::size_t offset = digits.size(); offset > 3;) {
        offset -= 3;
        digits.insert(offset, ",");
    }
    return std::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

} // namespace matchbench
