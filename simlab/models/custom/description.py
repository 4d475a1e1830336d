"""What a model file says, as plain values that have been checked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from simlab.core.mechanics.description import Link
from simlab.core.values.errors import SimlabError, located
from simlab.core.values.expressions import Call, Name, Node
from simlab.core.values.formulas import (
    CONSTANTS,
    PERIODIC,
    ZERO,
    Formula,
    OutOfDomain,
    children,
    evaluate,
    names_in,
)

LINKS = ("rod", "spring", "string", "track")
SHAPES = {"disc": 1, "bar": 1, "box": 2, "none": 0}  # with how many sizes each has


@dataclass(frozen=True)
class Declared:
    """A parameter, an input, or a coordinate or a state with its value at the start."""

    name: str
    value: float
    unit: str = ""
    low: float | None = None
    high: float | None = None
    help: str = ""
    line: int = 1
    rate: float = 0.0  # of a coordinate, at the start

    @property
    def rate_name(self) -> str:
        return f"{self.name}_dot"


@dataclass(frozen=True)
class Point:
    name: str
    x: Formula
    y: Formula
    mass: Formula = ZERO
    links: tuple[Link, ...] = ()
    angle: Formula = ZERO  # anticlockwise
    inertia: Formula = ZERO  # about the point, which is the centre of mass
    shape: str = ""  # a bob, if none is given
    size: tuple[Formula, ...] = ()

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return self.x, self.y, self.mass, self.angle, self.inertia, *self.size

    @property
    def names(self) -> tuple[str, ...]:
        """What formulas call its place and its velocity."""
        return tuple(f"{self.name}_{it}" for it in ("x", "y", "x_dot", "y_dot"))


@dataclass(frozen=True)
class Quantity:
    """A formula with a name, which other formulas may use. It is a signal too."""

    name: str
    formula: Formula
    unit: str = ""


@dataclass(frozen=True)
class Constraint:
    """A formula that is held at 0."""

    name: str
    formula: Formula


@dataclass(frozen=True)
class Contact:
    """A gap that stays at 0 or more, with Coulomb's friction against the speed `slip`."""

    name: str
    gap: Formula
    restitution: Formula = ZERO
    friction: Formula = ZERO
    slip: Formula = ZERO

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return self.gap, self.restitution, self.friction, self.slip


@dataclass(frozen=True)
class Description:
    origin: str
    title: str
    help: str
    parameters: tuple[Declared, ...]
    inputs: tuple[Declared, ...]
    coordinates: tuple[Declared, ...]
    points: tuple[Point, ...]
    quantities: tuple[Quantity, ...]
    kinetic: Formula
    potential: Formula
    dissipation: Formula
    gravity: Formula
    forces: tuple[tuple[str, Formula], ...]
    equilibrium: tuple[tuple[str, Formula], ...] | None
    equilibrium_line: int
    topic: str = ""  # its heading in the gallery
    suggestion: str = ""  # a sentence on what to try
    constraints: tuple[Constraint, ...] = ()
    contacts: tuple[Contact, ...] = ()
    frictions: tuple[tuple[str, Formula], ...] = ()  # the size of a coordinate's dry friction
    states: tuple[Declared, ...] = ()  # of the first order
    state_rates: tuple[Formula, ...] = ()
    view: tuple[tuple[str, Formula, Formula], ...] = ()  # "x" or "y", and the ends of its range

    def error(self, line: int, cause: str) -> SimlabError:
        return located(cause, self.origin, line)

    @cached_property
    def constants(self) -> tuple[Declared, ...]:
        return self.parameters + self.inputs

    @cached_property
    def principals(self) -> tuple[Declared, ...]:
        """The coordinates and the states. There is at least one."""
        return self.coordinates + self.states

    @cached_property
    def phase_names(self) -> tuple[str, ...]:
        """q₁, q̇₁, q₂, q̇₂, …, and then the states."""
        pairs = (name for it in self.coordinates for name in (it.name, it.rate_name))
        return *pairs, *(it.name for it in self.states)

    @cached_property
    def definitions(self) -> dict[str, Formula]:
        """The formula behind each name that has one. A velocity has that of its place."""
        found = {
            name: formula
            for it in self.points
            for name, formula in zip(it.names, (it.x, it.y, it.x, it.y), strict=True)
            if name not in self.declared
        }
        rates = zip((it.rate_name for it in self.states), self.state_rates, strict=True)
        found |= {name: rate for name, rate in rates if name not in self.declared}
        return found | {it.name: it.formula for it in self.quantities}

    @cached_property
    def declared(self) -> frozenset[str]:
        """The names that the file gives outright. One of these hides that of a point's place."""
        constants = (it.name for it in self.constants)
        return frozenset((*self.phase_names, *constants, *(it.name for it in self.quantities)))

    @cached_property
    def velocities(self) -> frozenset[str]:
        return frozenset(name for it in self.points for name in it.names[2:]) - self.declared

    @cached_property
    def drawn(self) -> tuple[Point, ...]:
        """The points or, where the file has none, one at the first coordinates or states."""
        if self.points:
            return self.points
        x, y, *_ = (
            *(Formula(Name(it.name), it.line) for it in self.coordinates or self.states),
            ZERO,
        )
        links = (Link("track", self.principals[0].name),) if y is ZERO else ()
        return (Point("", x, y, links=links),)

    def formulas(self) -> Iterator[Formula]:
        """Every formula that is part of the running model."""
        yield from (it.formula for it in self.quantities)
        yield from (part for it in self.points for part in it.formulas)
        yield from (self.kinetic, self.potential, self.dissipation, self.gravity)
        yield from self.state_rates
        yield from (formula for _, formula in self.forces + self.frictions)
        yield from (it.formula for it in self.constraints)
        yield from (part for it in self.contacts for part in it.formulas)

    def mechanical_formulas(self) -> list[Formula]:
        """Those of the Lagrangian and of what restrains it: not the forces, nor what only draws."""
        found = [self.kinetic, self.potential, self.gravity]
        for it in self.points:
            found += [it.x, it.y, it.mass] if it.mass.tree != ZERO.tree else []
            found += [it.angle, it.inertia] if it.inertia.tree != ZERO.tree else []
        found += [it.formula for it in self.constraints]
        return found + [part for it in self.contacts for part in (it.gap, it.slip)]

    def depends_on(self, *formulas: Formula) -> set[str]:
        """The names in these formulas, and those behind them."""
        found: set[str] = set()
        waiting = list(formulas)
        while waiting:
            fresh = set(names_in(waiting.pop().tree)) - found
            found |= fresh
            waiting += [self.definitions[it] for it in fresh if it in self.definitions]
        return found

    def parameters_behind(self, name: str) -> tuple[str, ...]:
        """The constants that the value of a name gives away."""
        if name not in self._behind:
            used = self.depends_on(Formula(Name(name)))
            self._behind[name] = tuple(it.name for it in self.constants if it.name in used)
        return self._behind[name]

    @cached_property
    def _behind(self) -> dict[str, tuple[str, ...]]:
        """Remembered, since every run asks again for each of its signals."""
        return {}

    def sliding(self, point: Point) -> list[str]:
        """The coordinates and states that move a point."""
        used = self.depends_on(point.x, point.y)
        return [it.name for it in self.principals if it.name in used]

    @cached_property
    def turning(self) -> frozenset[str]:
        """The coordinates in which a whole turn changes nothing: all are within sin, cos or tan."""
        outside = {name for it in self.formulas() for name in _outside_periodic(it.tree)}
        inside, usual = {it.name for it in self.principals} - outside, self.start_values()
        for formula in self.formulas():
            outside.update(_changed_by_a_turn(formula.tree, inside, usual))
        used = self.depends_on(*self.formulas())
        return frozenset(
            it.name
            for it in self.principals
            if it.name not in outside and (it.unit == "rad" or (not it.unit and it.name in used))
        )

    @cached_property
    def _timed_parts(self) -> tuple[Node, ...]:
        """Where t enters the equations of motion: in a sine or cosine of it, or else bare."""
        forces = [self.dissipation, *(it for _, it in self.forces + self.frictions)]
        forces += [part for it in self.contacts for part in (it.restitution, it.friction)]
        waiting = [it.tree for it in (*self.mechanical_formulas(), *forces, *self.state_rates)]
        moving = {*self.phase_names, *self.velocities, *(it.name for it in self.inputs)}
        found, seen = [], set()
        while waiting:
            if (node := waiting.pop()) in seen:
                continue
            seen.add(node)
            is_sine = isinstance(node, Call) and node.function in ("sin", "cos")
            used = self.depends_on(Formula(node)) if is_sine else set()
            if node == Name("t") or ("t" in used and used.isdisjoint(moving)):
                found.append(node)
            elif isinstance(node, Name) and node.text in self.definitions:
                waiting.append(self.definitions[node.text].tree)
            else:
                waiting += children(node)
        return tuple(found)

    @property
    def is_timed(self) -> bool:
        return bool(self._timed_parts)

    @cached_property
    def waves(self) -> tuple[Call, ...]:
        """The sines and cosines of time, if the motion depends on time through those alone."""
        waves = tuple(it for it in self._timed_parts if isinstance(it, Call))
        return waves if waves == self._timed_parts else ()

    def start_values(self) -> dict[str, float]:
        rates = {it.rate_name: it.rate for it in self.coordinates}
        return {it.name: it.value for it in self.constants + self.principals} | rates | {"t": 0.0}


def _outside_periodic(node: Node) -> Iterator[str]:
    if isinstance(node, Name):
        yield node.text
    elif not (isinstance(node, Call) and node.function in PERIODIC):
        for child in children(node):
            yield from _outside_periodic(child)


def _changed_by_a_turn(node: Node, angles: set[str], usual: dict[str, float]) -> list[str]:
    """Those of the angles that it has as cos(x/2) does, or cos(k*x), where k may be anything."""
    names = sorted(set(names_in(node)))
    generic = {it: (usual.get(it) or 1) * (1 + math.sqrt(i) / 70) for i, it in enumerate(names, 2)}
    generic |= {it: CONSTANTS[it] for it in CONSTANTS if it not in usual}

    def is_changed(name: str) -> bool:
        try:
            turned = evaluate(node, generic | {name: generic[name] + math.tau})
            return not math.isclose(turned, evaluate(node, generic), rel_tol=1e-9)
        except OutOfDomain:
            return False

    return [it for it in names if it in angles and is_changed(it)]
