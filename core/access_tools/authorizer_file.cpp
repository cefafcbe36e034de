#include "core/access_tools/authorizer_file.h"

#include "core/access/policy_loader.h"

namespace matchbench {

std::vector<AuthorizerFile> readAuthorizerFiles(const ConfigFile& config, const AccessPolicy& policy) {
    std::vector<std::string> paths;
    for (PermissionEntry& entry : policy.getPermissionEntries()) {
        if (paths.empty() || paths.back() != entry.line.path) {
            paths.push_back(std::move(entry.line.path));
        }
    }
    std::vector<AuthorizerFile> files;
    try {
        for (const std::string& path : paths) {
            ConfigFile file = ConfigFileReader(config).readReferencedFile(path, {});
            const bool isDynsec = detectAccessFormat(file) == "mosquitto-dynsec";
            files.push_back({std::move(file), isDynsec ? "mosquitto-dynsec" : "mosquitto-acl"});
        }
    } catch (const ConfigError&) {
        return {};
    }
    return files;
}

} // namespace matchbench
