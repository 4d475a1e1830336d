"""Measures over a grid of parameters, on all cores or on any executor."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from simlab.api.running import Source, prepared, run_setup, run_times
from simlab.core.engine.cancelling import Task, checkpoint, progress
from simlab.core.engine.commands import time_of
from simlab.core.engine.motion import MAX_DURATION
from simlab.core.engine.trace import Trace
from simlab.core.platform.processors import cores
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.messages import tr
from simlab.core.values.notices import once_each
from simlab.core.values.parameters import Values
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
    setup = prepared(scene_or_file, preset, parameters, values)
    return sweep_setup(setup, vary, measure, until, executor)


def sweep_setup(
    setup: Setup,
    vary: Mapping[str, Iterable[Any]],
    measure: Sequence[str],
    until: Any = None,
    executor: Executor | None = None,
) -> dict[str, Array]:
    names = _listed("measure", [measure] if isinstance(measure, str) else measure)
    if not names:
        raise SimlabError(
            tr('there is nothing to measure. Name a measure; "simlab list" shows them.')
        )
    points = _grid(setup, vary)
    for name in names:
        measure_unit(setup, points, name)
        if name in points[0]:
            raise SimlabError(
                tr("{name} is both varied and measured. Measure max_{name} instead.", name=name)
            )
    run_times(setup.with_values(points[0]), until, MAX_DURATION)  # refuse a wrong time at once
    if executor is None:  # threads will do, as the compiled integrator runs without the GIL
        workers = Task()
        with once_each(), ThreadPoolExecutor(cores()) as pool:
            try:
                rows = _gather(pool, partial(workers.run, _measure, setup, names, until), points)
            finally:
                workers.cancel()
    elif hasattr(executor, "submit"):
        work = partial(_measure_remotely, setup_text(setup), names, until)
        rows = _gather(executor, work, points)
    else:
        raise SimlabError(
            tr(
                "{executor} is no executor. Give one of concurrent.futures.",
                executor=quoted(executor),
            )
        )
    varied = {name: np.array([point[name] for point in points]) for name in points[0]}
    return varied | dict(zip(names, np.array(rows).T, strict=True))


def measure_unit(setup: Setup, points: Sequence[Values], name: str) -> str:
    """The first point may have links that the last one lacks, or the other way round."""
    first, last = (setup.with_values(points[it]).system for it in (0, -1))
    signals = first.signals | last.signals
    extremes = {f"{prefix}_{key}": it for prefix in _EXTREMES for key, it in signals.items()}
    known = extremes | signals | setup.measures
    if not isinstance(name, str) or name not in known:
        cause = tr("no measure {name} in {scene}.", name=quoted(name), scene=setup.model.name)
        raise unknown(cause, name, [*setup.measures, *signals, *extremes])
    return known[name].unit


def _listed(name: str, values: Any) -> list[Any]:
    try:
        if not isinstance(values, str | bytes):
            return list(itertools.islice(values, MAX_POINTS + 1))
    except TypeError:
        pass
    raise SimlabError(
        tr("{name} needs a list, not {value}.", name=name, value=quoted(values)), name
    )


def _grid(setup: Setup, vary: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    """Every combination of the values, checked. The last parameter varies fastest."""
    if not isinstance(vary, Mapping) or not vary:
        raise SimlabError(
            tr('there is nothing to vary. Give values, as in {{"theta0": [0.1, 0.2]}}.')
        )
    setup.check_free(vary)
    given = [_listed(name, values) for name, values in vary.items()]
    if not (count := math.prod(map(len, given))):
        raise SimlabError(tr("this sweep has no points. Give each parameter at least one value."))
    if count > MAX_POINTS:
        raise SimlabError(
            tr("a sweep may have {most:,} points. Give fewer values.", most=MAX_POINTS)
        )
    axes: dict[str, list[Any]] = {}
    for parameter, values in zip(map(setup.model.system.parameter, vary), given, strict=True):
        if parameter.name in axes:
            raise SimlabError(tr("{name} is varied twice. Remove one.", name=parameter.name))
        read = [parameter.read(it) for it in values]
        if len({np.shape(it) for it in read}) > 1:
            raise SimlabError(
                tr(
                    "the values of {name} differ in length. Sweep each length alone.",
                    name=parameter.name,
                )
            )
        axes[parameter.name] = np.ravel(read).tolist() if np.size(read[0]) == 1 else read
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def _gather(
    executor: Executor, work: Callable[..., Any], points: Sequence[Values]
) -> list[list[float]]:
    size = min(math.ceil(len(points) / (16 * cores())), 50)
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
    return _measure(read_setup(text, tr("the swept setup")), names, until, points)


def _measure(
    setup: Setup, names: Sequence[str], until: Any, points: Sequence[Values]
) -> list[list[float]]:
    rows = []
    for point in points:
        checkpoint()
        try:
            rows.append(_measure_one(setup.with_values(point), names, until))
        except SimlabError as error:
            place = ", ".join(f"{name} = {value}" for name, value in point.items())
            raise SimlabError(
                tr("at {place}: {error}", place=place[:100], error=error), error.about
            ) from None
    return rows


def _measure_one(setup: Setup, names: Sequence[str], until: Any) -> list[float]:
    measures, system = setup.model.measures, setup.experiment.system
    found = {it: measures[it].of(system, setup.hidden) for it in names if it in measures}
    if of_signals := [it for it in names if it not in measures]:
        ends_suffice = all(it in system.signals for it in of_signals)
        trace = run_setup(setup, until, MAX_DURATION if ends_suffice else time_of(1))
        found |= {name: _summary(trace, name) for name in of_signals}
    return [found[it] for it in names]


def _summary(trace: Trace, name: str) -> float:
    """NaN for the signal of a link that this point of the sweep does not have."""
    if name in trace:
        return float(trace[name][-1])
    prefix, _, signal = name.partition("_")
    known = prefix in _EXTREMES and signal in trace
    return float(_EXTREMES[prefix](trace[signal])) if known else math.nan
