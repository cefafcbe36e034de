// Subject mappings of a nats-server account. The server maps a published subject first, and then checks the
// publish permission on the result (parser.go, 2.9.10). Pure functions.
#pragma once

#include "core/access/access_formula.h"
#include "core/access/nats_config.h"

namespace matchbench {

struct NatsNode;

// `node` is the value of the option at `line`. Throws ConfigError.
NatsMappingList parseNatsMappings(const NatsNode& node, const ConfigLine& line);
// The effect of publishing any subject that `mapping` applies to. Unknown if its results may differ in
// effect.
AccessDecision decideMappedPublish(const NatsMapping& mapping, const NatsPermissions& permissions);
// Returns `unmappedDecision` unless a mapping of `user` applies to the key of `request`.
AccessDecision applyNatsMappings(const NatsUser& user, const AccessRequest& request,
                                 AccessDecision unmappedDecision);
// The formula of applyNatsMappings().
AccessFormula makeMappedFormula(const NatsUser& user, AccessAction action, AccessFormula unmappedFormula);

} // namespace matchbench
