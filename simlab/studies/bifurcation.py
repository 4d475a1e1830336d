"""The bifurcation diagram: where the motion settles, for each value of any one parameter."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from simlab.core.engine.cancelling import progress
from simlab.core.engine.integrator import Plane
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import joined, labelled, tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Choice, Count, Number, Numbers, Parameter, Values
from simlab.core.values.reports import Axis, Chart, Limits, Report, Series
from simlab.studies.strobe import cycles_to_repeat
from simlab.studies.study import Pick, Study

_CYCLES, _SECONDS = 400, 100.0  # of a run, with a drive and without
_KEPT = 0.2  # the last share of a run
_SAMPLES = 50_000  # of the part of a run that is kept
_NUDGE = 1e-4  # so that no run rests on a balance that has become unstable
_MOST_NAMED = 4  # doublings


class _Attractor(NamedTuple):
    value: float  # of the parameter
    points: Array
    period: float  # in cycles or in peaks; NaN if it does not repeat


def _variable(system: System) -> dict[str, Number | Numbers]:
    """The parameters that one number sets."""
    return {
        name: it
        for name, it in system.schema.items()
        if isinstance(it, Number | Numbers) and it.takes_one_number
    }


class Bifurcation(Study[System]):
    name = "bifurcation"
    title = tr("Bifurcation diagram")
    help = tr("Where the motion settles as one parameter is swept: forks, doublings and chaos")
    hint = tr("Click to run with that value. The wheel zooms.")

    vary = Choice("", ("",), label=tr("Parameter"), help=tr("The parameter that is swept"))
    between = Numbers(
        (0, 0),
        "",
        (-LARGEST, LARGEST),
        span=(0, 10),
        parts=("from", "to"),
        label=tr("Range"),
        help=tr("Its range, in SI units; 0 to 0 takes one about its present value"),
    )
    points = Count(
        401, "", (2, 5000), span=(50, 1000), label=tr("Values"), help=tr("Number of values")
    )
    coordinate = Choice("", ("",), help=tr("The coordinate that is plotted"))
    duration = Number(
        0,
        "s",
        (0, 1e5),
        span=(0, 2000),
        landmarks={"auto": 0},
        help=tr("Length of each run; 0 is 400 cycles of the drive, or else 100 s"),
    )

    @staticmethod
    def applies_to(system: System) -> bool:
        return bool(system.coordinates or system.points) and not (
            system.prescribed or system.has_aperiodic_force
        )

    @classmethod
    def options_for(cls, system: System) -> dict[str, Parameter[Any]]:
        first = system.periodic_drive and system.periodic_drive.amplitude_parameter
        return {
            "vary": cls.vary.among(_variable(system).values(), first or ""),
            "coordinate": cls.coordinate.among(system.principal_variables),
        }

    def _range(self, system: System) -> Limits:
        parameter, (low, high) = _variable(system)[self.vary], sorted(self.between)
        if low < high:
            return low, high
        if low:
            raise SimlabError(
                tr("{name} needs two different values. Give them as [from, to].", name="between"),
                "between",
            )
        if not (value := float(np.ravel(system.values[self.vary])[0])):
            return parameter.span or parameter.limits
        low, high = np.clip(sorted((0.5 * value, 1.5 * value)), *parameter.limits).tolist()
        return low, high

    def run(self, system: System) -> Iterator[Report]:
        entry = self._entry(system)
        values = np.linspace(*self._range(system), self.points).tolist()
        system.replace({self.vary: values[-1]})  # refuse a range beyond the limits at once
        found: list[_Attractor] = []
        failures: list[SimlabError] = []
        phase = None
        for done, value in enumerate(values, 1):
            varied = system.replace({self.vary: value}).without()
            # Each run carries on from the last, as when a dial is turned, and so follows a branch.
            # Without friction nothing settles, and each keeps to its own start.
            settles = varied.has(Effect.FRICTION) or bool(varied.first_order_states)
            carries_on = settles and not system.schema[self.vary].starts
            try:
                state = (
                    varied.state_at(phase + _NUDGE)
                    if phase is not None and carries_on
                    else varied.start()
                )
                attractor, phase = self._settled(varied, state, value, entry)
                found.append(attractor)
            except SimlabError as error:
                phase, failures = None, [*failures, error]
            progress(done / (len(values) + 1))
            if found and (done % 25 == 0 or done == len(values)):
                yield self._report(system, found, len(failures), done / len(values))
        if not found:
            raise failures[0]

    def _entry(self, system: System) -> int:
        """The place in the phase of what is shown."""
        shown = system.principal_variables[system.principal_named(self.coordinate)]
        return system.variables.index(shown)

    def _settled(
        self, system: System, state: Array, value: float, entry: int
    ) -> tuple[_Attractor, Array]:
        """The end of a run, once a cycle or else at its peaks; and the phase to go on from."""
        drive = system.periodic_drive
        if drive and drive.frequency and system.has(Effect.DRIVE):
            cycles = (
                max(math.ceil(self.duration * drive.frequency), 20) if self.duration else _CYCLES
            )
            kept = np.arange(round((1 - _KEPT) * cycles), cycles + 1)
            states = Motion.alone(system, state).states(kept / drive.frequency)
        else:
            end = self.duration or _SECONDS
            (state,) = Motion.alone(system, state).states(np.array([(1 - _KEPT) * end]))
            find = (
                _peaks_of_state if system.variables[entry] in system.first_order_states else _peaks
            )
            states = find(system, state, entry, (1 - _KEPT) * end, end)
        phases = system.separation(0 * states, states)
        count = cycles_to_repeat(system, phases)
        points = phases[-(count or 0) :, entry].round(9)  # rest is 0
        return _Attractor(value, points, count or math.nan), phases[-1]

    def _report(
        self, system: System, found: list[_Attractor], failures: int, done: float
    ) -> Report:
        parameter = _variable(system)[self.vary]
        shown = system.variables[self._entry(system)]
        x = np.concatenate([np.full(len(it.points), it.value) for it in found])
        y = np.concatenate([it.points for it in found])
        driven = system.replace({self.vary: found[-1].value}).has(Effect.DRIVE)
        chart = Chart(
            tr("Once a cycle of the drive") if driven else tr("At each peak, or at rest"),
            Axis(labelled(self.vary, parameter.label), parameter.unit, self._range(system)),
            Axis(shown.label, shown.unit),
            (Series("", x, y, "blue", "dots"),),
        )
        notes = [
            tr("One point is a motion that repeats, two are a doubled period, and a band is chaos.")
        ]
        repeating = [it for it in found if not math.isnan(it.period)]
        doublings = [(a, b) for a, b in pairwise(repeating) if b.period == 2 * a.period]
        named = [
            tr(
                "from {before} to {after} between {low} and {high}",
                before=before.period,
                after=after.period,
                low=format_quantity(before.value, parameter.unit),
                high=format_quantity(after.value, parameter.unit),
            )
            for before, after in doublings[:_MOST_NAMED]
        ]
        if named:
            notes.append(
                tr(
                    "The period doubles with {name}: {places}.",
                    name=labelled(self.vary, parameter.label),
                    places=joined(named, "; "),
                )
            )
        if failures:
            notes.append(
                tr("Values at which the motion cannot be followed: {count}.", count=failures)
            )
        return Report(self.title, (chart,), notes=tuple(notes), progress=done)

    def pick(self, system: System, chart: int, x: float, y: float) -> Pick:
        return Pick({self.vary: np.clip(float(f"{x:.5g}"), *self._range(system))})

    def zoom(self, chart: int, x: Limits, y: Limits) -> Values | None:
        return {"between": x} if max(map(abs, x)) < LARGEST else None


def _peaks(system: System, state: Array, entry: int, begin: float, end: float) -> Array:
    """The states in which a coordinate turns back from above, or else the last state."""
    rate = system.layout.rate_of(system.coordinates.index(system.variables[entry]))
    motion = Motion.alone(system, state, begin, plane=Plane(rate))
    peaks = [it.state for it in motion.crossings(end, until=end) if not it.rising]
    return np.array(peaks or [motion.state])


def _peaks_of_state(system: System, state: Array, entry: int, begin: float, end: float) -> Array:
    """Its rate is no entry of the phase, so each peak is timed by a parabola through samples."""
    t, step = np.linspace(begin, end, _SAMPLES, retstep=True)
    states = Motion.alone(system, state.copy(), begin).states(t)
    rises = np.diff(states[:, entry])
    tops = np.flatnonzero((rises[:-1] > 0) & (rises[1:] <= 0))
    if not len(tops) or np.ptp(states[:, entry]) < 1e-9 * np.abs(states[:, entry]).max():
        return states[-1:]
    times = t[tops] + step * (0.5 + rises[tops] / (rises[tops] - rises[tops + 1]))
    return Motion.alone(system, state, begin).states(times)
