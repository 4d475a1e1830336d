"""A job on the stage: its waypoints and path, the tool that edits them, and how it fares."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue
from simlab.models.arm.system import Arm
from simlab.models.arm.waypoints import GRAB, MOVE, RELEASE
from simlab.scenes.arm.cards import take_card
from simlab.scenes.drawing import nearest
from simlab.scenes.scene import Scene
from simlab.ui.camera import round_step
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.widgets import Column, button


class Button(NamedTuple):
    name: str
    label: str
    run: Callable[[], None]
    tip: str


_LOOKS: dict[float, tuple[str, Hue]] = {
    MOVE: ("", "blue"),
    GRAB: (tr("grab"), "orange"),
    RELEASE: (tr("release"), "green"),
}
_NEXT_ACTION = {MOVE: GRAB, GRAB: RELEASE, RELEASE: MOVE}
_NEAR = 14  # pixels


class WaypointTool:
    """A click adds a waypoint, or changes the action of one; a drag moves it."""

    hint = tr(
        "Click to add a waypoint, and on one for grab or release. "
        "Drag moves it, right-click removes it, Esc plays."
    )

    def __init__(self, scene: Scene[Arm]) -> None:
        self._scene = scene
        self.in_hand = False
        self._dragged: tuple[int, Point] | None = None  # the job is planned anew on the drop

    def press(self, point: Point, button: int) -> Gesture:
        scene, rows = self._scene, list(self._scene.system.waypoints)
        index = nearest(scene.camera.points([it[:2] for it in rows[::-1]]), point, _NEAR)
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
        block = arm.job.resting_place if arm.waypoints else None
        return (*block, GRAB) if block and math.dist(camera.at(*block), point) < 2 * _NEAR else None

    def _take(self, index: int, start: Point) -> Gesture:
        def move(to: Point) -> None:
            if self._dragged or math.dist(to, start) > 4:
                self._dragged = (index, self._place(to))

        def end() -> None:
            rows, dragged, self._dragged = list(self._scene.system.waypoints), self._dragged, None
            if not dragged and index < len(rows) - 1 and (fetch := self._fetch(start)):
                self._store([*rows, fetch])  # the block has fallen on an earlier waypoint
            elif index < len(rows):
                x, y, action = rows[index]
                rows[index] = (*dragged[1], action) if dragged else (x, y, _NEXT_ACTION[action])
                self._store(rows)

        return Gesture(move, end)

    def _place(self, point: Point) -> Point:
        """A round number of about a pixel's size, and never below the ground."""
        camera = self._scene.camera
        step = round_step(1 / camera.scale)
        x, y = (round(round(it / step) * step, 9) for it in camera.world(point))
        return x, max(y, 0.0)

    def _store(self, rows: Sequence[Any]) -> None:
        self._scene.player.set({"waypoints": rows})
        self._scene.player.playing = False  # it waits at the start until the tool is put down

    def draw_path(self, canvas: Canvas) -> None:
        """Where it will fail is theory, which an exercise may withhold."""
        scene, camera = self._scene, self._scene.camera
        if scene.system.waypoints:
            path, _ = scene.actual.trial.path
            canvas.line(camera.points(path), "blue", 1.5, 0.7)
            _, fails = scene.system.trial.path
            canvas.line(camera.points(np.where(fails[:, np.newaxis], path, np.nan)), "red", 2.5)

    def draw_waypoints(self, canvas: Canvas) -> None:
        arm, camera = self._scene.system, self._scene.camera
        faults = (
            known(lambda: {it.waypoint for it in arm.job.problems}, ()) if arm.waypoints else ()
        )
        taken: Counter[Point] = Counter()
        for index, (x, y, action) in enumerate(arm.waypoints):
            moved = self._dragged[1] if self._dragged and self._dragged[0] == index else None
            left, top = place = camera.at(*(moved or (x, y)))
            top -= 20 * taken[place]  # a place that is visited again shows each visit
            taken[place] += 1
            word, hue = _LOOKS[action]
            if index in faults:
                word, hue = joined([word, "✕"]), "red"
            canvas.disc((left, top), 9.5, hue)
            canvas.text(str(index + 1), (left, top), canvas.theme.on_accent, SMALL, "center", True)
            if y * camera.scale < _NEAR:  # side by side on the ground, they have room only below
                canvas.text(word, (left, place[1] + 19), hue, SMALL, "center")
            else:
                canvas.text(word, (left + 14, top - 8), hue, SMALL)


def draw_job_card(gui: Gui, column: Column, arm: Arm, buttons: Sequence[Button]) -> None:
    """Pass or fail, the first reason, and buttons two abreast."""
    canvas, count = gui.canvas, len(arm.waypoints)
    reasons = arm.trial.problems if count else (tr("Click the stage to place the first waypoint."),)
    lines = canvas.wrap(reasons[0], column.width - 20, SMALL) if reasons else []
    card = take_card(canvas, column, 38 + 15 * len(lines) + 26 * math.ceil(len(buttons) / 2))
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
        canvas.text(line, (left, y + 19 + 15 * row), size=SMALL)
    pitch, top = (card.width - 16) / 2, y + 16 + 15 * len(lines)
    for k, (name, label, run, tip) in enumerate(buttons):
        place = Rect(left + pitch * (k % 2), top + 26 * (k // 2), pitch - 4, 22)
        button(gui, place, label, run, f"job {name}", tip, size=12)
