// Keys with placeholder segments, for ROS 2 topics under the key layout of rmw_zenoh:
// <domain>/NAME/<type>/<hash>. A list of topics does not give the domain id, the type or the type hash.
#pragma once

#include <string_view>

namespace matchbench {

constexpr std::string_view domainPlaceholder = "<domain>";
constexpr std::string_view typePlaceholder = "<type>";
constexpr std::string_view hashPlaceholder = "<hash>";

constexpr bool isKeyTemplate(std::string_view key) {
    return key.ends_with(hashPlaceholder) && key.starts_with(domainPlaceholder);
}

} // namespace matchbench
