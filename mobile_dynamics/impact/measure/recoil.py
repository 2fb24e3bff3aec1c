"""The tool's velocity through a contact, from samples of its motion and the force that it felt.

Along each axis, the tool's position is

    x(t) = course(t) + a ∫ (h ∗ f)(t − δ) dt,      h(t) = (1 − ω t) exp(−ω t)

with a smooth course, the felt force f, the mobility a, a delay δ between the two clocks, and the
response h of a servo of bandwidth ω. Further terms let its damping and stiffness differ from those
of a critically damped one. For given ω and δ all of this is linear, so each pair on a grid has an
exact probability. The result is a set of draws from that posterior: it is narrow where fast joint
states pin the motion down, and as wide as the priors where they do not.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.fft import irfft, rfft
from numpy.random import default_rng

from mobile_dynamics._core.arrays import Array
from mobile_dynamics.impact.measure.draws import DRAWS
from mobile_dynamics.impact.measure.track import Track

_BANDWIDTHS = np.array([0.0, 15.0, 30.0, 55.0, 90.0, 140.0, 210.0])
"""In rad/s, from a limp arm to a stiffer servo than industrial arms have."""
_DAMPING_SHARE, _LEAST_DAMPING = 0.3, 8.0
_STIFFNESS_SHARE, _LEAST_STIFFNESS = 0.6, 100.0
_DELAY_STEP = 0.001
_DELAYS: Array = np.arange(-60.0, 16.0) * _DELAY_STEP
"""Only 15 ms of motion are awaited after a contact, so a late one is found only that far."""
_NEAR_DELAYS: Array = np.arange(-4.0, 5.0) * _DELAY_STEP
_COARSE_DELAYS: Array = np.r_[-58:-5:4, -4:5, 7:16:4] * _DELAY_STEP
"""Enough to tell whether the search of all `_DELAYS`, which is slow, is needed."""
_WRONG_CLOCK = 0.002
"""The prior probability that the stamps are off by more than sampling explains."""
_UNSEEN_LAG = 0.2
"""A filter may delay a pulse by this share of its length without showing in its shape."""
_COURSE_DEGREE = 5
_COURSE_SPEED, _COURSE_BANDWIDTH = 2.0, 10.0
"""The k-th derivative of a swing's velocity is about speed × bandwidthᵏ (m/s, rad/s)."""
_MODEL_SHARE, _ACROSS_SHARE = 0.5, 0.2
"""A URDF knows neither drives nor gears, so its velocity jump is good to about half of this.

Where samples can correct it, the wider prior leaves them room.
"""
_LEAST_POSITION_NOISE, _LEAST_VELOCITY_NOISE = 2e-6, 5e-4
_SYSTEMATIC = 3
"""A misfit beyond the noise counts as this many independent errors, not as one a sample."""
_TURN_PER_METRE = 5.0
_GRID = 256


@dataclass(frozen=True, eq=False)
class Twists:
    """Draws of a twist over time. Each is a weighted sum of the same few shapes."""

    shapes: Array
    """(N, terms)."""
    weights: Array
    """(draws, terms, 6). The first draw is the mean."""

    def __add__(self, other: "Twists") -> "Twists":
        weights = np.concatenate((self.weights, other.weights), axis=1)
        return Twists(np.hstack((self.shapes, other.shapes)), weights)


@dataclass(frozen=True, eq=False)
class Recoil:
    """Twists of the tip at the `times`, on the force's clock."""

    times: Array
    course: Twists
    """What the twist would have been without the hit."""
    jump: Twists
    """What the hit added to it."""

    def __add__(self, other: "Recoil") -> "Recoil":
        return Recoil(self.times, self.course + other.course, self.jump + other.jump)

    def at(self, time: float) -> tuple[Array, Array]:
        """The (draws, 6) course and jump at one time."""
        place = float(np.interp(time, self.times, np.arange(len(self.times))))
        low = min(int(place), len(self.times) - 2)
        shares = np.array([low + 1 - place, place - low])
        course, jump = (
            shares @ part.shapes[low : low + 2] @ part.weights for part in (self.course, self.jump)
        )
        return course, jump

    def rates(self, part: Twists) -> Array:
        """(N - 1, terms): the rate of change of its shapes between the `times`."""
        return np.diff(part.shapes, axis=0) / np.diff(self.times)[:, None]


@dataclass(frozen=True, eq=False)
class Felt:
    """The force that the arm passed on, along `direction`, as the impulse up to each of `edges`."""

    edges: Array
    impulses: Array
    """Scaled to end near 1."""
    direction: Array
    size: float
    """The impulse that 1 stands for, in N s."""
    start: float
    end: float
    since: float = -math.inf
    """When the previous contact ended."""
    first: int = 0
    """The last of the `edges` up to which no impulse was given."""


class RecoilFit:
    """With `find_offset`, the clocks may be far apart. `seed` makes two fits' draws independent."""

    def __init__(self, track: Track, felt: Felt, seed: int = 0, find_offset: bool = True) -> None:
        whole, track = track, track.after(felt.since, felt.start)
        self._track, self._felt, self._seed = track, felt, seed
        self._axes = _axes_along(felt.direction)
        times = track.times
        self.measured = bool((times >= felt.end).any() and (times <= felt.start).any())
        self._observed = [rows is not None for rows in (track.positions, track.velocities)]
        kinds = [
            rows @ self._axes for rows in (track.positions, track.velocities) if rows is not None
        ]
        floors = np.array([_LEAST_POSITION_NOISE, _LEAST_VELOCITY_NOISE])[self._observed]
        noises = np.hypot(whole.noises(self._axes, felt.start), floors[:, None])
        self._data = np.vstack([np.zeros((0, 6)), *kinds])
        self._noise = np.repeat(noises, len(times), axis=0)
        self._course = self._stacked(*self._course_terms(times))
        self._mean, self._std = self._jump_prior()

        period = median(np.diff(felt.edges).tolist())
        self._harmless = 0.001 + period / 2
        self._bandwidths = _BANDWIDTHS if self.measured else _BANDWIDTHS[:1]
        find_offset = find_offset and self.measured
        earliest = _DELAYS[0] * self.measured
        self._grid = np.linspace(felt.edges[felt.first], felt.edges[-1] - earliest, _GRID)
        self._responses = self._respond()
        noise = self._noise
        explained = self._weigh(_NEAR_DELAYS if self.measured else np.zeros(1))
        if find_offset and not (explained and abs(self.delay) < self._harmless):
            for delays in (_COARSE_DELAYS, _DELAYS):
                self._noise = noise
                self._weigh(delays)
                if self._chances[:, np.abs(delays) > self._harmless].sum() < _WRONG_CLOCK:
                    break

    @property
    def delay(self) -> float:
        """The seconds by which the motion's stamps lag the force's."""
        return float(self._chances.sum(axis=0) @ self._delays)

    @property
    def has_offset(self) -> bool:
        """Whether the delay is clearly more than sampling explains."""
        chances = self._chances.sum(axis=0)
        steps = np.diff(self._track.times).tolist() or [0.0]
        harmless = self._harmless + 0.35 * median(steps)
        filtered = _UNSEEN_LAG * (self._felt.end - self._felt.start)
        harmful = (self._delays > harmless) | (self._delays < -harmless - filtered)
        return bool(chances[harmful].sum() > 0.99)

    def recoil(self) -> Recoil:
        """Draws of the tip's twist at the force's `edges`."""
        pairs = DRAWS // 2
        quantiles = (np.arange(pairs) + 0.5) / pairs
        chosen = np.searchsorted(np.cumsum(self._chances), quantiles)
        distinct, which = np.unique(chosen, return_inverse=True)
        servo, delay = np.unravel_index(distinct, self._chances.shape)
        columns = self._columns[servo, delay]
        design = np.concatenate((columns, np.tile(self._course, (len(distinct), 1, 1))), axis=2)

        scales = np.ones((6, 1, design.shape[2]))
        scales[:, 0, :4] = self._scales()
        whitened = design * scales[:, :, None] / self._noise.T[:, None, :, None]
        left = self._data.T[:, None] - self._mean[:, None, None] * columns[..., 0]
        left = left / self._noise.T[:, None]
        # The prior's rows go under the data's, as normal equations would lose half of the digits.
        count = design.shape[2]
        prior = np.broadcast_to(np.eye(count), (6, len(distinct), count, count))
        rows = np.concatenate((whitened, prior), axis=2)
        best, spread = _solve(rows, np.concatenate((left, 0 * prior[..., 0]), axis=2))
        random = default_rng(self._seed)
        error = (spread[:, which] @ random.standard_normal((6, pairs, count, 1)))[..., 0]
        values = np.stack((best[:, which] + error, best[:, which] - error)) * scales
        values[..., 0] += self._mean[:, None]
        values = values.transpose(0, 2, 3, 1)  # (2, pairs, terms, 6)

        def twists(shapes: Array, weights: Array) -> Twists:
            """Each draw weighs only the (distinct, N, terms) shapes of its own servo and delay."""
            own = np.eye(len(shapes))[which][:, :, None, None] * weights[:, :, None]
            own = own.reshape(DRAWS, -1, 6) @ self._axes.T
            return Twists(np.hstack(list(shapes)), np.concatenate(([own.mean(axis=0)], own)))

        edges = self._felt.edges
        jumps = _at(self._grid, self._responses[1][servo, :3], edges).swapaxes(1, 2)
        courses = self._course_terms(edges + self._delays[delay, None])[1]
        shared = np.zeros((pairs, 1, 6))
        shared[..., :3] = self._track.speed_std * random.standard_normal((pairs, 1, 3))
        steady = Twists(np.ones((len(edges), 1)), np.concatenate((0 * shared[:1], shared, -shared)))
        course = twists(courses, values[:, :, 4:]) + steady
        return Recoil(edges, course, twists(jumps, values[:, :, :3]))

    def _stacked(self, positions: Array, velocities: Array, axis: int = 0) -> Array:
        """The rows of those two that the track has."""
        kinds = [
            rows for rows, has in zip((positions, velocities), self._observed, strict=True) if has
        ]
        return np.concatenate(kinds, axis=axis) if kinds else positions

    def _course_terms(self, times: Array) -> tuple[Array, Array]:
        """(..., terms): Taylor terms of position and of velocity, each scaled to its prior."""
        felt = self._felt
        # After another hit, the servo is still bringing the arm back.
        bandwidth = max(_COURSE_BANDWIDTH, 1 / max(felt.start - felt.since, 0.02))
        powers = np.arange(_COURSE_DEGREE + 1)
        terms = np.vander(bandwidth * (times.ravel() - felt.start), len(powers), increasing=True)
        terms = terms.reshape(*times.shape, len(powers)) / np.cumprod(np.maximum(powers, 1))
        rates = np.concatenate((0 * times[..., None], terms[..., :-1]), axis=-1)
        scales = _COURSE_SPEED * np.where(powers < 2, 1e3, 1.0) * bool(len(self._track.times))
        return terms * scales / bandwidth, rates * scales

    def _jump_prior(self) -> tuple[Array, Array]:
        track, felt = self._track, self._felt
        if track.mobility is not None:
            mean = track.mobility @ felt.direction * felt.size @ self._axes
            sizes = np.repeat(np.linalg.norm(mean.reshape(2, 3), axis=1), 3)
            stds = np.hypot(_MODEL_SHARE * mean, _ACROSS_SHARE * sizes) + 1e-6
            return mean, stds if self.measured else 0.4 * stds
        if not self.measured:
            return np.zeros(6), np.full(6, 1e-9)
        rates = track.velocities
        if rates is None:
            rates = np.diff(self._data, axis=0) / np.diff(track.times)[:, None]
        seen = np.ptp(rates, axis=0)
        linear = 2 * float(np.linalg.norm(seen[:3])) + 1e-3
        angular = 2 * float(np.linalg.norm(seen[3:])) + 1e-3 * _TURN_PER_METRE
        return np.zeros(6), np.repeat([linear, angular], 3)

    def _scales(self) -> Array:
        """(6, 4): the prior standard deviation of each term of the jump, along each axis."""
        size = np.maximum(np.abs(self._mean), self._std / 2)
        return np.column_stack((self._std, size, size, size))

    def _respond(self) -> tuple[Array, Array]:
        """(servos, 4, grid) positions and velocities that a jump of 1 m/s gives.

        The terms are h ∗ f, and its change with the servo's damping, its stiffness and the delay.
        """
        grid, felt = self._grid, self._felt
        step = grid[1] - grid[0]
        given = np.diff(_at(felt.edges, felt.impulses, grid), prepend=0.0)
        t = (np.arange(_GRID) + 0.5) * step
        w = self._bandwidths[:, None]
        damping = _DAMPING_SHARE * 2 * w + _LEAST_DAMPING
        stiffness = _STIFFNESS_SHARE * w**2 + _LEAST_STIFFNESS
        kernels = np.exp(-w * t)[:, None] * np.stack(
            (
                1 - w * t,
                damping * (t - w * t**2 + w**2 * t**3 / 6),
                stiffness * (t**2 / 2 - w * t**3 / 6),
            ),
            axis=1,
        )
        spectra = rfft(given, 2 * _GRID) * rfft(kernels, 2 * _GRID)
        velocities = irfft(spectra)[..., :_GRID]
        positions = (np.cumsum(velocities, axis=-1) - velocities / 2) * step
        first = velocities[:, :1] * _DELAY_STEP / 2
        slope = np.diff(first, axis=-1, prepend=0.0) / step
        return np.concatenate((positions, first), 1), np.concatenate((velocities, slope), 1)

    def _weigh(self, delays: Array) -> bool:
        """Find the probability of each servo and delay, by the motion along the force.

        Returns whether the best of them explains that motion to within its noise.
        """
        self._delays = delays
        times = self._track.times - self._delays[:, None]
        kinds = [_at(self._grid, response, times) for response in self._responses]
        self._columns = np.moveaxis(self._stacked(kinds[0], kinds[1], axis=-1), 1, -1)
        near = np.exp(-((self._delays / (self._harmless / 2)) ** 2) / 2)
        prior = np.log(near / near.sum() + _WRONG_CLOCK / len(_DELAYS))
        costs, misfits = self._costs()
        best = np.unravel_index((costs - 2 * prior).argmin(), costs.shape)
        count = len(self._data)
        excess = float(misfits[best]) - count - 2 * math.sqrt(2 * count)
        if excess > 0:
            later = self._track.times > self._felt.start + self._delays[best[1]]
            widened = np.where(later, 1 + excess / _SYSTEMATIC, 1.0)
            self._noise = self._noise * np.sqrt(self._stacked(widened, widened))[:, None]
            costs, _ = self._costs()
        logs = prior - costs / 2
        chances = np.exp(logs - logs.max())
        self._chances: Array = chances / chances.sum()
        return excess <= 0

    def _costs(self) -> tuple[Array, Array]:
        """−2 log likelihood of each hypothesis with all linear terms integrated out, and its χ²."""
        if not self.measured:
            return np.zeros((2, *self._columns.shape[:2]))  # type: ignore[return-value]
        noise = self._noise[:, :1]
        basis, sizes, _ = np.linalg.svd(self._course / noise, full_matrices=False)
        shrunk = basis * (1 - 1 / np.hypot(1.0, sizes))
        left = self._data[:, :1] - self._mean[0] * self._columns[..., :1]
        both = np.concatenate((self._columns * self._scales()[0], left), axis=-1) / noise
        both -= shrunk @ (basis.T @ both)
        gram = np.ascontiguousarray(both.swapaxes(-1, -2)) @ both
        information = gram[..., :4, :4] + np.eye(4)
        explained = gram[..., 4:, :4] @ np.linalg.solve(information, gram[..., :4, 4:])
        misfits = gram[..., 4, 4] - explained[..., 0, 0]
        return misfits + np.linalg.slogdet(information)[1], misfits


def total(recoils: Sequence[Recoil]) -> Recoil:
    return sum(recoils[1:], recoils[0])


def _solve(rows: Array, values: Array) -> tuple[Array, Array]:
    """Batched least squares: the solutions, and S with S Sᵀ their covariance."""
    left, sizes, right = np.linalg.svd(rows, full_matrices=False)
    spread = right.swapaxes(-1, -2) / sizes[..., None, :]
    return (spread @ (left.swapaxes(-1, -2) @ values[..., None]))[..., 0], spread


def _at(grid: Array, values: Array, times: Array) -> Array:
    """`values` (..., grid) at `times` of any shape; the ends are held."""
    place = np.interp(times, grid, np.arange(len(grid)))
    low = np.minimum(place.astype(int), len(grid) - 2)
    share = place - low
    return values[..., low] * (1 - share) + values[..., low + 1] * share


def _axes_along(direction: Array) -> Array:
    """6x6, whose columns are twists; the first is a motion along `direction`."""
    others = np.linalg.svd(direction[None])[2][1:]
    return np.asarray(np.kron(np.eye(2), np.vstack((direction, others)).T), dtype=float)
