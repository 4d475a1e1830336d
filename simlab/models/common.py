"""Parameters that several systems share, so that they read the same everywhere."""

from simlab.core.values.messages import tr
from simlab.core.values.parameters import Choice, Number

GRAVITY = {"Moon": 1.62, "Mars": 3.71, "Earth": 9.81, "Jupiter": 24.79}


def gravity(least: float = 0.0) -> Number:
    return Number(
        9.81,
        "m/s²",
        (least, 1000),
        span=(least, 30),
        help=tr("Acceleration of gravity"),
        label=tr("Gravity"),
        landmarks=GRAVITY,
    )


def method(help: str) -> Choice:
    return Choice("Taylor", ("Taylor", "DOP853", "RK45"), group=tr("Integrator"), help=help)


def tolerance() -> Number:
    return Number(
        1e-11,
        "",
        (1e-15, 1e-2),
        log=True,
        group=tr("Integrator"),
        label=tr("Tolerance"),
        help=tr("Error allowed in one step"),
    )
