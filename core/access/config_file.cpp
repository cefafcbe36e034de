#include "core/access/config_file.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QDir>
#include <QFileInfo>

#include <format>
#include <functional>

namespace matchbench {

void throwInvalidConfig(const ConfigLine& line, std::string_view message) {
    throw ConfigError{true, line, std::string(message)};
}

void throwUnsupportedConfig(const ConfigLine& line, std::string_view message) {
    throw ConfigError{false, line, std::string(message)};
}

const std::string* ConfigFileOverlay::findText(const std::string& path) const {
    const auto entry = m_textsByPath.find(path);
    return entry != m_textsByPath.end() ? &entry->second : nullptr;
}

void ConfigFileOverlay::recordDependency(const std::string& path, std::optional<std::size_t> textHash) {
    const std::scoped_lock lock(m_mutex);
    m_dependencies[path] = textHash;
}

ConfigFileOverlay::Dependencies ConfigFileOverlay::getDependencies() const {
    const std::scoped_lock lock(m_mutex);
    return m_dependencies;
}

ConfigFile::ConfigFile(std::string path, std::string text, std::shared_ptr<ConfigFileOverlay> overlay)
    : m_path(std::move(path)), m_text(std::move(text)), m_overlay(std::move(overlay)) {
    for (std::size_t offset = 0; offset < m_text.size(); offset = getLineAt(m_text, offset).nextOffset) {
        m_lineOffsets.push_back(offset);
    }
}

ConfigLine ConfigFile::locateOffset(std::size_t offset, std::string description) const {
    const auto number = std::ranges::upper_bound(m_lineOffsets, offset) - m_lineOffsets.begin();
    return {m_path, static_cast<std::size_t>(number), std::move(description)};
}

ConfigLine ConfigFile::locateValue(const Literal& value, std::string description) const {
    return locateOffset(value.span.begin, std::move(description));
}

Literal ConfigFile::parseObject(Syntax syntax) const {
    LiteralResult root = readLiteralToEnd(m_text, m_text.starts_with("\xEF\xBB\xBF") ? 3 : 0, syntax);
    if (!root) {
        // The diagnostic's message may quote a password, so only its code is used.
        const Diagnostic& error = root.error();
        throw ConfigError{error.code != "unsupported" && error.code != "too-deep",
                          locateOffset(error.span.begin),
                          std::format("The text cannot be parsed as {} at column {} ({}).",
                                      syntax == Syntax::Json ? "JSON" : "JSON5",
                                      computePosition(m_text, error.span.begin).column, error.code)};
    }
    if (root->kind != Kind::Object) {
        throwInvalidConfig(locateValue(*root), "The config must be an object.");
    }
    return std::move(*root);
}

void ConfigFileReader::recordDirectory(const std::string& path, bool isReadable) {
    if (m_overlay) {
        m_overlay->recordDependency(path, isReadable ? std::optional<std::size_t>(0) : std::nullopt);
    }
}

ConfigFile ConfigFileReader::readReferencedFile(const std::string& path, const ConfigLine& reference) {
    if (m_overlay) {
        m_overlay->recordDependency(path, std::nullopt);
    }
    QFile file(QString::fromStdString(path));
    // Opening a FIFO would block.
    if (!QFileInfo(file).isFile() || !file.open(QIODevice::ReadOnly)) {
        throwUnsupportedConfig(reference,
                               std::format("{} is not a readable file.", escapeNonPrintable(path)));
    }
    m_byteCount += static_cast<std::size_t>(file.size());
    m_paths.push_back(path);
    if (m_paths.size() > maxFileCount || m_byteCount > limits::maxRuleFileBytes) {
        throwUnsupportedConfig(reference,
                               std::format("The referenced files exceed the limit of {} files or {} MiB.",
                                           maxFileCount, limits::maxRuleFileBytes / limits::mebibyte));
    }
    std::string text = file.readAll().toStdString();
    if (file.error() != QFile::NoError) {
        throwUnsupportedConfig(reference, std::format("Reading {} failed.", escapeNonPrintable(path)));
    }
    if (m_overlay) {
        m_overlay->recordDependency(path, std::hash<std::string>()(text));
        if (const std::string* replacement = m_overlay->findText(path)) {
            text = *replacement;
        }
    }
    return {path, std::move(text), m_overlay};
}

std::string resolveConfigPath(std::string_view path, const ConfigLine& reference) {
    if (reference.path.empty()) {
        throwUnsupportedConfig(reference,
                               "The config refers to another file, but was given as text without a path.");
    }
    const QDir directory = QFileInfo(QString::fromStdString(reference.path)).dir();
    return QDir::cleanPath(directory.filePath(QString::fromStdString(std::string(path)))).toStdString();
}

bool isListedWord(std::string_view words, std::string_view word) {
    const std::vector<std::string_view> parts = splitString(words, ' ');
    return std::ranges::find(parts, word) != parts.end();
}

} // namespace matchbench
