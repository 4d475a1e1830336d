"""Runs, sweeps and studies without a window. The command line calls the same functions."""

import itertools
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.core.charts import Report
from simlab.core.commands import TICKS_PER_SECOND, Experiment, time_of
from simlab.core.errors import SimlabError, quoted, unknown
from simlab.core.model import Measure
from simlab.core.motion import sample_times, simulate
from simlab.core.numbers import read_number
from simlab.core.parameters import Values
from simlab.core.trace import Trace
from simlab.files.setups import Setup, open_setup

Source = str | os.PathLike[str]
Progress = Callable[[float], None]

MAX_SWEEP = 1_000_000

_DEFAULT_DURATION = 10.0
_SUMMARIES: dict[str, Callable[[Array], Any]] = {
    "final": lambda it: it[-1],
    "min": np.min,
    "max": np.max,
}


def _quiet(fraction: float) -> None:
    pass


def prepared(source: Source | Setup, preset: str | None, parameters: Values) -> Setup:
    setup = source if isinstance(source, Setup) else open_setup(source)
    if preset is not None:
        setup = setup.with_preset(preset)
    return setup.with_values(parameters)


def run_times(setup: Setup, until: Any = None, every: Any = None) -> Array:
    """By default, each tick up to the end of a saved run, or else for 10 s."""
    start = time_of(setup.experiment.first_tick)
    usual = start + _DEFAULT_DURATION if setup.until is None else setup.until
    end = usual if until is None else _seconds("until", until)
    return sample_times(
        start, end, 1 / TICKS_PER_SECOND if every is None else _seconds("every", every)
    )


def _seconds(name: str, value: Any) -> float:
    try:
        return read_number(value, "s")
    except SimlabError as error:
        raise SimlabError(f"{name}: {error}") from None


def run(
    scene_or_file: Source,
    /,
    until: float | None = None,
    *,
    every: float | None = None,
    preset: str | None = None,
    parameters: Values | None = None,
    **values: Any,
) -> Trace:
    """The trace of a scene, a setup file or a model file: `run("pendulum", order=2)["theta1"]`.

    It is sampled `every` 0.005 s `until` 10 s, or the end of a saved run. A parameter whose name is
    not a Python name, or is one of these arguments, goes in `parameters`.
    """
    setup = prepared(scene_or_file, preset, {**(parameters or {}), **values})
    return simulate(setup.experiment, run_times(setup, until, every), hidden=setup.hidden)


def measures_of(setup: Setup) -> dict[str, Measure]:
    hidden = set(setup.hidden)
    return {name: it for name, it in setup.model.measures.items() if hidden.isdisjoint(it.reveals)}


def _summary(name: str) -> tuple[Callable[[Array], Any], str]:
    """How a name such as max_theta1 sums up a signal, and which signal."""
    prefix, _, signal = name.partition("_")
    return (_SUMMARIES[prefix], signal) if prefix in _SUMMARIES else (_SUMMARIES["final"], name)


def measure_unit(setup: Setup, name: str) -> str:
    measures, signals = measures_of(setup), setup.experiment.system.signals
    visible = {key: it for key, it in signals.items() if set(setup.hidden).isdisjoint(it.reveals)}
    if found := measures.get(name) or visible.get(name) or visible.get(_summary(name)[1]):
        return found.unit
    raise unknown("measure", name, [*measures, *visible], setup.model.name)


def _measure_batch(
    experiments: Sequence[Experiment], measures: Sequence[Measure | str], times: Array
) -> list[list[float]]:
    rows = []
    for experiment in experiments:
        sampled = any(isinstance(it, str) for it in measures)
        trace: Mapping[str, Array] = simulate(experiment, times) if sampled else {}
        row = []
        for measure in measures:
            if isinstance(measure, Measure):
                row.append(float(measure.compute(experiment.system)))
                continue
            summary, signal = (
                (_SUMMARIES["final"], measure) if measure in trace else _summary(measure)
            )
            row.append(float(summary(trace[signal])) if signal in trace else math.nan)
        rows.append(row)
    return rows


def _measure_remotely(
    setup_text: str, points: Sequence[Values], names: Sequence[str], until: Any
) -> list[list[float]]:
    """Only text and numbers travel, so any executor can carry it."""
    from simlab.files.setups import read_setup

    return _measure_points(read_setup(setup_text, "the swept setup"), points, names, until)


def _measure_points(
    setup: Setup, points: Sequence[Values], names: Sequence[str], until: Any
) -> list[list[float]]:
    measures = [setup.model.measures.get(name, name) for name in names]
    variants = [setup.with_values(point) for point in points]
    return _measure_batch(
        [it.experiment for it in variants], measures, run_times(variants[0], until)
    )


def sweep_setup(
    setup: Setup,
    vary: Mapping[str, Iterable[Any]],
    measure: Sequence[str],
    until: Any = None,
    executor: Executor | None = None,
    progress: Progress = _quiet,
) -> dict[str, Array]:
    from simlab.files.setups import setup_text

    names = [measure] if isinstance(measure, str) else list(measure)
    points = _grid(setup, vary)
    if not names:
        raise SimlabError('there is nothing to measure. Name a measure; "simlab list" shows them.')
    for name in names:
        measure_unit(setup.with_values(points[-1]), name)
    cores = os.cpu_count() or 1
    size = min(math.ceil(len(points) / (16 * cores)), 50)
    batches = [points[i : i + size] for i in range(0, len(points), size)]
    rows: list[list[float]] = []
    with ExitStack() as stack:
        if executor:
            work = partial(_measure_remotely, setup_text(setup))
        else:  # the compiled integrator runs without the GIL
            executor, work = ThreadPoolExecutor(cores), partial(_measure_points, setup)  # type: ignore[arg-type]
            stack.callback(executor.shutdown, wait=False)
        futures = [executor.submit(work, batch, names, until) for batch in batches]
        stack.callback(lambda: [it.cancel() for it in futures if not it.done()])
        for future in futures:
            rows += future.result()
            progress(len(rows) / len(points))
    varied = {name: np.array([point[name] for point in points]) for name in points[0]}
    return varied | dict(zip(names, np.array(rows).T, strict=True))


def _grid(setup: Setup, vary: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    """Every combination of the values, checked. The last parameter varies fastest."""
    if not isinstance(vary, Mapping) or not vary:
        raise SimlabError('there is nothing to vary. Give values, as in {"theta0": [0.1, 0.2]}.')
    setup.check_free(vary)
    axes = {}
    for name, values in vary.items():
        parameter = setup.model.system.parameter(name)
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise SimlabError(f"vary needs a list of values for {name}, not {quoted(values)}.")
        given = list(itertools.islice(values, MAX_SWEEP + 1))
        _check_sweep_size(len(given) * math.prod(map(len, axes.values())))
        read = map(parameter.read, given)
        axes[parameter.name] = [
            it[0] if isinstance(it, tuple) and len(it) == 1 else it for it in read
        ]
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def _check_sweep_size(count: int) -> None:
    if not 0 < count <= MAX_SWEEP:
        raise SimlabError(f"a sweep may have 1 to {MAX_SWEEP:,} points, not {count:,}.")


def sweep(
    scene_or_file: Source,
    /,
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


def study_setup(setup: Setup, name: str, options: Values, progress: Progress = _quiet) -> Report:
    setup.check_open()
    last = None
    for result in setup.model.study(name)(options).run(setup.experiment.system):
        last = result if isinstance(result, Report) else last
        progress(result.progress if isinstance(result, Report) else result)
    assert last is not None
    return last


def study(
    scene_or_file: Source,
    name: str,
    /,
    options: Values | None = None,
    *,
    preset: str | None = None,
    parameters: Values | None = None,
    **values: Any,
) -> Report:
    """The finished report of one of a scene's studies: its `notes`, `table` and `charts`."""
    setup = prepared(scene_or_file, preset, {**(parameters or {}), **values})
    return study_setup(setup, name, options or {})
