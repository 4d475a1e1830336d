"""The gallery: a page of pictures by topic, with the user's own models last."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pygame
from pygame import FRect as Rect

from simlab.core.values.errors import SimlabError, folded
from simlab.core.values.messages import sentence, tr, translated, worded
from simlab.files.document import Document
from simlab.files.formats import is_model
from simlab.files.places import documents, files_in, gallery, stamp
from simlab.files.text import read_text
from simlab.ui.canvas import SMALL, Canvas
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import shown_key
from simlab.ui.popups import Popup
from simlab.ui.widgets import ROW, Scroll, button, on_click

_TOPICS = (  # in the order of the page
    tr("Impacts and friction"),
    tr("Pendulums"),
    tr("Oscillations and waves"),
    tr("Linkages and orbits"),
    tr("Chaos"),
    tr("Control"),
)
_MOST_OWN = 100  # of the newest files in the user's folder, which are all read at once
_NARROWEST, _GAP, _HEADING = 210, 10, 32
_LINES, _PITCH = 3, 16  # of the sentence on a card
_CAPTION = 36 + _LINES * _PITCH


@dataclass(frozen=True, eq=False)
class Card:
    """A model file. A damaged one goes by its name, and says what is wrong when it is chosen."""

    path: Path
    is_own: bool = False

    @cached_property
    def data(self) -> dict[str, Any]:
        with suppress(SimlabError):
            return Document(read_text(self.path), self.path.name).data
        return {}

    def words(self, key: str) -> str:
        found = self.data.get(key)
        return worded(" ".join(found[:200].split())) if isinstance(found, str) else ""

    @property
    def name(self) -> str:
        return f"{'file' if self.is_own else 'model'} {self.path.stem}"

    @property
    def title(self) -> str:
        """A copy has the name of its original inside, so one's own go by the file's."""
        return self.path.stem if self.is_own else self.words("name") or worded(self.path.stem)


def _own_cards() -> list[Card]:
    from simlab.files.models import MAX_CHARACTERS

    paths = files_in(documents(), [".toml"])[:_MOST_OWN]
    short = (it for it in paths if (found := stamp(it)) and found[1] <= 2 * MAX_CHARACTERS)
    return [card for it in short if is_model((card := Card(it, is_own=True)).data)]


def _by_topic() -> list[tuple[str, list[Card]]]:
    topics: dict[str, list[Card]] = {it: [] for it in _TOPICS}
    for card in map(Card, gallery().values()):
        topics.setdefault(card.words("topic") or tr("Other"), []).append(card)
    return [it for it in (*topics.items(), (tr("Your models"), _own_cards())) if it[1]]


def _picture(card: Card, size: tuple[int, int], like: Canvas) -> pygame.Surface:
    """The model at its start or, if it has none, the reason."""
    from simlab.files.models import read_model  # a start does not wait for these
    from simlab.models.custom.system import CustomSystem
    from simlab.scenes.custom.picture import draw_picture

    canvas = Canvas(size, like.scale, like.theme)
    canvas.fill(canvas.rect, canvas.theme.stage)
    try:
        system = read_model(read_text(card.path), card.path.name).system
        assert issubclass(system, CustomSystem)
        draw_picture(canvas, canvas.rect, system.description)
    except SimlabError as error:
        canvas.paragraph(sentence(error), (8, 6), canvas.rect.width - 16, "red", SMALL)
    return canvas.surface


class Gallery(Popup):
    def __init__(self, open_file: Callable[[Path], None]) -> None:
        self._open_file, self._topics = open_file, _by_topic()
        self._cards = [card for _, cards in self._topics for card in cards]
        self._scroll = Scroll("choices")
        self._lit: Card | None = None  # by the keyboard
        self._columns, self._pitch, self._height = 1, 1.0, 1.0  # as they were last drawn
        self._pictures: dict[Card, tuple[object, pygame.Surface]] = {}

    def _open(self, card: Card) -> None:
        self.close()
        self._open_file(card.path)

    def _rows(self) -> list[tuple[str, list[Card]]]:
        """The cards of each row, and the heading above it if it opens a topic."""
        return [
            ("" if first else topic, cards[first : first + self._columns])
            for topic, cards in self._topics
            for first in range(0, len(cards), self._columns)
        ]

    def _span(self, card: Card) -> tuple[float, float]:
        """The top and the bottom of its row on the page, with the heading."""
        bottom = 0.0
        for heading, cards in self._rows():
            top, bottom = bottom, bottom + self._pitch + _HEADING * bool(heading)
            if card in cards:
                break
        return top, bottom

    # The keyboard.

    def press_key(self, names: Sequence[str]) -> None:
        if "enter" in names and self._lit:
            self._open(self._lit)
        elif self._cards and (card := next(filter(None, map(self._reached_by, names)), None)):
            self._lit, (top, bottom), offset = card, self._span(card), self._scroll.offset
            self._scroll.move(min(max(offset, bottom - self._height), top) - offset)

    def _reached_by(self, key: str) -> Card | None:
        cards, lit = self._cards, self._lit
        if key in ("home", "end"):
            return cards[0 if key == "home" else -1]
        if len(key) == 1:  # the next whose title begins so
            after = cards.index(lit) + 1 if lit else 0
            ring = cards[after:] + cards[:after]
            return next((it for it in ring if folded(translated(it.title)).startswith(key)), None)
        if key in ("left", "right"):
            groups, step = [[it] for it in cards], 1 if key == "right" else -1
        elif key in ("up", "down"):
            groups, step = [row for _, row in self._rows()], 1 if key == "down" else -1
        elif key in ("tab", "shift+tab", "pgup", "pgdn"):
            groups, step = [it for _, it in self._topics], 1 if key in ("tab", "pgdn") else -1
        else:
            return None
        if not lit:
            return self._first_in_view()
        here = next(index for index, group in enumerate(groups) if lit in group)
        there = groups[min(max(here + step, 0), len(groups) - 1)]
        return there[min(groups[here].index(lit) % self._columns, len(there) - 1)]

    def _first_in_view(self) -> Card:
        middle = self._scroll.offset + self._pitch / 2
        return next((it for it in self._cards if self._span(it)[1] > middle), self._cards[-1])

    def _go_to(self, card: Card) -> None:
        self._lit = card
        self._scroll.move(self._span(card)[0] - self._scroll.offset)

    # The page.

    def draw(self, gui: Gui) -> None:
        canvas = gui.canvas
        room = self.draw_dialog(gui, tr("Gallery of models"), 1180, 900)
        self._draw_topics(gui, Rect(room.left, room.top - 2, room.width, ROW))
        page = Rect(room.left - 12, room.top + ROW + 2, room.width + 24, room.height - ROW - 20)
        self._columns = min(max(int((room.width + _GAP) // (_NARROWEST + _GAP)), 1), 4)
        width = (room.width + _GAP) / self._columns - _GAP
        # Two whole rows are in view wherever their pictures can still be made out.
        picture = min(max(page.height / 2 - _HEADING - _CAPTION - _GAP, 96), 0.62 * width)
        self._pitch, self._height = round(picture) + _CAPTION + _GAP, page.height
        with self._scroll.area(gui, page, 12) as column:
            for heading, cards in self._rows():
                if heading:
                    at = column.take(_HEADING).move(0, 2).midleft
                    canvas.text(heading, at, "blue", 14, bold=True, room=column.width)
                row = column.take(self._pitch - _GAP, _GAP)
                for index, card in enumerate(cards if row.colliderect(page) else ()):
                    left = row.left + index * (width + _GAP)
                    self._draw_card(gui, Rect(left, row.top, width, row.height), card)
        hint = tr(
            "Click one, or use the arrows and {enter}. Each is a short text file: once it runs, "
            "{key} gives you a copy to edit.",
            enter=shown_key("enter"),
            key=shown_key("ctrl+d"),
        )
        canvas.text(hint, (room.left, room.bottom - 2), canvas.theme.muted, SMALL, room=room.width)

    def _draw_topics(self, gui: Gui, row: Rect) -> None:
        widths = [gui.canvas.width_of(topic, 12) + 26 for topic, _ in self._topics]
        shrink, left = min(row.width / (sum(widths) or 1), 1), row.left
        for index, ((topic, cards), width) in enumerate(zip(self._topics, widths, strict=True)):
            rect = Rect(left, row.top, width * shrink - 6, row.height)
            button(gui, rect, topic, partial(self._go_to, cards[0]), f"topic {index + 1}", size=12)
            left += width * shrink

    def _draw_card(self, gui: Gui, rect: Rect, card: Card) -> None:
        canvas, theme, room = gui.canvas, gui.canvas.theme, rect.width - 20
        about = card.words("try") or card.words("help")
        lines = list(canvas.wrap(about, room, 12))
        tip = about if len(lines) > _LINES else ""
        hot = gui.add(Region(rect, f"do {card.name}", on_click(partial(self._open, card)), tip=tip))
        if card is self._lit:
            canvas.box(rect.inflate(4, 4), theme.accent, 9)
        canvas.box(rect, theme.hover if hot else theme.control, 7)
        frame = Rect(rect.left + 4, rect.top + 4, rect.width - 8, rect.height - _CAPTION)
        size = canvas.pixel_rect(Rect((0, 0), frame.size)).size
        look = (size, canvas.scale, theme)
        if card not in self._pictures or self._pictures[card][0] != look:
            self._pictures[card] = look, _picture(card, size, canvas)
        canvas.picture(self._pictures[card][1], frame.topleft)
        left, top = rect.left + 10, frame.bottom + 14
        canvas.text(card.title, (left, top), bold=True, room=room)
        lines[_LINES - 1 :] = [" ".join(lines[_LINES - 1 :])]  # cut, with an ellipsis
        for index, line in enumerate(lines):
            canvas.text(line, (left, top + 19 + index * _PITCH), theme.muted, 12, room=room)
