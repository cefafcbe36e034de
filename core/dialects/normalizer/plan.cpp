#include "core/dialects/normalizer/plan.h"

#include "core/dialects/normalizer/filter.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <algorithm>
#include <format>
#include <map>
#include <numeric>
#include <set>

namespace matchbench::normalizer {
namespace {

class PlanParser {
public:
    Plan parse(const Literal& root) {
        checkMembers(root, {"inputs", "streams"});
        readInputs(root);
        const Literal* streams = requireMember(root, "streams", Kind::Object);
        for (std::size_t i = 0; streams != nullptr && i < streams->items.size(); i += 2) {
            readStream(streams->items[i], streams->items[i + 1]);
        }
        for (auto& [formatterIndex, step] : m_nestedFilters) {
            step.formatterIndex = formatterIndex;
            m_plan.steps[formatterIndex].nestedFilterIndices.push_back(m_plan.steps.size());
            m_plan.steps.push_back(std::move(step));
        }
        connectPlanSteps(m_plan, m_streamNames);
        for (const auto& [name, span] : m_referencedStreams) {
            if (streams != nullptr && !m_definedStreams.contains(name)) {
                m_plan.diagnostics.push_back(makeWarning(
                    "unknown-stream", span, std::format("No stream is called {}.", quoteExcerpt(name))));
            }
        }
        return std::move(m_plan);
    }

private:
    void addError(Span span, std::string message) {
        m_plan.diagnostics.push_back(makeError("bad-plan", {span.begin, span.begin + 1}, std::move(message)));
    }

    static const Literal* findNonNullMember(const Literal& object, std::string_view name) {
        const Literal* value = object.findMember(name);
        return value != nullptr && value->kind != Kind::Null ? value : nullptr;
    }

    const Literal* requireMember(const Literal& object, std::string_view name, Kind kind) {
        const Literal* value = findNonNullMember(object, name);
        if (value == nullptr || value->kind != kind) {
            addError(value != nullptr ? value->span : object.span,
                     std::format("\"{}\" is required and must be {}.", name, describeKind(kind)));
            return nullptr;
        }
        return value;
    }

    void checkMembers(const Literal& object, std::initializer_list<std::string_view> knownNames) {
        for (std::size_t i = 0; object.kind == Kind::Object && i < object.items.size(); i += 2) {
            if (!std::ranges::contains(knownNames, object.items[i].text)) {
                addError(object.items[i].span, std::format("The engine does not know the member {} here.",
                                                           quoteExcerpt(object.items[i].text)));
            }
        }
    }

    void readInputs(const Literal& root) {
        const Literal* inputs = requireMember(root, "inputs", Kind::Object);
        for (std::size_t i = 1; inputs != nullptr && i < inputs->items.size(); i += 2) {
            if (inputs->items[i].kind != Kind::Array) {
                addError(inputs->items[i].span,
                         std::format("The input topic {} needs a list of stream names.",
                                     quoteExcerpt(inputs->items[i - 1].text)));
                continue;
            }
            for (const Literal& name : inputs->items[i].items) {
                m_plan.inputs.push_back({inputs->items[i - 1].text, name.text});
                m_referencedStreams.emplace(name.text, name.span);
            }
        }
    }

    static PlanStep makeFunctionStep(const std::string& stream, const Literal& function) {
        const Literal* className = function.findMember("className");
        const std::string fullName = className != nullptr ? className->text : "";
        const bool rewritesMessages =
            parseFilterClass(fullName) == FilterClass::Mapper || isUserDefinedClass(fullName);
        const std::string name = getFilterName(function);
        return {rewritesMessages ? PlanStep::Kind::Mapper : PlanStep::Kind::Filter,
                stream,
                name.empty() ? fullName.substr(fullName.rfind('.') + 1) : name,
                rewritesMessages ? std::nullopt : std::optional(function.span),
                name,
                function.span};
    }

    void readFunction(const std::string& stream, const Literal& function) {
        m_plan.steps.push_back(makeFunctionStep(stream, function));
        if (m_plan.steps.back().kind != PlanStep::Kind::Mapper) {
            return;
        }
        checkMembers(function, {"name", "className", "properties", "stores"});
        const Literal* properties = findNonNullMember(function, "properties") != nullptr
                                        ? requireMember(function, "properties", Kind::Object)
                                        : nullptr;
        const Literal* filters = properties != nullptr ? properties->findMember("filters") : nullptr;
        if (filters == nullptr || filters->kind != Kind::Array ||
            function.findMember("className")->text != std::string(packagePrefix) + "FormatterFlatMapper") {
            return;
        }
        for (const Literal& filter : filters->items) {
            if (PlanStep step = makeFunctionStep(stream, filter); step.filterSpan) {
                m_nestedFilters.emplace_back(m_plan.steps.size() - 1, std::move(step));
            }
        }
    }

    void readStream(const Literal& name, const Literal& stream) {
        checkMembers(stream, {"funcs", "sinks"});
        if (!m_referencedStreams.contains(name.text)) {
            addError(
                name.span,
                std::format(
                    "The stream {} must be named in \"inputs\", or by a stream sink earlier in the file.",
                    quoteExcerpt(name.text)));
        }
        if (!m_definedStreams.insert(name.text).second) {
            addError(name.span,
                     std::format(
                         "The stream {} is defined twice, so the engine would discard the first definition.",
                         quoteExcerpt(name.text)));
        }
        m_streamNames.push_back(name.text);
        if (const Literal* funcs = findNonNullMember(stream, "funcs") != nullptr
                                       ? requireMember(stream, "funcs", Kind::Array)
                                       : nullptr) {
            for (const Literal& function : funcs->items) {
                readFunction(name.text, function);
            }
        }
        if (const Literal* sinks = requireMember(stream, "sinks", Kind::Array)) {
            for (const Literal& sink : sinks->items) {
                readSink(name.text, sink);
            }
        }
    }

    void readSink(const std::string& stream, const Literal& sink) {
        checkMembers(sink, {"topic", "type", "partitionBy", "filter"});
        const Literal* topic = requireMember(sink, "topic", Kind::String);
        const Literal* type = findNonNullMember(sink, "type");
        PlanStep step{PlanStep::Kind::Sink,
                      stream,
                      topic != nullptr ? topic->text : "",
                      std::nullopt,
                      {},
                      sink.span,
                      PlanStep::SinkType::Kafka};
        if (type != nullptr && type->text == "stream") {
            step.sinkType = PlanStep::SinkType::Stream;
            m_referencedStreams.emplace(step.name, (topic != nullptr ? *topic : sink).span);
        } else if (type != nullptr && type->text != "kafka") {
            step.sinkType = PlanStep::SinkType::Unsupported;
            m_plan.diagnostics.push_back(
                makeWarning("unknown-sink-type", type->span,
                            "A sink of any type but \"kafka\" or \"stream\" silently delivers nothing."));
        }
        if (const Literal* partitionBy = findNonNullMember(sink, "partitionBy");
            partitionBy != nullptr && partitionBy->text != keyDimension) {
            step.partitionDimension = partitionBy->text;
        }
        if (const Literal* filter = findNonNullMember(sink, "filter")) {
            const PlanStep filterStep = makeFunctionStep(stream, *filter);
            step.filterSpan = filterStep.filterSpan;
            step.filterName = filterStep.filterName;
            if (const Literal* properties = findNonNullMember(*filter, "properties");
                properties == nullptr || properties->items.empty()) {
                addError(filter->span, "A sink's filter needs properties.");
            }
        }
        m_plan.steps.push_back(std::move(step));
    }

    Plan m_plan;
    std::vector<std::pair<std::size_t, PlanStep>> m_nestedFilters; // With the index of the formatter's step.
    std::vector<std::string> m_streamNames;
    std::map<std::string, Span> m_referencedStreams;
    std::set<std::string> m_definedStreams;
};

} // namespace

std::vector<std::size_t> Plan::getStepIndicesInFileOrder() const {
    std::vector<std::size_t> indices(steps.size());
    std::iota(indices.begin(), indices.end(), 0);
    std::ranges::sort(indices, {}, [&](std::size_t index) { return steps[index].span.begin; });
    return indices;
}

std::string_view getStepKindName(PlanStep::Kind kind) {
    switch (kind) {
    case PlanStep::Kind::Filter: return "filter";
    case PlanStep::Kind::Mapper: return "mapper";
    case PlanStep::Kind::Sink: break;
    }
    return "sink";
}

bool isPlan(std::string_view text) {
    const auto root = readLiteral(text, Syntax::Json, 1);
    return root && root->findMember("streams") != nullptr && root->findMember("className") == nullptr;
}

Plan parsePlan(std::string_view text) {
    const auto root = readLiteral(text, Syntax::Json);
    return root ? PlanParser().parse(*root) : Plan{.diagnostics = {root.error()}};
}

} // namespace matchbench::normalizer
