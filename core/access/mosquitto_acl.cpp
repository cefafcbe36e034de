// mosquitto's acl_file.
#include "core/access/mosquitto_policy.h"
#include "core/text/strings.h"

#include <format>
#include <map>

namespace matchbench {
namespace {

struct AclFileEntry {
    std::string accessType;
    std::string filter;
    ConfigLine line;
    KeyPattern pattern;

    bool isDeny() const { return accessType == "deny"; }
    AccessEffect getEffect() const { return isDeny() ? AccessEffect::Deny : AccessEffect::Allow; }
    bool appliesTo(AccessAction action) const {
        return accessType != (action == AccessAction::Publish ? "read" : "write");
    }
};

struct AclFileMatches {
    std::vector<ConfigLine> denies;
    std::vector<ConfigLine> grants;

    void addEntry(const AclFileEntry& entry) { (entry.isDeny() ? denies : grants).push_back(entry.line); }
};

std::string_view trimAclBlanks(std::string_view text) {
    constexpr std::string_view blanks = " \t\n\v\f\r";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// Removes the first word from `text` and returns it. Only spaces separate words.
std::string_view takeAclWord(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(word.size());
    return word;
}

class AclFileAuthorizer final : public MosquittoAuthorizer {
public:
    explicit AclFileAuthorizer(const ConfigFile& file) {
        if (isMosquittoPasswordFile(file.getText())) {
            throwInvalidConfig(file.locateOffset(0), passwordFileErrorMessage);
        }
        std::vector<AclFileEntry>* section = &m_entriesByUser[std::nullopt];
        for (std::size_t offset = 0; offset < file.getText().size();) {
            const Line line = getLineAt(file.getText(), offset);
            if (!line.text.starts_with('#') && !trimAclBlanks(line.text).empty()) {
                parseLine(line.text, file.locateOffset(offset), section);
            }
            offset = line.nextOffset;
        }
    }

    std::vector<std::string> getUsernames() const override {
        std::vector<std::string> usernames;
        for (const auto& [username, entries] : m_entriesByUser) {
            if (username) {
                usernames.push_back(*username);
            }
        }
        return usernames;
    }

    AccessDecision authorizeTopic(const AccessClient& client, AccessAction action, const std::string& topic,
                                  bool isVersion21) const override {
        if (action == AccessAction::Subscribe) {
            return {AccessEffect::Allow, "An ACL file accepts every subscription, and checks read access for "
                                         "each message. The action receive decides that."};
        }
        AclFileMatches topics;
        if (const auto section = m_entriesByUser.find(client.username); section != m_entriesByUser.end()) {
            for (const AclFileEntry& entry : section->second) {
                if (entry.appliesTo(action) && entry.pattern.matches(topic)) {
                    topics.addEntry(entry);
                }
            }
        }
        AclFileMatches patterns;
        AclFileMatches possiblePatterns;
        for (const AclFileEntry& entry : m_patterns) {
            if (!entry.appliesTo(action) || hasWildcardInIdentity(client) ||
                (!client.username && contains(entry.filter, "%u"))) {
                continue;
            }
            if (!hasPlaceholder(entry.filter)) {
                if (entry.pattern.matches(topic)) {
                    patterns.addEntry(entry);
                }
                continue;
            }
            const auto filter = expandPlaceholders(entry.filter, client, isVersion21);
            if (filter && filter->mayMatchTopic(topic)) {
                (filter->needsClientId ? possiblePatterns : patterns).addEntry(entry);
            }
        }
        const std::string_view accessType = action == AccessAction::Publish ? "write" : "read";
        if (!topics.denies.empty()) {
            topics.grants.insert(topics.grants.end(), patterns.grants.begin(), patterns.grants.end());
            return {AccessEffect::Deny,
                    "A topic deny line of this client matches, which overrides every grant.", topics.denies,
                    topics.grants};
        }
        if (!topics.grants.empty()) {
            return {AccessEffect::Allow,
                    std::format("A topic line of this client grants {} access.{}", accessType,
                                patterns.denies.empty() ? ""
                                                        : " Topic lines take precedence over pattern lines."),
                    topics.grants, patterns.denies};
        }
        if (!m_patterns.empty() && hasWildcardInIdentity(client)) {
            return {AccessEffect::Deny, "No topic line grants access, and pattern lines are not applied "
                                        "because the username or client id contains + or #."};
        }
        return decideByPatterns(patterns, possiblePatterns, accessType);
    }

    AccessFormula makeFormula(const AccessClient& client, AccessAction action,
                              const FormulaContext& context) const override {
        if (action == AccessAction::Subscribe) {
            return makeConstantFormula(AccessEffect::Allow);
        }
        AccessFormula formula;
        const auto addRules = [&](const std::vector<AclFileEntry>& entries, bool substitutes) {
            for (const AccessEffect effect : {AccessEffect::Deny, AccessEffect::Allow}) {
                for (const AclFileEntry& entry : entries) {
                    if (entry.getEffect() != effect || !entry.appliesTo(action)) {
                        continue;
                    }
                    FormulaRule rule{borrowPattern(entry.pattern), effect, &entry.line};
                    if (!substitutes || !hasPlaceholder(entry.filter)) {
                        formula.rules.push_back(std::move(rule));
                    } else if (auto expandedRule =
                                   substitutePlaceholders(rule, entry.filter, client, context);
                               expandedRule && (client.username || !contains(entry.filter, "%u"))) {
                        formula.rules.push_back(std::move(*expandedRule));
                    }
                }
            }
        };
        if (const auto section = m_entriesByUser.find(client.username); section != m_entriesByUser.end()) {
            addRules(section->second, false);
        }
        if (!hasWildcardInIdentity(client)) {
            addRules(m_patterns, true);
        }
        return formula;
    }

    std::vector<std::string> getListedClientIds(const AccessClient& /*client*/) const override {
        return m_patterns.empty() ? std::vector<std::string>() : std::vector{std::string(wildcardClientId)};
    }

    std::vector<PermissionEntry> getPermissionEntries() const override {
        std::vector<PermissionEntry> result;
        const auto addEntries = [&](const std::vector<AclFileEntry>& entries, PermissionScope scope) {
            const auto sharedScope = std::make_shared<const PermissionScope>(std::move(scope));
            for (const AclFileEntry& entry : entries) {
                std::vector<AccessOperation> operations{{AccessAction::Publish}, {AccessAction::Receive}};
                std::erase_if(operations, [&](const AccessOperation& operation) {
                    return !entry.appliesTo(operation.action);
                });
                result.push_back({entry.line, entry.getEffect(), std::move(operations), sharedScope,
                                  entry.filter, entry.pattern,
                                  sharedScope->includesEveryUser && hasPlaceholder(entry.filter)});
            }
        };
        for (const auto& [username, entries] : m_entriesByUser) {
            addEntries(entries,
                       username ? PermissionScope{{*username}} : PermissionScope{.includesAnonymous = true});
        }
        addEntries(m_patterns, {.includesAnonymous = true, .includesEveryUser = true});
        std::ranges::sort(result, {}, [](const PermissionEntry& entry) { return entry.line.number; });
        return result;
    }

private:
    static AccessDecision decideByPatterns(const AclFileMatches& patterns,
                                           const AclFileMatches& possiblePatterns,
                                           std::string_view accessType) {
        if (!patterns.denies.empty()) {
            return {AccessEffect::Deny, "A pattern deny line matches, which overrides pattern grants.",
                    patterns.denies, patterns.grants};
        }
        const auto& uncertainLines =
            patterns.grants.empty() ? possiblePatterns.grants : possiblePatterns.denies;
        if (!uncertainLines.empty()) {
            return {AccessEffect::Unknown, "A pattern line uses %c, and no client id is given.",
                    uncertainLines};
        }
        if (!patterns.grants.empty()) {
            return {AccessEffect::Allow, std::format("A pattern line grants {} access.", accessType),
                    patterns.grants};
        }
        return {AccessEffect::Deny,
                std::format("No topic line of this client and no pattern line grants {} access to the topic.",
                            accessType)};
    }

    void parseLine(std::string_view text, ConfigLine line, std::vector<AclFileEntry>*& section) {
        if (contains(text, '\0')) {
            throwUnsupportedConfig(line, "The line contains a NUL byte; the file may be UTF-16.");
        }
        const std::string_view keyword = takeAclWord(text);
        if (keyword.starts_with("\xEF\xBB\xBF")) {
            throwInvalidConfig(line, "mosquitto refuses an ACL file with a byte-order mark.");
        }
        if (trimAclBlanks(keyword).starts_with('#')) {
            throwInvalidConfig(line, "mosquitto refuses an indented comment; # must be in column 1.");
        }
        if (!isListedWord("user topic pattern", keyword)) {
            throwInvalidConfig(line, contains(keyword, '\t')
                                         ? "mosquitto refuses a tab here; use spaces."
                                         : "A line must start with user, topic or pattern.");
        }
        if (trimAclBlanks(text).empty()) {
            throwInvalidConfig(line, std::format("The {} line has no value.", keyword));
        }
        if (keyword == "user") {
            section = &m_entriesByUser[std::string(trimAclBlanks(text))];
            return;
        }
        if (const std::string_view value = trimAclBlanks(text);
            (contains(value, " #") || contains(value, "\t#")) &&
            !(value.ends_with('#') &&
              isListedWord("read write readwrite deny", trimAclBlanks(value.substr(0, value.size() - 1))))) {
            throwInvalidConfig(line,
                               "An ACL file has no trailing comments, so the text after # is part of the "
                               "topic filter, which is then invalid. Move the comment to its own line.");
        }
        std::string_view accessType = takeAclWord(text);
        std::string_view filter = trimAclBlanks(text);
        if (filter.empty()) {
            filter = accessType.substr(0, accessType.find_last_not_of("\t\v\f\r") + 1);
            accessType = "readwrite";
        } else if (!isListedWord("read write readwrite deny", accessType)) {
            throwInvalidConfig(line, "The access type must be read, write, readwrite or deny. A filter that "
                                     "contains spaces requires one.");
        }
        if (!isValidAclFilter(filter)) {
            throwInvalidConfig(line, "The topic filter is invalid: + and # must be whole levels, # must be "
                                     "last, and the limit is 201 levels.");
        }
        line.description = std::format("{} {} {}", keyword, accessType, filter);
        (keyword == "topic" ? *section : m_patterns)
            .push_back(
                {std::string(accessType), std::string(filter), std::move(line), parseAclFilter(filter)});
    }

    std::map<std::optional<std::string>, std::vector<AclFileEntry>> m_entriesByUser;
    std::vector<AclFileEntry> m_patterns;
};

} // namespace

std::unique_ptr<MosquittoAuthorizer> parseMosquittoAcl(const ConfigFile& file) {
    return std::make_unique<AclFileAuthorizer>(file);
}

} // namespace matchbench
