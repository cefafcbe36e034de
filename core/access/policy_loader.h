// Detects the format of a broker config and builds its AccessPolicy. Thread-safe.
#pragma once

#include "core/access/config_file.h"

#include <memory>

namespace matchbench {

inline constexpr auto accessFormatIds = std::to_array<std::string_view>(
    {"mosquitto-acl", "mosquitto-dynsec", "mosquitto-conf", "nats-config", "zenoh-config"});

// Returns one of accessFormatIds, or nullopt if the text does not identify exactly one format.
std::optional<std::string_view> detectAccessFormat(const ConfigFile& file);
// `formatId` must be one of accessFormatIds. Returns an error if the broker would refuse the config. For a
// config that is not modelled, returns a policy whose every decision is Unknown and names the cause.
std::expected<std::unique_ptr<AccessPolicy>, ConfigError> loadAccessPolicy(const ConfigFile& file,
                                                                           std::string_view formatId);

} // namespace matchbench
