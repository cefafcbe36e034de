// Resolves the variables and constants in Droonga patterns without executing Ruby.
#pragma once

#include "core/text/literal.h"

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace matchbench {

// A name is resolved only if it is assigned a literal exactly once, and nothing else could modify its value.
class RubyVariables {
public:
    // `value` is nullopt if it is not a literal.
    void recordAssignment(const std::string& className, std::string_view name, std::size_t offset,
                          std::optional<Literal> value);
    // For an occurrence of `name` outside patterns that is not known to be a read.
    void recordUse(const std::string& className, std::string_view name);
    // Returns `pattern`, which is at `offset` in `className`, with its variables replaced by literals.
    // Returns nullopt unless the result is a literal.
    std::optional<std::string> expandPattern(std::string_view pattern, const std::string& className,
                                             std::size_t offset) const;

private:
    struct Assignment {
        std::size_t offset = 0;
        std::optional<Literal> value;
    };

    const Literal* findValue(const std::string& className, std::string_view name, std::size_t offset) const;

    std::map<std::string, std::map<std::string, Assignment>, std::less<>> m_assignmentsByNameAndClass;
};

} // namespace matchbench
