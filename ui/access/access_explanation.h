// Explains the access decision of one key: the deciding and overridden lines, the other clients that are
// allowed, an edit that would allow it, and the config's routes.
#pragma once

#include "core/access/access_policy.h"
#include "ui/base/job_runner.h"
#include "ui/base/widgets.h"
#include "ui/session/access_context.h"

namespace matchbench::ui {

class AccessController;
class CodeEdit;
class Document;

class AccessExplanation : public QWidget {
    Q_OBJECT

public:
    AccessExplanation(Document& document, AccessController& accessController);

    // `context` must not be null.
    void explainKey(const AccessContextPtr& context, const std::optional<std::string>& key);
    void clear();
    // Returns false if there is no edit that can be applied.
    bool applySuggestedEdit();

private:
    struct Report;
    struct Suggestion;
    struct ListSection {
        QLabel* heading = nullptr;
        QTreeWidget* list = nullptr;
        std::vector<std::function<void()>> rowActions;
    };

    static Report computeReport(const AccessContext& context, const std::string& key);
    void addSection(ListSection& section, const char* objectName, const QString& accessibleName);
    static void finishSection(ListSection& section, const QString& heading);
    void showLines(ListSection& section, const QString& heading, std::span<const ConfigLine> lines);
    void showReport(const Report& report);
    void showAllowedUsers(std::span<const std::optional<std::string>> usernames);
    void startSuggestionSearch(const AccessRequest& request, const AccessDecision& decision);
    void showSuggestion(const std::shared_ptr<const Suggestion>& suggestion);

    Document& m_document;
    AccessController& m_accessController;
    Notice* m_verdictNotice;
    QLabel* m_reasonLabel;
    ListSection m_decidingSection;
    ListSection m_overriddenSection;
    ListSection m_userSection;
    QLabel* m_editHeading;
    Notice* m_editNotice;
    CodeEdit* m_editDiffView;
    QLabel* m_sideEffectLabel;
    QLabel* m_routeHeading;
    std::array<Notice*, 2> m_routeNotices{};
    AccessContextPtr m_context;
    std::optional<std::string> m_key;
    std::shared_ptr<const Suggestion> m_suggestion;
    JobRunner m_reportJob;
    JobRunner m_userJob;
    JobRunner m_suggestionJob;
};

} // namespace matchbench::ui
