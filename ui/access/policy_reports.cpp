#include "ui/access/policy_reports.h"

#include "core/access_analysis/diff.h"
#include "core/routes/route_table.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"

#include <QObject>

namespace matchbench::ui {
namespace {

QStringList describePolicyDiff(const PolicyDiff& diff) {
    constexpr qsizetype maxLineCount = 500;
    QStringList lines;
    for (const std::string& reason : diff.unknownReasons) {
        lines += QObject::tr("Unknown: %1").arg(toQString(escapeAndTruncate(reason, 600)));
    }
    // What is newly allowed comes first, so that the limit omits it last.
    for (const AccessEffect effect : {AccessEffect::Allow, AccessEffect::Deny}) {
        for (const AccessDifference& difference : diff.differences) {
            if (difference.newDecision.effect == effect) {
                lines += (effect == AccessEffect::Allow ? QObject::tr("Newly allowed for %1")
                                                        : QObject::tr("Newly denied for %1"))
                             .arg(describeAccessRequest(difference.clientDescription, difference.request));
            }
        }
    }
    for (const AccessDifference& difference : diff.possibleDifferences) {
        lines += QObject::tr("May change (%1, then %2) for %3")
                     .arg(toQString(getEffectName(difference.oldDecision.effect)),
                          toQString(getEffectName(difference.newDecision.effect)),
                          describeAccessRequest(difference.clientDescription, difference.request));
    }
    lines.removeDuplicates();
    if (lines.size() > maxLineCount) {
        return lines.first(maxLineCount) << QObject::tr("… and %1 more").arg(lines.size() - maxLineCount);
    }
    if (lines.isEmpty()) {
        lines += diff.relation == PolicyRelation::Equal ? QObject::tr("Proved: no client's access changes.")
                                                        : QObject::tr("Whether access changes is unknown.");
    }
    return lines;
}

bool hasRoutes(const LinkedPolicy& policy) {
    const auto table = loadRouteTable(*policy.configFile, policy.formatId);
    return !table || (*table)->hasRoutes();
}

} // namespace

QString describeAccessRequest(const std::string& clientDescription, const AccessRequest& request) {
    QString text = toQString(escapeAndTruncate(clientDescription, 200)) + ": " +
                   toQString(getActionName(request)) +
                   (request.flow.empty() ? "" : ' ' + toQString(request.flow)) +
                   QObject::tr(", such as %1").arg(toQString(escapeAndTruncate(request.key, 200)));
    if (request.subscription && request.subscription != request.key) {
        text += QObject::tr(" with the subscription %1")
                    .arg(toQString(escapeAndTruncate(*request.subscription, 200)));
    }
    return request.version
               ? text + QObject::tr(" (version %1)").arg(toQString(formatBrokerVersion(*request.version)))
               : text;
}

QStringList describeAccessChanges(const Workspace& workspace, const RuleDocumentPtr& diskDocument,
                                  const RuleDocumentPtr& newDocument, const std::stop_token& stopToken) {
    const auto file = std::ranges::find(workspace.files, newDocument->path, &LinkedFile::path);
    if (file == workspace.files.end() || !isAccessConfig(*file)) {
        return {};
    }
    const LinkedFile& config = findRootConfig(workspace.files, *file);
    const LinkedPolicy oldPolicy = loadLinkedPolicy(workspace, config, PolicyVersion::OnDisk,
                                                    &config == &*file ? diskDocument : nullptr);
    const LinkedPolicy newPolicy = loadLinkedPolicy(workspace, config, PolicyVersion::OnDisk, newDocument);
    if (!oldPolicy.policy || !newPolicy.policy) {
        return {(newPolicy.policy
                     ? QObject::tr("What this newly allows or denies is unknown. Before the edit: %1")
                     : QObject::tr("What this newly allows or denies is unknown. %1"))
                    .arg(toQString((newPolicy.policy ? oldPolicy : newPolicy).error))};
    }
    QStringList lines = describePolicyDiff(diffPolicies(*oldPolicy.policy, *newPolicy.policy, {}, stopToken));
    if (std::ranges::contains(routeFormatIds, file->formatId) &&
        (hasRoutes(oldPolicy) || hasRoutes(newPolicy))) {
        lines.prepend(
            QObject::tr("Not compared: which messages cross the bridges, plugins and link filters of "
                        "this config. The following covers only client permissions."));
    }
    return lines;
}

} // namespace matchbench::ui
