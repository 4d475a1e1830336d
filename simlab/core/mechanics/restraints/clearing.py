"""Out of the floor: the least move, weighed by mass, that leaves no gap below 0."""

import numpy as np

from simlab.core.mechanics.restraints.rows import Restraints, Table
from simlab.core.values.arrays import Array

ROUNDING = 1e-11  # a gap that is no further below 0 is closed, not violated
_STEPS = 30
_RANK = 1e-9  # of the greatest singular value: constraints that differ by less are the same


def gaps(restraints: Restraints, t: float, state: Array) -> Array:
    first = restraints.constraints
    return restraints.table(t, state).values[first : first + restraints.contacts]


def cleared(restraints: Restraints, t: float, state: Array) -> Array | None:
    """The state with its positions moved and its constraints kept, or None if there is no room."""
    state, held = state.copy(), restraints.constraints
    for _ in range(_STEPS):
        table = restraints.table(t, state)
        values = table.values[: held + restraints.contacts]
        if max([*np.abs(values[:held]), *-values[held:]]) <= ROUNDING / 10:
            return state
        if (step := _step(table, held, restraints.contacts)) is None:
            break
        state[: 2 * restraints.coordinates : 2] += step
    return None


def _step(table: Table, held: int, contacts: int) -> Array | None:
    """With the rows taken as linear. It is Lawson and Hanson's least-distance problem."""
    from scipy.linalg import null_space
    from scipy.optimize import nnls

    try:
        scale = np.linalg.inv(np.linalg.cholesky(table.mass)).T
        values, rows = table.values[: held + contacts], table.jacobian[: held + contacts] @ scale
        step: Array = np.zeros(len(scale))
        free = np.eye(len(scale))
        if held:
            step = np.linalg.lstsq(rows[:held], -values[:held], rcond=_RANK)[0].astype(float)
            free = null_space(rows[:held], rcond=_RANK)
        depths = -values[held:] - rows[held:] @ step
        if (deepest := depths.max()) <= ROUNDING / 10:
            return scale @ step
        unit = np.linalg.norm(rows[held + depths.argmax()]) or 1.0
        sides = np.vstack([(rows[held:] @ free).T / unit, depths / deepest])
        target = np.eye(len(sides))[-1]
        miss = sides @ nnls(sides, target)[0] - target
    except (ValueError, RuntimeError):  # no inertia, or a formula with no value
        return None
    if miss[-1] > -1e-12:
        return None
    return scale @ (step - free @ miss[:-1] / miss[-1] * deepest / unit)
