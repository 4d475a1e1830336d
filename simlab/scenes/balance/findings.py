"""What theory says about a linear plant."""

from contextlib import suppress
from dataclasses import dataclass

from simlab import control
from simlab.controllers.plant import Plant, Row
from simlab.core.values.messages import tr
from simlab.core.values.reports import Series

_ENDLESS = 1e7  # beyond any start


@dataclass(frozen=True)
class Verdict:
    steering: str
    stability: str
    controllable: bool


def verdict(plant: Plant) -> Verdict:
    found = control.controllability(plant.A, plant.B)
    steering = found.summary
    if found.controllable:
        steering = tr(
            "Controllable, and so stabilisable (rank {rank} of {states}): "
            "the input can move every mode.",
            rank=found.rank,
            states=found.states,
        )
    return Verdict(steering, _left_alone(plant), found.controllable)


def _left_alone(plant: Plant) -> str:
    found = control.stability(plant.A)
    if found.verdict == "asymptotic":
        return tr("Left alone: asymptotically stable; {reason}.", reason=found.reason)
    if found.verdict == "marginal":
        return tr("Left alone: marginally stable; {reason}.", reason=found.reason)
    return tr("Left alone: unstable; {reason}.", reason=found.reason)


def null_controllability(plant: Plant, limits: Row, start: Row) -> str:
    found = control.null_controllability(plant.A, plant.B * limits, start, 1.0)
    if found.globally:
        return tr("Within the limit, every start can be brought to rest.")
    if found.locally and found.from_x0:
        return tr("Within the limit, only nearby starts can be brought to rest; this one can.")
    if found.locally:
        return tr("Within the limit, only nearby starts can be brought to rest; this one cannot.")
    if found.from_x0:
        return tr("Within the limit, only special starts can be brought to rest; this one can.")
    return tr("Within the limit, only special starts can be brought to rest; this one cannot.")


def regions(plant: Plant, limits: Row, T: float, states: tuple[int, int]) -> tuple[Series, ...]:
    """The ellipse has the energy of full input throughout, so it holds the reachable set."""
    A, B, found = plant.A, plant.B * limits, []  # each input is then limited to 1
    with suppress(ValueError):
        energy = T * B.shape[1]
        x, y = control.gramian_ellipse(A, B, T, energy, states=states).boundary.T
        found.append(Series(tr("Gramian ellipse"), x, y, "violet", "dashed"))
    with suppress(ValueError):
        x, y = control.reachable_set(A, B, T, 1.0, states=states).boundary.T
        found.append(Series(tr("Reachable in {t:.3g} s", t=T), x, y, "green"))
    with suppress(ValueError):
        starts = control.null_controllability(A, B, u_max=1.0)
        if starts.locally and not starts.globally:
            saved = control.null_controllable_set(A, B, u_max=1.0, states=states, extent=_ENDLESS)
            if saved.bounded or saved.area < _ENDLESS**2:  # or else it covers the whole plane
                x, y = saved.boundary.T
                found.append(Series(tr("Can be rescued"), x, y, "orange"))
    return tuple(found)
