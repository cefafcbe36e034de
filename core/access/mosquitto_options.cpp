#include "core/access/mosquitto_options.h"

#include "core/access/mosquitto_policy.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QDir>

#include <format>
#include <set>

namespace matchbench {
namespace {

class MosquittoOptionReader {
public:
    explicit MosquittoOptionReader(ConfigFileReader& reader) : m_reader(reader) {}

    std::vector<MosquittoOptionLine> takeOptions() { return std::move(m_options); }

    void readFile(const ConfigFile& file, std::size_t fileIndex) {
        for (std::size_t offset = 0; offset < file.getText().size();
             offset = getLineAt(file.getText(), offset).nextOffset) {
            const std::string_view text = trimWhitespace(getLineAt(file.getText(), offset).text);
            if (text.empty() || file.getText()[offset] == '#') {
                continue;
            }
            const std::string name(text.substr(0, text.find(' ')));
            const MosquittoOptionLine option{name, std::string(trimWhitespace(text.substr(name.size()))),
                                             file.locateOffset(offset), fileIndex};
            if (name.starts_with('#') || file.getText()[offset] == '\t') {
                throwUnsupportedConfig(option.line,
                                       "mosquitto 2.0 refuses indented comments and leading tabs.");
            }
            if (!isMosquittoOption(name)) {
                throwInvalidConfig(option.line,
                                   "The line does not start with a mosquitto option and a space.");
            }
            m_options.push_back(option);
            if (name == "include_dir" && fileIndex == 0) { // mosquitto ignores it in an included file.
                includeDirectory(option);
            }
        }
    }

private:
    void includeDirectory(const MosquittoOptionLine& option) {
        const QDir directory(QString::fromStdString(resolveConfigPath(option.value, option.line)));
        const bool isReadable = directory.exists() && directory.isReadable();
        m_reader.recordDirectory(directory.path().toStdString(), isReadable);
        if (!isReadable) {
            throwUnsupportedConfig(option.line, std::format("{} is not a readable directory.",
                                                            escapeNonPrintable(option.value)));
        }
        std::set<std::pair<std::string, std::string>> sortedPaths;
        for (const QString& name : directory.entryList(QDir::Files | QDir::Hidden | QDir::System)) {
            if (name.endsWith(".conf") && name != ".conf") {
                sortedPaths.emplace(toUpperCase(name.toStdString()), directory.filePath(name).toStdString());
            }
        }
        for (const auto& [sortKey, path] : sortedPaths) {
            readFile(m_reader.readReferencedFile(path, option.line), ++m_includedFileCount);
        }
    }

    ConfigFileReader& m_reader;
    std::size_t m_includedFileCount = 0;
    std::vector<MosquittoOptionLine> m_options;
};

} // namespace

std::vector<MosquittoOptionLine> readMosquittoOptions(const ConfigFile& file, ConfigFileReader& fileReader) {
    MosquittoOptionReader reader(fileReader);
    reader.readFile(file, 0);
    return reader.takeOptions();
}

} // namespace matchbench
