"""A system close to its equilibrium: ẋ = A·x + B·u, for the distances x and u from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simlab.core.mechanics.description import Effect, Slopes
from simlab.core.mechanics.dynamics import RETURN_RATE
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr

_TIMES = (0.3719, 2.1133, 47.123)  # s: no drive has the same phase at these as at 0
_ROUNDING = 1e-14
_BALANCED = 1e-6  # how far, in the coordinates' units, the true equilibrium may lie


@dataclass(frozen=True, eq=False)
class Linear:
    """It unpacks as `A, B`. `states` and `inputs` name the entries of x and u."""

    A: Array
    B: Array
    states: tuple[str, ...]
    inputs: tuple[str, ...]

    def __iter__(self) -> Iterator[Array]:
        return iter((self.A, self.B))


def linearised(system: System) -> Linear:
    """A and B from exact derivatives, with any feedback left out."""
    phase, inputs = system.equilibrium
    system.check_smooth_at(phase)

    def rows_at(t: float) -> Array:
        slopes = system.slopes(t, phase, inputs)
        if not is_regular(slopes):
            cause = tr("the forces have no slope at the equilibrium. Choose another.")
            raise system.equilibrium_error(cause)
        return first_order(slopes)

    rows = rows_at(0.0)
    if system.has(Effect.DRIVE) or system.has_aperiodic_force:
        later = [rows_at(t) for t in _TIMES]
        if not np.allclose(later, rows, rtol=1e-9, atol=1e-12 * np.abs(rows).max()):
            raise system.equilibrium_error(
                tr("A and B would change with time, as the model is driven. Set the drive to 0.")
            )
    rates, slopes = rows[:, 0], rows[:, 1:]
    allowed = _BALANCED * (np.abs(slopes) @ (1 + np.abs([*phase, *inputs]))) + 1e-12
    for index in np.flatnonzero(np.abs(rates) > allowed):
        if system.variables[index] in system.first_order_states:
            raise system.equilibrium_error(
                tr(
                    "this is no equilibrium: the rate of {name} is {rate:.3g} there. "
                    "Change its values.",
                    name=system.variables[index].name,
                    rate=rates[index],
                )
            )
        raise system.equilibrium_error(
            tr(
                "this is no equilibrium: {name} accelerates there, at {rate:.3g}. "
                "Change its values.",
                name=system.coordinates[index // 2].name,
                rate=rates[index],
            )
        )
    names = (tuple(it.name for it in some) for some in (system.variables, system.input_variables))
    return Linear(slopes[:, : len(phase)], slopes[:, len(phase) :], *names)


def minimal(system: System) -> Linear:
    """The same in independent coordinates: those that constraints tie to them are left out."""
    whole, slopes = linearised(system), system.slopes(0.0, *system.equilibrium)
    if slopes.tangent is None:
        return whole
    n = len(system.coordinates)
    kept = np.flatnonzero(np.isin(_owners(n, len(slopes.mass)), slopes.independent))
    square = np.zeros_like(slopes.mass)
    square[:, slopes.independent] = slopes.tangent
    A = whole.A[kept] @ _on_phase(square, n)[:, kept]
    A[np.abs(A) < _ROUNDING * np.abs(A).max()] = 0
    return Linear(A, whole.B[kept], tuple(whole.states[i] for i in kept), whole.inputs)


def along_constraints(system: System, offset: Array) -> Array:
    """The part of a distance from the equilibrium that the linear model can have."""
    slopes = system.slopes(0.0, *system.equilibrium)
    return offset if slopes.tangent is None else _projector(slopes) @ offset


def _projector(slopes: Slopes) -> Array:
    """Of the phase onto the constraints' tangent, at right angles in the metric of M."""
    coordinates = slopes.by_phase.shape[1] - len(slopes.mass)
    return _on_phase(_accelerations(slopes, slopes.mass), coordinates)


def _owners(coordinates: int, size: int) -> NDArray[np.intp]:
    """For each entry of the phase, which coordinate or first-order state it belongs to."""
    return np.r_[np.arange(coordinates).repeat(2), coordinates:size]


def _on_phase(matrix: Array, coordinates: int) -> Array:
    """A map of the coordinates and states, as one of the phase: rates go as their coordinates."""
    owners = _owners(coordinates, len(matrix))
    is_rate = np.diff(owners, prepend=-1) == 0
    return matrix[np.ix_(owners, owners)] * np.equal.outer(is_rate, is_rate)


def is_regular(slopes: Slopes) -> bool:
    finite = all(np.isfinite(it).all() for it in slopes if it is not None)
    return finite and bool(np.linalg.slogdet(slopes.mass)[0])


def first_order(slopes: Slopes) -> Array:
    """The rows of [ẋ | A | B]. Where ẋ = 0, the slopes of M play no part.

    What lies across any constraints dies away by itself, as it does in the motion.
    """
    sides = np.column_stack([slopes.forcing, slopes.by_phase, slopes.by_inputs])
    solved, size = _accelerations(slopes, sides) + 0.0, slopes.by_phase.shape[1]  # no −0
    n = size - len(solved)  # the coordinates
    rows = np.eye(size, sides.shape[1], 2)
    rows[1 : 2 * n : 2], rows[2 * n :] = solved[:n], solved[n:]
    if slopes.tangent is not None:
        along = _projector(slopes)
        rows[:, 1 : size + 1] = rows[:, 1 : size + 1] @ along - RETURN_RATE * (np.eye(size) - along)
    return rows


def _accelerations(slopes: Slopes, forces: Array) -> Array:
    if (free := slopes.tangent) is None:
        return np.linalg.solve(slopes.mass, forces).astype(float)
    return free @ np.linalg.solve(free.T @ slopes.mass @ free, free.T @ forces)
