"""How the joints follow a target.

The solver turns the target into a goal pose. Each joint is drawn, critically damped, to a command,
and the command is the goal itself whenever that move is clear. Otherwise it advances along a
route, only ever to where the whole move that would follow is clear. So the command in force is
always safe to keep, and the arm never meets the ground, a limit or an obstacle.

A joint's speed lags behind its *drive*, ω·(command − θ) − θ̇, which only fades while the command is
kept. So a convex bound on the drive, when a command is given, is a bound on the speed for ever.
"""

import math
from functools import cache, lru_cache

import numpy as np

from simlab.core.compiler.kernels import Pointer, callback, pointer
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.layout import Layout
from simlab.core.values.arrays import Array
from simlab.models.arm.clearance import clearance
from simlab.models.arm.constraints import Constraints, ground
from simlab.models.arm.design import FARTHEST, Design
from simlab.models.arm.goals import Goals, is_swing
from simlab.models.arm.linkage import Point
from simlab.models.arm.loads import code
from simlab.models.arm.routes import farthest, route

EMPTY_LAG, LOADED_LAG = 0.10, 0.35  # s
EMPTY_SPEED, LOADED_SPEED = 1.75, 0.7  # of the tip, in reaches per second

_SWING_LAG, _SWING_TIME = 1.0, 1.5  # s: a swing begins with this much more lag, which then fades
_LONG_WAY = (0.8, 4.0)  # rad: between these, a move gets ever more of a swing's lag
_AT_REST = 1e-10  # rad
_SLACK, _FASTEST = 1e-3, 1e9  # rad beyond a limit, and rad/s: far more than any run gives
_LINKS, _COMMAND, _RATE = range(3)  # the constants of `rates`: a count, and two indices
_STEPS_TO_VIA = np.array([[1 / 2], [1 / 4], [1 / 16], [1 / 64], [0]])


@cache
def arm_layout(links: int) -> Layout:
    """`playing` is the number of the job's present stroke, from 1, or 0 for none.

    `edge` is the side (±1) that it has toppled to, or 0, and `landed` whether it lies still.
    `job_load` is 1 or −1 if it toppled in a job, with a block or without; at 0, `loaded` decides.

    `block` is where that was last grabbed or let go, at `block_time`. A job that was given up at
    `stopped` has left its loose blocks, of which the one numbered `taken`, from 1, is that block.
    """
    held = ("rate", "swing_end", "busy", "alerts", "playing", "edge", "landed", "job_load")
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
    links, command, rate = int(p[_LINKS]), pointer(state, int(p[_COMMAND])), state[int(p[_RATE])]
    for i in range(links):
        angle, speed = state[2 * i], state[2 * i + 1]
        out[2 * i], out[2 * i + 1] = speed, code.follow(angle, speed, command[i], rate)


@lru_cache(maxsize=4)
def _speed_bounds(design: Design) -> tuple[Array, Array]:
    """From joint speeds to those of joints and links, and from these to each bound's share."""
    n, linkage = design.links, design.linkage
    shares = np.zeros((2 * n, n + 1))
    shares[:n, :n] = np.eye(n) / design.speed_limits
    if design.tip_speed:
        top = linkage.reach * (LOADED_SPEED if design.loaded else EMPTY_SPEED)
        shares[n:, n] = linkage.lengths / top
    return np.hstack([np.eye(n), np.tri(n).T]), shares


def _same(first: Array, second: Array) -> bool:
    return bool(first.tolist() == second.tolist())  # far quicker than numpy, for so few


class Follower:
    """Works in place on one state. `guard` is the safe region, if the arm is to stay inside it."""

    def __init__(self, design: Design, state: Array, guard: Constraints | None = None) -> None:
        self.design, self.linkage, self.guard = design, design.linkage, guard
        self.lag = LOADED_LAG if design.loaded else EMPTY_LAG
        self.state, self.at = state, (at := arm_layout(design.links))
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
        constraints = clearance(ground(self.linkage), self.design.cell, False)
        if constraints.allow(end) and constraints.clear(self.angle, end, pace)[0]:
            self.speed[:] = speed
            self.command[:] = self.via[:] = self.goal[:] = end
        self.state[self.at.target] = self.linkage.joints(self.goal)[-1]
        self.state[self.at.busy] = 1

    def aim(self, t: float, target: Point, afresh: bool = False) -> None:
        """With `afresh`, take the standard pose even where the arm would keep to its own."""
        before = self.goal.copy()
        self.state[self.at.target] = target
        if not self._plan(self.pose_for(target, None if afresh else before)):
            self.via[:] = self.goal[:] = farthest(self._constraints(True), self.command, self.goal)
        swings = is_swing(self.linkage, before, self.goal)
        self._slow_down(t, math.inf if swings else self._way_to(self.goal))
        self._slow_down(t, self._way_to(self.via))
        self.steer(t)
        self.state[self.at.busy] = 1  # even at rest, the alerts may have changed

    def pose_for(self, target: Point, last: Array | None = None) -> Array:
        free = clearance(ground(self.linkage), cell := self.design.cell, bool(cell.rows))
        return Goals(free, self.guard, cell, last).pose_for(target)

    def _way_to(self, pose: Array) -> float:
        return float(max(map(abs, (pose - self.angle).tolist())))

    def _slow_down(self, t: float, way: float) -> None:
        short, long = _LONG_WAY
        end = t + _SWING_TIME * min(max(way - short, 0) / (long - short), 1)
        self.state[self.at.swing_end] = max(self.state[self.at.swing_end], end)

    def steer(self, t: float) -> None:
        """Advance the command, and clear `busy` once there is nothing left to do."""
        fading = max(self.state[self.at.swing_end] - t, 0.0) / _SWING_TIME
        wanted, before = 2 / (self.lag + _SWING_LAG * fading), self.command.copy()
        if wanted != self.state[self.at.rate] or not _same(self.command, self.goal):
            self._advance(wanted)
            if _same(self.command, self.via) and not _same(self.via, self.goal):
                self._plan(self.goal)
                self._slow_down(t, self._way_to(self.via))
        is_settled = t >= self.state[self.at.swing_end] and _same(self.command, before)
        if is_settled and self._way_to(before) + np.abs(self.speed).max() * self.lag < _AT_REST:
            self.rest_at(before)
            self.state[self.at.busy] = 0

    def _advance(self, wanted_rate: float) -> None:
        constraints = self._constraints(True)
        if not constraints.clear(self.command, self.via)[0]:
            constraints = self._constraints(False)
        # An arm that cannot slow down just yet, without overshooting, keeps its command meanwhile.
        for rate in sorted({wanted_rate, min(wanted_rate, self.state[self.at.rate])}, reverse=True):
            pace = self.speed / rate
            coasting = self.angle + pace  # the command that has no drive
            for end in (self.goal, self.via):
                command, speed_use = end, self._speed_use(rate * (end - coasting))
                if speed_use > 1:
                    command = self.linkage.clip(coasting + (end - coasting) / speed_use)
                    if not constraints.clear(command, end)[0]:
                        continue
                if constraints.clear(self.angle, command, pace)[0]:
                    self.command[:], self.via[:], self.state[self.at.rate] = command, end, rate
                    return
            steps = self.command + _STEPS_TO_VIA * (self.via - self.command)
            clear = constraints.clear(self.angle, steps, pace)
            clear &= self._speed_use(rate * (steps - coasting)) <= 1
            if clear.any():
                self.command[:], self.state[self.at.rate] = steps[clear.argmax()], rate
                return

    def _speed_use(self, speeds: Array) -> Array:
        """The share of their bounds that these joint speeds take, in the worst pose for the tip."""
        turns, shares = _speed_bounds(self.design)
        return (np.abs(speeds @ turns) @ shares).max(axis=-1)

    def _constraints(self, of_itself: bool) -> Constraints:
        """An arm that is outside the safe region already must be free to come back."""
        inner = ground(self.linkage)
        if self.guard and self.guard.allow(np.array([self.angle, self.command, self.goal])).all():
            inner = self.guard
        return clearance(inner, self.design.cell, of_itself)

    def _plan(self, goal: Array) -> bool:
        """One link passes through another only where no other way is found."""
        self.goal[:] = goal
        way = route(self._constraints(True), self.command, self.goal) or route(
            self._constraints(False), self.command, self.goal
        )
        self.via[:] = way[0] if way else self.command
        return bool(way)
