#include "core/text/line_diff.h"

#include "core/text/strings.h"

#include <algorithm>
#include <format>
#include <ranges>

namespace matchbench {
namespace {

using Lines = std::vector<std::string_view>;

struct DiffLine {
    char marker; // ' ', '-' or '+'.
    std::string_view text;
};

Lines splitKeepingLineEndings(std::string_view text) {
    Lines lines;
    for (std::size_t offset = 0; offset < text.size(); offset += lines.back().size()) {
        lines.push_back(text.substr(offset, getLineAt(text, offset).nextOffset - offset));
    }
    return lines;
}

// Myers' algorithm. frontiers[d][i] is the largest count of old lines that d edits consume, i of them
// deletions. Returns no frontiers if the edit distance exceeds the limit that bounds their quadratic memory.
std::vector<std::vector<std::size_t>> computeFrontiers(const Lines& oldLines, const Lines& newLines) {
    constexpr std::size_t maxEditDistance = 2000;
    std::vector<std::vector<std::size_t>> frontiers;
    for (std::size_t distance = 0; distance <= maxEditDistance; ++distance) {
        frontiers.emplace_back();
        for (std::size_t deletions = 0; deletions <= distance; ++deletions) {
            std::size_t oldIndex = deletions > 0 ? frontiers[distance - 1][deletions - 1] + 1 : 0;
            if (deletions < distance) {
                oldIndex = std::max(oldIndex, frontiers[distance - 1][deletions]);
            }
            std::size_t newIndex = oldIndex + distance - (2 * deletions);
            while (oldIndex < oldLines.size() && newIndex < newLines.size() &&
                   oldLines[oldIndex] == newLines[newIndex]) {
                ++oldIndex;
                ++newIndex;
            }
            frontiers.back().push_back(oldIndex);
            if (oldIndex == oldLines.size() && newIndex == newLines.size()) {
                return frontiers;
            }
        }
    }
    return {};
}

std::vector<DiffLine> computeDiffLines(const Lines& oldLines, const Lines& newLines) {
    const auto frontiers = computeFrontiers(oldLines, newLines);
    std::vector<DiffLine> lines;
    if (frontiers.empty()) {
        for (const auto& [marker, source] : {std::pair('-', &oldLines), std::pair('+', &newLines)}) {
            for (const std::string_view line : *source) {
                lines.push_back({marker, line});
            }
        }
        return lines;
    }
    std::size_t deletions = frontiers.back().size() - 1;
    std::size_t oldIndex = oldLines.size();
    const auto addContextDownTo = [&](std::size_t end) {
        while (oldIndex > end) {
            lines.push_back({' ', oldLines[--oldIndex]});
        }
    };
    for (std::size_t distance = frontiers.size() - 1; distance > 0; --distance) {
        const std::vector<std::size_t>& previous = frontiers[distance - 1];
        if (deletions == distance || (deletions > 0 && previous[deletions - 1] >= previous[deletions])) {
            addContextDownTo(previous[--deletions] + 1);
            lines.push_back({'-', oldLines[--oldIndex]});
        } else {
            addContextDownTo(previous[deletions]);
            lines.push_back({'+', newLines[oldIndex + distance - (2 * deletions) - 1]});
        }
    }
    addContextDownTo(0);
    std::ranges::reverse(lines);
    return lines;
}

} // namespace

std::string formatUnifiedDiff(std::string_view oldText, std::string_view newText) {
    constexpr std::size_t contextLineCount = 3;
    const std::vector<DiffLine> lines =
        computeDiffLines(splitKeepingLineEndings(oldText), splitKeepingLineEndings(newText));
    const auto isPrinted = [&](std::size_t index) {
        const std::size_t begin = index - std::min(index, contextLineCount);
        return std::ranges::any_of(lines | std::views::drop(begin) |
                                       std::views::take(index - begin + contextLineCount + 1),
                                   [](const DiffLine& line) { return line.marker != ' '; });
    };
    std::string diff;
    std::size_t oldLineNumber = 1;
    std::size_t newLineNumber = 1;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        std::string hunk;
        std::size_t oldCount = 0;
        std::size_t newCount = 0;
        for (; index < lines.size() && isPrinted(index); ++index) {
            hunk += std::format("{}{}\n", lines[index].marker, getLineAt(lines[index].text, 0).text);
            oldCount += lines[index].marker != '+' ? 1 : 0;
            newCount += lines[index].marker != '-' ? 1 : 0;
        }
        if (!hunk.empty()) {
            diff += std::format("@@ -{},{} +{},{} @@\n{}", oldLineNumber, oldCount, newLineNumber, newCount,
                                hunk);
        }
        // The hunk is followed by one unchanged line that is not printed.
        oldLineNumber += oldCount + 1;
        newLineNumber += newCount + 1;
    }
    return diff;
}

} // namespace matchbench
