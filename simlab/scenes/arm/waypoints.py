"""A job on the stage: its waypoints and path, the tool that edits them, and how it fares."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue
from simlab.models.arm.obstacles import SKIN
from simlab.models.arm.system import Arm
from simlab.models.arm.waypoints import ACTION_LABELS, GRAB, MOVE, PASS, RELEASE, Waypoint
from simlab.scenes.arm.cards import take_card
from simlab.scenes.arm.figure import draw_tag
from simlab.scenes.arm.machine import block_side
from simlab.scenes.arm.tool import Tool
from simlab.scenes.drawing import nearest
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.widgets import Column, button


class Button(NamedTuple):
    name: str
    label: str
    run: Callable[[], None]
    tip: str
    on: bool = False


_HUES: dict[float, Hue] = {MOVE: "blue", GRAB: "orange", RELEASE: "green", PASS: "violet"}
_NEXT_ACTION = {MOVE: GRAB, GRAB: RELEASE, RELEASE: PASS, PASS: MOVE}
_NEAR = 14  # pixels
_FALLEN = 100  # s after a job, when every block has come to rest


class WaypointTool(Tool):
    """A click adds a waypoint, or changes the action of one; a drag moves it."""

    parameter = "waypoints"
    hint = tr(
        "Click to add a waypoint, and on one for grab, release or pass. "
        "Drag moves it, right-click removes it, Esc plays."
    )

    _dragged: tuple[int, Point] | None = None  # the job is planned anew on the drop

    def press(self, point: Point, button: int) -> Gesture:
        rows = list(self._scene.system.waypoints)
        index = nearest(np.array(self._discs(True)[::-1]), point, _NEAR)
        index = None if index is None else len(rows) - 1 - index  # the one drawn on top
        if button != LEFT:
            if index is not None:
                self._store(rows[:index] + rows[index + 1 :])
        elif index is not None:
            return self._take(index, point)
        else:
            self._store([*rows, self._fetch(point) or (*self._place(point), MOVE)])
        return Gesture()

    def _fetch(self, point: Point) -> tuple[float, ...] | None:
        """The waypoint that grabs the block, if it will be lying near this point."""
        arm, camera = self._scene.actual, self._scene.camera
        if not arm.waypoints or arm.job.holding(np.array([arm.job.duration]))[0]:
            return None
        blocks = arm.job.blocks(arm.job.duration + _FALLEN)
        index = nearest(camera.points(blocks), point, 2 * _NEAR)
        return None if index is None else (*blocks[index], GRAB)

    def _take(self, index: int, start: Point) -> Gesture:
        def move(to: Point) -> None:
            if self._dragged or math.dist(to, start) > 4:
                self._dragged = (index, self._place(to))

        def end() -> None:
            rows, dragged, self._dragged = list(self._scene.system.waypoints), self._dragged, None
            if not dragged and index < len(rows) - 1 and (fetch := self._fallen_on(index, start)):
                self._store([*rows, fetch])
            elif index < len(rows):
                x, y, action, dwell = Waypoint(*rows[index])
                changed = (*dragged[1], action) if dragged else (x, y, _NEXT_ACTION[action])
                rows[index] = (*changed, dwell)
                self._store(rows)

        return Gesture(move, end)

    def _fallen_on(self, index: int, point: Point) -> tuple[float, ...] | None:
        """`_fetch`, unless the block lies on this waypoint because it was put down there."""
        action = Waypoint(*self._scene.system.waypoints[index]).action
        return None if action == RELEASE else self._fetch(point)

    def draw_path(self, canvas: Canvas) -> None:
        """Where it will fail is theory, which an exercise may withhold."""
        scene, camera = self._scene, self._scene.camera
        if scene.system.waypoints:
            path, _ = scene.actual.trial.path
            canvas.line(camera.points(path), "blue", 1.5, 0.7)
            _, fails = scene.system.trial.path
            canvas.line(camera.points(np.where(fails[:, np.newaxis], path, np.nan)), "red", 2.5)

    def _shown(self) -> list[Waypoint]:
        rows = [Waypoint(*it) for it in self._scene.system.waypoints]
        if self._dragged and self._dragged[0] < len(rows):
            index, (x, y) = self._dragged
            rows[index] = rows[index]._replace(x=x, y=y)
        return rows

    def _discs(self, in_hand: bool) -> list[Point]:
        """Where each waypoint's number is on screen."""
        scene, discs, visits = self._scene, [], Counter[Point]()
        camera, cell = scene.camera, scene.actual.cell
        lowest = max(scene.stage.bottom - 44, camera.at(0, cell.ground)[1])  # even if it is buried
        for x, y, *_ in self._shown():
            left, top = camera.at(x, y)
            under_block = not in_hand and abs(y - cell.top_below(x, y)) < SKIN
            discs.append((left, min(top, lowest) + 10 * under_block - 20 * visits[x, y]))
            visits[x, y] += 1
        return discs

    def draw_waypoints(self, canvas: Canvas, in_hand: bool) -> None:
        scene, arm = self._scene, self._scene.system
        if not arm.waypoints:
            return
        discs = self._discs(in_hand)
        faults = known(lambda: {it.waypoint for it in arm.job.problems}, ())
        clear = block_side(scene.actual, scene.camera.scale) / 2 + 8  # of a block in the jaws
        taken = [Rect(x - 9, y - 9, 18, 18) for x, y in discs]
        for index, ((x, y, action, dwell), disc) in enumerate(
            zip(self._shown(), discs, strict=True)
        ):
            buried = known(partial(_buried, arm, (x, y)))
            hue: Hue = "red" if buried or index in faults else _HUES[action]
            words = [
                ACTION_LABELS[action] if action != MOVE else "",
                format_quantity(dwell, "s") if dwell else "",
                buried or ("✕" if index in faults else ""),
            ]
            if text := joined([it for it in words if it], " · "):
                size = canvas.width_of(text, SMALL, True) + 14, 19
                near = disc[0], disc[1] + 20 * bool(buried)  # no block stands over it
                taken.append(_free_spot(near, size, math.copysign(clear, x), taken, canvas.clip))
                draw_tag(canvas, text, taken[-1].center, hue)
            canvas.disc(disc, 10.5, canvas.theme.stage)
            canvas.disc(disc, 9, hue)
            canvas.text(str(index + 1), disc, canvas.theme.on_accent, SMALL, "center", True)


def _free_spot(disc: Point, size: Point, gap: float, taken: list[Rect], stage: Rect) -> Rect:
    """For a tag: beside the disc and a little above it, or else on its other side, or over it."""
    across = gap + math.copysign(size[0] / 2, gap)
    spots = [
        Rect((0, 0), size).move_to(center=(disc[0] + dx, disc[1] + dy))
        for dx, dy in ((across, -20), (-across, -20), (0, -22), (across, 4), (-across, 4))
    ]
    return next((it for it in spots if stage.contains(it) and it.collidelist(taken) < 0), spots[0])


def _buried(arm: Arm, place: Point) -> str:
    if place[1] < -arm.pedestal:
        return tr("below ground")
    index = arm.cell.containing(place)
    return "" if index is None else tr("inside obstacle {number}", number=index + 1)


def draw_job_card(gui: Gui, column: Column, arm: Arm, buttons: Sequence[Button]) -> None:
    """Pass or fail, buttons two abreast, and then the first reason, so that they stay put."""
    canvas, count = gui.canvas, len(arm.waypoints)
    reasons = arm.trial.problems if count else (tr("It has no waypoints yet."),)
    lines = canvas.wrap(reasons[0], column.width - 20, SMALL) if reasons else []
    if count and (factor := known(lambda: arm.safety_factor, 1)) > 1:
        lines = [tr("With a safety factor of {factor:g}.", factor=factor), *lines]
    rows = math.ceil(len(buttons) / 2)
    card = take_card(canvas, column, 36 + 15 * len(lines) + 26 * rows)
    left, y = card.left + 10, card.top + 16
    if count:
        passed = arm.trial.passed
        verdict = tr("PASS") if passed else tr("FAIL")
        canvas.text(verdict, (left, y), "green" if passed else "red", bold=True)
        duration = format_quantity(arm.job.duration, "s", 3)
        summary = tr_count(
            "{count} waypoint, {duration}",
            "{count} waypoints, {duration}",
            count,
            duration=duration,
        )
        canvas.text(summary, (card.right - 10, y), canvas.theme.muted, SMALL, "right")
    else:
        canvas.text(tr("Job"), (left, y), bold=True)
    for row, line in enumerate(lines):
        canvas.text(line, (left, y + 22 + 26 * rows + 15 * row), size=SMALL)
    pitch, top = (card.width - 16) / 2, y + 14
    for k, (name, label, run, tip, on) in enumerate(buttons):
        place = Rect(left + pitch * (k % 2), top + 26 * (k // 2), pitch - 4, 22)
        button(gui, place, label, run, f"job {name}", tip, on, size=12)
