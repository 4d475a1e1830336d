"""A list or a matrix from text: typed as in code, or pasted as the cells of a table."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from simlab.core.values.cells import is_number
from simlab.core.values.errors import SimlabError, located, quoted
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import split_list, split_matrix, split_unit, two_readings, unwrapped
from simlab.core.values.sheets import Column, Sheet, Width, read_sheet
from simlab.core.values.units import ratio


def is_table(text: str) -> bool:
    """It has lines or tabs, and neither the brackets nor the closing semicolons of code."""
    body = unwrapped(text)
    *lines, last = body.splitlines() or [""]
    in_brackets = re.fullmatch(r"\[.*\]|\(\s*[\[(].*|\([^()]*\)", body, re.DOTALL)
    ends_rows = lines and all(re.fullmatch(r"[^;]*;\s*", it) for it in lines)
    return bool(lines or "\t" in last) and not in_brackets and not ends_rows


def list_in(text: str, name: str, unit: str, degrees: bool) -> Sequence[str | float]:
    if not is_table(text) or re.search(r",\s*\n", text):  # or a list that goes on below
        items = split_list(text)
        _check_last_unit(items, name, unit)
        return items
    rows = matrix_in(text, name, unit, degrees, Width.ONE)
    if len(rows) > 1 and len(rows[0]) > 1:
        raise located(tr("this is a table. Give one row or one column of it."), name, None)
    return [cell for row in rows for cell in row]


def _check_last_unit(items: list[str], name: str, unit: str) -> None:
    """In `50, 70 cm`, the first may be in metres or in centimetres."""
    *others, last = [split_unit(it.strip(), unit) for it in items] or [("", "")]
    if ratio(last[1] or unit, unit) in (None, 1) or last[1].lower().startswith(("°", "deg")):
        return
    if not any(given for _, given in others) and any(re.search("[1-9]", it) for it, _ in others):
        cause = tr("is {unit} for every entry? Write a unit after each.", unit=quoted(last[1]))
        raise located(cause, name, None)


def matrix_in(
    text: str, name: str, unit: str, degrees: bool, width: Width, names: Sequence[str] = ()
) -> Sequence[Sequence[str | float]]:
    """`names` are those of its columns, by which headings may put them in another order."""
    if not is_table(text):
        rows = unwrapped(text).rstrip("; ").split(";")
        if width is Width.ANY and all(re.fullmatch(r"\s*[-+−]?\d+,\d+\s*", it) for it in rows):
            raise located(two_readings(rows[0].strip()), name, None)
        return split_matrix(text)
    sheet = read_sheet(text, name, width, names)
    if not sheet.lines:
        raise located(tr("these cells hold no numbers. Copy the numbers too."), name, None)
    for title in sheet.left_out:
        if title.cells[0][:1].isdigit():  # such as the factor above a matrix that MATLAB prints
            cause = tr("this is not a row like the others. Mend it, or leave it out.")
            raise located(cause, name, title.line)
    named = [it for wanted in names for it in sheet.columns if it.name.lower() == wanted]
    by_name = bool(names) and len(named) == len(names)
    used = named if by_name else _without_labels(sheet)
    # A plain number has no unit to turn a column's into.
    numbers = [sheet.numbers(it if unit else replace(it, unit=""), unit, degrees) for it in used]
    table = list(zip(*numbers, strict=True))
    for index, row in enumerate(table):
        with sheet.at(index):
            for column, number in zip(used, row, strict=True):
                if math.isnan(number):
                    raise SimlabError(tr("{column} is empty. Give a number.", column=column.label))
    sheet.tell(used, "" if by_name else _unused_headings(used, unit))
    return table


def _without_labels(sheet: Sheet) -> Sequence[Column]:
    """The first column names the rows if it has no numbers, or if it alone has no heading."""
    first, *rest = sheet.columns
    is_corner = rest and not first.heading and all(it.heading for it in rest)
    return rest if is_corner or not any(map(is_number, first.cells)) else sheet.columns


def _unused_headings(columns: Sequence[Column], unit: str) -> str:
    if not unit and (units := [quoted(it.unit) for it in columns if it.unit]):
        return tr("The numbers are taken as they are, without {units}.", units=joined(units, ", "))
    if len(columns) > 1 and any(it.name for it in columns):
        return tr("The columns are taken in their order, whatever their headings.")
    return ""
