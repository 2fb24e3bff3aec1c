"""Plot a car that steers on and on, with and without a steering limit.

Usage: python examples/ackermann_limit.py [OUTPUT.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from mobile_dynamics.kinematics import Ackermann

DT = 0.005
COMMAND = (5.0, 1.0)  # m/s, and rad/s of steering.


def main(output: str) -> None:
    start = np.zeros(4)
    car = Ackermann(wheelbase=1.0, max_steering_angle=0.785)
    limited = car.rollout_with_events(start, [COMMAND] * round(2.5 / DT), DT)
    # Without a limit the run must end before the wheels stand across the car, at t = π/2 s.
    unlimited = Ackermann(wheelbase=1.0).rollout(start, [COMMAND] * round(1.5 / DT), DT)
    saturation = float(limited.first_saturation_time)
    x, y, _, psi = car.rollout(start, [COMMAND], saturation)[-1]

    figure = Figure(figsize=(9, 3.8), constrained_layout=True)
    plane, steering = figure.subplots(1, 2)
    for states, style, label in (
        (limited.states, "-", "limit 0.785 rad"),
        (unlimited, "--", "no limit"),
    ):
        plane.plot(states[:, 0], states[:, 1], style)
        steering.plot(DT * np.arange(len(states)), states[:, 3], style, label=label)
    plane.plot(x, y, "ko")
    steering.plot(saturation, psi, "ko", label=f"limit reached at {saturation:.3f} s")
    plane.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", title="Path of the rear axle")
    steering.set(xlabel="time (s)", ylabel="ψ (rad)", title="Steering angle")
    steering.legend(loc="lower right")
    figure.savefig(output, dpi=100)
    print(f"The limit is reached at {saturation:.3f} s. Wrote {output}")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "ackermann_limit.png")
