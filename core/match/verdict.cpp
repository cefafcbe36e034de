#include "core/match/verdict.h"

namespace matchbench {

VerdictCounts& VerdictCounts::operator+=(const VerdictCounts& other) {
    matchCount += other.matchCount;
    noMatchCount += other.noMatchCount;
    errorCount += other.errorCount;
    unknownCount += other.unknownCount;
    differingCount += other.differingCount;
    return *this;
}

} // namespace matchbench
