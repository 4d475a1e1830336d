"""The robot arm: it follows the mouse, shows its loads, and plays a job."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from pygame import FRect as Rect

from simlab.core.engine.commands import TICKS_PER_SECOND, Experiment, Snapshot, time_of
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.signals import Rows
from simlab.core.values.hidden import known, optional
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Parameter
from simlab.files.waypoints import SUFFIXES, read_waypoints
from simlab.models.arm.design import FARTHEST
from simlab.models.arm.loads import Loads
from simlab.models.arm.readings import Readings
from simlab.models.arm.system import Arm
from simlab.scenes import pages
from simlab.scenes.about import About
from simlab.scenes.arm.binding import draw_binding_card, hue_of
from simlab.scenes.arm.cards import draw_gauge, draw_loads
from simlab.scenes.arm.figure import Figure
from simlab.scenes.arm.machine import Machine, pit_depth
from simlab.scenes.arm.obstacles import ObstacleTool
from simlab.scenes.arm.tool import Tool
from simlab.scenes.arm.waypoints import Button, WaypointTool, draw_job_card
from simlab.scenes.arm.zones import Zones
from simlab.scenes.drawing import draw_banner, draw_grid, draw_scale_bar
from simlab.scenes.player import Player
from simlab.scenes.scene import Body, Plot, Readout, Scene, once_a_frame
from simlab.ui.camera import Camera
from simlab.ui.canvas import Point
from simlab.ui.gui import LEFT, TURNS, Gesture, Gui
from simlab.ui.keys import key, shown_key
from simlab.ui.widgets import Column, Scroll

_GROUND, _UNDER_PIT = 56, 22  # pixels of the stage below the ground, and below the base's pit
_CLOSING = 0.12  # s that the jaws take
_CARDS_WIDTH = 264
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
        self._cards = Scroll("cards")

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
            self.player.set({"target": self._readings(self.system).targets[0]})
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

    def _show_moment(self, t: float) -> None:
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

    def _job_buttons(self) -> list[Button]:
        tools = [
            Button(
                "edit",
                tr("Waypoints"),
                self.toggle_waypoints,
                tr("Place waypoints with the mouse (W)"),
                self.places_waypoints,
            ),
            Button(
                "obstacles",
                tr("Obstacles"),
                self.toggle_obstacles,
                tr("Draw walls, shelves and conveyors (A)"),
                self.draws_obstacles,
            ),
        ]
        if not self.has_job:
            return tools
        return [
            *tools,
            Button("play", tr("▶ Play"), self.play_job, tr("Play the job from its start (J)")),
            Button(
                "fastest",
                tr("Fastest cycle"),
                self.toggle_fastest,
                tr("Take the least time that torque, joint speed and tipping allow (Q)"),
                self.is_fastest,
            ),
            Button(
                "violation",
                tr("First violation"),
                self.first_violation,
                tr("Pause where it first fails (N)"),
            ),
            Button(
                "worst",
                tr("Worst pose"),
                self.worst_pose,
                tr("Pause where the load is greatest (U)"),
            ),
            Button(
                "verdict",
                tr("Verdict…"),
                self.open_verdict,
                tr("The whole verdict, with remedies, to export (D)"),
            ),
            Button(
                "clear",
                tr("Clear"),
                self.clear_job,
                tr("Remove every waypoint ({key})", key=shown_key("shift+delete")),
            ),
        ]

    # The picture.

    @property
    def _field(self) -> Rect:
        """The stage, but for the cards at its left. The gauge alone fits in the corner."""
        cards = self.shows_loads or self.shows_map or self.has_job or self.tool
        taken = _CARDS_WIDTH - 10 if cards and self.knows_loads else 0
        return self.stage.inflate(-taken, 0).move(taken / 2, 0)

    def fit(self) -> Camera:
        """The default arm in a 1200×800 window has 50 px to the metre, and stands at (600, 700)."""
        stage, arm = self._field, self.actual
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

    def _readings(self, arm: Arm) -> Readings:
        return self._now().once(arm.readings)

    def bodies(self) -> Sequence[Body]:
        """The joints have no mass of their own, so the one net force is that on the block."""
        arm, now = self.actual, self._readings(self.actual)
        motion = (now.angles, now.speeds, now.accelerations)
        angles, rates, turning = (-it[0].cumsum() for it in motion)
        if self.toppled:
            return [Body((x, y)) for x, y in arm.places(self._now())[0].tolist()]
        block = known(lambda: self.system.payload * self._readings(self.system).holding[0], 0)
        rods = 1j * arm.linkage.lengths * np.exp(1j * angles)
        steps = [rods, 1j * rates * rods, (1j * turning - rates**2) * rods]  # each is x + iy
        joints = np.pad(steps, ((0, 0), (1, 0))).cumsum(axis=1)
        joints[2] *= [0] * arm.links + [block]
        return [Body(*((it.real, it.imag) for it in joint)) for joint in joints.T.tolist()]

    def arrow_scales(self) -> tuple[float, float]:
        return 0.5, 1 / (self.actual.payload or 1)

    def draw(self, gui: Gui) -> None:
        canvas, camera, stage, arm = gui.canvas, self.camera, self.stage, self.actual
        now, zones = self._readings(arm), self._present_zones(gui)
        alerts = self._alerts(now, struck := self._struck())
        machine = Machine(canvas, camera, arm, arm.tilt(self.state), bool(alerts))
        figure = Figure(machine, camera, self.system, now.joints[0])
        upright = not self.toppled

        def draw_cell() -> None:
            if zones:
                zones.draw_map(canvas, camera, stage)
            draw_grid(canvas, stage, camera)
            draw_scale_bar(canvas, stage, camera)
            figure.floor(stage)
            self.obstacles.draw(canvas, struck, self.draws_obstacles)
            with optional():
                self.waypoints.draw_path(canvas)
            if upright:
                figure.base()

        edits = (self.tool, self.obstacles.dragged)
        shows = (arm, self.system, camera, zones, struck, edits, upright, bool(alerts))
        gui.still("cell", stage, shows, draw_cell)
        if not upright:
            figure.base()
        self._draw_arm(figure, now, bool(alerts))
        if self.tool and (pointer := gui.pointer_in("stage")):
            self.tool.draw_pointer(canvas, pointer)
        headline = self._field.move(0, 28 * (self._field.width < 600))  # clear of the scale bar
        for row, text in enumerate(alerts):
            draw_banner(canvas, headline, text, row)
        with optional():
            draw_cards = partial(self._draw_cards, gui, self._readings(self.system), zones)
            gui.in_turn("cards", stage, 2, TURNS, (self, self.system, alerts), draw_cards)

    def _struck(self) -> list[int]:
        """The obstacles that a link is in. A toppled arm only leans on them."""
        if self.toppled or not self.actual.obstacles:
            return []
        hits = self.actual.cell.hits(self._readings(self.actual).joints[0])
        return np.flatnonzero(hits.any(axis=0)).tolist()

    def _alerts(self, now: Readings, struck: list[int]) -> list[str]:
        if self.toppled:
            return [tr("TOPPLED: press H to stand it up")]
        raised = (
            (tr("OVERLOAD / SURCHARGE"), now.overloaded[0]),
            (tr("TIPPING / BASCULEMENT"), now.tipping[0]),
        )
        collisions = [tr("COLLISION with obstacle {number}", number=it + 1) for it in struck[:1]]
        return [*(text for text, on in raised if on), *collisions]

    def _present_zones(self, gui: Gui) -> Zones | None:
        if not (self.shows_map and self.knows_loads):
            return None
        sliding = bool(gui.dragged) and not self.tool
        if not (self._zones and self._zones.fits(self.system, sliding)):
            self._zones = Zones(self.system, sliding)
        return self._zones

    def _draw_cards(self, gui: Gui, now: Readings, zones: Zones | None) -> None:
        canvas, arm = gui.canvas, self.system
        room = Rect(self.stage.topleft, (_CARDS_WIDTH, self.stage.height - 28))
        # The gauge alone takes no region, so that the arm follows the mouse over it.
        alone = nullcontext(Column(room.left + 12, room.top, room.width))
        with alone if self._field == self.stage else self._cards.area(gui, room, 12) as column:
            column.take(12)
            if self.knows_loads and (self.has_job or self.tool):
                draw_job_card(gui, column, arm, () if self.is_filmed else self._job_buttons())
                if self.has_job and self.is_fastest:
                    t = self.t if self.in_job else None
                    draw_binding_card(gui, column, arm.trial, t, self._show_moment)
            if self.toppled:  # the loads are those of a standing arm
                return
            if self.knows_loads and self.shows_loads:
                draw_loads(canvas, column, now)
            else:
                moving = now.dynamic.torques[0, 0] if self.in_job else 0.0
                torque = max(now.static.torques[0, 0], moving, key=abs)
                draw_gauge(canvas, column, torque, arm.torque_limit[0] / arm.safety_factor)
            if zones:
                zones.draw_card(gui, column)

    def _grip(self, holding: bool) -> float:
        """How far the jaws have closed: the share of the last moments with the block in hand."""
        if not self.player.playing:
            return float(holding)
        held = self.player.recent("holding", _CLOSING)
        return np.count_nonzero(held > 0) / len(held)

    def _draw_arm(self, figure: Figure, now: Readings, alarmed: bool) -> None:
        with optional():
            figure.limits(now.angles[0])
        if not (self.in_job or self.tool or self.toppled):
            figure.target(tuple(now.targets[0]), self.pinned)
        held = self.actual.block_in_hand(self.t, self.state)
        figure.blocks(self.actual.blocks(self.t, self.state))
        figure.links(self._grip(held is not None), held)
        with optional():
            self.waypoints.draw_waypoints(figure.canvas, self.places_waypoints)
        with optional():
            theory = self._readings(self.system)
            figure.centre_of_gravity(theory.static.cog[0], "red" if alarmed else "yellow")
            if (self.shows_loads or self.in_job) and not (self.system.bolted or self.toppled):
                figure.zero_moment_point(theory.dynamic.zmp[0], self.stage)
        if self.toppled:
            return
        if alarmed:
            self._draw_causes(figure, now)
        elif self.in_job and self.knows_loads and self.is_fastest:
            self._draw_binding(figure, now)

    def _draw_binding(self, figure: Figure, now: Readings) -> None:
        if limit := known(lambda: self.system.job.binding(self.t)):
            text = tr("Limit: {limit}", limit=limit.label)
            if limit.joint is None:
                side = _weaker_edge(now.dynamic)
                figure.mark_edge(side, hue_of(limit), text)
            else:
                figure.mark_joint(limit.joint, text, hue_of(limit))

    def _draw_causes(self, figure: Figure, now: Readings) -> None:
        """Which joint is overloaded, and which edge it tips over. Anyone could see as much."""
        arm, cases = self.actual, (now.static, now.dynamic) if self.in_job else (now.static,)
        if now.overloaded[0]:
            torques = np.abs([it.torques[0] for it in cases]).max(axis=0)
            shares = torques * arm.safety_factor / arm.torque_limit
            for joint in np.flatnonzero(shares > 1).tolist():
                text = arm.joint_name(joint)
                if self.knows_loads and "torque_limit" not in self.player.setup.hidden:
                    percent = math.ceil(100 * shares[joint])
                    text = tr("{joint}: {percent} %", joint=text, percent=percent)
                figure.mark_joint(joint, text, "yellow")
        if now.tipping[0]:
            worst = min(cases, key=lambda it: it.righting(it.build).min())
            text = ""
            if self.knows_loads and worst.safety[0] >= 1:  # it stands, but with too little to spare
                safety = math.floor(100 * worst.safety[0]) / 100
                text = tr("Safety factor of only {safety:g}", safety=safety)
            figure.mark_edge(_weaker_edge(worst), "yellow", text)


def _weaker_edge(loads: Loads) -> int:
    return 1 if loads.righting(loads.build)[0].argmin() == 0 else -1
