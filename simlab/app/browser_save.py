"""The browser as it saves a file: it mends the name, and asks before it replaces."""

# ruff: noqa: PTH112 - Path's own tests raise for a name that is too long or out of reach

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from os.path import isdir, lexists
from pathlib import Path

from pygame import FRect as Rect

from simlab.app.browser import Browser
from simlab.core.platform.atomic import check_writable
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, verbatim
from simlab.files.folders import typed_path
from simlab.files.places import file_name, made, shown_path
from simlab.files.recent import note_recent
from simlab.ui.editor import Editor
from simlab.ui.gui import Gui
from simlab.ui.widgets import button


class SaveAs(Browser):
    """`save` gets a path that ends as `suggested` does, and that the user agrees to replace."""

    def __init__(self, title: str, suggested: Path, save: Callable[[Path], None]) -> None:
        super().__init__(title, lambda it: it.suffix.lower() == suggested.suffix)
        self._save, self._suffix = save, suggested.suffix
        self._asked: tuple[Path, str] | None = None  # about replacing, in a folder and for a name
        self.name = self._suggested = suggested.name
        self.go(suggested.parent)

    def accept(self) -> None:
        if not self.name.strip():
            raise SimlabError(tr("the file has no name. Type one."))
        typed = typed_path(self.name, self.folder)
        if isdir(typed) or self.name.strip().endswith(("/", "\\")):
            self.name = self._suggested
            self.go(typed)
            return
        path = typed.with_name(file_name(typed.name, self._suffix))
        if path.parent != self.folder and not isdir(path.parent):  # shown before it is made
            self.name = path.name
            self.go(path.parent)
        elif lexists(path) and not self._is_asking:
            self._asked = self.folder, self.name
            self._focus()
        else:
            made(path.parent)
            check_writable(path)
            self._save(path)
            self.close()
            note_recent(path, saved=True)

    @property
    def _is_asking(self) -> bool:
        return self._asked == (self.folder, self.name)

    def _pick(self, path: Path) -> None:
        self.name, self._lit = path.name, None
        self._focus()

    def _draw_folder(self, gui: Gui, row: Rect) -> None:
        width = gui.canvas.width_of(label := tr("New folder")) + 24
        super()._draw_folder(gui, Rect(row.topleft, (row.width - width - 6, row.height)))
        place = Rect(row.right - width, row.top, width, row.height)
        button(gui, place, label, partial(self._name_new_folder, gui), "new folder")

    def _name_new_folder(self, gui: Gui) -> None:
        text = shown_path(self.folder / "_")[:-1]
        gui.editor = Editor("folder", text, self._type_folder)
        gui.editor.move_to(len(text))

    def _action(self) -> tuple[str, str]:
        return tr("Replace") if self._is_asking else tr("Save"), "confirm save"

    def _note(self) -> tuple[str, bool]:
        if self._is_asking:
            return tr("That file exists. Replace it, or rename."), True
        with suppress(SimlabError):
            typed = typed_path(self.name, self.folder)
            name = file_name(typed.name, self._suffix)
            if typed.parent == self.folder and name not in (typed.name, typed.name + self._suffix):
                text = tr(
                    "Not every computer takes that name. It becomes {name}.", name=verbatim(name)
                )
                return text, False
        return tr("Type a name, or a whole path."), False

    def _when_empty(self) -> str:
        if isdir(self.folder):
            return tr("There is no file of this kind here.")
        return tr("This folder is new. Saving makes it.")
