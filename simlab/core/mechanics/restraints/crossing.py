"""Through a singular pose, where two branches of a linkage's motion cross.

There some combination u of the rows vanishes, and u·(J·q̈ + bias) = 0 is rounding divided by
rounding. By l'Hôpital's rule its derivative, u·(3·J̇·q̈ + d bias/dt) = 0, says the same with
numbers that stay large. It keeps the mechanism on the branch by which it came.
"""

from simlab.core.compiler.kernels import Pointer, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics.restraints.projection import (
    AHEAD,
    BEHIND,
    CONSTRAINTS,
    COORDINATES,
    NEARBY,
    TABLE,
    WEIGHTS,
    WIDTH,
    basis_row,
    block,
    factor,
    forward,
    row_of,
    tabulate,
)
from simlab.core.mechanics.restraints.rows import BIAS, JACOBIAN

# Of a row's usual length. Outside it rounding grows as its inverse cube; inside, the rule's error
# grows in proportion, and all but cancels between the way in and the way out.
WEAK = 2e-3


@helper
def _look_both_ways(t: float, state: Pointer, p: Pointer, reach: float) -> None:
    """Tabulate the rows so many seconds ahead and behind, coasting."""
    keep_loops()
    nearby = block(p, NEARBY)
    for side in range(2):
        step = -reach if side else reach
        for i in range(int(p[WIDTH])):
            nearby[i] = state[i]
        for i in range(int(p[COORDINATES])):
            nearby[2 * i] += step * state[2 * i + 1]
        tabulate(t + step, nearby, p, block(p, BEHIND if side else AHEAD))


@helper
def crossing_time(t: float, state: Pointer, p: Pointer, free: Pointer) -> float:
    """How long the rows take to change by `WEAK`, if the motion is crossing a singular pose, or 0.

    Rows may also be weak for good, as between a heavy body and a light one. `free` has the rates
    of the state, unconstrained.
    """
    keep_loops()
    n, speed, acceleration = int(p[COORDINATES]), 0.0, 0.0
    for i in range(n):
        speed = max(speed, abs(state[2 * i + 1]))
        acceleration = max(acceleration, abs(free[2 * i + 1]))
    if not speed:
        return 0.0
    _, weakest = factor(p, block(p, TABLE), 0.0)
    reach, turned = 1e-7 / speed, 0.0
    _look_both_ways(t, state, p, reach)
    for r in range(int(p[CONSTRAINTS])):
        ahead, behind = row_of(p, block(p, AHEAD), r), row_of(p, block(p, BEHIND), r)
        for i in range(JACOBIAN, JACOBIAN + n):
            ahead[i] -= behind[i]
        forward(p, pointer(ahead, JACOBIAN))
        for i in range(JACOBIAN, JACOBIAN + n):
            turned = max(turned, p[WEIGHTS + r] * abs(ahead[i]))
    if not turned:
        return 0.0
    reach *= 2 * WEAK / turned
    _look_both_ways(t, state, p, reach)
    gain = max(factor(p, block(p, AHEAD), 0.0)[1], factor(p, block(p, BEHIND), 0.0)[1]) - weakest
    # It must be near, and come before the motion can turn back.
    is_crossing = weakest < 2 * gain and acceleration * reach * weakest < speed * gain
    return reach if is_crossing else 0.0


@helper
def differentiate(t: float, state: Pointer, p: Pointer, strong: int, reach: float) -> None:
    """In the table, replace each row past the `strong` ones of the basis by its derivative."""
    keep_loops()
    n, m = int(p[COORDINATES]), int(p[CONSTRAINTS])
    _look_both_ways(t, state, p, reach)
    for k in range(strong, m):
        shares = pointer(basis_row(p, k), n)
        row, weight = row_of(p, block(p, TABLE), int(shares[m])), p[WEIGHTS + int(shares[m])]
        for i in range(JACOBIAN + n if weight else 0):
            change = 0.0
            for r in range(m):
                ahead, behind = row_of(p, block(p, AHEAD), r), row_of(p, block(p, BEHIND), r)
                change += shares[r] * (ahead[i] - behind[i])
            row[i] = change / (2 * WEAK * weight * (3 if i == BIAS else 1))
