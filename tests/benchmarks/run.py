"""Benchmark Matchbench against peer tools: ./dev bench [SEED] [PART...].

Compared commands run interleaved. Match counts are verified against those of the peer tool.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from log_shapes import LINE_PATTERN, LOG_SHAPES
from shapes import ERROR_STATUS_RULE, SHAPES

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
BUILD_DIRECTORY = SCRIPT_DIRECTORY.parents[1] / "build"
PEER_DIRECTORY = BUILD_DIRECTORY / "peers"
CLI_PATH = BUILD_DIRECTORY / "bin" / "matchbench-cli"
WINDOW_BENCHMARK_PATH = BUILD_DIRECTORY / "bin" / "window-benchmark"
MOTOR_TEMPERATURE_RULE = "fleet/*/*/motor/**/temp"

Command = Sequence[str | Path]


@dataclass
class Timing:
    milliseconds: float
    peak_megabytes: int
    output: str

    def get_match_count(self) -> int:
        return sum(int(line.split("\t")[0]) for line in self.output.splitlines())


def measure_command(command: Command) -> Timing:
    max_output_bytes = 1 << 25
    with tempfile.TemporaryFile() as output_file, tempfile.NamedTemporaryFile("r") as peak_memory_file:
        start = time.perf_counter()
        result = subprocess.run(["time", "-qf%M", "-o", peak_memory_file.name, *command], stdout=output_file,
                                stderr=subprocess.PIPE, check=False)
        elapsed_seconds = time.perf_counter() - start
        if result.returncode not in (0, 1):
            sys.exit(f"{command[:3]} failed with exit code {result.returncode}: {result.stderr[:500]!r}")
        output_file.seek(0)
        output = output_file.read(max_output_bytes).decode(errors="replace")
        return Timing(elapsed_seconds * 1000, int(peak_memory_file.read()) // 1000, output)


def measure_interleaved(*commands: Command, round_count: int = 5) -> list[Timing]:
    runs = zip(*([measure_command(command) for command in commands] for _ in range(round_count)))
    return [sorted(timings, key=lambda run: run.milliseconds)[round_count // 2] for timings in runs]


def print_timing(label: str, timing: Timing, baseline_name: str = "", baseline: Timing | None = None) -> None:
    comparison = ""
    if baseline:
        ratio = timing.milliseconds / baseline.milliseconds
        comparison = f"; {baseline_name} {baseline.milliseconds:.0f} ms; ratio {ratio:.2f}"
    print(f"{label}: {timing.milliseconds:.0f} ms, {timing.peak_megabytes} MB{comparison}", flush=True)


def copy_first_lines(source: Path, count: int) -> Path:
    output_path = source.with_name(f"{count}-{source.name}")
    with source.open() as lines:
        output_path.write_text("".join(islice(lines, count)))
    return output_path


def run_command(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def make_duckdb_command(sql: str) -> Command:
    return [PEER_DIRECTORY / "bin" / "duckdb", "-csv", "-noheader", "-c", sql]


def benchmark_counting(messages_path: Path) -> None:
    sql = (f"SELECT count(*) FROM read_ndjson('{messages_path}', "
           "columns={payload:'STRUCT(body STRUCT(status VARCHAR))'}) WHERE payload.body.status='error'")
    match_command: Command = [CLI_PATH, "match", "-c", "-d", "droonga", ERROR_STATUS_RULE, messages_path]
    timing, peer_timing = measure_interleaved(match_command, make_duckdb_command(sql), round_count=11)
    if timing.get_match_count() != peer_timing.get_match_count():
        sys.exit(f"Match count mismatch: Matchbench {timing.get_match_count()}, DuckDB {peer_timing.get_match_count()}")
    print_timing(f"match --count, {timing.get_match_count()} matches", timing, "DuckDB", peer_timing)


def benchmark_opening(messages_path: Path) -> None:
    load_command = make_duckdb_command(f"CREATE TABLE messages AS FROM read_ndjson('{messages_path}')")
    open_command: Command = [WINDOW_BENCHMARK_PATH, "open", messages_path]
    runs = [(measure_command(open_command).output, measure_command(load_command).milliseconds) for _ in range(5)]
    median_ms, summary = sorted((float(text.split()[1]), text.strip()) for text, _ in runs)[2]
    peer_ms = statistics.median(milliseconds for _, milliseconds in runs)
    print(f"{summary}; DuckDB's typed table {peer_ms:.0f} ms; ratio {median_ms / peer_ms:.2f}", flush=True)


def benchmark_engine(messages_path: Path) -> None:
    # libduckdb requires a newer libstdc++ than Debian's.
    run_command("env", f"LD_PRELOAD={PEER_DIRECTORY}/lib/libstdc++.so.6", BUILD_DIRECTORY / "bin" / "engine-benchmark",
                messages_path.parent, PEER_DIRECTORY / "lib")


def benchmark_many_rules(messages_path: Path) -> None:
    for dialect, single_rule, counts in (("zenoh", MOTOR_TEMPERATURE_RULE, [10_000, 100_000]),
                                         ("droonga", ERROR_STATUS_RULE, [1000, 10_000, 100_000])):
        match_command: Command = [CLI_PATH, "match", "-d", dialect]
        files = [copy_first_lines(messages_path.with_name(f"{dialect}-rules.txt"), count) for count in counts]
        baseline, *timings = measure_interleaved(
            [*match_command, "-c", single_rule, messages_path],
            *([*match_command, "--per-rule", "--rules", file, messages_path] for file in files))
        for count, timing in zip(counts, timings):
            print_timing(f"{count} {dialect} rules, {timing.get_match_count()} matches", timing, "one rule", baseline)


def benchmark_comparisons(_: Path) -> None:
    def make_thirty_predicate_rule(first_changed_index: int) -> str:
        rule = '["f0", :exist]'
        for i in range(1, 30):
            value = (i + (i >= first_changed_index)) % 4
            rule = f'[{rule}, {":and" if i % 3 else ":or"}, ["f{i % 11}", :equal, {value}]]'
        return rule

    wildcard_chain = "/".join(["**/a"] * 10)
    pairs = [("droonga", make_thirty_predicate_rule(30), make_thirty_predicate_rule(index)) for index in (0, 27, 30)]
    pairs += [("zenoh", wildcard_chain, other_rule)
              for other_rule in ("a/" * 30 + "b", "a/" * 30 + "a", "**/b/" + wildcard_chain + "/**")]
    for dialect, a, b in pairs:
        timing = measure_interleaved([CLI_PATH, "compare", "-d", dialect, a, b])[0]
        print_timing(f"compare {dialect} ({timing.output.split()[0]})", timing)


def benchmark_shapes(messages_path: Path) -> None:
    for shape in SHAPES:
        match_command: Command = [CLI_PATH, "match", "-c", "-d", shape.dialect, shape.rule]
        large_path = shape.generate_file(messages_path)
        small_path = shape.generate_file(copy_first_lines(messages_path, 10))
        timing, baseline = measure_interleaved([*match_command, large_path], [*match_command, small_path],
                                               round_count=3)
        label = f"{shape.name}, {large_path.stat().st_size // 10**6} MB, {timing.get_match_count()} matches"
        print_timing(label, timing, "ten messages", baseline)
        run_command(WINDOW_BENCHMARK_PATH, "browse", large_path, shape.dialect, shape.rule)


def benchmark_printing(messages_path: Path) -> None:
    rule = ["-d", "droonga", ERROR_STATUS_RULE]
    argument_lists = [["match", *rule], ["match", "-v", *rule], ["match", "--json", *rule], ["messages"],
                      ["explain", "--near-misses", *rule], ["explain", "--no-fixes", *rule], ["explain", *rule]]
    for arguments in argument_lists:
        counts = (10, 1000, 10_000) if arguments[:2] == ["explain", "-d"] else (10, 100_000, 1_000_000)
        commands = ([CLI_PATH, *arguments, copy_first_lines(messages_path, count)] for count in counts)
        timings = measure_interleaved(*commands, round_count=1)
        name = " ".join(argument for argument in arguments if argument not in rule)
        print(f"{name}:", "; ".join(f"{n} in {t.milliseconds:.0f} ms" for n, t in zip(counts, timings)), flush=True)


def benchmark_rule_files(messages_path: Path) -> None:
    for dialect in ("zenoh", "droonga"):
        rules_path = messages_path.with_name(f"{dialect}-rules.txt")
        for arguments in (["rules"], ["export", "--as", "text"], ["export", "--as", "workspace"], ["lint"]):
            paths = (copy_first_lines(rules_path, 10_000), rules_path)
            baseline, timing = measure_interleaved(*([CLI_PATH, *arguments, "-d", dialect, path] for path in paths),
                                                   round_count=1)
            print_timing(f"{' '.join(arguments)}, 100,000 {dialect} rules", timing, "10,000", baseline)
        run_command(WINDOW_BENCHMARK_PATH, "rules", messages_path, rules_path)


def benchmark_ten_million_messages(messages_path: Path) -> None:
    match_command: Command = [CLI_PATH, "match", "-c", "-d", "droonga", ERROR_STATUS_RULE]
    large_capture_path = messages_path.with_name("tenfold.jsonl")
    large_capture_path.write_bytes(messages_path.read_bytes() * 10)
    timing, baseline = measure_interleaved([*match_command, large_capture_path], [*match_command, messages_path],
                                           round_count=3)
    print_timing("match --count, ten million", timing, "one million", baseline)
    run_command(WINDOW_BENCHMARK_PATH, "browse", large_capture_path, "droonga", ERROR_STATUS_RULE)
    large_capture_path.unlink()


def generate_access_config(format_id: str, nodes: Sequence[str], user_count: int) -> str:
    """Each user has three permissions on its own node, and user0 may also publish the keys of a region."""
    region = nodes[0].rsplit("/", 1)[0]
    users = [(f"user{i}", nodes[i % len(nodes)] if i else f"{region}/+") for i in range(user_count)]
    if format_id == "mosquitto-acl":
        return "".join(f"user {name}\ntopic write {node}/#\ntopic read {node}/cmd/#\ntopic deny {node}/log/#\n"
                       for name, node in users)
    if format_id == "mosquitto-dynsec":
        return json.dumps({
            "clients": [{"username": name, "encoded_password": "x", "roles": [{"rolename": name}]} for name, _ in users],
            "roles": [{"rolename": name, "acls": [
                {"acltype": "publishClientSend", "topic": f"{node}/log/#", "allow": False},
                {"acltype": "publishClientSend", "topic": f"{node}/#", "allow": True},
                {"acltype": "subscribePattern", "topic": f"{node}/cmd/#", "allow": True}]} for name, node in users]})
    if format_id == "nats-config":
        subjects = [(name, node.replace("/", ".").replace("+", "*")) for name, node in users]
        return "authorization { users: [\n" + "".join(
            f'{{user: {name}, password: x, permissions: {{publish: {{allow: "{node}.>", deny: "{node}.log.>"}}, '
            f'subscribe: "{node}.cmd.>"}}}}\n' for name, node in subjects) + "]}\n"
    return json.dumps({"access_control": {
        "enabled": True,
        "rules": [{"id": name, "permission": "allow", "messages": ["put"],
                   "key_exprs": [f"{node.replace('+', '*')}/{path}/**" for path in ("motor", "cmd", "log")]}
                  for name, node in users],
        "subjects": [{"id": name, "usernames": [name]} for name, _ in users],
        "policies": [{"rules": [name], "subjects": [name]} for name, _ in users]}})


def benchmark_access(messages_path: Path) -> None:
    with messages_path.open() as lines:
        nodes = sorted({"/".join(json.loads(line)["key"].split("/")[:3]) for line in islice(lines, 100_000)})
    dotted_path = messages_path.with_name("dotted-keys.jsonl")
    dotted_path.write_bytes(messages_path.read_bytes().replace(b"/", b"."))
    for format_id in ("mosquitto-acl", "mosquitto-dynsec", "nats-config", "zenoh-config"):
        config_path = messages_path.with_name(format_id)
        config_path.write_text(generate_access_config(format_id, nodes, 10_000))
        capture_path, rule = ((dotted_path, ["nats", "fleet.*.*.motor.>"]) if format_id == "nats-config"
                              else (messages_path, ["zenoh", MOTOR_TEMPERATURE_RULE]))
        timing, baseline = measure_interleaved(
            [CLI_PATH, "match", "-c", "--user", "user0", "--rules", config_path, capture_path],
            [CLI_PATH, "match", "-c", "-d", *rule, capture_path])
        print_timing(f"{format_id}, 10,000 users, {timing.get_match_count()} matches", timing, "one rule", baseline)
    dotted_path.unlink()
    old_text = generate_access_config("mosquitto-acl", nodes, 250)
    old_path, new_path = (messages_path.with_name(name) for name in ("old.acl", "new.acl"))
    old_path.write_text(old_text)
    new_path.write_text(old_text.replace("/log/#", "/log/+", 10))
    print_timing("access-diff, 1,000 lines", measure_interleaved([CLI_PATH, "access-diff", old_path, new_path])[0])


def benchmark_plan(messages_path: Path) -> None:
    functions = [
        ("FieldFilter", {"dimension": "type", "value": "reading"}),
        ("SimpleMapper", {"maps": [{"dimPath": path} for path in (["ts"], ["source", "model"], ["body", "value"])]}),
        ("ArithmeticMapper", {"equations": [{"dimensions": ["value"], "equation": "value*1.8+32", "as": "scaled"}]}),
        ("TimeMapper", {"dimension": "ts", "fromFormat": "millis", "toFormat": "ISO"}),
        ("NumberComparingFilter", {"firstComparableDimension": "scaled", "secondComparable": 100}),
    ]
    plan_path = messages_path.with_name("plan.json")
    plan_path.write_text(json.dumps({"inputs": {"input": ["main"]}, "streams": {"main": {
        "funcs": [{"className": f"io.wizzie.normalizer.funcs.impl.{class_name}", "properties": properties}
                  for class_name, properties in functions],
        "sinks": [{"topic": "output", "partitionBy": "model"}]}}}))
    timing, baseline = measure_interleaved([CLI_PATH, "plan", plan_path, messages_path],
                                           [CLI_PATH, "match", "-c", "-d", "droonga", ERROR_STATUS_RULE, messages_path])
    record_count = int(timing.output.splitlines()[-1].split("\t")[-1])
    with messages_path.open() as lines:
        payloads = (json.loads(line)["payload"] for line in lines)
        expected_count = sum(payload["type"] == "reading" and payload["body"]["value"] * 1.8 + 32 > 100
                             for payload in payloads)
    if record_count != expected_count:
        sys.exit(f"Record count mismatch: Matchbench {record_count}, Python {expected_count}")
    print_timing(f"plan of five steps, {record_count} records", timing, "match --count", baseline)


def benchmark_log_formats(messages_path: Path) -> None:
    """Count a million lines of each log format, against as many in the format "lines"."""
    line_count = 1_000_000
    with messages_path.open() as lines:
        messages = [(message["key"], json.dumps(message["payload"], separators=(",", ":")))
                    for message in map(json.loads, islice(lines, 10_000))]
    with tempfile.TemporaryDirectory() as directory:
        def create_command(name: str) -> Command:
            text = "".join(LOG_SHAPES[name](key, payload) + "\n" for key, payload in messages)
            path = Path(directory) / ("baseline" if name == "lines" else "log")
            path.write_text(text * (line_count // text.count("\n")))
            options = ["--line-pattern", LINE_PATTERN] if name == "line pattern" else []
            return [CLI_PATH, "match", "-c", "-d", "mqtt", *options, "fleet/#", path]

        baseline_command = create_command("lines")
        for name in list(LOG_SHAPES)[1:]:
            timing, baseline = measure_interleaved(create_command(name), baseline_command, round_count=3)
            print_timing(f"{name}, {timing.get_match_count()} matches", timing, "lines", baseline)


PARTS: dict[str, Callable[[Path], None]] = {
    "count": benchmark_counting,
    "open": benchmark_opening,
    "engine": benchmark_engine,
    "typing": lambda messages_path: run_command(WINDOW_BENCHMARK_PATH, "typing", messages_path),
    "many-rules": benchmark_many_rules,
    "proofs": benchmark_comparisons,
    "redis": lambda _: run_command(WINDOW_BENCHMARK_PATH, "redis"),
    "follow": lambda _: run_command(WINDOW_BENCHMARK_PATH, "follow"),
    "brokers": lambda _: run_command(sys.executable, "-B", SCRIPT_DIRECTORY / "brokers.py", CLI_PATH.parent),
    "shapes": benchmark_shapes,
    "logs": benchmark_log_formats,
    "printing": benchmark_printing,
    "rule-files": benchmark_rule_files,
    "access": benchmark_access,
    "plan": benchmark_plan,
    "ten-times": benchmark_ten_million_messages,
}


def main() -> None:
    seed, *parts = sys.argv[1:] or ["1"]
    if not seed.isdigit() or not set(parts) <= set(PARTS):
        sys.exit(f"usage: ./dev bench [SEED] [PART...], where a part is one of: {', '.join(PARTS)}")
    if not PEER_DIRECTORY.exists():
        sys.exit(f"Peer directory {PEER_DIRECTORY} does not exist. "
                 f"Run: micromamba create -p {PEER_DIRECTORY} -c conda-forge duckdb-cli libzenohc")
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    # The offscreen platform logs a warning for each call that requires a window system.
    os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")
    workload_directory = BUILD_DIRECTORY / f"workload-{seed}"
    if not (workload_directory / "droonga-rules.txt").exists():
        run_command(SCRIPT_DIRECTORY / "make-workload", workload_directory, "--messages", "1000000",
                    "--rules", "100000", "--seed", seed)
    for part in parts or PARTS:
        PARTS[part](workload_directory / "messages.jsonl")


if __name__ == "__main__":
    main()
