// The paths in the samples and their value kinds, collected from the shape columns of the blocks without a
// pass over the messages. Immutable and thread-safe.
#pragma once

#include "core/match/rule.h"
#include "core/messages/store.h"

#include <map>

namespace matchbench {

class InferredSchema {
public:
    InferredSchema() = default;
    explicit InferredSchema(const Store& store);

    const std::map<Path, KindSet>& getPaths() const { return m_kindsByPath; }
    // Returns the warnings about a content rule that depend on the samples: a path that no sample has, or a
    // type that a field never has.
    Diagnostics lintRule(const Rule& rule) const;

private:
    void addShape(ValueView shape, Path& path);
    Value buildMergedObject(const Path& path) const;
    std::optional<Diagnostic> lintPath(const Rule& rule, const Field& field, Span span) const;

    std::map<Path, KindSet> m_kindsByPath;
    Value m_mergedObject; // One object that has every path.
    bool m_isComplete = true;
};

} // namespace matchbench
