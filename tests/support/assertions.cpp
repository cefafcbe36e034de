#include "tests/support/assertions.h"

#include "core/text/strings.h"
#include "core/workspace/file_io.h"

#include <QFileInfo>

#include <format>

namespace matchbench::test {

QString getDataPath(const QString& name) {
    return QFileInfo(TEST_DATA).canonicalFilePath() + '/' + name;
}

std::string readFileContent(const QString& path) {
    return readFileBytes(path, SIZE_MAX).value().toStdString();
}

std::vector<std::string> splitIntoLines(std::string_view text) {
    std::vector<std::string> lines;
    for (std::size_t offset = 0; offset < text.size(); offset = getLineAt(text, offset).nextOffset) {
        lines.emplace_back(getLineAt(text, offset).text);
    }
    return lines;
}

Rule compileRule(std::string_view dialect, std::string_view text, Semantics semantics) {
    return compile(*findDialect(dialect), std::string(text), semantics);
}

Message makeMessage(std::optional<std::string> key, std::string json) {
    return Message::withJson(std::move(key), std::move(json));
}

std::string evaluateToVerdictName(const Rule& rule, const Message& message) {
    return std::string(rule.matcher ? nameOf(evaluate(*rule.matcher, message)) : "invalid-rule");
}

std::string makeFilterJson(std::string_view shortClassName, std::string_view properties) {
    return std::format(R"({{"className": "io.wizzie.normalizer.funcs.impl.{}Filter", "properties": {{{}}}}})",
                       shortClassName, properties);
}

} // namespace matchbench::test
