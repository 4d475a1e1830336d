"""Results as files: a run's signals with the setup that repeats them, and figures."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from simlab.core.engine.trace import Trace
from simlab.core.mechanics.signals import signal_axis
from simlab.core.platform.atomic import atomic_file
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.numbers import format_number, shown_unit, with_unit
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Number, Numbers
from simlab.core.values.reports import Axis, Chart, Report, Series
from simlab.files.places import free_path
from simlab.files.setups import Setup, setup_text
from simlab.files.tables import trace_csv, write_csv
from simlab.files.text import read_text

_MOST_SERIES = 6
_EXPORTED = "# The setup of the CSV beside it. Exporting that CSV again replaces this file.\n"


def write_trace(path: Path, trace: Trace, setup: Setup) -> None:
    # Never over another setup: that may be the very file that was run.
    text, beside = setup_text(setup, for_export=True), path.with_suffix(".toml")
    if not _is_replaceable(beside):
        beside = beside.with_stem(f"{path.stem}-setup")
    if not _is_replaceable(beside):
        beside = free_path(path.parent, beside.stem, (".toml",))
    with atomic_file(beside) as file:  # nested, so that neither is replaced unless both fit
        file.write((_EXPORTED + text).encode("utf-8"))
        file.flush()
        write_csv(path, trace_csv(trace))


def _is_replaceable(path: Path) -> bool:
    try:
        return not os.path.lexists(path) or read_text(path).startswith(_EXPORTED)
    except SimlabError:
        return False


def parameter_note(setup: Setup, varied: Collection[str] = ()) -> str:
    """The main parameters in a line, so that a figure says what it shows."""
    parts = []
    for name, value in setup.values.items():
        parameter = setup.system.schema[name]
        if isinstance(parameter, Number | Numbers) and not parameter.group and name not in varied:
            unit, factor = shown_unit(parameter.unit)
            numbers = value if isinstance(value, tuple) else (value,)
            alike = len(set(numbers)) == 1 and bool(getattr(parameter, "per", None))
            texts = [format_number(it * factor) for it in numbers[: 1 if alike else 8]]
            text = (
                texts[0] if len(texts) == 1 else f"[{', '.join(texts)}{', …' * (len(numbers) > 8)}]"
            )
            parts.append(f"{name} = {with_unit(text, unit)}".replace(" ", "\u00a0"))
    return ",  ".join(parts)


def trace_report(trace: Trace, setup: Setup) -> Report:
    """A chart against time for each of the first two units among the signals, and for energy."""
    by_unit: dict[str, list[str]] = {}
    for name, unit in trace.units.items():
        if name not in ("t", "drift"):
            by_unit.setdefault(unit, []).append(name)
    charts = []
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
        y = signal_axis(signals)
        charts.append(Chart(y.label, signal_axis([trace.signals["t"]]), y, series))
    return Report(setup.system.title, tuple(charts), notes=(parameter_note(setup),))


def sweep_report(
    setup: Setup, vary: Mapping[str, Array], columns: Mapping[str, Array], units: Mapping[str, str]
) -> Report:
    """A chart of each measure against the last parameter, with a curve for each of the others."""
    *outer, inner = vary
    length, charts = len(vary[inner]), []
    xs = columns[inner][:length].astype(float)
    for name in (it for it in columns if it not in vary):
        series = []
        for index, ys in enumerate(columns[name].reshape(-1, length)):
            label = ", ".join(f"{it} = {columns[it][index * length]:.4g}" for it in outer)
            series.append(Series(label, xs, ys, nth_hue(index)))
            series.append(Series("", xs, ys, nth_hue(index), "marks"))
        x, y = Axis(inner, units[inner]), Axis(name, units[name])
        charts.append(Chart(name, x, y, tuple(series)))
    return Report(setup.system.title, tuple(charts), notes=(parameter_note(setup, vary),))
