"""What a model's formulas imply, and a picture should show: surfaces, strings, pins and wheels.

A file names none of these. Each is recognised by trying the formulas in a few dozen poses.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from simlab.core.mechanics.description import ORIGIN
from simlab.core.values.arrays import Array
from simlab.core.values.formulas import ZERO, Formula
from simlab.models.custom.description import Description
from simlab.models.custom.handles import OFFSETS, handles_of
from simlab.models.custom.poses import Places, Poses
from simlab.models.custom.schema import variables_of
from simlab.models.custom.surfaces import Surface, gradient_at, normals, surface_of

_TRIALS = 24
_TRACK_SAMPLES = 181
_SAME = 1e-6  # of the model's size


class Pair(NamedTuple):
    """Two points whose distance a gap bounds. None is the origin."""

    point: int
    other: int | None


class Track(NamedTuple):
    """The path of a point along one coordinate. `side` is 1 or -1 if its body rests on ground
    to the left or the right of that path, and 0 for a rail through its centre.
    """

    point: int
    along: str
    side: int = 0


class Scenery:
    """For one set of values: the constants, the phase at the start, and t."""

    def __init__(self, model: Description, values: Mapping[str, float]) -> None:
        self.model = model
        self.numbers: dict[str, int | None] = {ORIGIN: None}
        self.numbers |= {it.name: i for i, it in enumerate(model.drawn)}
        self.given = Poses(model, handles_of(model), values)
        self.owners = [*range(len(model.drawn)), *(it.point for it in self.given.handles)]
        self.spans = {it.name: it.span for it in variables_of(model)}

    # Poses to try the formulas in.

    @cached_property
    def start(self) -> Poses:
        assembled = self.given.settled(*(it.formula for it in self.model.constraints))
        return assembled if np.isfinite(assembled.positions).all() else self.given

    def _shaken(self, least: float, most: float) -> Poses:
        """Whatever the constraints say."""
        shifts = np.random.default_rng(0).normal(size=(_TRIALS, len(self.model.principals)))
        sizes = np.geomspace(least, most, _TRIALS)[:, np.newaxis]
        return self.start.at(self.start.positions + sizes * shifts)

    @cached_property
    def _spread(self) -> Poses:
        return self._shaken(1e-3, 30)

    @cached_property
    def _possible(self) -> Poses:
        """Poses that the mechanism can take."""
        times = np.geomspace(1e-3, 0.3, _TRIALS)
        poses = self._near.changed({"t": times})
        poses = poses.settled(*(it.formula for it in self.model.constraints))
        known = np.isfinite(poses.grips).all(axis=1)
        positions = np.vstack([self.start.positions, poses.positions[known]])
        return self.start.changed({"t": np.append(0.0, times[known])}).at(positions)

    @cached_property
    def _tolerance(self) -> float:
        grips = np.nan_to_num(self._possible.grips)
        return _SAME * float(np.abs(grips - grips[0, 0]).max())

    # What is joined, and what is fixed.

    @cached_property
    def still(self) -> list[int]:
        """The grips that no motion of the mechanism moves."""
        grips = self._possible.grips
        return np.flatnonzero(np.abs(grips - grips[0]).max(axis=0) <= self._tolerance).tolist()

    @cached_property
    def _joints(self) -> list[int]:
        """The grips that may bear on something: all but those on a rim."""
        count, drawn = len(self.model.drawn), self.model.drawn
        return [i for i, it in enumerate(self.owners) if i < count or drawn[it].shape != "disc"]

    @cached_property
    def pivots(self) -> list[int]:
        """The grips about which a body turns, on the ground."""
        turning = {it.point for it in self.given.handles}
        return [it for it in self._joints if it in self.still and self.owners[it] in turning]

    @cached_property
    def pins(self) -> list[int]:
        """The ends and corners that keep to one place on another part."""
        poses, drawn, found = self._possible, self.model.drawn, []
        shown = [it.shape != "none" for it in drawn]
        for grip in self._joints[len(drawn) :]:
            seen = (poses.grips[:, [grip]] - poses.grips[:, : len(drawn)]) / poses.turns
            keeps = (np.abs(seen - seen[0]).max(axis=0) <= self._tolerance) & shown
            others = (it for it in np.flatnonzero(keeps).tolist() if it != self.owners[grip])
            if grip not in self.still and any(self._covers(it, seen[0, it]) for it in others):
                found.append(grip)
        return found

    def _covers(self, point: int, offset: complex) -> bool:
        arms = self.start.outline(point)[0] - self.start.grips[0, point]
        return bool(abs(offset) <= np.abs(arms).max() + self._tolerance)

    @cached_property
    def wheels(self) -> dict[int, int]:
        """The hub and the end of the spoke of each wheel that a file draws with plain points:
        a massless spoke, as long as the hub is far from a point on a track.
        """
        drawn, grips, found = self.model.drawn, self._possible.grips, {}
        feet = [i for i, it in enumerate(drawn) if any(link.kind == "track" for link in it.links)]
        for rim, point in enumerate(drawn):
            for hub in (self.numbers[it.other] for it in point.links if it.kind == "rod"):
                if hub is None or drawn[hub].shape or point.mass.tree != ZERO.tree:
                    continue
                radii = np.abs(grips - grips[:, [hub]])
                if any(np.ptp(radii[:, [rim, it]]) <= self._tolerance for it in feet if it != rim):
                    found[hub] = rim
        return found

    # Contacts and constraints.

    def _pair_behind(self, formula: Formula, pairs: list[Pair]) -> Pair | None:
        """The first pair whose distance changes just as the formula does."""
        if not pairs:
            return None
        poses = self._near
        slopes = poses.slopes(lambda it: it(formula))[:, :, 0]
        for pair in pairs:
            apart, moves = poses.grips[:, pair.point], self._jacobians[:, :, pair.point]
            if pair.other is not None:
                apart = apart - poses.grips[:, pair.other]
                moves = moves - self._jacobians[:, :, pair.other]
            stretch = (apart.conj()[:, np.newaxis] * moves).real
            sizes = np.linalg.norm(slopes, axis=1) * np.linalg.norm(stretch, axis=1)
            floor = _SAME * np.abs(apart) * np.linalg.norm(moves, axis=1)
            stretches = np.linalg.norm(stretch, axis=1) > floor
            is_parallel = np.abs((slopes * stretch).sum(axis=1)) > (1 - _SAME) * sizes
            if (stretches & is_parallel).mean() > 0.7:
                return pair
        return None

    @cached_property
    def _near(self) -> Poses:
        return self._shaken(0.01, 0.3)

    @cached_property
    def _jacobians(self) -> Places:
        return np.asarray(self._near.slopes(lambda it: it.grips), complex)

    def _linked(self, kind: str) -> list[Pair]:
        return [
            Pair(index, self.numbers[link.other])
            for index, point in enumerate(self.model.drawn)
            for link in point.links
            if link.kind == kind
        ]

    @cached_property
    def strings(self) -> dict[str, Pair]:
        """The contacts that are a string's. Such a gap closes as the string's ends part."""
        found = {}
        for it in self.model.contacts:
            pair = self._pair_behind(it.gap, self._linked("string"))
            if pair and self._closes_by_parting(it.gap, pair):
                found[it.name] = pair
        return found

    def _closes_by_parting(self, gap: Formula, pair: Pair) -> bool:
        slopes = self._near.slopes(lambda it: np.hstack([it(gap), np.abs(between(it, pair))]))
        return bool(np.nansum(np.sign(slopes.prod(axis=2).sum(axis=1))) < 0)

    def length(self, contact: str, now: Poses) -> float:
        """That of a string: how far apart its ends are once its gap is closed."""
        gap = next(it.gap for it in self.model.contacts if it.name == contact)
        return float(abs(between(now.settled(gap), self.strings[contact])[0, 0]))

    @cached_property
    def surfaces(self) -> dict[str, Surface]:
        """By the name of the contact or the constraint."""
        links = self._linked("rod") + self._linked("string")
        gaps = [(it.name, it.gap, True) for it in self.model.contacts]
        wires = [(it.name, it.formula, False) for it in self.model.constraints]
        grips = [it for it in self._joints if it not in self.still]
        found = {
            name: surface_of(formula, self.start, self._spread, grips, is_solid)
            for name, formula, is_solid in gaps + wires
            if name not in self.strings and (is_solid or not self._is_joint(formula, links))
        }
        return {name: it for name, it in found.items() if it}

    def _is_joint(self, constraint: Formula, links: list[Pair]) -> bool:
        """Whether a rod or a pivot shows it already."""
        ends = [it for it in self._joints if it in self.still]
        pinned = surface_of(constraint, self.start, self._spread, ends, False)
        return bool(pinned or self._pair_behind(constraint, links))

    @cached_property
    def collisions(self) -> dict[str, Pair]:
        """The contacts between two points."""
        model, found = self.model, {}
        bodies = {i: set(model.sliding(it)) for i, it in enumerate(model.drawn)}
        for it in model.contacts:
            if it.name not in self.strings and it.name not in self.surfaces:
                used = model.depends_on(it.gap)
                moved = [i for i, sliding in bodies.items() if sliding & used][:6]
                pairs = [Pair(*two) for two in combinations(moved, 2)]
                if pair := self._pair_behind(it.gap, pairs):
                    found[it.name] = pair
        return found

    def push(self, contact: str, now: Poses) -> tuple[complex, complex] | None:
        """Where a contact bears on its body, and the force there when its signal is 1."""
        gap = next(it.gap for it in self.model.contacts if it.name == contact)
        if surface := self.surfaces.get(contact):
            gradient = gradient_at(gap, now, self._spread, surface.grip)
            place = now.grips[0, surface.grip]
            if gradient and surface.grip == surface.point:
                inward = -gradient / abs(gradient)
                place += inward * now.reach(surface.point, np.array([inward]))[0]
            return place, gradient
        if pair := self.strings.get(contact) or self.collisions.get(contact):
            slopes = now.slopes(lambda it: np.hstack([it(gap), np.abs(between(it, pair))]))[0]
            (opening, stretch), apart = slopes.T, between(now, pair)[0, 0]
            if scale := abs(apart) * (stretch @ stretch):
                return now.centres[0, pair.point], apart * (opening @ stretch) / scale
        return None

    # Tracks.

    @cached_property
    def tracks(self) -> list[Track]:
        return list(self._tracks())

    def _tracks(self) -> Iterator[Track]:
        rubbed = [name for name, _ in self.model.frictions]
        rests = {it.point for it in self.surfaces.values()}
        for index, point in enumerate(self.model.drawn):
            rails = [it.other for it in point.links if it.kind == "track"]
            sliding = self.model.sliding(point)
            rubs = len(sliding) == 1 and sliding[0] in rubbed and index not in rests
            if point.shape == "box" and rubs:
                across = normals(self.path(Track(index, sliding[0]), self.start))
                yield Track(index, sliding[0], -1 if np.nansum(across.imag) >= 0 else 1)
            else:
                yield from (Track(index, it, self._ground_side(index, it)) for it in rails)

    def _ground_side(self, point: int, along: str) -> int:
        """Where a disc that rolls, or the foot of a wheel, touches the ground."""
        body = self.model.drawn[point]
        if not (body.shape == "disc" or self.wheels):
            return 0
        column = [it.name for it in self.model.principals].index(along)
        move = self._jacobians[0, column, point]
        if body.shape == "disc" and body.size:
            spin = self._near.slopes(lambda it: it(body.angle))[0, column, 0]
            rolls = abs(abs(spin) * self.start.size(point)[0, 0] - abs(move)) < 1e-4 * abs(move)
            return int(np.sign(spin)) if rolls else 0
        grips = self._near.grips[0]
        for hub, rim in self.wheels.items():
            arm = grips[point] - grips[hub]
            if abs(abs(arm) - abs(grips[rim] - grips[hub])) <= self._tolerance:
                return int(np.sign((move.conjugate() * arm).imag))
        return 0

    def is_bounded(self, name: str) -> bool:
        """Whether a coordinate has both a min and a max."""
        return any(
            it.name == name and None not in (it.low, it.high) for it in self.model.principals
        )

    @cached_property
    def limits(self) -> dict[str, tuple[float, float]]:
        """The declared ranges that the view keeps to. Free flight, as of a planet, is followed."""
        model = self.model
        is_guided = model.contacts or model.constraints or model.frictions
        names = (
            [it.name for it in model.principals] if is_guided else [it.along for it in self.tracks]
        )
        return {
            it: self.spans[it] for it in names if self.is_bounded(it) and it not in model.turning
        }

    def fixtures(self) -> Places:
        """What a view should hold wherever the motion goes."""
        links = (link for it in self.model.drawn for link in it.links if link.kind != "track")
        parts = [np.zeros(int(any(self.numbers[it.other] is None for it in links)), complex)]
        parts += (
            self.path(it, self.start)
            for it in self.tracks
            if self.is_bounded(it.along) or it.along in self.model.turning
        )
        return np.concatenate(parts)

    def extent(self, poses: Poses) -> Places:
        """As that of the poses, with the wheels."""
        parts = [poses.extent()]
        for hub, rim in self.wheels.items():
            radii = np.abs(between(poses, Pair(rim, hub)))
            parts.append((poses.centres[:, [hub]] + radii * OFFSETS["disc"]).ravel())
        return np.concatenate(parts)

    def framed(self, places: Places) -> Array:
        """The lower left and the upper right corner of these places, or of the file's own view."""
        places = places[np.abs(places) < 1e100]
        points = np.column_stack([places.real, places.imag]) if len(places) else np.zeros((1, 2))
        box = np.array([points.min(axis=0), points.max(axis=0)])
        for axis, low, high in self.model.view:
            ends = self.given(low, high)[0]
            if ends[0] < ends[1]:  # a slider may have spoilt it
                box[:, "xy".index(axis)] = ends
        return box

    def path(self, track: Track, now: Poses) -> Places:
        """As the coordinate runs over its slider, and on to where it is now."""
        low, high = self.spans[track.along]
        if track.along not in self.model.turning:
            here = float(np.ravel(now.values[track.along])[0])
            width = high - low
            if self.is_bounded(track.along):  # the view does not follow far
                here = min(max(here, low - width), high + width)
            low, high = min(low, here), max(high, here)
            if track.side and not self.is_bounded(track.along):
                low, high = low - width, high + width
        poses = now.changed({track.along: np.linspace(low, high, _TRACK_SAMPLES)})
        point = self.model.drawn[track.point]
        return np.asarray(poses(point.x, point.y) @ [1, 1j], complex)


def between(poses: Poses, pair: Pair) -> Places:
    """From the other point to the first, as a column."""
    return poses.grips[:, [pair.point]] - (
        0 if pair.other is None else poses.grips[:, [pair.other]]
    )
