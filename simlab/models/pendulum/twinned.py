"""The pendulum as the scenes and studies use it: a point of a phase space, and with a twin."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from simlab.core.mechanics.signals import Signal
from simlab.core.values.arrays import Array
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import LARGEST, Values
from simlab.models.pendulum.chain import HELD_BOB
from simlab.models.pendulum.linear import SmallSwings
from simlab.models.pendulum.system import Pendulum
from simlab.models.twin import Phased, Twinned, twin_offset


class PhasedPendulum(Phased, Pendulum):
    @property
    def phase_size(self) -> int:
        return 2 * self.order

    @property
    def phase_angles(self) -> list[int]:
        return list(range(0, self.phase_size, 2))

    def admits(self, t: float, state: Array) -> bool:
        held = state[self.phase_size + HELD_BOB]
        return held in range(self.order + 1) and np.abs(state).max() <= LARGEST

    @cached_property
    def small_swings(self) -> SmallSwings:
        return SmallSwings(self)

    def plain(self, changes: Values | None = None) -> "PhasedPendulum":
        """This pendulum, or a variant of it, with no companion and no drive."""
        return PhasedPendulum(changes, {name: self.values[name] for name in Pendulum.schema})

    def companion_signals(self, role: str, hue: Hue) -> dict[str, Signal]:
        """The angle and rate of the companion's first link, if there is a companion."""

        def theirs(signal: Signal) -> Signal:
            return replace(
                signal,
                label=f"{role.capitalize()} {signal.label}",
                compute=lambda rows: signal.compute(rows.once(self.companion_rows)),
                hue=hue,
            )

        if not self.companion:
            return {}
        signals = self.companion.system.signals
        return {f"{role}_{name}": theirs(signals[name]) for name in ("theta1", "omega1")}


class TwinnedPendulum(Twinned, PhasedPendulum):
    twin_offset = twin_offset("rad")

    def twin_signals(self) -> dict[str, Signal]:
        return self.companion_signals("twin", "red") | super().twin_signals()
