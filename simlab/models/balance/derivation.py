"""The cart's equations of motion from its Lagrangian, and their slopes at the upright."""

from functools import cache

import sympy
from sympy.simplify.fu import TR8

from simlab.core.compiler import codegen
from simlab.core.compiler.codegen import Expr
from simlab.core.mechanics.description import Equation
from simlab.core.mechanics.lagrange import Coordinate, Mechanics, equation, symbols, time_derivative
from simlab.core.values.messages import tr

ORDERS = (1, 2, 3)

CART = Coordinate.named("x")
FORCE, CART_MASS, GRAVITY, FRICTION = symbols("u", "M", "g", "b")


def _each(letter: str, order: int) -> list[Expr]:
    return symbols(*(f"{letter}_{{{i + 1}}}" for i in range(order)))


def _constants(order: int) -> list[Expr]:
    per_link = [it for letter in "mlcIa" for it in _each(letter, order)]
    return [CART_MASS, GRAVITY, FRICTION, *per_link]


@cache
def mechanics(order: int, pushed: bool = False, bobs: bool = False) -> Mechanics:
    """A link's centre of mass is aᵢ·lᵢ from its pivot, and its inertia about that is Iᵢ.

    With `bobs`, each is a point mass at its tip. With `pushed`, a force fᵢ along x acts there.
    """
    angles = [Coordinate.named(r"\theta", i + 1) for i in range(order)]
    coordinates = [CART, *angles]
    kinetic, potential = CART_MASS * CART.rate**2 / 2, sympy.S.Zero
    dissipation, work = FRICTION * CART.rate**2 / 2, FORCE * CART.position
    joint = sympy.Matrix([CART.position, 0])
    links = zip(angles, *(_each(it, order) for it in "mlcIaf"), strict=True)
    for angle, m, length, c, inertia, share, push in links:
        rod = length * sympy.Matrix([sympy.sin(angle.position), sympy.cos(angle.position)])
        centre, joint = joint + (1 if bobs else share) * rod, joint + rod
        velocity = time_derivative(centre, coordinates)
        # Products of sines and cosines collapse into cosines of differences.
        kinetic += m * sympy.expand(TR8(sympy.expand(velocity.dot(velocity)))) / 2
        kinetic += 0 if bobs else inertia * angle.rate**2 / 2
        potential += m * GRAVITY * centre[1]
        dissipation += c * angle.rate**2 / 2
        work += push * joint[0] if pushed else 0
    forces = {it: work.diff(it.position) for it in coordinates}
    return Mechanics(coordinates, kinetic, potential, dissipation, forces)


def _linearised(cart: Mechanics) -> tuple[Expr, Expr]:
    """M and ∂b/∂(state, u) at the upright. There q̈ = 0, so the slopes of M play no part."""
    upright = dict.fromkeys(cart.state, sympy.S.Zero)
    slopes = cart.forcing.jacobian([*cart.state, FORCE])
    return cart.mass_matrix.xreplace(upright), slopes.xreplace(upright)


def source() -> str:
    text = codegen.HEADER
    for order in ORDERS:
        cart, constants, pushes = mechanics(order, True), _constants(order), _each("f", order)
        text += cart.rates_source(f"rates{order}", [FORCE, *pushes, *constants])
        text += mechanics(order).slopes_source(f"slopes{order}", [FORCE, *constants], [FORCE])
        text += mechanics(order).sides_source(f"sides{order}", constants, [FORCE])
    return text


def equations(order: int, bobs: bool) -> list[Equation]:
    cart = mechanics(order, bobs=bobs)
    mass, slopes = _linearised(cart)
    left = mass * sympy.Matrix([it.acceleration for it in cart.coordinates])
    right = slopes * sympy.Matrix([*cart.state, FORCE])
    return cart.equations() + [
        equation("" if index else tr("Linearised at the upright"), *sides)
        for index, sides in enumerate(zip(left, right, strict=True))
    ]
