"""The frames of a study that plays, and the moment of them that is on view."""

import bisect
import threading
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.reports import Report

_AHEAD = 4  # frames that are made before they are due, so that playing is even
_RECENT = 2 * _AHEAD  # frames that are never thinned
_MOST_BYTES = 128e6
_FRAME_BYTES = 8000  # for what is not an array
_LONGEST_FRAME = 0.1  # s; after a stall the clock goes on from where it was


def moment_of(report: Report) -> float:
    """When it is due. A hair early, so that rounding never shows the frame before."""
    return (report.moment or 0) - 1e-9


class Reel:
    """A job calls `record`, which works only as far as `t`. The rest is for the window's thread.

    All that was played can be gone back to: when memory runs short, frames are kept further apart.
    """

    def __init__(self, t: float = 0.0, playing: bool = True, speed: float = 1) -> None:
        self.t, self.playing, self.speed = t, playing, speed
        self.frames: list[Report] = []
        self.is_recorded = False
        self._gap = 0.0  # s between the older frames, at the least
        self._moved = threading.Event()
        self._clock: float | None = None

    @property
    def length(self) -> float:
        return self.frames[-1].length if self.frames else 0.0

    @property
    def latest(self) -> float:
        """How far it can be shown at once."""
        if self.is_recorded:
            return self.length
        return (self.frames[-1].moment or 0.0) if self.frames else 0.0

    @property
    def is_behind(self) -> bool:
        return not self.is_recorded and (not self.frames or self.t > self.latest)

    @property
    def has_ended(self) -> bool:
        return bool(self.frames) and self.t >= self.length

    def frame(self, offset: int = 0) -> Report | None:
        """The one on view, or a neighbour."""
        frames = self.frames
        index = bisect.bisect_right(frames, self.t, key=moment_of) - 1 + offset
        return frames[min(max(index, 0), len(frames) - 1)] if frames else None

    # Playing.

    def advance(self) -> None:
        """Call it in every frame. The clock waits for work that cannot keep up."""
        now, before = time.perf_counter(), self._clock
        self._clock = now if self.playing else None
        if self.playing and before is not None and not self.is_behind:
            self.t += min(now - before, _LONGEST_FRAME) * self.speed
        if self.has_ended:
            self.t, self.playing = self.length, False
        self._moved.set()

    def toggle(self) -> None:
        if self.has_ended:
            self.t = 0.0
        self.playing = not self.playing

    def seek(self, t: float) -> None:
        """Pause there."""
        self.t, self.playing = min(max(t, 0.0), self.length), False

    def step(self, frames: int) -> None:
        if (frame := self.frame(frames)) and (frames < 0 or moment_of(frame) > self.t):
            self.seek(frame.moment or 0.0)
        self.playing = False

    # Recording.

    def record(self, reports: Iterable[Report]) -> None:
        try:
            for report in reports:
                self._keep(report)
                while len(self.frames) >= _AHEAD and moment_of(self.frames[-_AHEAD]) > self.t:
                    self._moved.wait(0.1)
                    self._moved.clear()
                    checkpoint()
        finally:
            self.is_recorded = True

    def _keep(self, report: Report) -> None:
        frames = [*self.frames, report]  # a new list, since the window is reading the old one
        if len(frames) > _RECENT + 1:
            earlier, last = frames[-_RECENT - 2 : -_RECENT]
            if moment_of(last) - moment_of(earlier) < self._gap:
                del frames[-_RECENT - 1]
            older = frames[:-_RECENT]
            if len(older) > 2 and len(frames) * _own_bytes(report, frames[-2]) > _MOST_BYTES:
                self._gap = 1.9 * (moment_of(older[-1]) - moment_of(older[0])) / (len(older) - 1)
                frames = older[::2] + frames[-_RECENT:]
        self.frames = frames


def _own_bytes(report: Report, other: Report) -> int:
    shared = _buffers(other)
    return _FRAME_BYTES + sum(n for key, n in _buffers(report).items() if key not in shared)


def _buffers(report: Report) -> dict[int, int]:
    """The size of each array that it keeps alive, by identity."""
    arrays: list[Any] = [it.field.values for it in report.charts if it.field]
    arrays += [xy for chart in report.charts for it in chart.series for xy in (it.x, it.y)]
    owners = (it.base if isinstance(getattr(it, "base", None), np.ndarray) else it for it in arrays)
    return {id(it): getattr(it, "nbytes", 0) for it in owners}
