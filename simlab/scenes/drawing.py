"""Things that several scenes draw, so that they look the same in each."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from pygame import FRect as Rect

from simlab.core.engine.simulation import Simulation
from simlab.core.values.arrays import Array
from simlab.core.values.numbers import format_quantity
from simlab.ui.camera import Camera, round_step
from simlab.ui.canvas import SMALL, Canvas, Point, Points
from simlab.ui.theme import Colour


def _grid_step(camera: Camera) -> float:
    return round_step(56 / camera.scale)


def draw_grid(canvas: Canvas, stage: Rect, camera: Camera) -> None:
    """Dots at round distances."""

    def draw() -> None:
        pitch = _grid_step(camera) * camera.scale
        xs = np.arange(stage.left + (camera.origin[0] - stage.left) % pitch, stage.right, pitch)
        ys = np.arange(stage.top + (camera.origin[1] - stage.top) % pitch, stage.bottom, pitch)
        canvas.dots(np.stack(np.meshgrid(xs, ys), -1), canvas.theme.edge, 1.1)

    canvas.kept("grid", (*stage, camera), draw)


def draw_scale_bar(canvas: Canvas, stage: Rect, camera: Camera) -> None:
    """How far apart the grid's dots are. It clears its place, since a wall may pass there."""

    def draw() -> None:
        step, theme = _grid_step(camera), canvas.theme
        pitch, right, y = step * camera.scale, stage.right - 16, stage.top + 18
        left, text = right - pitch, format_quantity(step, "m")
        canvas.fill(Rect(left - 4, y - 8, pitch + 8, 28), theme.stage)
        canvas.line([(left, y - 4), (left, y), (right, y), (right, y - 4)], theme.muted, 1.2)
        canvas.text(text, (right - pitch / 2, y + 11), theme.muted, SMALL, "center")

    canvas.kept("scale bar", (*stage, camera.scale), draw)


def draw_pivot(canvas: Canvas, centre: Points, radius: float = 7) -> None:
    canvas.disc(centre, radius, canvas.theme.muted)
    canvas.disc(centre, radius * 3 / 7, canvas.theme.stage)


def draw_bob(
    canvas: Canvas, centre: Points, radius: float, colour: Colour, lit: bool = False
) -> None:
    if lit:
        canvas.disc(centre, radius + 7, colour, 0.25)
    if radius > 6:
        canvas.disc(centre, radius + 1.5, canvas.theme.stage)
    canvas.disc(centre, radius, colour)


def draw_hollow_bob(canvas: Canvas, centre: Points, radius: float, colour: Colour) -> None:
    """That of a twin or a ghost."""
    canvas.disc(centre, radius, colour)
    canvas.disc(centre, radius - 2, canvas.theme.stage)


def draw_spring(
    canvas: Canvas, start: Points, end: Points, colour: Colour, width: float = 9, coils: int = 9
) -> None:
    a, b = complex(*start), complex(*end)
    across = 1j * (b - a) / (math.dist(start, end) or 1)
    along, wave = _coil(coils)
    canvas.line((a + (b - a) * along + across * width * wave).view(float), colour, 2)


@cache
def _coil(turns: int) -> tuple[Array, Array]:
    """The shares of a spring's length and of its width, with its two straight ends."""
    wound = np.linspace(0, 1, 12 * turns + 1)
    return np.r_[0, 0.1 + 0.8 * wound, 1], np.r_[0, np.sin(math.tau * turns * wound), 0]


def draw_hatching(canvas: Canvas, start: Point, end: Point) -> None:
    """A wall or the ground: a line with strokes on its right-hand side."""
    a, b = complex(*start), complex(*end)
    if not 0 < abs(b - a) < 1e5:
        return
    along = (b - a) / abs(b - a)
    feet = a + along * np.arange(9, abs(b - a), 12)
    strokes = np.column_stack([feet, feet + along * (-8 + 8j), feet * np.nan]).ravel()
    canvas.line(np.column_stack([strokes.real, strokes.imag]), canvas.theme.edge, 1.5)
    canvas.line([start, end], canvas.theme.muted, 2)


def draw_ground(canvas: Canvas, curve: Array, origin: Point, pitch: float) -> None:
    """A surface of any shape, hatched on its right-hand side. The strokes move with `origin`."""
    path = curve[np.isfinite(curve).all(axis=1)] @ [1, 1j]
    lengths = np.append(0, np.cumsum(np.abs(np.diff(path))))
    if 0 < lengths[-1] < 1e5:
        way = np.exp(1j * np.angle(path[1] - path[0]))
        first = ((complex(*origin) - path[0]) / way).real % pitch
        marks = np.arange(first + 1, lengths[-1], pitch)
        feet, behind = (np.interp(it, lengths, path) for it in (marks, marks - 1))
        tips = feet + (feet - behind) * 0.75 * pitch * (-1 + 1j)
        strokes = np.column_stack([feet, tips, feet * np.nan]).ravel()
        hatch = canvas.theme.faded("grey", 0.45)
        canvas.line(np.column_stack([strokes.real, strokes.imag]), hatch, pitch / 8)
    canvas.line(curve, canvas.theme.muted, 2)


def draw_trail(
    canvas: Canvas,
    camera: Camera,
    simulation: Simulation,
    signals: tuple[str, str],
    head: Points,
    colour: Colour,
    seconds: float = 4.0,
) -> None:
    """The fading path of the point with these x and y signals, which is now drawn at `head`."""
    x, y = (simulation.recent(it, seconds) for it in signals)
    path = np.empty((len(x), 2))
    path[:, 0], path[:, 1] = camera.at(x, y)  # type: ignore[arg-type]
    path[-1] = head
    canvas.line(path, colour, 2, (0.0, 0.85))


def draw_pointer(canvas: Canvas, stage: Rect, place: Array, colour: Colour) -> None:
    """An arrow at the edge of the stage, toward something that has left it."""
    room = stage.inflate(-16, -16)
    tip = np.clip(place, room.topleft, room.bottomright)
    canvas.arrow(tip - 26 * (place - tip) / (np.hypot(*(place - tip)) or 1), tip, colour, 3.5)


def draw_banner(
    canvas: Canvas, stage: Rect, text: str, row: int = 0, colour: Colour = "red"
) -> None:
    """An alert in words, at the top of the stage."""
    size = next((it for it in (16, 14) if canvas.width_of(text, it, True) + 40 < stage.width), 12)
    width = min(canvas.width_of(text, size, bold=True) + 36, stage.width - 20)
    rect = Rect(stage.centerx - width / 2, stage.top + 12 + 42 * row, width, 34)
    canvas.box(rect, colour, 8)
    canvas.text(text, rect.center, canvas.theme.on_accent, size, "center", True, width - 16)


def nearest(points: Array, point: Point, within: float | Sequence[float] | Array) -> int | None:
    """The index of the nearest of these points on screen, if it is near enough to be meant."""
    offsets = np.asarray(points).reshape(-1, 2) - point
    distances = np.hypot(offsets[:, 0], offsets[:, 1])
    (near,) = (distances <= within).nonzero()
    return int(near[distances[near].argmin()]) if len(near) else None
