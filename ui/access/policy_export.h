// A policy conversion as the text that the export dialog shows. Safe on any thread.
#pragma once

#include "core/rule_files/export.h"
#include "core/rule_files/linked_policy.h"

#include <stop_token>

namespace matchbench::ui {

struct PolicyExportRequest {
    std::string formatId;
    // As typed. If one is empty, the proof covers every modelled version of that broker.
    std::string sourceVersion;
    std::string targetVersion;
};

// The warnings list what the converted policy no longer allows.
std::expected<ExportResult, std::string> exportLinkedPolicy(const LinkedPolicy& source,
                                                            const PolicyExportRequest& request,
                                                            const std::stop_token& stopToken);

} // namespace matchbench::ui
