"""A table of results on screen."""

from dataclasses import replace

from pygame import FRect as Rect

from simlab.core.values.reports import Table, shown_table
from simlab.ui.gui import Gui
from simlab.ui.widgets import Scroll

_ROW = 20
_MOST_ROWS = 200


def height_of(table: Table) -> float:
    return _ROW * (len(table.rows) + 1) + 10


def draw_table(gui: Gui, rect: Rect, table: Table, scroll: Scroll) -> None:
    canvas, lines = gui.canvas, shown_table(replace(table, rows=table.rows[:_MOST_ROWS]))
    widths = [
        max(canvas.width_of(it, 12, True) for it in cells) + 16
        for cells in zip(*lines, strict=True)
    ]
    with scroll.area(gui, rect.inflate(0, -8), 20) as column:
        stretch = min(column.width / sum(widths), 1.6)
        size = 12 if stretch > 0.85 else 10
        for index, line in enumerate(lines):
            row = column.take(_ROW)
            if not row.colliderect(rect):
                continue
            left, colour = row.left, None if index else canvas.theme.muted
            for cell, width in zip(line, widths, strict=True):
                canvas.text(cell, (left, row.centery), colour, size, room=width * stretch - 6)
                left += width * stretch
            rule = canvas.theme.grid if index else canvas.theme.edge
            canvas.fill(Rect(row.left, row.bottom - 1, left - row.left, 1), rule)
