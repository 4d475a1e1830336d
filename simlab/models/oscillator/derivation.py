"""The oscillator's equation of motion, from its Lagrangian."""

from simlab.core.compiler import codegen
from simlab.core.mechanics.lagrange import Coordinate, Mechanics, symbols

X = Coordinate.named("x")
MASS, STIFFNESS, REST_LENGTH, DAMPING = CONSTANTS = symbols("m", "k", "l", "c")
(FORCE,) = symbols("u")

MECHANICS = Mechanics(
    [X],
    kinetic=MASS * X.rate**2 / 2,
    potential=STIFFNESS * (X.position - REST_LENGTH) ** 2 / 2,
    dissipation=DAMPING * X.rate**2 / 2,
    forces={X: FORCE},
)


def source() -> str:
    energies = [MECHANICS.kinetic, MECHANICS.potential]
    integrals = [MECHANICS.power, MECHANICS.heating]
    return (
        codegen.HEADER
        + MECHANICS.rates_source("rates", CONSTANTS, held=[FORCE], integrals=integrals)
        + codegen.function("energies", [*MECHANICS.state, *CONSTANTS], energies, compiled=False)
    )
