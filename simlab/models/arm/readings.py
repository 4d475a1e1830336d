"""What can be read off the arm's states, for its signals and for drawing it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from simlab.core.mechanics.signals import Rows, Signal
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue, nth_hue
from simlab.models.arm.design import Design
from simlab.models.arm.linkage import Mask
from simlab.models.arm.loads import Loads, code, efforts
from simlab.models.arm.timing import shares_used

_AIMS = ("target", "waypoints")


class Readings:
    def __init__(self, design: Design, rows: Rows) -> None:
        self.design, self._states, at = design, rows.states, design.layout
        self.playing = rows.states[:, at.playing] != 0
        self._job_times = rows.t[self.playing]
        self._any_job = len(self._job_times) > 0
        # The integrator's rounding aside, the angles are within their limits already.
        self.angles = design.linkage.clip(rows.states[:, at.positions])
        self.speeds = rows.states[:, at.rates]

    def _or_in_job(self, following: Array, in_job: Callable[[Array], Array]) -> Array:
        if self._any_job:
            following[self.playing] = in_job(self._job_times)
        return following

    @cached_property
    def holding(self) -> Array:
        grip = self._states[:, self.design.layout.job_load]
        loaded = np.where(grip, grip > 0, self.design.loaded)
        return self._or_in_job(loaded, lambda t: self.design.job.holding(t))

    @cached_property
    def targets(self) -> Array:
        targets = self._states[:, self.design.layout.target].copy()
        return self._or_in_job(targets, lambda t: self.design.job.targets(t))

    @cached_property
    def static(self) -> Loads:
        needs = efforts(self.design.linkage, self.angles)
        return Loads(self.design.build, needs, self.design.payload * self.holding)

    @cached_property
    def accelerations(self) -> Array:
        at = self.design.layout
        parts = (at.positions, at.rates, at.command, [at.rate])
        pull = code.follow_columns(*(self._states[:, it] for it in parts))
        return self._or_in_job(pull, lambda t: self.design.job.motion(t)[2])

    @cached_property
    def dynamic(self) -> Loads:
        needs = efforts(self.design.linkage, self.angles, self.speeds, self.accelerations)
        return Loads(self.design.build, needs, self.design.payload * self.holding)

    @property
    def joints(self) -> Array:
        return self.static.efforts.joints

    @cached_property
    def used(self) -> Array:
        """The greatest share that is used of any limit of each kind: torque, speed, tipping."""
        shares = shares_used(self.dynamic, self.speeds, self.design.speed_limits)
        return np.maximum.reduceat(shares, np.arange(3) * self.design.links, axis=1)

    @cached_property
    def binding(self) -> Array:
        """The number of the kind of limit that binds, and of its joint; 0 for none."""

        def numbered(t: Array) -> Array:
            return np.array([it.numbers if it else (0, 0) for it in self.design.job.bindings(t)])

        return self._or_in_job(np.zeros((len(self.angles), 2)), numbered)

    # A hand's jerks are no design case, so the motion counts toward an alert only in a job.

    @cached_property
    def overloaded(self) -> Mask:
        return self.static.overloaded | (self._any_job and self.playing & self.dynamic.overloaded)

    @cached_property
    def tipping(self) -> Mask:
        return self.static.tipping | (self._any_job and self.playing & self.dynamic.tipping)


def signals(design: Design, readings: Callable[[Rows], Readings]) -> dict[str, Signal]:
    def signal(
        label: str,
        unit: str,
        read: Callable[[Readings], Array],
        hue: Hue = "ink",
        column: int | None = None,
        reveals: tuple[str, ...] | None = None,
    ) -> Signal:
        def compute(rows: Rows) -> Array:
            values = np.asarray(read(rows.once(readings)), dtype=float)
            return values if column is None else values[:, column]

        return Signal(label, unit, compute, hue, reveals=reveals)

    torques = {}
    for i in range(design.links):
        number, hue, name = i + 1, nth_hue(i), design.joint_name(i)
        torques[f"torque{number}"] = signal(name, "N·m", lambda it: it.static.torques, hue, i)
        torques[f"dynamic_torque{number}"] = signal(
            tr("{name}, moving", name=name), "N·m", lambda it: it.dynamic.torques, hue, i
        )
    places = {
        "x": signal(tr("Tip x"), "m", lambda it: it.joints[:, -1], "blue", 0, ("lengths",)),
        "y": signal(tr("Tip y"), "m", lambda it: it.joints[:, -1], "orange", 1, ("lengths",)),
        "target_x": signal(tr("Target x"), "m", lambda it: it.targets, "grey", 0, _AIMS),
        "target_y": signal(tr("Target y"), "m", lambda it: it.targets, "grey", 1, _AIMS),
        "holding": signal(tr("Holding"), "", lambda it: it.holding, "orange", reveals=()),
    }
    balance = {
        "cog_x": signal(tr("Centre of gravity"), "m", lambda it: it.static.cog, "yellow", 0),
        "cog_y": signal(tr("Centre of gravity y"), "m", lambda it: it.static.cog, "yellow", 1),
        "zmp": signal(tr("Zero-moment point"), "m", lambda it: it.dynamic.zmp, "violet"),
        "margin": signal(tr("Tipping margin"), "m", lambda it: it.static.margin, "green"),
        "safety": signal(tr("Safety factor"), "", lambda it: it.static.safety, "green"),
        "anchor_moment": signal(tr("Anchor moment"), "N·m", lambda it: it.dynamic.anchor_moment),
        "capacity": signal(tr("Could lift here"), "kg", lambda it: it.static.capacity(), "orange"),
        "overloaded": signal(tr("Overloaded"), "", lambda it: it.overloaded, "red", reveals=()),
        "tipping": signal(tr("Tipping"), "", lambda it: it.tipping, "red", reveals=()),
    }
    limits = {
        "torque_use": signal(tr("Torque used"), "", lambda it: it.used, "violet", 0),
        "speed_use": signal(tr("Joint speed used"), "", lambda it: it.used, "blue", 1),
        "tipping_use": signal(tr("Balance used"), "", lambda it: it.used, "orange", 2),
        "binding": signal(tr("Binding limit"), "", lambda it: it.binding, "red", 0),
        "binding_joint": signal(tr("Binding joint"), "", lambda it: it.binding, "grey", 1),
    }
    return places | torques | balance | limits
