"""Which rows push, stick and slide: one complementarity problem for forces, impulses and shifts.

A gap has a force or a response, and neither is negative. A friction has no response while its force
is within its bound, and otherwise resists the response with all of it. The rows that take part are
those that are not FREE, or that are UNDECIDED.
"""

import math

from simlab.core.compiler.kernels import Pointer, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics.restraints.rows import COEFFICIENT, JACOBIAN
from simlab.core.mechanics.restraints.workspace import (
    CONTACTS,
    COORDINATES,
    COUPLING,
    CULPRIT,
    EASE,
    ENGAGED,
    ENGAGED_COUNT,
    FORCE,
    FREE,
    GIVE,
    HELD,
    LEAST_LOAD,
    LOAD,
    MARGIN,
    MATRIX,
    MOBILITY,
    MODE,
    RESPONSE,
    ROWS,
    SIDE,
    TABLE,
    UNDECIDED,
    UNFORCED,
    UNKNOWNS,
    block,
    row_of,
)

_SLACK = 1e-10  # of the load: a mode is wrong only beyond rounding
_REDUNDANT = 1e-11  # of a row's ease: a pivot so small says that earlier rows hold this one
_CONFLICT = 1e3  # slacks: by so much, rows that repeat each other may disagree
_RIGHT = 9.0  # no mode


@helper
def couple(p: Pointer) -> None:
    """List the rows that take part, and find how each answers to a force on another."""
    keep_loops()
    n, m, count = int(p[COORDINATES]), int(p[ROWS]), 0
    mode, undecided, engaged = block(p, MODE), block(p, UNDECIDED), block(p, ENGAGED)
    mobility, mass, coupling = block(p, MOBILITY), block(p, TABLE), block(p, COUPLING)
    ease, force = block(p, EASE), block(p, FORCE)
    for i in range(m):
        force[i] = 0.0
        if mode[i] == FREE and not undecided[i]:
            continue
        engaged[count], count = i, count + 1
        jacobian, give = pointer(row_of(p, i), JACOBIAN), pointer(block(p, GIVE), i * n)
        unconstrained = 1e-200
        for k in range(n):
            give[k] = 0.0
        for k in range(n):
            if jacobian[k]:
                unconstrained += jacobian[k] ** 2 / mass[k * n + k]
                for j in range(n):
                    give[j] += mobility[k * n + j] * jacobian[k]
        for other in range(count):
            j, total = int(engaged[other]), 0.0
            slopes = pointer(row_of(p, j), JACOBIAN)
            for k in range(n):
                total += slopes[k] * give[k]
            coupling[i * m + j] = coupling[j * m + i] = total
        ease[i] = max(unconstrained, coupling[i * m + i])
    p[ENGAGED_COUNT], p[LOAD] = count, p[LEAST_LOAD]


@helper
def pose(p: Pointer, i: int, unforced: float, terms: float) -> None:
    """Give a row its response to no force, which is a sum of `terms` of so great a size."""
    block(p, UNFORCED)[i] = unforced
    if block(p, EASE)[i] > 1e-200:
        p[LOAD] = max(p[LOAD], (terms + 0.01) / math.sqrt(block(p, EASE)[i]))


@helper
def slacks(p: Pointer, i: int) -> tuple[float, float]:
    """The force and the response that are as good as 0."""
    root = math.sqrt(block(p, EASE)[i])
    return _SLACK * p[LOAD] / root, _SLACK * p[LOAD] * root


@helper
def bound(p: Pointer, i: int) -> float:
    """The most force that a friction has."""
    contacts, size = int(p[CONTACTS]), max(row_of(p, i)[COEFFICIENT], 0.0)
    return size * block(p, FORCE)[i - contacts] if i < 2 * contacts else size


@helper
def solve(p: Pointer, probing: bool) -> None:
    """The forces and the responses in the present modes.

    A row that earlier ones hold already gets no force. If it conflicts with them, `probing` gives
    it the huge force that a very stiff one would have, which shows the row that must give way.
    """
    keep_loops()
    m, contacts, count, size = int(p[ROWS]), int(p[CONTACTS]), int(p[ENGAGED_COUNT]), 0
    mode, force, engaged = block(p, MODE), block(p, FORCE), block(p, ENGAGED)
    coupling, matrix, side = block(p, COUPLING), block(p, MATRIX), block(p, SIDE)
    unknowns, unforced, ease = block(p, UNKNOWNS), block(p, UNFORCED), block(p, EASE)
    for a in range(count):
        i = int(engaged[a])
        force[i] = -mode[i] * bound(p, i) if i >= 2 * contacts and abs(mode[i]) == 1 else 0.0
        if mode[i] == HELD:
            unknowns[size], size = i, size + 1
    for a in range(size):
        i = int(unknowns[a])
        side[a] = -unforced[i]
        for b in range(count):
            side[a] -= coupling[i * m + int(engaged[b])] * force[int(engaged[b])]
        for b in range(size):
            j = int(unknowns[b])
            matrix[a * size + b] = coupling[i * m + j]
            if j < contacts and abs(mode[j + contacts]) == 1:  # its friction follows its push
                drag = mode[j + contacts] * max(row_of(p, j + contacts)[COEFFICIENT], 0.0)
                matrix[a * size + b] -= drag * coupling[i * m + j + contacts]

    # In the rows' own order, so that the same ones are redundant from moment to moment.
    p[MARGIN] = 1.0
    for a in range(size):
        i, pivot = int(unknowns[a]), matrix[a * size + a]
        if abs(pivot) <= _REDUNDANT * ease[i]:
            conflicts = probing and abs(side[a]) > _CONFLICT * slacks(p, i)[1]
            matrix[a * size + a] = _REDUNDANT * ease[i] if conflicts else math.inf
            continue
        if i < contacts and abs(mode[i + contacts]) == 1 and abs(pivot) < p[MARGIN] * ease[i]:
            p[MARGIN], p[CULPRIT] = abs(pivot) / ease[i], i
        for b in range(a + 1, size):
            share = matrix[b * size + a] / pivot
            if share:
                side[b] -= share * side[a]
                for k in range(a + 1, size):
                    matrix[b * size + k] -= share * matrix[a * size + k]
    for a in range(size - 1, -1, -1):
        for b in range(a + 1, size):
            side[a] -= matrix[a * size + b] * side[b]
        side[a] /= matrix[a * size + a]
        force[int(unknowns[a])] = side[a]

    for i in range(contacts, 2 * contacts):
        if abs(mode[i]) == 1:
            force[i] = -mode[i] * bound(p, i)
    for a in range(count):
        i = int(engaged[a])
        total = unforced[i]
        for b in range(count):
            total += coupling[i * m + int(engaged[b])] * force[int(engaged[b])]
        block(p, RESPONSE)[i] = total


@helper
def _better_mode(p: Pointer, i: int) -> float:
    mode, force, response = block(p, MODE)[i], block(p, FORCE)[i], block(p, RESPONSE)[i]
    weak, slow = slacks(p, i)
    if i < p[CONTACTS]:
        if mode == HELD:
            return FREE if force < -weak else _RIGHT
        return HELD if response < -slow else _RIGHT
    if mode == HELD:
        return -math.copysign(1.0, force) if abs(force) > max(bound(p, i), 0.0) + weak else _RIGHT
    return HELD if mode * response < -slow else _RIGHT


@helper
def is_solved(p: Pointer) -> bool:
    """Whether the last `solve` meets every condition. If not, a row that fails is the CULPRIT."""
    keep_loops()
    for i in range(int(p[ROWS])):
        if block(p, UNDECIDED)[i]:
            response = block(p, RESPONSE)[i] if block(p, MODE)[i] == HELD else 0.0
            if _better_mode(p, i) != _RIGHT or not abs(response) <= 2 * _CONFLICT * slacks(p, i)[1]:
                p[CULPRIT] = i
                return False
    return True


@helper
def decide(p: Pointer) -> bool:
    """Find the modes of the undecided rows. False if there seem to be none that agree.

    Murty's rule, which changes the first wrong mode, always ends unless friction follows a push.
    So it is tried again from other modes, in an order that looks random and is always the same.
    """
    keep_loops()
    m, count, seed = int(p[ROWS]), int(p[ENGAGED_COUNT]), 1
    mode, undecided = block(p, MODE), block(p, UNDECIDED)
    for attempt in range(max(4000 // (count + 5), 4)):
        for _ in range(10 + (4 if attempt else 20) * count):
            solve(p, True)
            if is_solved(p):
                return True
            seed = seed * 48271 % 2147483647
            for k in range(m):
                i = (k + seed) % m if attempt else k
                better = _better_mode(p, i) if undecided[i] else _RIGHT
                if better != _RIGHT:
                    mode[i] = better
                    break
            else:
                break
        for i in range(m):
            seed = seed * 48271 % 2147483647
            if undecided[i]:
                loose = FREE if i < p[CONTACTS] else 1.0 - 2 * (seed // 64 % 2)
                mode[i] = HELD if seed // 128 % 2 else loose
    return False
