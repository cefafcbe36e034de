// A Lua script with its KEYS and ARGV. A value type.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace matchbench {

struct ScriptRequest {
    template <std::convertible_to<std::string_view> Text>
    ScriptRequest(const Text& scriptText, std::vector<std::string> scriptKeys = {},
                  std::vector<std::string> scriptArguments = {})
        : script(scriptText), keys(std::move(scriptKeys)), arguments(std::move(scriptArguments)) {}

    std::string computeSha1() const;

    std::string script;
    std::vector<std::string> keys;
    std::vector<std::string> arguments;
};

} // namespace matchbench
