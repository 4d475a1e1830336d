"""The phase plane of one coordinate: its flow, rests and separatrices, and the motion."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.linear import first_order, is_regular
from simlab.core.mechanics.oscillations import slopes_at_rest
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.reports import Axis, Chart, Limits, Report, Series
from simlab.studies import flow
from simlab.studies.simplifying import can_swing_freely, simplified
from simlab.studies.study import Pick, Study

_SEARCHED = 400  # places between which rests are looked for
_MOST_RESTS, _MOST_STRETCHES = 24, 30
_UNSMOOTH = Effect.ROUGHNESS, Effect.CONTACT


@dataclass(frozen=True)
class _Rest:
    position: float
    poles: Array  # the two eigenvalues there, the more stable first

    @property
    def is_saddle(self) -> bool:
        return bool(self.poles[0].real < 0 < self.poles[1].real)


class Portrait(Study[System]):
    name = "portrait"
    title = tr("Phase portrait")
    help = tr("The flow in the plane of position and rate, with the separatrix")
    hint = tr("Click to start there.")

    @staticmethod
    def applies_to(system: System) -> bool:
        return flow.is_planar(system) or can_swing_freely(system, coordinates=1)

    def run(self, system: System) -> Iterator[Report]:
        if system.first_order_states:
            yield flow.portrait(self.title, system)
            return
        simple = simplified(system, coordinates=1)
        plane = _Plane(simple.system)
        series, saddles = [Series(tr("Flow"), *plane.arrows(), "grey", "faint")], plane.saddles
        note = tr("There is no saddle in view, and so no separatrix.")
        if saddles:
            note = tr("The separatrix leads to a saddle. Starts on its two sides part ways there.")
            if simple.system.has(Effect.FRICTION):
                undamped = _Plane(simple.system.without(Effect.FRICTION)).separatrix(plane.top)
                series.append(Series(tr("Undamped separatrix"), *undamped, "green", "dashed"))
            series.append(Series(tr("Separatrix"), *plane.separatrix(plane.top), "orange"))
        if others := [it.position for it in plane.rests if not it.is_saddle]:
            series.append(
                Series(tr("Rest"), np.array(others), np.zeros(len(others)), "ink", "marks")
            )
        if saddles:
            places = np.array([it.position for it in saddles])
            series.append(Series(tr("Saddle"), places, 0 * places, "red", "crosses"))
        position, rate = plane.folded(plane.motion)
        series += [
            Series(tr("Motion"), position, rate, "blue"),
            Series("", position[:1], rate[:1], "blue", "marks"),
        ]
        q, v = simple.system.variables
        axes = Axis(q.label, q.unit, plane.sides), Axis(v.label, v.unit, (-plane.top, plane.top))
        chart = Chart(tr("Phase plane"), *axes, tuple(series))
        notes = [note, *simple.notes]
        if system.has(Effect.ROUGHNESS):
            notes.append(tr("The rests and the separatrix leave out drag and dry friction."))
        if saddles and system.has(Effect.CONTACT):
            notes.append(tr("The separatrix leaves out the contacts."))
        yield Report(self.title, (chart,), notes=tuple(notes))

    def pick(self, system: System, chart: int, x: float, y: float) -> Pick:
        return simplified(system, coordinates=1).start_at(np.array([x, y]))


class _Plane:
    """The part that is shown: two whole turns of an angle, or else the everyday range."""

    def __init__(self, system: System) -> None:
        # Under dry friction a rest is a band, and a motion cannot be traced back from it.
        self._system, self._state = system.without(*_UNSMOOTH), system.start()
        self._smooth, self._true = (it.dynamics(self._state) for it in (self._system, system))
        self._is_clear = system.is_clear
        self._wraps = system.coordinates[0].wraps
        position, speed = self._state[system.layout.phase]
        low, high = system.coordinates[0].span
        self.sides: Limits = (min(low, position), max(high, position))
        self.sides = (-math.tau, math.tau) if self._wraps else self.sides
        self.rests = [
            it for it in self._find_rests() if system.is_clear(np.array([it.position, 0]))
        ]
        self.saddles = [it for it in self.rests if it.is_saddle]
        # The length over which the force changes: a radian, or a fifth of the half width.
        scale = 1.0 if self._wraps else (self.sides[1] - self.sides[0]) / 10
        natural = max((abs(it.poles.prod()) ** 0.5 for it in self.rests), default=0.0)
        fastest = max((np.abs(it.poles).max() for it in self.rests), default=0.0)
        pace = max(3.2 * natural, abs(speed) / scale, fastest / 200) or 1.0
        states = Motion.alone(system).states(np.linspace(0, 300 / pace, 4000))
        self.motion = states[:, system.layout.phase]
        self.top = max(3.2 * natural * scale, 1.15 * np.abs(self.motion[:, 1]).max()) or 1.0

    def _flow(self, position: float, rate: float) -> Array:
        """The true one, but at rest the smooth one, whose zeros are points."""
        self._state[self._system.layout.phase] = position, rate
        dynamics = self._true if rate else self._smooth
        return dynamics.rates_at(0.0, self._state)[self._system.layout.phase]

    def _drawn_flow(self, position: float, rate: float) -> Array:
        is_clear = self._is_clear(np.array([position, rate]))
        return self._flow(position, rate) if is_clear else np.full(2, np.nan)

    def _find_rests(self) -> list[_Rest]:
        low, high = self.sides
        margin, rests = (high - low) / _SEARCHED / math.e, []  # so that no rest is on a sample
        places = np.linspace(low - margin, high + margin / 2, _SEARCHED)
        pulls = np.array([self._flow(it, 0)[1] for it in places])
        for index in np.flatnonzero(pulls[:-1] * pulls[1:] < 0)[:_MOST_RESTS]:
            left, right = places[index : index + 2]
            for _ in range(60):
                middle = (left + right) / 2
                left, right = (
                    (middle, right)
                    if self._flow(middle, 0)[1] * pulls[index] > 0
                    else (left, middle)
                )
            slopes = slopes_at_rest(self._system, np.array([left, 0]))
            if is_regular(slopes) and abs(self._flow(left, 0)[1]) < abs(pulls[index]):  # no pole
                rests.append(_Rest(left, np.sort(np.linalg.eigvals(first_order(slopes)[:, 1:3]))))
        return rests

    def arrows(self) -> tuple[Array, Array]:
        return flow.arrows(self._drawn_flow, self.sides, (-self.top, self.top))

    def separatrix(self, top: float) -> tuple[Array, Array]:
        """The motions that end in a saddle, traced back from there."""
        curves = [self._traced_back(it, side, top) for it in self.saddles for side in (-1, 1)]
        x, y = np.hstack([np.column_stack([self.folded(it), (np.nan, np.nan)]) for it in curves])
        return x, y

    def _traced_back(self, saddle: _Rest, side: int, top: float) -> Array:
        """Until it leaves the chart, or has come from a saddle."""
        system, (low, high), (approach, escape) = self._system, self.sides, saddle.poles.real
        offset = 1e-5 * side * (high - low) * min(math.sqrt(escape / -approach), 1)
        phases = [np.array([[saddle.position + offset, approach * offset]])]
        motion = Motion.alone(system, system.state_at(phases[0][0]), adapt=flow.backward)
        with suppress(SimlabError):  # it may run off to infinity
            for index in range(_MOST_STRETCHES):
                times = (index + np.arange(1, 101) / 100) * 2 / -approach
                phases.append(motion.states(times)[:, system.layout.phase])
                position, speed = phases[-1][:, 0], np.abs(phases[-1][:, 1])
                outside = not (self._wraps or ((low < position) & (position < high)).any())
                arrived = index > 3 and speed.max() < 1e-3 * min(
                    top, np.abs(np.vstack(phases)[:, 1]).max()
                )
                if outside or arrived or speed.min() > top:
                    break
        return np.vstack(phases)

    def folded(self, phases: Array) -> tuple[Array, Array]:
        """An angle's curve that leaves the chart at one side comes in again at the other."""
        position, rate = phases.T
        laps = np.round(position / (2 * math.tau)) * self._wraps
        breaks = np.flatnonzero(np.diff(laps)) + 1
        return np.insert(position - 2 * math.tau * laps, breaks, np.nan), np.insert(
            rate, breaks, np.nan
        )
