"""Regenerates the tables of docs/accuracy.md: python -m benchmarks.accuracy [DATA]"""

import os
import sys
from pathlib import Path

from benchmarks import accuracy_arm, accuracy_base, accuracy_impact
from benchmarks.tables import DOCS, Row, markdown, rewrite

_HEADER = ("Recording and measure", "Ours", "Baseline", "Target")
_TABLES = {
    "base": accuracy_base.measure,
    "tool": accuracy_arm.measure,
    "kinematics": accuracy_base.measure_kinematics,
    "impact": accuracy_impact.measure,
}


def _cells(row: Row) -> tuple[str, ...]:
    verdict = ", **missed**" if row.met is not None and not row.met else ""
    return row.work, row.ours, row.baseline, row.target + verdict


def main(arguments: list[str]) -> int:
    """Returns 1 if a target is missed, and 2 without the recordings."""
    default = os.environ.get("MOBILE_DYNAMICS_DATA", DOCS.parents[1] / "shared" / "data")
    data = Path(arguments[0] if arguments else default)
    if not data.is_dir():
        print(f"no recordings in {data}; set MOBILE_DYNAMICS_DATA to their folder", file=sys.stderr)
        return 2
    missed = False
    for name, measure in _TABLES.items():
        rows = measure(data)
        table = markdown(_HEADER, map(_cells, rows))
        print(table, end="\n\n", flush=True)
        rewrite("accuracy.md", name, table)
        missed |= "**missed**" in table
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
