#include "core/access/client_classes.h"

#include "core/text/unicode.h"

#include <algorithm>
#include <format>
#include <set>

namespace matchbench {
namespace {

struct ClassAttribute {
    ClientAttribute member;
    std::string_view noun;
    std::string_view unlistedValuePrefix;
};

// The order is the one that AccessPolicy::getListedValues() specifies.
constexpr auto classAttributes = std::to_array<ClassAttribute>({
    {&AccessClient::certCommonName, "certificate common name", ""},
    {&AccessClient::clientId, "client id", "client"},
    {&AccessClient::interfaceName, "interface", "eth"},
    {&AccessClient::linkProtocol, "link protocol", ""},
    {&AccessClient::zenohId, "Zenoh id", "a"},
});

std::string makeUnlistedValue(std::string_view prefix, const std::set<std::string>& listedValues) {
    for (std::size_t number = 1;; ++number) {
        if (std::string value = std::format("{}{}", prefix, number); !listedValues.contains(value)) {
            return value;
        }
    }
}

// Returns nullopt if `attribute` can remain absent.
std::optional<std::string> findUnlistedValue(const ClassAttribute& attribute,
                                             const std::set<std::string>& listedValues, bool isMosquitto) {
    if (attribute.member == &AccessClient::certCommonName ||
        (attribute.member == &AccessClient::clientId ? !isMosquitto : listedValues.empty())) {
        return std::nullopt;
    }
    if (attribute.member != &AccessClient::linkProtocol) {
        return makeUnlistedValue(attribute.unlistedValuePrefix, listedValues);
    }
    for (const char* protocol :
         {"tcp", "udp", "tls", "quic", "ws", "serial", "unixpipe", "unixsock-stream", "vsock"}) {
        if (!listedValues.contains(protocol)) {
            return protocol;
        }
    }
    return *listedValues.begin(); // Every protocol is listed, so this class is a duplicate.
}

std::vector<ClientClass> enumerateUserClasses(std::span<const AccessPolicy* const> policies) {
    std::set<std::string> usernames;
    for (const AccessPolicy* policy : policies) {
        const std::vector<std::string> listedUsernames = policy->getUsernames();
        usernames.insert(listedUsernames.begin(), listedUsernames.end());
    }
    std::vector<ClientClass> classes;
    classes.reserve(usernames.size() + 2);
    for (const std::string& username : usernames) {
        classes.push_back(
            {.client = {.username = username}, .description = "user " + quoteExcerpt(username)});
    }
    classes.push_back({.kind = ClientClass::Kind::Anonymous, .description = "an anonymous client"});
    classes.push_back({.kind = ClientClass::Kind::Unlisted,
                       .client = {.username = makeUnlistedValue("unlisted", usernames)},
                       .description = "an unlisted user"});
    return classes;
}

} // namespace

std::optional<std::vector<ClientClass>> enumerateClientClasses(std::span<const AccessPolicy* const> policies,
                                                               std::size_t maxClassCount) {
    const bool isMosquitto =
        std::ranges::contains(policies, BrokerKind::Mosquitto, &AccessPolicy::getBrokerKind);
    std::vector<ClientClass> classes = enumerateUserClasses(policies);
    for (const ClassAttribute& attribute : classAttributes) {
        std::vector<ClientClass> refinedClasses;
        for (const ClientClass& parent : classes) {
            std::set<std::string> values;
            for (const AccessPolicy* policy : policies) {
                const std::vector<std::string> listedValues =
                    policy->getListedValues(attribute.member, parent.client);
                values.insert(listedValues.begin(), listedValues.end());
            }
            if (refinedClasses.size() + values.size() >= maxClassCount) {
                return std::nullopt;
            }
            ClientClass& unlistedClass = refinedClasses.emplace_back(parent);
            unlistedClass.client.*attribute.member = findUnlistedValue(attribute, values, isMosquitto);
            if (attribute.member == &AccessClient::clientId) {
                unlistedClass.hasUnlistedClientId = isMosquitto;
            }
            for (const std::string& value : values) {
                ClientClass& listedClass = refinedClasses.emplace_back(parent);
                listedClass.client.*attribute.member = value;
                listedClass.description += std::format(", {} {}", attribute.noun, quoteExcerpt(value));
            }
        }
        classes = std::move(refinedClasses);
    }
    return classes;
}

std::optional<std::vector<ClientClass>> enumerateClientClasses(const AccessPolicy& policy) {
    return enumerateClientClasses(std::array{&policy});
}

} // namespace matchbench
