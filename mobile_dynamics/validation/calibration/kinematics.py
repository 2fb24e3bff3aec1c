"""Wheel radii, separation or wheelbase, steering offset and command delay, from a true path."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from mobile_dynamics.bags import Bag
from mobile_dynamics.errors import InputError, SolverError, suggest
from mobile_dynamics.pipelines.parameter_file import read_parameter_file
from mobile_dynamics.pipelines.samples import SECOND, Array
from mobile_dynamics.validation.calibration.driven import Driven, drive
from mobile_dynamics.validation.calibration.fit import Estimate, Fit, rounded, standard_deviations
from mobile_dynamics.validation.calibration.stretches import Stretches
from mobile_dynamics.validation.trajectory import Trajectory
from mobile_dynamics.validation.truth import read_trajectory

LEAST_STRETCHES = 8
_LONGEST_STRETCH = 10.0
_DELAY = "command_delay"
_LEAST_NOISE = 1e-4
_UNEXPLAINED = 0.5
"""The largest error, as a share of the motion, at which the model still describes the truth."""

# Unit, range and largest accepted standard deviation. Those of a length are shares of its value.
_LENGTH = ("m", (0.2, 5.0), 0.05)
_OTHERS = {"steering_offset": ("rad", (-0.5, 0.5), 0.02), _DELAY: ("s", (-1.0, 5.0), 0.05)}
_ADVICE = "drive straight and through turns to both sides, at changing speeds"


def calibrate_kinematics(
    bag: Path,
    params: Path,
    truth: str,
    keep: Collection[str] = (),
    start: float | None = None,
    end: float | None = None,
    namespace: str | None = None,
) -> Fit:
    """Fit what the bag's type of command can reveal, except the parameters in `keep`."""
    file = read_parameter_file(params, namespace)
    with Bag(bag) as opened:
        reference = read_trajectory(bag, truth)
        driven = drive(opened, file, start, end)
    known = [*driven.geometry, _DELAY]
    for name in keep:
        if name not in known:
            raise InputError(f"--keep {name}: it is not fitted here; {suggest(name, known)}")
    remarks = [f"Warning: {warning}" for warning in driven.warnings]
    if not set(driven.geometry) - {"steering_offset"}:
        remarks.append("No length is fitted: with these commands and this model, none shows.")

    problem = _Problem(driven, reference, [name for name in known if name not in keep])
    problem.solve()
    if _DELAY in problem.undetermined() and len(problem.names) > 1:
        remarks.append(f"{_DELAY} is kept: the commands change too little to show it.")
        problem = _Problem(driven, reference, problem.names[:-1])
        problem.solve()
    problem.check()

    estimates = problem.estimates()
    parameters = {estimate.name: rounded(estimate.value) for estimate in estimates}
    if parameters.get(_DELAY, 0.0) < 0:
        parameters["command_time_offset"] = rounded(driven.time_offset + parameters[_DELAY])
        parameters[_DELAY] = 0.0
        remarks.append(
            "The motion comes before its stamps, so command_time_offset takes the delay."
        )
    title = f"Kinematics of a {driven.settings.model} model, fitted to {truth}"
    return Fit(title, estimates, [problem.quality(), *remarks], parameters)


class _Problem:
    """Robust least squares. A length is solved for as a multiple of its present value."""

    def __init__(self, driven: Driven, truth: Trajectory, names: list[str]) -> None:
        if not names:
            raise InputError("--keep leaves nothing to fit")
        self.names, self._driven = names, driven
        self._before = {**driven.geometry, _DELAY: driven.settings.command_delay}
        self._scales = np.array([1.0 if n in _OTHERS else self._before[n] for n in names])
        self._first = np.array([self._before[name] for name in names]) / self._scales
        self._bounds = np.transpose([_OTHERS.get(name, _LENGTH)[1] for name in names])
        self._solution, self._stds = self._first, np.full(len(names), np.inf)

        times = (truth.stamps - driven.origin) / SECOND
        moving = self._moving(times)
        step = truth.typical_step / SECOND
        length = max(
            min(moving.sum() * step / (2 * LEAST_STRETCHES), _LONGEST_STRETCH), 1, 4 * step
        )
        self._length = length
        self._short = Stretches(truth, times, moving, max(1.0, 4 * step))
        self._long = Stretches(truth, times, moving, length)
        if min(self._short.count, self._long.count) < LEAST_STRETCHES:
            raise SolverError(
                f"the truth covers {moving.sum() * step:.3g} s of commanded motion; expected at "
                f"least {LEAST_STRETCHES * length:.3g} s, with stamps on the commands' clock"
            )

    def solve(self) -> None:
        if _DELAY in self.names:
            trials = [np.append(self._first[:-1], delay) for delay in np.arange(-0.5, 3, 0.25)]
            costs = [np.square(np.concatenate(self._errors(x, self._short))).sum() for x in trials]
            self._solution = trials[int(np.argmin(costs))]
        # Short stretches find the valley from a poor start; long ones see slow drift.
        for stretches in (self._short, self._short, self._long, self._long, self._long):
            weights = np.concatenate([_weights(e) for e in self._errors(self._solution, stretches)])
            result = least_squares(
                lambda x, s=stretches, w=weights: np.concatenate(self._errors(x, s)) * w,
                self._solution,
                bounds=self._bounds,
                method="dogbox",
                max_nfev=20,
            )
            self._solution = result.x
        self._stds = np.maximum(
            standard_deviations(result.jac, result.fun, 1.0),
            _jackknife(result.jac, result.fun, self._long.groups),
        )

    def undetermined(self) -> list[str]:
        at_bound = np.isclose(self._solution, self._bounds).any(axis=0)
        return [
            name
            for name, value, std, stuck in zip(
                self.names, self._solution, self._stds, at_bound, strict=True
            )
            if stuck or not std <= _OTHERS.get(name, _LENGTH)[2] * (1 if name in _OTHERS else value)
        ]

    def check(self) -> None:
        position, heading = self._rms(self._solution)
        if position > _UNEXPLAINED * self._long.extent + 0.01 or heading > 1.0:
            raise SolverError(
                f"no geometry makes the commands explain the truth (errors of {position:.2g} m "
                f"and {heading:.2g} rad remain); check model, the order of wheel_names and --truth"
            )
        if names := self.undetermined():
            raise SolverError(
                f"the recording cannot determine {', '.join(names)}; {_ADVICE}, "
                "or hold a value with --keep"
            )

    def estimates(self) -> list[Estimate]:
        values, stds = (
            (self._solution * self._scales).tolist(),
            (self._stds * self._scales).tolist(),
        )
        return [
            Estimate(name, value, std, _OTHERS.get(name, _LENGTH)[0], self._before[name])
            for name, value, std in zip(self.names, values, stds, strict=True)
        ]

    def quality(self) -> str:
        (position, heading), (position_was, heading_was) = map(
            self._rms, (self._solution, self._first)
        )
        turned = f", {heading:.3g} rad (was {heading_was:.3g})" if heading else ""
        return (
            f"RMS error within {self._long.count} stretches of {self._length:.2g} s: "
            f"{position:.3g} m (was {position_was:.3g}){turned}."
        )

    def _moving(self, times: Array) -> Array:
        """Which of the truth's times lie among the commands, within a second of some motion."""
        driven = self._driven
        travel = np.append(0.0, np.cumsum(np.abs(driven.steps).sum(axis=1)))
        nearby = np.interp(times + 1, driven.times, travel) - np.interp(
            times - 1, driven.times, travel
        )
        return (nearby > 0.01) & (times > 0.5) & (times < driven.times[-1] - 0.5)

    def _errors(self, solution: Array, stretches: Stretches) -> tuple[Array, Array]:
        values = dict(zip(self.names, (solution * self._scales).tolist(), strict=True))
        times = stretches.times - values.pop(_DELAY, self._before[_DELAY])
        poses = self._driven.poses(values)
        return stretches.errors(
            np.column_stack([np.interp(times, self._driven.times, column) for column in poses.T])
        )

    def _rms(self, solution: Array) -> tuple[float, float]:
        position, heading = self._errors(solution, self._long)
        count = len(position) / 2
        return float(np.sqrt(position @ position / count)), float(
            np.sqrt(heading @ heading / count)
        )


def _weights(errors: Array) -> Array:
    """One over the noise, and less for outliers, such as a wheel that slips."""
    if not len(errors):
        return errors
    noise = max(1.48 * float(np.median(np.abs(errors))), _LEAST_NOISE)
    return 1 / np.hypot(noise, errors / 3)


def _jackknife(jacobian: Array, residuals: Array, groups: Array) -> Array:
    """Standard deviations from leaving out each stretch, within which errors are not independent."""
    count, size = int(groups.max()) + 1, jacobian.shape[1]
    information, pull = np.zeros((count, size, size)), np.zeros((count, size))
    np.add.at(information, groups.astype(int), jacobian[:, :, None] * jacobian[:, None, :])
    np.add.at(pull, groups.astype(int), jacobian * residuals[:, None])
    shifts = (np.linalg.pinv(information.sum(axis=0) - information) @ pull[..., None])[..., 0]
    return np.sqrt(count - 1) * shifts.std(axis=0)
