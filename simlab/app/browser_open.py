"""The browser as it opens a file: recent files first, and a name that filters the list."""

# ruff: noqa: PTH110, PTH112, PTH113 - Path's own tests raise for a name that is too long or out of reach

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from os.path import exists, isdir, isfile, lexists
from pathlib import Path

from simlab.app.browser import Browser, Row, label_of_row
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.files.folders import Item, Wanted, contents, items, typed_path
from simlab.files.places import shown_path
from simlab.files.recent import last_folder, note_recent, recent_files
from simlab.ui.keys import Binding, shown_key

_FIRST_RECENT = 5


class Open(Browser):
    """It opens on the recent files and the folder of the newest, between `before` and `after`."""

    def __init__(
        self,
        title: str,
        wanted: Wanted,
        open_file: Callable[[Path], None],
        hint: str,
        before: Sequence[Row] = (),
        after: Sequence[Row] = (),
        places: Sequence[tuple[Path, str]] = (),
    ) -> None:
        super().__init__(title, wanted)
        self._open_file, self._hint = open_file, hint
        self._places = dict(places) | self._places
        self._filtered: tuple[str, list[Row], list[Row]] = ("", [], [])
        self.folder = self._place = folder = last_folder()

        def first_page() -> list[Row]:
            recent = [it for it in self._recent() if it.path.parent != folder][:_FIRST_RECENT]
            here: list[Item] = []
            with suppress(SimlabError):
                here = contents(folder, wanted)
            in_folder = tr("IN {folder}", folder=shown_path(folder))
            return [*before, *_under(tr("RECENT"), recent), *_under(in_folder, here), *after]

        self._read(first_page)

    def _recent(self) -> list[Item]:
        return [it for it in items(recent_files(), self._wanted) if not it.is_folder]

    def _all_recent(self) -> list[Row]:
        gone = (it for it in recent_files() if not exists(it) and self._wanted(it))
        heading = tr("MOVED, DELETED OR UNPLUGGED")
        return [*self._recent(), *_under(heading, [Item(it, False, 0) for it in gone])]

    def _show_recent(self) -> None:
        self._place, self.name = None, ""
        self._read(self._all_recent)

    def _shortcuts(self) -> list[Binding]:
        recent = Binding("place recent", "", tr("Recent"), self._show_recent, not self._place)
        return [recent, *super()._shortcuts()]

    def go(self, folder: Path) -> None:
        self.name = ""
        super().go(folder)

    @property
    def rows(self) -> list[Row]:
        """Those whose names hold what is typed."""
        if not (part := _plain(self.name.strip())):
            return self._rows
        if self._filtered[0] != part or self._filtered[1] is not self._rows:
            options = (it for it in self._rows if not isinstance(it, str))
            self._filtered = (
                part,
                self._rows,
                [it for it in options if part in _plain(label_of_row(it))],
            )
            self._scroll.offset = 0
        return self._filtered[2]

    @property
    def lit(self) -> int | None:
        """The row that Enter takes: that of the very name, or else the first that matches."""
        if self._lit is not None or not (name := self.name.strip()) or not self.rows:
            return self._lit
        here = (
            i for i, it in enumerate(self.rows) if isinstance(it, Item) and label_of_row(it) == name
        )
        return next(here, 0)

    def accept(self) -> None:
        if not self.name.strip():
            self._focus()
        elif isdir(path := typed_path(self.name, self.folder)):
            self.go(path)
        elif self.lit is not None and not lexists(path):
            self._run(self.rows[self.lit])
        else:
            self._pick(path)

    def _pick(self, path: Path) -> None:
        if not isfile(path):
            raise SimlabError(
                tr("there is no file {path}. Check its name and place.", path=shown_path(path))
            )
        self.close()
        note_recent(path)
        self._open_file(path)

    def _check_folder(self, path: Path) -> None:
        if not isdir(path):
            raise SimlabError(
                tr("there is no folder {folder}. Check its name.", folder=shown_path(path))
            )

    def _action(self) -> tuple[str, str]:
        return tr("Open"), "confirm open"

    def _note(self) -> tuple[str, bool]:
        return self._hint, False

    def _when_empty(self) -> str:
        if self.name.strip():
            return tr(
                "No name here matches. A whole path is opened by {key}.", key=shown_key("enter")
            )
        return tr("There is no file of this kind here.")


def _under(heading: str, rows: Sequence[Row]) -> list[Row]:
    return [heading, *rows] if rows else []


def _plain(text: str) -> str:
    """As names are matched: in any letter case, with or without accents."""
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
