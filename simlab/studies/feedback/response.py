"""The loop's answer to a step of its reference, run for as long as that takes.

The run goes in laps, each as long as all before it. So a fast rise and a slow tail are both
resolved, and nothing need be known beforehand, as with a controller in Python.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simlab.control.step import StepFigures, step_figures
from simlab.controllers.loop import Controlled
from simlab.core.engine.motion import Motion
from simlab.core.engine.trace import Mark
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.studies.feedback.needs import has_poles, require_controller

_USUAL_ANGLE = math.radians(5)  # a step of 1 rad would leave any linear design behind
_POINTS = 2000, 50_000  # in a lap: at least, and at most
_PIECES = 8  # of a lap, between which a run may be given up
_FIRST_LAP = 1.0  # s, at most
_LONGEST = 1e5  # s
_NO_RATE = 1e-12  # of the fastest pole: a smaller real part is rounding
_MOST_STEPS, _MOST_CALLS = 400_000, 20_000  # of the integrator, and of a function in Python
_STILL = 1e-5  # of the step: an output that moves less in a whole lap has come to rest
_RUNAWAY, _OVERFLOW = 100.0, 1e9  # steps: the output of an unstable loop, and any state
# Time constants of the slowest pole: before rest is believed, and before only noise is left.
_WAIT, _FADED = 4.0, 20.0


@dataclass(frozen=True, eq=False)
class Response:
    system: Controlled  # with the reference at its new value
    rows: Rows
    marks: tuple[Mark, ...]
    is_lost: bool  # it fell, or ran away
    is_cut_short: bool  # it was given up with the slowest pole still at work

    @property
    def size(self) -> float:
        return self.system.setting("reference")

    @property
    def start(self) -> float:
        return self.system.wanted_output - self.size

    @cached_property
    def output(self) -> Array:
        return self.system.signals[self.system.output_name].compute(self.rows)

    @cached_property
    def inputs(self) -> Array:
        return self.system.input_values(self.rows)

    @cached_property
    def figures(self) -> StepFigures:
        if self.is_lost:
            return StepFigures(reason=tr("The loop loses control, so the output never settles."))
        if self.is_cut_short:
            return StepFigures(
                reason=tr(
                    "The output still moves after {time:.3g} s, as the loop has a very slow pole. "
                    "Speed that up, or give a duration.",
                    time=self.rows.t[-1],
                )
            )
        t, final = self.rows.t, None
        if _is_noisy(self.system) and _is_stable(self.system):
            final = float(self.output[t >= 0.8 * t[-1]].mean())
        wanted = self.system.wanted_output
        found = step_figures(t, self.output, wanted, start=self.start, final=final)
        return replace(found, overshoot=round(found.overshoot, 6))

    @property
    def steady_error(self) -> float:
        """In per cent of the step, and no finer than the run can tell."""
        return round(100 * self.figures.steady_error / abs(self.size), 4)


def step_size(system: Controlled) -> float:
    """The reference, unless that is 0."""
    is_angle = system.signals[system.output_name].unit == "rad"
    return system.setting("reference") or (_USUAL_ANGLE if is_angle else 1.0)


def step_response(system: Controlled, size: float = 0.0, duration: float = 0.0) -> Response:
    """From the equilibrium. A `size` or a `duration` of 0 is found here."""
    require_controller(system)
    system = system.replace({system.own("reference"): size or step_size(system)}).without()
    run = _Run(system)
    while not (run.is_lost or (run.t >= duration if duration else run.is_over)):
        run.lap(duration)
    is_cut_short = not (duration or run.is_still) and run.t < _WAIT * run.slowest
    rows = Rows(np.concatenate(run.times), np.concatenate(run.states))
    return Response(system, rows, tuple(run.motion.marks), run.is_lost, is_cut_short)


def _is_stable(system: Controlled) -> bool:
    return has_poles(system) and system.design.stabilises


def _is_noisy(system: Controlled) -> bool:
    return bool(np.any(system.setting("noise")))


class _Run:
    def __init__(self, system: Controlled) -> None:
        self.system, self.size = system, abs(system.setting("reference"))
        self.motion = Motion.alone(system, system.state_at(system.operating_point.phase))
        self.times: list[Array] = []
        self.states: list[Array] = []
        self.t, self.is_lost, self.is_still = 0.0, False, False

        poles = np.array(system.design.poles if has_poles(system) else (), complex)
        poles = poles[np.isfinite(poles)]
        fastest = np.abs(poles).max(initial=1 / _FIRST_LAP)
        self._first_lap = max(1 / fastest, 4 * (system.period + system.setting("delay")))
        self._swing = np.abs(poles.imag).max(initial=0)
        rates = np.abs(poles.real)
        rates = rates[rates > _NO_RATE * fastest]
        self.slowest = 1 / rates.min() if rates.size else 0.0  # a time constant

    @property
    def is_over(self) -> bool:
        system, t = self.system, self.t
        if self._is_spent or t >= _LONGEST:
            return True
        if system.setting("disturbance"):
            t = t / 2 - system.setting("disturbance_time")
        if _is_noisy(system) and _is_stable(system) and t > _FADED * self.slowest:
            return not self._is_drifting
        return self.is_still and t > _WAIT * self.slowest

    @property
    def _is_spent(self) -> bool:
        system = self.system
        calls = self.t / system.period if system.setting("controller") == "python" else 0
        return self.motion.flow.steps > _MOST_STEPS or calls > _MOST_CALLS

    @property
    def _is_drifting(self) -> bool:
        """Whether the last lap's halves differ by more than its noise, as on a saturated ramp."""
        early, late = np.array_split(self._last_lap, 2)
        return bool(abs(late.mean() - early.mean()) > late.std())

    def lap(self, duration: float) -> None:
        end = min(2 * self.t or self._first_lap, duration or math.inf)
        count = round(np.clip(10 * self._swing * (end - self.t), *_POINTS))
        lap, outputs = np.linspace(self.t, end, count + 1)[1 if self.t else 0 :], []
        for times in np.array_split(lap, _PIECES):
            rows = Rows(times, self.motion.states(times))
            outputs.append(self.system.signals[self.system.output_name].compute(rows))
            lost = np.flatnonzero(self._beyond_hope(rows, outputs[-1]))
            kept = slice(lost[0] + 1 if lost.size else None)
            self.times.append(times[kept])
            self.states.append(rows.states[kept])
            self.t, self.is_lost = float(self.times[-1][-1]), bool(lost.size)
            if self.is_lost or (self._is_spent and not duration):
                break
        self._last_lap = np.concatenate(outputs)
        self.is_still = bool(np.ptp(self._last_lap) < _STILL * self.size)

    def _beyond_hope(self, rows: Rows, output: Array) -> Array:
        system = self.system
        gap = rows.states[:, system.layout.phase] - system.operating_point.phase
        lost = np.abs(gap).max(axis=1) > _OVERFLOW * max(self.size, 1)
        if not _is_stable(system):
            lost |= np.abs(output - system.wanted_output) > _RUNAWAY * self.size
        if system.cut_out >= 0:
            lost |= rows.states[:, system.cut_out] != 0
        return lost
