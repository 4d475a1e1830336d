"""A fit against scipy's, and whether its uncertainties are honest. The data are simulated.

    python benchmarks/fitting.py

Exits with 1 if a 90 s record takes 2 s, if that is less than 20 times as fast as scipy's
least_squares around solve_ivp, or if the true length is not within one stated deviation in 60 to
76 % of 200 noisy runs. Simlab starts from the scene's defaults, and scipy from a good guess.
"""

import math
import sys
import time
from collections.abc import Callable

import numpy as np
from race import print_table
from scipy.integrate import solve_ivp
from scipy.optimize import least_squares
from scipy.signal import lfilter

import simlab

LENGTH, DAMPING, ANGLE, NOISE = 0.457, 0.014, 1.2, math.radians(0.2)
TIMES = np.arange(4501) / 50
GOOD_GUESS = 1.002 * LENGTH, 1.1 * DAMPING, 1.01 * ANGLE, 0, 0
RUNS = 200


def swing(length: float, damping: float, angle: float, rate: float, tolerance: float) -> np.ndarray:
    def rates(t: float, y: np.ndarray) -> list[float]:
        return [y[1], -9.81 / length * math.sin(y[0]) - damping / length**2 * y[1]]

    ends = TIMES[0], TIMES[-1]
    return solve_ivp(rates, ends, [angle, rate], "DOP853", TIMES, rtol=tolerance, atol=tolerance).y[
        0
    ]


def ours(angles: np.ndarray) -> tuple[float, float]:
    found = simlab.fit("damped", {"t": TIMES, "theta1": angles}, ["length", "damping"])
    return found.values["length"], found.errors["length"]


def theirs(angles: np.ndarray, tolerance: float) -> float:
    """The same five unknowns: length, damping, the start and the sensor's offset."""
    return least_squares(
        lambda x: swing(*x[:4], tolerance) + x[4] - angles, GOOD_GUESS, x_scale="jac"
    ).x[0]


def seconds(work: Callable[[], object], rounds: int) -> float:
    best = math.inf
    for _ in range(rounds):
        began = time.process_time()
        work()
        best = min(best, time.process_time() - began)
    return best


def coverage(true: np.ndarray, memory: float) -> float:
    """`memory` is the correlation of the noise from one row to the next."""
    hits = 0
    for seed in range(RUNS):
        white = np.random.default_rng(seed).normal(0, NOISE, len(TIMES))
        length, error = ours(true + lfilter([math.sqrt(1 - memory**2)], [1, -memory], white))
        hits += abs(length - LENGTH) < error
    return hits / RUNS


def main() -> int:
    true = swing(LENGTH, DAMPING, ANGLE, 0, 1e-12)
    angles = true + np.random.default_rng(0).normal(0, NOISE, len(TIMES))
    length, error = ours(angles)
    # scipy gets the loosest tolerance that moves its answer by under a tenth of the uncertainty.
    tolerance = next(
        it for it in 10.0 ** -np.arange(4, 13) if abs(theirs(angles, it) - length) < error / 10
    )
    own, other = seconds(lambda: ours(angles), 7), seconds(lambda: theirs(angles, tolerance), 3)
    print_table(
        ["90 s at 50 Hz", "Processor time"],
        [
            ["Simlab, from the defaults", f"{own:.3f} s"],
            [f"scipy at {tolerance:.0e}, from a good guess", f"{other:.2f} s ({other / own:.0f}×)"],
        ],
    )
    shares = {"white": coverage(true, 0), "correlated by 0.9": coverage(true, 0.9)}
    print_table(
        ["Noise", f"Within one deviation, of {RUNS}"],
        [[name, f"{it:.1%}"] for name, it in shares.items()],
    )
    is_honest = all(0.6 <= it <= 0.76 for it in shares.values())
    return 0 if own < 2 and other > 20 * own and is_honest else 1


if __name__ == "__main__":
    sys.exit(main())
