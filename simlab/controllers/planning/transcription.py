"""Total discretisation: the states at the cells' edges, the inputs and the time are all unknowns.

Each cell's end must meet the next cell's start. IPOPT solves the sparse programme that results.
"""

from functools import cache
from typing import Any, NamedTuple

import casadi
import numpy as np

from simlab.controllers.planning.equations import Equations
from simlab.controllers.planning.problem import Path, Problem, narrowed
from simlab.core.values.arrays import Array

_SMOOTHING = 2e-5  # the cost of a jump of an input: it stops chatter where the optimum is singular
_JUMP, _PARTS = 0.15, 6  # a share of an input's range, and the parts of a cell beside such a jump
_TIME_RANGE = (0.02, 8.0)  # times that of the guess
_EXACT = 1e-12  # a gap between cells, as a share of the variable's scale
_QUIET: dict[str, Any] = {"print_time": False, "show_eval_warnings": False, "calc_lam_p": False}
_IPOPT = {"print_level": 0, "sb": "yes", "bound_relax_factor": 0.0, "mumps_pivot_order": 0}
_COLD = {"max_iter": 150, "tol": 1e-6, "mu_init": 1e-2}
_NEAR = {"max_iter": 200, "tol": 1e-8, "mu_init": 1e-5, "bound_push": 1e-4, "bound_frac": 1e-4}
_WARM = {
    "max_iter": 40,
    "tol": 1e-8,
    "constr_viol_tol": _EXACT,
    "mu_init": 1e-9,
    "warm_start_init_point": "yes",
    **{f"warm_start_{it}_push": 1e-12 for it in ("bound", "slack_bound", "mult_bound")},
    **{f"warm_start_{it}_frac": 1e-12 for it in ("bound", "slack_bound")},
}


class Scales(NamedTuple):
    """Everyday sizes, by which every unknown is of the order of 1."""

    time: float
    phase: Array
    inputs: Array

    @classmethod
    def of(cls, problem: Problem, path: Path) -> "Scales":
        phase = np.ptp(path.phases.clip(*problem.tracks.T), axis=0)
        travel = phase[problem.rates] * path.time / 100
        phase[problem.positions] = np.maximum(phase[problem.positions], travel)
        phase = np.maximum(phase, 1e-3 * phase.max()) + (not phase.any())
        used = np.abs(path.inputs).max() or 1.0
        reach = np.abs(problem.limits).max(axis=1)
        inputs = np.minimum(reach, used) if problem.duration else reach
        return cls(path.time, phase / 2, inputs + (inputs == 0))


class Solution(NamedTuple):
    path: Path
    cost: float  # the time or the effort
    answer: dict[str, Any]  # the solver's own, with its multipliers


class Transcription:
    """`edges` are shares of the time, and a cell has `steps` steps. `work` counts iterations."""

    def __init__(
        self, problem: Problem, equations: Equations, scales: Scales, edges: Array, steps: int
    ) -> None:
        self._problem, self._equations, self._scales = problem, equations, scales
        self._edges, self._widths = edges, np.diff(edges)
        self.cells, self.steps, self.work = len(edges) - 1, steps, 0
        self._tracked = np.flatnonzero(np.isfinite(problem.tracks).any(axis=1)).tolist()
        self._programme = self._written()
        self._solver = cache(self._make_solver)

    def _written(self) -> dict[str, Any]:
        equations, scales, cells = self._equations, self._scales, self.cells
        share, x, u = equations.symbols()
        time, width = casadi.SX.sym("time"), casadi.SX.sym("width")
        h, phase = width * time * scales.time, x * scales.phase
        end = equations.cell(self.steps)(share * time * scales.time, phase, u * scales.inputs, h)
        # A parabola lies within the triangle of its ends and their tangents' meeting point. So
        # with that on the track too, nothing overshoots between two edges.
        ahead = [(phase[i] + h / 2 * phase[i + 1]) / scales.phase[i] for i in self._tracked]
        results = [end / scales.phase, casadi.SX(casadi.vertcat(*ahead))]
        cell = casadi.Function("cell", [share, width, x, u, time], results)

        T = casadi.MX.sym("T")
        X, U = casadi.MX.sym("X", x.numel(), cells + 1), casadi.MX.sym("U", u.numel(), cells)
        shares, widths = casadi.DM(self._edges[:-1]).T, casadi.DM(self._widths).T
        ends, aheads = cell.map(cells)(shares, widths, X[:, :-1], U, T)
        if self._problem.duration:
            weights = casadi.diag(scales.inputs / scales.inputs.max())
            cost = casadi.sum1((weights @ U) ** 2) @ widths.T
        else:
            # Short cells lie where a jump is meant, so there it costs next to nothing.
            weights = (np.minimum(self._widths[1:], self._widths[:-1]) / self._widths.max()) ** 4
            cost = T + _SMOOTHING * casadi.sum1((U[:, 1:] - U[:, :-1]) ** 2) @ casadi.DM(weights)
        return {
            "x": casadi.veccat(T, X, U),
            "f": 10 * cost,
            "g": casadi.veccat(ends - X[:, 1:], aheads),
        }

    def _make_solver(self, **options: Any) -> Any:
        if self._equations.is_linear:  # it has one optimum, so another start would not help
            options["max_iter"] *= 4
        settings: dict[str, Any] = {**_QUIET, "ipopt": _IPOPT | options}
        return casadi.nlpsol("plan", "ipopt", self._programme, settings)

    def solve(self, guess: Path, is_near: bool = False) -> Solution | None:
        guess = _resampled(guess, self._edges)
        start = self._packed(guess.time, guess.phases, guess.inputs)
        return self._run(_NEAR if is_near else _COLD, guess, 0, x0=start)

    def solve_with_care(self, guess: Path) -> Solution | None:
        """First any motion that takes the guess's time, and from that the quickest.

        From a poor guess, a free time shrinks before the cells have met, and then they never do.
        """
        guess = _resampled(guess, self._edges)
        start = self._packed(guess.time, guess.phases, guess.inputs)
        possible = self._run(_COLD, guess, 0, (1, 1), x0=start)
        return possible and self.solve(possible.path)

    def exact(self, solution: Solution) -> Solution | None:
        """The same, without the error of the steps.

        That error is found with far shorter steps, and then allowed for in each cell's equation.
        """
        for _ in range(8):
            path, answer = solution.path, solution.answer
            true = self._ends(path, 32 * self.steps)
            gap = np.abs((true - path.phases[1:]) / self._scales.phase).max()
            if gap < 10 * _EXACT:
                return solution
            errors = (self._ends(path, self.steps) - true) / self._scales.phase
            if not np.abs(errors).max() < 0.1:
                return None
            warm = {"x0": answer["x"], "lam_x0": answer["lam_x"], "lam_g0": answer["lam_g"]}
            if not (better := self._run(_WARM, path, errors, **warm)):
                return None
            solution = better
        return solution if gap < 1000 * _EXACT else None

    def _ends(self, path: Path, steps: int) -> Array:
        """Where each cell leads from its own start."""
        step, x = self._equations.cell(self.steps).map(self.cells), casadi.DM(path.phases[:-1].T)
        t, h = (path.time * casadi.DM(it).T for it in (self._edges[:-1], self._widths))
        parts, u = steps // self.steps, casadi.DM(path.inputs.T)
        for i in range(parts):
            x = step(t + i * h / parts, x, u, h / parts)
        return x.full().T

    def _run(
        self,
        options: dict[str, Any],
        guess: Path,
        errors: Any,
        span: tuple[float, float] = _TIME_RANGE,
        **start: Any,
    ) -> Solution | None:
        solver = self._solver(**options)
        answer = solver(**start, **self._bounds(guess, errors, span))
        self.work += solver.stats()["iter_count"]
        if not solver.stats()["success"]:
            return None
        scales, flat = self._scales, answer["x"].full().ravel()
        phases, inputs = np.split(flat[1:], [guess.phases.size])
        phases = phases.reshape(self.cells + 1, -1) * scales.phase
        phases[[0, -1]] = guess.phases[[0, -1]]
        inputs = (inputs.reshape(self.cells, -1) * scales.inputs).clip(*self._problem.usable.T)
        time = self._problem.duration or float(flat[0] * scales.time)
        cost = time * (self._widths @ (inputs**2).sum(axis=1) if self._problem.duration else 1)
        return Solution(Path(time, phases, inputs, self._edges), float(cost), answer)

    def _packed(self, time: float, phases: Array, inputs: Array) -> Array:
        scales = self._scales
        parts = time / scales.time, phases / scales.phase, inputs / scales.inputs
        return np.concatenate([np.ravel(it) for it in parts])

    def _bounds(self, guess: Path, errors: Any, span: tuple[float, float]) -> dict[str, Array]:
        problem, bounds = self._problem, {}
        # Feedback needs room on the track too, but the start and the goal may be at its very end.
        s = self._edges
        margins = problem.reserve / 2 * np.minimum(4 * np.minimum(s, 1 - s), 1)
        tracks = np.array([narrowed(problem.tracks, it) for it in margins])
        gaps = np.broadcast_to(errors, guess.phases[1:].shape)
        for side, name in enumerate(("lb", "ub")):
            phases = tracks[..., side].copy()
            phases[[0, -1]] = guess.phases[[0, -1]]
            time = problem.duration or guess.time * span[side]
            inputs = np.tile(problem.usable[:, side], (self.cells, 1))
            ahead = np.tile(problem.tracks[:, side] / self._scales.phase, (self.cells, 1))
            ahead[[0, -1]] = (-np.inf, np.inf)[side]  # the start and the goal fix these
            bounds[f"{name}x"] = self._packed(time, phases, inputs)
            bounds[f"{name}g"] = np.append(gaps, ahead[:, self._tracked])
        return bounds


def edges_about_switches(path: Path, limits: Array) -> Array | None:
    """With the cells on both sides of each jump divided. None if there is no jump."""
    jumps = (np.abs(np.diff(path.inputs, axis=0)) > _JUMP * np.ptp(limits, axis=1)).any(axis=1)
    parts = np.where(np.append(jumps, False) | np.append(False, jumps), _PARTS, 1)
    cells = zip(path.edges, path.edges[1:], parts, strict=False)
    starts = [np.linspace(*it, endpoint=False) for it in cells]
    return np.concatenate([*starts, [1.0]]) if jumps.any() else None


def _resampled(path: Path, edges: Array) -> Path:
    phases = np.column_stack([np.interp(edges, path.edges, it) for it in path.phases.T])
    within = np.searchsorted(path.edges[1:-1], (edges[1:] + edges[:-1]) / 2)
    return Path(path.time, phases, path.inputs[within], edges)
