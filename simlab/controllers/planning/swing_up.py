"""Swinging up, from wherever the links have fallen."""

from collections.abc import Iterator

from simlab.controllers.loop import Controlled
from simlab.controllers.planning.following import RESERVE
from simlab.controllers.planning.plan import Plan
from simlab.core.values.arrays import Array


def swing_ups(system: Controlled, state: Array, start_time: float = 0.0) -> Iterator[Plan]:
    """Ever quicker plans from this very state, or phase, to the system's equilibrium."""
    from simlab.controllers.planning.search import plans

    names = (it.name for it in system.variables)
    goal = dict(zip(names, system.equilibrium.phase.tolist(), strict=True))
    yield from plans(
        system, state[system.layout.phase], goal, reserve=RESERVE, start_time=start_time
    )
