"""The [notebook] of a setup file."""

from dataclasses import asdict, replace
from typing import Any, get_args

from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.formulas import parse_formula
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr
from simlab.core.values.numbers import read_number
from simlab.core.values.parameters import Choice, Count, Number
from simlab.files.document import Document, inline, pairs, spelt
from simlab.studies.notebook.book import Cell, Column, Entry, Kind, Notebook, Row
from simlab.studies.notebook.curves import FITS

NOISE = Number(0, "%", (0, 100), help="").named("noise")
SEED = Count(1, "", (0, 1e9), help="").named("seed")

_SERIAL = Count(0, "", (0, 1e9), help="").named("serial")
_UNCERTAINTY = Number(0, "", (0, LARGEST), help="").named("uncertainty")
_KIND = Choice("typed", get_args(Kind), help="").named("kind")
_FIT = Choice("none", tuple(FITS), help="").named("fit")
_TEXTS = ("x", "y", "formula")
_KEYS = (*_TEXTS, "fit", "noise", "seed", "record", "columns", "rows", "constants")


def notebook_text(book: Notebook) -> str:
    """Nothing for one that was never used."""
    if book == Notebook():
        return ""
    top = {key: getattr(book, key) for key in ("record", *_TEXTS, "fit")}
    top |= {"noise": book.noise and f"{100 * book.noise:.12g} %", "seed": book.seed}
    lists = {
        "columns": [_filled(asdict(it)) for it in book.columns],
        "rows": [_filled(asdict(it)) for it in book.rows],
        "constants": [_filled({"name": k, **asdict(it)}) for k, it in book.constants.items()],
    }
    parts = ["\n[notebook]\n", pairs({key: it for key, it in top.items() if it not in (None, "")})]
    for key, entries in lists.items():
        if entries:
            parts += [f"{key} = [\n", *(f"    {inline(it)},\n" for it in entries), "]\n"]
    return "".join(parts)


def _filled(table: dict[str, Any]) -> dict[str, Any]:
    return {key: it for key, it in table.items() if it or key == "value"}


def read_notebook(document: Document, table: Any) -> Notebook:
    table, book = document.table(table, _KEYS, "notebook"), Notebook()
    for key in (it for it in _KEYS if it in table):
        with document.at("notebook", key):
            book = _with(book, key, table[key])
    return book


def _with(book: Notebook, key: str, value: Any) -> Notebook:
    entries = value if isinstance(value, list) else [value]
    match key:
        case "columns":
            for column in map(_column, entries):
                if column.name in book.named:
                    raise SimlabError(tr("{name} is given twice. Remove one.", name=column.name))
                book = book.grown([column])
            return book
        case "rows":
            return book.grown(rows=[_row(it, book) for it in entries])
        case "constants":
            tables = [spelt(it, ("name", "value", "unit")) for it in entries]
            value = {
                str(it.get("name")): Entry(_cell(it.get("value", "")), str(it.get("unit", "")))
                for it in tables
            }
        case "record":
            value = tuple(map(str, entries))
        case "noise":
            value = NOISE.read(value) / 100
        case "seed":
            value = SEED.read(value)
        case "fit":
            value = _FIT.read(value)
        case _:
            value = str(value)
    return replace(book, **{key: value})


def _column(entry: Any) -> Column:
    table = spelt(entry, ("name", "kind", "unit", "uncertainty", "formula"))
    name, unit, formula = (str(table.get(it, "")) for it in ("name", "unit", "formula"))
    if not (name or formula):
        raise SimlabError(tr("the column {column} has no name. Give it one.", column=quoted(entry)))
    if formula:
        parse_formula(formula)
        return Column(name or formula, "formula", formula=formula)
    kind: Any = _KIND.read(table.get("kind", "typed"))
    return Column(name, kind, unit, _UNCERTAINTY.read(table.get("uncertainty", 0)))


def _row(entry: Any, book: Notebook) -> Row:
    table = spelt(entry, ("cells", "serial", "typed"))
    cells, typed = spelt(table.get("cells", {}), book.named), table.get("typed", [])
    return Row(
        {name: _cell(it) for name, it in cells.items()},
        _SERIAL.read(table.get("serial", 0)),
        tuple(map(str, typed if isinstance(typed, list) else [typed])),
    )


def _cell(value: Any) -> Cell:
    return value if isinstance(value, str) else read_number(value)
