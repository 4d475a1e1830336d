"""A step of the reference, judged against the specifications."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simlab.control.step import BAND
from simlab.control.wording import spell
from simlab.controllers.loop import Controlled
from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Number
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.studies.feedback.needs import controller_of, has_loop, has_poles
from simlab.studies.feedback.response import Response, step_response
from simlab.studies.study import Study

_SWINGS_SHOWN = 24  # turning points, of an output that never settles
_FARTHEST_SHOWN = 10.0  # steps
_AT_ZERO = 1e-6  # 1/s: rounding splits a double pole about this far


class _Figure(NamedTuple):
    label: str
    unit: str
    value: float
    most: float  # 0 is any

    @property
    def is_missed(self) -> bool:
        return bool(self.most) and not self.value <= self.most

    @property
    def row(self) -> tuple[float | str, ...]:
        verdict = tr("not met") if self.is_missed else tr("met") if self.most else ""
        return heading(self.label, self.unit), self.value, self.most or math.nan, verdict


class Step(Study[Controlled]):
    name = "step"
    title = tr("Step response")
    help = tr("Rise time, overshoot, settling time and steady error, against the specifications")

    size = Number(
        0,
        "",
        (-1e6, 1e6),
        span=(-2, 2),
        landmarks={"auto": 0},
        label=tr("Step"),
        help=tr("In the output's SI unit; 0 takes the reference, or else 1 (5° for an angle)"),
    )
    duration = Number(
        0,
        "s",
        (0, 1e4),
        span=(0, 60),
        landmarks={"auto": 0},
        help=tr("How long the loop runs; 0 is until the output is at rest"),
    )

    applies_to = staticmethod(has_loop)

    def run(self, system: Controlled) -> Iterator[Report]:
        response = step_response(system, self.size, self.duration)
        figures = _figures(response)
        missed = [it.label for it in figures if it.is_missed]
        is_judged = any(it.most for it in figures)
        verdict = tr("Every specification is met.") if is_judged else ""
        if missed:
            verdict = tr("Not met: {figures}.", figures=joined(missed, ", "))
        notes = (verdict, *_troubles(response), _setting(response), system.loop_note)
        header = tr("figure"), tr("value"), tr("at most"), tr("specification")
        yield Report(
            tr("Step response of {title}", title=system.title),
            _charts(response, self.duration or _time_shown(response)),
            Table(header, tuple(it.row for it in figures), digits=4),
            tuple(filter(None, notes)),
            passed=not missed if is_judged else None,
        )


def _figures(response: Response) -> list[_Figure]:
    found, most = response.figures, response.system.setting
    return [
        _Figure(tr("rise time"), "s", found.rise_time, most("max_rise_time")),
        _Figure(tr("overshoot"), "%", found.overshoot, most("max_overshoot")),
        _Figure(tr("settling time"), "s", found.settling_time, most("max_settling_time")),
        _Figure(tr("steady error"), "%", response.steady_error, most("max_steady_error")),
    ]


# The words.


def _setting(response: Response) -> str:
    system = response.system
    output = system.signals[system.output_name]
    step = tr(
        "{controller}: the reference for {output} steps from {start} to {end} at t = 0.",
        controller=controller_of(system),
        output=output.label,
        start=format_quantity(response.start, output.unit),
        end=format_quantity(system.wanted_output, output.unit),
    )
    terms = tr("The rise is from 10% to 90% of the way, and settling is within 2% of it.")
    disturbed = tr(
        "The disturbance acts from {time:g} s on, and counts.",
        time=system.setting("disturbance_time"),
    )
    return joined([step, terms, disturbed if system.setting("disturbance") else ""])


def _troubles(response: Response) -> Iterator[str]:
    system = response.system
    if system.design.reference_note and system.linear.unknown:
        yield tr("The controller cannot use a reference: {cause}", cause=system.linear.unknown)
    elif system.design.reference_note and has_poles(system):
        yield tr(
            "No steady input holds {output} away from its equilibrium, so it cannot follow a step. "
            "Choose another output.",
            output=system.signals[system.output_name].label,
        )
    yield joined(_what_happens(response))
    if not response.is_lost:
        yield joined(_saturation(response))


def _what_happens(response: Response) -> Iterator[str]:
    system = response.system
    yield _why_unsettled(response)
    if has_poles(system) and not system.design.stabilises:
        worst = max(system.design.poles, key=lambda it: (it.real, it.imag))
        if abs(worst) < _AT_ZERO:
            yield tr(
                "The loop has a pole at 0: part of the state is free to drift, as a cart is when "
                "only its pendulum's angle is fed back."
            )
        else:
            yield tr("The loop is not stable: it has a pole at {pole}.", pole=spell([worst]))
    firsts = {it.kind: it for it in reversed(response.marks)}
    for mark in sorted(firsts.values(), key=lambda it: it.t):
        yield tr("At {time:.3g} s: {event}.", time=mark.t, event=mark.label)


def _saturation(response: Response) -> Iterator[str]:
    for each, values in zip(response.system.input_variables, response.inputs.T, strict=True):
        low, high = each.limits
        if (limited := (values <= low) | (values >= high)).any():
            yield tr(
                "{input} is at its limit for {time:.3g} s, so a step of another size has other "
                "figures.",
                input=each.label,
                time=np.gradient(response.rows.t) @ limited,
            )


def _why_unsettled(response: Response) -> str:
    figures = response.figures
    if response.is_lost or response.is_cut_short or not math.isnan(figures.settling_time):
        return figures.reason
    if math.isclose(figures.final, response.start, abs_tol=1e-5 * abs(response.size)):
        return figures.reason
    unsettled = tr("The output has not settled after {time:.3g} s.", time=response.rows.t[-1])
    noise = tr("Noise alone may carry it out of the band. Try a larger step.")
    return joined([unsettled, noise if np.any(response.system.setting("noise")) else ""])


# The charts.


def _time_shown(response: Response) -> float:
    """The run goes on long after there is anything to see."""
    system, t, output = response.system, response.rows.t, response.output
    if settled := np.nan_to_num(response.figures.settling_time):
        disturbed = system.setting("disturbance_time") * bool(system.setting("disturbance"))
        return 1.5 * max(settled, disturbed, min(system.setting("max_settling_time"), 4 * settled))
    far = np.flatnonzero(np.abs(output - response.start) > _FARTHEST_SHOWN * abs(response.size))
    turns = np.flatnonzero(np.diff(np.diff(output) > 0))
    ends = [*t[far[:1]]] if response.is_lost else []
    if not (response.is_lost or np.any(system.setting("noise"))):
        ends += [*t[turns[_SWINGS_SHOWN:][:1]]]
    return float(min([t[-1], *filter(None, ends)]))


def _charts(response: Response, end: float) -> tuple[Chart, Chart]:
    system, shown = response.system, slice(response.rows.t.searchsorted(end) + 1)
    t, time = response.rows.t[shown], Axis(tr("Time"), "s", (0, end))
    output, wanted = system.signals[system.output_name], system.wanted_output
    reference = np.array([0, 0, end]), np.array([response.start, wanted, wanted])
    of_output = (
        Series(tr("Reference"), *reference, "grey", "dashed"),
        *_specifications(response, end),
        Series(output.label, t, response.output[shown], "blue"),
    )
    of_inputs = []
    for each, values in zip(system.input_variables, response.inputs[shown].T, strict=True):
        of_inputs.append(Series(each.label, t, values, each.hue))
        if reached := [it for it in each.limits if it in (values.min(), values.max())]:
            of_inputs.append(Series(tr("Limit"), *_levels(0, end, *reached), "red", "dashed"))
    first, *others = system.input_variables
    unit = first.unit if all(it.unit == first.unit for it in others) else ""
    return (
        Chart(tr("Output"), time, Axis(output.label, output.unit), of_output),
        Chart(tr("Input"), time, Axis(tr("Input") if others else first.label, unit), (*of_inputs,)),
    )


def _specifications(response: Response, end: float) -> Iterator[Series]:
    """The lines to keep to. All but the error's count from the final value, as the figures do."""
    system, start, figures = response.system, response.start, response.figures
    wanted, setting = system.wanted_output, system.setting
    final = wanted if math.isnan(figures.rise_time) else figures.final
    way = final - start
    if most := setting("max_rise_time"):
        begun = response.rows.t[np.argmax((response.output - start) / way >= 0.1)]
        corner = np.full(2, begun + most), np.array([start, start + 0.9 * way])
        yield Series(tr("Rise by"), *corner, "violet", "dashed")
    if most := setting("max_overshoot"):
        ceiling = _levels(0, end, final + way * most / 100)
        yield Series(tr("Overshoot"), *ceiling, "orange", "dashed")
    band = final - BAND * way, final + BAND * way
    if most := setting("max_settling_time"):
        gate = np.array([max(end, most), most, most, max(end, most)]), np.repeat(band, 2)
        yield Series(tr("Settle by"), *gate, "green")
    elif not math.isnan(figures.settling_time):
        yield Series(tr("2% band"), *_levels(0, end, *band), "green", "faint")
    if most := setting("max_steady_error"):
        room = response.size * most / 100
        yield Series(tr("Error"), *_levels(0.9 * end, end, wanted - room, wanted + room), "pink")


def _levels(begin: float, end: float, *levels: float) -> tuple[Array, Array]:
    """Level lines, as one series."""
    return np.tile([begin, end, math.nan], len(levels)), np.repeat(levels, 3)
