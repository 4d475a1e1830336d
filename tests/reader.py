"""Follows the numbered steps of a page of the manual in the real window, by their very words.

| The page says | The reader |
|---|---|
| press O, press Ctrl+N, then Tab | presses those keys |
| click, choose, open or tick **Name** | clicks where that is written |
| `5` into **Name** | clicks that label, types, and presses Enter |
| `5` beside **Name** | does the same in the field at its right |
| type `5` | types into the field that has the focus |
| wait 5 s | lets that much time pass |
| **Name** reads 2.5 s | checks what stands at the right of that name |
| “some words”, or any other **Name** | checks that the window shows them; “1.2…” may go on |
"""

import re
from pathlib import Path
from unittest.mock import patch

import pygame

DOCS = Path(__file__).parents[1] / "docs"

_KEY = r"(?:(?:Ctrl|Shift)\+)*(?:Backspace|Enter|Esc|Space|Tab|[A-Z0-9])\b"
_NAME = r"\*\*(.+?)\*\*"
_PHRASES = {
    "press": rf"(?:[Pp]ress|then) ({_KEY})",
    "click": rf"(?:[Cc]lick|[Cc]hoose|[Oo]pen|[Tt]ick) {_NAME}",
    "type_into": rf"`([^`]+)` into {_NAME}",
    "type_beside": rf"`([^`]+)` beside {_NAME}",
    "type": r"[Tt]ype `([^`]+)`(?! into| beside)",
    "wait": r"[Ww]ait ([\d.]+) s\b",
    "read": r"\*\*([^*]+)\*\* (?:now |still )?reads (\S.*?)(?=[.,:;](?: |$)| and )",
    "see_words": r"“(.+?)”",
    "see": _NAME,
}
_ANY = re.compile("|".join(f"(?P<{name}>{it})" for name, it in _PHRASES.items()))
_SAME_ROW = 8  # pixels


def steps(page):
    """Each numbered step of a page, on one line."""
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    found = re.findall(r"^\d+\. (.*(?:\n {3,}.*)*)", text, re.MULTILINE)
    return [" ".join(it.split()) for it in found]


class Reader:
    def __init__(self, driver):
        self.ui = driver

    def follow(self, steps):
        for step in steps:
            assert _ANY.search(step), f"nothing to do or see in: {step}"
            for phrase in _ANY.finditer(step):
                words = re.match(_PHRASES[phrase.lastgroup], step[phrase.start() :]).groups()
                try:
                    getattr(self, phrase.lastgroup)(*words)
                except AssertionError as error:
                    error.add_note(f"at “{phrase[0]}” in: {step}")
                    raise

    def press(self, key):
        self.ui.key(key.lower())

    def click(self, name):
        self.ui.click(self._place(name))

    def type(self, text):
        self.ui.post(pygame.TEXTINPUT, text=text)
        self.ui.key("enter")

    def type_into(self, text, name):
        self.click(name)
        self.type(text)

    def type_beside(self, text, name):
        x, y = self._place(name)
        row = (it.rect for it in self.ui.shell.gui.regions if it.rect.top < y < it.rect.bottom)
        self.ui.click(min((it for it in row if it.left > x), key=lambda it: it.left))
        self.type(text)

    def wait(self, seconds):
        self.ui.wait()
        with patch.object(self.ui.shell, "draw"), patch.object(self.ui.window, "present"):
            self.ui.play(float(seconds))  # nobody looks meanwhile
        self.ui.redraw()

    def read(self, name, value):
        self.ui.wait()
        x, y = self._place(name)
        row = [(at, it) for it, at in self._writing() if abs(at[1] - y) < _SAME_ROW and at[0] > x]
        assert row and min(row)[1] == value, row

    def see(self, name):
        self.ui.wait()
        self._place(name)

    def see_words(self, words):
        self.ui.wait()
        shown = " ".join(" ".join(self.ui.texts()).split())
        end = "" if words.endswith("…") else r"(?!\.?\d)"
        assert re.search(rf"(?<![\d.]){re.escape(words.rstrip('…'))}{end}", shown), shown

    def _writing(self):
        return [(text.strip("▾▸ "), at) for text, at, _ in self.ui.writing() if text.strip()]

    def _place(self, name):
        """Where the name was written last, so on top. The panel is scrolled to find it."""
        for notches in (0, 40, *[-5] * 12):
            if notches:
                self.ui.wheel(self.ui.region("panel"), notches)
            writing = self._writing()
            panel = None if self.ui.shell.services.popup else self.ui.drawn("panel")
            for text, (x, y) in reversed(writing):
                cut_off = panel and x > panel.left and not panel.top < y < panel.bottom - _SAME_ROW
                if text == name and not cut_off:
                    return x + 2, y
            if not panel:
                break
        raise AssertionError(f"no {name!r} among {[text for text, _ in writing]}")
