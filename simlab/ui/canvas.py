"""Drawing in logical units, smooth and safely clipped, at any pixel density."""

import ctypes
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from math import floor
from typing import Any, Literal

import numpy as np
import pygame
from pygame import FRect as Rect

from simlab.core.values.messages import translated
from simlab.core.values.palette import Rgb
from simlab.ui import fonts, raster
from simlab.ui.theme import Colour, Theme

Point = tuple[float, float]
Points = Any  # a sequence of points, or an array with a row for each
Align = Literal["left", "center", "right"]

BODY, SMALL, LARGE = 13, 11, 16  # text sizes

_FAR = 20_000  # pixels; pygame can hang on coordinates much larger
_SHIFTS = {"left": 0, "center": 0.5, "right": 1}
_CIRCLE = np.column_stack([f(np.linspace(0, math.tau, 97)) for f in (np.cos, np.sin)])


class Canvas:
    """A surface of `size` pixels, on which one logical unit is `scale` pixels."""

    def __init__(self, size: tuple[int, int], scale: float, theme: Theme) -> None:
        self.surface = pygame.Surface(size, 0, 32, (0xFF0000, 0xFF00, 0xFF, 0))
        self.scale, self.theme = scale, theme
        self.rect = self.clip = Rect(0, 0, size[0] / scale, size[1] / scale)
        self._clip_pixels = (0, 0, *size)
        # surfarray's own view would lock the surface against blits for as long as it lived.
        address = pygame.surfarray.pixels2d(self.surface).ctypes.data
        shape = (size[1], self.surface.get_pitch() // 4)
        self._pixels = np.ctypeslib.as_array(
            ctypes.cast(address, ctypes.POINTER(ctypes.c_uint32)), shape
        )
        self._cover = np.zeros(shape, np.uint8)
        self._touched = np.empty(self._cover.size, np.int32)

    def pixel_rect(self, rect: Rect) -> pygame.Rect:
        x, y, width, height = rect
        if not abs(x) + abs(y) + abs(width) + abs(height) < _FAR:
            x, y, width, height = rect.clip(self.rect) if rect.colliderect(self.rect) else (0,) * 4
            if math.isnan(x + y + width + height):
                return pygame.Rect()
        # Not `round`, whose halves go to even numbers and make hairlines differ in weight.
        left, top = floor(x * self.scale + 0.5), floor(y * self.scale + 0.5)
        right, bottom = (
            floor((x + width) * self.scale + 0.5),
            floor((y + height) * self.scale + 0.5),
        )
        return pygame.Rect(left, top, right - left, bottom - top)

    @contextmanager
    def clipped(self, rect: Rect) -> Iterator[None]:
        outer = self.clip
        self._set_clip(outer.clip(rect))
        try:
            yield
        finally:
            self._set_clip(outer)

    def _set_clip(self, rect: Rect) -> None:
        area = self.pixel_rect(rect).clip(self.surface.get_rect())
        self.clip, self._clip_pixels = rect, (area.left, area.top, area.right, area.bottom)
        self.surface.set_clip(area)

    # Shapes.

    def fill(self, rect: Rect, colour: Colour) -> None:
        area = self.pixel_rect(rect)
        if not area:  # a hairline must not round away
            area.size = area.width or rect.width > 0, area.height or rect.height > 0
        self.surface.fill(self.theme.rgb(colour), area.clip(self.surface.get_clip()))

    def box(
        self, rect: Rect, colour: Colour, radius: float = 6, edge: Colour | None = None
    ) -> None:
        """A rectangle with round corners."""
        if edge:
            self.box(rect, edge, radius)
            rect, radius = rect.inflate(-2, -2), radius - 1
        area, rgb = self.pixel_rect(rect), self.theme.rgb(colour)
        r = int(min(radius * self.scale, area.width / 2, area.height / 2))
        visible = self.surface.get_clip()
        if area.width <= 0 or area.height <= 0 or not area.colliderect(visible):
            return
        self.surface.fill(rgb, area.inflate(0, -2 * r).clip(visible))
        if r <= 0:
            return
        disc = _disc(r, rgb)
        for y, v in ((area.top, 0), (area.bottom - r, r)):
            self.surface.fill(rgb, visible.clip(area.left + r, y, area.width - 2 * r, r))
            self.surface.blit(disc, (area.left, y), (0, v, r, r))
            self.surface.blit(disc, (area.right - r, y), (r, v, r, r))

    def veil(self, rect: Rect, colour: Colour, alpha: float) -> None:
        """A translucent rectangle."""
        area = self.pixel_rect(rect).clip(self.surface.get_clip())
        self.surface.blit(_sheet(area.size, (*self.theme.rgb(colour), round(255 * alpha))), area)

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
        self.dots([centre], colour, radius, alpha)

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
        inside = np.minimum(np.maximum(corners * self.scale - 0.5, -_FAR), _FAR).round()
        pygame.draw.polygon(self.surface, self.theme.rgb(colour), inside.tolist())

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
        places = np.ascontiguousarray(points, float).reshape(-1, 2)
        red, green, blue = self.theme.rgb(colour)
        first, last = alpha if isinstance(alpha, tuple) else (alpha, alpha)
        if 0 < radius < _FAR:
            raster.stroke(
                self._pixels,
                self._cover,
                self._touched,
                self._clip_pixels,
                places,
                self.scale,
                radius * self.scale,
                red << 16 | green << 8 | blue,
                first,
                last,
                dash * self.scale,
                joined,
            )

    def picture(self, surface: pygame.Surface, at: Point) -> None:
        """A surface, pixel for pixel, with its top left corner at a point."""
        self.surface.blit(surface, self.pixel_rect(Rect(at, (0, 0))))

    def copy(self, rect: Rect) -> pygame.Surface:
        area = self.pixel_rect(rect).clip(self.surface.get_rect())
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
        if not (text and abs(at[0]) + abs(at[1]) < _FAR):
            return 0.0
        text, pixels = translated(text), round(size * self.scale)
        if room is not None:
            text = fonts.shortened(text, pixels, bold, math.ceil(room * self.scale))
        image = fonts.render(text, pixels, bold, self.theme.rgb(colour or self.theme.text))
        width, height = image.get_size()
        left = at[0] * self.scale - _SHIFTS[align] * width
        self.surface.blit(image, (floor(left + 0.5), floor(at[1] * self.scale - height / 2 + 0.5)))
        return width / self.scale

    def upright_text(self, text: str, centre: Point, colour: Colour) -> None:
        pixels, rgb = round(SMALL * self.scale), self.theme.rgb(colour)
        # Turning locks a surface, and another thread may be drawing the one in the cache.
        level = fonts.render(translated(text), pixels, False, rgb).copy()
        image = pygame.transform.rotate(level, 90)
        self.surface.blit(image, image.get_rect(center=[it * self.scale for it in centre]))

    def shortened(self, text: str, room: float, size: float = BODY) -> str:
        pixels = round(size * self.scale)
        return fonts.shortened(translated(text), pixels, False, int(room * self.scale))

    def width_of(self, text: str, size: float = BODY, bold: bool = False) -> float:
        return fonts.measure(translated(text), round(size * self.scale), bold) / self.scale

    def wrap(self, text: str, room: float, size: float = BODY) -> Sequence[str]:
        pixels = round(size * self.scale)
        return fonts.wrapped(translated(text), pixels, max(int(room * self.scale), 30))

    def paragraph(
        self, text: str, at: Point, room: float, colour: Colour | None = None, size: float = BODY
    ) -> float:
        """Wrapped text with its top left corner at a point. Returns its height."""
        lines, pitch = self.wrap(text, room, size), size + 5
        for index, line in enumerate(lines):
            self.text(line, (at[0], at[1] + (index + 0.5) * pitch), colour, size)
        return len(lines) * pitch


@lru_cache(maxsize=256)
def _disc(radius: int, colour: Rgb) -> pygame.Surface:
    offsets = np.arange(2 * radius) + 0.5 - radius
    return tinted(
        255 * np.clip(radius + 0.5 - np.hypot(*np.meshgrid(offsets, offsets)), 0, 1), colour
    )


@lru_cache(maxsize=8)
def _sheet(size: tuple[int, int], colour: tuple[int, int, int, int]) -> pygame.Surface:
    sheet = pygame.Surface(size, pygame.SRCALPHA)
    sheet.fill(colour)
    return sheet


def tinted(coverage: Any, colour: Rgb) -> pygame.Surface:
    """A surface of one colour, as opaque as `coverage[row, column]` says, from 0 to 255."""
    surface = pygame.Surface(coverage.shape[::-1], pygame.SRCALPHA)
    surface.fill(colour)
    if coverage.size:
        pygame.surfarray.pixels_alpha(surface)[:] = coverage.T
    return surface
