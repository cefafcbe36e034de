// The files that a linked broker config refers to, which are linked with it. Safe on any thread.
#pragma once

#include "core/rule_files/rule_document.h"

#include <QStringList>

namespace matchbench {

struct ReferencedFiles {
    std::vector<LinkedFile> files; // Only `path` and `formatId` are set. A file may not exist.
    QStringList directories;       // Of include_dir.
};

// Follows the references of `config` and of those of `files` that it reaches, up to 1,000 files.
ReferencedFiles listReferencedFiles(std::span<const LinkedFile> files, const LinkedFile& config);

// Links and reads each existing file that a linked config refers to. A file that is no longer referred to is
// unlinked, unless it has expectations or unwritten edits. Updates the rules that includes override. Returns
// whether `workspace` changed.
bool linkReferencedFiles(Workspace& workspace);

} // namespace matchbench
