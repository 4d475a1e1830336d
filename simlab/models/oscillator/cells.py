"""Total discretisation as a course teaches it: N equal cells, and what each N costs in time."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from simlab.control.direct import on_equal_cells
from simlab.control.search import Trial
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.parameters import Count
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.models.oscillator import figures
from simlab.models.oscillator.figures import TIME, PlaneStudy, curve, rough
from simlab.models.oscillator.solutions import Solution, require_teachable, scaled_matrices, solve
from simlab.models.oscillator.system import Oscillator
from simlab.studies.study import Pick

_MOST_CELLS = 1000
_POINTS = 20  # of the chart of the error
_MOST_MARKS = 60  # of the cells' edges
_NO_ERROR = 1e-8  # of the least time: a linear programme tells no less from none
_ERROR_CHART = 2
_HEADER = (
    tr("cells"),
    heading(tr("time"), "s"),
    heading(tr("least time"), "s"),
    heading(tr("error"), "s"),
    heading(tr("final miss"), "m"),
)


class Cells(PlaneStudy):
    name = "cells"
    title = tr("Total discretisation, by cells")
    help = tr("The least time with a force that is constant on N cells, and its error against N")
    hint = tr("Click on the chart of the error to choose N.")

    cells = Count(
        0,
        "",
        (0, _MOST_CELLS),
        span=(0, 100),
        label=tr("Cells, N"),
        landmarks={"auto": 0},
        help=tr("How many equal cells the time is cut into; 0 takes four for each arc"),
    )

    def run(self, system: Oscillator) -> Iterator[Report]:
        require_teachable(system)
        course, exact = system.course, solve(system)
        arcs, least = len(exact.forces), course.plan.time
        cells, errors = self.cells or 4 * arcs, {}
        paths = [
            figures.switching_curve(system, 2 * course.extent),
            curve(tr("exact"), course.arcs().points.ravel(), "green", "dashed"),
        ]
        forces, table = [Series(tr("exact"), *exact.steps(), "green", "dashed")], None
        if found := _solution(system, cells):
            path, label = found.apply(system), tr("N = {cells}", cells=cells)
            paths.append(curve(label, path.ravel(), "pink"))
            forces.append(Series(label, *found.steps(), "pink"))
            time = float(found.edges[-1])
            if cells <= _MOST_MARKS:
                edges = np.linspace(0, time, cells + 1)
                forces.append(Series("", edges, 0 * edges, "grey", "marks"))
            errors[cells] = time - least
            miss = rough(abs(path[-1, -1]))
            table = Table(_HEADER, ((cells, time, least, time - least, miss),))
            note = tr(
                "The force is one unknown on each cell, and no sign rule is assumed. It comes out "
                "bang-bang, but a switch must fit the cells, and that costs time."
            )
        else:
            note = tr_count(
                "With {count} cell no force was found that arrives within twice the least time. "
                "Take more cells.",
                "With {count} cells no force was found that arrives within twice the least time. "
                "Take more cells.",
                cells,
            )
        charts = (
            figures.plane_chart(tr("Phase plane"), paths, course.extent),
            Chart(tr("Force"), TIME, Axis("u", "N"), tuple(forces)),
        )
        counts = np.unique(np.geomspace(2 * arcs, min(100 * arcs, _MOST_CELLS), _POINTS).round())
        for done, count in enumerate(counts.astype(int).tolist(), 1):
            if found := _solution(system, count):
                errors[count] = float(found.edges[-1]) - least
            shown = {n: error for n, error in errors.items() if error > _NO_ERROR * least}
            notes = [note]
            if len(shown) < len(errors):
                notes.append(tr("An N whose cells fit the switches has no error to plot."))
            chart = _error_chart(shown, cells, (min(counts[0], cells), max(counts[-1], cells)))
            yield Report(self.title, (*charts, chart), table, tuple(notes), done / len(counts))

    def pick(self, system: Oscillator, chart: int, x: float, y: float) -> Pick | None:
        if chart == _ERROR_CHART:
            return Pick(options={"cells": round(min(max(x, 1), _MOST_CELLS))})
        return super().pick(system, chart, x, y)


@lru_cache(maxsize=64)  # so that a new N leaves the rest of the chart of the error as it is
def scaled_on_cells(system: Oscillator, cells: int) -> Trial | None:
    (A, B), start = scaled_matrices(system), system.course.start / system.reach
    least = system.omega * system.course.plan.time
    return on_equal_cells(A, B[:, np.newaxis], np.array([start.real, start.imag]), cells, least)


def _solution(system: Oscillator, cells: int) -> Solution | None:
    if (trial := scaled_on_cells(system, cells)) is None:
        return None
    schedule = trial.schedule.without_arcs_under(0)
    return Solution(schedule.edges / system.omega, system.max_force * schedule.levels[:, 0], 0)


def _error_chart(errors: dict[int, float], chosen: int, span: tuple[float, float]) -> Chart:
    counts, values = np.array(sorted(errors.items())).reshape(-1, 2).T
    series = [Series("", counts, values, "blue", "marks")]
    if errors:
        ends, typical = np.array(span), math.exp(np.log(values * counts**2).mean())
        series.insert(0, Series("∝ 1/N²", ends, typical / ends**2, "grey", "dashed"))
    if chosen in errors:
        label = tr("N = {cells}", cells=chosen)
        series.append(
            Series(label, np.array([chosen]), np.array([errors[chosen]]), "pink", "crosses")
        )
    across = Axis(tr("Cells, N"), "", (span[0] / 1.2, span[1] * 1.2), log=True)
    return Chart(tr("Error in the time"), across, Axis(tr("Error"), "s", log=True), tuple(series))
