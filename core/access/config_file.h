// Broker config files: line numbers, bounded reading of referenced files, and the error that aborts parsing.
// A ConfigFileReader belongs to one thread.
#pragma once

#include "core/access/access_policy.h"
#include "core/text/literal.h"

#include <map>
#include <memory>
#include <mutex>

namespace matchbench {

// `message` never quotes config text that could be a password.
struct ConfigError {
    bool isInvalid = true; // False if the broker may accept the config, but its effect is not modelled.
    ConfigLine line;
    std::string message;
};

// Both throw ConfigError, which loadAccessPolicy() catches.
[[noreturn]] void throwInvalidConfig(const ConfigLine& line, std::string_view message);
[[noreturn]] void throwUnsupportedConfig(const ConfigLine& line, std::string_view message);

// Shared by all loads of one config: texts that replace those of referenced files, and a record of the paths
// that the loads depended on. Thread-safe.
class ConfigFileOverlay {
public:
    // The hash of the text on disk by path. 0 for a readable directory, and nullopt for an unreadable path.
    using Dependencies = std::map<std::string, std::optional<std::size_t>>;

    explicit ConfigFileOverlay(std::map<std::string, std::string> textsByPath)
        : m_textsByPath(std::move(textsByPath)) {}

    // Null if the text on disk applies.
    const std::string* findText(const std::string& path) const;
    void recordDependency(const std::string& path, std::optional<std::size_t> textHash);
    Dependencies getDependencies() const;

private:
    std::map<std::string, std::string> m_textsByPath;
    mutable std::mutex m_mutex;
    Dependencies m_dependencies;
};

class ConfigFile {
public:
    // `path` is empty for text that has no file, which then cannot refer to other files.
    ConfigFile(std::string path, std::string text, std::shared_ptr<ConfigFileOverlay> overlay = {});

    const std::string& getPath() const { return m_path; }
    std::string_view getText() const { return m_text; }
    // Null if referenced files are read from disk as they are.
    const std::shared_ptr<ConfigFileOverlay>& getOverlay() const { return m_overlay; }
    ConfigLine locateOffset(std::size_t offset, std::string description = {}) const;
    ConfigLine locateValue(const Literal& value, std::string description = {}) const;
    // Throws ConfigError unless the text is an object in `syntax`.
    Literal parseObject(Syntax syntax) const;

private:
    std::string m_path;
    std::string m_text;
    std::shared_ptr<ConfigFileOverlay> m_overlay;
    std::vector<std::size_t> m_lineOffsets;
};

// Limits the count and total size of the files that one config refers to.
class ConfigFileReader {
public:
    explicit ConfigFileReader(const ConfigFile& config) : m_overlay(config.getOverlay()) {}

    // Records that the policy depends on the entries of the directory at `path`.
    void recordDirectory(const std::string& path, bool isReadable);
    // Throws ConfigError at `reference` if `path` is not a readable regular file or exceeds a limit.
    ConfigFile readReferencedFile(const std::string& path, const ConfigLine& reference);
    const std::vector<std::string>& getPaths() const { return m_paths; }

private:
    static constexpr std::size_t maxFileCount = 1000;

    std::shared_ptr<ConfigFileOverlay> m_overlay;
    std::vector<std::string> m_paths;
    std::size_t m_byteCount = 0;
};

// Resolves a relative `path` against the directory of `reference.path`. Throws ConfigError if that is empty.
std::string resolveConfigPath(std::string_view path, const ConfigLine& reference);
// Whether `word` is one of the space-separated `words`.
bool isListedWord(std::string_view words, std::string_view word);

} // namespace matchbench
