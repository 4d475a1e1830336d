"""A job's waypoints from a CSV file, as spreadsheets save it.

x [m];y [m];action          The separator is a comma, a semicolon or a tab. Title rows, empty
2,5;0;grab                  rows and other columns are passed over. With headings, the columns
4;3,5;release               may be in any order, and in mm or cm.
"""

import csv
import io
import re
from pathlib import Path
from typing import Any, NamedTuple

from simlab.core.values.errors import SimlabError, located, quoted, unknown
from simlab.core.values.messages import tr
from simlab.core.values.numbers import read_number
from simlab.files.places import user_path
from simlab.files.text import read_text
from simlab.models.arm.design import Design
from simlab.models.arm.job import ACTIONS, GRAB, MOVE, RELEASE

Waypoint = tuple[float, ...]

SUFFIXES = (".csv", ".tsv", ".txt")

_WORDS = {
    **ACTIONS,
    **dict.fromkeys(("", "0", "-", "none", "go", "via"), MOVE),
    **dict.fromkeys(("1", "pick"), GRAB),
    **dict.fromkeys(("-1", "drop", "place"), RELEASE),
}
_PER_METRE = {"m": 1, "cm": 100, "mm": 1000}
_HEADING = re.compile(r"([xy])(?:[\s_\[(/]+(?:in\s+)?(\w+)[\])]?)?")
_FAILED_CELL = re.compile(r"#\S{1,20}[!?]|#n/?[a-z]|##+")


class _Layout(NamedTuple):
    x: int = 0
    y: int = 1
    action: int | None = 2
    per_metre: tuple[int, ...] = (1, 1)


def named_or_given(waypoints: Any) -> Any:
    """The waypoints of the file that this names, or else the value as it is."""
    is_file = isinstance(waypoints, str | Path) and str(waypoints).lower().endswith(SUFFIXES)
    return read_waypoints(user_path(str(waypoints))) if is_file else waypoints


def read_waypoints(path: Path) -> tuple[Waypoint, ...]:
    """Rows of x, y and action, checked as the parameter `waypoints` is."""
    text = read_text(path)
    separator = _separator(text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    layout: _Layout | None = None
    waypoints: list[Waypoint] = []
    try:
        for row in reader:
            cells = [it.strip().lower() for it in row]
            if not any(cells):
                continue
            is_comment = cells[0].startswith("#") and not _is_error(cells)
            if not waypoints and (is_comment or _is_title(cells, layout)):
                layout = _layout_of([cells[0].lstrip("# "), *cells[1:]]) or layout
                continue
            if is_comment:
                continue
            layout = layout or _plain_layout(cells)
            waypoints.append(_waypoint(cells, layout, decimal_comma=separator != ","))
            Design.waypoints.entries(waypoints)
    except (SimlabError, csv.Error) as error:
        cause = error if isinstance(error, SimlabError) else str(error)
        raise located(cause, path.name, reader.line_num) from None
    if not waypoints:
        raise SimlabError(
            tr("{name} has no waypoints. Give a row of x, y and action for each.", name=path.name)
        )
    return tuple(waypoints)


def _separator(text: str) -> str:
    """Judged by the rows that hold numbers, since a title may contain anything."""
    rows = [it for it in text.split("\n", 1000)[:1000] if len(re.findall(r"\d+", it[:200])) > 1]
    last = next((it for it in reversed(rows) if not it.lstrip().startswith("#")), "")
    return next((it for it in ";\t" if it in re.sub(r'"[^"]*"', "", last)), ",")


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+−]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?( ?m)?", cell[:50]))


def _is_error(cells: list[str]) -> bool:
    """Whether a spreadsheet left #REF!, #N/A or ### among a row's numbers."""
    return any(map(_FAILED_CELL.fullmatch, cells)) and any(map(_is_number, cells))


def _is_title(cells: list[str], layout: _Layout | None) -> bool:
    """A row with one number may be a title, unless headings or an action show that it is none."""
    is_data = layout or _is_error(cells) or any(it in ACTIONS for it in cells)
    return sum(map(_is_number, cells)) < (1 if is_data else 2)


def _layout_of(cells: list[str]) -> _Layout | None:
    found = {it[1]: (i, it[2]) for i, cell in enumerate(cells) if (it := _HEADING.fullmatch(cell))}
    if len(found) < 2:
        return None
    (x, x_unit), (y, y_unit) = found["x"], found["y"]
    for unit in (x_unit, y_unit):
        if unit and unit not in _PER_METRE:
            raise unknown(tr("no unit {unit}.", unit=quoted(unit)), unit, _PER_METRE)
    named = (i for i, cell in enumerate(cells) if re.search("a[ck]tion|grip|grab|tool", cell))
    after = max(x, y) + 1
    action = next(named, None if any(cells[after : after + 1]) else after)
    return _Layout(x, y, action, (_PER_METRE[x_unit or "m"], _PER_METRE[y_unit or "m"]))


def _plain_layout(cells: list[str]) -> _Layout:
    """Without headings: x, y and action, after any names or empty columns."""
    x = next(i for i, cell in enumerate(cells) if _is_number(cell) or _FAILED_CELL.fullmatch(cell))
    if x + 3 < len(cells) and all(map(_is_number, cells[x : x + 4])):
        raise SimlabError(tr("this row has too many numbers. Head the columns x, y and action."))
    return _Layout(x, x + 1, x + 2)


def _waypoint(cells: list[str], layout: _Layout, decimal_comma: bool) -> Waypoint:
    def cell(column: int | None) -> str:
        return cells[column] if column is not None and column < len(cells) else ""

    point = []
    for name, column, per_metre in zip("xy", layout[:2], layout.per_metre, strict=True):
        if not (text := cell(column)):
            raise SimlabError(tr("{name} is missing. Give both x and y.", name=name))
        if _FAILED_CELL.fullmatch(text):
            raise SimlabError(
                tr(
                    "{name} is the error {text}. Mend it in the spreadsheet.",
                    name=name,
                    text=text.upper(),
                )
            )
        if decimal_comma and "." not in text:
            text = text.replace(",", ".")
        point.append(Design.waypoints.read_one(read_number(text, "m") / per_metre, place=name))
    word = cell(layout.action).replace("−", "-")
    if layout.action is None:  # its heading is not known, but its words are
        word = next((it for it in cells if it in ACTIONS), "")
    if word not in _WORDS:
        raise SimlabError(
            tr("{word} is not an action. Write grab, release or nothing.", word=quoted(word))
        )
    return (*point, _WORDS[word])
