// For a denied request: the clients that are allowed to make it, and an edit that allows it. Safe on any
// thread.
#pragma once

#include "core/access/config_file.h"

#include <stop_token>

namespace matchbench {

// Returns the users, other than that of `request`, for whom `request` is allowed. Null is anonymous.
std::vector<std::optional<std::string>> findAllowedUsers(const AccessPolicy& policy, AccessRequest request,
                                                         const std::stop_token& stopToken = {});

struct AllowingEdit {
    std::string path; // The file that `fix` applies to: the config, or a file that it refers to.
    // The span is in bytes of that file. The replacement may repeat config text; the title never does.
    Fix fix;
    // One sentence for each other kind of request whose decision the edit changes, with an example.
    std::vector<std::string> sideEffects;
    bool areSideEffectsComplete = false; // False if other decisions may change too.
};

// Returns an edit after which the config loads and allows `request`, preferring one without side effects.
// Returns nullopt if `request` is not denied, no candidate passes that check, or `stopToken` is signalled.
std::optional<AllowingEdit> findAllowingEdit(const ConfigFile& file, std::string_view formatId,
                                             const AccessRequest& request,
                                             const std::stop_token& stopToken = {});

} // namespace matchbench
