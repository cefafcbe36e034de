#include "core/workspace/workspace_file.h"

#include "core/messages/block_builder.h"
#include "core/messages/credentials.h"
#include "core/messages/key_end.h"
#include "core/text/bytes.h"
#include "core/text/limits.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/workspace/migration.h"

#include <QDir>
#include <nlohmann/json.hpp>

#include <expected>
#include <format>
#include <utility>

namespace matchbench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int formatVersion = 3;
constexpr std::array<std::string_view, 4> linkStateNames{"present", "inserted", "conflict", "missing"};
constexpr std::size_t maxFileBytes = 4 * limits::maxRuleFileBytes;

// Each visitMembers overload defines the schema of one struct, for both WorkspaceSerializer and
// WorkspaceParser.

template <class Archive>
void visitMembers(Archive& archive, AccessRuleAttributes& accessAttributes) {
    archive("section", accessAttributes.section);
    archive("permission", accessAttributes.permission);
    archive("access", accessAttributes.access);
    archive("user", accessAttributes.user);
    archive("clientId", accessAttributes.clientId);
    archive("isPattern", accessAttributes.isPattern);
    archive("flows", accessAttributes.flows);
    archive("messages", accessAttributes.messageKinds);
    archive("subjects", accessAttributes.subjects);
    archive("defaultPermission", accessAttributes.defaultPermission);
    archive("isDisabled", accessAttributes.isDisabled);
    archive("subjectsWithoutRules", accessAttributes.subjectsWithoutRules);
    archive("application", accessAttributes.application);
}

template <class Archive>
void visitMembers(Archive& archive, RuleOrigin& origin) {
    archive("file", origin.filePath);
    archive("line", origin.line);
    archive("text", origin.importedText);
    archive("name", origin.importedName);
    archive("access", origin.importedAccess);
    archive("container", origin.container);
    archive("index", origin.indexInContainer);
    archive("state", origin.state);
}

template <class Archive>
void visitMembers(Archive& archive, PlanStepRef& planStep) {
    archive("plan", planStep.planIndex);
    archive("step", planStep.stepIndex);
    archive("partitionedBy", planStep.upstream.partitionedBy);
    archive("afterMapper", planStep.upstream.isUnknown);
}

template <class Archive>
void visitMembers(Archive& archive, normalizer::PlanRecord& record) {
    archive("key", record.key);
    archive("payload", record.payload);
}

template <class Archive>
void visitMembers(Archive& archive, normalizer::SuppliedOutput& output) {
    archive.visitRequiredMember("function", output.function);
    archive.visitRequiredMember("input", output.input);
    archive.visitRequiredMember("outputs", output.outputs);
}

template <class Archive>
void visitMembers(Archive& archive, normalizer::SinkExpectation& expectation) {
    archive("topic", expectation.inputTopic);
    archive.visitRequiredMember("messages", expectation.messages);
    archive.visitRequiredMember("sink", expectation.sink);
    archive.visitRequiredMember("records", expectation.records);
}

template <class Archive>
void visitMembers(Archive& archive, Expectation& expectation) {
    archive.visitRequiredMember("mustMatch", expectation.mustMatch);
    archive("key", expectation.message.key);
    archive("payload", expectation.message.payload);
}

template <class Archive>
void visitMembers(Archive& archive, AccessExpectation& expectation) {
    AccessQuery& query = expectation.query;
    archive.visitRequiredMember("mustBeAllowed", expectation.mustBeAllowed);
    archive("user", query.username);
    archive.visitRequiredMember("action", query.action);
    archive("flow", query.flow);
    archive.visitRequiredMember("key", expectation.key);
    archive("clientId", query.clientId);
    archive("subscription", query.subscription);
    archive("brokerVersion", query.brokerVersion);
    archive("interface", query.interfaceName);
    archive("linkProtocol", query.linkProtocol);
    archive("certCommonName", query.certCommonName);
    archive("zid", query.zenohId);
}

template <class Archive>
void visitMembers(Archive& archive, QueryExpectation& expectation) {
    archive.visitRequiredMember("kind", expectation.kind);
    archive.visitRequiredMember("json", expectation.json);
}

template <class Archive>
void visitMembers(Archive& archive, SavedRule& rule) {
    archive("name", rule.name);
    archive.visitRequiredMember("dialect", rule.dialect);
    archive.visitRequiredMember("text", rule.text);
    archive("reading", rule.semantics);
    archive("role", rule.accessAttributes);
    archive("origin", rule.origin);
    archive("place", rule.planStep);
    archive("expectations", rule.expectations);
    archive("keys", rule.query.keys);
    archive("argv", rule.query.arguments);
    archive("queryExpectations", rule.query.expectations);
}

template <class Archive>
void visitMembers(Archive& archive, SampleSource& source) {
    archive("name", source.name);
    archive("format", source.formatOptions.format);
    archive("keyField", source.formatOptions.keyField);
    archive("linePattern", source.formatOptions.linePattern);
    archive("keyEnd", source.formatOptions.keyEnd);
    bool keepsEnvelopes = !source.formatOptions.unwrapEnvelopes;
    archive("keepEnvelopes", keepsEnvelopes);
    if constexpr (Archive::isParsing) {
        source.formatOptions.unwrapEnvelopes = !keepsEnvelopes;
    }
    archive("path", source.path);
    archive("text", source.text);
}

template <class Archive>
void visitMembers(Archive& archive, SavedPlan& plan) {
    archive("name", plan.name);
    archive("file", plan.filePath);
    archive.visitRequiredMember("text", plan.text);
    archive("suppliedOutputs", plan.suppliedOutputs);
    archive("expectations", plan.expectations);
}

template <class Archive>
void visitMembers(Archive& archive, LinkedFile& file) {
    archive.visitRequiredMember("path", file.path);
    archive("format", file.formatId);
    archive("dialect", file.dialect);
    archive("isPartial", file.isPartial);
    archive("removedRules", file.removedRules);
    archive("config", file.configPath);
    archive("accessExpectations", file.accessExpectations);
}

template <class Archive>
void visitMembers(Archive& archive, Workspace& workspace) {
    archive("files", workspace.files);
    archive.visitRequiredMember("rules", workspace.rules);
    archive("samples", workspace.samples);
    archive("plans", workspace.plans);
    archive("keyspace", workspace.keyspace);
}

struct WorkspaceSerializer {
    static constexpr bool isParsing = false;
    const QDir& directory;
    Json object = Json::object();

    // Omits members that are empty or have the default value.
    template <class Member>
    void operator()(const char* name, const Member& member) {
        if constexpr (requires { member.empty(); }) {
            if (member.empty()) {
                return;
            }
        } else if (member == Member()) {
            return;
        }
        visitRequiredMember(name, member);
    }
    template <class Member>
    void visitRequiredMember(const char* name, const Member& member) {
        object[name] = serialize(member);
    }

    // Multi-line text is serialized as an array of lines, so that diffs are line-based.
    Json serialize(const std::string& text) const {
        const auto serializeLine = [](std::string_view bytes) {
            return isUtf8(bytes) ? Json(bytes) : Json{{"hex", toHex(bytes)}};
        };
        if (!contains(text, '\n')) {
            return serializeLine(text);
        }
        Json lines = Json::array();
        std::ranges::transform(splitString(text, '\n'), std::back_inserter(lines), serializeLine);
        return lines;
    }
    Json serialize(const QByteArray& text) const { return serialize(text.toStdString()); }
    Json serialize(const QString& path) const { return directory.relativeFilePath(path).toStdString(); }
    Json serialize(bool flag) const { return flag; }
    Json serialize(std::size_t number) const { return number; }
    Json serialize(Semantics semantics) const { return getSemanticsName(semantics); }
    Json serialize(LinkState state) const { return linkStateNames.at(std::to_underlying(state)); }
    Json serialize(KeyEnd keyEnd) const { return keyEndNames.at(std::to_underlying(keyEnd)); }
    Json serialize(const SharedStringList& list) const {
        return serialize(std::vector<std::string>(list.getItems().begin(), list.getItems().end()));
    }
    Json serialize(const Dialect* dialect) const { return dialect->id; }
    template <class Item>
    Json serialize(const std::optional<Item>& item) const {
        return serialize(*item);
    }
    template <class Item>
    Json serialize(const std::vector<Item>& items) const {
        Json array = Json::array();
        for (const Item& item : items) {
            array.push_back(serialize(item));
        }
        return array;
    }
    template <class Struct>
    Json serialize(const Struct& value) const {
        WorkspaceSerializer memberSerializer{directory};
        visitMembers(memberSerializer, const_cast<Struct&>(value)); // The serializer only reads.
        return std::move(memberSerializer.object);
    }
};

struct SchemaError {
    std::string message;
};

struct WorkspaceParser {
    static constexpr bool isParsing = true;
    const QDir& directory;
    const nlohmann::json& object;
    std::vector<std::string_view> knownMembers;

    template <class Member>
    void operator()(const char* name, Member& member) {
        knownMembers.emplace_back(name);
        if (const auto iterator = object.find(name); iterator != object.end()) {
            parseWithErrorPath(name, [&] { parse(*iterator, member); });
        }
    }
    template <class Member>
    void visitRequiredMember(const char* name, Member& member) {
        requireCondition(object.contains(name), std::format("lacks \"{}\"", name));
        (*this)(name, member);
    }

    static void parseWithErrorPath(std::string_view pathSegment, const std::function<void()>& parseValue) {
        try {
            parseValue();
        } catch (const SchemaError& error) {
            throw SchemaError{std::format("/{}{}", pathSegment, error.message)};
        }
    }
    static void requireCondition(bool condition, std::string_view errorMessage) {
        if (!condition) {
            throw SchemaError{' ' + std::string(errorMessage)};
        }
    }
    static std::string parseLine(const nlohmann::json& json) {
        const bool isHex =
            json.is_object() && json.size() == 1 && json.contains("hex") && json["hex"].is_string();
        std::optional<std::string> bytes;
        if (json.is_string()) {
            bytes = json.get<std::string>();
        } else if (isHex) {
            bytes = fromHex(json["hex"].get<std::string>());
        }
        requireCondition(bytes.has_value(), "is not a string");
        return *bytes;
    }

    static void parse(const nlohmann::json& json, std::string& text) {
        std::vector<std::string> lines;
        if (json.is_array()) {
            std::ranges::transform(json, std::back_inserter(lines), parseLine);
        }
        text = json.is_array() ? joinStrings(lines, "\n") : parseLine(json);
    }
    static void parse(const nlohmann::json& json, QByteArray& bytes) {
        std::string text;
        parse(json, text);
        bytes = QByteArray::fromStdString(text);
    }
    void parse(const nlohmann::json& json, QString& path) const {
        path = QDir::cleanPath(directory.absoluteFilePath(QString::fromStdString(parseLine(json))));
    }
    static void parse(const nlohmann::json& json, bool& flag) {
        requireCondition(json.is_boolean(), "is not true or false");
        flag = json.get<bool>();
    }
    static void parse(const nlohmann::json& json, std::size_t& number) {
        requireCondition(json.is_number_unsigned(), "is not a non-negative integer");
        number = json.get<std::size_t>();
    }
    static void parse(const nlohmann::json& json, Semantics& semantics) {
        requireCondition(parseSemantics(parseLine(json)).has_value(), "is not \"manual\" or \"engine\"");
        semantics = *parseSemantics(parseLine(json));
    }
    static void parse(const nlohmann::json& json, LinkState& state) {
        const auto* const name = std::ranges::find(linkStateNames, parseLine(json));
        requireCondition(name != linkStateNames.end(),
                         R"(is not "present", "inserted", "conflict" or "missing")");
        state = static_cast<LinkState>(name - linkStateNames.begin());
    }
    static void parse(const nlohmann::json& json, KeyEnd& keyEnd) {
        const std::optional<KeyEnd> parsed = parseKeyEnd(parseLine(json));
        requireCondition(parsed.has_value(), R"(is not "detect", "first-space" or "last-space")");
        keyEnd = *parsed;
    }
    void parse(const nlohmann::json& json, SharedStringList& list) const {
        std::vector<std::string> items;
        parse(json, items);
        list = SharedStringList(std::move(items));
    }
    static void parse(const nlohmann::json& json, const Dialect*& dialect) {
        dialect = findDialect(parseLine(json));
        if (dialect == nullptr) {
            requireCondition(false,
                             std::format("names the unknown dialect {}", quoteExcerpt(parseLine(json))));
        }
    }
    template <class Item>
    void parse(const nlohmann::json& json, std::optional<Item>& item) const {
        parse(json, item.emplace());
    }
    template <class Item>
    void parse(const nlohmann::json& json, std::vector<Item>& items) const {
        requireCondition(json.is_array(), "is not an array");
        for (const nlohmann::json& item : json) {
            parseWithErrorPath(std::to_string(items.size()), [&] { parse(item, items.emplace_back()); });
        }
    }
    // Rejects unknown members, because the next save would discard them.
    template <class Struct>
    void parse(const nlohmann::json& json, Struct& value) const {
        requireCondition(json.is_object(), "is not an object");
        WorkspaceParser memberParser{directory, json};
        visitMembers(memberParser, value);
        for (auto member = json.begin(); member != json.end(); ++member) {
            if (!std::ranges::contains(memberParser.knownMembers, member.key())) {
                requireCondition(false, std::format("has the unknown member {}", quoteExcerpt(member.key())));
            }
        }
    }
};

void validateLinks(const Workspace& workspace) {
    for (const LinkedFile& file : workspace.files) {
        if (std::ranges::count(workspace.files, file.path, &LinkedFile::path) > 1) {
            throw SchemaError{std::format(" links {} more than once", formatNativePath(file.path))};
        }
        if (!std::ranges::all_of(file.removedRules,
                                 [&](const SavedRule& rule) { return isRuleOfFile(rule, file); })) {
            throw SchemaError{
                std::format(" has a removed rule without an origin in {}", formatNativePath(file.path))};
        }
    }
}

// Subject lists are read from a linked file again, so long ones are omitted: they would make the workspace
// quadratic in the size of the file. A rule with expectations keeps its subjects, so that a change can be
// detected.
void clearDerivedAttributes(Workspace& workspace) {
    constexpr std::size_t maxStoredSubjectCount = 16;
    const auto clearSubjects = [](SavedRule& rule) {
        AccessRuleAttributes& attributes = rule.accessAttributes;
        attributes.subjectsWithoutRules = {};
        if (rule.expectations.empty() && attributes.subjects.getItems().size() > maxStoredSubjectCount) {
            attributes.subjects = {};
        }
    };
    for (LinkedFile& file : workspace.files) {
        std::ranges::for_each(file.removedRules, clearSubjects);
        for (SavedRule& rule : workspace.rules) {
            if (!file.isPartial && isRuleOfFile(rule, file)) {
                clearSubjects(rule);
            }
        }
    }
}

void finalizeWorkspace(Workspace& workspace) {
    validateLinks(workspace);
    for (SavedRule& rule : workspace.rules) {
        if (rule.planStep && rule.planStep->planIndex >= workspace.plans.size()) {
            throw SchemaError{std::format(" has a rule with plan index {}, but the plan count is {}",
                                          rule.planStep->planIndex, workspace.plans.size())};
        }
        for (Expectation& expectation : rule.expectations) {
            Record& record = getThreadLocalRecord();
            record.reset();
            record.setPayload(expectation.message.payload);
            expectation.message.payloadKind = record.getPayloadKind();
            expectation.message.errorScope = record.errorScope;
        }
    }
}

} // namespace

bool isWorkspaceFile(std::string_view prefix, const QString& path) {
    return path.endsWith(".matchbench", Qt::CaseInsensitive) ||
           (trimWhitespace(prefix).starts_with('{') && contains(prefix.substr(0, 200), "\"matchbench\":"));
}

std::expected<Workspace, std::string> parseWorkspace(std::string_view text, const QString& directory) {
    if (const auto syntaxCheck = readLiteral(text, Syntax::Json, 0); !syntaxCheck) {
        const Position position = computePosition(text, syntaxCheck.error().span.begin);
        return std::unexpected(std::format("The workspace is invalid at line {}, column {}. {}",
                                           position.line, position.column, syntaxCheck.error().message));
    }
    nlohmann::json root = nlohmann::json::parse(text, nullptr, false);
    const auto version = root.is_object() ? root.value("matchbench", nlohmann::json()) : nlohmann::json();
    if (!version.is_number_unsigned() || version == 0) {
        return std::unexpected(
            "This is not a Matchbench workspace: it has no \"matchbench\" format version.");
    }
    if (version > formatVersion) {
        return std::unexpected(std::format(
            "The workspace has format version {}, and this Matchbench reads up to {}. Use a newer one.",
            version.dump(), formatVersion));
    }
    root.erase("matchbench");
    try {
        Workspace workspace;
        const QDir baseDirectory(directory);
        WorkspaceParser{baseDirectory, root}.parse(root, workspace);
        finalizeWorkspace(workspace);
        if (version == 1) {
            migrateFromVersion1(workspace);
        }
        if (version < 3) {
            migratePlanExpectations(workspace);
        }
        return workspace;
    } catch (const SchemaError& error) {
        return std::unexpected(std::format("The workspace is invalid: {}{}.",
                                           error.message.starts_with('/') ? "" : "it", error.message));
    }
}

std::string serializeWorkspace(Workspace workspace, const QString& directory) {
    clearDerivedAttributes(workspace);
    // Saving does not accept a changed effect: the next reload finds it again.
    for (SavedRule& rule : workspace.rules) {
        if (rule.previousAttributes && rule.origin) {
            rule.accessAttributes = *rule.previousAttributes;
            rule.origin->importedAccess = rule.accessAttributes.getAccessKeyword();
        }
    }
    // Text that a previous version saved, or that was edited in place, has not been redacted yet.
    for (SampleSource& source : workspace.samples) {
        source.text = QByteArray::fromStdString(redactCredentials(source.text.toStdString()));
    }
    workspace.keyspace = redactRedisCommands(workspace.keyspace);
    const QDir baseDirectory(directory);
    WorkspaceSerializer serializer{baseDirectory, {{"matchbench", formatVersion}}};
    visitMembers(serializer, workspace);
    return serializer.object.dump(2) + '\n';
}

std::optional<Fingerprint> computeFingerprint(const QString& path) {
    const auto bytes = readFileBytes(path, maxFileBytes);
    return bytes ? std::optional(hashBytes({bytes->constData(), static_cast<std::size_t>(bytes->size())}))
                 : std::nullopt;
}

std::expected<Workspace, std::string> openWorkspace(const QString& path) {
    return readFileText(path, maxFileBytes).and_then([&](const std::string& text) {
        return parseWorkspace(text, QFileInfo(path).absolutePath())
            .transform_error([&](const std::string& errorMessage) {
                return formatNativePath(path) + ": " + errorMessage;
            });
    });
}

Status saveWorkspace(const Workspace& workspace, const QString& path) {
    const std::string text = serializeWorkspace(workspace, QFileInfo(path).absolutePath());
    if (text.size() > maxFileBytes) {
        return std::unexpected(std::format("{} was not written: the workspace has {} bytes, which exceeds "
                                           "the limit of {} MiB. Move its pasted messages to a capture file.",
                                           formatNativePath(path), text.size(),
                                           maxFileBytes / limits::mebibyte));
    }
    return writeFile(path, text);
}

} // namespace matchbench
