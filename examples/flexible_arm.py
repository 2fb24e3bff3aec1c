"""The same slew with rigid and with bending links: `python flexible_arm.py [picture.png]`."""

import sys

import numpy as np
from matplotlib.figure import Figure

from mobile_dynamics.multibody import FlexibleChain, Robot, example_urdf

TARGET = np.array([1.2, -0.8])


def main() -> None:
    robot = Robot.from_urdf(example_urdf("flexible_arm"))
    times = np.linspace(0, 3, 301)
    figure = Figure((9, 3.6), constrained_layout=True)
    shapes, tips = figure.subplots(1, 2)
    for label, modes in (("rigid", 0), ("bending", 2)):
        arm = FlexibleChain.from_robot(
            robot, "payload", [12.0, 4.0], modes=modes, damping_ratio=0.01
        )
        motion = arm.simulate(
            times, efforts=lambda t, q, v: 5 * (TARGET - q) - 1.5 * v, tolerance=1e-6
        )
        tips.plot(times, motion.tip[:, 1], label=label)
    print(
        "frequencies with the joints held (Hz):", (arm.natural_frequencies() / 2 / np.pi).round(2)
    )

    for outline in motion.outline[:110:10]:
        shapes.plot(*outline.reshape(-1, 2).T, color="tab:orange")
    shapes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal")
    tips.set(xlabel="time (s)", ylabel="tip y (m)")
    tips.legend()
    figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "flexible_arm.png")


if __name__ == "__main__":
    main()
