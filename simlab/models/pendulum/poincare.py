"""The Poincaré section of the double pendulum: (θ₂, p₂) whenever θ₁ passes 0 to the right.

With the momentum p₂ rather than the rate, a point and the energy fix the whole state, since
    T = ½ (M₁₁ − M₁₂²/M₂₂) ω₁² + p₂² / (2 M₂₂),     p₂ = M₁₂ ω₁ + M₂₂ ω₂,
and the map from one crossing to the next keeps areas.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from simlab.core.compiler.kernels import Pointer, callback
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Count, Matrix, Number
from simlab.core.values.reports import Axis, Chart, Report, Series
from simlab.models.pendulum.twinned import PhasedPendulum
from simlab.models.runner import Runner, Work, part
from simlab.studies.study import Pick, Study

_PATIENCE = 100  # turns at the typical rate, to wait for a crossing
_MOST_STARTS = 100


@callback
def _hanging(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    out[0] = math.sin(state[0] / 2)  # zero at every whole turn


@dataclass(frozen=True)
class Section:
    """The plane θ₁ = 0 of an undamped double pendulum, at an energy above that of rest."""

    length: tuple[float, ...]
    mass: tuple[float, ...]
    g: float
    energy: float

    @property
    def flip_energy(self) -> float:
        return 2 * self.mass[1] * self.g * self.length[1]

    @property
    def widest(self) -> float:
        """The greatest θ₂ that the energy allows."""
        if self.energy >= self.flip_energy:
            return math.pi
        return 2 * math.asin(math.sqrt(self.energy / self.flip_energy))

    @property
    def _inertia(self) -> float:
        return self.mass[1] * self.length[1] ** 2

    def _coupling(self, angle: Array | float) -> Array:
        return self.mass[1] * self.length[0] * self.length[1] * np.cos(angle)

    def edge(self, angle: Array | float) -> Array:
        """The greatest p₂ that the energy allows at θ₂."""
        kinetic = self.energy - self.flip_energy * np.sin(np.divide(angle, 2)) ** 2
        return np.sqrt(2 * self._inertia * np.maximum(kinetic, 0))

    def allows(self, angle: float, momentum: float) -> bool:
        return bool(abs(momentum) < self.edge(angle))

    def pendulum_at(self, angle: float, momentum: float) -> tuple[PhasedPendulum, Array]:
        """The pendulum, and its state at a point of the section."""
        spare = (self.edge(angle) ** 2 - momentum**2) / self._inertia
        inertia = self.length[0] ** 2 * (self.mass[0] + self.mass[1] * math.sin(angle) ** 2)
        first = math.sqrt(spare / inertia)
        pendulum = PhasedPendulum({"length": self.length, "mass": self.mass, "g": self.g})
        state = pendulum.start()
        state[:4] = 0, first, angle, (momentum - self._coupling(angle) * first) / self._inertia
        return pendulum, state

    def orbit(self, angle: float, momentum: float, count: int) -> Work[Array]:
        """Rows of (θ₂, p₂): the start, then up to `count` crossings."""
        pendulum, state = self.pendulum_at(angle, momentum)
        dynamics = replace(pendulum.dynamics(state), guards=_hanging, guard_count=1)
        runner, found = Runner(pendulum, state, dynamics), [state]
        inertia = sum(self.mass) * sum(self.length) ** 2
        rate = max(math.sqrt(self.energy / inertia), math.sqrt(self.g / sum(self.length)))
        patience = _PATIENCE * math.tau / rate
        for _ in range(4 * count):  # an orbit may cross only to the left
            crossing = yield from part(runner.crossing(patience), len(found) - 1, count)
            if crossing and crossing[1][1] > 0:
                found.append(crossing[1])
            if not crossing or len(found) > count:
                break
            yield (len(found) - 1) / count
        _, first, angles, second = np.array(found)[:, :4].T
        momenta = self._coupling(angles) * first + self._inertia * second
        return np.column_stack([(angles + math.pi) % math.tau - math.pi, momenta])

    def spread(self, count: int) -> list[tuple[float, float]]:
        """Starts that cover the allowed region evenly, as the seeds of a sunflower do."""
        starts = []
        for index in range(count):
            radius, turn = 0.97 * math.sqrt((index + 0.5) / count), index * math.pi * (3 - 5**0.5)
            angle = self.widest * radius * math.sin(turn)
            across = radius * math.cos(turn) / math.sqrt(1 - (angle / self.widest) ** 2)
            starts.append((angle, across * float(self.edge(angle))))
        return starts


@lru_cache(maxsize=1)
def _known_orbits(section: Section, crossings: int) -> dict[tuple[float, ...], Array]:
    """Those of the last section, so that a click computes only the orbit that it adds."""
    return {}


class Poincare(Study):
    name = "poincare"
    title = tr("Poincaré section")
    help = tr("Where a double pendulum passes θ₁ = 0: curves are regular motion, and dust is chaos")
    hint = tr("Click inside the boundary to add an orbit.")

    energy = Number(
        15,
        "J",
        (1e-9, 1e9),
        span=(1, 300),
        log=True,
        help=tr("Energy above that of hanging at rest"),
    )
    orbits = Count(
        24, "", (0, 200), span=(0, 60), help=tr("Number of orbits with evenly spread starts")
    )
    crossings = Count(
        500, "", (1, 20_000), span=(100, 5000), log=True, help=tr("Number of points of each orbit")
    )
    starts = Matrix(
        (),
        "",
        (-1e15, 1e15),
        columns=("θ₂", "p₂"),
        item="start",
        most=_MOST_STARTS,
        group=tr("Added orbits"),
        help=tr("Starts of further orbits, in rad and kg·m²/s"),
    )

    def _section(self, system: PhasedPendulum) -> Section:
        double = system.plain({"order": 2})
        return Section(double.length, double.mass, double.g, self.energy)

    def run(self, system: PhasedPendulum) -> Iterator[Report | float]:
        section = self._section(system)
        added = [start for start in self.starts if section.allows(*start)]
        starts = [*section.spread(self.orbits), *added]
        known = _known_orbits(section, self.crossings)
        orbits: list[Array] = []
        notes = self._notes(system, section, len(self.starts) - len(added))
        for index, start in enumerate(starts):
            if start not in known:
                yield self._report(section, orbits, notes, index / len(starts))
                work = section.orbit(start[0], start[1], self.crossings)
                known[start] = yield from part(work, index, len(starts))
            orbits.append(known[start].copy())
        yield self._report(section, orbits, notes, 1.0)

    def _notes(self, system: PhasedPendulum, section: Section, barred: int) -> tuple[str, ...]:
        flip = format_quantity(section.flip_energy, "J")
        notes = {
            f"Curves are regular motion and dust is chaos. The lower link can flip from {flip}.": 1,
            "This is the double pendulum of the first two links.": system.order > 2,
            "This is the double pendulum of two such links.": system.order < 2,
            "Damping is left out.": any(system.damping),
            f"Starts left out, as they need more energy: {barred}.": barred,
        }
        return tuple(note for note, applies in notes.items() if applies)

    def _report(
        self, section: Section, orbits: list[Array], notes: tuple[str, ...], progress: float
    ) -> Report:
        angles = section.widest * np.sin(np.linspace(-math.pi / 2, math.pi / 2, 201))
        edge = section.edge(angles)
        boundary = np.r_[angles, np.nan, angles], np.r_[edge, np.nan, -edge]
        series = [Series(tr("Limit of the energy"), *boundary, "grey")]
        for index, orbit in enumerate(orbits):
            newest = index == len(orbits) - 1 >= self.orbits
            hue = "ink" if newest else nth_hue(index)
            series.append(Series("", orbit[:, 0], orbit[:, 1], hue, "dots"))
        if added := [orbit[0] for orbit in orbits[self.orbits :]]:
            x, y = np.transpose(added)
            series.append(Series(tr("Added starts"), x, y, "ink", "crosses"))
        wide, high = min(1.05 * section.widest, math.pi), 1.05 * float(edge.max())
        chart = Chart(
            tr(
                "θ₁ = 0 and ω₁ > 0, at {energy} above rest",
                energy=format_quantity(self.energy, "J"),
            ),
            Axis("θ₂", "rad", (-wide, wide)),
            Axis(tr("Momentum p₂"), "kg·m²/s", (-high, high)),
            tuple(series),
        )
        return Report(self.title, (chart,), notes=notes, progress=progress)

    def pick(self, system: PhasedPendulum, chart: int, x: float, y: float) -> Pick | None:
        if not self._section(system).allows(x, y):
            return None
        return Pick(options={"starts": (*self.starts, (x, y))[-_MOST_STARTS:]})
