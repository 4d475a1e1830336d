"""Drawing in logical units, smooth and safely clipped, at any pixel density.

Each call only adds a mark to a list. A `Painter` makes pixels of what has changed.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import floor
from typing import Any, Literal, TypeVar

import numpy as np
import pygame
from pygame import FRect as Rect

from simlab.core.values.messages import language, translated, verbatim
from simlab.core.values.palette import Rgb
from simlab.ui import fonts, raster
from simlab.ui.painter import FAR, MASKS, Group, Mark, Painter
from simlab.ui.theme import Colour, Theme

T = TypeVar("T")
Point = tuple[float, float]
Points = Any  # a sequence of points, or an array with a row for each
Align = Literal["left", "center", "right"]

BODY, SMALL, LARGE = 13, 11, 16  # text sizes

_KEPT_DRAWINGS = 128
_SHIFTS = {"left": 0, "center": 0.5, "right": 1}
_CIRCLE = np.column_stack([f(np.linspace(0, math.tau, 97)) for f in (np.cos, np.sin)])


class Canvas:
    """A surface, or a new one of that many pixels, on which one logical unit is `scale` pixels."""

    def __init__(self, on: pygame.Surface | tuple[int, int], scale: float, theme: Theme) -> None:
        surface = on if isinstance(on, pygame.Surface) else pygame.Surface(on, 0, 32, MASKS)
        self.painter, self.scale, self.theme = Painter(surface), scale, theme
        self.size = surface.get_size()
        self.rect = self.clip = Rect(0, 0, self.size[0] / scale, self.size[1] / scale)
        self._whole = self._visible = surface.get_rect()
        self._marks: list[Mark] = []
        self._kept: dict[object, tuple[object, Group, Any]] = {}

    def begin(self) -> None:
        """Start the next picture."""
        self._marks = []

    def paint(self) -> list[pygame.Rect]:
        """Bring the surface up to date with what has been drawn. Returns where it changed."""
        return self.painter.paint(self._marks)

    @property
    def surface(self) -> pygame.Surface:
        self.paint()
        return self.painter.surface

    def forget(self) -> None:
        """Draw and paint all of the next picture anew."""
        self._kept.clear()
        self.painter.forget()

    def kept(self, name: object, shows: object, draw: Callable[[], T]) -> T:
        """`draw()`, or else the marks that it last made, if they still show `shows`.

        That must be all that it depends on, its place included.
        """
        key = (shows, self._visible, self.theme, language())
        old, group, result = self._kept.pop(name, (None, None, None))
        if group is None or old != key:
            first = len(self._marks)
            result = draw()
            group, self._marks[first:] = Group(self._marks[first:]), []
        self._kept[name] = key, group, result  # the most recently used is last
        if len(self._kept) > _KEPT_DRAWINGS:
            del self._kept[next(iter(self._kept))]
        if group.marks:
            self._marks.append((group.box, Group, group))
        return result  # type: ignore[return-value]

    def pixel_rect(self, rect: Rect) -> pygame.Rect:
        x, y, width, height = rect
        if not abs(x) + abs(y) + abs(width) + abs(height) < FAR:
            x, y, width, height = rect.clip(self.rect) if rect.colliderect(self.rect) else (0,) * 4
            if math.isnan(x + y + width + height):
                return pygame.Rect()
        # Not `round`, whose halves go to even numbers and make hairlines differ in weight.
        scale = self.scale
        left, top = floor(x * scale + 0.5), floor(y * scale + 0.5)
        right, bottom = floor((x + width) * scale + 0.5), floor((y + height) * scale + 0.5)
        return pygame.Rect(left, top, right - left, bottom - top)

    def clipped(self, rect: Rect) -> "_Clipping":
        """For a `with` block."""
        return _Clipping(self, rect)

    def _add(self, area: Any, *how: Any) -> None:
        if box := self._visible.clip(area):
            self._marks.append((tuple(box), *how))

    # Shapes.

    def fill(self, rect: Rect, colour: Colour) -> None:
        area = self.pixel_rect(rect)
        if not area:  # a hairline must not round away
            area.size = area.width or rect.width > 0, area.height or rect.height > 0
        if area.width > 0 and area.height > 0:
            self._add(area, Painter.fill, self.theme.rgb(colour))

    def box(
        self, rect: Rect, colour: Colour, radius: float = 6, edge: Colour | None = None
    ) -> None:
        """A rectangle with round corners."""
        if edge:
            self.box(rect, edge, radius)
            rect, radius = rect.inflate(-2, -2), radius - 1
        area, rgb = self.pixel_rect(rect), self.theme.rgb(colour)
        if area.width > 0 and area.height > 0:
            r = max(int(min(radius * self.scale, area.width / 2, area.height / 2)), 0)
            self._add(area, Painter.rounded, tuple(area), r, rgb)

    def veil(self, rect: Rect, colour: Colour, alpha: float) -> None:
        """A translucent rectangle."""
        area = self.pixel_rect(rect).clip(self._visible)
        if area.width > 0 and area.height > 0:
            self._add(area, Painter.veil, area.size, self.theme.rgb(colour), round(255 * alpha))

    def shadow(self, rect: Rect) -> None:
        """For a box that floats above the rest, and is drawn next."""
        left, top, right, bottom = rect.left + 6, rect.top + 9, rect.right - 6, rect.bottom - 3
        corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
        for width in (16, 22, 28):
            self.line(corners, (0, 0, 0), width, self.theme.shade)

    def line(
        self,
        points: Points,
        colour: Colour,
        width: float = 1.5,
        alpha: float | tuple[float, float] = 1.0,
        dash: float = 0.0,
    ) -> None:
        """A polyline, broken at NaN. Two alphas fade it from its first point to its last."""
        self._stroke(points, colour, width / 2, alpha, dash, True)

    def dots(self, points: Points, colour: Colour, radius: float, alpha: float = 1.0) -> None:
        self._stroke(points, colour, radius, alpha, 0.0, False)

    def disc(self, centre: Points, radius: float, colour: Colour, alpha: float = 1.0) -> None:
        x, y, r = float(centre[0]) * self.scale, float(centre[1]) * self.scale, radius * self.scale
        if abs(x) + abs(y) < 1e9 and 0 < radius < FAR:
            left, top = max(floor(x - r), 0), max(floor(y - r), 0)
            area = (left, top, max(floor(x + r) + 1 - left, 0), max(floor(y + r) + 1 - top, 0))
            self._add(area, Painter.disc, x, y, r, self.theme.rgb(colour), alpha)

    def ring(
        self, centre: Points, radius: float, colour: Colour, width: float = 1.5, **style: Any
    ) -> None:
        self.line(np.asarray(centre) + radius * _CIRCLE, colour, width, **style)

    def polygon(self, points: Points, colour: Colour, edge: Colour | None = None) -> None:
        corners = np.asarray(points, float)
        if len(corners) >= 3 and np.isfinite(corners).all():
            self.flood(corners, colour)
            self.line(np.concatenate([corners, corners[:1]]), edge or colour, 2 / self.scale)

    def flood(self, corners: Any, colour: Colour) -> None:
        """A polygon with a ragged edge, for a line to cover. Its corners are a finite array."""
        points = np.array(corners, float)
        area = raster.bounds(points, self.scale, 1.0)
        self._add(area, Painter.flood, points.tobytes(), self.scale, self.theme.rgb(colour))

    def arrow(self, start: Points, end: Points, colour: Colour, width: float = 2.5) -> None:
        tail, tip = complex(*start), complex(*end)
        if not 1 < abs(tip.real - tail.real) + abs(tip.imag - tail.imag) < 1e9:
            return
        head = (tip - tail) * min(3.6 * width / abs(tip - tail), 1)
        neck = tip - head
        self.line([start, (neck.real, neck.imag)], colour, width)
        corners = (tip, neck + 0.42j * head, neck - 0.42j * head)
        self.polygon([(it.real, it.imag) for it in corners], colour)

    def _stroke(
        self, points: Points, colour: Colour, radius: float, alpha: Any, dash: float, joined: bool
    ) -> None:
        if not 0 < radius < FAR:
            return
        places, scale = np.array(points, float, order="C").reshape(-1, 2), self.scale
        first, last = alpha if isinstance(alpha, tuple) else (alpha, alpha)
        style = (scale, radius * scale, self.theme.rgb(colour), first, last, dash * scale)
        area = raster.bounds(places, scale, radius * scale)
        self._add(area, Painter.stroke, places.tobytes(), *style, joined)

    def picture(self, surface: pygame.Surface, at: Point) -> None:
        """A surface, pixel for pixel, with its top left corner at a point. It must never change."""
        self._place(surface, *self.pixel_rect(Rect(at, (0, 0))).topleft)

    def _place(self, image: pygame.Surface, left: int, top: int) -> None:
        self._add((left, top, *image.get_size()), Painter.picture, image, left, top)

    def copy(self, rect: Rect) -> pygame.Surface:
        area = self.pixel_rect(rect).clip(self._whole)
        return self.surface.subsurface(area).copy() if area else pygame.Surface((0, 0))

    # Text. It is translated here, so the fonts' caches hold what is shown.

    def text(
        self,
        text: str,
        at: Point,
        colour: Colour | None = None,
        size: float = BODY,
        align: Align = "left",
        bold: bool = False,
        room: float | None = None,
    ) -> float:
        """One line, centred on the height of `at`, and cut to `room`. Returns its width."""
        if not (text and abs(at[0]) + abs(at[1]) < FAR):
            return 0.0
        text, pixels = translated(text), round(size * self.scale)
        if room is not None:
            text = fonts.shortened(text, pixels, bold, math.ceil(room * self.scale))
        image = fonts.render(text, pixels, bold, self.theme.rgb(colour or self.theme.text))
        width, height = image.get_size()
        left = at[0] * self.scale - _SHIFTS[align] * width
        self._place(image, floor(left + 0.5), floor(at[1] * self.scale - height / 2 + 0.5))
        return width / self.scale

    def upright_text(self, text: str, centre: Point, colour: Colour) -> None:
        image = _upright(translated(text), round(SMALL * self.scale), self.theme.rgb(colour))
        self._place(image, *image.get_rect(center=[it * self.scale for it in centre]).topleft)

    def shortened(self, text: str, room: float, size: float = BODY) -> str:
        pixels = round(size * self.scale)
        return verbatim(fonts.shortened(translated(text), pixels, False, int(room * self.scale)))

    def width_of(self, text: str, size: float = BODY, bold: bool = False) -> float:
        return fonts.measure(translated(text), round(size * self.scale), bold) / self.scale

    def wrap(self, text: str, room: float, size: float = BODY) -> Sequence[str]:
        pixels = round(size * self.scale)
        lines = fonts.wrapped(translated(text), pixels, max(int(room * self.scale), 30))
        return [verbatim(it) for it in lines]

    def paragraph(
        self, text: str, at: Point, room: float, colour: Colour | None = None, size: float = BODY
    ) -> float:
        """Wrapped text with its top left corner at a point. Returns its height."""
        lines, pitch = self.wrap(text, room, size), size + 5
        for index, line in enumerate(lines):
            self.text(line, (at[0], at[1] + (index + 0.5) * pitch), colour, size)
        return len(lines) * pitch


class _Clipping:
    def __init__(self, canvas: Canvas, rect: Rect) -> None:
        self._canvas, self._rect = canvas, rect

    def __enter__(self) -> None:
        canvas = self._canvas
        self._outer = canvas.clip, canvas._visible
        canvas.clip = canvas.clip.clip(self._rect)
        canvas._visible = canvas.pixel_rect(canvas.clip).clip(canvas._whole)

    def __exit__(self, *_: object) -> None:
        self._canvas.clip, self._canvas._visible = self._outer


@lru_cache(maxsize=64)
def _upright(text: str, pixels: int, colour: Rgb) -> pygame.Surface:
    # Turning locks a surface, and another thread may be drawing the one in the cache.
    return pygame.transform.rotate(fonts.render(text, pixels, False, colour).copy(), 90)
