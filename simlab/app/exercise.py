"""An exercise beside the stage: its title, its instructions, the student's name and answers."""

from dataclasses import replace
from functools import partial

from pygame import FRect as Rect

from simlab.app.services import Services
from simlab.core.values.messages import joined, tr, verbatim
from simlab.core.values.numbers import format_quantity, shown_unit
from simlab.core.values.reports import heading
from simlab.scenes.player import Player
from simlab.ui.canvas import SMALL
from simlab.ui.editor import as_pasted
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import shown_key
from simlab.ui.prose import draw_prose
from simlab.ui.widgets import Column, Scroll, button, field, on_click

_WIDTH, _FOLDED, _MARGIN = 300, 30, 12
_NAME, _ANSWER = 52, 72  # the heights of their fields, with the words around them
_LEAST_TEXT = 90  # with less room for the instructions, the fields scroll with them
_TITLE = 14


class ExerciseCard:
    """It has room of its own, so it covers nothing."""

    def __init__(self, player: Player, services: Services) -> None:
        self._player, self._services = player, services
        self._scroll = Scroll("instructions")
        self.unfolded = True

    def toggle(self) -> None:
        self.unfolded = not self.unfolded

    def width(self, room: float) -> float:
        if not self._player.setup.exercise:
            return 0
        return min(_WIDTH, round(0.32 * room)) if self.unfolded else _FOLDED

    def draw(self, gui: Gui, rect: Rect) -> None:
        if rect.width:
            shows = (self._player.setup.exercise, self.unfolded, self._scroll.offset)
            gui.still("exercise", rect, shows, partial(self._draw, gui, rect))

    def _draw(self, gui: Gui, rect: Rect) -> None:
        canvas, theme, exercise = gui.canvas, gui.canvas.theme, self._player.setup.exercise
        canvas.fill(rect, theme.panel)
        canvas.fill(Rect(rect.right - 1, rect.top, 1, rect.height), theme.edge)
        corner = Rect(rect.right - 28, rect.top + 6, 25, 26)
        tip = tr("Fold or unfold the exercise ({key})", key=shown_key("ctrl+i"))
        gui.add(Region(rect, "exercise", None if self.unfolded else on_click(self.toggle)))
        sign = "‹" if self.unfolded else "›"
        button(gui, corner, sign, self.toggle, "fold exercise", tip, flat=True, size=18)
        if not self.unfolded:
            canvas.upright_text(tr("Exercise"), (rect.centerx, rect.top + 70), theme.text)
            return
        head = Column(rect.left + _MARGIN, rect.top + 9, rect.width - _MARGIN - 30)
        title = verbatim(exercise.title) or tr("Exercise")
        lines = canvas.wrap(title, head.width / 1.16, _TITLE)  # bold letters are wider
        for line in [*lines[:2], verbatim(" ".join(lines[2:]))] if lines[2:] else lines:
            canvas.text(line, head.take(20).midleft, size=_TITLE, bold=True, room=head.width)
        body = Rect(rect.left, head.top + 6, rect.width - 1, max(rect.bottom - head.top - 6, 0))
        fields = _NAME * bool(exercise.ranges) + _ANSWER * len(exercise.tolerances)
        pinned = fields and exercise.instructions and body.height - fields - 8 >= _LEAST_TEXT
        body.height -= fields + 8 if pinned else 0
        with self._scroll.area(gui, body, _MARGIN) as column:
            if exercise.instructions:
                draw_prose(canvas, column, exercise.instructions)
                column.take(8)
            if not pinned:
                self._draw_fields(gui, column)
        if pinned:
            canvas.fill(Rect(body.bottomleft, (body.width, 1)), theme.edge)
            self._draw_fields(gui, Column(column.left, body.bottom + 6, column.width))

    def _draw_fields(self, gui: Gui, column: Column) -> None:
        canvas, exercise = gui.canvas, self._player.setup.exercise
        if exercise.ranges:
            label = tr("Type your name first") if exercise.lacks_name else tr("Your name")
            colour = canvas.theme.rgb("yellow" if exercise.lacks_name else canvas.theme.muted)
            canvas.text(label, column.take(20).midleft, colour, 12, room=column.width)
            tip = tr("Each name gets hidden values of its own")
            student = verbatim(exercise.student)
            field(gui, column.take(26, 6), "student", student, self._name, tip, align="left")
        for name in exercise.tolerances:
            self._draw_question(gui, column, name)

    def _draw_question(self, gui: Gui, column: Column, name: str) -> None:
        canvas, setup = gui.canvas, self._player.setup
        exercise, parameter = setup.exercise, setup.model.system.schema[name]
        unit, tolerance = getattr(parameter, "unit", ""), exercise.tolerances[name]
        label = heading(parameter.label, shown_unit(unit)[0])
        canvas.text(label, column.take(20).midleft, canvas.theme.muted, 12, room=column.width)
        row, commit = column.take(26), partial(self._answer, name)
        box = Rect(row.topleft, (row.width - 66, row.height))
        field(gui, box, f"answer {name}", exercise.answers.get(name, ""), commit, align="left")
        # A click anywhere takes what is typed; the button is for those who look for one.
        check = Rect(row.right - 60, row.top, 60, row.height)
        button(gui, check, tr("Check"), partial(self._check, name), f"check {name}")
        row, width = column.take(22, 4), 0.0
        editing = gui.editor and gui.editor.name == f"answer {name}" and gui.editor.touched
        if not editing and (right := exercise.is_right(setup.experiment.system, name)) is not None:
            verdict = tr("✓ Right") if right else tr("Not yet")
            width = canvas.text(verdict, row.midleft, "green" if right else "red", bold=True)
        margin = format_quantity(tolerance.size, "%" if tolerance.relative else unit)
        within, room = tr("within {margin}", margin=margin), row.width - width - 8
        canvas.text(within, row.midright, canvas.theme.muted, SMALL, "right", room=room)

    def _name(self, text: str) -> None:
        player = self._player
        setup = player.setup.for_student(as_pasted(text))
        if setup.experiment is player.setup.experiment:
            player.setup = setup
        else:
            player.begin(setup)
            name = setup.exercise.student
            again = tr("The run starts again, with the values for {name}.", name=name)
            stale = tr("The notebook's rows were measured with other values.")
            self._services.say(joined([again, stale if setup.notebook.rows else ""]))

    def _answer(self, name: str, text: str) -> None:
        setup = self._player.setup
        exercise = setup.exercise.answered(setup.model.system.schema[name], as_pasted(text))
        self._player.setup = replace(setup, exercise=exercise)

    def _check(self, name: str) -> None:
        if name not in self._player.setup.exercise.answers:
            self._services.say(tr("Type your answer in the field first."))
