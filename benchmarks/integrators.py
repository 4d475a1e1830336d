"""Simlab's pendulum against heyoka, scipy and MuJoCo at equal error, alone and in ensembles.

    python benchmarks/integrators.py [--figure integrators.png] [--links 2 3 5 10 20 50]

It takes a few minutes, and exits with 1 if a target is missed.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from time import process_time

import chains
import ensembles
import numpy as np
from matplotlib.figure import Figure
from race import Field, Run, cell, print_table, race, seconds_at

from simlab.core.engine.integrator import Integrator
from simlab.models.pendulum.system import Pendulum

ERROR = 1e-9  # of the energy, at which one pendulum's times are compared
ENSEMBLE_ERROR = 1e-10
OUTPUTS = 2000
LONG = 10  # links; beyond, it takes the peers long to prepare their equations

TAYLOR_TOLERANCES = (1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12)
CONTENDERS = {
    "Simlab": (chains.simlab_solver, TAYLOR_TOLERANCES),
    "Simlab model file": (chains.model_solver, TAYLOR_TOLERANCES),
    # Not 1e-6 or 1e-9: at those orders its last two terms vanish at this start, and it runs away.
    "heyoka": (chains.heyoka_solver, (3e-7, 1e-7, 1e-8, 1e-10, 1e-11, 1e-12)),
    "Simlab DOP853": (partial(chains.simlab_solver, method="DOP853"), TAYLOR_TOLERANCES),
    "scipy ode": (chains.ode_solver, (1e-6, 1e-8, 1e-10, 1e-12)),
    "scipy solve_ivp": (chains.solve_ivp_solver, (1e-8, 1e-10, 1e-12)),
    "MuJoCo": (chains.mujoco_solver, (2e-3, 1e-3, 4e-4)),
}

Verdict = tuple[str, str, bool]  # a target, what was measured, and whether that meets it


def duration(n: int) -> float:
    return 100.0 if n <= 5 else 10.0


def single_race(n: int) -> Field:
    start, times = np.tile([np.pi / 2, 0], n), np.linspace(0, duration(n), OUTPUTS)
    contenders = {}
    print(f"Racing {n} links…", file=sys.stderr)
    for name, (make, tolerances) in CONTENDERS.items():
        if (name == "scipy solve_ivp" and n > LONG) or (name == "Simlab model file" and n != 2):
            continue
        if name == "heyoka" and n > LONG:
            tolerances = tolerances[:3]  # each compiles for many seconds
        solvers = [make(n, it) for it in tolerances]
        solvers[0](start, times[:2])  # loading machine code is not the method's cost
        contenders[name] = [Run(partial(it, start, times)) for it in solvers]
    return race(contenders, lambda states: float(np.abs(chains.energy(states)).max()))


def singles(fields: dict[int, Field]) -> list[Verdict]:
    print(f"One pendulum, at an energy error of {ERROR:g} (* is extrapolated)\n")
    rows = []
    for n, field in fields.items():
        cells = (cell(field[name], ERROR) if name in field else "" for name in CONTENDERS)
        rows.append([str(n), f"{duration(n):g} s", *cells])
    print_table(["Links", "Run", *CONTENDERS], rows)
    verdicts = []
    for n, field in fields.items():
        seconds = {name: seconds_at(runs, ERROR) for name, runs in field.items()}
        for name, label in (
            ("Simlab", f"{n} links"),
            ("Simlab model file", "2 links as a model file"),
        ):
            if name in field:
                gain = seconds["heyoka"] / seconds[name]
                verdicts.append((f"{label}: 2 × as fast as heyoka", f"{gain:.2f} ×", gain >= 2))
        if n == 3:
            gain = seconds["scipy solve_ivp"] / seconds["Simlab"]
            verdicts.append(("3 links: 100 × as fast as solve_ivp", f"{gain:.0f}", gain >= 100))
    return verdicts


def many(field: Field) -> list[Verdict]:
    print(f"{ensembles.COUNT} double pendulums, at a median energy error of {ENSEMBLE_ERROR:g}\n")
    print_table(list(field), [[cell(runs, ENSEMBLE_ERROR) for runs in field.values()]])
    seconds = {name: seconds_at(runs, ENSEMBLE_ERROR) for name, runs in field.items()}
    theirs = min(seconds["heyoka"], seconds["heyoka, double batch"])
    one, two = theirs / seconds["Simlab"], theirs / seconds["Simlab, 2 cores"]
    scaling, kinds = two / one, ensembles.arithmetic()
    vector = kinds.total() > 2 * kinds["scalar"]
    (first, last), frame = ensembles.flip_map_seconds(), ensembles.fan_frame_seconds()
    return [
        ("Ensemble, 1 core: as fast as heyoka's batch", f"{one:.2f} ×", one >= 1),
        ("Ensemble, 2 cores: 1.8 × as fast as that", f"{two:.2f} ×", two >= 1.8),
        ("Ensemble, 2 cores: 1.8 × its own speed on 1", f"{scaling:.2f} ×", scaling >= 1.8),
        ("Its arithmetic is in vector registers", str(dict(kinds.most_common())), vector),
        ("Flip map, 512 × 512: a picture in 0.3 s", f"{first:.3f} s", first <= 0.3),
        ("Flip map, 512 × 512: finished in 15 s", f"{last:.1f} s", last <= 15),
        ("Fan of 10,000: a frame in 16.7 ms", f"{frame * 1e3:.1f} ms", frame <= 1 / 60),
    ]


def long_chains() -> list[Verdict]:
    """A longer chain also needs more steps, so the cost of one step is what can be linear."""
    rows, per_link, times = [], {}, np.linspace(0, 10, OUTPUTS)
    for n in (25, 50, 100, 200):
        pendulum, seconds = Pendulum({"order": n, "theta0": np.pi / 2}), np.inf
        state, out = pendulum.start(), np.empty((OUTPUTS, pendulum.layout.size))
        for _ in range(10):
            integrator, begun = Integrator(pendulum.dynamics(state), 0, state), process_time()
            integrator.advance(times, out, 10**6)
            seconds = min(seconds, process_time() - begun)
        per_link[n] = 1e9 * seconds / integrator.steps / n
        rows.append(
            [str(n), f"{seconds * 1e3:.1f} ms", str(integrator.steps), f"{per_link[n]:.0f} ns"]
        )
    print("Long chains over 10 s, at the default tolerance\n")
    print_table(["Links", "Time", "Steps", "One link in one step"], rows)
    growth, speed = per_link[200] / per_link[25], times[-1] / seconds
    return [
        ("Linear: a link costs the same among 200 as among 25", f"{growth:.2f} ×", growth < 1.5),
        ("200 links: faster than real time", f"{speed:.0f} ×", speed > 1),
    ]


def draw(fields: dict[str, Field], path: Path) -> None:
    columns = min(len(fields), 4)
    rows = -(-len(fields) // columns)
    figure = Figure(figsize=(3.2 * columns, 3.2 * rows + 0.5), layout="constrained")
    names = list(dict.fromkeys(name for field in fields.values() for name in field))
    lines = {}
    for index, (title, field) in enumerate(fields.items()):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.set(title=title, xlabel="Time [s]", ylabel="Energy error", xscale="log", yscale="log")
        axes.grid(alpha=0.3)
        for name, runs in field.items():
            place = names.index(name)
            style = {"color": f"C{place}", "marker": "os^vDxP*h"[place], "markersize": 4}
            (lines[name],) = axes.plot(
                [it.seconds for it in runs], [it.error for it in runs], **style
            )
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--figure", type=Path, default=Path("integrators.png"))
    parser.add_argument("--links", type=int, nargs="+", default=[2, 3, 5, 10, 20, 50])
    options = parser.parse_args()

    fields = {n: single_race(n) for n in options.links}
    verdicts = singles(fields) + long_chains()
    ensemble = ensembles.ensemble_race()
    verdicts += many(ensemble)
    rows = [[target, found, "met" if met else "MISSED"] for target, found, met in verdicts]
    print_table(["Target", "Measured", ""], rows)
    panels = {f"{n} links, {duration(n):g} s": field for n, field in fields.items()}
    draw({**panels, f"{ensembles.COUNT} double pendulums, 10 s": ensemble}, options.figure)
    print(f"Error against time is drawn in {options.figure}")
    return 0 if all(met for _, _, met in verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
