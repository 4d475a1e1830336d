"""A chain of unit masses and lengths, for Simlab and for each peer in the best form found for it.

A solver is made for a number of links and a tolerance, which may compile and is not timed. It then
takes a start θ₁, ω₁, θ₂, ω₂, … and evenly spaced times from 0, and returns a row for each time.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import heyoka
import mujoco
import numpy as np
import sympy
from scipy.integrate import ode, solve_ivp

import simlab
from simlab.core.values.arrays import Array

Solver = Callable[[Array, Array], Array]

G = 9.81


def energy(states: Array) -> Array:
    """In units of g·n(n + 1)/2, the depth of the potential."""
    theta, omega, n = states[:, ::2], states[:, 1::2], states.shape[1] // 2
    speed = np.abs(np.cumsum(omega * np.exp(1j * theta), axis=1))
    return (speed**2 / 2 - G * np.cos(theta).cumsum(axis=1)).sum(axis=1) / (G * n * (n + 1) / 2)


def tension_rates(state: Sequence[Any], maths: Any, let: Callable = lambda it: it) -> list[Any]:
    """The rates in O(n) terms, by way of the rods' tensions. `let` may name a shared term."""
    theta, omega = state[::2], state[1::2]
    bends = [theta[0], *(b - a for a, b in pairwise(theta))]
    sin, cos = ([let(function(it)) for it in bends] for function in (maths.sin, maths.cos))
    tensions, ratios, pivot = [let(omega[0] ** 2 + G * cos[0])], [], 1.0
    for rate, coupling in zip(omega[1:], cos[1:], strict=True):
        ratios.append(let(coupling / pivot))
        pivot = let(2.0 - coupling * ratios[-1])
        tensions.append(let((rate**2 + coupling * tensions[-1]) / pivot))
    for i in reversed(range(len(ratios))):
        tensions[i] = let(tensions[i] + ratios[i] * tensions[i + 1])
    from_above = [-pull * it for pull, it in zip([G, *tensions], sin, strict=False)]
    from_below = [*(pull * it for pull, it in zip(tensions[1:], sin[1:], strict=True)), 0.0]
    return [it for w, a, b in zip(omega, from_above, from_below, strict=True) for it in (w, a + b)]


def simlab_solver(n: int, tol: float, method: str | None = None) -> Solver:
    """The public call, with all its checking of arguments."""
    pendulum = simlab.Pendulum(order=n)

    def solve(start: Array, times: Array) -> Array:
        run = pendulum.pendulum_solver(start, 0, times[-1], len(times), method, tol)
        return np.stack([run.theta, run.omega], axis=2).reshape(len(times), -1)

    return solve


def model_solver(n: int, tol: float) -> Solver:
    """The gallery's `double-pendulum`, which Simlab knows only by its formulas."""
    model = simlab.load_model("double-pendulum", tol=tol)
    names = [f"theta{i + 1}{suffix}" for i in range(n) for suffix in ("", "_dot")]

    def solve(start: Array, times: Array) -> Array:
        trace = model.run(times[-1], every=times[1], **dict(zip(names, start, strict=True)))
        return np.column_stack([trace[it] for it in names])

    return solve


def heyoka_system(n: int) -> list[tuple[Any, Any]]:
    state = heyoka.make_vars(*(f"y{i}" for i in range(2 * n)))
    return list(zip(state, tension_rates(state, heyoka), strict=True))


def heyoka_solver(n: int, tol: float) -> Solver:
    """Fully unrolled: its compact mode compiles sooner, but runs three times slower."""
    integrator = heyoka.taylor_adaptive(heyoka_system(n), np.zeros(2 * n), tol=tol, fast_math=True)

    def solve(start: Array, times: Array) -> Array:
        integrator.time, integrator.state[:] = 0.0, start
        return integrator.propagate_grid(times)[-1]

    return solve


@cache
def _mass_and_forcing(n: int) -> Callable:
    state = sympy.symbols(f"y:{2 * n}")
    theta, omega = state[::2], state[1::2]

    def coupling(i: int, j: int, function: Callable) -> Any:
        return (n - max(i, j)) * function(theta[i] - theta[j])

    mass = [[coupling(i, j, sympy.cos) for j in range(n)] for i in range(n)]
    forcing = [
        -(n - i) * G * sympy.sin(theta[i])
        - sum(coupling(i, j, sympy.sin) * omega[j] ** 2 for j in range(n))
        for i in range(n)
    ]
    return sympy.lambdify(state, [mass, forcing], "math", cse=True)


def solve_ivp_solver(n: int, tol: float) -> Solver:
    """The usual way: the compact M and b lambdified, and `solve_ivp`."""
    terms = _mass_and_forcing(n)

    def rates(t: float, state: Array) -> Array:
        out = np.empty(2 * n)
        out[::2], out[1::2] = state[1::2], np.linalg.solve(*terms(*state.tolist()))
        return out

    return lambda start, times: (
        solve_ivp(rates, (0, times[-1]), start, "DOP853", times, rtol=tol, atol=tol).y.T
    )


def ode_solver(n: int, tol: float) -> Solver:
    """scipy at its fastest: the tensions lambdified, and the compiled DOP853 of `ode`."""
    state, named = sympy.symbols(f"y:{2 * n}"), []

    def let(term: Any) -> Any:
        named.append((sympy.Symbol(f"c{len(named)}"), term))
        return named[-1][0]

    results = tension_rates(state, sympy, let)
    rates = sympy.lambdify(state, results, "math", cse=lambda it: (named, it))
    integrator = ode(lambda t, y: rates(*y.tolist()))
    integrator.set_integrator("dop853", rtol=tol, atol=tol, nsteps=10**7)

    def solve(start: Array, times: Array) -> Array:
        integrator.set_initial_value(start, 0)
        return np.array([start, *(integrator.integrate(t).copy() for t in times[1:])])

    return solve


def mujoco_solver(n: int, step: float) -> Solver:
    """Its most accurate integrator, RK4, with a fixed `step` in the place of a tolerance."""
    link = (
        '<body pos="0 0 -1"><joint axis="0 -1 0"/>'
        '<inertial pos="0 0 -1" mass="1" diaginertia="1e-14 1e-14 1e-14"/>'
    )
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><option integrator="RK4" gravity="0 0 {-G}">'
        '<flag contact="disable" constraint="disable" sensor="disable" actuation="disable"/>'
        f"</option><worldbody>{link * n}{'</body>' * n}</worldbody></mujoco>"
    )
    data = mujoco.MjData(model)

    def solve(start: Array, times: Array) -> Array:
        steps = math.ceil(times[1] / step)
        model.opt.timestep = times[1] / steps
        data.qpos[:], data.qvel[:] = np.diff(start.reshape(n, 2), axis=0, prepend=0).T
        relative = np.empty((len(times), n, 2))
        for row, t in zip(relative, times, strict=True):
            mujoco.mj_step(model, data, steps if t else 0)
            row[:, 0], row[:, 1] = data.qpos, data.qvel
        return relative.cumsum(axis=1).reshape(len(times), -1)

    return solve
