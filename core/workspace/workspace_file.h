// The .matchbench file format, specified in docs/workspace.md. Parsing opens no other file and no network
// connection. Safe on any thread.
#pragma once

#include "core/workspace/file_io.h"
#include "core/workspace/workspace.h"

#include <expected>

namespace matchbench {

// `prefix` is the start of the file, or all of it.
bool isWorkspaceFile(std::string_view prefix, const QString& path);
// Paths in `text` are relative to `directory`.
std::expected<Workspace, std::string> parseWorkspace(std::string_view text, const QString& directory);
std::string serializeWorkspace(Workspace workspace, const QString& directory);

// A content hash, for detecting that a file has changed since it was last read or written.
using Fingerprint = std::uint64_t;
std::optional<Fingerprint> computeFingerprint(const QString& path);

std::expected<Workspace, std::string> openWorkspace(const QString& path);
Status saveWorkspace(const Workspace& workspace, const QString& path);

} // namespace matchbench
