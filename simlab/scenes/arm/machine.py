"""The machine, from its feet to its jaws.

A place is a complex number of pixels from the shoulder, with y up, as the machine stands upright.
Parts are sized by the arm's reach on screen, so that any arm looks in proportion.
"""

import cmath
import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.palette import Rgb, nth_hue
from simlab.models.arm.design import Design
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas, Point
from simlab.ui.theme import Colour

OUTLINE: Rgb = (44, 52, 68)

_WHITE: Rgb = (246, 248, 251)
_IRON: Rgb = (88, 100, 123)
_STEEL: Rgb = (172, 182, 199)
_BASE_HEIGHT = 34  # units, from the soles of the feet to the shoulder
_PLATE = 9, 22  # units above the soles, of its bottom and its top

_STUDS = np.exp(1j * np.pi / 4 * np.arange(8))
_ALONG = np.linspace(0, 1, 13)
_WAIST = 1 - 0.2 * np.sin(np.pi * _ALONG**1.3)  # a casting is slimmest beyond its middle


def unit_of(arm: Design, scale: float) -> float:
    """Pixels in the unit by which parts are sized: 1 for the default arm at 50 px to the metre."""
    return min(max(arm.linkage.reach * scale / 570, 0.5), 6)


def pit_depth(arm: Design, scale: float) -> float:
    """Pixels by which the base is let into the floor, where the shoulder is too low for it."""
    return max(_BASE_HEIGHT * unit_of(arm, scale) - arm.pedestal * scale, 0)


def block_side(arm: Design, scale: float) -> float:
    return max(34 * unit_of(arm, scale), 25)


class Machine:
    """`tilt` is an angle, positive toward +x, and the point that the whole has turned about."""

    def __init__(
        self, canvas: Canvas, camera: Camera, arm: Design, tilt: tuple[float, Array], alarmed: bool
    ) -> None:
        self.canvas, self.arm, self.scale = canvas, arm, camera.scale
        self.unit = unit_of(arm, camera.scale)
        self.paint = canvas.theme.rgb("red") if alarmed else _WHITE
        self.shade = canvas.theme.faded(OUTLINE, 0.2, self.paint)
        self.half = arm.base_width / 2 * camera.scale
        self.soles = min(arm.footing * camera.scale, -_BASE_HEIGHT * self.unit)
        self.turn = cmath.exp(-1j * tilt[0])
        pivot = complex(*tilt[1].tolist()) * camera.scale
        self._shoulder = complex(*camera.origin) + (pivot * (1 - self.turn)).conjugate()
        shortest = map(min, pairwise((arm.lengths[0], *arm.lengths)))  # of the links at each joint
        self.radii = [
            max(min(self.unit * (24 - 12 * i / arm.links), 0.3 * it * camera.scale), 3)
            for i, it in enumerate(shortest)
        ]

    def on_screen(self, places: Any, origin: complex = 0, ahead: complex = 1) -> Array:
        """Places may be those of a part with its own origin, whose x runs `ahead`."""
        corner = self._shoulder + (origin * self.turn).conjugate()
        turned = np.conj(np.array(places, complex, ndmin=1) * (ahead * self.turn)) + corner
        return turned.view(float).reshape(-1, 2)

    def place_of(self, point: Point) -> complex:
        return (complex(*point) - self._shoulder).conjugate() / self.turn

    def _part(self, corners: Any, colour: Colour) -> None:
        self.canvas.polygon(self.on_screen(corners), colour, OUTLINE)

    def _slab(
        self, x: float, low: float, high: float, half: float, colour: Colour, taper: float = 0
    ) -> None:
        top = max(half - taper, half / 2)
        corners = [-half + 1j * low, half + 1j * low, top + 1j * high, -top + 1j * high]
        self._part(x + np.array(corners), colour)

    # What stands still.

    def draw_base(self) -> None:
        u, half, soles = self.unit, self.half, self.soles
        bottom, top = (soles + it * u for it in _PLATE)
        low, high = self.arm.limits[0]
        # On a bank, and working to one side only, it is a digger.
        if self.arm.footing > -self.arm.pedestal and low * high > 0 and not self.arm.bolted:
            self._carrier(-np.sign(low))
            return
        self._column(top)
        foot = min(13 * u, half / 3)
        if self.arm.bolted:
            self._slab(0, soles, top, half, _IRON, 3 * u)
            for x in (foot - half, half - foot):
                self._bolt(x, top, min(u, foot / 8))
            return
        for x in (foot - half, half - foot):
            self._slab(x, soles, bottom, 0.35 * foot, _STEEL)
            self._slab(x, soles, soles + 6 * u, foot, _STEEL, 3 * u)
        self._slab(0, bottom, top, half, _IRON, 5 * u)

    def _column(self, bottom: float) -> None:
        """The turret under the shoulder, and the pedestal under that."""
        u, radius = self.unit, self.radii[0]
        neck = max(bottom, -2.2 * radius)
        wide = min(1.55 * radius, max(self.half, radius))
        if neck > bottom:
            self._slab(0, bottom, neck, wide, _IRON, 0.2 * wide)
            self._slab(0, neck - min(6 * u, neck - bottom), neck, wide, _STEEL)
        self._slab(0, neck, 0, wide - 2 * u, self.shade, wide - 2 * u - 0.95 * radius)

    def _carrier(self, back: float) -> None:
        """Tracks, and a house with its cab toward the `back` (±1)."""
        half, soles, canvas = self.half, self.soles, self.canvas
        radius = min(-0.27 * soles, half / 3)
        axle, deck = soles + radius, soles + 2.3 * radius
        self._slab(0, axle, deck, 0.45 * half, _IRON)
        ends = np.array([radius - half, half - radius]) + 1j * axle
        for colour, size in ((OUTLINE, 1), (_IRON, 0.93), (OUTLINE, 0.72)):
            canvas.line(self.on_screen(ends), colour, 2 * size * radius)
        rollers = np.linspace(ends[0], ends[1], min(round(half / radius / 0.7), 8))
        for colour, size in ((_STEEL, 0.56), (_IRON, 0.2)):
            canvas.dots(self.on_screen(rollers), colour, size * radius)
        cab = np.array([0.1, 0.1 + 0.7j, 0.24 + 1.3j, 0.8 + 1.3j, 0.84 + 0.45j, 0.84])
        window = np.array([0.19 + 0.58j, 0.19 + 0.7j, 0.3 + 1.2j, 0.72 + 1.2j, 0.75 + 0.58j])
        house = np.array([-0.2, -0.2 + 0.2j, 0.42j, 1 + 0.42j, 1.08 + 0.3j, 1.08 + 0.06j, 1])
        for shape, paint in ((cab, self.paint), (window, _IRON), (house, self.shade)):
            self._part(half * (back * shape.real + 1j * shape.imag) + 1j * deck, paint)

    def _bolt(self, x: float, top: float, size: float) -> None:
        """Its nut is on the plate, and its shank goes down into the floor."""
        depth = self.soles - 12 * self.unit
        hook = [x + 1j * top, x + 1j * depth, x - np.sign(x) * 6 * size + 1j * depth]
        self.canvas.line(self.on_screen(hook), _STEEL, 3 * size)
        self._slab(x, top, top + 9 * size, 2 * size, _STEEL)
        self._slab(x, top, top + 5 * size, 5.5 * size, _STEEL)

    def draw_counterweight(self) -> Point:
        """A stack of plates. Returns the middle of its top."""
        u, x = self.unit, self.arm.build.ballast_x * self.scale
        levels = self.soles + u * (_PLATE[1] + 9 * np.arange(5))
        for low, high in pairwise(levels):
            self._slab(x, low, high, 17 * u, _STEEL, u)
        left, top = self.on_screen(x + 1j * levels[-1])[0]
        return left, top

    # What moves.

    def draw_arm(self, joints: Sequence[complex], grip: float, side: float) -> None:
        """The jaws are about the last of the joints, `grip` of the way closed on a block."""
        *pivots, tip = joints
        reach = abs(tip - pivots[-1])
        ahead = (tip - pivots[-1]) / reach if reach else 1j
        wrist = min(10 * self.unit, self.radii[-1])
        flange = tip - ahead * min(side / 2 + 15 * self.unit, reach)
        for shape, colour in _gripper(self.unit, grip, side):
            self.canvas.polygon(self.on_screen(shape, tip, ahead), colour, OUTLINE)
        ends, radii = [*pivots, flange], [*self.radii, wrist]
        for i in reversed(range(len(pivots))):
            self._link(ends[i], ends[i + 1], 0.9 * radii[i], 0.9 * radii[i + 1])
        for i, centre in enumerate(self.on_screen(pivots).tolist()):
            self._housing(centre, radii[i], nth_hue(i))

    def _link(self, start: complex, end: complex, first: float, last: float) -> None:
        if start == end:
            return
        canvas, ahead = self.canvas, (end - start) / abs(end - start)
        # The side that faces away from a light at the upper left is in shade.
        away = (1j * ahead * self.turn * (0.6 + 0.8j)).real
        shape = _casting(round(abs(end - start), 2), first, last, round(away, 2))
        lines = self.on_screen(shape, start, ahead)
        (outline, lit, dark), ribs = lines[:-5].reshape(3, -1, 2), lines[-5:]
        canvas.flood(lit, self.paint)
        canvas.flood(dark, self.shade)
        canvas.line(dark[len(_ALONG) :], self.shade, 2)
        canvas.line(outline, OUTLINE, 2)
        if abs(end - start) > 7 * first:
            canvas.line(ribs, OUTLINE, 1, 0.45)

    def _housing(self, centre: Point, radius: float, hue: Colour) -> None:
        canvas = self.canvas
        canvas.disc(centre, radius + 1, OUTLINE)
        canvas.disc(centre, radius - 0.8, self.paint)
        canvas.disc(centre, 0.68 * radius, _IRON)
        if radius > 12:
            studs = complex(*centre) + 0.5 * radius * _STUDS
            canvas.dots(studs.view(float), _STEEL, 0.06 * radius)
        canvas.disc(centre, 0.3 * radius, hue)


@lru_cache(maxsize=512)
def _casting(length: float, first: float, last: float, away: float) -> Array:
    """A link along x: its outline, its lit and its dark side, and then five points of ribs."""
    widths = (first + (last - first) * _ALONG) * _WAIST
    inside, border = widths - 0.5, widths * (1 - 0.6 * abs(away) ** 0.5)
    offsets = np.array([widths, -widths, inside, -inside, border]) * math.copysign(1, away)
    dark, lit, dark_fill, lit_fill, shade = length * _ALONG + 1j * offsets
    ribs = [dark[2], lit[2], np.nan, dark[-3], lit[-3]]
    return np.concatenate([dark, lit[::-1], lit_fill, shade[::-1], dark_fill, shade[::-1], ribs])


@lru_cache(maxsize=8)
def _gripper(u: float, grip: float, side: float) -> list[tuple[Array, Rgb]]:
    """Two fingers, and the palm that they slide along. x runs ahead from between the jaws."""
    half = side / 2
    gap, palm, thick = half + 7 * u * (1 - grip), -half - u, 2 + 5.5 * u
    finger = 1j * gap + np.array(
        [palm, 0.7 * half, 0.7 * half + 0.4j * thick, 1j * thick, palm + 1j * thick]
    )
    wide, back = half + 7 * u + thick, palm - 14 * u
    edge = np.array(
        [palm + 1j * wide, palm - 7 * u + 1j * wide, palm - 10 * u + 12j * u, back + 11j * u]
    )
    return [(finger, _STEEL), (finger.conj(), _STEEL), (np.append(edge, edge[::-1].conj()), _IRON)]
