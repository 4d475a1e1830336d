"""The normal modes of a chain: their shapes and frequencies, and a start in any one."""

import math
from collections.abc import Iterator

import numpy as np

from simlab.core.charts import Axis, Chart, Report, Series, Table
from simlab.core.errors import SimlabError
from simlab.core.model import Pick, Study
from simlab.core.numbers import format_quantity, subscript
from simlab.core.palette import nth_hue
from simlab.core.parameters import Count, Number, Values
from simlab.models.pendulum.periods import first_period
from simlab.models.pendulum.twinned import PhasedPendulum
from simlab.models.runner import Runner, part

AMPLITUDE = math.radians(8)

_DRAWN = 6  # modes side by side, and links whose angles are plotted
_SHAPES, _FREQUENCIES = range(2)


def start_in_mode(system: PhasedPendulum, mode: int, amplitude: float = AMPLITUDE) -> Values:
    """The starting values for mode number `mode`, counted from 1."""
    return {"theta0": (amplitude * system.small_swings.shapes[mode - 1]).tolist(), "omega0": 0}


class NormalModes(Study):
    name = "modes"
    title = "Normal modes"
    help = "The shapes in which all links swing at one frequency"
    hint = "Click a shape or a frequency to start in that mode"

    mode = Count(1, "", (1, 200), span=(1, 10), help="The mode that is run, from the slowest")
    amplitude = Number(
        AMPLITUDE, "rad", (1e-4, math.pi), span=(0.01, 1), help="Largest angle of a link in it"
    )

    def run(self, system: PhasedPendulum) -> Iterator[Report | float]:
        if system.g == 0:
            raise SimlabError("without gravity there are no normal modes. Set g above 0.")
        mode, rates = min(self.mode, system.order), system.small_swings.rates
        numbers, frequencies = np.arange(1.0, system.order + 1), rates / math.tau
        started = system.plain({**start_in_mode(system, mode, self.amplitude), "damping": 0})
        t = np.linspace(0, 3 / frequencies[mode - 1], 400)
        states = yield from part(Runner(started).states(t), 0, 2)
        measured = yield from part(first_period(started), 1, 2)
        links = np.unique(np.linspace(0, system.order - 1, _DRAWN).round().astype(int))
        swings = (Series(f"θ{subscript(i + 1)}", t, states[:, 2 * i], nth_hue(i)) for i in links)
        notes = [
            f"Started in mode {mode} at {format_quantity(self.amplitude, 'rad', 3)}, undamped, "
            f"the first link swings in {format_quantity(measured, 's')}."
        ]
        if self.mode > mode:
            notes.append(f"There is no mode {self.mode}: a chain has one for each link.")
        yield Report(
            self.title,
            (
                _shapes(system),
                Chart(
                    "Frequencies",
                    Axis("Mode", "", (0, system.order + 1)),
                    Axis("Frequency", "Hz", (0, 1.1 * frequencies[-1])),
                    (Series("", numbers, frequencies, "ink", "marks"),),
                ),
                Chart(
                    f"Started in mode {mode}", Axis("Time", "s"), Axis("Angle", "rad"), (*swings,)
                ),
            ),
            _table(system, self.amplitude),
            tuple(notes),
        )

    def pick(self, system: PhasedPendulum, chart: int, x: float, y: float) -> Pick | None:
        if chart not in (_SHAPES, _FREQUENCIES):
            return None
        last = min(system.order, _DRAWN) if chart == _SHAPES else system.order
        return Pick(start_in_mode(system, min(max(round(x), 1), last), self.amplitude))


def _shapes(system: PhasedPendulum) -> Chart:
    length, series = np.array(system.length), []
    height, shown = -np.r_[0, length.cumsum()], system.small_swings.shapes[:_DRAWN]
    for index, shape in enumerate(shown):
        sideways, hue = np.r_[0, (length * shape).cumsum()], nth_hue(index)
        x = index + 1 + 0.35 * sideways / np.abs(sideways).max()
        series += [
            Series("", np.full(2, index + 1.0), height[[0, -1]], "grey", "faint"),
            Series("", x, height, hue),
        ]
        if system.order <= 20:
            series.append(Series("", x[1:], height[1:], hue, "marks"))
    mode = Axis("Mode", "", (0.4, len(shown) + 0.6))
    return Chart("Shapes", mode, Axis("Height", "m"), tuple(series))


def _table(system: PhasedPendulum, amplitude: float) -> Table:
    """With the angles that start each mode, where there is room for them."""
    swings, links = system.small_swings, system.order if system.order <= _DRAWN else 0
    angles = (f"θ{subscript(i + 1)} [rad]" for i in range(links))
    rows = (
        (mode, rate / math.tau, math.tau / rate, *(amplitude * shape[:links]).tolist())
        for mode, (rate, shape) in enumerate(
            zip(swings.rates.tolist(), swings.shapes, strict=True), 1
        )
    )
    return Table(("mode", "frequency [Hz]", "period [s]", *angles), tuple(rows))
