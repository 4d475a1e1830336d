"""The dialog that saves a setup, or makes an exercise of it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pygame import FRect as Rect

from simlab.app.authoring import ExerciseForm
from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.core.platform.atomic import write_text
from simlab.core.values.messages import tr
from simlab.files.exercises import class_values, names_in_lines
from simlab.files.places import documents, file_stem, free_path, made, shown_path
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.files.tables import table_csv, write_csv
from simlab.ui.canvas import SMALL
from simlab.ui.editor import Editor
from simlab.ui.gui import Gui
from simlab.ui.keys import Binding
from simlab.ui.popups import Popup
from simlab.ui.widgets import ROW, Column, binding_row, button, field


class SaveDialog(Popup):
    def __init__(self, tab: Tab, services: Services, gui: Gui) -> None:
        self._player, self._draft, self._services = tab.player, tab.draft, services
        self._name = free_path(documents(), tab.player.setup.model.name, (".toml",)).stem
        self._with_changes = True
        self._restricting = self._draft.is_open
        self._confirmed: Path | None = None
        self._form = ExerciseForm(self._draft, gui)
        gui.editor = Editor("file name", self._name, self._rename, self.save)

    def _rename(self, text: str) -> None:
        self._name = file_stem(text.strip().removesuffix(".toml"))

    @property
    def _path(self) -> Path:
        return documents() / f"{self._name}.toml"

    def press_key(self, names: Sequence[str]) -> None:
        if "enter" in names:
            self.save()

    def save(self) -> None:
        path, player = self._path, self._player
        if path.exists() and self._confirmed != path:
            self._confirmed = path
            return
        setup: Setup = player.whole_run() if self._with_changes else player.from_the_start()
        system = player.simulation.system
        if self._restricting:
            setup = self._draft.applied(setup, system)
        students = names_in_lines(self._draft.students) if self._has_class else []
        key = class_values(setup.exercise, system, students) if students else None
        made(path.parent)

        def write() -> str:
            write_text(path, setup_text(setup.restricted(setup.locked, setup.hidden)))
            if not key:
                return tr("Saved {path}", path=shown_path(path))
            listed = free_path(path.parent, f"{path.stem}-answers", (".csv",))
            write_csv(listed, table_csv(key))
            return tr(
                "Saved {path}, and the class's values in {name}",
                path=shown_path(path),
                name=listed.name,
            )

        self._services.start(tr("Saving {name}…", name=path.name), write, self._services.say)
        self.close()

    @property
    def _has_class(self) -> bool:
        """Not where a range came with the file: its values are not this user's to list."""
        is_new = self._restricting and not self._player.setup.exercise.ranges
        return is_new and bool(self._draft.ranged())

    def _toggle(self, attribute: str) -> None:
        setattr(self, attribute, not getattr(self, attribute))
        self._draft.is_open = self._restricting

    def draw(self, gui: Gui) -> None:
        canvas, muted = gui.canvas, gui.canvas.theme.muted
        size = (800, 570) if self._restricting else (480, 236)
        room = self.draw_dialog(gui, tr("Save the setup"), *size)
        column = Column(room.left, room.top, room.width)
        row = column.take(28, 2)
        canvas.text(tr("Name"), row.midleft)
        name = Rect(row.left + 56, row.top, row.width - 56, row.height)
        field(gui, name, "file name", self._name, self._rename, enter=self.save, align="left")
        row = column.take(22, 4)
        canvas.text(
            tr("in {folder}", folder=shown_path(documents())),
            (name.left, row.centery),
            muted,
            SMALL,
            room=name.width,
        )
        for label, attribute in (
            (tr("With every change and drag on the way"), "_with_changes"),
            (tr("Make an exercise: instructions, locks and hidden values"), "_restricting"),
        ):
            switch = Binding(
                attribute.lstrip("_"),
                "",
                label,
                partial(self._toggle, attribute),
                getattr(self, attribute),
            )
            binding_row(gui, column.take(ROW).inflate(14, 0), switch)
        if self._restricting:
            self._draw_exercise(
                Rect(room.left, column.top + 4, room.width, room.bottom - column.top - 46)
            )
        exists = self._confirmed == self._path
        if exists:
            canvas.text(
                tr("That file exists. Replace it, or rename."), (room.left, room.bottom - 15), "red"
            )
        place = Rect(room.right - 100, room.bottom - 30, 100, 30)
        label = tr("Replace") if exists else tr("Save")
        button(gui, place, label, self.save, "confirm save", on=True)

    def _draw_exercise(self, rect: Rect) -> None:
        system, fixed = self._player.simulation.system, self._player.setup.fixed
        words = Rect(rect.topleft, (0.46 * rect.width, rect.height))
        self._form.draw_words(words, self._has_class)
        rest = Rect(words.right + 8, rect.top, rect.right - words.right + 2, rect.height)
        # What a teacher has fixed stays so.
        self._form.draw_parameters(rest, system, [it for it in system.schema if it not in fixed])
