// batch: one JSON response line per JSON request line. Requests are parsed by readLiteral() and responses are
// written by JsonObject, because both may contain numbers that a JSON library would round.
#include "app/cli/access_batch.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/plan_command.h"
#include "app/cli/rule_arguments.h"
#include "core/analysis/comparison.h"
#include "core/analysis/conversion.h"
#include "core/assist/fixes.h"
#include "core/explain/explanation.h"
#include "core/messages/input.h"
#include "core/redis/record_set.h"
#include "core/redis/script_runner.h"
#include "core/text/json_writer.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"
#include "core/text/value_text.h"

#include <array>
#include <format>

namespace matchbench::cli {
namespace {

// Has the layout of a request's "message" member, in which the payload is always a JSON value.
JsonObject makeWitnessJson(const Message& message) {
    JsonObject object;
    object.addIfPresent("key", message.key);
    if (!message.payload.empty()) {
        object.add("payload", JsonSource{message.payload});
    }
    return object;
}

JsonObject makeSpanJson(Span span) {
    return JsonObject().add("begin", span.begin).add("end", span.end);
}

JsonObject makeDiagnosticJson(const Diagnostic& diagnostic) {
    JsonObject object;
    object.add("severity", getSeverityName(diagnostic.severity))
        .add("code", diagnostic.code)
        .add("message", diagnostic.message)
        .add("span", makeSpanJson(diagnostic.span));
    if (const auto& fix = diagnostic.fix) {
        object.add("fix", JsonObject()
                              .add("title", fix->title)
                              .add("span", makeSpanJson(fix->edit.span))
                              .add("text", fix->edit.replacement));
    }
    return object;
}

template <class Result>
JsonObject makeResponse(const Result& result, std::span<const JsonObject> diagnostics) {
    return JsonObject().add("result", result).add("diagnostics", diagnostics);
}

JsonObject makeTooLongResponse() {
    const Diagnostic error =
        makeError("too-long", {},
                  std::format("A request is limited to {} MiB.", limits::maxMessageBytes / limits::mebibyte));
    return makeResponse("bad-request", std::array{makeDiagnosticJson(error)});
}

class BatchRequestHandler {
public:
    BatchRequestHandler(std::string_view line, Semantics semantics, ScriptRunner& runner)
        : m_line(line), m_semantics(semantics), m_runner(runner) {}

    JsonObject handleRequest() {
        std::optional<std::string> result;
        try {
            result = dispatchOperation();
        } catch (const CommandError& error) {
            m_responseMembers.clear();
            addDiagnostic(makeError("bad-request", {}, error.message));
            result = "bad-request";
        }
        JsonObject response = m_resultJson.empty() ? makeResponse(result, m_diagnostics)
                                                   : makeResponse(VerbatimJson{m_resultJson}, m_diagnostics);
        for (const auto& [name, json] : m_responseMembers) {
            response.add(name, JsonSource{json});
        }
        return response;
    }

private:
    // Buffers the member, because it follows "result" and "diagnostics". `name` must be a string literal.
    template <class T>
    void addResponseMember(std::string_view name, const T& value) {
        m_responseMembers.emplace_back(name, formatJson(value));
    }

    // `memberName` is the request member that `diagnostic` refers to; "a" and "b" are reported as "operand".
    void addDiagnostic(const Diagnostic& diagnostic, std::string_view memberName = {}) {
        JsonObject& object = m_diagnostics.emplace_back(makeDiagnosticJson(diagnostic));
        if (memberName == "a" || memberName == "b") {
            object.add("operand", memberName);
        }
    }

    static const Literal* getOptionalMember(const Literal& object, std::string_view name, Kind kind) {
        const Literal* value = object.findMember(name);
        if (value != nullptr && value->kind != kind && value->kind != Kind::Null) {
            throw CommandError{std::format("\"{}\" must be {}.", name, describeKind(kind))};
        }
        return value != nullptr && value->kind == kind ? value : nullptr;
    }

    const Literal& getRequiredMember(std::string_view name, Kind kind = Kind::String) const {
        const Literal* value = getOptionalMember(m_request, name, kind);
        if (value == nullptr) {
            throw CommandError{std::format("The request needs \"{}\".", name)};
        }
        return *value;
    }

    const Dialect& getDialect(std::string_view memberName) const {
        const Dialect* dialect = findDialect(getRequiredMember(memberName).text);
        if (dialect == nullptr) {
            throw CommandError{std::format("There is no dialect called {}.",
                                           quoteExcerpt(getRequiredMember(memberName).text))};
        }
        return *dialect;
    }

    Rule compileRule(std::string_view memberName, const Dialect& dialect) {
        Rule compiled = compile(dialect, getRequiredMember(memberName).text, m_semantics);
        for (const Diagnostic& diagnostic : compiled.diagnostics) {
            addDiagnostic(diagnostic, memberName);
        }
        return compiled;
    }

    Rule compileMatchingRule(std::string_view memberName) {
        if (getDialect("dialect").isQuery()) {
            throw CommandError{"A query matches no messages. Use \"op\":\"query\"."};
        }
        return compileRule(memberName, getDialect("dialect"));
    }

    // Returns the "result" member; nullopt is written as null.
    void handlePlan() {
        // Unlike a rule, a plan has the engine's semantics unless a reading is given.
        const PlanResponse response = answerPlanRequest(
            m_request, m_line, m_request.findMember("reading") != nullptr ? m_semantics : Semantics::Engine);
        for (const Diagnostic& diagnostic : response.diagnostics) {
            addDiagnostic(diagnostic);
        }
        addResponseMember("why", response.reasons);
        m_resultJson = response.resultJson;
    }

    std::optional<std::string> dispatchOperation() {
        m_request =
            unwrapOrThrow(readLiteral(m_line, Syntax::Json).transform_error([](const Diagnostic& error) {
                return std::format("Byte {}: {}", error.span.begin, error.message);
            }));
        if (const Literal* semanticsMember = getOptionalMember(m_request, "reading", Kind::String)) {
            const auto semantics = parseSemantics(semanticsMember->text);
            if (!semantics) {
                throw CommandError{std::format(R"("reading" must be "manual" or "engine", found {}.)",
                                               quoteExcerpt(semanticsMember->text))};
            }
            m_semantics = *semantics;
        }
        const std::string& operation = getRequiredMember("op").text;
        if (operation == "canon") {
            return handleCanon();
        }
        if (operation == "match") {
            return std::string(handleMatch());
        }
        if (operation == "relate") {
            return std::string(handleRelate());
        }
        if (operation == "convert") {
            return std::string(handleConvert());
        }
        if (operation == "query") {
            return std::string(handleQuery());
        }
        if (operation == "plan") {
            handlePlan();
            return std::nullopt;
        }
        if (operation == "access-diff") {
            const AccessDiffResponse response = answerAccessDiffRequest(m_request);
            addResponseMember("witnesses", response.witnesses);
            addResponseMember("possible_witnesses", response.possibleWitnesses);
            addResponseMember("why", response.reason);
            return std::string(response.result);
        }
        if (operation == "access") {
            const AccessResponse response = answerAccessRequest(m_request);
            addResponseMember("lines", response.lines);
            addResponseMember("overridden_lines", response.overriddenLines);
            addResponseMember("why", response.reason);
            return std::string(response.result);
        }
        throw CommandError{std::format(
            "\"op\" must be match, canon, relate, convert, query, plan, access or access-diff, found {}.",
            quoteExcerpt(operation))};
    }

    std::optional<std::string> handleCanon() {
        const Rule rule = compileRule("rule", getDialect("dialect"));
        if (!rule.isValid()) {
            return std::nullopt;
        }
        if (rule.dialect->getRuleProperties != nullptr) {
            JsonObject properties;
            for (const RuleProperty& property : rule.dialect->getRuleProperties(rule.text)) {
                properties.add(property.name, JsonSource{toJson(property.value.getView())});
            }
            addResponseMember("parts", properties);
        }
        return getCanonicalForm(rule);
    }

    std::string_view handleMatch() {
        const Literal& messageObject = getRequiredMember("message", Kind::Object);
        const Literal* key = getOptionalMember(messageObject, "key", Kind::String);
        const Literal* payload = messageObject.findMember("payload");
        const Message message =
            Message::withJson(key != nullptr ? std::optional(key->text) : std::nullopt,
                              payload != nullptr ? std::string(payload->span.getSubstring(m_line)) : "");
        const Rule compiled = compileMatchingRule("rule");
        const Explanation explanation =
            compiled.matcher
                ? explainVerdict(compiled, message)
                : Explanation{Verdict::NoMatch,
                              "The rule is invalid: " + findFirstError(compiled.diagnostics)->message};
        std::vector<std::string> fixes;
        for (RuleFix& fix : explanation.verdict != Verdict::Match ? findFixes({compiled, message})
                                                                  : std::vector<RuleFix>()) {
            fixes.push_back(std::move(fix.text));
        }
        addResponseMember("why", explanation.getFullText());
        addResponseMember("fixes", fixes);
        if (!explanation.semanticsDifference.empty()) {
            addResponseMember("other_reading", nameOf(evaluate(*compiled.otherMatcher, message)));
        }
        return compiled.matcher ? nameOf(explanation.verdict) : "invalid-rule";
    }

    void addWitnesses(
        std::initializer_list<std::pair<std::string_view, const std::optional<Message>&>> witnesses) {
        JsonObject object;
        for (const auto& [name, witness] : witnesses) {
            if (witness) {
                object.add(name, makeWitnessJson(*witness));
            }
        }
        addResponseMember("witnesses", object);
    }

    std::string_view handleRelate() {
        const Rule ruleA = compileMatchingRule("a");
        const Rule ruleB = compileMatchingRule("b");
        if (!ruleA.matcher || !ruleB.matcher) {
            return "invalid-rule";
        }
        const Comparison comparison = compareRules(ruleA, ruleB);
        addWitnesses({{"both", comparison.sharedWitness},
                      {"only_a", comparison.onlyAWitness},
                      {"only_b", comparison.onlyBWitness}});
        if (comparison.relation == Relation::Unknown) {
            addResponseMember("why", comparison.reason);
        }
        return getRelationName(comparison.relation);
    }

    std::string_view handleConvert() {
        const Dialect& targetDialect = getDialect("to");
        const Rule rule = compileMatchingRule("rule");
        if (!rule.matcher) {
            return "invalid-rule";
        }
        const Conversion conversion = convertRule(rule, targetDialect);
        addResponseMember("rules", conversion.rules);
        addWitnesses({{"gained", conversion.gainedWitness}, {"lost", conversion.lostWitness}});
        addResponseMember("why", joinStrings(conversion.notes, " "));
        return getFidelityName(conversion.fidelity);
    }

    // Accepts a string, a number or {"hex": DIGITS}.
    static std::optional<std::string> parseSetupArgument(const Literal& argument) {
        if (const Literal* hex = argument.findMember("hex")) {
            return fromHex(hex->text);
        }
        return argument.kind >= Kind::Integer && argument.kind <= Kind::String ? std::optional(argument.text)
                                                                               : std::nullopt;
    }

    std::shared_ptr<const KeyspaceSource> parseSetupCommands() const {
        KeyspaceSource source;
        if (const Literal* version = getOptionalMember(m_request, "version", Kind::String)) {
            source.version = unwrapOrThrow(ServerVersion::parse(version->text));
        }
        const Literal* commands = getOptionalMember(m_request, "setup", Kind::Array);
        for (const Literal& command :
             commands != nullptr ? std::span(commands->items) : std::span<const Literal>()) {
            source.commands.push_back({{}, source.commands.size() + 1});
            for (const Literal& argument : command.items) {
                const auto bytes = parseSetupArgument(argument);
                if (!bytes || command.kind != Kind::Array) {
                    throw CommandError{std::format("Command {} of \"setup\" must be an array of strings.",
                                                   source.commands.size())};
                }
                source.commands.back().arguments.push_back(*bytes);
            }
        }
        return std::make_shared<const KeyspaceSource>(std::move(source));
    }

    std::vector<std::string> parseScriptInputs(const char* memberName) const {
        std::vector<std::string> inputs;
        const Literal* list = getOptionalMember(m_request, memberName, Kind::Array);
        for (const Literal& item : list != nullptr ? std::span(list->items) : std::span<const Literal>()) {
            const auto bytes = parseSetupArgument(item);
            if (!bytes) {
                throw CommandError{std::format("\"{}\" must be an array of strings.", memberName)};
            }
            inputs.push_back(*bytes);
        }
        return inputs;
    }

    std::string_view handleQuery() {
        const auto keyspace = parseSetupCommands();
        const Rule rule = compileRule("rule", getQueryDialect());
        if (!rule.isValid()) {
            return "invalid-rule";
        }
        Diagnostics ignoredDiagnostics;
        const Query query = parseQueryLeniently(rule.text, ignoredDiagnostics);
        const RecordSet records(query, m_runner.run(keyspace, {query.script, parseScriptInputs("keys"),
                                                               parseScriptInputs("argv")}));
        for (const std::string& warning : records.getWarnings()) {
            addDiagnostic(makeWarning("reply-trap", query.scriptSpan, warning));
        }
        std::vector<JsonObject> objects;
        for (std::size_t recordIndex = 0; recordIndex < records.size() && records.getError().empty();
             ++recordIndex) {
            objects.push_back(records.makeRecordJson(recordIndex));
        }
        addResponseMember("records", objects);
        if (records.getScriptResult().errorMessage.empty()) {
            addResponseMember("reply",
                              JsonSource{formatReplyJson(records.getScriptResult().reply.getView())});
        }
        if (!records.getError().empty()) {
            addDiagnostic(makeError("query-failed", query.scriptSpan, records.getError()));
            return "error";
        }
        return records.isPlainScript() ? "reply" : "records";
    }

    std::string_view m_line;
    Semantics m_semantics;
    ScriptRunner& m_runner;
    Literal m_request;
    std::string m_resultJson; // Set if the result is not a string.
    std::vector<JsonObject> m_diagnostics;
    std::vector<std::pair<std::string_view, std::string>> m_responseMembers; // Name and JSON text.
};

} // namespace

ExitCode runBatch(const Arguments& arguments) {
    const Input input = makeDecodingInput(makeStandardInput());
    ScriptRunner runner;
    std::string line;
    bool isTooLong = false;
    const auto processLine = [&] {
        if (isTooLong || !trimWhitespace(line).empty()) {
            const JsonObject response =
                isTooLong ? makeTooLongResponse()
                          : BatchRequestHandler(line, getSemantics(arguments), runner).handleRequest();
            printLine(response.getText());
            flushOutput();
        }
        line.clear();
        isTooLong = false;
    };
    std::string buffer(limits::mebibyte / 16, '\0');
    while (const std::size_t byteCount = unwrapOrThrow(input(buffer))) {
        const std::vector<std::string_view> fragments = splitString({buffer.data(), byteCount}, '\n');
        for (const std::string_view& fragment : fragments) {
            isTooLong = isTooLong || line.size() + fragment.size() > limits::maxMessageBytes;
            line += isTooLong ? "" : fragment;
            if (&fragment != &fragments.back()) {
                processLine();
            }
        }
    }
    processLine();
    return ExitCode::Success;
}

} // namespace matchbench::cli
