"""Arrows for the velocity of each body, and for the forces on it."""

import math

from pygame import FRect as Rect

from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue
from simlab.scenes.scene import Scene, Vectors
from simlab.ui.canvas import SMALL, Canvas, Point

_MOST_ARROWS, _LABELLED_BODIES = 24, 5
_LONGEST_ARROW = 0.35  # of the stage's height
_CUT = 1.4  # times that
_WEIGHT, _TENSION = tr("Weight"), tr("Tension")

_Label = tuple[str, Point, Hue]
_Vectors = dict[Hue, Vectors]


def draw_arrows(canvas: Canvas, scene: Scene, velocities: bool, forces: bool) -> None:
    scales = scene.arrow_scales()
    if not scales or not (velocities or forces or scene.shows_tensions):
        return
    bodies = scene.bodies()
    bodies = bodies[:: len(bodies) // _MOST_ARROWS + 1]
    labels: list[_Label] = []
    if velocities:
        vectors = [(it.position, it.velocity) for it in bodies]
        labels += _draw_vectors(canvas, scene, {"violet": vectors}, scales[0], "m/s")
    if scene.shows_tensions and (found := known(scene.weights_and_tensions)):
        weights, tensions = (it[:: len(it) // _MOST_ARROWS + 1] for it in found)
        labels += _draw_vectors(canvas, scene, {"green": weights}, scales[1], "N", _WEIGHT)
        labels += _draw_vectors(canvas, scene, {"pink": tensions}, scales[1], "N", _TENSION)
    if forces:
        vectors = [(it.position, it.force) for it in bodies]
        kinds: _Vectors = {"yellow": vectors, "red": scene.contact_forces()}
        labels += _draw_vectors(canvas, scene, kinds, scales[1], "N")
    if len(bodies) <= _LABELLED_BODIES:
        _draw_labels(canvas, scene.plant_area.inflate(-8, -56), labels)


def _draw_labels(canvas: Canvas, room: Rect, labels: list[_Label]) -> None:
    """Arrows often run side by side, so a label gives way to those before it."""
    taken: list[Rect] = []
    for text, at, hue in labels:
        place = Rect(0, 0, canvas.width_of(text, SMALL) + 4, 14)
        place.center = at
        place.clamp_ip(room)
        step = place.height * (1 if place.centery < room.centery else -1)  # to the middle
        while place.collidelist(taken) >= 0:
            place.y += step
        taken.append(place)
        canvas.veil(place, canvas.theme.stage, 0.85)
        canvas.text(text, place.center, hue, SMALL, "center")


def _draw_vectors(
    canvas: Canvas, scene: Scene, kinds: _Vectors, scale: float, unit: str, name: str = ""
) -> list[_Label]:
    """They shrink together when the longest would leave the stage, and so keep their ratios.

    Beside the weight, whose length is the measure of the rest, one that is too long is cut.
    The last is labelled with the `name`, which speaks for all of its colour.
    """
    camera, labels = scene.camera, []
    most = _LONGEST_ARROW * scene.stage.height / camera.scale
    vectors = [(hue, *it) for hue, kind in kinds.items() for it in kind]
    if not (scene.shows_tensions and unit == "N"):
        scale /= max(max(math.hypot(*it) for *_, it in vectors) * scale / most, 1)
    for number, (hue, (x, y), (dx, dy)) in enumerate(vectors, 1):
        if (size := math.hypot(dx, dy)) * scale * camera.scale > 3:
            shown = min(scale, _CUT * most / size)
            tail, tip = camera.at(x, y), camera.at(x + shown * dx, y + shown * dy)
            if shown < scale:
                neck = camera.at(x + 0.8 * shown * dx, y + 0.8 * shown * dy)
                canvas.line([tail, neck], hue, 2.5, dash=9)
                tail = neck
            canvas.arrow(tail, tip, hue)
            text = joined([name if number == len(vectors) else "", format_quantity(size, unit, 3)])
            aside = canvas.width_of(text, SMALL) / 2 + 12
            # A tension lies along its rod, so its label goes to the side.
            across = (1 if dx >= 0 else -1) if name else dx / size
            labels.append((text, (tip[0] + aside * across, tip[1] - 12 * dy / size), hue))
    return labels
