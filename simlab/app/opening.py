"""The dialogs that open something: the user's files, and the gallery of models."""

import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from pygame import FRect as Rect

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import (
    tr,
    worded,
)
from simlab.files.places import documents, gallery, shown_path
from simlab.ui.canvas import SMALL
from simlab.ui.gui import Gui
from simlab.ui.keys import Binding
from simlab.ui.popups import Choices, Entry, Popup
from simlab.ui.widgets import ROW

_MOST_FILES = 300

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


def file_chooser(open_file: Opener, suffixes: Sequence[str]) -> Chooser:
    """The user's own files, newest first, and then the gallery."""
    own: list[Path] = []
    with suppress(OSError, SimlabError):
        found = [it for it in documents().iterdir() if it.suffix.lower() in suffixes]
        own = sorted(filter(Path.is_file, found), key=lambda it: -it.stat().st_mtime)
    entries: list[Entry] = [
        tr("YOUR FILES, in {folder}", folder=shown_path(documents()))
        if own
        else tr("NO FILES YET: Ctrl+S saves one"),
        *(
            Binding(f"file {it.name}", "", it.name, partial(open_file, it))
            for it in own[:_MOST_FILES]
        ),
        tr("GALLERY OF MODELS"),
        *_gallery(open_file),
    ]
    return Chooser(tr("Open"), entries, tr("You can also drop a file on the window."))


def gallery_chooser(open_file: Opener) -> Chooser:
    entries = [replace(it, keys=str(n)) for n, it in enumerate(_gallery(open_file), 1)]
    hint = tr("Each is a short text file. Once it runs, Ctrl+D gives you a copy to edit.")
    return Chooser(tr("Gallery of models"), entries, hint)


def _gallery(open_file: Opener) -> list[Binding]:
    models = {it: tomllib.loads(it.read_text(encoding="utf-8")) for it in gallery().values()}
    return [
        Binding(
            f"model {path.stem}",
            "",
            worded(it["name"]),
            partial(open_file, path),
            about=worded(it["help"]),
        )
        for path, it in models.items()
    ]
