"""Poles are always given in s. A sampled design places them at z = e^{s·period}."""

import math

import numpy as np

from simlab import control
from simlab.controllers.poles import Poles, written
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr


def placed(A: Array, B: Array, poles: Poles, period: float) -> Array:
    """K for A − BK. With a period, A and B are those from one sample to the next."""
    if not period:
        return control.place(A, B, poles)
    for pole in poles:
        if pole.imag * period >= math.pi:
            raise SimlabError(
                tr(
                    "the poles at {poles} swing faster than samples every {period:g} s can follow. "
                    "Keep them within ±{most:.3g}i, or sample faster.",
                    poles=written([pole], 3),
                    period=period,
                    most=math.pi / period,
                )
            )
    # Sampled poles crowd about z = 1. Measured from there, they keep their digits.
    return control.place(A - np.eye(len(A)), B, np.expm1(np.array(poles) * period))
