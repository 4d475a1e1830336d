"""The cell that the arm works in: the ground, and boxes such as walls, shelves and conveyors.

To touch a box is no collision, so that the tip can put a block down on one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_number
from simlab.core.values.parameters import Matrix
from simlab.models.arm.linkage import Mask, Point

SKIN = 1e-6  # m: whatever is less deep in a box only touches it


@dataclass(eq=False)
class Boxes(Matrix):
    """Rows of left, bottom, width and height."""

    def read(self, value: Any, degrees: bool = False) -> tuple[tuple[float, ...], ...]:
        rows = super().read(value, degrees)
        for number, (_, _, width, height) in enumerate(rows, 1):
            if min(width, height) <= 0:
                raise self.error(
                    tr(
                        "{name} must have a width and a height above 0 m, but obstacle {number} "
                        "has {width} and {height}. Give left, bottom, width and height.",
                        name=self.name,
                        number=number,
                        width=format_number(width),
                        height=format_number(height),
                    )
                )
        return rows


@dataclass(frozen=True)
class Obstacles:
    rows: tuple[tuple[float, ...], ...] = ()
    ground: float = 0.0  # its y

    @cached_property
    def boxes(self) -> Array:
        """A row of left, bottom, width and height for each."""
        return np.array(self.rows, dtype=float).reshape(-1, 4)

    @cached_property
    def insides(self) -> Array:
        """Left, bottom, right and top of each, less its skin."""
        corner, size = self.boxes[:, :2], self.boxes[:, 2:]
        skin = np.minimum(SKIN, size / 4)
        return np.hstack([corner + skin, corner + size - skin])

    def top_below(self, x: float, y: float) -> float:
        """The height at which something that falls from (x, y) comes to rest."""
        tops = [
            bottom + height
            for left, bottom, width, height in self.rows
            if left - SKIN <= x <= left + width + SKIN and bottom + height <= y + SKIN
        ]
        return max([self.ground, *tops])

    def containing(self, point: Point) -> int | None:
        """The index of the first obstacle that the point is inside."""
        inside = ((self.insides[:, :2] < point) & (point < self.insides[:, 2:])).all(axis=1)
        return int(inside.argmax()) if inside.any() else None

    def lifted(self, point: Point) -> Point:
        """The point, raised until it is in no obstacle."""
        while self.rows and (index := self.containing(point)) is not None:
            point = point[0], self.rows[index][1] + self.rows[index][3]
        return point

    def hits(self, joints: Array) -> Mask:
        """Whether each link is in each obstacle: a table for each pose."""
        starts = joints[..., :-1, np.newaxis, :]
        spans = np.diff(joints, axis=-2)[..., np.newaxis, :]
        spans = np.where(np.abs(spans) < 1e-200, 1e-200, spans)
        # The shares of a link at which its line crosses each side of a box.
        low, high = (self.insides[:, :2] - starts) / spans, (self.insides[:, 2:] - starts) / spans
        enters, leaves = np.minimum(low, high).max(axis=-1), np.maximum(low, high).min(axis=-1)
        return np.maximum(enters, 0) < np.minimum(leaves, 1)

    def hit_by(self, joints: Array) -> Mask:
        """Whether any link is in any obstacle, for each pose."""
        return self.hits(joints).any(axis=(-1, -2))
