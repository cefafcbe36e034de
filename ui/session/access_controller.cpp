#include "ui/session/access_controller.h"

#include "core/routes/route_table.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"

namespace matchbench::ui {
namespace {

std::shared_ptr<const LoadedConfig> loadAccessConfig(const Workspace& workspace, const LinkedFile& file,
                                                     std::size_t documentRevision) {
    LoadedConfig config{loadLinkedPolicy(workspace, file, PolicyVersion::WithUnwrittenEdits)};
    config.documentRevision = documentRevision;
    const LinkedPolicy& linked = config.linkedPolicy;
    if (linked.policy) {
        config.usernames = linked.policy->getUsernames();
    }
    if (linked.policy && std::ranges::contains(routeFormatIds, file.formatId)) {
        auto table = loadRouteTable(ConfigFile(file.path.toStdString(), linked.documents.at(file.path)->text,
                                               linked.configFile->getOverlay()),
                                    file.formatId);
        if (!table) {
            config.routeError = linked.formatLine(table.error().line) + ": " + table.error().message;
        } else if ((*table)->hasRoutes()) {
            config.routeTable = std::move(*table);
        }
    }
    return std::make_shared<const LoadedConfig>(std::move(config));
}

bool isFileOfConfig(const LinkedFile& file, const QString& configPath) {
    return file.path == configPath || file.configPath == configPath;
}

} // namespace

struct AccessController::LoadResult {
    std::shared_ptr<const LoadedConfig> config; // Null without a config path.
    std::vector<AccessCheck> checks;
};

AccessController::AccessController(Document& document, RuleSelection& ruleSelection)
    : m_document(document), m_ruleSelection(ruleSelection) {}

QStringList AccessController::listConfigPaths() const {
    QStringList paths;
    for (const LinkedFile& file : m_document.getWorkspace().files) {
        if (file.configPath.isEmpty() && isAccessConfig(file)) {
            paths += file.path;
        }
    }
    return paths;
}

// Returns whether the path changed.
bool AccessController::updateConfigPath() {
    const CompiledWorkspace& workspace = m_document.getWorkspace();
    const QStringList paths = listConfigPaths();
    QString path;
    if (const RuleEntry* entry = m_ruleSelection.getSelectedRule(); entry == nullptr) {
        path = paths.contains(m_preferredConfigPath) ? m_preferredConfigPath : paths.value(0);
    } else if (const LinkedFile* file = workspace.findFile(*entry->saved);
               file != nullptr && isAccessRule(*file, *entry->saved)) {
        path = findRootConfig(workspace.files, *file).path;
    }
    if (path == m_configPath) {
        return false;
    }
    m_configPath = path;
    m_preferredConfigPath = path.isEmpty() ? m_preferredConfigPath : path;
    if (!path.isEmpty() && path != m_queryConfigPath) {
        m_query = {};
        m_queryConfigPath.clear();
    }
    m_context = nullptr;
    m_invalidEditMessage.clear();
    emit contextChanged();
    return true;
}

void AccessController::selectConfig(const QString& path) {
    if (path != m_configPath) {
        m_preferredConfigPath = path;
        m_ruleSelection.selectRule(std::nullopt);
    }
}

void AccessController::onRuleSelected() {
    if (updateConfigPath()) {
        reloadPolicies();
    }
}

void AccessController::onDocumentChanged() {
    updateConfigPath();
    reloadPolicies();
}

void AccessController::setQuery(AccessQuery query) {
    m_query = std::move(query);
    m_queryConfigPath = m_configPath;
    if (m_context) {
        m_context = std::make_shared<const AccessContext>(AccessContext{m_context->config, m_query});
    }
    emit contextChanged();
}

void AccessController::reloadPolicies() {
    const CompiledWorkspace& snapshot = m_document.getWorkspace();
    if (m_configPath.isEmpty() && std::ranges::all_of(snapshot.files, [](const LinkedFile& file) {
            return file.accessExpectations.empty();
        })) {
        m_loadJob.cancel();
        applyLoadResult({});
        return;
    }
    const auto loadPolicies = [snapshot, configPath = m_configPath,
                               revision = m_document.getRevision()](const JobRunner::Context& context) {
        const Workspace workspace = snapshot.toWorkspace();
        std::map<QString, std::shared_ptr<const LoadedConfig>> configsByPath;
        LoadResult result;
        for (const LinkedFile& file : workspace.files) {
            if (context.stopToken.stop_requested() ||
                (file.path != configPath && file.accessExpectations.empty())) {
                continue;
            }
            const LinkedFile& root = findRootConfig(workspace.files, file);
            auto& config = configsByPath[root.path];
            config = config ? config : loadAccessConfig(workspace, root, revision);
            for (const AccessExpectation& expectation : file.accessExpectations) {
                result.checks.push_back(
                    {root.path, expectation, checkAccessExpectation(config->linkedPolicy, expectation)});
            }
        }
        result.config = configsByPath[configPath];
        return result;
    };
    m_loadJob.start(loadPolicies, [this](LoadResult result) { applyLoadResult(std::move(result)); });
}

void AccessController::applyLoadResult(LoadResult result) {
    m_checks = std::move(result.checks);
    emit checksChanged();
    if (!result.config) {
        return;
    }
    const LinkedPolicy& policy = result.config->linkedPolicy;
    const bool keepsPolicy = policy.hasInvalidEdit && m_context && m_context->getPolicy().policy;
    m_invalidEditMessage = keepsPolicy ? policy.error : "";
    if (m_queryConfigPath != m_configPath && policy.policy) {
        // The first client is the user of the selected rule, or else the first listed one.
        const RuleEntry* entry = m_ruleSelection.getSelectedRule();
        const std::vector<std::string>& usernames = result.config->usernames;
        if (entry != nullptr && std::ranges::contains(usernames, entry->saved->accessAttributes.user)) {
            m_query.username = entry->saved->accessAttributes.user;
        } else if (!usernames.empty()) {
            m_query.username = usernames.front();
        }
        m_queryConfigPath = m_configPath;
    }
    if (!keepsPolicy) {
        m_context = std::make_shared<const AccessContext>(AccessContext{std::move(result.config), m_query});
    }
    emit contextChanged();
}

bool AccessController::selectRuleAt(const LinkedPolicy& policy, const ConfigLine& line) {
    const std::vector<RuleEntry>& rules = m_document.getWorkspace().rules;
    const auto ruleId = policy.findRuleId(line);
    const auto entry = ruleId ? std::ranges::find(rules, *ruleId, &RuleEntry::id) : rules.end();
    if (entry != rules.end()) {
        m_ruleSelection.selectRule(static_cast<std::size_t>(entry - rules.begin()));
    }
    return entry != rules.end();
}

std::optional<bool> AccessController::findExpectation(const std::string& key) const {
    for (const LinkedFile& file : m_document.getWorkspace().files) {
        for (const AccessExpectation& expectation : file.accessExpectations) {
            if (expectation.key == key && expectation.query == m_query &&
                isFileOfConfig(file, m_configPath)) {
                return expectation.mustBeAllowed;
            }
        }
    }
    return std::nullopt;
}

void AccessController::setExpectations(std::span<const std::string> keys, std::optional<bool> mustBeAllowed) {
    m_document.editWorkspace(tr("Change Expectation"), [&](CompiledWorkspace& workspace) {
        for (LinkedFile& file : workspace.files) {
            for (const std::string& key : keys.first(isFileOfConfig(file, m_configPath) ? keys.size() : 0)) {
                std::erase_if(file.accessExpectations, [&](const AccessExpectation& expectation) {
                    return expectation.key == key && expectation.query == m_query;
                });
                if (mustBeAllowed && file.path == m_configPath) {
                    file.accessExpectations.push_back({m_query, key, *mustBeAllowed});
                }
            }
        }
    });
}

} // namespace matchbench::ui
