"""A plant under bounded state feedback: an inverted pendulum on a cart, or any ẋ = Ax + Bu.

         ● m₁          Angles are absolute, from the upward vertical and positive toward +x.
     ¦θ₁╱              The cart's state is x, ẋ, θ₁, θ̇₁, θ₂, θ̇₂, …, and its bobs are point masses.
     ¦ ╱
   [ M ]──▶ u          u = −K·(state − goal), cut off at the limit
▌══════════════▐
"""

import math
from functools import cached_property
from typing import Self

import numpy as np

from simlab.core.compiler.generated import derived
from simlab.core.engine import pairing
from simlab.core.engine.integrator import Dynamics
from simlab.core.mechanics.signals import Rows, Signal
from simlab.core.mechanics.system import Companion, Equation, System, action
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import LARGEST
from simlab.models.balance import loop
from simlab.models.balance.causes import Cause, in_words
from simlab.models.balance.design import Design, Plant, Request, designed
from simlab.models.balance.equations import loop_equations
from simlab.models.balance.loop import BEGUN, BODY, FAULT, PUSH, TAIL, TROUBLE, TROUBLE_TIME
from simlab.models.balance.parameters import BalanceParameters
from simlab.models.balance.signals import signals_of

code = derived("simlab.models.balance.derivation")

AT_REST = 1e-6  # a smaller start is too near the integrator's tolerance to be told from rest

_BUFFER_RATE = 40.0  # rad/s: of the whole mass on a buffer
_RUNAWAY = 100.0  # times the size of the start
_SAME_TROUBLE = 1.5  # s: troubles closer than this are one, and the first is its cause
_HOPELESS_LEAN = math.radians(60)  # from here on, a larger force would not help
_STANDING_LEAN = math.radians(0.5)  # no hand sets it exactly upright


class _Prediction(System):
    """The linear loop with no limit on u. It only ever runs as a companion."""

    def __init__(self, flow: Dynamics) -> None:
        super().__init__()
        self._flow = flow

    def dynamics(self, state: Array) -> Dynamics:
        return self._flow


class Balance(BalanceParameters):
    name = "balance"
    title = tr("Balance")

    @classmethod
    def prepare(cls) -> None:
        carts = (code.rates1, code.rates2, code.rates3)
        for callback in (*carts, loop.rates, loop.guards, pairing.rates, pairing.guards):
            callback.prepare()

    # The plant and its controller.

    @property
    def limit(self) -> float:
        return self.max_force if self.on_cart else self.u_max

    @property
    def goal(self) -> float:
        """Where the first variable should be."""
        return min(max(self.set_point, -self.edge), self.edge) if self.on_cart else 0.0

    @property
    def edge(self) -> float:
        """Half the track, or the size at which a linear plant has run away."""
        start = max(map(abs, self.x0))
        return self.track / 2 if self.on_cart else _RUNAWAY * (start if start >= AT_REST else 1)

    @property
    def total_mass(self) -> float:
        return self.cart_mass + sum(self.mass)

    @property
    def _cart_constants(self) -> list[float]:
        return [self.cart_mass, self.g, self.friction, *self.mass, *self.length, *self.damping]

    @cached_property
    def linear(self) -> Plant:
        """A and B: those that were given, or the cart's at the upright."""
        if not self.on_cart:
            return Plant(self.A, self.B)
        bodies, size = self.order + 1, self.size
        cells = getattr(code, f"slopes{self.order}")(*self._cart_constants)
        mass, slopes = np.hsplit(np.array(cells, float).reshape(bodies, -1), [bodies])
        both = np.eye(size, size + 1, 1)
        both[1::2] = np.linalg.solve(mass, slopes) + 0.0  # no −0
        return Plant(*(tuple(map(tuple, it.tolist())) for it in np.hsplit(both, [size])))

    @cached_property
    def request(self) -> Request:
        speed = self.speed_weight
        of_cart = (self.position_weight, speed, *(self.angle_weight, speed) * self.order)
        return Request(
            self.controller,
            of_cart if self.on_cart else self.state_weight,
            self.input_weight,
            self.poles,
            self.decay_rate,
            self.horizon,
            self.final_weight,
        )

    @cached_property
    def design(self) -> Design:
        return designed(self.linear, self.request)

    def linearised(self) -> dict[str, object]:
        """The changes that make this the same problem on a linear plant."""
        return {
            "plant": "linear",
            "A": self.linear.a,
            "B": self.linear.b,
            "x0": self.errors(self.start()).tolist(),
            "u_max": self.limit,
            "state_weight": self.request.weights,
        }

    def errors(self, states: Array) -> Array:
        """From the goal to a state, or to rows of them, with angles taken the short way round."""
        errors = states[..., : self.size].copy()
        if self.on_cart:
            errors[..., 0] -= self.goal
            errors[..., 2::2] -= math.tau * np.rint(errors[..., 2::2] / math.tau)
        return errors

    def forces(self, rows: Rows) -> Array:
        """u, with a column for each input."""
        tails = rows.states[:, self.size :]
        gains = self.design.gain(rows.t - tails[:, BEGUN])
        demand = -np.einsum("kij,kj->ki", gains, self.errors(rows.states))
        if self.on_cart:
            demand[tails[:, FAULT] != 0] = 0
        return demand.clip(-self.limit, self.limit) + 0.0

    def at_limit(self, t: float, state: Array) -> bool:
        u = self.forces(Rows(np.array([t]), state[np.newaxis]))
        return bool(np.abs(u).max() >= self.limit * (1 - 1e-9))

    # The state and its motion.

    @property
    def state_size(self) -> int:
        return self.size + TAIL

    def tail(self, state: Array) -> Array:
        return state[self.size : self.state_size]

    def start(self) -> Array:
        state = np.zeros(self.state_size)
        if self.on_cart:
            state[2 : self.size : 2] = self.theta0
        else:
            state[: self.size] = self.x0
        self._look_over(0.0, state)
        return state

    def admits(self, t: float, state: Array) -> bool:
        tail = self.tail(state)
        return (
            np.abs(state).max() <= LARGEST
            and tail[BODY] in range(self.order + 1)
            and {tail[TROUBLE], tail[FAULT]} <= set(Cause)
            and 0 <= tail[BEGUN] <= t
        )

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        """New links carry on in line with the last one. Another plant begins at its start."""
        if self.on_cart and previous.on_cart:
            old = state[: previous.size].reshape(-1, 2)
            kept = old[np.minimum(np.arange(self.order + 1), previous.order)]
            state = np.concatenate([kept.ravel(), previous.tail(state)])
            state[0] *= min(self.track / previous.track, 1) if abs(state[0]) > self.edge else 1
        elif (self.plant, self.size) != (previous.plant, previous.size):
            state = self.start()
        if self.tail(state)[BODY] > self.order:
            self.release(t, state)
        if (self.linear, self.request) != (previous.linear, previous.request):
            self.tail(state)[BEGUN] = t
        self._look_over(t, state)
        return state

    def _linear_loop(self, limit: float) -> Dynamics:
        design, plant = self.design, np.hstack([self.linear.A, self.linear.B])
        return loop.closed_loop(
            design.times_to_go, design.gains, limit, plant, self.goal, self.edge
        )

    @cached_property
    def _dynamics(self) -> Dynamics:
        if not self.on_cart:
            return self._linear_loop(self.limit)
        return loop.closed_loop(
            self.design.times_to_go,
            self.design.gains,
            self.limit,
            np.array([0.0] * (self.order + 1) + self._cart_constants),
            self.goal,
            self.edge,
            cart=getattr(code, f"rates{self.order}"),
            buffer=self.total_mass * _BUFFER_RATE**2,
        )

    def dynamics(self, state: Array) -> Dynamics:
        return self._dynamics

    @cached_property
    def companion(self) -> Companion | None:
        if not self.ghost:
            return None
        return Companion(_Prediction(self._linear_loop(math.inf)), self._predicted)

    def _predicted(self, state: Array) -> Array:
        """The prediction knows the small angles only, and no hand."""
        state[1 : self.size] = self.errors(state)[1:]
        self.tail(state)[PUSH] = 0
        return state

    def next_update(self, t: float, state: Array) -> float:
        if not self.design.varies:
            return math.inf
        return max(self.tail(state)[BEGUN] + self.horizon, math.nextafter(t, math.inf))

    def update(self, t: float, state: Array) -> None:
        """A new horizon begins, for the prediction too."""
        state[self.size + BEGUN :: self.state_size] = t

    def diagnose(self, t: float, state: Array) -> str:
        return tr("the loop is too fast to follow. Choose slower poles, or milder weights.")

    # What goes wrong, and why.

    def cross(self, t: float, state: Array, guard: int, rising: bool) -> str | None:
        tail = self.tail(state)
        if guard == loop.LOST:
            tail[FAULT] = self._cause(t, state) if rising else Cause.NONE
            return self.fault(state) or None
        if guard == loop.AT_LIMIT:
            self._note(t, state, Cause.LIMIT, ongoing=not rising)
        elif rising:
            self._note(t, state, Cause.TRACK, ongoing=self.at_limit(t, state))
            return tr("Hit the end of the track")
        return None

    def _lean(self, state: Array) -> float:
        return float(np.abs(self.errors(state)[2::2]).max()) if self.on_cart else 0.0

    def _note(self, t: float, state: Array, trouble: Cause, ongoing: bool = False) -> None:
        tail = self.tail(state)
        if not (tail[TROUBLE] and (ongoing or t - tail[TROUBLE_TIME] < _SAME_TROUBLE)):
            tail[TROUBLE] = trouble if self._lean(state) < _HOPELESS_LEAN else Cause.TOO_FAR
        tail[TROUBLE_TIME] = t

    def _look_over(self, t: float, state: Array) -> None:
        """Notice what a jump has brought about: no guard was crossed on the way."""
        tail = self.tail(state)
        if self.at_limit(t, state):
            self._note(t, state, Cause.LIMIT)
        if self._lean(state) >= math.pi / 2 and not tail[FAULT]:
            tail[FAULT] = Cause.TOO_FAR

    def _cause(self, t: float, state: Array) -> float:
        design, tail = self.design, self.tail(state)
        if self.controller == "none":
            return Cause.NO_CONTROLLER
        if design.refusal:
            return Cause.NO_DESIGN
        if not design.stabilises:
            return Cause.SHORT_HORIZON if design.varies else Cause.UNSTABLE
        if tail[TROUBLE] and (self.at_limit(t, state) or t - tail[TROUBLE_TIME] < _SAME_TROUBLE):
            return tail[TROUBLE]
        return Cause.TOO_FAR if self.on_cart else Cause.NONE  # a stable loop will come back

    def fault(self, state: Array) -> str:
        """What has gone wrong and why, or nothing."""
        cause = self.tail(state)[FAULT]
        return f"{'Fell' if self.on_cart else 'Ran away'}: {in_words(cause)}" if cause else ""

    # What a hand can do.

    @action
    def push(self, t: float, state: Array, body: float, force: float) -> str | None:
        """Push the cart (0) or a bob along +x. On a linear plant it adds to the first input."""
        tail = self.tail(state)
        begins = force and not tail[PUSH]
        tail[BODY], tail[PUSH] = min(max(round(body), 0), self.order), force
        return tr("Pushed") if begins else None

    @action
    def release(self, t: float, state: Array) -> None:
        self.tail(state)[[BODY, PUSH]] = 0

    @action
    def stand(self, t: float, state: Array) -> str:
        """Put the cart at the set point with its links upright, or a linear plant at its start."""
        state[: self.size] = 0 if self.on_cart else self.x0
        if self.on_cart:
            state[0], state[2 : self.size : 2] = self.goal, _STANDING_LEAN
        self.tail(state)[BEGUN:] = 0
        self.tail(state)[BEGUN] = t
        self._look_over(t, state)
        return tr("Stood up") if self.on_cart else tr("Put back")

    # What can be seen.

    @cached_property
    def signals(self) -> dict[str, Signal]:
        return signals_of(self)

    def equations(self) -> list[Equation]:
        from simlab.models.balance.derivation import equations

        return (equations(self.order) if self.on_cart else []) + loop_equations(self.controller)
