"""A table of results on screen."""

from collections.abc import Sequence
from dataclasses import replace

from pygame import FRect as Rect

from simlab.core.values.messages import verbatim
from simlab.core.values.reports import Table, shown_table
from simlab.ui.canvas import Canvas
from simlab.ui.gui import Gui
from simlab.ui.widgets import Scroll

_ROW, _HEADING_LINE, _MARGIN, _GAP = 20, 14, 20, 12
_MOST_ROWS = 200


class TableLayout:
    """Short of width, the headings are wrapped; shorter still, the letters are made smaller."""

    def __init__(self, canvas: Canvas, table: Table, width: float) -> None:
        header, *self._rows = shown_table(replace(table, rows=table.rows[:_MOST_ROWS]))
        room = width - 2 * _MARGIN
        for size, wraps in ((12, False), (12, True), (11, True), (10, True)):
            parts = [
                [verbatim(it) for it in text.split(" ")] if wraps else [text] for text in header
            ]
            needs = [
                max(canvas.width_of(it, size) for it in (*first, *cells)) + _GAP
                for first, *cells in zip(parts, *self._rows, strict=True)
            ]
            if sum(needs) <= room:
                break
        self._size = size
        self._widths = [it * min(room / sum(needs), 1.8) for it in needs]
        self._header = [
            canvas.wrap(text, max(need, given) - _GAP / 2, self._size)
            for text, need, given in zip(header, needs, self._widths, strict=True)
        ]
        self._header_height = _ROW + _HEADING_LINE * (max(1, *map(len, self._header)) - 1)
        self.height = self._header_height + _ROW * len(self._rows) + 10

    def draw(self, gui: Gui, rect: Rect, scroll: Scroll) -> None:
        canvas = gui.canvas
        with scroll.area(gui, rect.inflate(0, -8), _MARGIN) as column:
            self._draw_row(canvas, column.take(self._header_height), self._header, True)
            for cells in self._rows:
                if (row := column.take(_ROW)).colliderect(rect):
                    self._draw_row(canvas, row, [[it] for it in cells], False)

    def _draw_row(
        self, canvas: Canvas, row: Rect, cells: Sequence[Sequence[str]], is_header: bool
    ) -> None:
        theme, left = canvas.theme, row.left
        for lines, width in zip(cells, self._widths, strict=True):
            for index, line in enumerate(reversed(lines)):
                at = (left, row.bottom - _ROW / 2 - index * _HEADING_LINE)
                canvas.text(
                    line, at, theme.muted if is_header else None, self._size, room=width - 4
                )
            left += width
        rule = Rect(row.left, row.bottom - 1, left - row.left, 1)
        canvas.fill(rule, theme.edge if is_header else theme.grid)
