#include "core/messages/formats/line_split.h"

#include "core/messages/formats/key_evidence.h"
#include "core/text/literal.h"
#include "core/text/strings.h"

#include <algorithm>

namespace matchbench {
namespace {

// Returns the offset of the next tab, " {" or " [", or notFound.
std::size_t findSeparatorCandidate(std::string_view line, std::size_t startOffset) {
    for (std::size_t offset = startOffset; offset < line.size(); ++offset) {
        if (line[offset] == '\t' || (line[offset] == ' ' && offset + 1 < line.size() &&
                                     (line[offset + 1] == '{' || line[offset + 1] == '['))) {
            return offset;
        }
    }
    return notFound;
}

LineSplit splitAtSeparator(std::string_view line, std::size_t offset) {
    return offset == notFound
               ? LineSplit{line, {}}
               : LineSplit{line.substr(0, offset), line.substr(offset + 1), line[offset] == '\t'};
}

} // namespace

bool isTruncationError(std::string_view json, const Diagnostic& error) {
    // Truncation can occur inside a keyword, as in "tru".
    return error.span.begin >= json.size() || (error.span.end >= json.size() && json.starts_with("{\"") &&
                                               isLetter(json.back()) && error.code == "bare-word");
}

LineSplit guessSplit(std::string_view line) {
    return splitAtSeparator(line, findSeparatorCandidate(line, 0));
}

LineSplit splitLine(std::string_view line) {
    for (std::size_t offset = findSeparatorCandidate(line, 0); offset != notFound;) {
        LineSplit parts = splitAtSeparator(line, offset);
        if (parts.payload.empty() || !contains("{[", parts.payload[0])) {
            return parts;
        }
        const auto value = readLiteral(parts.payload, Syntax::Json, 0);
        const std::size_t parseEnd = value ? parts.payload.size() : value.error().span.begin;
        parts.isPayloadTruncated = !value && isTruncationError(parts.payload, value.error());
        parts.hasJsonPayload = value || parts.isPayloadTruncated || value.error().code == "too-deep";
        if (parts.hasJsonPayload || parts.isTabSeparated) {
            return parts;
        }
        // A value nested in malformed JSON is not the payload. Resuming at the error offset also keeps the
        // search linear.
        const bool isMalformedObject = parts.payload.starts_with("{\"");
        offset = isMalformedObject
                     ? line.find('\t', offset)
                     : findSeparatorCandidate(line, offset + 1 + std::max<std::size_t>(parseEnd, 2) - 1);
    }
    return splitAtSeparator(line, line.find(' '));
}

bool continuesKey(std::string_view token) {
    return contains(token, '/') && token.find_first_of(":=\"") == notFound && token[0] != '/' &&
           std::ranges::any_of(token, isLetter);
}

KeySplits resolveSpaces(std::string_view line, const LineSplit& split, KeyEnd keyEnd) {
    const LineSplit shortest = splitAtSeparator(line, line.find_first_of(" \t"));
    if (keyEnd == KeyEnd::FirstSpace) {
        return {split.key.size() == shortest.key.size() ? split : shortest};
    }
    if (!split.hasJsonPayload) {
        const LineSplit longest = splitAtSeparator(line, line.rfind(' '));
        if (shortest.isTabSeparated || longest.key.size() == shortest.key.size() || longest.payload.empty()) {
            return {shortest};
        }
        if (keyEnd == KeyEnd::LastSpace) {
            return {longest};
        }
        if (containsLogText(longest.key) || trimWhitespace(longest.key) == shortest.key) {
            return {shortest};
        }
        const bool isKeyLong = continuesKey(longest.key.substr(longest.key.rfind(' ') + 1));
        return isKeyLong ? KeySplits{longest, shortest} : KeySplits{shortest, longest};
    }
    if (keyEnd == KeyEnd::LastSpace || split.key.size() == shortest.key.size()) {
        return {split};
    }
    if (containsLogText(split.key)) {
        return {isHierarchicalKey(shortest.key) ? shortest : split};
    }
    // "Living Room/temp" may also be a word, such as a host name, before the key.
    const std::size_t firstSeparator = split.key.find('/');
    if (firstSeparator != notFound && firstSeparator > shortest.key.size()) {
        LineSplit withoutPrefix = split;
        withoutPrefix.key.remove_prefix(split.key.rfind(' ', firstSeparator) + 1);
        return {split, withoutPrefix};
    }
    // A space that a separator follows is inside the key.
    const std::size_t spaceOffset = split.key.find(' ', split.key.rfind('/') + 1);
    if (spaceOffset == notFound || trimWhitespace(split.key.substr(spaceOffset)).empty()) {
        return {split};
    }
    return {split, splitAtSeparator(line, spaceOffset)};
}

bool hasUnambiguousPayload(std::string_view line) {
    const LineSplit parts = splitLine(line);
    return (parts.hasJsonPayload || parts.isTabSeparated || parts.payload == "(null)") &&
           !trimWhitespace(parts.payload).empty();
}

} // namespace matchbench
