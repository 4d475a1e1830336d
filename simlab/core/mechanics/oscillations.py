"""Small oscillations about a stable rest:  M·q̈ + C·q̇ + K·q = f."""

import math
from enum import Enum
from functools import cached_property, lru_cache

import numpy as np

from simlab.core.mechanics.description import Effect, Slopes
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_CRITICAL = 0.005  # how near to 1 a damping ratio counts as critical
_FLAT = 1e-10  # of the greatest stiffness: a direction with less has none
_STEPS, _STRIDE = 200, 0.3  # of the search for rest; the stride is a share of 1 + |q|


class Regime(Enum):
    UNDAMPED = tr("undamped")
    UNDERDAMPED = tr("underdamped")
    CRITICAL = tr("critically damped")
    OVERDAMPED = tr("overdamped")


class SmallOscillations:
    """The normal modes about the phase `rest`, slowest first.

    The rate, decay and damping ratio are those of the slowest mode that oscillates.
    """

    def __init__(self, rest: Array, slopes: Slopes) -> None:
        self.rest, self.slopes = rest, slopes
        self.stiffness, self.damping = -slopes.by_phase[:, ::2], -slopes.by_phase[:, 1::2]
        self._root = np.linalg.cholesky(slopes.mass).T if slopes.root is None else slopes.root

    @property
    def has_real_modes(self) -> bool:
        """Not so under forces that turn a motion aside, as those of Coriolis and Lorentz do."""
        return all(
            np.abs(it - it.T).max() <= 1e-9 * np.abs(it).max()
            for it in (self.stiffness, self.damping)
        )

    @cached_property
    def _modes(self) -> tuple[Array, Array]:
        # Singular values stay positive however unlike the parts are; eigenvalues of M may not.
        free, shift = self.slopes.freedoms, 0.0
        stiffness, mass = _restoring(self.slopes), free.T @ self.slopes.mass @ free
        if not _is_positive(stiffness):  # a direction with no spring gets one, for the moment
            shift = float((stiffness.diagonal() / mass.diagonal()).max()) or 1.0
        scale = free @ np.linalg.inv(np.linalg.cholesky(stiffness + shift * mass)).T
        _, slowness, vectors = np.linalg.svd(self._root @ scale)
        squares = np.maximum(slowness, 1e-16 * slowness[0]) ** -2 - shift
        shapes = vectors @ scale.T
        shapes /= np.abs(shapes).max(axis=1, keepdims=True)
        first = shapes[np.arange(len(shapes)), (np.abs(shapes) > 1e-12).argmax(axis=1)]
        rates = np.sqrt(np.where(squares > _FLAT * shift, squares, 0))
        return rates, shapes * np.sign(first)[:, np.newaxis] + 0.0

    @property
    def rates(self) -> Array:
        """Each mode's angular frequency without damping, in rad/s; 0 for one that drifts."""
        return self._modes[0]

    @property
    def frequencies(self) -> Array:
        return self.rates / math.tau

    @property
    def shapes(self) -> Array:
        """A row of coordinates for each mode. The largest is ±1, and the first not negative."""
        return self._modes[1]

    def phase_in(self, mode: int, amplitude: float) -> Array:
        """Let go in mode number `mode`, counted from 1."""
        phase = self.rest.copy()
        phase[::2] += amplitude * self.shapes[mode - 1]
        return phase

    @property
    def _slowest(self) -> int:
        return int((self.rates > 0).argmax())

    @property
    def rate(self) -> float:
        return float(self.rates[self._slowest])

    @property
    def period(self) -> float:
        return math.tau / self.rate if self.rate else math.nan

    @cached_property
    def friction(self) -> float:
        """γ in  q̈ + 2γ·q̇ + ω₀²·q = 0."""
        shape = self.shapes[self._slowest]
        return float(shape @ self.damping @ shape / np.sum((self._root @ shape) ** 2)) / 2 + 0.0

    @property
    def damping_ratio(self) -> float:
        if not self.rate:
            return math.inf if self.friction else 0.0
        return self.friction / self.rate

    @property
    def decay_rate(self) -> float:
        """The rate at which the slowest part of the motion dies away."""
        ratio = self.damping_ratio
        if ratio <= 1:
            return self.friction
        return self.rate / (ratio + math.sqrt((ratio - 1) * (ratio + 1)))

    @property
    def decrement(self) -> float:
        """The logarithm of the ratio of one peak to the next on the same side."""
        ratio = self.damping_ratio
        return math.tau * ratio / math.sqrt(1 - ratio**2) if abs(ratio) < 1 else math.nan

    @property
    def regime(self) -> Regime:
        ratio = self.damping_ratio
        if abs(ratio - 1) <= _CRITICAL:
            return Regime.CRITICAL
        return Regime.OVERDAMPED if ratio > 1 else Regime.UNDERDAMPED if ratio else Regime.UNDAMPED

    def response(self, rate: float, force: Array) -> Array:
        """The steady swing of each coordinate under f = Re(force·exp(i·rate·t)), likewise."""
        # In the modes' coordinates M is the identity, which keeps the equations well scaled.
        modes, stiffness, damping = self._modal
        impedance = stiffness + 1j * rate * damping - rate**2 * np.eye(len(modes))
        try:
            return np.linalg.solve(impedance, modes @ force) @ modes
        except np.linalg.LinAlgError:  # undamped, and exactly at a resonance
            return np.full(len(modes), np.nan)

    @cached_property
    def _modal(self) -> tuple[Array, Array, Array]:
        modes = self.shapes / np.linalg.norm(self.shapes @ self._root.T, axis=1)[:, np.newaxis]
        return modes, modes @ self.stiffness @ modes.T, modes @ self.damping @ modes.T


@lru_cache(maxsize=8)
def small_oscillations(system: System) -> SmallOscillations:
    """About the system's equilibrium if that is stable, or else the rest below its start."""
    free = system.without(Effect.DRIVE, Effect.CONTROL)
    if system.has_equilibrium and (found := _descend(free, system.equilibrium.phase, stays=True)):
        free.check_smooth_at(found.rest)
        return found
    if found := _descend(free, system.start_phase, stays=False):
        free.check_smooth_at(found.rest)
        return found
    raise SimlabError(
        tr("there is no stable rest near the start. Start nearer one, or change the parameters.")
    )


def slopes_at_rest(system: System, phase: Array, t: float = 0.0) -> Slopes:
    """Under the inputs that it has with no controller."""
    state = np.pad(phase, (0, system.layout.size - len(phase)))
    return system.slopes(t, phase, system.input_values(Rows.of(t, state))[0])


def _descend(system: System, start: Array, stays: bool) -> SmallOscillations | None:
    """Newton's method, with every step turned downhill. With `stays`, it leaves no hilltop."""
    phase = start.copy()
    phase[system.layout.rates] = 0
    positions = phase[system.layout.positions]
    for _ in range(_STEPS):
        slopes = slopes_at_rest(system, phase)
        if not all(
            np.isfinite(it).all() for it in (slopes.mass, slopes.forcing, slopes.by_phase[:, ::2])
        ):
            return None
        free, stiffness = slopes.freedoms, _restoring(slopes)
        forcing, inertias = slopes.forcing @ free, (free.T @ slopes.mass @ free).diagonal()
        if inertias.min() <= 0:
            return None
        if not forcing.any() and _is_positive(stiffness):
            break
        scale = inertias**-0.5
        curvatures, directions = np.linalg.eigh(scale * stiffness * scale[:, np.newaxis])
        flat, pushes = (
            _FLAT * np.abs(curvatures).max() + 1e-100,
            forcing * scale @ directions,
        )
        pushes[(np.abs(curvatures) < flat) & (np.abs(pushes) < flat / 1000)] = 0
        step = free @ (scale * (directions @ (pushes / np.maximum(np.abs(curvatures), flat))))
        room = np.where(system.turns[system.layout.positions], 1, 1 + np.abs(positions))
        if (size := np.abs(step / room).max()) < 1e-12:
            if curvatures[0] >= -flat:
                break
            if stays:
                return None
            step = 1e-3 * room * (free @ directions[:, 0])
        positions += step / max(size / _STRIDE, 1)
        phase[:] = system.assembled(0.0, phase)
    else:
        return None
    is_inert = slopes.root is not None or _is_positive(slopes.mass, 1e-13)
    return SmallOscillations(phase, slopes) if is_inert else None


def _restoring(slopes: Slopes) -> Array:
    """The symmetric part of the stiffness, in the ways in which it can move."""
    stiffness = slopes.freedoms.T @ -slopes.by_phase[:, ::2] @ slopes.freedoms
    return (stiffness + stiffness.T) / 2


def _is_positive(matrix: Array, least: float = _FLAT) -> bool:
    """Whether it is positive definite, by more than rounding."""
    try:
        return bool((np.linalg.cholesky(matrix).diagonal() ** 2 > least * matrix.diagonal()).all())
    except np.linalg.LinAlgError:
        return False


def quality(damping_ratio: float) -> float:
    """Q = 1/(2ζ)."""
    return 1 / (2 * damping_ratio) if damping_ratio else math.inf


def ratio_from_decrement(decrement: float) -> float:
    return decrement / math.hypot(math.tau, decrement)
