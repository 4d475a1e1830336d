"""Four ways to rest from one start, side by side."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum

import numpy as np

from simlab import control
from simlab.control.errors import InputTooWeak, NotConverged, Uncontrollable
from simlab.control.flow import driven
from simlab.control.horizon import separate
from simlab.control.wording import count_modes, spell
from simlab.controllers.design import BADLY_SCALED
from simlab.core.engine.cancelling import checkpoint
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Count, Number
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.models.balance.causes import REASONS
from simlab.models.balance.description import AT_REST
from simlab.models.balance.parameters import MOST_STATES
from simlab.models.balance.system import Balance
from simlab.studies.study import Study


class Way(Enum):
    LEAST_TIME = tr("Least time")
    LEAST_ENERGY = tr("Least energy")
    LQR = tr("LQR")
    POLES = tr("Placed poles")


_HUES: dict[Way, Hue] = dict(zip(Way, ("orange", "green", "blue", "pink"), strict=True))
_WHOLE = tr("whole state")
_SAMPLES = 2000
_USUAL_TIME = 5.0  # s, for least energy where there is no least time to go by
_FADED = 12.0  # e-foldings of the slowest pole, after which no more energy is spent
_LONGEST = 1e4  # s
_PATIENCE = 2_000_000  # steps


@dataclass(frozen=True, eq=False)
class _Run:
    t: Array
    x: Array
    u: Array
    time: float
    energy: float
    peak: float
    outcome: str


class Compare(Study[Balance]):
    name = "compare"
    title = tr("Compare controllers")
    help = tr(
        "Least time, least energy, LQR and placed poles from one start: time, energy, peak force"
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
    state = Count(
        1, "", (1, MOST_STATES), label=tr("State to plot"), help=tr("Its place in the state")
    )

    def run(self, system: Balance) -> Iterator[Report]:
        linear = system.replace(system.as_linear_plant()).replace({"ghost": False})
        if max(map(abs, linear.x0)) < AT_REST:
            raise SimlabError(
                tr("the start is already at rest. Choose another start to compare from.")
            )
        runs: dict[Way, _Run] = {}
        refusals: dict[Way, str] = {}
        for way in (Way.LQR, Way.POLES, Way.LEAST_TIME, Way.LEAST_ENERGY):
            try:
                if way is Way.LEAST_TIME:
                    runs[way] = _least_time(linear)
                elif way is Way.LEAST_ENERGY:
                    fastest = runs.get(Way.LEAST_TIME)
                    usual = 2 * fastest.time if fastest else _USUAL_TIME
                    runs[way] = _least_energy(linear, self.duration or usual)
                else:
                    chosen = linear.replace({"controller": "lqr" if way is Way.LQR else "poles"})
                    runs[way] = _feedback(chosen, self.settled, self._output(system))
            except SimlabError as error:
                refusals[way] = _in_our_terms(error, system)
            except ValueError:  # numpy and scipy refuse what has overflowed
                refusals[way] = BADLY_SCALED
            yield self._report(system, runs, refusals)

    def _output(self, system: Balance) -> list[int]:
        """The states that feedback is timed by: those with a weight, unless they start at rest."""
        start, weighted = system.errors(system.start_phase), np.flatnonzero(system.request.weights)
        is_away = np.linalg.norm(start[weighted]) > self.settled * np.linalg.norm(start)
        return weighted.tolist() if is_away else list(range(system.size))

    def _report(self, system: Balance, runs: dict[Way, _Run], refusals: dict[Way, str]) -> Report:
        output = [system.variables[it].label for it in self._output(system)]
        settling = _WHOLE if len(output) == system.size else joined(output, ", ")
        rows = []
        for way in Way:
            if run := runs.get(way):
                outcome = run.outcome
                if system.on_cart and np.abs(run.x[:, 0] + system.goal).max() > system.edge:
                    outcome = joined([outcome, tr("leaves the track")], "; ")
                timed = settling if way in (Way.LQR, Way.POLES) else _WHOLE
                rows.append((way.value, run.time, run.energy, run.peak, outcome, timed))
            else:
                outcome = tr("not possible") if way in refusals else tr("working…")
                rows.append((way.value, math.nan, math.nan, math.nan, outcome, ""))
        header = (
            tr("method"),
            heading(tr("time"), "s"),
            heading(tr("energy"), "N²·s" if system.on_cart else ""),
            heading(tr("peak force"), "N" if system.on_cart else ""),
            tr("outcome"),
            tr("timed by"),
        )
        plant = (
            tr("All four run on the linearised cart.")
            if system.on_cart
            else tr("All four run on the same plant.")
        )
        measures = tr(
            "Energy is ∫|u|² dt. The two plans arrive exactly; feedback never does, so its time "
            "is that for the states under “timed by” to stay within {share:.3g}% of their size at "
            "the start.",
            share=100 * self.settled,
        )
        notes = [joined([plant, measures])]
        notes += [joined([way.value, refusals[way]], ": ") for way in Way if way in refusals]
        if self.state > system.size:
            notes.append(
                tr("There is no state {number}, so the last is plotted.", number=self.state)
            )
        ordered = {way: runs[way] for way in Way if way in runs}
        return Report(
            self.title,
            self._charts(system, ordered) if runs else (),
            Table(header, tuple(rows)),
            tuple(notes),
            (len(runs) + len(refusals)) / len(_HUES),
        )

    def _charts(self, system: Balance, runs: dict[Way, _Run]) -> tuple[Chart, ...]:
        arrivals = [it.time for it in runs.values() if math.isfinite(it.time)]
        end = 1.15 * max(arrivals, default=0) or max(it.t[-1] for it in runs.values())

        def chart(title: str, axis: Axis, column: Callable[[_Run], Array]) -> Chart:
            series = (
                Series(way.value, it.t[it.t <= end], column(it)[it.t <= end], _HUES[way])
                for way, it in runs.items()
            )
            return Chart(title, Axis(tr("Time"), "s", (0, end)), axis, tuple(series))

        index = min(self.state, system.size) - 1
        shown, force = system.variables[index], system.input_variables[0]
        offset = system.goal if index == 0 else 0
        return (
            chart(tr("State"), Axis(shown.label, shown.unit), lambda it: it.x[:, index] + offset),
            chart(tr("Input"), Axis(force.label, force.unit), lambda it: it.u[:, 0]),
        )


def _in_our_terms(error: SimlabError, system: Balance) -> str:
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
            limit="max_force" if system.on_cart else "u_max",
        )
    if isinstance(error, NotConverged):
        return tr("shooting did not converge. {cause} Start nearer.", cause=error.cause)
    return error.message


@np.errstate(all="ignore")
def _least_time(system: Balance) -> _Run:
    plan = control.min_time(system.linear.A, system.linear.B, system.x0, system.limit)
    # Each switch is sampled from both sides, so that it is drawn as a step.
    t = np.unique([*np.linspace(0, plan.time, _SAMPLES), *plan.edges, *plan.edges * (1 - 1e-9)])
    count = len(plan.switches)
    outcome = tr_count("at rest after {count} switch", "at rest after {count} switches", count)
    return _Run(
        t, _steered(system, t, plan.u), plan.u(t), plan.time, plan.energy, plan.peak, outcome
    )


@np.errstate(all="ignore")
def _least_energy(system: Balance, duration: float) -> _Run:
    plan = control.hum(system.linear.A, system.linear.B, system.x0, [0] * system.size, duration)
    t = np.linspace(0, duration, _SAMPLES)
    outcome = tr("at rest, but over the limit") if plan.peak > system.limit else tr("at rest")
    return _Run(
        t, _steered(system, t, plan.u), plan.u(t), duration, plan.energy, plan.peak, outcome
    )


def _steered(system: Balance, t: Array, u: Callable[[Array], Array]) -> Array:
    """The states under an input that ends at rest.

    Growing modes are followed back from the end: forward, they would magnify every error.
    """
    steps, inputs = np.diff(t), u((t[:-1] + t[1:]) / 2)
    states = np.zeros((len(t), system.size))
    for block, sense in zip(separate(system.linear.A, math.e / t[-1]), (1, -1), strict=True):
        if not (size := len(block.A)):
            continue
        drive = sense * block.rows @ system.linear.B
        flows = driven(sense * block.A, drive, np.eye(size), steps.max())(steps)
        path = [block.rows @ system.x0 if sense > 0 else np.zeros(size)]
        for flow, held in zip(flows[::sense], inputs[::sense], strict=True):
            path.append(flow @ np.concatenate([path[-1], held]))
        states += np.array(path[::sense]) @ block.columns.T
    return states


def _feedback(system: Balance, settled: float, output: list[int]) -> _Run:
    """The bounded loop, until it has come to rest or run away."""
    design, motion = system.design, Motion(Experiment(system))
    if design.refusal:
        raise SimlabError(design.refusal)
    slowest = abs(max(it.real for it in design.poles))
    span = min(_FADED / slowest, _LONGEST) if slowest else 10 * _USUAL_TIME
    near = settled * np.linalg.norm(np.take(system.x0, output))
    parts: list[Rows] = []
    for lap in range(20 if design.stabilises else 1):  # the limit can slow it down a great deal
        times = span * (lap + np.linspace(0, 1, _SAMPLES, endpoint=False) ** (1 if lap else 2))
        while len(times) and not motion.marks:
            for segment in motion.sample(times[:100], time.perf_counter() + 0.05):
                parts.append(segment.rows)
                times = times[len(segment.rows.t) :]
            if motion.failure or motion.flow.steps > _PATIENCE:
                raise SimlabError(motion.failure or system.diagnose(0.0, system.start()))
            checkpoint()
        if (
            motion.marks
            or np.linalg.norm(parts[-1].states[:, system.layout.phase], axis=1).max() < near / 100
        ):
            break
    t, states = np.concatenate([it.t for it in parts]), np.vstack([it.states for it in parts])
    x, u = states[:, system.layout.phase], system.input_values(Rows(t, states))
    sizes, peak = np.linalg.norm(x[:, output], axis=1), float(np.abs(u).max())
    last = np.flatnonzero(sizes > near)[-1]
    if motion.marks or last >= 0.9 * len(t):
        outcome = tr("does not settle")
        if motion.marks:  # a linear plant has no other event
            outcome = tr("ran away: {cause}", cause=REASONS[motion.state[system.layout.fault]])
        shown = np.maximum.accumulate(np.linalg.norm(x, axis=1)) < 10 * np.linalg.norm(x[0])
        return _Run(t[shown], x[shown], u[shown], math.nan, math.nan, peak, outcome)
    arrival = float(np.interp(near, sizes[[last + 1, last]], t[[last + 1, last]]))
    outcome = tr("settles, at the limit for a while") if peak >= system.limit else tr("settles")
    return _Run(t, x, u, arrival, float(states[-1, system.layout.effort]), peak, outcome)
