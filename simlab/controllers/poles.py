"""Lists of poles: as people type them, and as a hand moves them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.messages import tr
from simlab.core.values.numbers import split_list
from simlab.core.values.parameters import Parameter

AUTO = "auto"
FARTHEST = 1e12  # 1/s

Poles = tuple[complex, ...]

_NUMBER = r"(?:\d+(?:\.\d*|,\d+)?|\.\d+)(?:e[-+]?\d+)?"
_POLE = re.compile(
    rf"(?:([-+]?{_NUMBER})(?=[-+±]|$))?(?:([-+±]?)({_NUMBER})?([ij]))?", re.IGNORECASE
)
_GAP = re.compile(r"[ \[\]()]|,(?!\d)|(?<!\d),", re.IGNORECASE)
_SAME = 1e-3  # rounding scatters a repeated pole about this far
_ROUNDING = 1e-12
_MOST = 1000


@dataclass(eq=False)
class PoleList(Parameter[str]):
    """Its value is text, such as "-1±2i, -3", which is also how a file holds it."""

    def read(self, value: Any, degrees: bool = False) -> str:
        if isinstance(value, list | tuple | np.ndarray):
            value = ", ".join(map(str, np.ravel(np.array(value, object))))
        text = str(value).strip()
        return AUTO if text.lower() in (AUTO, "") else written(parsed(text, self.name)) or AUTO

    def allowed(self) -> str:
        return tr("{auto}, or a list such as -1±2i, -3", auto=AUTO)


def _words(text: str) -> list[str]:
    """One for each pole. They are parted as in any list, so `-1,5 ; -2` has a decimal comma."""
    body = " ".join(text.split()).replace("−", "-").replace("+-", "±")
    body = re.sub(r" ?± ?", "±", re.sub(r" ?([-+]) ", r"\1", body))
    items = [body] if _POLE.fullmatch(body) else split_list(body)
    return [word for it in items for word in _GAP.split(it) if word]


def parsed(text: str, name: str = "poles") -> Poles:
    """A complex pole brings its conjugate, whether or not that is listed too."""
    poles: list[complex] = []
    unlisted: list[complex] = []  # conjugates that were brought along
    if len(words := _words(text)) > _MOST:
        message = tr(
            "{name} may have {most} entries, not {given}.", name=name, most=_MOST, given=len(words)
        )
        raise SimlabError(message, name)
    for word in words:
        if not (match := _POLE.fullmatch(word.replace(",", "."))):
            message = tr(
                "{name}: {word} is not a pole. Write them as -1±2i, -3.",
                word=quoted(word),
                name=name,
            )
            raise SimlabError(message, name)
        real, sign, swing, unit = match.groups()
        pole = complex(float(real or 0), float(swing or 1) if unit else 0)
        pole = pole.conjugate() if sign == "-" else pole
        if not max(abs(pole.real), abs(pole.imag)) <= FARTHEST:
            raise SimlabError(
                tr(
                    "{name} must lie within ±{farthest:g}, but one is {word}.",
                    farthest=FARTHEST,
                    word=quoted(word),
                    name=name,
                ),
                name,
            )
        if sign != "±" and pole in unlisted:
            unlisted.remove(pole)
        elif pole.imag or sign == "±":
            poles += [pole, pole.conjugate()]
            unlisted += [] if sign == "±" else [pole.conjugate()]
        else:
            poles.append(pole)
    return tuple(poles)


def written(poles: Iterable[complex], digits: int = 12) -> str:
    """Each conjugate pair once."""
    return ", ".join(
        f"{it.real + 0.0:.{digits}g}" + (f"±{it.imag:.{digits}g}i" if it.imag else "")
        for it in poles
        if it.imag >= 0
    )


def poles_of(matrix: Array) -> Poles:
    poles = np.linalg.eigvals(matrix).astype(complex)
    poles.imag[np.abs(poles.imag) < 1e-6 * np.abs(poles)] = 0  # a double pole, split by rounding
    return tuple(np.sort(poles).tolist())


def poles_in_s(matrix: Array, period: float) -> Poles:
    """Those of a matrix of rates, or with a period s = ln z / period.

    A pole at z = 0 is a value that the next sample forgets. It has no s, and is left out.
    """
    poles = np.array(poles_of(matrix - np.eye(len(matrix)) if period else matrix))
    poles[np.abs(poles) < _ROUNDING * (1 if period else np.abs(poles).max())] = 0
    if not period:
        return ordered(poles)
    z = poles + 1
    kept = z[np.abs(z) > _ROUNDING]
    return ordered(np.log(kept if len(kept) else np.array([_ROUNDING + 0j])) / period)


def ordered(poles: Iterable[complex]) -> Poles:
    return tuple(np.sort(np.array(list(poles), complex)).tolist())


def rounded(pole: complex, digits: int = 3) -> complex:
    return complex(*(float(f"{it:.{digits}g}") for it in (pole.real, pole.imag)))


def parted(poles: Sequence[complex], lost_modes: Iterable[complex]) -> tuple[Poles, Poles]:
    """The poles that can be moved, and the lost modes that are among the others."""
    movable, stuck = list(poles), []
    for mode in lost_modes:
        nearest = min(movable, key=lambda it: abs(it - mode))
        if abs(nearest - mode) <= _SAME * (1 + abs(mode)):
            movable.remove(nearest)
            stuck.append(mode)
    return tuple(movable), tuple(stuck)


def moved(poles: Sequence[complex], pole: complex, to: complex) -> Poles:
    """`poles` with one of them moved, and still in conjugate pairs.

    A pair meets on the real axis. A real pole leaves the axis together with its nearest real
    neighbour, and stays on it if there is none.
    """
    others = list(poles)
    others.remove(pole)
    partners = [it for it in others if bool(it.imag) == bool(pole.imag)]
    if not (partners and (pole.imag or to.imag)):
        return (*others, complex(to.real))
    others.remove(min(partners, key=lambda it: abs(it - pole.conjugate())))
    return (*others, to, to.conjugate())
