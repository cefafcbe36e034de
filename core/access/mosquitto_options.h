// The option lines of a mosquitto.conf, with those of its include_dir files in their position. Thread-safe.
#pragma once

#include "core/access/config_file.h"

namespace matchbench {

struct MosquittoOptionLine {
    std::string name;
    std::string value; // May be a password.
    ConfigLine line;
    std::size_t fileIndex = 0; // 0 for the main file. A listener or connection does not span files.
};

// Throws ConfigError. A relative include_dir is resolved against the directory of `file`.
std::vector<MosquittoOptionLine> readMosquittoOptions(const ConfigFile& file, ConfigFileReader& fileReader);

} // namespace matchbench
