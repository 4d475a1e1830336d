"""Rows for the notebook from the cells of a spreadsheet."""

import math
import re
from dataclasses import replace

from simlab.core.values import sheets
from simlab.core.values.cells import is_number
from simlab.core.values.errors import SimlabError
from simlab.core.values.formulas import CONSTANTS
from simlab.core.values.messages import tr
from simlab.studies.notebook.book import Cell, Column, Notebook, Row


def pasted(book: Notebook, text: str, first: str = "") -> Notebook:
    """Headings choose the columns, or make new ones. Without any, they fill from `first` on."""
    sheet = sheets.read_sheet(text, tr("the pasted cells"), expected=book.named)
    if not sheet.lines:
        raise SimlabError(tr("there are no numbers to paste. Copy some cells of a table first."))
    in_order = [it for it in book.columns if not it.formula]
    in_order = in_order[in_order.index(book.named[first]) if first else 0 :]
    by_name = any(it.heading for it in sheet.columns)
    filled: dict[str, list[Cell]] = {}
    used = []
    for index, given in enumerate(sheet.columns):
        column = _meant_by(book, given) if by_name or index >= len(in_order) else in_order[index]
        if column.formula or column.name in filled:
            continue
        if column.name not in book.named:
            known = column.name in book.constants
            book = book.with_column(column.name) if known else book.grown([column])
        filled[column.name] = _cells(sheet, given, column)
        used.append(given)
    rows = [
        Row({name: it for name, it in zip(filled, cells, strict=True) if it != ""})
        for cells in zip(*filled.values(), strict=True)
    ]
    book = book.grown(rows=rows)
    sheet.tell(used)
    return book


def _meant_by(book: Notebook, given: sheets.Column) -> Column:
    name = re.sub(r"\W+", "_", given.name).strip("_")
    for wanted in (given.name, name):
        if wanted in book.named:
            return book.named[wanted]
    if not name.isidentifier() or name in CONSTANTS:
        name = f"column{given.number}"
    if name in book.constants:
        return book.with_column(name).named[name]
    return book.named.get(name, Column(name, unit=given.unit))


def _cells(sheet: sheets.Sheet, given: sheets.Column, column: Column) -> list[Cell]:
    if not any(map(is_number, given.cells)):
        return list(given.cells)
    # Numbers that name no unit are in the one that the column is shown in.
    numbers = sheet.numbers(replace(given, unit=given.unit or column.shown[0]), column.si)
    return ["" if math.isnan(it) else it for it in numbers]
