"""A plant under inputs that someone else chooses, with no controller and no hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.values.arrays import Array


@dataclass(frozen=True)
class Forced:
    """Its equations twice: as text for an optimiser to differentiate, and compiled.

    `source` defines `sides(t, *phase, *constants, *inputs)` with numpy's functions. That returns
    M and then b of M·q̈ = b or, for a system of the first order, the rates. It is text so that
    another process can use it without waiting for sympy or numba.
    """

    source: str
    constants: Sequence[float]
    dynamics: Dynamics
    state_size: int
    first_input: int  # among the constants of the dynamics, or with `holds_inputs` in the state
    holds_inputs: bool = False
    tracks: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # by place in the phase
    has_buffers: bool = False  # beyond a track's end acts a force that `source` lacks

    def under(self, inputs: Array, phase: Array) -> tuple[Dynamics, Array]:
        """What to integrate, and from which state, while the inputs keep these values."""
        state, constants = np.zeros(self.state_size), self.dynamics.constants.copy()
        state[: len(phase)] = phase
        (state if self.holds_inputs else constants)[self.first_input :][: len(inputs)] = inputs
        bare = replace(self.dynamics, guards=None, guard_count=0, sharp=None, sharp_count=0)
        return replace(bare, constants=constants, method="DOP853", tolerance=1e-13), state
