"""Shooting from the user's guess: its iterates as paths, and on a map of the miss."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Number
from simlab.core.values.reports import Axis, Chart, Field, Report, Series, Table, heading
from simlab.models.oscillator import figures
from simlab.models.oscillator.cells import scaled_on_cells
from simlab.models.oscillator.extremal import Extremal, landings
from simlab.models.oscillator.figures import PlaneStudy, curve, rough
from simlab.models.oscillator.newton import MOST_STEPS, Iterate, Outcome, shoot
from simlab.models.oscillator.plane import Points
from simlab.models.oscillator.solutions import require_teachable, solve_scaled
from simlab.models.oscillator.system import Oscillator
from simlab.studies.study import Pick

_MAP = 1  # the chart on which a guess is chosen
_MAP_CELLS = 120
_LONGEST = 10  # times the least time
_PACE, _FILM = 0.5, 4.0  # s for each iterate, and at most for all
_HEADER = (
    tr("step"),
    heading(tr("angle of p"), "rad"),
    heading("T", "s"),
    heading(tr("miss"), "m"),
)
_FAILURES = {
    Outcome.NO_SWITCH: tr("Failed: this force never switches, so turning p changes nothing."),
    Outcome.NEGATIVE_TIME: tr("Failed: the next step makes T negative."),
    Outcome.RAN_AWAY: tr(
        "Failed: the next step makes T over {most} times too long.", most=_LONGEST
    ),
    Outcome.WANDERED: tr("Failed: it still misses after {most} steps.", most=MOST_STEPS),
}


class Shooting(PlaneStudy):
    name = "shooting"
    plays = True
    title = tr("Shooting from a guess")
    help = tr(
        "Newton's iterates from your guess of the adjoint and the time: they converge or fail"
    )
    hint = tr("Click on the map of the miss to shoot from that guess.")

    angle = Number(
        0,
        "rad",
        (0, math.tau),
        label=tr("Angle of p"),
        landmarks={"auto": 0},
        help=tr("Your guess of the adjoint's angle on arrival; 0 takes it from the direct method"),
    )
    time = Number(
        0,
        "s",
        (0, 1e9),
        span=(0, 20),
        label=tr("Time T"),
        landmarks={"auto": 0},
        help=tr("Your guess of the time of arrival; 0 takes it from the direct method"),
    )

    def run(self, system: Oscillator) -> Iterator[Report]:
        require_teachable(system)
        course, omega = system.course, system.omega
        longest = _LONGEST * course.plan.time
        if self.time > longest:
            most = format_quantity(longest, "s")
            raise SimlabError(
                tr("time may be {most} at most from this start. Guess less.", most=most), "time"
            )
        angle, time = self.angle, omega * self.time
        if not (angle and time):
            automatic = _automatic_guess(system)
            angle, time = angle or automatic[0], time or automatic[1]
        iterates, outcome = shoot(
            system.plane, course.start / system.reach, angle, time, omega * longest
        )

        field = _misses(system, max(2 * course.plan.time, 1.1 * time / omega))
        paths = [_path(system, it.extremal) for it in iterates]
        rows = [_row(system, *it) for it in enumerate(iterates)]
        radius = max(course.extent, 1.1 * np.abs(paths[0]).max())
        method = tr("Newton's method adjusts p and T until u = uₘₐₓ·sign(p₂) ends at rest.")
        pace = min(_PACE, _FILM / len(iterates))
        for count in range(1, len(iterates) + 1):
            charts = _paths_chart(paths[:count], radius), _map_chart(np.array(rows[:count]), field)
            table = Table(_HEADER, tuple(rows[:count]), 8)
            notes, passed = (tr("Step {step}", step=count - 1), method), None
            if count == len(iterates):
                notes = (_verdict(system, iterates, outcome), method)
                passed = outcome is Outcome.CONVERGED
            done, moment, length = count / len(iterates), pace * (count - 1), pace * len(iterates)
            yield Report(self.title, charts, table, notes, done, moment, passed, length=length)

    def pick(self, system: Oscillator, chart: int, x: float, y: float) -> Pick | None:
        if chart != _MAP:
            return super().pick(system, chart, x, y)
        return Pick(options={"angle": x % math.tau or math.tau, "time": y}) if y > 0 else None


def _automatic_guess(system: Oscillator) -> tuple[float, float]:
    """The multipliers of a total discretisation are an adjoint, nearly the right one."""
    course = system.course
    if trial := scaled_on_cells(system, 10 * (course.plan.switch_count + 1)):
        T = trial.horizon.T
        guess = cmath.phase(complex(*trial.adjoint @ trial.horizon.carry(np.array([T]))[0])), T
        _, outcome = shoot(system.plane, course.start / system.reach, *guess, 2 * T)
        if outcome is Outcome.CONVERGED:
            return guess
    # With heavy damping the last arc is far shorter than a cell, unless the mesh is refined.
    refined = solve_scaled(system, "direct")
    return cmath.phase(complex(*refined.p(refined.time))), refined.time


def _verdict(system: Oscillator, iterates: list[Iterate], outcome: Outcome) -> str:
    if outcome is not Outcome.CONVERGED:
        return joined([_FAILURES[outcome], tr("Guess nearer to the least miss on the map.")])
    return tr_count(
        "Converged in {count} step, to T = {time}. The least time is {least}.",
        "Converged in {count} steps, to T = {time}. The least time is {least}.",
        len(iterates) - 1,
        time=format_quantity(iterates[-1].extremal.duration / system.omega, "s", 8),
        least=format_quantity(system.course.plan.time, "s", 8),
    )


def _row(system: Oscillator, step: int, iterate: Iterate) -> tuple[float, ...]:
    angle, time = iterate.extremal.angle, iterate.extremal.duration / system.omega
    return step, float(angle), float(time), rough(system.reach * abs(iterate.landing))


def _path(system: Oscillator, extremal: Extremal) -> Points:
    """Forward from the start, under the extremal's force."""
    arcs = [np.array([system.course.start / system.reach])]
    for sign, length in zip(extremal.signs[::-1], np.diff(extremal.edges)[::-1], strict=True):
        arcs.append(system.plane.flow(arcs[-1][-1], sign, length * np.linspace(0, 1, 65) ** 2))
    return system.reach * np.concatenate(arcs)


def _misses(system: Oscillator, longest: float) -> Field:
    middles, start = (np.arange(_MAP_CELLS) + 0.5) / _MAP_CELLS, system.course.start / system.reach
    times = system.omega * longest * middles
    ends = np.column_stack([landings(system.plane, start, it, times) for it in math.tau * middles])
    scale = Axis(tr("Miss"), "m", log=True)
    return Field(system.reach * np.abs(ends), (0, math.tau), (0, longest), scale)


def _paths_chart(paths: list[Points], radius: float) -> Chart:
    ends = np.array([it[-1] for it in paths])
    # An end has its number, unless an earlier one is there already.
    crowded = np.tril(np.abs(ends - ends[:, np.newaxis]) < radius / 8, -1).any(axis=1)
    names = tuple("" if it else str(step) for step, it in enumerate(crowded))
    series = [
        curve(tr("Earlier"), figures.joined(paths[:-1]), "blue", "faint"),
        curve(tr("Latest"), paths[-1], "pink"),
        replace(curve(tr("Ends"), ends, "ink", "marks"), names=names),
    ]
    return figures.plane_chart(tr("Shots"), series, radius)


def _map_chart(steps: Array, field: Field) -> Chart:
    _, angles, times, _ = steps.T
    # Three copies a turn apart, so that a step can leave by one side and come in by the other.
    way = np.unwrap(angles) + 1j * times
    legs = np.column_stack([way[:-1], way[1:]]) + (angles - way.real)[:-1, np.newaxis]
    series = (
        curve("", figures.joined([*legs - math.tau, *legs, *legs + math.tau]), "ink"),
        Series(tr("Iterates"), angles, times, "ink", "marks"),
        Series(tr("Guess"), angles[:1], times[:1], "red", "crosses"),
    )
    axes = Axis(tr("Angle of p"), "rad", field.x), Axis("T", "s", field.y)
    return Chart(tr("Map of the miss"), *axes, series, field)
