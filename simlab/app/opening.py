"""The dialogs that open something: the user's files, tables, and models by name."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from platformdirs import user_downloads_path
from pygame import FRect as Rect

from simlab.app.gallery import Card
from simlab.core.values.messages import tr
from simlab.files.places import documents, files_in, gallery, shown_path
from simlab.files.recordings import SUFFIXES
from simlab.ui.canvas import SMALL
from simlab.ui.gui import Gui
from simlab.ui.keys import Binding, shown_key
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
    own = files_in(documents(), suffixes)
    entries: list[Entry] = [
        tr("YOUR FILES, in {folder}", folder=shown_path(documents()))
        if own
        else tr("NO FILES YET: {key} saves one", key=shown_key("ctrl+s")),
        *(
            Binding(f"file {it.name}", "", it.name, partial(open_file, it))
            for it in own[:_MOST_FILES]
        ),
        *_tables(open_file, *{Path.cwd()} - {documents()}),
        tr("GALLERY OF MODELS"),
        *(_model_entry(Card(it), open_file) for it in gallery().values()),
    ]
    return Chooser(tr("Open"), entries, tr("You can also drop a file on the window."))


def table_chooser(open_file: Opener) -> Chooser:
    entries = _tables(open_file, documents(), Path.cwd(), user_downloads_path())
    none = tr("NO TABLES in {folder}", folder=shown_path(documents()))
    hint = tr(
        "You can also drop a file from Tracker, phyphox, CASSY, Vernier or an Arduino on the "
        "window."
    )
    return Chooser(tr("Open measured data"), entries or [none], hint)


def _tables(open_file: Opener, *folders: Path) -> list[Entry]:
    def heading(folder: str) -> str:
        return tr("TABLES in {folder}", folder=folder)

    return files_under_headings(open_file, heading, partial(files_in, suffixes=SUFFIXES), *folders)


def files_under_headings(
    open_file: Opener,
    heading: Callable[[str], str],
    find: Callable[[Path], list[Path]],
    *folders: Path,
) -> list[Entry]:
    entries: list[Entry] = []
    for folder in dict.fromkeys(folders):
        if found := find(folder)[:_MOST_FILES]:
            entries.append(heading(shown_path(folder)))
            entries += [
                Binding(f"file {it.name}", "", it.name, partial(open_file, it)) for it in found
            ]
    return entries


def _model_entry(card: Card, open_file: Opener) -> Binding:
    run = partial(open_file, card.path)
    return Binding(card.name, "", card.title, run, about=card.words("help"))
