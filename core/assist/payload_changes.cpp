#include "core/assist/payload_changes.h"

#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <map>
#include <string_view>

namespace matchbench {
namespace {

constexpr std::size_t maxChangeExcerptBytes = 200;

class JsonComparison {
public:
    JsonComparison(std::string_view oldSource, std::string_view newSource, std::size_t maxChangeCount)
        : m_oldSource(oldSource), m_newSource(newSource), m_maxChangeCount(maxChangeCount) {}

    // A null literal is an absent field.
    void compareValues(const Literal* oldValue, const Literal* newValue) {
        const bool isSameKind =
            oldValue != nullptr && newValue != nullptr && oldValue->kind == newValue->kind;
        if (isSameKind && newValue->kind == Kind::Object) {
            compareMembers(*oldValue, *newValue);
        } else if (isSameKind && newValue->kind == Kind::Array) {
            for (std::size_t i = 0; i < std::max(oldValue->items.size(), newValue->items.size()); ++i) {
                compareChildren(std::format("[{}]", i),
                                i < oldValue->items.size() ? &oldValue->items[i] : nullptr,
                                i < newValue->items.size() ? &newValue->items[i] : nullptr);
            }
        } else if (!isSameKind || oldValue->text != newValue->text) {
            if (m_result.changes.size() < m_maxChangeCount) {
                m_result.changes.push_back(
                    {m_path, formatValue(oldValue, m_oldSource), formatValue(newValue, m_newSource)});
            } else {
                ++m_result.omittedCount;
            }
        }
    }

    PayloadChanges releaseResult() { return std::move(m_result); }

private:
    static std::optional<std::string> formatValue(const Literal* value, std::string_view source) {
        return value == nullptr ? std::nullopt
                                : std::optional(escapeAndTruncate(value->span.getSubstring(source),
                                                                  maxChangeExcerptBytes));
    }

    // The last of several members with one name applies, as in Literal::findMember().
    void compareMembers(const Literal& oldObject, const Literal& newObject) {
        std::map<std::string_view, std::pair<const Literal*, const Literal*>> members;
        for (std::size_t i = 0; i < oldObject.items.size(); i += 2) {
            members[oldObject.items[i].text].first = &oldObject.items[i + 1];
        }
        for (std::size_t i = 0; i < newObject.items.size(); i += 2) {
            members[newObject.items[i].text].second = &newObject.items[i + 1];
        }
        for (const auto& [name, values] : members) {
            compareChildren((m_path.empty() ? "" : ".") + (name.empty() ? "\"\"" : escapeAndTruncate(name)),
                            values.first, values.second);
        }
    }

    void compareChildren(const std::string& pathSuffix, const Literal* oldValue, const Literal* newValue) {
        m_path += pathSuffix;
        compareValues(oldValue, newValue);
        m_path.resize(m_path.size() - pathSuffix.size());
    }

    std::string_view m_oldSource;
    std::string_view m_newSource;
    std::size_t m_maxChangeCount;
    std::string m_path;
    PayloadChanges m_result;
};

// The excerpt starts shortly before `differenceOffset`, so that a late difference is visible.
std::optional<std::string> formatPayloadExcerpt(const Message& message, std::size_t differenceOffset) {
    constexpr std::size_t contextBytes = 12;
    if (message.payloadKind == PayloadKind::None) {
        return std::nullopt;
    }
    const std::string_view payload = message.payload;
    const std::size_t begin = differenceOffset > 2 * contextBytes
                                  ? findCharacterStart(payload, differenceOffset - contextBytes)
                                  : 0;
    const std::string prefix = begin > 0 ? "…" : "";
    return message.payloadKind == PayloadKind::Binary
               ? "hex " + prefix +
                     escapeAndTruncate(toHex(payload.substr(begin, maxChangeExcerptBytes)),
                                       maxChangeExcerptBytes)
               : prefix + escapeAndTruncate(payload.substr(begin), maxChangeExcerptBytes);
}

} // namespace

std::optional<std::size_t> findPreviousRowWithKey(const Store& store, std::size_t firstRow, std::size_t row) {
    const Store::RowLocation location = store.locateRow(row);
    const ColumnPtr ownKeys = store.getParts()[location.partIndex].block->getKeyColumn();
    const ValueView key = ownKeys->at(location.row);
    if (key.getKind() != Kind::String) {
        return std::nullopt;
    }
    for (std::size_t partIndex = location.partIndex + 1; partIndex-- > 0;) {
        const Store::Part& part = store.getParts()[partIndex];
        const ColumnPtr keys = part.block->getKeyColumn();
        std::uint32_t code = 0;
        while (code < keys->values.size() && keys->values[code].getPackedBytes() != key.getPackedBytes()) {
            ++code;
        }
        const std::size_t endRow = std::min(row, part.firstRow + part.block->size());
        for (std::size_t candidate = code < keys->values.size() ? endRow : 0;
             candidate > std::max(firstRow, part.firstRow); --candidate) {
            if (keys->codes[candidate - 1 - part.firstRow] == code) {
                return candidate - 1;
            }
        }
        if (part.firstRow <= firstRow) {
            break;
        }
    }
    return std::nullopt;
}

PayloadChanges comparePayloads(const Message& oldMessage, const Message& newMessage,
                               std::size_t maxChangeCount) {
    if (oldMessage.payload == newMessage.payload) {
        return {};
    }
    if (oldMessage.payloadKind == PayloadKind::Json && newMessage.payloadKind == PayloadKind::Json) {
        const auto oldValue = readLiteral(oldMessage.payload, Syntax::Json);
        const auto newValue = readLiteral(newMessage.payload, Syntax::Json);
        if (oldValue && newValue) {
            JsonComparison comparison(oldMessage.payload, newMessage.payload, maxChangeCount);
            comparison.compareValues(&*oldValue, &*newValue);
            return comparison.releaseResult();
        }
    }
    const auto differenceOffset = static_cast<std::size_t>(
        std::ranges::mismatch(oldMessage.payload, newMessage.payload).in1 - oldMessage.payload.begin());
    return {{{"", formatPayloadExcerpt(oldMessage, differenceOffset),
              formatPayloadExcerpt(newMessage, differenceOffset)}}};
}

} // namespace matchbench
