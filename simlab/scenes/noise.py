"""What is too small to be more than rounding, and so reads 0."""

from functools import lru_cache

import numpy as np

from simlab.core.mechanics.system import System
from simlab.core.values.hidden import optional
from simlab.core.values.parameters import Number, Numbers

_RESOLUTION = 1e-6  # of the greatest that a quantity has been
_FLOOR = 1e-9  # in SI units, for a system of everyday size


def noise_in(system: System, greatest: float) -> float:
    return max(_RESOLUTION * greatest, _floor(system))


@lru_cache(maxsize=4)
def _floor(system: System) -> float:
    """It sinks with the smallest parameter, so that a model of an atom keeps its 1e-19 J."""
    smallest = 1.0
    for name, parameter in system.schema.items():
        if isinstance(parameter, Number | Numbers) and name != system.own("tol"):
            with optional():
                sizes = np.abs(np.asarray(system.values[name], float))
                smallest = sizes[sizes > 0].min(initial=smallest)
    return _FLOOR * float(smallest)
