"""The constants of the contact kernels: a header, and blocks that the header points to.

Here the rows are those after the constraints: the gaps, the slips, and the dry frictions.
"""

import numpy as np

from simlab.core.compiler.kernels import Pointer, call, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics.restraints.rows import BY_TIME, JACOBIAN
from simlab.core.values.arrays import Array

# Addresses of the inner dynamics' callbacks, of those that write the table, and of the wrapper.
RATES, GUARDS, SHARP, WRITE_ROWS, WRITE_MOBILITY, ALL_RATES = range(6)
COORDINATES, CONTACTS, ROWS, INNER_GUARDS, HEAT, WORK = range(6, 12)  # counts, and two indices
# Why the motion cannot go on, and at which row. MARGIN nears 0 as sliding friction nears a jam.
FAULT, CULPRIT, MARGIN = range(12, 15)
# LOAD is the size of the problem, by which rounding is judged. It stays at least as at the switch.
ENGAGED_COUNT, LOAD, LEAST_LOAD = range(15, 18)

# The rest hold offsets. First, the constants of the callbacks.
INNER, INNER_OWN, ROWS_CONSTANTS, MOBILITY_CONSTANTS = range(18, 22)
# The table begins with the mass matrix. CARRIED is the speed that moving constraints impose.
TABLE, FIRST_ROW, MOBILITY, CARRIED, FREE_RATES, JOURNAL = range(22, 28)
# For each row: W·Jᵀ; J·W·Jᵀ with each other row; and room to eliminate in.
GIVE, COUPLING, MATRIX = range(28, 31)
# A number for each row. A row's RESPONSE is UNFORCED + COUPLING·FORCE, and EASE its usual coupling.
MODE, UNDECIDED, FORCE, UNFORCED, RESPONSE, EASE, ENGAGED, UNKNOWNS, SIDE = range(31, 40)
# What the switch leaves for the guards and the journal.
LEVEL, HEADING, LEEWAY, STATUS = range(40, 44)
CLOSING, HEADER = range(44, 46)  # the acceleration with which each gap was closing at the switch

# Modes. A FREE row has no force, and a HELD one no response. The others slide against friction.
BACKWARD, FREE, FORWARD, HELD = -1.0, 0.0, 1.0, 2.0
JAMMED, PARADOX = 1, 2  # faults

_TOUCHING = 1e-9  # of a coordinate's unit
_RESTING = 4e-9  # of a rate, or of its unit


def laid_out(numbers: dict[int, float], blocks: dict[int, Array]) -> Array:
    """The header with these numbers, and then the blocks, in their order."""
    header, offset = np.zeros(HEADER), HEADER
    header[list(numbers)] = list(numbers.values())
    for name, contents in blocks.items():
        header[name], offset = offset, offset + len(contents)
    return np.concatenate([header, *blocks.values()])


@helper
def block(p: Pointer, name: int) -> Pointer:
    return pointer(p, int(p[name]))


@helper
def row_of(p: Pointer, i: int) -> Pointer:
    return pointer(p, int(p[FIRST_ROW]) + i * (JACOBIAN + int(p[COORDINATES])))


@helper
def write_mobility(t: float, state: Pointer, p: Pointer) -> None:
    constants, table = pointer(p, int(p[MOBILITY_CONSTANTS])), pointer(p, int(p[TABLE]))
    call(int(p[WRITE_MOBILITY]), t, state, constants, table)


@helper
def motion_of(p: Pointer, i: int, state: Pointer) -> tuple[float, float, float]:
    """A row's speed, the speed that counts as rest, and the gap that counts as touching."""
    keep_loops()
    row = row_of(p, i)
    speed, swiftness, reach = row[BY_TIME], abs(row[BY_TIME]), 0.0
    for k in range(int(p[COORDINATES])):
        slope = row[JACOBIAN + k]
        speed += slope * state[2 * k + 1]
        swiftness += abs(slope) * (1 + abs(state[2 * k + 1]))
        reach += abs(slope) * (1 + 1e-3 * abs(state[2 * k]))
    return speed, _RESTING * swiftness + 1e-100, _TOUCHING * reach + 1e-100
