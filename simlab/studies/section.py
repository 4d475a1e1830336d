"""A plane through the motions of two coordinates that keep one energy.

With qᵢ fixed by the plane, the other coordinate q and its momentum p fix the whole state, since
    T = ½ (Mᵢᵢ − Mᵢⱼ²/Mⱼⱼ) q̇ᵢ² + p² / (2 Mⱼⱼ),     p = Mᵢⱼ q̇ᵢ + Mⱼⱼ q̇,
and the map from one crossing to the next keeps areas.
"""

import math
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simlab.core.engine.integrator import Plane
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_PATIENCE = 100  # turns at the typical rate, to wait for a crossing
_GOLDEN_ANGLE = math.pi * (3 - 5**0.5)
_LOOSEST = 1e-11  # tolerance


def energy_of(system: System, phases: Array) -> Array:
    """q̇·∂L/∂q̇ − L, which is what is conserved where a frame turns."""
    kinetic, potential, excess = system.energies(Rows(np.zeros(len(phases)), phases))
    return kinetic - excess + potential


class _Terms(NamedTuple):
    potential: Array
    across: Array  # Mᵢᵢ
    coupling: Array
    along: Array  # Mⱼⱼ


class Section:
    """Where coordinate number `crossed` rises through its value in the phase `centre`."""

    def __init__(self, system: System, crossed: int, centre: Array, energy: float) -> None:
        self.system, self.centre, self.energy = system, centre, energy
        at, other = system.layout, 1 - crossed
        self.crossed, self.free = at.position_of(crossed), at.position_of(other)
        self._rates = [at.rate_of(crossed), at.rate_of(other)]

    def _phases(self, q: ArrayLike, rates: ArrayLike = (0, 0)) -> Array:
        phases = np.tile(self.centre, (np.size(q), 1))
        phases[:, self.free], phases[:, self._rates] = q, rates
        return phases

    def terms(self, q: ArrayLike) -> _Terms:
        """The mass matrix follows from the kinetic energy at three velocities."""
        t, kinetics = np.zeros(np.size(q)), []
        for rates in ((1, 0), (0, 1), (1, 1), (0, 0)):
            kinetic, potential, excess = self.system.energies(Rows(t, self._phases(q, rates)))
            kinetics.append(kinetic - excess)
        across, along, both = np.array(kinetics[:3]) - kinetics[3]
        return _Terms(potential + kinetics[3], 2 * across, both - across - along, 2 * along)

    def edge(self, q: ArrayLike) -> Array:
        """The greatest p that the energy allows at q."""
        terms = self.terms(q)
        edge = np.sqrt(np.nan_to_num(2 * terms.along * (self.energy - terms.potential)).clip(0))
        if self.system.has(Effect.CONTACT):
            edge[edge > 0] *= [self.system.is_clear(it) for it in self._phases(q)[edge > 0]]
        return edge

    def allows(self, q: float, p: float) -> bool:
        return bool(abs(p) < self.edge(q)[0])

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """How far q can go from the centre or, if nothing stops it, its everyday range."""
        middle, variable = float(self.centre[self.free]), self.system.variables[self.free]
        if not self.edge(middle)[0]:
            raise SimlabError(tr("no motion of this energy reaches the section. Raise the energy."))
        reach = math.pi if variable.wraps else 100 * (variable.span[1] - variable.span[0])
        ends = []
        for side, usual in zip((-1, 1), variable.span, strict=True):
            q = middle + side * reach * np.r_[0, np.geomspace(1e-12, 1, 1000)]
            if self.edge(q).all():
                ends.append(q[-1] if variable.wraps else side * max(side * usual, side * middle))
                continue
            for _ in range(3):
                first = int(self.edge(q).argmin())
                q = np.linspace(q[first - 1], q[first], 1000)
            ends.append(q[0])
        return float(ends[0]), float(ends[1])

    def spread(self, count: int) -> list[tuple[float, float]]:
        """Starts that cover the allowed region evenly, as the seeds of a sunflower do."""
        index, (low, high) = np.arange(count), self.bounds
        seeds = 0.97 * np.sqrt((index + 0.5) / count) * np.exp(1j * (index + 1) * _GOLDEN_ANGLE)
        q = (low + high) / 2 + (high - low) / 2 * seeds.imag
        p = seeds.real / np.sqrt(1 - seeds.imag**2) * self.edge(q)
        return list(zip(q.tolist(), p.tolist(), strict=True))

    def state_at(self, q: float, p: float) -> Array:
        potential, across, coupling, along = (float(it[0]) for it in self.terms(q))
        kinetic = self.energy - potential
        speed = math.sqrt(max(2 * kinetic - p * p / along, 0) / (across - coupling**2 / along))
        phases = self._phases(q, (speed, (p - coupling * speed) / along))
        if abs(energy_of(self.system, phases)[0] - self.energy) > 1e-3 * kinetic:
            raise SimlabError(
                tr(
                    "this section needs a kinetic energy that is quadratic in the rates. "
                    "Use another study."
                )
            )
        return self.system.state_at(phases[0])

    def orbit(self, q: float, p: float, count: int) -> Array:
        """Rows of (q, p): the start, then up to `count` crossings."""
        system, at, states = self.system, self.system.layout, [self.state_at(q, p)]
        motion = Motion.alone(
            system,
            states[0],
            adapt=lambda it: replace(it, tolerance=min(it.tolerance, _LOOSEST)),
            plane=Plane(
                self.crossed, self.centre[self.crossed], system.variables[self.crossed].wraps
            ),
        )
        with suppress(SimlabError):  # an orbit that meets a singular pose ends there
            for crossing in islice(motion.crossings(self._patience), 4 * count):
                if crossing.state[self._rates[0]] > 0:
                    states.append(crossing.state)
                if len(states) > count:
                    break
        gained = (motion.state - states[0])[[at.heat, at.work]]
        if np.abs(gained).max() > 1e-6 * self._depth:
            raise SimlabError(
                tr(
                    "a force does work on this system, so it keeps no one energy. "
                    "Set that force to 0."
                )
            )
        phases = self.centre + system.separation(self.centre, np.array(states))
        terms, (across, along) = self.terms(phases[:, self.free]), phases[:, self._rates].T
        return np.column_stack(
            [phases[:, self.free], terms.coupling * across + terms.along * along]
        )

    @cached_property
    def _depth(self) -> float:
        """The kinetic energy at the centre."""
        return self.energy - float(self.terms(self.centre[self.free]).potential[0])

    @cached_property
    def _patience(self) -> float:
        """By the time that crossing each coordinate's range takes, at the centre's speed."""
        terms, (low, high) = self.terms(self.centre[self.free]), self.bounds
        along = (high - low) * math.sqrt(terms.along[0] / self._depth)
        span = self.system.variables[self.crossed].span
        across = (span[1] - span[0]) * math.sqrt(terms.across[0] / self._depth)
        return _PATIENCE * min(max(along, across), 100 * along)
