#include "core/messages/block_builder.h"

#include "core/jobs/thread_local_storage.h"
#include "core/messages/key_template.h"
#include "core/text/limits.h"
#include "core/text/strings.h"

#include <algorithm>
#include <format>

namespace matchbench {

Record& getThreadLocalRecord() {
    return getThreadLocal<Record>();
}

std::string formatSizeLimitError() {
    return std::format("The message is larger than the limit of {} MiB.",
                       limits::maxMessageBytes / limits::mebibyte);
}

BlockBuilder::BlockBuilder(QByteArray bytes, std::shared_ptr<const Reader> reader,
                           const BlockOptions& options)
    : m_options(options), m_fields(options.fields), m_columns(options.fields.size()) {
    m_block->m_bytes = std::move(bytes);
    m_block->m_reader = std::move(reader);
    m_lineScanPosition = getText().data();
    if (options.recordShapes) {
        m_shapes.emplace();
    }
}

std::size_t BlockBuilder::readMessages(std::size_t offset, bool atEnd) {
    const std::string_view input = getText();
    while (offset < input.size()) {
        const std::size_t nextOffset = m_block->m_reader->readNext(input, offset, atEnd, *this);
        if (nextOffset == offset) {
            break;
        }
        offset = nextOffset;
    }
    return offset;
}

std::uint32_t BlockBuilder::countLineBreaksBefore(const char* position) {
    const std::string_view unscannedText(m_lineScanPosition,
                                         static_cast<std::size_t>(position - m_lineScanPosition));
    for (std::size_t offset = unscannedText.find('\n'); offset != notFound;
         offset = unscannedText.find('\n', offset + 1)) {
        ++m_block->m_lineBreakCount;
    }
    m_lineScanPosition = position;
    return static_cast<std::uint32_t>(m_block->m_lineBreakCount);
}

void BlockBuilder::decodeMessage(std::string_view source) {
    m_record.reset(getText());
    if (source.size() > limits::maxMessageBytes) {
        m_record.setError(ParseErrorScope::WholeMessage, formatSizeLimitError());
    } else {
        m_block->m_reader->decode(source, m_record);
    }
}

void BlockBuilder::addMessage(std::string_view source) {
    decodeMessage(source);
    commitRow(source);
}

bool BlockBuilder::addIfWellFormed(std::string_view source) {
    decodeMessage(source);
    if (m_record.errorScope != ParseErrorScope::None) {
        return false;
    }
    commitRow(source);
    return true;
}

// Advances m_lineScanPosition past `line`, which avoids scanning it for line breaks again.
bool BlockBuilder::addIfWellFormed(const Line& line) {
    if (!addIfWellFormed(line.text)) {
        return false;
    }
    m_lineScanPosition = getText().data() + line.nextOffset;
    m_block->m_lineBreakCount += line.isTerminated ? 1 : 0;
    return true;
}

void BlockBuilder::addMalformedMessage(std::string_view source, std::string errorMessage) {
    m_record.setError(ParseErrorScope::WholeMessage, std::move(errorMessage));
    commitRow(source);
}

void BlockBuilder::addWarning(std::string_view source, std::string_view warningText) {
    const auto existing = std::ranges::find(m_block->m_warnings, warningText, &ReaderWarning::text);
    if (existing != m_block->m_warnings.end()) {
        ++existing->count;
        return;
    }
    m_block->m_warnings.push_back(
        {std::string(warningText), 1 + std::size_t{countLineBreaksBefore(std::to_address(source.begin()))}});
}

void BlockBuilder::commitRow(std::string_view source) {
    Block& block = *m_block;
    if (m_record.errorScope != ParseErrorScope::None) {
        block.m_malformedRows.push_back(
            {static_cast<std::uint32_t>(block.size()), m_record.errorScope, m_record.errorMessage});
    }
    if (!m_record.warning.empty()) {
        addWarning(source, m_record.warning);
    }
    if (m_record.isAmbiguous) {
        block.m_ambiguousRows.push_back(static_cast<std::uint32_t>(block.size()));
    }
    if (m_record.omittedPart != OmittedPart::None) {
        block.m_omittedParts.resize(block.size());
        block.m_omittedParts.push_back(m_record.omittedPart);
        block.m_hasKeyTemplates = block.m_hasKeyTemplates || (m_record.key && isKeyTemplate(*m_record.key));
    }
    block.m_hasTimestamps = block.m_hasTimestamps || m_record.hasTimestamp();
    block.m_rows.push_back({static_cast<std::uint32_t>(source.data() - getText().data()),
                            static_cast<std::uint32_t>(source.size()),
                            countLineBreaksBefore(std::to_address(source.begin()))});
    m_record.extractFields(m_fields, m_values);
    for (std::size_t i = 0; i < m_columns.size(); ++i) {
        m_columns[i].addValue(m_values[i]);
    }
    if (m_shapes) {
        m_shapes->addValue(m_record.computeShape());
        constexpr std::size_t minShapeBudgetBytes = 65536;
        if (m_shapes->getValues().getMemoryUsage() > minShapeBudgetBytes + getText().size() / 8) {
            m_shapes.reset();
        }
    }
}

std::shared_ptr<Block> BlockBuilder::buildAlternativeBlock() const {
    BlockBuilder builder(m_block->m_bytes, m_block->m_reader->getAlternativeReader(), m_options);
    for (const std::uint32_t row : m_block->m_ambiguousRows) {
        builder.addMessage(m_block->getSource(row));
    }
    return builder.build(getText().size());
}

std::shared_ptr<Block> BlockBuilder::build(std::size_t consumedBytes) {
    Block& block = *m_block;
    countLineBreaksBefore(getText().data() + consumedBytes);
    if (consumedBytes < getText().size()) {
        block.m_bytes = QByteArrayView(getText().substr(0, consumedBytes)).toByteArray();
    }
    block.m_rows.shrink_to_fit();
    block.m_omittedParts.resize(block.m_omittedParts.empty() ? 0 : block.size());
    if (!block.m_ambiguousRows.empty()) {
        block.m_alternativeBlock = buildAlternativeBlock();
    }
    for (std::size_t i = 0; i < m_columns.size(); ++i) {
        block.m_cache.push_back(
            {m_options.fields[i], std::make_shared<const Column>(m_columns[i].build()), true});
    }
    if (m_shapes) {
        block.m_shapes = m_shapes->build();
    }
    return std::move(m_block);
}

} // namespace matchbench
