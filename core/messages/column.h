// A dictionary-encoded column: the distinct values of one field, and a code per row. A predicate is evaluated
// once per distinct value. A built Column is immutable and thread-safe.
#pragma once

#include "core/text/value.h"

#include <tsl/robin_set.h>

#include <array>
#include <memory>

namespace matchbench {

// Packed values, indexed by codes that start at 0.
class ValueList {
public:
    std::uint32_t size() const { return static_cast<std::uint32_t>(m_endOffsets.size() - 1); }
    ValueView operator[](std::uint32_t code) const {
        return ValueView({m_bytes.data() + m_endOffsets[code], m_endOffsets[code + 1] - m_endOffsets[code]});
    }
    void append(std::string_view packed);
    void shrinkToFit();
    std::size_t getMemoryUsage() const { return m_bytes.size() + m_endOffsets.size() * sizeof(std::size_t); }

private:
    std::string m_bytes;
    std::vector<std::size_t> m_endOffsets{0};
};

// Assigns the same code to equal packed values. intern() is not thread-safe.
class ValueInterner {
public:
    static constexpr std::uint32_t invalidCode = UINT32_MAX;

    std::uint32_t intern(std::string_view packed);
    // Returns the code of each of `lookupValues`, or `invalidCode` if it has not been interned.
    std::vector<std::uint32_t> findCodes(const ValueList& lookupValues) const;
    const ValueList& getValues() const { return m_values; }
    ValueList releaseValues() { return std::move(m_values); }

private:
    struct Entry {
        std::uint32_t code;
        std::uint32_t hash;
    };
    struct LookupKey {
        std::string_view packed;
        const ValueList* values;
        std::uint32_t hash;
    };
    struct Hash {
        std::size_t operator()(const Entry& entry) const { return entry.hash; }
        std::size_t operator()(const LookupKey& lookupKey) const { return lookupKey.hash; }
    };
    struct Equal {
        using is_transparent = void;
        bool operator()(const Entry& left, const Entry& right) const { return left.code == right.code; }
        bool operator()(const Entry& entry, const LookupKey& lookupKey) const;
    };

    ValueList m_values;
    tsl::robin_set<Entry, Hash, Equal> m_entries;
};

struct Column {
    ValueList values;
    std::vector<std::uint32_t> codes;
    std::vector<std::uint32_t> rowCountByCode;

    ValueView at(std::size_t row) const { return values[codes[row]]; }
    std::size_t getMemoryUsage() const {
        return values.getMemoryUsage() + (codes.size() + rowCountByCode.size()) * sizeof(std::uint32_t);
    }
};

using ColumnPtr = std::shared_ptr<const Column>;

class ColumnBuilder {
public:
    explicit ColumnBuilder(std::size_t expectedRowCount = 0) {
        m_codes.reserve(expectedRowCount);
        m_codeByKind.fill(ValueInterner::invalidCode);
    }

    void addValue(std::string_view packed) {
        // Fast path: a value without content, such as the frequent Kind::Missing, needs no hash lookup.
        std::uint32_t uncachedCode = ValueInterner::invalidCode;
        std::uint32_t& code =
            packed.size() == 1 ? m_codeByKind[static_cast<unsigned char>(packed[0])] : uncachedCode;
        if (code == ValueInterner::invalidCode) {
            code = m_interner.intern(packed);
        }
        m_codes.push_back(code);
    }
    const ValueList& getValues() const { return m_interner.getValues(); }
    Column build();

private:
    ValueInterner m_interner;
    std::vector<std::uint32_t> m_codes;
    std::array<std::uint32_t, kindCount> m_codeByKind{};
};

} // namespace matchbench
