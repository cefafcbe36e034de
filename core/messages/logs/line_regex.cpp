#include "core/messages/logs/line_regex.h"

#include "core/jobs/thread_local_storage.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <format>

namespace matchbench {
namespace {

// Keep docs/limits.md in sync with these values.
constexpr std::uint32_t maxGroupCount = 100;
constexpr std::size_t baseStepLimit = 100'000;
constexpr std::size_t stepLimitPerByte = 20;

struct MatchScratch {
    MatchScratch() {
        constexpr std::size_t initialStackBytes = 32768;
        constexpr std::size_t maxStackBytes = std::size_t{8} << 20U;
        stack.reset(pcre2_jit_stack_create(initialStackBytes, maxStackBytes, nullptr), pcre2_jit_stack_free);
        pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
        pcre2_set_offset_limit(context.get(), LineRegex::maxMatchOffset);
    }

    std::shared_ptr<pcre2_match_data> data{pcre2_match_data_create(maxGroupCount + 1, nullptr),
                                           pcre2_match_data_free};
    std::shared_ptr<pcre2_match_context> context{pcre2_match_context_create(nullptr),
                                                 pcre2_match_context_free};
    std::shared_ptr<pcre2_jit_stack> stack;
};

// PCRE2 10.42 rejects a null pointer even if the length is 0.
PCRE2_SPTR toCodeUnits(std::string_view text) {
    return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : std::to_address(text.begin()));
}

std::uint32_t getPatternInfo(const pcre2_code* code, std::uint32_t what) {
    std::uint32_t value = 0;
    pcre2_pattern_info(code, what, &value);
    return value;
}

} // namespace

std::optional<std::string_view> LineRegex::Match::getGroup(std::size_t index) const {
    if (index >= offsets.size() / 2 || offsets[2 * index] == PCRE2_UNSET) {
        return std::nullopt;
    }
    return subject.substr(offsets[2 * index], offsets[(2 * index) + 1] - offsets[2 * index]);
}

std::expected<LineRegex, std::string> LineRegex::compile(std::string_view pattern) {
    int errorCode = 0;
    PCRE2_SIZE errorOffset = 0;
    pcre2_code* code = pcre2_compile(toCodeUnits(pattern), pattern.size(),
                                     PCRE2_DOTALL | PCRE2_DOLLAR_ENDONLY | PCRE2_USE_OFFSET_LIMIT, &errorCode,
                                     &errorOffset, nullptr);
    if (code == nullptr) {
        std::array<char, 256> message{};
        pcre2_get_error_message(errorCode, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
        return std::unexpected(std::format("{} at offset {}", message.data(), errorOffset));
    }
    LineRegex regex;
    regex.m_code = std::shared_ptr<pcre2_code>(code, pcre2_code_free);
    if (getPatternInfo(code, PCRE2_INFO_CAPTURECOUNT) > maxGroupCount) {
        return std::unexpected(std::format("more than the limit of {} groups", maxGroupCount));
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    // Each entry is a big-endian 16-bit index and a name.
    PCRE2_SPTR entry = nullptr;
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, static_cast<void*>(&entry));
    for (std::uint32_t i = 0; i < getPatternInfo(code, PCRE2_INFO_NAMECOUNT); ++i) {
        regex.m_namedGroups.push_back(
            {reinterpret_cast<const char*>(entry + 2), (std::size_t{entry[0]} << 8U) | entry[1]});
        entry += getPatternInfo(code, PCRE2_INFO_NAMEENTRYSIZE);
    }
    std::ranges::sort(regex.m_namedGroups, {}, &NamedGroup::index);
    return regex;
}

LineRegex::Match LineRegex::search(std::string_view subject) const {
    const MatchScratch& scratch = getThreadLocal<MatchScratch>();
    pcre2_set_match_limit(scratch.context.get(),
                          static_cast<std::uint32_t>(std::min<std::size_t>(
                              baseStepLimit + (stepLimitPerByte * subject.size()), UINT32_MAX)));
    const int pairCount = pcre2_match(static_cast<const pcre2_code*>(m_code.get()), toCodeUnits(subject),
                                      subject.size(), 0, 0, scratch.data.get(), scratch.context.get());
    if (pairCount <= 0) {
        return {pairCount == PCRE2_ERROR_NOMATCH ? MatchStatus::NoMatch : MatchStatus::LimitExceeded};
    }
    return {MatchStatus::Matched,
            subject,
            {pcre2_get_ovector_pointer(scratch.data.get()), 2 * static_cast<std::size_t>(pairCount)}};
}

} // namespace matchbench
