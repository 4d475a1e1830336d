"""The record of a run: signals by name, and marks where something happened."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.core.mechanics.exercise import view
from simlab.core.mechanics.signals import TIME, Rows, Signal
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.hidden import optional
from simlab.core.values.messages import tr


@dataclass(frozen=True)
class Mark:
    """An `Event`, with its time."""

    t: float
    kind: str
    label: str


@dataclass(frozen=True)
class Segment:
    """A stretch of a run under one set of parameters."""

    system: System
    rows: Rows

    def column(self, name: str) -> Array:
        """A signal, or NaN where this system lacks it: a link that had not been added yet."""
        if signal := TIME if name == "t" else self.system.signals.get(name):
            with optional():
                return signal.compute(self.rows)
        return np.full(len(self.rows.t), np.nan)

    def hiding(self, hidden: Sequence[str]) -> "Segment":
        return Segment(view(self.system, hidden), self.rows) if hidden else self


class _NoSuchSignal(SimlabError, KeyError):
    """Bad input to a user, and a missing key to whatever takes a trace for a mapping."""

    __str__ = SimlabError.__str__


class Trace(Mapping[str, Array]):
    """`trace["t"]`, `trace["theta1"]`, …: arrays in SI units, computed when first asked for."""

    def __init__(
        self, segments: Sequence[Segment], marks: Sequence[Mark] = (), hidden: Sequence[str] = ()
    ) -> None:
        self._segments = [it.hiding(hidden) for it in segments]
        self._columns: dict[str, Array] = {}
        self.marks = tuple(marks)

    @cached_property
    def signals(self) -> dict[str, Signal]:
        systems = dict.fromkeys(segment.system for segment in self._segments)
        found = {"t": TIME}
        for system in sorted(systems, key=lambda it: -len(it.signals)):
            found |= system.signals
        return found

    def hiding(self, hidden: Sequence[str]) -> "Trace":
        return Trace(self._segments, self.marks, hidden)

    @property
    def units(self) -> dict[str, str]:
        return {name: signal.unit for name, signal in self.signals.items() if signal.listed}

    def pieces(self, most: int) -> Iterator[Segment]:
        """The run in stretches of at most so many samples, which remember nothing."""
        for segment in self._segments:
            t, states = segment.rows.t, segment.rows.states
            for i in range(0, len(t), most):
                yield Segment(segment.system, Rows(t[i : i + most], states[i : i + most]))

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise _NoSuchSignal(
                unknown(tr("no signal {name}.", name=quoted(name)), name, self.signals).message
            )
        if name not in self._columns:
            self._columns[name] = np.concatenate([it.column(name) for it in self._segments])
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self.signals

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __len__(self) -> int:
        return len(self.units)

    def __repr__(self) -> str:
        return f"<Trace of {len(self['t'])} samples: {', '.join(self)}>"
