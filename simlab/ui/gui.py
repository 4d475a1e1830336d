"""Immediate-mode input. Drawing only declares regions; events go to those of the last frame."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import pygame
from pygame import FRect as Rect

from simlab.core.values.errors import SimlabError
from simlab.ui.canvas import Canvas, Point
from simlab.ui.editor import Editor
from simlab.ui.keys import Binding, key_names

T = TypeVar("T")

TURNS = 3  # frames in which each live plot is drawn once
LEFT, MIDDLE, RIGHT = pygame.BUTTON_LEFT, pygame.BUTTON_MIDDLE, pygame.BUTTON_RIGHT


def _nothing(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Gesture:
    """What follows a press: `move` for each motion, and `end` once, however it ends."""

    move: Callable[[Point], None] = _nothing
    end: Callable[[], None] = _nothing


@dataclass(slots=True)
class Region:
    """It takes the pointer from whatever lies beneath. Only the wheel passes on, if unused."""

    rect: Rect
    name: str  # an identifier, never a label
    press: Callable[[Point, int], Gesture | None] | None = None
    wheel: Callable[[Point, float], None] | None = None
    hover: Callable[[Point], None] | None = None
    tip: str = ""
    edit: Callable[[], Editor] | None = None  # for a field


class Gui:
    def __init__(self, canvas: Canvas) -> None:
        self.canvas = canvas
        self.regions: list[Region] = []
        self.overlays: list[Callable[[], None]] = []  # drawn last, above everything
        self.pointer: Point | None = None
        self.hovered: Region | None = None
        self.editor: Editor | None = None
        self.dragged = ""  # the name of the region whose gesture is under way
        self.held: dict[int, Binding | None] = {}  # the keys that are down, and what they hold
        self.beat: int | None = None  # the number of a frame in which only the run moves on
        self._rounds: dict[str, object] = {}  # a new token whenever a part has had its turn
        self._stills: dict[str, frozenset[str]] = {}  # the names of each one's regions
        self._gesture: tuple[int, Gesture] | None = None

    def add(self, region: Region) -> bool:
        """Declare a region of this frame, and say whether the pointer is on it."""
        region.rect = region.rect.clip(self.canvas.clip)
        if region.rect.width > 0 and region.rect.height > 0:
            self.regions.append(region)
        return self.is_hot(region.name)

    def still(self, name: str, rect: Rect, shows: object, draw: Callable[[], T]) -> T:
        """`draw()`, or else what it last drew and declared in `rect`, if it still shows `shows`."""
        first, names, hot = len(self.regions), self._stills.get(name, frozenset()), self._hot

        def drawn() -> tuple[T, list[Region]]:
            result, regions = draw(), self.regions[first:]
            if (declared := frozenset(it.name for it in regions)) != names:
                self._stills[name] = declared
            return result, regions

        typing = object() if self.editor and self.editor.name in names else None  # never kept
        key = (tuple(rect), names, hot in names and hot, typing, shows)
        result, self.regions[first:] = self.canvas.kept(name, key, drawn)
        return result

    def in_turn(
        self, name: str, rect: Rect, turn: int, every: int, shows: object, draw: Callable[[], T]
    ) -> T:
        """`still`, for what follows the run too finely to be worth drawing in every frame.

        Under the pointer, or after any other input, it does not wait for its turn.
        """
        is_used = self._hot in self._stills.get(name, ())
        if self.beat is None or is_used or (self.beat - turn) % every == 0:
            self._rounds[name] = object()
        return self.still(name, rect, (self._rounds.get(name), shows), draw)

    @property
    def _hot(self) -> str:
        return self.dragged or (self.hovered.name if self.hovered else "")

    def is_hot(self, name: str) -> bool:
        return name == self._hot

    def pointer_in(self, name: str) -> Point | None:
        return self.pointer if self.is_hot(name) else None

    def begin_frame(self) -> None:
        self.hovered = self._under(self.pointer)
        self.regions, self.overlays = [], []
        self.canvas.begin()

    def end_frame(self) -> None:
        self.beat = None
        if self.editor and not any(it.name == self.editor.name and it.edit for it in self.regions):
            self.editor = None  # its field has gone from view

    def cover(self) -> None:
        """Put the fields declared so far beyond the keyboard's reach: a popup comes next."""
        self.regions = [replace(it, edit=None) if it.edit else it for it in self.regions]

    def _under(self, point: Point | None, wheel: bool = False) -> Region | None:
        for region in reversed(self.regions if point else []):
            if point and region.rect.collidepoint(point) and (region.wheel or not wheel):
                return region
        return None

    def press(self, point: Point, button: int, acts_as: int | None = None) -> None:
        self.pointer = point
        if self._gesture:
            return
        region = self._under(point)
        if self.editor and not (region and region.name == self.editor.name):
            editor, self.editor = self.editor, None
            if editor.touched:
                editor.commit(editor.text)
        if region and region.press and (gesture := region.press(point, acts_as or button)):
            self._gesture, self.dragged = (button, gesture), region.name

    def move(self, point: Point) -> None:
        self.pointer = point
        if self._gesture:
            self._gesture[1].move(point)
        elif (region := self._under(point)) and region.hover:
            region.hover(point)

    def release(self, button: int | None = None) -> None:
        """End the gesture of this button, or of any."""
        if self._gesture and button in (None, self._gesture[0]):
            gesture, self._gesture, self.dragged = self._gesture[1], None, ""
            gesture.end()

    def let_go(self) -> None:
        """End every drag and every held key, whose release may never arrive."""
        self.release()
        held, self.held = self.held, {}
        for binding in filter(None, held.values()):
            binding.run(False)

    def wheel(self, notches: float) -> None:
        region = self._under(self.pointer, wheel=True)
        if region and region.wheel and self.pointer and not self._gesture:
            region.wheel(self.pointer, notches)

    def type(self, event: pygame.event.Event) -> None:
        """Give a key press or some text to the focused field, which takes every key."""
        assert self.editor
        if event.type == pygame.TEXTINPUT:
            self.editor.insert(event.text)
            return
        names = key_names(event)
        # On AZERTY, Shift is still down from the digits when Backspace or Enter is pressed.
        name = next((it for it in names if it == "shift+tab" or "shift+" not in it), "")
        if name == "esc":
            self.editor = None
        elif name in ("tab", "shift+tab") or (name == "enter" and not self.editor.takes_enter):
            editor = self.editor
            try:
                if editor.touched or (name == "enter" and not editor.selected):
                    editor.commit(editor.text)
            except SimlabError as error:
                editor.error, editor.selected = error.message, True
                return
            if self.editor is editor:
                self.editor = None
                if name != "enter":
                    self.focus_next(editor.name, -1 if name == "shift+tab" else 1)
                elif editor.enter:
                    editor.enter()
        else:
            self.editor.press(name)

    def focus_next(self, after: str = "", step: int = 1) -> None:
        fields = [it for it in self.regions if it.edit]
        names = [it.name for it in fields]
        if fields:
            edit = fields[(names.index(after) + step) % len(fields) if after in names else 0].edit
            self.editor = edit() if edit else None
