"""The pendulum with friction and an optional drive, beside a ghost that has no friction.

For one link:  m l² θ̈ + c θ̇ + drag θ̇ |θ̇| + friction sign θ̇ + m g l sin θ = drive sin 2πft
"""

import math
from dataclasses import replace
from functools import cached_property

from simlab.core.mechanics.description import Drive, Effect
from simlab.core.mechanics.oscillations import quality, small_oscillations
from simlab.core.mechanics.signals import Signal, stored
from simlab.core.mechanics.system import Companion
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Flag, Number, Values
from simlab.models.pendulum.system import Chain, dampings, links, start_angles

_GENTLE = math.radians(25)  # the peak that a moderate drive aims at


class DampedPendulum(Chain):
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
    def effects(self) -> set[Effect]:
        return super().effects | ({Effect.DRIVE} if self.drive else set())

    @cached_property
    def periodic_drive(self) -> Drive:
        return Drive(self.drive_frequency, "drive", "drive_frequency")

    @property
    def _drive(self) -> tuple[float, float]:
        return self.drive * self.has(Effect.DRIVE), math.tau * self.drive_frequency

    @property
    def moderate_drive(self) -> float:
        """That of its own drive or, if it has none, one that gives a moderate peak."""
        if self.drive:
            return self.drive
        stiffness = self.g * self.length[0] * sum(self.mass)
        gain = min(max(quality(small_oscillations(self).damping_ratio), 1), 50)
        # What makes up for drag and dry friction over a cycle of that swing.
        speed = _GENTLE * small_oscillations(self).rate
        losses = (8 / 3 * sum(self.drag) * speed**2 + 4 * sum(self.friction)) / math.pi
        torque = float(f"{_GENTLE * stiffness / gain + losses:.2g}") or 1.0
        return min(torque, DampedPendulum.drive.limits[1])

    def driven_at(self, frequency: float) -> Values:
        return {"drive": self.moderate_drive, "drive_frequency": frequency, "ghost": False}

    def make_companion(self) -> Companion | None:
        if not self.ghost:
            return None
        ghost = self.replace({"damping": 0, "drag": 0, "friction": 0, "ghost": False})
        return Companion(ghost, lambda state: state)

    def next_update(self, t: float, state: Array) -> float:
        """A stuck link takes long steps, which must not pass over a peak of the drive."""
        if not (self.is_rough and self._drive[0]):
            return math.inf
        half = 0.5 / self.drive_frequency
        peak = (math.floor(t / half + 0.5) + 0.5) * half
        return peak if peak > t else peak + half

    def diagnose(self, t: float, state: Array) -> str:
        return tr(
            "a link moves too fast, or is damped too hard, to follow. "
            "Lower the damping or the drive, or make the masses and lengths more alike."
        )

    def outputs(self) -> dict[str, Signal]:
        found = super().outputs()
        for index, it in enumerate(self.variables[:2] if self.companion else ()):
            label = tr("Ghost {signal}", signal=it.label)
            own = Signal(label, it.unit, stored(index), "grey", it.wraps)
            found[f"ghost_{it.name}"] = self.companion_signal(own)
        return found
