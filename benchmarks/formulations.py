"""Accuracy and cost of each formulation on the four-bar: `python -m benchmarks.formulations`."""

import platform
import statistics
import time
from typing import Any

import numpy as np
import scipy

from benchmarks import one_coordinate
from benchmarks.tables import markdown, rewrite
from mobile_dynamics.multibody import Mechanism, Robot, example_urdf

ANGLE, RATE = 1.0, 6.0
TIMES = np.linspace(0.0, 10.0, 501)
CASES: dict[str, dict[str, Any]] = {
    "`multipliers`": {},
    "`multipliers`, tolerance 1e-6": {"tolerance": 1e-6},
    "the same, no stabilisation": {"tolerance": 1e-6, "stabilization": 0.0},
    "`partition`": {"method": "partition"},
    "`partition`, tolerance 1e-6": {"method": "partition", "tolerance": 1e-6},
    "`maximal`": {"method": "maximal"},
    "`penalty`": {"method": "penalty"},
    "`penalty`, 1e5 N/m": {"method": "penalty", "stiffness": 1e5},
    "`penalty`, 1e6 N/m": {"method": "penalty", "stiffness": 1e6},
}
HEADER = (
    "Method",
    "Crank error in 2 s (rad)",
    "Drift (m)",
    "Energy error (J)",
    "Evaluations",
    "CPU (s)",
)


def main() -> None:
    robot = Robot.from_urdf(example_urdf("four_bar"))
    mechanism = Mechanism(robot, [("coupler_tip", "rocker_tip")])
    early = TIMES[TIMES <= 2.0]
    reference = one_coordinate.four_bar(early, ANGLE, RATE)
    rows = []
    for label, options in CASES.items():
        costs = []
        for _ in range(3):
            started = time.process_time()
            motion = mechanism.simulate(TIMES, {"crank": ANGLE}, {"crank": RATE}, **options)
            costs.append(time.process_time() - started)
        errors = (
            np.abs(motion.q[: len(early), 0] - reference).max(),
            motion.drift.max(),
            np.abs(motion.energy - motion.energy[0]).max(),
        )
        cost = f"{motion.evaluations:,}", f"{statistics.median(costs):.1f}"
        rows.append([label, *(f"{error:.0e}" for error in errors), *cost])
    machine = (
        f"Median of three runs on one {platform.machine()} core, with Python "
        f"{platform.python_version()} and SciPy {scipy.__version__}."
    )
    table = f"{markdown(HEADER, rows)}\n\n{machine}"
    rewrite("multibody.md", "formulations", table)
    print(table)


if __name__ == "__main__":
    main()
