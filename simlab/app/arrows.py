"""Arrows for the velocity of each body, for the net force on it, and for those of its contacts."""

import math
from collections.abc import Sequence

from pygame import FRect as Rect

from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue
from simlab.scenes.scene import Scene
from simlab.ui.canvas import SMALL, Canvas, Point

_MOST_ARROWS, _LABELLED_BODIES = 24, 5
_LONGEST_ARROW = 0.35  # of the stage's height

_Label = tuple[str, Point, Hue]
_Vectors = dict[Hue, Sequence[tuple[Point, Point]]]


def draw_arrows(canvas: Canvas, scene: Scene, velocities: bool, forces: bool) -> None:
    scales = scene.arrow_scales()
    if not scales or not (velocities or forces):
        return
    bodies = scene.bodies()
    bodies = bodies[:: len(bodies) // _MOST_ARROWS + 1]
    labels: list[_Label] = []
    if velocities:
        vectors = [(it.position, it.velocity) for it in bodies]
        labels += _draw_vectors(canvas, scene, {"violet": vectors}, scales[0], "m/s")
    if forces:
        vectors = [(it.position, it.force) for it in bodies]
        kinds: _Vectors = {"yellow": vectors, "red": scene.contact_forces()}
        labels += _draw_vectors(canvas, scene, kinds, scales[1], "N")
    if len(bodies) <= _LABELLED_BODIES:
        _draw_labels(canvas, labels)


def _draw_labels(canvas: Canvas, labels: list[_Label]) -> None:
    """Arrows often run side by side, so a label gives way to those before it."""
    taken: list[Rect] = []
    for text, at, hue in labels:
        place = Rect(0, 0, canvas.width_of(text, SMALL) + 4, 14)
        place.center = at
        for other in sorted(taken, key=lambda it: it.top):
            if place.colliderect(other):
                place.top = other.bottom
        taken.append(place)
        canvas.veil(place, canvas.theme.stage, 0.85)
        canvas.text(text, place.center, hue, SMALL, "center")


def _draw_vectors(
    canvas: Canvas, scene: Scene, kinds: _Vectors, scale: float, unit: str
) -> list[_Label]:
    """They shrink together when the longest would leave the stage, and so keep their ratios."""
    camera, labels = scene.camera, []
    vectors = [(hue, *it) for hue, kind in kinds.items() for it in kind]
    longest = max(math.hypot(*it) for *_, it in vectors) * scale * camera.scale
    scale /= max(longest / (_LONGEST_ARROW * scene.stage.height), 1)
    for hue, (x, y), (dx, dy) in vectors:
        if (size := math.hypot(dx, dy)) * scale * camera.scale > 3:
            tip = camera.at(x + scale * dx, y + scale * dy)
            canvas.arrow(camera.at(x, y), tip, hue)
            at = (tip[0] + 34 * dx / size, tip[1] - 12 * dy / size)
            labels.append((format_quantity(size, unit, 3), at, hue))
    return labels
