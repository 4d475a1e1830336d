"""One axis of a chart on screen: its range, its ticks, and the way from values to places."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from simlab.core.values.arrays import Array
from simlab.core.values.numbers import format_number
from simlab.core.values.reports import Axis, Limits
from simlab.ui import raster
from simlab.ui.camera import round_step

_DEGREE_STEPS = (15, 30, 45, 90, 180, 360)


def mode_of(axis: Axis) -> int:
    return raster.LOGARITHMIC if axis.log else raster.WRAPPED if axis.wraps else raster.LINEAR


def fitted_range(axis: Axis, columns: Iterable[Array]) -> Limits:
    """The range to show, in decades on a log axis. It is rounded, so a live plot holds still."""
    if axis.limits:
        low, high = (math.log10(max(it, 1e-300)) if axis.log else it for it in axis.limits)
        if high > low:
            return low, high
    extents = [raster.extent(it, mode_of(axis)) for it in columns]
    low = min((it[0] for it in extents), default=math.inf)
    high = max((it[1] for it in extents), default=-math.inf)
    if low > high:
        low, high = 0.0, 0.0
    if axis.log:
        shift = math.log10(axis.factor)
        bottom = math.floor(low + shift)
        return bottom - shift, max(math.ceil(high + shift), bottom + 1) - shift
    # What varies only in its last digits is flat: magnifying that would show noise as motion.
    if high - low <= max(1e-6 * max(abs(low), abs(high)), 1e-100):
        margin = abs(low) * 0.1 if abs(low) > 1e-100 else 1 / axis.factor
        low, high = low - margin, high + margin
    step = round_step((high - low) * axis.factor / 12) / axis.factor
    begins = low == 0 and axis.unit == "s"  # there is no time before the start
    return 0 if begins else step * math.floor(low / step - 0.1), step * math.ceil(high / step + 0.1)


@dataclass(frozen=True)
class Scale:
    """`low` lies at the place `start` on screen, and `high` at `end`."""

    axis: Axis
    low: float
    high: float
    start: float
    end: float

    @property
    def slope(self) -> float:
        return (self.end - self.start) / (self.high - self.low)

    @property
    def limits(self) -> Limits:
        return self.value(self.start), self.value(self.end)

    def shown(self, value: float) -> float:
        wraps = self.axis.wraps and math.pi < abs(value) < math.inf
        return math.remainder(value, math.tau) if wraps else value

    def place(self, value: float) -> float:
        if self.axis.log:
            value = math.log10(value) if value > 0 else math.nan
        return self.start + self.slope * (self.shown(value) - self.low)

    def value(self, place: float) -> float:
        value = self.low + (place - self.start) / self.slope
        return 10.0 ** min(value, 300) if self.axis.log else value

    def ticks(self, spacing: float) -> list[tuple[float, str]]:
        """Places and labels at round values, `spacing` apart, or a little less to have two."""
        found = self._ticks(spacing)
        return found if found[1:] else self._ticks(0.8 * spacing)

    def _ticks(self, spacing: float) -> list[tuple[float, str]]:
        least = spacing / abs(self.slope)
        if self.axis.log:
            return self._log_ticks(least)
        factor = self.axis.factor
        step = round_step(max(least * factor, self.axis.whole))
        if self.axis.shown[0] == "°" and 10 < least * factor <= 360:
            step = next(it for it in _DEGREE_STEPS if it >= least * factor)
        first, last = self.low * factor / step, self.high * factor / step
        digits = min(len(str(int(max(abs(first), abs(last))))) + 2, 15)
        return [
            (
                self.start + self.slope * (k * step / factor - self.low),
                format_number(k * step, digits),
            )
            for k in range(math.ceil(first - 1e-9), math.floor(last + 1e-9) + 1)
        ]

    def _log_ticks(self, least: float) -> list[tuple[float, str]]:
        shift = math.log10(self.axis.factor)
        low, high = self.low + shift, self.high + shift
        stride, leads = math.ceil(least), (1, 2, 5) if least < 0.3 else (1,)
        decades = range(math.floor(low / stride) * stride, math.ceil(high) + 1, stride)
        values = (lead * 10.0**it for it in decades if abs(it) < 300 for lead in leads)
        return [
            (
                self.place(it / self.axis.factor),
                format_number(it, 2) if 1e-3 <= it < 1e5 else _power(it),
            )
            for it in values
            if low - 1e-9 <= math.log10(it) <= high + 1e-9
        ]


def _power(value: float) -> str:
    lead, exponent = f"{value:.0e}".split("e")
    return f"{lead}e{int(exponent)}".replace("-", "−")
