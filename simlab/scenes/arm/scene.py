"""The robot arm: it follows the mouse, shows its loads, and plays a job."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Parameter
from simlab.scenes import pages
from simlab.scenes.about import About
from simlab.scenes.arm.controls import ArmControls
from simlab.scenes.arm.machine import pit_depth
from simlab.scenes.arm.picture import Picture
from simlab.scenes.arm.zones import Zones
from simlab.scenes.scene import Body, Plot, Readout
from simlab.ui.camera import Camera
from simlab.ui.gui import Gui

_GROUND, _UNDER_PIT = 56, 22  # pixels of the stage below the ground, and below the base's pit
_ROUTE = ("links", "lengths", "pedestal", "speed", "acceleration")  # these plan a job anew
_LONG_JOB = 12  # waypoints; more take longer than a frame to judge

# With an empty hand, and with the block in it.
_CLICKS = (
    tr("Click to grab the block, right-click to pin the target."),
    tr("Click to release the block, right-click to pin the target."),
)
_CLICKS_WHEN_PINNED = (
    tr("Click to grab the block, right-click to free the target."),
    tr("Click to release the block, right-click to free the target."),
)


@cache
def _plots(links: int, bolted: bool, job_seconds: int | None) -> tuple[Plot, Plot]:
    kind, seconds = "dynamic_torque" if job_seconds else "torque", job_seconds or 20
    torques = tuple(f"{kind}{i + 1}" for i in range(links))
    base = Plot(tr("Balance"), ("cog_x", "zmp") if job_seconds else ("cog_x",), seconds=seconds)
    if bolted:
        base = Plot(tr("Anchor moment"), ("anchor_moment",), seconds=seconds)
    return Plot(tr("Torque"), torques, seconds=seconds), base


class ArmScene(ArmControls):
    opens_with_panels = False
    least_stage_height = 400
    angles_from_above = True
    _zones: Zones | None = None

    @property
    def hint(self) -> str:
        if self.tool:
            return self.tool.hint
        if self.toppled:
            return tr("It has toppled. H stands it up again.")
        if self.in_job:
            return tr("W edits the job and J plays it again. Right-click to take the arm over.")
        if self.pinned:
            target, click = tr("The target is pinned."), _CLICKS_WHEN_PINNED
        else:
            target, click = tr("Move the mouse."), _CLICKS
        return joined([target, click[self.system.loaded]])

    def about(self) -> About:
        return pages.arm(self._begin_trial)

    def _begin_trial(self) -> None:
        self.tool, self.pinned = None, not self.has_job

    @property
    def plots(self) -> Sequence[Plot]:
        job = min(math.ceil(self.actual.job.duration + 1), 20) if self.in_job else None
        return _plots(self.system.links, self.actual.bolted, job)

    def readouts(self) -> Sequence[Readout | None]:
        now, signals = self.now(), self.system.signals
        base = "anchor_moment" if self.actual.bolted else "margin"
        shown = (signals[it] for it in ("x", "y", base, "capacity") if it in signals)
        return [
            Readout(it.label, format_quantity(round(it.compute(now)[0], 6), it.unit, 3), it.hue)
            for it in shown
        ]

    def shows(self, parameter: Parameter[Any]) -> bool:
        if parameter.name == "guard":  # it is among the controls
            return False
        return not (self.in_job and parameter.name in ("loaded", "target"))

    def is_slow(self, parameter: Parameter[Any]) -> bool:
        replans = parameter.name in _ROUTE or self.actual.timing == "fastest"
        return len(self.actual.waypoints) > (0 if replans else _LONG_JOB)

    def fit(self) -> Camera:
        """The default arm in a 1200×800 window has 50 px to the metre, and stands at (600, 700)."""
        stage, arm = self.field, self.actual
        reach = arm.linkage.reach
        half, top = max(reach, arm.base_width / 2), reach
        for left, bottom, width, height in arm.obstacles:  # a long one need not show whole
            half = max(half, min(max(-left, left + width), 1.5 * reach))
            top = max(top, min(bottom + height, 1.5 * reach))
        across = (stage.width / 2 - 30) / half
        up = (stage.height - _GROUND - min(0.12 * stage.height, 90)) / (top + arm.pedestal)
        scale = max(min(across, up), 1e-9)
        below = max(_GROUND, pit_depth(arm, scale) + _UNDER_PIT) + arm.pedestal * scale
        return Camera((stage.centerx, stage.bottom - below), scale)

    def bodies(self) -> Sequence[Body]:
        """The joints have no mass of their own, so the one net force is that on the block."""
        arm, now = self.actual, self.readings(self.actual)
        motion = (now.angles, now.speeds, now.accelerations)
        angles, rates, turning = (-it[0].cumsum() for it in motion)
        if self.toppled:
            return [Body((x, y)) for x, y in arm.places(self.now())[0].tolist()]
        block = known(lambda: self.system.payload * self.readings(self.system).holding[0], 0)
        rods = 1j * arm.linkage.lengths * np.exp(1j * angles)
        steps = [rods, 1j * rates * rods, (1j * turning - rates**2) * rods]  # each is x + iy
        joints = np.pad(steps, ((0, 0), (1, 0))).cumsum(axis=1)
        joints[2] *= [0] * arm.links + [block]
        return [Body(*((it.real, it.imag) for it in joint)) for joint in joints.T.tolist()]

    def arrow_scales(self) -> tuple[float, float]:
        return 0.5, 1 / (self.actual.payload or 1)

    def _present_zones(self, gui: Gui) -> Zones | None:
        if not (self.shows_map and self.knows_loads):
            return None
        sliding = bool(gui.dragged) and not self.tool
        if not (self._zones and self._zones.fits(self.system, sliding)):
            self._zones = Zones(self.system, sliding)
        return self._zones

    def draw(self, gui: Gui) -> None:
        Picture(self, gui, self._present_zones(gui)).draw()
