"""A chain of point masses on massless rods.

o  pivot            Angles are absolute, from the downward vertical, and never wrapped:
¦\\                      xᵢ = Σ lₖ sin θₖ,   yᵢ = −Σ lₖ cos θₖ
¦θ₁● m₁                 L = Σ ½ mᵢ (ẋᵢ² + ẏᵢ²) − mᵢ g yᵢ,   D = ½ Σ cᵢ θ̇ᵢ²
   ¦\\               Drag and dry friction add the torques  −dᵢ θ̇ᵢ |θ̇ᵢ| − fᵢ sign θ̇ᵢ.
   ¦θ₂● m₂
"""

import math
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from simlab.core.compiler.taylor import TAYLOR_ORDER
from simlab.core.mechanics.description import (
    ORIGIN,
    Effect,
    Energies,
    Equation,
    Link,
    Point,
    Resizing,
    Slopes,
    Variable,
)
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hand import Handled
from simlab.core.mechanics.hybrid import Event, action
from simlab.core.mechanics.signals import Rows, Signal, column_of
from simlab.core.mechanics.twin import Twinned, twin_offset, twin_switch
from simlab.core.values.arrays import Array
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.numbers import subscript
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Count, Flag, Numbers, Values
from simlab.models.common import gravity, method, tolerance
from simlab.models.pendulum import chain, rough, series, short
from simlab.models.pendulum.ensemble import ChainEnsemble
from simlab.models.pendulum.tensions import tensions


def links(default: int) -> Count:
    return Count(default, "", (1, 200), log=True, help=tr("Number of links"), label=tr("Links"))


def dampings(default: float) -> Numbers:
    help = tr("Viscous torque on each link for each unit of its absolute rate")
    return Numbers(default, "N·m·s", (0, 1e6), span=(0, 2), per="order", help=help)


def start_angles(default: str) -> Numbers:
    return Numbers(
        default,
        "rad",
        (-1e4, 1e4),
        span=(-math.pi, math.pi),
        per="order",
        starts=True,
        label=tr("Start angle"),
        help=tr("Angle of each link at the start, from the downward vertical"),
    )


def prepare_plain() -> None:
    """All that the default chain needs: few links, and no drive, drag or dry friction."""
    chain.rates.prepare()
    short.series_for(Chain.order.default).prepare()


class Chain(Handled):
    """What the two pendulums share."""

    order = links(3)
    length = Numbers(
        1, "m", (1e-4, 1e4), span=(0.1, 10), log=True, per="order", help=tr("Length of each rod")
    )
    mass = Numbers(
        1, "kg", (1e-6, 1e6), span=(0.1, 10), log=True, per="order", help=tr("Mass of each bob")
    )
    damping = dampings(0)
    drag = Numbers(
        0,
        "N·m·s²",
        (0, 1e6),
        span=(0, 0.5),
        per="order",
        group=tr("Drag and friction"),
        label=tr("Air drag"),
        help=tr("Torque on each link for each unit of the square of its absolute rate"),
    )
    friction = Numbers(
        0,
        "N·m",
        (0, 1e6),
        span=(0, 2),
        per="order",
        group=tr("Drag and friction"),
        label=tr("Dry friction"),
        help=tr("Steady torque against each link's absolute rate, which can also hold it still"),
    )
    g = gravity()
    theta0 = start_angles("120deg")
    omega0 = Numbers(
        0,
        "rad/s",
        (-1e3, 1e3),
        span=(-4 * math.pi, 4 * math.pi),
        per="order",
        starts=True,
        label=tr("Start rate"),
        help=tr("Angular rate of each link at the start"),
    )
    method = method(
        tr("Integration method. Taylor is the fastest; under a hand it gives way to DOP853")
    )
    tol = tolerance()
    export_tension = Flag(
        False,
        label=tr("Export the tension"),
        help=tr("Add the tension of each rod to the columns of a run's table"),
    )

    @classmethod
    def prepare(cls) -> None:
        prepare_plain()
        short.series_for(short.MOST_LINKS).prepare()
        series.series.prepare()
        rough.prepare()

    # The description.

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return _variables(self.order)

    @property
    def start_phase(self) -> Array:
        return np.column_stack([self.theta0, self.omega0]).ravel()

    def starting_at(self, phase: Array) -> Values:
        at = self.layout
        return {"theta0": phase[at.positions].tolist(), "omega0": phase[at.rates].tolist()}

    def resized(self, coordinates: int) -> Resizing:
        note = tr_count(
            "This is the first link alone.",
            "This is the pendulum of the first {count} links.",
            coordinates,
        )
        if coordinates > self.order:
            note = tr_count(
                "This is the pendulum of {count} such link.",
                "This is the pendulum of {count} such links.",
                coordinates,
            )
        return Resizing({} if self.order == coordinates else {"order": coordinates}, note)

    @cached_property
    def effects(self) -> set[Effect]:
        if any(self.drag + self.friction):
            return {Effect.FRICTION, Effect.ROUGHNESS}
        return {Effect.FRICTION} if any(self.damping) else set()

    @cached_property
    def is_rough(self) -> bool:
        """Whether drag or dry friction acts, which the tuned kernels know nothing of."""
        return self.has(Effect.ROUGHNESS) and self.has(Effect.FRICTION)

    @cached_property
    def points(self) -> tuple[Point, ...]:
        names = [ORIGIN, *(f"bob{i + 1}" for i in range(self.order))]
        return tuple(
            Point(name, mass, (Link("rod", above),))
            for above, name, mass in zip(names, names[1:], self.mass, strict=False)
        )

    def _bobs(self, rows: Rows) -> list[Array]:
        """x, y, ẋ and ẏ, each with a row for each time and a column for each bob."""
        theta, omega = rows.states[:, self.layout.positions], rows.states[:, self.layout.rates]
        length = np.array(self.length)
        rods = chain.link.motion_of_columns(length, np.sin(theta), np.cos(theta), omega)
        return [it.cumsum(axis=1) for it in rods]

    def places(self, rows: Rows) -> Array:
        return np.stack(rows.once(self._bobs)[:2], axis=-1)

    def energies(self, rows: Rows) -> Energies:
        _, *motion = rows.once(self._bobs)
        kinetic, potential = chain.link.energies_of_columns(self.g, np.array(self.mass), *motion)
        return Energies(kinetic.sum(axis=1), potential.sum(axis=1))

    def tensions(self, rows: Rows) -> Array:
        length, mass = np.array(self.length), np.array(self.mass)
        return tensions(self.handled_dynamics, self.layout, length, mass, self.g, rows)

    def outputs(self) -> dict[str, Signal]:
        places = {
            f"{name}{i + 1}": Signal(
                name + subscript(i + 1), "m", column_of(self.places, i, axis), nth_hue(i)
            )
            for i in range(self.order)
            for axis, name in enumerate("xy")
        }
        return places | {
            f"tension{i + 1}": Signal(
                _tension_label(i + 1),
                "N",
                column_of(self.tensions, i),
                nth_hue(i),
                listed=self.export_tension,
            )
            for i in range(self.order)
        }

    def equations(self) -> list[Equation]:
        from simlab.models.pendulum.derivation import equations

        return equations(self.order) + (rough.equations() if self.is_rough else [])

    @property
    def has_equilibrium(self) -> bool:
        return True

    def slopes(self, t: float, phase: Array, inputs: Array) -> Slopes:
        """With μᵢ the mass from bob i down,  Mᵢⱼ = lᵢ lⱼ μ_max(i,j) cos(θᵢ − θⱼ)."""
        at, length, mass = self.layout, np.array(self.length), np.array(self.mass)
        cos, sin = np.cos(phase[at.positions]), np.sin(phase[at.positions])
        moments = self.g * length * mass[::-1].cumsum()[::-1]
        reach = np.sqrt(mass)[:, np.newaxis] * np.tri(self.order) * length
        root, forcing = np.vstack([reach * cos, reach * sin]), -moments * sin
        drive, rate = self._drive
        forcing[0] += drive * math.sin(rate * t)
        by_phase = np.zeros((self.order, at.phase_size))
        by_phase[:, at.positions] = np.diag(-moments * cos)
        by_phase[:, at.rates] = -np.diag(self._dampings)
        return Slopes(root.T @ root, forcing, by_phase, np.zeros((self.order, 0)), root)

    # The motion.

    @property
    def _drive(self) -> tuple[float, float]:
        """The amplitude and the angular frequency of the torque on the first link."""
        return 0.0, 0.0

    @property
    def _dampings(self) -> tuple[float, ...]:
        return self.damping if self.has(Effect.FRICTION) else (0.0,) * self.order

    @property
    def _physics(self) -> tuple[Any, ...]:
        """The arguments of `chain.constants`."""
        return self.length, self.mass, self._dampings, self.g, *self._drive

    @cached_property
    def constants(self) -> Array:
        return chain.constants(*self._physics)

    @cached_property
    def handled_dynamics(self) -> Dynamics:
        """The chain's own kernel has the hand, in O(n). Its series has none."""
        if self.is_rough:
            return self._rough_dynamics.by_stages()
        plain = Dynamics(chain.rates, self.constants, self.layout.moving, self.method, self.tol)
        return plain.by_stages()

    @property
    def free_dynamics(self) -> Dynamics:
        if not self.is_rough:
            return _with_series(self._physics, self.layout.moving, self.method, self.tol)
        has_series = self.order == 1 and not self._drive[0]
        return self._rough_dynamics if has_series else self.handled_dynamics

    @cached_property
    def _rough_dynamics(self) -> Dynamics:
        return rough.dynamics(self.constants, self.drag, self.friction, self.method, self.tol)

    def ensemble(self, phases: Array) -> ChainEnsemble | None:
        return None if self.is_rough else ChainEnsemble(self, self.constants, phases, self.tol)

    def admits(self, t: float, state: Array) -> bool:
        return super().admits(t, state) and np.abs(state).max() <= LARGEST

    def diagnose(self, t: float, state: Array) -> str:
        return tr("a link moves too fast to follow. Make the masses and lengths more alike.")

    # The hand, whose points are bobs.

    @action
    def hold(self, t: float, state: Array, bob: float, x: float, y: float) -> Event | None:
        bob = self.numbered(bob)
        reach, distance = sum(self.length[:bob]), math.hypot(x, y)
        if distance > reach or (bob == 1 and distance > 0):
            x, y = x * reach / distance, y * reach / distance
        return super().hold(t, state, bob, x, y)

    @action
    def place(self, t: float, state: Array, bob: float, x: float, y: float) -> Event:
        return super().place(t, state, bob, x, y)

    @action
    def push(self, t: float, state: Array, direction: float) -> Event | None:  # type: ignore[override]
        """Every bob at once."""
        return super().push(t, state, self.order, direction)

    def nearest(self, t: float, state: Array, point: int, target: Array) -> Array:
        """The bob trails the rods above it."""
        angles, bob, (x, y) = state[self.layout.positions].copy(), point + 1, target.tolist()
        # As complex numbers, with the real axis pointing down, a rod is l·exp(iθ).
        joints = [0j, *np.cumsum(np.array(self.length) * np.exp(1j * angles))[:bob].tolist()]
        for _ in range(1 + 60 // bob):
            joints[bob] = complex(-y, x)
            for i in range(bob - 1, 0, -1):
                joints[i] = _at_distance(joints[i + 1], joints[i], self.length[i])
            for i in range(1, bob + 1):
                joints[i] = _at_distance(joints[i - 1], joints[i], self.length[i - 1])
        angles[:bob] = np.angle(np.diff(joints))
        return angles


class Pendulum(Chain, Twinned):
    name = "pendulum"
    title = tr("Pendulum")

    twin = twin_switch()
    twin_offset = twin_offset("rad")

    def twin_signals(self, own: dict[str, Signal]) -> dict[str, Signal]:
        first_link = {
            f"twin_{it.name}": self.companion_signal(
                own[it.name], label=tr("Twin {signal}", signal=it.label), hue="red"
            )
            for it in self.variables[:2]
        }
        return first_link | super().twin_signals(own)


@cache
def _variables(links: int) -> tuple[Variable, ...]:
    found = []
    for number in range(1, links + 1):
        index, hue = subscript(number), nth_hue(number - 1)
        found.append(Variable(f"theta{number}", f"θ{index}", "rad", hue, wraps=True))
        found.append(Variable(f"omega{number}", f"ω{index}", "rad/s", hue))
    return tuple(found)


@cache
def _tension_label(number: int) -> str:
    return tr("Tension T{index}", index=subscript(number))


# Not kept by each pendulum: it is large, and a slider or a loop over starts makes thousands.
@lru_cache(maxsize=8)
def _with_series(physics: tuple[Any, ...], moving: int, method: str, tol: float) -> Dynamics:
    plain = chain.constants(*physics)
    links = int(plain[chain.ORDER])
    if links <= short.MOST_LINKS and not plain[chain.DRIVE]:
        constants, terms = short.with_table(plain), short.series_for(links)
    else:
        constants, terms = series.with_table(plain), series.series
    return Dynamics(chain.rates, constants, moving, method, tol, series=terms, order=TAYLOR_ORDER)


def _at_distance(anchor: complex, toward: complex, distance: float) -> complex:
    span = toward - anchor
    return anchor + distance * (span / abs(span) if span else 1)
