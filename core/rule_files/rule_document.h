// A rule file's text, with its rules as views into it. File content is never executed. Plain values and pure
// functions.
#pragma once

#include "core/workspace/workspace.h"

#include <expected>
#include <set>

namespace matchbench {

struct RuleFormat;

// How a rule's text is represented in its file.
enum class Quoting : std::uint8_t { Line, Block, DoubleQuoted, SingleQuoted, TaggedYaml };

// The list element that holds a rule, which is what a removal deletes and an insertion copies.
struct ListItem {
    enum class Kind : std::uint8_t {
        None,           // The rule can only be replaced.
        Line,           // `span` covers the content of whole lines.
        CommaSeparated, // `span` is an array element or an object member.
    };

    Kind kind = Kind::None;
    Span span;
    bool canBeCopied = true;
    std::optional<std::size_t> previousItemEnd; // For CommaSeparated.
};

struct RuleLocation {
    Span span;
    Quoting quoting = Quoting::Line;
    ListItem item;
    // The access keyword and its trailing blanks, in a format that has one on each rule. Empty if it is
    // implied.
    std::optional<Span> accessSpan;
    std::string textPrefix; // The start of the rule's text that the file stores outside `span`.
    std::string textSuffix; // The end of the rule's text that the application appends; only for TaggedYaml.
};

// A file, or a directory of files, that a config reads.
struct FileReference {
    std::string path; // As written.
    std::string_view formatId;
    Span span; // Of `path`; only in a mosquitto config.
    bool isDirectory = false;
    // Only for Zenoh's __config__: the structural path of its object, and that object's other members.
    std::string container;
    std::vector<std::string> siblingNames;
};

struct RuleDocument {
    const RuleFormat* format = nullptr;
    std::string_view formatDescription; // Completes "read as ...".
    QString path;
    std::string text;
    const Dialect* listDialect = nullptr; // Set if the format does not determine the dialect.
    bool isPlan = false;
    bool hasHashComments = false;  // Comments between list items start with # instead of //.
    bool hasUnlistedRules = false; // The config has subscriptions that `rules` lacks. A note names them.
    std::vector<SavedRule> rules;  // In file order, each with an origin.
    std::vector<RuleLocation> locations; // Parallel to `rules`.
    std::vector<std::string> notes;
    std::vector<std::string> engineErrors; // Why the engine would not load the file.
    std::vector<FileReference> references;
    std::set<std::string> rootMemberNames; // Only in a Zenoh config.

    void addRule(SavedRule rule, std::string container, const RuleLocation& location);
};

using RuleDocumentResult = std::expected<RuleDocument, std::string>;

struct DocumentOptions {
    const Dialect* dialect = nullptr; // Detected if null, and ignored if the format determines it.
    QString path;                     // Absolute, or empty.
    std::string_view formatId;        // Detected if empty.
    // Unless this is set, `dialect` makes text in no known format a list with one rule per line.
    bool isDialectHint = false;
};

// Whether `prefix`, the start of the file at `path`, is a rule file or a config of any kind.
bool isRuleDocument(std::string_view prefix, const QString& path);
// Returns null if no format recognizes `text`, which may be only a prefix of the file at `path`.
const RuleFormat* detectRuleFormat(std::string_view text, const QString& path);
RuleDocumentResult parseRuleDocument(std::string text, const DocumentOptions& options);
std::string_view getFormatId(const RuleDocument& document);
// Whether an engine loads the file as code, so that its rules have that engine's semantics.
bool isEngineSource(const RuleDocument& document);

// Returns why the engine of `rule` would reject its text or, with `includesSkipped`, load it but skip it.
std::optional<std::string> findEngineRejection(const SavedRule& rule, bool includesSkipped = true);

} // namespace matchbench
