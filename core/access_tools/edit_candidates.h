// Unverified edits that may bring a denied request closer to being allowed, and the list edits that they use.
// Pure functions.
#pragma once

#include "core/access/config_file.h"

namespace matchbench {

struct DeniedRequest {
    const ConfigFile& file;
    const AccessPolicy& policy; // Loaded from `file`.
    const AccessRequest& request;
    const AccessDecision& decision;

    const std::string& getSubscription() const {
        return request.action == AccessAction::Receive && request.subscription ? *request.subscription
                                                                               : request.key;
    }
    // For Receive, whether the subscription itself is not allowed. True for Subscribe.
    bool isSubscriptionDenied() const;
    // `user "bob"` or `anonymous clients`.
    std::string describeUser() const;
};

struct EditCandidate {
    std::string title; // Starts with a lowercase verb.
    std::string text;  // The whole edited file.
};

// Each returns its candidates in order of preference.
std::vector<EditCandidate> generateAclFileEdits(const DeniedRequest& denied);
std::vector<EditCandidate> generateDynsecEdits(const DeniedRequest& denied);
std::vector<EditCandidate> generateNatsEdits(const DeniedRequest& denied);
std::vector<EditCandidate> generateZenohEdits(const DeniedRequest& denied);

// Includes the line ending. Empty, at the end of `text`, if there is no line `lineNumber`.
Span findLineSpan(std::string_view text, std::size_t lineNumber);

// Inserts `item` as the first of the comma-separated list whose opening bracket is at `bracketOffset`.
Edit makeListInsertion(std::string_view text, std::size_t bracketOffset, std::string_view item);
// `edits` must not overlap.
std::string applyEdits(std::string text, std::vector<Edit> edits);
// Removes each item with one adjacent comma, and its line if that becomes blank. `items` must not overlap.
std::string removeListItems(std::string text, std::vector<Span> items);

} // namespace matchbench
