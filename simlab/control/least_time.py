"""Bringing ẋ = Ax + Bu to rest in the least time, with each |uᵢ| bounded."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.direct import Discretiser
from simlab.control.errors import InputTooWeak, NotConverged, Uncontrollable
from simlab.control.flow import driven
from simlab.control.kalman import Movable, movable_part
from simlab.control.null_controllability import growing_modes, is_null_controllable
from simlab.control.result import Result
from simlab.control.search import Method, Schedule, Trial, find_least_time, land
from simlab.control.shooting import Shooter
from simlab.control.systems import takes_system
from simlab.control.wording import count_modes, spell
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.messages import joined, tr, tr_count

_METHODS: dict[str, Callable[[], Method]] = {"shooting": Shooter, "direct": Discretiser}


@dataclass(frozen=True, eq=False)
class LeastTime(Result):
    """The quickest way to rest. The input is `levels[k]` from `edges[k]` to `edges[k + 1]`.

    `u`, `x` and `p` take one time or an array of times, and add an axis of inputs or states.
    """

    method: str
    edges: Array
    levels: Array
    miss: float  # |x(time)| when the input is applied from x0
    iterations: int  # Newton steps for shooting, linear programmes for the direct method
    _state: Callable[[Array], Array] = field(repr=False)
    _adjoint: Callable[[Array], Array] = field(repr=False)

    @property
    def time(self) -> float:
        return float(self.edges[-1])

    @property
    def switches(self) -> tuple[float, ...]:
        """The times at which some input changes its sign."""
        flips = np.diff(np.sign(self.levels), axis=0).any(axis=1)
        return tuple(self.edges[1:-1][flips].tolist())

    @property
    def first_sign(self) -> int:
        """The sign of the first input at t = 0; it is 0 for a start at rest."""
        return int(np.sign(self.u(0.0)[0]))

    @property
    def energy(self) -> float:
        """∫|u|² dt."""
        return float(np.diff(self.edges) @ (self.levels**2).sum(axis=1))

    @property
    def peak(self) -> float:
        """The largest |uᵢ|."""
        return float(np.abs(self.levels).max(initial=0.0))

    def u(self, t: ArrayLike) -> Array:
        """The input; zero before the start and from the arrival on."""
        padded = np.pad(self.levels, ((1, 1), (0, 0)))
        return arguments.sample(lambda times: padded[self.edges.searchsorted(times, "right")], t)

    def x(self, t: ArrayLike) -> Array:
        """The state; held at its first or last value outside [0, time]."""
        return arguments.sample(lambda times: self._state(times.clip(0, self.time)), t)

    def p(self, t: ArrayLike) -> Array:
        """The adjoint: ṗ = −Aᵀp and u = u_max·sign(Bᵀp). The larger of |p(0)|, |p(time)| is 1."""
        return arguments.sample(lambda times: self._adjoint(times.clip(0, self.time)), t)

    @property
    def needs_feedback(self) -> bool:
        """Whether rounding grows so much that the input alone does not arrive."""
        # From near rest, the motion can be far larger than the start.
        return bool(self.miss > 1e-4 * np.linalg.norm(self.x([0, self.time / 2]), axis=1).max())

    @property
    def summary(self) -> str:
        arrival = tr_count(
            "At rest after {time:.6g} s and {count} switch.",
            "At rest after {time:.6g} s and {count} switches.",
            len(self.switches),
            time=self.time,
        )
        effort = tr_count(
            'Method "{method}" took {count} iteration, and misses by {miss:.1e}.',
            'Method "{method}" took {count} iterations, and misses by {miss:.1e}.',
            self.iterations,
            method=self.method,
            miss=self.miss,
        )
        warning = tr(
            "The system magnifies rounding so much that only feedback could follow this plan."
        )
        return joined([arrival, effort, warning if self.needs_feedback else ""])


@takes_system
def min_time(
    A: ArrayLike, B: ArrayLike, x0: ArrayLike, u_max: ArrayLike = 1.0, method: str = "shooting"
) -> LeastTime:
    """Bring x0 to the origin in the least time, by "shooting" or the "direct" method.

    `u_max` is one bound for all inputs, or one for each. A start that cannot be brought to rest,
    or a solve that cannot vouch for its answer, raises `SimlabError`.
    """
    dynamics, inputs, bounds = arguments.bounded_system(A, B, u_max)
    start = arguments.state("x0", x0, len(dynamics))
    if not isinstance(method, str) or method not in _METHODS:
        cause = tr("no method {method} in min_time.", method=quoted(method))
        raise SimlabError(unknown(cause, method, _METHODS).message, "method")
    if not start.any():

        def at_rest(times: Array) -> Array:
            return np.zeros((len(times), len(start)))

        return LeastTime(method, np.zeros(1), np.zeros((0, len(bounds))), 0.0, 0, at_rest, at_rest)

    part = movable_part(dynamics, inputs * bounds)
    _require_null_controllable(part, start)
    solver, problem = _METHODS[method](), (part.A, part.B, part.project @ start)
    try:
        with np.errstate(all="ignore"):  # whatever overflows fails the checks in `land`
            trial = find_least_time(*problem, solver)
            schedule = land(*problem, trial, solver.tolerance)
    except (NotConverged, np.linalg.LinAlgError) as failure:
        (other,) = set(_METHODS) - {method}
        cause = failure.cause if isinstance(failure, NotConverged) else tr("A matrix was singular.")
        message = tr(
            'method "{method}" did not converge. {cause} Try "{other}", or a nearer x0.',
            method=method,
            cause=cause,
            other=other,
        )
        raise NotConverged(message, "method", cause) from None

    schedule = Schedule(schedule.edges, schedule.levels * bounds)
    with np.errstate(all="ignore"):
        state = _motion(dynamics, inputs, start, schedule)
        miss = float(np.nan_to_num(np.linalg.norm(state(schedule.edges[-1:])), nan=np.inf))
    adjoint = _adjoint(part, trial)
    return LeastTime(
        method, schedule.edges, schedule.levels, miss, solver.iterations, state, adjoint
    )


def _require_null_controllable(part: Movable, start: Array) -> None:
    if not part.holds(start):
        message = tr_count(
            "x0 cannot be brought to rest: the input cannot move the mode at {modes}. "
            "Change B, or start in the controllable subspace.",
            "x0 cannot be brought to rest: the input cannot move the modes at {modes}. "
            "Change B, or start in the controllable subspace.",
            count_modes(part.lost_modes),
            modes=spell(part.lost_modes),
        )
        raise Uncontrollable(message, "x0", part.lost_modes)
    if not is_null_controllable(part, start):
        growing = growing_modes(part)
        message = tr_count(
            "x0 cannot be brought to rest: from so far out the input cannot hold back the mode at "
            "{modes}. Raise u_max or start nearer.",
            "x0 cannot be brought to rest: from so far out the input cannot hold back the modes "
            "at {modes}. Raise u_max or start nearer.",
            count_modes(growing),
            modes=spell(growing),
        )
        raise InputTooWeak(message, "x0", growing)


def _motion(A: Array, B: Array, x0: Array, schedule: Schedule) -> Callable[[Array], Array]:
    """x(t), stepped forward arc by arc in the caller's own coordinates."""
    edges, levels = schedule.edges, schedule.levels
    flow = driven(A, B, np.eye(len(A)), float(np.diff(edges).max()))
    starts = np.hstack([np.tile(x0, (len(levels), 1)), levels])
    for arc, step in enumerate(flow(np.diff(edges[:-1]))):
        starts[arc + 1, : len(A)] = step @ starts[arc]

    def state(times: Array) -> Array:
        arcs = edges[1:-1].searchsorted(times, "right")
        return np.einsum("kij,kj->ki", flow(times - edges[arcs]), starts[arcs])

    return state


def _adjoint(part: Movable, trial: Trial) -> Callable[[Array], Array]:
    def unscaled(times: Array) -> Array:
        return trial.adjoint @ trial.horizon.carry(times.clip(0, trial.horizon.T)) @ part.project

    size = np.linalg.norm(unscaled(np.array([0, trial.horizon.T])), axis=1).max()
    return lambda times: unscaled(times) / size
