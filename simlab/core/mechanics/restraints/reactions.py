"""The forces of the constraints: the multipliers λ of M·q̈ = b + Jᵀ·λ.

Rigid bodies do not say how redundant constraints share a load. They get the least Σλ² here, which
is what equal springs would give.
"""

import numpy as np

from simlab.core.compiler.kernels import Pointer, call, helper, kernel, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.restraints import bilateral
from simlab.core.mechanics.restraints.projection import (
    CONSTRAINTS,
    COORDINATES,
    INNER,
    LOST,
    POSE,
    RESIDUAL,
    SPARE,
    TABLE,
    WRAPPED,
    backward,
    basis_row,
    block,
    cancel,
    dot,
    factor,
    forward,
    tabulate,
)
from simlab.core.mechanics.restraints.rows import BIAS
from simlab.core.values.arrays import Array


def prepare() -> None:
    for it in (bilateral.constrained, bilateral.tangent_frame, _multipliers):
        it.prepare()


def multipliers(dynamics: Dynamics, times: Array, states: Array, loads: Array) -> Array:
    """A row for each time. `loads` are generalised forces that the constrained `dynamics` lack."""
    p = dynamics.constants.copy()
    table = np.zeros((len(times), int(p[CONSTRAINTS])))
    given = (np.array(it, float, order="C") for it in (times, states, loads))
    _multipliers(dynamics.rates.address, *given, p, table)
    return table


@helper
def _remove(x: Pointer, direction: Pointer, m: int) -> None:
    keep_loops()
    square = dot(direction, direction, m)
    share = dot(x, direction, m) / square if square else 0.0
    for r in range(m):
        x[r] -= share * direction[r]


@kernel("void(i8, f8[::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[:, ::1])")
def _multipliers(
    constrained: int, times: Array, states: Array, loads: Array, constants: Array, out: Array
) -> None:
    keep_loops()
    p = pointer(constants, 0)
    n, m = int(p[COORDINATES]), int(p[CONSTRAINTS])
    pose, rates, table = block(p, POSE), block(p, SPARE), block(p, TABLE)
    for index in range(len(times)):
        t, state = times[index], pointer(states, index * states.shape[1])
        load, forces = pointer(loads, index * n), pointer(out, index * m)
        call(constrained, t, state, p, rates)  # for the pose that it assembles
        tabulate(t, pose, p, table)
        rank, _ = factor(p, table, LOST)
        call(int(p[WRAPPED]), t, pose, block(p, INNER), rates)
        forward(p, load)
        backward(p, load)
        for i in range(n):
            rates[2 * i + 1] += load[i]
        cancel(p, rank, BIAS, pointer(rates, 1), True)
        for k in range(m):
            shares = pointer(basis_row(p, k), n)
            if k < rank:
                size = dot(shares, block(p, RESIDUAL), m)
                for r in range(m):
                    forces[r] -= size * shares[r]
            else:  # forces in these shares cancel each other
                for earlier in range(rank, k):
                    _remove(shares, pointer(basis_row(p, earlier), n), m)
                _remove(forces, shares, m)
