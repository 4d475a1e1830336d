"""The pendulum with friction, beside a ghost that has none."""

from dataclasses import replace
from functools import cached_property

from simlab.core.parameters import Flag
from simlab.core.signals import Signal
from simlab.core.system import Companion
from simlab.models.common import Column
from simlab.models.pendulum.system import Pendulum, dampings, links, start_angles


class DampedPendulum(Pendulum):
    name = "damped"
    title = "Damped"

    order = links(1)
    damping = dampings(0.25)
    theta0 = start_angles("75deg")
    ghost = Flag(True, label="Undamped ghost", help="Run an undamped pendulum alongside")

    @cached_property
    def companion(self) -> Companion | None:
        if not self.ghost:
            return None
        shared = {name: self.values[name] for name in Pendulum.schema if name in self.values}
        return Companion(Pendulum({**shared, "damping": 0}), lambda state: state)

    def extra_signals(self) -> dict[str, Signal]:
        if not self.companion:
            return {}
        theirs = self.companion.system.signals
        return {
            f"ghost_{name}": replace(
                theirs[name],
                label=f"Ghost {theirs[name].label}",
                compute=self._of_ghost(theirs[name]),
                hue="grey",
            )
            for name in ("theta1", "omega1")
        }

    def _of_ghost(self, signal: Signal) -> Column:
        return lambda rows: signal.compute(rows.once(self.companion_rows))
