"""How the joints follow a target.

The solver turns the target into a goal pose. Each joint is drawn, critically damped, to a command,
and the command is the goal itself whenever that move is clear. Otherwise it advances along a
route, only ever to where the whole move that would follow is clear. So the command in force is
always safe to keep, and the arm never meets the ground or a limit.
"""

import math

import numpy as np

from simlab.core.arrays import Array
from simlab.core.kernels import Pointer, callback, pointer
from simlab.models.arm.fences import Fences, ground
from simlab.models.arm.linkage import Linkage, Point
from simlab.models.arm.loads import code
from simlab.models.arm.routes import farthest, route

# The state: these rows, of one number for each joint, and then the tail. Two rows are moving.
ANGLE, SPEED, COMMAND, VIA, GOAL, ROWS = range(6)
RATE, TARGET_X, TARGET_Y, SWING_END, BUSY, ALERTS, PLAYING, TAIL = range(8)

EMPTY_LAG, LOADED_LAG = 0.10, 0.35  # s

_SWING_LAG, _SWING_TIME = 1.0, 1.5  # s: a swing begins with this much more lag, which then fades
_LONG_WAY = (1.0, 4.5)  # rad: between these, a move gets ever more of a swing's lag
_RESTARTS = 40
_LOYALTY = 0.02  # of the reach: the arm does not swing over to miss by only a little less
_GUARD_SPARE = 0.004
_AT_REST = 1e-10  # rad
_STEPS_TO_VIA = np.array([[1 / 2], [1 / 4], [1 / 16], [1 / 64]])


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    n = int(p[0])
    speed, command = pointer(state, SPEED * n), pointer(state, COMMAND * n)
    for i in range(n):
        out[i] = speed[i]
        out[n + i] = code.follow(state[i], speed[i], command[i], state[ROWS * n + RATE])


class Follower:
    """Works in place on one state. `guard` is the safe region, if the arm is to stay inside it."""

    def __init__(
        self, linkage: Linkage, state: Array, loaded: bool, guard: Fences | None = None
    ) -> None:
        self.linkage, self.guard = linkage, guard
        self.lag = LOADED_LAG if loaded else EMPTY_LAG
        rows, self.tail = state[:-TAIL].reshape(ROWS, -1), state[-TAIL:]
        self.angle, self.speed, self.command, self.via, self.goal = rows

    @property
    def target(self) -> Point:
        return float(self.tail[TARGET_X]), float(self.tail[TARGET_Y])

    def rest_at(self, pose: Array) -> None:
        self.angle[:] = self.command[:] = self.via[:] = self.goal[:] = pose
        self.speed[:], self.tail[RATE] = 0.0, 2 / self.lag

    def brake(self) -> None:
        """Take over from some other motion: run out if there is room, or else stop dead."""
        speed = self.speed.copy()
        self.rest_at(self.linkage.clip(self.angle))
        pace = speed / self.tail[RATE]
        end = self.linkage.clip(self.angle + pace)
        fences = ground(self.linkage)
        if fences.allow(end) and fences.clear(self.angle, end, pace)[0]:
            self.speed[:] = speed
            self.command[:] = self.via[:] = self.goal[:] = end
        self.tail[TARGET_X], self.tail[TARGET_Y] = self.linkage.joints(self.goal)[-1]
        self.tail[BUSY] = 1

    def aim(self, t: float, target: Point, afresh: bool = False) -> None:
        """Go to the pose nearest the last goal, or with `afresh` to the standard pose."""
        before = self.goal.copy()
        self.tail[TARGET_X], self.tail[TARGET_Y], self.tail[BUSY] = *target, 1
        found = not afresh and self._plan(self._goal_for(target, before))
        if not found and not self._plan(self._goal_for(target)):
            self.via[:] = self.goal[:] = farthest(self._fences(), self.command, self.goal)
        self._ease(t, before)
        self.steer(t)

    def _ease(self, t: float, last_goal: Array) -> None:
        """Add lag for a swing, where the joints turn far more than the tip moves, or a long way."""
        turn = np.abs(self.goal - last_goal).max()
        tips = self.linkage.joints(np.array([last_goal, self.goal]))[:, -1]
        swings = turn > 0.3 and turn * self.linkage.reach > 6 * math.dist(*tips)
        way = np.abs(self.goal - self.angle).max()
        share = 1.0 if swings else np.interp(way, _LONG_WAY, (0, 1))
        self.tail[SWING_END] = max(self.tail[SWING_END], t + share * _SWING_TIME)

    def steer(self, t: float) -> None:
        """Advance the command, and clear BUSY once there is nothing left to do."""
        fading = max(self.tail[SWING_END] - t, 0.0) / _SWING_TIME
        wanted, before = 2 / (self.lag + _SWING_LAG * fading), self.command.copy()
        if wanted != self.tail[RATE] or (self.command != self.goal).any():
            self._advance(wanted)
            if (self.command == self.via).all() and (self.via != self.goal).any():
                self._plan(self.goal)
        motion = np.abs(self.angle - before).max() + np.abs(self.speed).max() * self.lag
        if motion < _AT_REST and (self.command == before).all() and not fading:
            self.rest_at(before)
            self.tail[BUSY] = 0

    def _advance(self, wanted_rate: float) -> None:
        steps = self.command + _STEPS_TO_VIA * (self.via - self.command)
        choices, fences = np.vstack([self.goal, self.via, steps, self.command]), self._fences()
        for rate in (wanted_rate, self.tail[RATE]):
            for some in (choices[:1], choices[1:]):
                clear = fences.clear(self.angle, some, self.speed / rate)
                if clear.any():
                    self.command[:], self.tail[RATE] = some[clear.argmax()], rate
                    return

    def _fences(self) -> Fences:
        """An arm that is outside the safe region already must be free to come back."""
        if self.guard and self.guard.allow(np.array([self.angle, self.command, self.goal])).all():
            return self.guard
        return ground(self.linkage)

    def _plan(self, goal: Array) -> bool:
        self.goal[:] = goal
        way = route(self._fences(), self.command, self.goal)
        self.via[:] = way[0] if way else self.command
        return bool(way)

    def _goal_for(self, target: Point, start: Array | None = None) -> Array:
        goal = self.linkage.solve(target, start, _RESTARTS, _LOYALTY).angles
        if not self.guard or self.guard.allow(goal, _GUARD_SPARE):
            return goal
        # As a crane does, keep the height and draw the load in, to the edge of the safe region.
        safe = self.goal.copy() if self.guard.allow(self.goal) else self.linkage.home
        inner, outer = 0.0, 1.0
        for _ in range(14):
            share = (inner + outer) / 2
            goal = self.linkage.solve((share * target[0], target[1]), start, 1, _LOYALTY).angles
            if self.guard.allow(goal, _GUARD_SPARE):
                inner, safe = share, goal
            else:
                outer = share
        return safe
