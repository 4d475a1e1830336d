"""The n-link pendulum, with its twin and its normal modes."""

from collections.abc import Sequence
from typing import Any

from simlab.core.mechanics.oscillations import small_oscillations
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Parameter
from simlab.models.pendulum.system import Pendulum
from simlab.scenes import pages
from simlab.scenes.about import About
from simlab.scenes.chain import ChainScene
from simlab.scenes.hand import TWIN_HINT, TwinnedScene
from simlab.scenes.scene import Plot, Readout
from simlab.studies.modes import AMPLITUDE
from simlab.ui.keys import key


class PendulumScene(TwinnedScene[Pendulum], ChainScene[Pendulum]):
    companion_hue = "red"
    advanced = (*ChainScene.advanced, "next_mode")

    def about(self) -> About:
        return pages.PENDULUM

    @property
    def invitation(self) -> str:
        if self.system.twin:
            return TWIN_HINT
        return tr("Drag a bob, then drop it or throw it. ↑ and ↓ add and remove links.")

    @property
    def plots(self) -> Sequence[Plot]:
        if self.system.twin:
            return (
                Plot(tr("Angle"), ("twin_theta1", "theta1"), seconds=20),
                Plot(tr("Distance to the twin"), ("distance",), log=True, seconds=20),
            )
        return (
            Plot(tr("Angle"), ("theta1", "theta2", "theta3")),
            Plot(tr("Energy"), ("kinetic", "potential", "energy")),
        )

    def readouts(self) -> Sequence[Readout | None]:
        """A chain's wide swings never repeat, so it has the period of its slowest small one."""
        period = self.measured_period() if self.system.order == 1 else self._small_period()
        found = [*map(self.readout, ("kinetic", "potential", "energy")), period]
        return [*found, self.error_readout("distance", 3)] if self.system.twin else found

    def expert_readouts(self) -> Sequence[Readout | None]:
        other = self._small_period() if self.system.order == 1 else self.measured_period()
        return [other, *super().expert_readouts()]

    def _small_period(self) -> Readout | None:
        def period() -> float:
            return small_oscillations(self.system).period

        return Readout.number("small_period", tr("Small-swing period"), period, "s", 5)

    def shows(self, parameter: Parameter[Any]) -> bool:
        """The twin has its own switch among the controls."""
        return {"twin": False, "twin_offset": self.system.twin}.get(
            parameter.name, super().shows(parameter)
        )

    @key("m", tr("Start in the next mode"))
    def next_mode(self) -> None:
        system = self.system
        theory, now = small_oscillations(system), system.starting_at(self.actual.start_phase)
        starts = [
            system.starting_at(theory.phase_in(i + 1, AMPLITUDE)) for i in range(system.order)
        ]
        present = starts.index(now) + 1 if now in starts else 0
        mode = present % system.order + 1
        self.player.set(starts[mode - 1])
        self.player.playing = True
        frequency = format_quantity(theory.frequencies[mode - 1], "Hz")
        self.say(
            tr(
                "Mode {mode} of {order}: {frequency}",
                mode=mode,
                order=system.order,
                frequency=frequency,
            )
        )
