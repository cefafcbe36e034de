#include "core/redis/server/topology.h"

#include "core/text/strings.h"

#include <algorithm>
#include <format>
#include <map>

namespace matchbench {
namespace {

std::vector<ValueView> getArrayElements(ValueView reply) {
    std::vector<ValueView> elements;
    for (auto items = reply.getItems(); reply.getKind() == Kind::Array && !items.empty();) {
        elements.push_back(items.readNext());
    }
    return elements;
}

// An empty `host` means the host of the node that replied.
std::optional<ServerAddress> makeNodeAddress(ServerAddress address, std::string_view host,
                                             std::string_view port) {
    address.host = host.empty() ? address.host : QString::fromStdString(std::string(host));
    address.port = QString::fromStdString(std::string(port)).toUShort();
    return host == "?" || address.port == 0 ? std::nullopt : std::optional(std::move(address));
}

} // namespace

ServerIdentity fetchServerIdentity(Connection& connection) {
    std::map<std::string, std::string> properties;
    const auto hello = connection.executeCommand(std::vector<std::string>{"HELLO"});
    if (hello && hello->getKind() == Kind::Array) {
        const std::vector<ValueView> items = getArrayElements(hello->getView());
        for (std::size_t index = 1; index < items.size(); index += 2) {
            properties.emplace(items[index - 1].getText(), items[index].getText());
        }
    } else if (const auto info =
                   hello ? connection.executeCommand(std::vector<std::string>{"INFO", "server"}) : hello) {
        for (const std::string_view line : splitString(info->getView().getText(), '\n')) {
            if (const auto parts = splitString(line, ':'); parts.size() == 2 && line.starts_with("redis_")) {
                properties.emplace(parts[0].substr(parts[0].find('_') + 1), trimWhitespace(parts[1]));
            }
        }
    }
    const auto version =
        ServerVersion::parse((properties["server"] == "valkey" ? "valkey " : "") + properties["version"]);
    return {version ? std::optional(*version) : std::nullopt, properties["mode"] == "cluster"};
}

ServerResult<ClusterMasters> fetchClusterMasters(Connection& connection, const ServerAddress& address) {
    constexpr double slotCount = 16384;
    const auto reply = connection.executeCommand(std::vector<std::string>{"CLUSTER", "SLOTS"});
    if (!reply) {
        return std::unexpected(reply.error());
    }
    const auto makeReplyError = [&] {
        return std::unexpected(ServerError{
            std::format("The server is a cluster node, but its masters are unknown. It answered CLUSTER "
                        "SLOTS with {}",
                        formatReplyText(reply->getView(), 200))});
    };
    ClusterMasters masters;
    double assignedSlotCount = 0;
    for (const ValueView slotRange : getArrayElements(reply->getView())) {
        const std::vector<ValueView> parts = getArrayElements(slotRange);
        const auto master = parts.size() > 2 && parts[0].isNumber() && parts[1].isNumber()
                                ? getArrayElements(parts[2])
                                : std::vector<ValueView>();
        const auto masterAddress = master.size() > 1
                                       ? makeNodeAddress(address, master[0].getText(), master[1].getText())
                                       : std::nullopt;
        if (!masterAddress) {
            return makeReplyError();
        }
        assignedSlotCount += parts[1].toDouble() - parts[0].toDouble() + 1;
        if (std::ranges::none_of(masters.addresses, [&](const ServerAddress& known) {
                return known.host == masterAddress->host && known.port == masterAddress->port;
            })) {
            masters.addresses.push_back(*masterAddress);
        }
    }
    if (masters.addresses.empty()) {
        return makeReplyError();
    }
    masters.unassignedSlotCount =
        static_cast<std::size_t>(std::clamp(slotCount - assignedSlotCount, 0.0, slotCount));
    return masters;
}

std::optional<ServerAddress> parseRedirection(ValueView reply, const ServerAddress& address) {
    const std::vector<std::string_view> words = splitString(getReplyError(reply).value_or(""), ' ');
    const std::size_t colonOffset = words.back().rfind(':');
    return words.size() == 3 && words[0] == "MOVED" && colonOffset != notFound
               ? makeNodeAddress(address, words[2].substr(0, colonOffset), words[2].substr(colonOffset + 1))
               : std::nullopt;
}

} // namespace matchbench
