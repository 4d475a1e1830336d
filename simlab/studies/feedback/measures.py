"""The measures of every system with inputs."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

from simlab import control
from simlab.control.margins import Margins
from simlab.controllers.loop import Controlled
from simlab.controllers.margins import margins
from simlab.core.values.messages import tr
from simlab.studies.feedback.bode import decibels
from simlab.studies.feedback.needs import has_poles
from simlab.studies.feedback.response import step_response
from simlab.studies.study import Measure


def _decay(system: Controlled) -> float:
    return -max(it.real for it in system.design.poles) if has_poles(system) else math.nan


def _rank(system: Controlled) -> float:
    plant = system.linear
    return math.nan if plant.unknown else control.controllability(plant.A, plant.B).rank


def _step_figures(system: Controlled) -> dict[str, float]:
    response = step_response(system)
    return vars(response.figures) | {"steady_error": response.steady_error}


_remembered = lru_cache(maxsize=16)(_step_figures)  # one run serves all four


def _of_step(name: str, system: Controlled) -> float:
    if not system.has_controller or system.design.refusal:
        return math.nan
    may_be_edited = system.setting("controller") == "python"
    return (_step_figures if may_be_edited else _remembered)(system)[name]


def _of_margins(pick: Callable[[Margins], float], system: Controlled) -> float:
    if not (system.has_controller and has_poles(system)):
        return math.nan
    return pick(margins(system.linear, system.request))


def _step(name: str, unit: str, help: str) -> Measure:
    return Measure(unit, help, partial(_of_step, name), reveals=())


def _margin(unit: str, help: str, pick: Callable[[Margins], float]) -> Measure:
    return Measure(unit, help, partial(_of_margins, pick))


LOOP_MEASURES = {
    "decay": Measure(
        "1/s", tr("Decay rate of the slowest closed-loop pole; below 0 it grows"), _decay
    ),
    "rank": Measure("", tr("How many states the input can steer"), _rank),
    "rise_time": _step("rise_time", "s", tr("From 10% to 90% of a step of the reference")),
    "overshoot": _step("overshoot", "%", tr("How far that step passes its final value")),
    "settling_time": _step("settling_time", "s", tr("Until that step stays within 2%")),
    "steady_error": _step("steady_error", "%", tr("The share of that step which is never made")),
    "gain_margin": _margin(
        "dB",
        tr("The least change of the loop's gain, up or down, that makes it unstable"),
        lambda it: min(decibels(it.gain_up), -decibels(it.gain_down)),
    ),
    "phase_margin": _margin(
        "rad",
        tr("The least shift of the loop's phase that makes it unstable"),
        lambda it: math.radians(it.phase),
    ),
    "delay_margin": _margin("s", tr("How much more delay the loop bears"), lambda it: it.delay),
}
