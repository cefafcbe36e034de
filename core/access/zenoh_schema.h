// The syntax of a Zenoh config, JSON5 or YAML, and typed access to its members. Immutable and thread-safe.
#pragma once

#include "core/access/config_file.h"

namespace matchbench {

// Parses JSON5 members that lack their outer braces, as a section copied from a config does.
LiteralResult readJson5Section(std::string_view text);
// Whether `text` starts like such a section, and is not YAML.
bool isJson5Section(std::string_view text);
// Zenoh selects the syntax by the extension of `path`. Without a known one, JSON5 starts with a brace or is a
// section.
bool isZenohYaml(std::string_view text, std::string_view path = {});
LiteralResult readZenohYaml(std::string_view text);

// Every function throws ConfigError for a value that Zenoh would refuse.
class ZenohSchemaReader {
public:
    explicit ZenohSchemaReader(const ConfigFile& file) : m_file(file) {}

    Literal parseRoot() const;
    [[noreturn]] void rejectValue(const Literal& value, std::string_view message) const;
    void rejectDuplicateMembers(const Literal& object) const;
    // `knownNames` is separated by spaces.
    void checkMembers(const Literal& object, std::string_view knownNames) const;
    // Treats null as absent, except for the members that are not optional in Zenoh's schema.
    const Literal* findValue(const Literal& object, std::string_view name, Kind kind) const;
    const Literal& getValue(const Literal& object, std::string_view name, Kind kind) const;
    std::span<const Literal> getStrings(const Literal& object, std::string_view name, bool isRequired,
                                        bool mayBeEmpty = false) const;

protected:
    const ConfigFile& m_file;
};

} // namespace matchbench
