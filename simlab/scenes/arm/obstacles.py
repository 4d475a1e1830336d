"""Walls, shelves and conveyors on the stage, and the tool that draws them."""

import math
from collections.abc import Collection
from functools import lru_cache

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_number, format_quantity
from simlab.models.arm.system import Arm
from simlab.scenes.arm.figure import draw_tag
from simlab.scenes.arm.tool import Tool
from simlab.scenes.drawing import nearest
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.gui import LEFT, Gesture

Box = tuple[float, ...]  # left, bottom, width, height

_EDGE = 5  # pixels to each side of an edge, within which it is taken
_HATCH = 12  # pixels between strokes


class ObstacleTool(Tool):
    """A drag draws a box, moves one by its middle, or resizes it by an edge or a corner."""

    parameter = "obstacles"
    hint = tr(
        "Drag to draw an obstacle. Drag its middle to move it, or an edge to resize it. "
        "Right-click removes it, Esc ends."
    )

    dragged: tuple[int, Box] | None = None

    def press(self, point: Point, button: int) -> Gesture:
        boxes = list(self._scene.system.obstacles)
        near = [self._rect(it).inflate(2 * _EDGE, 2 * _EDGE).collidepoint(point) for it in boxes]
        index = max(np.flatnonzero(near).tolist(), default=len(boxes))  # the one drawn on top
        if button != LEFT:
            if any(near):
                self._store(boxes[:index] + boxes[index + 1 :])
            return Gesture()
        box = boxes[index] if any(near) else (*self._place(point), 0.0, 0.0)
        edges = self._edges_at(box, point) if any(near) else [2, 3]

        def move(to: Point) -> None:
            if self.dragged or math.dist(to, point) > 3:
                self.dragged = (
                    index,
                    self._resized(box, edges, to) if edges else self._moved(box, point, to),
                )

        def end() -> None:
            dragged, self.dragged = self.dragged, None
            if dragged and min(dragged[1][2:]) > 0:
                self._store([*boxes[:index], dragged[1], *boxes[index + 1 :]])
            elif dragged or not any(near):
                self._scene.say(tr("Drag from one corner of the obstacle to the opposite one."))

        return Gesture(move, end)

    def _rect(self, box: Box) -> Rect:
        (left, bottom, width, height), camera = box, self._scene.camera
        return Rect(camera.at(left, bottom + height), (width * camera.scale, height * camera.scale))

    def _edges_at(self, box: Box, point: Point) -> list[int]:
        """Of left, bottom, right and top. However thin a box is, it keeps a middle."""
        rect, (x, y) = self._rect(box), point
        across, up = min(_EDGE, rect.width / 4), min(_EDGE, rect.height / 4)
        depths = (x - rect.left, rect.bottom - y, rect.right - x, y - rect.top)
        return [edge for edge, depth in enumerate(depths) if depth < (across, up)[edge % 2]]

    def _resized(self, box: Box, edges: list[int], to: Point) -> Box:
        bounds, place = [*box[:2], box[0] + box[2], box[1] + box[3]], self._place(to)
        for edge in edges:
            bounds[edge] = place[edge % 2]
        (left, right), (bottom, top) = sorted(bounds[::2]), sorted(bounds[1::2])
        return tuple(round(it, 9) for it in (left, bottom, right - left, top - bottom))

    def _moved(self, box: Box, start: Point, to: Point) -> Box:
        scale, ground = self._scene.camera.scale, self._ground
        left = box[0] + self._round((to[0] - start[0]) / scale)
        bottom = box[1] + self._round((start[1] - to[1]) / scale)
        return round(left, 9), max(round(bottom, 9), min(ground, box[1])), *box[2:]

    def draw(self, canvas: Canvas, struck: Collection[int], in_hand: bool) -> None:
        theme, boxes = canvas.theme, dict(enumerate(self._scene.actual.obstacles))
        in_the_way = _struck_in_job(self._scene.actual)
        for index, box in (boxes | dict([self.dragged] if self.dragged else [])).items():
            rect = self._rect(box).clip(canvas.clip.inflate(20, 20))
            colour = theme.rgb("red" if index in (*struck, *in_the_way) else "grey")
            canvas.fill(rect, theme.faded(colour, 0.45 if index in struck else 0.2))
            _hatch(canvas, rect, theme.faded(colour, 0.7 if index in struck else 0.42))
            corners = [rect.topleft, rect.topright, rect.bottomright, rect.bottomleft]
            canvas.line([*corners, corners[0]], colour, 3 if index in struck else 1.5)
            if in_hand:
                canvas.dots(corners, "blue", 3.5)
            number = str(index + 1)
            label = Rect(0, 0, canvas.width_of(number, SMALL, True) + 8, 15)
            label.center = self._spot_for(label, rect)
            canvas.box(label, colour, 2)
            canvas.text(number, label.center, theme.on_accent, SMALL, "center", True)

    def _spot_for(self, label: Rect, rect: Rect) -> Point:
        """In its corner, or else beside or under it: where no waypoint hides the number."""
        spots = [(rect.left - label.width / 2, rect.centery), (rect.right - 8, rect.bottom + 8)]
        if rect.height >= label.height + 4:
            corner = rect.left + label.width / 2 + 2, rect.bottom - label.height / 2 - 2
            spots.insert(0, corner if rect.width >= label.width + 4 else (rect.centerx, corner[1]))
        waypoints = self._scene.camera.points([it[:2] for it in self._scene.actual.waypoints])
        return next((it for it in spots if nearest(waypoints, it, 26) is None), spots[-2])

    def draw_pointer(self, canvas: Canvas, pointer: Point) -> None:
        if not self.dragged:
            super().draw_pointer(canvas, pointer)
            return
        left, bottom, width, height = self.dragged[1]
        text = tr(
            "{width} × {height} at {corner}",
            width=format_number(width),
            height=format_quantity(height, "m"),
            corner=joined(map(format_number, (left, bottom)), ", "),
        )
        rect = self._rect(self.dragged[1])
        draw_tag(canvas, text, (rect.centerx, rect.top - 18), "blue")


@lru_cache(maxsize=1)
def _struck_in_job(arm: Arm) -> list[int]:
    if not (arm.waypoints and arm.obstacles and arm.job.problems):
        return []
    joints = arm.job.samples.efforts.joints
    hits = arm.cell.hits(joints[:: len(joints) // 2000 + 1])
    return np.flatnonzero(hits.any(axis=(0, 1))).tolist()


def _hatch(canvas: Canvas, rect: Rect, colour: tuple[int, int, int]) -> None:
    feet = np.arange(rect.left - rect.height, rect.right, _HATCH) + 1j * rect.bottom
    strokes = np.column_stack([feet, feet + rect.height * (1 - 1j), feet * np.nan])
    with canvas.clipped(rect):
        canvas.line(strokes.ravel().view(float), colour, 1)
