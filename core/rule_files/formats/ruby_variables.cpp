#include "core/rule_files/formats/ruby_variables.h"

#include "core/text/strings.h"
#include "core/text/value_text.h"

#include <algorithm>

namespace matchbench {
namespace {

bool isRubyConstant(std::string_view name) {
    return name[0] >= 'A' && name[0] <= 'Z';
}

} // namespace

void RubyVariables::recordAssignment(const std::string& className, std::string_view name, std::size_t offset,
                                     std::optional<Literal> value) {
    const auto [entry, isFirst] = m_assignmentsByNameAndClass[std::string(name)].try_emplace(className);
    entry->second = {offset, isFirst ? std::move(value) : std::nullopt};
}

void RubyVariables::recordUse(const std::string& className, std::string_view name) {
    const auto assignments = m_assignmentsByNameAndClass.find(name);
    if (assignments == m_assignmentsByNameAndClass.end()) {
        return;
    }
    if (const auto own = assignments->second.find(className); own != assignments->second.end()) {
        own->second.value.reset();
    } else if (isRubyConstant(name)) {
        assignments->second.begin()->second.value.reset();
    }
}

const Literal* RubyVariables::findValue(const std::string& className, std::string_view name,
                                        std::size_t offset) const {
    const auto assignments = m_assignmentsByNameAndClass.find(name);
    if (assignments == m_assignmentsByNameAndClass.end()) {
        return nullptr;
    }
    auto assignment = assignments->second.find(className);
    // A class body also sees the constants of the enclosing modules.
    if (isRubyConstant(name) && assignments->second.size() == 1) {
        assignment = assignments->second.begin();
    }
    return assignment != assignments->second.end() && assignment->second.offset < offset &&
                   assignment->second.value
               ? &*assignment->second.value
               : nullptr;
}

std::optional<std::string> RubyVariables::expandPattern(std::string_view pattern,
                                                        const std::string& className,
                                                        std::size_t offset) const {
    std::string result;
    for (std::size_t position = 0; position < pattern.size() && result.size() <= limits::maxRuleBytes;) {
        const std::string_view rest = pattern.substr(position);
        std::size_t size =
            static_cast<std::size_t>(std::ranges::find_if_not(rest, isWordCharacter) - rest.begin());
        const bool isName = size > 0 && (position == 0 || !contains(":.@$", pattern[position - 1])) &&
                            !rest.substr(size).starts_with(':');
        if (const Literal* value = isName ? findValue(className, rest.substr(0, size), offset) : nullptr) {
            const std::string text = toRuby(value->toValue().getView());
            if (result.ends_with('*') && value->kind == Kind::Array) {
                result.pop_back();
                result.append(text, 1, text.size() - 2);
            } else {
                result += text;
            }
        } else {
            if (contains("\"'%", rest[0])) {
                const LiteralResult literal = readLiteralAt(rest, 0, Syntax::Ruby, 0);
                if (!literal) {
                    return std::nullopt;
                }
                size = literal->span.end;
            } else if (rest[0] == '#') {
                size = getLineAt(rest, 0).text.size();
            }
            size = std::max<std::size_t>(size, 1);
            result += rest.substr(0, size);
        }
        position += size;
    }
    return readLiteral(result, Syntax::Ruby, 0) ? std::optional(result) : std::nullopt;
}

} // namespace matchbench
