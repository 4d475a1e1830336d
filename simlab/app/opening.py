"""What each dialog that opens a file offers."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pygame import FRect as Rect

from simlab.app.browser_open import Open
from simlab.app.gallery import Card
from simlab.core.values.messages import tr
from simlab.files.folders import Wanted
from simlab.files.places import gallery, notebooks_folder
from simlab.files.recordings import SUFFIXES
from simlab.ui.canvas import SMALL
from simlab.ui.gui import Gui
from simlab.ui.keys import Binding
from simlab.ui.popups import Choices, Entry, Popup
from simlab.ui.widgets import ROW

Opener = Callable[[Path], None]


class Chooser(Popup):
    def __init__(self, title: str, entries: Sequence[Entry], hint: str) -> None:
        self._title, self._entries, self._hint = title, entries, hint
        self._choices = Choices(lambda: entries, self.close)

    def press_key(self, names: Sequence[str]) -> None:
        self._choices.press_key(names)

    def draw(self, gui: Gui) -> None:
        room = self.draw_dialog(gui, self._title, 700, min(ROW * len(self._entries) + 92, 640))
        rows = Rect(room.left - 12, room.top, room.width + 24, room.height - 24)
        self._choices.draw(gui, rows, self._entries)
        at, muted = (room.left, room.bottom - 6), gui.canvas.theme.muted
        gui.canvas.text(self._hint, at, muted, SMALL, room=room.width)


def file_chooser(open_file: Opener, suffixes: Sequence[str]) -> Open:
    """The user's own files, and then the gallery."""
    models: list[Entry] = [tr("GALLERY OF MODELS")]
    models += [_model_entry(Card(it), open_file) for it in gallery().values()]
    hint = tr("You can also drop a file on the window.")
    notebooks = [(notebooks_folder(), tr("Notebooks"))]
    return Open(tr("Open"), _ending_in(suffixes), open_file, hint, after=models, places=notebooks)


def table_chooser(open_file: Opener) -> Open:
    hint = tr(
        "You can also drop a file from Tracker, phyphox, CASSY, Vernier or an Arduino on the "
        "window."
    )
    return Open(tr("Open measured data"), _ending_in(SUFFIXES), open_file, hint)


def _ending_in(suffixes: Sequence[str]) -> Wanted:
    return lambda path: path.suffix.lower() in suffixes


def _model_entry(card: Card, open_file: Opener) -> Binding:
    run = partial(open_file, card.path)
    return Binding(card.name, "", card.title, run, about=card.words("help"))
