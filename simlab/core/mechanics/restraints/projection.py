"""Linear algebra on the constraints' rows, in the metric of the mass matrix M = L·Lᵀ.

Gram-Schmidt with pivoting turns the rows of J·L⁻ᵀ into an orthonormal `basis` of the directions
in which the constraints push. It stops at their rank, so redundant rows do no harm. Each row of
the basis has its n components, its m shares of the constraints, and the constraint it came from.
"""

import math

import numpy as np

from simlab.core.compiler.kernels import Pointer, call, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics.restraints.rows import JACOBIAN, Restraints
from simlab.core.values.arrays import Array

LOST = 1e-7  # of a row's usual length: with less of its own, it says nothing new

# The kernels' constants: this header, a weight for each constraint, the constants of the rows,
# scratch space, and the constants of the callback that is wrapped.
(
    WRAPPED, ROWS, COORDINATES, CONSTRAINTS, RANK, SIZE, WIDTH, WORK, POINTS,
    TABLE, AHEAD, BEHIND, LOWER, BASIS, RESIDUAL, CHANGE, POSE, NEARBY, SPARE, INNER, WEIGHTS,
) = range(21)  # fmt: skip


def header(
    restraints: Restraints, wrapped: int = 0, width: int = 0, work: int = 0, points: int = 0
) -> Array:
    """All but the wrapped callback's constants. `width` is the size of a state."""
    n, m, size = restraints.coordinates, restraints.constraints, restraints.size
    given = np.concatenate([restraints.weights, restraints.constants])
    blocks = (size, size, size, n * n, m * (n + m + 1), m, n, width, width, width)
    starts = np.cumsum([WEIGHTS + len(given), *blocks])
    counts = (n, m, restraints.rank, size, width, work, points)
    addresses = (wrapped, restraints.write.address)
    return np.concatenate([addresses, counts, starts, given, np.zeros(sum(blocks))])


@helper
def block(p: Pointer, which: int) -> Pointer:
    return pointer(p, int(p[which]))


@helper
def row_of(p: Pointer, table: Pointer, index: int) -> Pointer:
    n = int(p[COORDINATES])
    return pointer(table, n * n + index * (JACOBIAN + n))


@helper
def basis_row(p: Pointer, index: int) -> Pointer:
    return pointer(p, int(p[BASIS]) + index * int(p[COORDINATES] + p[CONSTRAINTS] + 1))


@helper
def dot(a: Pointer, b: Pointer, n: int) -> float:
    keep_loops()
    total = 0.0
    for i in range(n):
        total += a[i] * b[i]
    return total


@helper
def tabulate(t: float, state: Pointer, p: Pointer, table: Pointer) -> None:
    call(int(p[ROWS]), t, state, pointer(p, WEIGHTS + int(p[CONSTRAINTS])), table)


@helper
def forward(p: Pointer, x: Pointer) -> None:
    """x becomes L⁻¹·x. The diagonal of L is stored inverted."""
    keep_loops()
    n, lower = int(p[COORDINATES]), block(p, LOWER)
    for i in range(n):
        x[i] = (x[i] - dot(pointer(lower, i * n), x, i)) * lower[i * n + i]


@helper
def backward(p: Pointer, x: Pointer) -> None:
    """x becomes L⁻ᵀ·x."""
    keep_loops()
    n, lower = int(p[COORDINATES]), block(p, LOWER)
    for i in range(n - 1, -1, -1):
        x[i] *= lower[i * n + i]
        for j in range(i):
            x[j] -= lower[i * n + j] * x[i]


@helper
def _cholesky(p: Pointer, mass: Pointer) -> None:
    keep_loops()
    n, lower = int(p[COORDINATES]), block(p, LOWER)
    for i in range(n):
        row = pointer(lower, i * n)
        for j in range(i):
            row[j] = (mass[i * n + j] - dot(row, pointer(lower, j * n), j)) * lower[j * n + j]
        row[i] = 1 / math.sqrt(mass[i * n + i] - dot(row, row, i))


@helper
def factor(p: Pointer, table: Pointer, least: float) -> tuple[int, float]:
    """How many rows have at least this much of their own, and how much the last one tried has.

    The rows of the basis past those are what is left of the other constraints.
    """
    keep_loops()
    n, m = int(p[COORDINATES]), int(p[CONSTRAINTS])
    _cholesky(p, table)
    for r in range(m):
        row, given = basis_row(p, r), row_of(p, table, r)
        for i in range(n + m):
            row[i] = p[WEIGHTS + r] * given[JACOBIAN + i] if i < n else 0.0
        row[n + r], row[n + m] = p[WEIGHTS + r], r
        forward(p, row)
    length = 1.0
    for k in range(int(p[RANK])):
        best, square = k, 0.0
        for r in range(k, m):
            its = dot(basis_row(p, r), basis_row(p, r), n)
            if its > square:
                best, square = r, its
        length = math.sqrt(square)
        if length < least:
            return k, length
        row, other = basis_row(p, k), basis_row(p, best)
        for i in range(n + m + 1):
            row[i], other[i] = other[i], row[i]
        for i in range(n + m):
            row[i] /= length
        for r in range(k + 1, m):
            other = basis_row(p, r)
            share = dot(row, other, n)
            if share:
                for i in range(n + m):
                    other[i] -= share * row[i]
    return int(p[RANK]), length


@helper
def cancel(p: Pointer, rank: int, column: int, x: Pointer, of_x: bool) -> Pointer:
    """The least change that cancels a column of the rows, plus J·x if `of_x`. x has a stride of 2.

    It leaves in the block `RESIDUAL` what it has cancelled.
    """
    keep_loops()
    n, m = int(p[COORDINATES]), int(p[CONSTRAINTS])
    residual, change = block(p, RESIDUAL), block(p, CHANGE)
    for r in range(m):
        row = row_of(p, block(p, TABLE), r)
        residual[r] = row[column]
        for i in range(n if of_x else 0):
            residual[r] += row[JACOBIAN + i] * x[2 * i]
    for i in range(n):
        change[i] = 0.0
    for k in range(rank):
        row = basis_row(p, k)
        size = dot(pointer(row, n), residual, m)
        for i in range(n):
            change[i] -= size * row[i]
    backward(p, change)
    return change


@helper
def yield_to(p: Pointer, rank: int, force: Pointer) -> None:
    """A generalised force becomes the acceleration that the constraints let it give."""
    keep_loops()
    n = int(p[COORDINATES])
    forward(p, force)
    for k in range(rank):
        row = basis_row(p, k)
        share = dot(row, force, n)
        for i in range(n):
            force[i] -= share * row[i]
    backward(p, force)
