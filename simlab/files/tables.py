"""CSV with one header row, SI units and full precision.

Its `form` is "en", or "fr" for the semicolons and decimal commas of a French spreadsheet. The words
are the same in both, so that either is read back.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from simlab.core.engine.cancelling import progress
from simlab.core.engine.trace import Trace
from simlab.core.platform.atomic import atomic_file
from simlab.core.values.reports import Chart, Report, Table, heading

CSV_FORMS = {"en": (",", "."), "fr": (";", ",")}  # the separator, and the decimal mark

_CELLS_AT_ONCE = 20_000
_UTF_8 = "\ufeff"  # Excel reads θ rightly only after this mark


def _cell(value: float | str, mark: str) -> str:
    if not isinstance(value, str):
        return str(int(value)) if isinstance(value, int) else repr(float(value)).replace(".", mark)
    # A spreadsheet would run text that starts like a formula.
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def _lines(rows: Iterable[Sequence[float | str]], form: str) -> str:
    text, (separator, mark) = io.StringIO(), CSV_FORMS[form]
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows([_cell(it, mark) for it in row] for row in rows)
    return text.getvalue()


def _first_lines(rows: Iterable[Sequence[float | str]], form: str) -> str:
    """The French form is for spreadsheets alone, so it always names its encoding."""
    return _UTF_8 * (form == "fr") + _lines(rows, form)


def table_csv(table: Table, form: str = "en") -> Iterator[str]:
    yield _first_lines([table.header, *table.rows], form)


def trace_csv(trace: Trace, form: str = "en") -> Iterator[str]:
    """The CSV in pieces, so that a long one is never in memory whole."""
    yield _first_lines([[heading(name, unit) for name, unit in trace.units.items()]], form)
    count, done, (separator, mark) = len(trace["t"]), 0, CSV_FORMS[form]
    for part in trace.pieces(max(_CELLS_AT_ONCE // len(trace), 200)):
        rows = np.column_stack([part.column(name) for name in trace]).tolist()
        yield "".join(separator.join(map(repr, row)) + "\n" for row in rows).replace(".", mark)
        done += len(rows)
        progress(done / count)


def points_csv(charts: Sequence[Chart], form: str = "en") -> Iterator[str]:
    """Every point of every chart, a row each; `value` is that of a map's cell."""
    yield _first_lines([["chart", "series", "x", "y", "value", "x quantity", "y quantity"]], form)
    for chart in charts:
        axes = [heading(it.label, it.unit) for it in (chart.x, chart.y)]
        for number, series in enumerate(chart.series, 1):
            points, label = zip(series.x, series.y, strict=True), series.label or number
            yield _lines(([chart.title, label, x, y, "", *axes] for x, y in points), form)
        if field := chart.field:
            name = heading(field.scale.label, field.scale.unit)
            xs, ys = (
                np.linspace(*ends, 2 * count + 1)[1::2]
                for ends, count in zip((field.x, field.y), field.values.shape[::-1], strict=True)
            )
            for y, row in zip(ys, field.values, strict=True):
                cells = zip(xs, (_class_or_number(field.classes, it) for it in row), strict=True)
                yield _lines(([chart.title, name, x, y, cell, *axes] for x, cell in cells), form)


def _class_or_number(classes: Sequence[tuple[str, str]], value: float) -> float | str:
    return classes[int(value)][0] if classes and np.isfinite(value) else value


def report_csv(report: Report, form: str = "en") -> Iterator[str]:
    return table_csv(report.table, form) if report.table else points_csv(report.charts, form)


def write_csv(path: Path, pieces: Iterable[str]) -> None:
    with atomic_file(path) as file:
        for index, piece in enumerate(pieces):
            if not (index or piece.isascii() or piece.startswith(_UTF_8)):
                file.write(_UTF_8.encode())
            file.write(piece.encode())
