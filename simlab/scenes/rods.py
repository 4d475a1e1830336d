"""The joints of any chain of rods, as bodies with arrows."""

import numpy as np
from numpy.typing import ArrayLike

from simlab.core.values.arrays import Array
from simlab.scenes.scene import Body


def joints_as_bodies(
    rods: Array, rates: Array, turning: Array, masses: ArrayLike, root: ArrayLike = (0, 0, 0)
) -> list[Body]:
    """The root and then the end of each rod, with a mass for each of those.

    Vectors are x + iy. `rates` and their own rates `turning` are absolute, and anticlockwise.
    `root` is its place, velocity and acceleration.
    """
    steps = np.array([rods, 1j * rates * rods, (1j * turning - rates**2) * rods])
    motion = np.column_stack([root, steps]).cumsum(axis=1)
    motion[2] *= masses
    return [Body(*((it.real, it.imag) for it in body)) for body in motion.T.tolist()]
