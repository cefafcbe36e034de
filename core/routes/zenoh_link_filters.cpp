#include "core/routes/zenoh_link_filters.h"

#include "core/access/zenoh_config.h"
#include "core/access/zenoh_schema.h"
#include "core/routes/route_parsers.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <format>
#include <map>
#include <tuple>

namespace matchbench {
namespace {

class LinkFilterParser : ZenohSchemaReader {
public:
    using ZenohSchemaReader::ZenohSchemaReader;

    void parseSection(const Literal& root, bool isDownsampling, std::vector<LinkFilter>& filters) const {
        const Literal* list =
            findValue(root, isDownsampling ? "downsampling" : "low_pass_filter", Kind::Array);
        if (list == nullptr) {
            return;
        }
        std::set<std::string> ids;
        for (const Literal& object : list->items) {
            checkMembers(object, isDownsampling
                                     ? "id interfaces link_protocols flows messages rules"
                                     : "id interfaces link_protocols flows messages key_exprs size_limit");
            if (const Literal* id = findValue(object, "id", Kind::String);
                id != nullptr && !ids.insert(id->text).second) {
                rejectValue(*id, "An id must be unique.");
            }
            LinkFilter filter = parseConditions(object, isDownsampling);
            filter.rules = isDownsampling ? parseFrequencyRules(object) : parseSizeRules(object);
            filters.push_back(std::move(filter));
        }
    }

private:
    template <class Predicate>
    std::set<std::string> parseSet(const Literal& object, std::string_view name, Predicate isValid) const {
        std::set<std::string> texts;
        for (const Literal& value : getStrings(object, name, name == "messages")) {
            if (!isValid(value.text)) {
                rejectValue(value, std::format("An entry of \"{}\" is invalid.", name));
            }
            texts.insert(value.text);
        }
        return texts;
    }

    LinkFilter parseConditions(const Literal& object, bool isDownsampling) const {
        LinkFilter filter{isDownsampling};
        filter.messageKinds = parseSet(object, "messages", [&](std::string_view kind) {
            return isListedWord("put delete query reply", kind) || (isDownsampling && kind == "push");
        });
        filter.flows = parseSet(object, "flows",
                                [](std::string_view flow) { return isListedWord("ingress egress", flow); });
        filter.interfaceNames = parseSet(object, "interfaces", [](std::string_view) { return true; });
        filter.linkProtocols = parseSet(object, "link_protocols", isZenohLinkProtocol);
        std::set<std::string>& kinds = filter.messageKinds;
        if (kinds.contains("push")) {
            kinds.insert({"put", "delete"});
        } else if (isDownsampling && kinds.erase("delete") > 0) {
            // A defect of Zenoh 1.7 to 1.9, which zenoh_router_test pins: "delete" selects put.
            filter.limitsPutForDelete = kinds.insert("put").second;
        }
        return filter;
    }

    LinkFilterRule parseRule(const Literal& expression, std::string_view settingText) const {
        auto pattern = parseCanonicalKeyExpression(expression.text);
        if (!pattern) {
            rejectValue(expression, "A key expression is invalid or not in canonical form.");
        }
        return {.keyExpression = expression.text,
                .pattern = std::move(*pattern),
                .line = m_file.locateValue(expression, std::format("{}, {}", expression.text, settingText))};
    }

    const Literal& getNumber(const Literal& object, std::string_view name) const {
        const Literal* value = object.findMember(name);
        if (value != nullptr && value->kind == Kind::String &&
            isZenohYaml(m_file.getText(), m_file.getPath())) {
            throwUnsupportedConfig(m_file.locateValue(*value),
                                   std::format("Only a decimal \"{}\" is modelled.", name));
        }
        return getValue(object, name,
                        value != nullptr && value->kind == Kind::Float ? Kind::Float : Kind::Integer);
    }

    std::vector<LinkFilterRule> parseFrequencyRules(const Literal& object) const {
        const Literal& list = getValue(object, "rules", Kind::Array);
        if (list.items.empty()) {
            rejectValue(list, "\"rules\" must not be empty.");
        }
        std::vector<LinkFilterRule> rules;
        for (const Literal& rule : list.items) {
            checkMembers(rule, "key_expr freq");
            const Literal& frequency = getNumber(rule, "freq");
            rules.push_back(parseRule(getValue(rule, "key_expr", Kind::String), "freq " + frequency.text));
            rules.back().frequency = frequency.toValue().getView().toDouble();
        }
        return rules;
    }

    std::vector<LinkFilterRule> parseSizeRules(const Literal& object) const {
        const Literal& size = getNumber(object, "size_limit");
        if (!std::ranges::all_of(size.text, isDigit)) {
            throwUnsupportedConfig(m_file.locateValue(size),
                                   "Only a non-negative integer \"size_limit\" is modelled.");
        }
        std::vector<LinkFilterRule> rules;
        for (const Literal& expression : getStrings(object, "key_exprs", true)) {
            rules.push_back(parseRule(expression, "size_limit " + size.text));
            rules.back().sizeLimit = size.text;
        }
        return rules;
    }
};

// A filter, and its matching rules by key expression. Of equal expressions, the last replaces the others.
struct MatchedFilter {
    const LinkFilter* filter = nullptr;
    std::map<std::string_view, const LinkFilterRule*> rules;
};

// Zenoh applies only the first matching rule in its key tree. There a rule precedes those that extend it by
// chunks, and siblings are in hash order.
std::vector<const LinkFilterRule*> findFirstRuleCandidates(const MatchedFilter& match) {
    std::vector<const LinkFilterRule*> candidates;
    for (const auto& [expression, rule] : match.rules) {
        std::size_t slashOffset = expression.find('/');
        while (slashOffset != notFound && !match.rules.contains(expression.substr(0, slashOffset))) {
            slashOffset = expression.find('/', slashOffset + 1);
        }
        if (slashOffset == notFound) {
            candidates.push_back(rule);
        }
    }
    std::ranges::sort(candidates); // Config order, since they are elements of one vector.
    return candidates;
}

std::optional<RouteFinding> explainDownsampling(const MatchedFilter& match) {
    RouteFinding finding{RouteFinding::Kind::Limited};
    std::vector<std::string> outcomes;
    std::size_t blockingCount = 0;
    bool hasLimit = false;
    for (const LinkFilterRule* rule : findFirstRuleCandidates(match)) {
        std::string outcome =
            rule->frequency > 0 ? std::format("limited to {} Hz", rule->frequency) : "left unlimited";
        if (rule->frequency == 0) {
            outcome = "dropped entirely";
            ++blockingCount;
        }
        hasLimit = hasLimit || rule->frequency >= 0;
        outcomes.push_back(std::format("{} by line {}", outcome, rule->line.number));
        finding.lines.push_back(rule->line);
    }
    if (!hasLimit) {
        return std::nullopt;
    }
    if (blockingCount > 0) {
        finding.kind =
            blockingCount == outcomes.size() ? RouteFinding::Kind::Blocked : RouteFinding::Kind::Unknown;
    }
    finding.reason = joinStrings(outcomes, ", or ") + '.';
    finding.reason.replace(0, 1, toUpperCase(finding.reason.substr(0, 1)));
    if (outcomes.size() > 1) {
        finding.reason += " Zenoh applies one of these rules, regardless of their order in the file.";
    }
    if (finding.kind == RouteFinding::Kind::Limited && contains(finding.lines.front().description, '*')) {
        finding.reason += " All keys of a rule share its rate.";
    }
    if (match.filter->limitsPutForDelete) {
        finding.reason += " In Zenoh 1.7 to 1.9, downsampling of \"delete\" applies to put instead.";
    }
    return finding;
}

std::vector<RouteFinding> applyToLink(std::span<const MatchedFilter> matches,
                                      const std::string& interfaceName, const std::string& linkProtocol) {
    std::vector<RouteFinding> findings;
    // A size limit replaces a preceding one with the same kinds of conditions and the same expression.
    std::map<std::tuple<bool, bool, std::string_view>, const LinkFilterRule*> sizeRules;
    for (const MatchedFilter& match : matches) {
        const LinkFilter& filter = *match.filter;
        if ((!filter.interfaceNames.empty() && !filter.interfaceNames.contains(interfaceName)) ||
            (!filter.linkProtocols.empty() && !filter.linkProtocols.contains(linkProtocol))) {
            continue;
        }
        if (!filter.isDownsampling) {
            for (const auto& [expression, rule] : match.rules) {
                sizeRules[{filter.interfaceNames.empty(), filter.linkProtocols.empty(), expression}] = rule;
            }
        } else if (auto finding = explainDownsampling(match)) {
            findings.push_back(std::move(*finding));
        }
    }
    if (!sizeRules.empty()) {
        const LinkFilterRule& rule =
            *std::ranges::min_element(sizeRules, {}, [](const auto& entry) {
                 return std::pair(entry.second->sizeLimit.size(), std::string_view(entry.second->sizeLimit));
             })->second;
        findings.push_back({RouteFinding::Kind::Limited,
                            std::format("Limited to {} bytes of payload and attachment by line {}.",
                                        rule.sizeLimit, rule.line.number),
                            {rule.line}});
    }
    return findings;
}

// Returns the given value, or else each listed value and an empty string, which stands for any other.
std::set<std::string> listLinkValues(std::span<const MatchedFilter> matches,
                                     const std::optional<std::string>& givenValue,
                                     std::set<std::string> LinkFilter::* member) {
    std::set<std::string> values{givenValue.value_or("")};
    for (const MatchedFilter& match : givenValue ? std::span<const MatchedFilter>() : matches) {
        values.insert((match.filter->*member).begin(), (match.filter->*member).end());
    }
    return values;
}

std::vector<RouteFinding> applyToEachLink(std::span<const MatchedFilter> matches,
                                          const RouteRequest& request) {
    constexpr std::size_t maxLinkCount = 64;
    const auto interfaceNames = listLinkValues(matches, request.interfaceName, &LinkFilter::interfaceNames);
    const auto linkProtocols = listLinkValues(matches, request.linkProtocol, &LinkFilter::linkProtocols);
    const std::size_t linkCount = interfaceNames.size() * linkProtocols.size();
    if (linkCount > maxLinkCount) {
        return {
            {RouteFinding::Kind::Unknown,
             std::format("The filters distinguish more than {} links; give the interface and link protocol.",
                         maxLinkCount)}};
    }
    const auto describeValue = [](const std::set<std::string>& values, const std::string& value,
                                  std::string_view noun) {
        if (values.size() == 1) {
            return std::string();
        }
        return value.empty() ? std::format("an unlisted {}", noun)
                             : std::format("{} {}", noun, quoteExcerpt(value));
    };
    std::vector<RouteFinding> findings;
    std::map<std::string, std::vector<std::string>> conditionsByReason;
    std::size_t blockedLinkCount = 0;
    for (const std::string& interfaceName : interfaceNames) {
        for (const std::string& linkProtocol : linkProtocols) {
            std::vector parts{describeValue(interfaceNames, interfaceName, "interface"),
                              describeValue(linkProtocols, linkProtocol, "link protocol")};
            std::erase(parts, std::string());
            const std::vector<RouteFinding> linkFindings = applyToLink(matches, interfaceName, linkProtocol);
            blockedLinkCount += hasFindingKind(linkFindings, RouteFinding::Kind::Blocked) ? 1 : 0;
            for (const RouteFinding& finding : linkFindings) {
                if (!conditionsByReason.contains(finding.reason)) {
                    findings.push_back(finding);
                }
                conditionsByReason[finding.reason].push_back(joinStrings(parts, " and "));
            }
        }
    }
    for (RouteFinding& finding : findings) {
        std::vector<std::string>& conditions = conditionsByReason[finding.reason];
        removeDuplicates(conditions);
        if (conditions.size() < linkCount) {
            finding.reason.insert(0, std::format("With {}: ", joinStrings(conditions, ", or ")));
            if (finding.kind == RouteFinding::Kind::Blocked && blockedLinkCount < linkCount) {
                finding.kind = RouteFinding::Kind::Unknown;
            }
        }
    }
    if (blockedLinkCount == linkCount) {
        std::erase_if(findings, [](const RouteFinding& finding) {
            return finding.kind != RouteFinding::Kind::Blocked;
        });
    }
    return findings;
}

} // namespace

std::vector<LinkFilter> parseLinkFilters(const ConfigFile& file, const Literal& root) {
    std::vector<LinkFilter> filters;
    LinkFilterParser(file).parseSection(root, true, filters);
    LinkFilterParser(file).parseSection(root, false, filters);
    return filters;
}

std::vector<RouteFinding> applyLinkFilters(std::span<const LinkFilter> filters, const RouteRequest& request) {
    const std::string flow = request.direction == RouteDirection::In ? "ingress" : "egress";
    std::vector<MatchedFilter> matches;
    for (const LinkFilter& filter : filters) {
        if (!filter.messageKinds.contains(request.messageKind) ||
            (!filter.flows.empty() && !filter.flows.contains(flow))) {
            continue;
        }
        MatchedFilter match{&filter};
        for (const LinkFilterRule& rule : filter.rules) {
            if (rule.pattern.matches(request.key)) {
                match.rules[rule.keyExpression] = &rule;
            }
        }
        if (!match.rules.empty()) {
            matches.push_back(std::move(match));
        }
    }
    return applyToEachLink(matches, request);
}

} // namespace matchbench
