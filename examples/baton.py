"""A thrown baton as a mass-matrix ODE, drawn at 25 times: `python baton.py [picture.png]`."""

import sys

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from mobile_dynamics.multibody import solve_mass_matrix_ode

M1, M2, LENGTH, G = 0.1, 0.1, 1.0, 9.81
State = NDArray[np.float64]
"""x, ẋ, y, ẏ of the first mass, and the rod's angle and its rate."""


def mass(time: float, state: State) -> ArrayLike:
    sin, cos = LENGTH * np.sin(state[4]), LENGTH * np.cos(state[4])
    matrix = np.eye(6)
    matrix[1::2, 1::2] = [[M1 + M2, 0, -M2 * sin], [0, M1 + M2, M2 * cos], [-sin, cos, LENGTH**2]]
    return matrix


def force(time: float, state: State) -> ArrayLike:
    _, vx, _, vy, angle, spin = state
    sin, cos, pull = LENGTH * np.sin(angle), LENGTH * np.cos(angle), M2 * spin**2
    return [vx, pull * cos, vy, pull * sin - (M1 + M2) * G, spin, -G * cos]


def main() -> None:
    times = np.linspace(0, 4, 25)
    states = solve_mass_matrix_ode(mass, force, [0, 4, LENGTH, 20, -np.pi / 2, 2], times)
    print("state at 4 s:", states[-1].round(6))

    x, _, y, _, angle, _ = states.T
    far_x, far_y = x + LENGTH * np.cos(angle), y + LENGTH * np.sin(angle)
    figure = Figure((5, 5), constrained_layout=True)
    axes = figure.subplots()
    axes.plot([x, far_x], [y, far_y], color="gray")
    axes.plot(x, y, "o", far_x, far_y, "o", markersize=4)
    axes.set(xlabel="x (m)", ylabel="y (m)", aspect="equal")
    figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "baton.png")


if __name__ == "__main__":
    main()
