"""Shooting and the direct method against the oscillator's exact least time, from seeded starts.

    python benchmarks/least_time.py [--starts 200] [--seed 0] [--damping 0]

With damping, the scene's bisection takes the place of the closed form.
Exits with 1 if a method fails, or errs by more than it is allowed.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from time import process_time

import numpy as np

from simlab import control
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.models.oscillator.course import Course
from simlab.models.oscillator.plane import Plane

RADIUS = 20
ALLOWED_ERROR = {"shooting": 1e-6, "direct": 1e-3}  # s


def starts_in_disc(count: int, seed: int) -> Array:
    area, turn = np.random.default_rng(seed).random((2, count))
    points = RADIUS * np.sqrt(area) * np.exp(2j * np.pi * turn)
    return np.column_stack([points.real, points.imag])


def exact_time(plane: Plane, start: Array) -> float:
    return Course(complex(*start), plane, 1.0, 1.0).solve().time


def numerical_time(damping: float, method: str, start: Array) -> float:
    A, B = [[0, 1], [-1, -damping]], [0, 1]
    try:
        return control.min_time(A, B, start, method=method).time
    except SimlabError:
        return np.nan


def measure(solve: Callable[[Array], float], starts: Array) -> tuple[Array, Array]:
    """The answers, and the milliseconds of CPU time that each took."""
    solve(starts[0])  # imports are not the method's cost
    answers, clock = [], [process_time()]
    for start in starts:
        answers.append(solve(start))
        clock.append(process_time())
    return np.array(answers), 1e3 * np.diff(clock)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--starts", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--damping", type=float, default=0.0)
    options = parser.parse_args()
    starts = starts_in_disc(options.starts, options.seed)

    print("| Method | Failures | Worst error | Median time | Longest time |\n|---|---|---|---|---|")
    exact, cost = measure(partial(exact_time, Plane(options.damping / 2)), starts)
    own = "bisection" if options.damping else "exact"
    print(f"| {own} | | | {np.median(cost):.3g} ms | {cost.max():.3g} ms |")
    passed = True
    for method, allowed in ALLOWED_ERROR.items():
        times, cost = measure(partial(numerical_time, options.damping, method), starts)
        errors = np.abs(times - exact)
        passed &= bool((errors <= allowed).all())
        print(
            f"| {method} | {np.isnan(times).sum()} | {np.nanmax(errors):.0e} s "
            f"| {np.median(cost):.3g} ms | {cost.max():.3g} ms |"
        )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
