"""The normal modes: their shapes and frequencies, and a start in any one."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.oscillations import SmallOscillations, small_oscillations
from simlab.core.mechanics.points import places_at, skeleton
from simlab.core.mechanics.signals import signal_axis
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue, nth_hue
from simlab.core.values.parameters import Count, Number, Parameter
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.studies.simplifying import can_swing_freely, simplified
from simlab.studies.study import Pick, Study
from simlab.studies.turning import first_period

AMPLITUDE = math.radians(8)
_DRAWN = 6  # modes side by side, and coordinates that are plotted
_NUDGE = 1e-6


class NormalModes(Study[System]):
    name = "modes"
    title = tr("Normal modes")
    help = tr("The shapes in which all parts swing at one frequency")
    hint = tr("Click a shape to start in that mode.")

    mode = Count(1, "", (1, 200), span=(1, 10), help=tr("The mode that is run, from the slowest"))
    amplitude = Number(
        AMPLITUDE,
        "rad",
        (1e-4, math.pi),
        span=(0.01, 1),
        help=tr("Largest distance from rest in it"),
    )

    @staticmethod
    def applies_to(system: System) -> bool:
        return system.has_equilibrium and can_swing_freely(system)

    @classmethod
    def options_for(cls, system: System) -> dict[str, Parameter[Any]]:
        first, *others = {it.unit for it in system.coordinates}
        if first == "rad" and not others:
            return {}
        unit = "" if others else first
        return {"amplitude": replace(cls.amplitude, default=0.1, unit=unit, limits=(1e-9, 1e9))}

    def run(self, system: System) -> Iterator[Report]:
        simple = simplified(system, Effect.FRICTION)
        free, theory = simple.system, small_oscillations(simple.system)
        if not theory.rate:
            raise SimlabError(
                tr(
                    "nothing pulls it back to rest, so it has no modes. "
                    "Set g or a stiffness above 0."
                )
            )
        if not theory.has_real_modes:
            raise SimlabError(
                tr(
                    "its forces turn a motion aside, so no shape is kept. "
                    "The study A and B gives its frequencies."
                )
            )
        mode = min(self.mode, len(theory.rates))
        swings, note = self._started(free, theory, mode)
        notes = [note, *simple.notes]
        if not np.allclose(theory.rest, free.equilibrium.phase, atol=1e-6):
            notes.append(
                tr("The named equilibrium is no stable rest, so this is about the nearest one.")
            )
        if self.mode > mode:
            notes.append(
                tr(
                    "There is no mode {mode}: there is one for each degree of freedom.",
                    mode=self.mode,
                )
            )
        charts = (_shapes(free, theory, self._drawn(theory)), swings) if free.points else (swings,)
        yield Report(self.title, charts, _table(free, theory, self.amplitude), tuple(notes))

    def _started(self, system: System, theory: SmallOscillations, mode: int) -> tuple[Chart, str]:
        """The true motion from a start in that mode, and its period in words."""
        state = system.state_at(theory.phase_in(mode, self.amplitude))
        t = np.linspace(0, 3 * math.tau / (theory.rates[mode - 1] or theory.rate), 400)
        positions = Motion.alone(system, state).states(t)[:, system.layout.positions]
        timed = int((np.abs(theory.shapes[mode - 1]) > 0.01).argmax())
        coordinates = system.coordinates
        alike = [i for i, it in enumerate(coordinates) if it.unit == coordinates[timed].unit]
        drawn = np.unique(np.linspace(0, len(alike) - 1, _DRAWN).round().astype(int))
        series = tuple(
            Series(coordinates[alike[it]].label, t, positions[:, alike[it]], nth_hue(index))
            for index, it in enumerate(drawn)
        )
        axis = signal_axis([system.signals[coordinates[it].name] for it in alike])
        title = tr("Started in mode {mode}", mode=mode)
        chart = Chart(title, Axis(tr("Time"), "s"), replace(axis, wraps=False), series)
        if not theory.rates[mode - 1]:
            return chart, tr(
                "In mode {mode} nothing pulls it back, so it stays where it is put.", mode=mode
            )
        return chart, tr(
            "Started in mode {mode} at {amplitude}, {coordinate} swings in {period}.",
            mode=mode,
            amplitude=format_quantity(self.amplitude, type(self).amplitude.unit, 3),
            coordinate=coordinates[timed].label,
            period=format_quantity(first_period(system, theory, state, timed), "s"),
        )

    def pick(self, system: System, chart: int, x: float, y: float) -> Pick | None:
        if chart != 0 or not system.points:
            return None
        theory = small_oscillations(system)
        phase = theory.phase_in(
            min(self._drawn(theory), key=lambda it: abs(it - x)), self.amplitude
        )
        return simplified(system).start_at(system.assembled(0.0, phase))

    def _drawn(self, theory: SmallOscillations) -> range:
        """A few modes, with the chosen one among them."""
        count = len(theory.rates)
        first = max(min(self.mode - _DRAWN // 2, count - _DRAWN + 1), 1)
        return range(first, min(first + _DRAWN, count + 1))


def _shapes(system: System, theory: SmallOscillations, modes: range) -> Chart:
    """A sketch of each mode over one of rest, squeezed sideways into its own column."""
    rest, *nudged = places_at(
        system, 0.0, np.array([theory.rest, *(theory.phase_in(it, _NUDGE) for it in modes)])
    )
    frame = np.vstack([rest, skeleton(system, rest[np.newaxis])])
    low, high = np.nanmin(frame, axis=0), np.nanmax(frame, axis=0)
    size, middle, series = (high - low).max() or 1.0, (low[0] + high[0]) / 2, []
    for mode, moved in zip(modes, nudged, strict=True):
        shown = rest + (moved - rest) * 0.25 * size / (np.abs(moved - rest).max() or 1)
        half = max(high[0] - middle, np.abs(shown[:, 0] - middle).max(), 1e-3 * size)
        rods, hue = (skeleton(system, it[np.newaxis]) for it in (rest, shown)), nth_hue(mode - 1)
        parts: list[tuple[Array, Hue, Any]] = [
            (next(rods), "grey", "faint"),
            (next(rods), hue, "line"),
        ]
        if len(shown) <= 20:
            parts += [(rest, "grey", "crosses"), (shown, hue, "marks")]
        for places, colour, style in parts:
            x = mode + 0.35 * (places[:, 0] - middle) / half
            series.append(Series("", x, places[:, 1], colour, style))
    numbers = Axis(tr("Mode"), "", (modes[0] - 0.6, modes[-1] + 0.6), whole=True)
    return Chart(tr("Shapes"), numbers, Axis(tr("Height"), "m"), tuple(series))


def _table(system: System, theory: SmallOscillations, amplitude: float) -> Table:
    """With the coordinates that start each mode, where there is room for them."""
    listed = system.coordinates if len(system.coordinates) <= _DRAWN else ()
    header = tr("mode"), heading(tr("frequency"), "Hz"), heading(tr("period"), "s")
    rows = []
    for mode, frequency in enumerate(theory.frequencies.tolist(), 1):
        phase = system.assembled(0.0, theory.phase_in(mode, amplitude))
        start = phase[system.layout.positions][: len(listed)]
        rows.append((mode, frequency, 1 / frequency if frequency else math.inf, *start.tolist()))
    return Table((*header, *(heading(it.label, it.unit) for it in listed)), tuple(rows))
