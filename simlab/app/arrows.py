"""Arrows for the velocity of each body, and for the net force on it."""

import math

from simlab.core.numbers import format_quantity
from simlab.core.palette import Hue
from simlab.scenes.scene import Scene
from simlab.ui.canvas import SMALL, Canvas, Point

_MOST_ARROWS, _LABELLED_BODIES = 24, 5
_LONGEST_ARROW = 0.35  # of the stage's height
_ARROW_HUES: dict[str, Hue] = {"m/s": "violet", "N": "yellow"}


def draw_arrows(canvas: Canvas, scene: Scene, velocities: bool, forces: bool) -> None:
    scales = scene.arrow_scales()
    if not scales or not (velocities or forces):
        return
    bodies = scene.bodies()
    bodies = bodies[:: len(bodies) // _MOST_ARROWS + 1]
    if velocities:
        _draw_vectors(
            canvas, scene, [(it.position, it.velocity) for it in bodies], scales[0], "m/s"
        )
    if forces and not scene.hides("mass", "g"):
        _draw_vectors(canvas, scene, [(it.position, it.force) for it in bodies], scales[1], "N")


def _draw_vectors(
    canvas: Canvas, scene: Scene, vectors: list[tuple[Point, Point]], scale: float, unit: str
) -> None:
    """They shrink together when the longest would leave the stage, and so keep their ratios."""
    camera, hue = scene.camera, _ARROW_HUES[unit]
    longest = max(math.hypot(*it) for _, it in vectors) * scale * camera.scale
    scale /= max(longest / (_LONGEST_ARROW * scene.stage.height), 1)
    for (x, y), (dx, dy) in vectors:
        if (size := math.hypot(dx, dy)) * scale * camera.scale > 3:
            tip = camera.at(x + scale * dx, y + scale * dy)
            canvas.arrow(camera.at(x, y), tip, hue)
            if len(vectors) <= _LABELLED_BODIES:
                at = (tip[0] + 30 * dx / size, tip[1] - 12 * dy / size)
                canvas.text(format_quantity(size, unit, 3), at, hue, SMALL, "center")
