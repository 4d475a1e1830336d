"""A plant under bounded state feedback: an inverted pendulum on a cart, or any ẋ = Ax + Bu.

         ● m₁          Angles are absolute, from the upward vertical and positive toward +x.
     ¦θ₁╱              The cart's state is x, ẋ, θ₁, θ̇₁, θ₂, θ̇₂, …, and a link is a rod or a bob.
     ¦ ╱
   [ M ]──▶ u          u = −K·(state − goal), cut off at the limit
▌══════════════▐
"""

import math
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from simlab.controllers import feedback
from simlab.controllers.design import Design, Plant, Request, designed
from simlab.controllers.feedback import Feedback
from simlab.core.compiler.generated import derived
from simlab.core.mechanics.description import (
    Equation,
    Equilibrium,
    Input,
    Link,
    Point,
    Slopes,
    Variable,
)
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hand import PUSHED
from simlab.core.mechanics.hybrid import Event, HybridSystem, action
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.linear import Linear, linearised
from simlab.core.mechanics.signals import Rows, Signal, stored
from simlab.core.mechanics.system import Companion
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.numbers import subscript
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Parameter, Values
from simlab.models.balance import plants, signals
from simlab.models.balance.causes import HIT_THE_END, Cause, loss
from simlab.models.balance.equations import loop_equations
from simlab.models.balance.parameters import BalanceParameters
from simlab.models.balance.shapes import names_in
from simlab.models.balance.varying import frozen, trouble_at

code = derived("simlab.models.balance.derivation")

AT_REST = 1e-6  # a smaller start is too near the integrator's tolerance to be told from rest

_BUFFER_RATE = 40.0  # rad/s: of the whole mass on a buffer
_RUNAWAY = 100.0  # times the size of the start
_SAME_TROUBLE = 1.5  # s: troubles closer than this are one, and the first is its cause
_HOPELESS_LEAN = math.radians(60)  # from here on, a larger force would not help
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


class Balance(BalanceParameters):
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
        return parameter is cls.plant or super().is_evident(parameter)

    # The description.

    @cached_property
    def layout(self) -> Layout:
        return plants.balance_layout(self.size)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        if self.on_cart:
            return signals.cart_variables(self.order)
        return signals.linear_variables(self.size, *names_in(self.state_names))

    @property
    def coordinates(self) -> tuple[Variable, ...]:
        return super().coordinates if self.on_cart else ()

    @property
    def start_phase(self) -> Array:
        if not self.on_cart:
            return np.array(self.x0)
        phase = np.zeros(self.size)
        phase[self._angles] = self.theta0
        return phase

    @property
    def _angles(self) -> slice:
        """Where the links' angles are, after the cart's x and v."""
        return slice(2, self.size if self.on_cart else 0, 2)

    @cached_property
    def points(self) -> tuple[Point, ...]:
        names = ["cart", *(f"bob{i + 1}" for i in range(self.order))]
        bobs = (
            Point(name, mass, (Link("rod", below),))
            for below, name, mass in zip(names, names[1:], self.mass, strict=False)
        )
        return (Point("cart", self.cart_mass), *bobs) if self.on_cart else ()

    def places(self, rows: Rows) -> Array:
        positions = rows.states[:, self.layout.positions]
        rods = 1j * np.array(self.length) * np.exp(-1j * positions[:, 1:])
        joints = np.column_stack([positions[:, 0], rods]).cumsum(axis=1)
        return np.stack([joints.real, joints.imag], axis=-1)

    @cached_property
    def input_variables(self) -> tuple[Input, ...]:
        if self.on_cart:
            return signals.cart_inputs(self.limit)
        return signals.linear_inputs(self.limits)

    def input_values(self, rows: Rows) -> Array:
        return self._feedback.input_values(rows)

    def outputs(self) -> dict[str, Signal]:
        unit, effort = "N²·s" if self.on_cart else "", stored(self.layout.effort)
        found = {
            "effort": Signal(tr("Energy ∫u² dt"), unit, effort, reveals=("max_force", "u_max"))
        }
        if self.on_cart:
            found["goal"] = Signal(tr("Set point"), "m", lambda rows: 0 * rows.t + self.goal)
        for i in range(0 if self.on_cart else len(self.C)):
            output = partial(self._output, i)
            found[f"y{i + 1}"] = Signal(f"y{subscript(i + 1)}", "", output, nth_hue(self.size + i))
        for it in (self.coordinates or self.variables) if self.ghost else ():
            label = tr("{signal} linear", signal=it.label)
            found[f"{it.name}_linear"] = Signal(label, it.unit, partial(self._forecast, it), "grey")
        return found

    def _output(self, row: int, rows: Rows) -> Array:
        direct = rows.once(self.input_values) @ self.D[row]
        return rows.states[:, self.layout.phase] @ self.C[row] + direct

    def _forecast(self, variable: Variable, rows: Rows) -> Array:
        """The prediction's value, cut off where it would only spoil a plot's scale."""
        bound = math.pi if variable.wraps else 2 * self.edge
        values = self.companion_state(rows.states)[:, self.variables.index(variable)]
        return values.clip(-bound, bound)

    def equations(self) -> list[Equation]:
        from simlab.models.balance.derivation import equations

        bobs = known(lambda: not any(self.inertia) and min(self.center) == 1)
        return (equations(self.order, bool(bobs)) if self.on_cart else []) + loop_equations(
            self.controller
        )

    @property
    def has_equilibrium(self) -> bool:
        return True

    @cached_property
    def equilibrium(self) -> Equilibrium:
        return Equilibrium(self.goal * np.eye(self.size)[0], np.zeros(len(self.input_variables)))

    def slopes(self, t: float, phase: Array, inputs: Array) -> Slopes:
        if self.has_aperiodic_force:
            raise SimlabError(
                tr("A or B varies with t, so poles say nothing of stability. Judge it by a run.")
            )
        if not self.on_cart:
            A, B = np.array(self.A), np.array(self.B)
            return Slopes(np.eye(self.size), A @ phase + B @ inputs, A, B)
        cells = getattr(code, f"slopes{self.order}")(t, *phase, *inputs, *self._cart_constants)
        return Slopes.of(cells, len(self.coordinates))

    @property
    def gain(self) -> Array | None:
        return None if self.controller == "none" or self.design.refusal else self.design.gains[-1]

    # The plant and its controller.

    @property
    def limits(self) -> tuple[float, ...]:
        return (self.max_force,) if self.on_cart else self.u_max

    @property
    def limit(self) -> float:
        """That of the first input, which a push adds to."""
        return self.limits[0]

    @property
    def caveat(self) -> str:
        """What must be said beside any poles or margins."""
        if not self.has_aperiodic_force:
            return ""
        return tr(
            "A or B varies with t. The design, its poles and its margins are for their values at "
            "t = {time:g} s, and prove nothing about stability.",
            time=self.design_time,
        )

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
        of_links = self.mass + self.length + self.damping + self.inertia + self.center
        return [self.cart_mass, self.g, self.friction, *of_links]

    @cached_property
    def linear(self) -> Plant:
        if self.on_cart:
            return Plant.of(linearised(self))
        A, B = (np.array(frozen(it, self.design_time)) for it in (self.A, self.B))
        names = (tuple(it.name for it in some) for some in (self.variables, self.input_variables))
        return Plant.of(Linear(A, B, *names))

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

    def as_linear_plant(self) -> Values:
        """The changes that make this the same problem on a linear plant."""
        return {
            "plant": "linear",
            "A": self.linear.a,
            "B": self.linear.b,
            "x0": self.errors(self.start_phase).tolist(),
            "u_max": self.limits,
            "state_weight": self.request.weights,
        }

    def errors(self, states: Array) -> Array:
        """From the goal to a state, or to rows of them, with angles taken the short way round."""
        return self.separation(self.equilibrium.phase, states)

    def _bounded(self, limits: tuple[float, ...], on_cart: bool) -> Feedback:
        """On the cart, angles wrap, and the motor cuts out after a fall."""
        return Feedback(
            self.layout,
            self.equilibrium,
            self.turns * on_cart,
            [(-it, it) for it in limits],
            self.design.gains,
            self.design.times_to_go,
            self.layout.fault if on_cart else -1,
        )

    @cached_property
    def _feedback(self) -> Feedback:
        return self._bounded(self.limits, self.on_cart)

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
            and 0 <= state[at.begun] <= t
        )

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        """Another plant begins at its start."""
        at = self.layout
        if self.on_cart and previous.on_cart:
            state = self.refit(previous, state)
            if abs(state[at.positions.start]) > self.edge:
                state[at.positions.start] *= min(self.track / previous.track, 1)
        elif (self.plant, self.size) != (previous.plant, previous.size):
            state = self.start()
        if state[at.body] > self.order:
            self.release(t, state)
        if (self.linear, self.request) != (previous.linear, previous.request):
            state[at.begun] = t
        self._look_over(t, state)
        return state

    @cached_property
    def _linear_plant(self) -> Dynamics:
        A, B = (self.linear.a, self.linear.b) if self.on_cart else (self.A, self.B)
        return plants.linear(self.layout, A, B, self.edge)

    @cached_property
    def _dynamics(self) -> Dynamics:
        if not self.on_cart:
            return plants.guarded(self._feedback.around(self._linear_plant, plants.FIRST_INPUT))
        rates, constants = getattr(code, f"rates{self.order}"), np.array(self._cart_constants)
        buffer = self.total_mass * _BUFFER_RATE**2
        cart = plants.cart(self.layout, rates, constants, self.edge, buffer)
        return plants.guarded(self._feedback.around(cart, plants.FIRST_INPUT))

    def dynamics(self, state: Array) -> Dynamics:
        return self._dynamics

    def make_companion(self) -> Companion | None:
        if not self.ghost:
            return None
        loop = self._bounded((math.inf,) * len(self.limits), False).around(
            self._linear_plant, plants.FIRST_INPUT
        )
        return Companion(_Prediction(self, plants.unguarded(loop)), self._predicted)

    def _predicted(self, state: Array) -> Array:
        """The prediction knows the small angles only, and no hand."""
        state[self._angles], state[self.layout.push] = self.errors(state)[self._angles], 0
        return state

    def next_update(self, t: float, state: Array) -> float:
        if not self.design.varies:
            return math.inf
        return max(state[self.layout.begun] + self.horizon, math.nextafter(t, math.inf))

    def update(self, t: float, state: Array) -> None:
        """A new horizon begins."""
        state[self.layout.begun] = t

    def diagnose(self, t: float, state: Array) -> str:
        if self.has_aperiodic_force and (cause := trouble_at(t, A=self.A, B=self.B)):
            return cause
        return tr("the loop is too fast to follow. Choose slower poles, or milder weights.")

    # What goes wrong, and why.

    def cross(self, t: float, state: Array, guard: int, rising: bool) -> Event | None:
        at = self.layout
        if guard == plants.LOST:
            state[at.fault] = self._cause(t, state) if rising else Cause.NONE
            return self.fault(state)
        if guard == plants.AT_LIMIT:
            self._note(t, state, Cause.LIMIT, ongoing=not rising)
        elif rising:
            self._note(t, state, Cause.TRACK, ongoing=self.at_limit(t, state))
            return HIT_THE_END
        return None

    def _lean(self, state: Array) -> float:
        return float(np.abs(self.errors(state)[self._angles]).max(initial=0))

    def _note(self, t: float, state: Array, trouble: Cause, ongoing: bool = False) -> None:
        at = self.layout
        if not (state[at.trouble] and (ongoing or t - state[at.trouble_time] < _SAME_TROUBLE)):
            state[at.trouble] = trouble if self._lean(state) < _HOPELESS_LEAN else Cause.TOO_FAR
        state[at.trouble_time] = t

    def _look_over(self, t: float, state: Array) -> None:
        """Notice what a jump has brought about: no guard was crossed on the way."""
        at = self.layout
        if self.at_limit(t, state):
            self._note(t, state, Cause.LIMIT)
        if self._lean(state) >= math.pi / 2 and not state[at.fault]:
            state[at.fault] = Cause.TOO_FAR

    def _cause(self, t: float, state: Array) -> float:
        design, at = self.design, self.layout
        if self.controller == "none":
            return Cause.NO_CONTROLLER
        if design.refusal:
            return Cause.NO_DESIGN
        if self.has_aperiodic_force:
            return Cause.VARYING
        if not design.stabilises:
            return Cause.SHORT_HORIZON if design.varies else Cause.UNSTABLE
        if state[at.trouble] and (
            self.at_limit(t, state) or t - state[at.trouble_time] < _SAME_TROUBLE
        ):
            return state[at.trouble]
        return Cause.TOO_FAR if self.on_cart else Cause.NONE  # a stable loop will come back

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
        state[at.phase] = self.equilibrium.phase if self.on_cart else self.x0
        state[self._angles], state[at.moving :] = _STANDING_LEAN, 0
        state[at.begun] = t
        self._look_over(t, state)
        return Event("stood_up", tr("Stood up") if self.on_cart else tr("Put back"))
