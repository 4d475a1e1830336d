"""A twin for any system: a copy that starts a hair away, to show whether the motion is chaotic.

class TwinnedPendulum(Twinned, Pendulum):  # the mixin comes first
    phase_size = ...
"""

import math
from functools import cached_property

import numpy as np

from simlab.core.mechanics.signals import Rows, Signal
from simlab.core.mechanics.system import Companion, System
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Flag, Number


def twin_offset(unit: str = "") -> Number:
    return Number(
        1e-3,
        unit,
        (1e-14, 1),
        span=(1e-12, 1),
        log=True,
        group=tr("Twin"),
        help=tr("How far the twin starts away, in the first coordinate"),
    )


class Phased(System):
    """A system whose state begins with a point of its phase space: q₁, q̇₁, q₂, q̇₂, …"""

    def __init_subclass__(cls) -> None:
        bases = (getattr(base, "schema", {}) for base in reversed(cls.__bases__))
        cls.schema = {name: it for schema in bases for name, it in schema.items()}
        super().__init_subclass__()

    @property
    def phase_size(self) -> int:
        """How many entries of the state are coordinates and their rates."""
        raise NotImplementedError

    @property
    def phase_angles(self) -> list[int]:
        """Those of them in which a whole turn makes no difference."""
        return []

    def separation(self, first: Array, second: Array) -> Array:
        """From one state to another, or rows of them, with angles taken the short way round."""
        gap = second[..., : self.phase_size] - first[..., : self.phase_size]
        angles = self.phase_angles
        gap[..., angles] -= math.tau * np.round(gap[..., angles] / math.tau)
        return gap


class Twinned(Phased):
    """Adds the twin, and while it is on, the signal `distance`."""

    twin = Flag(False, group=tr("Twin"), help=tr("Run a copy alongside that starts a hair away"))
    twin_offset = twin_offset()

    @cached_property
    def companion(self) -> Companion | None:
        return Companion(self.replace({"twin": False}), self._nudged) if self.twin else None

    def _nudged(self, state: Array) -> Array:
        state[0] += self.twin_offset
        return state

    @cached_property
    def signals(self) -> dict[str, Signal]:
        if not self.companion:
            return super().signals
        return self.companion.system.signals | self.twin_signals()

    def twin_signals(self) -> dict[str, Signal]:
        return {"distance": Signal(tr("Distance to the twin"), "", self._distance, "red")}

    def _distance(self, rows: Rows) -> Array:
        """Euclidean, over the coordinates and their rates in SI units."""
        gap = self.separation(rows.states, self.companion_rows(rows).states)
        return np.hypot.reduce(gap, axis=1)  # no square overflows
