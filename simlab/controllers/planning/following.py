"""The feedback that follows a plan: LQR along its path, and then at its goal."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from simlab import control
from simlab.control.sampling import held
from simlab.controllers.checks import OTHER_SYSTEM
from simlab.controllers.loop import Controlled
from simlab.controllers.planning.plan import Plan
from simlab.controllers.schedule import cost_before
from simlab.controllers.trajectory import PLAN, Trajectory
from simlab.core.mechanics.dynamics import run_callback
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Values

RESERVE = 0.2  # the share of each input that a plan which is to be played leaves to the feedback

_FEWEST_CELLS = 100  # longer cells than this many would have are divided
_NUDGE = 1e-6  # of a central difference
_LONG = 100.0  # s: a horizon that stands in for an endless one

Rates = Callable[[float, Array, Array], Array]  # of the phase, from t, the phase and the inputs


def following(system: System, plan: Plan) -> Values:
    """The changes that follow the plan from now on. The costs are the system's own Q and R."""
    shape = len(system.variables), len(system.input_variables)
    if not isinstance(system, Controlled) or shape != (plan.phases.shape[1], plan.inputs.shape[1]):
        raise SimlabError(OTHER_SYSTEM)
    if system.linear.state_reading is None:
        raise SimlabError(system.needs_whole_state, system.own("sensors"))
    try:
        with np.errstate(all="ignore"):
            trajectory = _course(system, plan)
        if np.isfinite(trajectory.gains).all():
            return {system.own("controller"): PLAN, system.own(PLAN): trajectory.rows}
    except ValueError:  # numpy and scipy refuse what has overflowed
        pass
    raise SimlabError(tr("no feedback can follow this plan. Choose milder weights, or a new goal."))


def _course(system: Controlled, plan: Plan) -> Trajectory:
    rates = _open_rates(system)
    times, phases, inputs = _divided(rates, plan)
    inputs = np.vstack([inputs, _holding(rates, plan.time, phases[-1], system.idle_inputs)])
    (Q, R), period = system.request.costs(inputs.shape[1]), system.period

    def gain(A: Array, B: Array, P: Array) -> Array:
        if not period:
            return np.linalg.inv(R) @ B.T @ P
        A, B = held(A, B, period)
        return np.linalg.inv(period * R + B.T @ P @ B) @ B.T @ P @ A

    A, B = _slopes(rates, plan.time, phases[-1], inputs[-1])
    P = _endless_cost(A, B, Q, R, period)
    gains, bulges = [gain(A, B, P)], np.zeros_like(phases)
    for k in reversed(range(len(times) - 1)):
        (t, end), (x, after), u = times[k : k + 2], phases[k : k + 2], inputs[k]
        bulges[k] = (end - t) / 8 * (rates(t, x, u) - rates(end, after, u))
        A, B = _slopes(rates, (t + end) / 2, (x + after) / 2 + bulges[k], u)
        P = cost_before(A, B, Q, R, end - t, P)
        gains.append(gain(A, _slopes(rates, t, x, u)[1], P))
    return Trajectory(times, phases, bulges, inputs, np.array(gains[::-1]))


def _open_rates(system: Controlled) -> Rates:
    forced = system.forced
    plant, first, state = forced.dynamics, forced.first_input, np.zeros(forced.state_size)
    constants = plant.constants.copy()

    def rates(t: float, phase: Array, inputs: Array) -> Array:
        state[: len(phase)], constants[first : first + len(inputs)] = phase, inputs
        out = np.zeros(plant.moving)
        run_callback(plant.rates.address, t, state, constants, out)
        return out[: len(phase)]

    return rates


def _slopes(rates: Rates, t: float, phase: Array, inputs: Array) -> tuple[Array, Array]:
    """A and B anywhere. A system's exact slopes hold only at rest."""
    point, size = np.concatenate([phase, inputs]), len(phase)
    steps = _NUDGE * (1 + np.abs(point))
    above, below = (
        np.array([rates(t, it[:size], it[size:]) for it in point + np.diag(side * steps)])
        for side in (1, -1)
    )
    slopes = (above - below).T / (2 * steps)
    return slopes[:, :size], slopes[:, size:]


def _divided(rates: Rates, plan: Plan) -> tuple[Array, Array, Array]:
    """The plan's times, phases and inputs, on cells that are short and never empty."""
    times, phases, inputs = [], [], []
    for (start, end), x, u in zip(pairwise(plan.times), plan.phases, plan.inputs, strict=False):
        count = math.ceil(_FEWEST_CELLS * (end - start) / plan.time - 1e-9) if end > start else 0
        for t, later in pairwise(np.linspace(start, end, count + 1)):
            times.append(t)
            phases.append(x)
            inputs.append(u)
            x = _stepped(rates, t, x, u, later - t) if count > 1 else x
    whole = np.reshape(inputs, (-1, plan.inputs.shape[1]))
    return np.array([*times, plan.time]), np.array([*phases, plan.phases[-1]]), whole


def _stepped(rates: Rates, t: float, x: Array, u: Array, span: float) -> Array:
    from scipy.integrate import odeint

    return odeint(rates, x, [t, t + span], (u,), tfirst=True, rtol=1e-9, atol=1e-9)[-1]


def _holding(rates: Rates, t: float, goal: Array, inputs: Array) -> Array:
    """The inputs that keep it at rest there, or as nearly as any can."""
    for _ in range(5):
        B = _slopes(rates, t, goal, inputs)[1]
        inputs = inputs - np.linalg.lstsq(B, rates(t, goal, inputs), rcond=None)[0]
    return inputs


def _endless_cost(A: Array, B: Array, Q: Array, R: Array, period: float) -> Array:
    try:
        if period:
            return control.dlqr(*held(A, B, period), period * Q, period * R).P
        return control.lqr(A, B, Q, R).P
    except SimlabError:  # a mode cannot be moved at this goal, but the others can still be held
        growth = np.linalg.eigvals(A).real.max()
        return cost_before(A, B, Q, R, _LONG / max(1.0, 20 * growth), Q)
