"""Measures over a grid of parameters, on all cores or on any executor."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from simlab.api.measuring import Measuring, measure_point
from simlab.api.running import Source, prepared, run_times
from simlab.core.engine.cancelling import Task, checkpoint, progress
from simlab.core.engine.external import External, controlled_by
from simlab.core.engine.motion import MAX_DURATION
from simlab.core.platform.processors import cores
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.expressions import Node
from simlab.core.values.messages import tr
from simlab.core.values.notices import once_each, warn
from simlab.core.values.parameters import Values
from simlab.core.values.ranges import MAX_POINTS, read_values
from simlab.files.setup_reading import read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup


def sweep(
    scene_or_file: Source,
    vary: Mapping[str, Iterable[Any]],
    measure: Sequence[str],
    executor: Executor | None = None,
    *,
    until: float | None = None,
    preset: str | None = None,
    parameters: Values | None = None,
    student: str | None = None,
    **values: Any,
) -> dict[str, Array]:
    """A column for each varied parameter and each measure, with a row for each combination.

    A measure is one of the scene's own, a signal (its value at `until`), or a signal's name after
    `min_` or `max_`; or a formula of those and of parameters, such as "length/period^2". Values may
    also be text, as after `--vary`. Without an `executor`, the work is spread over all cores.
    """
    setup = prepared(scene_or_file, preset, parameters, values, student=student)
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
    measuring = Measuring(setup, points)
    for name in names:
        measuring.check_distinct(name)
    trees = {name: measuring.formula(name) for name in names}
    task = trees, measuring.observed(list(trees.values())), until
    run_times(setup.with_values(points[0]), until, MAX_DURATION)  # refuse a wrong time at once
    if setup.controller:
        rows = _in_turn(partial(_measure, setup, *task), setup.controller, points, executor)
    elif executor is None:  # threads will do, as the compiled integrator runs without the GIL
        workers = Task()
        with once_each(), ThreadPoolExecutor(cores()) as pool:
            try:
                rows = _gather(pool, partial(workers.run, _measure, setup, *task), points)
            finally:
                workers.cancel()
    elif hasattr(executor, "submit"):
        work = partial(_measure_remotely, setup_text(setup), *task)
        rows = _gather(executor, work, points)
    else:
        raise SimlabError(
            tr(
                "{executor} is no executor. Give one of concurrent.futures.",
                executor=quoted(executor),
            )
        )
    varied = {name: np.array([point[name] for point in points]) for name in points[0]}
    return varied | dict(zip(trees, np.array(rows).T, strict=True))


def measure_unit(setup: Setup, points: Sequence[Values], name: str) -> str:
    return Measuring(setup, points).unit(name)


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
    given = [
        read_values(setup.model.system.parameter(name), values)
        if isinstance(values, str)
        else _listed(name, values)
        for name, values in vary.items()
    ]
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


def _in_turn(
    work: Callable[..., Any], controller: External, points: Sequence[Values], executor: Any
) -> list[list[float]]:
    """A user's function may remember things, so it serves one run at a time."""
    if executor is not None:
        raise SimlabError(tr("a function cannot be sent to an executor. Leave the executor out."))
    rows: list[list[float]] = []
    with once_each(), controlled_by(controller):
        for point in points:
            with Task().active():  # the progress is the sweep's, not the run's
                rows += work([point])
            progress(len(rows) / (len(points) + 1))
        if not np.array_equal(work(points[:1]), rows[:1], equal_nan=True):
            warn(
                tr(
                    "The first point gave another result when it was repeated. If the controller "
                    "remembers things, make it start anew when t is 0."
                )
            )
    return rows


def _measure_remotely(text: str, *task: Any) -> list[list[float]]:
    """Only text, numbers and the trees of formulas travel, so any executor can carry it."""
    return _measure(read_setup(text, tr("the swept setup")), *task)


def _measure(
    setup: Setup,
    trees: Mapping[str, Node],
    observed: Sequence[str],
    until: Any,
    points: Sequence[Values],
) -> list[list[float]]:
    rows = []
    for point in points:
        checkpoint()
        try:
            rows.append(measure_point(setup.with_values(point), trees, observed, until))
        except SimlabError as error:
            place = ", ".join(f"{name} = {value}" for name, value in point.items())
            raise SimlabError(
                tr("at {place}: {error}", place=place[:100], error=error), error.about
            ) from None
    return rows
