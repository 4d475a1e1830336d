"""The floor, wall or wire that a formula describes: where it is 0, for the body it binds."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.formulas import Formula, names_in
from simlab.models.custom.poses import Places, Poses
from simlab.models.custom.schema import variables_of

_GRID = 97  # lines each way, on which a curve is looked for
_EXACT = 1e-8
_STOP = 0.06  # half the length of a stop, as a share of the view


class Box(NamedTuple):
    low: complex
    high: complex

    @property
    def diagonal(self) -> float:
        return abs(self.high - self.low)

    @property
    def centre(self) -> complex:
        return (self.low + self.high) / 2


@dataclass(frozen=True, eq=False)
class Surface:
    """`trace` gives the curves that a grip of the body `point` runs along, for a time and a view.

    The free side of each is on its left.
    """

    point: int
    grip: int
    trace: Callable[[float, Box], list[Places]]
    is_solid: bool = True
    is_timed: bool = False
    is_flat: bool = False


def normals(curve: Places) -> Places:
    """To its left."""
    along = np.gradient(curve)
    return 1j * along / np.maximum(np.abs(along), 1e-300)


def surface_of(
    formula: Formula, start: Poses, spread: Poses, grips: list[int], is_solid: bool
) -> Surface | None:
    """None for a formula that is about several bodies. `spread` are poses of every kind."""
    model = start.model
    owners = [*range(len(model.drawn)), *(it.point for it in start.handles)]
    used = model.depends_on(formula)
    moving = used & {it.name for it in model.principals}

    def is_bound(grip: int) -> bool:
        body = model.drawn[owners[grip]]
        own = model.depends_on(body.x, body.y, body.angle)
        is_free = is_solid or sum(it.name in own for it in model.principals) > 1
        return bool(moving) and moving <= own and is_free

    def rank(grip: int) -> tuple[bool, bool]:
        body = model.drawn[owners[grip]]
        return body.shape == "none", not body.size

    grips = sorted(filter(is_bound, grips), key=rank)
    fits = {it: fit for it in grips if (fit := _plane(formula, spread, it))}
    if fits:  # a gap is a distance, as a rule, so its slope tells a bar's end from its middle
        grip = min(fits, key=lambda it: round(abs(math.log(abs(fits[it][0]))), 6))
        flat = _flat(formula, spread, grip)
        return Surface(owners[grip], grip, flat, is_solid, "t" in used, is_flat=True)
    for point in (it for it in grips if it < len(model.drawn)):
        if trace := _curved(formula, start, point, is_solid):
            return Surface(point, point, trace, is_solid, "t" in used)
    return None


def gradient_at(formula: Formula, now: Poses, spread: Poses, grip: int) -> complex:
    """That of a surface's formula, with respect to the place of its grip. 0 if it has none."""
    if plane := _plane(formula, spread.changed({"t": now.values["t"]}), grip):
        return plane[0]
    slopes = now.slopes(lambda it: np.hstack([it.grips[:, [grip]], it(formula)]))[0]
    if not np.isfinite(slopes).all():
        return 0j
    moves, opening = slopes[slopes[:, 0] != 0].T
    return complex(
        *np.linalg.lstsq(np.column_stack([moves.real, moves.imag]), opening.real, 1e-6)[0]
    )


def _plane(formula: Formula, spread: Poses, grip: int) -> tuple[complex, complex] | None:
    """The gradient and one zero of a formula that is linear in the place of a grip."""
    values, places = spread(formula)[:, 0], spread.grips[:, grip]
    known = np.isfinite(values + places)
    if known.sum() < 6:
        return None
    value, place = values[known].mean(), places[known].mean()
    values, places = values[known] - value, places[known] - place
    table = np.column_stack([places.real, places.imag])
    slope = np.linalg.lstsq(table, values, _EXACT)[0]
    if not np.abs(table @ slope - values).max() < _EXACT * np.abs(values).max():
        return None
    gradient = complex(*slope)
    return gradient, place - value / gradient.conjugate()


def _flat(formula: Formula, spread: Poses, grip: int) -> Callable[[float, Box], list[Places]]:
    def trace(t: float, box: Box) -> list[Places]:
        if not (plane := _plane(formula, spread.changed({"t": t}), grip)):
            return []
        gradient, zero = plane
        along = -1j * gradient / abs(gradient)
        middle = zero + along * ((box.centre - zero) / along).real
        return [middle + along * box.diagonal * np.array([-0.5, 0.5])]

    return trace


def _curved(
    formula: Formula, start: Poses, point: int, is_solid: bool
) -> Callable[[float, Box], list[Places]] | None:
    model = start.model
    body = model.drawn[point]
    sliding = model.sliding(body)
    behind = model.depends_on(formula) & {it.name for it in model.principals}
    spans = {it.name: it.span for it in variables_of(model)}

    def by_name(t: float, box: Box) -> list[Places]:
        xs, ys = _grid(box)
        poses = start.changed({"t": t, body.names[0]: xs, body.names[1]: ys})
        return _contours(poses(formula)[:, 0], xs + 1j * ys)

    def by_coordinates(t: float, box: Box) -> list[Places]:
        now = start.changed({"t": t})
        grid = _grid_behind(now, point, sliding, box)
        if grid is None:  # polar coordinates, say
            (left, right), (bottom, top) = (spans[it] for it in sliding)
            grid = np.array(_grid(Box(complex(left, bottom), complex(right, top))))
        poses = now.changed(dict(zip(sliding, grid, strict=True)))
        return _contours(poses(formula)[:, 0], poses.grips[:, point])

    def stops(t: float, box: Box) -> list[Places]:
        return list(_stops(formula, start.changed({"t": t}), point, spans[sliding[0]], box))

    if body.name and not behind & set(_beside(formula, start, body.names[:2])):
        return by_name
    hangs = any(
        model.sliding(it) for it in model.drawn for link in body.links if link.other == it.name
    )
    if hangs or not behind & set(sliding):  # the limit of a joint is nowhere in the plane
        return None
    if len(sliding) == 2:
        return by_coordinates
    return stops if is_solid and behind == set(sliding) and len(sliding) == 1 else None


def _beside(formula: Formula, poses: Poses, place: tuple[str, ...]) -> Iterator[str]:
    """The names that a formula uses other than through this place."""
    definitions = poses.model.definitions
    waiting, seen = names_in(formula.tree), set(place) - poses.model.declared
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting += names_in(definitions[name].tree) if name in definitions else []
            yield name


def _grid(box: Box) -> tuple[Array, Array]:
    places = np.linspace(box.low, box.high, _GRID)
    xs, ys = np.meshgrid(places.real, places.imag)
    return xs.ravel(), ys.ravel()


def _grid_behind(now: Poses, point: int, sliding: list[str], box: Box) -> Array | None:
    """The two coordinates that put a point on a grid over the view, if it is linear in them."""
    steps = np.array([[0, 1, 0, -2.3], [0, 0, 1, 3.7]])
    origin, *places = now.changed(dict(zip(sliding, steps, strict=True))).grips[:, point]
    first, second, trial = np.array(places) - origin
    area = (first.conjugate() * second).imag
    if not abs(trial - steps[:, 3] @ [first, second]) < _EXACT * math.sqrt(abs(area)):
        return None
    xs, ys = _grid(Box(box.low - origin, box.high - origin))
    return np.linalg.solve([[first.real, second.real], [first.imag, second.imag]], [xs, ys])


def _contours(values: Array, places: Places) -> list[Places]:
    """Where values on a grid pass through 0. What is above 0 is on the left of each curve."""
    from contourpy import contour_generator

    values, places = values.reshape(_GRID, _GRID), places.reshape(_GRID, _GRID)
    turning = (np.conj(np.gradient(places, axis=1)) * np.gradient(places, axis=0)).imag
    curves = []
    for way in (1, -1):  # where the grid lies mirrored in the plane, so do left and right
        shown = np.ma.masked_where(~(way * turning > 0) | np.isnan(values), values)
        for line in contour_generator(places.real, places.imag, shown).lines(0.0):
            curve = np.asarray(line)[::way] @ [1, 1j]
            curve = curve[np.abs(np.diff(curve, prepend=math.inf)) > 1e-9 * np.abs(curve).max()]
            curves += [curve] if len(curve) > 1 else []
    return curves


def _stops(
    formula: Formula, now: Poses, point: int, span: tuple[float, float], box: Box
) -> Iterator[Places]:
    """A short wall across the path of a point, wherever the gap closes."""
    (name,) = now.model.sliding(now.model.drawn[point])
    margin = (span[1] - span[0]) / 100
    poses = now.changed({name: np.linspace(span[0] - margin, span[1] + margin, 801)})
    gaps, places = poses(formula)[:, 0], poses.grips[:, point]
    for i in np.flatnonzero(np.isfinite(np.diff(gaps)) & np.diff(gaps > 0)):
        if step := places[i + 1] - places[i]:
            zero = places[i] - step * gaps[i] / (gaps[i + 1] - gaps[i])
            along = -1j * step / abs(step) * np.sign(gaps[i + 1] - gaps[i])
            yield zero + along * _STOP * box.diagonal * np.array([-0.5, 0.5])
