"""How a model looks in one pose. The stage and the gallery both draw it so."""

from functools import cached_property

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.core.values.palette import Hue, nth_hue
from simlab.models.custom.description import Description
from simlab.models.custom.poses import Places, Poses
from simlab.models.custom.scenery import Pair, Scenery
from simlab.scenes.custom.grounds import Grounds, on_screen
from simlab.scenes.drawing import draw_bob, draw_hollow_bob, draw_pivot, draw_spring
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas
from simlab.ui.theme import Colour

_RADIUS = 14  # of a bob of the usual mass
_BAR = 6.5  # half its thickness
_MARKER = 5  # the radius of a plain point on a wheel
_FILL = 0.35  # how strong a body's hue is within its edge
_CROWD = 8
_TAUT = 1 - 1e-6
_ALONG = np.linspace(0, 1, 41)


def movers_of(model: Description) -> list[int]:
    """The points that are shown, and that a coordinate or a state moves or turns."""
    names = {it.name for it in model.principals}
    return [
        index
        for index, it in enumerate(model.drawn)
        if it.shape != "none"
        and (model.sliding(it) or (it.size and names & model.depends_on(it.angle)))
    ]


def bob_radii(masses: Array) -> Array:
    masses = np.abs(np.nan_to_num(masses))
    if not masses.any():
        return np.full(len(masses), float(_RADIUS))
    return _RADIUS * np.clip(np.cbrt(masses / np.median(masses[masses > 0])), 0.6, 1.7)


def slack_curve(start: complex, end: complex, length: float) -> Places:
    """A parabola of this length, which sags between two places."""
    sags = length * np.linspace(0, 0.8, 33) ** 2
    chord, belly = start + (end - start) * _ALONG, -4j * _ALONG * (1 - _ALONG)
    lengths = np.abs(np.diff(chord + np.outer(sags, belly))).sum(axis=1)
    return np.asarray(chord + np.interp(length, lengths, sags) * belly, complex)


class Figure:
    """`radii` are those of the points as bobs. `weight` scales all that has a size on screen."""

    def __init__(self, scenery: Scenery, radii: Array, weight: float = 1.0) -> None:
        self.scenery, self.model, self._weight = scenery, scenery.model, weight
        self.grounds = Grounds(scenery)
        self.movers = movers_of(self.model)
        changing = {"t", *self.model.phase_names}
        self._turning = {
            index
            for index, it in enumerate(self.model.drawn)
            if index in scenery.wheels or changing & self.model.depends_on(it.angle)
        }
        # Many bobs, and the springs between them, must share the stage.
        self._room = min(_CROWD / max(len(self.movers), 1), 1) ** 0.7
        # How far each point is drawn beyond its true outline.
        skins = {"": radii * self._room, "bar": np.full_like(radii, _BAR)}
        self.skins = weight * np.array(
            [skins.get(it.shape, 0 * radii)[i] for i, it in enumerate(self.model.drawn)]
        )
        for hub, rim in scenery.wheels.items():
            self.skins[[rim, *(it.point for it in scenery.tracks if it.side)]] = weight * _MARKER
            self.skins[hub] = 0

    def hue(self, point: int) -> Hue:
        return nth_hue(self.movers.index(point)) if point in self.movers else "grey"

    def draw_grounds(self, canvas: Canvas, camera: Camera, area: Rect, now: Poses) -> None:
        self.grounds.draw(canvas, camera, area, now, self.skins, self._weight)

    def draw(self, canvas: Canvas, camera: Camera, now: Poses, lit: int | None = None) -> None:
        bodies = self._back_to_front
        self._draw_links(canvas, camera, now, 0.8)
        for index in bodies:
            self._draw_body(canvas, camera, now, index, self.hue(index), index == lit)
        self._draw_joints(canvas, camera, now)
        places = on_screen(camera, now.centres[0])
        if None in self._anchors:
            draw_pivot(canvas, camera.origin, 7 * self._weight)
        for index, point in enumerate(self.model.drawn):
            if point.shape or index in bodies:
                continue
            if index in self.movers:
                draw_bob(canvas, places[index], self.skins[index], self.hue(index), index == lit)
            elif point.links or index in self._anchors:
                draw_pivot(canvas, places[index], 7 * self._weight)
            else:  # a body that stands alone, such as a sun
                draw_bob(canvas, places[index], self.skins[index], "yellow")

    def draw_twin(self, canvas: Canvas, camera: Camera, now: Poses) -> None:
        self._draw_links(canvas, camera, now, 0.25)
        colour, places = canvas.theme.faded("grey", 0.45), on_screen(camera, now.centres[0])
        for index in self.movers:
            if index in self._back_to_front:
                self._draw_body(canvas, camera, now, index, colour, is_hollow=True)
            else:
                draw_hollow_bob(canvas, places[index], self.skins[index], colour)

    def distances(self, camera: Camera, now: Poses, pointer: complex) -> Array:
        """On screen, from a place in the world to each point as it is drawn. 0 or less within."""
        found = np.abs(pointer - now.centres[0])
        for index in self._back_to_front:
            shape = self.model.drawn[index].shape
            if shape in ("bar", "box"):
                own, size = (
                    (pointer - now.centres[0, index]) / now.turns[0, index],
                    now.size(index)[0],
                )
                halves = np.array([size[0], size[-1] * (shape == "box")]) / 2
                found[index] = np.hypot(*np.maximum(np.abs([own.real, own.imag]) - halves, 0))
            else:
                found[index] = max(found[index] - abs(self._spoke(now, index)), 0)
        return np.asarray(found * camera.scale - self.skins)

    @cached_property
    def _back_to_front(self) -> list[int]:
        """The bodies. Bars come last, as they are the easiest to hide."""
        drawn = self.model.drawn
        bodies = [i for i, it in enumerate(drawn) if it.size or i in self.scenery.wheels]
        return sorted(bodies, key=lambda it: drawn[it].shape == "bar")

    @cached_property
    def _anchors(self) -> set[int | None]:
        links = (link for it in self.model.drawn for link in it.links if link.kind != "track")
        return {self.scenery.numbers[it.other] for it in links}

    # Links.

    def _draw_links(self, canvas: Canvas, camera: Camera, now: Poses, strength: float) -> None:
        colour, weight = canvas.theme.faded("ink", strength), self._weight
        strings = {pair: name for name, pair in self.scenery.strings.items()}
        for index, point in enumerate(self.model.drawn):
            for link in (it for it in point.links if it.kind != "track"):
                other = self.scenery.numbers[link.other]
                ends = np.array(
                    [0 if other is None else now.centres[0, other], now.centres[0, index]]
                )
                if link.kind == "spring":
                    ends = self._between_edges(now, ends, (other, index))
                    start, end = on_screen(camera, ends)
                    width, coils = 9 * weight * self._room, round(9 * self._room**1.5 + 0.4)
                    draw_spring(canvas, start, end, colour, width, max(coils, 2))
                elif link.kind == "rod":
                    canvas.line(on_screen(camera, ends), colour, 3.5 * weight)
                else:
                    curve = self._string(now, ends, strings.get(Pair(index, other)))
                    canvas.line(on_screen(camera, curve), colour, max(1.6 * weight, 1.1))

    def _between_edges(self, now: Poses, ends: Places, points: tuple[int | None, int]) -> Places:
        """So that no coils are lost behind a body."""
        if not (length := abs(ends[1] - ends[0])) > 0:
            return ends
        inward = (ends[::-1] - ends) / length
        reaches = [
            now.reach(it, inward[[end]])[0] * (self.model.drawn[it].shape in ("box", "disc"))
            if it in self._back_to_front and it is not None
            else 0.0
            for end, it in enumerate(points)
        ]
        return ends + inward * reaches * 0.9 if sum(reaches) < length else ends

    def _string(self, now: Poses, ends: Places, contact: str | None) -> Places:
        if contact is None:
            return ends
        length = self.scenery.length(contact, now)
        start, end = ends
        return slack_curve(start, end, length) if abs(end - start) < _TAUT * length else ends

    # Bodies.

    def _spoke(self, now: Poses, index: int) -> complex:
        """From the centre of a disc or a wheel to the mark on its rim."""
        rim = self.scenery.wheels.get(index)
        place = now.outline(index)[0, 0] if rim is None else now.centres[0, rim]
        return complex(place - now.centres[0, index])

    def _draw_body(
        self,
        canvas: Canvas,
        camera: Camera,
        now: Poses,
        index: int,
        colour: Colour,
        is_lit: bool = False,
        is_hollow: bool = False,
    ) -> None:
        shape, theme, edge = self.model.drawn[index].shape, canvas.theme, 2.5 * self._weight
        centre, *outline = on_screen(camera, np.append(now.centres[0, index], now.outline(index)))
        fill = theme.stage if is_hollow else theme.faded(colour, _FILL)
        if not np.isfinite(outline).all():
            return
        if shape == "bar":
            width = 2 * self.skins[index]
            if is_lit:
                canvas.line(outline, colour, width + 14, 0.25)
            canvas.line(outline, theme.stage, width + 3)
            canvas.line(outline, colour, width)
            if is_hollow:
                canvas.line(outline, fill, width - 4)
            return
        if shape == "box":
            if is_lit:
                canvas.line([*outline, outline[0]], colour, 16, 0.25)
            canvas.polygon(outline, fill)
            canvas.line([*outline, outline[0]], colour, edge)
        else:
            spoke = self._spoke(now, index) * camera.scale
            radius = max(abs(spoke), 2.0)
            if is_lit:
                canvas.disc(centre, radius + 7, colour, 0.25)
            canvas.disc(centre, radius, colour)
            if is_hollow or index in self._turning:
                canvas.disc(centre, radius - edge, fill)
            if index in self._turning:
                mark = spoke * (1 - edge / radius)
                canvas.line([centre, np.add(centre, (mark.real, -mark.imag))], colour, edge)
        if not is_hollow:
            canvas.disc(
                centre, min(4 * self._weight, np.ptp(outline, axis=0).max() / 4 or 4), colour
            )

    def _draw_joints(self, canvas: Canvas, camera: Camera, now: Poses) -> None:
        if not self._turning:
            return
        grips, weight, theme = on_screen(camera, now.grips[0]), self._weight, canvas.theme
        canvas.dots(grips[self.scenery.pins], theme.stage, 4.5 * weight)
        canvas.dots(grips[self.scenery.pins], "ink", 2.5 * weight)
        for place in grips[self.scenery.pivots]:
            canvas.disc(place, 10.5 * weight, theme.stage)
            draw_pivot(canvas, place, 9 * weight)
