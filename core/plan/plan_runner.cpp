#include "core/plan/plan_runner.h"

#include "core/messages/block_builder.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <utility>

namespace matchbench::normalizer {
namespace {

constexpr std::size_t maxDeliveryCount = 1'000'000;
constexpr std::size_t maxTraceEntryCount = 10'000;

PlanRecord serializeRecord(const JavaRecord& record) {
    return {std::optional<std::string>(record.key),
            record.payload != nullptr ? formatJavaJson(record.payload->toValue()).value_or("") : ""};
}

void countVerdict(VerdictCounts& counts, Verdict verdict, std::size_t matchCount = 1) {
    switch (verdict) {
    case Verdict::Match: counts.matchCount += matchCount; break;
    case Verdict::NoMatch: ++counts.noMatchCount; break;
    case Verdict::Error: ++counts.errorCount; break;
    case Verdict::Unknown: ++counts.unknownCount; break;
    }
}

// Explains why the verdict of `filter` on `payload` differs from that on its JSON.
std::string describeHiddenDifference(const Condition& filter, JavaContainer* payload) {
    std::string reason = "The record has a non-finite Double or a null member name, which JSON cannot show.";
    filter.forEachPredicate([&](const Condition& leaf) {
        const Path& path = leaf.predicate.field.path;
        if (payload != nullptr && !path.empty() && std::holds_alternative<OneOf>(leaf.predicate.operation) &&
            containsSmallLong(payload->getMember(path[0]))) {
            reason = std::format(
                "A mapper made {} a Long, and in Java a Long never equals the Integer that a plan's "
                "number is. Use NumberComparingFilter, or filter before that mapper.",
                quoteExcerpt(path[0]));
        }
    });
    return reason;
}

} // namespace

PlanCounts& PlanCounts::operator+=(const PlanCounts& other) {
    for (std::size_t i = 0; i < byStep.size(); ++i) {
        byStep[i] += other.byStep[i];
    }
    for (std::size_t i = 0; i < byInput.size(); ++i) {
        byInput[i] += other.byInput[i];
    }
    messages += other.messages;
    return *this;
}

PlanRunner::PlanRunner(CompiledPlanPtr plan, RunOptions options)
    : m_plan(std::move(plan)), m_options(std::move(options)), m_mappers(m_plan->steps.size()),
      m_counts(m_plan->graph) {
    for (std::size_t stepIndex = 0; stepIndex < m_mappers.size(); ++stepIndex) {
        if (const std::string& reason = m_plan->steps[stepIndex].unknownReason; !reason.empty()) {
            m_mappers[stepIndex] = {.editsInput =
                                        m_plan->graph.steps[stepIndex].kind == PlanStep::Kind::Mapper,
                                    .unknownReason = reason};
        } else if (m_plan->graph.steps[stepIndex].kind == PlanStep::Kind::Mapper) {
            addMapper(stepIndex);
        }
    }
}

void PlanRunner::addMapper(std::size_t stepIndex) {
    const Literal& function = *m_plan->steps[stepIndex].function;
    const auto compileNestedFilter = [&](const Literal& filter) -> std::function<bool(const JavaRecord&)> {
        for (const std::size_t nestedIndex : m_plan->graph.steps[stepIndex].nestedFilterIndices) {
            if (m_plan->steps[nestedIndex].function != &filter) {
                continue;
            }
            if (m_plan->steps[nestedIndex].isSkipped) {
                return nullptr;
            }
            return [this, nestedIndex](const JavaRecord& record) {
                return applyFilter(nestedIndex, record) == Verdict::Match;
            };
        }
        throw PlanLoadError{filter.findMember("className")->span,
                            "An element of \"filters\" must be a filter, not a mapper."};
    };
    const Literal* properties = function.findMember("properties");
    const Literal noProperties{Kind::Object, function.span};
    m_mappers[stepIndex] = makeMapper(
        m_plan->steps[stepIndex].className,
        {function, Properties(properties != nullptr ? *properties : noProperties, true), m_messageHeap,
         m_constantHeap, m_counterStore, compileNestedFilter, m_hasContainerConstant});
}

bool PlanRunner::hasState() const {
    // A mapper can remove members from a constant that another one put into the payload.
    return std::ranges::any_of(m_mappers, [&](const Mapper& mapper) {
        return mapper.invalidateState || (mapper.editsInnerObjects && m_hasContainerConstant);
    });
}

PlanCounts PlanRunner::takeCounts() {
    return std::exchange(m_counts, PlanCounts(m_plan->graph));
}

JavaRecord PlanRunner::copyRecord(const PlanRecord& record) {
    const JavaValue payload = m_messageHeap.copyValue(toMessage(record).getPayloadValue());
    return {record.key.transform([&](const std::string& key) { return m_messageHeap.copyText(key); }),
            payload.getKind() == Kind::Object ? payload.container : nullptr};
}

const MessageResult& PlanRunner::runMessage(const Message& message) {
    m_messageHeap.reset();
    if (message.errorScope != ParseErrorScope::None || message.alternative) {
        runRecord(std::nullopt);
        m_result.verdict = Verdict::Unknown;
        m_result.reason = message.errorMessage.empty() ? "The capture does not determine the message's key."
                                                       : message.errorMessage;
    } else {
        runRecord(copyRecord(toPlanRecord(message)));
    }
    return m_result;
}

const MessageResult& PlanRunner::runRow(const Block& block, std::size_t row) {
    if (std::ranges::binary_search(block.getMalformedRows(), row, {}, &MalformedRow::row)) {
        return runMessage(block.getMessage(row));
    }
    Record& record = getThreadLocalRecord();
    record.reset(block.getBytes());
    block.getReader()->decode(block.getSource(row), record);
    if (record.getPayloadKind() != PayloadKind::Json || record.isAmbiguous) {
        return runMessage(block.getMessage(row));
    }
    record.extractFields(m_payloadTree, m_extractedValues);
    m_messageHeap.reset();
    const JavaValue payload = m_messageHeap.wrapValue(ValueView(m_extractedValues[0]));
    runRecord(JavaRecord{record.key, payload.getKind() == Kind::Object ? payload.container : nullptr});
    return m_result;
}

void PlanRunner::runRecord(const std::optional<JavaRecord>& record) {
    m_result.verdict = Verdict::NoMatch;
    m_result.reason.clear();
    m_result.stepVerdicts.assign(m_mappers.size(), Verdict::NoMatch);
    m_result.records.clear();
    m_result.trace.clear();
    m_result.isTraceTruncated = false;
    const std::vector<PlanInput>& inputs = m_plan->graph.inputs;
    std::optional<JavaRecord> topicRecord = record;
    std::size_t deliveryCount = 0;
    for (std::size_t i = 0; i < inputs.size() && m_result.verdict != Verdict::Error; ++i) {
        if (m_options.inputTopic && inputs[i].topic != *m_options.inputTopic) {
            continue;
        }
        // The streams of one topic share the payload, but each topic deserializes its own.
        if (record && record->payload != nullptr && i > 0 && inputs[i].topic != inputs[i - 1].topic) {
            topicRecord->payload = m_messageHeap.wrapValue(record->payload->toValue().view).container;
        }
        const bool isDropped =
            record && inputs[i].dropsEmptyMessages && !record->key && record->payload == nullptr;
        countVerdict(m_counts.byInput[i], record ? toVerdict(!isDropped) : Verdict::Unknown);
        if (!isDropped) {
            scheduleOutputs(inputs[i].successorIndices, topicRecord, std::nullopt);
        }
        while (!m_pendingDeliveries.empty() && m_result.verdict != Verdict::Error &&
               deliveryCount <= maxDeliveryCount) {
            const Delivery delivery = m_pendingDeliveries.back();
            m_pendingDeliveries.pop_back();
            runDelivery(delivery);
            ++deliveryCount;
        }
        m_pendingDeliveries.clear();
    }
    if (deliveryCount > maxDeliveryCount) {
        m_result.verdict = Verdict::Unknown;
        m_result.reason =
            std::format("The message exceeds the limit of {} step executions.", maxDeliveryCount);
        std::ranges::replace(m_result.stepVerdicts, Verdict::NoMatch, Verdict::Unknown);
        for (const Mapper& mapper : m_mappers) {
            if (mapper.invalidateState) {
                mapper.invalidateState();
            }
        }
    }
    countVerdict(m_counts.messages, record ? m_result.verdict : Verdict::Unknown);
}

void PlanRunner::scheduleOutputs(std::span<const std::size_t> stepIndices,
                                 const std::optional<JavaRecord>& record,
                                 std::optional<std::size_t> parentEntryIndex) {
    for (const std::size_t stepIndex : stepIndices | std::views::reverse) {
        m_pendingDeliveries.push_back({stepIndex, record, parentEntryIndex});
    }
}

void PlanRunner::runDelivery(const Delivery& delivery) {
    const std::size_t stepIndex = delivery.stepIndex;
    const PlanStep& step = m_plan->graph.steps[stepIndex];
    const Mapper& mapper = m_mappers[stepIndex];
    const auto& suppliedOutputs = m_plan->steps[stepIndex].suppliedOutputs;
    JavaRecord record = delivery.record.value_or(JavaRecord());
    const bool isInputKnown = delivery.record && (record.payload == nullptr || !record.payload->isUnknown);
    // The formatter's own use of its filters depends on its generators, so they are counted separately.
    for (const std::size_t nestedIndex : step.nestedFilterIndices) {
        if (!isInputKnown || record.payload != nullptr) {
            runDelivery({nestedIndex, delivery.record, delivery.parentEntryIndex});
        }
    }

    std::optional<std::size_t> entryIndex;
    if (m_options.tracesAllSteps && m_result.trace.size() == maxTraceEntryCount) {
        m_result.isTraceTruncated = true;
    } else if ((m_options.tracesAllSteps && delivery.record) || m_options.tracedStepIndex == stepIndex) {
        entryIndex = m_result.trace.size();
        m_result.trace.push_back({stepIndex, delivery.parentEntryIndex,
                                  isInputKnown ? std::optional(serializeRecord(record)) : std::nullopt});
    }
    const auto supplied = isInputKnown && !suppliedOutputs.empty()
                              ? suppliedOutputs.find(computeRecordIdentity(serializeRecord(record)))
                              : suppliedOutputs.end();
    m_outputs.clear();
    m_reason.clear();
    Verdict verdict = Verdict::Unknown;
    if (isInputKnown) {
        verdict = applyStep(stepIndex, record);
    } else if (step.sinkType == PlanStep::SinkType::Unsupported) {
        verdict = Verdict::NoMatch;
    } else if (delivery.record) {
        m_reason = "A step with an unknown result in an earlier branch may have edited the shared payload.";
    }
    if (verdict == Verdict::Unknown) {
        // A supplied output does not tell what the step did to its input, which later branches share.
        if (mapper.editsInput && record.payload != nullptr) {
            record.payload->isUnknown = true;
        }
        if (!isInputKnown && mapper.invalidateState) {
            mapper.invalidateState();
        }
        m_outputs.clear();
        if (supplied != suppliedOutputs.end()) {
            for (const PlanRecord& output : supplied->second) {
                m_outputs.push_back(copyRecord(output));
            }
            verdict = toVerdict(!m_outputs.empty());
            if (entryIndex) {
                m_result.trace[*entryIndex].isSupplied = true;
            }
        }
    }
    recordVerdict(stepIndex, verdict, delivery.record.has_value());
    if (entryIndex) {
        completeTraceEntry(*entryIndex, verdict, record);
    }
    if (verdict == Verdict::Unknown) {
        scheduleOutputs(step.successorIndices, std::nullopt, entryIndex);
    } else if (verdict == Verdict::Match && step.sinkType != PlanStep::SinkType::Kafka) {
        for (const JavaRecord& output : m_outputs | std::views::reverse) {
            scheduleOutputs(step.successorIndices, output, entryIndex);
        }
    } else if (verdict == Verdict::Match && m_options.collectsRecords) {
        for (const JavaRecord& output : m_outputs) {
            m_result.records.push_back({stepIndex, serializeRecord(output)});
        }
    }
}

// Leaves the filter's input in `record`.
Verdict PlanRunner::applyStep(std::size_t stepIndex, JavaRecord& record) {
    const PlanStep& step = m_plan->graph.steps[stepIndex];
    const Mapper& mapper = m_mappers[stepIndex];
    try {
        if (step.kind == PlanStep::Kind::Sink && !record.key && record.payload == nullptr) {
            m_reason = "A sink drops a record with neither a key nor a payload.";
            return Verdict::NoMatch;
        }
        if (step.partitionDimension && record.payload != nullptr) {
            if (const JavaValue value = record.payload->getMember(*step.partitionDimension);
                !value.isNull()) {
                record.key = value.getKind() == Kind::String ? value.view.getText()
                                                             : m_messageHeap.copyText(formatJavaText(value));
            }
        }
        if (!mapper.unknownReason.empty()) {
            m_reason = mapper.unknownReason;
            return Verdict::Unknown;
        }
        if (mapper.mapRecord) {
            mapper.mapRecord(record, m_outputs);
        } else if (!m_plan->steps[stepIndex].filter || applyFilter(stepIndex, record) == Verdict::Match) {
            m_outputs.push_back(record);
        }
        if (step.sinkType == PlanStep::SinkType::Unsupported) {
            m_reason = R"(A sink of any type but "kafka" or "stream" delivers nothing.)";
            m_outputs.clear();
        }
        return toVerdict(!m_outputs.empty());
    } catch (EngineException& exception) {
        m_reason = std::move(exception.reason);
        return Verdict::Error;
    } catch (UnknownResult& unknown) {
        m_reason = std::move(unknown.reason);
        return Verdict::Unknown;
    }
}

// Returns Match or NoMatch.
Verdict PlanRunner::applyFilter(std::size_t stepIndex, const JavaRecord& record) {
    const Verdict verdict = evaluateFilter(*m_plan->steps[stepIndex].filter, record);
    if (verdict == Verdict::Error) {
        throw EngineException{
            "The filter compares a non-finite number, or lacks its list of values or dimensions."};
    }
    return verdict;
}

Verdict PlanRunner::evaluateFilter(const Condition& condition, const JavaRecord& record) {
    switch (condition.kind) {
    case Condition::Kind::Constant: return condition.constant;
    case Condition::Kind::Not: return negateVerdict(evaluateFilter(condition.children.front(), record));
    case Condition::Kind::Predicate: {
        const FieldPredicate& predicate = condition.predicate;
        const Field* otherField = predicate.getOtherField();
        return predicate.evaluate(getFieldValue(predicate.field, predicate, record, m_operandBuffers[0]),
                                  otherField != nullptr
                                      ? getFieldValue(*otherField, predicate, record, m_operandBuffers[1])
                                      : ValueView::makeEmpty(Kind::Missing));
    }
    case Condition::Kind::Group: break;
    }
    Verdict verdict = condition.logicalOperator.getIdentityVerdict();
    for (const Condition& child : condition.children) {
        if (!condition.logicalOperator.isFinal(verdict)) {
            verdict = condition.logicalOperator.fold(verdict, evaluateFilter(child, record));
        }
    }
    return verdict;
}

// Returns a packed value on which `predicate` gives the verdict that the engine gives on the Java object.
ValueView PlanRunner::getFieldValue(const Field& field, const FieldPredicate& predicate,
                                    const JavaRecord& record, std::string& buffer) {
    const auto packString = [&](std::string_view text) {
        return ValueView(buffer.assign(1, static_cast<char>(Kind::String)).append(text));
    };
    if (field.isKey) {
        return record.key ? packString(*record.key) : ValueView::makeEmpty(Kind::Missing);
    }
    if (field.path.empty()) {
        return ValueView::makeEmpty(record.payload != nullptr ? Kind::Object : Kind::Null);
    }
    const JavaValue* value = record.payload != nullptr ? record.payload->findMember(field.path[0]) : nullptr;
    if (value == nullptr) {
        return ValueView::makeEmpty(record.payload != nullptr ? Kind::Missing : Kind::Unreachable);
    }
    if (std::holds_alternative<OneOf>(predicate.operation)) {
        return packForEquality(*value, buffer);
    }
    if (std::holds_alternative<StartsWith>(predicate.operation) &&
        (value->container != nullptr || value->getKind() == Kind::Float)) {
        return packString(formatJavaText(*value));
    }
    if (value->getKind() == Kind::Float && std::isnan(value->view.toDouble())) {
        return m_messageHeap.makeDouble(HUGE_VAL).view; // A comparison throws on both.
    }
    return value->view;
}

void PlanRunner::recordVerdict(std::size_t stepIndex, Verdict verdict, bool isInputKnown) {
    countVerdict(m_counts.byStep[stepIndex], verdict, m_outputs.size());
    Verdict& stepVerdict = m_result.stepVerdicts[stepIndex];
    if (verdict != Verdict::NoMatch && (verdict != Verdict::Unknown || stepVerdict == Verdict::NoMatch)) {
        stepVerdict = verdict;
    }
    const PlanStep& step = m_plan->graph.steps[stepIndex];
    if (step.formatterIndex) {
        return;
    }
    if (verdict == Verdict::Error || (verdict == Verdict::Unknown && m_result.verdict != Verdict::Unknown)) {
        m_result.verdict = verdict;
        if (isInputKnown) {
            m_result.reason.assign(getStepKindName(step.kind))
                .append(" ")
                .append(escapeAndTruncate(step.name))
                .append(": ")
                .append(m_reason);
        }
    } else if (verdict == Verdict::Match && step.sinkType == PlanStep::SinkType::Kafka &&
               m_result.verdict == Verdict::NoMatch) {
        m_result.verdict = Verdict::Match;
    }
}

void PlanRunner::completeTraceEntry(std::size_t entryIndex, Verdict verdict, const JavaRecord& filterInput) {
    TraceEntry& entry = m_result.trace[entryIndex];
    entry.verdict = verdict;
    entry.reason = m_reason;
    entry.filterKey = filterInput.key;
    if (verdict == Verdict::Match) {
        std::ranges::transform(m_outputs, std::back_inserter(entry.outputs), serializeRecord);
    }
    const std::optional<Condition>& filter = m_plan->steps[entry.stepIndex].filter;
    if (!filter || !entry.input || !entry.reason.empty() || filterInput.payload == nullptr) {
        return;
    }
    const std::string& json = entry.input->payload;
    const bool jsonMayDiffer = json.empty() || json.contains("NaN") || json.contains("Infinity") ||
                               containsSmallLong(filterInput.payload->toValue());
    if (jsonMayDiffer &&
        evaluate(*filter, FieldValues(entry.filterKey, entry.getFilterInput().getPayloadValue())) !=
            verdict) {
        entry.reason = describeHiddenDifference(*filter, filterInput.payload);
    }
}

} // namespace matchbench::normalizer
