"""Named quantities that are computed from states, a whole column at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue
from simlab.core.values.reports import Axis

T = TypeVar("T")

_QUANTITIES = {
    "rad": tr("Angle"),
    "rad/s": tr("Rate"),
    "m": tr("Distance"),
    "m/s": tr("Velocity"),
    "N": tr("Force"),
    "N·m": tr("Torque"),
    "J": tr("Energy"),
}


@dataclass(eq=False)
class Rows:
    """Times, and the state at each."""

    t: Array
    states: Array
    _shared: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, t: float, state: Array) -> "Rows":
        """One moment."""
        return cls(np.array([t]), state[np.newaxis])

    def once(self, compute: Callable[["Rows"], T]) -> T:
        """`compute(self)`, remembered, for work that several signals share."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]


@dataclass(frozen=True, eq=False)
class Signal:
    """An exercise leaves it out if it needs a hidden value.

    With `reveals` it is observed instead: it comes from the true system, and is left out only when
    one of those parameters is hidden. One that is stored in the state must say so, or is left out.
    """

    label: str
    unit: str
    compute: Callable[[Rows], Array]
    hue: Hue = "ink"
    wraps: bool = False  # an angle that the window shows within ±180°
    reveals: tuple[str, ...] | None = None
    listed: bool = True  # otherwise a run has it when asked by name, but its table leaves it out

    def shown(self, value: float) -> float:
        return math.remainder(value, math.tau) if self.wraps and math.isfinite(value) else value


@dataclass(frozen=True)
class Stored:
    index: int

    def __call__(self, rows: Rows) -> Array:
        return rows.states[:, self.index]


def stored(index: int) -> Callable[[Rows], Array]:
    """The signal that is simply one entry of the state."""
    return Stored(index)


def column_of(table: Callable[[Rows], Array], *index: int) -> Callable[[Rows], Array]:
    """The signal that is one column of a table, which its other columns share."""
    where: Any = (slice(None), *index)
    return lambda rows: rows.once(table)[where]


TIME = Signal(tr("Time"), "s", lambda rows: rows.t)


def signal_axis(signals: Sequence[Signal]) -> Axis:
    """The axis that these signals, all of one unit, share."""
    first = signals[0]
    label = first.label if len(signals) == 1 else _QUANTITIES.get(first.unit, tr("Value"))
    return Axis(label, first.unit, wraps=all(it.wraps for it in signals))
