"""A fan of pendulums that start almost together, as a film: chaos pulls them apart."""

import math
from collections.abc import Iterator

import numpy as np

from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Count, Number
from simlab.core.values.reports import Axis, Chart, Report, Series
from simlab.models.pendulum.ensemble import Ensemble
from simlab.models.pendulum.system import Pendulum
from simlab.studies.study import Study

FRAMES_PER_SECOND = 60

_BANDS: tuple[Hue, ...] = ("violet", "blue", "green", "yellow", "orange", "pink")  # by start angle
_DRAWN_RODS = 72  # more would hide the bobs


class Fan(Study):
    name = "fan"
    title = tr("Fan")
    help = tr("Thousands of pendulums that start almost together, and how fast chaos spreads them")

    count = Count(
        10_000,
        "",
        (2, 100_000),
        span=(10, 20_000),
        log=True,
        label=tr("Pendulums"),
        help=tr("Number of pendulums of one or two links; longer ones are fewer in proportion"),
    )
    spread = Number(
        1e-3,
        "rad",
        (1e-12, math.tau),
        span=(1e-9, 1),
        log=True,
        help=tr("Range of the first link's start angles, about its own"),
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

    def starts(self, system: Pendulum) -> Array:
        count = max(2 * self.count // max(system.order, 2), 2)
        starts = np.tile(system.start()[: 2 * system.order], (count, 1))
        starts[:, 0] += self.spread * np.linspace(-0.5, 0.5, count)
        return starts

    def run(self, system: Pendulum) -> Iterator[Report | float]:
        ensemble = Ensemble(system, self.starts(system), system.tol)
        times = np.linspace(0, self.until, round(self.until * FRAMES_PER_SECOND) + 1)
        widths = np.empty(len(times))
        for frame, t in enumerate(times.tolist()):
            for _ in ensemble.advance(t):
                yield t / self.until * 0.999
            x, y, _, _ = system.bobs(Rows(ensemble.times, ensemble.states))
            widths[frame] = math.sqrt(x[:, -1].var() + y[:, -1].var())
            yield self._report(system, x, y, times[: frame + 1], widths[: frame + 1])

    def _report(self, system: Pendulum, x: Array, y: Array, times: Array, widths: Array) -> Report:
        t, reach = float(times[-1]), 1.05 * sum(system.length)
        stage = Chart(
            tr("{count:,} pendulums at t = {t:.1f} s", count=len(x), t=t),
            Axis("x", "m", (-reach, reach)),
            Axis("y", "m", (-reach, reach)),
            _pendulums(x, y),
            equal=True,
        )
        narrowest = max(widths[0], 1e-15 * reach) / 30
        growth = Chart(
            tr("Spread of the last bobs"),
            Axis(tr("Time"), "s", (0, self.until)),
            Axis(tr("RMS distance from their centre"), "m", (narrowest, 2 * reach), log=True),
            (Series("", times, widths, "ink"),),
        )
        note = tr(
            "The first links start within {spread} of each other, and the colours keep that "
            "order. A straight rise of the spread is exponential growth.",
            spread=format_quantity(self.spread, "rad"),
        )
        return Report(self.title, (stage, growth), notes=(note,), progress=t / self.until, moment=t)


def _pendulums(x: Array, y: Array) -> tuple[Series, ...]:
    """The rods of a few, the last bob of each, and the middle one whole."""
    count, links = x.shape
    rods, tips = [], []
    bands = zip(_BANDS, *(np.array_split(it, len(_BANDS)) for it in (x, y)), strict=True)
    every = math.ceil(count / max(_DRAWN_RODS // links, len(_BANDS)))
    for hue, xs, ys in bands:
        rods.append(Series("", _from_pivot(xs[::every]), _from_pivot(ys[::every]), hue, "faint"))
        tips.append(Series("", xs[:, -1], ys[:, -1], hue, "dots" if count > 200 else "marks"))
    middle = [_from_pivot(it[count // 2, np.newaxis]) for it in (x, y)]
    bobs = Series("", middle[0], middle[1], "ink", "marks" if links <= 20 else "dots")
    return (*rods, *tips, Series("", middle[0], middle[1], "ink"), bobs)


def _from_pivot(bobs: Array) -> Array:
    """One coordinate of a line through each row of bobs, with breaks between the rows."""
    line = np.zeros((len(bobs), bobs.shape[1] + 2))
    line[:, 1:-1], line[:, -1] = bobs, np.nan
    return line.ravel()
