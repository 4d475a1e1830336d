"""Kernels that make any mechanism obey its constraints. They wrap it by address, as the hand does.

The rates are those of the nearest state that the constraints allow, so that an error across them
never feeds the motion, and that error is itself drawn back to 0. There are no guards and no modes.
"""

from dataclasses import replace

import numpy as np

from simlab.core.compiler.kernels import Pointer, call, callback, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics.dynamics import RETURN_RATE, Dynamics
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.pulling import Kinematics
from simlab.core.mechanics.restraints.crossing import WEAK, crossing_time, differentiate
from simlab.core.mechanics.restraints.projection import (
    CHANGE,
    CONSTRAINTS,
    COORDINATES,
    INNER,
    LOST,
    POINTS,
    POSE,
    RANK,
    RESIDUAL,
    SIZE,
    TABLE,
    WIDTH,
    WORK,
    WRAPPED,
    basis_row,
    block,
    cancel,
    dot,
    factor,
    header,
    row_of,
    tabulate,
    yield_to,
)
from simlab.core.mechanics.restraints.rows import BIAS, BY_TIME, JACOBIAN, VALUE, Restraints
from simlab.core.values.arrays import Array

_NEWTON_STEPS = 4
_ROUNDING = 4e-16
_LAST_STEP = 1e-9  # of a coordinate: the next would be its square
_TORN = 1e-7  # of a coordinate, or of its unit


def constrain(free: Dynamics, restraints: Restraints, layout: Layout) -> Dynamics:
    return free.wrapped(
        constrained, header(restraints, free.rates.address, layout.size, layout.work)
    )


def along_constraints(free: Kinematics, restraints: Restraints) -> Kinematics:
    """Each point's Jacobian is blind to what the constraints forbid: a hand pulls along them."""
    own = header(restraints, free.write.address, points=free.points)
    return replace(free, write=tangent_frame, constants=np.concatenate([own, free.constants]))


def mobility_constants(restraints: Restraints) -> Array:
    return header(restraints)


@helper
def _shift(x: Pointer, change: Pointer, n: int) -> float:
    """Add a change to every other entry. Returns its size, as a share of the largest entry."""
    keep_loops()
    size, largest = 0.0, 1e-300
    for i in range(n):
        x[2 * i] += change[i]
        size, largest = max(size, abs(change[i])), max(largest, abs(x[2 * i]))
    return size / largest


@helper
def _power(p: Pointer, rank: int) -> float:
    """Of the forces that have just cancelled the residual. Only a moving constraint has any."""
    keep_loops()
    n, m, total = int(p[COORDINATES]), int(p[CONSTRAINTS]), 0.0
    for r in range(m):
        by_time = row_of(p, block(p, TABLE), r)[BY_TIME]
        if by_time:
            for k in range(rank):
                shares = pointer(basis_row(p, k), n)
                total += by_time * shares[r] * dot(shares, block(p, RESIDUAL), m)
    return total


@helper
def _is_torn(p: Pointer, pose: Pointer) -> bool:
    """Whether a redundant constraint is unmet although the independent ones are met."""
    keep_loops()
    n, m = int(p[COORDINATES]), int(p[CONSTRAINTS])
    for k in range(int(p[RANK]), m):
        row, reach = row_of(p, block(p, TABLE), int(basis_row(p, k)[n + m])), _LAST_STEP
        for i in range(n):
            reach += _TORN * abs(row[JACOBIAN + i]) * (1 + abs(pose[2 * i]))
        if abs(row[VALUE]) > reach:
            return True
    return False


@callback
def constrained(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    keep_loops()
    n, table, pose = int(p[COORDINATES]), block(p, TABLE), block(p, POSE)
    rates, accelerations = pointer(pose, 1), pointer(out, 1)
    for i in range(int(p[WIDTH])):
        pose[i] = state[i]
    tabulate(t, pose, p, table)
    (rank, _), least, reach = factor(p, table, WEAK), LOST, 0.0
    if rank < p[RANK]:
        call(int(p[WRAPPED]), t, pose, block(p, INNER), out)
        reach = crossing_time(t, pose, p, out)
        least = WEAK if reach else LOST
        rank, _ = factor(p, table, least)

    for _step in range(_NEWTON_STEPS):
        size = _shift(pose, cancel(p, rank, VALUE, pose, False), n)
        if size < _ROUNDING:
            break
        tabulate(t, pose, p, table)
        rank, _ = factor(p, table, least)
        if size < _LAST_STEP:
            break
    is_torn = rank == p[RANK] and size < _LAST_STEP and _is_torn(p, pose)
    if _shift(rates, cancel(p, rank, BY_TIME, rates, True), n) > _ROUNDING:
        tabulate(t, pose, p, table)
    if reach:
        differentiate(t, pose, p, rank, reach)
        rank, _ = factor(p, table, LOST)

    call(int(p[WRAPPED]), t, pose, block(p, INNER), out)
    _shift(accelerations, cancel(p, rank, BIAS, accelerations, True), n)
    out[int(p[WORK])] += _power(p, rank)
    for i in range(2 * n):
        out[i] += np.nan if is_torn else RETURN_RATE * (pose[i] - state[i])


@callback
def mobility(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    """Write the table, then W, n by n, and then u.

    A generalised force f adds W·f to q̈, and constraints that move then do the work −u·f.
    """
    keep_loops()
    n, size, table = int(p[COORDINATES]), int(p[SIZE]), block(p, TABLE)
    tabulate(t, state, p, table)
    for i in range(size):
        out[i] = table[i]
    rank, _ = factor(p, table, LOST)
    carried = cancel(p, rank, BY_TIME, state, False)
    for i in range(n):
        column = pointer(out, size + i * n)
        for j in range(n):
            column[j] = i == j
        yield_to(p, rank, column)
        out[size + n * n + i] = carried[i]


@callback
def tangent_frame(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    """The frame of `Kinematics`, with M·W·j in place of each row j of a point's Jacobian."""
    keep_loops()
    n, table, give = int(p[COORDINATES]), block(p, TABLE), block(p, CHANGE)
    call(int(p[WRAPPED]), t, state, block(p, INNER), out)
    tabulate(t, state, p, table)
    rank, _ = factor(p, table, LOST)
    for index in range(2 * int(p[POINTS])):
        row = pointer(out, n * n + index * n + 2 * (index // 2 + 1))
        for i in range(n):
            give[i] = row[i]
        yield_to(p, rank, give)
        for i in range(n):
            row[i] = dot(pointer(table, i * n), give, n)
