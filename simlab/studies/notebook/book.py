"""The notebook: columns, rows, and what is plotted. A change gives a new one, which undo keeps."""

import math
import random
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.expressions import Name, Node, parse
from simlab.core.values.formulas import (
    CONSTANTS,
    OutOfDomain,
    evaluate,
    names_in,
    parse_formula,
)
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr
from simlab.core.values.numbers import read_number, shown_unit
from simlab.core.values.units import in_base_units
from simlab.studies.notebook.dimensions import si_unit, units_of

MOST_ROWS, MOST_COLUMNS = 1000, 40
NUDGE = 1e-4  # of an uncertainty: the step by which its effect is found

Cell = float | str
Kind = Literal["parameter", "reading", "typed", "formula"]
Numbers = Mapping[str, Array]


@dataclass(frozen=True)
class Column:
    """Its cells and its uncertainty are in SI units, whichever `unit` it is typed and shown in."""

    name: str
    kind: Kind = "typed"
    unit: str = ""
    uncertainty: float = 0.0
    formula: str = ""

    @property
    def si(self) -> str:
        return si_unit(self.unit)

    @property
    def shown(self) -> tuple[str, float]:
        """The unit on screen, and the factor that leads to it."""
        if shown_unit(self.si)[0] != self.si:
            return shown_unit(self.si)
        return self.unit, 1 / in_base_units(self.unit)[0]

    def read(self, text: str) -> float:
        if shown_unit(self.si)[0] != self.si:
            number = read_number(text, self.si, degrees=True)
        else:
            number = read_number(text, self.unit) / self.shown[1]
        if abs(number) > LARGEST:
            raise SimlabError(tr("a value may reach {most:g}. Give a smaller one.", most=LARGEST))
        return number


@dataclass(frozen=True)
class Row:
    cells: Mapping[str, Cell] = field(default_factory=dict)  # a blank one is absent
    serial: int = 0  # counts the recorded rows, and seeds their noise; 0 for a typed one
    typed: tuple[str, ...] = ()  # the cells that were typed over, which get no noise


@dataclass(frozen=True)
class Entry:
    """A value, as it comes from the scene."""

    value: Cell
    unit: str = ""


@dataclass(frozen=True)
class Notebook:
    columns: tuple[Column, ...] = ()
    rows: tuple[Row, ...] = ()
    constants: Mapping[str, Entry] = field(default_factory=dict)  # alike in all recorded rows
    record: tuple[str, ...] | None = None  # the readings that were chosen, if any were
    x: str = ""
    y: str = ""
    fit: str = "none"
    formula: str = ""
    noise: float = 0.0  # the standard deviation of a reading, as a share of it
    seed: int = 1

    @cached_property
    def named(self) -> dict[str, Column]:
        return {it.name: it for it in self.columns}

    @cached_property
    def axes(self) -> tuple[Column, Column] | None:
        """Those that were chosen; or else the first column that varies, and the last."""
        usable = [it for it in self.columns if np.isfinite(self.numbers[it.name]).any()]
        if len(usable) < 2:
            return None
        varied = [it for it in usable if np.nanmax(n := self.numbers[it.name]) > np.nanmin(n)]
        x = self.named.get(self.x) or next(it for it in varied + usable if it.name != self.y)
        return x, self.named.get(self.y) or next(it for it in usable[::-1] if it is not x)

    # The numbers.

    @cached_property
    def units(self) -> dict[str, str]:
        """The SI unit of every name that a column's formula may use, and of every column."""
        units = {name: it.unit for name, it in self.constants.items()}
        for it in self.columns:
            units[it.name] = it.si
            if it.formula:
                tree = parse(it.formula)
                used = {name: units[name] for name in names_in(tree) if name in units}
                units[it.name] = units_of(Name(""), tree, used, [""])[""]
        return units

    @cached_property
    def numbers(self) -> Numbers:
        """Each column with its noise. NaN stands for a blank, a text, or a formula out of range."""
        found, formulas = {}, [parse(it.formula) for it in self.columns if it.formula]
        for name in {name for it in formulas for name in names_in(it)}:
            if name in self.constants:
                cells = (self._filled_in(row, [name]).cells.get(name, "") for row in self.rows)
                found[name] = np.array([_number(it) for it in cells])
        for it in self.columns:
            found[it.name] = self._stored(it)
            if it.kind == "reading" and self.noise:
                draws = [random.Random(f"{self.seed} {r.serial} {it.name}") for r in self.rows]
                found[it.name] += self._noise(it) * [draw.gauss() for draw in draws]
        return self._with_formulas(found)

    @cached_property
    def nudged(self) -> list[Numbers]:
        """`numbers`, once for each uncertain column, with that one moved by `NUDGE` of it."""
        sizes = {it.name: np.hypot(it.uncertainty, self._noise(it)) for it in self.columns}
        return [
            self._with_formulas({**self.numbers, name: self.numbers[name] + NUDGE * size})
            for name, size in sizes.items()
            if size.any()
        ]

    @cached_property
    def errors(self) -> Numbers:
        """One standard deviation of each cell, carried through the formulas."""
        return {
            name: spread(self.numbers[name], (it[name] for it in self.nudged))
            for name in self.named
        }

    def _stored(self, column: Column) -> Array:
        return np.array([_number(row.cells.get(column.name, "")) for row in self.rows])

    def _noise(self, column: Column) -> Array:
        noisy = [bool(it.serial) and column.name not in it.typed for it in self.rows]
        share = self.noise * (column.kind == "reading") * np.array(noisy)
        return share * np.nan_to_num(np.abs(self._stored(column)))

    def _with_formulas(self, numbers: dict[str, Array]) -> Numbers:
        for it in self.columns:
            if it.formula:
                numbers[it.name] = down_rows(parse(it.formula), numbers, len(self.rows))
        return numbers

    def cell(self, row: int, name: str) -> Cell:
        """An empty text if it is blank."""
        if math.isfinite(number := float(self.numbers[name][row])):
            return number
        return self.rows[row].cells.get(name, "")

    def is_held(self, name: str) -> bool:
        """Whether a column is that of a parameter with the same value in all recorded rows."""
        values = {it.cells.get(name) for it in self.rows if it.serial}
        return self.named[name].kind == "parameter" and len(values) == 1 and None not in values

    # Changes.

    def grown(self, columns: Iterable[Column] = (), rows: Iterable[Row] = ()) -> Self:
        """With more columns and rows. Parameters stand first, and formulas last."""
        order = {"parameter": 0, "formula": 2}
        every = sorted((*self.columns, *columns), key=lambda it: order.get(it.kind, 1))
        book = replace(self, columns=tuple(every), rows=(*self.rows, *rows))
        if len(book.rows) > MOST_ROWS or len(every) > MOST_COLUMNS:
            raise SimlabError(
                tr(
                    "a notebook holds {rows} rows and {columns} columns. Delete some first.",
                    rows=MOST_ROWS,
                    columns=MOST_COLUMNS,
                )
            )
        return book

    def recorded(
        self,
        settings: Mapping[str, Entry],
        readings: Mapping[str, Entry],
        changed: Collection[str] = (),
        quiet: Collection[str] = (),
    ) -> Self:
        """With one more row. A setting gets a column once it is `changed`, or differs by row.

        A `quiet` one gets none, as another speaks for it: `length` for `length_1`.
        """
        serial = max((it.serial for it in self.rows), default=0) + 1
        before = self.constants if serial > 1 else settings
        new = [
            Column(name, "parameter", it.unit)
            for name, it in settings.items()
            if name not in self.named and name not in quiet
            if name in changed or before.get(name) != it
        ]
        new += [
            Column(name, "reading", it.unit)
            for name, it in readings.items()
            if name not in self.named and name not in settings
        ]
        added = [it.name for it in new if it.kind == "parameter"]
        rows = [self._filled_in(it, added) for it in self.rows]
        book, entries = replace(self, rows=tuple(rows)).grown(new), {**readings, **settings}
        cells = {}
        for it in book.columns:
            if (entry := entries.get(it.name)) and not it.formula:
                if it.kind == "typed" and it.si not in ("", entry.unit):
                    raise SimlabError(
                        tr("the column {name} has another unit. Delete it first.", name=it.name)
                    )
                if isinstance(entry.value, str) or math.isfinite(entry.value):
                    cells[it.name] = entry.value
        constants = {
            name: it
            for name, it in before.items()
            if name not in book.named and settings.get(name) == it
        }
        constants |= {name: settings[name] for name in quiet if name not in book.named}
        return replace(book, constants=constants).grown(rows=[Row(cells, serial)])

    def _filled_in(self, row: Row, names: Iterable[str]) -> Row:
        """With the values that these settings had when it was recorded."""
        known = {name: it.value for name, it in self.constants.items()} | dict(row.cells)
        found = {it: row.cells.get(whole_of(it), known.get(it)) for it in names if row.serial}
        return replace(
            row, cells={**row.cells, **{k: v for k, v in found.items() if v is not None}}
        )

    def with_cell(self, index: int, name: str, text: str) -> Self:
        """The row after the last is a new one. Words stay text, but a faulty number is refused."""
        book = self.grown(rows=[Row()]) if index >= len(self.rows) else self
        index, text = min(index, len(self.rows)), text.strip()
        row, column = book.rows[index], self.named[name]
        value: Cell = text
        if re.match(r"[-+−(]*[\d.,π]|pi\b|sqrt\(", text):
            value = column.read(text)
        cells = {key: it for key, it in {**row.cells, name: value}.items() if it != ""}
        typed = tuple(sorted({*row.typed, name})) if row.serial else ()
        row = Row(cells, row.serial, typed)
        return replace(book, rows=(*book.rows[:index], row, *book.rows[index + 1 :]))

    def without_row(self, index: int) -> Self:
        return replace(self, rows=self.rows[:index] + self.rows[index + 1 :])

    def with_column(self, text: str) -> Self:
        """From `period^2` or `f = 1/period`; or from `time [s]`, for values that are typed."""
        text = text.strip()
        if typed := re.fullmatch(r"([^\W\d]\w*)\s*(?:\[(.*)\])?", text):
            column = Column(typed[1], unit=(typed[2] or "").strip())
            if column.name in self.constants and not column.unit:
                return self._with_constant(column.name)
        else:
            name, _, formula = (it.strip() for it in text.rpartition("="))
            if name and not name.isidentifier():
                raise SimlabError(
                    tr("{name} cannot name a column. Use one word.", name=quoted(name))
                )
            for it in names_in(parse_formula(formula)):
                if it not in (*self.named, *self.constants, *CONSTANTS):
                    raise unknown(tr("no column {name}.", name=quoted(it)), it, self.named)
            column = Column(name or formula, "formula", formula=formula)
        if column.name in (*self.named, *self.constants, *CONSTANTS):
            raise SimlabError(tr("{name} is taken. Choose another name.", name=quoted(column.name)))
        return replace(self.grown([column]), y=column.name if column.formula else self.y)

    def _with_constant(self, name: str) -> Self:
        constants = dict(self.constants)
        entry = constants.pop(name)
        rows = tuple(self._filled_in(it, [name]) for it in self.rows)
        book = replace(self, rows=rows, constants=constants)
        return book.grown([Column(name, "parameter", entry.unit)])

    def with_uncertainty(self, name: str, text: str) -> Self:
        text = text.strip().removeprefix("±")
        if (size := self.named[name].read(text) if text else 0.0) < 0:
            raise SimlabError(tr("an uncertainty cannot be negative. Leave out the sign."))
        columns = (replace(it, uncertainty=size) if it.name == name else it for it in self.columns)
        return replace(self, columns=tuple(columns))

    def without_column(self, name: str) -> Self:
        """That of a parameter stays away until the parameter changes."""
        book = self.without_columns([name])
        if not self.is_held(name):
            return book
        value = next(it.cells[name] for it in self.rows if it.serial)
        return replace(book, constants={**book.constants, name: Entry(value, self.units[name])})

    def without_columns(self, names: Collection[str]) -> Self:
        """Nor the formulas that need them."""
        gone = set(names)
        for it in self.columns:
            if it.formula and gone.intersection(names_in(parse(it.formula))):
                gone.add(it.name)
        rows = (
            replace(row, cells={name: it for name, it in row.cells.items() if name not in gone})
            for row in self.rows
        )
        return replace(
            self,
            columns=tuple(it for it in self.columns if it.name not in gone),
            rows=tuple(rows),
            constants={name: it for name, it in self.constants.items() if name not in gone},
            x="" if self.x in gone else self.x,
            y="" if self.y in gone else self.y,
            record=self.record and tuple(it for it in self.record if it not in gone),
        )

    def hiding(self, parameters: Collection[str]) -> Self:
        """Without these parameters, nor the rows that were recorded before they were hidden."""
        noted = [*self.constants, *(it.name for it in self.columns if it.kind == "parameter")]
        secret = [it for it in noted if {it, whole_of(it)} & set(parameters)]
        typed = tuple(it for it in self.rows if not it.serial)
        return replace(self, rows=typed).without_columns(secret) if secret else self


def whole_of(name: str) -> str:
    """The parameter that `length_2` or `A_1_2` is an entry of. Empty for any other name."""
    match = re.fullmatch(r"(.+?)(_\d+)+", name)
    return match[1] if match else ""


def _number(cell: Cell) -> float:
    return math.nan if isinstance(cell, str) else float(cell)


def down_rows(tree: Node, numbers: Mapping[str, Array | float], count: int) -> Array:
    """A formula's value in each row, or NaN where it has none."""
    names, known = names_in(tree), {**CONSTANTS, **numbers}
    columns = [np.broadcast_to(known.get(it, math.nan), count).tolist() for it in names]
    found = np.full(count, math.nan)
    for row in range(count):
        try:
            found[row] = evaluate(tree, {n: it[row] for n, it in zip(names, columns, strict=True)})
        except OutOfDomain:
            continue
    return found


@np.errstate(all="ignore")
def spread(values: Array, nudged: Iterable[Array]) -> Array:
    """The standard deviation that independent nudges add up to."""
    total = np.zeros(len(values))
    for it in nudged:
        total = np.hypot(total, np.nan_to_num(it - values) / NUDGE)
    return total
