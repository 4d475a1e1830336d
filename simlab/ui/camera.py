"""The one transform between metres and the screen, for drawing and for dragging alike."""

import math
from dataclasses import dataclass

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.ui.canvas import Point, Points


@dataclass(frozen=True)
class Camera:
    """The world's origin is at `origin` on screen, a metre is `scale` long, and y is up."""

    origin: Point
    scale: float

    @classmethod
    def fitting(cls, rect: Rect, x: tuple[float, float], y: tuple[float, float]) -> "Camera":
        """The closest view that has this part of the world in the middle of `rect`."""
        scale = min(max(rect.width, 1) / (x[1] - x[0]), max(rect.height, 1) / (y[1] - y[0]))
        return cls((rect.centerx - scale * sum(x) / 2, rect.centery + scale * sum(y) / 2), scale)

    def at(self, x: float, y: float) -> Point:
        return self.origin[0] + self.scale * x, self.origin[1] - self.scale * y

    def points(self, world: Points) -> Array:
        return np.asarray(world, float).reshape(-1, 2) * (self.scale, -self.scale) + self.origin

    def world(self, point: Point) -> Point:
        return (point[0] - self.origin[0]) / self.scale, (self.origin[1] - point[1]) / self.scale


def round_step(least: float) -> float:
    """The smallest of 1, 2, 5, 10, 20, … (or of their tenths) that is at least `least`."""
    decade = 10.0 ** math.floor(math.log10(least))
    return next(it * decade for it in (1, 2, 5, 10) if it * decade >= least * (1 - 1e-9))
