"""The period of a swing against its amplitude, measured beside theory."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from simlab.core.engine.cancelling import progress
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.oscillations import small_oscillations
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Numbers, Parameter
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.studies.simplifying import can_swing_freely, simplified
from simlab.studies.study import Pick, S, Study
from simlab.studies.turning import first_period

_SHARES = (0.02, 0.1, 0.2, 0.3, 0.4, 0.5)  # of half its range, for a coordinate that is no angle


class Period(Study[S]):
    name = "period"
    title = tr("Period against amplitude")
    help = tr("The measured period of ever wider swings, beside that of small ones")
    hint = tr("Click to release it from that amplitude.")
    small_label = tr("Small swings")

    amplitudes = Numbers(
        "[5deg, 30deg, 60deg, 90deg, 135deg, 170deg]",
        "rad",
        (1e-4, math.radians(179.99)),
        item="entry",
        most=200,
        help=tr("How far from rest it is released"),
    )

    @staticmethod
    def applies_to(system: System) -> bool:
        return can_swing_freely(system, coordinates=1)

    @classmethod
    def options_for(cls, system: S) -> dict[str, Parameter[Any]]:
        if (it := system.coordinates[0]).wraps:
            return {}
        half = (it.span[1] - it.span[0]) / 2
        default = [float(f"{share * half:.2g}") for share in _SHARES]
        fitted = replace(cls.amplitudes, default=default, unit=it.unit, limits=(0, LARGEST))
        return {"amplitudes": replace(fitted, span=(0, half))}

    def check(self) -> None:
        if not self.amplitudes:
            raise SimlabError(
                tr("{name} is empty. Give some, such as [0.1, 0.5, 1].", name="amplitudes"),
                "amplitudes",
            )

    def exact(self, system: S) -> tuple[Series, Array] | None:
        """Where there is a formula: its curve, and its value at each of the amplitudes."""
        return None

    def run(self, system: S) -> Iterator[Report]:
        simple = simplified(system, coordinates=1)
        free, amplitudes = simple.system, np.array(self.amplitudes)
        small, unit = small_oscillations(free).period, free.coordinates[0].unit
        measured = self._periods(free.without(Effect.FRICTION), 0.0)
        if np.isnan(measured).all():
            raise SimlabError(
                tr("nothing swings back from these amplitudes. Set g or a stiffness above 0.")
            )
        widest = math.pi if free.coordinates[0].wraps else 1.1 * amplitudes.max()
        series = [
            Series(self.small_label, np.array([0, widest]), np.full(2, small), "grey", "dashed")
        ]
        columns = {
            heading(tr("amplitude"), unit): amplitudes,
            heading(tr("measured"), "s"): measured,
        }
        if exact := self.exact(free):
            series.append(exact[0])
            columns[heading(tr("exact"), "s")] = exact[1]
        series.append(Series(tr("Measured, no damping"), amplitudes, measured, "orange", "marks"))
        columns[heading(self.small_label, "s")] = np.full(len(amplitudes), small)
        if free.has(Effect.FRICTION):
            damped = columns[heading(tr("damped"), "s")] = self._periods(free, 0.5)
            series.append(Series(tr("First swing, damped"), amplitudes, damped, "pink", "crosses"))
        axes = Axis(tr("Amplitude"), unit, (0, widest)), Axis(tr("Period"), "s")
        yield Report(
            self.title,
            (Chart(tr("Released from rest"), *axes, tuple(series)),),
            Table(tuple(columns), tuple(map(tuple, np.transpose([*columns.values()]).tolist()))),
            (self.remark(), *simple.notes),
        )

    def remark(self) -> str:
        return tr("Only under a linear force is the period the same at every amplitude.")

    def _periods(self, system: System, done: float) -> Array:
        theory, periods = small_oscillations(system), []
        for amplitude in self.amplitudes:
            state = system.state_at(theory.phase_in(1, amplitude))
            periods.append(first_period(system, theory, state))
            progress(done + len(periods) / (2 * len(self.amplitudes) + 1))
        return np.array(periods)

    def pick(self, system: S, chart: int, x: float, y: float) -> Pick:
        simple, amplitude = simplified(system, coordinates=1), float(f"{x:.3g}")
        if simple.system.coordinates[0].wraps:
            amplitude = math.radians(min(max(round(math.degrees(x)), 1), 179))
        return simple.start_at(small_oscillations(simple.system).phase_in(1, amplitude))
