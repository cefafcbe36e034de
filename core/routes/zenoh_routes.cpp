// A Zenoh node's routes: Out passes a plugin and then the egress filters, and In the reverse.
#include "core/access/zenoh_config.h"
#include "core/access/zenoh_schema.h"
#include "core/routes/route_parsers.h"
#include "core/routes/zenoh_link_filters.h"
#include "core/routes/zenoh_plugins.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>

namespace matchbench {
namespace {

class ZenohRoutes final : public RouteTable {
public:
    explicit ZenohRoutes(const ConfigFile& file) {
        const ZenohSchemaReader reader(file);
        const Literal root = reader.parseRoot();
        m_filters = parseLinkFilters(file, root);
        const Literal* plugins = reader.findValue(root, "plugins", Kind::Object);
        if (plugins == nullptr) {
            return;
        }
        for (const char* name : {"mqtt", "ros2dds"}) {
            if (const Literal* settings = plugins->findMember(name)) {
                m_plugins[name] = parseZenohPlugin(file, root, name, *settings);
            }
        }
        for (const char* name : {"dds", "ros1", "__config__"}) {
            if (const Literal* settings = plugins->findMember(name)) {
                m_unmodelledPluginLines.push_back(file.locateValue(*settings, name));
            }
        }
    }

    bool hasRoutes() const override { return !m_filters.empty() || !m_plugins.empty(); }

    RouteDecision routeKey(const RouteRequest& request) const override {
        if (const auto& version = request.version;
            version && (version->majorNumber != 1 || version->minorNumber < 7 || version->minorNumber > 9)) {
            return makeUnknownRoute("Only Zenoh 1.7 to 1.9 are modelled.");
        }
        if (!isListedWord("put delete query reply", request.messageKind) ||
            (request.linkProtocol && !isZenohLinkProtocol(*request.linkProtocol))) {
            return makeUnknownRoute("The message kind must be put, delete, query or reply, and the link "
                                    "protocol one of Zenoh's, such as tcp.");
        }
        if (request.pluginName.empty() && !m_unmodelledPluginLines.empty()) {
            return makeUnknownRoute("This plugin is not modelled; select another, or none.",
                                    m_unmodelledPluginLines);
        }
        if (request.pluginName == "none" || (request.pluginName.empty() && m_plugins.empty())) {
            return routeOverLinks(request);
        }
        std::vector<std::string> names;
        std::vector<RouteFinding> findings;
        for (const auto& [name, plugin] : m_plugins) {
            if (request.pluginName.empty() || request.pluginName == name) {
                RouteDecision decision = routeThroughPlugin(*plugin, request);
                std::ranges::move(decision.names, std::back_inserter(names));
                std::ranges::move(decision.findings, std::back_inserter(findings));
            }
        }
        return findings.empty() ? makeUnknownRoute(std::format("The config has no plugin {}.",
                                                               quoteExcerpt(request.pluginName)))
                                : makeRouteDecision(std::move(names), std::move(findings));
    }

private:
    RouteDecision routeOverLinks(const RouteRequest& request) const {
        if (contains(request.key, '*') || !parseCanonicalKeyExpression(request.key)) {
            return makeUnknownRoute("The key is not a valid Zenoh key without wildcards.");
        }
        std::vector<RouteFinding> findings = applyLinkFilters(m_filters, request);
        if (findings.empty()) {
            findings.push_back({RouteFinding::Kind::Crosses,
                                std::format("No downsampling or low-pass filter limits an {} {} of this key.",
                                            request.direction == RouteDirection::In ? "ingress" : "egress",
                                            request.messageKind)});
        }
        const bool isStopped = hasFindingKind(findings, RouteFinding::Kind::Blocked) ||
                               hasFindingKind(findings, RouteFinding::Kind::Unknown);
        return makeRouteDecision(isStopped ? std::vector<std::string>() : std::vector{request.key},
                                 std::move(findings));
    }

    RouteDecision routeThroughPlugin(const ZenohPlugin& plugin, RouteRequest request) const {
        PluginCrossing crossing = plugin.translateName(request);
        if (!crossing.name) {
            return makeRouteDecision({}, std::move(crossing.findings));
        }
        if (request.direction == RouteDirection::Out) {
            request.key = *crossing.name;
        }
        RouteDecision decision = routeOverLinks(request);
        decision.findings.insert(decision.findings.begin(), crossing.findings.begin(),
                                 crossing.findings.end());
        if (!decision.names.empty()) {
            decision.names = {*crossing.name};
        }
        return decision;
    }

    std::vector<LinkFilter> m_filters;
    std::map<std::string, std::unique_ptr<ZenohPlugin>> m_plugins;
    std::vector<ConfigLine> m_unmodelledPluginLines;
};

} // namespace

std::unique_ptr<RouteTable> parseZenohRoutes(const ConfigFile& file) {
    return std::make_unique<ZenohRoutes>(file);
}

} // namespace matchbench
