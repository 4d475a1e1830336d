"""From a linear plant and the user's choices to a gain, or to the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from simlab import control
from simlab.control.kalman import movable_part
from simlab.controllers.compensator import Compensator
from simlab.controllers.plant import Cells, Plant
from simlab.controllers.poles import AUTO, Poles, parsed, rounded
from simlab.controllers.request import Request
from simlab.controllers.schedule import gain_schedule
from simlab.core.mechanics.linear import linearised
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

__all__ = ["Cells", "Design", "Plant", "Request", "designed"]

CONTROLLERS = {
    "lqr": tr("LQR"),
    "poles": tr("Placed poles"),
    "gramian": tr("Gramian feedback"),
    "riccati": tr("Finite-horizon Riccati"),
    "none": tr("No controller"),
    "gain": tr("Typed gain"),
    "pid": tr("PID"),
    "python": tr("Python function"),
}
BADLY_SCALED = tr(
    "A and B are too badly scaled to design for. Choose units that bring them near 1."
)


_BRISKER = 0.5  # suggested poles lie left of the LQR's by this share of its slowest decay


@dataclass(frozen=True, eq=False)
class Design:
    """u = −K·x, with K linear between the `gains` at `times_to_go`. One gain is a constant."""

    compensator: Compensator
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
    return _static(np.zeros(1), np.zeros((1, *plant.B.T.shape)), plant.poles(), refusal)


def _design(plant: Plant, request: Request) -> Design:
    A, B, Q, r = plant.A, plant.B, np.diag(request.weights), request.input_weight
    poles: Poles = ()
    match request.controller:
        case "riccati":
            times, gains = gain_schedule(A, B, Q, r, request.horizon, request.final_weight * Q)
            return _static(times, gains, plant.poles(gains[-1]))
        case "lqr":
            gain = control.lqr(A, B, Q, r).K
        case "poles":
            poles = wanted_poles(plant, request)  # rounding would scatter the repeated ones
            gain = control.place(A, B, poles)
        case "gramian":
            gain = control.gramian_feedback(A, B, request.decay_rate)
        case "gain" if request.gain:
            gain = np.array(request.gain)
        case _:
            gain = np.zeros(B.T.shape)
    return _static(np.zeros(1), gain[np.newaxis], poles or plant.poles(gain))


def _static(times: Array, gains: Array, poles: Poles, refusal: str = "") -> Design:
    _, inputs, size = gains.shape
    idle, table = Compensator.idle(size, inputs), np.pad(-gains, [(0, 0), (0, 0), (0, 1)])
    return Design(
        Compensator(idle.A, idle.B, times, table, idle.start), times, gains, poles, refusal
    )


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
