"""Which part of the plane to show of a model that might go anywhere."""

import numpy as np

from simlab.controllers.parameters import loop_parameters
from simlab.core.values.arrays import Array
from simlab.models.custom.geometry import (
    first_stretch,
    forecast,
    poses_at,
    scenery_of,
    within_limits,
)
from simlab.models.custom.system import CustomSystem

_FROM_START, _AHEAD = 10.0, 4.0  # s of motion that the view makes room for
_MARGIN = 0.08  # of the larger side, all round
_TOO_LOOSE = 0.55  # the view closes in once less than this share of it is needed
_LEAD = 0.15  # of a view that travels: the room that is kept round the model
_EASING = 0.12  # a frame
_OF_LOOP = tuple(loop_parameters())


class Framing:
    """`box` is the lower left and the upper right corner. It keeps still whenever it can."""

    _system: CustomSystem
    _needed: Array

    def __init__(self, system: CustomSystem, t: float, state: Array) -> None:
        self._adopt(system)
        self._look_ahead(t, state)
        self.box = self._goal = padded(self._needed)
        self.follow(system, t, state, False, np.zeros((0, 2)))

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
        if self._stretch is not None:  # with no easing, which a fast body would outrun
            moved = _moved(self._stretch, _box(self._places(t, state), planned))
            self.box = self._goal = padded(moved)
            return
        stale = not 0 <= t - self._looked < _AHEAD / 2
        if changed or stale or not _holds(self._goal, _box(self._places(t, state), planned)):
            self._look_ahead(t, state)
            self._needed = _box(self._needed, planned)
            wanted = padded(self._needed)
            if not _holds(self._goal, self._needed) or _size(wanted) < _TOO_LOOSE * _size(
                self._goal
            ):
                self._goal = wanted
        self.box = self.box + _EASING * (self._goal - self.box) if gently else self._goal

    def _adopt(self, system: CustomSystem) -> None:
        """What stays in view, so that a motion that dies away is not followed ever closer."""
        self._system, self._scenery = system, scenery_of(system)
        scenery = self._scenery
        poses, self.top_speed = forecast(system, scenery, 0.0, system.start_phase, _FROM_START)
        self._home = np.append(scenery.extent(poses), scenery.fixtures())
        stretch = first_stretch(scenery, poses)
        self._stretch = None if stretch is None else scenery.framed(stretch)

    def _look_ahead(self, t: float, state: Array) -> None:
        phase, self._looked = state[self._system.layout.phase], t
        poses, _ = forecast(self._system, self._scenery, t, phase, _AHEAD)
        self._needed = self._scenery.framed(np.append(self._home, self._scenery.extent(poses)))

    def _places(self, t: float, state: Array) -> Array:
        """The box of what is to be seen now."""
        states = within_limits(self._scenery, state[np.newaxis])
        poses = poses_at(self._system, self._scenery, t, states)
        return self._scenery.framed(self._scenery.extent(poses))


def _mechanics(system: CustomSystem) -> dict[str, object]:
    """Its values but for the loop's: the view should hold still while a pole is dragged."""
    of_loop = set(map(system.own, _OF_LOOP))
    return {name: it for name, it in system.values.items() if name not in of_loop}


def _box(*parts: Array) -> Array:
    points = np.vstack([it.reshape(-1, 2) for it in parts])
    points = points[(np.abs(points) < 1e100).all(axis=1)]
    return np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else np.zeros((2, 2))


def _moved(box: Array, shown: Array) -> Array:
    """By the least that keeps `shown` well inside. It grows only if it must."""
    wanted = shown + _LEAD * _size(box) * np.array([[-1], [1]])
    low, high = wanted - box
    return _box(box + np.minimum(low, 0) + np.maximum(high, 0), shown)


def _size(box: Array) -> float:
    return float((box[1] - box[0]).max())


def padded(box: Array) -> Array:
    size, far = _size(box), float(np.abs(box).max())
    margin = _MARGIN * size if size > max(1e-9 * far, 1e-100) else max(far, 1.0)
    return box + np.array([[-margin], [margin]])


def _holds(outer: Array, inner: Array) -> bool:
    return bool((outer[0] <= inner[0]).all() and (inner[1] <= outer[1]).all())
