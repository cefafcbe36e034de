#include "core/plan/filter_inputs.h"

#include "core/messages/block_builder.h"
#include "core/messages/format.h"
#include "core/plan/plan_results.h"

namespace matchbench::normalizer {
namespace {

// The JSON envelopes of the records that come from one block.
struct EnvelopeBatch {
    struct Envelope {
        Span span;
        std::size_t row;
        std::string unknownReason;
    };
    QByteArray text;
    std::vector<Envelope> envelopes;
};

std::string describeUnknownInput(const MessageResult& result, const TraceEntry& entry) {
    if (!entry.input) {
        return "The record that reaches this filter is unknown. " + result.reason;
    }
    if (entry.reason.empty() || entry.verdict == Verdict::Error) {
        return "";
    }
    if (entry.verdict == Verdict::Unknown) {
        return entry.reason;
    }
    return (entry.verdict == Verdict::Match ? "It passes in the plan. " : "It is dropped in the plan. ") +
           entry.reason;
}

} // namespace

bool receivesInputMessages(const Plan& graph, std::size_t stepIndex) {
    return graph.inputs.size() == 1 && !graph.attachmentOrder.empty() &&
           graph.attachmentOrder.front() == stepIndex && !graph.steps[stepIndex].partitionDimension;
}

FilterInputs collectFilterInputs(const CompiledPlanPtr& plan, std::size_t stepIndex, const Store& messages,
                                 const std::stop_token& stopToken,
                                 const std::optional<std::string>& inputTopic) {
    std::vector<EnvelopeBatch> batches(messages.getParts().size());
    runPlan(plan, messages, {.inputTopic = inputTopic, .tracedStepIndex = stepIndex}, stopToken,
            [&](std::size_t partIndex, std::size_t row, const MessageResult& result) {
                const Block& block = *messages.getParts()[partIndex].block;
                EnvelopeBatch& batch = batches[partIndex];
                for (const TraceEntry& entry : result.trace) {
                    Message message = entry.input ? entry.getFilterInput() : block.getMessage(row);
                    message.time = block.hasTimestamps() ? block.getMessage(row).time : "";
                    const std::string line = message.toJsonLine();
                    const auto begin = static_cast<std::size_t>(batch.text.size());
                    batch.text.append(QByteArrayView(line)).append('\n');
                    batch.envelopes.push_back(
                        {{begin, begin + line.size()}, row, describeUnknownInput(result, entry)});
                }
            });
    const auto reader =
        detectFormat(Message::withJson("key", "{}").toJsonLine() + '\n', {"json"}).value().reader;
    const BlockOptions options = BlockOptions::makeForStore();
    std::vector<BlockPtr> blocks(batches.size());
    parallelFor(batches.size(), stopToken, [&](std::size_t partIndex, std::size_t) {
        BlockBuilder builder(batches[partIndex].text, reader, options);
        for (const auto& [span, row, unknownReason] : batches[partIndex].envelopes) {
            const std::string_view source = span.getSubstring(builder.getText());
            unknownReason.empty() ? builder.addMessage(source)
                                  : builder.addMalformedMessage(source, unknownReason);
        }
        blocks[partIndex] = builder.build(builder.getText().size());
    });
    FilterInputs inputs;
    for (std::size_t partIndex = 0; partIndex < blocks.size() && !stopToken.stop_requested(); ++partIndex) {
        if (blocks[partIndex]->size() > 0) {
            inputs.store.append(blocks[partIndex]);
        }
        for (const EnvelopeBatch::Envelope& envelope : batches[partIndex].envelopes) {
            inputs.sourceRows.push_back(messages.getParts()[partIndex].firstRow + envelope.row);
        }
    }
    return inputs;
}

} // namespace matchbench::normalizer
