"""The arm itself: its base, links, limits, block and centre of gravity."""

import math

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known, optional
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue, nth_hue
from simlab.models.arm.system import Arm
from simlab.ui.camera import Camera
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.theme import Colour

BASE_DEPTH = 13  # the base is drawn sunk into the ground, since the shoulder is at y = 0

_ALONG_ARC = np.linspace(0, 1, 40)


def arc(centre: Point | Array, radius: float, first: float, last: float) -> Array:
    """Points on screen, at angles that run clockwise from straight up."""
    points = complex(*centre) - 1j * radius * np.exp(1j * (first + (last - first) * _ALONG_ARC))
    return points.view(float).reshape(-1, 2)


class Figure:
    """Parts are sized by the arm's reach on screen, so that any arm looks in proportion.

    Shapes are those of the `actual` arm, and numbers those of the `arm` that a student sees.
    """

    def __init__(self, canvas: Canvas, camera: Camera, arm: Arm, actual: Arm) -> None:
        self.canvas, self.camera, self.arm, self.actual = canvas, camera, arm, actual
        self.unit = min(max(actual.linkage.reach * camera.scale / 570, 0.55), 1.6)

    def ground(self, stage: Rect) -> None:
        canvas, theme, level = self.canvas, self.canvas.theme, self.camera.origin[1]
        if level < stage.bottom:
            top = max(level, stage.top - 2)
            canvas.fill(Rect(stage.left, top, stage.width, stage.bottom - top), theme.panel)
            canvas.fill(Rect(stage.left, top, stage.width, 1), theme.edge)

    def base(self, stage: Rect) -> None:
        canvas, arm, (x, y) = self.canvas, self.actual, self.camera.origin
        half = arm.base_width / 2 * self.camera.scale
        slab = Rect(x - half, y, 2 * half, BASE_DEPTH).clip(stage.inflate(20, 20))
        canvas.box(slab, canvas.theme.muted, 3)
        if arm.counterweight:
            weight = Rect(0, 0, 26 * self.unit, 20 * self.unit)
            weight.midbottom = self.camera.at(arm.build.ballast_x, 0)
            canvas.box(weight, canvas.theme.faded("grey", 0.7), 3)
            with optional():
                text, at = (
                    format_quantity(self.arm.counterweight, "kg"),
                    (weight.centerx, weight.top - 9),
                )
                canvas.text(text, at, canvas.theme.muted, SMALL, "center")

    def limits(self, joints: Array, angles: Array) -> None:
        """At each joint, the range through which the next link may turn."""
        before = angles.cumsum() - angles
        for i, (low, high) in enumerate(self.arm.limits):
            radius = min(30 * self.unit, 0.42 * self.actual.lengths[i] * self.camera.scale)
            sweep = arc(joints[i], radius, before[i] + low, before[i] + high)
            stops = joints[i] + 0.72 * (sweep[[0, -1]] - joints[i])
            pressed = min(angles[i] - low, high - angles[i]) < 1e-3
            path = np.vstack([stops[0], sweep, stops[1]])
            path[path[:, 1] > self.camera.origin[1] + 1] = np.nan
            self.canvas.line(path, nth_hue(i), 2.5 if pressed else 1.3, 1.0 if pressed else 0.55)

    def links(self, joints: Array, colour: Colour) -> None:
        canvas = self.canvas
        widths = self.unit * np.linspace(14, 8, self.arm.links)
        for i, width in enumerate(widths.tolist()):
            canvas.line(joints[i : i + 2], colour, width)
        for i, width in enumerate(widths.tolist()):
            canvas.disc(joints[i], 0.8 * width, colour)
            canvas.disc(joints[i], 0.52 * width, canvas.theme.stage)
            canvas.disc(joints[i], 0.34 * width, nth_hue(i))

    def block(self, place: Point | Array) -> None:
        """A point mass, drawn as a box that rests on the ground rather than sinking into it."""
        canvas, side = self.canvas, max(38 * self.unit, 27)
        box = Rect(place[0] - side / 2, place[1] - side / 2, side, side)
        box.bottom = min(box.bottom, self.camera.origin[1])
        canvas.box(box, "orange", 4)
        text = known(lambda: format_quantity(self.arm.payload, "kg", 3), "?")
        lines = [text] if canvas.width_of(text, SMALL) <= side - 2 else text.split()
        if max(canvas.width_of(it, SMALL) for it in lines) <= side:
            for row, line in enumerate(lines):
                y = box.centery + 10 * (row - (len(lines) - 1) / 2)
                canvas.text(line, (box.centerx, y), canvas.theme.on_accent, SMALL, "center")
        else:
            canvas.text(text, (box.left - 5, box.centery), "orange", SMALL, "right")

    def target(self, place: Point, pinned: bool) -> None:
        x, y = self.camera.at(*place)
        colour: Colour = "blue" if pinned else self.canvas.theme.muted
        self.canvas.ring((x, y), 9, colour)
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            self.canvas.line([(x + 9 * dx, y + 9 * dy), (x + 15 * dx, y + 15 * dy)], colour)
        if pinned:
            self.canvas.text(tr("pinned"), (x, y - 30), colour, SMALL, "center")

    def centre_of_gravity(self, place: Array, hue: Hue) -> None:
        """The engineer's quartered disc, with its plumb line."""
        canvas, centre, radius = self.canvas, self.camera.at(*place), 9
        foot = self.camera.at(place[0], 0)
        canvas.line([foot, centre], hue, 1.5, dash=8)
        self._pointer(foot, hue, -1)
        canvas.disc(centre, radius + 4, canvas.theme.stage)
        canvas.disc(centre, radius + 1.5, hue)
        for first in (0, math.pi):
            quarter = np.vstack(
                [centre, arc(centre, radius - 1.5, first, first + math.pi / 2)[::3]]
            )
            canvas.polygon(quarter, canvas.theme.stage)

    def zero_moment_point(self, x: float, stage: Rect) -> None:
        if math.isfinite(x):
            left, level = self.camera.at(x, 0)
            self._pointer((min(max(left, stage.left + 8), stage.right - 8), level + 1), "violet", 1)

    def _pointer(self, tip: Point, hue: Hue, downward: int) -> None:
        x, y = tip
        self.canvas.polygon([tip, (x - 5, y + 9 * downward), (x + 5, y + 9 * downward)], hue)
