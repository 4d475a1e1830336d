"""The process that searches. It reads a `Problem`, and writes its progress and each `Found`.

Many guesses are solved on coarse cells, and the best on finer ones. Work is counted in iterations
and not in seconds, so a busy machine finds the same plan.
"""

import itertools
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
from simlab.controllers.planning.transcription import Scales, Solution, Transcription
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_STARTS, _MOST_STARTS = 12, 24  # the second while none has succeeded
_WORK = 100_000  # iterations times cells; twice that while no start has succeeded
_REFINED, _FINER = 2, 4  # so many of the best get so many times the cells
_ALIKE = 1e-3  # costs this close belong to one optimum, or to its mirror image
_CLOSE = 1.03  # a coarse cost within this of the best may yet win on fine cells
_MOST_STEPS = 128  # in a cell
_SEARCHING = 0.8  # of the progress


class Search:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._equations = problem, Equations(problem)
        self._guesses = Guesses(problem, self._equations)
        self._scales = Scales.of(problem, self._guesses.first)
        self._grid = cache(self._make_grid)
        self._best = math.inf

    def _make_grid(self, cells: int, steps: int) -> Transcription:
        return Transcription(self._problem, self._equations, self._scales, cells, steps)

    def _grid_for(self, time: float, cells: int) -> Transcription:
        """With steps short enough for the fastest mode."""
        needed = max(self._guesses.fastest * time / cells, 1)
        if needed > _MOST_STEPS:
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
        for count, guess in enumerate(itertools.islice(self._guesses, _MOST_STARTS), 1):
            try:
                grid = self._grid_for(guess.time, len(guess.inputs))
            except SimlabError:
                if count == 1:
                    raise
                continue
            before = grid.work
            found = grid.solve(guess)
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
        left = _REFINED
        for coarse in solutions[: 3 * _REFINED]:
            if not left or coarse.cost > _CLOSE * self._best:
                return
            time = coarse.path.time
            grid = self._grid_for(time, _FINER * self._guesses.cells_for(time))
            if fine := grid.solve(coarse.path, is_near=True):
                left -= 1
                yield from self._offered(grid, fine)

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
