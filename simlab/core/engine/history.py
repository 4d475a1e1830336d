"""The state at every recent tick, in bounded memory, with the columns that plots read."""

import bisect
from dataclasses import dataclass

import numpy as np

from simlab.core.engine.commands import TICKS_PER_SECOND
from simlab.core.engine.trace import Segment
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array

KEPT_TICKS = 600 * TICKS_PER_SECOND

_BLOCK_TICKS = 2048
_COLUMN_TICKS = KEPT_TICKS + 8 * _BLOCK_TICKS
_KEPT_COLUMNS = 48
_GAP = 1024  # ticks


@dataclass(eq=False)
class _Block:
    """Consecutive ticks under one system. `states` has room to grow."""

    first: int
    system: System
    states: Array
    count: int = 0


class _Column:
    """One signal over the ticks from `low` up to `high`. `values[0]` is that of tick `base`."""

    def __init__(self, base: int) -> None:
        self.values = np.empty(_COLUMN_TICKS)
        self.base = self.low = self.high = base

    def rebase(self, base: int) -> None:
        self.low, self.high = max(self.low, base), max(self.high, base)
        kept = self.values[self.low - self.base : self.high - self.base]
        self.values[self.low - base : self.high - base] = kept
        self.base = base


class History:
    """Ticks from `first` up to, but not including, `end`."""

    def __init__(self, first: int) -> None:
        self.first = self.end = first
        self._blocks: list[_Block] = []
        self._columns: dict[tuple[str, ...], _Column] = {}
        self._last_asked: tuple[tuple[int, int] | None, list[Segment]] = None, []

    def append(self, system: System, states: Array) -> None:
        while len(states):
            block = self._blocks[-1] if self._blocks else None
            if not block or block.system is not system or block.count == _BLOCK_TICKS:
                block = _Block(self.end, system, states[:0])
                self._blocks.append(block)
            taken = states[: _BLOCK_TICKS - block.count]
            count = block.count + len(taken)
            if count > len(block.states):
                block.states = np.resize(block.states, (min(2 * count, _BLOCK_TICKS), len(taken.T)))
            block.states[block.count : count] = taken
            block.count, self.end, states = count, self.end + len(taken), states[len(taken) :]
        while len(self._blocks) > 1 and self.end - self._blocks[1].first > KEPT_TICKS:
            del self._blocks[0]
            self.first = self._blocks[0].first

    def truncate(self, end: int) -> None:
        """Forget every tick from `end` on."""
        while self._blocks and self._blocks[-1].first >= end:
            self._blocks.pop()
        if self._blocks:
            self._blocks[-1].count = min(self._blocks[-1].count, end - self._blocks[-1].first)
        self.end, self._last_asked = end, (None, [])
        for column in self._columns.values():
            column.low, column.high = min(column.low, end), min(column.high, end)

    def at(self, tick: int) -> tuple[System, Array]:
        block = self._blocks[self._index(tick)]
        return block.system, block.states[tick - block.first]

    def segments(self, first: int, end: int) -> list[Segment]:
        """Views of the states, valid until the history is next truncated."""
        found = []
        for block in self._blocks[self._index(first) : self._index(end - 1) + 1]:
            low, high = max(first, block.first), min(end, block.first + block.count)
            states = block.states[low - block.first : high - block.first]
            found.append(
                Segment(block.system, Rows(np.arange(low, high) / TICKS_PER_SECOND, states))
            )
        return found

    def column(self, name: str, first: int, end: int, hidden: tuple[str, ...] = ()) -> Array:
        """A signal over these ticks, as far as they are kept. Each value is computed only once."""
        first, end = max(first, self.first), min(end, self.end)
        if first >= end:
            return np.empty(0)
        key = (name, *hidden)
        column = self._columns.pop(key, None) or _Column(self.first)
        self._columns[key] = column  # the most recently used is last
        if len(self._columns) > _KEPT_COLUMNS:
            del self._columns[next(iter(self._columns))]
        if end - column.base > _COLUMN_TICKS:
            column.rebase(self.first)
        # A short gap is filled: a read-out must not cost a plot, a few ticks behind, its past.
        if first > column.high + _GAP or end < column.low - _GAP or column.high <= self.first:
            column.low = column.high = first
        for low, high in ((first, column.low), (column.high, end)):
            if low < high:
                at = low - column.base
                for segment in self._shared_segments(low, high):
                    values = segment.hiding(hidden).column(name)
                    column.values[at : at + len(values)] = values
                    at += len(values)
        column.low, column.high = min(column.low, first), max(column.high, end)
        return column.values[first - column.base : end - column.base]

    def _shared_segments(self, first: int, end: int) -> list[Segment]:
        """The signals of one plot ask in a row for the same few ticks, and share their work."""
        if end - first > _BLOCK_TICKS:
            return self.segments(first, end)
        if self._last_asked[0] != (first, end):
            self._last_asked = (first, end), self.segments(first, end)
        return self._last_asked[1]

    def _index(self, tick: int) -> int:
        if self._blocks and tick >= self._blocks[-1].first:  # the present, asked for all the time
            return len(self._blocks) - 1
        return bisect.bisect_right(self._blocks, tick, key=lambda block: block.first) - 1
