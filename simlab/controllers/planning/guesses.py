"""Where the optimiser sets off from, so that nobody is asked for a guess.

The first guess is the motion of least effort of the linearised system, in the shortest time for
which its inputs are about as large as the limits. It has the right number of swings, and it gives
the problem its scales. The others vary the time, the way round, and the swings.
"""

import itertools
import math

import numpy as np

from simlab.controllers.planning.equations import Equations
from simlab.controllers.planning.problem import Path, Problem
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

FEWEST_CELLS, MOST_CELLS, MOST_SWINGS = 40, 400, 50

_CELLS_PER_RADIAN = 2.0  # of the quickest oscillation
_TIMES = np.geomspace(1e-6, 1e5, 115)  # s
_LOAD = 0.88  # a sine of about this root mean square does what a square wave at the limits does
_FAR = 1.0  # rad
_MOST_GROWTH = 12.0  # e-foldings, beyond which a linear guess is mostly rounding
# Of the time. Their counts are prime, so that each way round meets each of them.
_WIDE, _NEARBY = (1.0, 1.3, 1.8, 0.7, 2.5, 0.4, 4.0), (0.85, 0.7, 1.0, 0.55, 1.2)
_SHORT_FIRST = (0.25, 1.0, 0.5, 1.6, 0.15, 0.7, 2.5)  # few cells fail sooner than many succeed


class Guesses:
    def __init__(self, problem: Problem, equations: Equations) -> None:
        self._problem, self._equations = problem, equations
        low, high = problem.usable.T
        self._bounded = np.isfinite(high - low)
        with np.errstate(invalid="ignore"):
            self._idle = np.where(self._bounded, (low + high) / 2, np.clip(0, low, high))
        self._reach = np.where(self._bounded, (high - low) / 2, 1.0)
        points = _points_of_rest(problem)
        poles = [np.linalg.eigvals(equations.slopes(0, it, self._idle)[0]) for it in points]
        self.fastest = float(np.abs(poles).max())  # 1/s
        self._frequency = float(np.abs(np.imag(poles)).max())
        self._growth = float(np.real(poles).max())
        # The linearised system is most like the true one about a true rest, and a stable one.
        growths = np.real(poles).max(axis=1).round(6)
        self._about = points[np.lexsort([growths, [not self._is_rest(it) for it in points]])[0]]
        self.goals = _ways_round(problem, max(self._frequency, self._growth))
        self.first = self._first()

    def _is_rest(self, phase: Array) -> bool:
        A, B, drift = self._equations.slopes(0, phase, self._idle)
        left = drift - B @ np.linalg.lstsq(B, drift, rcond=None)[0]
        return bool(np.abs(left).max() <= 1e-6 * np.abs(A).max())

    def cells_for(self, time: float) -> int:
        """A multiple of the fewest, so that few solvers need building."""
        wanted = _CELLS_PER_RADIAN * max(self._frequency, self._growth) * time
        return min(FEWEST_CELLS * max(math.ceil(wanted / FEWEST_CELLS), 1), MOST_CELLS)

    def nth(self, number: int, best_time: float | None) -> Path:
        """Times range widely until a plan is known, and then stay near that plan's."""
        is_long = len(self.first.inputs) > FEWEST_CELLS and not self._equations.is_linear
        stretches = _NEARBY if best_time else _SHORT_FIRST if is_long else _WIDE
        time = (best_time or self.first.time) * stretches[number % len(stretches)]
        time, goal = self._problem.duration or time, self.goals[number % len(self.goals)]
        rounds = 1 if self._problem.duration else 2
        is_linear = number < rounds * len(self.goals) or self._equations.is_linear
        linear = self._linear(goal, time) if is_linear else None
        return linear or self._swinging(goal, time, np.random.default_rng(number))

    def _first(self) -> Path:
        goal, duration = self.goals[0], self._problem.duration
        longest = MOST_SWINGS * math.tau / self._frequency if self._frequency else math.inf
        for time in [duration] if duration else _TIMES:
            if time > longest and (duration or self._equations.is_linear):
                message = tr(
                    "the goal is not reached within {swings} swings, or {time:.3g} s, which is "
                    "the most for a plan. Choose a nearer goal, a stronger input or less time.",
                    swings=MOST_SWINGS,
                    time=longest,
                )
                raise SimlabError(message)
            if time > longest:
                break
            path = self._linear(goal, time)
            if path and duration:
                return path
            if path and self._load(path) < _LOAD:
                shorter = (self._linear(goal, time * it) for it in np.arange(0.8, 1, 0.02))
                return next((it for it in shorter if it and self._load(it) < _LOAD), path)
        pace = max(self._frequency, self._growth)
        time = duration or (math.tau / pace if pace > 1e-6 else 1.0)
        return self._swinging(goal, time, np.random.default_rng(0))

    def _load(self, path: Path) -> float:
        """The inputs' root mean square, as a share of their reach."""
        shares = (path.inputs - self._idle) / np.where(self._reach, self._reach, 1)
        return float(np.sqrt((shares**2).mean(axis=0)).max())

    def _linear(self, goal: Array, time: float) -> Path | None:
        """None if the linearised system cannot get there."""
        problem, cells, n = self._problem, self.cells_for(time), len(goal)
        A, B, drift = self._equations.slopes(0, self._about, self._idle)
        if np.linalg.eigvals(A).real.max() * time > _MOST_GROWTH:
            return None
        whole = np.zeros((n + len(self._idle) + 1,) * 2)
        whole[:n] = np.column_stack([A, B * self._reach, drift - A @ self._about])
        F, G, shift = np.hsplit(_exponential(whole * time / cells)[:n], [n, -1])
        effects, coasting = [G], problem.start
        for _ in range(cells):
            effects.append(F @ effects[-1])
            coasting = F @ coasting + shift[:, 0]
        reach = np.hstack(effects[-2::-1])
        norms = np.linalg.norm(reach, axis=1) + ~reach.any(axis=1)
        reach, gap = reach / norms[:, np.newaxis], (goal - coasting) / norms
        if not np.isfinite(reach).all() or not np.isfinite(gap).all():
            return None
        shares = np.linalg.lstsq(reach, gap, rcond=1e-10)[0]
        if np.abs(reach @ shares - gap).max() > 1e-4 * np.abs(gap).max():
            return None
        shares, phases = shares.reshape(cells, -1), [problem.start]
        for it in shares:
            phases.append(F @ phases[-1] + G @ it + shift[:, 0])
        return Path(time, np.array([*phases[:-1], goal]), self._idle + shares * self._reach)

    def _swinging(self, goal: Array, time: float, random: np.random.Generator) -> Path:
        """A smooth move to the goal, with a few swings of each variable on the way."""
        problem, cells = self._problem, self.cells_for(time)
        s = np.linspace(0, 1, cells + 1)[:, np.newaxis]
        gap = goal - problem.start
        size = np.where(problem.turns, 1.5, np.abs(gap) / 2 + 0.3) * random.uniform(
            0.4, 1.3, len(gap)
        )
        size *= random.choice((-1, 1), len(gap))
        half_swings = random.uniform(0.5, 1.3) * max(self._frequency * time / math.pi, 2)
        swings = np.sin(math.pi * s) * np.sin(math.pi * half_swings * (1 - s))
        phases = problem.start + gap * s ** random.uniform(1, 4) + size * swings
        phases = phases.clip(*problem.tracks.T)
        if problem.coordinates:
            phases[:, problem.rates] = np.gradient(
                phases[:, problem.positions], time / cells, axis=0
            )
        phases[0], phases[-1] = problem.start, goal
        # An input may have no effect at the middle of its range, as u³ has none at 0.
        inputs = self._idle + 0.2 * self._reach * np.cos(math.pi * half_swings * s[1:])
        return Path(time, phases, inputs)


def _nearest(problem: Problem, phase: Array, to: Array) -> Array:
    """The same phase, with each angle's turn chosen to be nearest."""
    return phase - problem.turns * np.rint((phase - to) / math.tau)


def _points_of_rest(problem: Problem) -> list[Array]:
    """Where it may be able to rest: at its start, at its goal, or hanging below a far goal."""
    still, goal = problem.start.copy(), _nearest(problem, problem.goal, problem.start)
    still[problem.rates] = 0
    if not (np.abs(goal - still) * (problem.turns > 0) > _FAR / 2).any():
        return [still, goal]
    first = np.arange(len(goal)) == np.argmax(problem.turns)  # the others may be counted from it
    below = (goal + problem.turns / 2 * it for it in (1, first))
    return [still, goal, *(_nearest(problem, it, still) for it in below)]


def _ways_round(problem: Problem, pace: float) -> list[Array]:
    """The goal with each likely number of turns of each angle, the likeliest first."""
    nearest, choices = _nearest(problem, problem.goal, problem.start), []
    paced = 2 * problem.coordinates if pace > 1e-6 else 0
    for index, (start, goal) in enumerate(zip(problem.start, nearest, strict=True)):
        ends = [goal]
        if problem.turns[index]:
            if abs(goal - start) > _FAR:
                ends.append(goal - math.copysign(math.tau, goal - start))
            # A link that whirls cannot stop short, so the first turn beyond its coasting is best.
            coasting = problem.start[index + 1] / pace if index < paced else 0.0
            if abs(coasting) > _FAR / 2:
                onward = math.ceil if coasting > 0 else math.floor
                ends.insert(0, goal + math.tau * onward((start + coasting - goal) / math.tau))
        choices.append(list({round(it, 6): it for it in ends}.values()))
    ranks = itertools.islice(itertools.product(*(range(len(it)) for it in choices)), 1000)
    return [
        np.array([ends[i] for ends, i in zip(choices, rank, strict=True)])
        for rank in sorted(ranks, key=sum)[:9]
    ]


def _exponential(matrix: Array) -> Array:
    """By scaling and squaring. Importing scipy's would delay the first plan."""
    halvings = max(math.frexp(np.abs(matrix).sum(axis=1).max())[1] + 4, 0)
    small, total = matrix / 2.0**halvings, np.eye(len(matrix))
    for order in range(8, 0, -1):
        total = np.eye(len(matrix)) + small @ total / order
    return np.linalg.matrix_power(total, 2**halvings)
