#include "core/redis/record_set.h"

#include "core/messages/csv.h"
#include "core/text/similarity.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QRegularExpression>

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

std::string describeReplyItem(ValueView item) {
    switch (item.getKind()) {
    case Kind::Null: return "nil";
    case Kind::Integer: return std::format("the integer {}", item.getText());
    case Kind::Array: return "a nested list";
    case Kind::String: return "the single string " + quoteExcerpt(item.getText());
    default: return getReplyError(item) ? "the error " + quoteExcerpt(*getReplyError(item)) : "a status";
    }
}

std::string_view getReplyHint(ValueView item) {
    switch (item.getKind()) {
    case Kind::Null: return "A missing field and Lua's false are returned as nil.";
    case Kind::Integer: return "Redis turns a Lua number into an integer. Return a string, with tostring().";
    case Kind::Array: return "Append each hash's items to one flat list.";
    default: return "Return field, value, field, value, as HGETALL does.";
    }
}

// Replaces the digest and chunk name that a server appends to a script's error with the line number.
std::string describeReplyError(std::string_view error) {
    static const QRegularExpression suffix(R"( script: (?:[0-9a-f]{40}, )?on @user_script:(\d+)\.$)");
    return QString::fromStdString(escapeNonPrintable(error)).replace(suffix, " (line \\1)").toStdString();
}

} // namespace

RecordSet::RecordSet(const Query& query, ScriptResult scriptResult)
    : m_scriptResult(std::make_shared<const ScriptResult>(std::move(scriptResult))),
      m_fields(query.placeholders), m_error(m_scriptResult->errorMessage),
      m_warnings(m_scriptResult->warnings) {
    const ValueView reply = m_scriptResult->reply.getView();
    if (m_error.empty()) {
        m_error = describeReplyError(getReplyError(reply).value_or(""));
    }
    if (m_error.empty() && getReplyError(reply)) {
        m_error = "The reply is an error without a message.";
    }
    if (isPlainScript()) {
        return;
    }
    if (m_error.empty()) {
        m_error = validateReplyStructure(reply);
    }
    if (m_error.empty()) {
        m_error = bindFields(reply);
    }
    if (m_error.empty()) {
        m_error = validateValues();
    } else {
        m_cells.clear();
    }
}

std::string RecordSet::validateReplyStructure(ValueView reply) const {
    if (reply.getKind() != Kind::Array) {
        return std::format("The reply is {}, not a flat list of strings. {}", describeReplyItem(reply),
                           reply.getKind() == Kind::Null ? "Does the script reach a return statement?"
                                                         : getReplyHint(Value::fromString("").getView()));
    }
    const std::size_t itemsPerRecord = 2 * m_fields.size();
    std::size_t itemCount = 0;
    std::string_view previousText;
    for (auto items = reply.getItems(); !items.empty(); ++itemCount) {
        const ValueView item = items.readNext();
        if (item.getKind() != Kind::String) {
            return std::format("Record {}, {}: item {} of the reply is {}, not a string. {}",
                               itemCount / itemsPerRecord + 1,
                               itemCount % 2 == 1 ? "field " + quoteExcerpt(previousText) : "a field's name",
                               itemCount + 1, describeReplyItem(item), getReplyHint(item));
        }
        previousText = item.getText();
    }
    return "";
}

// Fields are bound by name, because Redis does not preserve the field order of a hash.
std::string RecordSet::bindFields(ValueView reply) {
    const std::size_t fieldCount = m_fields.size();
    std::size_t itemCount = 0;
    for (auto items = reply.getItems(); !items.empty(); items.readNext()) {
        ++itemCount;
    }
    const std::string lengthError =
        itemCount % (2 * fieldCount) == 0
            ? ""
            : std::format(
                  "The reply has {}, which is not a multiple of {}: a name and a value for each of {}. ",
                  formatCount(itemCount, "item"), 2 * fieldCount, formatCount(fieldCount, "placeholder"));
    std::vector<std::string_view> names;
    std::ranges::transform(m_fields, std::back_inserter(names),
                           [](const Placeholder& field) { return std::string_view(field.key); });
    const auto formatFirstUnboundField = [&] {
        const auto record = std::span(m_cells).last(fieldCount);
        return quoteExcerpt(names[static_cast<std::size_t>(
            std::ranges::find(record, nullptr, &std::string_view::data) - record.begin())]);
    };
    bool isInPlaceholderOrder = true;
    auto items = reply.getItems();
    for (std::size_t pairIndex = 0; !items.empty(); ++pairIndex) {
        const std::size_t record = pairIndex / fieldCount;
        const std::string_view name = items.readNext().getText();
        m_cells.resize((record + 1) * fieldCount);
        const auto field = names[pairIndex % fieldCount] == name
                               ? pairIndex % fieldCount
                               : static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
        isInPlaceholderOrder = isInPlaceholderOrder && field == pairIndex % fieldCount;
        if (field == fieldCount) {
            const auto suggestion = findClosestMatch(name, names);
            return std::format("{}Record {} has the field {}, which has no placeholder{}.", lengthError,
                               record + 1, quoteExcerpt(name),
                               suggestion ? "; there is one for " + quoteExcerpt(*suggestion) : "");
        }
        if (m_cells[record * fieldCount + field].data() != nullptr) {
            return std::format("{}Record {} has the field {} twice, and lacks {}.", lengthError, record + 1,
                               quoteExcerpt(name), formatFirstUnboundField());
        }
        if (items.empty()) {
            return std::format("{}Record {} has no value for the field {}.", lengthError, record + 1,
                               quoteExcerpt(name));
        }
        m_cells[record * fieldCount + field] = items.readNext().getText();
    }
    if (!isInPlaceholderOrder) {
        m_warnings.emplace_back("The field order differs from the placeholder order. Matchbench binds fields "
                                "by name; whether the component does is not documented.");
    }
    return lengthError.empty() ? ""
                               : std::format("{}Record {} lacks the field {}.", lengthError, size(),
                                             formatFirstUnboundField());
}

std::string RecordSet::validateValues() const {
    std::string firstErrorMessage;
    std::size_t errorCount = 0;
    for (std::size_t recordIndex = 0; recordIndex < size(); ++recordIndex) {
        for (std::size_t fieldIndex = 0; fieldIndex < m_fields.size(); ++fieldIndex) {
            if (const std::string_view reason = getTypeError(recordIndex, fieldIndex);
                !reason.empty() && errorCount++ == 0) {
                firstErrorMessage = std::format("Record {}, field {}: {} {}, so it is not a valid {}.",
                                                recordIndex + 1, quoteExcerpt(m_fields[fieldIndex].key),
                                                quoteExcerpt(getCellBytes(recordIndex, fieldIndex)), reason,
                                                getFieldTypeName(m_fields[fieldIndex].type));
            }
        }
    }
    return errorCount > 1 ? std::format("{} In total, {} have type errors.", firstErrorMessage,
                                        formatCount(errorCount, "value"))
                          : firstErrorMessage;
}

std::string RecordSet::formatCell(std::size_t recordIndex, std::size_t fieldIndex) const {
    const std::string_view value = getCellBytes(recordIndex, fieldIndex);
    return m_fields[fieldIndex].type == FieldType::ByteArray ? toHex(value) : std::string(value);
}

JsonObject RecordSet::makeRecordJson(std::size_t recordIndex) const {
    JsonObject object;
    for (std::size_t fieldIndex = 0; fieldIndex < m_fields.size(); ++fieldIndex) {
        const Placeholder& field = m_fields[fieldIndex];
        object.add(field.key, JsonSource{formatTypedJson(getCellBytes(recordIndex, fieldIndex), field.type)});
    }
    return object;
}

std::string RecordSet::toJsonLines() const {
    std::string out;
    for (std::size_t recordIndex = 0; recordIndex < size(); ++recordIndex) {
        out.append(makeRecordJson(recordIndex).getText()).push_back('\n');
    }
    return out;
}

std::string RecordSet::toCsv() const {
    std::vector<CsvCell> cells;
    std::ranges::transform(m_fields, std::back_inserter(cells),
                           [](const Placeholder& field) { return CsvCell{field.key}; });
    std::string out = formatCsvRow(cells);
    for (std::size_t recordIndex = 0; recordIndex < size(); ++recordIndex) {
        for (std::size_t field = 0; field < m_fields.size(); ++field) {
            const std::string json =
                isNumeric(m_fields[field].type)
                    ? formatTypedJson(getCellBytes(recordIndex, field), m_fields[field].type)
                    : "\"";
            cells[field] =
                json.starts_with('"') ? CsvCell{formatCell(recordIndex, field)} : CsvCell{json, true};
        }
        out += formatCsvRow(cells);
    }
    return out;
}

} // namespace matchbench
