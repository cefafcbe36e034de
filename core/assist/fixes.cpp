#include "core/assist/fixes.h"

#include "core/analysis/comparison.h"
#include "core/assist/fix_candidates.h"
#include "core/dialects/dialect.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <deque>
#include <set>

namespace matchbench {
namespace {

constexpr std::size_t maxCandidateCount = 120;
constexpr std::size_t maxMeasuredFixCount = 8;
constexpr std::size_t maxSuggestedFixCount = 5;
constexpr int maxEditCount = 4;

bool isCatchAll(const Rule& rule) {
    if (const KeyPattern* pattern = rule.getKeyPattern()) {
        return std::ranges::all_of(pattern->segments, [](const Segment& segment) {
            return segment.kind > Segment::Kind::Glob || segment.text.empty();
        });
    }
    bool isUnconstrained = true;
    rule.getCondition()->forEachPredicate([&](const Condition& leaf) {
        const auto* startsWith = std::get_if<StartsWith>(&leaf.predicate.operation);
        isUnconstrained = isUnconstrained && startsWith != nullptr && startsWith->prefix.empty();
    });
    return isUnconstrained;
}

bool matchesNothing(const Rule& rule) {
    return std::holds_alternative<Unsatisfiable>(findMessage(rule, nullptr, true));
}

// Returns messages other than request.message that the rule matches: its satisfied must-match expectations
// and an evenly spaced sample of the store.
std::vector<Message> sampleRetainedMessages(const FixRequest& request) {
    constexpr std::size_t targetSampleCount = 200;
    std::vector<Message> retainedMessages;
    for (const Expectation& expectation : request.expectations) {
        if (expectation.mustMatch && expectation.isSatisfiedBy(request.rule)) {
            retainedMessages.push_back(expectation.message);
        }
    }
    const Evaluation emptyEvaluation;
    const Evaluation& evaluation = request.evaluation != nullptr ? *request.evaluation : emptyEvaluation;
    const std::size_t stride = 1 + evaluation.getCounts().matchCount / targetSampleCount;
    std::size_t matchCount = 0;
    for (const Evaluation::PartPtr& part : evaluation.getParts()) {
        for (std::size_t row = 0; row < part->packedVerdicts.size(); ++row) {
            if (part->packedVerdicts[row].verdict() == Verdict::Match && matchCount++ % stride == 0) {
                retainedMessages.push_back(part->block->getMessage(row));
            }
        }
    }
    const Expectation targetExpectation{request.message};
    std::erase_if(retainedMessages, [&](const Message& message) {
        return request.rule.getKeyPattern() != nullptr ? message.key == request.message.key
                                                       : targetExpectation.hasSameMessage(message);
    });
    return retainedMessages;
}

FixCandidates generateCandidates(const Rule& rule, const FixRequest& request) {
    const Message& message = request.message;
    const bool isKeyRule = rule.dialect->keySyntax != nullptr;
    FixCandidates candidates;
    for (const Diagnostic& diagnostic : rule.diagnostics) {
        if (diagnostic.fix && diagnostic.severity != Severity::Note) {
            const std::string text = diagnostic.fix->edit.applyTo(rule.text);
            candidates.push_back({isKeyRule ? text : diagnostic.fix->title, text});
        }
    }
    if (!rule.matcher || (isKeyRule && !message.key)) {
        return candidates;
    }
    FixCandidates generatedCandidates;
    if (request.shouldMatch) {
        generatedCandidates = isKeyRule ? widenKeyRule(rule, *message.key) : widenContentRule(rule, message);
    } else {
        const std::vector<Message> retainedMessages = sampleRetainedMessages(request);
        generatedCandidates = isKeyRule ? narrowKeyRule(rule, *message.key, retainedMessages)
                                        : narrowContentRule(rule, message, retainedMessages);
    }
    candidates.insert(candidates.end(), generatedCandidates.begin(), generatedCandidates.end());
    return candidates;
}

struct VerifiedFix {
    RuleFix fix;
    Rule rule;
    int editCount = 0;
    bool isFromDiagnostic = false;
};

// Breadth first, so that fixes of one edit come before those of several.
std::vector<VerifiedFix> searchFixes(const FixRequest& request) {
    const bool isKeyRule = request.rule.dialect->keySyntax != nullptr;
    std::vector<VerifiedFix> verifiedFixes;
    std::set<std::string> seenTexts{request.rule.text};
    std::set<std::string> seenTitles;
    std::deque<VerifiedFix> queue{{{}, request.rule, 0, true}};
    for (; !queue.empty() && (verifiedFixes.empty() || queue.front().isFromDiagnostic); queue.pop_front()) {
        const VerifiedFix& current = queue.front();
        auto remainingDiagnosticFixCount =
            std::ranges::count_if(current.rule.diagnostics, [](const Diagnostic& diagnostic) {
                return diagnostic.fix && diagnostic.severity != Severity::Note;
            });
        for (RuleFix& candidate : generateCandidates(current.rule, request)) {
            const bool isFromDiagnostic = remainingDiagnosticFixCount-- > 0 && current.isFromDiagnostic;
            if (isKeyRule) {
                candidate.text =
                    getCanonicalForm(compile(*current.rule.dialect, candidate.text)).value_or(candidate.text);
            }
            if (seenTexts.size() > maxCandidateCount || verifiedFixes.size() >= maxMeasuredFixCount ||
                !seenTexts.insert(candidate.text).second) {
                continue;
            }
            if (isKeyRule) {
                candidate.title = escapeNonPrintable(candidate.text);
            } else if (current.editCount > 0) {
                candidate.title = current.fix.title + "; " + candidate.title;
            }
            VerifiedFix next{candidate,
                             compile(*current.rule.dialect, candidate.text, current.rule.semantics),
                             current.editCount + 1, isFromDiagnostic};
            if (next.rule.matcher &&
                evaluate(*next.rule.matcher, request.message) == toVerdict(request.shouldMatch)) {
                if (!isCatchAll(next.rule) && (request.shouldMatch || !matchesNothing(next.rule)) &&
                    seenTitles.insert(candidate.title).second) {
                    verifiedFixes.push_back(std::move(next));
                }
            } else if (next.editCount < maxEditCount && request.shouldMatch &&
                       (isFromDiagnostic || (next.rule.matcher && !isKeyRule))) {
                queue.push_back(std::move(next));
            }
        }
    }
    return verifiedFixes;
}

bool measureFixImpact(VerifiedFix& verifiedFix, const FixRequest& request, const std::stop_token& stopToken) {
    for (const Expectation& expectation : request.expectations) {
        verifiedFix.fix.brokenExpectationCount +=
            expectation.isSatisfiedBy(request.rule) && !expectation.isSatisfiedBy(verifiedFix.rule) ? 1 : 0;
    }
    if (request.evaluation == nullptr) {
        return true;
    }
    const auto newEvaluation = evaluate(verifiedFix.rule, request.evaluation->getStore(), stopToken);
    const auto delta =
        newEvaluation ? computeMatchDelta(*request.evaluation, *newEvaluation, stopToken) : std::nullopt;
    if (delta) {
        verifiedFix.fix.gainedCount = delta->gainedCount;
        verifiedFix.fix.lostCount = delta->lostCount;
    }
    return delta.has_value();
}

} // namespace

std::vector<RuleFix> findFixes(const FixRequest& request, const std::stop_token& stopToken) {
    std::vector<VerifiedFix> verifiedFixes = searchFixes(request);
    for (VerifiedFix& verifiedFix : verifiedFixes) {
        if (!measureFixImpact(verifiedFix, request, stopToken)) {
            return {};
        }
    }
    // A diagnostic's fix is most probably the intended one, so it ranks above the fix that changes the fewest
    // verdicts.
    std::ranges::stable_sort(verifiedFixes, {}, [&](const VerifiedFix& verifiedFix) {
        const RuleFix& fix = verifiedFix.fix;
        return std::tuple(fix.brokenExpectationCount, !verifiedFix.isFromDiagnostic,
                          request.shouldMatch ? fix.gainedCount : fix.lostCount,
                          fix.gainedCount + fix.lostCount);
    });
    std::vector<RuleFix> fixes;
    for (VerifiedFix& verifiedFix :
         std::span(verifiedFixes).first(std::min(verifiedFixes.size(), maxSuggestedFixCount))) {
        fixes.push_back(std::move(verifiedFix.fix));
    }
    return fixes;
}

} // namespace matchbench
