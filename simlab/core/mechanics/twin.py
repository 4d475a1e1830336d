"""A twin: a copy that starts a hair away, to show whether the motion is chaotic."""

from functools import cached_property

import numpy as np

from simlab.core.mechanics.signals import Rows, Signal
from simlab.core.mechanics.system import Companion, System
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Flag, Number


def twin_switch() -> Flag:
    return Flag(False, group=tr("Twin"), help=tr("Run a copy alongside that starts a hair away"))


def twin_offset(unit: str) -> Number:
    return Number(
        1e-3,
        unit,
        (1e-14, 1),
        span=(1e-12, 1),
        log=True,
        group=tr("Twin"),
        help=tr("How far the twin starts away, in the first coordinate"),
    )


class Twinned(System):
    """For a system with the parameters `twin` and `twin_offset`. It adds the signal `distance`."""

    def make_companion(self) -> Companion | None:
        if not self.setting("twin"):
            return None
        return Companion(self.replace({self.own("twin"): False}), self.nudged)

    def nudged(self, state: Array) -> Array:
        state[self.layout.phase.start] += self.setting("twin_offset")
        return state

    @cached_property
    def signals(self) -> dict[str, Signal]:
        found = super().signals
        return found | self.twin_signals(found) if self.companion else found

    def twin_signals(self, own: dict[str, Signal]) -> dict[str, Signal]:
        distance = Signal(tr("Distance to the twin"), "", self._distance, "red")
        return {self.own_signal("distance"): distance}

    def _distance(self, rows: Rows) -> Array:
        """Euclidean, over the coordinates and their rates in SI units."""
        gap = self.separation(rows.states, self.companion_state(rows.states))
        return np.hypot.reduce(gap, axis=1)  # no square overflows
