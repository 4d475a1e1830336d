"""Compiled drawing: smooth lines of any width with round joins, which pygame does not have.

These kernels keep the GIL. They are brief, and taking it back from a busy worker would not be.
"""

import math
from typing import Any

from simlab.core.compiler.kernels import helper, kernel
from simlab.core.values.arrays import Array

LINEAR, LOGARITHMIC, WRAPPED = range(3)  # how an axis takes its values

_STRIDE = 4.0  # pixels; a chord this short looks like the curve
_FAR = 1e9  # pixels; beyond it, a point is as good as infinite
_SHEETS = "u4[:, ::1], u1[:, ::1], i4[::1]"
_POINTS = "Array(f8, 2, 'C', readonly=True)"


@helper
def _visible(start: float, step: float, low: float, high: float, a: float, b: float) -> Any:
    """Narrow the stretch [a, b] of a segment to what lies between `low` and `high`."""
    if step == 0:
        return (a, b) if low <= start <= high else (1.0, 0.0)
    enter, leave = (low - start) / step, (high - start) / step
    return max(a, min(enter, leave)), min(b, max(enter, leave))


@helper
def _on_the_way(points: Array, last: int, i: int, stride: float) -> bool:
    """Whether point `i` can be passed over: near the last one drawn, and no turning point."""
    dx, dy = points[i, 0] - points[last, 0], points[i, 1] - points[last, 1]
    ahead_x, ahead_y = points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1]
    near = abs(dx + ahead_x) + abs(dy + ahead_y) < stride
    return near and dx * ahead_x >= 0 and dy * ahead_y >= 0


@kernel(
    f"void({_SHEETS}, i8, i8, i8, i8, {_POINTS}, f8, f8, UniTuple(i8, 3), f8, f8, f8, b1)",
    nogil=False,
    fastmath={"contract"},
)
def stroke(
    pixels: Any,
    cover: Any,
    touched: Any,
    left: int,
    top: int,
    width: int,
    height: int,
    points: Array,
    scale: float,
    radius: float,
    rgb: tuple[int, int, int],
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
        if joined and i + 1 < len(points) and _on_the_way(points, last, i, _STRIDE / scale):
            continue
        j, last = last if joined else i, i
        x, y = points[j, 0] * scale - 0.5, points[j, 1] * scale - 0.5
        dx, dy = points[i, 0] * scale - 0.5 - x, points[i, 1] * scale - 0.5 - y
        if not abs(x) + abs(y) + abs(dx) + abs(dy) < _FAR:
            continue
        length = math.sqrt(dx * dx + dy * dy)
        inverse = 1 / (length * length) if length > 1e-9 else 0.0
        alpha = 255 * (first_alpha + (last_alpha - first_alpha) * (i + 1) / len(points))
        a, b, is_long = 0.0, 1.0, length > 2 * _STRIDE  # a short one's whole box is soon searched
        if is_long:
            a, b = _visible(x, dx, left - reach, right + reach, a, b)
            a, b = _visible(y, dy, top - reach, bottom + reach, a, b)
        low, high = y + min(a * dy, b * dy) - reach, y + max(a * dy, b * dy) + reach
        for row in range(max(math.ceil(low), top), min(int(high) + 1, bottom) if a <= b else 0):
            c, d = _visible(y, dy, row - reach, row + reach, a, b) if is_long else (a, b)
            start, end = x + min(c * dx, d * dx) - reach, x + max(c * dx, d * dx) + reach
            for column in range(max(math.ceil(start), left), min(int(end) + 1, right)):
                along = min(max(((column - x) * dx + (row - y) * dy) * inverse, 0.0), 1.0)
                squared = (column - x - along * dx) ** 2 + (row - y - along * dy) ** 2
                if squared >= reach * reach:
                    continue
                ink = reach - math.sqrt(squared)
                if dash > 0:
                    phase = (travelled + along * length) / dash
                    ink = min(ink, 1.0, 0.5 + dash * (0.3 - abs(phase - math.floor(phase) - 0.5)))
                value = int(min(ink, 1.0) * alpha)
                if value > cover[row, column]:
                    if cover[row, column] == 0:
                        touched[count] = row << 16 | column
                        count += 1
                    cover[row, column] = value
        travelled += length
    colour = rgb[0] << 16 | rgb[1] << 8 | rgb[2]
    for k in range(count):
        row, column = touched[k] >> 16, touched[k] & 0xFFFF
        weight, old = cover[row, column] + (cover[row, column] >> 7), pixels[row, column]
        ends = ((colour & 0xFF00FF) * weight + (old & 0xFF00FF) * (256 - weight)) >> 8
        middle = ((colour & 0xFF00) * weight + (old & 0xFF00) * (256 - weight)) >> 8
        pixels[row, column] = (ends & 0xFF00FF) | (middle & 0xFF00)
        cover[row, column] = 0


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


def prepare() -> None:
    for it in (stroke, bounds, extent, project):
        it.prepare()
