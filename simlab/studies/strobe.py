"""The Poincaré section of a driven system: its state once in each cycle of the drive."""

import math
from collections.abc import Iterator

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.parameters import Count
from simlab.core.values.reports import Axis, Chart, Report, Series
from simlab.studies.study import Study

_TRANSIENT = 300  # cycles
_LONGEST_REPEAT = 16  # cycles
_ALIKE = 1e-4  # in SI units, or of the motion's size if that is less than 1


def cycles_to_repeat(system: System, phases: Array) -> int | None:
    """After how many of these samples the phase is the same again."""
    size = min(np.abs(phases[:, system.layout.phase]).max() + 1e-4, 1)
    for count in range(1, min(_LONGEST_REPEAT, len(phases) // 3) + 1):
        if np.abs(system.separation(phases[count:], phases[:-count])).max() < _ALIKE * size:
            return count
    return None


class StroboscopicSection(Study[System]):
    name = "poincare"
    title = tr("Stroboscopic section")
    help = tr(
        "The driven motion seen once a cycle: a point if it repeats, a fractal if it is chaotic"
    )

    cycles = Count(
        10_000, "", (10, 1e6), span=(1000, 1e5), log=True, help=tr("Number of cycles of the drive")
    )

    @staticmethod
    def applies_to(system: System) -> bool:
        return system.periodic_drive is not None and len(system.variables) > 1

    def run(self, system: System) -> Iterator[Report]:
        assert system.periodic_drive
        if not (system.has(Effect.DRIVE) and (frequency := system.periodic_drive.frequency)):
            raise SimlabError(
                tr("this section needs a drive. Set its amplitude and its frequency above 0.")
            )
        motion, points = Motion.alone(system), np.empty((0, 2))
        (position, rate), latest = system.variables[:2], np.empty((0, system.layout.size))
        for index, batch in enumerate(np.array_split(_TRANSIENT + np.arange(self.cycles), 10), 1):
            states = motion.states(batch / frequency)
            points = np.vstack([points, system.separation(0 * states, states)[:, :2]])
            latest = np.vstack([latest, states])[-200:]
            note = tr("The motion does not repeat.")
            if count := cycles_to_repeat(system, latest):
                note = tr_count(
                    "The motion repeats every cycle.",
                    "The motion repeats every {count} cycles.",
                    count,
                )
            seen = Series("", points[:, 0], points[:, 1], "blue", "marks" if count else "dots")
            x = (-math.pi, math.pi) if position.wraps else _around(points[:, 0], 0.1)
            axes = (
                Axis(position.label, position.unit, x),
                Axis(rate.label, rate.unit, _around(points[:, 1], 0.1 * frequency)),
            )
            yield Report(
                self.title,
                (Chart(tr("Once a cycle of the drive"), *axes, (seen,)),),
                notes=(
                    note,
                    tr_count(
                        "The first cycle is left out.",
                        "The first {count} cycles are left out.",
                        _TRANSIENT,
                    ),
                ),
                progress=index / 10,
            )


def _around(values: Array, least_margin: float) -> tuple[float, float]:
    margin = max(0.05 * np.ptp(values), least_margin)
    return values.min() - margin, values.max() + margin
