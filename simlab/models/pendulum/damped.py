"""The pendulum with friction and an optional drive, beside a ghost that has no friction.

For one link:  m l² θ̈ + c θ̇ + m g l sin θ = drive · sin(2π · drive_frequency · t)
"""

import math
from dataclasses import replace
from functools import cached_property

from simlab.core.mechanics.signals import Signal
from simlab.core.mechanics.system import Companion
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Flag, Number, Values
from simlab.models.pendulum import chain
from simlab.models.pendulum.system import dampings, links, start_angles
from simlab.models.pendulum.twinned import PhasedPendulum


class DampedPendulum(PhasedPendulum):
    name = "damped"
    title = tr("Damped")

    order = links(1)
    damping = replace(dampings(0.25), span=(0, 10))  # critical damping is within the slider's reach
    theta0 = start_angles("75deg")
    ghost = Flag(True, label=tr("Undamped ghost"), help=tr("Run an undamped pendulum alongside"))
    drive = Number(
        0,
        "N·m",
        (0, 1e6),
        span=(0, 20),
        group=tr("Drive"),
        label=tr("Torque"),
        help=tr("Amplitude of a sinusoidal torque on the first link"),
    )
    drive_frequency = Number(
        0.5,
        "Hz",
        (1e-4, 1e3),
        span=(0.05, 5),
        log=True,
        group=tr("Drive"),
        label=tr("Frequency"),
        help=tr("Frequency of the drive"),
    )

    @cached_property
    def constants(self) -> Array:
        rate = math.tau * self.drive_frequency
        return chain.constants(self.length, self.mass, self.damping, self.g, self.drive, rate)

    @cached_property
    def companion(self) -> Companion | None:
        if not self.ghost:
            return None
        return Companion(self.replace({"damping": 0, "ghost": False}), lambda state: state)

    def diagnose(self, t: float, state: Array) -> str:
        return tr(
            "a link moves too fast, or is damped too hard, to follow. "
            "Lower the damping or the drive, or make the masses and lengths more alike."
        )

    def to_free_link(self) -> Values:
        """The changes, if any, that leave one link with no drive."""
        wanted = {"order": 1, "drive": 0}
        return {name: value for name, value in wanted.items() if self.values[name] != value}

    def left_out(self) -> tuple[str, ...]:
        """What a study of one free link must say about the rest of this pendulum."""
        notes = {
            "This is the first link alone.": self.order > 1,
            "The drive is left off.": self.drive > 0,
        }
        return tuple(note for note, applies in notes.items() if applies)

    def extra_signals(self) -> dict[str, Signal]:
        return self.companion_signals("ghost", "grey")
