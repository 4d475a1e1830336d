"""Equations as a LaTeX document, and as pictures for the window."""

import re
from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from simlab.core.mechanics.description import Equation
from simlab.core.values.messages import tr, translated
from simlab.files.figures import matplotlib_turn

Coverage = NDArray[np.uint8]

_LINE_LENGTH = 72
_MOST_LINES = 12
_ESCAPES = {
    **{it: f"\\{it}" for it in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
}


def _plain(text: str) -> str:
    return translated(text).translate(str.maketrans(_ESCAPES))


def broken(latex: str) -> list[str]:
    """A long formula in lines, broken before the signs that are outside every bracket."""
    terms, start, depth = [], 0, 0
    for match in re.finditer(r"\\left|\\right|(?<!\\)[{}]| [-+=] ", latex):
        token = match[0]
        depth += (token in ("{", r"\left")) - (token in ("}", r"\right"))
        if depth == 0 and token[0] == " ":
            terms.append(latex[start : match.start()])
            start = match.start()
    lines = [""]
    for term in (*terms, latex[start:]):
        if _width(lines[-1]) > _LINE_LENGTH / 5 and _width(lines[-1] + term) > _LINE_LENGTH:
            lines.append("")
        lines[-1] += term
    return lines


def _width(latex: str) -> int:
    """In letters, roughly."""
    letters = re.sub(r"\\(?:left|right|frac|d?dot)|\\(?=sin|cos)", "", latex)
    return len(re.sub(r"[{}_^ ]", "", re.sub(r"\\[a-z]+", "x", letters)))


def latex_document(title: str, equations: Sequence[Equation]) -> str:
    parts = [
        "\\documentclass{article}\n\\usepackage{amsmath}\n\\begin{document}\n",
        f"\\section*{{{_plain(title)}}}\n",
    ]
    for equation in equations:
        if equation.caption:
            parts.append(f"\n\\noindent {_plain(equation.caption)}:\n")
        body = " \\\\\n&\\qquad".join(broken(equation.latex))
        parts.append(f"\\begin{{align*}}\n&{body}\n\\end{{align*}}\n")
    return "".join([*parts, "\\end{document}\n"])


def _stacked(matrix: re.Match[str]) -> str:
    """A matrix as a row of stacks, since matplotlib has no environments."""
    columns = zip(*(row.split("&") for row in matrix[1].split(r"\\")), strict=False)
    stacks = (reduce(r"\genfrac{{}}{{}}{{0}}{{0}}{{{}}}{{{}}}".format, it) for it in columns)
    return r"\left[\," + r"\quad".join(stacks) + r"\,\right]"


def typeset(latex: str, pixels: float) -> list[Coverage]:
    """The ink of each line of a formula, with letters about `pixels` high."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import MathTextParser

    lines = broken(latex)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [r"\ldots"]
    font = FontProperties(size=pixels, math_fontfamily="stix")
    pictures = []
    with matplotlib_turn():
        for line in lines:
            shown = line.replace(r"\frac", r"\dfrac") if len(line) < 3000 else r"\ldots"
            shown = re.sub(r"\\begin{bmatrix}(.*?)\\end{bmatrix}", _stacked, shown)
            try:
                parsed = MathTextParser("agg").parse(f"${shown}$", 72, font)
            except (ValueError, RecursionError):
                excuse = translated(tr("(see the LaTeX export)"))
                parsed = MathTextParser("agg").parse(excuse, 72, font)
            pictures.append(np.array(parsed.image, np.uint8))
    return pictures
