"""Total discretisation: u is one unknown per cell of a mesh, and no sign rule is assumed.

For a fixed T the dynamics are linear in those unknowns, so the reach is a linear programme. Unlike
SQP on the whole problem, it has no local minima and needs no guess. Its multipliers tell which
cells would gain from being split, and the mesh is refined there until nothing is left to gain.
"""

from functools import cache

import numpy as np

from simlab.control.errors import NotConverged
from simlab.control.horizon import Horizon
from simlab.control.search import Schedule, Trial
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr

_PARTS = 8  # that a cell is split into
_MOST_ROUNDS = 25
_MAGNIFY = 1e4  # HiGHS has absolute tolerances, and drops coefficients under 1e-9
_SCAN = 0.02  # of the least time: the longest step from one T to the next, on equal cells


class Discretiser:
    """Finds the reach in one horizon after another, and counts its linear programmes."""

    tolerance = 1e-9  # of the reach

    def __init__(self) -> None:
        self.iterations = 0

    def __call__(self, horizon: Horizon, gap: Array) -> Trial:
        mesh = horizon.grid
        for _ in range(_MOST_ROUNDS):
            checkpoint()
            self.iterations += 1
            fine = np.linspace(mesh[:-1], mesh[1:], _PARTS + 1, axis=1)
            integrals = horizon.kernel(fine.ravel()).integral
            parts = np.diff(integrals.reshape(*fine.shape, *integrals.shape[1:]), axis=1)
            reach, levels, adjoint = _programme(parts.sum(axis=1), gap)
            trial = Trial(horizon, reach, adjoint, Schedule(mesh, levels))

            prices = adjoint @ parts
            gains = (np.abs(prices).sum(axis=1) - np.abs(prices.sum(axis=1))).sum(axis=1)
            # A switch close to an edge gains nothing from one split, but may from the next.
            switching = adjoint @ horizon.kernel(mesh).value
            crossed = switching[:-1] * switching[1:] < 0
            nearest = np.minimum(np.abs(switching[:-1]), np.abs(switching[1:]))
            gains += (crossed * nearest).sum(axis=1) * np.diff(mesh) / _PARTS
            enough = max(self.tolerance, horizon.noise, 0.05 * abs(np.log(reach))) * reach
            if gains.sum() <= enough:
                return trial
            mesh = np.union1d(mesh, fine[gains > enough / len(gains)])
        raise NotConverged(tr("The mesh did not settle."))


def on_equal_cells(A: Array, B: Array, x0: Array, cells: int, least: float) -> Trial | None:
    """The first arrival on a mesh that is not refined; None if that takes over twice `least`.

    `least` is the true least time, which no mesh can beat. The cells stretch with T, so the reach
    need not grow with it: T is scanned upward before it is narrowed down.
    """
    from scipy.optimize import brentq

    @cache
    def attempt(T: float) -> Trial | None:
        checkpoint()
        horizon, mesh = Horizon(A, B, T), np.linspace(0, T, cells + 1)
        effects = np.diff(horizon.kernel(mesh).integral, axis=0)
        try:
            reach, levels, adjoint = _programme(effects, horizon.gap_to_rest(x0))
        except NotConverged:  # so few cells cannot push toward rest at all
            return None
        return Trial(horizon, reach, adjoint, Schedule(mesh, levels / max(reach, 1)))

    def spare(T: float) -> float:
        trial = attempt(T)
        return (trial.reach if trial else 0) - 1

    if spare(least) > -Discretiser.tolerance:
        return attempt(least)
    low, step = least, min(1 / cells**2, _SCAN) * least
    while low < 2 * least:
        if spare(low + step) >= 0:
            T = brentq(spare, low, low + step, xtol=1e-12 * least)
            return attempt(T if spare(T) > -1e-7 else low + step)
        low, step = low + step, min(2 * step, _SCAN * least)
    return None


def _programme(effects: Array, gap: Array) -> tuple[float, Array, Array]:
    """Maximise r subject to Σ effectsₖ·uₖ = r·gap and |u| ≤ 1. Returns r, u and the multipliers."""
    from scipy.optimize import linprog

    cells, states, inputs = effects.shape
    distance = np.linalg.norm(gap)
    columns = effects.swapaxes(0, 1).reshape(states, -1)
    cost = np.r_[np.zeros(cells * inputs), -_MAGNIFY]
    bounds = np.tile([-1.0, 1.0], (len(cost), 1))
    bounds[-1] = 0, np.inf
    rows = _MAGNIFY * np.column_stack([columns, -gap / distance])
    for method in ("highs-ds", "highs-ipm"):
        result = linprog(
            cost,
            A_eq=rows,
            b_eq=np.zeros(states),
            bounds=bounds,
            method=method,
            options={"presolve": False, "dual_feasibility_tolerance": 1e-9},
        )
        if result.success and result.x[-1] > 0:
            adjoint = result.eqlin.marginals
            levels = result.x[:-1].reshape(cells, inputs).clip(-1, 1)
            return float(result.x[-1] / distance), levels, adjoint / (adjoint @ gap)
    raise NotConverged(tr("A linear programme failed."))
