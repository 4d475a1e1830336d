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
    integrals = [MECHANICS.heating, MECHANICS.power]
    return (
        codegen.HEADER
        + MECHANICS.rates_source("rates", CONSTANTS, held=[FORCE], integrals=integrals)
        + MECHANICS.energies_source(CONSTANTS)
        + MECHANICS.slopes_source("slopes", [*CONSTANTS, FORCE], [FORCE])
        + MECHANICS.sides_source("sides", CONSTANTS, [FORCE])
    )
