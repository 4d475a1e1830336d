"""The arm on its floor, with its blocks, and the marks that an engineer would add."""

import cmath
import math
from functools import lru_cache, partial

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known, optional
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import ON_DARK, Hue, nth_hue
from simlab.models.arm.system import Arm
from simlab.scenes.arm.machine import OUTLINE, Machine, block_side, pit_depth
from simlab.ui.camera import Camera
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.theme import Colour

_ALONG_ARC = np.linspace(0, 1, 40)
_SIGHT = np.append(
    5 * np.exp(1j * math.tau * _ALONG_ARC), np.outer([1, 1j, -1, -1j], [np.nan, 5, 10])
)
_QUARTER = np.append(0, -1j * np.exp(1j * math.pi / 2 * _ALONG_ARC[::3]))


def arc(centre: Point | Array, radius: float, first: float, last: float) -> Array:
    """Points on screen, at angles that run clockwise from straight up."""
    points = complex(*centre) - 1j * radius * np.exp(1j * (first + (last - first) * _ALONG_ARC))
    return points.view(float).reshape(-1, 2)


@lru_cache(maxsize=16)
def _bracket(radius: float, first: float, last: float) -> Array:
    """An arc about 0 with its ends turned in, as complex numbers."""
    sweep = arc((0, 0), radius, first, last).view(complex).ravel()
    return np.concatenate([sweep[:1] * (1 - 5 / radius), sweep, sweep[-1:] * (1 - 5 / radius)])


def draw_tag(canvas: Canvas, text: str, centre: Point, hue: Hue, loud: bool = False) -> None:
    """Words that can be read over anything, and stay on the stage."""
    box = Rect(0, 0, canvas.width_of(text, SMALL, True) + 14, 19)
    box.center = centre
    box.clamp_ip(canvas.clip.inflate(-8, -8))
    canvas.box(box, ON_DARK[hue] if loud else canvas.theme.panel, 5, OUTLINE if loud else hue)
    canvas.text(text, box.center, OUTLINE if loud else hue, SMALL, "center", True)


class Figure:
    """Shapes are those of the `actual` arm, and numbers those of the `arm` that a student sees."""

    def __init__(self, machine: Machine, camera: Camera, arm: Arm, joints: Array) -> None:
        self.machine, self.canvas, self.camera = machine, machine.canvas, camera
        self.arm, self.actual = arm, machine.arm
        self.level = camera.at(0, -self.actual.pedestal)[1]
        self.side = block_side(self.actual, camera.scale)
        self._places = (joints[:, 0] + 1j * joints[:, 1]) * camera.scale
        self.joints = machine.on_screen(self._places)

    def floor(self, stage: Rect) -> None:
        """A slab, with a pit for a base whose shoulder is too low for it to stand on top."""
        canvas, theme, level = self.canvas, self.canvas.theme, self.level
        if level >= stage.bottom:
            return
        top, surface = max(level, stage.top - 2), theme.faded(theme.muted, 0.6)
        canvas.fill(Rect(stage.left, top, stage.width, stage.bottom - top), theme.panel)
        canvas.fill(Rect(stage.left, level, stage.width, 7), theme.control)
        canvas.fill(Rect(stage.left, level, stage.width, 1.5), surface)
        if depth := pit_depth(self.actual, self.camera.scale):
            half = max(self.machine.half, 30 * self.machine.unit) + 9 * self.machine.unit
            pit = Rect(self.camera.origin[0] - half, level, 2 * half, depth)
            for colour, wall in ((theme.control, 7), (surface, 1.5), (theme.stage, 0)):
                lining = Rect(pit.left - wall, level, pit.width + 2 * wall, depth + min(wall, 1.5))
                lining.top += 1.5 * (wall == 7)
                canvas.fill(lining.clip(stage), colour)

    def base(self) -> None:
        self.machine.draw_base()
        if self.actual.counterweight:
            x, y = self.machine.draw_counterweight()
            with optional():
                text = format_quantity(self.arm.counterweight, "kg")
                side = 1 if self.actual.counterweight_x > 0 else -1  # away from the arm
                at = (x + side * self.canvas.width_of(text, SMALL) / 3, y - 9)
                self.canvas.text(text, at, self.canvas.theme.muted, SMALL, "center")

    def limits(self, angles: Array) -> None:
        """At each joint, the range through which the next link may turn."""
        heading, turns = -cmath.phase(self.machine.turn), angles.tolist()
        for i, (low, high) in enumerate(self.arm.limits):
            pressed = min(turns[i] - low, high - turns[i]) < 1e-3
            if high - low < math.tau or pressed:
                bracket = _bracket(self.machine.radii[i] + 7, low, high) * cmath.rect(1, heading)
                path = (complex(*self.joints[i].tolist()) + bracket).view(float)
                self.canvas.line(path, nth_hue(i), *((2.5, 1.0) if pressed else (1.3, 0.5)))
            heading += turns[i]

    def links(self, grip: float, held: Array | None) -> None:
        """The block that is `held` may still be on its way to the jaws."""
        centre = self.centre_of_block(self.camera.world(self.joints[-1].tolist()))
        if held is not None:
            heading = complex(*centre) - complex(*self.joints[-2])
            self._box(self.centre_of_block(tuple(held)), heading / abs(heading) if heading else 1)
        joints = [*self._places[:-1].tolist(), self.machine.place_of(centre)]
        self.machine.draw_arm(joints, grip, self.side)

    def centre_of_block(self, place: Point) -> Point:
        """The payload is a point. Near a surface its box is drawn higher, so as to stand on it."""
        (x, y), half = self.camera.at(*place), self.side / 2
        lift = min(max(half - (self.level - y), 0), half)
        for left, bottom, width, height in self.actual.obstacles:
            start, top = self.camera.at(left, bottom + height)
            beside = max(start - x, x - start - width * self.camera.scale, 0)
            lift = max(lift, half - abs(top - y) - beside)
        return x, y - lift

    def blocks(self, places: Array) -> None:
        shows = (places.tolist(), self.camera, self.actual, self.arm)
        self.canvas.kept("blocks", shows, partial(self._stack, places))

    def _stack(self, places: Array) -> None:
        """Those that share a place stand on one another."""
        for index, place in enumerate(places.tolist()):
            x, y = self.centre_of_block(place)
            below = sum(math.dist(it, place) * self.camera.scale < 2 for it in places[:index])
            self._box((self._beside_walls(x, y), y - below * self.side), 1)

    def _beside_walls(self, x: float, y: float) -> float:
        half = self.side / 2
        for left, bottom, width, height in self.actual.obstacles:
            (start, top), (end, foot) = (
                self.camera.at(left, bottom + height),
                self.camera.at(left + width, bottom),
            )
            if top < y < foot and not start < x < end:
                x = min(x, start - half) if x <= start else max(x, end + half)
        return x

    def _box(self, centre: Point, heading: complex) -> None:
        canvas, side, (x, y) = self.canvas, self.side, centre
        square = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])
        corners = (complex(x, y) + (side / 2 - 1) * heading * square).view(float).reshape(-1, 2)
        canvas.polygon(corners, "orange", canvas.theme.faded("orange", 0.65, (0, 0, 0)))
        text = known(lambda: format_quantity(self.arm.payload, "kg", 3), "?")
        lines = [text] if canvas.width_of(text, SMALL) <= side - 6 else text.split()
        if max(canvas.width_of(it, SMALL) for it in lines) <= side - 2:
            for row, line in enumerate(lines):
                at = (x, y + 10 * (row - (len(lines) - 1) / 2) - 0.5)
                canvas.text(line, at, canvas.theme.on_accent, SMALL, "center")
        else:
            canvas.text(text, (x + side + 2, y), "orange", SMALL)

    def mark_joint(self, index: int, text: str, hue: Hue) -> None:
        """A ring, and a tag on the outside of the bend."""
        joint, radius = complex(*self.joints[index]), self.machine.radii[index]
        self.canvas.ring(self.joints[index], radius + 8, ON_DARK[hue], 10, alpha=0.3)
        self.canvas.ring(self.joints[index], radius + 3, OUTLINE, 6)
        self.canvas.ring(self.joints[index], radius + 3, ON_DARK[hue], 4)
        before = complex(*self.joints[index - 1]) if index else joint + 1j
        spans = (joint - before, joint - complex(*self.joints[index + 1]))
        outward = sum(it / (abs(it) or 1) for it in spans) - 0.1j
        outward /= abs(outward) or 1
        reach = radius + 18 + abs(outward.real) * self.canvas.width_of(text, SMALL, True) / 2
        at = joint + outward * (reach + 6)
        y = at.imag if index else joint.imag - radius - 24  # the shoulder's is clear of the base
        draw_tag(self.canvas, text, (at.real, y), hue, True)

    def mark_edge(self, side: int, hue: Hue, text: str = "") -> None:
        """The foot that it turns about, and which way."""
        machine, canvas = self.machine, self.canvas
        x, y = machine.on_screen(side * machine.half + 1j * (machine.soles + 4))[0]
        sweep, tip = arc((x, y), 27, side * 0.1, side * 1.1), arc((x, y), 27, 0, side * 1.5)[-1]
        for colour, more in ((OUTLINE, 1.2), (ON_DARK[hue], 0)):  # bright, on either theme
            canvas.disc((x, y), 6 + more, colour)
            canvas.line(sweep, colour, 3 + 2 * more)
        head, neck = complex(*tip), complex(*sweep[-1])
        corners = np.array([head, neck + 0.65j * (head - neck), neck - 0.65j * (head - neck)])
        canvas.polygon(corners.view(float).reshape(-1, 2), ON_DARK[hue], OUTLINE)
        if text:
            away, ground = 46 + canvas.width_of(text, SMALL, True) / 2, self.actual.footing
            under = max(y - 12, self.camera.at(0, ground)[1] + 14)
            draw_tag(canvas, text, (x + side * away, under), hue, True)

    def target(self, place: Point, pinned: bool) -> None:
        x, y = self.camera.at(*place)
        colour: Colour = "blue" if pinned else self.canvas.theme.muted
        self.canvas.line((complex(x, y) + _SIGHT).view(float), colour)
        if pinned:
            self.canvas.text(tr("pinned"), (x, y + self.side + 8), colour, SMALL, "center")

    def centre_of_gravity(self, place: Array, hue: Hue) -> None:
        """The engineer's quartered disc, with its plumb line."""
        canvas, radius = self.canvas, 8
        x, y = centre = self.machine.on_screen(complex(*place) * self.camera.scale)[0].tolist()
        foot = x, self.camera.at(0, self.actual.footing)[1]
        if y < foot[1] - 20:
            canvas.line([foot, centre], canvas.theme.stage, 3.5, 0.7)
            canvas.line([foot, centre], hue, 1.5, dash=8)
            self._pointer(foot, hue, -1)
        canvas.disc(centre, radius + 3, canvas.theme.stage)
        canvas.disc(centre, radius + 1.5, hue)
        quarters = complex(x, y) + (radius - 1.5) * np.append(_QUARTER, -_QUARTER)
        canvas.polygon(quarters.view(float).reshape(-1, 2), canvas.theme.stage)

    def zero_moment_point(self, x: float, stage: Rect) -> None:
        if math.isfinite(x):
            left, level = self.camera.at(x, 0)
            level = (
                level - self.machine.soles if abs(x) <= self.actual.base_width / 2 else self.level
            )
            self._pointer((min(max(left, stage.left + 8), stage.right - 8), level), "violet", 1)

    def _pointer(self, tip: Point, hue: Hue, downward: int) -> None:
        x, y = tip
        self.canvas.polygon([tip, (x - 5, y + 9 * downward), (x + 5, y + 9 * downward)], hue)
