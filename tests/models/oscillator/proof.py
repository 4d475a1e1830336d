"""Reference plans, and ways to put any plan to the test that share nothing with the solvers."""

import numpy as np
from scipy.linalg import expm

_HALF_TURN = np.pi
_STIFF = {"mass": 2, "stiffness": 5, "rest_length": 1, "max_force": 1.5}

# Constants, x0, v0, the least time, the switches, and the first sign.
REFERENCE = [
    ({}, 1, 0, 1.8234765819369754, [0.5053605102841574], -1),
    ({}, 0, 1, 1.9948273662856377, [1.2720931184722217], -1),
    ({}, 3, 1, 5.202346306638418, [0.48995732625372834, 3.6315499798435216], -1),
    ({}, -5, 2, 7.983533801123306, [2.8867480462429773, 6.02834069983277], -1),
    ({}, 0.01, 0, 0.19958715048854986, [0.09929543511852564], -1),
    ({}, 12.5, -7, 22.47920127430238, 2.656255442614074 + _HALF_TURN * np.arange(7), 1),
    (_STIFF, 2.5, -1, 5.069133464070206, [1.8072458301662193, 3.7941634833254394], 1),
]


def pushed(z, zeta, u, t):
    """Where ẍ + 2ζẋ + x = u takes z = x + i·ẋ."""
    x, v = expm(np.array([[0, 1], [-1, -2 * zeta]]) * t) @ [z.real - u, z.imag]
    return complex(x + u, v)


def end_of(plan, z, zeta):
    edges = [0, *plan.switches(10_000), plan.time]
    for arc, length in enumerate(np.diff(edges)):
        assert length >= 0
        z = pushed(z, zeta, plan.first_sign * (-1) ** arc, length)
    return z
