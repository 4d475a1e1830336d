"""Contacts and dry friction as Python sees them: dynamics, forces, and why a motion stopped."""

from dataclasses import replace

import numpy as np

from simlab.core.compiler.kernels import call, kernel, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics import journal
from simlab.core.mechanics.dynamics import Dynamics, run_callback
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.restraints import bilateral, unilateral
from simlab.core.mechanics.restraints import workspace as at
from simlab.core.mechanics.restraints.rows import JACOBIAN, Restraints
from simlab.core.mechanics.restraints.workspace import (
    COORDINATES,
    FAULT,
    FORCE,
    FREE,
    FREE_RATES,
    MODE,
    ROWS,
    block,
    row_of,
)
from simlab.core.values.arrays import Array

_FIRST_STEP = 0.02  # s: guards are looked at four times a step, so this is once a tick
_NEAR_PARADOX = 1e-3  # a margin, below which forces grow too fast to follow


def prepare() -> None:
    for it in (unilateral.rates, unilateral.guards, unilateral.switch, bilateral.mobility, _forces):
        it.prepare()


def with_contacts(free: Dynamics, restraints: Restraints, layout: Layout) -> Dynamics:
    """The outermost wrapper, so that contacts feel the hand, the controller and the constraints."""
    n, m = restraints.coordinates, 2 * restraints.contacts + restraints.frictions
    callbacks = {
        at.RATES: free.rates,
        at.GUARDS: free.guards,
        at.SHARP: free.sharp,
        at.WRITE_ROWS: restraints.write,
        at.WRITE_MOBILITY: bilateral.mobility,
        at.ALL_RATES: unilateral.rates,
    }
    numbers: dict[int, float] = {name: it.address for name, it in callbacks.items() if it}
    numbers |= {at.COORDINATES: n, at.CONTACTS: restraints.contacts, at.ROWS: m}
    numbers |= {at.INNER_GUARDS: free.guard_count, at.HEAT: layout.heat, at.WORK: layout.work}
    sizes = {  # `mobility` fills the first four in one go
        at.TABLE: restraints.size - m * (JACOBIAN + n),
        at.FIRST_ROW: m * (JACOBIAN + n),
        at.MOBILITY: n * n,
        at.CARRIED: n,
        at.FREE_RATES: free.moving,
        at.JOURNAL: journal.SIZE,
        at.GIVE: m * n,
        at.COUPLING: m * m,
        at.MATRIX: m * m,
    } | dict.fromkeys(range(at.MODE, at.HEADER), m)
    blocks = {name: np.zeros(size) for name, size in sizes.items()}
    blocks[at.ROWS_CONSTANTS] = restraints.constants
    blocks[at.MOBILITY_CONSTANTS] = bilateral.mobility_constants(restraints)
    header = at.laid_out(numbers, blocks)
    header[[at.INNER, at.INNER_OWN]] = len(header), len(header) + free.own_constants
    return replace(
        free.wrapped(unilateral.rates, header),
        own_constants=0,
        guards=unilateral.guards,
        guard_count=free.guard_count + m,
        reported_guards=free.guard_count,
        sharp=free.sharp and unilateral.sharp,
        switch=unilateral.switch,
        journal=int(header[at.JOURNAL]),
        first_step=_FIRST_STEP,
    )


def forces(dynamics: Dynamics, times: Array, states: Array) -> Array:
    """For each time: the force of each gap, slip and friction, and then their sum on each q."""
    p = dynamics.constants.copy()
    table = np.zeros((len(times), int(p[at.ROWS] + p[at.COORDINATES])))
    _forces(unilateral.switch.address, np.array(times, float), np.array(states, float), p, table)
    return table


def fault(dynamics: Dynamics, t: float, state: Array) -> tuple[int, int] | None:
    """JAMMED or PARADOX, and the contact or friction at fault, if that is why no step is taken."""
    p = dynamics.constants.copy()
    run_callback(unilateral.switch.address, t, np.array(state), p, np.zeros(dynamics.moving))
    row, contacts = int(p[at.CULPRIT]), int(p[at.CONTACTS])
    if p[at.FAULT]:
        return int(p[at.FAULT]), row if row < contacts else row - contacts
    run_callback(dynamics.rates.address, t, np.array(state), p, np.zeros(dynamics.moving))
    is_near = p[at.ENGAGED_COUNT] and p[at.MARGIN] < _NEAR_PARADOX
    return (at.PARADOX, int(p[at.CULPRIT])) if is_near else None


@kernel("void(i8, f8[::1], f8[:, ::1], f8[::1], f8[:, ::1])")
def _forces(switch: int, times: Array, states: Array, constants: Array, out: Array) -> None:
    keep_loops()
    p = pointer(constants, 0)
    m, n = int(p[ROWS]), int(p[COORDINATES])
    for k in range(len(times)):
        p[FAULT] = 0.0
        for i in range(m):
            block(p, MODE)[i] = FREE
        call(switch, times[k], pointer(states, k * states.shape[1]), p, block(p, FREE_RATES))
        for i in range(m):
            out[k, i] = force = np.nan if p[FAULT] else block(p, FORCE)[i]
            for j in range(n if force else 0):
                out[k, m + j] += force * row_of(p, i)[JACOBIAN + j]
