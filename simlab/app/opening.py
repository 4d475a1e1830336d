"""The dialogs that open something: the user's files, and the gallery of models."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from platformdirs import user_downloads_path
from pygame import FRect as Rect

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, worded
from simlab.files.document import Document
from simlab.files.places import documents, files_in, gallery, shown_path
from simlab.files.recordings import SUFFIXES
from simlab.files.text import read_text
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
        *_gallery(open_file),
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


def gallery_chooser(open_file: Opener) -> Chooser:
    entries = [replace(it, keys=str(n)) for n, it in enumerate(_gallery(open_file), 1)]
    hint = tr(
        "Each is a short text file. Once it runs, {key} gives you a copy to edit.",
        key=shown_key("ctrl+d"),
    )
    return Chooser(tr("Gallery of models"), entries, hint)


def _gallery(open_file: Opener) -> list[Binding]:
    return [_model_entry(path, open_file) for path in gallery().values()]


def _model_entry(path: Path, open_file: Opener) -> Binding:
    """A damaged file is listed by its name, and says what is wrong when it is chosen."""
    data = {}
    with suppress(SimlabError):
        data = Document(read_text(path), path.name).data
    name, about = str(data.get("name", path.stem)), str(data.get("help", ""))
    run = partial(open_file, path)
    return Binding(f"model {path.stem}", "", worded(name), run, about=worded(about))
