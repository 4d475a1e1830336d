"""Text in DejaVu Sans, which has the Greek letters, subscripts and arrows that physics needs."""

import importlib.util
import re
import threading
from functools import cache, lru_cache
from pathlib import Path

import pygame

from simlab.core.values.palette import Rgb

_MOST_LETTERS = 400  # more than a line can show
_WORD = re.compile(r"[\S\u00a0\u202f]+")  # a no-break space is part of it
_FREETYPE = threading.Lock()  # it serves one thread at a time, and a GIF is drawn in a second


@cache
def _font(pixels: int, bold: bool) -> pygame.font.Font:
    # matplotlib ships the font. Importing it would take longer than the whole start.
    package = Path(str(getattr(importlib.util.find_spec("matplotlib"), "origin", ""))).parent
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return pygame.font.Font(package / "mpl-data" / "fonts" / "ttf" / name, pixels)


def _printable(text: str) -> str:
    text = text[:_MOST_LETTERS]
    return text if text.isprintable() else "".join(it if it.isprintable() else " " for it in text)


@lru_cache(maxsize=4096)
def measure(text: str, pixels: int, bold: bool) -> int:
    with _FREETYPE:
        return _font(pixels, bold).size(_printable(text))[0]


@lru_cache(maxsize=1024)
def render(text: str, pixels: int, bold: bool, colour: Rgb) -> pygame.Surface:
    shown = _printable(text) if measure(text, pixels, bold) else " "
    with _FREETYPE:
        return _font(pixels, bold).render(shown, True, colour)


@lru_cache(maxsize=1024)
def shortened(text: str, pixels: int, bold: bool, room: int) -> str:
    """As much of the text as fits, with an ellipsis if that is not all."""
    if measure(text, pixels, bold) <= room:
        return text
    fits, fails = 0, min(len(text), _MOST_LETTERS)
    while fails - fits > 1:
        middle = (fits + fails) // 2
        if measure(text[:middle] + "…", pixels, bold) <= room:
            fits = middle
        else:
            fails = middle
    return text[:fits].rstrip() + "…"


@lru_cache(maxsize=256)
def wrapped(text: str, pixels: int, room: int) -> tuple[str, ...]:
    """The text in lines. A word that is longer than a line, such as a path, is cut."""
    lines = [""]
    for word in _WORD.findall(text[:2000]):
        if measure(longer := f"{lines[-1]} {word}".lstrip(), pixels, False) <= room:
            lines[-1] = longer
            continue
        while word:
            head = shortened(word, pixels, False, room)
            head = word if head == word else head[:-1] or word[0]
            lines.append(head)
            word = word[len(head) :]
    return tuple(it for it in lines if it)
