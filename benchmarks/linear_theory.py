"""Simlab's linear theory beside scipy's: pole placement, time on large systems, and hard gains.

    python benchmarks/linear_theory.py [--systems 200] [--states 100 400]

Exits with 1 if Simlab refuses poles that scipy places, has eigenvectors over 10 times worse
conditioned, takes over 3 times as long as solve_continuous_are, or has a gain off by over 1e-4.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin, and would count as processor time

import argparse
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from time import process_time

import numpy as np
from scipy.linalg import matrix_balance, solve_continuous_are, solve_sylvester
from scipy.signal import place_poles

from simlab import control
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError

PLACED = 1e-3  # relative error within which scipy counts as having placed a pole
MOST_CONDITION, MOST_TIME = 10, 3  # as multiples of scipy's


def placement_problem(seed: int) -> tuple[Array, Array, Array]:
    """Poles at −10, −20, …; for odd seeds, some of them are joined into complex pairs."""
    random = np.random.default_rng(seed)
    states = random.integers(4, 13)
    inputs = random.integers(2, min(states, 9) + 1)
    poles = -10.0 * np.arange(1, states + 1) + 0j
    for pair in range(seed % 2 * random.integers(1, states // 2 + 1)):
        poles[2 * pair : 2 * pair + 2] = poles[2 * pair] + np.array([10j, -10j])
    return random.normal(size=(states, states)), random.normal(size=(states, inputs)), poles


def condition(closed: Array) -> float:
    return np.linalg.cond(np.linalg.eig(closed)[1])


def least_time(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = process_time()
        work()
        times.append(process_time() - start)
    return min(times)


def compare_placement(systems: int) -> bool:
    print("| A scaled by | scipy places | Of those, refused | Median ratio | Worst ratio |")
    print("|---|---|---|---|---|")
    passed = True
    for scale in (1, 1000):
        ratios = []
        for A, B, poles in map(placement_problem, range(systems)):
            A = scale * A
            with warnings.catch_warnings(action="ignore"):  # that it has not converged
                theirs = A - B @ place_poles(A, B, np.real_if_close(poles)).gain_matrix
            misses = np.abs(np.linalg.eigvals(theirs) - poles[:, None]).min(axis=1)
            if (misses <= PLACED * np.abs(poles)).all():
                try:
                    ratios.append(condition(A - B @ control.place(A, B, poles)) / condition(theirs))
                except SimlabError:
                    ratios.append(np.inf)
        passed &= max(ratios) <= MOST_CONDITION
        print(
            f"| {scale} | {len(ratios)} of {systems} | {np.isinf(ratios).sum()} "
            f"| {np.median(ratios):.2f} | {max(ratios):.2f} |"
        )
    random = np.random.default_rng(0)
    plants = [(random.normal(size=(8, 8)), random.normal(size=(8, 3))) for _ in range(20)]
    print()
    for name, poles in (("distinct", -np.arange(1, 9)), ("equal", [-2] * 8)):
        cost = max(least_time(partial(control.place, A, B, poles), 5) for A, B in plants)
        print(f"8 {name} poles with 3 inputs: at most {1e3 * cost:.1f} ms")
    return passed


def large_systems(states: int) -> Iterator[tuple[str, Array, Array]]:
    random, half = np.random.default_rng(states), states // 2
    A = random.normal(size=(states, states)) / np.sqrt(states)
    yield "random", A, random.normal(size=(states, states // 4))
    springs = np.eye(half, k=1) + np.eye(half, k=-1) - 2 * np.eye(half)
    A = np.kron([[0, 1], [0, 0]], np.eye(half)) + np.kron([[0, 0], [1, 0]], springs)
    yield "springs", A, np.eye(states)[:, -1:]
    one = random.normal(size=(half, half)) / np.sqrt(half) - 1.5 * np.eye(half)
    yield "twins", np.kron(np.eye(2), one), np.tile(random.normal(size=(half, 2)), (2, 1))


def compare_times(sizes: list[int]) -> bool:
    print("\n| System | States | scipy | `lqr` | `controllability` | `stability` |")
    print("|---|---|---|---|---|---|")
    passed = True
    for states in sizes:
        for name, A, B in large_systems(states):
            Q, R = np.eye(states), np.eye(B.shape[1])
            theirs, *ours = (
                least_time(work, 5 if states <= 100 else 2)
                for work in (
                    partial(solve_continuous_are, A, B, Q, R),
                    partial(control.lqr, A, B, Q, R),
                    partial(control.controllability, A, B),
                    partial(control.stability, A),
                )
            )
            passed &= max(ours) <= MOST_TIME * theirs
            ratios = " | ".join(f"{it / theirs:.2f}×" for it in ours)
            print(f"| {name} | {states} | {theirs:.2g} s | {ratios} |")
    return passed


def compare_on_carex() -> bool:
    """The five CAREX benchmarks that scipy ships as data. Only the best gain is its own update."""
    print(
        "\n| CAREX example | States | Error of scipy's gain | Error of Simlab's "
        "|\n|---|---|---|---|"
    )
    passed = True
    for number in (6, 15, 18, 19, 20):
        data = np.load(files("scipy.linalg") / "tests" / "data" / f"carex_{number}_data.npz")
        A, B, Q, R = (data[name].astype(float) for name in "ABQR")
        errors = []
        for K in (
            np.linalg.solve(R, B.T @ solve_continuous_are(A, B, Q, R)),
            control.lqr(A, B, Q, R).K,
        ):
            closed, (scales, _) = matrix_balance(A - B @ K, permute=False, separate=True)
            units = np.outer(scales, scales)
            cost = solve_sylvester(closed.T, closed, -(Q + K.T @ R @ K) * units) / units
            errors.append(np.abs(np.linalg.solve(R, B.T @ cost) - K).max() / np.abs(K).max())
        passed &= errors[1] <= 1e-4
        print(f"| {number} | {len(A)} | {errors[0]:.0e} | {errors[1]:.0e} |")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--systems", type=int, default=200)
    parser.add_argument("--states", type=int, nargs="+", default=[100, 400])
    options = parser.parse_args()
    passed = compare_placement(options.systems), compare_times(options.states), compare_on_carex()
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
