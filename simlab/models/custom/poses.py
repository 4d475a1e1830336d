"""Where a model's parts are, in many poses at once and straight from its formulas.

Nothing is compiled, so a model can be drawn before it has ever run. A place is x + iy.
"""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.core.values.arrays import Array
from simlab.core.values.expressions import Call, Literal, Name, Node
from simlab.core.values.formulas import CONSTANTS, Formula, children
from simlab.models.custom.description import Description
from simlab.models.custom.handles import OFFSETS, Handle

Places = NDArray[np.complex128]

_NUMPY_NAMES = {"ln": "log", "min": "minimum", "max": "maximum"} | {
    f"a{it}": f"arc{it}" for it in ("sin", "cos", "tan", "tan2")
}
_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: sum(terms),
    "*": lambda *factors: math.prod(factors),
    "^": np.power,
    "negate": np.negative,
    "invert": np.reciprocal,
    "deg": np.radians,
}
_NUDGE = 1e-6
_NEWTON_STEPS = 25


class Poses:
    """Each value is a number, or an array with one for each pose. What has no value is NaN."""

    def __init__(
        self, model: Description, handles: tuple[Handle, ...], values: Mapping[str, Any]
    ) -> None:
        self.model, self.handles, self.values = model, handles, values
        self.count = max(np.size(it) for it in values.values())
        self._known: dict[str, Any] = {}

    def changed(self, values: Mapping[str, Any]) -> "Poses":
        return Poses(self.model, self.handles, {**self.values, **values})

    def at(self, positions: Array) -> "Poses":
        """With a row of coordinates and states for each pose."""
        names = (it.name for it in self.model.principals)
        return self.changed(dict(zip(names, positions.T, strict=True)))

    def __call__(self, *formulas: Formula) -> Array:
        """A row for each pose, and a column for each formula."""
        table = np.empty((len(formulas), self.count))
        with np.errstate(all="ignore"):
            for row, formula in zip(table, formulas, strict=True):
                row[:] = self._value(formula.tree)
        table[~(np.abs(table) < 1e100)] = math.nan
        return table.T

    def _value(self, node: Node) -> Any:
        if isinstance(node, Literal):
            return np.float64(node.value)
        if isinstance(node, Name):
            if node.text not in self._known:
                self._known[node.text] = self._named(node.text)
            return self._known[node.text]
        parts = map(self._value, children(node))
        if isinstance(node, Call):
            return getattr(np, _NUMPY_NAMES.get(node.function, node.function))(*parts)
        return _OPERATORS[node.operator](*parts)

    def _named(self, name: str) -> Any:
        if name in self.values:
            return np.asarray(self.values[name], float)
        if name in self.model.definitions and name not in self.model.velocities:
            return self._value(self.model.definitions[name].tree)
        return np.float64(CONSTANTS.get(name, math.nan))

    @cached_property
    def positions(self) -> Array:
        return self(*(Formula(Name(it.name)) for it in self.model.principals))

    @cached_property
    def centres(self) -> Places:
        points = self.model.drawn
        return self(*(it.x for it in points)) + 1j * self(*(it.y for it in points))

    @cached_property
    def grips(self) -> Places:
        """The points and then the handles, as the hand numbers them."""
        turning = dict.fromkeys(it.point for it in self.handles)
        return np.hstack([self.centres, *map(self.outline, turning)])

    @cached_property
    def turns(self) -> Places:
        """The direction of each point's own x axis."""
        return np.exp(1j * self(*(it.angle for it in self.model.drawn)))

    def size(self, point: int) -> Array:
        return np.abs(self(*self.model.drawn[point].size))

    def outline(self, point: int) -> Places:
        """A body's ends, its corners or four places on its rim; or else the point itself."""
        body, centre = self.model.drawn[point], self.centres[:, [point]]
        if body.shape not in OFFSETS or not body.size:
            return centre
        offsets, size = np.array(OFFSETS[body.shape], complex), self.size(point)
        own = offsets.real * size[:, :1] + 1j * offsets.imag * size[:, -1:]
        return centre + own * self.turns[:, [point]]

    def extent(self) -> Places:
        """Places whose bounding box is that of all that is drawn."""
        parts = [np.zeros(0, complex)]
        for index, point in enumerate(self.model.drawn):
            if point.shape == "disc":
                parts.append(self.centres[:, [index]] + self.size(index) * OFFSETS["disc"])
            elif point.shape != "none" or point.links:
                parts.append(self.outline(index))
        return np.concatenate([it.ravel() for it in parts])

    def reach(self, point: int, directions: Places) -> Array:
        """How far a body extends from its centre in each direction, in the first pose."""
        arms = self.outline(point)[0] - self.centres[0, point]
        if self.model.drawn[point].shape == "disc":
            return np.full(len(directions), abs(arms[0]))
        return np.outer(directions.conj(), arms).real.max(axis=1)

    def slopes(self, measure: Callable[["Poses"], Any]) -> Any:
        """`[pose, coordinate, column]` is the derivative of what `measure` gives."""
        positions = self.positions
        count, n = positions.shape
        steps = _NUDGE * (np.abs(positions) + 1e-2)
        shifts = steps[:, :, np.newaxis] * np.eye(n)
        near = positions[:, np.newaxis] + np.array([shifts, -shifts])
        times = np.tile(np.repeat(np.broadcast_to(self.values["t"], count), n), 2)
        table = measure(self.changed({"t": times}).at(near.reshape(2 * count * n, n)))
        above, below = table.reshape(2, count, n, table.shape[1])
        return (above - below) / (2 * steps[:, :, np.newaxis])

    def settled(self, *formulas: Formula) -> "Poses":
        """The nearest poses in which these are 0, by Gauss-Newton. NaN where none is found."""
        poses = self
        for _ in range(_NEWTON_STEPS if formulas else 0):
            misses = poses(*formulas)
            slopes = np.nan_to_num(poses.slopes(lambda it: it(*formulas)))
            is_met = (np.abs(misses) <= 1e-11 * np.abs(slopes).max(axis=1)).all(axis=1)
            if (is_met | np.isnan(misses).any(axis=1)).all():
                break
            steps = np.einsum("pf,pfc->pc", misses, np.linalg.pinv(slopes, 1e-7))
            poses = self.at(poses.positions - steps)
        return self.at(np.where(is_met[:, None], poses.positions, math.nan)) if formulas else self
