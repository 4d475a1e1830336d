"""Linear-quadratic control: the feedback u = −Kx that minimises ∫ (xᵀQx + uᵀRu) dt."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.control import arguments
from simlab.control.arguments import Varying
from simlab.control.errors import Uncontrollable, Undetectable
from simlab.control.flow import SAMPLES, integrate
from simlab.control.kalman import movable_part
from simlab.control.modes import balance
from simlab.control.result import Result
from simlab.control.systems import takes_system
from simlab.control.wording import count_modes, spell
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count

_CONVERGED = 1e-10  # relative error of K and P
_ACCEPTED = 1e-4  # where rounding allows no better
_MOST_STEPS = 30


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
    A, B = arguments.system(A, B)
    Q = arguments.weight("Q", Q, len(A))
    R = arguments.weight("R", R, B.shape[1], definite=True)
    _require_solvable(A, B, Q)

    for guess in _guesses(A, B, Q, R):
        with np.errstate(all="ignore"):
            if regulator := _refined(A, B, Q, R, guess):
                return regulator
    raise SimlabError(
        tr(
            "Q and R give a Riccati equation too ill-conditioned to solve. "
            "Bring them closer in size."
        ),
        "Q",
    )


def _guesses(A: Array, B: Array, Q: Array, R: Array) -> Iterator[Array]:
    """scipy's solutions of the Riccati equation. It mostly does best with R = I."""
    from scipy.linalg import solve_continuous_are

    if Q.any():
        whitened = np.linalg.solve(np.linalg.cholesky(R), B.T).T
        for inputs, weight in ((whitened, np.eye(len(R))), (B, R)):
            with suppress(np.linalg.LinAlgError, ValueError):
                yield solve_continuous_are(A, inputs, Q, weight)
    yield np.zeros_like(A)


def _refined(A: Array, B: Array, Q: Array, R: Array, P: Array) -> Regulator | None:
    """Newton's method from P. Each step measures the error, which a small residual can hide."""
    from scipy.linalg import solve_sylvester  # its Lyapunov solver warns of what is checked here

    best, least_error = None, _ACCEPTED
    for _ in range(_MOST_STEPS):
        checkpoint()
        K = np.linalg.solve(R, B.T @ P).astype(float)
        if not np.abs(K).max() < arguments.LARGEST:  # its square would overflow
            break
        closed, scales = balance(A - B @ K)
        poles = np.sort(np.linalg.eigvals(closed).astype(complex))
        if poles.real.max() >= 0:
            break
        units = np.outer(scales, scales)
        residual = A.T @ P + P @ A - K.T @ R @ K + Q
        step = solve_sylvester(closed.T, closed, -residual * units) / units
        step = (step + step.T) / 2
        error = max(_share(step, P), _share(np.linalg.solve(R, B.T @ step), K))
        if error < least_error:
            best, least_error = Regulator(K, P, poles), error
        elif best:  # only rounding is left
            break
        if error <= _CONVERGED:
            break
        P = P + step
    return best


def _share(part: ArrayLike, whole: Array) -> float:
    return float(np.abs(part).max() / max(np.abs(whole).max(), 1e-300))


def _require_solvable(A: Array, B: Array, Q: Array) -> None:
    if lost := [mode for mode in movable_part(A, B).lost_modes if mode.real >= 0]:
        message = tr_count(
            "(A, B) is not stabilisable: the mode at {modes} cannot be moved. Change B.",
            "(A, B) is not stabilisable: the modes at {modes} cannot be moved. Change B.",
            count_modes(lost),
            modes=spell(lost),
        )
        raise Uncontrollable(message, "B", lost)
    values, vectors = np.linalg.eigh(Q)
    weighted = vectors * (values > 1e-14 * values[-1])
    if unseen := [mode for mode in movable_part(A.T, weighted).lost_modes if mode.real >= 0]:
        message = tr_count(
            "Q leaves the mode at {modes} undetectable, so the least cost does not stabilise. "
            "Weight more of the states.",
            "Q leaves the modes at {modes} undetectable, so the least cost does not stabilise. "
            "Weight more of the states.",
            count_modes(unseen),
            modes=spell(unseen),
        )
        raise Undetectable(message, "Q", unseen)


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
