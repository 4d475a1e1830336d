"""A part of the window that seldom changes, and is copied rather than drawn when it has not."""

from collections.abc import Callable

from pygame import FRect as Rect
from pygame import Surface

from simlab.ui.gui import Gui, Region
from simlab.ui.widgets import Column


class Still:
    def __init__(self) -> None:
        self._key: object = None
        self._picture = Surface((0, 0))
        self._regions: list[Region] = []
        self._bottom = 0.0

    def draw(self, gui: Gui, column: Column, shows: object, draw: Callable[[], None]) -> None:
        """`draw` fills the clip from `column.top` down. `shows` is all that it depends on."""
        canvas, top, clip = gui.canvas, column.top, gui.canvas.clip
        area = clip.clip(Rect(clip.left, top, clip.width, clip.bottom - top))
        hand = (gui.dragged, gui.hovered and gui.hovered.name)
        key = (shows, hand, top, tuple(clip), canvas.scale, canvas.theme)
        if key == self._key and not gui.editor:
            canvas.picture(self._picture, area.topleft)
            gui.regions += self._regions
            column.top = self._bottom
            return
        first = len(gui.regions)
        draw()
        self._key = None if gui.editor else key
        self._picture = canvas.copy(area)
        self._regions, self._bottom = gui.regions[first:], column.top
