"""A chart on screen: labelled axes, a legend, a map and curves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
import pygame
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.core.values.palette import RAMP, Hue
from simlab.core.values.reports import Axis, Chart, Field, Series, heading
from simlab.ui import raster
from simlab.ui.axes import Scale, fitted_range, mode_of
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.theme import Theme

Legend = list[tuple[str, tuple[Hue, str]]]  # each label, with its hue and style

TITLE_HEIGHT = 24

_LEGEND_ROW = 16
_CAPTION_LINE = 13
_BAR_ROOM = 74
_VISIBLE_CELL = 8  # pixels
_RAMP = np.column_stack(
    [np.interp(np.linspace(0, 1, 255), np.linspace(0, 1, len(RAMP)), it) for it in np.array(RAMP).T]
)


@dataclass(frozen=True)
class Frame:
    """Where a chart's data lies on screen."""

    rect: Rect
    x: Scale
    y: Scale

    def at(self, x: float, y: float) -> Point:
        return self.x.place(x), self.y.place(y)

    def values(self, point: Point) -> Point:
        return self.x.value(point[0]), self.y.value(point[1])

    def points(self, xs: Array, ys: Array, joined: bool = True) -> Array:
        """Places on screen: thinned and broken at seams for a line, or else one for each point."""
        out = np.empty((2 * len(xs), 2))
        x, y = self.x, self.y
        transform = (x.start - x.slope * x.low, x.slope, y.start - y.slope * y.low, y.slope)
        modes = (mode_of(x.axis), mode_of(y.axis))
        return out[: raster.project(_plain(xs), _plain(ys), modes, transform, 0.5 * joined, out)]


def _plain(values: Array) -> Array:
    values = np.ascontiguousarray(values, float)
    return values if values.flags.writeable else values.copy()


def draw_chart(
    canvas: Canvas, rect: Rect, chart: Chart, title_room: float = 0.0, large: bool = False
) -> Frame:
    """`title_room` is left free at the right of the title, for buttons."""
    with canvas.clipped(rect):
        heading = (rect.copy(), chart.title, _legend(chart), title_room)
        top = canvas.kept(("heading", *rect), heading, partial(_draw_heading, canvas, *heading))
        frame = _frame(canvas, Rect(rect.left, top, rect.width, rect.bottom - top), chart)
        draw_axes(canvas, frame, grid=not chart.field)
        with canvas.clipped(frame.rect):
            if chart.field:
                _draw_field(canvas, frame, chart.field)
            for series in chart.series:
                if chart.field and series.style != "faint":
                    _draw_halo(canvas, frame, series)
                _draw_series(canvas, frame, series, 2.0 if large else 1.5)
        if chart.field and not chart.field.classes:
            _draw_colour_bar(canvas, frame.rect, chart.field)
    return frame


def _legend(chart: Chart) -> Legend:
    entries: dict[str, tuple[Hue, str]] = {}
    if chart.field:
        entries |= {label: (hue, "marks") for label, hue in chart.field.classes}
    entries |= {it.label: (it.hue, it.style) for it in chart.series if it.label}
    return [] if list(entries) == [chart.y.label] else list(entries.items())


def _draw_heading(
    canvas: Canvas, rect: Rect, title: str, legend: Legend, title_room: float
) -> float:
    """The title, then the legend beside it or in rows below. Returns where they end."""
    y, right = rect.top + TITLE_HEIGHT / 2 + 1, rect.right - title_room - 6
    taken = canvas.text(title, (rect.left + 10, y), size=12, bold=True, room=right - rect.left - 10)
    widths = [canvas.width_of(label, SMALL) + 26 for label, _ in legend]
    x, rows = rect.left + taken + 22, 0
    if x + sum(widths) > right + 14:
        x = math.inf
    for (label, (hue, style)), width in zip(legend, widths, strict=True):
        if x + width > rect.right + 6:
            if rows * _LEGEND_ROW > rect.height / 6:
                break
            x, y, rows = rect.left + 10, y + _LEGEND_ROW, rows + 1
        if style in ("dots", "marks", "crosses"):
            draw_symbols(canvas, np.array([(x + 7, y)]), hue, style.replace("dots", "marks"))
        elif style == "solid":
            canvas.fill(Rect(x + 2, y - 5, 10, 10), hue)
        else:
            alpha, dash = 0.6 if style == "faint" else 1.0, 7 * (style == "dashed")
            canvas.line([(x, y), (x + 13, y)], hue, 2, alpha, dash)
        canvas.text(label, (x + 17, y), canvas.theme.muted, SMALL, room=rect.right - x - 17)
        x += width
    return y + TITLE_HEIGHT / 2 + 1


def _frame(canvas: Canvas, rect: Rect, chart: Chart) -> Frame:
    x_axis, y_axis, field = chart.x, chart.y, chart.field
    if field:
        x_axis = replace(x_axis, limits=x_axis.limits or field.x)
        y_axis = replace(y_axis, limits=y_axis.limits or field.y)
    x_range = fitted_range(x_axis, (_plain(it.x) for it in chart.series))
    y_range = fitted_range(y_axis, (_plain(it.y) for it in chart.series))
    height = max(rect.height - 36, 10)
    upright = Scale(y_axis, *y_range, height, 0)
    left = canvas.kept(("margin", *rect), upright, partial(_margin, canvas, upright))
    right = _BAR_ROOM if field and not field.classes else 16
    area = Rect(rect.left + left, rect.top, max(rect.width - left - right, 10), height)
    if chart.equal:
        spans = (x_range[1] - x_range[0], y_range[1] - y_range[0])
        scale = min(area.width / spans[0], area.height / spans[1])
        if field:  # there is nothing beyond a map's edge to show
            area = area.inflate(scale * spans[0] - area.width, scale * spans[1] - area.height)
        else:
            x_range, y_range = (
                (sum(ends) / 2 - size / scale / 2, sum(ends) / 2 + size / scale / 2)
                for ends, size in ((x_range, area.width), (y_range, area.height))
            )
    x = Scale(x_axis, *x_range, area.left, area.right)
    return Frame(area, x, Scale(y_axis, *y_range, area.bottom, area.top))


def _margin(canvas: Canvas, y: Scale) -> float:
    """The room for the labels and the caption of an upright scale that ends at 0."""
    widths = (canvas.width_of(label, SMALL) for _, label in y.ticks(_tick_spacing(y.start)))
    return max([26, *widths]) + 15 + _CAPTION_LINE * len(_caption(canvas, y.axis, y.start))


def _tick_spacing(height: float) -> float:
    return min(max(height / 7, 17), 48)


def _caption(canvas: Canvas, axis: Axis, height: float) -> Sequence[str]:
    """An upright caption in one line or two. If it must be cut even so, the unit stays."""
    room = height + 8
    first, *rest = canvas.wrap(axis.caption, room, SMALL) or [""]
    if len(rest) < 2:
        return [first, *rest]
    unit = heading("", axis.shown[0])
    words = " ".join(rest).removesuffix(unit)
    return [first, canvas.shortened(words, room - canvas.width_of(unit, SMALL), SMALL) + unit]


def draw_axes(canvas: Canvas, frame: Frame, grid: bool) -> None:
    area, x, y = frame.rect, frame.x, frame.y
    still = (y, x.axis.label, x.axis.unit, grid)  # while time scrolls by
    canvas.kept(("axes", *area), still, partial(_draw_still_axes, canvas, frame, grid))
    canvas.kept(("ticks", *area), (x, grid), partial(_draw_x_ticks, canvas, frame, grid))


def _draw_still_axes(canvas: Canvas, frame: Frame, grid: bool) -> None:
    theme, area, widest = canvas.theme, frame.rect, 26.0
    canvas.fill(area.inflate(2, 2), theme.edge)
    canvas.fill(area, theme.stage)
    for y, label in frame.y.ticks(_tick_spacing(area.height)):
        if grid:
            canvas.fill(
                Rect(area.left, y - 0.5, area.width, 1), theme.edge if label == "0" else theme.grid
            )
        at = (area.left - 5, min(y, area.bottom - 4))
        widest = max(widest, canvas.text(label, at, theme.muted, SMALL, "right"))
    at = (area.centerx, area.bottom + 25)
    canvas.text(frame.x.axis.caption, at, theme.muted, SMALL, "center", room=area.width + 30)
    for index, line in enumerate(reversed(_caption(canvas, frame.y.axis, area.height))):
        at = (area.left - widest - 16 - _CAPTION_LINE * index, area.centery)
        canvas.upright_text(line, at, theme.muted)


def _draw_x_ticks(canvas: Canvas, frame: Frame, grid: bool) -> None:
    theme, area, ticks = canvas.theme, frame.rect, frame.x.ticks(44)
    widest = max((canvas.width_of(label, SMALL) for _, label in ticks), default=0)
    for x, label in frame.x.ticks(widest + 14) if widest > 30 else ticks:
        if grid:
            canvas.fill(
                Rect(x - 0.5, area.top, 1, area.height), theme.edge if label == "0" else theme.grid
            )
        at = (min(x, canvas.clip.right - widest / 2 - 1), area.bottom + 10)
        canvas.text(label, at, theme.muted, SMALL, "center")


def _draw_halo(canvas: Canvas, frame: Frame, series: Series) -> None:
    """It keeps a curve in sight over any colour of a map."""
    if series.style in ("line", "dashed"):
        canvas.line(frame.points(series.x, series.y), canvas.theme.stage, 4.5, 0.75)
    elif series.style == "marks":
        canvas.dots(frame.points(series.x, series.y, False), canvas.theme.stage, 5, 0.75)


def _draw_series(canvas: Canvas, frame: Frame, series: Series, width: float) -> None:
    if series.style == "solid":
        _draw_solids(canvas, frame, series)
        return
    joined = series.style in ("line", "dashed", "faint")
    points = frame.points(series.x, series.y, joined)
    if series.style == "faint":
        canvas.line(points, series.hue, 1.0, 0.55)
    elif joined:
        canvas.line(points, series.hue, width, dash=9 * (series.style == "dashed"))
    else:
        draw_symbols(canvas, points, series.hue, series.style)
    for name, x, y in zip(series.names, series.x, series.y, strict=False):
        left, bottom = frame.at(x, y)
        if frame.rect.inflate(2, 2).collidepoint(left, bottom):
            canvas.text(name, (left + 6, bottom - 9), size=SMALL, bold=True)


def _draw_solids(canvas: Canvas, frame: Frame, series: Series) -> None:
    corners = np.array([frame.at(*it) for it in zip(series.x, series.y, strict=True)])
    for outline in np.split(corners, np.flatnonzero(np.isnan(series.x))):
        if len(points := outline[np.isfinite(outline).all(axis=1)]) > 2:
            canvas.polygon(points.clip(-1e4, 1e4), series.hue)  # however far it is zoomed


def draw_symbols(canvas: Canvas, points: Array, hue: Hue, style: str) -> None:
    if style == "crosses":
        arms = 4.5 * np.array([(-1, -1), (1, 1), (np.nan, 0), (-1, 1), (1, -1), (np.nan, 0)])
        canvas.line(points[:, np.newaxis] + arms, hue, 2)
    else:
        canvas.dots(points, hue, 3.5 if style == "marks" else 0.9)


def draw_reading(canvas: Canvas, within: Rect, beside: Point, lines: Sequence[str]) -> None:
    """A few values in a box, on whichever side of a point has room."""
    width = max(canvas.width_of(it, 12) for it in lines) + 14
    box = Rect(beside[0] + 12, beside[1] + 4, width, 16 * len(lines) + 8)
    if box.right > within.right:
        box.right = beside[0] - 12
    box.clamp_ip(within.inflate(-4, -4))
    canvas.box(box, canvas.theme.panel, 5, canvas.theme.edge)
    for index, line in enumerate(lines):
        canvas.text(line, (box.left + 7, box.top + 12 + 16 * index), size=12)


def prepare_chart(chart: Chart) -> None:
    """The slow part of drawing it, which any thread may do ahead."""
    if chart.field:
        _shades(chart.field)


@lru_cache(maxsize=4)
def _shades(field: Field) -> bytes:
    """The number of each cell's colour, from the top row down. 255 is blank."""
    values, last = field.values[::-1], len(field.classes or _RAMP) - 1
    if not field.classes:
        low, high = field.limits
        with np.errstate(all="ignore"):
            if field.scale.log:
                values, low, high = np.log(values), np.log(low), np.log(high)
            values = (values - low) * np.divide(last, high - low)
    return np.where(np.isnan(values), 255, np.clip(values, 0, last)).astype(np.uint8).tobytes()


@lru_cache(maxsize=4)
def _picture(field: Field, theme: Theme) -> pygame.Surface:
    """One pixel for each cell."""
    colours = [theme.faded(hue, 0.6) for _, hue in field.classes] or _RAMP.astype(int).tolist()
    picture = pygame.image.frombytes(_shades(field), field.values.shape[::-1], "P")
    picture.set_palette([*colours, *[theme.stage] * (256 - len(colours))])
    in_colour = pygame.Surface(picture.get_size(), 0, 32)
    in_colour.blit(picture, (0, 0))
    return in_colour


def _draw_field(canvas: Canvas, frame: Frame, field: Field) -> None:
    picture = _picture(field, canvas.theme)
    (left, bottom), (right, top) = (frame.at(*it) for it in zip(field.x, field.y, strict=True))
    whole = Rect(left, top, right - left, bottom - top)
    seen = whole.clip(frame.rect)
    if not (seen.width >= 1 and seen.height >= 1):
        return
    # Only the cells in view are enlarged: zoomed far in, the whole would not fit in memory.
    across, down = picture.get_width() / whole.width, picture.get_height() / whole.height
    column, row = int((seen.left - left) * across), int((seen.top - top) * down)
    cells = pygame.Rect(column, row, seen.width * across + 2, seen.height * down + 2)
    cells = cells.clip(picture.get_rect())
    place = Rect(
        left + column / across, top + row / down, cells.width / across, cells.height / down
    )
    if place.width > 3 * frame.rect.width or place.height > 3 * frame.rect.height:
        place = seen
    size, part = canvas.pixel_rect(place).size, picture.subsurface(cells)
    coarse = size[0] > _VISIBLE_CELL * cells.width  # then each cell is shown as what it is
    scaled = pygame.transform.scale if coarse else pygame.transform.smoothscale
    canvas.picture(scaled(part, size), place.topleft)


def _draw_colour_bar(canvas: Canvas, area: Rect, field: Field) -> None:
    bar, muted = Rect(area.right + 10, area.top, 10, area.height), canvas.theme.muted
    ramp = pygame.surfarray.make_surface(_RAMP[np.newaxis, ::-1].astype(np.uint8))
    canvas.picture(pygame.transform.scale(ramp, canvas.pixel_rect(bar).size), bar.topleft)
    ends = fitted_range(replace(field.scale, limits=field.limits), ())
    for y, label in Scale(field.scale, *ends, bar.bottom, bar.top).ticks(_tick_spacing(bar.height)):
        canvas.text(label, (bar.right + 4, y), muted, SMALL, room=32)
    for index, line in enumerate(_caption(canvas, field.scale, bar.height)):
        canvas.upright_text(line, (bar.right + 42 + _CAPTION_LINE * index, bar.centery), muted)
