"""The copy of the system that is dragged to the goal, and the preview of the plan."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from pygame import FRect as Rect

from simlab.core.mechanics.points import places_at, skeleton
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue
from simlab.scenes.control.loop import LoopScene
from simlab.scenes.control.planner import Planner
from simlab.ui.camera import round_step
from simlab.ui.canvas import Canvas, Point
from simlab.ui.charts import Frame
from simlab.ui.gui import LEFT, Gesture, Gui, Region

GOAL_HUE: Hue = "pink"
PLAN_HUE: Hue = "violet"

_GRIP = 20  # on screen
_NUDGE = 1e-6
_SNAP = math.radians(8)  # to the vertical or the horizontal, where most things can rest
_ELSEWHERE = np.array([0.0, 0.37, 1.1])  # one pose alone might hide what a coordinate moves


class GoalView:
    def __init__(self, scene: LoopScene[Any], planner: Planner) -> None:
        self._scene, self._planner = scene, planner

    def _places(self, phases: Array) -> Array:
        return places_at(self._scene.actual, self._scene.t, phases)

    def extent(self) -> Array:
        """The places that the view should make room for."""
        found = self._planner.found
        phases = np.vstack([self._planner.goal_phase, *([found.plan.phases] if found else [])])
        return self._places(phases).reshape(-1, 2)

    def handles(self) -> dict[int, list[int]]:
        """For each point that can be dragged, the entries of the phase that it then sets.

        They are those that move no earlier point, if it has any: a link turns about its own pivot.
        """
        system, phase = self._scene.actual, self._planner.goal_phase
        indices = np.array([system.variables.index(it) for it in system.principal_variables])
        poses = phase + np.eye(len(phase))[indices, np.newaxis] * _ELSEWHERE[:, np.newaxis]
        with np.errstate(all="ignore"):
            places = self._places(poses.reshape(-1, len(phase))).reshape(*poses.shape[:2], -1, 2)
        moves = np.nan_to_num(np.ptp(places, axis=1)).max(axis=2).T > 1e-12
        own = moves & (moves.cumsum(axis=0) == 1)
        return {
            point: indices[own[point] if own[point].any() else moves[point]].tolist()
            for point in np.flatnonzero(moves.any(axis=1)).tolist()
        }

    # The hand.

    def _grab(self, point: int, entries: list[int], at: Point, button: int) -> Gesture | None:
        if button != LEFT:
            return None
        scene, planner = self._scene, self._planner
        camera, phase = scene.camera, planner.goal_phase
        slip = camera.points(self._places(phase))[point] - at

        def move(to: Point) -> None:
            if not planner.is_open or len(phase) != len(scene.actual.variables):
                return  # a key has changed things under the hand
            target = np.array(camera.world(tuple(slip + to)))
            phase[:] = _nearest(lambda it: self._places(it)[:, point], phase, entries, target)
            planner.aim(dict(self._tidied(it, phase[it]) for it in entries))

        return self._aiming(move)

    def press_plane(self, frame: Frame, names: Sequence[str], point: Point) -> Gesture:
        """On a plane of two signals, or a line of one, the goal goes where the pointer is."""

        def move(to: Point) -> None:
            values = frame.values(tuple(np.clip(to, frame.rect.topleft, frame.rect.bottomright)))
            for name, scale, value in zip(names, (frame.x, frame.y), values, strict=False):
                step = round_step((scale.high - scale.low) / 60)
                self._planner.aim({name: _rounded(value, step)})

        move(point)
        return self._aiming(move)

    def _aiming(self, move: Callable[[Point], None]) -> Gesture:
        scene, planner = self._scene, self._planner

        def end() -> None:
            scene.is_aiming = False
            if planner.is_open and not (planner.search or planner.found):
                planner.find()

        scene.is_aiming = True
        return Gesture(move, end)

    def _tidied(self, entry: int, value: float) -> tuple[str, float]:
        """Within its limits, and as round as a hand can mean it."""
        variable = self._scene.actual.variables[entry]
        if variable.unit == "rad":
            square = math.pi / 2 * round(value / (math.pi / 2))
            whole_degrees = math.radians(round(math.degrees(value)))
            value = square if abs(value - square) < _SNAP else whole_degrees
            value = math.remainder(value, math.tau) if variable.wraps else value
        else:
            value = _rounded(value, round_step(4 / self._scene.camera.scale))
        low, high = self._scene.goal_limits(variable.name)
        return variable.name, min(max(value, low), high)

    # The drawing.

    def draw(self, gui: Gui) -> None:
        scene, planner, canvas = self._scene, self._planner, gui.canvas
        if not scene.actual.points:
            return
        if planner.found:
            plan = planner.found.plan
            preview = np.array(
                [np.interp(planner.preview_time, plan.times, it) for it in plan.phases.T]
            )
            path = self._places(plan.phases)[:, -1]
            canvas.line(scene.camera.points(path), PLAN_HUE, 1.5, 0.6)
            self._draw_copy(canvas, preview, PLAN_HUE, 0)
        if not planner.is_open:
            return
        points = self._draw_copy(canvas, planner.goal_phase, GOAL_HUE, 7)
        for point, entries in self.handles().items():
            x, y = points[point].tolist()
            rect = Rect(x - _GRIP, y - _GRIP, 2 * _GRIP, 2 * _GRIP)
            hot = gui.add(Region(rect, f"goal point {point}", partial(self._grab, point, entries)))
            canvas.disc((x, y), 17, GOAL_HUE, 0.4 if hot else 0.12)
            canvas.ring((x, y), 17, GOAL_HUE, 2)
        x, y = points[-1].tolist()
        canvas.text(tr("goal"), (x + 23, y), GOAL_HUE, 12)

    def draw_on_plane(self, canvas: Canvas, frame: Frame, names: Sequence[str]) -> None:
        planner = self._planner
        with canvas.clipped(frame.rect):
            if found := planner.found:
                t = found.signals["t"]
                xs, ys, *_ = *(found.signals[it] for it in names), 0 * t
                canvas.line(frame.points(xs, ys), PLAN_HUE, 2.5)
                preview = (float(np.interp(t[0] + planner.preview_time, t, it)) for it in (xs, ys))
                canvas.disc(frame.at(*preview), 7, PLAN_HUE, 0.8)
            across, up, *_ = *(planner.goal.get(it, 0.0) for it in names), 0.0
            x, y = frame.at(across, up)
            canvas.ring((x, y), 11, GOAL_HUE, 2)
            canvas.text(tr("goal"), (x + 17, y - 12), GOAL_HUE, 12)

    def _draw_copy(self, canvas: Canvas, phase: Array, hue: Hue, dash: float) -> Array:
        camera, places = self._scene.camera, self._places(phase)
        canvas.line(camera.points(skeleton(self._scene.actual, places)), hue, 2.5, 0.8, dash=dash)
        points = camera.points(places)
        if not dash:
            canvas.dots(points, hue, 10, 0.7)
        return points


def _rounded(value: float, step: float) -> float:
    return float(f"{round(value / step) * step:.12g}")


def _nearest(
    place: Callable[[Array], Array], phase: Array, entries: list[int], target: Array
) -> Array:
    """The phase, changed in these entries only, that brings a point nearest to the target."""
    axes = np.eye(len(phase))[entries]
    shares = np.append(0, 0.5 ** np.arange(8))[:, np.newaxis]
    turns = np.kron(np.linspace(-math.pi, math.pi, 13)[:, np.newaxis], axes)

    def best(phases: Array) -> Array:
        misses = np.nan_to_num(np.hypot(*(place(phases) - target).T), nan=np.inf)
        return phases[np.argmin(misses > misses.min() + 1e-12)]  # the first of equals

    with np.errstate(all="ignore"):
        if len(entries) == 1:  # on the far side of a pivot, the slope points nowhere
            phase = best(np.vstack([phase, phase + turns]))
        for _ in range(12):
            here, *near = place(np.vstack([phase, phase + _NUDGE * axes]))
            slopes = (np.array(near) - here).T / _NUDGE
            if not np.isfinite(slopes).all():
                break
            phase = best(phase + shares * (np.linalg.lstsq(slopes, target - here, 1e-4)[0] @ axes))
    return phase
