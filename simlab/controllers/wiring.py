"""One loop's parts, packed into the constants that `feedback.py` reads."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from simlab.controllers import feedback as at
from simlab.controllers.compensator import Compensator
from simlab.controllers.trajectory import Trajectory
from simlab.core.mechanics.description import Equilibrium
from simlab.core.mechanics.dynamics import Dynamics, run_callback
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array

_ENTRIES = {
    at.BEGUN: "begun",
    at.EFFORT: "effort",
    at.DISTURBED: "disturbed",
    at.MEMORY: "controller",
    at.SAMPLES: "samples",
    at.READING: "reading",
    at.ESTIMATE: "estimate",
    at.QUEUE: "demands",
    at.HELD: "held",
    at.CELL: "cell",
}


def split_delay(delay: float, period: float) -> tuple[int, float]:
    """Whole samples, and the seconds that are left."""
    lag = math.floor((delay + at.SAME_TIME) / period)
    late = delay - lag * period
    return lag, late if late > at.SAME_TIME else 0.0


@lru_cache(maxsize=64)
def loop_layout(
    plant: Layout, moving: tuple[tuple[str, int], ...], held: tuple[tuple[str, int], ...]
) -> Layout:
    """The same object for the same sizes, by which a change of layout is noticed."""
    return plant.extended(dict(moving), dict(held)) if moving or held else plant


@dataclass(frozen=True, eq=False)
class Wiring:
    """Where the layout has them, `effort` gets ∫|u|² dt, and the horizon began at `begun`."""

    layout: Layout
    compensator: Compensator
    goal: Equilibrium
    C: Array
    D: Array
    limits: Array  # low and high, for each input
    turns: Array  # 2π for each angle of the phase
    centres: Array | float = 0.0  # an angle's distance from the goal is within half a turn of this
    cut_out: int = -1  # while this entry of the state is not 0, u is
    reference: float = 0.0
    disturbance: float = 0.0
    onset: float = 0.0
    period: float = 0.0
    delay: float = 0.0
    noise: Array | float = 0.0
    seed: int = 0
    repeats: bool = False  # each demand is the last one, unless it is set from outside
    trajectory: Trajectory | None = None  # it takes the place of the goal, with a row for each gain

    def around(self, plant: Dynamics, first_input: int) -> Dynamics:
        """`plant` reads its inputs from its constants, from `first_input` on."""
        table, start = self._table.copy(), len(self._table)
        table[[at.RATES, at.PLANT]] = plant.rates.address, start
        table[at.FIRST_INPUT] = start + first_input
        return replace(
            plant.wrapped(at.closed_loop, table),
            moving=plant.moving + (0 if self.period else self.compensator.size),
            sampler=at.sampler if self._is_timed else None,
            sampler_constants=0,
        )

    def settle(self, t: float, state: Array) -> None:
        """Make whatever timed changes are due, as the integrator does at a restart."""
        if self._is_timed:
            run_callback(at.sampler.address, t, state, self._table.copy(), np.zeros(1))

    def inputs(self, rows: Rows) -> Array:
        return self._tabulated(rows, 0)

    def estimates(self, rows: Rows) -> Array:
        if self.period:
            return rows.states[:, self.layout.estimate]
        return self._tabulated(rows, len(self.turns))[:, len(self.limits) :]

    def errors(self, state: Array) -> Array:
        """The phase's distance from the goal, as the sensors take it."""
        gap = state[self.layout.phase] - self.goal.phase
        return gap - self.turns * np.rint((gap - self.centres) / math.tau)

    @property
    def _is_timed(self) -> bool:
        return bool(self.period or self.disturbance or self.trajectory)

    def _tabulated(self, rows: Rows, extra: int) -> Array:
        states = np.array(rows.states, order="C")
        if (lacking := self.layout.size - states.shape[1]) > 0:  # rows of phases alone
            states = np.pad(states, [(0, 0), (0, lacking)])
        values = np.empty((len(rows.t), len(self.limits) + extra))
        at.tabulate(self._table.copy(), np.array(rows.t, float), states, values)
        return values

    @cached_property
    def _disturbances(self) -> Array:
        return self.disturbance * np.eye(len(self.limits))[0]

    def _on_work(self, matrix: Array) -> Array:
        """Columns for (z, y, r, u), or for the first few of these, as columns for WORK.

        A continuous loop reads the phase itself, so its sensors are folded into the matrix.
        """
        order, (sensors, inputs) = self.compensator.size, self.D.shape
        whole = np.zeros((*matrix.shape[:-1], order + sensors + 1 + inputs))
        whole[..., : matrix.shape[-1]] = matrix
        z, y, r, u = np.split(whole, np.cumsum([order, sensors, 1]), axis=-1)
        if self.period:
            return np.concatenate([z, y, r, 0 * r, u], axis=-1)
        disturbed = y @ self.D @ self._disturbances[:, np.newaxis]
        return np.concatenate([z, y @ self.C, r, disturbed, u + y @ self.D], axis=-1)

    @cached_property
    def _table(self) -> Array:
        law, (sensors, size), inputs = self.compensator, self.C.shape, len(self.limits)
        knots, read = len(law.gains), sensors if self.period else size
        header = np.zeros(at.HEADER)
        header[[at.SIZE, at.INPUTS, at.READ]] = size, inputs, read
        header[[at.ORDER, at.KNOTS, at.CUT_OUT]] = law.size, knots, self.cut_out
        header[[at.PERIOD, at.SEED, at.REPEATS]] = self.period, self.seed, self.repeats
        header[[at.REFERENCE, at.ONSET]] = self.reference, self.onset
        if self.period:
            header[[at.LAG, at.LATE]] = split_delay(self.delay, self.period)
        for entry, name in _ENTRIES.items():
            place = self.layout.entries.get(name, -1)
            header[entry] = place.start if isinstance(place, slice) else place
        gains = self._on_work(law.gains)[..., :-inputs].reshape(knots, -1)
        goals = np.tile(np.concatenate(self.goal), (knots, 1))
        times, bulges = law.times_to_go, np.zeros(0)
        if trajectory := self.trajectory:
            goals = np.hstack([trajectory.phases, trajectory.inputs])
            times, bulges = trajectory.times, trajectory.bulges
        tables = {
            at.PHASE: np.column_stack([self.turns, np.broadcast_to(self.centres, size)]),
            at.LIMITS: np.column_stack([self.limits, self._disturbances]),
            at.SENSORS: np.column_stack([self.C, self.D, np.broadcast_to(self.noise, sensors)]),
            at.TIMES: times,
            at.BULGES: bulges,
            at.SCHEDULE: np.hstack([goals, gains]),
            at.UPDATE: self._on_work(np.hstack([law.A, law.B])),
            at.OBSERVER: self._on_work(np.eye(size, 0) if law.estimate is None else law.estimate),
            at.WORK: np.zeros(law.size + read + 2 + inputs),
            at.POINT: np.zeros(size + inputs),
            at.DEMAND: np.zeros(inputs),
        }
        header[list(tables)] = np.cumsum([at.HEADER, *(it.size for it in tables.values())])[:-1]
        return np.concatenate([header, *(it.ravel() for it in tables.values())])
