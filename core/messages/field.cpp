#include "core/messages/field.h"

#include "core/text/strings.h"
#include "core/text/unicode.h"

namespace matchbench {

std::string Field::getDisplayName() const {
    if (isKey) {
        return "the key";
    }
    return path.empty() ? "the payload" : escapeAndTruncate(joinStrings(path, "."), 100);
}

} // namespace matchbench
