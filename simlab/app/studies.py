"""A study in the window: its report as it improves, its options, and clicks on its charts."""

import math
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pygame import FRect as Rect

from simlab.app.services import Services
from simlab.app.views import View
from simlab.controllers.function import for_study
from simlab.controllers.function_file import ControllerFile
from simlab.core.engine.external import asking, controlled_by
from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, sentence, tr
from simlab.core.values.numbers import format_number, with_unit
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Values
from simlab.core.values.reports import Chart, Limits, Report
from simlab.files.places import stamp
from simlab.scenes.scene import Scene
from simlab.studies.study import Study
from simlab.ui.canvas import Point
from simlab.ui.charts import Frame, draw_chart, draw_reading, prepare_chart
from simlab.ui.form import Form, Subject
from simlab.ui.gui import LEFT, Gesture, Gui, Region
from simlab.ui.jobs import Latest
from simlab.ui.tables import TableLayout
from simlab.ui.widgets import Scroll

Zooms = dict[int, tuple[Limits, Limits]]  # the part on view, by the number of the chart

_VERDICTS: dict[bool | None, Hue] = {True: "green", False: "red"}  # for the first note
_CLICK = 4  # a press that moves less than this is a click


def reports_of(
    study: Study[Any], system: System, file: Path | None, saved: object = None
) -> Generator[Report, None, None]:
    """A controller in Python gets a process of its own, so that the run's keeps its state."""
    controller = ControllerFile(file) if file and asking(system) else None
    try:
        with controlled_by(for_study(study.name, controller)):
            for report in study.reports(system):
                for chart in report.charts:
                    prepare_chart(chart)
                yield report
    finally:
        if controller:
            controller.close()


class StudyView(View):
    def __init__(self, study: Study[Any], scene: Scene, services: Services) -> None:
        super().__init__(Latest(self._run))
        self.study, self._scene = study, scene
        self.name, self.title = study.name, study.title
        self.hint = study.hint or tr("The wheel zooms a chart, and a drag moves it.")
        self.error = ""
        self._form, self._scrolls = Form(services.show), (Scroll("notes"), Scroll("table"))
        self.zooms: Zooms = {}

    # The work.

    @property
    def question(self) -> tuple[Study[Any], System, Path | None, object]:
        """All that its reports depend on."""
        controller = self._scene.player.controller
        file = controller.path if controller else None
        return self.study, self._scene.system, file, stamp(file)

    def update(self) -> None:
        self._ask(self._show_each)

    def _ask(self, take: Callable[[Iterable[Report]], None]) -> None:
        try:
            self.work.ask(take, *self.question)
        except SimlabError as error:
            self.report, self.error = None, error.message

    def _run(self, take: Callable[[Iterable[Report]], None], *question: Any) -> None:
        self.error = ""
        with closing(reports_of(*question)) as reports:
            take(reports)

    def _show_each(self, reports: Iterable[Report]) -> None:
        for report in reports:
            self.report = report

    def restart(self) -> None:
        self.zooms.clear()
        super().restart()

    def set_options(self, values: Values, sliding: bool = False) -> None:
        self.study = self.study.replace(values)
        self.zooms.clear()

    # The hand.

    def _press(self, index: int, frame: Frame, point: Point, button: int) -> Gesture:
        dragged = False

        def move(to: Point) -> None:
            nonlocal dragged
            dragged = dragged or math.dist(to, point) > _CLICK
            if dragged:
                self._look_at(index, frame, frame.rect.move(point[0] - to[0], point[1] - to[1]))

        def end() -> None:
            if button == LEFT and not dragged:
                self._pick(index, *frame.values(point))

        return Gesture(move, end)

    def _pick(self, index: int, x: float, y: float) -> None:
        pick, player = self.study.pick(self._scene.system, index, x, y), self._scene.player
        if pick and pick.options:
            self.study = self.study.replace(pick.options)
        if pick and pick.parameters:
            player.set(pick.parameters)
            player.playing = True
            self.close()

    def _zoom(self, index: int, frame: Frame, point: Point, notches: float) -> None:
        factor, rect = math.pow(0.8, min(max(notches, -5), 5)), frame.rect
        corner = [at + (edge - at) * factor for at, edge in zip(point, rect.topleft, strict=True)]
        self._look_at(index, frame, Rect(corner, (rect.width * factor, rect.height * factor)))

    def _look_at(self, index: int, frame: Frame, part: Rect) -> None:
        (left, bottom), (right, top) = frame.values(part.bottomleft), frame.values(part.topright)
        limits = (left, right), (bottom, top)
        if all(1e-11 * max(abs(low), abs(high), 1e-90) < high - low < 1e90 for low, high in limits):
            if options := self.study.zoom(index, *limits):
                self.study = self.study.replace(options)
            self.zooms[index] = limits

    # The drawing.

    @property
    def charts(self) -> tuple[Chart, ...]:
        """As they are zoomed."""
        return zoomed(self.report, self.zooms) if self.report else ()

    @property
    def options(self) -> tuple[Form, Subject] | None:
        return (self._form, Subject(self.study, self.set_options)) if self.study.schema else None

    def draw(self, gui: Gui, rect: Rect) -> None:
        canvas, report = gui.canvas, self.report
        if report is None:
            text, colour = (
                sentence(self.error) or tr("Working…"),
                None if self.error else canvas.theme.muted,
            )
            canvas.paragraph(text, (rect.left + 20, rect.top + 12), rect.width - 40, colour)
            return
        share = (0.3 if report.charts else 0.6) * rect.height
        lines = sum(len(canvas.wrap(it, rect.width - 40)) for it in report.notes)
        notes = Rect(rect.topleft, (rect.width, min(18 * lines + 3 * len(report.notes), share)))
        with self._scrolls[0].area(gui, notes, 20) as column:
            for index, note in enumerate(report.notes):
                at, hue = (column.left, column.top), None if index else _VERDICTS.get(report.passed)
                column.take(canvas.paragraph(note, at, column.width, hue), 3)
        rest = Rect(rect.left, notes.bottom + 4, rect.width, rect.height - notes.height - 4)
        if report.table:
            most = 0.33 * rect.height if report.charts else rest.height
            table = TableLayout(canvas, report.table, rect.width)
            height = min(table.height, most)
            rest.height -= height
            top = rest.bottom if report.charts else rest.top
            table.draw(gui, Rect(rect.left, top, rect.width, height), self._scrolls[1])
        for index, cell in enumerate(
            chart_cells(rest.inflate(-12, 0).move(2, 0), len(report.charts))
        ):
            self._draw_chart(gui, cell, index, report.charts[index])

    def _draw_chart(self, gui: Gui, rect: Rect, index: int, chart: Chart) -> None:
        name, zoom = f"chart {index + 1}", self.zooms.get(index)
        # A chart may have a million points, so it is drawn only when something changed.
        draw = partial(draw_chart, gui.canvas, rect, _within(chart, zoom), large=True)
        frame = gui.still(name, rect, (chart, zoom), draw)
        press, wheel = partial(self._press, index, frame), partial(self._zoom, index, frame)
        if gui.add(Region(frame.rect, name, press, wheel)) and gui.pointer and not gui.dragged:
            readings = [
                joined(
                    [axis.label, with_unit(format_number(value * axis.factor), axis.shown[0])],
                    " = ",
                )
                for axis, value in zip((chart.x, chart.y), frame.values(gui.pointer), strict=True)
            ]
            draw_reading(gui.canvas, frame.rect, gui.pointer, readings)


def chart_cells(rect: Rect, count: int) -> list[Rect]:
    """A place for each chart. Of three, the first is the largest if there is the height for it."""
    if count == 3 and rect.height > 330:
        first = Rect(rect.topleft, (rect.width / 2, rect.height))
        second = Rect(first.topright, (first.width, first.height / 2))
        return [first, second, second.move(0, second.height)]
    columns = 2 if count == 4 else min(count, 3) or 1
    size = (rect.width / columns, rect.height / max(math.ceil(count / columns), 1))
    first = Rect(rect.topleft, size)
    return [first.move(i % columns * size[0], i // columns * size[1]) for i in range(count)]


def zoomed(report: Report, zooms: Zooms) -> tuple[Chart, ...]:
    return tuple(_within(it, zooms.get(i)) for i, it in enumerate(report.charts))


def _within(chart: Chart, limits: tuple[Limits, Limits] | None) -> Chart:
    if not limits:
        return chart
    return replace(
        chart, x=replace(chart.x, limits=limits[0]), y=replace(chart.y, limits=limits[1])
    )
