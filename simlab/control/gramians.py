"""The Gramian: whether a system can be steered within T, and the cheapest way to do it (HUM)."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.arguments import Varying
from simlab.control.errors import Uncontrollable
from simlab.control.flow import SAMPLES, finite, integrate
from simlab.control.horizon import Horizon
from simlab.control.kalman import movable_part
from simlab.control.result import Result
from simlab.control.systems import takes_system
from simlab.control.wording import count_modes, spell
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count


@dataclass(frozen=True)
class GramianTest(Result):
    """The Gramian's rank, and the best c in  ∫₀ᵀ |Bᵀp(t)|² dt ≥ c·|p(T)|²  for ṗ = −Aᵀp."""

    rank: int
    states: int
    observability_constant: float

    @property
    def controllable(self) -> bool:
        return self.rank == self.states

    @property
    def summary(self) -> str:
        if not self.controllable:
            return tr(
                "Not controllable in this time: the Gramian has rank {rank} of {states}.",
                rank=self.rank,
                states=self.states,
            )
        return tr(
            "Controllable in this time: the Gramian has rank {rank} of {states}, and the "
            "observability constant is {constant:.4g}.",
            rank=self.rank,
            states=self.states,
            constant=self.observability_constant,
        )


@dataclass(frozen=True, eq=False)
class Steering(Result):
    """The input of least energy between two states."""

    time: float
    energy: float  # ∫|u|² dt
    peak: float  # the largest |uᵢ|, from samples
    _input: Callable[[Array], Array] = field(repr=False)

    def u(self, t: ArrayLike) -> Array:
        """The input at one time or at many, with an axis of inputs last; zero outside [0, time]."""

        def at(times: Array) -> Array:
            within = times.clip(0, self.time)
            return np.where((times == within)[:, None], self._input(within), 0.0)

        return arguments.sample(at, t)

    @property
    def summary(self) -> str:
        return tr(
            "Arrives in {time:.6g} s with the least energy, {energy:.6g}; the input peaks at "
            "{peak:.4g}.",
            time=self.time,
            energy=self.energy,
            peak=self.peak,
        )


@takes_system
def gramian(A: Varying, B: Varying, T: float) -> Array:
    """∫₀ᵀ Φ(T,t)·B·Bᵀ·Φ(T,t)ᵀ dt, which for constant A and B is ∫₀ᵀ e^{At}·B·Bᵀ·e^{Aᵀt} dt."""
    T = arguments.positive("T", T)
    if callable(A) or callable(B):
        return _Varying(A, B, T).gramian
    return constant_gramian(*arguments.system(A, B), T)


def constant_gramian(A: Array, B: Array, T: float) -> Array:
    """Van Loan's exponential over a short time, then doubled: a long one would overflow."""
    from scipy.linalg import expm

    states, strength = len(A), np.abs(B).max() or 1.0
    doublings = int(np.log2(1 + T * np.linalg.norm(A, 1))) + 3
    drive = (B / strength) @ (B / strength).T
    joint = expm(np.block([[-A, drive], [np.zeros_like(A), A.T]]) * (T / 2.0**doublings))
    flow = joint[states:, states:].T
    total = flow @ joint[:states, states:]
    with np.errstate(all="ignore"):
        for _ in range(doublings):
            total, flow = total + flow @ total @ flow.T, flow @ flow
        return finite((total + total.T) / 2 * strength**2)


@takes_system
def gramian_test(A: Varying, B: Varying, T: float) -> GramianTest:
    """Whether every state can be steered to every other over [0, T], and by what margin."""
    T = arguments.positive("T", T)
    if callable(A) or callable(B):
        varying = _Varying(A, B, T)
        root = varying.inverse_root
    else:
        part = movable_part(*arguments.system(A, B))
        root = part.project
        if not part.lost_modes:
            root = np.sqrt(T) * _sound_horizon(part.A, part.B, T).carry(np.array([T]))[0] @ root
    # Where the rank is full, rootᵀ·root is the inverse of the Gramian.
    rank, states = root.shape
    with np.errstate(all="ignore"):
        constant = float(finite(np.linalg.norm(root, 2) ** -2.0)) if rank == states else 0.0
    return GramianTest(rank, states, constant)


@takes_system
def hum(A: Varying, B: Varying, x0: ArrayLike, x1: ArrayLike, T: float) -> Steering:
    """Steer from x0 to x1 in time T with the least ∫|u|² dt: the Hilbert uniqueness method."""
    T = arguments.positive("T", T)
    if callable(A) or callable(B):
        return _Varying(A, B, T).steer(x0, x1)
    from scipy.linalg import expm

    dynamics, inputs = arguments.system(A, B)
    start, end = arguments.state("x0", x0, len(dynamics)), arguments.state("x1", x1, len(dynamics))
    part = movable_part(dynamics, inputs)
    if not (part.holds(start) and part.holds(end)):
        # The lost modes drift as they will, and x1 has to be where they take the state.
        with np.errstate(all="ignore"):
            drift = finite(expm(dynamics * T) @ start)
        start, end = np.zeros_like(start), end - drift
        if not part.holds(end, size=float(np.linalg.norm(drift))):
            message = tr_count(
                "x1 cannot be reached from x0: the input cannot move the mode at {modes}. "
                "Change B or x1.",
                "x1 cannot be reached from x0: the input cannot move the modes at {modes}. "
                "Change B or x1.",
                count_modes(part.lost_modes),
                modes=spell(part.lost_modes),
            )
            raise Uncontrollable(message, "x1", part.lost_modes)
    if not part.rank:
        return Steering(T, 0.0, 0.0, lambda times: np.zeros((len(times), inputs.shape[1])))

    horizon = _sound_horizon(part.A, part.B, T)
    from_start, from_end = horizon.carry(np.array([0, T])) @ part.project
    gap = from_end @ end - from_start @ start

    def control(times: Array) -> Array:
        return T * gap @ horizon.kernel(times).value

    samples = np.linspace(horizon.grid[:-1], horizon.grid[1:], 12).ravel()
    return Steering(T, float(T * gap @ gap), float(np.abs(control(samples)).max()), control)


def _sound_horizon(A: Array, B: Array, T: float) -> Horizon:
    horizon = Horizon(A, B, T)
    if horizon.noise > 1e-5:
        raise SimlabError(
            tr(
                "B barely controls A within T = {T:g}: the Gramian is singular to rounding. "
                "Lengthen T or add an input.",
                T=T,
            ),
            "T",
        )
    return horizon


class _Varying:
    """Φ(T, t) and the Gramian of a time-varying system, integrated together back from T."""

    def __init__(self, A: Varying, B: Varying, T: float) -> None:
        dynamics, self._inputs = arguments.varying_system(A, B)
        self._T, states = T, len(dynamics(0.0))
        self._times = np.linspace(0, T, 2 * SAMPLES + 1)
        strength = max(np.abs(self._inputs(t)).max() for t in self._times) or 1.0

        def rate(t: float, pair: Array) -> Array:
            kernel = pair[0] @ self._inputs(t) / strength
            return -np.array([pair[0] @ dynamics(t), kernel @ kernel.T / T])

        self._pair = integrate(rate, np.array([np.eye(states), np.zeros((states, states))]), T, 0)
        self._flow, total = self._pair(0.0)
        self.gramian = (total + total.T) / 2 * strength**2 * T

    @property
    def inverse_root(self) -> Array:
        """R with RᵀR an inverse of the Gramian: one row for each direction that can be reached."""
        sizes = np.sqrt(np.diag(self.gramian).clip(0))
        sizes = np.where(sizes > 1e-12 * sizes.max(), sizes, np.inf)
        values, vectors = np.linalg.eigh(self.gramian / np.outer(sizes, sizes))
        reached = values > 1e-10  # above the error of the integration
        return (vectors[:, reached] / np.sqrt(values[reached])).T / sizes

    def steer(self, x0: ArrayLike, x1: ArrayLike) -> Steering:
        states, root = len(self.gramian), self.inverse_root
        drift = self._flow @ arguments.state("x0", x0, states)
        end = arguments.state("x1", x1, states)
        adjoint = root.T @ (root @ (end - drift))
        miss = np.linalg.norm(drift + self.gramian @ adjoint - end)
        if len(root) < states and miss > 1e-8 * (np.linalg.norm(end) + np.linalg.norm(drift)):
            raise Uncontrollable(
                tr(
                    "x1 cannot be reached from x0: to within rounding, the Gramian has rank "
                    "{rank} of {states}. Change B, x1 or T.",
                    rank=len(root),
                    states=states,
                ),
                "x1",
            )

        def control(times: Array) -> Array:
            inputs = np.array([self._inputs(t) for t in times])
            return adjoint @ (self._pair(times)[:, 0] @ inputs)

        peak = np.abs(control(self._times)).max()
        return Steering(self._T, float(adjoint @ (end - drift)), float(peak), control)
