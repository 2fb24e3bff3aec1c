"""CPU and latency of the live nodes, beside a node that does nothing."""

from collections import defaultdict
from statistics import median

import numpy as np

from benchmarks.load import Run, Script, play, simulate
from benchmarks.tables import Row
from mobile_dynamics.pipelines.catalog import pipeline_type
from mobile_dynamics.pipelines.ports import DIAGNOSTICS, resolve_topic
from mobile_dynamics.pipelines.samples import SECOND
from mobile_dynamics.simulation import URDF_FILE, find_parameter_file

ODOMETRY = "nav_msgs/msg/Odometry"
WRENCH_RATES = (1000, 4000)
Figures = dict[str, list[float]]


def measure(quick: bool = False) -> list[Row]:
    long, short, repeats = (6, 6, 1) if quick else (60, 18, 3)
    full, _ = simulate(long, 1000)
    motion = _only(full, {"imu", "odom", "joint_states"}, long)
    strikes = {rate: simulate(short, rate) for rate in WRENCH_RATES}
    figures: Figures = defaultdict(list)
    for _ in range(repeats):
        for name, flags in (("stock", []), ("events", ["--events"])):
            script = _only(full, {"imu"}, short)
            run = play(["benchmarks.empty_node", *flags], script, {"/empty/odom": ODOMETRY})
            _note(figures, name, run, "/empty/odom")
        _note(figures, "dynamics", _play("dynamics", motion))
        script = _only(motion, {"imu", "odom", "joint_states"}, short)
        run = _play("dynamics", script, "publish_rate:=0.0", only="~/odom")
        _note(figures, "every sample", run, "/dynamics/odom")
        for rate, (script, hits) in strikes.items():
            script = _only(script, {"wrench", "odom", "joint_states"}, short)
            run = _play("impact", script, "odom_topic:=odom")
            _note(figures, f"impact {rate}", run)
            events = [(age, item.values) for age, item in run.statuses("/impact/event")]
            found = sum(values["valid"] == "true" for _, values in events)
            figures["event delay"] += [(age - float(v["duration"])) * 1e3 for age, v in events]
            figures[f"impact {rate} missed"].append(abs(len(hits) - found))
    return _rows(figures)


def _only(script: Script, topics: set[str], seconds: int) -> Script:
    return [line for line in script if line[1] in topics and line[0] < seconds * SECOND]


def _play(name: str, script: Script, *settings: str, only: str | None = None) -> Run:
    arguments = ["mobile_dynamics.nodes", name, "--ros-args"]
    arguments += ["--params-file", str(find_parameter_file())]
    for setting in (f"urdf_file:={URDF_FILE}", *settings):
        arguments += ["-p", f"{name}:{setting}"]
    outputs = [output for output in pipeline_type(name).outputs if only in (None, output.topic)]
    topics = {resolve_topic(output.topic, name): output.type for output in (*outputs, DIAGNOSTICS)}
    return play(arguments, script, topics)


def _note(figures: Figures, name: str, run: Run, answer: str | None = None) -> None:
    figures[f"{name} cpu"].append(run.cpu / run.sent * 1e6)
    if answer:
        middle, tail = np.percentile(run.latencies(answer), [50, 99]) * 1e6
        figures[f"{name} latency"].append(middle)
        figures[f"{name} p99"].append(tail)
    if DIAGNOSTICS.topic in run.heard:
        latest = {item.name: item.values for _, item in run.statuses(DIAGNOSTICS.topic)}
        inputs = [values for values in latest.values() if "received" in values]
        used = sum(int(values["received"]) - int(values["dropped"]) for values in inputs)
        figures[f"{name} lost"].append(run.sent - used)


def _rows(figures: Figures) -> list[Row]:
    at = {name: median(values) for name, values in figures.items()}

    def cpu(work: str, name: str, limit: float, fault: str, faults: str) -> Row:
        ours, stock, events = at[f"{name} cpu"], at["stock cpu"], at["events cpu"]
        count = sum(figures[f"{name} {fault}"])
        return Row(
            f"{work}: CPU an input message",
            f"{ours:.0f} µs, {count:.0f} {faults}",
            f"empty node {stock:.0f} µs; on `EventsExecutor` {events:.0f} µs",
            f"{ours / stock:.2f} ×; {ours / events:.2f} ×",
            f"≤ {limit} × the first",
            ours <= limit * stock and count == 0,
        )

    def latency(name: str) -> str:
        return f"{at[f'{name} latency']:.0f} µs (p99 {at[f'{name} p99']:.0f})"

    ratios = [at["every sample latency"] / at[f"{name} latency"] for name in ("stock", "events")]
    return [
        cpu("Dynamics node", "dynamics", 0.75, "lost", "lost"),
        Row(
            "Dynamics node, `~/odom` on every sample: median latency",
            latency("every sample"),
            f"empty node {latency('stock')}; on `EventsExecutor` {latency('events')}",
            f"{ratios[0]:.2f} ×; {ratios[1]:.2f} ×",
            "≤ 1.25 × the first",
            ratios[0] <= 1.25,
        ),
        *(
            cpu(
                f"Impact node at {rate // 1000} kHz", f"impact {rate}", 0.6, "missed", "hits missed"
            )
            for rate in WRENCH_RATES
        ),
        Row(
            "Impact node: from the end of an 11 ms contact to its event's arrival",
            f"{at['event delay']:.0f} ms (longest {max(figures['event delay']):.0f})",
            "",
            "",
            "≤ 50 ms",
            max(figures["event delay"]) <= 50,
        ),
    ]
