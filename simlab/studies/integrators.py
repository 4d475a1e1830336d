"""The integrators side by side: how well each keeps the energy, and what that costs."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from simlab.core.engine.cancelling import progress
from simlab.core.engine.external import check_built_in
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Number
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.studies.study import Study

_HUES: dict[str, Hue] = {"RK45": "orange", "DOP853": "blue", "Taylor": "green"}
_LADDER = (1e-4, 1e-6, 1e-8, 1e-10, 1e-12)
_SAMPLES = 400
_EARLY = 8  # samples left off the chart: their drift is rounding, decades below the rest
_TIMED = 0.03  # s: short runs are repeated for this long, as some clocks tick every 16 ms


@dataclass(frozen=True)
class _Trial:
    drift: Array  # the largest so far, at each sample
    steps: int
    seconds: float
    was_stiff: bool


def _trial(system: System, method: str, tolerance: float, times: Array) -> _Trial:
    def started() -> Motion:
        return Motion.alone(
            system, state, adapt=lambda it: replace(it, method=method, tolerance=tolerance)
        )

    state = system.start()
    started().states(times[:1])  # any compiling is not part of the cost
    spent, repeats = 0.0, 0
    while spent < _TIMED:
        motion, began = started(), time.thread_time()
        states = motion.states(times)
        spent, repeats = spent + time.thread_time() - began, repeats + 1
    drift = np.abs(system.signals[system.own_signal("drift")].compute(Rows(times, states)))
    return _Trial(
        np.maximum.accumulate(drift),
        motion.flow.steps,
        spent / repeats,
        motion.flow.integrator.was_stiff,
    )


class Integrators(Study[System]):
    name = "integrators"
    title = tr("Integrators")
    help = tr("RK45 against DOP853 and Taylor series: energy drift and cost at one tolerance")

    tolerance = Number(1e-8, "", (1e-15, 1e-2), log=True, help=tr("Error allowed in one step"))
    duration = Number(20, "s", (0.01, 1e4), span=(1, 1000), log=True, help=tr("Length of each run"))

    @staticmethod
    def applies_to(system: System) -> bool:
        return system.has_energy

    def run(self, system: System) -> Iterator[Report]:
        check_built_in(system)
        system = system.without()
        has_series = system.dynamics(system.start()).series
        methods = [it for it in _HUES if has_series or it != "Taylor"]
        times = np.linspace(0, self.duration, _SAMPLES + 1)[1:]
        tolerances = dict.fromkeys((self.tolerance, *_LADDER))
        trials: dict[str, dict[float, _Trial]] = {method: {} for method in methods}
        count = len(tolerances) * len(methods)
        for row, tolerance in enumerate(tolerances):
            for index, method in enumerate(methods, row * len(methods)):
                with suppress(SimlabError):  # that a method fails is a result too
                    trials[method][tolerance] = _trial(system, method, tolerance, times)
                progress((index + 1) / (count + 1))
            if not any(trials.values()):
                raise SimlabError(
                    tr("every method fails: {cause}", cause=system.diagnose(0.0, system.start()))
                )
            yield self._report(times, trials, (row + 1) / len(tolerances))

    def _report(self, times: Array, trials: dict[str, dict[float, _Trial]], done: float) -> Report:
        drifts, costs = [], []
        rows: list[tuple[str, float, float, float]] = []
        notes = [tr("Drift is the energy that heat and work do not account for.")]
        for method, ladder in trials.items():
            hue, rungs = _HUES[method], [ladder[it] for it in sorted(ladder)]
            cost = np.array([1e3 * it.seconds for it in rungs])
            costs.append(Series(method, cost, _logged([it.drift[-1] for it in rungs]), hue))
            if trial := ladder.get(self.tolerance):
                drift, milliseconds = _logged(trial.drift), 1e3 * trial.seconds
                drifts.append(Series(method, times[_EARLY:], drift[_EARLY:], hue))
                costs.append(Series("", np.array([milliseconds]), drift[-1:], hue, "marks"))
                rows.append((method, float(trial.drift[-1]), trial.steps, milliseconds))
            else:
                rows.append((method, math.nan, math.nan, math.nan))
                notes.append(
                    tr("{method} cannot follow this motion at this tolerance.", method=method)
                )
        if any(it.was_stiff for ladder in trials.values() for it in ladder.values()):
            notes.append(
                tr("The motion is stiff, so the implicit method took over for part of it.")
            )
        if not any(it.drift[-1] for ladder in trials.values() for it in ladder.values()):
            notes.append(tr("There is no drift at all to plot."))
        drift_axis = Axis(tr("Largest energy drift"), "J", log=True)
        cost_axis = Axis(tr("Processor time"), "ms", log=True)
        return Report(
            self.title,
            (
                Chart(
                    tr("Drift at this tolerance"), Axis(tr("Time"), "s"), drift_axis, tuple(drifts)
                ),
                Chart(
                    tr("Cost, for tolerances 1e−4 to 1e−12"), cost_axis, drift_axis, tuple(costs)
                ),
            ),
            Table(
                (tr("method"), heading(tr("drift"), "J"), tr("steps"), heading(tr("time"), "ms")),
                tuple(rows),
            ),
            tuple(notes),
            done,
        )


def _logged(values: Array | list[float]) -> Array:
    """Zero has no place on a log axis."""
    return np.where(np.equal(values, 0), np.nan, values)
