"""The text of the field that has the focus."""

from collections.abc import Callable
from contextlib import suppress

import pygame

from simlab.core.values.messages import tr

_MOST_LETTERS = 100_000
# A field is one line, so it shows a pasted table's line ends and tabs as signs.
_AS_SIGNS, _FROM_SIGNS = str.maketrans("\n\t", "↵⇥"), str.maketrans("↵⇥", "\n\t")


def as_pasted(text: str) -> str:
    """A field's text, with the lines and cells that it had on the clipboard."""
    return text.translate(_FROM_SIGNS)


class Editor:
    """It opens with everything selected, so that typing replaces the old value."""

    def __init__(
        self,
        name: str,
        text: str,
        commit: Callable[[str], None],
        enter: Callable[[], None] | None = None,
    ) -> None:
        self.name, self.text, self.commit = name, text, commit
        self.enter = enter  # what Enter does once the text is taken
        self.takes_enter = False  # as a key like any other, for a text of several lines
        self.is_new = False  # opened by a key press that is not over yet
        self.cursor, self.selected = len(text), True
        self.touched = False
        self.error = ""

    def insert(self, typed: str) -> None:
        start, end = (0, len(self.text)) if self.selected else (self.cursor, self.cursor)
        if len(self.text) - (end - start) + len(typed) > _MOST_LETTERS:
            self.error = tr("a field holds {most} characters. Paste less.", most=_MOST_LETTERS)
        else:
            self._replace(start, end, typed)

    def press(self, name: str) -> None:
        if name in ("backspace", "delete") and self.selected:
            self.insert("")
        elif name == "backspace":
            self._replace(max(self.cursor - 1, 0), self.cursor, "")
        elif name == "delete":
            self._replace(self.cursor, self.cursor + 1, "")
        elif name in ("left", "right", "home", "end"):
            if name == "home" or (name == "left" and self.selected):
                self.move_to(0)
            elif name == "end" or self.selected:
                self.move_to(len(self.text))
            else:
                self.move_to(self.cursor + (1 if name == "right" else -1))
        elif name == "ctrl+a":
            self.selected = True
        elif name in ("ctrl+c", "ctrl+x", "ctrl+v"):
            with suppress(pygame.error):  # some systems have no clipboard
                self._use_clipboard(name)

    def _use_clipboard(self, name: str) -> None:
        if name == "ctrl+v":
            lines = pygame.scrap.get_text().rstrip().lstrip("\r\n ").splitlines()
            self.insert("\n".join(lines).translate(_AS_SIGNS))
            return
        pygame.scrap.put_text(as_pasted(self.text))
        if name == "ctrl+x":
            self._replace(0, len(self.text), "")

    def move_to(self, cursor: int) -> None:
        self.cursor, self.selected = min(max(cursor, 0), len(self.text)), False

    def _replace(self, start: int, end: int, new: str) -> None:
        self.text = self.text[:start] + new + self.text[end:]
        self.touched, self.error = True, ""
        self.move_to(start + len(new))
