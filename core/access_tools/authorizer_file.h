// The ACL or dynamic security file that a mosquitto.conf refers to. Safe on any thread.
#pragma once

#include "core/access/config_file.h"

namespace matchbench {

struct AuthorizerFile {
    ConfigFile file;
    std::string_view formatId; // "mosquitto-acl" or "mosquitto-dynsec".
};

// Returns each file that has permission entries of `policy`, or none if one cannot be read again.
std::vector<AuthorizerFile> readAuthorizerFiles(const ConfigFile& config, const AccessPolicy& policy);

} // namespace matchbench
