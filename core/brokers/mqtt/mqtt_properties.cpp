#include "core/brokers/mqtt/mqtt_properties.h"

#include <mqtt_protocol.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>

namespace matchbench {
namespace {

constexpr std::string_view headerPrefix = "header.";

struct PropertyName {
    int identifier;
    std::string_view name;
};

constexpr auto propertyNames = std::to_array<PropertyName>({
    {MQTT_PROP_RESPONSE_TOPIC, "reply"},
    {MQTT_PROP_CONTENT_TYPE, "content-type"},
    {MQTT_PROP_CORRELATION_DATA, "correlation-data"},
    {MQTT_PROP_MESSAGE_EXPIRY_INTERVAL, "expiry"},
    {MQTT_PROP_PAYLOAD_FORMAT_INDICATOR, "payload-format"},
});

// Takes ownership of `text`, which is null for an empty string.
std::string releaseString(char* text) {
    std::string result(text == nullptr ? "" : text);
    std::free(text);
    return result;
}

std::string readPropertyValue(const mosquitto_property* property, int identifier) {
    if (identifier == MQTT_PROP_CORRELATION_DATA) {
        void* data = nullptr;
        std::uint16_t size = 0;
        mosquitto_property_read_binary(property, identifier, &data, &size, false);
        std::string bytes = data == nullptr ? "" : std::string(static_cast<const char*>(data), size);
        std::free(data);
        return bytes;
    }
    if (identifier == MQTT_PROP_MESSAGE_EXPIRY_INTERVAL) {
        std::uint32_t seconds = 0;
        mosquitto_property_read_int32(property, identifier, &seconds, false);
        return std::to_string(seconds);
    }
    if (identifier == MQTT_PROP_PAYLOAD_FORMAT_INDICATOR) {
        std::uint8_t indicator = 0;
        mosquitto_property_read_byte(property, identifier, &indicator, false);
        return std::to_string(indicator);
    }
    char* text = nullptr;
    mosquitto_property_read_string(property, identifier, &text, false);
    return releaseString(text);
}

int addProperty(mosquitto_property*& list, const MetadataView& field) {
    const auto known = std::ranges::find(propertyNames, field.name, &PropertyName::name);
    const bool isUserProperty = field.name.starts_with(headerPrefix);
    if (known == propertyNames.end() && !isUserProperty) {
        return MOSQ_ERR_SUCCESS;
    }
    const int identifier = isUserProperty ? MQTT_PROP_USER_PROPERTY : known->identifier;
    const std::string value(field.value);
    if (value.size() > UINT16_MAX) {
        return MOSQ_ERR_INVAL;
    }
    if (identifier == MQTT_PROP_CORRELATION_DATA) {
        return mosquitto_property_add_binary(&list, identifier, value.data(),
                                             static_cast<std::uint16_t>(value.size()));
    }
    if (identifier == MQTT_PROP_MESSAGE_EXPIRY_INTERVAL) {
        std::uint32_t seconds = 0;
        const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), seconds);
        return error == std::errc() && end == value.data() + value.size()
                   ? mosquitto_property_add_int32(&list, identifier, seconds)
                   : MOSQ_ERR_INVAL;
    }
    if (identifier == MQTT_PROP_PAYLOAD_FORMAT_INDICATOR) {
        return value == "0" || value == "1"
                   ? mosquitto_property_add_byte(&list, identifier, value == "1" ? 1 : 0)
                   : MOSQ_ERR_INVAL;
    }
    if (value.contains('\0') || field.name.contains('\0')) {
        return MOSQ_ERR_MALFORMED_UTF8;
    }
    if (isUserProperty) {
        const std::string name(field.name.substr(headerPrefix.size()));
        return mosquitto_property_add_string_pair(&list, identifier, name.c_str(), value.c_str());
    }
    return mosquitto_property_add_string(&list, identifier, value.c_str());
}

} // namespace

OwnedMetadata readProperties(const mosquitto_property* properties) {
    OwnedMetadata metadata;
    for (const auto* property = properties; property != nullptr;
         property = mosquitto_property_next(property)) {
        const int identifier = mosquitto_property_identifier(property);
        if (identifier == MQTT_PROP_USER_PROPERTY) {
            char* name = nullptr;
            char* value = nullptr;
            mosquitto_property_read_string_pair(property, identifier, &name, &value, false);
            metadata.emplace_back(std::string(headerPrefix) + releaseString(name), releaseString(value));
        } else if (const auto known = std::ranges::find(propertyNames, identifier, &PropertyName::identifier);
                   known != propertyNames.end()) {
            metadata.emplace_back(known->name, readPropertyValue(property, identifier));
        }
    }
    return metadata;
}

BrokerResult<PropertyList> makeProperties(std::span<const MetadataView> metadata) {
    PropertyList properties;
    for (const MetadataView& field : metadata) {
        mosquitto_property* list = properties.release();
        const int code = addProperty(list, field);
        properties.reset(list);
        if (code != MOSQ_ERR_SUCCESS) {
            return makeBrokerError(BrokerErrorKind::InvalidSettings,
                                   "The value of " + std::string(field.name) + " is not valid in MQTT");
        }
    }
    return properties;
}

} // namespace matchbench
