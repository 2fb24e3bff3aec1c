"""Quality of service: our defaults, and the user's overrides under ROS's standard names."""

from collections.abc import Mapping
from typing import Any

from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

from mobile_dynamics.errors import ParameterError, suggest
from mobile_dynamics.pipelines.parameters import Parameter

INPUT_DEPTH = 4000
"""A second of the fastest sensor, so that a hiccup of the computer loses no part of a pulse."""
OUTPUT_DEPTH = 500

PREFIX = "qos_overrides."
_POLICIES: dict[str, dict[str, Any]] = {
    "reliability": {
        "reliable": ReliabilityPolicy.RELIABLE,
        "best_effort": ReliabilityPolicy.BEST_EFFORT,
    },
    "durability": {
        "volatile": DurabilityPolicy.VOLATILE,
        "transient_local": DurabilityPolicy.TRANSIENT_LOCAL,
    },
    "history": {"keep_last": HistoryPolicy.KEEP_LAST, "keep_all": HistoryPolicy.KEEP_ALL},
    "depth": {},
}


def profile(latched: bool = False, depth: int | None = None, **policies: Any) -> QoSProfile:
    """A reliable profile, unless `policies` say otherwise."""
    defaults = {
        "history": HistoryPolicy.KEEP_LAST,
        "reliability": ReliabilityPolicy.RELIABLE,
        "durability": DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    }
    return QoSProfile(depth=depth or (1 if latched else OUTPUT_DEPTH), **{**defaults, **policies})


class Overrides:
    """The parameters `qos_overrides.<full topic>.<publisher or subscription>.<policy>`."""

    def __init__(self, values: Mapping[str, object]) -> None:
        self.given = {name: value for name, value in values.items() if name.startswith(PREFIX)}
        self._asked: set[str] = set()

    def of(self, topic: str, role: str) -> dict[str, Any]:
        """The policies that the user set for one end of a topic, as arguments of `profile`."""
        prefix = f"{PREFIX}{topic}.{role}."
        self._asked.add(prefix)
        return {
            name.removeprefix(prefix): _parse(name, value)
            for name, value in self.given.items()
            if name.startswith(prefix)
        }

    def unused(self) -> list[str]:
        """A warning for each override that names none of the topics asked for."""
        ends = sorted(prefix.rstrip(".") for prefix in self._asked)
        return [
            f"{name} is ignored; {suggest(name.rpartition('.')[0], ends)}"
            for name in self.given
            if not name.startswith(tuple(self._asked))
        ]


def _parse(name: str, value: object) -> Any:
    policy = name.rpartition(".")[2]
    if policy not in _POLICIES:
        raise ParameterError(f"{name} is no policy that can be set; {suggest(policy, _POLICIES)}")
    if policy == "depth":
        return Parameter(name, int, None, "", minimum=1, maximum=100_000).parse(value)
    options = _POLICIES[policy]
    return options[Parameter(name, str, None, "", choices=tuple(options)).parse(value)]
