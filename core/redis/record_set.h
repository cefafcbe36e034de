// A script's reply as typed records. Immutable and thread-safe.
#pragma once

#include "core/redis/query.h"
#include "core/redis/reply.h"
#include "core/text/json_writer.h"

#include <memory>

namespace matchbench {

class RecordSet {
public:
    RecordSet(const Query& query, ScriptResult scriptResult);

    const ScriptResult& getScriptResult() const { return *m_scriptResult; }
    std::span<const Placeholder> getFields() const { return m_fields; }
    // Empty if the query succeeded. The records remain available if the only errors are type errors.
    const std::string& getError() const { return m_error; }
    // Lossy conversions from Lua to the reply, and a field order that differs from the placeholders.
    std::span<const std::string> getWarnings() const { return m_warnings; }

    // A script without placeholders has no records, and any reply but an error is a success.
    bool isPlainScript() const { return m_fields.empty(); }
    std::size_t size() const { return isPlainScript() ? 0 : m_cells.size() / m_fields.size(); }
    std::string_view getCellBytes(std::size_t recordIndex, std::size_t fieldIndex) const {
        return m_cells[recordIndex * m_fields.size() + fieldIndex];
    }
    // Empty if the cell is valid for its field type.
    std::string_view getTypeError(std::size_t recordIndex, std::size_t fieldIndex) const {
        return validateFieldValue(getCellBytes(recordIndex, fieldIndex), m_fields[fieldIndex].type);
    }
    // Returns BYTE_ARRAY cells in hexadecimal, and all others unchanged.
    std::string formatCell(std::size_t recordIndex, std::size_t fieldIndex) const;

    // These three functions require an empty getError().
    JsonObject makeRecordJson(std::size_t recordIndex) const;
    std::string toJsonLines() const;
    std::string toCsv() const;

private:
    std::string validateReplyStructure(ValueView reply) const;
    std::string bindFields(ValueView reply);
    std::string validateValues() const;

    std::shared_ptr<const ScriptResult> m_scriptResult; // The cells point into its reply.
    std::vector<Placeholder> m_fields;
    std::vector<std::string_view> m_cells;
    std::string m_error;
    std::vector<std::string> m_warnings;
};

} // namespace matchbench
