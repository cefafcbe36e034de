// What a Verdict in the window answers, which selects its icon and title.
#pragma once

namespace matchbench::ui {

enum class VerdictMeaning {
    Match,
    Access,            // Match is "allowed", and NoMatch is "denied".
    PermissionPattern, // The pattern of a permission matches, which does not mean that it is allowed.
};

} // namespace matchbench::ui
