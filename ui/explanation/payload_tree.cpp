#include "ui/explanation/payload_tree.h"

#include "core/assist/rule_synthesis.h"
#include "core/explain/description.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "ui/base/text_conversion.h"
#include "ui/base/theme.h"
#include "ui/session/document.h"
#include "ui/session/rule_selection.h"

#include <QContextMenuEvent>
#include <QHeaderView>
#include <QMenu>

namespace matchbench::ui {
namespace {

constexpr std::size_t maxFieldRowCount = 400;
constexpr std::size_t maxDisplayedValueBytes = 300;

void appendFieldRows(const Literal& literal, std::string_view source, FieldRow row,
                     std::vector<FieldRow>& rows) {
    constexpr std::size_t maxStoredValueBytes = 10'000;
    const bool isObject = literal.kind == Kind::Object;
    const std::size_t childCount = literal.items.size() / (isObject ? 2 : 1);
    row.kind = literal.kind;
    if (isObject) {
        row.text = "{" + formatGroupedInteger(childCount) + "}";
    } else if (literal.kind == Kind::Array) {
        row.text = "[" + formatGroupedInteger(childCount) + "]";
    } else {
        row.text = toQString(escapeAndTruncate(literal.span.getSubstring(source), maxDisplayedValueBytes));
    }
    row.value = literal.span.size() <= maxStoredValueBytes ? literal.toValue() : Value(Kind::Object, {});
    const FieldRow parent = row;
    rows.push_back(std::move(row));
    for (std::size_t i = 0; i < childCount; ++i) {
        FieldRow child{parent.depth + 1, isObject ? toQString(escapeAndTruncate(literal.items[2 * i].text))
                                                  : QString::number(i)};
        if (rows.size() >= maxFieldRowCount) {
            rows.push_back(
                {child.depth, "…", PayloadTree::tr("%1 more").arg(formatGroupedInteger(childCount - i))});
            return;
        }
        if (isObject && parent.field) {
            child.field = parent.field;
            child.field->path.push_back(literal.items[2 * i].text);
        }
        appendFieldRows(literal.items[isObject ? 2 * i + 1 : i], source, std::move(child), rows);
    }
}

QString formatContentDialectTitles() {
    QStringList titles;
    for (const Dialect* dialect : getDialects()) {
        if (dialect->contentSyntax != nullptr) {
            titles += toQString(dialect->title);
        }
    }
    const QString lastTitle = titles.takeLast();
    return titles.isEmpty() ? lastTitle : PayloadTree::tr("%1 and %2").arg(titles.join(", "), lastTitle);
}

} // namespace

std::vector<FieldRow> makeFieldRows(const Message& message) {
    std::vector<FieldRow> rows;
    if (message.key) {
        rows.push_back({0, PayloadTree::tr("key"),
                        toQString(escapeAndTruncate(*message.key, maxDisplayedValueBytes)), Kind::String,
                        Field::makeKey(), Value::fromString(*message.key)});
    }
    if (!message.time.empty()) {
        rows.push_back({0, PayloadTree::tr("time"), toQString(escapeAndTruncate(message.time))});
    }
    for (const MetadataField& field :
         std::span(message.metadata).first(std::min(message.metadata.size(), maxFieldRowCount / 2))) {
        rows.push_back({0, toQString(escapeAndTruncate(field.name)),
                        toQString(escapeAndTruncate(field.value, maxDisplayedValueBytes))});
    }
    if (message.metadata.size() > maxFieldRowCount / 2) {
        rows.push_back({0, "…",
                        PayloadTree::tr("%1 more").arg(
                            formatGroupedInteger(message.metadata.size() - maxFieldRowCount / 2))});
    }
    FieldRow payloadRow{0, PayloadTree::tr("payload"), {}, Kind::String, Field()};
    if (const auto literal =
            readLiteral(message.payloadKind == PayloadKind::Json ? std::string_view(message.payload) : "",
                        Syntax::Json)) {
        appendFieldRows(*literal, message.payload, std::move(payloadRow), rows);
    } else if (message.payloadKind != PayloadKind::None) {
        payloadRow.text =
            message.payloadKind == PayloadKind::Binary
                ? "hex " +
                      toQString(escapeAndTruncate(toHex(message.payload.substr(0, maxDisplayedValueBytes)),
                                                  maxDisplayedValueBytes))
                : toQString(escapeAndTruncate(message.payload, maxDisplayedValueBytes));
        payloadRow.value =
            message.payloadKind == PayloadKind::Text && message.payload.size() <= maxDisplayedValueBytes
                ? message.getPayloadValue()
                : Value(Kind::Object, {});
        rows.push_back(std::move(payloadRow));
    }
    return rows;
}

PayloadTree::PayloadTree(RuleSelection& ruleSelection) : m_ruleSelection(ruleSelection) {
    setObjectName("payloadTree");
    setAccessibleName(tr("The message's fields"));
    setColumnCount(2);
    setHeaderHidden(true);
    setIndentation(14);
    setUniformRowHeights(true);
    setFont(getCodeFont());
    setMinimumHeight(130);
}

void PayloadTree::setRows(std::vector<FieldRow> rows) {
    const auto getComparisonKey = [](const FieldRow& row) { return std::tie(row.depth, row.name, row.text); };
    if (std::ranges::equal(rows, m_rows, {}, getComparisonKey, getComparisonKey)) {
        return;
    }
    clear();
    m_items.clear();
    m_rows = std::move(rows);
    std::vector<QTreeWidgetItem*> parents{invisibleRootItem()};
    for (const FieldRow& row : m_rows) {
        parents.resize(static_cast<std::size_t>(row.depth) + 1);
        m_items.push_back(new QTreeWidgetItem(parents.back(), {row.name, row.text}));
        m_items.back()->setToolTip(1, toToolTipText(row.text));
        parents.push_back(m_items.back());
    }
    applyValueColors();
    expandAll();
    setColumnWidth(0, std::min(sizeHintForColumn(0) + 8, std::max(120, viewport()->width() / 2)));
}

void PayloadTree::applyValueColors() {
    for (std::size_t i = 0; i < m_items.size(); ++i) {
        const Kind kind = m_rows[i].kind;
        Hue hue = Hue::Muted;
        if (kind == Kind::String) {
            hue = getHue(TokenRole::String);
        } else if (kind < Kind::Array && m_rows[i].field) {
            hue = getHue(TokenRole::Number);
        }
        m_items[i]->setForeground(1, getForegroundColor(hue));
    }
}

void PayloadTree::changeEvent(QEvent* event) {
    QTreeWidget::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        applyValueColors();
    }
}

void PayloadTree::selectField(const Field& field) {
    for (Field candidate = field;; candidate.path.pop_back()) {
        // Searches backwards, because the last of duplicate member names takes precedence.
        const auto iterator = std::find_if(m_rows.rbegin(), m_rows.rend(),
                                           [&](const FieldRow& row) { return row.field == candidate; });
        if (iterator != m_rows.rend() || candidate.path.empty()) {
            setCurrentItem(iterator != m_rows.rend()
                               ? m_items[static_cast<std::size_t>(m_rows.rend() - iterator - 1)]
                               : nullptr);
            return;
        }
    }
}

void PayloadTree::contextMenuEvent(QContextMenuEvent* event) {
    const auto index = static_cast<std::size_t>(std::ranges::find(m_items, currentItem()) - m_items.begin());
    if (index == m_rows.size()) {
        return;
    }
    const FieldRow& row = m_rows[index];
    const RulePtr rule =
        m_ruleSelection.getSelectedRule() != nullptr ? m_ruleSelection.getSelectedRule()->compiled : nullptr;
    const ContentSyntax* syntax = rule ? rule->dialect->contentSyntax : nullptr;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const FieldPredicate& predicate : syntax != nullptr && row.field
                                               ? suggestPredicates(*row.field, row.value.getView(), *syntax)
                                               : std::vector<FieldPredicate>()) {
        if (const auto text = appendCondition(*rule, Condition::makePredicate(predicate))) {
            menu->addAction(
                tr("Require that %1")
                    .arg(toActionLabel(predicate.field.getDisplayName() + ' ' + describeOperator(predicate))),
                this, [this, text] { m_ruleSelection.setRuleText(*text, tr("Add Condition")); });
        }
    }
    if (menu->isEmpty()) {
        QString reason;
        if (syntax == nullptr) {
            reason = tr("Only %1 rules support conditions on fields").arg(formatContentDialectTitles());
        } else if (rule->isValid() || rule->text.empty()) {
            reason = tr("A %1 rule cannot refer to this field").arg(toQString(rule->dialect->title));
        } else {
            reason = tr("Fix the errors in the rule first");
        }
        menu->addAction(reason)->setEnabled(false);
    }
    menu->popup(event->reason() == QContextMenuEvent::Keyboard
                    ? viewport()->mapToGlobal(visualItemRect(currentItem()).bottomLeft())
                    : event->globalPos());
}

} // namespace matchbench::ui
