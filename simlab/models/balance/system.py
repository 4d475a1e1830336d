"""How Balance moves: its loop, its prediction, what goes wrong, and what a hand can do."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np

from simlab.controllers import feedback
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.forced import Forced
from simlab.core.mechanics.hand import PUSHED
from simlab.core.mechanics.hybrid import Event, HybridSystem, action
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import Companion
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Parameter
from simlab.models.balance import plants
from simlab.models.balance.causes import HIT_THE_END, Cause, fault_of_design, loss
from simlab.models.balance.description import BalancePlant, code
from simlab.models.balance.varying import linear_source, trouble_at

_BUFFER_RATE = 40.0  # rad/s: of the whole mass on a buffer
_SAME_TROUBLE = 1.5  # s: troubles closer than this are one, and the first is its cause
_HOPELESS_LEAN = math.radians(60)  # from here on, a larger force would not help
_BLIND = 2.0  # a lean that grows by e² between two samples soon outruns a linear design
_MISLED = math.radians(2)  # a smaller error in the estimate of an angle is no cause
_STANDING_LEAN = math.radians(0.5)  # no hand sets it exactly upright


class _Prediction(HybridSystem):
    """The linear loop with no limit on u. It only ever runs as a companion."""

    def __init__(self, balance: "Balance", loop: Dynamics) -> None:
        super().__init__()
        self._balance, self._loop = balance, loop

    def dynamics(self, state: Array) -> Dynamics:
        return self._loop

    def next_update(self, t: float, state: Array) -> float:
        return self._balance.next_update(t, state)

    def update(self, t: float, state: Array) -> None:
        self._balance.update(t, state)

    def diagnose(self, t: float, state: Array) -> str:
        return self._balance.diagnose(t, state)


class Balance(BalancePlant):
    name = "balance"
    title = tr("Balance")

    @classmethod
    def prepare(cls) -> None:
        carts = (code.rates1, code.rates2, code.rates3)
        for it in (*carts, plants.cart_rates, plants.linear_rates, plants.guards, plants.sharp):
            it.prepare()
        feedback.prepare()

    @classmethod
    def is_evident(cls, parameter: Parameter[Any]) -> bool:
        return parameter in (cls.plant, cls.state_names) or super().is_evident(parameter)

    @property
    def cut_out(self) -> int:
        """The cart's motor cuts out after a fall."""
        return self.layout.fault if self.on_cart else -1

    def at_limit(self, t: float, state: Array) -> bool:
        return bool(np.abs(self.input_values(Rows.of(t, state)) / self.limits).max() >= 1 - 1e-9)

    # The state and its motion.

    def state_at(self, phase: Array) -> Array:
        state = super().state_at(phase)
        self._look_over(0.0, state)
        return state

    def admits(self, t: float, state: Array) -> bool:
        at = self.layout
        return (
            super().admits(t, state)
            and state[at.body] in range(self.order + 1)
            and {state[at.trouble], state[at.fault]} <= set(Cause)
        )

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        """Another plant begins at its start."""
        at = self.layout
        is_new = self.plant != previous.plant or not (self.on_cart or self.size == previous.size)
        state = self.start() if is_new else self.refit(previous, state)
        if self.on_cart and abs(state[at.positions.start]) > self.edge:
            state[at.positions.start] *= min(self.track / previous.track, 1)
        if state[at.body] > self.order:
            self.release(t, state)
        if is_new:
            self.reset_loop(t, state)
        else:
            if self.trajectory and not self.has_plan_of(previous):
                state[[at.fault, at.trouble]] = Cause.NONE  # a new plan switches the motor on
            self.resume_loop(previous, t, state)
        self._look_over(t, state)
        return state

    @cached_property
    def _linear_plant(self) -> Dynamics:
        A, B = (self.linear.a, self.linear.b) if self.on_cart else (self.A, self.B)
        return plants.linear(self.layout, A, B, self.edge)

    @property
    def _plant(self) -> Dynamics:
        if not self.on_cart:
            return self._linear_plant
        rates, constants = getattr(code, f"rates{self.order}"), np.array(self._cart_constants)
        buffer = self.total_mass * _BUFFER_RATE**2
        return plants.cart(self.layout, rates, constants, self.edge, buffer)

    @property
    def forced(self) -> Forced:
        plant = self._plant, self.layout.size, plants.FIRST_INPUT
        if not self.on_cart:
            return Forced(linear_source(self.A, self.B), (), *plant)
        source, track = getattr(code, f"sides{self.order}"), {0: (-self.edge, self.edge)}
        return Forced(source, self._cart_constants, *plant, tracks=track, has_buffers=True)

    @cached_property
    def _dynamics(self) -> Dynamics:
        return plants.guarded(self.close_loop(self._plant, plants.FIRST_INPUT))

    def dynamics(self, state: Array) -> Dynamics:
        return self._dynamics

    def make_companion(self) -> Companion | None:
        if not self._has_ghost:
            return None
        loop = self.close_loop(self._linear_plant, plants.FIRST_INPUT, ideal=True)
        return Companion(_Prediction(self, plants.unguarded(loop)), self._predicted)

    def _predicted(self, state: Array) -> Array:
        """The prediction knows the small angles only, and no hand."""
        state[self._angles], state[self.layout.push] = self.errors(state)[self._angles], 0
        return state

    def diagnose(self, t: float, state: Array) -> str:
        if self.has_aperiodic_force and (cause := trouble_at(t, A=self.A, B=self.B)):
            return cause
        return tr("the loop is too fast to follow. Choose slower poles, or milder weights.")

    # What goes wrong, and why.

    def cross(self, t: float, state: Array, guard: int, rising: bool) -> Event | None:
        at = self.layout
        if guard == plants.LOST:
            if self._may_stray(state):
                return None
            state[at.fault] = self._cause(t, state) if rising else Cause.NONE
            return self.fault(state)
        if guard == plants.AT_LIMIT:
            self._note(t, state, Cause.LIMIT, ongoing=not rising)
        elif rising:
            self._note(t, state, Cause.TRACK, ongoing=self.at_limit(t, state))
            return HIT_THE_END
        return None

    def update(self, t: float, state: Array) -> Event | None:
        """A link that is down when its plan ends has fallen."""
        super().update(t, state)
        if not self.trajectory or self._may_stray(state) or self._lean(state) < math.pi / 2:
            return None
        state[self.layout.fault] = Cause.PLAN
        return self.fault(state)

    def _may_stray(self, state: Array) -> bool:
        """Nothing is lost on a plan's way, nor at a goal with a link hanging or far out."""
        if not self.trajectory:
            return False
        goal = self.trajectory.phases[-1]
        is_far = self._lean(goal) >= math.pi / 2 if self.on_cart else abs(goal).max() >= self.edge
        return self.is_following(state) or bool(is_far)

    def _lean(self, state: Array) -> float:
        return float(np.abs(self.errors(state)[self._angles]).max(initial=0))

    def _blamed(self, state: Array, cause: Cause) -> Cause:
        """What lies behind it, if the controller could not see the lean in time."""
        if not self.on_cart:
            return cause
        if self.period * max(it.real for it in self.linear.poles()) > _BLIND:
            return Cause.SAMPLING
        if (estimate := self.estimate(state)) is None:
            return cause
        miss = np.abs(self.separation(estimate, state)[self._angles]).max()
        return Cause.ESTIMATE if miss > max(self._lean(state) / 2, _MISLED) else cause

    def _note(self, t: float, state: Array, trouble: Cause, ongoing: bool = False) -> None:
        at = self.layout
        if not (state[at.trouble] and (ongoing or t - state[at.trouble_time] < _SAME_TROUBLE)):
            is_hopeless = self._lean(state) >= _HOPELESS_LEAN
            state[at.trouble] = self._blamed(state, Cause.TOO_FAR if is_hopeless else trouble)
        state[at.trouble_time] = t

    def _look_over(self, t: float, state: Array) -> None:
        """Notice what a jump has brought about: no guard was crossed on the way."""
        at = self.layout
        if self.at_limit(t, state):
            self._note(t, state, Cause.LIMIT)
        if self._lean(state) >= math.pi / 2 and not (state[at.fault] or self._may_stray(state)):
            state[at.fault] = Cause.TOO_FAR

    def _cause(self, t: float, state: Array) -> float:
        at = self.layout
        if cause := fault_of_design(self, t):
            return cause
        if state[at.trouble] and (
            self.at_limit(t, state) or t - state[at.trouble_time] < _SAME_TROUBLE
        ):
            return state[at.trouble]
        if self.controller == "python":
            return Cause.FUNCTION
        if self.on_cart:
            return self._blamed(state, Cause.TOO_FAR)
        return Cause.NONE if self.design.stabilises else Cause.UNSTABLE  # or it will come back

    def fault(self, state: Array) -> Event | None:
        """What has gone wrong and why."""
        cause = state[self.layout.fault]
        return loss(cause, self.on_cart) if cause else None

    # What a hand can do.

    @action
    def push(self, t: float, state: Array, body: float, force: float) -> Event | None:
        """Push the cart (0) or a bob along +x. On a linear plant it adds to the first input."""
        at = self.layout
        begins = force and not state[at.push]
        state[at.body], state[at.push] = min(max(round(body), 0), self.order), force
        return PUSHED if begins else None

    @action
    def release(self, t: float, state: Array) -> None:
        state[[self.layout.body, self.layout.push]] = 0

    @action
    def stand(self, t: float, state: Array) -> Event:
        """Put the cart at the set point with its links upright, or a linear plant at its start."""
        at = self.layout
        state[at.phase] = self._aim * np.eye(self.size)[0] if self.on_cart else self.x0
        state[self._angles], state[at.moving :] = _STANDING_LEAN, 0
        self.reset_loop(t, state)
        self._look_over(t, state)
        return Event("stood_up", tr("Stood up") if self.on_cart else tr("Put back"))
