// Connects the steps of a plan in the rounds of Normalizer 0.7.4's builder, which decide where a join
// arrives.
#include "core/dialects/normalizer/plan.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>
#include <utility>

namespace matchbench::normalizer {
namespace {

class TopologyBuilder {
public:
    TopologyBuilder(Plan& plan, const std::vector<std::string>& streamNames) : m_plan(plan) {
        for (std::size_t i = 0; i < streamNames.size(); ++i) {
            m_streams[streamNames[i]].fileIndex = i;
        }
        for (std::size_t i = 0; i < plan.steps.size(); ++i) {
            const PlanStep& step = plan.steps[i];
            StreamState& stream = m_streams[step.stream];
            if (!step.formatterIndex) {
                (step.kind == PlanStep::Kind::Sink ? stream.sinkIndices : stream.functionIndices)
                    .push_back(i);
            }
        }
    }

    void buildTopology() {
        for (PlanInput& input : m_plan.inputs) {
            StreamState& stream = m_streams[input.stream];
            input.dropsEmptyMessages = !stream.round;
            if (!stream.round) {
                createStream(stream);
            }
            stream.sources.push_back({&input.successorIndices, {}});
            m_edges.emplace(input.topic, input.stream);
        }
        for (; !m_createdStreams.empty(); ++m_round) {
            std::vector<StreamState*> streams = std::exchange(m_createdStreams, {});
            std::ranges::sort(streams, {}, &StreamState::fileIndex);
            for (StreamState* stream : streams) {
                for (const std::size_t stepIndex : stream->functionIndices) {
                    stream->sources = {attachStep(stepIndex, stream->sources)};
                }
                stream->hasAttachedFunctions = true;
            }
            for (StreamState* stream : streams) {
                for (const std::size_t stepIndex : stream->sinkIndices) {
                    attachSink(stepIndex, *stream);
                }
                stream->hasAttachedSinks = true;
            }
        }
    }

private:
    // An input or a step whose output the stream's next step receives.
    struct EdgeSource {
        std::vector<std::size_t>* successorIndices;
        UpstreamEffects effects;
    };
    struct StreamState {
        std::size_t fileIndex = 0;
        std::vector<std::size_t> functionIndices;
        std::vector<std::size_t> sinkIndices;
        std::vector<EdgeSource> sources;
        std::optional<int> round; // Of its creation, or of its last Kafka sink.
        bool hasAttachedFunctions = false;
        bool hasAttachedSinks = false;
    };

    void createStream(StreamState& stream) {
        stream.round = m_round;
        m_createdStreams.push_back(&stream);
    }

    EdgeSource attachStep(std::size_t stepIndex, const std::vector<EdgeSource>& sources) {
        PlanStep& step = m_plan.steps[stepIndex];
        step.upstream = sources.front().effects;
        for (const EdgeSource& source : sources) {
            source.successorIndices->push_back(stepIndex);
            if (source.effects != step.upstream) {
                step.upstream = {{}, true};
            }
        }
        if (step.partitionDimension && !step.upstream.isUnknown) {
            step.upstream.partitionedBy.push_back(*step.partitionDimension);
        }
        for (const std::size_t nestedIndex : step.nestedFilterIndices) {
            m_plan.steps[nestedIndex].upstream = step.upstream;
        }
        m_plan.attachmentOrder.push_back(stepIndex);
        return {&step.successorIndices,
                step.kind == PlanStep::Kind::Mapper ? UpstreamEffects{{}, true} : step.upstream};
    }

    void attachSink(std::size_t stepIndex, StreamState& stream) {
        const EdgeSource source = attachStep(stepIndex, stream.sources);
        PlanStep& sink = m_plan.steps[stepIndex];
        if (sink.sinkType == PlanStep::SinkType::Kafka) {
            stream.round = m_round;
        } else if (sink.sinkType == PlanStep::SinkType::Stream) {
            StreamState& target = m_streams[sink.name];
            if (&target == &stream || (target.round && (*target.round + 1 < m_round ||
                                                        m_edges.contains({sink.name, sink.stream})))) {
                m_plan.diagnostics.push_back(makeError(
                    "bad-plan", {sink.span.begin, sink.span.begin + 1},
                    std::format(
                        "The engine rejects the join from {} into {} as a loop: it targets its own stream, "
                        "reverses an edge, or comes two or more building rounds after its target.",
                        quoteExcerpt(sink.stream), quoteExcerpt(sink.name))));
                return;
            }
            if (!target.round) {
                createStream(target);
            }
            sink.bypassesFunctions = target.hasAttachedFunctions;
            sink.bypassesSinks = target.hasAttachedSinks;
            target.sources.push_back(source);
        } else {
            return;
        }
        m_edges.emplace(sink.stream, sink.name);
    }

    Plan& m_plan;
    std::map<std::string, StreamState> m_streams;
    std::vector<StreamState*> m_createdStreams;
    std::set<std::pair<std::string, std::string>> m_edges; // Topics and streams share one namespace here.
    int m_round = 0;
};

} // namespace

void connectPlanSteps(Plan& plan, const std::vector<std::string>& streamNames) {
    TopologyBuilder(plan, streamNames).buildTopology();
}

} // namespace matchbench::normalizer
