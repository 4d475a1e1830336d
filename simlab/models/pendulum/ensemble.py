"""Many copies of one pendulum from different starts: in lanes, and on every core.

Each lane takes Taylor steps of its own length, and takes up the next pendulum when its own is
done. So no pendulum's result depends on its neighbours, on the cores or on how the work is cut up.
"""

import math
import os
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache

import numpy as np

from simlab.core.compiler import simd
from simlab.core.compiler.kernels import Pointer, helper, kernel, pointer
from simlab.core.compiler.simd import FUSED, WIDTH, as_lanes, beyond, keep_loops
from simlab.core.compiler.taylor import JUDGED_ORDERS, step_length
from simlab.core.engine.cancelling import checkpoint
from simlab.core.mechanics.hybrid import HybridSystem
from simlab.core.platform.processors import cores
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.models.pendulum import series
from simlab.models.pendulum.chain import ORDER
from simlab.models.pendulum.series import ANGLE, OVER, RATE, TERM, TERMS, expand

DEGREE = 16  # lower than for one pendulum: lanes are bound by arithmetic, not by waiting

_SLICE = 20_000  # steps of one link in one task: about 10 ms
_LARGEST_SHARE = 2048  # pendulums in one task
_HOPELESS_STEP = 1e-6  # s, on average
_FLIP_SAMPLES = 8  # in a step: an angle may pass the top and come back

# Rows of lanes: the pendulum that each holds or −1, its time, where and how long its last step
# was, a bound on its angles in that step, and its state.
_OWNER, _TIME, _BEGIN, _STEP, _REACH, _STATE = range(6)


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """A forked process inherits no threads, so each process has its own pool."""
    return ThreadPoolExecutor(workers, "ensemble")


class ChainEnsemble:
    """`states` has a row θ₁, ω₁, θ₂, ω₂, … for each pendulum, and `times` says when that is.

    With `until_flip`, a pendulum stops for good when one of its angles first passes ±π, and
    `flips` has the time of that. It is NaN for the others.
    """

    def __init__(
        self,
        pendulum: HybridSystem,
        constants: Array,
        starts: Array,
        tolerance: float,
        until_flip: bool = False,
        workers: int | None = None,
    ) -> None:
        self._pendulum, self._constants = pendulum, constants
        self.states = np.array(starts, dtype=float, order="C").reshape(
            -1, pendulum.layout.phase_size
        )
        self.times = np.zeros(len(self.states))
        self.flips = np.full(len(self.states), np.nan)
        self._settings = (tolerance, math.pi if until_flip else math.inf)
        self._workers = workers or cores()
        self._table = series.table(constants, span=1)

    def advance(self, until: float) -> None:
        """Carry every pendulum to `until`.

        Little is queued ahead, so the cores fall idle as soon as this is cancelled.
        """
        carry.prepare()
        count, pool = len(self.states), _pool(self._workers, os.getpid())
        share = min(WIDTH * math.ceil(count / (4 * self._workers * WIDTH)), _LARGEST_SHARE) or 1
        waiting = deque(slice(first, first + share) for first in range(0, count, share))
        running: dict[Future[bool], slice] = {}
        while waiting or running:
            while waiting and len(running) < 2 * self._workers:
                part = waiting.popleft()
                running[pool.submit(self._work, part, until)] = part
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                part = running.pop(future)
                if not future.result():
                    waiting.appendleft(part)
            checkpoint()

    def _work(self, part: slice, until: float) -> bool:
        """One slice of the work on these pendulums. Returns whether that finished it."""
        states, times, flips = self.states[part], self.times[part], self.flips[part]
        table, held = simd.zeros(len(self._table)), simd.zeros(_STATE + states.shape[1])
        table[:] = self._table
        steps = max(_SLICE // int(self._constants[ORDER]), 200)
        headway = carry(
            self._constants,
            table,
            held,
            states,
            times,
            flips,
            until,
            *self._settings,
            steps,
        )
        reached = np.where(np.isnan(flips), times, until)
        finished = reached.min() >= until
        if not (np.isfinite(states).all() and (finished or headway > steps * _HOPELESS_STEP)):
            t = float(reached.min())
            raise SimlabError(
                tr(
                    "stopped at t = {t:.3f} s: {cause}",
                    t=t,
                    cause=self._pendulum.diagnose(t, states[0]),
                )
            )
        return bool(finished)


@helper(**FUSED)
def _step(
    n: int, p: Pointer, cells: Pointer, held: Pointer, until: float, tolerance: float
) -> None:
    """One Taylor step in every lane."""
    keep_loops()
    size, state = n + 1, beyond(held, _STATE)
    rates, stride = beyond(cells, (TERMS + RATE) * size), TERM * size
    for i in range(n):
        cells[ANGLE * size + i], rates[i] = state[2 * i], state[2 * i + 1]
    expand(n, np.int64(1), size, cells, np.int64(DEGREE), held[_TIME], p)

    h, _ = step_length(rates, stride, n, np.int64(DEGREE), np.int64(JUDGED_ORDERS), tolerance)
    begin = held[_TIME]
    held[_TIME] = end = min(begin + h, until)
    h, reach = end - begin, 0.0
    for i in range(n):
        rate = turn = bound = 0.0
        for k in range(DEGREE, -1, -1):
            term = rates[k * stride + i]
            mean = term * OVER[k]
            rate, turn, bound = rate * h + term, turn * h + mean, bound * h + abs(mean)
        reach = max(reach, abs(state[2 * i]) + h * bound)
        state[2 * i], state[2 * i + 1] = state[2 * i] + h * turn, rate
    held[_BEGIN], held[_STEP], held[_REACH] = begin, h, reach


@helper(fastmath={"contract"})
def _double_step(p: Pointer, cells: Pointer, held: Pointer, until: float, tolerance: float) -> None:
    """Told the count, the compiler unrolls the links into registers, which saves over a third."""
    _step(np.int64(2), p, cells, held, until, tolerance)


@helper(**FUSED)
def _is_over(n: int, column: Pointer, s: float, top: float) -> bool:
    """Whether an angle is beyond ±`top` at `s` into the last step. `column` is a lane of cells."""
    keep_loops()
    size, over = n + 1, False
    for i in range(n):
        turn = 0.0
        for k in range(DEGREE, -1, -1):
            turn = turn * s + column[((TERMS + k * TERM + RATE) * size + i) * WIDTH] * OVER[k]
        over |= abs(column[(ANGLE * size + i) * WIDTH] + s * turn) > top
    return over


@helper
def _first_flip(n: int, column: Pointer, h: float, top: float) -> float:
    """How far into the last step an angle first passed ±`top`, or NaN."""
    keep_loops()
    for sample in range(1, _FLIP_SAMPLES + 1):
        high, gap = h * sample / _FLIP_SAMPLES, h / _FLIP_SAMPLES
        if _is_over(n, column, high, top):
            for _ in range(20):
                gap /= 2
                if _is_over(n, column, high - gap, top):
                    high -= gap
            return high
    return math.nan


@kernel("f8(f8[::1], f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[::1], f8, f8, f8, i8)")
def carry(
    constants: Array,
    table: Array,
    held: Array,
    states: Array,
    times: Array,
    flips: Array,
    until: float,
    tolerance: float,
    top: float,
    steps: int,
) -> float:
    """Take at most `steps` steps toward `until`. Returns the sum of their lengths."""
    keep_loops()
    n, p, cells = int(constants[ORDER]), pointer(constants, 0), pointer(table, WIDTH)
    following, headway = 0, 0.0
    for lane in range(WIDTH):
        held[_OWNER, lane] = -1
    while True:
        busy = False
        for lane in range(WIDTH):
            owner = int(held[_OWNER, lane])
            if owner >= 0:
                headway += held[_STEP, lane]
                if held[_REACH, lane] > top:
                    into = _first_flip(n, pointer(cells, lane), held[_STEP, lane], top)
                    flips[owner] = held[_BEGIN, lane] + into
                if steps == 0 or held[_TIME, lane] >= until or flips[owner] >= 0:
                    times[owner] = held[_TIME, lane]
                    for i in range(2 * n):
                        states[owner, i] = held[_STATE + i, lane]
                    held[_OWNER, lane] = owner = -1
            while owner < 0 and steps and following < len(times):
                if times[following] < until and math.isnan(flips[following]):
                    held[_OWNER, lane] = owner = following
                    held[_TIME, lane] = times[owner]
                    for i in range(2 * n):
                        held[_STATE + i, lane] = states[owner, i]
                following += 1
            busy |= owner >= 0
        if not busy:
            return headway
        task = (p, as_lanes(cells), as_lanes(pointer(held, 0)), until, tolerance)
        if n == 2:
            _double_step(*task)
        else:
            _step(n, *task)
        steps -= 1
