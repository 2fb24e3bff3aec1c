"""Constant against variable restitution, for the arm and ball of Ryu, Choi, Kwon and Yi (2015).

Usage: python examples/variable_restitution.py [picture.png]
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mobile_dynamics.impact import (
    BallRoll,
    RestitutionCurve,
    builtin_restitution,
    predict_impact,
    roll_ball,
)
from mobile_dynamics.multibody import Robot

ROBOT = Robot.from_urdf(Path(__file__).with_name("three_rods.urdf"))
POSE = np.radians([175.579, 118.858, 65.563])
SILICONE = builtin_restitution("silicone", tip_radius=0.01)
MODELS = {"constant": (SILICONE(0.9), "--"), "variable": (SILICONE, "-")}


def strike(speed: float, restitution: float | RestitutionCurve) -> BallRoll:
    """The run of a ball of 1 kg that the tip hits along x."""
    jacobian = ROBOT.frame_jacobian(POSE, "tip", axes="world")[:3]
    v = np.linalg.pinv(jacobian) @ [speed, 0.0, 0.0]
    hit = predict_impact(ROBOT, POSE, v, "tip", [1, 0, 0], object_mass=1.0, restitution=restitution)
    return roll_ball(hit.delta_v, 0.2, sliding_friction=0.255, rolling_friction=0.008, gravity=9.8)


def main(output: str = "variable_restitution.png") -> None:
    figure = Figure(figsize=(10, 4), constrained_layout=True)
    curves, runs = figure.subplots(1, 2)

    speeds = np.linspace(0.7, 2.1, 141)
    for material, color in (("rubber", "C2"), ("silicone", "C4")):
        for radius, alpha in ((0.01, 1.0), (0.02, 0.65), (0.05, 0.35)):
            values = builtin_restitution(material, radius)(speeds)
            label = f"{material}, {1000 * radius:.0f} mm"
            curves.plot(speeds, values, color=color, alpha=alpha, label=label)
    curves.axhline(SILICONE(0.9), color="black", linestyle="--", linewidth=1)
    curves.text(2.1, SILICONE(0.9) - 0.003, "constant", ha="right", va="top")
    curves.set(xlabel="approach speed (m/s)", ylabel="restitution", ylim=(0.48, 0.72))
    curves.set_title("By material and tip radius")
    curves.legend(ncol=2, fontsize="small", frameon=False)

    for speed, color in ((1.92, "C1"), (1.26, "C0")):
        for name, (restitution, style) in MODELS.items():
            ball = strike(speed, restitution)
            times = np.linspace(0.0, ball.duration, 200)
            label = f"{speed} m/s, {name}: {ball.distance:.2f} m"
            runs.plot(times, ball.travel(times), style, color=color, label=label)
            print(label)
    runs.set(xlabel="time (s)", ylabel="distance (m)", title="A ball hit by 10 mm of silicone")
    runs.legend(loc="lower right", fontsize="small", frameon=False)
    figure.savefig(output, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:2])
