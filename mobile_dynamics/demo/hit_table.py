"""The impact node's events beside the simulator's hits, a line each as soon as both are in."""

from collections.abc import Callable
from typing import Any

from mobile_dynamics.pipelines.samples import SECOND

SAME_HIT = SECOND // 20
_COLUMNS = {
    "object_speed": "ball speed, m/s",
    "impulse": "impulse, N s",
    "approach_speed": "mallet speed, m/s",
    "restitution": "restitution",
}
HEADER = (
    "     " + "".join(f"{title:>18}" for title in _COLUMNS.values()) + f"{'ball speed':>12}",
    "  hit" + f"{'live':>11}{'true':>7}" * len(_COLUMNS) + f"{'error':>12}",
)

Values = dict[str, str]


class HitTable:
    """Both kinds of event come as `Diagnostics` samples, stamped at first contact."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self.true_speeds: dict[int, str] = {}
        """The ball's speed after each hit, by stamp."""
        self._hits: dict[int, tuple[int, Values]] = {}
        self._estimates: dict[int, Values] = {}

    @property
    def complete(self) -> bool:
        return not self._hits

    def add_truth(self, event: Any) -> None:
        values = event.statuses[0].values
        self.true_speeds[event.stamp] = values["object_speed"]
        self._hits[event.stamp] = len(self.true_speeds), values
        self._pair()

    def add_estimate(self, event: Any) -> None:
        status = event.statuses[0]
        if status.values["valid"] == "true":
            self._estimates[event.stamp] = status.values
            self._pair()
        else:
            self._say(f"  invalid event: {status.message}")

    def problems(self) -> list[str]:
        found = [f"hit {number} was lost" for number, _ in self._hits.values()]
        return found + [
            f"the impact at stamp {stamp / SECOND:.3f} did not happen" for stamp in self._estimates
        ]

    def _pair(self) -> None:
        for stamp in list(self._hits):
            near = next((at for at in self._estimates if abs(at - stamp) <= SAME_HIT), None)
            if near is not None:
                self._say(_line(*self._hits.pop(stamp), self._estimates.pop(near)))


def _line(number: int, truth: Values, live: Values) -> str:
    def cell(values: Values, key: str) -> str:
        return f"{float(values[key]):.3f}" if key in values else "-"

    cells = "".join(f"{cell(live, key):>11}{cell(truth, key):>7}" for key in _COLUMNS)
    error = float(live["object_speed"]) / float(truth["object_speed"]) - 1
    return f"{number:>5}{cells}{100 * error:>+10.1f} %"
