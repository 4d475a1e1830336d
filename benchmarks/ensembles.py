"""Many double pendulums at once: the ensemble against its peers, the fan and the flip map."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from time import perf_counter

import chains
import heyoka
import numba
import numpy as np
from race import Field, Run, race

from simlab.core.values.arrays import Array
from simlab.core.values.reports import Report
from simlab.models.pendulum.ensemble import ChainEnsemble, carry
from simlab.models.pendulum.flips import Flips
from simlab.models.pendulum.system import Pendulum
from simlab.studies.fan import FRAMES_PER_SECOND, Fan

COUNT, DURATION = 4096, 10.0
DOUBLE = Pendulum({"order": 2})
STARTS = np.random.default_rng(0).uniform(-np.pi, np.pi, (COUNT, 4)) * (1, 0, 1, 0)

_TOLERANCES = (1e-8, 1e-9, 1e-10, 1e-11)
_FEW = 16  # the peers that have no ensembles run this many, one after another


def _simlab(tol: float, workers: int) -> Array:
    ensemble = ChainEnsemble(DOUBLE, DOUBLE.constants, STARTS, tol, workers=workers)
    ensemble.advance(DURATION)
    return ensemble.states


def _heyoka(tol: float, width: int) -> Callable[[], Array]:
    system = chains.heyoka_system(2)
    batch = heyoka.taylor_adaptive_batch(system, np.zeros((4, width)), tol=tol, fast_math=True)

    def work() -> Array:
        ends = STARTS.copy()
        for part in ends.reshape(-1, width, 4):
            batch.set_time(0.0)
            batch.state[:] = part.T
            batch.propagate_until(DURATION)
            part[:] = batch.state.T
        return ends

    return work


def _one_by_one(solve: chains.Solver) -> Run:
    times = np.array([0, DURATION])
    return Run(lambda: np.array([solve(it, times)[-1] for it in STARTS[:_FEW]]), _FEW / COUNT)


def _median_error(ends: Array) -> float:
    return float(np.median(np.abs(chains.energy(ends) - chains.energy(STARTS[: len(ends)]))))


def ensemble_race() -> Field:
    carry.prepare()
    width = heyoka.recommended_simd_size()
    one_core = {
        "Simlab": [Run(partial(_simlab, it, 1)) for it in _TOLERANCES],
        "heyoka": [Run(_heyoka(it, width)) for it in _TOLERANCES],
        "heyoka, double batch": [Run(_heyoka(it, 2 * width)) for it in _TOLERANCES],
        "scipy ode": [_one_by_one(chains.ode_solver(2, it / 10)) for it in _TOLERANCES],
        "MuJoCo": [_one_by_one(chains.mujoco_solver(2, it)) for it in (2e-3, 1e-3, 4e-4)],
    }
    two_cores = {"Simlab, 2 cores": [Run(partial(_simlab, it, 2)) for it in _TOLERANCES]}
    return race(one_core, _median_error) | race(two_cores, _median_error, perf_counter)


def arithmetic() -> Counter[str]:
    """The ensemble kernel's multiplications and additions, by the kind of register they use."""
    compiled = numba.njit(carry.signature, **carry.options)(carry.function)  # a cache has no text
    assembly = compiled.inspect_asm(compiled.signatures[0])
    x86 = re.findall(
        r"^\s*v?(?:fn?m(?:add|sub)\d*|mul|add|sub)([ps]d)\s.*([xyz]mm)", assembly, re.M
    )
    arm = re.findall(r"^\s*f(?:mla|mls|mul|add|sub)\b.*\.2d", assembly, re.M)
    return Counter(
        [*(size if kind == "pd" else "scalar" for kind, size in x86), *["neon"] * len(arm)]
    )


def flip_map_seconds() -> tuple[float, float]:
    """Until the first picture of the default map, and until the last."""
    begun = perf_counter()
    moments = [perf_counter() - begun for it in Flips().run(DOUBLE) if isinstance(it, Report)]
    return moments[0], moments[-1]


def fan_frame_seconds() -> float:
    """To compute one frame of the default fan."""
    fan, begun = Fan(), perf_counter()
    for _ in fan.run(DOUBLE):
        pass
    return (perf_counter() - begun) / (fan.until * FRAMES_PER_SECOND)
