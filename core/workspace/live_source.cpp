#include "core/workspace/live_source.h"

#include "core/messages/credentials.h"
#include "core/sources/broker_record.h"
#include "core/text/strings.h"

#include <QFileInfo>

#include <map>

namespace matchbench {
namespace {

// Each original line that contains a credential, mapped to its redacted text.
using RedactedLines = std::map<std::string_view, std::string_view>;

std::string concatenateBlocks(const Store& store) {
    std::string text;
    text.reserve(store.getByteCount());
    std::size_t expectedOffset = 0;
    for (const Store::Part& part : store.getParts()) {
        // The last line before a rotation may be unterminated.
        if (part.block->getOffset() != expectedOffset && !text.empty() && !text.ends_with('\n')) {
            text += '\n';
        }
        text += part.block->getBytes();
        expectedOffset = part.block->getOffset() + part.block->getBytes().size();
    }
    return text;
}

bool reproducesMessages(std::string_view text, const FormatOptions& options, const Store& expectedStore) {
    const Store actualStore = loadCapture(text, options).store;
    bool isEqual = actualStore.size() == expectedStore.size();
    for (std::size_t row = 0; isEqual && row < actualStore.size(); ++row) {
        const Message actual = actualStore.getMessage(row);
        const Message expected = expectedStore.getMessage(row);
        isEqual = actual.key == expected.key && actual.time == expected.time &&
                  actual.payload == expected.payload && actual.errorScope == expected.errorScope &&
                  actual.metadata == expected.metadata;
    }
    return isEqual;
}

RedactedLines findRedactedLines(std::string_view text, std::string_view redactedText) {
    RedactedLines redactedLines;
    for (std::size_t offset = 0, redactedOffset = 0; offset < text.size();) {
        const Line line = getLineAt(text, offset);
        const Line redactedLine = getLineAt(redactedText, redactedOffset);
        if (line.text != redactedLine.text) {
            redactedLines.emplace(line.text, redactedLine.text);
        }
        offset = line.nextOffset;
        redactedOffset = redactedLine.nextOffset;
    }
    return redactedLines;
}

// Returns `source` as one line, with its credentials redacted.
std::string joinRedactedLines(std::string_view source, const RedactedLines& redactedLines) {
    std::string result;
    for (std::size_t offset = 0; offset < source.size();) {
        const Line line = getLineAt(source, offset);
        const auto redactedLine = redactedLines.find(line.text);
        result.append(offset == 0 ? "" : " ")
            .append(redactedLine == redactedLines.end() ? line.text : redactedLine->second);
        offset = line.nextOffset;
    }
    return result;
}

// A malformed row stays malformed, with the same scope, so that its verdicts do not change.
std::string formatEnvelopes(const Store& store, const RedactedLines& redactedLines) {
    std::string text;
    for (std::size_t row = 0; row < store.size(); ++row) {
        Message message = store.getMessage(row);
        const std::string source = joinRedactedLines(store.getSource(row), redactedLines);
        const bool isRedacted =
            !redactedLines.empty() && source != joinRedactedLines(store.getSource(row), {});
        if (message.errorScope == ParseErrorScope::Payload) {
            text += JsonObject()
                        .addIfPresent("key", message.key)
                        .addIfNotEmpty("time", message.time)
                        .add("payload_hex", "unreadable: " + source)
                        .getText();
        } else if (message.errorScope == ParseErrorScope::WholeMessage || isRedacted) {
            text += "unreadable: " + source;
        } else {
            text += formatExactEnvelope(std::move(message));
        }
        text += '\n';
    }
    return text;
}

// A broker's records have no command lines, so there is nothing to redact.
QByteArray formatBrokerCapture(const Store& store) {
    QByteArray text;
    std::string line;
    for (const Store::Part& part : store.getParts()) {
        for (std::size_t row = 0; row < part.block->size(); ++row) {
            line.clear();
            appendPrintableSource(line, *part.block, row);
            text.append(QByteArrayView(line)).append('\n');
        }
    }
    return text;
}

} // namespace

QString resolveRegularFilePath(const QString& path) {
    const QFileInfo file(path);
    if (path == "-" || !file.isFile()) {
        return {};
    }
    return path.startsWith("/dev/") || path.startsWith("/proc/") ? file.canonicalFilePath()
                                                                 : file.absoluteFilePath();
}

bool LiveSource::canBeReadAgain() const {
    const QString filePath = resolveRegularFilePath(path);
    if (filePath.isEmpty() || capture.store.size() == 0) {
        return !filePath.isEmpty();
    }
    // Each truncation or rotation creates a new Reader.
    const Block& lastBlock = *capture.store.getParts().back().block;
    if (capture.store.getParts().front().block->getReader() != lastBlock.getReader()) {
        return false;
    }
    // The file may have been rewritten without a message since. Offsets do not apply to a file with a
    // byte-order mark, which is therefore embedded.
    constexpr std::size_t maxComparedBytes = 256;
    const std::string_view bytes = lastBlock.getBytes();
    const std::size_t tailOffset = bytes.size() - std::min(bytes.size(), maxComparedBytes);
    const std::size_t fileOffset = lastBlock.getOffset() + tailOffset;
    QFile file(filePath);
    return file.open(QIODevice::ReadOnly) && file.seek(static_cast<qint64>(fileOffset)) &&
           file.read(static_cast<qint64>(bytes.size() - tailOffset)).toStdString() ==
               bytes.substr(tailOffset);
}

bool LiveSource::isSavedByPath() const {
    return canBeReadAgain() && QFileInfo(path).size() > maxEmbeddedFileBytes;
}

SampleSource LiveSource::toSampleSource() const {
    if (isSavedByPath()) {
        return {name, {}, resolveRegularFilePath(path), formatOptions};
    }
    if (capture.detectedFormat.reader == getBrokerRecordFormat().reader) {
        return {name, formatBrokerCapture(capture.store), {}, {"json"}};
    }
    const std::string text = concatenateBlocks(capture.store);
    const std::string redactedText = redactCredentials(text);
    // The original text is preferred. It is insufficient if a header was evicted, or if a rotation changed
    // the format.
    FormatOptions explicitOptions = formatOptions;
    explicitOptions.format = capture.detectedFormat.format;
    for (const FormatOptions& options : {formatOptions, explicitOptions}) {
        if (reproducesMessages(text, options, capture.store)) {
            return {name, QByteArray::fromStdString(redactedText), {}, options};
        }
    }
    return {name,
            QByteArray::fromStdString(formatEnvelopes(capture.store, findRedactedLines(text, redactedText))),
            {},
            {"json"}};
}

} // namespace matchbench
