// A CodeEdit for Lua source, with line numbers.
#pragma once

#include "ui/rules/code_edit.h"

#include <functional>

namespace matchbench::ui {

class LuaEdit : public CodeEdit {
    Q_OBJECT

public:
    explicit LuaEdit(const char* objectName);

    // `handler` receives pasted text that would replace the whole script, and returns whether it consumed it.
    void setReplacementHandler(std::function<bool(const std::string&)> handler) {
        m_replacementHandler = std::move(handler);
    }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void insertFromMimeData(const QMimeData* source) override;
    bool canInsertFromMimeData(const QMimeData* source) const override;

private:
    void updateGutterGeometry();
    void paintLineNumbers();

    QWidget* m_gutter;
    std::function<bool(const std::string&)> m_replacementHandler;
};

} // namespace matchbench::ui
