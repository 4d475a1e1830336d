"""Which part of the plane to show of a model that might go anywhere."""

import numpy as np

from simlab.controllers.parameters import bench_parameters
from simlab.core.mechanics.description import ORIGIN
from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.models.custom.geometry import forecast, track
from simlab.models.custom.system import CustomSystem

_FROM_START, _AHEAD = 10.0, 4.0  # s of motion that the view makes room for
_MARGIN = 0.08  # of the larger side, all round
_TOO_LOOSE = 0.55  # the view closes in once less than this share of it is needed
_EASING = 0.12  # a frame
_OF_LOOP = tuple(bench_parameters())


class Framing:
    """`box` is the lower left and the upper right corner. It keeps still whenever it can."""

    _system: CustomSystem
    _needed: Array

    def __init__(self, system: CustomSystem, t: float, state: Array) -> None:
        self._adopt(system)
        self._look_ahead(t, state)
        self.box = self._goal = _padded(self._needed)

    @property
    def size(self) -> float:
        return _size(self.box)

    def follow(
        self, system: CustomSystem, t: float, state: Array, gently: bool, planned: Array
    ) -> None:
        """`planned` are more places to keep in view."""
        changed = system is not self._system
        if changed and _mechanics(system) != _mechanics(self._system):
            self._adopt(system)
        self._system = system
        stale = not 0 <= t - self._looked < _AHEAD / 2
        if changed or stale or not _holds(self._goal, _box(places_at(system, t, state), planned)):
            self._look_ahead(t, state)
            self._needed = _box(self._needed, planned)
            wanted = _padded(self._needed)
            if not _holds(self._goal, self._needed) or _size(wanted) < _TOO_LOOSE * _size(
                self._goal
            ):
                self._goal = wanted
        self.box = self.box + _EASING * (self._goal - self.box) if gently else self._goal

    def _adopt(self, system: CustomSystem) -> None:
        """What stays in view, so that a motion that dies away is not followed ever closer."""
        model, start = system.description, system.start_phase
        places, self.top_speed = forecast(system, 0.0, start, _FROM_START)
        bounded = {it.name for it in model.coordinates if None not in (it.low, it.high)}
        parts = [places]
        for index, point in enumerate(model.drawn):
            for link in point.links:
                if link.kind == "track" and link.other in bounded | model.turning:
                    parts.append(track(system, 0.0, start, index, link.other))
                elif link.kind != "track" and link.other == ORIGIN:
                    parts.append(np.zeros(2))
        self._system, self._home = system, _box(*parts)

    def _look_ahead(self, t: float, state: Array) -> None:
        self._looked = t
        self._needed = _box(
            self._home, forecast(self._system, t, state[self._system.layout.phase], _AHEAD)[0]
        )


def _mechanics(system: CustomSystem) -> dict[str, object]:
    """Its values but for the loop's: the view should hold still while a pole is dragged."""
    of_loop = set(map(system.own, _OF_LOOP))
    return {name: it for name, it in system.values.items() if name not in of_loop}


def _box(*parts: Array) -> Array:
    points = np.vstack([it.reshape(-1, 2) for it in parts])
    points = points[(np.abs(points) < 1e100).all(axis=1)]
    return np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else np.zeros((2, 2))


def _size(box: Array) -> float:
    return float((box[1] - box[0]).max())


def _padded(box: Array) -> Array:
    size, far = _size(box), float(np.abs(box).max())
    margin = _MARGIN * size if size > max(1e-9 * far, 1e-100) else max(far, 1.0)
    return box + np.array([[-margin], [margin]])


def _holds(outer: Array, inner: Array) -> bool:
    return bool((outer[0] <= inner[0]).all() and (inner[1] <= outer[1]).all())
