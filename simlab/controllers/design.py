"""From a linear plant and the user's choices to a gain, or to the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from simlab import control
from simlab.control.kalman import movable_part
from simlab.controllers.poles import AUTO, Poles, parsed, rounded
from simlab.controllers.schedule import gain_schedule
from simlab.core.mechanics.linear import Linear, linearised
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

CONTROLLERS = {
    "lqr": tr("LQR"),
    "poles": tr("Placed poles"),
    "gramian": tr("Gramian feedback"),
    "riccati": tr("Finite-horizon Riccati"),
    "none": tr("No controller"),
}
BADLY_SCALED = tr(
    "A and B are too badly scaled to design for. Choose units that bring them near 1."
)

Cells = tuple[tuple[float, ...], ...]

_BRISKER = 0.5  # suggested poles lie left of the LQR's by this share of its slowest decay


@dataclass(frozen=True)
class Plant:
    """ẋ = Ax + Bu, as a value that can be a key."""

    a: Cells
    b: Cells

    @classmethod
    def of(cls, linear: Linear) -> Self:
        return cls(*(tuple(map(tuple, it.tolist())) for it in linear))

    @cached_property
    def A(self) -> Array:
        return np.array(self.a)

    @cached_property
    def B(self) -> Array:
        return np.array(self.b)

    def poles(self, gain: Array | None = None) -> Poles:
        """Those of A, or of A − BK."""
        closed = self.A if gain is None else self.A - self.B @ gain
        poles = np.linalg.eigvals(closed).astype(complex)
        poles.imag[np.abs(poles.imag) < 1e-6 * np.abs(poles)] = (
            0  # a double pole, split by rounding
        )
        return tuple(np.sort(poles).tolist())


@dataclass(frozen=True)
class Request:
    controller: str
    weights: tuple[float, ...]
    input_weight: float
    poles: str
    decay_rate: float
    horizon: float
    final_weight: float


@dataclass(frozen=True, eq=False)
class Design:
    """u = −K·x, with K linear between the `gains` at `times_to_go`. One gain is a constant."""

    times_to_go: Array
    gains: Array
    poles: Poles  # of the closed loop, with the whole horizon to go
    refusal: str = ""  # why the controller cannot be designed; the gain is then zero

    @property
    def varies(self) -> bool:
        return len(self.gains) > 1

    @property
    def stabilises(self) -> bool:
        return all(it.real < 0 for it in self.poles)

    def gain(self, elapsed: Array) -> Array:
        """K at each of these times since the horizon began."""
        if not self.varies:
            return self.gains.repeat(len(elapsed), axis=0)
        knots = np.arange(len(self.gains))
        places = np.interp(self.times_to_go[-1] - elapsed, self.times_to_go, knots)
        low, high = (
            self.gains[np.floor(places).astype(int)],
            self.gains[np.ceil(places).astype(int)],
        )
        return low + (places % 1)[:, np.newaxis, np.newaxis] * (high - low)


@lru_cache(maxsize=16)  # dragging the set point makes a new system each frame, with the same gain
def designed(plant: Plant, request: Request) -> Design:
    try:
        with np.errstate(all="ignore"):
            return _design(plant, request)
    except SimlabError as error:
        refusal = error.message
    except ValueError:  # numpy and scipy refuse what has overflowed
        refusal = BADLY_SCALED
    return Design(np.zeros(1), np.zeros((1, *plant.B.T.shape)), plant.poles(), refusal)


def _design(plant: Plant, request: Request) -> Design:
    A, B, Q, r = plant.A, plant.B, np.diag(request.weights), request.input_weight
    poles: Poles = ()
    match request.controller:
        case "riccati":
            times, gains = gain_schedule(A, B, Q, r, request.horizon, request.final_weight * Q)
            return Design(times, gains, plant.poles(gains[-1]))
        case "lqr":
            gain = control.lqr(A, B, Q, r).K
        case "poles":
            poles = wanted_poles(plant, request)  # rounding would scatter the repeated ones
            gain = control.place(A, B, poles)
        case "gramian":
            gain = control.gramian_feedback(A, B, request.decay_rate)
        case _:
            gain = np.zeros(B.T.shape)
    return Design(np.zeros(1), gain[np.newaxis], poles or plant.poles(gain))


def lost_modes(plant: Plant) -> Poles:
    return tuple(map(complex, control.controllability(plant.A, plant.B).lost_modes))


@lru_cache(maxsize=4)
def wanted_poles(plant: Plant, request: Request) -> Poles:
    """Those that were given, or else a set somewhat brisker than the LQR's, with any lost mode."""
    if request.poles != AUTO:
        return parsed(request.poles)
    part = movable_part(plant.A, plant.B)
    lost = tuple(map(complex, part.lost_modes))
    if not part.rank:
        return lost
    weight = part.embed.T @ np.diag(request.weights) @ part.embed
    try:
        poles = control.lqr(part.A, part.B, weight, request.input_weight).poles
    except SimlabError:
        poles = -np.arange(1, part.rank + 1, dtype=complex)
    return (*map(rounded, poles + _BRISKER * poles.real.max()), *lost)


def bryson_gain(system: System, ranges: Sequence[float]) -> Array:
    """LQR by Bryson's rule: an error of 1 in any state costs as much as half an input's range."""
    A, B = linearised(system)
    return control.lqr(A, B, np.eye(len(A)), np.diag((2 / np.array(ranges)) ** 2)).K
