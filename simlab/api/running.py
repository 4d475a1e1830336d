"""Runs and studies without a window. The command line calls the same functions."""

import os
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from simlab.api.controlling import configured
from simlab.controllers.function import for_study
from simlab.controllers.settings import LoopSettings
from simlab.core.engine.commands import time_of
from simlab.core.engine.external import asking, controlled_by
from simlab.core.engine.motion import recorded, sample_times
from simlab.core.engine.trace import Trace
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.messages import joined, tr
from simlab.core.values.notices import warn
from simlab.core.values.numbers import read_number
from simlab.core.values.parameters import Values
from simlab.core.values.reports import Report
from simlab.files.setup_reading import open_setup
from simlab.files.setups import Setup
from simlab.files.waypoints import named_or_given

Source = str | os.PathLike[str]

_DEFAULT_DURATION = 10.0


def by_name(argument: str, values: Any) -> Values:
    if not isinstance(values, Mapping | None):
        raise SimlabError(
            tr(
                "{argument} must be a dict of names and values, not {values}.",
                argument=argument,
                values=quoted(values),
            )
        )
    return values or {}


def prepared(
    source: Source, preset: str | None, *parameters: Values | None, student: str | None = None
) -> Setup:
    setup = open_setup(source)
    if student is not None and "student" in setup.model.system.schema:  # a model's own word
        parameters = (*parameters, {"student": student})
    elif student is not None:
        setup = setup.for_student(student)
    if preset is not None:
        setup = setup.with_preset(preset)
    values = {name: it for some in parameters for name, it in by_name("parameters", some).items()}
    if "waypoints" in values:
        values["waypoints"] = named_or_given(values["waypoints"])
    return configured(setup, values)


def run_times(setup: Setup, until: Any = None, every: Any = None) -> Array:
    """By default, each tick up to the end of a saved run, or else for 10 s."""
    setup.check_named()
    start = time_of(setup.experiment.first_tick)
    usual = start + _DEFAULT_DURATION if setup.until is None else setup.until
    end = usual if until is None else _seconds("until", until)
    step = spacing(setup, every)
    step = time_of(1) if step is None else step
    return sample_times(start, end, step, setup.experiment.system.whole_size)


def spacing(setup: Setup, every: Any) -> float | None:
    """The time between samples that is asked for, or else that of a saved run."""
    return setup.every if every is None else _seconds("every", every)


def run_setup(setup: Setup, until: Any, every: Any) -> Trace:
    return record_run(setup, run_times(setup, until, every))[0]


def record_run(setup: Setup, times: Array) -> tuple[Trace, Setup]:
    """The trace, and the setup that repeats it with no code of the user's."""
    system = setup.experiment.system
    if isinstance(system, LoopSettings) and not setup.hidden:
        for caution in system.cautions:
            warn(caution)
        if system.loop_note and not asking(system):  # nobody takes a function for continuous
            warn(system.loop_note)
    with controlled_by(setup.controller):
        trace, experiment = recorded(setup.experiment, times, setup.hidden)
    return trace, replace(setup, experiment=experiment, controller=None)


def _seconds(name: str, value: Any) -> float:
    try:
        return read_number(value, "s")
    except SimlabError as error:
        raise SimlabError(joined([name, error], ": ")) from None


def run(
    scene_or_file: Source,
    until: float | None = None,
    *,
    every: float | None = None,
    preset: str | None = None,
    parameters: Values | None = None,
    student: str | None = None,
    **values: Any,
) -> Trace:
    """The trace of a scene, a setup file or a model file: `run("pendulum", order=2)["theta1"]`.

    It is sampled `every` 0.005 s `until` 10 s, or the end of a saved run. A parameter whose name is
    not a Python name, or is one of these arguments, goes in `parameters`. An exercise with a range
    needs the name of a `student`. The `controller` may be a function of the time and the sensors,
    which returns the inputs: `controller=lambda t, y: 40 * y["theta1"] + 5 * y["omega1"]`.
    """
    setup = prepared(scene_or_file, preset, parameters, values, student=student)
    return run_setup(setup, until, every)


def study_setup(setup: Setup, name: str, options: Values) -> Report:
    setup.check_open()
    system = setup.experiment.system
    chosen = setup.model.study(name, system, options)
    with controlled_by(for_study(chosen.name, setup.controller)):
        return deque(chosen.reports(system), maxlen=1)[0]


def study(
    scene_or_file: Source,
    name: str,
    options: Values | None = None,
    *,
    preset: str | None = None,
    parameters: Values | None = None,
    **values: Any,
) -> Report:
    """The finished report of one of a scene's studies: its `notes`, `table` and `charts`."""
    setup = prepared(scene_or_file, preset, parameters, values)
    return study_setup(setup, name, by_name("options", options))
