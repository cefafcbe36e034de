#include "core/messages/column.h"

#include "core/text/bytes.h"

namespace matchbench {

void ValueList::append(std::string_view packed) {
    m_bytes += packed;
    m_endOffsets.push_back(m_bytes.size());
}

void ValueList::shrinkToFit() {
    m_bytes.shrink_to_fit();
    m_endOffsets.shrink_to_fit();
}

inline bool ValueInterner::Equal::operator()(const Entry& entry, const LookupKey& lookupKey) const {
    return entry.hash == lookupKey.hash &&
           areBytesEqual((*lookupKey.values)[entry.code].getPackedBytes(), lookupKey.packed);
}

std::vector<std::uint32_t> ValueInterner::findCodes(const ValueList& lookupValues) const {
    // Hashing in a separate loop lets the CPU overlap the cache misses of several lookups.
    std::vector<std::uint32_t> codes(lookupValues.size());
    for (std::uint32_t i = 0; i < lookupValues.size(); ++i) {
        codes[i] = static_cast<std::uint32_t>(hashBytes(lookupValues[i].getPackedBytes()));
    }
    for (std::uint32_t i = 0; i < lookupValues.size(); ++i) {
        const auto iterator =
            m_entries.find(LookupKey{lookupValues[i].getPackedBytes(), &m_values, codes[i]});
        codes[i] = iterator != m_entries.end() ? iterator->code : invalidCode;
    }
    return codes;
}

std::uint32_t ValueInterner::intern(std::string_view packed) {
    const LookupKey lookupKey{packed, &m_values, static_cast<std::uint32_t>(hashBytes(packed))};
    if (const auto iterator = m_entries.find(lookupKey); iterator != m_entries.end()) {
        return iterator->code;
    }
    const std::uint32_t code = m_values.size();
    m_values.append(packed);
    m_entries.insert({code, lookupKey.hash});
    return code;
}

Column ColumnBuilder::build() {
    Column column{m_interner.releaseValues(), std::move(m_codes)};
    column.rowCountByCode.resize(column.values.size());
    for (const std::uint32_t code : column.codes) {
        ++column.rowCountByCode[code];
    }
    column.values.shrinkToFit();
    column.codes.shrink_to_fit();
    return column;
}

} // namespace matchbench
