"""A number in a cell of a table, as spreadsheets and instruments write it."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.expressions import Name, parse
from simlab.core.values.formulas import CONSTANTS, walk
from simlab.core.values.messages import tr
from simlab.core.values.numbers import read_number, split_unit
from simlab.core.values.units import ratio, scaled

FAILED = re.compile(r"#[^\s,;]{1,20}[!?]|#n/?[a-z]\b|###+(?=$|[,;\t])|Err:\d{3}", re.IGNORECASE)

_DIGITS = re.compile(r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([ '’\xa0\u202f.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # with thousands, or with decimals
_NUMERAL = re.compile(r"\d+(?:[.,]\d+|[ '’\xa0\u202f]\d{3}(?!\d))*")
_DATE = re.compile(r"\d{1,4}([-/])\d\d?\1\d{1,4}")
_ACCOUNTED = re.compile(r"\((\d[^()+*/^-]*)\)([^\d()]*)")  # (1.25) is negative


class Notation(NamedTuple):
    """What a table shows of its decimal mark, by numbers that can be read in one way only."""

    separator: str
    has_points: bool
    has_commas: bool

    def plain(self, match: re.Match[str]) -> str:
        """Digits with a decimal point and no thousands."""
        digits = match[0]
        if not _EITHER.fullmatch(digits):
            grouped = _GROUPED.fullmatch(digits)
            return (digits.replace(grouped[1], "") if grouped else digits).replace(",", ".")
        if "," in digits:
            is_decimal = self.has_commas or (self.separator == ";" and not self.has_points)
        else:
            is_decimal = self.has_points or not self.has_commas or self.separator == ","
        if is_decimal:
            return digits.replace(",", ".")
        raise SimlabError(
            tr(
                "{text} can be read in two ways. Write {decimal} or {whole}.",
                text=quoted(digits),
                decimal=digits.rstrip("0").rstrip(".,") if digits[-1] == "0" else f"{digits}0",
                whole=re.sub("[.,]", "", digits),
            )
        )

    def doubtful(self, cells: Iterable[str]) -> str:
        """A cell such as 2.500 among semicolons, where a point often marks thousands."""
        if self.separator != ";" or self.has_points:
            return ""
        return next((it for it in cells if "." in it and _EITHER.fullmatch(it.lstrip("-−"))), "")


def notation_of(cells: Iterable[str], separator: str) -> Notation:
    marks: set[str] = set()
    for cell in cells:
        if ("." in cell and "." not in marks) or ("," in cell and "," not in marks):
            digits = _NUMERAL.search(cell) if is_number(cell) else None
            if digits and not _EITHER.fullmatch(digits[0]):
                last = max(".,", key=digits[0].rfind)
                marks.update(last if digits[0].count(last) == 1 else "")
    return Notation(separator, "." in marks, "," in marks)


def is_number(cell: str) -> bool:
    """Whether it is meant as one, with or without a unit. A spreadsheet's error is."""
    if _DIGITS.fullmatch(cell) or FAILED.fullmatch(cell):
        return True
    if len(cell) > 200 or _DATE.fullmatch(cell) or not re.search(r"\d|pi|π", cell):
        return False
    try:
        parts = walk(parse(_NUMERAL.sub(_stand_in, split_unit(cell)[0])))
    except SimlabError:
        return False
    return all(it.text.lower() in CONSTANTS for it in parts if isinstance(it, Name))


def _stand_in(digits: re.Match[str]) -> str:
    return "1" if _DIGITS.fullmatch(digits[0]) or _GROUPED.fullmatch(digits[0]) else "?"


def read_cell(
    cell: str, name: str, notation: Notation, heading_unit: str, unit: str, degrees: bool
) -> float:
    """Its value in `unit`, or NaN if it is blank. `name` is that of its column."""
    if cell.lower() in ("", "nan"):
        return math.nan
    if FAILED.fullmatch(cell):
        raise SimlabError(
            tr("{name} is the error {text}. Mend it in the spreadsheet.", name=name, text=cell)
        )
    if _DATE.fullmatch(cell):
        raise SimlabError(tr("{text} is a date. Format its cell as a number.", text=quoted(cell)))
    if negative := _ACCOUNTED.fullmatch(cell):
        cell = f"-{negative[1]}{negative[2]}"
    text = _NUMERAL.sub(notation.plain, cell)
    if _DIGITS.fullmatch(text):  # ,5 has a decimal comma too
        text = text.replace(",", ".")
    factor = ratio(heading_unit, unit) if heading_unit else None
    if factor is None or split_unit(text, unit)[1]:
        return read_number(text, unit, degrees)
    return scaled(read_number(text), factor)
