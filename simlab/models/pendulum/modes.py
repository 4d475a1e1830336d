"""The normal modes of a chain: their shapes and frequencies, and a start in any one."""

import math
from collections.abc import Iterator

import numpy as np

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity, subscript
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Count, Number, Values
from simlab.core.values.reports import Axis, Chart, Report, Series, Table
from simlab.models.pendulum.periods import first_period
from simlab.models.pendulum.twinned import PhasedPendulum
from simlab.models.runner import Runner, part
from simlab.studies.study import Pick, Study

AMPLITUDE = math.radians(8)

_DRAWN = 6  # modes side by side, and links whose angles are plotted


def start_in_mode(system: PhasedPendulum, mode: int, amplitude: float = AMPLITUDE) -> Values:
    """The starting values for mode number `mode`, counted from 1."""
    return {"theta0": (amplitude * system.small_swings.shapes[mode - 1]).tolist(), "omega0": 0}


class NormalModes(Study):
    name = "modes"
    title = tr("Normal modes")
    help = tr("The shapes in which all links swing at one frequency")
    hint = tr("Click a shape to start in that mode.")

    mode = Count(1, "", (1, 200), span=(1, 10), help=tr("The mode that is run, from the slowest"))
    amplitude = Number(
        AMPLITUDE, "rad", (1e-4, math.pi), span=(0.01, 1), help=tr("Largest angle of a link in it")
    )

    def run(self, system: PhasedPendulum) -> Iterator[Report | float]:
        if system.g == 0:
            raise SimlabError(tr("without gravity there are no normal modes. Set g above 0."))
        mode, frequencies = min(self.mode, system.order), system.small_swings.frequencies
        started = system.plain({**start_in_mode(system, mode, self.amplitude), "damping": 0})
        t = np.linspace(0, 3 / frequencies[mode - 1], 400)
        states = yield from part(Runner(started).states(t), 0, 2)
        measured = yield from part(first_period(started), 1, 2)
        links = np.unique(np.linspace(0, system.order - 1, _DRAWN).round().astype(int))
        swings = (
            Series(f"θ{subscript(link + 1)}", t, states[:, 2 * link], nth_hue(index))
            for index, link in enumerate(links)
        )
        notes = [
            tr(
                "Started in mode {mode} at {amplitude}, undamped, the first link swings in "
                "{measured}.",
                mode=mode,
                amplitude=format_quantity(self.amplitude, "rad", 3),
                measured=format_quantity(measured, "s"),
            )
        ]
        if self.mode > mode:
            notes.append(
                tr("There is no mode {mode}: a chain has one for each link.", mode=self.mode)
            )
        yield Report(
            self.title,
            (
                _shapes(system, self._drawn(system)),
                Chart(
                    tr("Started in mode {mode}", mode=mode),
                    Axis(tr("Time"), "s"),
                    Axis(tr("Angle"), "rad"),
                    (*swings,),
                ),
            ),
            _table(system, self.amplitude),
            tuple(notes),
        )

    def pick(self, system: PhasedPendulum, chart: int, x: float, y: float) -> Pick | None:
        if chart != 0:
            return None
        nearest = min(self._drawn(system), key=lambda mode: abs(mode - x))
        return Pick(start_in_mode(system, nearest, self.amplitude))

    def _drawn(self, system: PhasedPendulum) -> range:
        """A few modes, with the chosen one among them."""
        first = max(min(self.mode - _DRAWN // 2, system.order - _DRAWN + 1), 1)
        return range(first, min(first + _DRAWN, system.order + 1))


def _shapes(system: PhasedPendulum, modes: range) -> Chart:
    length, series = np.array(system.length), []
    height = -np.r_[0, length.cumsum()]
    for mode in modes:
        sideways = np.r_[0, (length * system.small_swings.shapes[mode - 1]).cumsum()]
        hue = nth_hue(mode - 1)
        x = mode + 0.35 * sideways / np.abs(sideways).max()
        series += [
            Series("", np.full(2, float(mode)), height[[0, -1]], "grey", "faint"),
            Series("", x, height, hue),
        ]
        if system.order <= 20:
            series.append(Series("", x[1:], height[1:], hue, "marks"))
    numbers = Axis(tr("Mode"), "", (modes[0] - 0.6, modes[-1] + 0.6), whole=True)
    return Chart(tr("Shapes"), numbers, Axis(tr("Height"), "m"), tuple(series))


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
