#include "core/plan/joda_time.h"

#include "core/plan/java_value.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <optional>
#include <utility>

namespace matchbench::normalizer {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t millisPerMinute = 60'000;
constexpr std::int64_t millisPerHour = 3'600'000;
constexpr std::int64_t millisPerDay = 86'400'000;
constexpr int maxSupportedYear = 30'000;
constexpr std::array<std::string_view, 12> monthNames{"January",   "February", "March",    "April",
                                                      "May",       "June",     "July",     "August",
                                                      "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> weekdayNames{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                       "Friday", "Saturday", "Sunday"};
constexpr std::array<std::string_view, 2> halfDayNames{"AM", "PM"};

int getIsoWeekday(chrono::sys_days day) {
    return static_cast<int>(chrono::weekday(day).iso_encoding());
}

chrono::sys_days shiftToWeekday(chrono::sys_days day, int isoWeekday) {
    return day + chrono::days(isoWeekday - getIsoWeekday(day));
}

int getDayOfYear(chrono::sys_days day) {
    const chrono::sys_days firstDay(chrono::year_month_day(day).year() / 1 / 1);
    return static_cast<int>((day - firstDay).count()) + 1;
}

void appendPaddedNumber(std::string& out, std::int64_t number, std::size_t width) {
    const std::string digits = std::to_string(std::abs(number));
    out.append(number < 0 ? "-" : "").append(width - std::min(width, digits.size()), '0').append(digits);
}

bool isNumericToken(const TimePatternToken& token) {
    return contains("CxyYdhHmsSeDwkK", token.letter) || (token.letter == 'M' && token.count <= 2);
}

class TimeScanner {
public:
    explicit TimeScanner(std::string_view text) : m_text(text), m_rest(text) {}

    [[noreturn]] void throwInvalid() const {
        throw EngineException{std::format("{} is not a valid time in \"fromFormat\".", quoteExcerpt(m_text))};
    }
    [[noreturn]] void throwUnsupported(std::string_view feature) const {
        throw UnknownResult{std::format("Parsing the time {} needs {}, which is not supported.",
                                        quoteExcerpt(m_text), feature)};
    }

    // Ignores case.
    bool skipText(std::string_view prefix) {
        const bool isFound = toLowerCase(m_rest.substr(0, prefix.size())) == toLowerCase(prefix);
        m_rest.remove_prefix(isFound ? prefix.size() : 0);
        return isFound;
    }
    std::size_t countDigits() const {
        return std::min(m_rest.find_first_not_of("0123456789"), m_rest.size());
    }
    bool isAtEnd() const { return m_rest.empty(); }

    int readNumber(std::size_t maxDigitCount, int minimum, int maximum) {
        const std::size_t digitCount = std::min(countDigits(), maxDigitCount);
        const auto number = parseLong(m_rest.substr(0, digitCount));
        if (!number || *number < minimum || *number > maximum) {
            throwInvalid();
        }
        m_rest.remove_prefix(digitCount);
        return static_cast<int>(*number);
    }
    int readYear(std::size_t maxDigitCount) {
        const int sign = !skipText("+") && skipText("-") ? -1 : 1;
        return sign * readNumber(maxDigitCount, 0, 999'999'999);
    }
    // Returns the milliseconds of a decimal fraction of `unitMillis`, truncated.
    std::int64_t readFraction(std::int64_t unitMillis, std::size_t maxDigitCount) {
        std::int64_t tenths = 0;
        std::int64_t scale = unitMillis * 10;
        for (std::size_t count = std::clamp<std::size_t>(countDigits(), 1, maxDigitCount); count > 0;
             --count) {
            scale /= 10;
            tenths += readNumber(1, 0, 9) * scale;
        }
        return tenths / 10;
    }
    // Returns the 1-based index of a full or three-letter name.
    int readName(std::span<const std::string_view> names) {
        for (std::size_t index = 0; index < names.size(); ++index) {
            for (const std::string_view name : {names[index], names[index].substr(0, 3)}) {
                const std::string_view candidate = m_rest.substr(0, name.size());
                if (candidate == name || candidate == toLowerCase(name) || candidate == toUpperCase(name)) {
                    m_rest.remove_prefix(name.size());
                    return static_cast<int>(index) + 1;
                }
            }
        }
        throwInvalid();
    }
    std::int64_t readOffset() {
        if (skipText("Z")) {
            return 0;
        }
        const int sign = m_rest.starts_with('-') ? -1 : 1;
        if ((!skipText("+") && !skipText("-")) || countDigits() < 2) {
            throwInvalid();
        }
        std::int64_t offset = readNumber(2, 0, 23) * millisPerHour;
        const bool hasColon = skipText(":");
        if (countDigits() == 2) {
            offset += readNumber(2, 0, 59) * millisPerMinute;
        } else if (hasColon || countDigits() > 0) {
            throwUnsupported("an offset other than hours and minutes");
        }
        if (m_rest.starts_with(':')) {
            throwUnsupported("an offset with seconds");
        }
        return sign * offset;
    }

    chrono::sys_days makeDay(int year, int month, int day) const {
        if (std::abs(year) > maxSupportedYear) {
            throwUnsupported(std::format("a year beyond {}", maxSupportedYear));
        }
        const chrono::year_month_day date = chrono::year(year) / month / day;
        if (!date.ok()) {
            throwInvalid();
        }
        return date;
    }
    chrono::sys_days makeOrdinalDay(int year, int dayOfYear) const {
        if (dayOfYear > getDayOfYear(makeDay(year, 12, 31))) {
            throwInvalid();
        }
        return makeDay(year, 1, 1) + chrono::days(dayOfYear - 1);
    }

private:
    std::string_view m_text;
    std::string_view m_rest;
};

chrono::sys_days readIsoDate(TimeScanner& scanner) {
    const int year = scanner.readYear(9);
    if (scanner.skipText("-W")) {
        const int week = scanner.readNumber(2, 1, 53);
        const chrono::sys_days thursday =
            shiftToWeekday(scanner.makeDay(year, 1, 4), 4) + chrono::weeks(week - 1);
        if (chrono::year_month_day(thursday).year() != chrono::year(year)) {
            scanner.throwInvalid();
        }
        if (!scanner.skipText("-")) {
            scanner.throwUnsupported("a week without a day");
        }
        return shiftToWeekday(thursday, scanner.readNumber(1, 1, 7));
    }
    if (!scanner.skipText("-")) {
        return scanner.makeDay(year, 1, 1);
    }
    if (scanner.countDigits() > 2) {
        return scanner.makeOrdinalDay(year, scanner.readNumber(3, 1, 366));
    }
    const int month = scanner.readNumber(2, 1, 99);
    const bool hasDay = scanner.skipText("-");
    if (!hasDay && month > 12) {
        scanner.throwUnsupported("a two-digit day of the year");
    }
    return scanner.makeDay(year, month, hasDay ? scanner.readNumber(2, 1, 31) : 1);
}

std::int64_t readIsoTime(TimeScanner& scanner) {
    std::int64_t unitMillis = millisPerHour;
    std::int64_t millis = scanner.readNumber(2, 0, 23) * unitMillis;
    while (unitMillis > 1000 && scanner.skipText(":")) {
        unitMillis /= 60;
        millis += scanner.readNumber(2, 0, 59) * unitMillis;
    }
    return millis +
           (scanner.skipText(".") || scanner.skipText(",") ? scanner.readFraction(unitMillis, 9) : 0);
}

// The fields that a pattern has read, by pattern letter.
class ParsedTimeFields {
public:
    explicit ParsedTimeFields(TimeScanner& scanner) : m_scanner(scanner) {}

    void readToken(const TimePatternToken& token, bool isFollowedByNumber) {
        constexpr std::string_view aliases = "YyKhkHeE";
        const std::size_t aliasIndex = aliases.find(token.letter);
        std::optional<std::int64_t>& field =
            getField(aliasIndex == notFound ? token.letter : aliases[aliasIndex | 1]);
        if (field) {
            m_scanner.throwUnsupported("a pattern that repeats a field");
        }
        field = readField(token, isFollowedByNumber);
    }

    std::int64_t computeInstant() {
        const auto getNumber = [&](char letter, int fallback) {
            return static_cast<int>(getField(letter).value_or(fallback));
        };
        const bool hasMonthOrDay = getField('M') || getField('d');
        const int year = getNumber('y', hasMonthOrDay || getField('D') ? 2000 : 1970);
        const chrono::sys_days day = getField('D')
                                         ? m_scanner.makeOrdinalDay(year, getNumber('D', 1))
                                         : m_scanner.makeDay(year, getNumber('M', 1), getNumber('d', 1));
        const chrono::sys_days shiftedDay = shiftToWeekday(day, getNumber('E', getIsoWeekday(day)));
        if ((getField('D') && hasMonthOrDay) || (getField('H') && getField('h')) ||
            (getField('E') && !getField('y') && !hasMonthOrDay) ||
            chrono::year_month_day(shiftedDay).month() != chrono::year_month_day(day).month()) {
            m_scanner.throwUnsupported("Joda-Time's resolution of conflicting fields");
        }
        const int hour = getNumber('H', getNumber('h', 0) + (12 * getNumber('a', 0)));
        return (shiftedDay.time_since_epoch().count() * millisPerDay) + (hour * millisPerHour) +
               (getNumber('m', 0) * millisPerMinute) + (getNumber('s', 0) * std::int64_t{1000}) +
               getNumber('S', 0) - getNumber('Z', 0);
    }

private:
    std::optional<std::int64_t>& getField(char letter) {
        return m_fields[static_cast<std::size_t>(letter - 'A')];
    }

    std::int64_t readField(const TimePatternToken& token, bool isFollowedByNumber) {
        switch (token.letter) {
        case 'y':
        case 'Y':
            if (token.count == 2) {
                m_scanner.throwUnsupported("the clock, to choose the century of yy");
            }
            return token.letter == 'y'
                       ? m_scanner.readYear(isFollowedByNumber ? token.count : 9)
                       : m_scanner.readNumber(isFollowedByNumber ? token.count : 9, 1, 999'999'999);
        case 'M': return token.count > 2 ? m_scanner.readName(monthNames) : m_scanner.readNumber(2, 1, 12);
        case 'd': return m_scanner.readNumber(std::max<std::size_t>(token.count, 2), 1, 31);
        case 'D': return m_scanner.readNumber(std::max<std::size_t>(token.count, 3), 1, 366);
        case 'E': return m_scanner.readName(weekdayNames);
        case 'e': return m_scanner.readNumber(token.count, 1, 7);
        case 'a': return m_scanner.readName(halfDayNames) - 1;
        case 'H': return m_scanner.readNumber(std::max<std::size_t>(token.count, 2), 0, 23);
        case 'k': return m_scanner.readNumber(std::max<std::size_t>(token.count, 2), 1, 24) % 24;
        case 'K': return m_scanner.readNumber(std::max<std::size_t>(token.count, 2), 0, 11);
        case 'h': return m_scanner.readNumber(std::max<std::size_t>(token.count, 2), 1, 12) % 12;
        case 'm':
        case 's': return m_scanner.readNumber(std::max<std::size_t>(token.count, 2), 0, 59);
        case 'S': return m_scanner.readFraction(1000, std::min<std::size_t>(token.count, 18));
        default:
            if (token.letter != 'Z' || token.count > 2) {
                m_scanner.throwUnsupported("the pattern " + std::string(token.count, token.letter));
            }
            return m_scanner.readOffset();
        }
    }

    TimeScanner& m_scanner;
    std::array<std::optional<std::int64_t>, 'z' - 'A' + 1> m_fields;
};

void appendTimeField(std::string& out, const TimePatternToken& token, chrono::sys_days day,
                     std::int64_t millisOfDay) {
    const chrono::year_month_day date(day);
    const int year = static_cast<int>(date.year());
    const std::int64_t hour = millisOfDay / millisPerHour;
    const auto appendNumber = [&](std::int64_t number) { appendPaddedNumber(out, number, token.count); };
    const auto appendYear = [&](int number) {
        appendNumber(token.count == 2 ? std::abs(number) % 100 : number);
    };
    const auto appendName = [&](std::string_view name) { out += token.count > 3 ? name : name.substr(0, 3); };
    const auto month = static_cast<unsigned>(date.month());
    switch (token.letter) {
    case 'G': out += year > 0 ? "AD" : "BC"; break;
    case 'C': appendNumber(std::abs(year) / 100); break;
    case 'y': appendYear(year); break;
    case 'Y': appendYear(year > 0 || token.count == 2 ? year : 1 - year); break;
    case 'x': appendYear(static_cast<int>(chrono::year_month_day(shiftToWeekday(day, 4)).year())); break;
    case 'w': appendNumber((getDayOfYear(shiftToWeekday(day, 4)) + 6) / 7); break;
    case 'e': appendNumber(getIsoWeekday(day)); break;
    case 'E': appendName(weekdayNames[static_cast<std::size_t>(getIsoWeekday(day) - 1)]); break;
    case 'D': appendNumber(getDayOfYear(day)); break;
    case 'M': token.count > 2 ? appendName(monthNames[month - 1]) : appendNumber(month); break;
    case 'd': appendNumber(static_cast<unsigned>(date.day())); break;
    case 'a': out += halfDayNames[hour < 12 ? 0 : 1]; break;
    case 'K': appendNumber(hour % 12); break;
    case 'h': appendNumber(((hour + 11) % 12) + 1); break;
    case 'H': appendNumber(hour); break;
    case 'k': appendNumber(hour == 0 ? 24 : hour); break;
    case 'm': appendNumber(millisOfDay / millisPerMinute % 60); break;
    case 's': appendNumber(millisOfDay / 1000 % 60); break;
    case 'S': {
        const std::size_t end = out.size() + token.count;
        appendPaddedNumber(out, millisOfDay % 1000, 3);
        out.resize(end, '0');
        break;
    }
    case 'z': out += token.count > 3 ? "Coordinated Universal Time" : "UTC"; break;
    case 'Z': out += std::array{"+0000", "+00:00", "UTC"}[std::min<std::size_t>(token.count, 3) - 1]; break;
    default: out += token.literal;
    }
}

} // namespace

std::vector<TimePatternToken> tokenizeTimePattern(std::string_view pattern) {
    std::vector<TimePatternToken> tokens;
    bool isQuoted = false;
    for (std::size_t offset = 0; offset < pattern.size(); ++offset) {
        const char character = pattern[offset];
        if (character == '\'' && !pattern.substr(offset).starts_with("''")) {
            isQuoted = !isQuoted;
        } else if (isQuoted || !isLetter(character)) {
            offset += character == '\'' ? 1 : 0;
            tokens.push_back({0, 0, {character}});
        } else if (!contains("GCYxweEyDMdaKhHkmsSzZ", character)) {
            throw EngineException{std::format("The time pattern {} has the illegal letter {}.",
                                              quoteExcerpt(pattern), character)};
        } else if (offset > 0 && pattern[offset - 1] == character) {
            ++tokens.back().count;
        } else {
            tokens.push_back({character, 1});
        }
    }
    if (tokens.empty()) {
        throw EngineException{"The time pattern is empty."};
    }
    return tokens;
}

std::string formatInstant(std::int64_t instant, std::span<const TimePatternToken> pattern) {
    constexpr std::int64_t maxInstant = millisPerDay * 365 * maxSupportedYear;
    if (instant > maxInstant || instant < -maxInstant) {
        throw UnknownResult{
            std::format("The instant {} ms is over {} years from 1970, which is not supported.", instant,
                        maxSupportedYear)};
    }
    const auto day =
        chrono::floor<chrono::days>(chrono::sys_time<chrono::milliseconds>(chrono::milliseconds(instant)));
    std::string text;
    for (const TimePatternToken& token : pattern) {
        appendTimeField(text, token, day, instant - (day.time_since_epoch().count() * millisPerDay));
    }
    return text;
}

std::int64_t parseInstant(std::string_view text, std::span<const TimePatternToken> pattern) {
    TimeScanner scanner(text);
    ParsedTimeFields fields(scanner);
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        if (pattern[i].letter != 0) {
            fields.readToken(pattern[i], i + 1 < pattern.size() && isNumericToken(pattern[i + 1]));
        } else if (!scanner.skipText(pattern[i].literal)) {
            scanner.throwInvalid();
        }
    }
    if (!scanner.isAtEnd()) {
        scanner.throwInvalid();
    }
    return fields.computeInstant();
}

std::int64_t parseIsoInstant(std::string_view text) {
    TimeScanner scanner(text);
    std::int64_t instant = 0;
    if (scanner.skipText("T")) {
        instant = readIsoTime(scanner);
    } else {
        instant = readIsoDate(scanner).time_since_epoch().count() * millisPerDay;
        if (!scanner.skipText("T") && !scanner.isAtEnd()) {
            scanner.throwInvalid();
        }
        instant += scanner.countDigits() > 0 ? readIsoTime(scanner) : 0;
    }
    instant -= scanner.isAtEnd() ? 0 : scanner.readOffset();
    if (!scanner.isAtEnd()) {
        scanner.throwInvalid();
    }
    return instant;
}

} // namespace matchbench::normalizer
