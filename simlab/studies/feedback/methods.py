"""Ways from the start to rest on the linear plant: two plans, and any feedback."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simlab import control
from simlab.control.flow import driven
from simlab.control.horizon import separate
from simlab.core.engine.cancelling import checkpoint
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count
from simlab.studies.feedback.linearised import Linearised
from simlab.studies.feedback.needs import has_poles

USUAL_TIME = 5.0  # s, where there is no least time or pole to go by

_SAMPLES = 2000
_FADED = 12.0  # e-foldings of the slowest pole, after which no more energy is spent
_LONGEST = 1e4  # s
_PATIENCE = 2_000_000  # steps
_RUNAWAY = 100.0  # times the size of the start


@dataclass(frozen=True, eq=False)
class Run:
    """x and u are distances from the equilibrium."""

    t: Array
    x: Array
    u: Array
    time: float
    energy: float
    peak: float
    outcome: str


def start_of(system: Linearised) -> Array:
    return system.start_phase - system.equilibrium.phase


def room_of(system: Linearised) -> Array:
    """How far each input may go below its value at the equilibrium, and above it."""
    limits = np.array([it.limits for it in system.input_variables])
    return (limits - system.equilibrium.inputs[:, np.newaxis]) * (-1, 1)


def _reaches_limit(system: Linearised, u: Array) -> Array:
    below, above = room_of(system).T * (1 - 1e-9)
    return ((u <= -below) | (u >= above)).any(axis=1)


@np.errstate(all="ignore")
def least_time(system: Linearised) -> Run:
    if (bounds := room_of(system).min(axis=1)).min() <= 0:
        raise SimlabError(tr("an input is at its limit at the equilibrium. Widen its range."))
    plan = control.min_time(system.linear.A, system.linear.B, start_of(system), bounds)
    # Each switch is sampled from both sides, so that it is drawn as a step.
    t = np.unique([*np.linspace(0, plan.time, _SAMPLES), *plan.edges, *plan.edges * (1 - 1e-9)])
    count = len(plan.switches)
    outcome = tr_count("at rest after {count} switch", "at rest after {count} switches", count)
    x = _steered(system, t, plan.u)
    return Run(t, x, plan.u(t), plan.time, plan.energy, plan.peak, outcome)


@np.errstate(all="ignore")
def least_energy(system: Linearised, duration: float) -> Run:
    start, t = start_of(system), np.linspace(0, duration, _SAMPLES)
    plan = control.hum(system.linear.A, system.linear.B, start, 0 * start, duration)
    u = plan.u(t)
    is_over = _reaches_limit(system, u).any()
    outcome = tr("at rest, but over the limit") if is_over else tr("at rest")
    return Run(t, _steered(system, t, plan.u), u, duration, plan.energy, plan.peak, outcome)


def _steered(system: Linearised, t: Array, u: Callable[[Array], Array]) -> Array:
    """The states under an input that ends at rest.

    Growing modes are followed back from the end: forward, they would magnify every error.
    """
    steps, inputs, start = np.diff(t), u((t[:-1] + t[1:]) / 2), start_of(system)
    states = np.zeros((len(t), len(start)))
    for block, sense in zip(separate(system.linear.A, math.e / t[-1]), (1, -1), strict=True):
        if not (size := len(block.A)):
            continue
        drive = sense * block.rows @ system.linear.B
        flows = driven(sense * block.A, drive, np.eye(size), steps.max())(steps)
        path = [block.rows @ start if sense > 0 else np.zeros(size)]
        for flow, held in zip(flows[::sense], inputs[::sense], strict=True):
            path.append(flow @ np.concatenate([path[-1], held]))
        states += np.array(path[::sense]) @ block.columns.T
    return states


def feedback(system: Linearised, settled: float, output: list[int]) -> Run:
    """The bounded loop, until it has come to rest or run away."""
    if system.design.refusal:
        raise SimlabError(system.design.refusal)
    near = settled * np.linalg.norm(start_of(system)[output])
    rows, cause = _followed(system, float(near) / 100)
    t, (x, u) = rows.t, _distances(system, rows)
    sizes, peak = np.linalg.norm(x[:, output], axis=1), float(np.abs(u).max())
    last = np.flatnonzero(sizes > near)[-1]
    if cause or last >= 0.9 * len(t):
        outcome = tr("ran away: {cause}", cause=cause) if cause else tr("does not settle")
        shown = np.maximum.accumulate(np.linalg.norm(x, axis=1)) < 10 * np.linalg.norm(x[0])
        return Run(t[shown], x[shown], u[shown], math.nan, math.nan, peak, outcome)
    arrival = float(np.interp(near, sizes[[last + 1, last]], t[[last + 1, last]]))
    is_limited = _reaches_limit(system, u).any()
    outcome = tr("settles, at the limit for a while") if is_limited else tr("settles")
    return Run(t, x, u, arrival, float(rows.states[-1, system.layout.spent]), peak, outcome)


def _distances(system: Linearised, rows: Rows) -> tuple[Array, Array]:
    phase, inputs = system.equilibrium
    return rows.states[:, system.layout.phase] - phase, system.input_values(rows) - inputs


def _followed(system: Linearised, rest: float) -> tuple[Rows, str]:
    """Until the state stays within `rest`. If it runs away instead, also why."""
    motion, is_known = Motion(Experiment(system)), has_poles(system)
    slowest = abs(max(it.real for it in system.design.poles)) if is_known else 0.0
    span = min(_FADED / slowest, _LONGEST) if slowest > 1e-9 else 10 * USUAL_TIME
    is_stable, edge = is_known and system.design.stabilises, np.abs(start_of(system)).max()
    parts: list[Rows] = []

    def so_far() -> Rows:
        return Rows(np.concatenate([it.t for it in parts]), np.vstack([it.states for it in parts]))

    for lap in range(20 if is_stable else 1):  # the limit can slow it down a great deal
        times = span * (lap + np.linspace(0, 1, _SAMPLES, endpoint=False) ** (1 if lap else 2))
        while len(times):
            for segment in motion.sample(times[:100], time.perf_counter() + 0.05):
                parts.append(segment.rows)
                times, (x, u) = times[len(segment.rows.t) :], _distances(system, segment.rows)
                is_far = np.abs(x).max(axis=1) > _RUNAWAY * edge
                if is_far.any() and not is_stable:
                    return so_far(), tr("the closed loop is not stable")
                if (is_far & _reaches_limit(system, u)).any():
                    return so_far(), tr("the force was at its limit")
            if motion.failure or motion.flow.steps > _PATIENCE:
                raise SimlabError(motion.failure or system.diagnose(0.0, motion.state))
            checkpoint()
        if np.linalg.norm(x, axis=1).max() < rest:
            break
    return so_far(), ""
