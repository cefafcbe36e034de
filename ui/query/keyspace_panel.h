// The side panel that edits the keyspace commands of the workspace.
#pragma once

#include <QWidget>

namespace matchbench::ui {

class Document;

QWidget* makeKeyspacePanel(Document& document);

} // namespace matchbench::ui
