"""The robot arm: it follows the mouse, shows its loads, and plays a job."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pygame import FRect as Rect

from simlab.core.engine.commands import TICKS_PER_SECOND, Experiment, Snapshot, time_of
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.signals import Rows
from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Parameter
from simlab.files.waypoints import SUFFIXES, read_waypoints
from simlab.models.arm.design import FARTHEST
from simlab.models.arm.readings import Readings
from simlab.models.arm.system import Arm
from simlab.scenes import pages
from simlab.scenes.about import About
from simlab.scenes.arm.machine import pit_depth
from simlab.scenes.arm.obstacles import ObstacleTool
from simlab.scenes.arm.picture import CARDS_WIDTH, Picture
from simlab.scenes.arm.tool import Tool
from simlab.scenes.arm.waypoints import WaypointTool
from simlab.scenes.arm.zones import Zones
from simlab.scenes.player import Player
from simlab.scenes.scene import Body, Plot, Readout, Scene, once_a_frame
from simlab.ui.camera import Camera
from simlab.ui.canvas import Point
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.keys import key
from simlab.ui.widgets import Scroll

_GROUND, _UNDER_PIT = 56, 22  # pixels of the stage below the ground, and below the base's pit
_ROUTE = ("links", "lengths", "pedestal", "speed", "acceleration")  # these plan a job anew
_LONG_JOB = 12  # waypoints; more take longer than a frame to judge
_LONGEST_SEEK = 300  # s: a later moment of a job is jumped to, without the history before it

# With an empty hand, and with the block in it.
_CLICKS = (
    tr("Click to grab the block, right-click to pin the target."),
    tr("Click to release the block, right-click to pin the target."),
)
_CLICKS_WHEN_PINNED = (
    tr("Click to grab the block, right-click to free the target."),
    tr("Click to release the block, right-click to free the target."),
)


@lru_cache(maxsize=1)
def _rows(arm: Arm, t: float, state: bytes) -> Rows:
    """One set of loads serves the picture, the cards and the read-outs of a frame."""
    return Rows(np.array([t]), np.frombuffer(state)[np.newaxis].copy())


class ArmScene(Scene[Arm]):
    opens_with_panels = False
    least_stage_height = 400
    angles_from_above = True
    file_suffixes = SUFFIXES
    looks = ("pinned", "shows_loads", "shows_map")

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.pinned = self.shows_loads = self.shows_map = False
        self.waypoints, self.obstacles = WaypointTool(self), ObstacleTool(self)
        self.tool: Tool | None = None  # the one in hand
        self._zones: Zones | None = None
        self._known = (player.simulation, self.actual.target)
        self.cards = Scroll("cards")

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
        kind = "dynamic_torque" if self.in_job else "torque"
        torques = tuple(f"{kind}{i + 1}" for i in range(self.system.links))
        balance = ("cog_x", "zmp") if self.in_job else ("cog_x",)
        seconds = min(math.ceil(self.actual.job.duration + 1), 20) if self.in_job else 20
        base = Plot(tr("Balance"), balance, seconds=seconds)
        if self.actual.bolted:
            base = Plot(tr("Anchor moment"), ("anchor_moment",), seconds=seconds)
        return Plot(tr("Torque"), torques, seconds=seconds), base

    def readouts(self) -> Sequence[Readout | None]:
        now, signals = self._now(), self.system.signals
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

    @property
    def in_job(self) -> bool:
        return self.system.playing(self.player.simulation.state)

    @property
    def toppled(self) -> bool:
        return self.actual.toppled(self.player.simulation.state)

    @property
    def has_job(self) -> bool:
        return bool(self.actual.waypoints)

    @property
    def knows_loads(self) -> bool:
        """What the arm could lift needs all that any load does."""
        return "capacity" in self.system.signals

    @property
    def offers_guard(self) -> bool:
        return "guard" not in self.player.setup.hidden

    @property
    def judges_job(self) -> bool:
        return self.has_job and self.knows_loads

    @property
    def is_fastest(self) -> bool:
        return known(lambda: self.system.timing == "fastest", False)

    @property
    def places_waypoints(self) -> bool:
        return self.tool is self.waypoints

    @property
    def draws_obstacles(self) -> bool:
        return self.tool is self.obstacles

    # The hand.

    def hover(self, point: Point) -> None:
        """A target that was typed, or picked on a map, is pinned rather than swept away."""
        (simulation, target), self._known = (
            self._known,
            (self.player.simulation, self.actual.target),
        )
        self.pinned |= simulation is self.player.simulation and target != self.actual.target
        locked = "target" in self.player.setup.fixed
        if not (self.pinned or locked or self.tool or self.in_job):
            self._aim(point)

    def _aim(self, point: Point) -> None:
        self.player.setup.check_free({"target": None})
        x, y = (min(max(it, -FARTHEST), FARTHEST) for it in self.camera.world(point))
        self.player.act("aim", x, y)

    def press(self, point: Point, button: int) -> Gesture | None:
        if self.tool:
            return self.tool.press(point, button)
        if button == LEFT:
            self.grab()
        elif self.in_job:
            self.pinned, self.player.playing = False, True
            self._aim(point)
        else:
            self._aim(point)
            self.pin()
        return Gesture()

    @key("b", tr("Grab or release the block"))
    def grab(self) -> None:
        if self.in_job:
            self.say(tr("The job has the block. Right-click to take the arm over."))
        else:
            self.player.set({"loaded": not self.system.loaded})

    @key("t", tr("Pin the target"), state="pinned")
    def pin(self) -> None:
        """A pinned target is the parameter, so that it is saved and judged."""
        if not self.pinned:
            self.player.set({"target": self.readings(self.system).targets[0]})
        self.pinned, self._known = not self.pinned, (self.player.simulation, self.actual.target)

    @key("h", tr("Stand it up"), when="toppled")
    def stand_up(self) -> None:
        self.player.act("stand_up")
        if self.toppled:
            self.say(tr("It tips in every pose. Release the block, or lighten the load."))
        else:
            self.player.playing = True

    @key("l", tr("Loads"), state="shows_loads", when="knows_loads")
    def toggle_loads(self) -> None:
        self.shows_loads = not self.shows_loads

    @key("m", tr("Safe workspace"), state="shows_map", when="knows_loads")
    def toggle_map(self) -> None:
        self.shows_map = not self.shows_map

    @key("s", tr("Stop at the safe edge"), state="system.guard", when="offers_guard")
    def toggle_guard(self) -> None:
        self.player.set({"guard": not self.system.guard})

    # Jobs.

    @key("w", tr("Place waypoints"), state="places_waypoints")
    def toggle_waypoints(self) -> None:
        self._toggle(self.waypoints)

    @key("a", tr("Add obstacles"), state="draws_obstacles")
    def toggle_obstacles(self) -> None:
        self._toggle(self.obstacles)

    def _toggle(self, tool: Tool) -> None:
        if self.tool is tool:
            self.put_tool_down()
        else:
            self.player.setup.check_free({tool.parameter: None})
            self.tool = tool

    @key("esc", tr("Put the tool down"), when="tool")
    def put_tool_down(self) -> None:
        self.tool, self.player.playing = None, True

    @key("j", tr("Play the job"), when="has_job")
    def play_job(self) -> None:
        self.player.restart()
        self.put_tool_down()

    @key("q", tr("Fastest cycle"), state="is_fastest", when="judges_job")
    def toggle_fastest(self) -> None:
        self.player.set({"timing": "smooth" if self.is_fastest else "fastest"})

    @key("n", tr("Go to the first violation"), when="judges_job")
    def first_violation(self) -> None:
        if (t := self.system.trial.first_violation) is None:
            self.say(tr("There is no violation: the arm can do this job."))
        else:
            self._show_job_at(math.ceil(t * TICKS_PER_SECOND))

    @key("u", tr("Go to the worst pose"), when="judges_job")
    def worst_pose(self) -> None:
        tick = math.floor(self.system.trial.worst_time * TICKS_PER_SECOND)
        # It may be the very moment of a grab or a release: show the side with the block.
        before, after = self.system.job.holding(np.array([time_of(tick), time_of(tick + 1)]))
        self._show_job_at(tick + int(after and not before))

    @key("d", tr("Verdict…"), when="knows_loads")
    def open_verdict(self) -> None:
        self.explore("verdict")

    @key("shift+delete", tr("Clear the job"), when="has_job")
    def clear_job(self) -> None:
        self.player.set({"waypoints": ()})
        self.player.playing = True

    def _show_job_at(self, tick: int) -> None:
        self.player.restart()
        if time_of(tick) > _LONGEST_SEEK:
            snapshot = Snapshot(tick, tuple(self.actual.state_in_job(time_of(tick)).tolist()))
            self.player.simulation = Simulation(Experiment(self.actual, (), snapshot))
        self.player.seek(tick)

    def show_moment(self, t: float) -> None:
        if self.in_job and t <= _LONGEST_SEEK and self.player.simulation.history.first == 0:
            self.player.seek(round(t * TICKS_PER_SECOND))
        else:
            self._show_job_at(round(t * TICKS_PER_SECOND))

    def open_file(self, path: Path) -> None:
        self.player.set({"waypoints": read_waypoints(path)})
        self.put_tool_down()
        faults = known(lambda: [it.text for it in self.system.job.problems[:3]], ())
        count = len(self.system.waypoints)
        self.say(
            joined([tr_count("Read {count} waypoint.", "Read {count} waypoints.", count), *faults])
        )

    # The picture.

    @property
    def field(self) -> Rect:
        """The stage, but for the cards at its left. The gauge alone fits in the corner."""
        cards = self.shows_loads or self.shows_map or self.has_job or self.tool
        taken = CARDS_WIDTH - 10 if cards and self.knows_loads else 0
        return self.stage.inflate(-taken, 0).move(taken / 2, 0)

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

    @once_a_frame
    def _now(self) -> Rows:
        return _rows(self.actual, self.t, self.state.tobytes())

    def readings(self, arm: Arm) -> Readings:
        return self._now().once(arm.readings)

    def bodies(self) -> Sequence[Body]:
        """The joints have no mass of their own, so the one net force is that on the block."""
        arm, now = self.actual, self.readings(self.actual)
        motion = (now.angles, now.speeds, now.accelerations)
        angles, rates, turning = (-it[0].cumsum() for it in motion)
        if self.toppled:
            return [Body((x, y)) for x, y in arm.places(self._now())[0].tolist()]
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
