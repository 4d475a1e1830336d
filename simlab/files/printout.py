"""A report set out on A4 paper. Lengths are in inches, and heights are from the top down."""

import textwrap
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

import numpy as np

from simlab.core.values.messages import tr, translated, verbatim
from simlab.core.values.palette import ON_LIGHT
from simlab.core.values.reports import Chart, Report, Table, shown_table

Lines = list[list[str]]  # a table's header, and then its rows

_WIDTH, _HEIGHT, _MARGIN = 210 / 25.4, 297 / 25.4, 20 / 25.4
_ROOM = _WIDTH - 2 * _MARGIN
_LINE, _GAP = 0.16, 0.16
_LEAST_CHARTS = 4.0  # the height below which the inputs leave the first page to them
_LETTERS, _BOLD_LETTERS = 112, 98  # in a line of the notes
_SHEET_ROWS = 20  # in a block of a table that must leave room for charts
_ACROSS, _BLOCK_ROWS = 3, 10  # blocks of a long table side by side, and rows in a block


class _Page:
    def __init__(self, title: str) -> None:
        from matplotlib.figure import Figure

        self.figure, self.top = Figure(figsize=(_WIDTH, _HEIGHT), layout="constrained"), _MARGIN
        self.text(translated(title), 0, self.top + 0.12, fontsize=14, fontweight="bold")
        self.rule(0, _ROOM, self.top + 0.3, 1.0)
        self.top += 0.4

    @property
    def height_left(self) -> float:
        return _HEIGHT - _MARGIN - self.top

    def stamp(self, number: int, count: int) -> None:
        page = translated(tr("page {number} of {count}", number=number, count=count))
        stamp = f"Simlab  ·  {date.today().isoformat()}  ·  {page}"
        self.text(stamp, _ROOM, _MARGIN + 0.14, fontsize=8, ha="right")

    def text(self, text: str, left: float, middle: float, **style: Any) -> None:
        place = (_MARGIN + left) / _WIDTH, 1 - middle / _HEIGHT
        self.figure.text(*place, translated(text), va="center_baseline", **style)

    def rule(self, left: float, right: float, level: float, weight: float) -> None:
        from matplotlib.lines import Line2D

        xs, ys = (_MARGIN + np.array([left, right])) / _WIDTH, [1 - level / _HEIGHT] * 2
        self.figure.add_artist(Line2D(xs, ys, color="0.3", linewidth=weight))

    def paragraph(self, text: str, **style: Any) -> None:
        letters = _BOLD_LETTERS if style.get("fontweight") == "bold" else _LETTERS
        for line in textwrap.wrap(translated(text), letters):
            self.text(verbatim(line), 0, self.top + _LINE / 2, fontsize=8, **style)
            self.top += _LINE

    def tables(self, tables: Sequence[Lines], width: float) -> None:
        """Side by side, each of this width."""
        self.top += _GAP
        for index, lines in enumerate(tables):
            self._table(lines, index * (width + _GAP), width)
        self.top += _LINE * (max(map(len, tables)) + 1)

    def _table(self, lines: Lines, left: float, width: float) -> None:
        names, _, units = zip(*(it.partition(" [") for it in lines[0]), strict=True)
        head = [names, [it.removesuffix("]") for it in units]][: 1 + any(units)]
        rows = [*head, *lines[1:]]
        letters = np.array([max(map(len, it)) + 2 for it in zip(*rows, strict=True)])
        rights, size = left + width * letters.cumsum() / letters.sum(), 130 * width / letters.sum()
        for row, cells in enumerate(rows):
            middle, style = self.top + _LINE * (row + 0.5), {"fontsize": min(size, 8)}
            self.text(cells[0], left, middle, **style)
            for right, cell in zip(rights[1:], cells[1:], strict=True):
                self.text(cell, right, middle, ha="right", **style)
        for row, weight in ((0, 0.7), (len(head), 0.4), (len(rows), 0.7)):
            self.rule(left, left + width, self.top + _LINE * row, weight)

    def charts(
        self, charts: Sequence[Chart], draw: Callable[[Any, Chart, bool], None], lead: float = 1.25
    ) -> None:
        """In what is left of the page: the first above the others, `lead` times as tall."""
        wanted = 4.0 * len(charts) if charts[1:] or not charts[0].equal else _ROOM
        height = min(self.height_left - _GAP, wanted)
        area = (
            _MARGIN / _WIDTH,
            1 - (self.top + _GAP + height) / _HEIGHT,
            _ROOM / _WIDTH,
            height / _HEIGHT,
        )
        self.figure.set_layout_engine("constrained", rect=area)
        rows = [charts[:1], charts[1:]] if charts[1:] else [charts]
        strips = self.figure.add_gridspec(len(rows), height_ratios=[lead, 1][: len(rows)])
        for index, row in enumerate(rows):
            cells = strips[index].subgridspec(1, len(row))
            for place, chart in enumerate(row):
                draw(self.figure.add_subplot(cells[place]), chart, True)


def _blocks(table: Table) -> list[Lines]:
    header, *rows = shown_table(table)
    return [[header, *rows[i : i + _BLOCK_ROWS]] for i in range(0, len(rows), _BLOCK_ROWS)]


def pages(report: Report, draw_chart: Callable[[Any, Chart, bool], None]) -> list[Any]:
    """A figure for each page. The verdict is on the first, and long lists of inputs run on."""
    blocks = [block for table in report.inputs for block in _blocks(table)]
    strips = [blocks[i : i + _ACROSS] for i in range(0, len(blocks), _ACROSS)]
    width = (_ROOM + _GAP) / min(max(len(blocks), 2), _ACROSS) - _GAP
    sheets = [first := _Page(report.title)]
    outcome, *notes = report.notes
    colour = np.array(ON_LIGHT["green" if report.passed else "red"]) / 255
    first.paragraph(outcome, color=colour, fontweight="bold")
    for note in notes:
        first.paragraph(note)
    if report.table:
        first.tables([shown_table(report.table)], _ROOM)
    for strip in strips:
        kept = _LEAST_CHARTS if sheets[-1] is first else 0
        if _GAP + _LINE * (max(map(len, strip)) + 1) + kept > sheets[-1].height_left:
            sheets.append(_Page(report.title))
        sheets[-1].tables(strip, width)
    if report.charts:
        first.charts(report.charts, draw_chart)
    for number, page in enumerate(sheets, 1):
        page.stamp(number, len(sheets))
    return [it.figure for it in sheets]


def one_page(report: Report, draw_chart: Callable[[Any, Chart, bool], None]) -> Any:
    """The notes, the charts, and as much of the table as leaves room for them."""
    page = _Page(textwrap.shorten(translated(report.title), 36, placeholder="…"))
    for index, note in enumerate(report.notes):
        page.paragraph(note, fontweight="normal" if index or len(report.charts) < 2 else "bold")
    if report.table and report.table.rows:
        header, *rows = shown_table(report.table)
        across = max(9 // len(header), 1)
        most = _SHEET_ROWS if report.charts else int(page.height_left / _LINE) - 5
        height = min(max(-(-len(rows) // across), _BLOCK_ROWS), most)
        blocks = [[header, *rows[i : i + height]] for i in range(0, len(rows), height)][:across]
        page.tables(blocks, min((_ROOM + _GAP) / len(blocks) - _GAP, 1.1 * len(header)))
        if len(rows) > height * across:
            page.paragraph(
                tr(
                    "These are the first {shown} of {rows} rows. The CSV has them all.",
                    shown=height * across,
                    rows=len(rows),
                )
            )
    if report.charts:
        page.charts(report.charts, draw_chart, lead=2.4)
    page.stamp(1, 1)
    return page.figure
