"""sympy derives the terms of one link and of one joint; the arm applies them to each of its own."""

from functools import reduce

import sympy
from sympy import Matrix

from simlab.core.compiler import codegen
from simlab.core.compiler.codegen import Expr
from simlab.core.mechanics.description import Equation
from simlab.core.mechanics.lagrange import (
    TIME,
    Coordinate,
    Mechanics,
    equation,
    symbols,
    time_derivative,
)
from simlab.core.values.messages import tr

G, MASS, LENGTH = symbols("g", "m_i", "l_i")
HEADING = Coordinate.named(r"\varphi", "i")  # from the upward vertical, toward +x
X, Y = Coordinate.named("x", "i"), Coordinate.named("y", "i")
JOINT = Coordinate.named(r"\theta", "j")
COMMAND, RATE = symbols("c_j", r"\omega")
CONTROLS = symbols("b_0", "b_1", "b_2", "b_3")
(DURATION,) = symbols("T")
LAW = symbols(*(f"k_{power}" for power in range(6)))

# A joint is drawn to its command by a spring and a critical damper.
FOLLOWER = Mechanics(
    [JOINT],
    kinetic=JOINT.rate**2 / 2,
    potential=RATE**2 * (JOINT.position - COMMAND) ** 2 / 2,
    dissipation=RATE * JOINT.rate**2,
)

# A uniform rod, free of its neighbours. The payload is a rod of no length.
ROD = Mechanics(
    [X, Y, HEADING],
    kinetic=MASS * (X.rate**2 + Y.rate**2) / 2 + MASS * LENGTH**2 / 12 * HEADING.rate**2 / 2,
    potential=MASS * G * Y.position,
)


def _needed_forces() -> Expr:
    """Inverse dynamics: the generalised forces under which the rod moves as it does."""
    return ROD.mass_matrix * Matrix([it.acceleration for it in ROD.coordinates]) - ROD.forcing


def _holding_moment() -> Expr:
    """Their moment about the origin, counted positive when it holds up a weight at +x."""
    fx, fy, couple = _needed_forces()
    return X.position * fy - Y.position * fx - couple


def _span_acceleration() -> Expr:
    span = LENGTH * Matrix([sympy.sin(HEADING.position), sympy.cos(HEADING.position)])
    return time_derivative(time_derivative(span, [HEADING]), [HEADING])


def _stroke(progress: Expr) -> Expr:
    """A cubic Bézier curve, written so that equal control points give exactly no motion."""
    first = CONTROLS[0]
    return first + sum(
        sympy.binomial(3, k) * progress**k * (1 - progress) ** (3 - k) * (point - first)
        for k, point in enumerate(CONTROLS)
    )


def _least_jerk() -> Expr:
    u = TIME / DURATION
    return u**3 * (10 - 15 * u + 6 * u**2)


def source() -> str:
    pull = FOLLOWER.mass_matrix.solve(FOLLOWER.forcing)
    follow = [JOINT.position, JOINT.rate, COMMAND, RATE]
    progress = reduce(lambda rest, it: it + TIME / DURATION * rest, LAW[::-1])
    angle, stroke = _stroke(progress), [TIME, DURATION, *LAW, *CONTROLS]
    motion = [angle.diff(TIME, order) for order in range(3)]
    turning = [LENGTH, HEADING.position, HEADING.rate, HEADING.acceleration]
    rod = [G, LENGTH, X.position, Y.position, X.acceleration, Y.acceleration, HEADING.acceleration]
    each_kg = [sympy.expand(it / MASS) for it in (*_needed_forces()[:2], _holding_moment())]
    return codegen.HEADER + "".join(
        [
            codegen.function("follow", follow, pull),
            codegen.function("follow_columns", follow, pull, compiled=False),
            codegen.function("stroke", stroke, motion[2:]),
            codegen.function("stroke_columns", stroke, motion, compiled=False),
            codegen.function("span_acceleration", turning, _span_acceleration(), compiled=False),
            codegen.function("effort_per_kg", rod, each_kg, compiled=False),
        ]
    )


def equations() -> list[Equation]:
    fx, fy, _ = _needed_forces()
    (progress,) = symbols("s")
    return [
        equation(tr("Lagrangian of link i, by its centre and its heading"), "L_i", ROD.lagrangian),
        equation(tr("Force that moves it"), "F^x_i", fx),
        equation("", "F^y_i", fy),
        equation(tr("Moment that moves it, about the shoulder"), "M_i", _holding_moment()),
        equation(
            tr("Torque at joint j, which is at (X, Y)"),
            r"\tau_j",
            r"\sum_{i \geq j} \left(M_i - X_j F^y_i + Y_j F^x_i\right)",
        ),
        equation(
            tr("Zero-moment point under a pedestal of height h, the base and all else included"),
            r"x_{\mathrm{ZMP}}",
            r"\sum_i \left(M_i - h F^x_i\right) \, / \sum_i F^y_i",
        ),
        equation(tr("A joint follows its command c"), JOINT.acceleration, FOLLOWER.forcing[0]),
        equation(tr("In a job, it runs along a curve"), JOINT.position, _stroke(progress)),
        equation("", progress, _least_jerk()),
    ]
