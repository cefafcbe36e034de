#include "ui/access/policy_export.h"

#include "core/access_analysis/conversion.h"
#include "core/text/strings.h"
#include "ui/access/policy_reports.h"

namespace matchbench::ui {
namespace {

std::expected<std::optional<BrokerVersion>, std::string> parseOptionalVersion(std::string_view text) {
    if (trimWhitespace(text).empty()) {
        return std::nullopt;
    }
    return parseBrokerVersion(trimWhitespace(text));
}

} // namespace

std::expected<ExportResult, std::string> exportLinkedPolicy(const LinkedPolicy& source,
                                                            const PolicyExportRequest& request,
                                                            const std::stop_token& stopToken) {
    if (!source.policy) {
        return std::unexpected(source.error);
    }
    const auto sourceVersion = parseOptionalVersion(request.sourceVersion);
    const auto targetVersion = parseOptionalVersion(request.targetVersion);
    if (!sourceVersion || !targetVersion) {
        return std::unexpected(sourceVersion ? "Target version: " + targetVersion.error()
                                             : "Source version: " + sourceVersion.error());
    }
    return convertPolicy(*source.policy, {request.formatId, *sourceVersion, *targetVersion}, stopToken)
        .transform([](PolicyConversion conversion) {
            ExportResult result{.text = std::move(conversion.text), .warnings = std::move(conversion.notes)};
            for (const LostAccess& loss : conversion.losses) {
                result.warnings.push_back(
                    "No longer allowed for " +
                    describeAccessRequest(loss.clientDescription, loss.sourceRequest).toStdString());
            }
            return result;
        });
}

} // namespace matchbench::ui
