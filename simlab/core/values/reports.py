"""Results as plain data. The window, a printed figure and a CSV are three views of the same."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import arranged, translated
from simlab.core.values.numbers import format_number, shown_unit
from simlab.core.values.palette import Hue

Limits = tuple[float, float]


def heading(name: str, unit: str) -> str:
    return arranged("{name} [{unit}]", name=name, unit=unit) if unit else name


@dataclass(frozen=True)
class Axis:
    """Values are in SI units. Radians are shown in degrees, unless `degrees` is false."""

    label: str
    unit: str = ""
    limits: Limits | None = None  # None fits the data
    log: bool = False
    wraps: bool = False  # shown within ±180°, with lines broken at the seam
    degrees: bool = True
    whole: bool = False  # ticks only at whole numbers

    @property
    def shown(self) -> tuple[str, float]:
        return shown_unit(self.unit) if self.degrees else (self.unit, 1.0)

    @property
    def factor(self) -> float:
        return self.shown[1]

    @property
    def caption(self) -> str:
        return heading(self.label, self.shown[0])


@dataclass(frozen=True, eq=False)
class Series:
    """Points, with NaN for a break. "dots" are specks, "marks" are discs and "faint" a thin line.

    "solid" fills convex outlines. A series with no label stays out of the legend.
    """

    label: str
    x: Array
    y: Array
    hue: Hue = "blue"
    style: Literal["line", "dashed", "faint", "dots", "marks", "crosses", "solid"] = "line"
    names: tuple[str, ...] = ()  # written beside the first points


@dataclass(frozen=True, eq=False)
class Field:
    """`values[row, column]` over a rectangle, with row 0 at the bottom. NaN is left blank.

    `scale` gives the colour bar. With `classes`, the values index those labels and hues instead.
    """

    values: Array
    x: Limits
    y: Limits
    scale: Axis
    classes: tuple[tuple[str, Hue], ...] = ()

    @cached_property
    def limits(self) -> Limits:
        """The ends of the colour bar."""
        if self.scale.limits:
            return self.scale.limits
        shown = self.values[
            np.isfinite(self.values) & (self.values > 0 if self.scale.log else True)
        ]
        low, high = (float(shown.min()), float(shown.max())) if shown.size else (1.0, 1.0)
        return low, high if high > low else low + (abs(low) or 1)


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: tuple[Series, ...] = ()
    field: Field | None = None
    equal: bool = False  # the same scale on both axes, so that circles are round
    cursors: tuple[float, ...] = ()  # the values of x that a figure rules off


@dataclass(frozen=True)
class Table:
    """Headings carry their units, as in "period [s]". Cells are numbers or text."""

    header: tuple[str, ...]
    rows: tuple[tuple[float | str, ...], ...]
    digits: int = 6  # that are shown
    legend: str = ""  # the note of its report that makes no sense without it


def shown_table(table: Table) -> list[list[str]]:
    """The header and the rows as text for the eye: translated, rounded, and in degrees."""
    in_radians = [it.endswith("[rad]") for it in table.header]  # as in a CSV, in any language
    lines = [[translated(it).replace("[rad]", "[°]") for it in table.header]]
    for row in table.rows:
        lines.append(
            [
                translated(it)
                if isinstance(it, str)
                else format_number(np.degrees(it) if angle else it, table.digits)
                for it, angle in zip(row, in_radians, strict=True)
            ]
        )
    return lines


@dataclass(frozen=True, eq=False)
class Report:
    """What a study found: a few sentences, a table of results and some charts."""

    title: str
    charts: tuple[Chart, ...] = ()
    table: Table | None = None
    notes: tuple[str, ...] = ()
    progress: float = 1.0  # below 1, a better report will follow
    moment: float | None = None  # for a film: the window shows it this many seconds in
    passed: bool | None = None  # for a verdict, which the first note gives in words
    inputs: tuple[Table, ...] = ()  # narrow lists of what was judged, for a verdict's printed page
    one_page: bool = False  # its PDF is one A4 sheet, to hand in
    length: float = 0.0  # of the film that it is a `moment` of, in seconds
