"""Writes scipy's Runge-Kutta tableaux in one common form, so that a start need not import it.

Each is one matrix with a column for each stage, the derivative at the step's end included. Its
rows: the weights of each stage; the stages' times; two error estimates; and the dense output,
as the coefficients of s, s², … for s = (t − t₀)/h.
"""

import numpy as np
from numpy.polynomial import Polynomial
from scipy.integrate import DOP853, RK45

from simlab.core.values.arrays import Array


def _rk45() -> Array:
    weights = np.zeros((7, 7))
    weights[:6, :5], weights[6, :6] = RK45.A, RK45.B
    return np.vstack([weights, [*RK45.C, 1], RK45.E, np.zeros(7), RK45.P.T])


def _dop853() -> Array:
    weights = np.zeros((16, 16))
    weights[:12, :12], weights[12, :12], weights[13:] = DOP853.A, DOP853.B, DOP853.A_EXTRA
    errors = np.pad([DOP853.E5, DOP853.E3], ((0, 0), (0, 3)))
    # Hairer nests his interpolant as s·(F₀ + (1 − s)·(F₁ + s·(F₂ + …))).
    whole, first, last = weights[12], np.eye(16)[0], np.eye(16)[12]
    nested = [whole, first - whole, 2 * whole - first - last, *DOP853.D]
    dense, factor = np.zeros((8, 16)), Polynomial([1])
    for index, term in enumerate(nested):
        factor *= Polynomial([1, -1] if index % 2 else [0, 1])
        dense[: index + 2] += np.outer(factor.coef.astype(float), term)
    return np.vstack([weights, [*DOP853.C, 1, *DOP853.C_EXTRA], errors, dense[1:]])


def source() -> str:
    return (
        "import numpy as np\n"
        f"RK45 = np.array({_rk45().tolist()})\n"
        f"DOP853 = np.array({_dop853().tolist()})\n"
    )
