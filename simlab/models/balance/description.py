"""A plant under control: an inverted pendulum on a cart, or any ẋ = Ax + Bu.

         ● m₁          Angles are absolute, from the upward vertical and positive toward +x.
     ¦θ₁╱              The cart's state is x, ẋ, θ₁, θ̇₁, θ₂, θ̇₂, …, and a link is a rod or a bob.
     ¦ ╱
   [ M ]──▶ u          u is the force on the cart
▌══════════════▐
"""

import math
from functools import cached_property, partial

import numpy as np

from simlab.controllers.equations import loop_equations
from simlab.controllers.plant import Measurable
from simlab.controllers.usage import listed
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
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.linear import Linear
from simlab.core.mechanics.signals import Rows, Signal, stored
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.numbers import subscript
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Values
from simlab.models.balance import plants, signals
from simlab.models.balance.parameters import BalanceParameters
from simlab.models.balance.varying import frozen

code = derived("simlab.models.balance.derivation")

AT_REST = 1e-6  # a smaller start is too near the integrator's tolerance to be told from rest

_RUNAWAY = 100.0  # times the size of the start, or of the reference


class BalancePlant(BalanceParameters):
    @cached_property
    def plant_layout(self) -> Layout:
        return plants.balance_layout(self.size)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        if self.on_cart:
            return signals.cart_variables(self.order)
        return signals.linear_variables(self.size, *listed(self.state_names))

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

    @cached_property
    def measurable(self) -> Measurable:
        rows = () if self.on_cart else zip(self.C, self.D, strict=True)
        return {**super().measurable, **{f"y{i}": it for i, it in enumerate(rows, 1)}}

    @property
    def output_name(self) -> str:
        """One PID can hold up a link, but cannot place the cart as well."""
        if listed(self.setting("output")):
            return super().output_name
        if self.on_cart:
            return "theta1" if self.controller == "pid" else "x"
        return "y1" if self.C else super().output_name

    def outputs(self) -> dict[str, Signal]:
        unit, effort = "N²·s" if self.on_cart else "", stored(self.layout.effort)
        found = {
            "effort": Signal(tr("Energy ∫u² dt"), unit, effort, reveals=("max_force", "u_max"))
        }
        if self.on_cart:
            found["goal"] = Signal(tr("Set point"), "m", lambda rows: 0 * rows.t + self._aim)
        for i in range(0 if self.on_cart else len(self.C)):
            label, output = f"y{subscript(i + 1)}", partial(self._output, i)
            reveals = ("C", "D", "u_max", "disturbance") if any(self.D[i]) else ("C", "D")
            found[f"y{i + 1}"] = Signal(label, "", output, nth_hue(self.size + i), reveals=reveals)
        for it in (self.coordinates or self.variables) if self._has_ghost else ():
            label = tr("{signal} linear", signal=it.label)
            forecast = partial(self._forecast, it)
            wraps = any(each.wraps for each in self.variables if each.name == it.name)
            found[f"{it.name}_linear"] = Signal(label, it.unit, forecast, "grey", wraps)
        return found | super().outputs()

    @property
    def _aim(self) -> float:
        return self.trajectory.phases[-1, 0] if self.trajectory else self.goal

    @property
    def _has_ghost(self) -> bool:
        return self.ghost and self.controller not in ("python", "plan")

    def _output(self, row: int, rows: Rows) -> Array:
        direct = rows.once(self.plant_inputs) @ self.D[row]
        return rows.states[:, self.layout.phase] @ self.C[row] + direct

    def _forecast(self, variable: Variable, rows: Rows) -> Array:
        """The prediction's value, cut off where it would only spoil a plot's scale."""
        bound = math.pi if variable.wraps else 2 * self.edge
        values = self.companion_state(rows.states)[:, self.variables.index(variable)]
        return values.clip(-bound, bound)

    def equations(self) -> list[Equation]:
        from simlab.models.balance.derivation import equations

        bobs = bool(known(lambda: not any(self.inertia) and min(self.center) == 1))
        return (equations(self.order, bobs) if self.on_cart else []) + loop_equations(self)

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

    # What the controller is designed for.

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
        if self.on_cart:
            return self.track / 2
        size = max(map(abs, (*self.x0, self.setting("reference"))))
        return _RUNAWAY * (size if size >= AT_REST else 1)

    @property
    def total_mass(self) -> float:
        return self.cart_mass + sum(self.mass)

    @property
    def _cart_constants(self) -> list[float]:
        of_links = self.mass + self.length + self.damping + self.inertia + self.center
        return [self.cart_mass, self.g, self.friction, *of_links]

    @property
    def linearisation(self) -> Linear:
        """A plant that varies with t is frozen at `design_time`."""
        if self.on_cart:
            return super().linearisation
        A, B = frozen(self.A, self.design_time), frozen(self.B, self.design_time)
        names = (tuple(it.name for it in some) for some in (self.variables, self.input_variables))
        return Linear(A, B, *names)

    @property
    def state_weights(self) -> tuple[float, ...]:
        speed = self.speed_weight
        of_cart = (self.position_weight, speed, *(self.angle_weight, speed) * self.order)
        return of_cart if self.on_cart else self.state_weight

    def as_linear_plant(self) -> Values:
        """The changes that make this the same problem on a linear plant."""
        if not self.on_cart:
            return {}
        numbered = {it.name: f"x{i}" for i, it in enumerate(self.variables, 1)}
        output = numbered[self.output_name]
        return {
            "plant": "linear",
            "A": self.linear.a,
            "B": self.linear.b,
            "C": (),
            "x0": self.errors(self.start_phase).tolist(),
            "u_max": self.limits,
            "state_weight": self.state_weights,
            "state_names": (),
            "sensors": [numbered[it] for it in listed(self.setting("sensors"))],
            "output": () if output == "x1" else output,
        }

    def errors(self, states: Array) -> Array:
        """From the goal to a state, or to rows of them, with angles taken the short way round."""
        return self.separation(self.equilibrium.phase, states)
