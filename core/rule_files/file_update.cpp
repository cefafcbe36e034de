#include "core/rule_files/file_update.h"

#include "core/rule_files/formats/formats.h"
#include "core/text/limits.h"
#include "core/text/strings.h"

#include <QStringEncoder>

#include <algorithm>
#include <format>
#include <unordered_map>

namespace matchbench {
namespace {

// The edits of one document, and the workspace rule behind each rule of the result.
class EditList {
public:
    explicit EditList(const RuleDocument& document)
        : m_document(document), m_ruleIndicesBySource(document.rules.size()) {}

    void addRule(std::size_t ruleIndex, const SavedRule& rule, std::size_t documentIndex) {
        const bool isInserted = rule.origin && rule.origin->state == LinkState::Inserted;
        const SavedRule& stored = m_document.rules[documentIndex];
        const std::string& keyword = rule.accessAttributes.getAccessKeyword();
        if (!isInserted) {
            m_ruleIndicesBySource[documentIndex] = ruleIndex;
        }
        if (isInserted || rule.text != stored.text || keyword != stored.accessAttributes.getAccessKeyword()) {
            addEdit({isInserted ? RuleEdit::Kind::InsertAfter : RuleEdit::Kind::Replace, documentIndex,
                     rule.text, keyword},
                    ruleIndex);
        }
    }
    void removeRule(std::size_t documentIndex) {
        addEdit({RuleEdit::Kind::Remove, documentIndex}, std::nullopt);
    }
    // `sourceIndex` is an element of EditedDocument::sourceIndices.
    std::optional<std::size_t> findRuleIndex(std::size_t sourceIndex) const {
        return m_ruleIndicesBySource[sourceIndex];
    }
    std::expected<EditedDocument, std::string> apply() const { return applyRuleEdits(m_document, m_edits); }

private:
    void addEdit(RuleEdit edit, std::optional<std::size_t> ruleIndex) {
        m_edits.push_back(std::move(edit));
        m_ruleIndicesBySource.push_back(ruleIndex);
    }

    const RuleDocument& m_document;
    std::vector<RuleEdit> m_edits;
    std::vector<std::optional<std::size_t>> m_ruleIndicesBySource;
};

std::string describeRuleLocation(const SavedRule& rule) {
    return std::format("{} line {}", rule.origin->state == LinkState::Inserted ? "new rule after" : "rule at",
                       rule.origin->line);
}

std::optional<std::string> findWriteError(const SavedRule& rule, const SavedRule& stored,
                                          const RuleDocument& document) {
    if (rule.origin->state == LinkState::Conflict) {
        return "was also changed in the file. Select it, and keep one of the two versions.";
    }
    if (document.listDialect == nullptr && rule.dialect != stored.dialect) {
        return std::format("has the dialect {}, but the file holds {} rules.", rule.dialect->title,
                           stored.dialect->title);
    }
    const Rule compiled = compile(*rule.dialect, rule.text, rule.semantics);
    if (!compiled.isValid() &&
        !compile(*rule.dialect, rule.text, getOtherSemantics(rule.semantics)).isValid()) {
        return "is invalid: " + findFirstError(compiled.diagnostics)->message;
    }
    return std::nullopt;
}

std::expected<EditList, std::string> collectEdits(const Workspace& workspace, const LinkedFile& file,
                                                  std::vector<std::string>& engineRejections) {
    const RuleDocument& document = *file.document;
    std::unordered_map<std::string, std::size_t> indicesByIdentity;
    for (std::size_t index = 0; index < document.rules.size(); ++index) {
        indicesByIdentity.emplace(document.rules[index].origin->formatIdentity(), index);
    }
    EditList edits(document);
    for (std::size_t ruleIndex = 0; ruleIndex < workspace.rules.size(); ++ruleIndex) {
        const SavedRule& rule = workspace.rules[ruleIndex];
        if (!isRuleOfFile(rule, file) || rule.origin->state == LinkState::Missing) {
            continue;
        }
        const std::size_t index = indicesByIdentity.at(rule.origin->formatIdentity());
        if (rule.hasUnwrittenEdit()) {
            if (const auto writeError = findWriteError(rule, document.rules[index], document)) {
                return std::unexpected(std::format("The {} {}", describeRuleLocation(rule), *writeError));
            }
            if (const auto rejection = findEngineRejection(rule)) {
                engineRejections.push_back(std::format("The {}: {}", describeRuleLocation(rule), *rejection));
            }
        }
        edits.addRule(ruleIndex, rule, index);
    }
    for (const SavedRule& rule : file.removedRules) {
        edits.removeRule(indicesByIdentity.at(rule.origin->formatIdentity()));
    }
    return edits;
}

std::string encodeLikeOriginal(const QByteArray& originalBytes, const std::string& text) {
    const auto encoding = QStringConverter::encodingForData(originalBytes);
    if (!encoding || encoding == QStringConverter::Utf8) {
        return (encoding ? "\xEF\xBB\xBF" : "") + text;
    }
    return QByteArray(
               QStringEncoder(*encoding, QStringConverter::Flag::WriteBom)(QString::fromStdString(text)))
        .toStdString();
}

} // namespace

Status checkEditIsPossible(const LinkedFile& file, const SavedRule& rule, RuleEdit::Kind kind) {
    if (!file.document || rule.origin->state == LinkState::Missing) {
        return std::unexpected(file.document
                                   ? std::format("The rule is no longer in {}.", formatNativePath(file.path))
                                   : file.readError);
    }
    const std::vector<SavedRule>& rules = file.document->rules;
    const auto stored = std::ranges::find_if(rules, [&](const SavedRule& candidate) {
        return candidate.origin->indexInContainer == rule.origin->indexInContainer &&
               candidate.origin->container == rule.origin->container;
    });
    return validateEdit(*file.document, {kind, static_cast<std::size_t>(stored - rules.begin())});
}

std::expected<FileUpdate, std::string> prepareFileUpdate(Workspace workspace, std::size_t fileIndex) {
    LinkedFile& file = workspace.files[fileIndex];
    if (!file.document) {
        return std::unexpected(file.readError);
    }
    FileUpdate update;
    const auto edits = collectEdits(workspace, file, update.engineRejections);
    auto edited = edits.and_then(&EditList::apply);
    if (!edited) {
        return std::unexpected(edited.error());
    }
    if (edited->document.engineErrors.size() > file.document->engineErrors.size()) {
        std::ranges::copy(edited->document.engineErrors, std::back_inserter(update.engineRejections));
    }
    // With the origins of the new document, the merge finds each rule unchanged.
    for (std::size_t index = 0; index < edited->sourceIndices.size(); ++index) {
        if (const auto ruleIndex = edits->findRuleIndex(edited->sourceIndices[index])) {
            const SavedRule& written = edited->document.rules[index];
            SavedRule& rule = workspace.rules[*ruleIndex];
            rule.name = rule.name == rule.origin->importedName ? written.name : rule.name;
            rule.text = written.text;
            rule.origin = written.origin;
        }
    }
    file.removedRules.clear();
    update.document = std::make_shared<const RuleDocument>(std::move(edited->document));
    mergeDocument(workspace, fileIndex, update.document);
    update.workspace = std::move(workspace);
    return update;
}

Status writeRuleDocument(const RuleDocument& document, std::string_view expectedText) {
    return readFileBytes(document.path, limits::maxRuleFileBytes)
        .and_then([&](const QByteArray& bytes) -> Status {
            if (readAll(makeMemoryInput(bytes), limits::maxRuleFileBytes) != expectedText) {
                return std::unexpected(formatNativePath(document.path) +
                                       " was not written, because it changed after the diff was computed.");
            }
            return writeFile(document.path, encodeLikeOriginal(bytes, document.text));
        });
}

std::expected<EditedPlan, std::string> buildEditedPlan(const Workspace& workspace, std::size_t planIndex) {
    const auto document =
        parseRuleDocument(workspace.plans[planIndex].text, {.formatId = makeNormalizerFormat().id});
    if (!document || !document->isPlan) {
        return std::unexpected(document ? "The file no longer contains a stream plan." : document.error());
    }
    std::unordered_map<std::size_t, std::size_t> indicesByStep;
    for (std::size_t index = 0; index < document->rules.size(); ++index) {
        indicesByStep.emplace(document->rules[index].planStep->stepIndex, index);
    }
    EditList edits(*document);
    for (std::size_t ruleIndex = 0; ruleIndex < workspace.rules.size(); ++ruleIndex) {
        const SavedRule& rule = workspace.rules[ruleIndex];
        if (rule.planStep && rule.planStep->planIndex == planIndex &&
            indicesByStep.contains(rule.planStep->stepIndex)) {
            edits.addRule(ruleIndex, rule, indicesByStep[rule.planStep->stepIndex]);
        }
    }
    for (std::size_t index = 0; index < document->rules.size(); ++index) {
        // A workspace of an older release has no rules for nested filters, which cannot be removed.
        if (!edits.findRuleIndex(index) && document->locations[index].item.kind != ListItem::Kind::None) {
            edits.removeRule(index);
        }
    }
    return edits.apply().transform([&](EditedDocument edited) {
        EditedPlan plan{std::move(edited.document.text), {}, std::move(edited.document.engineErrors)};
        for (std::size_t index = 0; index < edited.sourceIndices.size(); ++index) {
            const std::size_t stepIndex = edited.document.rules[index].planStep->stepIndex;
            plan.ruleIndicesByStep.resize(std::max(plan.ruleIndicesByStep.size(), stepIndex + 1));
            plan.ruleIndicesByStep[stepIndex] = edits.findRuleIndex(edited.sourceIndices[index]);
        }
        return plan;
    });
}

} // namespace matchbench
