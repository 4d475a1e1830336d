"""Matrices on the clipboard, as code in which every number reads back to the bit."""

from collections.abc import Callable, Mapping

import numpy as np
import pygame

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr


def as_python(matrices: Mapping[str, Array]) -> str:
    lines = (f"{name} = np.array([{_rows(it, '[{}]', ', ')}])" for name, it in matrices.items())
    return "\n".join(["import numpy as np", *lines, ""])


def as_matlab(matrices: Mapping[str, Array]) -> str:
    return "".join(f"{name} = [{_rows(it, '{}', '; ')}];\n" for name, it in matrices.items())


LANGUAGES: dict[str, Callable[[Mapping[str, Array]], str]] = {
    "Python": as_python,
    "MATLAB": as_matlab,
}


def _rows(matrix: Array, row: str, between: str) -> str:
    cells = (np.atleast_2d(matrix) + 0.0).tolist()  # the sum drops the sign of a zero
    return between.join(row.format(", ".join(map(repr, it))) for it in cells)


def copy(text: str) -> None:
    try:
        pygame.scrap.put_text(text)
    except pygame.error:
        raise SimlabError(tr("there is no clipboard here. Export the study's table.")) from None
