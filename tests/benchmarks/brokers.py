"""Benchmark receiving from each broker protocol: brokers.py PROGRAM_DIRECTORY [MESSAGE_COUNT].

Each client writes every message to /dev/null. The time runs from the first sent message to the client's exit.
MQTT, NATS and Redis messages come from a socket that replays prepared bytes, so the server costs almost nothing.
Zenoh and Kafka messages come from a publisher process through a router or a mock cluster, which share the CPUs.
"""

from __future__ import annotations

import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

ROUND_COUNT = 5
CLIENT_TIMEOUT_SECONDS = 300
# Neither client prints anything when its subscription is ready. A late one exceeds the timeout.
SUBSCRIBE_DELAY_SECONDS = 1.5
# The mock cluster retains 5 MiB in each of four partitions.
MAX_KAFKA_MESSAGE_COUNT = 200_000

Command = Sequence[str | Path]
Messages = Sequence[tuple[bytes, bytes]]
# Answers a client until it has subscribed, and returns the bytes to replay.
Handshake = Callable[[BinaryIO], bytes]


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    output: str


def generate_messages(count: int) -> Messages:
    return [(b"fleet/r%d/battery" % (i % 1000), b'{"level":%d,"n":%d}' % (i % 100, i)) for i in range(count)]


def measure_client(command: Command, send_messages: Callable[[], float], keeps_output: bool = False) -> Timing:
    """`send_messages` returns the time of the first message."""
    with tempfile.TemporaryFile("w+") as output_file, tempfile.TemporaryFile("w+") as error_file:
        client = subprocess.Popen(command, stdout=output_file if keeps_output else subprocess.DEVNULL, stderr=error_file)
        watchdog = threading.Timer(CLIENT_TIMEOUT_SECONDS, client.kill)
        watchdog.start()
        try:
            start_time = send_messages()
            _, status, usage = os.wait4(client.pid, 0)
            seconds = time.perf_counter() - start_time
        finally:
            watchdog.cancel()
            client.kill()
        output_file.seek(0)
        error_file.seek(0)
        errors = error_file.read()
        # redis-cli has no message count, so it runs until the connection closes. A drop makes matchbench-cli fail.
        if status != 0 and not (command[0] == "redis-cli" and "Server closed the connection" in errors):
            sys.exit(f"{command[0]} failed with wait status {status}: {errors[:500]}")
        return Timing(seconds, usage.ru_utime + usage.ru_stime, output_file.read())


def measure_replay(handshake: Handshake, command: Command, keeps_output: bool = False) -> Timing:
    """Replaces PORT in `command`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)

        def answer_until_closed(connection: socket.socket, stream: BinaryIO) -> None:
            with connection, stream, suppress(ConnectionError):
                while request := stream.read(4096):
                    if b"PING\r\n" in request:
                        stream.write(b"PONG\r\n")

        def replay_messages() -> float:
            connection, _ = listener.accept()
            stream = connection.makefile("rwb", buffering=0)
            data = handshake(stream)
            start_time = time.perf_counter()
            connection.sendall(data)
            if command[0] == "redis-cli":
                connection.shutdown(socket.SHUT_WR)
            threading.Thread(target=answer_until_closed, args=(connection, stream), daemon=True).start()
            return start_time

        port = str(listener.getsockname()[1])
        return measure_client([str(part).replace("PORT", port) for part in command], replay_messages, keeps_output)


def make_mqtt_handshake(messages: Messages) -> Handshake:
    """MQTT 5. Every packet is shorter than 128 bytes, so its length is one byte."""
    data = b"".join(bytes([0x30, len(key) + len(payload) + 3, 0, len(key)]) + key + b"\0" + payload
                    for key, payload in messages)

    def perform_handshake(stream: BinaryIO) -> bytes:
        stream.read(stream.read(2)[1])
        stream.write(b"\x20\x03\0\0\0")
        packet_id = stream.read(stream.read(2)[1])[:2]
        stream.write(b"\x90\x04" + packet_id + b"\0\0")
        return data

    return perform_handshake


def make_nats_handshake(messages: Messages) -> Handshake:
    data = b"".join(b"MSG %s 1 %d\r\n%s\r\n" % (key.replace(b"/", b"."), len(payload), payload)
                    for key, payload in messages)

    def perform_handshake(stream: BinaryIO) -> bytes:
        stream.write(b'INFO {"server_id":"replay","version":"2.9.10","proto":1,"headers":true,"max_payload":1048576}\r\n')
        has_subscribed = False
        for line in stream:
            has_subscribed = has_subscribed or line.startswith(b"SUB ")
            if line.startswith(b"PING"):
                stream.write(b"PONG\r\n")
                if has_subscribed:
                    break
        return data

    return perform_handshake


def make_redis_handshake(messages: Messages) -> Handshake:
    data = b"".join(b"*4\r\n$8\r\npmessage\r\n$1\r\n*\r\n$%d\r\n%s\r\n$%d\r\n%s\r\n" % (len(key), key, len(payload), payload)
                    for key, payload in messages)

    def perform_handshake(stream: BinaryIO) -> bytes:
        while b"PING" in stream.read(4096):
            stream.write(b"+PONG\r\n")
        stream.write(b"*3\r\n$10\r\npsubscribe\r\n$1\r\n*\r\n:1\r\n")
        return data

    return perform_handshake


def measure_with_publisher(publisher: Command, lines: bytes, command: Command) -> Timing:
    def publish_lines() -> float:
        time.sleep(SUBSCRIBE_DELAY_SECONDS)
        start_time = time.perf_counter()
        subprocess.run(publisher, input=lines, check=True)
        return start_time

    return measure_client(command, publish_lines)


def format_lines(messages: Messages) -> bytes:
    return b"".join(b"%s %s\n" % message for message in messages)


@contextmanager
def run_server(command: Command) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            yield server
        finally:
            server.kill()


def print_comparison(label: str, count: int, measurements: dict[str, Callable[[], Timing]],
                     round_count: int = ROUND_COUNT) -> list[Timing]:
    """The first measurement is Matchbench's, and its timings are returned."""
    rounds = [[measure() for measure in measurements.values()] for _ in range(round_count)]
    parts = [f"{name} {count / statistics.median(timing.seconds for timing in timings):,.0f}/s, "
             f"{statistics.median(timing.cpu_seconds for timing in timings):.2f} s of CPU"
             for name, timings in zip(measurements, zip(*rounds))]
    if len(measurements) == 2:
        parts.append(f"time ratio {statistics.median(own.seconds / peer.seconds for own, peer in rounds):.2f}")
    print(f"{label}, {count:,} messages: {'; '.join(parts)}", flush=True)
    return [timings[0] for timings in rounds]


def make_match_command(program_directory: Path, url: str, count: int) -> Command:
    return [program_directory / "matchbench-cli", "match", "-d", "mqtt", "#", url, "--max-messages", str(count)]


def make_mosquitto_command(count: int) -> Command:
    return ["mosquitto_sub", "-h", "127.0.0.1", "-p", "PORT", "-V", "5", "-v", "-t", "#", "-C", str(count)]


def benchmark_replayed_protocols(program_directory: Path, messages: Messages) -> None:
    count = len(messages)
    # Debian has no NATS client.
    for scheme, make_handshake, peers in (
            ("mqtt", make_mqtt_handshake, [make_mosquitto_command(count)]),
            ("nats", make_nats_handshake, []),
            ("redis", make_redis_handshake, [["redis-cli", "-h", "127.0.0.1", "-p", "PORT", "PSUBSCRIBE", "*"]])):
        handshake = make_handshake(messages)
        commands = [make_match_command(program_directory, f"{scheme}://127.0.0.1:PORT", count), *peers]
        print_comparison(scheme, count,
                         {Path(command[0]).name: partial(measure_replay, handshake, command) for command in commands})


def benchmark_zenoh(program_directory: Path, messages: Messages) -> None:
    node_path = program_directory / "zenoh-node"
    if not node_path.exists():
        print("zenoh: skipped, because the module is not built")
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as directory:
        router_config, client_config = (Path(directory, name) for name in ("router.json5", "client.json5"))
        for path, mode, role in ((router_config, "router", "listen"), (client_config, "client", "connect")):
            path.write_text(json.dumps({"mode": mode, role: {"endpoints": [f"tcp/{address}"]},
                                        "scouting": {"multicast": {"enabled": False}, "gossip": {"enabled": False}}}))
        with run_server([node_path, router_config]):
            time.sleep(SUBSCRIBE_DELAY_SECONDS)
            measure = partial(measure_with_publisher, [node_path, client_config, "publish"], format_lines(messages))
            print_comparison("zenoh", len(messages), {
                "matchbench-cli": partial(measure, make_match_command(program_directory, f"zenoh://{address}", len(messages))),
                "libzenohc": partial(measure, [node_path, client_config, "subscribe", "**", str(len(messages))])})


def benchmark_kafka(program_directory: Path, messages: Messages) -> None:
    # librdkafka replaces the bootstrap address with that of a mock cluster, and logs it.
    with run_server(["kcat", "-P", "-b", "127.0.0.1:0", "-t", "events", "-X", "test.mock.num.brokers=1"]) as cluster:
        assert cluster.stdout
        address = next(match[0].decode() for line in cluster.stdout if (match := re.search(rb"127\.0\.0\.1:\d+", line)))
        kcat = ["kcat", "-b", address, "-t", "events", "-K", " "]
        subprocess.run([*kcat, "-P"], input=b"creates the topic\n", check=True)
        measure = partial(measure_with_publisher, [*kcat, "-P"], format_lines(messages))
        # At the default of 500 ms, the mock cluster would delay kcat's first records by that long.
        consumer = [*kcat, "-C", "-q", "-o", "end", "-c", str(len(messages)), "-X", "fetch.wait.max.ms=100",
                    "-X", "queued.min.messages=1000000"]
        print_comparison("kafka", len(messages), {
            "matchbench-cli": partial(measure, make_match_command(program_directory, f"kafka://{address}/events", len(messages))),
            "kcat": partial(measure, consumer)})


def benchmark_window(program_directory: Path, messages: Messages) -> None:
    count = len(messages)
    handshake = make_mqtt_handshake(messages)

    def measure_window() -> Timing:
        command: Command = [program_directory / "window-benchmark", "broker", "mqtt://127.0.0.1:PORT", str(count)]
        timing = measure_replay(handshake, command, keeps_output=True)
        # Its own measurement excludes closing the window.
        timing.seconds = float(timing.output.split()[2]) / 1000
        return timing

    timings = print_comparison("mqtt in the window", count, {
        "window": measure_window,
        "mosquitto_sub": partial(measure_replay, handshake, make_mosquitto_command(count))}, round_count=3)
    print(sorted(timings, key=lambda timing: timing.seconds)[1].output, end="", flush=True)


def main() -> None:
    if len(sys.argv) not in (2, 3) or not all(argument.isdigit() for argument in sys.argv[2:]):
        sys.exit("usage: brokers.py PROGRAM_DIRECTORY [MESSAGE_COUNT]")
    program_directory = Path(sys.argv[1]).resolve()
    count = int(sys.argv[2]) if len(sys.argv) == 3 else 1_000_000
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    messages = generate_messages(count)
    benchmark_replayed_protocols(program_directory, messages)
    benchmark_zenoh(program_directory, messages)
    benchmark_kafka(program_directory, messages[:MAX_KAFKA_MESSAGE_COUNT])
    # At the default count, four times the window's retention limit.
    benchmark_window(program_directory, [*messages] * 4)


if __name__ == "__main__":
    main()
