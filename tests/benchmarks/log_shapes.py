"""The same messages in each log format. Each function formats one message as that tool prints it."""

from __future__ import annotations

import json
from collections.abc import Callable

TIME = "2027-01-06 10:00:01"
NATS_PREFIX = "[41] 2027/01/06 10:00:01.000100 [TRC] 192.0.2.4:40100 - cid:7 - <<-"
LINE_PATTERN = r"topic=(?<key>\S+) data=(?<payload>.*)"

LOG_SHAPES: dict[str, Callable[[str, str], str]] = {
    "lines": lambda key, payload: f"{key} {payload}",
    "compose prefix and colours": lambda key, payload: f"\x1b[36msub-1  | \x1b[0m{key} {payload}",
    "journal prefix": lambda key, payload: f"Jan 06 10:00:01 edge mosquitto_sub[812]: {key} {payload}",
    "colon-lines": lambda key, payload: f"{key}: {payload}",
    "equals-lines": lambda key, payload: f"{key} = {payload}",
    "kafka": lambda key, payload: f"CreateTime:1798900741815\tPartition:0\tOffset:5\tNO_HEADERS\t{key}\t{payload}",
    "mosquitto_sub-d": lambda key, payload:
        f"Client c received PUBLISH (d0, q0, r0, m0, '{key}', ... ({len(payload)} bytes))\n{payload}",
    "mqttx": lambda key, payload: f"topic: {key}, qos: 0\n{payload}\n",
    "hivemq-debug": lambda key, payload:
        f"Client 'c@h' received PUBLISH ('{payload}') MqttPublish{{topic={key}, payload={len(payload)}byte, "
        "qos=AT_MOST_ONCE, retain=false}",
    "mosquitto-log": lambda key, payload:
        f"1760000101: Received PUBLISH from pump1 (d0, q0, r0, m0, '{key}', ... ({len(payload)} bytes))",
    "tasmota": lambda key, payload: f"08:14:02.123 MQT: {key} = {payload}",
    "zigbee2mqtt": lambda key, payload: f"[{TIME}] info: \tz2m:mqtt: MQTT publish: topic '{key}', payload '{payload}'",
    "nats-example": lambda key, payload: f"[#1] Received on [{key}]: '{payload}'",
    "nats-trace": lambda key, payload:
        f"{NATS_PREFIX} [PUB {key} {len(payload)}]\n{NATS_PREFIX} MSG_PAYLOAD: [{json.dumps(payload)}]",
    "redis-subscribe": lambda key, payload: f'1) "message"\n2) "{key}"\n3) {json.dumps(payload)}',
    "redis-monitor": lambda key, payload: f'1760000100.107412 [0 192.0.2.4:1] "publish" "{key}" {json.dumps(payload)}',
    "line pattern": lambda key, payload: f"I (1234) gateway: topic={key} data={payload}",
}
