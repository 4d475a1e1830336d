"""The process that searches. It reads a `Problem`, and writes its progress and each `Found`.

Many guesses are solved on coarse cells, and the best on finer ones. Work is counted in iterations
and not in seconds, so a busy machine finds the same plan.
"""

import math
import os
import pickle
import sys
import threading
from collections.abc import Iterator
from functools import cache

import numpy as np

from simlab.controllers.planning.equations import Equations
from simlab.controllers.planning.guesses import Guesses
from simlab.controllers.planning.problem import Found, Path, Problem
from simlab.controllers.planning.transcription import (
    Scales,
    Solution,
    Transcription,
    edges_about_switches,
)
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_STARTS, _MOST_STARTS = 16, 28  # the second while none has succeeded
_WORK = 100_000  # iterations times cells; twice that while no start has succeeded
_REFINED, _FINER = 2, 4  # so many of the best get so many times the cells
_SHARPENINGS = 3
_ALIKE = 1e-3  # costs this close belong to one optimum, or to its mirror image
_CLOSE = 1.03  # a coarse cost within this of the best may yet win on fine cells
_LONGEST_STEP, _MOST_STEPS = 0.5, 256  # in the fastest mode's time constants; in a cell
_SEARCHING = 0.8  # of the progress


class Search:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._equations = problem, Equations(problem)
        self._guesses = Guesses(problem, self._equations)
        self._scales = Scales.of(problem, self._guesses.first)
        self._grid = cache(
            lambda cells, steps: self._make_grid(np.linspace(0, 1, cells + 1), steps)
        )
        self._best = math.inf

    def _make_grid(self, edges: Array, steps: int) -> Transcription:
        return Transcription(self._problem, self._equations, self._scales, edges, steps)

    def _grid_for(self, time: float, cells: int) -> Transcription:
        """With steps short enough for the fastest mode."""
        needed = max(self._guesses.fastest * time / cells / _LONGEST_STEP, 1)
        if needed > _MOST_STEPS and not self._equations.is_constant:
            raise SimlabError(
                tr(
                    "the plant has a mode of {rate:.3g} 1/s, too fast for a plan of about "
                    "{time:.3g} s. Leave that mode out, or choose a nearer goal.",
                    rate=self._guesses.fastest,
                    time=time,
                )
            )
        return self._grid(cells, 2 ** math.ceil(math.log2(needed)))

    def __iter__(self) -> Iterator[float | Found]:
        solutions: list[Solution] = []
        starts, work = 1 if self._equations.is_linear else _STARTS, 0
        for count in range(1, _MOST_STARTS + 1):
            best_time = min((it.path.time for it in solutions), default=None)
            guess = self._guesses.nth(count - 1, best_time)
            try:
                grid = self._grid_for(guess.time, len(guess.inputs))
            except SimlabError:
                if count == 1:
                    raise
                continue
            before = grid.work
            is_hard = count > 1 and not solutions and not self._problem.duration
            found = grid.solve_with_care(guess) if is_hard else grid.solve(guess)
            if found and not any(abs(found.cost - it.cost) <= _ALIKE * it.cost for it in solutions):
                solutions.append(found)
                yield from self._offered(grid, found)
            work += (grid.work - before) * grid.cells
            done = max(count / starts, work / _WORK)
            if not solutions:
                done = max(count / _MOST_STARTS, work / _WORK / 2)
            yield _SEARCHING * min(done, 1.0)
            if done >= 1:
                break
        yield from self._refined(sorted(solutions, key=lambda it: it.cost))

    def _refined(self, solutions: list[Solution]) -> Iterator[Found]:
        """A coarse optimum may owe itself to its long steps. Then the next takes its place."""
        refined: list[tuple[Solution, int]] = []
        for coarse in solutions[: 3 * _REFINED]:
            if len(refined) == _REFINED or coarse.cost > _CLOSE * self._best:
                break
            time = coarse.path.time
            grid = self._grid_for(time, _FINER * self._guesses.cells_for(time))
            if fine := grid.solve(coarse.path, is_near=True):
                refined.append((fine, grid.steps))
                yield from self._offered(grid, fine)
        if refined and not self._problem.duration:
            yield from self._sharpened(*min(refined, key=lambda it: it[0].cost))

    def _sharpened(self, solution: Solution, steps: int) -> Iterator[Found]:
        """Each switch is placed within its cell, and again if that gained much."""
        for _ in range(_SHARPENINGS):
            if (edges := edges_about_switches(solution.path, self._problem.usable)) is None:
                return
            grid = self._make_grid(edges, steps)
            if not (sharp := grid.solve(solution.path, is_near=True)):
                return
            yield from self._offered(grid, sharp)
            if solution.cost - sharp.cost < _ALIKE * sharp.cost:
                return
            solution = sharp

    def _offered(self, grid: Transcription, solution: Solution) -> Iterator[Found]:
        if solution.cost < self._best and (exact := grid.exact(solution)):
            self._best = min(self._best, exact.cost)
            yield Found(exact.path, self._can_stay(exact.path))

    def _can_stay(self, path: Path) -> bool:
        rates = self._scales.phase / path.time
        return self._equations.can_stay(path.time, path.phases[-1], self._problem.limits, rates)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever a solver prints stays out of it
    problem = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()

    def send(message: object) -> None:
        pickle.dump(message, pipe)
        pipe.flush()

    try:
        with np.errstate(all="ignore"):
            for message in Search(problem):
                send(message)
    except SimlabError as error:
        send(error.message)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".strip().splitlines()[-1][:200]
        send(tr("the optimiser failed ({cause}). Simplify the equations.", cause=cause))
    send(None)


if __name__ == "__main__":
    main()
