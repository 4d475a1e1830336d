"""A fan of copies that start almost together, as a film: chaos pulls them apart."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.points import places_at, skeleton
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Count, Number, Parameter
from simlab.core.values.reports import Axis, Chart, Limits, Report, Series
from simlab.studies.study import Study

FRAMES_PER_SECOND = 60

_BANDS: tuple[Hue, ...] = ("violet", "blue", "green", "yellow", "orange", "pink")  # by start angle
_MOST_UNTUNED = 600  # copies of a system that has no kernel for many
_DRAWN_RODS = 72  # more would hide the bobs


class Fan(Study[System]):
    name = "fan"
    title = tr("Fan")
    help = tr("Many copies that start almost together, and how fast chaos spreads them")
    plays = True

    count = Count(
        10_000,
        "",
        (2, 100_000),
        span=(10, 20_000),
        log=True,
        label=tr("Copies"),
        help=tr(
            "Number of copies, for up to two coordinates; with more they are fewer in proportion"
        ),
    )
    spread = Number(
        1e-3,
        "rad",
        (1e-12, math.tau),
        span=(1e-9, 1),
        log=True,
        help=tr("Range of the first coordinate's starts, about its own"),
    )
    until = Number(
        20,
        "s",
        (0.1, 600),
        span=(5, 120),
        log=True,
        label=tr("Duration"),
        help=tr("Length of the film"),
    )

    @staticmethod
    def applies_to(system: System) -> bool:
        return bool(system.points) and not system.prescribed

    @classmethod
    def options_for(cls, system: System) -> dict[str, Parameter[Any]]:
        options: dict[str, Parameter[Any]] = {
            "spread": replace(cls.spread, unit=system.variables[0].unit)
        }
        if not system.ensemble(system.start_phase):
            options["count"] = replace(
                cls.count, default=_MOST_UNTUNED, limits=(2, 10 * _MOST_UNTUNED), span=None
            )
        return options

    def starts(self, system: System) -> Array:
        count = max(2 * self.count // max(len(system.coordinates), 2), 2)
        starts = np.tile(system.start_phase, (count, 1))
        starts[:, system.layout.position_of(0)] += self.spread * np.linspace(-0.5, 0.5, count)
        return starts

    def run(self, system: System) -> Iterator[Report]:
        system = system.without()
        times = np.linspace(0, self.until, round(self.until * FRAMES_PER_SECOND) + 1)
        (view, tip), widths = _view(system, times), np.empty(len(times))
        for frame, phases in enumerate(_film(system, self.starts(system), times)):
            places = places_at(system, times[frame], phases)
            widths[frame] = math.sqrt(places[:, tip].var(axis=0).sum())
            series = _copies(system, places, tip)
            yield self._report(
                system, view, series, len(places), times[: frame + 1], widths[: frame + 1]
            )

    def _report(
        self,
        system: System,
        view: list[Limits],
        series: tuple[Series, ...],
        count: int,
        times: Array,
        widths: Array,
    ) -> Report:
        t, size = float(times[-1]), max(high - low for low, high in view)
        across, up = _axes(system)
        unit = across.unit if across.unit == up.unit else ""
        stage = Chart(
            tr_count(
                "{count:,} copy at t = {t:.1f} s", "{count:,} copies at t = {t:.1f} s", count, t=t
            ),
            replace(across, limits=view[0]),
            replace(up, limits=view[1]),
            series,
            equal=unit == "m",
        )
        narrowest = max(widths[0], 1e-15 * size) / 30
        growth = Chart(
            tr("Spread of the last point"),
            Axis(tr("Time"), "s", (0, self.until)),
            Axis(
                tr("RMS distance from their centre"),
                unit,
                (narrowest, size),
                log=True,
            ),
            (Series("", times, widths, "ink"),),
        )
        first = system.variables[0]
        note = tr(
            "The copies start within {spread} of each other in {coordinate}, and are coloured in "
            "that order. A straight rise of the spread is exponential growth.",
            coordinate=first.label,
            spread=format_quantity(self.spread, first.unit),
        )
        charts = stage, growth
        return Report(self.title, charts, None, (note,), t / self.until, t, length=self.until)


def _axes(system: System) -> tuple[Axis, Axis]:
    """A point with no name stands for the first two states."""
    if system.coordinates or system.points[0].name:
        return Axis("x", "m"), Axis("y", "m")
    across, up, *_ = *(Axis(it.label, it.unit) for it in system.first_order_states), Axis("", "")
    return across, up


def _film(system: System, starts: Array, times: Array) -> Iterator[Array]:
    """The phase of every copy, at each time."""
    if ensemble := system.ensemble(starts):
        for t in times.tolist():
            ensemble.advance(t)
            yield ensemble.states
        return
    motions = [Motion.alone(system, system.state_at(it)) for it in starts]
    for second in np.array_split(times, len(times) // FRAMES_PER_SECOND + 1):
        yield from np.stack([it.states(second)[:, system.layout.phase] for it in motions], axis=1)


def _view(system: System, times: Array) -> tuple[list[Limits], int]:
    """Room for the system's own motion and a turn of its angles; and its last moving point."""
    turned = system.start_phase + np.outer(np.linspace(0, 1, 25), system.turns)
    turned[:, system.turns > 0] -= system.start_phase[system.turns > 0]
    times = np.linspace(0, times[-1], 500)
    own = places_at(system, times, Motion.alone(system).states(times))
    places = np.concatenate([own, places_at(system, 0.0, turned)])
    moves = np.ptp(places, axis=0).any(axis=1)
    points = np.vstack([places.reshape(-1, 2), skeleton(system, places[:1])])
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    margin = np.maximum(0.025, 0.2 - (high - low) / ((high - low).max() or 1)) * (
        (high - low).max() or 1
    )
    view = list(zip((low - margin).tolist(), (high + margin).tolist(), strict=True))
    return view, len(moves) - 1 - int(moves[::-1].argmax())


def _copies(system: System, places: Array, tip: int) -> tuple[Series, ...]:
    """The rods of a few, one point of each, and the middle one whole."""
    count, points, _ = places.shape
    every = math.ceil(count / max(_DRAWN_RODS // points, len(_BANDS)))
    rods, tips = [], []
    for hue, band in zip(_BANDS, np.array_split(places, len(_BANDS)), strict=True):
        x, y = skeleton(system, band[::every]).T
        rods.append(Series("", x, y, hue, "faint"))
        x, y = band[:, tip].T.copy()  # a view would keep every point alive with the frame
        tips.append(Series("", x, y, hue, "dots" if count > 200 else "marks"))
    middle = places[count // 2].copy()
    x, y = skeleton(system, middle[np.newaxis]).T
    bobs = Series("", middle[:, 0], middle[:, 1], "ink", "marks" if points <= 20 else "dots")
    return (*rods, *tips, Series("", x, y, "ink"), bobs)
