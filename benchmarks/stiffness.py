"""Stiff motions: two tiny pendulums against the clock, and van der Pol against scipy's Radau.

    python benchmarks/stiffness.py

Exits with 1 if a pendulum runs at less than 100 times real time, or if van der Pol is less than
20 times as fast as scipy at equal error.
"""

import sys
from functools import partial

import numpy as np
from race import Run, cell, print_table, race, seconds_at
from scipy.integrate import solve_ivp

import simlab
from simlab.core.engine.motion import Motion
from simlab.files.models import read_model

MU, TIMES = 1000, np.linspace(0, 3000, 301)
VAN_DER_POL = read_model(
    f"""
[coordinates]
x = 2
[energy]
kinetic = "x_dot^2/2"
potential = "x^2/2"
[forces]
x = "{MU}*(1 - x^2)*x_dot"
""",
    "van-der-pol.toml",
)
TINY = {"length": 0.01, "mass": 0.001}
PENDULUMS = {"damped": TINY, "balance": TINY | {"damping": 1}}
ERRORS = (1e-4, 1e-6, 1e-8)


def ours(tolerance: float) -> np.ndarray:
    return Motion.alone(VAN_DER_POL.system({"tol": tolerance})).states(TIMES)[:, 0]


def scipys(tolerance: float) -> np.ndarray:
    def rates(t: float, y: np.ndarray) -> tuple[float, float]:
        return y[1], MU * (1 - y[0] ** 2) * y[1] - y[0]

    def jacobian(t: float, y: np.ndarray) -> list[list[float]]:
        return [[0, 1], [-2 * MU * y[0] * y[1] - 1, MU * (1 - y[0] ** 2)]]

    span, options = (0, TIMES[-1]), {"rtol": tolerance, "atol": tolerance, "jac": jacobian}
    return solve_ivp(rates, span, (2, 0), "Radau", TIMES, **options).y[0]


def main() -> int:
    runs = {name: [Run(partial(simlab.run, name, 10, **it))] for name, it in PENDULUMS.items()}
    for (run,) in runs.values():
        run.work()  # compile
    paces = {name: 10 / run.seconds for name, (run,) in race(runs, lambda _: 0).items()}
    print_table(["Scene", "Times real time"], [[name, f"{it:.0f}"] for name, it in paces.items()])

    truth = scipys(1e-12)
    ours(1e-6)
    field = {
        "Simlab": [Run(partial(ours, it)) for it in (1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9)],
        "scipy's Radau": [Run(partial(scipys, it)) for it in (1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9)],
    }
    simlabs, theirs = race(field, lambda x: np.abs(x - truth).max()).values()
    ratios = [seconds_at(theirs, it) / seconds_at(simlabs, it) for it in ERRORS]
    rows = [
        [f"{error:.0e}", cell(simlabs, error), cell(theirs, error), f"{ratio:.0f}"]
        for error, ratio in zip(ERRORS, ratios, strict=True)
    ]
    print_table(["Error in x", *field, "Ratio"], rows)
    return 0 if min(paces.values()) >= 100 and min(ratios) >= 20 else 1


if __name__ == "__main__":
    sys.exit(main())
