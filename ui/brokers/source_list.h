// Lists the workspace's sources and the live inputs, each with its count, its state and a button that stops
// or removes it.
#pragma once

#include <QWidget>

#include <cstddef>

class QTreeWidget;

namespace matchbench::ui {

class Document;
class LiveInput;
class Samples;

// A `sourceIndex` is an index into Samples::getCaptures().
class SourceList : public QWidget {
    Q_OBJECT

public:
    SourceList(Document& document, Samples& samples);

signals:
    void connectRequested();
    void reconnectRequested(std::size_t inputId);
    void formatRequested(std::size_t sourceIndex);

private:
    void refresh();
    void showContextMenu(const QPoint& position);
    // Null for a source of the workspace.
    const LiveInput* findLiveInput(std::size_t sourceIndex) const;
    void activateSource(std::size_t sourceIndex);
    void stopOrRemoveSource(std::size_t sourceIndex);

    Document& m_document;
    Samples& m_samples;
    QTreeWidget* m_list;
};

} // namespace matchbench::ui
