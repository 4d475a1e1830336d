"""The gain K of u = −K·x by each method, in discrete time where the loop is sampled.

With integral action x ends with q = ∫(output − reference) dt, which a sampled loop sums as
q[k+1] = q[k] + period·(output − reference).
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from simlab import control
from simlab.control.errors import ModeError
from simlab.control.kalman import movable_part
from simlab.controllers.placing import placed
from simlab.controllers.plant import Plant
from simlab.controllers.poles import AUTO, Poles, parsed, poles_in_s, poles_of, rounded
from simlab.controllers.request import Request
from simlab.controllers.schedule import gain_schedule, sampled_schedule
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_BRISKER = 0.5  # suggested poles lie left of the LQR's by this share of its slowest decay


@dataclass(frozen=True, eq=False)
class StateFeedback:
    times_to_go: Array
    gains: Array
    poles: Poles  # those that the last gain sets, with the whole state known and no delay
    costs: Array | None = None  # Riccati's P at each time to go


@lru_cache(maxsize=8)
def state_feedback(plant: Plant, request: Request) -> StateFeedback:
    if request.integrates and steady_state(plant) is None:
        raise SimlabError(cannot_follow(plant))
    try:
        return _state_feedback(plant, request)
    except ModeError:
        if request.sample_time:  # where the fault is not the sampling's, name its mode in s
            _state_feedback(plant, replace(request, sample_time=0.0))
        raise


def _state_feedback(plant: Plant, request: Request) -> StateFeedback:
    period = request.sample_time
    (A, B), (Q, R) = _model(plant, request, period), _weights(plant, request)
    times, costs = np.zeros(1), None
    poles: Poles = ()
    match request.controller:
        case "riccati":
            problem = A, B, Q, R, request.horizon, request.final_weight * Q
            times, gains, costs = (
                sampled_schedule(*problem, period) if period else gain_schedule(*problem)
            )
        case "lqr":
            gains = (control.dlqr if period else control.lqr)(A, B, Q, R).K[np.newaxis]
        case "poles":
            poles = wanted_poles(plant, request)  # rounding would scatter the repeated ones
            gains = placed(A, B, poles, period)[np.newaxis]
        case "gramian":
            gains = control.gramian_feedback(plant.A, plant.B, request.decay_rate)[np.newaxis]
        case _:
            gains = np.array([request.gain])
    closed = A - B @ gains[-1]
    poles = poles or (poles_in_s(closed, period) if period else poles_of(closed))
    return StateFeedback(times, gains, poles, costs)


def _model(plant: Plant, request: Request, period: float = 0.0) -> tuple[Array, Array]:
    """A and B of all that is fed back."""
    A, B = plant.stepped(period)
    if not request.integrates:
        return A, B
    c, d = (it * (period or 1) for it in plant.rows([plant.output]))
    kept = np.full((1, 1), float(period > 0))
    return np.block([[A, np.zeros((len(A), 1))], [c, kept]]), np.vstack([B, d])


def _weights(plant: Plant, request: Request) -> tuple[Array, Array]:
    Q, R = request.costs(plant.B.shape[1])
    if request.integrates:
        Q = np.pad(Q, (0, 1))
        Q[-1, -1] = request.integral_weight
    return Q, R


@lru_cache(maxsize=4)
def wanted_poles(plant: Plant, request: Request) -> Poles:
    """Those that were given, or else a set somewhat brisker than the LQR's, with any lost mode."""
    if request.poles != AUTO:
        return parsed(request.poles)
    part, (Q, R) = movable_part(*_model(plant, request)), _weights(plant, request)
    lost = tuple(map(complex, part.lost_modes))
    if not part.rank:
        return lost
    try:
        poles = control.lqr(part.A, part.B, part.embed.T @ Q @ part.embed, R).poles
    except SimlabError:
        poles = -np.arange(1, part.rank + 1, dtype=complex)
    return (*map(rounded, poles + _BRISKER * poles.real.max()), *lost)


@lru_cache(maxsize=4)
def steady_state(plant: Plant) -> tuple[Array, Array] | None:
    """The x and u at which the plant rests with its output at 1, if it can."""
    size = len(plant.A)
    system = np.block([[plant.A, plant.B], list(plant.rows([plant.output]))])
    rows = np.abs(system).max(axis=1, initial=1e-300)
    system, wanted = system / rows[:, np.newaxis], np.eye(size + 1)[-1]
    columns = np.abs(system).max(axis=0, initial=1e-300)
    rest = np.linalg.lstsq(system / columns, wanted, rcond=1e-13)[0] / columns
    if np.abs(system @ rest - wanted).max() > 1e-7:
        return None
    return rest[:size] / rows[-1], rest[size:] / rows[-1]


def cannot_follow(plant: Plant) -> str:
    return tr(
        "no steady input holds {output} away from the equilibrium, so it cannot follow a "
        "reference. Choose another output.",
        output=plant.output,
    )
