"""An optimiser's answer becomes a plan only once Simlab's own integrator has confirmed it."""

import numpy as np

from simlab.controllers.planning.plan import Plan
from simlab.controllers.planning.problem import Found, Path, Problem
from simlab.core.engine.cancelling import checkpoint
from simlab.core.engine.integrator import Integrator, Stop
from simlab.core.mechanics.forced import Forced
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array

# Shares of the range that a variable covers. A piece starts on the path, so it must do far better.
_MOST_MISS, _MOST_IN_A_PIECE, _MOST_OVERSHOOT = 1e-4, 1e-7, 1e-4
_PIECES = (1, 4, 16)
_LOOKS = 4  # at the track's ends, in each cell
_MOST_STEPS = 20_000  # in a cell


def checked(system: System, problem: Problem, found: Found) -> Plan | None:
    """None unless the inputs take the system to the goal, and keep it on the track."""
    path, forced = found.path, system.forced
    times = path.time * path.edges
    ranges = np.ptp(path.phases, axis=0)
    ranges = np.maximum(ranges, max(1e-3 * ranges.max(), 1e-6))
    for pieces in _PIECES:
        replays = [
            _replayed(forced, path, problem.start_time + times, cells.tolist())
            for cells in np.array_split(np.arange(len(path.inputs)), pieces)
        ]
        misses, seen = np.abs([it for it, _ in replays]), np.vstack([it for _, it in replays])
        if (misses <= ranges * (_MOST_MISS if pieces == 1 else _MOST_IN_A_PIECE)).all():
            break
    else:
        return None
    if (np.abs(seen - seen.clip(*problem.tracks.T)) > _MOST_OVERSHOOT * ranges).any():
        return None
    return _plan_of(system, problem, found, float(misses.max()), pieces)


def _plan_of(system: System, problem: Problem, found: Found, miss: float, pieces: int = 1) -> Plan:
    path, named = found.path, system.principal_variables
    goal = {it.name: float(problem.goal[system.variables.index(it)]) for it in named}
    times = path.time * path.edges
    minimize = "effort" if problem.duration else "time"
    limits = np.array([it.limits for it in system.input_variables], float)
    return Plan(
        times, path.phases, path.inputs, goal, minimize, miss, limits, found.can_stay, pieces
    )


def _replayed(forced: Forced, path: Path, times: Array, cells: list[int]) -> tuple[Array, Array]:
    """The error after these cells, NaN if the integrator gives up, and the phases on the way."""
    phase, seen = path.phases[cells[0]], []
    for cell in cells:
        checkpoint()
        dynamics, state = forced.under(path.inputs[cell], phase)
        looks, rows = (
            np.linspace(times[cell], times[cell + 1], _LOOKS + 1),
            np.zeros((_LOOKS, len(state))),
        )
        _, stop = Integrator(dynamics, looks[0], state).advance(looks[1:], rows, _MOST_STEPS)
        seen.append(rows[:, : len(phase)])
        if stop != Stop.DONE:
            return np.full_like(phase, np.nan), np.vstack(seen)
        phase = seen[-1][-1]
    return phase - path.phases[cells[-1] + 1], np.vstack(seen)
