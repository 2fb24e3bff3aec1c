"""A pipeline's health as log lines and as the statuses of `/diagnostics`."""

import time
from typing import Any

from mobile_dynamics.pipelines.base import Pipeline
from mobile_dynamics.pipelines.health import Notice
from mobile_dynamics.pipelines.samples import SECOND, Diagnostics, Level, Status

REPEAT_AFTER = 10.0


class Reporter:
    def __init__(self, node_name: str, pipeline: Pipeline[Any], logger: Any) -> None:
        self._name, self._pipeline, self._logger = node_name, pipeline, logger
        self._logged: dict[str, tuple[int, float]] = {}
        self._received = dict.fromkeys(pipeline.topics, 0)
        self._counted_at = time.monotonic()

    def log(self) -> None:
        """Log each notice when it first comes, and then every ten seconds while it recurs."""
        now, health = time.monotonic(), self._pipeline.health
        for key, notice in health.notices.items():
            count, then = self._logged.get(key, (0, now - REPEAT_AFTER))
            if notice.count == count or now < then + REPEAT_AFTER:
                continue
            if count and notice not in health.current():
                continue
            self._logged[key] = (notice.count, now)
            text = notice.message + (f" [{notice.count} times]" if notice.count > 1 else "")
            # rclpy ties a severity to each line that logs, so these cannot be one call.
            if notice.level is Level.ERROR:
                self._logger.error(text)
            elif notice.level is Level.WARN:
                self._logger.warning(text)
            else:
                self._logger.info(text)

    def diagnostics(self, now: int) -> Diagnostics:
        """One status for the node, then one an input. Rates are since the last call."""
        health = self._pipeline.health
        current = health.current()
        values = {name: _text(value) for name, value in self._pipeline.statistics().items()}
        values |= {f"count of {key}": str(notice.count) for key, notice in health.notices.items()}
        statuses = [_status(self._name, current, values)]

        then, self._counted_at = self._counted_at, time.monotonic()
        for name, topic in self._pipeline.topics.items():
            record = health.inputs[name]
            values = {
                "topic": topic,
                "rate": _text((record.received - self._received[name]) / (self._counted_at - then)),
                "received": str(record.received),
                "dropped": str(record.dropped.total()),
                **{f"dropped: {reason}": str(count) for reason, count in record.dropped.items()},
            }
            if record.received:
                values["age"] = _text((now - record.last_arrival) / SECOND)
            self._received[name] = record.received
            own = [notice for notice in current if notice.key.startswith(f"{name}:")]
            statuses.append(_status(f"{self._name}: {name}", own, values))
        return Diagnostics(now, "", statuses)


def _status(name: str, notices: list[Notice], values: dict[str, str]) -> Status:
    level = max((notice.level for notice in notices), default=Level.OK)
    return Status(level, name, "; ".join(notice.message for notice in notices) or "OK", values)


def _text(value: float | str) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
