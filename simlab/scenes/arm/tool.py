"""What the tools that lay out a cell have in common."""

import math
from typing import Any, ClassVar

from simlab.core.values.hidden import known
from simlab.core.values.messages import joined
from simlab.core.values.numbers import format_number
from simlab.models.arm.system import Arm
from simlab.scenes.arm.figure import draw_tag
from simlab.scenes.scene import Scene
from simlab.ui.camera import round_step
from simlab.ui.canvas import Canvas, Point
from simlab.ui.gui import Gesture

_LEAST_STEP = 3  # pixels
_PULL = 6  # pixels, within which a surface draws the pointer to it


class Tool:
    """It edits the rows of one parameter. A drag is stored when it ends, as one step of undo."""

    parameter: ClassVar[str]
    hint: ClassVar[str]

    def __init__(self, scene: Scene[Arm]) -> None:
        self._scene = scene

    def press(self, point: Point, button: int) -> Gesture:
        raise NotImplementedError

    def draw_pointer(self, canvas: Canvas, pointer: Point) -> None:
        """Say what a click here would enter."""
        text = joined(map(format_number, self._place(pointer)), ", ")
        draw_tag(canvas, text, (pointer[0] + 46, pointer[1] + 28), "blue")

    @property
    def _ground(self) -> float:
        return known(lambda: 0.0 - self._scene.system.pedestal, -math.inf)

    def _round(self, metres: float) -> float:
        step = round_step(_LEAST_STEP / self._scene.camera.scale)
        return round(round(metres / step) * step, 9) + 0.0

    def _place(self, point: Point) -> Point:
        """In round numbers, or on a surface that is near, and never below the ground."""
        camera, arm = self._scene.camera, self._scene.system
        x, y = camera.world(point)
        tops = [
            round(bottom + height, 9)
            for left, bottom, width, height in known(lambda: arm.obstacles, ())
            if left <= x <= left + width and abs(bottom + height - y) * camera.scale < _PULL
        ]
        return self._round(x), max(tops[0] if tops else self._round(y), self._ground)

    def _store(self, rows: Any) -> None:
        self._scene.player.set({self.parameter: rows})
        if self._scene.actual.waypoints:  # the job waits at its start until the tool is put down
            self._scene.player.playing = False
