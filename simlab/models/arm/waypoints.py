"""A job's waypoints, as they are typed and as they come in a table.

A row is x, y and an action. If any waypoint has a dwell, every row has that as a fourth number.
`Waypoint(*row)` names the parts of either form.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from simlab.core.values.cells import is_number
from simlab.core.values.errors import SimlabError, located, quoted
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import split_matrix
from simlab.core.values.parameters import Matrix, Number
from simlab.core.values.pasting import is_table
from simlab.core.values.sheets import Column, Sheet, Width, read_sheet, words_of

Rows = tuple[tuple[float, ...], ...]

ACTIONS = {"move": 0.0, "grab": 1.0, "release": -1.0, "pass": 2.0}
MOVE, GRAB, RELEASE, PASS = ACTIONS.values()
ACTION_LABELS = {MOVE: tr("move"), GRAB: tr("grab"), RELEASE: tr("release"), PASS: tr("pass")}
DWELL = Number(0, "s", (0, 3600), help=tr("How long the arm waits at a waypoint")).named("dwell")

# Text is split where numbers begin, so each word goes through that disguised as a number.
_DISGUISES = {name: f"{number:.9f}e+000" for name, number in ACTIONS.items()}
_ACTION_WORD = re.compile(rf"""["']?\b({"|".join(ACTIONS)})\b["']?""")
_DWELL_WORDS = {"dwell", "wait", "pause"}
_ACTION_HEADING = re.compile(r"(?<![a-z])a[ck]tion|grip|grab|tool")
_VERBS = {**ACTIONS, "pick": GRAB, "drop": RELEASE, "place": RELEASE}
_WORDS = {
    **_VERBS,
    **dict.fromkeys(("", "-", "none", "go", "via"), MOVE),
    **{f"{it:g}": it for it in ACTIONS.values()},
}


class Waypoint(NamedTuple):
    x: float
    y: float
    action: float = MOVE
    dwell: float = 0.0  # s, after the action


@dataclass(eq=False)
class Waypoints(Matrix):
    """Rows of x, y, an action and a dwell. The last two may be left out."""

    def read(self, value: Any, degrees: bool = False) -> Rows:
        if isinstance(value, str):
            if is_table(value) and re.search("[a-df-z]", value.lower()):
                return waypoints_in(value, self.name, self)
            value = _typed(value)
        rows = [self.entries(it) for it in self.entries(value)]
        if 1 < len(rows) <= 4 and all(len(it) == 1 for it in rows):  # one waypoint, as a flat list
            rows = [[cell for (cell,) in rows]]
        return _shortest([self._waypoint(row, number) for number, row in enumerate(rows, 1)])

    def cells(self, row: tuple[float, ...]) -> tuple[float | str, ...]:
        x, y, action, dwell = Waypoint(*row)
        return x, y, next(name for name, it in ACTIONS.items() if it == action), dwell

    def _waypoint(self, row: list[Any], number: int) -> Waypoint:
        place = self.called.one(number)
        if not 2 <= len(row) <= 4:
            raise self.error(
                tr(
                    "each row of {name} must have 2 to 4 entries, but {place} has {given}. "
                    "Give x, y, action and dwell.",
                    name=self.name,
                    place=place,
                    given=len(row),
                )
            )
        x, y, action, dwell = row + [MOVE, 0.0][len(row) - 2 :]
        coordinate = Number(0, self.unit, self.limits, help="").named(self.name)  # takes no words
        x, y = (coordinate.read_one(it, place=place) for it in (x, y))
        return Waypoint(x, y, _named_action(action), DWELL.read_one(dwell, place=place))


def _typed(text: str) -> list[list[str]]:
    words = {disguise: name for name, disguise in _DISGUISES.items()}
    rows = split_matrix(_ACTION_WORD.sub(lambda it: _DISGUISES[it[1]], text.lower()))
    return [[words.get(it.strip(), it) for it in row] for row in rows]


def _named_action(value: Any) -> float:
    word = str(value).strip().lower().replace("−", "-").removesuffix(".0")
    for name, number in ACTIONS.items():
        if word in (name, f"{number:g}"):
            return number
    raise SimlabError(
        tr(
            "a waypoint's action is move (0), grab (1), release (-1) or pass (2), not {value}.",
            value=quoted(value),
        )
    )


def _shortest(waypoints: Sequence[Waypoint]) -> Rows:
    width = 4 if any(it.dwell for it in waypoints) else 3
    return tuple(it[:width] for it in waypoints)


def waypoints_in(text: str, origin: str, parameter: Matrix) -> Rows:
    """The rows of a file or of pasted cells, within the limits of `parameter`."""
    sheet = read_sheet(text, origin, Width.SEVERAL, ("x", "y", "z"))
    if not sheet.lines:
        raise SimlabError(
            tr("{name} has no waypoints. Give a row of x, y and action for each.", name=origin)
        )
    with sheet.at(min(parameter.most, len(sheet.lines) - 1)):
        parameter.entries(sheet.lines)
    named = _named_axes(sheet)
    x, y = named or _first_two(sheet)
    action = _action_column(sheet, x, y, by_place=not named)
    xs, ys = sheet.numbers(replace(x, name="x"), "m"), sheet.numbers(replace(y, name="y"), "m")
    dwell = _dwell_column(sheet, x, y, action)
    waits = sheet.numbers(dwell, "s") if dwell else [0.0] * len(xs)
    waypoints = []
    for row, place in enumerate(zip(xs, ys, strict=True)):
        with sheet.at(row):
            across, up = (_coordinate(parameter, *it) for it in zip("xy", place, strict=True))
            wait = 0.0 if math.isnan(waits[row]) else DWELL.read(waits[row])
            waypoints.append(Waypoint(across, up, _action(sheet, action, row), wait))
    sheet.tell({x, y, action or x, dwell or x}, _guess(x, "x"), _guess(y, "y"))
    return _shortest(waypoints)


def _headed(sheet: Sheet, axis: str) -> Column | None:
    """The column headed `x`, or else the only one with that word, as in `Pos X`."""
    found = [it for it in sheet.columns if it.name.lower() == axis]
    found = found or [it for it in sheet.columns if axis in words_of(it.name)]
    if len(found) > 1:
        cause = tr(
            "which is {axis}: {columns}? Head just one of them {axis}.",
            axis=axis,
            columns=joined((it.label for it in found[:4]), ", "),
        )
        raise located(cause, sheet.origin, None)
    return found[0] if found else None


def _named_axes(sheet: Sheet) -> tuple[Column, Column] | None:
    x, y, z = (_headed(sheet, it) for it in "xyz")
    if y and z and any(re.search("[1-9]", it) for it in z.cells):
        cause = tr("which is up, y or z? The arm moves in a plane: delete the other column.")
        raise located(cause, sheet.origin, None)
    up = y or z
    return (x, up) if x and up and x is not up else None


def _first_two(sheet: Sheet) -> tuple[Column, Column]:
    """Without such headings, x and y are the first numbers, after any names."""
    columns = sheet.columns
    counts = [sum(map(is_number, it.cells)) for it in columns]
    first = next((i for i, it in enumerate(counts) if 2 * it >= len(sheet.lines)), len(columns))
    with sheet.at(0):
        if first + 2 > len(columns):
            raise _missing("y")
        if sum(is_number(it.cells[0]) for it in columns[first : first + 4]) == 4:
            raise _too_many_numbers()
    x, y = columns[first : first + 2]
    if _headed(sheet, "x") not in (None, x) or _headed(sheet, "y") not in (None, y):
        raise located(tr("which columns are x and y? Head them so."), sheet.origin, None)
    return x, y


def _action_column(sheet: Sheet, x: Column, y: Column, by_place: bool) -> Column | None:
    """Known by its heading; else by its place after x and y; else by its words."""
    others = [it for it in sheet.columns if it not in (x, y) and not _is_dwell(it)]
    headed = [it for it in others if _ACTION_HEADING.search(it.name.lower())]
    after = [it for it in others if it.number == max(x.number, y.number) + 1]
    placed = [it for it in after if any(it.cells) and (by_place or not it.heading)]
    worded = [it for words in (ACTIONS, _VERBS) for it in others if _has(it.cells, words)]
    return next(iter(headed + placed + worded), None)


def _is_dwell(column: Column) -> bool:
    return not _DWELL_WORDS.isdisjoint(words_of(column.name))


def _dwell_column(sheet: Sheet, x: Column, y: Column, action: Column | None) -> Column | None:
    """Known by its heading; else it is the numbers after the action, if they have none."""
    others = [it for it in sheet.columns if it not in (x, y, action)]
    after = [it for it in others if action and it.number == action.number + 1 and not it.heading]
    numeric = [it for it in after if any(map(is_number, it.cells))]
    return next(iter([*filter(_is_dwell, others), *numeric]), None)


def _has(cells: Sequence[str], words: dict[str, float]) -> bool:
    return any(it.lower() in words for it in cells)


def _coordinate(parameter: Matrix, name: str, value: float) -> float:
    if math.isnan(value):
        raise _missing(name)
    return parameter.read_one(value, place=name)


def _action(sheet: Sheet, column: Column | None, row: int) -> float:
    cell = column.cells[row] if column else ""
    # In 2,5,0,grab a decimal comma, or a row's number, has pushed the action along.
    if is_number(cell) and _has([it.cells[row] for it in sheet.columns if not it.heading], _VERBS):
        raise _too_many_numbers()
    word = re.sub(r"[.,]0+$", "", cell.lower().replace("−", "-").removeprefix("+"))
    if word not in _WORDS:
        raise SimlabError(
            tr("{word} is not an action. Write grab, release, pass or nothing.", word=quoted(cell))
        )
    return _WORDS[word]


def _guess(column: Column, axis: str) -> str:
    """A word on a heading that does not plainly say what the column was taken for."""
    if column.name.lower() in ("", axis) or (column.unit and axis in words_of(column.name)):
        return ""
    return tr(
        "{heading} is taken as {axis}, in {unit}.",
        heading=quoted(column.heading),
        axis=axis,
        unit=column.unit or "m",
    )


def _missing(name: str) -> SimlabError:
    return SimlabError(tr("{name} is missing. Give both x and y.", name=name))


def _too_many_numbers() -> SimlabError:
    return SimlabError(
        tr(
            "this row has too many numbers. Head the columns x, y and action, "
            "and put no decimal commas between commas."
        )
    )
