"""What passes between Simlab and the process that searches. It imports only numpy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simlab.core.values.arrays import Array


@dataclass(frozen=True, eq=False)
class Problem:
    source: str  # these two are those of `Forced`
    constants: tuple[float, ...]
    coordinates: int  # how many pairs lead the phase; the rest is of the first order
    start_time: float
    start: Array
    goal: Array
    turns: Array  # 2π for each angle, which may end any number of turns from its goal
    limits: Array  # (low, high) for each input; infinite where there is none
    tracks: Array  # the same for each variable
    reserve: float
    duration: float | None  # None asks for the least time, and a number for the least effort

    @property
    def positions(self) -> slice:
        return slice(0, 2 * self.coordinates, 2)

    @property
    def rates(self) -> slice:
        return slice(1, 2 * self.coordinates, 2)

    @property
    def usable(self) -> Array:
        """The limits, less the reserve."""
        return narrowed(self.limits, self.reserve)


class Path(NamedTuple):
    """A guess or a solution."""

    time: float
    phases: Array  # a row for each edge
    inputs: Array  # a row for each cell
    shares: Array | None = None  # of the time, at each edge; None for equal cells

    @property
    def edges(self) -> Array:
        return np.linspace(0, 1, len(self.phases)) if self.shares is None else self.shares


class Found(NamedTuple):
    path: Path
    can_stay: bool


def narrowed(ranges: Array, share: float) -> Array:
    """Rows of (low, high), each with this share of its width taken off, if it has a width."""
    width = ranges[:, 1:] - ranges[:, :1]
    width[width == np.inf] = 0
    return ranges + share / 2 * width * (1, -1)
