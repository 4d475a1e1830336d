"""How the joints follow a target.

The solver turns the target into a goal pose. Each joint is drawn, critically damped, to a command,
and the command is the goal itself whenever that move is clear. Otherwise it advances along a
route, only ever to where the whole move that would follow is clear. So the command in force is
always safe to keep, and the arm never meets the ground or a limit.
"""

import math
from functools import cache

import numpy as np

from simlab.core.compiler.kernels import Pointer, callback, pointer
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.layout import Layout
from simlab.core.values.arrays import Array
from simlab.models.arm.constraints import Constraints, ground
from simlab.models.arm.design import FARTHEST
from simlab.models.arm.linkage import Linkage, Point
from simlab.models.arm.loads import code
from simlab.models.arm.routes import farthest, route

EMPTY_LAG, LOADED_LAG = 0.10, 0.35  # s

_SWING_LAG, _SWING_TIME = 1.0, 1.5  # s: a swing begins with this much more lag, which then fades
_LONG_WAY = (0.8, 4.0)  # rad: between these, a move gets ever more of a swing's lag
_RESTARTS = 40
_LOYALTY = 0.02  # of the reach: the arm does not swing over to miss by only a little less
_EASING = 6.0  # for each reach that the target travels
_LEAP = 0.6  # of the reach: after a longer move of the target, the standard pose is taken
_STRAIGHT = 0.02  # rad
_GUARD_SPARE = 0.004
_AT_REST = 1e-10  # rad
_SLACK, _FASTEST = 1e-3, 1e9  # rad beyond a limit, and rad/s: far more than any run gives
_STEPS_TO_VIA = np.array([[1 / 2], [1 / 4], [1 / 16], [1 / 64]])


@cache
def arm_layout(links: int) -> Layout:
    """`playing` is the number of the job's present stroke, from 1, or 0 for none.

    `edge` is the side (±1) that it has toppled to, or 0, and `landed` whether it lies still. `grip`
    is 1 or −1 if it toppled in a job with the block or without, and 0 where `loaded` decides.
    `block` is where that was last grabbed or let go, at `block_time`. A job that was given up at
    `stopped` has left its loose blocks, of which the one numbered `taken`, from 1, became that block.
    """
    held = ("rate", "swing_end", "busy", "alerts", "playing", "edge", "landed", "grip")
    held_for_blocks = ("block_time", "stopped", "taken")
    rows = {"target": 2, "command": links, "via": links, "goal": links, "block": 2}
    return Layout(2 * links, ("tilt", "tilt_rate"), held + held_for_blocks, rows)


@cache
def following(links: int) -> Dynamics:
    at = arm_layout(links)
    return Dynamics(
        rates, np.array([links, at.command.start, at.rate], float), 2 * links, tolerance=1e-13
    )


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    links, command, rate = int(p[0]), pointer(state, int(p[1])), state[int(p[2])]
    for i in range(links):
        angle, speed = state[2 * i], state[2 * i + 1]
        out[2 * i], out[2 * i + 1] = speed, code.follow(angle, speed, command[i], rate)


class Follower:
    """Works in place on one state. `guard` is the safe region, if the arm is to stay inside it."""

    def __init__(
        self, linkage: Linkage, state: Array, loaded: bool, guard: Constraints | None = None
    ) -> None:
        self.linkage, self.guard = linkage, guard
        self.lag = LOADED_LAG if loaded else EMPTY_LAG
        self.state, self.at = state, (at := arm_layout(linkage.links))
        self.angle, self.speed = state[at.positions], state[at.rates]
        self.command, self.via, self.goal = state[at.command], state[at.via], state[at.goal]

    @property
    def target(self) -> Point:
        x, y = self.state[self.at.target].tolist()
        return x, y

    def is_sound(self, t: float) -> bool:
        """Whether following or a job could have left the state like this."""
        state, at = self.state, self.at
        poses = np.array([self.angle, self.command, self.via, self.goal])
        in_use = poses[:1] if state[at.playing] else poses
        return bool(
            np.abs(poses).max() <= math.tau + _SLACK
            and np.abs(in_use - self.linkage.clip(in_use)).max() <= _SLACK
            and np.abs(self.speed).max() <= _FASTEST
            and 0 <= state[at.rate] <= 2 / EMPTY_LAG
            and np.abs(self.target).max() <= FARTHEST
            and state[at.swing_end] <= t + 2 * _SWING_TIME
            and state[at.alerts] in range(8)
        )

    def rest_at(self, pose: Array) -> None:
        self.angle[:] = self.command[:] = self.via[:] = self.goal[:] = pose
        self.speed[:], self.state[self.at.rate] = 0.0, 2 / self.lag

    def brake(self) -> None:
        """Take over from some other motion: run out if there is room, or else stop dead."""
        speed = self.speed.copy()
        self.rest_at(self.linkage.clip(self.angle))
        pace = speed / self.state[self.at.rate]
        end = self.linkage.clip(self.angle + pace)
        constraints = ground(self.linkage)
        if constraints.allow(end) and constraints.clear(self.angle, end, pace)[0]:
            self.speed[:] = speed
            self.command[:] = self.via[:] = self.goal[:] = end
        self.state[self.at.target] = self.linkage.joints(self.goal)[-1]
        self.state[self.at.busy] = 1

    def aim(self, t: float, target: Point, afresh: bool = False) -> None:
        """Go to a pose near the last goal, or with `afresh` to the standard pose."""
        before, travel = self.goal.copy(), math.dist(target, self.target) / self.linkage.reach
        self.state[self.at.target], self.state[self.at.busy] = target, 1
        found = not afresh and self._plan(self._goal_for(target, travel))
        if not found and not self._plan(self._goal_for(target, math.inf)):
            self.via[:] = self.goal[:] = farthest(self._constraints(), self.command, self.goal)
        self._slow_down(t, math.inf if self._swings_from(before) else self._way_to(self.goal))
        self._slow_down(t, self._way_to(self.via))
        self.steer(t)

    def _way_to(self, pose: Array) -> float:
        return float(np.abs(pose - self.angle).max())

    def _slow_down(self, t: float, way: float) -> None:
        end = t + np.interp(way, _LONG_WAY, (0, _SWING_TIME))
        self.state[self.at.swing_end] = max(self.state[self.at.swing_end], end)

    def _swings_from(self, last_goal: Array) -> bool:
        """Whether the joints are to turn far more than the tip moves."""
        turn = np.abs(self.goal - last_goal).max()
        tips = self.linkage.joints(np.array([last_goal, self.goal]))[:, -1]
        return bool(turn > 0.3 and turn * self.linkage.reach > 6 * math.dist(*tips))

    def steer(self, t: float) -> None:
        """Advance the command, and clear `busy` once there is nothing left to do."""
        fading = max(self.state[self.at.swing_end] - t, 0.0) / _SWING_TIME
        wanted, before = 2 / (self.lag + _SWING_LAG * fading), self.command.copy()
        if wanted != self.state[self.at.rate] or (self.command != self.goal).any():
            self._advance(wanted)
            if (self.command == self.via).all() and (self.via != self.goal).any():
                self._plan(self.goal)
                self._slow_down(t, self._way_to(self.via))
        motion = self._way_to(before) + np.abs(self.speed).max() * self.lag
        if (
            motion < _AT_REST
            and (self.command == before).all()
            and t >= self.state[self.at.swing_end]
        ):
            self.rest_at(before)
            self.state[self.at.busy] = 0

    def _advance(self, wanted_rate: float) -> None:
        steps = self.command + _STEPS_TO_VIA * (self.via - self.command)
        choices, constraints = (
            np.vstack([self.goal, self.via, steps, self.command]),
            self._constraints(),
        )
        # An arm that cannot slow down just yet, without overshooting, keeps its command meanwhile.
        for rate in sorted({wanted_rate, min(wanted_rate, self.state[self.at.rate])}, reverse=True):
            for some in (choices[:1], choices[1:]):
                clear = constraints.clear(self.angle, some, self.speed / rate)
                if clear.any():
                    self.command[:], self.state[self.at.rate] = some[clear.argmax()], rate
                    return

    def _constraints(self) -> Constraints:
        """An arm that is outside the safe region already must be free to come back."""
        if self.guard and self.guard.allow(np.array([self.angle, self.command, self.goal])).all():
            return self.guard
        return ground(self.linkage)

    def _plan(self, goal: Array) -> bool:
        self.goal[:] = goal
        way = route(self._constraints(), self.command, self.goal)
        self.via[:] = way[0] if way else self.command
        return bool(way)

    def _pose_for(self, point: Point, travel: float, restarts: int) -> Array:
        """From the last goal, eased toward an even arch in step with the target's `travel`.

        So the pose is continuous, but keeps no kinks from where the arm has been.
        """
        start, bend = None, self.goal[1:].sum()
        if travel < _LEAP:
            side = math.copysign(1.0, bend if abs(bend) > _STRAIGHT else point[0])
            arch = self.linkage.arch(side, point[0], max(point[1], 0.0))
            start = self.goal + min(_EASING * travel, 1.0) * (arch - self.goal)
        return self.linkage.solve(point, start, restarts, _LOYALTY).angles

    def _goal_for(self, target: Point, travel: float) -> Array:
        goal = self._pose_for(target, travel, _RESTARTS)
        if not self.guard or self.guard.allow(goal, _GUARD_SPARE):
            return goal
        standard = self.linkage.solve(target, None, 1)
        if standard.reached and self.guard.allow(standard.angles, _GUARD_SPARE):
            return standard.angles
        # As a crane does, keep the height and draw the load in, to the edge of the safe region.
        safe = self.goal.copy() if self.guard.allow(self.goal) else self.linkage.home
        inner, outer = 0.0, 1.0
        for _ in range(14):
            share = (inner + outer) / 2
            goal = self._pose_for((share * target[0], target[1]), travel, 1)
            if self.guard.allow(goal, _GUARD_SPARE):
                inner, safe = share, goal
            else:
                outer = share
        return safe
