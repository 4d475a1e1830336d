"""One frame of the arm's stage: its cell, the machine, the alerts and the cards."""

import math
from contextlib import nullcontext

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.hidden import known, optional
from simlab.core.values.messages import tr
from simlab.models.arm.loads import Loads
from simlab.scenes.arm.binding import draw_binding_card, hue_of
from simlab.scenes.arm.cards import draw_gauge, draw_loads
from simlab.scenes.arm.controls import CARDS_WIDTH, ArmControls
from simlab.scenes.arm.figure import Figure
from simlab.scenes.arm.machine import Machine
from simlab.scenes.arm.waypoints import Button, draw_job_card
from simlab.scenes.arm.zones import Zones
from simlab.scenes.drawing import draw_banner, draw_grid, draw_scale_bar
from simlab.ui.gui import TURNS, Gui
from simlab.ui.keys import shown_key
from simlab.ui.widgets import Column

_CLOSING = 0.12  # s that the jaws take


class Picture:
    """`now` is read off the actual arm. Numbers come from the arm that a student sees."""

    def __init__(self, scene: ArmControls, gui: Gui, zones: Zones | None) -> None:
        self.scene, self.gui, self.zones = scene, gui, zones
        self.now = scene.readings(arm := scene.actual)
        self.struck = self._struck()
        self.alerts = self._alerts()
        machine = Machine(gui.canvas, scene.camera, arm, arm.tilt(scene.state), bool(self.alerts))
        self.figure = Figure(machine, scene.camera, scene.system, self.now.joints[0])

    def draw(self) -> None:
        scene, gui, alerts = self.scene, self.gui, self.alerts
        machine = (scene.actual, scene.system, scene.toppled, bool(alerts))
        cell = (scene.camera, self.zones, self.struck, scene.tool, scene.obstacles.dragged)
        gui.still("cell", scene.stage, (machine, cell), self._draw_cell)
        if scene.toppled:
            self.figure.base()
        self._draw_arm()
        if scene.tool and (pointer := gui.pointer_in("stage")):
            scene.tool.draw_pointer(gui.canvas, pointer)
        for row, text in enumerate(alerts):
            headline = scene.field.move(0, 28 * (scene.field.width < 600))  # clear of the scale bar
            draw_banner(gui.canvas, headline, text, row)
        with optional():
            shows = (scene, scene.system, alerts)
            gui.in_turn("cards", scene.stage, 2, TURNS, shows, self._draw_cards)

    def _struck(self) -> list[int]:
        """The obstacles that a link is in. A toppled arm only leans on them."""
        arm = self.scene.actual
        if self.scene.toppled or not arm.obstacles:
            return []
        return np.flatnonzero(arm.cell.hits(self.now.joints[0]).any(axis=0)).tolist()

    def _alerts(self) -> list[str]:
        if self.scene.toppled:
            return [tr("TOPPLED: press H to stand it up")]
        raised = (
            (tr("OVERLOAD / SURCHARGE"), self.now.overloaded[0]),
            (tr("TIPPING / BASCULEMENT"), self.now.tipping[0]),
        )
        hits = [tr("COLLISION with obstacle {number}", number=it + 1) for it in self.struck[:1]]
        return [*(text for text, on in raised if on), *hits]

    def _draw_cell(self) -> None:
        scene, canvas = self.scene, self.gui.canvas
        if self.zones:
            self.zones.draw_map(canvas, scene.camera, scene.stage)
        draw_grid(canvas, scene.stage, scene.camera)
        draw_scale_bar(canvas, scene.stage, scene.camera)
        self.figure.floor(scene.stage)
        scene.obstacles.draw(canvas, self.struck, scene.draws_obstacles)
        with optional():
            scene.waypoints.draw_path(canvas)
        if not scene.toppled:
            self.figure.base()

    def _draw_cards(self) -> None:
        scene, gui, canvas, arm = self.scene, self.gui, self.gui.canvas, self.scene.system
        now = scene.readings(arm)
        room = Rect(scene.stage.topleft, (CARDS_WIDTH, scene.stage.height - 28))
        # The gauge alone takes no region, so that the arm follows the mouse over it.
        alone = nullcontext(Column(room.left + 12, room.top, room.width))
        with alone if scene.field == scene.stage else scene.cards.area(gui, room, 12) as column:
            column.take(12)
            if scene.knows_loads and (scene.has_job or scene.tool):
                draw_job_card(gui, column, arm, () if scene.is_filmed else _job_buttons(scene))
                if scene.has_job and scene.is_fastest:
                    t = scene.t if scene.in_job else None
                    draw_binding_card(gui, column, arm.trial, t, scene.show_moment)
            if scene.toppled:  # the loads are those of a standing arm
                return
            if scene.knows_loads and scene.shows_loads:
                draw_loads(canvas, column, now)
            else:
                moving = now.dynamic.torques[0, 0] if scene.in_job else 0.0
                torque = max(now.static.torques[0, 0], moving, key=abs)
                draw_gauge(canvas, column, torque, arm.torque_limit[0] / arm.safety_factor)
            if self.zones:
                self.zones.draw_card(gui, column)

    def _grip(self, holding: bool) -> float:
        """How far the jaws have closed: the share of the last moments with the block in hand."""
        scene = self.scene
        since = scene.t - scene.state[scene.actual.layout.block_time]
        if not (scene.player.playing and (scene.in_job or since <= _CLOSING)):
            return float(holding)
        held = scene.player.recent("holding", _CLOSING)
        return np.count_nonzero(held > 0) / len(held)

    def _draw_arm(self) -> None:
        scene, figure, now, alarmed = self.scene, self.figure, self.now, bool(self.alerts)
        with optional():
            figure.limits(now.angles[0])
        if not (scene.in_job or scene.tool or scene.toppled):
            figure.target(now.targets[0].tolist(), scene.pinned)
        held = scene.actual.block_in_hand(scene.t, scene.state)
        figure.blocks(scene.actual.blocks(scene.t, scene.state))
        figure.links(self._grip(held is not None), held)
        with optional():
            scene.waypoints.draw_waypoints(figure.canvas, scene.places_waypoints)
        with optional():
            theory = scene.readings(scene.system)
            figure.centre_of_gravity(theory.static.cog[0], "red" if alarmed else "yellow")
            if (scene.shows_loads or scene.in_job) and not (scene.system.bolted or scene.toppled):
                figure.zero_moment_point(theory.dynamic.zmp[0], scene.stage)
        if scene.toppled:
            return
        if alarmed:
            self._draw_causes()
        elif scene.in_job and scene.knows_loads and scene.is_fastest:
            self._draw_binding()

    def _draw_binding(self) -> None:
        scene, figure, now = self.scene, self.figure, self.now
        if limit := known(lambda: scene.system.job.binding(scene.t)):
            text = tr("Limit: {limit}", limit=limit.label)
            if limit.joint is None:
                side = _weaker_edge(now.dynamic)
                figure.mark_edge(side, hue_of(limit), text)
            else:
                figure.mark_joint(limit.joint, text, hue_of(limit))

    def _draw_causes(self) -> None:
        """Which joint is overloaded, and which edge it tips over. Anyone could see as much."""
        scene, figure, now = self.scene, self.figure, self.now
        arm, cases = scene.actual, (now.static, now.dynamic) if scene.in_job else (now.static,)
        if now.overloaded[0]:
            torques = np.abs([it.torques[0] for it in cases]).max(axis=0)
            shares = torques * arm.safety_factor / arm.torque_limit
            for joint in np.flatnonzero(shares > 1).tolist():
                text = arm.joint_name(joint)
                if scene.knows_loads and "torque_limit" not in scene.player.setup.hidden:
                    percent = math.ceil(100 * shares[joint])
                    text = tr("{joint}: {percent} %", joint=text, percent=percent)
                figure.mark_joint(joint, text, "yellow")
        if now.tipping[0]:
            worst = min(cases, key=lambda it: it.righting(it.build).min())
            text = ""
            if scene.knows_loads and worst.safety[0] >= 1:  # it stands, with too little to spare
                safety = math.floor(100 * worst.safety[0]) / 100
                text = tr("Safety factor of only {safety:g}", safety=safety)
            figure.mark_edge(_weaker_edge(worst), "yellow", text)


def _weaker_edge(loads: Loads) -> int:
    return 1 if loads.righting(loads.build)[0].argmin() == 0 else -1


def _job_buttons(scene: ArmControls) -> list[Button]:
    tools = [
        Button(
            "edit",
            tr("Waypoints"),
            scene.toggle_waypoints,
            tr("Place waypoints with the mouse (W)"),
            scene.places_waypoints,
        ),
        Button(
            "obstacles",
            tr("Obstacles"),
            scene.toggle_obstacles,
            tr("Draw walls, shelves and conveyors (A)"),
            scene.draws_obstacles,
        ),
    ]
    if not scene.has_job:
        return tools
    return [
        *tools,
        Button("play", tr("▶ Play"), scene.play_job, tr("Play the job from its start (J)")),
        Button(
            "fastest",
            tr("Fastest cycle"),
            scene.toggle_fastest,
            tr("Take the least time that torque, joint speed and tipping allow (Q)"),
            scene.is_fastest,
        ),
        Button(
            "violation",
            tr("First violation"),
            scene.first_violation,
            tr("Pause where it first fails (N)"),
        ),
        Button(
            "worst",
            tr("Worst pose"),
            scene.worst_pose,
            tr("Pause where the load is greatest (U)"),
        ),
        Button(
            "verdict",
            tr("Verdict…"),
            scene.open_verdict,
            tr("The whole verdict, with remedies, to export (D)"),
        ),
        Button(
            "clear",
            tr("Clear"),
            scene.clear_job,
            tr("Remove every waypoint ({key})", key=shown_key("shift+delete")),
        ),
    ]
