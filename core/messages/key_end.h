// The names of KeyEnd on both command lines and in workspaces.
#pragma once

#include "core/messages/format.h"

#include <algorithm>
#include <array>

namespace matchbench {

constexpr std::array<std::string_view, 3> keyEndNames{"detect", "first-space", "last-space"};

constexpr std::optional<KeyEnd> parseKeyEnd(std::string_view name) {
    const auto index = std::ranges::find(keyEndNames, name) - keyEndNames.begin();
    return index == std::ssize(keyEndNames) ? std::nullopt : std::optional(static_cast<KeyEnd>(index));
}

} // namespace matchbench
