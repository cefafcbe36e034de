// Converts between MQTT 5 properties and message metadata.
#pragma once

#include "core/sources/broker_module.h"

#include <mosquitto.h>

#include <string>
#include <utility>
#include <vector>

namespace matchbench {

struct PropertyListDeleter {
    void operator()(mosquitto_property* properties) const { mosquitto_property_free_all(&properties); }
};
using PropertyList = std::unique_ptr<mosquitto_property, PropertyListDeleter>;
using OwnedMetadata = std::vector<std::pair<std::string, std::string>>;

OwnedMetadata readProperties(const mosquitto_property* properties);
// Ignores the fields that are not properties. The result is null if there are no others.
BrokerResult<PropertyList> makeProperties(std::span<const MetadataView> metadata);

} // namespace matchbench
