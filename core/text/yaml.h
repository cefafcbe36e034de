// Reads one YAML document into a Literal tree with byte spans. Pure functions.
#pragma once

#include "core/text/literal.h"

namespace matchbench {

// Plain scalars are null, booleans or JSON numbers where they look so, and otherwise strings. An omitted
// value is a null with an empty span. A typed reader takes `id: 1` as a string, so the plain scalars of a
// member named in `stringMemberNames`, and of its list, are strings unless the member itself is null.
//
// An alias is a copy of its anchored node in which only the outermost span is that of the alias. Error
// messages never quote `text`. The codes "unsupported" and "too-deep" mean that `text` may be valid.
LiteralResult readYaml(std::string_view text, std::span<const std::string_view> stringMemberNames = {});
// Also accepts an application's tags. A tagged scalar is a symbol such as "!secret name", and the tag of a
// collection is ignored.
LiteralResult readTaggedYaml(std::string_view text);

} // namespace matchbench
