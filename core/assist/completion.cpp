#include "core/assist/completion.h"

#include "core/dialects/key_rule_parsing.h"
#include "core/text/strings.h"

#include <algorithm>
#include <unordered_map>

namespace matchbench {
namespace {

constexpr std::size_t maxCompletionCount = 50;

using FrequencyMap = std::unordered_map<std::string_view, std::size_t>;
using NodeIds = std::vector<KeyTree::NodeId>;

std::vector<std::string_view> getMostFrequent(const FrequencyMap& counts) {
    std::vector<std::pair<std::string_view, std::size_t>> ranked(counts.begin(), counts.end());
    const auto end =
        ranked.begin() + static_cast<std::ptrdiff_t>(std::min(ranked.size(), maxCompletionCount));
    std::partial_sort(ranked.begin(), end, ranked.end(), [](const auto& left, const auto& right) {
        return std::pair(right.second, left.first) < std::pair(left.second, right.first);
    });
    std::vector<std::string_view> items;
    std::transform(ranked.begin(), end, std::back_inserter(items),
                   [](const auto& entry) { return entry.first; });
    return items;
}

// maxNodeCount keeps the running time within one frame. Children are sorted by descending message count, so
// the limit drops mostly rare keys.
NodeIds findMatchingNodes(const KeyTree& tree, NodeIds nodes, const Segment& segment,
                          const KeySyntax& keySyntax) {
    constexpr std::size_t maxNodeCount = 20'000;
    const bool isGlob = !keySyntax.globWildcard.empty() && contains(segment.text, keySyntax.globWildcard);
    const std::string_view globPrefix =
        std::string_view(segment.text).substr(0, segment.text.find(keySyntax.globWildcard));
    NodeIds nextNodes;
    for (std::size_t i = 0; i < nodes.size() && nodes.size() + nextNodes.size() < 2 * maxNodeCount; ++i) {
        for (const KeyTree::NodeId child : tree.getChildren(nodes[i])) {
            NodeIds& destination = segment.isMultiSegmentWildcard() ? nodes : nextNodes;
            if (destination.size() < maxNodeCount &&
                (isGlob
                     ? tree.getName(child).starts_with(globPrefix)
                     : segment.matchesSegment(tree.getName(child), nodes[i] == KeyTree::rootId, keySyntax))) {
                destination.push_back(child);
            }
        }
    }
    return segment.isMultiSegmentWildcard() ? nodes : nextNodes;
}

// Returns the span of the non-punctuation token that contains or ends at `offset`, or an empty span at
// `offset`.
Span findTokenSpanAt(const Tokens& tokens, std::string_view text, std::size_t offset) {
    for (const Token& token : tokens) {
        if (token.role != TokenRole::Punctuation && token.span.begin < offset && offset <= token.span.end) {
            const bool isUnterminatedString =
                contains("\"'", text[token.span.begin]) &&
                (token.span.size() == 1 || text[token.span.end - 1] != text[token.span.begin] ||
                 Span{offset, token.span.end}.getSubstring(text).find_first_of(",]}") != notFound);
            return {token.span.begin, isUnterminatedString ? offset : token.span.end};
        }
    }
    return {offset, offset};
}

// Returns the last field name before `offset`, if it is the key or a path in `schema`.
std::optional<Field> findPrecedingField(const ContentSyntax& syntax, const Tokens& tokens,
                                        std::string_view text, std::size_t offset,
                                        const InferredSchema& schema) {
    constexpr int maxScannedTokenCount = 40;
    int scannedTokenCount = 0;
    for (auto token = tokens.rbegin(); token != tokens.rend() && scannedTokenCount < maxScannedTokenCount;
         ++token) {
        if (token->span.end > offset || token->role != TokenRole::String) {
            continue;
        }
        ++scannedTokenCount;
        const auto name = readLiteral(token->span.getSubstring(text), syntax.literalSyntax);
        if (!name || !syntax.expectsFieldAt(text, token->span.begin)) {
            continue;
        }
        const std::vector<std::string_view> pathComponents = splitString(name->text, '.');
        for (const Field& field : {Field::makeKey(), Field{{name->text}},
                                   Field{Path(pathComponents.begin(), pathComponents.end())}}) {
            if ((field.isKey || schema.getPaths().contains(field.path)) &&
                syntax.formatField(field) == syntax.formatValue(name->toValue().getView())) {
                return field;
            }
        }
        break;
    }
    return std::nullopt;
}

// Uses only the first block, among the first three, that has matching values, so the cost is independent of
// the store size.
std::vector<std::string> collectFieldValues(const Field& field, const ContentSyntax& syntax,
                                            const Store& store, std::string_view typedPrefix) {
    const FieldRequest request{field, ProjectionLevel::Arrays};
    for (const Store::Part& part :
         store.getParts().first(std::min<std::size_t>(store.getParts().size(), 3))) {
        const ColumnPtr column = part.block->getColumns({&request, 1}).front();
        FrequencyMap counts;
        const auto countValue = [&](ValueView value) {
            if (!value.isAbsent() && !value.isContainer() &&
                (value.getKind() != Kind::String || value.getText().starts_with(typedPrefix))) {
                ++counts[value.getPackedBytes()];
            }
        };
        for (const std::uint32_t code : column->codes) {
            const ValueView value = column->values[code];
            countValue(value);
            for (auto items = value.getItems(); value.getKind() == Kind::Array && !items.empty();) {
                countValue(items.readNext());
            }
        }
        std::vector<std::string> values;
        for (const std::string_view packed : getMostFrequent(counts)) {
            values.push_back(syntax.formatValue(ValueView(packed)));
        }
        if (!values.empty()) {
            return values;
        }
    }
    return {};
}

} // namespace

Completions completeKey(const KeySyntax& keySyntax, std::string_view text, std::size_t offset,
                        const KeyTree& tree) {
    std::vector<Segment> segments = splitSegments(text.substr(0, offset), 0, keySyntax);
    const Segment currentSegment = segments.back();
    segments.pop_back();
    NodeIds nodes{KeyTree::rootId};
    for (const Segment& segment : segments) {
        nodes = findMatchingNodes(tree, std::move(nodes), segment, keySyntax);
    }
    constexpr std::size_t maxNameCount = 5000;
    FrequencyMap counts;
    for (const KeyTree::NodeId node : nodes) {
        for (const KeyTree::NodeId child : tree.getChildren(node)) {
            if (counts.size() >= maxNameCount) {
                break;
            }
            if (const std::string_view name = tree.getName(child);
                !name.empty() && name.starts_with(currentSegment.text)) {
                counts[name] += tree.getNode(child).messageCount;
            }
        }
    }
    const std::vector<std::string_view> names = getMostFrequent(counts);
    return {{currentSegment.span.begin, std::min(text.find(keySyntax.separator, offset), text.size())},
            {names.begin(), names.end()}};
}

Completions completeContent(const ContentSyntax& syntax, std::string_view text, std::size_t offset,
                            const InferredSchema& schema, const Store& store) {
    const Tokens tokens = tokenizeLiteral(text, syntax.literalSyntax);
    Completions completions{findTokenSpanAt(tokens, text, offset)};
    const std::size_t start = completions.replacementSpan.begin;
    std::string_view typedPrefix = Span{start, offset}.getSubstring(text);
    typedPrefix.remove_prefix(typedPrefix.starts_with('"') || typedPrefix.starts_with('\'') ? 1 : 0);
    std::vector<std::string>& items = completions.items;
    items = syntax.getKeywordCompletions(text, start);
    if (items.empty() && syntax.expectsFieldAt(text, start)) {
        for (const auto& [path, kinds] : schema.getPaths()) {
            if (const auto formattedField =
                    path.empty() ? syntax.formatField(Field::makeKey()) : syntax.formatField({path})) {
                items.push_back(*formattedField);
            }
        }
    } else if (const auto field =
                   items.empty() ? findPrecedingField(syntax, tokens, text, start, schema) : std::nullopt) {
        items = collectFieldValues(*field, syntax, store, typedPrefix);
    }
    const std::string lowerCasePrefix = toLowerCase(typedPrefix);
    std::erase_if(items,
                  [&](const std::string& item) { return !contains(toLowerCase(item), lowerCasePrefix); });
    std::ranges::stable_partition(items,
                                  [&](const std::string& item) { return item.find(typedPrefix) <= 1; });
    items.resize(std::min(items.size(), maxCompletionCount));
    return completions;
}

} // namespace matchbench
