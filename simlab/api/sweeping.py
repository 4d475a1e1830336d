"""Measures over a grid of parameters, on all cores or on any executor."""

import itertools
import math
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from simlab.api.running import Progress, Source, prepared, quiet, run_times
from simlab.core.arrays import Array
from simlab.core.errors import SimlabError, quoted, unknown
from simlab.core.model import Measure
from simlab.core.motion import simulate
from simlab.core.parameters import Values
from simlab.core.trace import Trace
from simlab.files.setups import Setup, read_setup, setup_text

MAX_POINTS = 1_000_000

_EXTREMES: dict[str, Callable[[Array], Any]] = {"min": np.min, "max": np.max}


def sweep(
    scene_or_file: Source,
    vary: Mapping[str, Iterable[Any]],
    measure: Sequence[str],
    executor: Executor | None = None,
    *,
    until: float | None = None,
    preset: str | None = None,
    parameters: Values | None = None,
    **values: Any,
) -> dict[str, Array]:
    """A column for each varied parameter and each measure, with a row for each combination.

    A measure is one of the scene's own, a signal (its value at `until`), or a signal's name after
    `min_` or `max_`. Without an `executor`, the work is spread over all cores.
    """
    setup = prepared(scene_or_file, preset, {**(parameters or {}), **values})
    return sweep_setup(setup, vary, measure, until, executor)


def sweep_setup(
    setup: Setup,
    vary: Mapping[str, Iterable[Any]],
    measure: Sequence[str],
    until: Any = None,
    executor: Executor | None = None,
    progress: Progress = quiet,
) -> dict[str, Array]:
    names = [measure] if isinstance(measure, str) else list(measure or ())
    if not names:
        raise SimlabError('there is nothing to measure. Name a measure; "simlab list" shows them.')
    points = _grid(setup, vary)
    for name in names:
        measure_unit(setup.with_values(points[-1]), name)
        if name in points[0]:
            raise SimlabError(f"{name} is both varied and measured. Measure max_{name} instead.")
    if executor:
        work = partial(_measure_remotely, setup_text(setup), names, until)
        rows = _gather(executor, work, points, progress)
    else:  # threads will do, as the compiled integrator runs without the GIL
        over = threading.Event()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            try:
                rows = _gather(pool, partial(_measure, setup, names, until, over), points, progress)
            finally:
                over.set()
    varied = {name: np.array([point[name] for point in points]) for name in points[0]}
    return varied | dict(zip(names, np.array(rows).T, strict=True))


def measures_of(setup: Setup) -> dict[str, Measure]:
    hidden = set(setup.hidden)
    return {name: it for name, it in setup.model.measures.items() if hidden.isdisjoint(it.reveals)}


def measure_unit(setup: Setup, name: str) -> str:
    measures, signals = measures_of(setup), setup.experiment.system.signals
    visible = {key: it for key, it in signals.items() if set(setup.hidden).isdisjoint(it.reveals)}
    prefix, _, signal = str(name).partition("_")
    extreme = visible.get(signal) if prefix in _EXTREMES else None
    if found := measures.get(name) or visible.get(name) or extreme:
        return found.unit
    raise unknown("measure", name, [*measures, *visible], setup.model.name)


def _grid(setup: Setup, vary: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    """Every combination of the values, checked. The last parameter varies fastest."""
    if not isinstance(vary, Mapping) or not vary:
        raise SimlabError('there is nothing to vary. Give values, as in {"theta0": [0.1, 0.2]}.')
    setup.check_free(vary)
    axes: dict[str, list[Any]] = {}
    count = 1
    for name, values in vary.items():
        parameter = setup.model.system.parameter(name)
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise SimlabError(f"vary needs a list of values for {name}, not {quoted(values)}.")
        given = list(itertools.islice(values, MAX_POINTS + 1))
        count *= len(given)
        if not 0 < count <= MAX_POINTS:
            raise SimlabError(f"a sweep may have 1 to {MAX_POINTS:,} points, not {count:,}.")
        read = [parameter.read(it) for it in given]
        if len({np.shape(it) for it in read}) > 1:
            raise SimlabError(f"the values of {name} differ in length. Sweep each length alone.")
        axes[parameter.name] = [it[0] if np.shape(it) == (1,) else it for it in read]
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def _gather(
    executor: Executor, work: Callable[..., Any], points: Sequence[Values], progress: Progress
) -> list[list[float]]:
    size = min(math.ceil(len(points) / (16 * (os.cpu_count() or 1))), 50)
    futures = [executor.submit(work, points[i : i + size]) for i in range(0, len(points), size)]
    rows: list[list[float]] = []
    try:
        for future in futures:
            rows += future.result()
            progress(len(rows) / len(points))
    finally:
        for future in futures:
            future.cancel()
    return rows


def _measure_remotely(
    text: str, names: Sequence[str], until: Any, points: Sequence[Values]
) -> list[list[float]]:
    """Only text and numbers travel, so any executor can carry it."""
    return _measure(read_setup(text, "the swept setup"), names, until, threading.Event(), points)


def _measure(
    setup: Setup, names: Sequence[str], until: Any, over: threading.Event, points: Sequence[Values]
) -> list[list[float]]:
    def check(fraction: float) -> None:
        if over.is_set():
            raise CancelledError

    rows, measures = [], setup.model.measures
    for point in points:
        check(0)
        variant, found = setup.with_values(point), {}
        if of_signals := [it for it in names if it not in measures]:
            trace = simulate(variant.experiment, run_times(variant, until), check)
            found = {name: _summary(trace, name) for name in of_signals}
        system = variant.experiment.system
        rows.append(
            [found[it] if it in found else float(measures[it].compute(system)) for it in names]
        )
    return rows


def _summary(trace: Trace, name: str) -> float:
    """NaN for the signal of a link that this point of the sweep does not have."""
    if name in trace:
        return float(trace[name][-1])
    prefix, _, signal = name.partition("_")
    known = prefix in _EXTREMES and signal in trace
    return float(_EXTREMES[prefix](trace[signal])) if known else math.nan
