// What mosquitto's bridges do with a topic: subscription, remapping and loops.
#include "core/access/mosquitto_policy.h"
#include "core/routes/bridge_config.h"
#include "core/routes/route_parsers.h"
#include "core/text/limits.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <set>
#include <utility>

namespace matchbench {
namespace {

RouteDirection getOppositeDirection(RouteDirection direction) {
    return direction == RouteDirection::In ? RouteDirection::Out : RouteDirection::In;
}

std::string describeBridge(const Bridge& bridge) {
    return bridge.name.empty() ? "the bridge" : "the bridge " + quoteExcerpt(bridge.name);
}

struct BridgeCrossing {
    std::string name;
    const BridgeMapping* subscribingMapping = nullptr;
    const BridgeMapping* renamingMapping = nullptr; // Null if the name is unchanged.

    const ConfigLine& getLine() const {
        return (renamingMapping != nullptr ? renamingMapping : subscribingMapping)->line;
    }
};

// Any line may subscribe, but the first matching line that has a prefix renames.
std::optional<BridgeCrossing> findCrossing(const Bridge& bridge, RouteDirection direction,
                                           const std::string& topic) {
    BridgeCrossing crossing{topic};
    for (const BridgeMapping& mapping : bridge.getMappings(direction)) {
        if (mapping.isSkipped || !mapping.pattern.matches(topic)) {
            continue;
        }
        if (crossing.subscribingMapping == nullptr && !mapping.unsubscribingLine) {
            crossing.subscribingMapping = &mapping;
        }
        if (crossing.renamingMapping == nullptr &&
            (!mapping.sourcePrefix.empty() || !mapping.targetPrefix.empty())) {
            crossing.renamingMapping = &mapping;
            // With the prefix a/, the pattern # also matches the topic a, from which nothing is removed.
            crossing.name =
                mapping.targetPrefix +
                topic.substr(topic.starts_with(mapping.sourcePrefix) ? mapping.sourcePrefix.size() : 0);
        }
    }
    return crossing.subscribingMapping != nullptr ? std::optional(crossing) : std::nullopt;
}

// Follows one message between the local broker and each distinct remote address.
class LoopSearch {
public:
    LoopSearch(std::span<const Bridge> bridges, RouteDirection firstDirection)
        : m_bridges(bridges), m_firstDirection(firstDirection) {}

    std::optional<RouteFinding> findLoop(const Bridge& bridge, const BridgeCrossing& crossing) {
        m_finding.reset();
        m_visitedHops.clear();
        m_isEndless = false;
        followHop({&bridge, m_firstDirection, crossing.name}, crossing.getLine());
        if (!m_finding && m_workCount > maxWorkCount && !std::exchange(m_hasReportedBudget, true)) {
            return RouteFinding{RouteFinding::Kind::Loop,
                                std::format("A loop is not excluded: the search exceeded its budget of {} "
                                            "topic comparisons.",
                                            maxWorkCount)};
        }
        return m_finding;
    }

private:
    static constexpr std::size_t maxHopCount = 64;
    static constexpr std::size_t maxWorkCount = 1'000'000;

    struct Hop {
        const Bridge* bridge = nullptr;
        RouteDirection direction = RouteDirection::Out;
        std::string name; // After the hop.

        auto operator<=>(const Hop&) const = default;
    };

    void reportLoop(std::string reason) {
        m_finding = RouteFinding{RouteFinding::Kind::Loop, std::move(reason)};
        for (const ConfigLine& line : m_pathLines) {
            if (!std::ranges::contains(m_finding->lines, line)) {
                m_finding->lines.push_back(line);
            }
        }
    }

    void followHop(const Hop& hop, const ConfigLine& line) {
        const std::size_t previousLineCount = m_pathLines.size();
        if (!m_path.empty() && m_path.back().bridge == hop.bridge && hop.bridge->echoLine) {
            m_pathLines.push_back(*hop.bridge->echoLine);
        }
        m_pathLines.push_back(line);
        if (std::ranges::contains(m_path, hop)) {
            m_isEndless = true;
            reportLoop(std::format("The message circulates endlessly as {}.", quoteExcerpt(hop.name)));
        } else if (m_path.size() >= maxHopCount) {
            m_isEndless = true;
            reportLoop(std::format("The message still circulates after {} hops, as {}.", maxHopCount,
                                   quoteExcerpt(hop.name)));
        } else if (m_visitedHops.insert(hop).second) {
            if (!m_finding && hop.direction != m_firstDirection &&
                (hop.direction == RouteDirection::In ||
                 hop.bridge->address == m_path.front().bridge->address)) {
                reportLoop(
                    std::format("The message returns to the broker that it came from as {}, through {}.",
                                quoteExcerpt(hop.name), describeBridge(*hop.bridge)));
            }
            m_path.push_back(hop);
            followNextHops(hop);
            m_path.pop_back();
        }
        m_pathLines.resize(previousLineCount);
    }

    void followNextHops(const Hop& hop) {
        const RouteDirection direction = getOppositeDirection(hop.direction);
        for (const Bridge& bridge : m_bridges) {
            if (m_isEndless || ++m_workCount > maxWorkCount) {
                return;
            }
            // The local broker never gives a bridge its own message. The remote one does without try_private.
            const bool receivesMessage =
                direction == RouteDirection::Out
                    ? &bridge != hop.bridge
                    : bridge.address == hop.bridge->address && (&bridge != hop.bridge || bridge.echoLine);
            if (!receivesMessage) {
                continue;
            }
            m_workCount += bridge.getMappings(direction).size();
            const auto crossing = findCrossing(bridge, direction, hop.name);
            if (crossing && crossing->name.size() <= limits::maxKeyRuleBytes) {
                m_workCount += crossing->name.size(); // Bounds the memory of m_visitedHops.
                followHop({&bridge, direction, crossing->name}, crossing->getLine());
            }
        }
    }

    std::span<const Bridge> m_bridges;
    RouteDirection m_firstDirection;
    std::vector<Hop> m_path;
    std::vector<ConfigLine> m_pathLines;
    std::set<Hop> m_visitedHops;
    std::optional<RouteFinding> m_finding;
    std::size_t m_workCount = 0;
    bool m_isEndless = false;
    bool m_hasReportedBudget = false;
};

RouteFinding explainBlockedTopic(const Bridge& bridge, const RouteRequest& request) {
    for (const BridgeMapping& mapping : bridge.getMappings(request.direction)) {
        if (!mapping.pattern.matches(request.key)) {
            continue;
        }
        if (mapping.isSkipped) {
            return {RouteFinding::Kind::Blocked,
                    "mosquitto 2.1 skips the matching line as a duplicate, because it does not compare a "
                    "prefix with an omitted one.",
                    {mapping.line}};
        }
        if (mapping.unsubscribingLine) {
            return {RouteFinding::Kind::Blocked,
                    "A later out line has the same remote filter, so the bridge unsubscribes from it. Put "
                    "the out line first, or set bridge_attempt_unsubscribe false.",
                    {mapping.line, *mapping.unsubscribingLine}};
        }
    }
    const bool isIncoming = request.direction == RouteDirection::In;
    RouteFinding finding{RouteFinding::Kind::Blocked,
                         std::format("No {} line of {} matches the topic, with its {} prefix.",
                                     isIncoming ? "in or both" : "out or both", describeBridge(bridge),
                                     isIncoming ? "remote" : "local")};
    if (!bridge.name.empty()) {
        finding.lines.push_back(bridge.line);
    }
    if (const auto opposite = findCrossing(bridge, getOppositeDirection(request.direction), request.key)) {
        finding.reason += std::format(" It matches in the direction {}.", isIncoming ? "out" : "in");
        finding.lines.push_back(opposite->subscribingMapping->line);
    }
    return finding;
}

RouteFinding explainCrossing(const Bridge& bridge, const BridgeCrossing& crossing, RouteDirection direction) {
    RouteFinding finding{RouteFinding::Kind::Crosses,
                         std::format("The topic {} through {} as {}.",
                                     direction == RouteDirection::In ? "arrives" : "leaves",
                                     describeBridge(bridge), quoteExcerpt(crossing.name)),
                         {crossing.getLine()}};
    if (crossing.subscribingMapping->line != crossing.getLine()) {
        finding.reason += " The first matching line that has a prefix decides the name.";
        finding.lines.push_back(crossing.subscribingMapping->line);
    }
    if (crossing.name.empty() || crossing.name.size() > limits::maxKeyRuleBytes ||
        crossing.name.starts_with("$SYS") || crossing.name.starts_with("$share") ||
        crossing.name.starts_with("$CONTROL")) {
        finding.kind = RouteFinding::Kind::Unknown;
        finding.reason += " That name is invalid or reserved, so the receiving broker may refuse it.";
    } else if (direction == RouteDirection::Out && !bridge.echoLine &&
               findCrossing(bridge, RouteDirection::In, crossing.name)) {
        finding.reason +=
            " The bridge also subscribes to that name, so a remote broker that supports neither "
            "try_private nor MQTT 5 would send it back.";
    }
    return finding;
}

const BridgeMapping* findSharedSubscription(const Bridge& bridge, const RouteRequest& request) {
    for (const BridgeMapping& mapping : bridge.getMappings(request.direction)) {
        constexpr std::string_view sharePrefix = "$share/";
        if (mapping.filter.starts_with(sharePrefix) &&
            parseAclFilter(mapping.filter.substr(mapping.filter.find('/', sharePrefix.size()) + 1))
                .matches(request.key)) {
            return &mapping;
        }
    }
    return nullptr;
}

using ParsedBridges = std::expected<std::vector<Bridge>, ConfigError>;

RouteDecision routeTopic(const ParsedBridges& bridges, const RouteRequest& request) {
    if (!bridges) {
        const ConfigError& error = bridges.error();
        return makeUnknownRoute((error.isInvalid ? "The config is refused. " : "") + error.message,
                                {error.line});
    }
    std::vector<std::string> names;
    std::vector<RouteFinding> findings;
    LoopSearch loopSearch(*bridges, request.direction);
    for (const Bridge& bridge : *bridges) {
        const auto crossing = findCrossing(bridge, request.direction, request.key);
        if (const BridgeMapping* shared = crossing ? nullptr : findSharedSubscription(bridge, request)) {
            findings.push_back(
                {RouteFinding::Kind::Unknown,
                 "A shared subscription matches, so another member of its group may get the message.",
                 {shared->line}});
            continue;
        }
        findings.push_back(crossing ? explainCrossing(bridge, *crossing, request.direction)
                                    : explainBlockedTopic(bridge, request));
        if (crossing && findings.back().kind == RouteFinding::Kind::Crosses) {
            names.push_back(crossing->name);
            if (auto loop = loopSearch.findLoop(bridge, *crossing)) {
                findings.push_back(std::move(*loop));
            }
        }
    }
    if (findings.empty()) {
        findings.push_back({RouteFinding::Kind::Blocked, "The config has no bridge."});
    }
    return makeRouteDecision(std::move(names), std::move(findings));
}

class BridgeRoutes final : public RouteTable {
public:
    explicit BridgeRoutes(const ConfigFile& file)
        : m_bridges20(parseForVersion(file, false)), m_bridges21(parseForVersion(file, true)) {
        if (!m_bridges20 && !m_bridges21 && m_bridges20.error().isInvalid == m_bridges21.error().isInvalid) {
            throw ConfigError(m_bridges21.error());
        }
    }

    bool hasRoutes() const override { return !m_bridges21 || !m_bridges21->empty(); }

    RouteDecision routeKey(const RouteRequest& request) const override {
        if (!isValidAclFilter(request.key) || request.key.find_first_of("+#") != notFound ||
            !isUtf8(request.key)) {
            return makeUnknownRoute("The key is not a valid MQTT topic without wildcards.");
        }
        if (const auto& version = request.version) {
            return version->majorNumber == 2 && version->minorNumber <= 1
                       ? routeTopic(version->minorNumber == 0 ? m_bridges20 : m_bridges21, request)
                       : makeUnknownRoute("Only mosquitto 2.0 and 2.1 are modelled.");
        }
        std::array decisions{routeTopic(m_bridges20, request), routeTopic(m_bridges21, request)};
        const auto hasLoop = [](const RouteDecision& decision) {
            return hasFindingKind(decision.findings, RouteFinding::Kind::Loop);
        };
        const bool isEqual =
            decisions[0].effect == decisions[1].effect && decisions[0].names == decisions[1].names;
        if (isEqual && hasLoop(decisions[0]) == hasLoop(decisions[1])) {
            return std::move(decisions[1]);
        }
        RouteDecision merged = isEqual ? RouteDecision{decisions[0].effect}
                                       : makeUnknownRoute("The route depends on the broker version.");
        const std::set<std::string> names21(decisions[1].names.begin(), decisions[1].names.end());
        std::ranges::copy_if(decisions[0].names, std::back_inserter(merged.names),
                             [&](const std::string& name) { return names21.contains(name); });
        for (std::size_t minorNumber = 0; minorNumber < decisions.size(); ++minorNumber) {
            for (RouteFinding& finding : decisions[minorNumber].findings) {
                finding.reason.insert(0, std::format("In mosquitto 2.{}: ", minorNumber));
                merged.findings.push_back(std::move(finding));
            }
        }
        return merged;
    }

private:
    static ParsedBridges parseForVersion(const ConfigFile& file, bool isVersion21) {
        try {
            return parseBridges(file, isVersion21);
        } catch (const ConfigError& error) {
            return std::unexpected(error);
        }
    }

    ParsedBridges m_bridges20;
    ParsedBridges m_bridges21;
};

} // namespace

std::unique_ptr<RouteTable> parseBridgeRoutes(const ConfigFile& file) {
    return std::make_unique<BridgeRoutes>(file);
}

} // namespace matchbench
