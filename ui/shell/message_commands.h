// Commands on messages: add, edit, remove, set expectations and follow live input.
#pragma once

#include "ui/messages/message_table.h"
#include "ui/shell/file_commands.h"
#include "ui/shell/result_exports.h"

namespace matchbench::ui {

class Session;

class MessageCommands : public QObject {
    Q_OBJECT

public:
    MessageCommands(Session& session, MessageTable& table, FileCommands& fileCommands,
                    QuerySession& querySession, QWidget* window);

    void populateMenu(QMenu& menu);
    void populateEditMenu(QMenu& menu);
    void addMessagesFromText(const QString& text);
    void startFollowing(const QString& path, const FormatOptions& format = {});
    void changeSourceFormat();
    // `sourceIndex` is an index into Samples::getCaptures().
    void changeFormatOfSource(std::size_t sourceIndex);

private:
    std::vector<Message> getSelectedMessages(std::size_t maxCount);
    // Replaces the source text of each of `rows` with `replacement`, or removes it if that is nullopt.
    void rewriteRows(const RowIndices& rows, const std::optional<std::string>& replacement,
                     const QString& undoText);
    void editCurrentMessage();
    void copySelectedMessages();
    void setExpectation(std::optional<bool> mustMatch);
    void setAccessExpectation(std::optional<bool> mustBeAllowed);
    void addCoveringRule();
    void addHashQuery();
    void removeAllMessages();

    Session& m_session;
    MessageTable& m_table;
    FileCommands& m_fileCommands;
    QWidget* m_window;
    ResultExports m_exports;
};

} // namespace matchbench::ui
