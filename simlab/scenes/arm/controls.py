"""What the mouse and the keys do to the arm and to its job."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np
from pygame import FRect as Rect

from simlab.core.engine.commands import TICKS_PER_SECOND, Experiment, Snapshot, time_of
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.signals import Rows
from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr, tr_count
from simlab.files.waypoints import SUFFIXES, read_waypoints
from simlab.models.arm.design import FARTHEST
from simlab.models.arm.readings import Readings
from simlab.models.arm.system import Arm
from simlab.scenes.arm.obstacles import ObstacleTool
from simlab.scenes.arm.tool import Tool
from simlab.scenes.arm.waypoints import WaypointTool
from simlab.scenes.player import Player
from simlab.scenes.scene import Scene, once_a_frame
from simlab.ui.canvas import Point
from simlab.ui.gui import LEFT, Gesture
from simlab.ui.keys import key
from simlab.ui.widgets import Scroll

CARDS_WIDTH = 264

_LONGEST_SEEK = 300  # s: a later moment of a job is jumped to, without the history before it


@lru_cache(maxsize=1)
def _rows(arm: Arm, t: float, state: bytes) -> Rows:
    """One set of loads serves the picture, the cards and the read-outs of a frame."""
    return Rows(np.array([t]), np.frombuffer(state)[np.newaxis].copy())


class ArmControls(Scene[Arm]):
    file_suffixes = SUFFIXES
    looks = ("pinned", "shows_loads", "shows_map")

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.pinned = self.shows_loads = self.shows_map = False
        self.waypoints, self.obstacles = WaypointTool(self), ObstacleTool(self)
        self.tool: Tool | None = None  # the one in hand
        self._known = (player.simulation, self.actual.target)
        self.cards = Scroll("cards")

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

    # For the picture.

    @property
    def field(self) -> Rect:
        """The stage, but for the cards at its left. The gauge alone fits in the corner."""
        cards = self.shows_loads or self.shows_map or self.has_job or self.tool
        taken = CARDS_WIDTH - 10 if cards and self.knows_loads else 0
        return self.stage.inflate(-taken, 0).move(taken / 2, 0)

    @once_a_frame
    def now(self) -> Rows:
        return _rows(self.actual, self.t, self.state.tobytes())

    def readings(self, arm: Arm) -> Readings:
        return self.now().once(arm.readings)
