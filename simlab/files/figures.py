"""Print-ready PNG, SVG and PDF figures of a report."""

import math
import textwrap
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from simlab.core.platform.atomic import atomic_file
from simlab.core.values.arrays import Array
from simlab.core.values.messages import translated
from simlab.core.values.numbers import format_number
from simlab.core.values.palette import ON_LIGHT, RAMP, Hue, Rgb
from simlab.core.values.reports import Axis, Chart, Field, Report, Series
from simlab.files.printout import one_page, pages

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")

_WIDTH = 7.0  # inches: the text width of a page
_LINE = 0.135  # inches for a line of the caption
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


def is_document(report: Report) -> bool:
    """Whether its PDF is always on A4, with its table: a verdict or a notebook, to hand in."""
    return bool(report.inputs) or report.one_page


def write_figure(path: Path, report: Report, whole: bool = False) -> None:
    """Its charts, over its notes as a caption. `whole` sets it out on A4, with its table."""
    kind = path.suffix[1:].lower()
    whole = whole or not report.charts or (kind == "pdf" and is_document(report))
    with matplotlib_turn(), atomic_file(path) as file:
        if whole and kind == "pdf" and report.inputs:
            from matplotlib.backends.backend_pdf import PdfPages

            with PdfPages(file) as document:
                for page in pages(report, _draw_chart):
                    document.savefig(page, dpi=300)
        else:
            page = one_page(report, _draw_chart) if whole else _page(report)
            page.savefig(file, format=kind, dpi=300)


def _page(report: Report) -> Any:
    from matplotlib.figure import Figure

    title = textwrap.wrap(translated(report.title), 66)
    legend = report.table.legend if report.table else ""
    kept = [translated(it) for it in report.notes if it != legend]
    notes = [line for note in kept for line in textwrap.wrap(note, 120)]
    mosaic, height = _mosaic(report.charts)
    above, below = 0.1 + 0.22 * len(title), (0.1 + _LINE * len(notes)) * bool(notes)
    height += above + below
    figure = Figure(figsize=(_WIDTH, height))
    room = (0.005, below / height, 0.99, 1 - (above + below) / height)
    figure.set_layout_engine("constrained", rect=room)
    figure.text(
        0.015, 1 - 0.08 / height, "\n".join(title), va="top", fontsize=12, fontweight="bold"
    )
    small: dict[str, Any] = {"fontsize": 7, "color": "0.25", "linespacing": 1.35}
    figure.text(0.015, 0.07 / height, "\n".join(notes), va="bottom", **small)
    places = figure.subplot_mosaic(mosaic, empty_sentinel=-1)
    for index, chart in enumerate(report.charts):
        _draw_chart(places[index], chart)
    if report.charts[0].equal:  # such axes shrink in the first pass, and their legend moves
        figure.draw_without_rendering()
    return figure


def _mosaic(charts: Sequence[Chart]) -> tuple[Any, float]:
    """The number of the chart in each cell of a grid, and the height that they fill."""
    count, first = len(charts), charts[0]
    if count == 1:
        return [[0]], _height(first, _WIDTH, 4.6)
    if count == 2 and first.equal:
        if (height := _height(first, _WIDTH, 5)) < 5:  # too wide to share a row
            return [[0]] * 3 + [[1]] * 2, height * 5 / 3 + 0.5
        return [[0, 1]], max(_height(first, _WIDTH / 2, 3.6), 3.4)
    if count == 3 and first.equal:
        return [[0, 0], [1, 2]], 7.0
    if count <= 3:
        return [[it] for it in range(count)], 1.2 + 2.1 * count
    return [[i, i + 1 if i + 1 < count else -1] for i in range(0, count, 2)], 2.9 * -(-count // 2)


def _height(chart: Chart, width: float, usual: float) -> float:
    """One that is drawn to scale fills its width at one height only."""
    field = chart.field
    x, y = chart.x.limits or (field and field.x), chart.y.limits or (field and field.y)
    if not (chart.equal and x and y):
        return usual
    width -= 0.75 + 0.85 * bool(field and not field.classes)  # for the axis and the colour bar
    return min(max(width * abs((y[1] - y[0]) / (x[1] - x[0])), 2), 1.1 * width) + 1.2


def _colour(rgb: Rgb) -> tuple[float, ...]:
    return tuple(channel / 255 for channel in rgb)


def _hue(hue: Hue) -> tuple[float, ...]:
    return _colour(ON_LIGHT[hue])


def _draw_chart(axes: Any, chart: Chart, tight: bool = False) -> None:
    """Where room is `tight`, the type is smaller."""
    width = axes.get_position().width * axes.figure.get_figwidth()  # about what it will have
    title = textwrap.fill(translated(chart.title), round(15 * width))
    axes.set_title(title, **({"fontsize": 8, "fontweight": "bold"} if tight else {}))
    axes.grid(not chart.field)
    if chart.field:
        _draw_field(axes, chart, chart.field, tight)
    for series in chart.series:
        _draw_series(axes, series, *_shown(chart, series))
    for x in chart.cursors:
        axes.axvline(x * chart.x.factor, color=_hue("ink"), linewidth=0.7)
    for name, axis in (("x", chart.x), ("y", chart.y)):
        axes.set(**{f"{name}scale": "log" if axis.log else "linear"})
        low, high = getattr(axes.dataLim, f"interval{name}")
        if axis.limits:
            axes.set(**{f"{name}lim": [it * axis.factor for it in axis.limits]})
        elif 0 < high - low < 1e-6 * abs(low):  # magnified, its last digits would look like motion
            axes.set(**{f"{name}lim": sorted((0.9 * low, 1.1 * low))})
        _label(getattr(axes, f"{name}axis"), axis, tight)
    if chart.equal:
        axes.set_aspect("equal", "box" if chart.x.limits or chart.field else "datalim")
    _draw_legend(axes, chart, width, tight)


def _label(drawn: Any, axis: Axis, tight: bool = False) -> None:
    """Its caption, and its ticks with numbers as the window writes them."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    caption = translated(axis.caption)
    upright = drawn.axis_name == "y" and drawn.axes.get_position().height < 0.4
    drawn.set_label_text(textwrap.fill(caption, 26 if upright else 44), fontsize=7 if tight else 9)
    drawn.set_tick_params(labelsize=7 if tight else 9)
    low, high = sorted(drawn.get_view_interval())
    least = 0 if axis.log else 1e-9 * (high - low)  # below this, a tick is at 0
    drawn.set_major_formatter(lambda it, _: translated(format_number(it * (abs(it) > least), 9)))
    drawn.set_minor_formatter(NullFormatter())
    if axis.log and high < 300 * low:
        drawn.set_major_locator(LogLocator(subs=(1, 2, 5)) if high > 5 * low else MaxNLocator(5))
    elif axis.whole:
        drawn.set_major_locator(MaxNLocator("auto", integer=True))
    elif axis.shown[0] == "°" and 100 < high - low < 800 and not axis.log:
        steps = (1, 1.8 if high - low > 300 else 1.5, 3, 4.5, 9, 10)  # 15°, 30°, 45°, 90°, 180°
        drawn.set_major_locator(MaxNLocator("auto", steps=steps))


def _draw_legend(axes: Any, chart: Chart, width: float, tight: bool) -> None:
    """Underneath, so that it neither hides the curves nor narrows them."""
    from matplotlib.transforms import offset_copy

    named = {it.get_label(): it for it in (*axes.lines, *axes.patches)}
    labels = [it for it in named if it and not it.startswith("_")][:14]
    if not labels or labels == [translated(chart.y.label)]:
        return
    size = 7 if tight else 8
    letters = min(1.15 * width, 6.4) * 72 / (0.56 * size)  # in a row
    lengths = [len(it) + 6 for it in labels]

    def fits(columns: int) -> bool:
        return sum(it.max() for it in np.array_split(lengths, columns)) <= letters

    axes.legend(
        [named[it] for it in labels],
        [textwrap.fill(it, max(round(letters) - 6, 12)) for it in labels],
        ncols=max(filter(fits, range(1, len(labels) + 1)), default=1),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(axes.transAxes, axes.figure, y=-0.3 if tight else -0.37),
        frameon=False,
        fontsize=size,
        columnspacing=1.2,
    )


def _draw_series(axes: Any, series: Series, x: Array, y: Array) -> None:
    colour, label = _hue(series.hue), translated(series.label)
    if series.style == "solid":
        axes.fill(x, y, color=colour, label=label or "_", linewidth=0)
    else:
        dense = series.style == "dots" and len(series.x) > 5000
        style = _SERIES_STYLES[series.style]
        if series.style == "dots" and len(series.x) < 1000:  # too few to show as dust
            style = style | {"markersize": 3.5}
        axes.plot(x, y, color=colour, label=label, rasterized=dense, **style)
    for name, *place in zip(series.names, x, y, strict=False):
        axes.annotate(
            translated(name), place, (4, 4), textcoords="offset points", fontsize=8, weight="bold"
        )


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


def _draw_field(axes: Any, chart: Chart, field: Field, tight: bool) -> None:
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
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.035, 1)))
    _label(bar.ax.yaxis, scale, tight)
