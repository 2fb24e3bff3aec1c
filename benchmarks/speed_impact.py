"""CPU of the live impact node and the delay of its events, with and without batches."""

from statistics import median

from benchmarks import load
from benchmarks.tables import Comparison


def measure(quick: bool = False) -> list[Comparison]:
    seconds = 8 if quick else 32
    fast, hits = load.simulate(seconds, 4000)
    slow, _ = load.simulate(seconds, 1000)
    empty = _microseconds(load.play_to_empty_node(slow))
    runs = {
        "Wrench at 1 kHz": _play(slow, len(hits)),
        "Wrench at 4 kHz": (batched := _play(fast, len(hits))),
        "The same with `batch_inputs: false`": (
            waking := _play(fast, len(hits), "batch_inputs:=false")
        ),
    }
    rows = [
        Comparison(
            work,
            f"{_microseconds(run):.0f} µs a message, {run.cpu * 100:.1f} % of a core",
            f"empty node: {empty:.0f} µs a message",
            f"{_microseconds(run) / empty:.2f} ×",
        )
        for work, run in runs.items()
    ]
    later, earlier = _delays(batched), _delays(waking)
    delay = Comparison(
        f"From the end of a contact to its event, at 4 kHz ({len(hits)} hits)",
        f"{median(later):.0f} ms (longest {max(later):.0f})",
        f"`batch_inputs: false`: {median(earlier):.0f} ms (longest {max(earlier):.0f})",
        f"{median(later) - median(earlier):+.0f} ms",
    )
    return [*rows, delay]


def _play(script: load.Script, hits: int, *settings: str) -> load.Run:
    command = load.command(["impact"], "odom_topic:=odom", *settings)
    script = load.only(script, "wrench", "odom", "joint_states")
    run = load.play([command], script, load.outputs_of("impact"))
    found = sum(event.values["valid"] == "true" for _, event in run.statuses("/impact/event"))
    if found != hits:
        raise RuntimeError(f"the node found {found} of {hits} hits; its cost means nothing")
    return run


def _microseconds(run: load.Run) -> float:
    return run.cpu / run.rate * 1e6


def _delays(run: load.Run) -> list[float]:
    """In milliseconds. An event's stamp is the start of its contact."""
    events = run.statuses("/impact/event")
    return [(age - float(event.values["duration"])) * 1e3 for age, event in events]
