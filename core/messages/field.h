// The part of a message that a predicate reads: the key or a payload path. A value type.
#pragma once

#include "core/text/value.h"

namespace matchbench {

struct Field {
    Path path;
    bool isKey = false; // The key's value is always Kind::String or Kind::Missing.

    static Field makeKey() { return {{}, true}; }
    bool operator==(const Field&) const = default;
    // "body.status", "the key", "the payload".
    std::string getDisplayName() const;
};

// The kinds of value whose content a predicate needs. For other kinds the column stores only the kind, so
// that `["body", :exist]` does not copy every body.
enum class ProjectionLevel : std::uint8_t { KindOnly, Scalars, Arrays, Full };

constexpr bool needsContent(Kind kind, ProjectionLevel projectionLevel) {
    switch (kind) {
    case Kind::Unreachable:
    case Kind::Missing:
    case Kind::Null: return false;
    case Kind::Array: return projectionLevel >= ProjectionLevel::Arrays;
    case Kind::Object: return projectionLevel == ProjectionLevel::Full;
    default: return projectionLevel >= ProjectionLevel::Scalars;
    }
}

struct FieldRequest {
    Field field;
    ProjectionLevel projectionLevel = ProjectionLevel::Scalars;
};

} // namespace matchbench
