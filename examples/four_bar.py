"""A four-bar's coupler curve and bearing loads: `python four_bar.py [picture.png]`."""

import sys

import numpy as np
from matplotlib.figure import Figure

from mobile_dynamics.multibody import Loop, Mechanism, Robot, example_urdf


def main() -> None:
    robot = Robot.from_urdf(example_urdf("four_bar"))
    mechanism = Mechanism(robot, [Loop("coupler_tip", "rocker_tip")])
    times = np.linspace(0, 0.8, 321)
    motion = mechanism.simulate(times, {"crank": 1.0}, {"crank": 6.0}, method="maximal")
    print(f"drift {motion.drift.max():.1e} m, energy error {motion.energy_error:.1e} J")

    corners = ("crank_link", "coupler_link", "coupler_tip", "rocker_link")
    x, z = np.transpose([[robot.frame_pose(q, c)[[0, 2], 3] for c in corners] for q in motion.q])
    figure = Figure((9, 3.6), constrained_layout=True)
    poses, loads = figure.subplots(1, 2)
    poses.plot(x[:, ::25], z[:, ::25], "o-", color="lightgray", markersize=3)
    poses.plot(x[:, 0], z[:, 0], "o-")
    poses.plot(x[1:3].mean(axis=0), z[1:3].mean(axis=0))
    poses.set(xlabel="x (m)", ylabel="z (m)", aspect="equal")
    for name, wrenches in motion.joint_reactions.items():
        loads.plot(times, np.linalg.norm(wrenches[:, :3], axis=1), label=name)
    loads.set(xlabel="time (s)", ylabel="bearing load (N)")
    loads.legend()
    figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "four_bar.png")


if __name__ == "__main__":
    main()
