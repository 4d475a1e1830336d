"""Turns a list of marks into pixels, repainting only where the list differs from the last one.

A mark is a tuple: its box in pixels, the method that paints it, and that method's arguments. It
paints nothing outside its box, and equal marks paint alike. So the picture depends on the list
alone, however it was patched together.
"""

import ctypes
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import numpy as np
import pygame

from simlab.core.values.palette import Rgb
from simlab.ui import raster

Box = tuple[int, int, int, int]  # left, top, width and height
Mark = tuple[Any, ...]

MASKS = (0xFF0000, 0xFF00, 0xFF, 0)  # of the pixels that it can paint
FAR = 20_000  # pixels; pygame can hang on coordinates much larger

_MOST_CHANGES = 600  # beyond this many, finding the patches costs more than it saves


class Group:
    """Marks that are kept from frame to frame, and compared as one."""

    def __init__(self, marks: Sequence[Mark]) -> None:
        self.marks, self.boxes = marks, [pygame.Rect(it[0]) for it in marks]
        whole = self.boxes[0].unionall(self.boxes) if marks else pygame.Rect()
        self.box = tuple(whole)

    def within(self, patch: pygame.Rect) -> list[Mark]:
        """The single marks that touch a patch, from the bottom up."""
        found = []
        for index in patch.collidelistall(self.boxes):
            mark = self.marks[index]
            if mark[1] is Group:
                found += mark[2].within(patch)
            else:
                found.append(mark)
        return found


class Painter:
    def __init__(self, surface: pygame.Surface) -> None:
        self.surface = surface
        self._memory: tuple[int, int, int] | None = None
        self._painted: list[Mark] | None = None

    def _find_pixels(self) -> None:
        """A window's surface moves in memory whenever the window is resized."""
        surface = self.surface
        memory = surface._pixels_address, surface.get_height(), surface.get_pitch() // 4
        if memory != self._memory:
            self._memory, self._painted, (address, *shape) = memory, None, memory
            # surfarray's own view would lock the surface against blits for as long as it lived.
            pointer = ctypes.cast(address, ctypes.POINTER(ctypes.c_uint32))
            self._pixels = np.ctypeslib.as_array(pointer, shape)
            size = self._pixels.size
            scratch = np.zeros(size, np.uint8), np.empty(size + 1, np.uint32)
            self._sheets = self._pixels.ravel(), *scratch, shape[1]

    def forget(self) -> None:
        """The surface no longer holds the last picture."""
        self._painted = None

    def paint(self, marks: list[Mark]) -> list[pygame.Rect]:
        """Returns the patches that it painted."""
        self._find_pixels()
        old, self._painted = self._painted, None  # in case a mark fails
        whole = self.surface.get_rect()
        changes = [(0, 0, *whole.size)] if old is None else _differences(old, marks)
        patches = [whole] if len(changes) > _MOST_CHANGES else _merged(changes)
        picture = Group(marks)
        for patch in patches:
            patch.update(patch.clip(whole))
            self._paint_patch(patch, picture.within(patch))
        self._painted = marks.copy()
        return patches

    def _paint_patch(self, patch: pygame.Rect, marks: list[Mark]) -> None:
        for first in range(len(marks) - 1, -1, -1):  # what lies under a fill cannot be seen
            if marks[first][1] is Painter.fill and pygame.Rect(marks[first][0]).contains(patch):
                marks = marks[first:]
                break
        else:
            self.surface.fill((0, 0, 0), patch)
        for box, paint, *arguments in marks:
            paint(self, patch.clip(box), *arguments)

    # The kinds of mark. Each paints the part of itself that lies in `area`.

    def fill(self, area: pygame.Rect, colour: Rgb) -> None:
        raster.fill(self._pixels, *area, colour)

    def veil(self, area: pygame.Rect, size: tuple[int, int], colour: Rgb, alpha: int) -> None:
        self.surface.blit(_sheet(size, (*colour, alpha)), area, (0, 0, area.w, area.h))

    def picture(self, area: pygame.Rect, image: pygame.Surface, left: int, top: int) -> None:
        self.surface.blit(image, area, area.move(-left, -top))

    def rounded(self, area: pygame.Rect, box: Box, r: int, colour: Rgb) -> None:
        (left, top, width, height), surface, disc = box, self.surface, _disc(r, colour)
        surface.set_clip(area)
        surface.fill(colour, area.clip(left, top + r, width, height - 2 * r))
        for y, v in ((top, 0), (top + height - r, r)):
            surface.fill(colour, area.clip(left + r, y, width - 2 * r, r))
            surface.blit(disc, (left, y), (0, v, r, r))
            surface.blit(disc, (left + width - r, y), (r, v, r, r))
        surface.set_clip(None)

    def flood(self, area: pygame.Rect, points: bytes, scale: float, colour: Rgb) -> None:
        corners = np.frombuffer(points).reshape(-1, 2)
        raster.flood(self._pixels, *area, np.empty(len(corners)), corners, scale, colour)

    def disc(self, area: pygame.Rect, *shape: Any) -> None:
        raster.disc(self._pixels, *area, *shape)

    def stroke(self, area: pygame.Rect, points: bytes, *style: Any) -> None:
        places = np.frombuffer(points).reshape(-1, 2)
        raster.stroke(*self._sheets, *area, places, *style)


def _differences(old: Sequence[Mark], new: Sequence[Mark]) -> list[Box]:
    """The boxes of the marks that came, went, or changed places with another."""
    common, new = set(old).intersection(new), list(new)
    boxes: list[Box] = []
    # A group that was drawn anew in the same box has stayed, but for what differs within it.
    gone = {it[0]: it for it in old if it[1] is Group and it not in common}
    for index, mark in enumerate(new):
        if mark[1] is Group and mark not in common and (before := gone.pop(mark[0], None)):
            boxes += _differences(before[2].marks, mark[2].marks)
            new[index] = before
            common.add(before)
    stayed: tuple[list[Mark], list[Mark]] = ([], [])
    for marks, kept in zip((old, new), stayed, strict=True):
        for mark in marks:
            if mark in common:
                kept.append(mark)
            else:
                boxes.append(mark[0])
    if stayed[0] != stayed[1]:
        boxes += (it[0] for a, b in zip_longest(*stayed) if a != b for it in (a, b) if it)
    return boxes


def _merged(boxes: Iterable[Box]) -> list[pygame.Rect]:
    """Rectangles that hold all of these, and do not overlap."""
    patches: list[pygame.Rect] = []
    for box in boxes:
        patch = pygame.Rect(box)
        while (index := patch.collidelist(patches)) >= 0:
            patch.union_ip(patches.pop(index))
        patches.append(patch)
    return patches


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
