#include "core/redis/query_checks.h"

#include "core/text/literal.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <format>

namespace matchbench {
namespace {

// Longer than for a run after a keystroke, so that a loaded machine does not fail a check.
constexpr std::chrono::seconds queryCheckTimeout{10};

// An empty string means that the expectation is satisfied. The error is a defect of the expectation.
using Mismatch = std::expected<std::string, std::string>;

bool isJsonEqual(std::string_view actualJson, const Literal& expected) {
    const auto actual = readLiteral(actualJson, Syntax::Json);
    return actual &&
           areValuesEqual(actual->toValue().getView(), expected.toValue().getView(), Equality::ByValue);
}

std::string formatRecordExcerpt(const RecordSet& records, std::size_t recordIndex) {
    return escapeAndTruncate(records.makeRecordJson(recordIndex).getText(), 300);
}

Mismatch compareRecordCount(const RecordSet& records, std::string_view expectedCount) {
    return std::to_string(records.size()) == expectedCount
               ? ""
               : std::format("The query returned {}, expected {}.", formatCount(records.size(), "record"),
                             expectedCount);
}

Mismatch compareAllRecords(const RecordSet& records, std::string_view jsonLines) {
    std::vector<std::string_view> lines = splitString(jsonLines, '\n');
    std::erase_if(lines, [](std::string_view line) { return trimWhitespace(line).empty(); });
    for (std::size_t index = 0; index < std::min(lines.size(), records.size()); ++index) {
        const auto expected = readLiteral(lines[index], Syntax::Json);
        if (!expected) {
            return std::unexpected(std::format("Record {}: {}", index + 1, expected.error().message));
        }
        if (!isJsonEqual(records.makeRecordJson(index).getText(), *expected)) {
            return std::format("Record {} is {}, expected {}.", index + 1,
                               formatRecordExcerpt(records, index), escapeAndTruncate(lines[index], 300));
        }
    }
    return compareRecordCount(records, std::to_string(lines.size()));
}

Mismatch searchRecords(const RecordSet& records, const Literal& expected, bool mustExist) {
    if (expected.kind != Kind::Object) {
        return std::unexpected("Its JSON must be an object.");
    }
    const std::span<const Placeholder> fields = records.getFields();
    std::vector<std::pair<std::size_t, const Literal*>> expectedCells;
    for (std::size_t index = 0; index < expected.items.size(); index += 2) {
        const auto field = std::ranges::find(fields, expected.items[index].text, &Placeholder::key);
        if (field == fields.end()) {
            return std::unexpected(
                std::format("The query has no placeholder {}.", quoteExcerpt(expected.items[index].text)));
        }
        expectedCells.emplace_back(static_cast<std::size_t>(field - fields.begin()),
                                   &expected.items[index + 1]);
    }
    for (std::size_t recordIndex = 0; recordIndex < records.size(); ++recordIndex) {
        if (std::ranges::all_of(expectedCells, [&](const auto& cell) {
                return isJsonEqual(
                    formatTypedJson(records.getCellBytes(recordIndex, cell.first), fields[cell.first].type),
                    *cell.second);
            })) {
            return mustExist ? ""
                             : std::format("Record {} is {}.", recordIndex + 1,
                                           formatRecordExcerpt(records, recordIndex));
        }
    }
    return mustExist ? std::format("The query returned {}, and none has these values.",
                                   formatCount(records.size(), "record"))
                     : "";
}

Mismatch findMismatch(const RecordSet& records, const QueryExpectation& expectation) {
    const ScriptResult& result = records.getScriptResult();
    const bool isAboutReply = expectation.kind == "reply";
    // A plain script may be expected to reply with an error.
    const bool isErrorComparable = isAboutReply && records.isPlainScript() && result.errorMessage.empty();
    if (!records.getError().empty() && !isErrorComparable) {
        return records.getError();
    }
    if (records.isPlainScript() && !isAboutReply) {
        return "The script has no placeholders, so it has no records.";
    }
    if (expectation.kind == "records") {
        return compareAllRecords(records, expectation.json);
    }
    const auto expected = readLiteral(expectation.json, Syntax::Json);
    if (!expected) {
        return std::unexpected(expected.error().message);
    }
    if (isAboutReply) {
        const std::string actualJson = formatReplyJson(result.reply.getView());
        return isJsonEqual(actualJson, *expected)
                   ? ""
                   : std::format("The reply is {}.", escapeAndTruncate(actualJson, 300));
    }
    if (expectation.kind == "count") {
        return expected->kind == Kind::Integer ? compareRecordCount(records, expected->text)
                                               : std::unexpected("Its JSON must be an integer.");
    }
    if (expectation.kind == "contains" || expectation.kind == "excludes") {
        return searchRecords(records, *expected, expectation.kind == "contains");
    }
    return std::unexpected("Its kind must be records, contains, excludes, count or reply.");
}

} // namespace

std::string describeQueryExpectation(const QueryExpectation& expectation) {
    const std::string json = escapeAndTruncate(replaceAll(trimWhitespace(expectation.json), "\n", " "), 300);
    if (expectation.kind == "records") {
        return json.empty() ? "must return no records" : "must return exactly " + json;
    }
    if (expectation.kind == "contains" || expectation.kind == "excludes") {
        return std::format("must return {} record with {}", expectation.kind == "contains" ? "a" : "no",
                           json);
    }
    return std::format("must have the {} {}",
                       expectation.kind == "count" ? "record count" : escapeAndTruncate(expectation.kind),
                       json);
}

std::string findQueryFailure(const RecordSet& records, const QueryExpectation& expectation) {
    const Mismatch mismatch = findMismatch(records, expectation);
    return mismatch ? *mismatch : "The expectation is invalid. " + mismatch.error();
}

std::vector<ExpectationResult> checkQuery(const SavedRule& rule,
                                          const std::shared_ptr<const KeyspaceSource>& keyspace,
                                          ScriptRunner& runner, const std::stop_token& stopToken) {
    const Rule compiledRule = rule.compile();
    Diagnostics ignoredDiagnostics;
    const Query query = parseQueryLeniently(rule.text, ignoredDiagnostics);
    const RecordSet records(
        query,
        compiledRule.isValid()
            ? runner.run(keyspace, {query.script, rule.query.keys, rule.query.arguments}, stopToken,
                         queryCheckTimeout)
            : ScriptResult{{}, "The rule is invalid: " + findFirstError(compiledRule.diagnostics)->message});
    if (rule.query.expectations.empty()) {
        return {{rule.getLabel(), "must run without an error", records.getError()}};
    }
    std::vector<ExpectationResult> results;
    results.reserve(rule.query.expectations.size());
    for (const QueryExpectation& expectation : rule.query.expectations) {
        results.push_back(
            {rule.getLabel(), describeQueryExpectation(expectation), findQueryFailure(records, expectation)});
    }
    return results;
}

std::vector<ExpectationResult> WorkspaceQueryChecker::checkRule(const SavedRule& rule) {
    if (rule.query.expectations.empty() && (!rule.dialect->isQuery() || rule.text.empty())) {
        return {};
    }
    if (!rule.dialect->isQuery()) {
        return {{rule.getLabel(), "must be a query", "It has expectations on records, but is not a query."}};
    }
    if (!m_keyspace) {
        Store samples;
        for (const SampleSource& source : m_workspace.samples) {
            const Capture capture = source.load();
            if (capture.error) {
                return {{rule.getLabel(), "must have its samples",
                         std::format("{}: {}", source.name, *capture.error)}};
            }
            samples.append(capture.store);
        }
        m_keyspace = KeyspaceSource::fromSamples(std::move(samples), m_workspace.keyspace);
    }
    return checkQuery(rule, m_keyspace, m_runner);
}

} // namespace matchbench
