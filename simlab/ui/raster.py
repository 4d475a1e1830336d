"""Compiled drawing: smooth lines of any width with round joins, which pygame does not have.

These kernels keep the GIL. They are brief, and taking it back from a busy worker would not be.
"""

import math
from typing import Any

from numpy import uint64  # an index that cannot be negative needs no check

from simlab.core.compiler.kernels import helper, kernel
from simlab.core.values.arrays import Array
from simlab.core.values.palette import Rgb

LINEAR, LOGARITHMIC, WRAPPED = range(3)  # how an axis takes its values

_STRIDE = 4.0  # pixels; a chord this short looks like the curve
_FLAT_STRIDE, _BULGE = 32.0, 0.08  # pixels; so does a longer one, that strays so little
_FAR = 1e9  # pixels; beyond it, a point is as good as infinite
_AREA, _RGB = "u4[:, ::1], i8, i8, i8, i8", "UniTuple(i8, 3)"
_SHEETS = "u4[::1], u1[::1], u4[::1], i8"
_POINTS = "Array(f8, 2, 'C', readonly=True)"


@helper
def _visible(start: float, step: float, low: float, high: float, a: float, b: float) -> Any:
    """Narrow the stretch [a, b] of a segment to what lies between `low` and `high`."""
    if step == 0:
        return (a, b) if low <= start <= high else (1.0, 0.0)
    enter, leave = (low - start) / step, (high - start) / step
    return max(a, min(enter, leave)), min(b, max(enter, leave))


@helper
def _on_the_way(points: Array, last: int, i: int, scale: float) -> bool:
    """Whether point `i` can be passed over: no turning point, and near the chord that does so."""
    dx, dy = points[i, 0] - points[last, 0], points[i, 1] - points[last, 1]
    ahead_x, ahead_y = points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1]
    length = (abs(dx + ahead_x) + abs(dy + ahead_y)) * scale
    # An arc bulges by a quarter of the distance from its start to the tangent at its end.
    bulge = ((dx * ahead_y - dy * ahead_x) * scale / 4) ** 2
    is_flat = bulge < _BULGE**2 * (ahead_x**2 + ahead_y**2)
    near = length < (_FLAT_STRIDE if is_flat else _STRIDE)
    return near and dx * ahead_x >= 0 and dy * ahead_y >= 0


@helper
def _blended(old: int, colour: int, value: int) -> int:
    weight = value + (value >> 7)  # out of 256
    ends = ((colour & 0xFF00FF) * weight + (old & 0xFF00FF) * (256 - weight)) >> 8
    middle = ((colour & 0xFF00) * weight + (old & 0xFF00) * (256 - weight)) >> 8
    return (ends & 0xFF00FF) | (middle & 0xFF00)


@helper
def _packed(rgb: Rgb) -> int:
    return rgb[0] << 16 | rgb[1] << 8 | rgb[2]


@helper
def _fill_row(line: Any, start: int, end: int, colour: int) -> None:
    for column in range(uint64(start), uint64(max(start, end))):
        line[column] = colour


@kernel(f"void({_AREA}, {_RGB})", nogil=False)
def fill(pixels: Any, left: int, top: int, width: int, height: int, rgb: Rgb) -> None:
    """SDL's fill writes past the processor's cache, from which all that is drawn next must read."""
    for row in range(top, top + height):
        _fill_row(pixels[row], left, left + width, _packed(rgb))


@kernel(f"void({_AREA}, f8[::1], {_POINTS}, f8, {_RGB})", nogil=False)
def flood(
    pixels: Any,
    left: int,
    top: int,
    width: int,
    height: int,
    crossings: Array,
    corners: Array,
    scale: float,
    rgb: Rgb,
) -> None:
    """The pixels whose centres are in the polygon. `crossings` has room for one at each corner."""
    for row in range(top, top + height):
        y, count = (row + 0.5) / scale, 0
        for i in range(len(corners)):
            x0, y0, x1, y1 = corners[i - 1, 0], corners[i - 1, 1], corners[i, 0], corners[i, 1]
            if (y0 <= y) != (y1 <= y):
                x, at = (x0 + (y - y0) / (y1 - y0) * (x1 - x0)) * scale - 0.5, count
                while at and crossings[at - 1] > x:
                    crossings[at], at = crossings[at - 1], at - 1
                crossings[at], count = x, count + 1
        for i in range(1, count, 2):
            start, end = max(crossings[i - 1], left), min(crossings[i], left + width)
            if start < end:
                _fill_row(pixels[row], math.ceil(start), math.ceil(end), _packed(rgb))


@kernel(f"void({_AREA}, f8, f8, f8, {_RGB}, f8)", nogil=False)
def disc(
    pixels: Any,
    left: int,
    top: int,
    width: int,
    height: int,
    x: float,
    y: float,
    radius: float,
    rgb: Rgb,
    alpha: float,
) -> None:
    """Only the rim needs a distance for each pixel."""
    colour, x, y, reach = _packed(rgb), x - 0.5, y - 0.5, radius + 0.5
    for row in range(top, top + height):
        line, squared = pixels[row], (row - y) ** 2
        outer = math.sqrt(max(reach * reach - squared, 0.0))
        inner = math.sqrt(max(max(reach - 1, 0.0) ** 2 - squared, 0.0))
        column, end = max(math.ceil(x - outer), left), min(math.ceil(x + outer), left + width)
        while column < end:
            if abs(column - x) < inner and alpha >= 1:
                first, column = column, min(max(math.ceil(x + inner), column + 1), end)
                _fill_row(line, first, column, colour)
            else:
                ink = min(max(reach - math.sqrt((column - x) ** 2 + squared), 0.0), 1.0)
                line[column] = _blended(line[column], colour, int(ink * alpha * 255))
                column += 1


@kernel(
    f"void({_SHEETS}, i8, i8, i8, i8, {_POINTS}, f8, f8, {_RGB}, f8, f8, f8, b1)",
    nogil=False,
    fastmath={"contract", "arcp"},
)
def stroke(
    colours: Any,
    covers: Any,
    touched: Any,
    pitch: int,
    left: int,
    top: int,
    width: int,
    height: int,
    points: Array,
    scale: float,
    radius: float,
    rgb: Rgb,
    first_alpha: float,
    last_alpha: float,
    dash: float,
    joined: bool,
) -> None:
    """Paint all within `radius` of the polyline or, if not `joined`, of its points alone.

    Coverage is gathered first and blended once, so that overlaps do not show.
    """
    right, bottom = left + width, top + height
    count, travelled, reach, last = 0, 0.0, radius + 0.5, 0
    for i in range(1 if joined else 0, len(points)):
        if joined and i + 1 < len(points) and _on_the_way(points, last, i, scale):
            continue
        j, last = last if joined else i, i
        x, y = points[j, 0] * scale - 0.5, points[j, 1] * scale - 0.5
        dx, dy = points[i, 0] * scale - 0.5 - x, points[i, 1] * scale - 0.5 - y
        if not abs(x) + abs(y) + abs(dx) + abs(dy) < _FAR:
            continue
        length = math.sqrt(dx * dx + dy * dy)
        inverse = 1 / (length * length) if length > 1e-9 else 0.0
        alpha = 255 * (first_alpha + (last_alpha - first_alpha) * (i + 1) / len(points))
        a, b, is_long = 0.0, 1.0, length > _STRIDE  # a short one's whole box is soon searched
        if is_long:
            a, b = _visible(x, dx, left - reach, right + reach, a, b)
            a, b = _visible(y, dy, top - reach, bottom + reach, a, b)
        low, high = y + min(a * dy, b * dy) - reach, y + max(a * dy, b * dy) + reach
        for row in range(max(math.ceil(low), top), min(int(high) + 1, bottom) if a <= b else 0):
            c, d = _visible(y, dy, row - reach, row + reach, a, b) if is_long else (a, b)
            start, end = x + min(c * dx, d * dx) - reach, x + max(c * dx, d * dx) + reach
            for column in range(max(math.ceil(start), left), min(int(end) + 1, right)):
                along = min(max(((column - x) * dx + (row - y) * dy) * inverse, 0.0), 1.0)
                ink = reach - math.sqrt(
                    (column - x - along * dx) ** 2 + (row - y - along * dy) ** 2
                )
                if dash > 0:
                    phase = (travelled + along * length) / dash
                    ink = min(ink, 1.0, 0.5 + dash * (0.3 - abs(phase - math.floor(phase) - 0.5)))
                # No branches here: along a line's edge they would be guessed wrong.
                value, at = int(min(ink, 1.0) * alpha), uint64(row * pitch + column)
                before, touched[uint64(count)] = covers[at], at
                count += (before == 0) & (value > 0)
                covers[at] = max(before, value)
        travelled += length
    colour = _packed(rgb)
    for at in touched[:count]:
        colours[at], covers[at] = _blended(colours[at], colour, covers[at]), 0


@kernel("UniTuple(i8, 4)(f8[:, ::1], f8, f8)", nogil=False)
def bounds(points: Array, scale: float, radius: float) -> tuple[int, int, int, int]:
    """The left, top, width and height of the pixels that a stroke through these may touch."""
    left, top, right, bottom = _FAR, _FAR, -_FAR, -_FAR
    for i in range(len(points)):
        x, y = points[i, 0] * scale, points[i, 1] * scale
        if abs(x) + abs(y) < _FAR:
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    if left > right:
        return 0, 0, 0, 0
    column, row = int(max(left - radius, 0.0)), int(max(top - radius, 0.0))
    return (
        column,
        row,
        max(int(right + radius) + 1 - column, 0),
        max(int(bottom + radius) + 1 - row, 0),
    )


@helper
def _taken(value: float, mode: int) -> float:
    if mode == LOGARITHMIC:
        return math.log10(value) if value > 0 else math.nan
    if mode == WRAPPED and math.pi < abs(value) < 1e15:
        return value - 2 * math.pi * math.floor(value / (2 * math.pi) + 0.5)
    return value


@kernel("UniTuple(f8, 2)(f8[::1], i8)", nogil=False)
def extent(values: Array, mode: int) -> tuple[float, float]:
    """The least and greatest of what an axis can show of these values."""
    low, high = math.inf, -math.inf
    for raw in values:
        value = _taken(raw, mode)
        if abs(value) < 1e150:
            low, high = min(low, value), max(high, value)
    return low, high


@kernel(
    "i8(f8[::1], f8[::1], UniTuple(i8, 2), UniTuple(f8, 4), f8, f8[:, ::1])",
    nogil=False,
)
def project(
    xs: Array,
    ys: Array,
    modes: tuple[int, int],
    transform: tuple[float, float, float, float],
    column_width: float,
    out: Array,
) -> int:
    """Write the points' places on screen, up to twice as many, and return their number.

    Of a run of points within one narrow column only the first, the two extremes and the last are
    kept, which looks the same and hides no peak. NaN breaks the line at a seam. With a column
    width of 0, there is exactly one place for each point.
    """
    count, run, column, last_x, last_y = 0, 0, 0.0, math.nan, math.nan
    for i in range(min(len(xs), len(ys))):
        x, y = _taken(xs[i], modes[0]), _taken(ys[i], modes[1])
        if column_width > 0 and (
            (modes[0] == WRAPPED and abs(x - last_x) > math.pi)
            or (modes[1] == WRAPPED and abs(y - last_y) > math.pi)
        ):
            out[count, 0] = out[count, 1] = math.nan
            count, run = count + 1, 0
        last_x, last_y = x, y
        x, y = transform[0] + transform[1] * x, transform[2] + transform[3] * y
        if not (abs(x - column) < column_width and y == y):
            column, run = (x if y == y else math.nan), 0
        if run == 4:
            count -= 1  # the run's last point gives way, unless it is an extreme
            low, high = count - 2, count - 1
            if out[low, 1] > out[high, 1]:
                low, high = high, low
            if out[count, 1] < out[low, 1]:
                out[low, 1] = out[count, 1]
            elif out[count, 1] > out[high, 1]:
                out[high, 1] = out[count, 1]
        out[count, 0], out[count, 1] = x, y
        count, run = count + 1, min(run + 1, 4)
    return count


def prepare_lines() -> None:
    stroke.prepare()


def prepare_rest() -> None:
    for it in (fill, flood, disc, bounds, extent, project):
        it.prepare()
