"""sympy derives the terms of one link of a chain; `chain.py` loops over them.

In the angles, n links have a dense mass matrix that takes seconds to expand. In the bobs'
Cartesian coordinates, with each rod's tension Tᵢ as a Lagrange multiplier, a bob feels only its
two rods. That the rods keep their lengths is then a tridiagonal system in the tensions: O(n).
"""

from dataclasses import dataclass
from functools import cache

import sympy
from sympy import Matrix

from simlab.core.compiler import codegen
from simlab.core.compiler.codegen import Expr
from simlab.core.mechanics.description import Equation
from simlab.core.mechanics.lagrange import (
    Coordinate,
    Mechanics,
    equation,
    latex,
    symbols,
    time_derivative,
)
from simlab.core.values.messages import tr

(G,) = symbols("g")
WRITTEN_OUT = 3  # longer chains are shown by their general term alone


class Link:
    """The symbols of rod `index` and the bob at its end. The sine and cosine are symbols too."""

    def __init__(self, index: str) -> None:
        def named(*names: str) -> list[Expr]:
            return symbols(*(name.replace("#", index) for name in names))

        self.angle = Coordinate.named(r"\theta", index)
        self.length = sympy.Symbol(f"l_{{{index}}}", positive=True)
        self.mass, self.damping, self.tension = named("m_{#}", "c_{#}", "T_{#}")
        self.lightness, self.torque = named("w_{#}", r"\tau_{#}")  # 1/m is 0 for the pivot
        self.sin, self.cos = named(r"{\sin\theta_{#}}", r"{\cos\theta_{#}}")
        self.force = Matrix(named("F^x_{#}", "F^y_{#}"))
        self.free = Matrix(named("A^x_{#}", "A^y_{#}"))  # the acceleration with slack rods

    def flat(self, expression: Expr) -> Expr:
        theta = self.angle.position
        return expression.subs({sympy.sin(theta): self.sin, sympy.cos(theta): self.cos})

    def reach(self) -> Expr:
        """From the rod's upper end to its bob."""
        theta = self.angle.position
        return self.length * Matrix([sympy.sin(theta), -sympy.cos(theta)])

    @property
    def rod(self) -> list[Expr]:
        return [self.length, self.sin, self.cos]

    @property
    def along(self) -> Expr:
        return self.flat(self.reach()) / self.length

    @property
    def across(self) -> Expr:
        return self.flat(self.reach().diff(self.angle.position)) / self.length

    def dissipation(self) -> Expr:
        return self.damping * self.angle.rate**2 / 2

    def on_unit_circle(self, expression: Expr) -> Expr:
        return sympy.expand(sympy.expand(expression).subs(self.sin**2, 1 - self.cos**2))


def _energies(mass: Expr, height: Expr, velocity: Expr) -> tuple[Expr, Expr]:
    return mass * velocity.dot(velocity) / 2, mass * G * height


def _bob_acceleration(link: Link, below: Link) -> Expr:
    """Euler-Lagrange for one bob, held by its own rod and pulled by the next."""
    x, y = Coordinate.named("x"), Coordinate.named("y")
    place = Matrix([x.position, y.position])
    upper, lower = Matrix(symbols("ux", "uy")), Matrix(symbols("lx", "ly"))
    kinetic, potential = _energies(link.mass, y.position, Matrix([x.rate, y.rate]))
    for rod, span in ((link, place - upper), (below, lower - place)):
        potential += rod.tension * (span.dot(span) - rod.length**2) / (2 * rod.length)
    # A torque on a rod is a couple: two opposite forces across it, at its ends.
    force = link.force + link.torque / link.length * link.across
    force -= below.torque / below.length * below.across
    bob = Mechanics([x, y], kinetic, potential, forces={x: force[0], y: force[1]})
    neighbours = dict(zip(upper, place - link.length * link.along, strict=True))
    neighbours |= dict(zip(lower, place + below.length * below.along, strict=True))
    acceleration = bob.mass_matrix.solve(bob.forcing.subs(neighbours))
    return acceleration.subs(link.mass, 1 / link.lightness).expand()


@dataclass(frozen=True)
class LinkTerms:
    above: Link
    link: Link
    below: Link
    free: Expr
    pulls: list[Expr]  # the coefficients of the three tensions in the rod's constraint
    slack: Expr  # its right-hand side
    angular_acceleration: Expr


@cache
def link_terms() -> LinkTerms:
    above, link, below = Link("i-1"), Link("i"), Link("i+1")
    untensed = {it.tension: 0 for it in (above, link, below)}

    def acceleration(own: Link, lower: Link) -> Expr:
        whole = _bob_acceleration(own, lower)
        return own.free + whole - whole.subs(untensed)

    swing = time_derivative(time_derivative(link.reach(), [link.angle]), [link.angle])
    mismatch = acceleration(link, below) - acceleration(above, link) - link.flat(swing)
    lengthwise = link.on_unit_circle(mismatch.dot(link.along))
    crosswise = link.on_unit_circle(mismatch.dot(link.across))
    turning = crosswise.coeff(link.angle.acceleration)
    driving = crosswise.subs(link.angle.acceleration, 0)
    return LinkTerms(
        above,
        link,
        below,
        free=_bob_acceleration(link, below).subs(untensed).applyfunc(sympy.factor_terms),
        pulls=[sympy.factor_terms(-lengthwise.coeff(it)) for it in untensed],
        slack=sympy.collect(lengthwise.subs(untensed), [link.sin, link.cos]),
        angular_acceleration=sympy.collect(driving, list(untensed), sympy.factor_terms) / -turning,
    )


def source() -> str:
    terms = link_terms()
    above, link, below = terms.above, terms.link, terms.below
    rate, height, velocity = link.angle.rate, *symbols("y"), Matrix(symbols("vx", "vy"))
    friction = -link.dissipation().diff(rate)
    rod, frees = link.rod, [*above.free, *link.free]
    pull_above = [above.lightness, above.tension, above.sin, above.cos]
    pull_below = [link.lightness, below.tension, below.sin, below.cos]
    motion = link.flat(Matrix([link.reach(), time_derivative(link.reach(), [link.angle])]))
    return codegen.HEADER + "".join(
        [
            codegen.function("friction", [link.damping, rate], [friction, -friction * rate]),
            codegen.function("motion", [*rod, rate], motion),
            codegen.function(
                "free_acceleration",
                [G, link.lightness, *link.force, link.torque, *rod, below.torque, *below.rod],
                terms.free,
            ),
            codegen.function(
                "constraint",
                [above.lightness, link.lightness, above.sin, above.cos, *rod, rate, *frees],
                [*terms.pulls[:2], terms.slack],  # the system is symmetric
            ),
            codegen.function(
                "angular_acceleration",
                [*pull_above, *rod, *pull_below, *frees],
                [terms.angular_acceleration],
            ),
            codegen.function("motion_of_columns", [*rod, rate], motion, compiled=False),
            codegen.function(
                "energies_of_columns",
                [G, link.mass, height, *velocity],
                _energies(link.mass, height, velocity),
                compiled=False,
            ),
        ]
    )


def in_angles(order: int) -> tuple[Mechanics, list[Link]]:
    """The same chain with its angles as coordinates: the form of the textbooks."""
    links = [Link(str(index + 1)) for index in range(order)]
    angles = [it.angle for it in links]
    place, kinetic, potential = sympy.zeros(2, 1), sympy.S.Zero, sympy.S.Zero
    for link in links:
        place += link.reach()
        own = _energies(link.mass, place[1], time_derivative(place, angles))
        kinetic, potential = kinetic + own[0], potential + own[1]
    rates = [it.rate for it in angles]
    kinetic = sympy.collect(sympy.expand(kinetic), rates, _by_differences, exact=False)
    return Mechanics(angles, kinetic, potential, sum(it.dissipation() for it in links)), links


def _by_differences(coefficient: Expr) -> Expr:
    return sympy.trigsimp(sympy.factor(coefficient))


def equations(order: int) -> list[Equation]:
    terms = link_terms()
    above, link, below = terms.above, terms.link, terms.below
    height, *velocity = symbols("y_i", r"\dot{x}_i", r"\dot{y}_i")
    kinetic, potential = _energies(link.mass, height, Matrix(velocity))
    pull = sum(k * it.tension for k, it in zip(terms.pulls, (above, link, below), strict=True))
    friction = latex(-link.dissipation().diff(link.angle.rate))
    general = [
        equation(
            tr("Lagrangian of n links"), "L", rf"\sum_i \left({latex(kinetic - potential)}\right)"
        ),
        equation(tr("Torque on rod i: friction, and any drive"), link.torque, rf"{friction} + Q_i"),
        equation(
            tr("Bob i with slack rods, for w = 1/m (0 at the pivot)"), link.free[0], terms.free[0]
        ),
        equation("", link.free[1], terms.free[1]),
        equation(tr("Rod i keeps its length, which gives the tensions T"), pull, terms.slack),
        equation(
            tr("Equation of motion of link i"), link.angle.acceleration, terms.angular_acceleration
        ),
    ]
    return (in_angles(order)[0].equations() if order <= WRITTEN_OUT else []) + general
