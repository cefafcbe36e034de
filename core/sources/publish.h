// Publishes one message on a connection of its own. Blocks, so it belongs in a job. Thread-safe.
#pragma once

#include "core/messages/message.h"
#include "core/sources/broker_module.h"

namespace matchbench {

// Sends the key and the payload's bytes, with the metadata that a publisher can set: "qos" (default 1),
// "retain", "reply" and "header.NAME". Returns Cancelled at once after a stop request. With an explicit MQTT
// `settings.clientId`, the broker disconnects any other connection that has that id.
BrokerResult<PublishConfirmation> publishMessage(const BrokerSettings& settings, const Message& message,
                                                 const std::stop_token& stopToken = {});

} // namespace matchbench
