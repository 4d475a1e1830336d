"""Reads the French window as a proofreader would, for text that is cut, overlaid or not French."""

import re
from dataclasses import dataclass
from functools import cache
from unittest.mock import patch

from pygame import FRect as Rect

from simlab.core.values.languages import speaking
from simlab.core.values.messages import language, translated
from simlab.ui.canvas import BODY, SMALL

_SHIFTS = {"left": 0, "center": 0.5, "right": 1}
_PATH = re.compile(r"(?<!\S)(?:~|…|[A-Z]:)?[/\\][^\s/\\]\S*|\S+\.(?:toml|csv|py)\b")
_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-œ]{4,}+(?![…_])")


def words(*texts):
    """Shorter runs of letters are symbols and units, and a word with an ellipsis is a stump."""
    return {it.lower() for text in texts for it in _WORD.findall(text)}


def french_sentences():
    with speaking("fr"):
        return [it for key, it in language()._catalog.items() if key]


@cache
def french_words():
    said = (re.sub(r"\{\w+|…", " ", it) for it in french_sentences())
    return words(*said, "English Français Simlab MATLAB")


@dataclass
class Line:
    text: str
    ink: Rect
    is_cut: bool


def lines_of(ui):
    """The lines of one frame that show: not those that a menu, a card or a tip is drawn over."""
    canvas, lines = ui.window.canvas, []
    real = {it: getattr(canvas, it) for it in ("text", "upright_text", "shortened", "box", "fill")}
    stumps = {}

    def note(text, ink, is_cut):
        if text.strip() and (seen := ink.clip(canvas.clip)):
            beyond = seen.width < ink.width - 1  # a list may scroll out upward or downward
            lines.append(Line(stumps.get(text, text), seen, is_cut or beyond or text in stumps))

    def text(text, at, colour=None, size=BODY, align="left", bold=False, room=None):
        width = real["text"](text, at, colour, size, align, bold, room)
        ink = Rect(at[0] - _SHIFTS[align] * width, at[1] - 0.4 * size, width, 0.8 * size)
        whole = canvas.width_of(text, size, bold)
        note(translated(text), ink, room is not None and whole > room + 1)
        return width

    def upright_text(text, centre, colour):
        real["upright_text"](text, centre, colour)
        length = canvas.width_of(text, SMALL)
        note(translated(text), Rect(centre[0] - 4, centre[1] - length / 2, 8, length), False)

    def shortened(text, *rest):
        if (stump := real["shortened"](text, *rest)) != translated(text):
            stumps[stump] = translated(text)
        return stump

    def covering(name):
        def draw(rect, *rest, **more):
            real[name](rect, *rest, **more)
            if min((seen := rect.clip(canvas.clip)).size) > SMALL:
                lines[:] = [it for it in lines if not seen.colliderect(it.ink)]

        return draw

    spies = {"text": text, "upright_text": upright_text, "shortened": shortened}
    with patch.multiple(canvas, **spies, box=covering("box"), fill=covering("fill")):
        ui.redraw()
    return lines


def typed_names(ui):
    """Formulas, files and the command line have these, so they are the same in every language."""
    model, system = ui.player.setup.model, ui.system
    return [*system.schema, *system.signals, *model.measures, "stopwatch"]


def faults(ui, names=()):
    lines, known, found = lines_of(ui), french_words() | words(*names), set()
    for line in lines:
        text = _PATH.sub("", line.text)
        # A path is as long as the user made it, and a matrix has its cells below its one line.
        if line.is_cut and text == line.text and not text.startswith("["):
            found.add(f"cut: {text}")
        if re.search(r"\d\.\d", text):
            found.add(f"decimal point: {text}")
        found |= {f"not French: {it}, in {text}" for it in words(text) - known}
    inks = [it.ink for it in lines]
    for index, line in enumerate(lines):
        under = line.ink.inflate(-1, 0).collidelistall(inks[:index])
        found |= {f"overlaid: {lines[it].text} | {line.text}" for it in under}
    return found
