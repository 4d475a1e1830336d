"""A table whose cells can be typed in. Its headings stay put while it scrolls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from pygame import FRect as Rect

from simlab.core.values.messages import tr, translated
from simlab.core.values.reports import heading
from simlab.ui.canvas import SMALL, Canvas
from simlab.ui.gui import Gui
from simlab.ui.widgets import Scroll, button, field

EXACT = 12  # digits of a cell that is being edited

_ROW, _MARGIN = 22, 24
_WIDTHS = (70, 130)


@dataclass(frozen=True)
class GridColumn:
    name: str
    meaning: str
    unit: str
    text: Callable[[int, int], str]  # of a row, to so many digits
    commit: Callable[[int, str], None] | None  # the row after the last is a new one
    uncertainty: str
    commit_uncertainty: Callable[[str], None] | None
    press: Callable[[Rect], None]  # on its heading


class Grid:
    def __init__(self) -> None:
        self._scroll = Scroll("grid")
        self._first = 0  # of the columns on view
        self._count = self._columns = 0

    def draw(
        self,
        gui: Gui,
        rect: Rect,
        columns: Sequence[GridColumn],
        count: int,
        remove: Callable[[int], None],
    ) -> None:
        canvas, muted, room = gui.canvas, gui.canvas.theme.muted, rect.width - 2 * _MARGIN - 6
        most = max(int(room // _WIDTHS[0]), 1)
        if self._columns < len(columns):  # a new column comes into view
            self._first = len(columns)
        self._columns = len(columns)
        self._first = max(min(self._first, len(columns) - most), 0)
        shown = columns[self._first : self._first + most]
        width = min(room / len(shown), _WIDTHS[1])
        lefts = [rect.left + _MARGIN + i * width for i in range(len(shown))]
        end = lefts[-1] + width
        for left, sign, step in ((rect.left, "‹", -1), (end, "›", 1)):
            if 0 <= self._first + step <= len(columns) - most:
                place, run = Rect(left, rect.top, 20, 36), partial(self._turn, step)
                button(gui, place, sign, run, f"columns {step:+}", tr("More columns"))
        canvas.text("±", (rect.left + 14, rect.top + 48), muted, align="right")
        tip = tr("The uncertainty of each value in this column, for its error bars")
        for left, it in zip(lefts, shown, strict=True):
            place = Rect(left, rect.top, width - 2, 36)
            run = partial(it.press, place)
            button(gui, place, "", run, f"heading {it.name}", it.meaning, flat=True)
            at = place.right - 5
            above, below = _heading(canvas, it, width - 4)
            canvas.text(above, (at, place.top + 11), None, 12, "right", True, width - 4)
            canvas.text(below, (at, place.top + 27), muted, SMALL, "right", room=width - 4)
            place, name = Rect(left, place.bottom + 2, width - 2, 20), f"uncertainty {it.name}"
            field(gui, place, name, it.uncertainty, it.commit_uncertainty, tip, size=12)
        canvas.fill(Rect(rect.left, rect.top + 62, end + _MARGIN - rect.left, 1), canvas.theme.edge)
        body = Rect(rect.left, rect.top + 67, rect.width, max(rect.height - 67, 0))
        with self._scroll.area(gui, body) as lines:
            for row in range(count + 1):
                if not (line := lines.take(_ROW - 2, 2)).colliderect(body):
                    continue
                number = str(row + 1) if row < count else "+"
                canvas.text(number, (line.left + 19, line.centery), muted, SMALL, "right")
                for left, it in zip(lefts, shown, strict=True):
                    field(
                        gui,
                        Rect(left, line.top, width - 2, line.height),
                        f"cell {row + 1} {it.name}",
                        it.text(row, 5),
                        partial(it.commit, row) if it.commit else None,
                        exact=partial(it.text, row, EXACT),
                        size=12,
                    )
                if row < count:
                    place, name = Rect(end, line.top, 18, line.height), f"delete row {row + 1}"
                    run = partial(remove, row)
                    button(gui, place, "×", run, name, tr("Delete this row"), flat=True)
        if count > self._count:  # new rows come into view
            self._scroll.move(count * _ROW)
        self._count = count

    def _turn(self, step: int) -> None:
        self._first += step


def _heading(canvas: Canvas, column: GridColumn, room: float) -> tuple[str, str]:
    """Two lines. The meaning is on the second, if it adds to the name and there is room."""
    named = heading(column.name, column.unit)
    widest = max(canvas.width_of(named, 12, True), canvas.width_of(column.meaning, SMALL))
    if widest > room or translated(column.meaning).lower() == column.name.lower():
        return column.name, column.unit
    return named, column.meaning
