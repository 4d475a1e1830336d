"""Where the block is while the arm follows a target: a closed form of the state and the time."""

import numpy as np

from simlab.core.values.arrays import Array
from simlab.models.arm.design import Design
from simlab.models.arm.loads import G

FETCH_TIME = 0.2  # s, in which a grabbed block comes to the gripper. Its load acts at once.

_SPOTS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.3, 0.9)  # of the reach, the best first


def first_place(design: Design) -> Array:
    """On the floor and within reach, beside the base and the obstacles where that can be."""
    linkage, cell = design.linkage, design.cell
    span = np.sqrt(max(linkage.reach**2 - linkage.ground**2, linkage.reach**2 / 16))
    best = (np.inf, np.zeros(2))
    for x in (side * share * span for side in (1, -1) for share in _SPOTS):
        y = cell.top_below(x, np.inf)
        faults = (
            4 * (not linkage.solve((x, y), None, 2).reached)
            + 2 * (abs(x) < 0.55 * design.base_width)
            + (y > linkage.ground)
        )
        if faults < best[0]:
            best = (faults, np.array([x, y]))
        if not faults:
            break
    return best[1]


def fallen(design: Design, place: Array, elapsed: float) -> Array:
    """Where a block is, so long after it was let go at rest."""
    x, y = design.cell.lifted((place[0], max(place[1], design.linkage.ground)))
    return np.array([x, max(y - G * elapsed**2 / 2, design.cell.top_below(x, y))])


def fetched(place: Array, tip: Array, elapsed: float) -> Array:
    """Where a block is, so long after it was grabbed."""
    share = min(elapsed / FETCH_TIME, 1.0)
    return tip + (1 - share**2 * (3 - 2 * share)) * (place - tip)
