"""Print-ready PNG, SVG and PDF figures of a report."""

import math
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from simlab.core.platform.atomic import atomic_file
from simlab.core.values.arrays import Array
from simlab.core.values.messages import translated
from simlab.core.values.palette import ON_LIGHT, RAMP, Hue, Rgb
from simlab.core.values.reports import Axis, Chart, Field, Report, Series, Table, shown_table
from simlab.files.printout import one_page, pages

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")

_WIDTH = 7.0  # inches: the text width of a page
_LINE = 0.2  # inches for a line of text
_MOST_ROWS = 24
_STYLE = {
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.parse_math": False,  # a user's $ is a dollar
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "grid.alpha": 0.3,
    "pdf.fonttype": 42,
    "agg.path.chunksize": 20_000,
}
_SERIES_STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.2},
    "dashed": {"linewidth": 1.1, "linestyle": "--"},
    "faint": {"linewidth": 0.6, "alpha": 0.55},
    "dots": {"linestyle": "", "marker": ".", "markersize": 1.5, "markeredgewidth": 0},
    "marks": {"linestyle": "", "marker": "o", "markersize": 4},
    "crosses": {"linestyle": "", "marker": "x", "markersize": 6},
}
_LOCK = threading.RLock()


@contextmanager
def matplotlib_turn() -> Iterator[None]:
    """matplotlib keeps its settings and its parser in globals, so threads take turns with it."""
    import matplotlib

    style: Any = {**matplotlib.rcParamsDefault, **_STYLE}
    style.pop("backend")
    with _LOCK, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # a glyph that the font lacks, an empty log
        yield


def write_figure(path: Path, report: Report) -> None:
    """The title, the notes, the table, then the charts. A verdict's PDF is an A4 document."""
    kind = path.suffix[1:].lower()
    with matplotlib_turn(), atomic_file(path) as file:
        if kind == "pdf" and report.passed is not None:
            from matplotlib.backends.backend_pdf import PdfPages

            with PdfPages(file) as document:
                for page in pages(report, _draw_chart):
                    document.savefig(page, dpi=300)
        elif kind == "pdf" and report.one_page:
            one_page(report, _draw_chart).savefig(file, format=kind, dpi=300)
        else:
            _page(report).savefig(file, format=kind, dpi=300)


def _page(report: Report) -> Any:
    from matplotlib.figure import Figure

    notes = [line for note in report.notes for line in textwrap.wrap(translated(note), 105)]
    columns = 2 if len(report.charts) > 3 else 1
    chart_rows = [report.charts[i : i + columns] for i in range(0, len(report.charts), columns)]
    tall = 4.4 if len(chart_rows) == 1 and not (notes and report.table) else 2.7
    heights = [_LINE * len(notes)] if notes else []
    if report.table:
        heights.append(1.15 * _LINE * (min(len(report.table.rows), _MOST_ROWS + 1) + 1.5))
    heights += [tall] * len(chart_rows)
    figure = Figure(figsize=(_WIDTH, sum(heights) + 0.5), layout="constrained")
    figure.suptitle(translated(report.title), fontsize=12, fontweight="bold", x=0.015, ha="left")
    strips = iter(
        figure.subfigures(len(heights) or 1, 1, False, height_ratios=heights or None).flat
    )
    if notes:
        next(strips).text(0.015, 1, "\n".join(notes), va="top", linespacing=1.45)
    if report.table:
        _draw_table(next(strips), report.table)
    for charts, strip in zip(chart_rows, strips, strict=False):
        for index, chart in enumerate(charts):
            _draw_chart(strip.add_subplot(1, columns, index + 1), chart)
    return figure


def _draw_table(strip: Any, table: Table) -> None:
    lines = shown_table(table)
    if len(lines) > _MOST_ROWS + 1:
        lines[_MOST_ROWS + 1 :] = [["…"] * len(lines[0])]
    widths = np.array([max(map(len, column)) + 3 for column in zip(*lines, strict=True)])
    lefts = 0.015 + 0.97 * (np.cumsum(widths) - widths) / widths.sum()
    size = min(9, 840 / widths.sum())
    for row, line in enumerate(lines):
        for left, cell in zip(lefts, line, strict=True):
            y, weight = 1 - (row + 0.7) / (len(lines) + 0.5), "normal" if row else "bold"
            strip.text(left, y, cell, va="center", fontsize=size, fontweight=weight)


def _colour(rgb: Rgb) -> tuple[float, ...]:
    return tuple(channel / 255 for channel in rgb)


def _hue(hue: Hue) -> tuple[float, ...]:
    return _colour(ON_LIGHT[hue])


def _draw_chart(axes: Any, chart: Chart, tight: bool = False) -> None:
    """Where room is `tight`, the type is smaller and the legend goes underneath."""
    axes.set_title(translated(chart.title))
    axes.grid(not chart.field)
    if chart.field:
        _draw_field(axes, chart, chart.field)
    for series in chart.series:
        _draw_series(axes, series, *_shown(chart, series))
    for name, axis in (("x", chart.x), ("y", chart.y)):
        axes.set(**{f"{name}label": translated(axis.caption)})
        if axis.log:
            axes.set(**{f"{name}scale": "log"})
            getattr(axes, f"{name}axis").set(**_plain_log_labels())
        if axis.whole:
            axes.locator_params(name, integer=True)
        if axis.limits:
            axes.set(**{f"{name}lim": [it * axis.factor for it in axis.limits]})
    if chart.equal:
        axes.set_aspect("equal", "box" if chart.x.limits or chart.field else "datalim")
    if tight:
        axes.tick_params(labelsize=7)
        for text in (axes.xaxis.label, axes.yaxis.label):
            text.set_fontsize(7)
        axes.set_title(translated(chart.title), fontsize=8, fontweight="bold")
    named = [it for it in (*axes.lines, *axes.patches) if not it.get_label().startswith("_")]
    if named:
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
        if chart.field and not chart.field.classes:
            place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.14), "ncols": 3}
        if tight and not chart.equal:
            from matplotlib.transforms import offset_copy

            place = {"loc": "upper left", "bbox_to_anchor": (0, 0), "ncols": 2}
            place["bbox_transform"] = offset_copy(axes.transAxes, axes.figure, y=-0.3)
        axes.legend(handles=named[:14], frameon=False, fontsize=7 if tight else 8, **place)


def _draw_series(axes: Any, series: Series, x: Array, y: Array) -> None:
    colour, label = _hue(series.hue), translated(series.label)
    if series.style == "solid":
        axes.fill(x, y, color=colour, label=label or "_", linewidth=0)
    else:
        dense = series.style == "dots" and len(series.x) > 5000
        axes.plot(x, y, color=colour, label=label, rasterized=dense, **_SERIES_STYLES[series.style])
    for name, *place in zip(series.names, x, y, strict=False):
        axes.annotate(name, place, (4, 4), textcoords="offset points", fontsize=8, weight="bold")


def _plain_log_labels() -> dict[str, Any]:
    """matplotlib's own are mathtext, which is switched off."""
    from matplotlib.ticker import LogFormatter

    return {"major_formatter": lambda value, _: f"{value:g}", "minor_formatter": LogFormatter()}


def _shown(chart: Chart, series: Series) -> tuple[Array, Array]:
    """The points in the units shown, wrapped where an axis asks, and broken at its seam."""
    pair = [np.asarray(series.x, float), np.asarray(series.y, float)]
    for index, axis in enumerate((chart.x, chart.y)):
        if axis.wraps:
            turns = np.round(pair[index] / math.tau)
            pair[index] = pair[index] - math.tau * turns
            seams = np.flatnonzero(np.abs(np.diff(turns)) > 0) + 1
            pair = [np.insert(it, seams, np.nan) for it in pair]
    return pair[0] * chart.x.factor, pair[1] * chart.y.factor


def _draw_field(axes: Any, chart: Chart, field: Field) -> None:
    from matplotlib.colors import LinearSegmentedColormap, ListedColormap

    extent = [it * chart.x.factor for it in field.x] + [it * chart.y.factor for it in field.y]
    place: dict[str, Any] = {"origin": "lower", "extent": extent, "aspect": "auto"}
    if field.classes:
        colours = ListedColormap([_hue(hue) for _, hue in field.classes])
        top = len(field.classes) - 0.5
        place |= {"interpolation": "nearest", "alpha": 0.55}
        axes.imshow(field.values, cmap=colours, vmin=-0.5, vmax=top, **place)
        for label, hue in field.classes:
            axes.fill([], [], color=_hue(hue), alpha=0.55, label=translated(label))
        return
    scale: Axis = field.scale
    low, high = (it * scale.factor for it in field.limits)
    ramp = LinearSegmentedColormap.from_list("ramp", [_colour(it) for it in RAMP])
    norm = "log" if scale.log else "linear"
    values = np.clip(field.values * scale.factor, low, high)
    image = axes.imshow(values, cmap=ramp, norm=norm, vmin=low, vmax=high, **place)
    bar = axes.figure.colorbar(image, ax=axes, label=translated(scale.caption))
    if scale.log:
        bar.ax.yaxis.set(**_plain_log_labels())
