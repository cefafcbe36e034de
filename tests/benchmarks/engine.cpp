// Benchmarks the engine against libduckdb and libzenohc, with interleaved runs in one process. Run it with
// ./dev bench.
#include "core/analysis/comparison.h"
#include "core/dialects/dialect.h"
#include "core/match/evaluation.h"
#include "core/messages/stream.h"
#include "core/text/strings.h"
#include "tests/benchmarks/timing.h"

#include <QLibrary>

#include <format>
#include <print>

using namespace matchbench;
using namespace matchbench::test;

namespace {

template <class Function>
Function* resolveFunction(const QString& library, const char* name) {
    const QFunctionPointer symbol = QLibrary::resolve(library, name);
    if (symbol == nullptr) {
        qFatal("Library %s has no symbol %s", qPrintable(library), name);
    }
    return reinterpret_cast<Function*>(symbol);
}

// Storage for an opaque struct of a peer library's C API.
struct alignas(8) OpaqueStorage {
    std::array<char, 64> bytes{};
};

class DuckDb {
public:
    explicit DuckDb(QString library) : m_library(std::move(library)) {
        void* database = nullptr;
        resolveFunction<int(const char*, void**)>(m_library, "duckdb_open")(nullptr, &database);
        resolveFunction<int(void*, void**)>(m_library, "duckdb_connect")(database, &m_connection);
    }

    std::size_t queryScalar(const std::string& sql) const {
        static auto* const executeQuery =
            resolveFunction<int(void*, const char*, OpaqueStorage*)>(m_library, "duckdb_query");
        static auto* const getInt64Value =
            resolveFunction<qint64(OpaqueStorage*, quint64, quint64)>(m_library, "duckdb_value_int64");
        static auto* const destroyResult =
            resolveFunction<void(OpaqueStorage*)>(m_library, "duckdb_destroy_result");
        OpaqueStorage result;
        if (executeQuery(m_connection, sql.c_str(), &result) != 0) {
            qFatal("DuckDB query failed: %s", sql.c_str());
        }
        const qint64 number = getInt64Value(&result, 0, 0);
        destroyResult(&result);
        return static_cast<std::size_t>(number);
    }

private:
    QString m_library;
    void* m_connection = nullptr;
};

class Zenoh {
public:
    explicit Zenoh(const QString& library)
        : includesKeyExpression(resolveFunction<bool(const OpaqueStorage*, const OpaqueStorage*)>(
              library, "z_keyexpr_includes")),
          computeRelation(resolveFunction<int(const OpaqueStorage*, const OpaqueStorage*)>(
              library, "z_keyexpr_relation_to")),
          canonizeKeyExpression(
              resolveFunction<std::int8_t(char*, std::size_t*)>(library, "z_keyexpr_canonize")),
          m_initializeView(resolveFunction<void(OpaqueStorage*, const char*, std::size_t)>(
              library, "z_view_keyexpr_from_substr_unchecked")) {}

    OpaqueStorage makeKeyExpression(std::string_view text) const {
        OpaqueStorage expression;
        m_initializeView(&expression, text.data(), text.size());
        return expression;
    }

    bool (*includesKeyExpression)(const OpaqueStorage*, const OpaqueStorage*);
    int (*computeRelation)(const OpaqueStorage*, const OpaqueStorage*);
    std::int8_t (*canonizeKeyExpression)(char*, std::size_t*);

private:
    void (*m_initializeView)(OpaqueStorage*, const char*, std::size_t);
};

using CountFunction = std::function<std::size_t()>;

// Aborts if `runEngine` and `runPeer` return different counts. Prints median durations: nanoseconds per item
// if `itemCount` > 0, otherwise total milliseconds.
void compareWithPeer(std::string_view label, const CountFunction& runEngine, std::string_view peerName,
                     const CountFunction& runPeer, std::size_t itemCount = 0, int roundCount = 21) {
    std::vector<double> engineDurations;
    std::vector<double> peerDurations;
    std::size_t engineCount = 0;
    std::size_t peerCount = 0;
    for (int round = 0; round < roundCount; ++round) {
        engineDurations.push_back(measureMilliseconds([&] { engineCount = runEngine(); }));
        peerDurations.push_back(measureMilliseconds([&] { peerCount = runPeer(); }));
        if (engineCount != peerCount) {
            qFatal("%s: engine count %zu differs from peer count %zu", std::string(label).c_str(),
                   engineCount, peerCount);
        }
    }
    const double scale = itemCount > 0 ? 1e6 / static_cast<double>(itemCount) : 1;
    const double engineMedian = computePercentile(engineDurations, 50) * scale;
    const double peerMedian = computePercentile(peerDurations, 50) * scale;
    std::println("{0}, count {1}: {2:.4g} {5}; {3} {4:.4g} {5}; ratio {6:.2g}", label, engineCount,
                 engineMedian, peerName, peerMedian, itemCount > 0 ? "ns" : "ms", engineMedian / peerMedian);
}

CountFunction makeMatchCounter(const Store& store, const char* dialect, const std::string& rule) {
    return [&store, dialect, rule] {
        return evaluate(compile(*findDialect(dialect), rule), store)->getCounts().matchCount;
    };
}

void benchmarkContentMatching(const DuckDb& duckDb, const std::string& path, const Store& store) {
    duckDb.queryScalar(std::format(
        "CREATE TABLE raw AS SELECT unnest(payload.body), payload.source.firmware FROM read_ndjson('{}', "
        "columns={{payload:"
        "'STRUCT(source STRUCT(firmware VARCHAR), body STRUCT(status VARCHAR, tags VARCHAR[], message "
        "VARCHAR))'}});"
        "ATTACH ':memory:' AS best (COMPRESS); USE best;"
        "CREATE TYPE statuses AS ENUM (SELECT DISTINCT status FROM memory.raw WHERE status IS NOT NULL);"
        "CREATE TABLE flat AS SELECT status::statuses AS status, tags, message, firmware FROM memory.raw;"
        "CHECKPOINT best; SELECT 1",
        path));
    const auto makeSqlCounter = [&duckDb](const std::string& predicate) {
        return [&duckDb, predicate] {
            return duckDb.queryScalar("SELECT count(*) FROM flat WHERE " + predicate);
        };
    };
    compareWithPeer("Q1", makeMatchCounter(store, "droonga", R"(["body.status", :equal, "error"])"), "DuckDB",
                    makeSqlCounter("status = 'error'::statuses"));
    compareWithPeer(
        "Q2",
        makeMatchCounter(
            store, "droonga",
            R"([[["body.status", :in, ["error", "warn"]], :and, ["body.tags", :include, "canary"]], :and, )"
            R"(["source.firmware", :start_with, "4."]])"),
        "DuckDB",
        makeSqlCounter(
            "status IN ('error'::statuses, 'warn'::statuses) AND list_contains(tags, 'canary') AND "
            "starts_with(firmware, '4.')"));
    compareWithPeer("Q3", makeMatchCounter(store, "droonga", R"(["body.message", :start_with, "tempé"])"),
                    "DuckDB", makeSqlCounter("starts_with(message, 'tempé')"));
}

void benchmarkKeyMatching(const Zenoh& zenoh, const Store& store, std::span<const std::string_view> rules) {
    std::vector<std::string_view> keys;
    std::vector<OpaqueStorage> keyExpressions;
    for (const Store::Part& part : store.getParts()) {
        for (std::size_t row = 0; row < part.block->size(); ++row) {
            keys.push_back(part.block->getKeyColumn()->at(row).getText());
            keyExpressions.push_back(zenoh.makeKeyExpression(keys.back()));
        }
    }
    const auto makePeerCounter = [&](std::span<const std::string_view> ruleTexts, std::size_t keyCount) {
        return [&, ruleTexts, keyCount] {
            std::size_t count = 0;
            for (const std::string_view text : ruleTexts) {
                const OpaqueStorage rule = zenoh.makeKeyExpression(text);
                for (const OpaqueStorage& key : std::span(keyExpressions).first(keyCount)) {
                    count += zenoh.includesKeyExpression(&rule, &key) ? 1 : 0;
                }
            }
            return count;
        };
    };
    const std::array<std::string_view, 1> motorRules{"fleet/*/*/motor/**/temp"};
    compareWithPeer("Q4", makeMatchCounter(store, "zenoh", std::string(motorRules[0])), "libzenohc",
                    makePeerCounter(motorRules, keys.size()));

    constexpr std::size_t sampleKeyCount = 2000;
    const auto makeEngineCounter = [&](std::span<const std::string_view> ruleTexts) {
        return [&, ruleTexts] {
            std::size_t count = 0;
            for (const std::string_view text : ruleTexts) {
                const Rule rule = compile(*findDialect("zenoh"), std::string(text));
                for (const std::string_view key : std::span(keys).first(sampleKeyCount)) {
                    count += rule.getKeyPattern()->matches(key) ? 1 : 0;
                }
            }
            return count;
        };
    };
    compareWithPeer("one of 500 rules on one key", makeEngineCounter(rules.first(500)), "libzenohc",
                    makePeerCounter(rules.first(500), sampleKeyCount), 500 * sampleKeyCount);
    compareWithPeer("Q4 on one key", makeEngineCounter(motorRules), "libzenohc",
                    makePeerCounter(motorRules, sampleKeyCount), sampleKeyCount);

    const std::string wildcardChain = joinStrings(std::vector<std::string>(10, "**/a"), "/") + "/b";
    const std::string key = joinStrings(std::vector<std::string>(30, "a"), "/") + "/c";
    const std::array chainAndKey{zenoh.makeKeyExpression(wildcardChain), zenoh.makeKeyExpression(key)};
    compareWithPeer(
        "ten **/a",
        [&] {
            return std::size_t{compile(*findDialect("zenoh"), wildcardChain).getKeyPattern()->matches(key)};
        },
        "libzenohc",
        [&] { return std::size_t{zenoh.includesKeyExpression(&chainAndKey[0], &chainAndKey[1])}; }, 0, 1);
}

void benchmarkRuleAnalysis(const Zenoh& zenoh, std::span<const std::string_view> ruleTexts) {
    const Dialect& dialect = *findDialect("zenoh");
    const auto makeSumCounter = [ruleTexts](const std::function<std::size_t(std::size_t)>& computeTerm) {
        return [ruleTexts, computeTerm] {
            std::size_t sum = 0;
            for (std::size_t i = 0; i + 1 < ruleTexts.size(); ++i) {
                sum += computeTerm(i);
            }
            return sum;
        };
    };
    compareWithPeer("canonize", makeSumCounter([&](std::size_t i) {
                        return dialect.canonicalizeRule(ruleTexts[i], Semantics::Manual).size();
                    }),
                    "libzenohc", makeSumCounter([&](std::size_t i) {
                        std::string text(ruleTexts[i]);
                        std::size_t size = text.size();
                        return zenoh.canonizeKeyExpression(text.data(), &size) == 0 ? size : 0;
                    }),
                    ruleTexts.size());

    std::vector<Rule> rules;
    std::vector<OpaqueStorage> keyExpressions;
    for (const std::string_view text : ruleTexts) {
        rules.push_back(compile(dialect, std::string(text)));
        keyExpressions.push_back(zenoh.makeKeyExpression(text));
    }
    // Maps Relation to the libzenohc codes: 0 disjoint, 1 intersects, 2 includes, 3 equals. libzenohc reports
    // Included as intersects.
    constexpr std::array<std::size_t, 6> peerRelationCodes{3, 2, 1, 1, 0, SIZE_MAX};
    compareWithPeer(
        "relate", makeSumCounter([&](std::size_t i) {
            return peerRelationCodes[static_cast<std::size_t>(computeRelation(rules[i], rules[i + 1]))];
        }),
        "libzenohc", makeSumCounter([&](std::size_t i) {
            return static_cast<std::size_t>(
                zenoh.computeRelation(&keyExpressions[i], &keyExpressions[i + 1]));
        }),
        ruleTexts.size());
}

} // namespace

// engine-benchmark WORKLOAD PEER_LIBRARIES
int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    const QString workloadDirectory = QCoreApplication::arguments().value(1);
    const QString peerLibraryDirectory = QCoreApplication::arguments().value(2);
    const QString messagesPath = workloadDirectory + "/messages.jsonl";
    const Store store = loadCapture(makeFileInput(messagesPath).value()).store;
    const std::string ruleText =
        readAll(makeFileInput(workloadDirectory + "/zenoh-rules.txt").value(), SIZE_MAX).value();
    const std::vector<std::string_view> rules = splitString(ruleText, '\n');
    const Zenoh zenoh(peerLibraryDirectory + "/libzenohc");

    benchmarkContentMatching(DuckDb(peerLibraryDirectory + "/libduckdb"), messagesPath.toStdString(), store);
    benchmarkKeyMatching(zenoh, store, rules);
    benchmarkRuleAnalysis(zenoh, std::span(rules).first(5000));
}
