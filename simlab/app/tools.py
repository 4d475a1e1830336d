"""What can be laid over any stage: a ruler and a protractor."""

import cmath
import math

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_number, format_quantity
from simlab.scenes.drawing import nearest
from simlab.scenes.scene import Scene
from simlab.ui.camera import round_step
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.gui import Gesture


class Instrument:
    """Laid between two places by a drag. An end that is dropped on a body stays on it."""

    hint = ""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._ends: list[Point | int] = []  # a place in the world, or the index of a body

    def _end_at(self, point: Point) -> Point | int:
        camera = self._scene.camera
        body = nearest(camera.points([it.position for it in self._scene.bodies()]), point, 16)
        return camera.world(point) if body is None else body

    def press(self, point: Point) -> Gesture:
        self._ends = [self._end_at(point)] * 2

        def move(to: Point) -> None:
            self._ends[1] = self._end_at(to)

        return Gesture(move)

    @property
    def span(self) -> tuple[complex, complex] | None:
        """Its two ends in the world."""
        bodies = self._scene.bodies()
        if not self._ends or any(isinstance(it, int) and it >= len(bodies) for it in self._ends):
            return None
        a, b = (complex(*(bodies[it].position if isinstance(it, int) else it)) for it in self._ends)
        return (a, b) if a != b and cmath.isfinite(a - b) else None

    def reading(self, start: complex, end: complex) -> str:
        raise NotImplementedError

    def draw_scale(self, canvas: Canvas, a: complex, b: complex) -> None:
        raise NotImplementedError

    def draw(self, canvas: Canvas) -> None:
        if not (span := self.span):
            return
        a, b = (complex(*self._scene.camera.at(it.real, it.imag)) for it in span)
        if abs(b - a) < 2e4:
            self.draw_scale(canvas, a, b)
        _strokes(canvas, np.array([a]), np.array([b]), 2)
        canvas.dots([(a.real, a.imag), (b.real, b.imag)], "yellow", 3.5)
        text = self.reading(*span)
        label = Rect(b.real + 22, b.imag - 34, canvas.width_of(text, 15, True) + 16, 26)
        label.clamp_ip(self._scene.stage.inflate(-8, -8))
        canvas.box(label, canvas.theme.panel, 6, "yellow")
        canvas.text(text, label.center, size=15, align="center", bold=True)


class Ruler(Instrument):
    hint = tr("Ruler: drag from one place to another. Esc puts it down.")

    def reading(self, start: complex, end: complex) -> str:
        return format_quantity(abs(end - start), "m")

    def draw_scale(self, canvas: Canvas, a: complex, b: complex) -> None:
        scale, along = self._scene.camera.scale, (b - a) / abs(b - a)
        feet = a + along * np.arange(0, abs(b - a), round_step(8 / scale) * scale)
        _strokes(canvas, feet, feet - 1j * along * np.where(np.arange(len(feet)) % 5, 5, 11))


class Protractor(Instrument):
    hint = tr("Protractor: drag outward from the corner of the angle. Esc puts it down.")

    def reading(self, start: complex, end: complex) -> str:
        span, up = end - start, 1 if self._scene.angles_from_above else -1
        degrees = round(math.degrees(math.atan2(span.real, up * span.imag)), 1) + 0.0
        return f"{degrees:.1f}°".replace("-", "−")

    def draw_scale(self, canvas: Canvas, a: complex, b: complex) -> None:
        radius, down = (
            min(max(0.7 * abs(b - a), 60), 150),
            -1 if self._scene.angles_from_above else 1,
        )
        degrees = np.arange(-175, 181, 5)
        rays = np.sin(np.radians(degrees)) + 1j * down * np.cos(np.radians(degrees))
        _strokes(canvas, a + radius * rays, a + (radius - np.where(degrees % 30, 4, 10)) * rays)
        _strokes(canvas, np.array([a]), np.array([a + 1j * down * radius]))
        for angle, place in zip(degrees[5::6], a + (radius + 15) * rays[5::6], strict=True):
            canvas.text(format_number(angle), (place.real, place.imag), "yellow", SMALL, "center")


def _strokes(canvas: Canvas, starts: np.ndarray, ends: np.ndarray, width: float = 1.2) -> None:
    path = np.column_stack([starts, ends, starts * np.nan]).ravel()
    canvas.line(np.column_stack([path.real, path.imag]), "yellow", width)
