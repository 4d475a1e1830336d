"""Least squares over stretches of a record, each of which sets off from a state of its own.

The stretches share only the parameters and the offsets. So the normal equations are an arrow, and
the cost of Levenberg and Marquardt's step grows only as the number of stretches.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from simlab.core.engine.cancelling import checkpoint
from simlab.core.engine.flow import LONG_BURST, Flow
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.studies.fitting.record import Record
from simlab.studies.fitting.unknowns import Unknowns

EXACT = 1e-8  # a misfit, as a part of the signal's spread, that is only the integrator's

_NUDGE = 3e-6  # of the spread: how far a difference quotient should move the signals
_LEAST_DAMPING = 1e-7  # keeps still what the data cannot tell
_STEPS_A_SWING = 5000  # a trial that needs more has strayed far from the data


class Hold(Enum):
    """What is kept still for a while."""

    OFFSETS = auto()
    SHARED = auto()  # the parameters too


class Point(NamedTuple):
    parameters: Array
    offsets: Array
    nodes: Array  # the phase at the start of each stretch


@dataclass(frozen=True, eq=False)
class Trial:
    point: Point
    system: System
    states: Array
    model: Array  # without the offsets
    residuals: Array  # 0 for a blank


class Jacobian(NamedTuple):
    """`[row, signal, unknown]`, by the parameters and offsets, and by the row's own node."""

    shared: Array
    own: Array


class Shooting:
    """`stretches` lists the record's rows in each."""

    def __init__(self, record: Record, unknowns: Unknowns, stretches: list[Any]) -> None:
        self.record, self.unknowns = record, unknowns
        self.rows = np.concatenate(stretches)
        self.parts = [slice(*it) for it in pairwise(np.cumsum([0, *map(len, stretches)]))]
        self.t, self.y = record.t[self.rows], record.y[self.rows]
        self.there = np.isfinite(self.y)
        self.counts = np.maximum(self.there.sum(axis=0), 1)
        self.span = max(self.t[it][-1] - self.t[it][0] for it in self.parts)
        self._nudges = 1e-7 * unknowns.size

    def trial(self, point: Point) -> Trial:
        system = self.unknowns.system(point.parameters)
        states = self._states(system, point.nodes)
        model = signals_of(self.record, system, self.t, states)
        differences = self.y - model
        differences[:, self.record.angles] -= point.offsets
        residuals = np.where(self.there, self.record.short_way(differences), 0)
        if not np.isfinite(residuals).all():
            raise SimlabError(tr("a measured signal has no value here. Try other first guesses."))
        return Trial(point, system, states, model, residuals)

    def attempt(self, point: Point) -> Trial | None:
        try:
            return self.trial(point)
        except SimlabError:
            return None

    def _states(self, system: System, nodes: Array) -> Array:
        states, flow = np.empty((len(self.t), system.layout.size)), Flow()
        for part, node in zip(self.parts, nodes, strict=True):
            follow(flow, system, node, self.t[part], states[part], self.record.period)
        return states

    def rms(self, trial: Trial) -> Array:
        return np.sqrt((trial.residuals**2).sum(axis=0) / self.counts)

    def noise(self, trial: Trial) -> Array:
        """Each signal is weighted by its own scatter."""
        return np.maximum(self.rms(trial), EXACT * self.record.spread)

    def misfit(self, trial: Trial | None) -> float:
        """The residuals as a part of the spread of the data."""
        if trial is None:
            return math.inf
        return float(np.exp(np.log(self.noise(trial) / self.record.spread).mean()))

    def jacobian(self, trial: Trial, holds: Hold | None = None) -> Jacobian:
        record, unknowns, (parameters, offsets, nodes) = self.record, self.unknowns, trial.point
        shared = np.zeros((*self.y.shape, len(parameters) + len(offsets)))
        for i, unit in enumerate(() if holds is Hold.SHARED else np.eye(len(parameters))):
            for _ in range(2):  # again, if the nudge was much too large or small
                nudge = self._nudges[i]
                shared[..., i] = self._quotient(trial, nudge, unit, 0 * nodes[0])
                effect = np.abs(shared[..., i] / record.spread).max()
                most = 1e-4 * max(unknowns.size[i], 0 if unknowns.log[i] else abs(parameters[i]))
                self._nudges[i] = min(_NUDGE / max(effect, 1e-30), most)
                if 0.003 < nudge / self._nudges[i] < 30:
                    break
        shared[:, record.angles, len(parameters) + np.arange(len(offsets))] = not holds
        own = np.empty((*self.y.shape, nodes.shape[1]))
        for i, (unit, size) in enumerate(zip(np.eye(nodes.shape[1]), sizes(trial), strict=True)):
            own[..., i] = self._quotient(trial, 1e-7 * size, 0 * parameters, unit)
        shared[~self.there] = 0
        return Jacobian(shared, own)

    def _quotient(self, trial: Trial, nudge: float, parameters: Array, node: Array) -> Array:
        """The slope in a direction: forwards, or else backwards, as at a limit."""
        for step in (nudge, -nudge):
            moved = trial.point.parameters + step * parameters
            if (moved > self.unknowns.high).any() or (moved < self.unknowns.low).any():
                continue
            try:
                system = self.unknowns.system(moved) if parameters.any() else trial.system
                states = self._states(system, trial.point.nodes + step * node)
            except SimlabError:
                continue
            change = signals_of(self.record, system, self.t, states) - trial.model
            return np.where(self.there & np.isfinite(change), change / step, 0)
        return np.zeros(self.y.shape)

    def is_chaotic(self, trial: Trial, jacobian: Jacobian) -> bool:
        """In regular motion, the effect of the start grows no faster than the count of swings."""
        gain = np.abs(jacobian.own).max(axis=0) * sizes(trial) / self.record.spread[:, np.newaxis]
        return bool(gain.max() > 10 * (1 + math.tau * self.span / self.record.period))

    def solve(
        self,
        trial: Trial,
        enough: float,
        jacobian: Jacobian | None = None,
        most: int = 30,
        holds: Hold | None = None,
    ) -> Trial:
        """Until a step promises to take less than the part `enough` off the sum of squares."""
        damping = 1e-6
        for _ in range(most):
            if self.misfit(trial) < 2 * EXACT:
                break
            noise = self.noise(trial)
            arrow = _Arrow(self, trial, jacobian or self.jacobian(trial, holds), noise)
            jacobian, cost = None, ((trial.residuals / noise) ** 2).sum()
            is_last = arrow.step(_LEAST_DAMPING)[1] < enough * cost
            while True:
                point, promise = arrow.step(damping)
                found = self.attempt(point)
                gain = cost - ((found.residuals / noise) ** 2).sum() if found else -math.inf
                if found and gain > 0:
                    break
                damping = max(10 * damping, 1e-4)
                if is_last or damping > 1e6 or promise < 1e-3 * enough * cost:
                    return trial
            trial = found
            damping = (
                max(damping / 10, _LEAST_DAMPING) if gain > promise / 4 else max(3 * damping, 1e-4)
            )
            if is_last or gain < enough * cost / 10:
                break
        return trial


class _Arrow:
    """The normal equations at one trial."""

    def __init__(self, shooting: Shooting, trial: Trial, jacobian: Jacobian, noise: Array) -> None:
        self.point, self.unknowns = trial.point, shooting.unknowns
        columns = np.concatenate([*jacobian, trial.residuals[..., np.newaxis]], axis=2)
        columns /= noise[:, np.newaxis]
        blocks = (columns[it].reshape(-1, columns.shape[2]) for it in shooting.parts)
        products, count = np.array([it.T @ it for it in blocks]), jacobian.shared.shape[2]
        shared, own = slice(count), slice(count, -1)
        self.corner, self.slope = products[:, shared, shared].sum(0), products[:, shared, -1].sum(0)
        self.blocks, self.edges = products[:, own, own], products[:, own, shared]
        self.own_slopes = products[:, own, -1:]

    def step(self, damping: float) -> tuple[Point, float]:
        """Where it leads, and the fall in the sum of squares that it promises."""
        (parameters, offsets, nodes), unknowns = self.point, self.unknowns
        sides = np.concatenate([self.edges, self.own_slopes], axis=2)
        solved = np.linalg.solve(_damped(self.blocks, damping), sides)
        taken = np.einsum("kia,kib->ab", self.edges, solved)
        matrix, slope = _damped(self.corner, damping) - taken[:, :-1], self.slope - taken[:, -1]
        # A logarithm moves by 1 at most. Whatever meets a limit is held there, and the rest adapt.
        reach = np.where(unknowns.log, 1.0, math.inf)
        low = np.append(np.maximum(unknowns.low - parameters, -reach), -np.ones(len(offsets)))
        high = np.append(np.minimum(unknowns.high - parameters, reach), np.ones(len(offsets)))
        step = _within(matrix, slope, low, high)
        moves = solved[..., -1] - solved[..., :-1] @ step
        promise = step @ (2 * self.slope - self.corner @ step)
        promise += 2 * (moves * (self.own_slopes[..., 0] - self.edges @ step)).sum()
        promise -= np.einsum("ki,kij,kj->", moves, self.blocks, moves)
        count = len(parameters)
        moved = np.clip(parameters + step[:count], unknowns.low, unknowns.high)
        return Point(moved, offsets + step[count:], nodes + moves), float(promise)


def _damped(matrix: Array, damping: float) -> Array:
    diagonal = np.einsum("...ii->...i", matrix)
    extra = np.where(diagonal > 0, damping * diagonal, 1)
    return matrix + extra[..., np.newaxis] * np.eye(matrix.shape[-1])


def _within(matrix: Array, slope: Array, low: Array, high: Array) -> Array:
    """The least of x·M·x/2 − slope·x in a box about 0, by active sets."""
    x, free = np.zeros(len(slope)), np.ones(len(slope), bool)
    for _ in range(4 * len(x)):
        move = np.zeros(len(x))
        move[free] = np.linalg.solve(matrix[np.ix_(free, free)], (slope - matrix @ x)[free])
        wall = np.where(move > 0, high, low)
        room = np.divide(wall - x, move, out=np.full(len(x), math.inf), where=move != 0)
        if room[first := room.argmin()] < 1:
            x += room[first] * move
            x[first], free[first] = wall[first], False
            continue
        x += move
        pull = slope - matrix @ x
        inwards = ~free & np.where(pull > 0, x < high, x > low)
        if not inwards.any():
            break
        free[inwards.argmax()] = True
    return x


def sizes(trial: Trial) -> Array:
    """How far each entry of the phase ranges."""
    phases = trial.states[:: len(trial.states) // 2000 + 1, trial.system.layout.phase]
    spread = np.minimum(phases.std(axis=0), np.where(trial.system.turns, 1, math.inf))
    return np.where(spread > 1e-12, np.maximum(spread, 1e-4 * np.abs(phases).max(axis=0)), 1)


def follow(
    flow: Flow, system: System, phase: Array, times: Array, out: Array, period: float
) -> None:
    """Fill `out` with the states at `times`, from this phase at the first."""
    flow.restart(system, times[0], system.state_at(phase))
    filled, most = 0, flow.steps + _STEPS_A_SWING * (1 + (times[-1] - times[0]) / period)
    while filled < len(times):
        checkpoint()
        filled += flow.advance(times[filled:], out[filled:], LONG_BURST // 10)
        if flow.failure or flow.steps > most:
            raise SimlabError(
                flow.failure
                or tr("the model moves far faster than the data. Try other first guesses.")
            )


def signals_of(record: Record, system: System, t: Array, states: Array) -> Array:
    names = [it.name for it in system.variables]
    if all(it in names for it in record.names):
        return states[:, [names.index(it) for it in record.names]]
    rows = Rows(t, states)
    with np.errstate(all="ignore"):
        return np.column_stack([system.signals[it].compute(rows) for it in record.names])
