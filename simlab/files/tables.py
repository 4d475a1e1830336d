"""CSV with one header row, SI units and full precision."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from simlab.core.engine.cancelling import progress
from simlab.core.engine.trace import Trace
from simlab.core.platform.atomic import atomic_file
from simlab.core.values.reports import Chart, Report, Table, heading

_CELLS_AT_ONCE = 20_000


def _cell(value: float | str) -> str:
    if not isinstance(value, str):
        return str(int(value)) if isinstance(value, int) else repr(float(value))
    # A spreadsheet would run text that starts like a formula.
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def _lines(rows: Iterable[Sequence[float | str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def table_csv(table: Table) -> Iterator[str]:
    yield _lines([table.header, *table.rows])


def trace_csv(trace: Trace) -> Iterator[str]:
    """The CSV in pieces, so that a long one is never in memory whole."""
    yield _lines([[heading(name, unit) for name, unit in trace.units.items()]])
    count, done = len(trace["t"]), 0
    for part in trace.pieces(max(_CELLS_AT_ONCE // len(trace), 200)):
        rows = np.column_stack([part.column(name) for name in trace]).tolist()
        yield "".join(",".join(map(repr, row)) + "\n" for row in rows)
        done += len(rows)
        progress(done / count)


def points_csv(charts: Sequence[Chart]) -> Iterator[str]:
    """Every point of every chart, a row each; `value` is that of a map's cell."""
    yield _lines([["chart", "series", "x", "y", "value", "x quantity", "y quantity"]])
    for chart in charts:
        axes = [heading(it.label, it.unit) for it in (chart.x, chart.y)]
        for number, series in enumerate(chart.series, 1):
            points = zip(series.x, series.y, strict=True)
            yield _lines([chart.title, series.label or number, x, y, "", *axes] for x, y in points)
        if field := chart.field:
            name = heading(field.scale.label, field.scale.unit)
            xs, ys = (
                np.linspace(*ends, 2 * count + 1)[1::2]
                for ends, count in zip((field.x, field.y), field.values.shape[::-1], strict=True)
            )
            for y, row in zip(ys, field.values, strict=True):
                cells = [_class_or_number(field.classes, it) for it in row]
                yield _lines(
                    [chart.title, name, x, y, cell, *axes]
                    for x, cell in zip(xs, cells, strict=True)
                )


def _class_or_number(classes: Sequence[tuple[str, str]], value: float) -> float | str:
    return classes[int(value)][0] if classes and np.isfinite(value) else value


def report_csv(report: Report) -> Iterator[str]:
    return table_csv(report.table) if report.table else points_csv(report.charts)


def write_csv(path: Path, pieces: Iterable[str]) -> None:
    with atomic_file(path) as file:
        for index, piece in enumerate(pieces):
            # Excel reads θ rightly only after a byte-order mark; plain ASCII goes without.
            file.write(piece.encode("utf-8" if index or piece.isascii() else "utf-8-sig"))
