"""What was measured on a real system, in the names and units of its model."""

from dataclasses import dataclass, field, replace

import numpy as np

from simlab.core.values.arrays import Array


@dataclass(frozen=True, eq=False)
class Measurement:
    origin: str  # the file, for messages
    t: Array  # rising, in s
    signals: dict[str, Array]  # by the system's names, in SI, with NaN for blanks
    others: dict[str, Array] = field(default_factory=dict)  # columns that match no signal
    units: dict[str, str] = field(default_factory=dict)  # of both
    notes: tuple[str, ...] = ()  # what was assumed

    def cropped(self, start: float, end: float) -> "Measurement":
        kept = slice(np.searchsorted(self.t, start), np.searchsorted(self.t, end, "right"))
        return replace(
            self,
            t=self.t[kept],
            signals={name: it[kept] for name, it in self.signals.items()},
            others={name: it[kept] for name, it in self.others.items()},
        )
