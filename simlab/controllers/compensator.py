"""Every built-in controller as one linear system, in distances from the equilibrium.

    z′ = A·z + B·(y, r, applied)        u = gains(t)·(z, y, r)

y is what the sensors read, r is the reference, and `applied` is u after its limits, before any
delay or disturbance. z′ is the rate of z, or in a sampled loop the z of the next sample.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simlab.core.values.arrays import Array


@dataclass(frozen=True, eq=False)
class Compensator:
    A: Array
    B: Array
    times_to_go: Array  # rising; the gains are linear between them
    gains: Array  # [knot, input, (z, y, r)]
    start: Array  # z = start·y at the start of a run
    estimate: Array | None = None  # x̂ = estimate·(z, y), where there is an observer

    @classmethod
    def idle(cls, sensors: int, inputs: int) -> Self:
        """u = 0, with no memory."""
        B, gains = np.zeros((0, sensors + 1 + inputs)), np.zeros((1, inputs, sensors + 1))
        return cls(np.zeros((0, 0)), B, np.zeros(1), gains, np.zeros((0, sensors)))

    @property
    def size(self) -> int:
        """That of z."""
        return len(self.A)

    def unsaturated(self) -> tuple[Array, Array, Array, Array]:
        """A, B, C and D from (y, r) to u, within the limits and with the whole horizon to go."""
        C, D = np.hsplit(self.gains[-1], [self.size])
        by_signals, by_input = np.hsplit(self.B, [D.shape[1]])
        return self.A + by_input @ C, by_signals + by_input @ D, C, D
