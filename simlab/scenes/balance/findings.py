"""What theory says about a linear plant, worked out without holding up a frame."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from simlab import control
from simlab.controllers.design import Plant
from simlab.core.values.messages import tr
from simlab.core.values.reports import Series
from simlab.ui.jobs import Latest

T = TypeVar("T")

_ENDLESS = 1e7  # beyond any start


class Finding(Generic[T]):
    """`work(*question)` in the background.

    With `lags`, the last answer about the same subject, the question's first part, stands in
    meanwhile, so that nothing flickers under a slider.
    """

    def __init__(self, work: Callable[..., T], lags: bool = False) -> None:
        self._work, self._lags = work, lags
        self._latest = Latest(self._run)
        self.answer: T | None = None  # None while there is none

    def ask(self, *question: object, patience: float) -> None:
        """Call it before every frame."""
        self._latest.ask(*question, patience=patience)
        parts = slice(1 if self._lags else None)
        current = self._latest.answered[parts] == question[parts]
        self.answer = self._latest.answer if current else None

    def _run(self, *question: Any) -> T | None:
        # A refusal, or numbers that overflow, leave the question without an answer.
        with np.errstate(all="ignore"), suppress(ValueError):
            return self._work(*question)
        return None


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


def null_controllability(plant: Plant, limit: float, start: tuple[float, ...]) -> str:
    found = control.null_controllability(plant.A, plant.B, start, limit)
    if found.globally:
        return tr("Within the limit, every start can be brought to rest.")
    if found.locally and found.from_x0:
        return tr("Within the limit, only nearby starts can be brought to rest; this one can.")
    if found.locally:
        return tr("Within the limit, only nearby starts can be brought to rest; this one cannot.")
    if found.from_x0:
        return tr("Within the limit, only special starts can be brought to rest; this one can.")
    return tr("Within the limit, only special starts can be brought to rest; this one cannot.")


def regions(plant: Plant, limit: float, T: float, states: tuple[int, int]) -> tuple[Series, ...]:
    """The ellipse has the energy of full input throughout, so it holds the reachable set."""
    A, B, found = plant.A, plant.B, []
    with suppress(ValueError):
        energy = limit**2 * T * B.shape[1]
        x, y = control.gramian_ellipse(A, B, T, energy, states=states).boundary.T
        found.append(Series(tr("Gramian ellipse"), x, y, "violet", "dashed"))
    with suppress(ValueError):
        x, y = control.reachable_set(A, B, T, limit, states=states).boundary.T
        found.append(Series(tr("Reachable in {t:.3g} s", t=T), x, y, "green"))
    with suppress(ValueError):
        starts = control.null_controllability(A, B, u_max=limit)
        if starts.locally and not starts.globally:
            saved = control.null_controllable_set(A, B, u_max=limit, states=states, extent=_ENDLESS)
            if saved.bounded or saved.area < _ENDLESS**2:  # or else it covers the whole plane
                x, y = saved.boundary.T
                found.append(Series(tr("Can be rescued"), x, y, "orange"))
    return tuple(found)
