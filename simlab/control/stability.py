"""Stability of ẋ = Ax: from the eigenvalues if A is constant, and from the flow if it is not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simlab.control import arguments
from simlab.control.arguments import Varying
from simlab.control.flow import finite, integrate
from simlab.control.modes import Mode, balance, eigenvalues, modes
from simlab.control.result import Result
from simlab.control.systems import takes_system
from simlab.control.wording import count_modes, spell
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count

Verdict = Literal["asymptotic", "marginal", "unstable"]
_FLOW_ERROR = 1e-10
_SAMPLES = 4000
_LEAST_CHANGE = np.log(1.1)  # of the peak of ‖Φ‖, to count as growth or decay


@dataclass(frozen=True)
class Stability(Result):
    """The verdict, the exponential `rate` of the worst motion (below 0 for decay), and why."""

    verdict: Verdict
    rate: float
    reason: str  # a whole clause, with no capital and no full stop
    poles: tuple[complex, ...] = ()  # of a constant A, rightmost first
    multipliers: tuple[complex, ...] = ()  # of a periodic A, largest first

    @property
    def summary(self) -> str:
        if self.verdict == "asymptotic":
            return tr("Asymptotically stable: {reason}.", reason=self.reason)
        if self.verdict == "marginal":
            return tr("Marginally stable: {reason}.", reason=self.reason)
        return tr("Unstable: {reason}.", reason=self.reason)


@takes_system
def stability(A: Varying, *, period: float | None = None, T: float | None = None) -> Stability:
    """Judge ẋ = Ax. A function A(t) needs its `period`, or else a time `T` to watch it for."""
    if not callable(A):
        return _constant(arguments.square("A", A))
    if period is not None and T is None:
        return _periodic(arguments.varying_dynamics(A), period)
    if T is not None and period is None:
        return _over_time(arguments.varying_dynamics(A), arguments.positive("T", T))
    raise SimlabError(
        tr("A is a function of time. Give either its period, or a time T to watch it."), "period"
    )


def _constant(A: Array) -> Stability:
    found = modes(A)
    _require_resolved(found, grows=lambda z: z.real > 0)
    poles, rate = eigenvalues(found), found[0].value.real
    if growing := [mode.value for mode in found if mode.value.real > 0]:
        reason = tr_count(
            "motion grows through the mode at {modes}",
            "motion grows through the modes at {modes}",
            count_modes(growing),
            modes=spell(growing),
        )
        return Stability("unstable", rate, reason, poles)
    if blocks := [mode.value for mode in found if mode.on_edge and mode.defective]:
        reason = tr_count(
            "motion grows like a power of t, through a Jordan block of the mode at {modes}",
            "motion grows like a power of t, through a Jordan block of the modes at {modes}",
            count_modes(blocks),
            modes=spell(blocks),
        )
        return Stability("unstable", rate, reason, poles)
    if lasting := [mode.value for mode in found if mode.on_edge]:
        reason = tr_count(
            "motion stays bounded, but lasts in the mode at {modes}",
            "motion stays bounded, but lasts in the modes at {modes}",
            count_modes(lasting),
            modes=spell(lasting),
        )
        return Stability("marginal", rate, reason, poles)
    reason = tr("every mode decays, the slowest at {rate:.4g}/s", rate=-rate)
    return Stability("asymptotic", rate, reason, poles)


def _require_resolved(found: list[Mode], grows: Callable[[complex], bool]) -> None:
    is_unstable = any(grows(mode.value) and not mode.in_doubt for mode in found)
    if any(mode.in_doubt for mode in found) and not is_unstable:
        message = tr(
            "A has eigenvalues so sensitive that rounding decides whether they grow. "
            "Choose states that are more nearly independent."
        )
        raise SimlabError(message, "A")


def _periodic(A: Callable[[float], Array], period: float) -> Stability:
    period = arguments.positive("period", period)
    now, later = (
        np.array([A((lap + phase) * period) for phase in (0.137, 0.421, 0.779)]) for lap in (0, 1)
    )
    if np.abs(later - now).max() > 1e-6 * np.abs(now).max():
        raise SimlabError(
            tr(
                "A does not repeat after period = {period:g}. Correct it, or give T.", period=period
            ),
            "period",
        )

    (shape,), (log_size,) = _scaled_flow(A, np.array([period]))
    with np.errstate(all="ignore"):
        monodromy = shape * np.exp(log_size)
        finite(monodromy**2, "period")
    noise = _FLOW_ERROR * float(np.linalg.norm(monodromy))
    found = modes(monodromy, noise, lambda z: z / abs(z) if z else 1.0)
    _require_resolved(found, grows=lambda z: abs(z) > 1)
    found.sort(key=lambda mode: -abs(mode.value))
    multipliers, edge = eigenvalues(found), [mode for mode in found if mode.on_edge]
    largest, rate = 1.0, 0.0
    if not found[0].on_edge:
        largest = abs(found[0].value)
        rate = float(log_size + np.log(np.abs(np.linalg.eigvals(shape)).max())) / period
    verdict: Verdict = "unstable" if largest > 1 else "marginal" if edge else "asymptotic"
    reason = tr("the largest Floquet multiplier has size {largest:.6g}", largest=largest)
    if verdict == "marginal" and (blocks := [mode.value for mode in edge if mode.defective]):
        verdict = "unstable"
        reason = tr_count(
            "the Floquet multiplier {multipliers} has a Jordan block",
            "the Floquet multipliers {multipliers} have Jordan blocks",
            count_modes(blocks),
            multipliers=spell(blocks),
        )
    return Stability(verdict, rate, reason, multipliers=multipliers)


def _over_time(A: Callable[[float], Array], T: float) -> Stability:
    """Compare the peak of ‖Φ(t, 0)‖ in the last quarter of [0, T] with that in the second."""
    _, log_sizes = _scaled_flow(A, np.linspace(0, T, _SAMPLES))
    _, early, _, late = log_sizes.reshape(4, -1).max(axis=1)
    change = float(late - early)
    rate = change / (T / 2)
    if change > _LEAST_CHANGE:
        reason = tr(
            "the transition matrix grows up to t = {T:g}, which is evidence and not proof", T=T
        )
        return Stability("unstable", rate, reason)
    if change < -_LEAST_CHANGE:
        reason = tr(
            "the transition matrix shrinks up to t = {T:g}, which is evidence and not proof", T=T
        )
        return Stability("asymptotic", rate, reason)
    reason = tr(
        "the transition matrix keeps its size up to t = {T:g}, which is evidence and not proof", T=T
    )
    return Stability("marginal", rate, reason)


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
