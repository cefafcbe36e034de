// The broker config that the selection belongs to, its policy with the unwritten edits, the client and action
// that the user asks about, and the results of all access expectations. GUI thread only.
#pragma once

#include "ui/base/job_runner.h"
#include "ui/session/access_context.h"

namespace matchbench::ui {

class Document;
class RuleSelection;

struct AccessCheck {
    QString configPath;
    AccessExpectation expectation;
    ExpectationResult result;
};

class AccessController : public QObject {
    Q_OBJECT

public:
    AccessController(Document& document, RuleSelection& ruleSelection);

    // Empty if the selection has no access config.
    const QString& getConfigPath() const { return m_configPath; }
    QStringList listConfigPaths() const;
    // Selects "All rules" unless the selected rule belongs to `path`.
    void selectConfig(const QString& path);
    const AccessQuery& getQuery() const { return m_query; }
    void setQuery(AccessQuery query);
    // Null until the policy of getConfigPath() has been loaded.
    const AccessContextPtr& getContext() const { return m_context; }
    // Not empty while an unwritten edit is invalid. getContext() then has the last valid policy.
    const std::string& getInvalidEditMessage() const { return m_invalidEditMessage; }
    // Selects the rule at `line` of `policy`. Returns false if there is none.
    bool selectRuleAt(const LinkedPolicy& policy, const ConfigLine& line);

    const std::vector<AccessCheck>& getChecks() const { return m_checks; }
    // These two apply to getQuery(). `mustBeAllowed` is nullopt to remove the expectations.
    std::optional<bool> findExpectation(const std::string& key) const;
    void setExpectations(std::span<const std::string> keys, std::optional<bool> mustBeAllowed);

    // Slots that Session connects.
    void onRuleSelected();
    void onDocumentChanged();

signals:
    void contextChanged();
    void checksChanged();

private:
    struct LoadResult;

    bool updateConfigPath();
    void reloadPolicies();
    void applyLoadResult(LoadResult result);

    Document& m_document;
    RuleSelection& m_ruleSelection;
    QString m_configPath;
    QString m_preferredConfigPath; // For "All rules".
    AccessQuery m_query;
    QString m_queryConfigPath; // The config that m_query was chosen for.
    AccessContextPtr m_context;
    std::string m_invalidEditMessage;
    std::vector<AccessCheck> m_checks;
    JobRunner m_loadJob;
};

} // namespace matchbench::ui
