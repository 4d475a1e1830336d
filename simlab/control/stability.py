"""Stability of ẋ = Ax: from the eigenvalues if A is constant, and from the flow if it is not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simlab.control import arguments
from simlab.control.arguments import Varying
from simlab.control.flow import finite, integrate
from simlab.control.modes import Mode, balance, eigenvalues, modes, name_modes, spell
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

Verdict = Literal["asymptotic", "marginal", "unstable"]
_WORDS = {
    "asymptotic": tr("Asymptotically stable"),
    "marginal": tr("Marginally stable"),
    "unstable": tr("Unstable"),
}
_FLOW_ERROR = 1e-10
_SAMPLES = 4000
_TREND = np.log(1.1)  # a smaller change of the peak of ‖Φ‖ counts as neither growth nor decay


@dataclass(frozen=True)
class Stability:
    """The verdict, the exponential `rate` of the worst motion (below 0 for decay), and why."""

    verdict: Verdict
    rate: float
    reason: str
    poles: tuple[complex, ...] = ()  # of a constant A, rightmost first
    multipliers: tuple[complex, ...] = ()  # of a periodic A, largest first

    def __str__(self) -> str:
        return f"{_WORDS[self.verdict]}: {self.reason}."


def stability(A: Varying, *, period: float | None = None, T: float | None = None) -> Stability:
    """Judge ẋ = Ax. A function A(t) needs its `period`, or else a time `T` to watch it for."""
    if not callable(A):
        return _constant(arguments.square("A", A))
    if period is not None and T is None:
        return _periodic(arguments.in_time("A", A, arguments.square), period)
    if T is not None and period is None:
        return _watched(arguments.in_time("A", A, arguments.square), arguments.positive("T", T))
    raise SimlabError(
        tr("A is a function of time. Give either its period, or a time T to watch it.")
    )


def _constant(A: Array) -> Stability:
    found = modes(A)
    poles, rate = eigenvalues(found), found[0].value.real

    def named(chosen: Callable[[Mode], bool]) -> str:
        return name_modes(mode.value for mode in found if chosen(mode))

    if rate > 0:
        reason = tr("motion grows through {value}", value=named(lambda mode: mode.value.real > 0))
        return Stability("unstable", rate, reason, poles)
    if any(mode.on_edge and mode.defective for mode in found):
        blocks = named(lambda mode: mode.on_edge and mode.defective)
        reason = tr(
            "motion grows like a power of t, through a Jordan block of {blocks}", blocks=blocks
        )
        return Stability("unstable", rate, reason, poles)
    if rate == 0:
        reason = tr(
            "motion stays bounded, but lasts in {value}", value=named(lambda mode: mode.on_edge)
        )
        return Stability("marginal", rate, reason, poles)
    return Stability(
        "asymptotic", rate, tr("every mode decays, the slowest at {rate:.4g}/s", rate=-rate), poles
    )


def _periodic(A: Callable[[float], Array], period: float) -> Stability:
    period = arguments.positive("period", period)
    now, later = (
        np.array([A((lap + phase) * period) for phase in (0.137, 0.421, 0.779)]) for lap in (0, 1)
    )
    if np.abs(later - now).max() > 1e-6 * np.abs(now).max():
        raise SimlabError(
            tr("A does not repeat after period = {period:g}. Correct it, or give T.", period=period)
        )

    (shape,), (log_size,) = _scaled_flow(A, np.array([period]))
    with np.errstate(all="ignore"):
        monodromy = shape * np.exp(log_size)
        finite(monodromy**2, "period")
    noise = _FLOW_ERROR * float(np.linalg.norm(monodromy))
    found = modes(monodromy, noise, lambda z: z / abs(z) if z else 1.0)
    found.sort(key=lambda mode: -abs(mode.value))
    multipliers, edge = eigenvalues(found), [mode for mode in found if mode.on_edge]
    largest, rate = 1.0, 0.0
    if not found[0].on_edge:
        largest = abs(found[0].value)
        rate = float(log_size + np.log(np.abs(np.linalg.eigvals(shape)).max())) / period
    verdict: Verdict = "unstable" if largest > 1 else "marginal" if edge else "asymptotic"
    reason = tr("the largest Floquet multiplier has size {largest:.6g}", largest=largest)
    if verdict == "marginal" and (blocks := [mode.value for mode in edge if mode.defective]):
        verdict, reason = (
            "unstable",
            tr("the Floquet multiplier {blocks} has a Jordan block", blocks=spell(blocks)),
        )
    return Stability(verdict, rate, reason, multipliers=multipliers)


def _watched(A: Callable[[float], Array], T: float) -> Stability:
    """Compare the peak of ‖Φ(t, 0)‖ in the last quarter of [0, T] with that in the second."""
    _, log_sizes = _scaled_flow(A, np.linspace(0, T, _SAMPLES))
    _, early, _, late = log_sizes.reshape(4, -1).max(axis=1)
    change = float(late - early)
    verdict: Verdict = "marginal"
    trend = tr("keeps its size")
    if abs(change) > _TREND:
        verdict, trend = ("unstable", "grows") if change > 0 else ("asymptotic", "shrinks")
    reason = tr(
        "the transition matrix {trend} up to t = {t:g}, which is evidence and not proof",
        trend=trend,
        t=T,
    )
    return Stability(verdict, change / (T / 2), reason)


def _scaled_flow(A: Callable[[float], Array], times: Array) -> tuple[Array, Array]:
    """Φ(t, 0) as a matrix of constant size and the log of its scale, so that it cannot vanish.

    The states are balanced first: in odd units, the error of a large entry would drown the rest.
    """
    states, end = len(A(0.0)), times[-1]
    typical = np.mean([np.abs(A(t)) for t in np.linspace(0, end, 24)], axis=0)
    _, scales = balance(typical + np.eye(states) / end)
    balancing = scales / scales[:, None]

    def rate(t: float, both: Array) -> Array:
        shape = both[:-1]
        change = (A(t) * balancing @ shape.reshape(states, states)).ravel()
        growth = shape @ change / (shape @ shape)
        return np.append(change - growth * shape, growth)

    both = integrate(rate, np.append(np.eye(states), 0.0), 0.0, end)(times)
    return both[:, :-1].reshape(-1, states, states), both[:, -1]
