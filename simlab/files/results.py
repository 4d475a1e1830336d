"""Runs and sweeps as reports, for figures."""

from collections.abc import Collection, Mapping, Sized
from dataclasses import replace
from functools import partial

from simlab.controllers.usage import LoopUsage
from simlab.core.engine.trace import Trace
from simlab.core.mechanics.signals import signal_axis
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import known
from simlab.core.values.messages import equated, glossed, joined, tr
from simlab.core.values.numbers import format_number, shown_unit, with_unit
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Number, Numbers
from simlab.core.values.reports import Axis, Chart, Report, Series
from simlab.files.setups import Setup

_MOST_SERIES = 6


def parameter_note(setup: Setup, varied: Collection[str] = ()) -> str:
    """The main parameters in a line, so that a figure says what it shows."""
    parts, system = [], setup.system
    for name, value in setup.values.items():
        parameter = system.schema[name]
        if parameter.group or name in varied:
            continue
        if isinstance(system, LoopUsage):
            if name == "controller":
                parts.append(equated(parameter.label, parameter.spoken(value)))
            if known(partial(system.why_unused, name), ""):
                continue
        if isinstance(parameter, Number | Numbers):
            unit, factor = shown_unit(parameter.unit)
            numbers = value if isinstance(value, tuple) else (value,)
            alike = len(set(numbers)) == 1 and bool(getattr(parameter, "per", None))
            texts = [format_number(it * factor) for it in numbers[: 1 if alike else 8]]
            text = (
                texts[0] if len(texts) == 1 else f"[{', '.join(texts)}{', …' * (len(numbers) > 8)}]"
            )
            parts.append(equated(parameter.label, with_unit(text, unit).replace(" ", "\u00a0")))
    return joined(parts, ",  ")


def trace_report(trace: Trace, setup: Setup) -> Report:
    """A chart against time for each of the first two units among the signals, and for energy."""
    by_unit: dict[str, list[str]] = {}
    for name, unit in trace.units.items():
        if name not in ("t", "drift"):
            by_unit.setdefault(unit, []).append(name)
    charts, span = [], (float(trace["t"][0]), float(trace["t"][-1]))
    time = replace(signal_axis([trace.signals["t"]]), limits=span if span[0] < span[1] else None)
    for unit in dict.fromkeys(
        [*list(by_unit)[:2], "J" if "J" in by_unit else list(by_unit)[:3][-1]]
    ):
        names = [it for it in by_unit[unit][:_MOST_SERIES] if trace[it].any()] or by_unit[unit][:1]
        signals = [trace.signals[it] for it in names]
        distinct = len({it.hue for it in signals}) == len(signals)
        series = tuple(
            Series(
                signal.label, trace["t"], trace[name], signal.hue if distinct else nth_hue(index)
            )
            for index, (name, signal) in enumerate(zip(names, signals, strict=True))
        )
        series = tuple(sorted(series, key=lambda it: it.hue != "grey"))  # a comparison lies beneath
        y = signal_axis(signals)
        charts.append(Chart(y.label, time, y, series))
    return Report(setup.system.title, tuple(charts), notes=(parameter_note(setup),))


def _short(value: float | str) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def sweep_report(
    setup: Setup, vary: Mapping[str, Sized], columns: Mapping[str, Array], units: Mapping[str, str]
) -> Report:
    """A chart of each measure against the last parameter, with a curve for each of the others."""
    *outer, inner = vary
    length, charts = len(vary[inner]), []
    if columns[inner].dtype.kind == "U":
        raise SimlabError(
            tr("{name} is no number, so it makes no axis. Vary a number last.", name=inner)
        )
    order = columns[inner][:length].argsort(kind="stable")  # a list may be in any order
    xs = columns[inner][order].astype(float)
    for name in (it for it in columns if it not in vary):
        series = []
        for index, ys in enumerate(columns[name].reshape(-1, length)[:, order]):
            label = ", ".join(
                f"{it} = {_short(columns[it][index * length].item())}" for it in outer
            )
            series.append(Series(label, xs, ys, nth_hue(index)))
            series.append(Series("", xs, ys, nth_hue(index), "marks"))
        x, y = Axis(glossed(inner), units[inner]), Axis(glossed(name), units[name])
        charts.append(Chart(y.label, x, y, tuple(series)))
    return Report(setup.system.title, tuple(charts), notes=(parameter_note(setup, vary),))
