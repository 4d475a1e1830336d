"""Least times beside known ones, each proved by scipy on equations that are written out here.

    python benchmarks/plans.py

Exits with 1 if a time is over 0.5 % longer, scipy misses the goal, or the cart's first plan takes
over 2 s or its last over 10 s.
"""

import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp

from simlab.api.running import prepared
from simlab.controllers.planning.search import plans
from simlab.core.values.arrays import Array

G = 9.81
PENDULUM = """format = 1
name = "Pendulum"
inputs.u = {{ value = 0, min = -{limit}, max = {limit} }}
coordinates.theta = {{ start = 0, unit = "rad" }}
points.bob = {{ x = "sin(theta)", y = "-cos(theta)", mass = 1 }}
forces.theta = "u"
"""


def pendulum(t: float, state: Array, u: float) -> Any:
    return state[1], u - G * math.sin(state[0])


def crane(t: float, state: Array, u: float) -> Any:
    _, v, theta, omega = state
    sin, cos = math.sin(theta), math.cos(theta)
    a = (u - 0.5 * v + 2 * sin * (1.5 * omega**2 + G * cos)) / (4 + 2 * sin**2)
    return v, a, omega, -(a * cos + G * sin) / 1.5


def cart(t: float, state: Array, u: float) -> Any:
    _, v, theta, omega = state
    sin, cos = math.sin(theta), math.cos(theta)
    a = (u + 0.2 * sin * (0.8 * omega**2 - G * cos)) / (1 + 0.2 * sin**2)
    return v, a, omega, (G * sin - a * cos) / 0.8


def cases(folder: Path) -> Iterator[tuple[str, Any, dict, dict, Callable[..., Any], float]]:
    for limit, known in ((12, 1.1015), (5, 2.3858), (3, 3.8587)):
        (path := folder / f"{limit}.toml").write_text(PENDULUM.format(limit=limit))
        yield f"Pendulum, {limit} N·m", path, {}, {"theta": math.pi}, pendulum, known
    yield "Crane, 2 m", "gantry-crane", {"theta": 0}, {"x": 1}, crane, 1.9102
    for limit, known in ((40, 0.9971), (10, 1.7849)):
        yield (
            f"Cart, {limit} N",
            "balance",
            {"theta0": math.pi, "max_force": limit},
            {},
            cart,
            known,
        )


def main() -> int:
    failed = False
    print("| | Known | Simlab | Miss under scipy | First plan | Last |")
    with tempfile.TemporaryDirectory() as folder:
        for name, source, values, goal, rates, known in cases(Path(folder)):
            setup = prepared(source, None, values)
            setup.model.prepare()
            system, begun, first = setup.experiment.system, time.perf_counter(), 0.0
            for plan in plans(system, system.start_phase, goal):  # noqa: B007
                first = first or time.perf_counter() - begun
            last, state = time.perf_counter() - begun, system.start_phase
            for span, held in zip(pairwise(plan.times), plan.inputs, strict=True):
                step = solve_ivp(
                    rates, span, state, "DOP853", args=(*held,), rtol=1e-12, atol=1e-12
                )
                state = step.y[:, -1]
            miss = np.abs(state - plan.phases[-1]).max()
            print(
                f"| {name} | {known} s | {plan.time:.4f} s | {miss:.0e} "
                f"| {first:.1f} s | {last:.1f} s |"
            )
            failed |= plan.time > 1.005 * known or miss > 1e-5
            failed |= rates is cart and (first > 2 or last > 10)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
