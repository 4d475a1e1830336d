"""The gain and the phase round the loop, with its margins."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from simlab.control.margins import Margins
from simlab.control.singular import Complex
from simlab.controllers.loop import Controlled
from simlab.controllers.margins import frequencies, loop_response, margins
from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Count
from simlab.core.values.reports import Axis, Chart, Limits, Report, Series, Table, heading
from simlab.studies.feedback.needs import (
    controller_of,
    has_linear_plant,
    require_controller,
    require_plant,
)
from simlab.studies.study import Study

_LOWEST_PHASE = math.radians(-450)


@np.errstate(divide="ignore")
def decibels(factor: Any) -> Any:
    return 20 * np.log10(np.abs(factor))


class Bode(Study[Controlled]):
    name = "bode"
    title = tr("Bode plot")
    help = tr("Gain and phase round the loop, with its gain, phase and delay margins")

    input = Count(
        1,
        "",
        (1, 100),
        span=(1, 3),
        label=tr("Broken at input"),
        help=tr("Of several inputs, the one at which the loop is broken. The others stay closed"),
    )

    applies_to = staticmethod(has_linear_plant)

    def run(self, system: Controlled) -> Iterator[Report]:
        require_plant(system)
        require_controller(system)
        loop = system.linear, system.request
        channel = min(self.input, len(system.input_variables)) - 1
        omega, found = frequencies(*loop), margins(*loop, channel)
        marked = [found.gain_up_frequency, found.gain_down_frequency, found.phase_frequency]
        if system.period:  # the hold often has a zero at the Nyquist frequency itself
            omega = omega[omega < 0.99 * omega[-1]]
        omega = np.union1d(omega, [it for it in marked if 0 < it < math.inf])
        what = tr(
            "{controller}: the linearised loop, broken at {input}.",
            controller=controller_of(system),
            input=system.input_variables[channel].label,
        )
        timing = tr(
            "It is sampled every {period:.3g} s, with a delay of {delay:.3g} s.",
            period=system.period,
            delay=system.setting("delay"),
        )
        frozen = tr("The gain is that at the start of the horizon.")
        setting = [what, timing if system.period else "", frozen if system.design.varies else ""]
        yield Report(
            tr("Bode plot of {title}", title=system.title),
            _charts(omega, loop_response(*loop, omega)[:, channel], found),
            _table(found),
            tuple(filter(None, (system.caveat, found.summary, joined(setting)))),
        )


def _table(found: Margins) -> Table:
    rows = (
        (heading(tr("gain, upward"), "dB"), decibels(found.gain_up), found.gain_up_frequency),
        (heading(tr("gain, downward"), "dB"), decibels(found.gain_down), found.gain_down_frequency),
        (heading(tr("phase"), "°"), found.phase, found.phase_frequency),
        (heading(tr("delay"), "s"), found.delay, found.delay_frequency),
    )
    return Table((tr("margin"), tr("value"), heading(tr("at frequency"), "rad/s")), rows, digits=4)


def _phase_limits(phase: Array) -> Limits | None:
    """A delay's endless lag would flatten the part that matters."""
    highest = max(phase.max() + 0.3, -math.pi / 2)
    return (_LOWEST_PHASE, highest) if phase[-1] < _LOWEST_PHASE else None


def _charts(omega: Array, response: Complex, found: Margins) -> tuple[Chart, Chart]:
    is_drawn = np.isfinite(response)
    omega, response = omega[is_drawn], response[is_drawn]
    gain, phase = decibels(response), np.unwrap(np.angle(response))
    crossover = np.abs(gain).argmin()
    if 0 < found.phase_frequency < math.inf:
        crossover = np.abs(omega - found.phase_frequency).argmin()
    phase -= math.tau * np.ceil(phase[crossover] / math.tau)  # the turn about −180°
    gain[np.isinf(gain)] = math.nan

    def margin(label: str, at: float, level: float, curve: Array, hue: Hue) -> Iterator[Series]:
        """A bar from the critical level to the curve. One at 0 or ∞ stands at the chart's edge."""
        if not math.isnan(at):
            x = np.full(2, np.clip(at, omega[0], omega[-1]))
            y = np.array([level, np.interp(at, omega, curve)])
            yield from (Series(label, x, y, hue), Series("", x[1:], y[1:], hue, "marks"))

    def chart(title: str, axis: Axis, curve: Array, level: float, *bars: Series) -> Chart:
        ends = omega[[0, -1]]
        critical = Series("", ends, np.full(2, level), "grey", "dashed")
        frequency = Axis(tr("Angular frequency"), "rad/s", tuple(ends), log=True, degrees=False)
        return Chart(title, frequency, axis, (critical, Series("L", omega, curve), *bars))

    of_gain = (
        *margin(tr("Margin up"), found.gain_up_frequency, 0, gain, "orange"),
        *margin(tr("Margin down"), found.gain_down_frequency, 0, gain, "pink"),
    )
    of_phase = margin(tr("Margin"), found.phase_frequency, -math.pi, phase, "green")
    return (
        chart(tr("Gain"), Axis(tr("Loop gain"), "dB"), gain, 0, *of_gain),
        chart(
            tr("Phase"),
            Axis(tr("Loop phase"), "rad", _phase_limits(phase)),
            phase,
            -math.pi,
            *of_phase,
        ),
    )
