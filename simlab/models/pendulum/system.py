"""A chain of point masses on massless rods.

    o  pivot            Angles are absolute, from the downward vertical, and never wrapped:
    ¦\\                      xᵢ = Σ lₖ sin θₖ,   yᵢ = −Σ lₖ cos θₖ
    ¦θ₁● m₁                 L = Σ ½ mᵢ (ẋᵢ² + ẏᵢ²) − mᵢ g yᵢ,   D = ½ Σ cᵢ θ̇ᵢ²
       ¦\\
       ¦θ₂● m₂
"""

import math
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from simlab.core.compiler.taylor import TAYLOR_ORDER
from simlab.core.engine.integrator import Dynamics
from simlab.core.mechanics.signals import Rows, Signal, stored
from simlab.core.mechanics.system import Equation, System, action
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import subscript
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Choice, Count, Number, Numbers
from simlab.models.common import Column, energy_signals, gravity
from simlab.models.pendulum import chain, series
from simlab.models.pendulum.chain import HAND_X, HAND_Y, HEAT, HELD_BOB, PUSH, REFERENCE, TAIL, WORK

_PUSH_ACCELERATION = 4.0  # m/s²


class Bobs(NamedTuple):
    """Positions and velocities, with a row for each time and a column for each bob."""

    x: Array
    y: Array
    vx: Array
    vy: Array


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


class Pendulum(System):
    name = "pendulum"
    title = tr("Pendulum")

    order = links(3)
    length = Numbers(
        1, "m", (1e-4, 1e4), span=(0.1, 10), log=True, per="order", help=tr("Length of each rod")
    )
    mass = Numbers(
        1, "kg", (1e-6, 1e6), span=(0.1, 10), log=True, per="order", help=tr("Mass of each bob")
    )
    damping = dampings(0)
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
    method = Choice(
        "Taylor",
        ("Taylor", "DOP853", "RK45"),
        group=tr("Integrator"),
        help=tr("Integration method. Taylor is the fastest; under a hand it gives way to DOP853"),
    )
    tol = Number(
        1e-11,
        "",
        (1e-15, 1e-2),
        log=True,
        group=tr("Integrator"),
        label=tr("Tolerance"),
        help=tr("Error allowed in one step"),
    )

    @property
    def state_size(self) -> int:
        return 2 * self.order + TAIL

    def _tail(self, state: Array) -> Array:
        return state[2 * self.order : self.state_size]

    def start(self) -> Array:
        state = np.zeros(self.state_size)
        state[: 2 * self.order] = np.column_stack([self.theta0, self.omega0]).ravel()
        self._tail(state)[REFERENCE] = self._energy(state)
        return state

    @cached_property
    def constants(self) -> Array:
        return chain.constants(self.length, self.mass, self.damping, self.g)

    @classmethod
    def prepare(cls) -> None:
        chain.rates.prepare()
        series.series.prepare()

    @cached_property
    def _by_stages(self) -> Dynamics:
        method = "DOP853" if self.method == "Taylor" else self.method
        return Dynamics(chain.rates, self.constants, 2 * self.order + REFERENCE, method, self.tol)

    def dynamics(self, state: Array) -> Dynamics:
        # The series knows no hand, whose commands would cut its long steps short anyway.
        tail = self._tail(state)
        if self.method != "Taylor" or tail[HELD_BOB] or tail[PUSH]:
            return self._by_stages
        return _by_series(self._by_stages)

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        """New links carry on in line with the last one."""
        old = state[: 2 * previous.order].reshape(-1, 2)
        kept = old[np.minimum(np.arange(self.order), previous.order - 1)]
        adopted = np.concatenate([kept.ravel(), previous._tail(state)])
        self._tail(adopted)[REFERENCE] += self._energy(adopted) - previous._energy(state)
        if self._tail(adopted)[HELD_BOB] > self.order:
            self._tail(adopted)[HELD_BOB] = 0
        return adopted

    def diagnose(self, t: float, state: Array) -> str:
        return tr("a link moves too fast to follow. Make the masses and lengths more alike.")

    def equations(self) -> list[Equation]:
        from simlab.models.pendulum.derivation import equations

        return equations(self.order)

    # What a hand can do.

    @action
    def hold(self, t: float, state: Array, bob: float, x: float, y: float) -> str | None:
        """Pull bob number `bob`, counted from 1, toward a point."""
        tail, bob = self._tail(state), self._bob(bob)
        reach, distance = sum(self.length[:bob]), math.hypot(x, y)
        if distance > reach or (bob == 1 and distance > 0):
            x, y = x * reach / distance, y * reach / distance
        grabbed = not tail[HELD_BOB]
        tail[HELD_BOB], tail[HAND_X], tail[HAND_Y] = bob, x, y
        return tr("Grabbed") if grabbed else None

    @action
    def place(self, t: float, state: Array, bob: float, x: float, y: float) -> str:
        """Move a bob toward a point, trailing the rods above it, and leave everything at rest."""
        bob, before = self._bob(bob), self._energy(state)
        angles = state[: 2 * self.order : 2]
        # As complex numbers, with the real axis pointing down, a rod is l·exp(iθ).
        joints = [0j, *np.cumsum(np.array(self.length) * np.exp(1j * angles))[:bob].tolist()]
        for _ in range(1 + 60 // bob):
            joints[bob] = complex(-y, x)
            for i in range(bob - 1, 0, -1):
                joints[i] = _at_distance(joints[i + 1], joints[i], self.length[i])
            for i in range(1, bob + 1):
                joints[i] = _at_distance(joints[i - 1], joints[i], self.length[i - 1])
        angles[:bob] = np.angle(np.diff(joints))
        state[1 : 2 * self.order : 2] = 0
        self._tail(state)[REFERENCE] += self._energy(state) - before
        return tr("Placed")

    @action
    def push(self, t: float, state: Array, direction: float) -> str | None:
        self._tail(state)[PUSH] = _PUSH_ACCELERATION * min(max(direction, -1), 1)
        return tr("Pushed") if direction else None

    @action
    def release(self, t: float, state: Array) -> None:
        self._tail(state)[HELD_BOB:] = 0

    def _bob(self, number: float) -> int:
        return min(max(round(number), 1), self.order)

    def hand(self, state: Array) -> tuple[int, float, float]:
        """The bob that is held, or 0, and the point that it is pulled toward."""
        tail = self._tail(state)
        return int(tail[HELD_BOB]), tail[HAND_X], tail[HAND_Y]

    # What can be seen.

    def bobs(self, rows: Rows) -> Bobs:
        theta, omega = (rows.states[:, first : 2 * self.order : 2] for first in (0, 1))
        length = np.array(self.length)
        rods = chain.link.motion_of_columns(length, np.sin(theta), np.cos(theta), omega)
        return Bobs(*(it.cumsum(axis=1) for it in rods))

    def _energies(self, rows: Rows) -> tuple[Array, Array]:
        _, *motion = rows.once(self.bobs)
        kinetic, potential = chain.link.energies_of_columns(self.g, np.array(self.mass), *motion)
        return kinetic.sum(axis=1), potential.sum(axis=1)

    def _energy(self, state: Array) -> float:
        kinetic, potential = self._energies(Rows(np.zeros(1), state[np.newaxis]))
        return float(kinetic[0] + potential[0])

    def _coordinate(self, axis: int, bob: int) -> Column:
        return lambda rows: rows.once(self.bobs)[axis][:, bob]

    def extra_signals(self) -> dict[str, Signal]:
        return {}

    @cached_property
    def signals(self) -> dict[str, Signal]:
        angles, places = {}, {}
        for i in range(self.order):
            number, index, hue = i + 1, subscript(i + 1), nth_hue(i)
            angles[f"theta{number}"] = Signal(f"θ{index}", "rad", stored(2 * i), hue, wraps=True)
            angles[f"omega{number}"] = Signal(f"ω{index}", "rad/s", stored(2 * i + 1), hue)
            for axis, name in enumerate("xy"):
                column = self._coordinate(axis, i)
                places[f"{name}{number}"] = Signal(
                    name + index, "m", column, hue, reveals=("length",)
                )
        energies = energy_signals(
            lambda rows: rows.once(self._energies)[0],
            lambda rows: rows.once(self._energies)[1],
            stored(2 * self.order + HEAT),
            stored(2 * self.order + WORK),
            stored(2 * self.order + REFERENCE),
            reveals=("g", "mass", "length"),
        )
        return angles | places | self.extra_signals() | energies


@lru_cache(maxsize=8)  # not kept by each pendulum: it is large, and a slider makes thousands
def _by_series(plain: Dynamics) -> Dynamics:
    constants = series.with_table(plain.constants)
    return replace(
        plain, constants=constants, method="Taylor", series=series.series, order=TAYLOR_ORDER
    )


def _at_distance(anchor: complex, toward: complex, distance: float) -> complex:
    span = toward - anchor
    return anchor + distance * (span / abs(span) if span else 1)
