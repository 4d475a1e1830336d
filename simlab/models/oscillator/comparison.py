"""The scene's own plan beside shooting and the direct method, and the adjoint behind them all."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.models.oscillator import figures
from simlab.models.oscillator.course import MOST_ARCS
from simlab.models.oscillator.figures import TIME, PlaneStudy, curve, rough
from simlab.models.oscillator.solutions import (
    NUMERICAL,
    Solution,
    require_switches,
    solve,
    solve_scaled,
)
from simlab.models.oscillator.system import Oscillator

_MOST_SWITCHES = 200  # a solve cannot be cancelled, and this many take some seconds
_LABELS = {
    "exact": tr("exact"),
    "bisection": tr("bisection"),
    "shooting": tr("shooting"),
    "direct": tr("direct"),
}
_HEADER = (
    tr("method"),
    heading(tr("time"), "s"),
    heading(tr("excess"), "s"),
    tr("switches"),
    heading(tr("final miss"), "m"),
    tr("iterations"),
    heading(tr("cost"), "ms"),
)
_MARKED = [0, 37, 52, -1]  # the points of an arc that part it in three


class Methods(PlaneStudy):
    name = "methods"
    title = tr("Three methods compared")
    help = tr(
        "The exact, shooting and direct solutions overlaid, with the time, miss and cost of each"
    )

    def run(self, system: Oscillator) -> Iterator[Report]:
        figures.require_motion(system)
        require_switches(system, _MOST_SWITCHES)
        extent, own = system.course.extent, "bisection" if system.damping else "exact"
        paths, forces = [figures.switching_curve(system, 2 * extent)], []
        rows: list[tuple[float | str, ...]] = []
        notes = [
            tr(
                "Shooting seeks the adjoint; the direct method solves linear programmes on a "
                "mesh. Each force is then applied under the integrator, to find its final miss."
            )
        ]
        for index, method in enumerate((own, *NUMERICAL)):
            label = _LABELS[method]
            try:
                solution, cost = _timed(system, method)
            except SimlabError as error:
                notes.append(tr("No answer from {method}: {error}", method=label, error=error))
                continue
            path = solution.apply(system)
            times, force = solution.steps()
            if method == "direct":  # as marks, for the three lie on one another
                paths.append(curve(label, path[:, _MARKED].ravel(), "pink", "crosses"))
                forces.append(Series(label, times[1:-1], force[1:-1], "pink", "crosses"))
            else:
                style: Any = ("ink", "dashed") if index else ("green", "line")
                paths.append(curve(label, path.ravel(), *style))
                forces.append(Series(label, times, force, *style))
            miss, end = rough(abs(path[-1, -1])), float(solution.edges[-1])
            rows.append((label, end, len(solution.switches), miss, solution.iterations, cost))
            charts = (
                figures.plane_chart(tr("Phase plane"), paths, extent),
                Chart(tr("Force"), TIME, Axis("u", "N"), tuple(forces)),
            )
            yield Report(self.title, charts, _table(rows), tuple(notes), (index + 1) / 3)
        yield Report(self.title, charts, _table(rows), tuple(notes))


def _timed(system: Oscillator, method: str) -> tuple[Solution, float]:
    """The solution, and the milliseconds that it took."""
    if method in NUMERICAL:
        import scipy.optimize  # noqa: F401 - loading it is not the method's cost
    begun = time.perf_counter()
    solution = solve(system, method)
    return solution, rough(1e3 * (time.perf_counter() - begun))


def _table(rows: list[tuple[float | str, ...]]) -> Table:
    """With how much longer each method's time is than the first's, which six digits would hide."""
    excesses = (rough(float(row[1]) - float(rows[0][1])) for row in rows)
    return Table(
        _HEADER,
        tuple((*row[:2], excess, *row[2:]) for row, excess in zip(rows, excesses, strict=True)),
    )


class Adjoint(PlaneStudy):
    name = "adjoint"
    title = tr("The adjoint and the switches")
    help = tr("Pontryagin's adjoint p(t), found by shooting, with the plan's switches on its zeros")

    def run(self, system: Oscillator) -> Iterator[Report]:
        figures.require_motion(system)
        require_switches(system, MOST_ARCS - 1)
        course, shot, own = system.course, solve_scaled(system, "shooting"), solve(system)
        times, switches = course.arcs().times.ravel(), own.switches
        adjoint, at_switches = (shot.p(system.omega * it) for it in (times, switches))
        steps, force = own.steps()
        series = (
            Series("u / max_force", steps, force / system.max_force, "yellow"),
            Series("p₁", times, adjoint[:, 0], "green", "dashed"),
            Series("p₂", times, adjoint[:, 1], "violet"),
            Series(tr("Switches"), switches, np.zeros(len(switches)), "ink", "marks"),
        )
        plane = [figures.switching_curve(system, 2 * course.extent), *figures.optimal_path(system)]
        spacing = tr("Without a swing p₂ has one zero at most, and so u has one switch at most.")
        if system.plane.zeta < 1:
            interval = format_quantity(course.plan.interval, "s")
            spacing = tr(
                "The zeros of p₂, and so the switches, are {interval} apart.", interval=interval
            )
        rows = zip(switches.tolist(), map(rough, at_switches[:, 1]), strict=True)
        yield Report(
            self.title,
            (
                figures.plane_chart(tr("Phase plane"), plane, course.extent),
                Chart(tr("Adjoint"), TIME, Axis(tr("p, scaled"), "", (-1.15, 1.15)), series),
            ),
            Table((heading(tr("switch"), "s"), tr("p₂ there")), tuple(rows)),
            (joined([tr("Pontryagin: ṗ = −Aᵀp, and u = uₘₐₓ·sign(p₂)."), spacing]),),
        )
