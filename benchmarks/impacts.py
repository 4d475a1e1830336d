"""A thousand bounces of a ball, against scipy's solve_ivp restarted at each event.

    python benchmarks/impacts.py

Exits with 1 if they cost 0.1 s of processor time or more.
"""

import math
import sys

import numpy as np
from race import Run, print_table, race
from scipy.integrate import solve_ivp

from simlab.core.engine.motion import Motion
from simlab.files.models import read_model

G, IMPACTS = 9.81, 1000
END = 2 * IMPACTS * math.sqrt(2 / G)  # when the ball is back at the top
BALL = read_model(
    """
[coordinates]
y = 1
[points.ball]
y = "y"
mass = 1
[contacts.floor]
gap = "y"
restitution = 1
""",
    "ball.toml",
)


def ours() -> np.ndarray:
    return Motion.alone(BALL.system({})).states(np.array([END]))[0, :2]


def scipys() -> np.ndarray:
    def floor(t: float, y: np.ndarray) -> float:
        return y[0]

    floor.terminal, floor.direction = True, -1
    t, state = 0.0, np.array([1.0, 0.0])
    while t < END:
        flight = solve_ivp(
            lambda t, y: (y[1], -G), (t, END), state, "DOP853", events=floor, rtol=1e-10, atol=1e-10
        )
        t, state = flight.t[-1], flight.y[:, -1] * (1, -1)
    return state


def main() -> int:
    ours()
    field = race({"Simlab": [Run(ours)], "scipy": [Run(scipys)]}, lambda it: math.dist(it, (1, 0)))
    rows = [
        (name, f"{it.seconds * 1e3:.0f} ms", f"{it.error:.0e}") for name, (it,) in field.items()
    ]
    print_table(("", f"{IMPACTS} impacts", "Error of the last state"), rows)
    return int(field["Simlab"][0].seconds >= 0.1)


if __name__ == "__main__":
    sys.exit(main())
