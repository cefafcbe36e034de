// Edit candidates for mosquitto's acl_file and dynamic security file.
#include "core/access_tools/edit_candidates.h"
#include "core/rule_files/indentation.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QByteArray>

#include <format>

namespace matchbench {
namespace {

// Returns the offset after the last user or topic line of the section of `username`.
std::optional<std::size_t> findAclSectionEnd(std::string_view text,
                                             const std::optional<std::string>& username) {
    std::optional<std::size_t> sectionEnd = username ? std::nullopt : std::optional<std::size_t>(0);
    bool isInSection = !username;
    for (std::size_t offset = 0; offset < text.size();) {
        const Line line = getLineAt(text, offset);
        const std::string_view content = trimWhitespace(line.text);
        if (content.starts_with("user ")) {
            isInSection = username == trimWhitespace(content.substr(5));
        }
        if (isInSection && (content.starts_with("user ") || content.starts_with("topic "))) {
            sectionEnd = line.nextOffset;
        }
        offset = line.nextOffset;
    }
    return sectionEnd;
}

EditCandidate makeAclGrant(const DeniedRequest& denied) {
    const std::string_view text = denied.file.getText();
    const std::string_view lineEnding = detectLineEnding(text);
    const std::optional<std::string>& username = denied.request.client.username;
    const std::string grant = std::format(
        "topic {} {}", denied.request.action == AccessAction::Publish ? "write" : "read", denied.request.key);
    const std::optional<std::size_t> sectionEnd = findAclSectionEnd(text, username);
    const std::size_t offset = sectionEnd.value_or(text.size());
    std::string insertion(offset > 0 && text[offset - 1] != '\n' ? lineEnding : "");
    if (!sectionEnd) {
        insertion += std::format("{0}user {1}{0}", lineEnding, username.value_or(""));
    }
    insertion.append(grant).append(lineEnding);
    return {std::format("add {} for {}", quoteExcerpt(grant), denied.describeUser()),
            Edit{{offset, offset}, insertion}.applyTo(text)};
}

// As in cJSON, names ignore case and the first duplicate wins.
const Literal* findDynsecMember(const Literal& object, std::string_view name) {
    for (std::size_t i = 0; object.kind == Kind::Object && i < object.items.size(); i += 2) {
        if (toLowerCase(object.items[i].text) == toLowerCase(name)) {
            return &object.items[i + 1];
        }
    }
    return nullptr;
}

std::span<const Literal> getDynsecList(const Literal& object, std::string_view listName) {
    const Literal* list = findDynsecMember(object, listName);
    return list != nullptr ? std::span(list->items) : std::span<const Literal>();
}

const Literal* findDynsecEntry(const Literal& root, std::string_view listName, std::string_view memberName,
                               std::string_view name) {
    for (const Literal& entry : getDynsecList(root, listName)) {
        if (const Literal* value = findDynsecMember(entry, memberName);
            value != nullptr && value->text == name) {
            return &entry;
        }
    }
    return nullptr;
}

// Returns a priority above that of every item of the list.
int computeHighestPriority(const Literal& object, std::string_view listName) {
    int highestPriority = 0;
    for (const Literal& item : getDynsecList(object, listName)) {
        const Literal* priority = findDynsecMember(item, "priority");
        const int value = priority != nullptr ? QByteArray::fromStdString(priority->text).toInt() : 0;
        highestPriority = std::max(highestPriority, value);
    }
    return highestPriority + 1;
}

Edit makeDynsecInsertion(std::string_view text, const Literal& object, std::string_view listName,
                         std::string_view items) {
    const Literal* list = findDynsecMember(object, listName);
    return list != nullptr
               ? makeListInsertion(text, list->span.begin, items)
               : makeListInsertion(text, object.span.begin, std::format(R"("{}": [{}])", listName, items));
}

struct DynsecGrant {
    std::string_view aclType;
    std::string topic;
};

std::string formatDynsecAcls(std::span<const DynsecGrant> grants, int priority) {
    std::vector<std::string> acls;
    for (const DynsecGrant& grant : grants) {
        acls.push_back(std::format(R"({{"acltype": "{}", "topic": {}, "priority": {}, "allow": true}})",
                                   grant.aclType, quoteJsonString(grant.topic), priority));
    }
    return joinStrings(acls, ", ");
}

// `holder` is the client or the anonymous group.
void addDynsecGrants(const DeniedRequest& denied, const Literal& root, const Literal& holder,
                     std::span<const DynsecGrant> grants, std::vector<EditCandidate>& candidates) {
    const std::string text(denied.file.getText());
    std::vector<std::string> descriptions;
    for (const DynsecGrant& grant : grants) {
        descriptions.push_back(std::format("{} {}", grant.aclType, quoteExcerpt(grant.topic)));
    }
    const std::string description = joinStrings(descriptions, " and ");
    const std::span<const Literal> references = getDynsecList(holder, "roles");
    const Literal* roleName = references.empty() ? nullptr : findDynsecMember(references.front(), "rolename");
    if (const Literal* role =
            roleName != nullptr ? findDynsecEntry(root, "roles", "rolename", roleName->text) : nullptr) {
        const std::string acls = formatDynsecAcls(grants, computeHighestPriority(*role, "acls"));
        candidates.push_back({std::format("allow {} in role {}", description, quoteExcerpt(roleName->text)),
                              makeDynsecInsertion(text, *role, "acls", acls).applyTo(text)});
    }
    const std::string namePrefix = denied.request.client.username.value_or("anonymous") + "-grant";
    std::string newName = namePrefix;
    for (int suffix = 2; contains(text, quoteJsonString(newName)); ++suffix) {
        newName = std::format("{}-{}", namePrefix, suffix);
    }
    const std::string newRole = std::format(R"({{"rolename": {}, "acls": [{}]}})", quoteJsonString(newName),
                                            formatDynsecAcls(grants, 0));
    const std::string reference =
        std::format(R"({{"rolename": {}, "priority": {}}})", quoteJsonString(newName),
                    computeHighestPriority(holder, "roles"));
    candidates.push_back({std::format("allow {} in a new role {} of {}", description, quoteExcerpt(newName),
                                      denied.describeUser()),
                          applyEdits(text, {makeDynsecInsertion(text, root, "roles", newRole),
                                            makeDynsecInsertion(text, holder, "roles", reference)})});
}

} // namespace

std::vector<EditCandidate> generateAclFileEdits(const DeniedRequest& denied) {
    // A topic grant also overrides a pattern deny line, so it is tried first.
    std::vector<EditCandidate> candidates{makeAclGrant(denied)};
    std::vector<Edit> removals;
    std::vector<std::string> descriptions;
    for (const ConfigLine& line : denied.decision.decidingLines) {
        removals.push_back({findLineSpan(denied.file.getText(), line.number), ""});
        descriptions.push_back(std::format("line {} ({})", line.number, escapeAndTruncate(line.description)));
    }
    if (!removals.empty()) {
        candidates.push_back({"remove " + joinStrings(descriptions, " and "),
                              applyEdits(std::string(denied.file.getText()), std::move(removals))});
    }
    return candidates;
}

std::vector<EditCandidate> generateDynsecEdits(const DeniedRequest& denied) {
    const AccessRequest& request = denied.request;
    const Literal root = denied.file.parseObject(Syntax::Json);
    const Literal* holder = nullptr;
    if (request.client.username) {
        holder = findDynsecEntry(root, "clients", "username", *request.client.username);
    } else if (const Literal* groupName = findDynsecMember(root, "anonymousGroup")) {
        holder = findDynsecEntry(root, "groups", "groupname", groupName->text);
    }
    std::vector<EditCandidate> candidates;
    if (holder == nullptr) {
        return candidates;
    }
    std::vector<DynsecGrant> grants;
    if (denied.isSubscriptionDenied()) {
        grants.push_back({"subscribeLiteral", denied.getSubscription()});
        addDynsecGrants(denied, root, *holder, grants, candidates);
    }
    if (request.action != AccessAction::Subscribe) {
        grants.push_back(
            {request.action == AccessAction::Publish ? "publishClientSend" : "publishClientReceive",
             request.key});
        addDynsecGrants(denied, root, *holder, grants, candidates);
    }
    return candidates;
}

} // namespace matchbench
