"""The phase plane: its axes, the switching curve, the optimal path and the state."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.reports import Axis
from simlab.models.oscillator.course import SIGN_HUES, SIGN_LABELS
from simlab.models.oscillator.figures import SPEED, STRETCH, joined
from simlab.models.oscillator.landscape import within
from simlab.models.oscillator.system import Oscillator
from simlab.scenes.drawing import draw_bob, draw_trail
from simlab.scenes.oscillator.standing import LONGEST_TRAIL, Standing
from simlab.ui.axes import Scale
from simlab.ui.camera import Camera, round_step
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.charts import Frame, draw_axes

_ADVICE = {-1: tr("Above W, hold A"), 1: tr("Below W, hold D")}
_PLAIN_AXES = Axis("x", "m"), Axis("ẋ", "m/s")
_SETS = 8  # at most, inside the one through the start


@dataclass(frozen=True)
class PhasePlane:
    canvas: Canvas
    rect: Rect
    camera: Camera
    now: Standing

    def _on_screen(self, points: Any) -> Array:
        return self.camera.points(np.ascontiguousarray(points, complex).view(float))

    def draw_axes(self) -> None:
        rect, world = self.rect, self.camera.world
        (left, top), (right, bottom) = world(rect.topleft), world(rect.bottomright)
        across, up = (STRETCH, SPEED) if self.now.has_theory else _PLAIN_AXES
        x = Scale(across, left, right, rect.left, rect.right)
        y = Scale(up, bottom, top, rect.bottom, rect.top)
        draw_axes(self.canvas, Frame(rect, x, y), grid=True)

    def draw_switching_curve(self) -> None:
        canvas, rect = self.canvas, self.rect
        points = _switching_curve(self.now.system, self.camera, rect.topleft, rect.bottomright)
        canvas.line(points, "grey", 1.5)
        inner = rect.inflate(-44, -64)
        seen = points[(np.abs(points - inner.center) < np.array(inner.size) / 2).all(axis=1)]
        if len(seen):
            x, y = seen[np.argmin(seen[:, 0] + seen[:, 1] * 3)]
            canvas.text("W", (x + 8, y - 12), "grey", bold=True)
        labels = _ADVICE if self.now.ring else SIGN_LABELS
        canvas.text(labels[-1], (rect.right - 10, rect.top + 14), SIGN_HUES[-1], align="right")
        canvas.text(labels[1], (rect.left + 10, rect.bottom - 14), SIGN_HUES[1])

    def draw_sets(self) -> None:
        """Those that reach rest within round times, and the one whose edge the state is on."""
        canvas, now, system = self.canvas, self.now, self.now.system
        longest = now.optimum.plan.time or math.tau / system.omega
        step, free = round_step(longest / _SETS), math.inf
        for seconds in (step * it for it in range(int(longest / step), 0, -1)):
            edge = self._on_screen(within(system, seconds))
            canvas.line(edge, "green", 1, 0.4)
            # Each is named where it crosses the upright axis, if there is room.
            x, y = self.camera.origin
            y = np.abs(_crossings(edge, x) - y).max(initial=0) + y
            if self.camera.origin[1] + 4 < y < free - 13:
                canvas.text(format_quantity(seconds, "s"), (x - 5, y + 7), "green", SMALL, "right")
                free = y
        if not now.at_rest and now.finish > now.elapsed:
            canvas.line(self._on_screen(within(system, now.finish - now.elapsed)), "green", 2)

    def draw_motion(self) -> None:
        """The optimal path, paler where it is still to come; or, if a hand pushes, its race."""
        canvas, now, manual = self.canvas, self.now, self.now.system.manual
        optimum, elapsed, here = now.optimum, now.elapsed, now.here
        arcs = optimum.arcs(elapsed)

        def draw_whole() -> None:
            style = (1.5, 0.8, 7) if manual else (2.2, 0.65 if elapsed else 1.0, 0)
            for sign in SIGN_LABELS:
                canvas.line(self._on_screen(arcs.line(sign)), SIGN_HUES[sign], *style)

        def draw_done() -> None:
            for sign in () if manual else SIGN_LABELS:
                canvas.line(self._on_screen(arcs.line(sign, elapsed, here)), SIGN_HUES[sign], 3.5)

        def draw_corners() -> None:
            corners = self._on_screen(arcs.points[:, 0])
            canvas.dots(corners[int(arcs.edges[0] == 0) :], "ink", 3.5)
            canvas.ring(self._on_screen(optimum.start)[0], 5.5, "ink")

        shows = (optimum, arcs.edges[0], self.camera, manual, bool(elapsed))
        canvas.kept("optimal path", shows, draw_whole)
        canvas.kept("path so far", (shows, min(elapsed, optimum.plan.time), here), draw_done)
        canvas.kept("switches", shows, draw_corners)
        if manual:
            self._draw_race()
        draw_bob(canvas, self.camera.at(here.real, here.imag), 8, now.system.signals["x"].hue)

    def draw_plain_motion(self) -> None:
        now, hue = self.now, self.now.system.signals["x"].hue
        head = self._on_screen(now.here)[0]
        draw_trail(self.canvas, self.camera, now.simulation, ("x", "v"), head, hue, LONGEST_TRAIL)
        draw_bob(self.canvas, head, 8, hue)

    def _draw_race(self) -> None:
        canvas, now = self.canvas, self.now
        _, points, forces = now.trail
        path, signs = self._on_screen(np.r_[points[:-1], now.here]), np.sign(forces)
        for sign, hue in SIGN_HUES.items() if len(signs) else ():
            # A stretch keeps the point at which the next begins.
            chosen = (signs == sign) | np.r_[False, signs[:-1] == sign]
            canvas.line(np.where(chosen[:, np.newaxis], path, math.nan), hue, 3)
        if now.ring:
            radius = now.ring * self.camera.scale
            canvas.ring(self.camera.origin, radius, "yellow", 2)
        if 0 < now.elapsed < now.optimum.plan.time:
            x, y = self._on_screen(now.optimum.at(now.elapsed))[0]
            draw_bob(canvas, (x, y), 5.5, "ink")
            canvas.text(tr("optimum"), (x + 11, y - 11), canvas.theme.muted, SMALL)


def _switching_curve(system: Oscillator, camera: Camera, *corners: Point) -> Array:
    """On screen, as much of W as may lie between these two corners."""
    (left, top), (right, bottom) = np.array([camera.world(it) for it in corners]) / system.reach
    # With much damping it leaves by the top and the bottom.
    far = max(-left, right, *((top, -bottom) if system.plane.zeta > 0.3 else ()))
    half = system.reach * system.plane.switching_curve(max(left, -right, 0), far)
    return camera.points(joined([half, -half]).view(float))


def _crossings(line: Array, x: float) -> Array:
    """The heights at which a line on screen passes this x."""
    beside, y = line[:, 0] - x, line[:, 1]
    at = np.flatnonzero(beside[:-1] * beside[1:] < 0)
    return y[at] + (y[at + 1] - y[at]) * beside[at] / (beside[at] - beside[at + 1])
