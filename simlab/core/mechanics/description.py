"""The plain values in which a system says what it has."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, Self

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Values

ORIGIN = "origin"


@dataclass(frozen=True)
class Variable:
    """An entry of the phase: a coordinate, its rate, or a state of the first order."""

    name: str
    label: str
    unit: str
    hue: Hue = "blue"
    wraps: bool = False  # an angle, in which a whole turn changes nothing
    span: tuple[float, float] = (-math.pi, math.pi)  # its everyday range


@dataclass(frozen=True)
class Input:
    name: str
    label: str
    unit: str
    limits: tuple[float, float]
    hue: Hue = "yellow"
    reveals: tuple[str, ...] = ()  # the parameters that its values or its limits give away


@dataclass(frozen=True)
class Link:
    """How a point is drawn. `other` is a point or, for a track, the coordinate along it."""

    kind: str
    other: str


@dataclass(frozen=True)
class Point:
    name: str
    mass: float
    links: tuple[Link, ...] = ()


class Equilibrium(NamedTuple):
    phase: Array
    inputs: Array


@dataclass(frozen=True)
class Drive:
    """What makes the equations repeat in time. A parameter's name is "" where there is none."""

    frequency: float  # Hz
    amplitude_parameter: str = ""
    frequency_parameter: str = ""
    at_one_hertz: float = 1.0  # the value of that parameter
    power: int = 1  # −1 if it is a period

    def tuned(self, frequency: float) -> Values:
        return {self.frequency_parameter: self.at_one_hertz * frequency**self.power}


class Resizing(NamedTuple):
    """The parameters that change the number of coordinates, and a sentence that says so."""

    changes: Values
    note: str = ""


class Effect(Enum):
    """What a study may need to leave out of a system."""

    FRICTION = auto()  # of every kind
    ROUGHNESS = auto()  # drag and dry friction: the kinds that the theory of small swings lacks
    CONTACT = auto()  # contacts and dry friction, at which a model's motion switches
    DRIVE = auto()
    CONTROL = auto()
    COMPANION = auto()
    ACCOUNT = auto()  # the opening of the energy account, which costs as much as a short run


class Energies(NamedTuple):
    """`excess` is T + V less the energy function q̇·∂L/∂q̇ − L: zero unless a support moves."""

    kinetic: Array
    potential: Array
    excess: Array | float = 0.0


class Slopes(NamedTuple):
    """M·a = b at one state, with ∂b/∂phase and ∂b/∂inputs.

    `a` is q̈, and then the rate of each state of the first order.
    """

    mass: Array
    forcing: Array
    by_phase: Array
    by_inputs: Array
    root: Array | None = None  # of M = rootᵀ·root, where that is known better than M itself
    # Under constraints: a column for each way in which it can move, which changes one of the
    # `independent` entries of `a` by 1, and none of the others. b then has the constraints' forces.
    tangent: Array | None = None
    independent: tuple[int, ...] = ()

    @property
    def freedoms(self) -> Array:
        """`tangent`, or without constraints the identity."""
        return np.eye(len(self.mass)) if self.tangent is None else self.tangent

    @classmethod
    def of(cls, cells: Any, coordinates: int, states: int = 0) -> Self:
        """From the function that `Mechanics.slopes_source` writes."""
        n = coordinates + states
        rows, inputs = np.array(cells, float).reshape(n, -1), 2 * n + coordinates + 1
        return cls(rows[:, :n], rows[:, n], rows[:, n + 1 : inputs], rows[:, inputs:])


@dataclass(frozen=True)
class Equation:
    """A captioned formula in LaTeX, within the subset that matplotlib can typeset."""

    caption: str
    latex: str
    of_motion: bool = False  # rather than an energy or a constraint behind it
