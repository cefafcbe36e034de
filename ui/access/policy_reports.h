// Policy differences as the text that the write and export dialogs show. Safe on any thread.
#pragma once

#include "core/rule_files/linked_policy.h"

#include <QStringList>

#include <stop_token>

namespace matchbench::ui {

// For example: user "bob": receive, such as a/b
QString describeAccessRequest(const std::string& clientDescription, const AccessRequest& request);

// One line for each change of access if `newDocument` replaces `diskDocument`, a file of `workspace`, or for
// each reason why that is unknown. Empty only if the file is not a broker config.
QStringList describeAccessChanges(const Workspace& workspace, const RuleDocumentPtr& diskDocument,
                                  const RuleDocumentPtr& newDocument, const std::stop_token& stopToken);

} // namespace matchbench::ui
