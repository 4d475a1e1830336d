"""The notebook as a report: its table, its plot, the fit and the residuals."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import glossed, labelled, sentence, tr, tr_count
from simlab.core.values.parameters import Parameter
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.core.values.rounding import with_uncertainty
from simlab.studies.notebook.book import Cell, Notebook
from simlab.studies.notebook.curves import Curve, fit_curve
from simlab.studies.notebook.dimensions import same_unit

Schema = Mapping[str, Parameter[Any]]


@dataclass(frozen=True, eq=False)
class Analysis:
    report: Report
    results: tuple[str, ...] = ()  # each fitted value with its uncertainty
    remarks: tuple[str, ...] = ()
    failure: str = ""  # why there is no fit


def analyse(
    book: Notebook, title: str, context: str = "", schema: Schema | None = None
) -> Analysis:
    """`context` is a line for the printed page. `schema` has the scene's parameters."""
    schema = schema or {}
    curve, failure, results = None, "", []
    remarks: list[str] = []
    if book.axes and book.fit != "none" and (book.fit != "formula" or book.formula):
        try:
            curve = fit_curve(book, *book.axes)
        except SimlabError as error:
            failure = sentence(error)
    if curve:
        for name, value in curve.values.items():
            text = with_uncertainty(value, curve.errors[name], curve.units[name])
            results.append(f"{name} = {text}".replace("-", "−"))
            unit = getattr(schema.get(name), "unit", "")
            if unit and book.fit == "formula" and not same_unit(unit, curve.units[name]):
                remarks.append(
                    tr(
                        "The scene's {name} is in {unit}, and this is not. "
                        "Check the formula and the axes.",
                        name=name,
                        unit=unit,
                    )
                )
        remarks += curve.notes
    if book.axes:
        drawn = [book.numbers[it.name] for it in book.axes] + ([curve.residuals] if curve else [])
        if count := int((~np.isfinite(drawn).all(axis=0)).sum()):
            remarks.append(
                tr_count(
                    "{count} row lacks a number, and is left out.",
                    "{count} rows lack a number, and are left out.",
                    count,
                )
            )
    noise = book.noise and tr(
        "The readings have {percent:g} % of simulated noise, from seed {seed}.",
        percent=100 * book.noise,
        seed=book.seed,
    )
    lines = (",   ".join(results), failure, *remarks, noise, context)
    notes = tuple(it for it in lines if isinstance(it, str) and it)
    report = Report(
        title, _charts(book, curve, schema), table_of(book, schema), notes, one_page=True
    )
    return Analysis(report, tuple(results), tuple(remarks), failure)


def _glossed(name: str, schema: Schema) -> str:
    return glossed(name, schema[name].label if name in schema else "")


def table_of(book: Notebook, schema: Schema | None = None) -> Table:
    """In SI units. A column with error bars is followed by one that holds them."""
    schema = schema or {}
    columns: list[tuple[str, list[Cell]]] = []
    for name in book.named:
        cells, unit = [book.cell(row, name) for row in range(len(book.rows))], book.units[name]
        if parameter := schema.get(name):
            cells = [
                labelled(it, parameter.spoken(it)) if isinstance(it, str) else it for it in cells
            ]
        columns.append((heading(_glossed(name, schema), unit), cells))
        if book.errors[name].any():
            pairs = zip(cells, book.errors[name], strict=True)
            errors: list[Cell] = ["" if isinstance(a, str) else float(f"{b:.3g}") for a, b in pairs]
            columns.append((heading(f"± {name}", unit), errors))
    rows = tuple(zip(*(cells for _, cells in columns), strict=True))
    return Table(tuple(name for name, _ in columns), rows, 5)


def _charts(book: Notebook, curve: Curve | None, schema: Schema) -> tuple[Chart, ...]:
    if not book.axes:
        return ()
    x, y = (Axis(_glossed(it.name, schema), book.units[it.name]) for it in book.axes)
    xs, ys = book.numbers[x.label], book.numbers[y.label]
    points = _points(xs, ys, book.errors[x.label], book.errors[y.label])
    if not curve:
        return (Chart(tr("{y} against {x}", y=y.label, x=x.label), x, y, points),)
    low = 0 if book.fit == "proportional" else np.inf
    places = np.linspace(min(np.nanmin(xs), low), max(np.nanmax(xs), -low), 300)
    line = Series("", xs, curve.fitted, "orange", "crosses")
    if curve.along:
        line = Series("", places, curve.along(places), "orange")
    zero = Series("", places[[0, -1]], np.zeros(2), "orange")
    residuals = _points(xs, curve.residuals, 0 * xs, curve.bars)
    return (
        Chart(curve.equation, x, y, (line, *points)),
        Chart(tr("Residuals"), x, Axis(tr("y − fit"), y.unit), (zero, *residuals)),
    )


def _points(xs: Array, ys: Array, across: Array, up: Array) -> tuple[Series, ...]:
    """Marks with their error bars."""
    ends, series = np.array([-1, 1, np.nan]), []
    for dx, dy in ((across, 0 * up), (0 * across, up)):
        if np.nansum(dx + dy):
            x, y = ((at[:, None] + by[:, None] * ends).ravel() for at, by in ((xs, dx), (ys, dy)))
            series.append(Series("", x, y, "blue"))
    return (*series, Series("", xs, ys, "blue", "marks"))
