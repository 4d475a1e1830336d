"""Numbers, lists and matrices as people type them, and as the window shows them."""

import math
import re
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.expressions import Call, Name, Node, parse
from simlab.core.values.formulas import (
    CONSTANTS,
    OutOfDomain,
    call_fault,
    evaluate,
    walk,
)
from simlab.core.values.messages import decimal_mark, telling_digits, tr
from simlab.core.values.units import is_angular, is_unit, ratio, scaled

_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d+),(\d+)(?![\d.,])")
_PLAIN = re.compile(r"[-+]?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3}(?!\d))")  # a space that does not break
_BEFORE_UNIT = re.compile(r"(?:(?<=[\d.)π])|(?<=pi))(?:\s+|(?![\d.(]))")
_UNKNOWN_UNIT = re.compile(r"[-+]?[\d.,]+ *(?!e[-+]?\d|pi|deg)[a-z]+(?:/[a-z]+)?")
_DEGREES = re.compile(r"(?:[°º]|deg(?:rees?)?)", re.IGNORECASE)
# What code puts around a list: A = np.array(...);
_ASSIGNED = re.compile(r"\A[^\W\d][\w.]*\s*=\s*")
_CALLED = re.compile(r"[\w.]*(?:array|matrix)\((\[.*\])(?:,\s*dtype=[\w.]+)?\)", re.DOTALL | re.I)
_SHOWN_IN_DEGREES = {"rad": "°", "rad/s": "°/s", "rad/s²": "°/s²"}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def read_number(value: Any, unit: str = "", degrees: bool = False) -> float:
    """A finite number from a number or from text such as `90deg`, `pi/2`, `1e-3` or `0,5`.

    The text may end in any unit that can be turned into `unit`. With `degrees`, a plain number is
    in degrees, as in the window.
    """
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    try:
        if isinstance(value, str):
            number = _read_text(value, unit, degrees, decimal_mark())
        elif isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
        else:
            raise SimlabError(
                tr("{value} is not a number. Give one such as 1.5 or pi/2.", value=quoted(value))
            )
    except (OverflowError, OutOfDomain):
        number = math.inf
    if not math.isfinite(number):
        shown = value if isinstance(value, str) else number
        raise SimlabError(
            tr("{shown} is not a finite number. Give one such as 1.5.", shown=quoted(shown))
        )
    return number


def split_unit(text: str, own: str = "") -> tuple[str, str]:
    """An expression, and the unit that it ends in: a known one, or `own`."""
    if not _PLAIN.fullmatch(text):
        for gap in _BEFORE_UNIT.finditer(text, max(len(text) - 40, 0)):
            unit = text[gap.end() :]
            if is_unit(unit) or (own and unit.lower() == own.lower()):
                return text[: gap.start()], unit
    return text, ""


@lru_cache(maxsize=256)  # defaults and presets are read again for every system
def _read_text(text: str, unit: str, degrees: bool, mark: str) -> float:
    body = _THOUSANDS.sub("", text.strip())
    if _PLAIN.fullmatch(body):
        return math.radians(float(body)) if degrees else float(body)
    if not body:
        raise SimlabError(tr("the value is empty. Give a number such as 1.5 or pi/2."))
    if re.fullmatch(r"\([\d.,]+\)", body):  # as accounts write a negative number
        raise SimlabError(
            tr(
                "{text} may be negative. Write {number} or -{number}.",
                text=quoted(text),
                number=body[1:-1],
            )
        )
    body, given = split_unit(body, unit)
    if (angle := _DEGREES.match(given)) and is_angular(unit):
        # The parser turns degrees into radians, term by term, as in pi/2 + 10deg.
        body, per = f"{body}°", given[angle.end() :]
        given = f"rad{per}" if per else unit
    factor = ratio(given or unit, unit)
    if factor is None or _UNKNOWN_UNIT.fullmatch(body[:100].lower()):
        raise _wrong_unit(text, shown_unit(unit)[0] if degrees else unit)
    pointed = _DECIMAL_COMMA.sub(r"\1.\2" if mark == "," else _decimal_point, body.lower())
    number = _value_of(parse(pointed), text)
    is_in_radians = given or re.search("°|deg|pi|π|a(sin|cos|tan)", body.lower())
    return math.radians(number) if degrees and not is_in_radians else scaled(number, factor)


def _wrong_unit(text: str, unit: str) -> SimlabError:
    if unit:
        return SimlabError(
            tr(
                "{text} cannot be turned into {unit}. Give the value in {unit}.",
                text=quoted(text),
                unit=unit,
            )
        )
    return SimlabError(
        tr("{text} is not a plain number. Give the value without a unit.", text=quoted(text))
    )


def _decimal_point(match: re.Match[str]) -> str:
    whole, fraction = match.groups()
    if len(fraction) == 3 and len(whole) <= 3 and not whole.startswith("0"):
        raise SimlabError(
            tr(
                '"{match}" can be read in two ways. Write {whole}.{fraction} or {whole}{fraction}.',
                match=match[0],
                whole=whole,
                fraction=fraction,
            )
        )
    return f"{whole}.{fraction}"


def _value_of(tree: Node, text: str) -> float:
    for it in walk(tree):
        is_unknown = isinstance(it, Name) and it.text not in CONSTANTS
        if is_unknown or (isinstance(it, Call) and call_fault(it)):
            raise SimlabError(
                tr(
                    "{text} is not a number. Give one such as 1.5, 90deg or pi/2.",
                    text=quoted(text),
                )
            )
    return evaluate(tree, CONSTANTS)


def unwrapped(text: str) -> str:
    """The list or the matrix in a line of code, such as `A = [0 1; -1 0];` or `array([0, 1])`."""
    body = _ASSIGNED.sub("", _THOUSANDS.sub("", text.strip()))
    code = body.rstrip("; ")
    if called := _CALLED.fullmatch(code):
        return called[1]
    return code if code.endswith("]") else body


def split_list(text: str) -> list[str]:
    """The items of `[1, 0.7]`, `1, 0.7`, `[1 0.7]` or `1; 0,7`. A bare `0,7` is one number."""
    body = unwrapped(text)
    bracketed = body[:1] + body[-1:] in ("[]", "()") and (body[0] == "[" or "," in body)
    if bracketed:
        body = body[1:-1].strip()
    if not body:
        return [] if bracketed else [body]
    if ";" in body:
        return body.rstrip("; ").split(";")
    if re.search(r",\s", body):
        if not bracketed and "." not in body and (pair := re.search(r"\d+,\d+", body)):
            raise two_readings(pair[0])
        return body.rstrip(", ").split(",")
    # Spaces separate items, except before a unit and around an operator.
    words = re.split(r"(?<![-+*/^(\s])\s+(?=[-+−]?(?:[\d.(π]|pi\b))", body)
    if len(words) > 1:
        return words
    return body.split(",") if bracketed or body.count(",") > 1 or "." in body else [body]


def split_matrix(text: str) -> list[list[str]]:
    """The cells of `[0 1; -1 0]`, of nested lists, or of lines pasted from a spreadsheet."""
    body = unwrapped(text)
    if re.fullmatch(r"[\[(]\s*[\[(].*[\])]\s*,?\s*[\])]", body, re.DOTALL):
        rows = re.split(r"[\])]\s*[,;]?\s*[\[(]", body[1:-1].strip().rstrip(", ")[1:-1])
    else:
        if decimal_mark() == "," and re.search(r"\s;", body):  # as shown: [0,5 ; 1,5] is a column
            body = _DECIMAL_COMMA.sub(r"\1.\2", body)
        rows = re.split(r"[;\r\n]+", body.removeprefix("[").removesuffix("]"))
    return [split_list(f"[{row}]") for row in rows if row.strip()]


def two_readings(pair: str) -> SimlabError:
    """The question to ask of `0,5`, where commas may also separate."""
    return SimlabError(
        tr(
            "is {text} one number or two? Write {one} for one, or {two} for two.",
            text=quoted(pair),
            one=quoted(pair.replace(",", "" if "." in pair else ".")),
            two=quoted(pair.replace(",", ", ")),
        )
    )


def told_apart(*numbers: float) -> list[str]:
    """A value and its limits, to six digits or to as many more as show that they differ."""
    return [f"{it + 0.0:.{telling_digits(numbers)}g}" for it in numbers]


def shown_unit(unit: str) -> tuple[str, float]:
    """The unit that the window shows for an SI unit, and the factor that leads to it."""
    return (_SHOWN_IN_DEGREES[unit], 180 / math.pi) if unit in _SHOWN_IN_DEGREES else (unit, 1.0)


@lru_cache(maxsize=1024)  # the same ticks and values, frame after frame
def format_number(value: float, digits: int = 4) -> str:
    """A number to `digits` significant figures, with a true minus sign; a dash if there is none."""
    if math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    whole = 10 ** (digits - 1) <= abs(value) < 1e7
    text = f"{value:.0f}" if whole else f"{value + 0.0:.{digits}g}"
    lead, e, exponent = text.partition("e")
    return f"{lead}{e}{exponent and int(exponent)}".replace("-", "−")


def format_quantity(value: float, unit: str, digits: int = 4) -> str:
    """A value with its unit, as the window shows it: angles in degrees."""
    unit, factor = shown_unit(unit)
    return with_unit(format_number(value * factor, digits), unit)


def with_unit(number: str, unit: str) -> str:
    return f"{number}{'' if unit.startswith('°') else ' '}{unit}".rstrip()


def subscript(index: int) -> str:
    return str(index).translate(_SUBSCRIPTS)
