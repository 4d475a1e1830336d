"""Whether a run's energy account closes. One that does not is not to be trusted, and says so."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from simlab.core.engine.trace import Segment
from simlab.core.mechanics.energy import drift_and_scale
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn

S = TypeVar("S", Array, Sequence[Segment])

_ALLOWED = 1e-3  # of the most energy that has been in play
_LOOKS = 8  # drift adds up, so a few samples show it


class Audit:
    """Of one run, whose stretches it is shown in order. It warns once."""

    def __init__(self) -> None:
        self._in_play = 0.0
        self.failed = False

    def check(self, segments: Sequence[Segment]) -> None:
        for segment in _some(segments):
            if self.failed or not segment.system.has_energy:
                return
            rows = Rows(_some(segment.rows.t), _some(segment.rows.states))
            with np.errstate(all="ignore"):
                energies = segment.system.energies(rows)
                drift, in_play = drift_and_scale(segment.system.layout, rows.states, energies)
            self._in_play = max(self._in_play, in_play)
            if (worst := np.abs(drift).max()) > _ALLOWED * self._in_play:
                self.failed = True
                warn(
                    tr(
                        "by t = {t:.3f} s the energy account is out by {share:.3g}% of the energy "
                        "in play, so this run is not to be trusted. Lower the tolerance, or "
                        "smooth any jump in a formula.",
                        t=rows.t[np.abs(drift).argmax()],
                        share=100 * worst / self._in_play,
                    )
                )


def _some(items: S) -> S:
    """Evenly spread, and ending with the last."""
    step = len(items) // _LOOKS + 1
    return items[(len(items) - 1) % step :: step]
