"""A sampled loop around a nonlinear plant, beside python-control's `input_output_response`.

    python benchmarks/loop.py [--seconds 10]

The plant is the gantry crane, under an LQR that is sampled at 200 Hz and saturates. python-control
cannot join a sampled controller to a continuous plant, so it gets the loop in three forms. Exits
with 1 if Simlab is under 100 times real time, or under 20 times as fast as a sampled form.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin, and would count as processor time

import argparse
import math
import sys
from collections.abc import Callable
from functools import partial

import control
import numpy as np
from race import Run, print_table, race
from scipy.integrate import solve_ivp

import simlab
from simlab.core.values.arrays import Array

PERIOD, LIMIT, WEIGHT = 0.005, 40.0, 1000.0
M, MASS, LENGTH, FRICTION, G = 4.0, 2.0, 1.5, 0.5, 9.81
START = np.array([-1, 0, math.radians(30), 0])
NAMES = ("x", "x_dot", "theta", "theta_dot")
LEAST_PACE, LEAST_RATIO = 100, 20


def crane(t: float, state: Array, u: Array, params: object = None) -> Array:
    _, v, theta, omega = state
    sin, cos = math.sin(theta), math.cos(theta)
    a = (u[0] - FRICTION * v + MASS * sin * (LENGTH * omega**2 + G * cos)) / (M + MASS * sin**2)
    return np.array([v, a, omega, -(a * cos + G * sin) / LENGTH])


def force(gain: Array, state: Array) -> list[float]:
    return [min(max(-float(gain @ state), -LIMIT), LIMIT)]


def exact(gain: Array, times: Array) -> Array:
    states = [START]
    for _ in times[1:]:
        held = (force(gain, states[-1]),)
        step = solve_ivp(
            crane, (0, PERIOD), states[-1], "DOP853", args=held, rtol=1e-13, atol=1e-13
        )
        states.append(step.y[:, -1])
    return np.array(states)


def by_samples(gain: Array, times: Array) -> Array:
    """The continuous plant, with one call for each held input."""
    plant, states = control.nlsys(crane, states=4, inputs=1), [START]
    for _ in times[1:]:
        u = force(gain, states[-1])[0]
        states.append(
            control.input_output_response(plant, [0, PERIOD], u, states[-1]).states[:, -1]
        )
    return np.array(states)


def stepped(t: float, state: Array, u: Array, params: object) -> Array:
    """One step of RK4 over a sample."""
    first = crane(t, state, u)
    second = crane(t, state + PERIOD / 2 * first, u)
    third = crane(t, state + PERIOD / 2 * second, u)
    fourth = crane(t, state + PERIOD * third, u)
    return state + PERIOD / 6 * (first + 2 * second + 2 * third + fourth)


def joined(rates: Callable[..., Array], dt: float, gain: Array, times: Array) -> Array:
    plant = control.nlsys(rates, states=4, inputs=1, dt=dt)
    law = control.nlsys(None, lambda t, x, y, p: force(gain, y), inputs=4, outputs=1, dt=dt)
    loop = control.feedback(plant, law, sign=1)
    return control.input_output_response(loop, times, 0, START).states.T


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    seconds = parser.parse_args().seconds
    times = PERIOD * np.arange(round(seconds / PERIOD) + 1)
    model = simlab.load_model(
        "gantry-crane",
        g=G,
        controller="lqr",
        state_weight=WEIGHT,
        input_weight=1,
        sample_time=PERIOD,
    )
    sampled = control.ss(*model.linearize(), np.eye(4), 0).sample(PERIOD)
    gain = control.dlqr(sampled, WEIGHT * np.eye(4), 1)[0][0]

    def ours() -> Array:
        trace = model.run(until=times[-1], every=PERIOD)
        return np.column_stack([trace[it] for it in NAMES])

    ours()  # compiling is left out
    truth = exact(gain, times)
    works = {
        "Simlab": ours,
        "python-control, a call for each sample": partial(by_samples, gain, times),
        "python-control, in discrete time with RK4": partial(joined, stepped, PERIOD, gain, times),
        "python-control, with no sampling": partial(joined, crane, 0, gain, times),
    }
    field = race(
        {name: [Run(it)] for name, it in works.items()}, lambda it: np.abs(it - truth).max()
    )
    runs = [it for (it,) in field.values()]
    ratios = [it.seconds / runs[0].seconds for it in runs]
    rows = [
        (
            name,
            f"{it.seconds * 1e3:.1f} ms",
            f"{seconds / it.seconds:.0f}",
            f"{ratio:.0f}",
            f"{it.error:.0e}",
        )
        for name, it, ratio in zip(field, runs, ratios, strict=True)
    ]
    print_table(("", "Time", "Times real time", "Times Simlab's", "Largest error"), rows)
    return int(seconds / runs[0].seconds < LEAST_PACE or min(ratios[1:3]) < LEAST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
