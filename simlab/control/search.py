"""What the two least-time methods share: the search for T, and the form of the answer.

For a fixed T, let the *reach* be the largest multiple of x0 that |u| ≤ 1 can bring to rest. It
grows with T, and the least time is where it passes 1. Each method has its own way to find it.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from simlab.control.errors import NotConverged
from simlab.control.horizon import Horizon
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr

_MOST_TRIALS = 200
_LONGEST_LEAP = np.log(4.0)
_SLIVERS = (1e-2, 1e-3, 1e-4, 1e-6, 1e-9)  # lengths of arcs to try doing without, as parts of T
_ARRIVED = 1e-12  # a whitened miss that is only rounding


@dataclass(frozen=True, eq=False)
class Schedule:
    """An input that is `levels[k]` from `edges[k]` to `edges[k + 1]`."""

    edges: Array
    levels: Array

    def effect(self, horizon: Horizon) -> Array:
        """∫ G·u dt."""
        pieces = np.diff(horizon.kernel(self.edges).integral, axis=0)
        return np.einsum("kim,km->i", pieces, self.levels)

    def without_arcs_under(self, length: float) -> "Schedule":
        """Short arcs go to their neighbours, and equal neighbours become one arc."""
        long = np.diff(self.edges) > length
        starts, ends, levels = self.edges[:-1][long], self.edges[1:][long], self.levels[long]
        if not long.any():
            return self
        changes = (levels[1:] != levels[:-1]).any(axis=1)
        inner = (ends[:-1] + starts[1:])[changes] / 2
        return Schedule(np.r_[0, inner, self.edges[-1]], levels[np.r_[True, changes]])


@dataclass(frozen=True, eq=False)
class Trial:
    """The best that a method can do in one horizon."""

    horizon: Horizon
    reach: float
    adjoint: Array  # whitened, and scaled so that adjoint·gap = 1
    schedule: Schedule

    @property
    def log_slope(self) -> float:
        """d log(reach) / d log(T). The adjoint is optimal, so its own change does not count."""
        last = self.horizon.kernel(self.horizon.grid[-1:]).value[0]
        return float(np.abs(self.adjoint @ last).sum() * self.horizon.T / self.reach)


class Method(Protocol):
    """A way to find the reach in one horizon, to within `tolerance`."""

    tolerance: float
    iterations: int

    def __call__(self, horizon: Horizon, gap: Array) -> Trial: ...


def find_least_time(A: Array, B: Array, x0: Array, method: Method) -> Trial:
    """Newton's method on log(reach) against log(T), kept inside a bracket."""
    at = -np.log(np.linalg.norm(A, 2) or 1.0)
    low, high, last_step = -np.inf, np.inf, np.inf
    best, least_excess = None, np.inf
    for _ in range(_MOST_TRIALS):
        checkpoint()
        horizon = Horizon(A, B, float(np.exp(at)))
        gap = horizon.gap_to_rest(x0)
        # No reach is above 1/|gap| by much, so a hopeless or a lavish T needs no solving.
        size = np.abs(gap).max()
        excess, step = (-np.inf, _LONGEST_LEAP) if size > 1 else (np.inf, -_LONGEST_LEAP)
        if 1e-6 < size < 3 * np.sqrt(B.shape[1]):
            trial = method(horizon, gap)
            # Aim a hair under 1: past a corner of the reachable set the reach is flat in T.
            excess = np.log(trial.reach) + 2 * method.tolerance
            if abs(excess) < least_excess:
                best, least_excess = trial, abs(excess)
            if abs(excess) <= max(method.tolerance, horizon.noise):
                break
            step = np.clip(-excess / (trial.log_slope + 1e-300), -_LONGEST_LEAP, _LONGEST_LEAP)
        low, high = (at, high) if excess < 0 else (low, at)
        if high - low < 1e-14:
            break
        is_slow = np.isfinite(high - low) and abs(step) > last_step / 2
        if is_slow or not low < at + step < high:
            step = (low + high) / 2 - at
        if not np.isfinite(step):
            break
        at, last_step = at + step, abs(step)
    if best is None or least_excess > 1e-7:
        raise NotConverged(tr("The search for the least time stalled."))
    return best


def land(A: Array, B: Array, x0: Array, trial: Trial, tolerance: float) -> Schedule:
    """The trial's schedule with the fewest arcs that still arrives, to rounding, as soon.

    On a switching curve the least time is not a smooth function of the start, and a solver leaves
    slivers of chatter. This takes them out, and proves that what it returns arrives.
    """
    T, noise = trial.horizon.T, trial.horizon.noise
    if noise > 1e-6:
        raise NotConverged(tr("The system is too nearly uncontrollable."))
    # As late as the method could not tell from T, given how well it knows the reach.
    latest = T * (1 + min(np.sqrt(tolerance), 100 * tolerance / (trial.log_slope + 1e-300)))
    found, candidates = trial.schedule, []
    if B.shape[1] == 1:  # a lone input is always at a bound, whatever a cell of a mesh says
        candidates = _simplified(Schedule(found.edges, np.where(found.levels < 0, -1.0, 1.0)))
    if not candidates or (np.abs(found.levels) < 1).any():
        candidates += _simplified(found)
    for candidate in candidates:
        schedule, miss = _aim(A, B, x0, candidate, trial.horizon)
        if miss <= _ARRIVED + 10 * noise and schedule.edges[-1] <= latest:
            return schedule
    for fallback in (schedule, candidates[-1]):
        horizon = Horizon(A, B, fallback.edges[-1])
        miss = float(np.linalg.norm(horizon.gap_to_rest(x0) - fallback.effect(horizon)))
        if miss <= 1e-8 + 10 * noise and max(latest, T * (1 + 1e-6)) >= horizon.T:
            return fallback
    raise NotConverged(tr("The input that was found misses the target."))


def _simplified(schedule: Schedule) -> list[Schedule]:
    """It without its slivers, from the fewest arcs to all of them."""
    forms = (schedule.without_arcs_under(part * schedule.edges[-1]) for part in (*_SLIVERS, 0.0))
    return list({len(form.edges): form for form in forms}.values())


def _aim(
    A: Array, B: Array, x0: Array, schedule: Schedule, horizon: Horizon
) -> tuple[Schedule, float]:
    """Gauss-Newton on the edges, and on the size of any input below its bound; with the miss."""
    best, least = schedule, np.inf
    for _ in range(24):  # at a corner of the switching curve, a step only quarters the miss
        checkpoint()
        edges, levels = schedule.edges, schedule.levels
        error = horizon.gap_to_rest(x0) - schedule.effect(horizon)
        miss = float(np.linalg.norm(error))
        if miss > least / 2:
            break
        best, least = schedule, miss
        if miss < _ARRIVED / 100:
            break
        kernel = horizon.kernel(edges)
        jumps = -np.diff(levels, axis=0, append=0.0)
        by_edge = np.einsum("kim,km->ik", kernel.value[1:], jumps) * horizon.T
        by_size = np.einsum("kim,km->im", np.diff(kernel.integral, axis=0), levels)
        slack = np.abs(levels).max(axis=0) < 1
        step = np.linalg.lstsq(np.hstack([by_edge, by_size * slack]), error, rcond=1e-11)[0]
        edges = edges + np.r_[0, step[: len(jumps)]] * horizon.T
        if (np.diff(edges) <= 0).any() or abs(edges[-1] / horizon.T - 1) > 0.05:
            break
        schedule = Schedule(edges, (levels * (1 + step[len(jumps) :] * slack)).clip(-1, 1))
        horizon = Horizon(A, B, edges[-1])
    return best, least
