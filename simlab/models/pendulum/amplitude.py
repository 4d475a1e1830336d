"""The period of one link against its amplitude, measured beside both formulas."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Numbers
from simlab.core.values.reports import Axis, Chart, Report, Series, Table
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.pendulum.periods import elliptic_period, first_period
from simlab.models.pendulum.twinned import PhasedPendulum
from simlab.models.runner import Work, part
from simlab.studies.study import Pick, Study

_LIMITS = (1e-4, math.radians(179.99))


class PeriodAgainstAmplitude(Study):
    name = "period"
    title = tr("Period against amplitude")
    help = tr("The measured period beside 2π√(l/g) and the exact elliptic period")
    hint = tr("Click to release the pendulum from that amplitude.")

    amplitudes = Numbers(
        tr("[5deg, 30deg, 60deg, 90deg, 135deg, 170deg]"),
        "rad",
        _LIMITS,
        item="amplitude",
        most=200,
        help=tr("The angles from which the pendulum is released"),
    )

    def check(self) -> None:
        if not self.amplitudes:
            raise SimlabError(tr("amplitudes is empty. Give some, such as [10deg, 45deg, 90deg]."))

    def run(self, system: DampedPendulum) -> Iterator[Report | float]:
        if system.g == 0:
            raise SimlabError(tr("without gravity nothing swings. Set g above 0."))
        link, angles = system.plain({"order": 1, "omega0": 0}), np.array(self.amplitudes)
        length, small = link.length[0], link.small_swings.period
        curve = np.linspace(0, max(angles.max(), math.radians(175)), 400)
        exact, at_angles = (
            np.array([elliptic_period(length, link.g, angle) for angle in it])
            for it in (curve, angles)
        )
        measured = yield from part(_periods(link.plain({"damping": 0}), self.amplitudes), 0, 2)
        series = [
            Series("2π√(l/g)", curve[[0, -1]], np.full(2, small), "grey", "dashed"),
            Series(tr("Exact, 4√(l/g)·K(sin ½θ₀)"), curve, exact, "blue"),
            Series(tr("Measured, no damping"), angles, measured, "orange", "marks"),
        ]
        columns = {
            "amplitude [rad]": angles,
            "measured [s]": measured,
            "exact [s]": at_angles,
            "2π√(l/g) [s]": np.full(len(angles), small),
        }
        if link.damping[0]:
            damped = yield from part(_periods(link, self.amplitudes), 1, 2)
            series.append(Series(tr("First swing, damped"), angles, damped, "pink", "crosses"))
            columns["damped [s]"] = damped
        amplitude = Axis(tr("Amplitude θ₀"), "rad", (0, math.pi))
        yield Report(
            self.title,
            (Chart(tr("Released from rest"), amplitude, Axis(tr("Period"), "s"), tuple(series)),),
            Table(tuple(columns), tuple(map(tuple, np.transpose([*columns.values()]).tolist()))),
            (tr("2π√(l/g) is 1% short at 23°, and 15% short at 90°."), *system.left_out()),
        )

    def pick(self, system: DampedPendulum, chart: int, x: float, y: float) -> Pick:
        angle = math.radians(min(max(round(math.degrees(x)), 1), 179))
        return Pick({**system.to_free_link(), "theta0": angle, "omega0": 0})


def _periods(link: PhasedPendulum, angles: Sequence[float]) -> Work[Array]:
    periods = np.empty(len(angles))
    for i, angle in enumerate(angles):
        periods[i] = yield from part(first_period(link.plain({"theta0": angle})), i, len(angles))
        yield (i + 1) / len(angles)
    return periods
