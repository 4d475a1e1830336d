"""A mechanism's restraints, each as a row that is linear in the rates.

A row's speed is J·q̇ + `by_time`, and the rate of that speed is J·q̈ + `bias`. The rows come in
this order, and a force λ on one is the generalised force Jᵀ·λ:

| Rows        | `value`     | `coefficient`         |
|-------------|-------------|-----------------------|
| constraints | the formula | 0                     |
| gaps        | the gap     | restitution           |
| slips       | the slip    | friction, μ           |
| frictions   | the rate    | the size of the force |

Each contact has a gap and a slip, which is all zeros if it is smooth.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simlab.core.compiler.kernels import Callback
from simlab.core.mechanics.dynamics import run_callback
from simlab.core.values.arrays import Array

VALUE, BY_TIME, BIAS, COEFFICIENT, JACOBIAN = range(5)  # a row has JACOBIAN + n numbers


class Table(NamedTuple):
    """The mass matrix and the rows, at one moment."""

    mass: Array
    values: Array
    by_time: Array
    bias: Array
    coefficients: Array
    jacobian: Array


@dataclass(frozen=True, eq=False)
class Restraints:
    """`write` gives the mass matrix, n by n, and then the rows. The rest are counts."""

    write: Callback
    constants: Array
    coordinates: int
    constraints: int
    contacts: int
    frictions: int
    rank: int = 0  # how many constraints are independent, away from singular poses
    weights: Array = field(default_factory=lambda: np.zeros(0))  # 1 / each one's usual length

    @property
    def count(self) -> int:
        return self.constraints + 2 * self.contacts + self.frictions

    @property
    def size(self) -> int:
        """How many numbers `write` gives."""
        return self.coordinates**2 + self.count * (JACOBIAN + self.coordinates)

    def table(self, t: float, state: Array) -> Table:
        n, out = self.coordinates, np.zeros(self.size)
        run_callback(self.write.address, t, np.array(state, float), self.constants, out)
        rows = out[n * n :].reshape(-1, JACOBIAN + n)
        values, by_time, bias, coefficients = rows[:, :JACOBIAN].T
        mass = out[: n * n].reshape(n, n)
        return Table(mass, values, by_time, bias, coefficients, rows[:, JACOBIAN:])
