"""The one reader of tables, from a file or from pasted cells.

    Bay 2;;            a title, or a comment after # or %
    x [m];y;action     the headings, with or without units
    ;mm;               a row of units
    2,5;0;grab         the data
    Total;0            a total

Whatever is not data is kept in `left_out`, and what can be read in two ways is refused.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from itertools import zip_longest
from typing import NamedTuple

from simlab.core.values.cells import FAILED, Notation, is_number, notation_of, read_cell
from simlab.core.values.errors import SimlabError, located, quoted
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.notices import warn
from simlab.core.values.numbers import two_readings
from simlab.core.values.units import is_unit, ratio

_SAMPLE = 40  # lines by which the separator is judged
_MOST_NAMED = 4  # lines or columns in a warning
_MOST_CELLS = 20_000_000
_COMMENT = re.compile(r"(#|%|//)+\s*")
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totaux|totale|sum|summe|somme|suma|gesamt|mean|average|moyenne"
    r"|mittelwert) ?:?",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"(.*?)\s*(?:\[(?:in )?(.*)\]|\((?:in )?(.*)\)| / (.+))")


class Width(Enum):
    """What the caller knows of the number of columns, which settles what `0,5` is."""

    ONE, SEVERAL, ANY = range(3)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [it for it in self.cells if it]

    @property
    def is_comment(self) -> bool:
        return bool(_COMMENT.match(self.cells[0])) and not FAILED.fullmatch(self.cells[0])

    @property
    def numbers(self) -> int:
        return sum(map(is_number, self.cells))


@dataclass(frozen=True, eq=False)
class Column:
    number: int  # counted from 1
    heading: str  # as it was written
    name: str  # the heading without its unit
    unit: str
    cells: tuple[str, ...]

    @property
    def label(self) -> str:
        if self.heading:
            return tr("column {heading}", heading=quoted(self.heading))
        return tr("column {number}", number=self.number)


@dataclass(frozen=True)
class Sheet:
    origin: str  # the file or the parameter, for messages
    columns: tuple[Column, ...]
    lines: tuple[int, ...]  # of each row of data
    left_out: tuple[Row, ...]
    notation: Notation

    def numbers(self, column: Column, unit: str, degrees: bool = False) -> list[float]:
        """A column in `unit`, with NaN for blanks. Its own unit is that of cells that name none."""
        if column.unit and ratio(column.unit, unit) is None:
            cause = tr(
                "{column} is in {given}, which cannot be turned into {unit}. Change its unit.",
                column=column.label,
                given=quoted(column.unit),
                unit=unit or "1",
            )
            raise located(cause, self.origin, None)
        name, numbers = column.name or column.label, []
        try:
            for cell in column.cells:
                numbers.append(read_cell(cell, name, self.notation, column.unit, unit, degrees))
        except SimlabError as error:
            raise located(error, self.origin, self.lines[len(numbers)]) from None
        return numbers

    @contextmanager
    def at(self, row: int) -> Iterator[None]:
        """An error within names the line of this row of data."""
        try:
            yield
        except SimlabError as error:
            raise located(error, self.origin, self.lines[row]) from None

    def tell(self, used: Collection[Column], *notes: str) -> None:
        """Warn, in one line, of the columns that were not used and the rows that are not data."""
        columns = [it.label for it in self.columns if it not in used and any(it.cells)]
        rows = [
            tr("line {line} ({text})", line=it.line, text=quoted(" ".join(it.filled), 30))
            for it in self.left_out
        ]
        if parts := columns + _first_few(rows):
            notes = (tr("left out {parts}.", parts=joined(parts, ", ")), *notes)
        if doubtful := self.notation.doubtful(it for column in used for it in column.cells):
            note = tr("The point in {number} is taken as a decimal point.", number=doubtful)
            notes = (*notes, note)
        if any(notes):
            warn(tr("{origin}: {cause}", origin=self.origin, cause=joined(notes)))


def _first_few(lines: list[str]) -> list[str]:
    if (more := len(lines) - _MOST_NAMED) <= 0:
        return lines
    return [*lines[:_MOST_NAMED], tr_count("{count} more line", "{count} more lines", more)]


def words_of(name: str) -> list[str]:
    """`Pos X`, `pos_x` and `posX` have the same words."""
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def read_sheet(
    text: str, origin: str, width: Width = Width.ANY, expected: Collection[str] = ()
) -> Sheet:
    """The table in a text. Of several lines that may be its headings, `expected` names choose."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=\n)', text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text, origin, width)
    rows = _rows(text, separator, origin)
    start = _first_of_data(rows)
    above, below = rows[:start], rows[start:]
    size = max((len(it.filled) for it in below[:_SAMPLE] if not it.is_comment), default=0)
    headings, units = _headings(above, expected, size, separator)
    # Below the headings, a row with a single number is data with a gap, and no title.
    gappy = [it for it in above if headings and it.line > headings.line and it.numbers]
    data = [it for it in gappy + below if _is_data(it, headings, size)]
    if len(data) * max((len(it.cells) for it in data), default=0) > _MOST_CELLS:
        raise located(tr("it has too many cells. Keep the columns that you need."), origin, None)
    used = {it.line for it in (*data, headings, units) if it}
    return Sheet(
        origin,
        _columns(data, headings, units, origin),
        tuple(it.line for it in data),
        tuple(it for it in rows if it.line not in used),
        notation_of((cell for it in data for cell in it.cells), separator),
    )


def _separator(text: str, origin: str, width: Width) -> str:
    """The first of tab, semicolon, comma and space that best sets the numbers apart."""
    lines = [it for it in text.split("\n", 1000)[:1000] if it.strip() and len(it) < 10_000]
    lines = [it for it in lines if not _COMMENT.match(it) or FAILED.match(it)]
    sample = [it for it in lines if re.search(r"\d", it)][-_SAMPLE:]

    def merit(separator: str) -> tuple[int, int]:
        # Spaces serve only where nothing else does. Late lines count most, as titles come first.
        fit = [it for it in sample if separator != " " or not re.search(r"[\t;]|, ", it)]
        rows = [row for it in fit for row in _rows(it, separator, origin)]
        found = sum(place * min(it.numbers, 2) ** 2 for place, it in enumerate(rows, 1))
        cells = [cell for it in rows for cell in it.cells if re.search(r"\d", cell)]
        return found, -sum(not is_number(it) for it in cells)

    separator = max("\t;, ", key=merit)
    if separator != "," or width is Width.SEVERAL:
        return separator
    # Each line may be a single number with a decimal comma.
    start = next((i for i, it in enumerate(lines) if _has_number(it)), 0)
    data = [it.strip() for it in lines[start:] if _has_number(it)]
    if not all(map(is_number, data)) or (start and "," in lines[start - 1]):
        return ","
    if width is Width.ONE or start or not all("," in it for it in data):
        return "\t"
    raise located(two_readings(data[0]), origin, None)


def _has_number(line: str) -> bool:
    return any(is_number(it.strip('" \t')) for it in line.split(","))


def _rows(text: str, separator: str, origin: str) -> list[Row]:
    """The rows that are not empty."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for written in reader:
            cells = [it.strip() for it in written]
            if any(cells):
                rows.append(Row(reader.line_num, _with_units(cells) if separator == " " else cells))
    except csv.Error as error:
        raise located(str(error), origin, reader.line_num) from None
    return rows


def _with_units(words: list[str]) -> list[str]:
    """Where spaces separate cells, `50 cm`, `x [m]`, `1 - 0.3` and `# x` are still one each."""
    cells: list[str] = []
    for word in filter(None, words):
        if cells and (
            cells[-1][-1] in "+-*/^#%"
            or word in ("+", "-", "*", "/", "^")
            or (word[0] in "[(" and cells[-1][-1].isalpha() and not is_number(word))
            or (word[0] > "9" and is_unit(word) and is_number(cells[-1]))
        ):
            cells[-1] += f" {word}"
        else:
            cells.append(word)
    return cells


def _first_of_data(rows: Sequence[Row]) -> int:
    """The first row with two numbers, or else with one; and any spoilt rows just above it."""
    plain = [(i, it) for i, it in enumerate(rows[:1000]) if not it.is_comment]
    start = next((i for least in (2, 1) for i, it in plain if it.numbers >= least), len(rows))
    while 0 < start < len(rows) and _is_spoilt(rows[start - 1]):
        start -= 1
    return start


def _is_spoilt(row: Row) -> bool:
    """`1,?` and `?,1,grab` are data with a fault. `2026` and `Plan,2026` are titles."""
    cells = row.filled
    return row.numbers > 0 and len(cells) > (1 if is_number(cells[0]) else 2)


def _headings(
    above: Sequence[Row], expected: Collection[str], size: int, separator: str
) -> tuple[Row | None, Row | None]:
    """The last row of words above the data, and its row of units. A comment may serve."""

    def bare(row: Row) -> Row:
        first, *rest = row.cells
        return Row(row.line, [_COMMENT.sub("", first, 1) if row.is_comment else first, *rest])

    def known(row: Row) -> int:
        return len({word for it in row.cells for word in words_of(it)}.intersection(expected))

    def fits(row: Row) -> bool:
        if separator == " ":  # too few or too many words do not say which is where
            return len(row.cells) == size or known(row) > 1
        return len(row.filled) >= min(size, 2)

    worded = [it for it in above if bare(it).filled and not bare(it).numbers]
    units = None
    if worded:
        *before, last = worded
        is_headed = bool(before) and fits(before[-1]) and len(before[-1].filled) >= len(last.filled)
        if (is_headed or fits(last)) and _is_units(bare(last), is_headed):
            units, worded = bare(last), before
    fitting = filter(fits, worded)
    best = max(fitting, key=lambda it: (known(it), not it.is_comment, it.line), default=None)
    return best and bare(best), units


def _is_units(row: Row, is_headed: bool) -> bool:
    """Most of its cells are units. With no headings above it, `t` and `h` are names."""
    cells = [it for it in row.filled if it != "-"]
    units = [it for it in cells if it[0] in "[(" or (is_unit(it) and (is_headed or len(it) > 1))]
    return 2 * len(units) > len(cells)


def _is_data(row: Row, headings: Row | None, size: int) -> bool:
    """All but comments, totals, the headings again, and a remark that stands alone."""
    first = row.cells[0]
    is_remark = size > 1 and first and not any(row.cells[1:]) and not is_number(first)
    is_total = any(it[:1].isalpha() and _TOTAL.fullmatch(it) for it in row.cells[:2])
    return not (
        row.is_comment or is_remark or is_total or (headings and row.cells == headings.cells)
    )


def _columns(
    data: Sequence[Row], headings: Row | None, units: Row | None, origin: str
) -> tuple[Column, ...]:
    """From the first column that holds anything to the last. Short rows end in blanks."""
    columns = []
    top = [it.cells if it else [] for it in (headings, units)]
    table = zip_longest(*top, *(it.cells for it in data), fillvalue="")
    for number, (heading, below, *cells) in enumerate(table, 1):
        name, unit = split_heading(heading)
        below = below.strip("[]()-")
        if unit and below and ratio(unit, below) != 1:
            cause = tr(
                "{heading} has {unit} below it. Keep one of the two units.",
                heading=quoted(heading),
                unit=quoted(below),
            )
            raise located(cause, origin, units and units.line)
        columns.append(Column(number, heading, name, unit or below, tuple(cells)))
    held = [i for i, it in enumerate(columns) if it.heading or any(it.cells)]
    return tuple(columns[held[0] : held[-1] + 1]) if held else ()


def split_heading(heading: str) -> tuple[str, str]:
    """The name and unit of `x [mm]`, `x (mm)` or `x / mm`; and of `x in mm`, `x_mm` or `x/mm`."""
    heading = heading[:200]
    if match := _BRACKETED.fullmatch(heading):
        return match[1], (match[2] or match[3] or match[4] or "").strip(" -")
    for gap in re.finditer(r"[ _](?:in|en)[ _]|,? |[_/]", heading, re.IGNORECASE):
        unit = heading[gap.end() :]
        if is_unit(unit) and (len(unit) > 1 or unit in "mMs°%"):  # "Point A" is not in amperes
            return heading[: gap.start()], unit
    return heading, ""
