#include "core/redis/placeholder_inference.h"

#include "core/redis/record_set.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <set>

namespace matchbench {
namespace {

FieldType inferColumnType(const RecordSet& records, std::size_t fieldIndex) {
    constexpr std::size_t maxExactDoubleDigits = 15;
    FieldType widestType = FieldType::Integer;
    bool hasLargeInteger = false;
    for (std::size_t recordIndex = 0; recordIndex < records.size(); ++recordIndex) {
        const std::string_view bytes = records.getCellBytes(recordIndex, fieldIndex);
        const FieldType type = inferFieldType(bytes);
        hasLargeInteger = hasLargeInteger || (type == FieldType::Long && bytes.size() > maxExactDoubleDigits);
        widestType = std::max(widestType, type);
    }
    return widestType == FieldType::Double && hasLargeInteger ? FieldType::String : widestType;
}

} // namespace

std::expected<std::vector<Placeholder>, std::string> inferPlaceholders(const ScriptResult& result) {
    Query query;
    std::set<std::string_view> seenKeys;
    const ValueView reply = result.reply.getView();
    std::size_t itemIndex = 0;
    for (auto items = reply.getItems(); reply.getKind() == Kind::Array && !items.empty(); ++itemIndex) {
        if (const std::string_view key = items.readNext().getText(); itemIndex % 2 == 0) {
            if (!seenKeys.insert(key).second) {
                break;
            }
            query.placeholders.push_back({std::string(key), FieldType::ByteArray});
        }
    }
    if (query.placeholders.empty()) {
        query.placeholders.emplace_back(); // RecordSet then reports why the reply is not a list of records.
    }
    const RecordSet records(query, result);
    if (!records.getError().empty() || records.size() == 0) {
        return std::unexpected(records.getError().empty() ? "The reply is an empty list, so it has no fields."
                                                          : records.getError());
    }
    for (std::size_t fieldIndex = 0; fieldIndex < query.placeholders.size(); ++fieldIndex) {
        Placeholder& placeholder = query.placeholders[fieldIndex];
        if (!isValidPlaceholderKey(placeholder.key)) {
            return std::unexpected(std::format("The field name {} cannot be the key of a placeholder.",
                                               quoteExcerpt(placeholder.key)));
        }
        placeholder.type = inferColumnType(records, fieldIndex);
    }
    return std::move(query.placeholders);
}

} // namespace matchbench
