#include "core/workspace/workspace.h"

#include "core/messages/memory.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/placeholders.h"

#include <QFileInfo>

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

Rule compileWithSubstitutions(const SavedRule& savedRule) {
    std::string text;
    for (std::size_t offset = 0; offset < savedRule.text.size(); ++offset) {
        const std::string_view placeholder = std::string_view(savedRule.text).substr(offset, 2);
        if (placeholder != "%u" && placeholder != "%c") {
            text += savedRule.text[offset];
            continue;
        }
        const std::string& substitution =
            placeholder == "%u" ? savedRule.accessAttributes.user : savedRule.accessAttributes.clientId;
        if (substitution.empty() || substitution.find_first_of("+#") != notFound) {
            const std::string errorMessage = std::format(
                "{} stands for the client's {}, so this rule cannot be evaluated without one{}.", placeholder,
                placeholder == "%u" ? "user name" : "id", substitution.empty() ? "" : " that has no + or #");
            return {savedRule.dialect,
                    savedRule.text,
                    savedRule.semantics,
                    {makeError("needs-user", {offset, offset + 2}, errorMessage)}};
        }
        text += substitution;
        ++offset;
    }
    return compile(*savedRule.dialect, std::move(text), savedRule.semantics);
}

} // namespace

std::string AccessRuleAttributes::describe() const {
    std::string userDescription;
    if (isPattern) {
        userDescription = "every user";
    } else if (!user.empty()) {
        userDescription = "user " + user;
    }
    std::vector<std::string> parts{section, permission + (access.empty() ? "" : ' ' + access),
                                   userDescription, joinStrings(flows, " and ")};
    std::erase(parts, "");
    return escapeAndTruncate(joinStrings(parts, ", "), 200);
}

void AccessRuleAttributes::setAccessKeyword(std::string_view keyword) {
    permission = keyword == "deny" ? "deny" : "allow";
    access = keyword == permission ? "" : keyword;
}

std::string RuleOrigin::formatIdentity() const {
    return std::format("{}[{}]", container, indexInContainer);
}

bool SavedRule::hasUnwrittenEdit() const {
    return origin &&
           (origin->state == LinkState::Inserted || text != origin->importedText ||
            (!origin->container.empty() && accessAttributes.getAccessKeyword() != origin->importedAccess));
}

void SavedRule::discardUnwrittenEdit() {
    text = origin->importedText;
    if (!origin->container.empty() && accessAttributes.getAccessKeyword() != origin->importedAccess) {
        accessAttributes.setAccessKeyword(origin->importedAccess);
    }
}

Rule SavedRule::compile() const {
    if (auto placeholderError = findPlaceholderError(*this)) {
        return {dialect, text, semantics, {std::move(*placeholderError)}};
    }
    return accessAttributes.isPattern ? compileWithSubstitutions(*this)
                                      : matchbench::compile(*dialect, text, semantics);
}

std::string SavedRule::getLabel() const {
    return escapeAndTruncate(name.empty() ? text : name);
}

Capture SampleSource::load(const std::stop_token& stopToken,
                           const std::function<void(const Capture&)>& onProgress) const {
    const std::size_t maxFileSize = getMaxInMemoryFileSize();
    const std::size_t fileSize = path.isEmpty() ? 0 : static_cast<std::size_t>(QFileInfo(path).size());
    if (fileSize > maxFileSize) {
        // The caller prefixes the message with the name of the source.
        return {{},
                {},
                std::format(
                    "The capture file is {} MiB; the limit is {} MiB (at most a third of usable memory). "
                    "matchbench-cli streams files of any size",
                    (fileSize + limits::mebibyte - 1) / limits::mebibyte, maxFileSize / limits::mebibyte)};
    }
    const InputResult input = path.isEmpty() ? makeMemoryInput(text) : makeFileInput(path, stopToken);
    if (!input) {
        return {{}, {}, input.error()};
    }
    // The size of a compressed file does not bound the memory that its messages need.
    const Input limitedInput = [decompressedInput = makeDecompressingInput(*input), maxFileSize,
                                totalBytes = std::size_t{0}](std::span<char> buffer) mutable {
        auto byteCount = decompressedInput(buffer);
        totalBytes += byteCount.value_or(0);
        if (totalBytes > maxFileSize) {
            byteCount =
                std::unexpected(std::format("The capture expands to more than the limit of {} MiB, so "
                                            "only its start was read. matchbench-cli streams it whole",
                                            maxFileSize / limits::mebibyte));
        }
        return byteCount;
    };
    return loadCapture(limitedInput, formatOptions, stopToken, onProgress);
}

std::vector<RulePtr> compileRules(std::span<const SavedRule> rules) {
    constexpr std::size_t chunkSize = 512;
    std::vector<RulePtr> compiledRules(rules.size());
    parallelFor((rules.size() + chunkSize - 1) / chunkSize, {}, [&](std::size_t chunkIndex, std::size_t) {
        for (std::size_t i = chunkIndex * chunkSize; i < std::min(rules.size(), (chunkIndex + 1) * chunkSize);
             ++i) {
            compiledRules[i] = std::make_shared<const Rule>(rules[i].compile());
        }
    });
    return compiledRules;
}

} // namespace matchbench
