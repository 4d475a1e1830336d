"""Ways to rest from one start, side by side."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from simlab.control.errors import InputTooWeak, NotConverged, Uncontrollable
from simlab.control.wording import count_modes, spell
from simlab.controllers.design import BADLY_SCALED, CONTROLLERS
from simlab.controllers.loop import Controlled
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Count, Number, Parameter
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.studies.feedback import methods
from simlab.studies.feedback.linearised import Linearised
from simlab.studies.feedback.methods import Run
from simlab.studies.feedback.needs import has_linear_plant, require_plant
from simlab.studies.study import Study

C = TypeVar("C", bound=Controlled)

_PLANS = {"time": tr("Least time"), "energy": tr("Least energy")}
_LABELS = _PLANS | CONTROLLERS
_HUES: dict[str, Hue] = {
    **{"time": "orange", "energy": "green", "lqr": "blue", "poles": "pink"},
    **{"gain": "violet", "pid": "yellow", "python": "red"},
}
_WHOLE = tr("whole state")
_AT_REST = 1e-6  # a smaller start is too near the integrator's tolerance to be told from rest
_USUAL_STATES = 8


def _state_option(most: int) -> Count:
    return Count(1, "", (1, most), label=tr("State to plot"), help=tr("Its place in the state"))


class Compare(Study[C]):
    name = "compare"
    title = tr("Compare controllers")
    help = tr(
        "Least time, least energy, LQR, placed poles and your own controllers from one start: "
        "time, energy, peak force"
    )

    duration = Number(
        0,
        "s",
        (0, 1e3),
        span=(0, 20),
        landmarks={"auto": 0},
        help=tr("The time allowed for least energy; 0 is twice the least time"),
    )
    settled = Number(
        0.02,
        "",
        (1e-4, 0.5),
        log=True,
        label=tr("Settled within"),
        help=tr(
            "Feedback has arrived once the weighted states stay below this share of their start"
        ),
    )
    state = _state_option(_USUAL_STATES)

    applies_to = staticmethod(has_linear_plant)

    @classmethod
    def options_for(cls, system: C) -> dict[str, Parameter[int]]:
        return {"state": _state_option(max(len(system.variables), _USUAL_STATES))}

    def run(self, system: C) -> Iterator[Report]:
        require_plant(system)
        linear = Linearised(system)
        if np.abs(methods.start_of(linear)).max() < _AT_REST:
            raise SimlabError(
                tr("the start is already at rest. Choose another start to compare from.")
            )
        runs: dict[str, Run] = {}
        refusals: dict[str, str] = {}
        for method in (*_controllers(system), *_PLANS):
            try:
                if method == "time":
                    runs[method] = methods.least_time(linear)
                elif method == "energy":
                    usual = 2 * runs["time"].time if "time" in runs else methods.USUAL_TIME
                    runs[method] = methods.least_energy(linear, self.duration or usual)
                else:
                    chosen = Linearised(system.replace({system.own("controller"): method}))
                    runs[method] = methods.feedback(chosen, self.settled, self._output(linear))
            except SimlabError as error:
                refusals[method] = _in_our_terms(error, self.limit_name(system))
            except ValueError:  # numpy and scipy refuse what has overflowed
                refusals[method] = BADLY_SCALED
            yield self._report(system, runs, refusals)

    # What a model may put in its own words.

    def plant_note(self, system: C) -> str:
        return tr("All run on the linearised model.")

    def limit_name(self, system: C) -> str:
        return tr("the input's limit")

    def outcome(self, system: C, run: Run) -> str:
        return run.outcome

    # The report.

    def _output(self, linear: Linearised) -> list[int]:
        """The states that feedback is timed by: those with a weight, unless they start at rest."""
        start, (Q, _) = methods.start_of(linear), linear.request.costs(len(linear.input_variables))
        weighted = np.flatnonzero(Q.diagonal())
        is_away = np.linalg.norm(start[weighted]) > self.settled * np.linalg.norm(start)
        return weighted.tolist() if is_away else list(range(len(start)))

    def _report(self, system: C, runs: dict[str, Run], refusals: dict[str, str]) -> Report:
        output = [system.variables[it].label for it in self._output(Linearised(system))]
        settling = _WHOLE if len(output) == len(system.variables) else joined(output, ", ")
        order, rows = (*_PLANS, *_controllers(system)), []
        for method in order:
            if run := runs.get(method):
                timed, outcome = _WHOLE if method in _PLANS else settling, self.outcome(system, run)
                rows.append((_LABELS[method], run.time, run.energy, run.peak, outcome, timed))
            else:
                outcome = tr("not possible") if method in refusals else tr("working…")
                rows.append((_LABELS[method], math.nan, math.nan, math.nan, outcome, ""))
        refused = (joined([_LABELS[it], refusals[it]], ": ") for it in order if it in refusals)
        return Report(
            self.title,
            self._charts(system, {it: runs[it] for it in order if it in runs}) if runs else (),
            Table(_header(system), tuple(rows)),
            tuple(filter(None, (*self._notes(system), *refused))),
            (len(runs) + len(refusals)) / len(order),
        )

    def _notes(self, system: C) -> Iterator[str]:
        measures = tr(
            "Energy is ∫|u|² dt. The two plans arrive exactly; feedback never does, so its time "
            "is that for the states under “timed by” to stay within {share:.3g}% of their size at "
            "the start.",
            share=100 * self.settled,
        )
        yield joined([self.plant_note(system), measures])
        yield system.caveat
        if system.period or system.sensor_names != system.linear.states:
            yield tr("Feedback has the loop's sensors, sampling and delay. The plans have none.")
        if any(np.any(system.setting(it)) for it in ("reference", "noise", "disturbance")):
            yield tr("The reference, the noise and the disturbance are left out.")
        if system.equilibrium.inputs.any():
            yield tr("Energy and peak count u from its value at the equilibrium.")
        if not np.allclose(*methods.room_of(Linearised(system)).T):
            yield tr("Least time keeps each input within the nearer of its limits, both ways.")
        if self.state > len(system.variables):
            yield tr("There is no state {number}, so the last is plotted.", number=self.state)

    def _charts(self, system: C, runs: dict[str, Run]) -> tuple[Chart, ...]:
        arrivals = [it.time for it in runs.values() if math.isfinite(it.time)]
        end = 1.15 * max(arrivals, default=0) or max(it.t[-1] for it in runs.values())

        def chart(title: str, axis: Axis, column: Callable[[Run], Array]) -> Chart:
            series = (
                Series(_LABELS[method], it.t[it.t <= end], column(it)[it.t <= end], _HUES[method])
                for method, it in runs.items()
            )
            return Chart(title, Axis(tr("Time"), "s", (0, end)), axis, tuple(series))

        index, (phase, inputs) = min(self.state, len(system.variables)) - 1, system.equilibrium
        shown, force = system.variables[index], system.input_variables[0]
        return (
            chart(tr("State"), Axis(shown.label, shown.unit), lambda it: (it.x + phase)[:, index]),
            chart(tr("Input"), Axis(force.label, force.unit), lambda it: (it.u + inputs)[:, 0]),
        )


def _controllers(system: Controlled) -> list[str]:
    """Two that design themselves, and those that the user has set up."""
    is_set_up = {
        "gain": np.any(system.setting("gain")),
        "pid": any(map(system.setting, ("kp", "ki", "kd"))),
        "python": system.setting("controller") == "python",
    }
    return ["lqr", "poles", *(name for name, it in is_set_up.items() if it)]


def _header(system: Controlled) -> tuple[str, ...]:
    unit, *others = {it.unit for it in system.input_variables}
    unit = "" if others else unit
    squared = f"{unit}²·s" if unit.isalpha() else f"({unit})²·s"
    return (
        tr("method"),
        heading(tr("time"), "s"),
        heading(tr("energy"), squared if unit else ""),
        heading(tr("peak force") if unit in ("N", "") else tr("peak input"), unit),
        tr("outcome"),
        tr("timed by"),
    )


def _in_our_terms(error: SimlabError, limit: str) -> str:
    """`control` names its own arguments, and its goal x1 would read as the first state."""
    if isinstance(error, Uncontrollable) and error.about in ("x0", "x1"):
        return tr_count(
            "the start cannot be brought to rest: the input cannot move the mode at {modes}. "
            "Change B, or start in the controllable subspace.",
            "the start cannot be brought to rest: the input cannot move the modes at {modes}. "
            "Change B, or start in the controllable subspace.",
            count_modes(error.modes),
            modes=spell(error.modes),
        )
    if isinstance(error, InputTooWeak):
        return tr_count(
            "the start cannot be brought to rest: from so far out the input cannot hold back the "
            "mode at {modes}. Raise {limit} or start nearer.",
            "the start cannot be brought to rest: from so far out the input cannot hold back the "
            "modes at {modes}. Raise {limit} or start nearer.",
            count_modes(error.modes),
            modes=spell(error.modes),
            limit=limit,
        )
    if isinstance(error, NotConverged):
        return tr("shooting did not converge. {cause} Start nearer.", cause=error.cause)
    return error.message
