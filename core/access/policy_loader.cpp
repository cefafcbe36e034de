#include "core/access/policy_loader.h"

#include "core/access/config_detection.h"
#include "core/access/mosquitto_policy.h"
#include "core/access/nats_config.h"
#include "core/access/zenoh_config.h"
#include "core/text/strings.h"

namespace matchbench {
namespace {

class UnmodelledPolicy final : public AccessPolicy {
public:
    explicit UnmodelledPolicy(const ConfigError& error)
        : m_decision{AccessEffect::Unknown, error.message, {error.line}} {}
    std::vector<std::string> getUsernames() const override { return {}; }

protected:
    BrokerModel getBrokerModel() const override { return {}; }
    AccessDecision decideForVersion(const AccessRequest& /*request*/,
                                    BrokerVersion /*version*/) const override {
        return m_decision;
    }

private:
    AccessDecision m_decision;
};

bool hasYamlExtension(const ConfigFile& file) {
    return file.getPath().ends_with(".yaml") || file.getPath().ends_with(".yml");
}

bool hasNatsBlockAfterSemicolon(std::string_view line) {
    const std::vector<std::string_view> statements = splitString(line, ';');
    return !line.starts_with('#') && statements.size() > 1 &&
           std::ranges::any_of(std::span(statements).subspan(1), [](std::string_view statement) {
               const std::string_view text = trimWhitespace(statement);
               return contains(text, '{') &&
                      isListedWord("authorization accounts", text.substr(0, text.find_first_of(" \t:={")));
           });
}

std::optional<std::string_view> detectJsonAccessFormat(const ConfigFile& file, std::size_t offset) {
    const LiteralResult root = readLiteralAt(file.getText(), offset, Syntax::Json5, 1);
    // After a syntax error, searching the text lets the right parser report the line.
    const auto hasAnyMember = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::any_of(names, [&](std::string_view name) {
            return root ? root->findMember(name) != nullptr : contains(file.getText(), name);
        });
    };
    if (hasAnyMember({"authorization", "accounts"}) && hasNatsEvidence(file.getText())) {
        return "nats-config";
    }
    return hasAnyMember({"defaultACLAccess", "anonymousGroup", "clients", "roles"})
               ? std::optional<std::string_view>("mosquitto-dynsec")
               : std::nullopt;
}

} // namespace

std::optional<std::string_view> detectAccessFormat(const ConfigFile& file) {
    const std::string_view text = file.getText();
    const std::size_t firstOffset = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    if (hasZenohEvidence(text, file.getPath())) {
        return "zenoh-config";
    }
    if (hasYamlExtension(file)) {
        return std::nullopt;
    }
    if (text.substr(skipWhitespaceAndComments(text, firstOffset, Syntax::Json5)).starts_with('{')) {
        return detectJsonAccessFormat(file, firstOffset);
    }
    std::size_t mosquittoLineCount = 0;
    std::size_t otherLineCount = 0;
    bool hasAclLine = false;
    bool hasMosquittoLine = false;
    bool hasNatsLine = false;
    for (std::size_t offset = firstOffset; offset < text.size();
         offset = getLineAt(text, offset).nextOffset) {
        const std::string_view line = trimWhitespace(getLineAt(text, offset).text);
        const std::string_view word = line.substr(0, line.find_first_of(" \t:={"));
        const std::string_view rest = trimWhitespace(line.substr(word.size()));
        const bool hasPlainValue = !rest.empty() && !contains(":={", rest[0]);
        if (hasPlainValue && (isMosquittoOption(word) || word == "pattern")) {
            ++mosquittoLineCount;
        } else if (!line.empty() && !line.starts_with('#')) {
            ++otherLineCount;
        }
        hasNatsLine = hasNatsLine || hasNatsBlockAfterSemicolon(line) ||
                      isListedWord("authorization accounts include operator listen server_name jetstream",
                                   toLowerCase(word));
        hasAclLine = hasAclLine ||
                     (hasPlainValue && isListedWord("user topic pattern", word) && !isBridgeTopicLine(line));
        // The excluded names also occur in ACL files or NATS configs.
        hasMosquittoLine =
            hasMosquittoLine ||
            (hasPlainValue && isMosquittoOption(word) &&
             !isListedWord("user topic port password username pid_file max_connections", word));
    }
    if (hasNatsLine && hasNatsEvidence(text)) {
        return hasMosquittoLine ? std::nullopt : std::optional<std::string_view>("nats-config");
    }
    hasAclLine = hasAclLine || file.getPath().ends_with(".acl");
    // Any config or prose may have a line that starts with the name of an option.
    if (otherLineCount > mosquittoLineCount && !file.getPath().ends_with(".acl")) {
        return std::nullopt;
    }
    if (hasMosquittoLine) {
        return "mosquitto-conf";
    }
    return hasAclLine ? std::optional<std::string_view>("mosquitto-acl") : std::nullopt;
}

std::expected<std::unique_ptr<AccessPolicy>, ConfigError> loadAccessPolicy(const ConfigFile& file,
                                                                           std::string_view formatId) {
    try {
        if (formatId == "mosquitto-acl") {
            return makeMosquittoPolicy(parseMosquittoAcl(file));
        }
        if (formatId == "mosquitto-dynsec") {
            return makeMosquittoPolicy(parseDynamicSecurity(file));
        }
        if (formatId == "mosquitto-conf") {
            return parseMosquittoConf(file);
        }
        if (formatId == "nats-config") {
            return parseNatsPolicy(file);
        }
        return parseZenohPolicy(file);
    } catch (const ConfigError& error) {
        if (error.isInvalid) {
            return std::unexpected(error);
        }
        return std::make_unique<UnmodelledPolicy>(error);
    }
}

} // namespace matchbench
