"""The pendulum as the scenes and studies use it: a point of a phase space, and with a twin."""

from functools import cached_property

from simlab.core import pairing
from simlab.core.parameters import Values
from simlab.models.pendulum.linear import SmallSwings
from simlab.models.pendulum.system import Pendulum
from simlab.models.twin import Phased, Twinned, twin_offset


class PhasedPendulum(Phased, Pendulum):
    @classmethod
    def prepare(cls) -> None:
        super().prepare()
        pairing.series.prepare()
        pairing.rates.prepare()  # a hand on a bob takes the pair off the Taylor method

    @property
    def phase_size(self) -> int:
        return 2 * self.order

    @property
    def phase_angles(self) -> list[int]:
        return list(range(0, self.phase_size, 2))

    @cached_property
    def small_swings(self) -> SmallSwings:
        return SmallSwings(self)

    def plain(self, changes: Values | None = None) -> "PhasedPendulum":
        """This pendulum, or a variant of it, with no companion and no drive."""
        return PhasedPendulum(changes, {name: self.values[name] for name in Pendulum.schema})


class TwinnedPendulum(Twinned, PhasedPendulum):
    twin_offset = twin_offset("rad")
