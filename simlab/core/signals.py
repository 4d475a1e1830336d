"""Named quantities that are computed from states, a whole column at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from simlab.core.arrays import Array
from simlab.core.palette import Hue

T = TypeVar("T")


@dataclass(eq=False)
class Rows:
    """Times, and the state at each."""

    t: Array
    states: Array
    _shared: dict[Any, Any] = field(default_factory=dict)

    def once(self, compute: Callable[["Rows"], T]) -> T:
        """`compute(self)`, remembered, for work that several signals share."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]


@dataclass(frozen=True, eq=False)
class Signal:
    label: str
    unit: str
    compute: Callable[[Rows], Array]
    hue: Hue = "ink"
    wraps: bool = False  # an angle that the window shows within ±180°
    reveals: tuple[str, ...] = ()  # parameters it gives away: it is hidden when they are

    def shown(self, value: float) -> float:
        return math.remainder(value, math.tau) if self.wraps and math.isfinite(value) else value


def stored(index: int) -> Callable[[Rows], Array]:
    """The signal that is simply one entry of the state."""
    return lambda rows: rows.states[:, index]


TIME = Signal("Time", "s", lambda rows: rows.t)
