"""Linear-quadratic control: the feedback u = −Kx that minimises ∫ (xᵀQx + uᵀRu) dt."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.control import arguments
from simlab.control.algebraic import AlgebraicRiccati
from simlab.control.arguments import Varying
from simlab.control.errors import Uncontrollable, Undetectable
from simlab.control.flow import SAMPLES, integrate
from simlab.control.result import Result
from simlab.control.systems import takes_sampled_system, takes_system
from simlab.control.wording import count_modes, spell
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count


class Regulator(NamedTuple):
    """The gain K, the matrix P of the least cost x0ᵀ·P·x0, and the poles of A − BK."""

    K: Array
    P: Array
    poles: NDArray[np.complex128]

    @property
    def summary(self) -> str:
        return tr(
            "The feedback u = −Kx of least cost puts the poles at {poles}.", poles=spell(self.poles)
        )

    def __str__(self) -> str:  # a named tuple can have no other base
        return self.summary


@dataclass(frozen=True, eq=False)
class Riccati(Result):
    """The best feedback over [0, time]. `P` and `K` take one time or an array of times.

    Outside [0, time] they keep their first or last value.
    """

    time: float
    _cost: Callable[[Array], Array] = field(repr=False)
    _gain_factor: Callable[[float], Array] = field(repr=False)  # R⁻¹Bᵀ

    def P(self, t: ArrayLike) -> Array:
        """The solution of the Riccati equation."""
        return arguments.sample(lambda times: self._cost(times.clip(0, self.time)), t)

    def K(self, t: ArrayLike) -> Array:
        """The gain, for u = −K(t)·x."""

        def at(times: Array) -> Array:
            times = times.clip(0, self.time)
            return np.array([self._gain_factor(time) for time in times]) @ self._cost(times)

        return arguments.sample(at, t)

    def value(self, x: ArrayLike, t: float = 0.0) -> float:
        """Bellman's value xᵀ·P(t)·x: the least cost still to pay from x at time t."""
        cost = self.P(arguments.number("t", t))
        state = arguments.state("x", x, len(cost))
        return float(state @ cost @ state)

    @property
    def summary(self) -> str:
        worst = np.linalg.eigvalsh(self.P(0.0))[-1]
        return tr(
            "The feedback u = −K(t)x of least cost over {time:.6g} s; a start of length 1 costs "
            "at most {cost:.6g}.",
            time=self.time,
            cost=worst,
        )


@takes_system
def lqr(A: ArrayLike, B: ArrayLike, Q: ArrayLike, R: ArrayLike) -> Regulator:
    """The best feedback over an infinite horizon, as `K, P, poles`."""
    return _regulator(A, B, Q, R, discrete=False)


@takes_sampled_system
def dlqr(A: ArrayLike, B: ArrayLike, Q: ArrayLike, R: ArrayLike) -> Regulator:
    """The same for x[k+1] = Ax[k] + Bu[k] and the cost Σ (xᵀQx + uᵀRu). The poles are in z."""
    return _regulator(A, B, Q, R, discrete=True)


def _regulator(A: ArrayLike, B: ArrayLike, Q: ArrayLike, R: ArrayLike, discrete: bool) -> Regulator:
    A, B = arguments.system(A, B)
    Q = arguments.weight("Q", Q, len(A))
    R = arguments.weight("R", R, B.shape[1], definite=True)
    equation = AlgebraicRiccati(A, B, Q, R, discrete)
    if lost := equation.unmoved_modes():
        message = tr_count(
            "(A, B) is not stabilisable: the mode at {modes} cannot be moved. Change B.",
            "(A, B) is not stabilisable: the modes at {modes} cannot be moved. Change B.",
            count_modes(lost),
            modes=spell(lost),
        )
        raise Uncontrollable(message, "B", lost)
    if unseen := equation.unweighted_modes():
        message = tr_count(
            "Q leaves the mode at {modes} undetectable, so the least cost does not stabilise. "
            "Weight more of the states.",
            "Q leaves the modes at {modes} undetectable, so the least cost does not stabilise. "
            "Weight more of the states.",
            count_modes(unseen),
            modes=spell(unseen),
        )
        raise Undetectable(message, "Q", unseen)
    if solution := equation.solve():
        return Regulator(*solution)
    message = tr(
        "Q and R give a Riccati equation too ill-conditioned to solve. Bring them closer in size."
    )
    raise SimlabError(message, "Q")


@takes_system
def riccati(
    A: Varying, B: Varying, Q: Varying, R: Varying, T: float, terminal: ArrayLike = 0.0
) -> Riccati:
    """The best feedback over [0, T], with x(T)ᵀ·terminal·x(T) added to the cost.

    Integrates  −Ṗ = AᵀP + PA − PBR⁻¹BᵀP + Q  back from P(T) = terminal. Any of A, B, Q and R may
    be a function of time.
    """
    T = arguments.positive("T", T)
    dynamics, inputs = arguments.varying_system(A, B)
    states, count = inputs(0.0).shape
    state_weight = arguments.in_time("Q", Q, partial(arguments.weight, size=states))
    input_weight = arguments.in_time("R", R, partial(arguments.weight, size=count, definite=True))
    last = arguments.weight("terminal", terminal, states)

    def gain_factor(t: float) -> Array:
        return np.linalg.solve(input_weight(t), inputs(t).T).astype(float)

    # In time to go, so that the first steps can be as short as a heavy terminal weight needs.
    def rate(to_go: float, P: Array) -> Array:
        t, P = max(0.0, T - to_go), (P + P.T) / 2
        half = P @ dynamics(t) - (P @ inputs(t)) @ (gain_factor(t) @ P) / 2
        return half + half.T + state_weight(t)

    running = T * max(np.abs(state_weight(t)).max() for t in np.linspace(0, T, SAMPLES + 1))
    size = min((part for part in (running, np.abs(last).max()) if part), default=1.0)
    solution = integrate(rate, last, 0.0, T, size)
    return Riccati(T, lambda times: solution(T - times), gain_factor)
