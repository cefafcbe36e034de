"""Convert a workload's messages to each capture format, and to payload shapes that the engine was not tuned for."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ERROR_STATUS_RULE = '["body.status", :equal, "error"]'


@dataclass(frozen=True)
class Shape:
    name: str
    format_message: Callable[[int, str, str], str]  # The arguments are the message index, key and payload.
    dialect: str = "droonga"
    rule: str = ERROR_STATUS_RULE
    header: str = ""
    footer: str = ""
    # Only every Nth message is converted, so that shapes with large messages produce files of similar size.
    sampling_interval: int = 1

    def generate_file(self, messages_path: Path) -> Path:
        output_path = messages_path.with_name(f"{messages_path.stem}-{self.name}.txt")
        if not output_path.exists():
            partial_path = output_path.with_suffix(".part")
            with messages_path.open() as lines, partial_path.open("w") as output_file:
                output_file.write(self.header)
                for index, line in enumerate(lines):
                    if index % self.sampling_interval == 0:
                        key, payload = line[len('{"key":"'):-2].split('","payload":', 1)
                        output_file.write(self.format_message(index, key, payload))
                output_file.write(self.footer)
            partial_path.rename(output_path)
        return output_path


def format_envelope(key: str, payload: str) -> str:
    return f'{{"key":"{key}","payload":{payload}}}'


def format_wide_message(index: int, key: str, payload: str) -> str:
    members = "".join(f'"f{i}":{(index + i) % 1000},' for i in range(200))
    return format_envelope(key, "{" + members + payload[1:]) + "\n"


def format_deep_message(_: int, key: str, payload: str) -> str:
    return format_envelope(key, '{"in":' * 50 + payload + "}" * 50) + "\n"


def format_hgetall_output(index: int, key: str, _: str) -> str:
    return f'127.0.0.1:6379> HGETALL {key}\n1) "level"\n2) "{index % 100}"\n3) "unit"\n4) "percent"\n'


SHAPES = [
    Shape("lines", lambda _, key, payload: f"{key} {payload}\n", "mqtt", "fleet/+/+/motor/#"),
    Shape("timed-lines", lambda _, key, payload: f"2027-01-02T09:00:00+0000 {key} {payload}\n"),
    Shape("kafka", lambda _, key, payload: f"{key}\t{payload}\n", "normalizer",
          '{"className": "io.wizzie.normalizer.funcs.impl.FieldFilter", '
          '"properties": {"dimension": "type", "value": "reading"}}'),
    Shape("kcat", lambda index, key, payload:
          f'{{"topic":"t","partition":0,"offset":{index},"key":"{key}","payload":{json.dumps(payload)}}}\n'),
    Shape("json-array", lambda index, key, payload: ("," if index else "") + format_envelope(key, payload) + "\n",
          header="[\n", footer="]\n"),
    Shape("pretty", lambda _, key, payload: format_envelope(key, payload).replace(',"', ',\n  "') + "\n"),
    Shape("csv", lambda _, key, payload: key + ',"' + payload.replace('"', '""') + '"\n', header="topic,payload\n"),
    Shape("z_sub", lambda _, key, payload: f">> [Subscriber] Received PUT ('{key}': '{payload}')\n",
          "zenoh", "fleet/**/temp"),
    Shape("nats-sub", lambda index, key, payload:
          f'[#{index + 1}] Received on "{key.replace("/", ".")}"\n{payload}\n\n\n', "nats", "fleet.*.*.motor.>"),
    Shape("redis-cli", format_hgetall_output, rule='["level", :equal, "87"]'),
    Shape("keys", lambda _, key, payload: ".".join(reversed(key.split("/")[3:])) + f".{key.split('/')[2]}\n", "topic",
          "temp.3.motor.*"),
    Shape("unique-keys", lambda index, key, payload: format_envelope(f"{key}/{index}", payload) + "\n",
          "zenoh", "fleet/*/*/motor/**/temp/*"),
    Shape("unique-values", lambda _, key, payload: format_envelope(key, payload) + "\n",
          rule='["id", :start_with, "6b"]'),
    Shape("wide", format_wide_message, sampling_interval=8),
    Shape("deep", format_deep_message, rule='["' + "in." * 50 + 'body.status", :equal, "error"]', sampling_interval=2),
]
