"""The hand: it holds a point, pushes it sideways, or places it at rest. Points count from 1."""

from functools import cache, cached_property
from typing import Self

import numpy as np

from simlab.core.mechanics import energy
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hybrid import Event, action
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr

# `point` is 0 while no hand is on. With `grip` it is pulled toward (`hand_x`, `hand_y`).
_HAND = ("point", "grip", "hand_x", "hand_y", "push")
_PUSH_ACCELERATION = 4.0  # m/s²

GRABBED = Event("grabbed", tr("Grabbed"))
PUSHED = Event("pushed", tr("Pushed"))
PLACED = Event("placed", tr("Placed"))


@cache
def handled_layout(phase: int, first_order: int = 0) -> Layout:
    return Layout(phase, energy.TOTALS, energy.HELD + _HAND, first_order=first_order)


class Handled(System):
    """A system with points that a hand can move. `pulling` has kernels that suit any such."""

    @property
    def free_dynamics(self) -> Dynamics:
        raise NotImplementedError

    @cached_property
    def handled_dynamics(self) -> Dynamics:
        """With the hand's forces, whose work it books."""
        raise NotImplementedError

    def nearest(self, t: float, state: Array, point: int, target: Array) -> Array:
        """The coordinates, near those of `state`, that bring a point (from 0) nearest a place."""
        raise NotImplementedError

    @cached_property
    def layout(self) -> Layout:
        return handled_layout(len(self.variables))

    def dynamics(self, state: Array) -> Dynamics:
        return self.handled_dynamics if state[self.layout.point] else self.free_dynamics

    def hand(self, state: Array) -> tuple[int, float, float]:
        """The point that is held, or 0, and the place that it is pulled toward."""
        at = self.layout
        return int(state[at.point] * state[at.grip]), state[at.hand_x], state[at.hand_y]

    @action
    def hold(self, t: float, state: Array, point: float, x: float, y: float) -> Event | None:
        at, grabbed = self.layout, not state[self.layout.grip]
        state[[at.point, at.grip, at.hand_x, at.hand_y]] = self.numbered(point), 1, x, y
        return GRABBED if grabbed else None

    @action
    def push(self, t: float, state: Array, point: float, direction: float) -> Event | None:
        at = self.layout
        state[at.push] = _PUSH_ACCELERATION * min(max(direction, -1), 1)
        if not state[at.grip]:
            state[at.point] = self.numbered(point) if direction else 0
        return PUSHED if direction else None

    @action
    def place(self, t: float, state: Array, point: float, x: float, y: float) -> Event:
        """Move a point as near to a place as it goes, and leave everything at rest."""
        at, before = self.layout, self.energies(Rows.of(t, state))
        state[at.rates] = 0
        state[at.positions] = self.nearest(t, state, self.numbered(point) - 1, np.array([x, y]))
        self.book_jump(t, state, before)
        return PLACED

    @action
    def release(self, t: float, state: Array) -> None:
        for name in _HAND:
            state[self.layout.entries[name]] = 0

    @property
    def grip_count(self) -> int:
        """How many places the hand can take: the points, and then any others."""
        return len(self.points)

    def numbered(self, point: float) -> int:
        return min(max(round(point), 1), self.grip_count)

    def refit(self, previous: Self, state: Array) -> Array:
        at, state = self.layout, super().refit(previous, state)
        if state[at.point] and state[at.point] > self.grip_count:
            state[[at.point, at.grip]] = self.grip_count * bool(state[at.push]), 0
        return state

    def admits(self, t: float, state: Array) -> bool:
        at = self.layout
        return (
            max(abs(state[at.hand_x]), abs(state[at.hand_y])) <= LARGEST
            and state[at.point] in range(self.grip_count + 1)
            and state[at.grip] in (0, 1)
            and abs(state[at.push]) <= _PUSH_ACCELERATION
        )
