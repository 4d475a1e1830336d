"""The notebook in the window: its table on the left, and its plot and fit on the right."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pygame
from pygame import FRect as Rect

from simlab.app.exports import Exports
from simlab.app.notebook_sweep import Sweep
from simlab.app.recording import Recorder
from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.app.views import View
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import equated, glossed, joined, language, tr, verbatim
from simlab.core.values.numbers import format_number, shown_unit
from simlab.files.notebooks import NOISE, SEED
from simlab.studies.notebook.analysis import Analysis, analyse
from simlab.studies.notebook.book import Notebook
from simlab.studies.notebook.curves import FITS, read_formula
from simlab.studies.notebook.pasting import pasted
from simlab.ui.charts import draw_chart
from simlab.ui.editor import Editor, as_pasted
from simlab.ui.grid import EXACT, Grid, GridColumn
from simlab.ui.gui import Gui
from simlab.ui.jobs import Latest
from simlab.ui.keys import Binding, shown_key
from simlab.ui.popups import Entry, Menu
from simlab.ui.widgets import Column, button, field, split_row

_LINE = 24  # the height of a button or a field


class NotebookView(View):
    name, title = "notebook", tr("Notebook")

    def __init__(self, tab: Tab, services: Services, exports: Exports) -> None:
        self._tab, self._services, self._exports = tab, services, exports
        self._recorder = Recorder(tab, services)
        self._sweep = Sweep(tab.player, self._recorder, services.show)
        super().__init__(self._sweep.work)
        self._analysis: Latest[Analysis] = Latest(self._analyse)
        self._grid, self._shows_sweep = Grid(), False
        self.hint = tr(
            "Press {record} to record a row, here or in the scene. {undo} takes back any change.",
            record=shown_key("i"),
            undo=shown_key("ctrl+z"),
        )

    @property
    def book(self) -> Notebook:
        return self._tab.player.setup.notebook

    @property
    def analysis(self) -> Analysis | None:
        return self._analysis.answer

    # The work.

    @property
    def progress(self) -> float | None:
        sweep = self._sweep.progress
        return self._analysis.progress if sweep is None else sweep

    def update(self) -> None:
        self._sweep.update()
        setup = self._tab.player.setup
        title = verbatim(setup.exercise.title) or tr("Notebook: {scene}", scene=self._tab.title)
        question = self.book, title, setup.exercise.student, language()
        self._analysis.ask(*question, patience=0.01)
        current = self._analysis.answered == question and self.book.rows
        self.report = self.analysis.report if self.analysis and current else None

    def _analyse(self, notebook: Notebook, title: str, student: str, _: object) -> Analysis:
        system = self._tab.player.setup.model.system
        held = [
            equated(system.schema[name].label, self._recorder.spoken(name, it.value, it.unit))
            for name, it in notebook.constants.items()
            if name in system.schema and not system.schema[name].group
            if not isinstance(it.value, str)
        ]
        context = tr("In each recorded row: {values}", values=joined(held, ",  ")) if held else ""
        author = tr("By {student}.", student=student) if student else ""
        return analyse(notebook, title, joined([author, context]), system.schema)

    # Changes.

    def _edit(self, change: Callable[..., Notebook], *arguments: Any) -> None:
        self._tab.player.note(change(self.book, *arguments))

    def _set(self, **changes: Any) -> None:
        self._tab.player.note(replace(self.book, **changes))

    def paste(self) -> None:
        try:
            text = pygame.scrap.get_text()
        except pygame.error:  # some systems have no clipboard
            text = ""
        self._edit(pasted, text)

    def _type_cell(self, name: str, row: int, text: str) -> None:
        if as_pasted(text) != text:
            self._edit(pasted, as_pasted(text), name)
        elif text.strip() or row < len(self.book.rows):
            self._edit(Notebook.with_cell, row, name, text)

    def _type_column(self, text: str) -> None:
        if text.strip():
            self._edit(Notebook.with_column, text)

    def _type_formula(self, text: str) -> None:
        if text.strip():
            read_formula(text)
        self._set(formula=text.strip(), fit="formula" if text.strip() else "none")

    def _choose_fit(self, gui: Gui, kind: str) -> None:
        self._set(fit=kind)
        if kind == "formula":
            gui.editor = Editor("fit formula", self.book.formula, self._type_formula)

    def _export(self, write: Callable[[Tab], None]) -> None:
        if not self.book.rows:
            raise SimlabError(tr("the notebook is empty. Record a row first."))
        write(self._tab)

    # The menus.

    def _menu(self, place: Rect, entries: Sequence[Entry]) -> None:
        self._services.show(Menu(place.bottomleft, lambda: entries))

    def _choose_readings(self, place: Rect) -> None:
        recorder, offered = self._recorder, [it for it in self._recorder.offered() if it[1]]

        def entries() -> list[Entry]:
            found: list[Entry] = [tr("Cursors and the stopwatch count when in use.")]
            chosen = recorder.chosen
            for title, labels in offered:
                found.append(title)
                found += [
                    Binding(f"record {it}", "", label, partial(recorder.choose, it), it in chosen)
                    for it, label in labels.items()
                ]
            return found

        self._services.show(Menu(place.bottomleft, entries, stays=True))

    def _column_menu(self, name: str, place: Rect) -> None:
        delete = partial(self._edit, Notebook.without_column, name)
        entries = [
            Binding("plot up", "", tr("Plot it upward"), partial(self._set, y=name)),
            Binding("plot across", "", tr("Plot it across"), partial(self._set, x=name)),
            Binding("delete column", "", tr("Delete this column"), delete),
            Binding("delete rows", "", tr("Delete all rows"), partial(self._set, rows=())),
        ]
        self._menu(place, entries)

    # The drawing.

    def draw(self, gui: Gui, rect: Rect) -> None:
        width = min(max(0.4 * rect.width, 290), 460, rect.width / 2)
        self._draw_table(gui, Rect(rect.left + 16, rect.top, width, rect.height - 8))
        left = rect.left + width + 34
        self._draw_plot(gui, Rect(left, rect.top, rect.right - left - 12, rect.height - 4))

    def _draw_table(self, gui: Gui, rect: Rect) -> None:
        canvas, notebook, muted = gui.canvas, self.book, gui.canvas.theme.muted
        column = Column(rect.left, rect.top, rect.width)
        choose, paste, sweep = split_row(column.take(_LINE, 8), 1.6, 1, 1)
        run = partial(self._choose_readings, choose)
        button(gui, choose, tr("What to record ▾"), run, "readings", size=12)
        tip = tr("Add the rows that were copied from a table ({key})", key=shown_key("ctrl+v"))
        button(gui, paste, tr("Paste"), self.paste, "paste", tip, size=12)
        run = partial(setattr, self, "_shows_sweep", not self._shows_sweep)
        tip = tr("Fill in a row for each of several values")
        button(gui, sweep, tr("Sweep"), run, "sweep", tip, self._shows_sweep, size=12)
        if self._shows_sweep:
            self._sweep.draw(gui, column)
        label, place = split_row(column.take(_LINE, 6), 1, 2.6)
        canvas.text(tr("New column"), label.midleft, muted, 12, room=label.width)
        tip = tr("A formula such as period^2 or f = 1/period, or a name to type under: time [s]")
        example = tr("such as {example}", example=f"{(*self._recorder.chosen, 'x')[0]}^2")
        _prompting_field(gui, place, "new column", "", self._type_column, tip, example)
        label, noise, other, seed = split_row(column.take(_LINE, 10), 1, 1, 0.6, 1)
        canvas.text(tr("Noise"), label.midleft, muted, 12, room=label.width)
        canvas.text(tr("Seed"), other.midright, muted, 12, "right", room=other.width)
        tip = tr("Scatter on each recorded reading: one standard deviation, as a share of it")
        text = f"{100 * notebook.noise:g} %"
        field(gui, noise, "noise", text, lambda it: self._set(noise=NOISE.read(it) / 100), tip)
        tip = tr("The same seed gives the same scatter")
        field(gui, seed, "seed", str(notebook.seed), lambda it: self._set(seed=SEED.read(it)), tip)
        grid = Rect(rect.left, column.top, rect.width, rect.bottom - column.top)
        if notebook.columns:
            # The grid opens on its last columns, so those that never vary give way.
            names = sorted(notebook.named, key=notebook.is_held, reverse=True)
            columns = [self._grid_column(it) for it in names]
            remove = partial(self._edit, Notebook.without_row)
            self._grid.draw(gui, grid, columns, len(notebook.rows), remove)
        else:
            text = tr(
                "Set a parameter in the scene, let it run, and press {key} to record a row. "
                "Or sweep, paste a table, or add a column to type in.",
                key=shown_key("i"),
            )
            height = canvas.paragraph(text, grid.topleft, grid.width, muted)
            text = tr(
                "For an earlier notebook, press {key} and click Notebooks.", key=shown_key("ctrl+o")
            )
            canvas.paragraph(text, (grid.left, grid.top + height + 10), grid.width, muted)

    def _grid_column(self, name: str) -> GridColumn:
        notebook, column = self.book, self.book.named[name]
        unit, factor = shown_unit(notebook.units[name]) if column.formula else column.shown

        def text(row: int, digits: int) -> str:
            cell = notebook.cell(row, name) if row < len(notebook.rows) else ""
            if isinstance(cell, str):
                return verbatim(cell) if digits == EXACT else self._recorder.spoken(name, cell)
            return format_number(cell * factor, digits)

        return GridColumn(
            name,
            self._recorder.label(name),
            unit,
            text,
            None if column.formula else partial(self._type_cell, name),
            format_number(column.uncertainty * factor) if column.uncertainty else "",
            None if column.formula else partial(self._edit, Notebook.with_uncertainty, name),
            partial(self._column_menu, name),
        )

    def _draw_plot(self, gui: Gui, rect: Rect) -> None:
        canvas, notebook, muted = gui.canvas, self.book, gui.canvas.theme.muted
        column = Column(rect.left, rect.top, rect.width)
        up, between, across, pdf, csv = split_row(column.take(_LINE, 6), 2.2, 1.1, 2.2, 1, 1)
        run = partial(self._export, partial(self._exports.figure, suffix=".pdf"))
        button(gui, pdf, "PDF", run, "notebook pdf", tr("Save it all on one page"), size=12)
        run = partial(self._export, self._exports.table)
        button(gui, csv, "CSV", run, "notebook csv", tr("Save the table"), size=12)
        if not notebook.axes:
            text = tr("A plot appears once two columns hold numbers.")
            canvas.paragraph(text, (rect.left, column.top + 2), rect.width, muted)
            return
        canvas.text(tr("against"), between.center, muted, 12, "center", room=between.width)
        for place, axis, shown in zip((across, up), "xy", notebook.axes, strict=True):
            entries = [
                Binding(f"{axis} {it}", "", glossed(it), partial(self._set, **{axis: it}))
                for it in notebook.named
            ]
            run = partial(self._menu, place, entries)
            button(gui, place, f"{shown.name} ▾", run, f"axis {axis}", size=12)
        is_typed = notebook.fit in ("formula", "none")
        kind, formula = split_row(column.take(_LINE, 8), *((2.2, 5.3) if is_typed else (1, 1)))
        entries = [
            Binding(f"fit {it}", "", label, partial(self._choose_fit, gui, it))
            for it, label in FITS.items()
        ]
        label = joined([tr("Fit") if notebook.fit == "none" else FITS[notebook.fit], "▾"])
        button(gui, kind, label, partial(self._menu, kind, entries), "fit", size=12)
        if is_typed:
            tip = tr("Names that are not columns are fitted, as g is in 4*pi^2*length/g")
            text = notebook.formula if notebook.fit == "formula" else ""
            x = notebook.axes[0].name
            example = tr(
                "a formula, such as {example}", example=f"a*{x if x.isidentifier() else 'x'}"
            )
            _prompting_field(gui, formula, "fit formula", text, self._type_formula, tip, example)
        if self.analysis:
            self._draw_analysis(gui, column, rect.bottom, self.analysis)

    def _draw_analysis(self, gui: Gui, column: Column, bottom: float, analysis: Analysis) -> None:
        canvas, charts = gui.canvas, analysis.report.charts
        for text in analysis.results:
            canvas.text(text, column.take(21).midleft, None, 15, bold=True, room=column.width)
        notes: list[tuple[str, Any]] = [(analysis.failure, "red")]
        for text, colour in (*notes, (joined(analysis.remarks), canvas.theme.muted)):
            if text:
                column.take(
                    canvas.paragraph(text, (column.left, column.top), column.width, colour, 12)
                )
        room = max(bottom - column.top, 60)
        heights = [room] if len(charts) == 1 else [0.62 * room, 0.38 * room]
        for index, (chart, height) in enumerate(zip(charts, heights, strict=False)):
            place = column.take(height).inflate(20, 0)
            draw = partial(draw_chart, canvas, place, chart, large=True)
            gui.still(f"notebook chart {index}", place, chart, draw)


def _prompting_field(
    gui: Gui, rect: Rect, name: str, text: str, commit: Callable[[str], None], tip: str, prompt: str
) -> None:
    """While it is empty, it shows what might be typed."""
    field(gui, rect, name, verbatim(text), commit, tip, align="left")
    if not text and not (gui.editor and gui.editor.name == name):
        at = (rect.left + 6, rect.centery)
        gui.canvas.text(prompt, at, gui.canvas.theme.muted, 12, room=rect.width - 12)
