// Inline hashing and comparison of short strings: out of line, the two took 10% of the time to match many
// rules. Include only from core's .cpp files, because it includes xxHash. Pure functions.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace matchbench {

inline std::uint64_t hashBytes(std::string_view bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
}

template <class Word>
Word loadWord(const char* address) {
    Word word = 0;
    std::memcpy(&word, address, sizeof word);
    return word;
}

inline bool areBytesEqual(const char* left, const char* right, std::size_t size) {
    const auto areEndWordsEqual = [=]<class Word>(Word) {
        const std::size_t lastWordOffset = size - sizeof(Word);
        return ((loadWord<Word>(left) ^ loadWord<Word>(right)) |
                (loadWord<Word>(left + lastWordOffset) ^ loadWord<Word>(right + lastWordOffset))) == 0;
    };
    return size > 16   ? std::memcmp(left, right, size) == 0
           : size >= 8 ? areEndWordsEqual(std::uint64_t())
           : size >= 4 ? areEndWordsEqual(std::uint32_t())
           : size >= 2 ? areEndWordsEqual(std::uint16_t())
                       : size == 0 || *left == *right;
}

inline bool areBytesEqual(std::string_view left, std::string_view right) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the sizes are equal.
    return left.size() == right.size() && areBytesEqual(left.data(), right.data(), left.size());
}

} // namespace matchbench
