"""The numbers in an instrument's table, before anything is known of what they mean.

`read_sheet` reads its top, and any later block that is more than plain numbers. numpy reads the
other blocks, which is what makes millions of rows possible.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from simlab.core.engine.cancelling import progress
from simlab.core.values.arrays import Array
from simlab.core.values.cells import is_number
from simlab.core.values.errors import SimlabError, located, quoted
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.numbers import split_unit
from simlab.core.values.sheets import Column, Row, Sheet, Width, read_sheet, split_heading
from simlab.files.text import read_text

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log")
MAX_ROWS = 2_000_000
MAX_BYTES = 400_000_000

_TOP = 300  # lines, among which the data begins
_BLOCK = 100_000  # characters
_EXPECTED = ("time", "zeit", "temps", "angle", "winkel")
_STAMP = re.compile(r"^\d\d:\d\d:\d\d\.\d{3} -> ", re.MULTILINE)  # of Arduino's serial monitor
_LABEL = re.compile(r"([^\W\d][\w()\[\]/°]*) ?[:=] ?(?=[-+.]?\d)")  # as in t:120,angle:4.5


@dataclass(frozen=True, eq=False)
class Channel:
    """A column of numbers in its own unit, with NaN for blanks."""

    number: int  # counted from 1
    heading: str
    name: str
    unit: str
    values: Array
    fault: SimlabError | None = None  # about its first cell that is no number

    @property
    def title(self) -> str:
        return self.name or tr("column {number}", number=self.number)

    @property
    def label(self) -> str:
        if self.heading:
            return tr("column {heading}", heading=quoted(self.heading))
        return self.title


@dataclass(frozen=True, eq=False)
class Recording:
    origin: str
    channels: tuple[Channel, ...]
    lines: Array | None = None  # of each row, if it comes from a file
    notes: tuple[str, ...] = ()

    def error(self, cause: str, row: int | None = None) -> SimlabError:
        if row is not None and self.lines is None:
            cause = tr("entry {number}: {cause}", number=row + 1, cause=cause)
        line = None if row is None or self.lines is None else int(self.lines[row])
        return located(cause, self.origin, line)


def is_table(path: Path) -> bool:
    """By its name, unless it is a setup that an editor has saved as .txt."""
    if path.suffix.lower() == ".txt":
        with suppress(SimlabError, tomllib.TOMLDecodeError):
            return not tomllib.loads(read_text(path, _BLOCK))
    return path.suffix.lower() in SUFFIXES


def recording_of(data: Mapping[str, Any]) -> Recording:
    """From lists or arrays, by their headings."""
    channels: list[Channel] = []
    for number, key in enumerate(data, 1):
        try:
            values = np.array(data[key], float)
        except (TypeError, ValueError):
            values = np.zeros(())
        if values.ndim != 1 or np.isinf(values).any():
            raise SimlabError(tr("{name} must be a list of finite numbers.", name=quoted(key)))
        if channels and len(values) != len(channels[0].values):
            raise SimlabError(
                tr(
                    "{name} and {first} differ in length. Give one value for each time.",
                    name=quoted(key),
                    first=quoted(channels[0].heading),
                )
            )
        channels.append(Channel(number, str(key), *split_heading(str(key)), values))
    origin = tr("the data")
    _check_rows(origin, len(channels[0].values) if channels else 0)
    return Recording(origin, tuple(channels))


def read_recording(path: Path) -> Recording:
    text, origin = read_text(path, MAX_BYTES), path.name
    _check_rows(origin, text.count("\n") - _TOP)
    text, added = _without_labels(text.removeprefix("\ufeff"))
    top = "".join(it[0] for it, _ in zip(re.finditer(".*\n?", text), range(_TOP), strict=False))
    sheet = read_sheet(top, origin, Width.SEVERAL, _EXPECTED)
    reader = _Reader(sheet, top, added)
    if not reader.columns:
        raise located(tr("it has no columns of numbers. Choose a table."), origin, None)
    line = _TOP + 1 - added
    for block in _blocks(text, len(top)):
        reader.read(block, line)
        line += block.count("\n")
    recording = reader.recording()
    _check_rows(origin, len(recording.channels[0].values))
    return recording


def _check_rows(origin: str, rows: int) -> None:
    if rows > MAX_ROWS:
        cause = tr("it has over {most} rows. Keep a part, or every second row.", most=MAX_ROWS)
        raise located(cause, origin, None)


def _without_labels(text: str) -> tuple[str, int]:
    """What an Arduino prints, as a table; and 1 if a line of headings was added to it."""
    if _STAMP.search(text[:5000]):
        text = _STAMP.sub("", text)
    lines = text[:20_000].split("\n")[:_TOP]
    labels = [_LABEL.findall(it) for it in lines]
    usual = labels[len(lines) // 2]
    if len(usual) < 2 or labels.count(usual) < len(lines) / 2:
        return text, 0
    first = labels.index(usual)
    separator = next((it for it in "\t;," if it in lines[first]), " ")
    rest = text.split("\n", first)[-1]
    return "\n" * first + separator.join(usual) + "\n" + _LABEL.sub("", rest), 1


def _blocks(text: str, start: int) -> Iterator[str]:
    while start < len(text):
        progress(start / len(text))
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield text[start:end]
        start = end


class _Reader:
    """Gathers the columns of numbers, block by block."""

    def __init__(self, sheet: Sheet, top: str, added: int) -> None:
        self._sheet, self._top = sheet, top
        self.columns = [
            replace(it, unit=it.unit or split_unit(filled[0])[1] * is_number(filled[0]))
            for it in sheet.columns
            if (filled := [cell for cell in it.cells if cell] or [""] * bool(it.heading))
            and (not filled[0] or 2 * sum(map(is_number, filled[:40])) >= len(filled[:40]))
        ]
        self._parts: list[Array] = []  # each row is a line's number, and then its values
        self._faults: dict[int, SimlabError] = {}
        self._left_out: list[Row] = []
        self._take(sheet, 0, -added)

    def read(self, block: str, line: int) -> None:
        if (rows := self._plain(block)) is not None:
            self._parts.append(np.column_stack([line + np.arange(len(rows)), rows]))
        else:
            sheet = read_sheet(self._top + block, self._sheet.origin, Width.SEVERAL, _EXPECTED)
            self._take(sheet, _TOP, line - _TOP - 1)

    def _plain(self, block: str) -> Array | None:
        """None unless each of its lines is a row of bare numbers and blanks."""
        separator, points, commas = self._sheet.notation
        block = block.rstrip("\n")
        if separator != "," and "," in block:
            if points or not commas or "." in block:
                return None
            block = block.replace(",", ".")
        elif commas and "." in block:
            return None
        lines, wanted = block.split("\n"), [it.number - 1 for it in self.columns]
        cells = np.array(
            [len(it.split()) if separator == " " else it.count(separator) + 1 for it in lines]
        )
        if not cells.all() or cells.max() > max(self._sheet.columns[-1].number + 1, cells.min()):
            return None
        for has_blanks in (False, True):
            if has_blanks:
                if separator == " " or not all(lines):
                    break
                blank = re.compile(f"(?<![^{separator}\n])(?![^{separator}\n])")
                lines = blank.sub("nan", block).split("\n")
            with suppress(ValueError):
                delimiter = separator.strip(" ") or None
                rows = (
                    np.loadtxt(
                        lines, float, None, delimiter, usecols=wanted, ndmin=2, quotechar='"'
                    )
                    if block
                    else np.empty((0, len(wanted)))
                )
                return rows if len(rows) == len(lines) and not np.isinf(rows).any() else None
        return None

    def _take(self, sheet: Sheet, after: int, shift: int) -> None:
        """Its rows below the line `after`, which lie `shift` lines further down in the file."""
        first = int(np.searchsorted(sheet.lines, after, "right"))
        lines = tuple(it + shift for it in sheet.lines[first:])
        cells = {it.number: it.cells[first:] for it in sheet.columns}
        self._left_out += [
            Row(it.line + shift, it.cells) for it in sheet.left_out if it.line > after
        ]
        sheet = replace(sheet, lines=lines)
        columns = (
            replace(it, cells=cells.get(it.number, ("",) * len(lines))) for it in self.columns
        )
        self._parts.append(np.column_stack([lines, *(self._numbers(sheet, it) for it in columns)]))

    def _numbers(self, sheet: Sheet, column: Column) -> list[float]:
        if column.number not in self._faults:
            try:
                return sheet.numbers(column, column.unit)
            except SimlabError as error:
                self._faults[column.number] = error
        return [_roughly(it) for it in column.cells]

    def recording(self) -> Recording:
        lines, *table = np.concatenate(self._parts).T
        channels = tuple(
            Channel(it.number, it.heading, it.name, it.unit, values, self._faults.get(it.number))
            for it, values in zip(self.columns, table, strict=True)
        )
        notes = []
        if among := [it for it in self._left_out if len(lines) and it.line > lines[0]]:
            note = tr_count(
                "Line {line} ({text}) is no row of numbers, and is left out.",
                "{count} lines are no rows of numbers, and are left out: first line {line} "
                "({text}).",
                len(among),
                line=among[0].line,
                text=quoted(" ".join(among[0].filled), 30),
            )
            notes.append(note)
        if doubtful := self._sheet.notation.doubtful(c for it in self.columns for c in it.cells):
            notes.append(tr("The point in {number} is taken as a decimal point.", number=doubtful))
        return Recording(self._sheet.origin, channels, lines, tuple(notes))


def _roughly(cell: str) -> float:
    """A column with a fault is never used, but must still be recognised."""
    try:
        return float(np.nan_to_num(float(cell.replace(",", ".")), nan=np.nan, posinf=0, neginf=0))
    except ValueError:
        return np.nan
