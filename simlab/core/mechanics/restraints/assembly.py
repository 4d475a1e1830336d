"""Bringing a state onto its constraints, and finding how many of those are independent."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from simlab.core.mechanics.restraints.projection import LOST
from simlab.core.mechanics.restraints.rows import Restraints, Table
from simlab.core.values.arrays import Array, Mask

_STEPS = 80
_STRIDE = 0.2  # of the coordinates' size: a longer step may land on another branch
_MET = 1e-11  # of the size of a constraint's terms
_ALMOST = 1e-5  # likewise: a pose that was written down with six digits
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


def assembled_as_given(restraints: Restraints, t: float, state: Array, usual: Array) -> Array:
    """The same, but keeping what was asked for, so that a crank is set and the rest follows.

    That is whatever differs from the state `usual`, whose branch is kept too. Failing that, it is
    the first coordinate, and each rate that is not 0.
    """
    n = restraints.coordinates
    positions, rates = slice(0, 2 * n, 2), slice(1, 2 * n, 2)
    asked, first = state != usual, np.arange(n) == 0
    placed = None
    if asked[positions].any() and not _is_placed(restraints, t, state):
        with suppress(Unmet):
            placed = _turned(restraints, t, state, usual, asked[positions])
    if placed is None:
        placed = _keeping(_placed, restraints, t, state, [asked[positions], first], 0.0)
    moving = state[rates] != 0
    choices = [asked[rates] | moving, asked[rates], moving & (moving.cumsum() == 1)]
    return _keeping(_moving, restraints, t, placed, choices, np.abs(state[rates]).max())


def stepped(restraints: Restraints, t: float, state: Array, toward: Array) -> Array:
    """Along the constraints toward another pose, by one stride at most. It may stay where it is."""
    n, change = restraints.coordinates, toward - state
    stride = 2 * _STRIDE * max(1, _size(state, n) / 8)
    try:
        moved = state + change / max(1, np.abs(change).max() / stride)
        return _placed(restraints, t, moved, np.ones(n, bool))
    except Unmet:
        return state


def _is_placed(restraints: Restraints, t: float, state: Array) -> bool:
    table, size = constraint_rows(restraints, t, state), _size(state, restraints.coordinates)
    return bool(np.abs(_weights(table) * table.values).max() < _ALMOST * size)


def _keeping(
    solve: Callable[[Restraints, float, Array, Mask], Array],
    restraints: Restraints,
    t: float,
    state: Array,
    choices: list[Mask],
    leeway: float,
) -> Array:
    """Solve with the first choice of what to keep that does not throw the rest far away."""
    nearest = solve(restraints, t, state, np.ones(restraints.coordinates, bool))
    furthest = _FURTHEST * (np.abs(nearest - state).max() + leeway)
    for kept in filter(np.any, choices):
        with suppress(Unmet):
            found = solve(restraints, t, state, ~kept)
            if np.abs(found - state).max() <= furthest:
                return found
    return nearest


def _turned(restraints: Restraints, t: float, state: Array, usual: Array, driven: Mask) -> Array:
    """Lead the driven coordinates from their usual values to those of the state, step by step."""
    n = len(driven)
    pose = _keeping(_placed, restraints, t, usual, [np.arange(n) == 0], 0.0)
    where = 2 * np.flatnonzero(driven)
    steps = np.ceil(np.abs(state - pose)[where].max() / (_STRIDE * _extent(pose, n)))
    before = pose
    for values in np.linspace(pose[where], state[where], int(min(steps, _STEPS)) + 2)[1:]:
        guess = 2 * pose - before  # straight on, where two branches cross
        guess[where] = values
        before, pose = pose, _placed(restraints, t, guess, ~driven)
    turned = state.copy()
    turned[: 2 * n : 2] = pose[: 2 * n : 2]
    return turned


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


def _size(state: Array, n: int) -> float:
    return np.abs(state[: 2 * n : 2]).max() or 1.0


def _extent(state: Array, n: int) -> float:
    """A size for the coordinates, which is at most a radian."""
    return min(_size(state, n), 1.0)


def _inverse(lengths: Array) -> Array:
    """0 for a row that is nothing but rounding."""
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 1e-14 * lengths.max())


def _whitened(table: Table, free: Mask) -> tuple[Array, Array] | None:
    """J·L⁻ᵀ and L⁻ᵀ for the free coordinates, or None where they have no value."""
    if not all(np.isfinite(it).all() for it in table):
        return None
    try:
        root = np.linalg.inv(np.linalg.cholesky(table.mass[np.ix_(free, free)])).T
    except np.linalg.LinAlgError:
        return None
    return table.jacobian[:, free] @ root, root


def _least_change(
    table: Table, residual: Array, free: Mask, weights: Array, damping: float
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


def _placed(restraints: Restraints, t: float, state: Array, free: Mask) -> Array:
    """Levenberg-Marquardt on the free coordinates, in steps short enough to keep to one branch."""
    n, table, damping = len(free), constraint_rows(restraints, t, state), 0.0
    weights, size = _weights(table), _size(state, n)
    for _ in range(_STEPS):
        miss = np.linalg.norm(weights * table.values)
        if not miss > 1e-15 * size or damping > 1e6:
            break
        change = _least_change(table, table.values, free, weights, damping)
        trial = state.copy()
        stride = max(0.5, _size(state, n) / 8)
        trial[: 2 * n : 2] += change / max(1, np.abs(change).max() / stride)
        moved = constraint_rows(restraints, t, trial)
        if np.linalg.norm(weights * moved.values) < miss:
            state, table, damping = trial, moved, damping / 10
        elif miss < _MET * size:
            break
        else:
            damping = max(10 * damping, 1e-4)
    size = max(size, _size(state, n))
    misses = np.nan_to_num(np.abs(weights * table.values), nan=np.inf)
    if misses.max() > _MET * size and np.abs(table.values).max() > 1e-15 * size:
        raise Unmet(worst := int(misses.argmax()), table.values[worst])
    return state


def _moving(restraints: Restraints, t: float, state: Array, free: Mask) -> Array:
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
    return _on_a_branch(restraints, t, state, free) if size else state


def _on_a_branch(restraints: Restraints, t: float, state: Array, free: Mask) -> Array:
    """At a singular pose, J·q̇ = 0 allows rates that no motion has.

    Those of a branch also leave no bias in any combination of the rows that vanishes there.
    """
    n, table = len(free), constraint_rows(restraints, t, state)
    if not (found := _whitened(table, np.ones(n, bool))):
        return state
    left, sizes, _ = np.linalg.svd(found[0] * restraints.weights[:, np.newaxis])
    if (rank := int((sizes > LOST).sum())) >= restraints.rank:
        return state
    vanishing, state = left[:, rank:].T * restraints.weights, state.copy()
    rates = state[1 : 2 * n : 2]
    size = np.abs(rates).max() or 1.0
    nudges = size * np.eye(len(state))[1 : 2 * n : 2]

    def bias(at: Array) -> Array:
        return vanishing @ constraint_rows(restraints, t, at).bias / size

    for _ in range(_STEPS):
        residual = np.append(table.jacobian @ rates + table.by_time, bias(state))
        if np.abs(residual).max() < 1e-13 * size:
            break
        slopes = np.transpose([bias(state + it) - bias(state - it) for it in nudges]) / (2 * size)
        rows = table._replace(jacobian=np.vstack([table.jacobian, slopes]))
        rates += _least_change(rows, residual, free, _weights(rows), 0.0)
    if np.abs(residual).max() > 10 * LOST * size:
        raise Unmet(int(np.abs(vanishing[0]).argmax()), residual.max(), of_rates=True)
    return state
