"""Bringing a state onto its constraints, and finding how many of those are independent."""

from dataclasses import replace

import numpy as np

from simlab.core.mechanics.restraints.projection import LOST
from simlab.core.mechanics.restraints.rows import Restraints, Table
from simlab.core.values.arrays import Array

_STEPS = 80
_MET = 1e-11  # of the size of a constraint's terms
_FURTHEST = 10.0  # times the least change: no further is gone to keep a value as it was given


class Unmet(Exception):
    """No state nearby meets the constraints. This one, counted from 0, misses by most."""

    def __init__(self, constraint: int, miss: float, of_rates: bool = False) -> None:
        super().__init__(constraint, miss, of_rates)
        self.constraint, self.miss, self.of_rates = constraint, miss, of_rates


def constraint_rows(restraints: Restraints, t: float, state: Array) -> Table:
    mass, *columns = restraints.table(t, state)
    return Table(mass, *(it[: restraints.constraints] for it in columns))


def assembled(restraints: Restraints, t: float, state: Array) -> Array:
    """The nearest state that the constraints allow: light parts move before heavy ones."""
    everything = np.ones(restraints.coordinates, bool)
    return _moving(restraints, t, _placed(restraints, t, state, everything), everything)


def assembled_as_given(restraints: Restraints, t: float, state: Array) -> Array:
    """The same, but keeping the first coordinate, and each rate that is not 0, if it can.

    So a crank starts at the angle and the speed that were asked for, and the rest follows.
    """
    n = restraints.coordinates
    kept = (np.arange(n) == 0, state[1 : 2 * n : 2] != 0)
    for solve, keep, part in zip((_placed, _moving), kept, (0, 1), strict=True):
        nearest = solve(restraints, t, state, np.ones(n, bool))
        allowed = np.abs(nearest - state).max() + part * np.abs(state[1 : 2 * n : 2]).max()
        try:
            keeping = solve(restraints, t, state, ~keep)
        except Unmet:
            keeping = nearest
        state = keeping if np.abs(keeping - state).max() <= _FURTHEST * allowed else nearest
    return state


def surveyed(restraints: Restraints, state: Array) -> Restraints:
    """With the rank and the weights, from poses round a state, which may itself be singular."""
    n, tables = restraints.coordinates, []
    everything, random = np.ones(n, bool), np.random.default_rng(0)
    try:
        state = _placed(restraints, 0.0, state, everything)
    except Unmet:
        tables.append(constraint_rows(restraints, 0.0, state))
    for size in (0.0, 0.02, 0.05, 0.1, 0.1):
        nearby = state.copy()
        nearby[: 2 * n : 2] += size * _extent(state, n) * random.normal(size=n)
        try:
            tables.append(
                constraint_rows(restraints, 0.0, _placed(restraints, 0.0, nearby, everything))
            )
        except Unmet:
            continue
    rows = [it for table in tables if (it := _whitened(table, everything)) is not None]
    if not rows:
        return replace(
            restraints, rank=min(n, restraints.constraints), weights=np.ones(restraints.constraints)
        )
    whitened = np.array([it for it, _ in rows])
    weights = _inverse(np.linalg.norm(whitened, axis=2).max(axis=0))
    rank = np.linalg.matrix_rank(whitened * weights[:, np.newaxis], tol=100 * LOST).max()
    return replace(restraints, rank=int(rank), weights=weights)


def _extent(state: Array, n: int) -> float:
    """A size for the coordinates, which is at most a radian."""
    return min(np.abs(state[: 2 * n : 2]).max(), 1.0) or 1.0


def _inverse(lengths: Array) -> Array:
    """0 for a row that is nothing but rounding."""
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-14 * lengths.max())


def _whitened(table: Table, free: Array) -> tuple[Array, Array] | None:
    """J·L⁻ᵀ and L⁻ᵀ for the free coordinates, or None where they have no value."""
    if not all(np.isfinite(it).all() for it in table):
        return None
    try:
        root = np.linalg.inv(np.linalg.cholesky(table.mass[np.ix_(free, free)])).T
    except np.linalg.LinAlgError:
        return None
    return table.jacobian[:, free] @ root, root


def _least_change(
    table: Table, residual: Array, free: Array, weights: Array, damping: float
) -> Array:
    change = np.zeros(len(free))
    if free.any() and (found := _whitened(table, free)):
        left, sizes, right = np.linalg.svd(found[0] * weights[:, np.newaxis], full_matrices=False)
        sizes, left, right = (it[sizes > LOST * sizes[0]] for it in (sizes, left.T, right))
        gains = sizes / (sizes**2 + damping * sizes.max(initial=0) ** 2)
        change[free] = -found[1] @ (right.T @ (gains * (left @ (weights * residual))))
    return change


def _weights(table: Table) -> Array:
    """Rows may be in any units. One that has no slope here still counts."""
    lengths = np.linalg.norm(table.jacobian, axis=1)
    return 1 / np.where(lengths > 1e-9 * lengths.max(), lengths, lengths.max() or 1.0)


def _placed(restraints: Restraints, t: float, state: Array, free: Array) -> Array:
    """Levenberg-Marquardt on the free coordinates, in steps short enough to keep to one branch."""
    n, table, damping = len(free), constraint_rows(restraints, t, state), 0.0
    weights, size = _weights(table), np.abs(state[: 2 * n : 2]).max() or 1.0
    for _ in range(_STEPS):
        miss = np.linalg.norm(weights * table.values)
        if not miss > 1e-15 * size or damping > 1e6:
            break
        change = _least_change(table, table.values, free, weights, damping)
        trial = state.copy()
        trial[: 2 * n : 2] += change / max(1, np.abs(change).max() / max(0.5, size / 8))
        moved = constraint_rows(restraints, t, trial)
        if np.linalg.norm(weights * moved.values) < miss:
            state, table, damping = trial, moved, damping / 10
        elif miss < _MET * size:
            break
        else:
            damping = max(10 * damping, 1e-4)
    misses = np.nan_to_num(np.abs(weights * table.values), nan=np.inf)
    if misses.max() > _MET * size and np.abs(table.values).max() > 1e-15 * size:
        raise Unmet(worst := int(misses.argmax()), table.values[worst])
    return state


def _moving(restraints: Restraints, t: float, state: Array, free: Array) -> Array:
    """With the free rates changed, by as little kinetic energy as will do."""
    table, state = constraint_rows(restraints, t, state), state.copy()
    rates, weights = state[1 : 2 * len(free) : 2], _weights(table)
    size = np.abs([*rates, *(weights * table.by_time)]).max()
    speeds = table.jacobian @ rates + table.by_time
    if np.abs(weights * speeds).max() > 1e-15 * size:
        rates += _least_change(table, speeds, free, weights, 0.0)
    speeds = table.jacobian @ rates + table.by_time
    if (misses := np.abs(weights * speeds)).max() > 10 * LOST * size:
        raise Unmet(worst := int(misses.argmax()), speeds[worst], of_rates=True)
    return state
