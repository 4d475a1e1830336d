"""The fastest timing against toppra's, for a bolted arm on the same paths.

    python benchmarks/cycle.py [--grid 1000]

toppra gets its torques from the Lagrangian below, and not from Simlab. Exits with 1 if a time
differs by 2 %, a limit is broken, none binds for a tenth of the time, or planning takes 1 s.
"""

import argparse
import sys
from functools import partial
from time import process_time
from typing import Any

import numpy as np
import toppra
from scipy.interpolate import BPoly

from simlab.core.values.arrays import Array
from simlab.models.arm.system import Arm

CYCLE = [(3, 0.8, "grab"), (3, 3.2, "move"), (7, 3.2, "move"), (7, 2, "release")]
TEN = [*CYCLE, (7, 3.2, "move"), (3, 3.2, "move"), *CYCLE]
CASES: dict[str, dict[str, Any]] = {
    "Ten waypoints": {"waypoints": TEN},
    "Joints at 1 rad/s": {"waypoints": TEN, "speed_limit": 1},
    "Passing": {"waypoints": [(x, y, "pass" if it == "move" else it) for x, y, it in TEN]},
    "Over a wall, factor 1.5": {
        "waypoints": [CYCLE[0], CYCLE[-1]],
        "obstacles": [(2, 0, 2, 0.8), (4.9, 0, 0.2, 2.5), (6.2, 1.8, 1.6, 0.2)],
        "safety_factor": 1.5,
    },
    "Six links": {"waypoints": TEN, "lengths": [1.9] * 6},
}


def torques(arm: Arm, carried: float, angles: Array, rates: Array, accelerations: Array) -> Array:
    """Lagrange's equations of a chain of rods, in the headings. Takes one pose, or rows of them."""
    lengths, masses = np.array(arm.lengths), np.array(arm.masses)
    beyond = masses[::-1].cumsum()[::-1] + carried - masses
    moments = lengths * (beyond + masses / 2)
    inertia = np.triu(np.outer(lengths, moments), 1)
    inertia = inertia + inertia.T + np.diag(lengths**2 * (beyond + masses / 3))
    heading, turning, gaining = (it.cumsum(axis=-1) for it in (angles, rates, accelerations))
    phase = np.exp(1j * heading)
    forces = (phase.conj() * (((gaining + 1j * turning**2) * phase) @ inertia)).real
    return (forces - 9.81 * moments * phase.imag)[..., ::-1].cumsum(axis=-1)[..., ::-1]


class Curves(toppra.interpolator.AbstractGeometricPath):
    """Bézier curves end to end, each over so much of s that the slope is continuous."""

    def __init__(self, path: Array) -> None:
        handles = np.linalg.norm(np.diff(path, axis=1), axis=2)
        spans = np.append(1, handles[1:, 0] / handles[:-1, 2]).cumprod()
        self.spline = BPoly(path.swapaxes(0, 1), np.append(0, spans.cumsum()))

    def __call__(self, s: Array, order: int = 0) -> Array:
        return self.spline(s, order)

    @property
    def dof(self) -> int:
        return self.spline.c.shape[-1]

    @property
    def path_interval(self) -> Array:
        return self.spline.x[[0, -1]]


def toppra_time(arm: Arm, path: Array, carried: float, steps: int) -> float:
    curves, either_way = Curves(path), np.array([-1, 1])
    ratings = np.outer(arm.torque_limit, either_way) / arm.safety_factor
    limits = [
        toppra.constraint.JointTorqueConstraint(
            partial(torques, arm, carried), ratings, np.zeros(arm.links)
        ),
        toppra.constraint.JointVelocityConstraint(
            np.outer(np.minimum(arm.speed_limits, 1e3), either_way)
        ),
    ]
    s = np.interp(np.arange(steps * len(path) + 1) / steps, range(len(path) + 1), curves.spline.x)
    solver = toppra.algorithm.TOPPRA(limits, curves, s, solver_wrapper="seidel")
    rates = solver.compute_parameterization(0, 0)[1]
    return float((2 * np.diff(s) / (rates[:-1] + rates[1:])).sum())


def compare(name: str, given: dict[str, Any], steps: int) -> bool:
    arm = Arm({"payload": 25, "bolted": True, "timing": "fastest", **given})
    begin = process_time()
    job = arm.job
    planning = process_time() - begin
    moves = [it for it in job.strokes if it.moves]
    ours = sum(it.duration for it in moves)
    holding = [it.holding for it in moves if it.law[0] == 0 and abs(it.law[1]) < 1e-15]
    theirs = sum(
        toppra_time(arm, path, arm.payload * holds, steps)
        for path, holds in zip(job.paths, holding, strict=True)
    )
    t = np.linspace(0, job.duration, 200_001)
    motion = job.motion(t)
    empty, loaded = (torques(arm, it, *motion) for it in (0, arm.payload))
    needs = np.abs(np.where(job.holding(t)[:, np.newaxis], loaded, empty)) * arm.safety_factor
    used = np.maximum(needs / arm.torque_limit, np.abs(motion[1]) / arm.speed_limits).max(axis=1)
    binding = np.mean(used[motion[1].any(axis=1)] >= 0.98)
    print(
        f"| {name} | {ours:.3f} s | {theirs:.3f} s | {ours / theirs - 1:+.2%} "
        f"| {used.max():.2%} | {binding:.1%} | {planning * 1e3:.0f} ms |"
    )
    return abs(ours / theirs - 1) < 0.02 and used.max() <= 1 and binding >= 0.9 and planning < 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grid", type=int, default=1000, help="toppra's steps along each curve")
    steps = parser.parse_args().grid
    Arm.prepare()
    print("| Job | Simlab | toppra | Difference | Most used | A limit binds | Planned in |")
    print("|---|---|---|---|---|---|---|")
    met = [compare(name, given, steps) for name, given in CASES.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
