"""The Poincaré section: where the motion crosses a plane, curves are order and dust is chaos."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.oscillations import small_oscillations
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Choice, Count, Matrix, Number, Parameter
from simlab.core.values.reports import Axis, Chart, Report, Series
from simlab.studies.section import Section, energy_of
from simlab.studies.simplifying import can_swing_freely, simplified
from simlab.studies.study import Pick, Study

_MOST_STARTS = 100
_MOMENTA = {"rad": "kg·m²/s", "m": "kg·m/s"}

Orbits = dict[tuple[float, ...], Array]


class PoincareSection(Study[System]):
    name = "poincare"
    title = tr("Poincaré section")
    help = tr("Where the motion crosses a plane: curves are regular motion, and dust is chaos")
    hint = tr("Click inside the boundary to add an orbit.")

    energy = Number(
        15,
        "J",
        (0, 1e9),
        span=(1, 300),
        log=True,
        landmarks={"start": 0},
        help=tr("Energy above that of rest; 0 takes that of the start"),
    )
    orbits = Count(
        24, "", (0, 200), span=(0, 60), help=tr("Number of orbits with evenly spread starts")
    )
    crossings = Count(
        500, "", (1, 20_000), span=(100, 5000), log=True, help=tr("Number of points of each orbit")
    )
    plane = Choice("", ("",), help=tr("The coordinate whose passages through rest are noted"))
    starts = Matrix(
        (),
        "",
        (-1e15, 1e15),
        columns=("q", "p"),
        most=_MOST_STARTS,
        group=tr("Added orbits"),
        help=tr("Starts of further orbits: the other coordinate and its momentum, in SI units"),
    )

    @staticmethod
    def applies_to(system: System) -> bool:
        return can_swing_freely(system, coordinates=2) and not system.periodic_drive

    @classmethod
    def options_for(cls, system: System) -> dict[str, Parameter[Any]]:
        both = sorted(
            simplified(system, coordinates=2).system.coordinates, key=lambda it: not it.wraps
        )
        return {
            "plane": cls.plane.among(both),
            "energy": cls.energy if system.has_equilibrium else replace(cls.energy, default=0),
        }

    def run(self, system: System) -> Iterator[Report]:
        section, known, notes = _prepared(system, self.plane, self.energy, self.crossings)
        added = [start for start in self.starts if section.allows(*start)]
        if barred := len(self.starts) - len(added):
            notes += (tr("Starts left out, as they need more energy: {count}.", count=barred),)
        starts = [*section.spread(self.orbits), *added]
        orbits: list[Array] = []
        for index, start in enumerate(starts):
            if start not in known:
                yield self._report(section, orbits, notes, index / len(starts))
                known[start] = section.orbit(start[0], start[1], self.crossings)
            orbits.append(known[start].copy())
        yield self._report(section, orbits, notes, 1.0)

    def _report(
        self, section: Section, orbits: list[Array], notes: tuple[str, ...], progress: float
    ) -> Report:
        low, high = section.bounds
        q = (low + high + (high - low) * np.sin(np.linspace(-math.pi / 2, math.pi / 2, 201))) / 2
        edge = section.edge(q)
        boundary = np.r_[q, np.nan, q], np.r_[edge, np.nan, -edge]
        series = [Series(tr("Limit of the energy"), *boundary, "grey")]
        for index, orbit in enumerate(orbits):
            newest = index == len(orbits) - 1 >= self.orbits
            series.append(
                Series("", orbit[:, 0], orbit[:, 1], "ink" if newest else nth_hue(index), "dots")
            )
        if added := [orbit[0] for orbit in orbits[self.orbits :]]:
            x, y = np.transpose(added)
            series.append(Series(tr("Added starts"), x, y, "ink", "crosses"))
        crossed, free = (section.system.variables[it] for it in (section.crossed, section.free))
        margin, top = (
            0 if high - low > 6.28 and free.wraps else (high - low) / 40,
            1.05 * edge.max(),
        )
        level = format_quantity(round(section.centre[section.crossed], 9), crossed.unit)
        chart = Chart(
            tr("{coordinate} rising through {level}", coordinate=crossed.label, level=level),
            Axis(free.label, free.unit, (low - margin, high + margin)),
            Axis(
                tr("Momentum of {coordinate}", coordinate=free.label),
                _MOMENTA.get(free.unit, ""),
                (-top, top),
            ),
            tuple(series),
        )
        return Report(self.title, (chart,), notes=notes, progress=progress)

    def pick(self, system: System, chart: int, x: float, y: float) -> Pick | None:
        if not _prepared(system, self.plane, self.energy, self.crossings)[0].allows(x, y):
            return None
        return Pick(options={"starts": (*self.starts, (x, y))[-_MOST_STARTS:]})


@lru_cache(maxsize=1)
def _prepared(
    system: System, plane: str, energy: float, crossings: int
) -> tuple[Section, Orbits, tuple[str, ...]]:
    """The section, its orbits so far, and its notes: a click computes only the orbit it adds."""
    simple = simplified(system, Effect.FRICTION, coordinates=2)
    free, at = simple.system, simple.system.layout
    crossed = free.coordinate_named(plane)
    if free.has_equilibrium:
        centre = small_oscillations(free).rest
    else:
        centre = free.start_phase
        centre[at.rates] = centre[at.position_of(crossed)] = 0
    at_rest, at_start = energy_of(free, np.array([centre, free.start_phase]))
    section = Section(free, crossed, centre, at_rest + energy if energy else at_start)
    above = format_quantity(section.energy - at_rest, "J")
    parts = [
        tr("Curves are regular motion and dust is chaos."),
        tr("The energy is {energy} above rest.", energy=above),
    ]
    if (other := free.variables[section.free]).wraps:
        top = section.terms(centre[section.free] + math.pi).potential[0] - at_rest
        parts.append(
            tr(
                "{angle} can go over the top from {energy}.",
                angle=other.label,
                energy=format_quantity(top, "J"),
            )
        )
    return section, {}, (joined(parts), *simple.notes)
