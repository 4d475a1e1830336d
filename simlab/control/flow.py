"""How the free system carries a state along: the transition matrix, constant or time-varying."""

from collections.abc import Callable
from typing import Any

import numpy as np

from simlab.control import arguments
from simlab.control.arguments import Varying
from simlab.control.systems import takes_system
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_TERMS = 20  # of Taylor's series; with ‖A‖·t ≤ 1 the rest is below rounding
_DIGIT = 6  # bits of a step count that one table of powers covers
_MOST_ENTRIES = 2**22  # of the matrices picked from a table at once
_EXPLICIT_BUDGET = 30_000  # evaluations, after which an equation is taken to be stiff
_IMPLICIT_BUDGET = 300_000
_MOST_IMPLICIT = 5000  # unknowns; the Jacobian has the square of that many entries
SAMPLES = 1000  # the fewest looks at a coefficient, so as not to leap over a short pulse in it


class Exponential:
    """e^{At}·V for many t in [0, span] at once, far faster than one `expm` for each.

    A time is a whole number of short steps and a remainder. The remainder goes through Taylor's
    series, and each base-64 digit of the number picks a matrix from a table of powers.
    """

    def __init__(self, A: Array, V: Array, span: float, speed: float | None = None) -> None:
        speed = float(np.linalg.norm(A, 1)) if speed is None else speed
        if span * speed > 1e15:
            raise SimlabError(
                tr("A is too fast for so long a time. Leave its fastest modes out."), "A"
            )
        self._step = (span / max(1.0, span * speed)) or 1.0
        self._shape = V.shape
        terms = [np.eye(len(A))]
        for order in range(1, _TERMS):
            terms.append(terms[-1] @ A * (self._step / order))
        self._series = (np.array(terms) @ V).reshape(_TERMS, -1)

        self._tables = []
        power, steps = np.sum(terms, axis=0), int(span / self._step) + 1
        while steps:
            table = terms[0][None]
            for _ in range(min(_DIGIT, steps.bit_length())):
                table = np.concatenate([table, table @ power])
                power = power @ power
            self._tables.append(table)
            steps >>= _DIGIT

    def __call__(self, times: Array) -> Array:
        checkpoint()
        if len(times) > 1 and len(times) * self._shape[0] ** 2 > _MOST_ENTRIES:
            return np.concatenate([self(half) for half in np.array_split(times, 2)])
        remainders, whole = np.modf(times / self._step)
        steps = whole.astype(np.int64)
        powers = np.vander(remainders, _TERMS, increasing=True)
        result = (powers @ self._series).reshape(len(times), *self._shape)
        for table in self._tables:
            result = table[steps % 2**_DIGIT] @ result
            steps >>= _DIGIT
        return result


def driven(A: Array, B: Array, V: Array, span: float) -> Callable[[Array], Array]:
    """The function of t that gives e^{At}·V and ∫₀ᵗ e^{As} ds·B side by side."""
    states, inputs = B.shape
    joint = np.block([[A, B], [np.zeros((inputs, states + inputs))]])
    start = np.block([[V, np.zeros_like(B)], [np.zeros((inputs, V.shape[1])), np.eye(inputs)]])
    exponential = Exponential(joint, start, span, speed=float(np.linalg.norm(A, 1)))
    return lambda times: exponential(times)[:, :states]


def finite(result: Array, name: str = "T") -> Array:
    if not np.isfinite(result).all():
        raise SimlabError(
            tr("{name} is so long that the result overflows. Shorten it.", name=name), name
        )
    return result


class _OutOfBudget(Exception):
    pass


def integrate(
    rate: Callable[[float, Array], Array],
    initial: Array,
    start: float,
    end: float,
    size: float = 1.0,
) -> Callable[[Any], Array]:
    """Solve Ẏ = rate(t, Y) for an array Y of about `size`; return Y as a function of time."""
    from scipy.integrate import solve_ivp

    def solve(method: str, budget: int, least_steps: int) -> Any:
        def flat_rate(t: float, y: Array) -> Array:
            nonlocal budget
            checkpoint()
            if (budget := budget - 1) < 0:
                raise _OutOfBudget
            return rate(t, y.reshape(initial.shape)).ravel()

        steps = {"rtol": 1e-11, "atol": 1e-14 * size, "max_step": abs(end - start) / least_steps}
        span, first = (start, end), initial.ravel()
        try:
            with np.errstate(all="ignore"):
                run = solve_ivp(flat_rate, span, first, method, dense_output=True, **steps)
        except _OutOfBudget:
            return None
        return run if run.success else None

    run = solve("DOP853", _EXPLICIT_BUDGET, int(0.27 * SAMPLES))  # the widest gap in its stages
    if run is None and initial.size <= _MOST_IMPLICIT:
        run = solve("LSODA", _IMPLICIT_BUDGET, SAMPLES)
    if run is None or not np.isfinite(run.y).all():
        raise SimlabError(
            tr(
                "the integration over {duration:g} s overflowed or stalled. "
                "Shorten T, or look for a singularity in the matrices.",
                duration=abs(end - start),
            ),
            "T",
        )
    return lambda t: run.sol(t).T.reshape(np.shape(t) + initial.shape)


@takes_system
def transition(A: Varying, t: float, start: float = 0.0) -> Array:
    """Φ(t, start), the matrix that takes x(start) to x(t) under ẋ = Ax. A may be a function."""
    from scipy.linalg import expm

    t, start = arguments.number("t", t), arguments.number("start", start)
    if not callable(A):
        with np.errstate(all="ignore"):
            return finite(expm(arguments.square("A", A) * (t - start)), "t")
    dynamics = arguments.varying_dynamics(A, start)
    identity = np.eye(len(dynamics(start)))
    if t == start:
        return identity
    return integrate(lambda s, flow: dynamics(s) @ flow, identity, start, t)(t)
