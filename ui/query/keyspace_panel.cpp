#include "ui/query/keyspace_panel.h"

#include "core/messages/credentials.h"
#include "ui/base/widgets.h"
#include "ui/rules/code_edit.h"
#include "ui/session/document.h"

namespace matchbench::ui {

QWidget* makeKeyspacePanel(Document& document) {
    auto* panel = new QWidget;
    QVBoxLayout* column = makeColumnLayout(panel, 12, 8);
    QLabel* helpLabel = makeWrappingLabel("keyspaceHelp");
    helpLabel->setText(
        QObject::tr("Each message with a key and an object is a hash. To add other data, write "
                    "DEL, HSET, HDEL, SET, RPUSH, SADD and ZADD lines as in redis-cli."));
    column->addWidget(helpLabel);
    auto* commandsEditor = new CodeEdit("keyspace");
    commandsEditor->setAccessibleName(QObject::tr("Commands"));
    column->addWidget(makeLabel(QObject::tr("Commands").toUpper(), "heading"));
    column->addWidget(commandsEditor, 1);
    commandsEditor->setPlaceholderText("HSET sensor:1 temp 21.5");
    commandsEditor->setLineWrapMode(QPlainTextEdit::NoWrap);
    QObject::connect(&document, &Document::keyspaceChanged, commandsEditor, [&document, commandsEditor] {
        commandsEditor->setText(document.getWorkspace().keyspace);
    });
    QObject::connect(commandsEditor, &CodeEdit::textEdited, &document, [&document, commandsEditor] {
        document.editWorkspace(
            QObject::tr("Edit Keyspace"),
            [commandsEditor](CompiledWorkspace& workspace) {
                workspace.keyspace = redactRedisCommands(commandsEditor->getText());
            },
            Document::UndoMode::Coalesced);
    });
    return panel;
}

} // namespace matchbench::ui
