"""The safe workspace, painted on the stage, with its legend and its load chart."""

from functools import lru_cache, partial

import numpy as np
import pygame
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.reports import Chart
from simlab.models.arm.system import Arm
from simlab.models.arm.workspace import POSE_NOTE, ZONES, Workspace
from simlab.scenes.arm.cards import take_card
from simlab.ui.camera import Camera
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.charts import draw_chart
from simlab.ui.gui import Gui
from simlab.ui.theme import Theme
from simlab.ui.widgets import Column

_ROWS, _ROWS_WHILE_SLIDING = 56, 16
_STRENGTH = 0.26
_GRAIN, _GRAIN_WHILE_SLIDING = 1, 3  # logical pixels in a painted cell
_CHART_HEIGHT = 170
_KEYS = ((0, 0), (0, 1), (1, 1), (0, 2), (1, 0))  # where each zone is in the legend


class Zones:
    """The workspace of one arm. It is coarse during a drag, so that it keeps up."""

    def __init__(self, arm: Arm, sliding: bool) -> None:
        self.arm, self.sliding = arm, sliding
        self.workspace = Workspace(arm, _ROWS_WHILE_SLIDING if sliding else _ROWS)
        self._chart: Chart = self.workspace.load_chart(tr("Load chart"))

    def fits(self, arm: Arm, sliding: bool) -> bool:
        same = all(
            getattr(arm, it) == getattr(self.arm, it) for it in ("linkage", "build", "payload")
        )
        return same and (sliding or not self.sliding)

    def draw_map(self, canvas: Canvas, camera: Camera, stage: Rect) -> None:
        reach = self.workspace.reach
        size = (2 * reach * camera.scale, (reach - self.workspace.bottom) * camera.scale)
        whole = Rect(camera.at(-reach, reach), size)
        area = canvas.pixel_rect(whole.clip(stage))
        grain = canvas.scale * (_GRAIN_WHILE_SLIDING if self.sliding else _GRAIN)
        if min(area.size) >= grain:
            corners = (area.topleft, area.bottomright)
            world = tuple(camera.world((x / canvas.scale, y / canvas.scale)) for x, y in corners)
            picture = _painted(self, world, area.size, grain, canvas.theme)
            canvas.picture(picture, (area.left / canvas.scale, area.top / canvas.scale))

    def draw_card(self, gui: Gui, column: Column) -> None:
        """The legend, the pose that is assumed, and the load chart."""
        canvas, theme, left = gui.canvas, gui.canvas.theme, column.left + 10
        note = canvas.wrap(POSE_NOTE, column.width - 20, SMALL)
        card = take_card(canvas, column, 82 + 15 * len(note) + _CHART_HEIGHT)
        title = tr("Safe workspace with {payload}", payload=format_quantity(self.arm.payload, "kg"))
        canvas.text(title, (left, card.top + 16), size=12, bold=True, room=card.width - 20)
        for (label, hue), colour, (across, down) in zip(ZONES, _colours(theme), _KEYS, strict=True):
            x, y = left + 112 * across, card.top + 35 + 16 * down
            canvas.fill(Rect(x, y - 6, 12, 12), hue)
            canvas.fill(Rect(x + 1, y - 5, 10, 10), colour)
            canvas.text(label, (x + 17, y), size=SMALL)
        for row, line in enumerate(note):
            canvas.text(line, (left, card.top + 84 + 15 * row), theme.muted, SMALL)
        place = Rect(card.left + 4, card.bottom - _CHART_HEIGHT - 4, card.width - 8, _CHART_HEIGHT)
        gui.still("load chart", place, self, partial(draw_chart, canvas, place, self._chart))


def _colours(theme: Theme) -> list[tuple[int, int, int]]:
    return [*(theme.faded(hue, _STRENGTH) for _, hue in ZONES[:-1]), theme.stage]


@lru_cache(maxsize=2)
def _painted(
    zones: Zones, corners: tuple[Point, Point], size: tuple[int, int], grain: float, theme: Theme
) -> pygame.Surface:
    """Each edge is a level of a smooth field, so it is found between the cells, without steps."""
    workspace, loads = zones.workspace, zones.workspace.loads
    xs, ys = (
        np.linspace(first, last, 2 * int(pixels / grain) + 1)[1::2]
        for first, last, pixels in zip(*corners, size, strict=True)
    )
    across, up = _blend(xs, workspace.cells[0, :, 0]), _blend(ys, workspace.cells[:, 0, 1])

    def spread(values: Array) -> Array:
        return across @ np.minimum(workspace.grid(values), 3).astype(np.float32).T @ up.T

    indices = (spread(loads.joint_use) > 1) + np.uint8(2) * (spread(loads.base_use) > 1)
    too_far = xs[:, np.newaxis] ** 2 > workspace.reach**2 - ys**2
    indices[too_far | (spread(workspace.misses / workspace.cell) > 0.25)] = len(ZONES) - 1
    cells = pygame.Surface(indices.shape, 0, 8)
    cells.set_palette(_colours(theme))
    pygame.surfarray.blit_array(cells, indices)
    in_colour = pygame.Surface(indices.shape, 0, 32)
    in_colour.blit(cells, (0, 0))
    return pygame.transform.smoothscale(in_colour, size)


def _blend(places: Array, centres: Array) -> Array:
    """The weights that interpolate between evenly spaced `centres`, a row for each place."""
    steps = np.interp(places, centres, np.arange(len(centres)))
    return np.maximum(1 - np.abs(steps[:, np.newaxis] - np.arange(len(centres))), 0).astype("f4")
