"""The pendulum as a point of its phase space, and with a twin."""

from simlab.models.pendulum.system import Pendulum
from simlab.models.twin import Phased, Twinned, twin_offset


class PhasedPendulum(Phased, Pendulum):
    @property
    def phase_size(self) -> int:
        return 2 * self.order

    @property
    def phase_angles(self) -> list[int]:
        return list(range(0, self.phase_size, 2))


class TwinnedPendulum(Twinned, PhasedPendulum):
    twin_offset = twin_offset("rad")
