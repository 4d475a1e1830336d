"""A double pendulum from a model file against the built-in one, and the time to open a new model.

    python benchmarks/models.py

Exits with 1 if the model costs over 2 times the built-in, differs from it by over 1e-8, or if a
model of three coordinates is not running within 5 s, and within 1 s the next time, or the
chain of 20 springs within 10 s.
"""

import os
import subprocess
import sys
import tempfile
from time import perf_counter, process_time

import numpy as np

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.core.mechanics.system import System
from simlab.files.places import assets
from simlab.files.setup_reading import open_setup
from simlab.models.pendulum import PENDULUM

CART_WITH_TWO_RODS = """
[parameters]
M = 2
m = 1
l = 1
[coordinates]
x = 0
a = "100deg"
b = "40deg"
[points]
cart = { x = "x", mass = "M" }
upper = { x = "x + l*sin(a)", y = "-l*cos(a)", mass = "m" }
lower = { x = "upper_x + l*sin(b)", y = "upper_y - l*cos(b)", mass = "m" }
"""
ANOTHER = '[coordinates]\nx = 1\n[energy]\nkinetic = "x_dot^2"\npotential = "x^2"'

# A process of its own, so that nothing is loaded yet: from its launch to one second of motion.
OPENING = """
import sys
from simlab.core.engine.commands import Experiment
from simlab.core.engine.simulation import Simulation
from simlab.files.models import read_model
model = read_model(sys.argv[1], "model.toml")
model.prepare()
Simulation(Experiment(model.build())).seek(200)
import os; os._exit(0)
"""


def costs(*systems: System) -> list[float]:
    """The best CPU time of each for 100 s and 2000 samples, taken in turns."""
    times, best = np.linspace(0, 100, 2000), [np.inf] * len(systems)
    for _ in range(30):
        for index, system in enumerate(systems):
            begun = process_time()
            simulate(Experiment(system), times)
            best[index] = min(best[index], process_time() - begun)
    return best


def opening(text: str, cache: str) -> tuple[float, float]:
    """The time on the wall clock, and the CPU time (0 on Windows)."""
    command = [sys.executable, "-c", OPENING, text]
    environment = os.environ | {"SIMLAB_CACHE": cache}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # time it as it runs for users
    begun, used = perf_counter(), sum(os.times()[2:4])
    subprocess.check_call(command, env=environment)
    return perf_counter() - begun, sum(os.times()[2:4]) - used


def main() -> int:
    model = open_setup(assets() / "models" / "double-pendulum.toml").model
    ours = model.system({"theta1": "90deg", "theta2": "90deg"})
    theirs = PENDULUM.system({"order": 2, "theta0": "90deg"})
    passed = []
    for method in ("Taylor", "DOP853"):
        cost, built_in = costs(*(it.replace({"method": method}) for it in (ours, theirs)))
        passed.append(cost <= 2 * built_in)
        print(f"{method}: {cost * 1e3:.2f} ms, {cost / built_in:.2f} times the built-in")

    first, second = (simulate(Experiment(it), np.linspace(0, 10, 201)) for it in (ours, theirs))
    gap = max(np.abs(first[it] - second[it]).max() for it in ("theta1", "theta2"))
    passed.append(gap <= 1e-8)
    print(f"Greatest difference in an angle over 10 s: {gap:.1e} rad")

    chain = (assets() / "models" / "spring-chain.toml").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as cache:
        opening(ANOTHER, cache)  # the integrator is compiled once for every model
        for when, limit in (("first", 5), ("second", 1)):
            wall, cpu = opening(CART_WITH_TWO_RODS, cache)
            passed.append(wall <= limit)
            print(f"Three coordinates, {when} start: {wall:.2f} s ({cpu:.2f} s of CPU)")
        wall, cpu = opening(chain, cache)
        print(f"Twenty springs, first start: {wall:.2f} s ({cpu:.2f} s of CPU)")
    with tempfile.TemporaryDirectory() as cache:
        wall, cpu = opening(chain, cache)
        passed.append(wall <= 10)
        print(f"Twenty springs, with nothing compiled yet: {wall:.2f} s ({cpu:.2f} s of CPU)")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
