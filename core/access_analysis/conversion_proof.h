// Compares a policy with its conversion for another broker. A client may publish a key, or receive it through
// some subscription; which subscriptions are accepted is not compared. A ConversionProver belongs to one
// thread.
#pragma once

#include "core/access/access_formula.h"
#include "core/access/client_classes.h"
#include "core/access_analysis/conversion.h"

namespace matchbench {

class ConversionProver {
public:
    ConversionProver(const AccessPolicy& source, const PolicyConversionOptions& options,
                     std::vector<BrokerVersion> sourceVersions, std::stop_token stopToken);

    // A formula of the key alone that allows only what the source allows every client of `clientClass` in
    // every version. Adds a note for each rule that it omits.
    AccessFormula makeLowerBound(const ClientClass& clientClass, AccessAction action,
                                 std::vector<std::string>& notes) const;
    // Returns the reason if `target` may grant more. Its user `anonymousAlias` represents anonymous clients.
    std::optional<std::string> findExcessGrant(const AccessPolicy& target,
                                               const std::optional<std::string>& anonymousAlias) const;
    void appendLosses(const AccessPolicy& target, std::span<const ClientClass> classes,
                      PolicyConversion& conversion) const;

private:
    AccessFormula makeTargetFormula(const AccessPolicy& target, const AccessRequest& request,
                                    AccessFormula::Kind kind) const;
    void addLiteralSubscriptions(AccessFormula& formula, AccessRequest request) const;
    std::string describeExcessGrant(const AccessPolicy& target, const ClientClass& clientClass,
                                    AccessRequest request) const;

    const AccessPolicy& m_source;
    const PolicyConversionOptions& m_options;
    std::vector<BrokerVersion> m_sourceVersions;
    std::stop_token m_stopToken;
};

// Whether the class exists only because mosquitto ignores patterns for a client id with + or #. A client
// selects its own id, so that does not restrict a user.
bool isWildcardIdClass(const ClientClass& clientClass);
// "Line NUMBER (DESCRIPTION)".
std::string describeSourceLine(const ConfigLine& line);

} // namespace matchbench
