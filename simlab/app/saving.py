"""The dialog that saves a setup, or makes an exercise of it."""

from functools import partial
from pathlib import Path

from pygame import FRect as Rect

from simlab.app.authoring import ExerciseForm
from simlab.app.browser import Row
from simlab.app.browser_save import SaveAs
from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.core.platform.atomic import write_text
from simlab.core.values.messages import tr
from simlab.files.exercises import class_values, names_in_lines
from simlab.files.places import free_path, shown_path
from simlab.files.recent import last_folder
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.files.tables import table_csv, write_csv
from simlab.ui.gui import Gui
from simlab.ui.keys import Binding
from simlab.ui.widgets import ROW, Column, binding_row


class SaveDialog(SaveAs):
    size = (800, 600)

    def __init__(self, tab: Tab, services: Services, gui: Gui) -> None:
        self._player, self._draft, self._services = tab.player, tab.draft, services
        self._with_changes = True
        self._restricting = self._draft.is_open
        self._form = ExerciseForm(self._draft, gui)
        suggested = free_path(last_folder(), tab.player.setup.model.name, (".toml",))
        super().__init__(tr("Save the setup"), suggested, self._write)

    def _write(self, path: Path) -> None:
        player = self._player
        setup: Setup = player.whole_run() if self._with_changes else player.from_the_start()
        system = player.simulation.system
        if self._restricting:
            setup = self._draft.applied(setup, system)
        students = names_in_lines(self._draft.students) if self._has_class else []
        key = class_values(setup.exercise, system, students) if students else None

        def write() -> str:
            write_text(path, setup_text(setup.restricted(setup.locked, setup.hidden)))
            if not key:
                return tr("Saved {path}", path=shown_path(path))
            listed = free_path(path.parent, f"{path.stem}-answers", (".csv",))
            write_csv(listed, table_csv(key, self._services.settings.csv_form))
            return tr(
                "Saved {path}, and the class's values in {name}",
                path=shown_path(path),
                name=listed.name,
            )

        self._services.start(tr("Saving {name}…", name=path.name), write, self._services.say)

    @property
    def _has_class(self) -> bool:
        """Not where a range came with the file: its values are not this user's to list."""
        is_new = self._restricting and not self._player.setup.exercise.ranges
        return is_new and bool(self._draft.ranged())

    def _toggle(self, attribute: str) -> None:
        setattr(self, attribute, not getattr(self, attribute))
        self._draft.is_open = self._restricting

    def _draw_body(self, gui: Gui, rect: Rect) -> None:
        """The exercise takes the place of the list."""
        rest = Rect(rect.topleft, (rect.width, rect.height - 2 * ROW - 4))
        if self._restricting:
            self._draw_exercise(rest)
        else:
            super()._draw_body(gui, rest)
        column = Column(rect.left, rest.bottom + 6, rect.width)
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

    @property
    def rows(self) -> list[Row]:
        return [] if self._restricting else super().rows

    def _draw_exercise(self, rect: Rect) -> None:
        system, fixed = self._player.simulation.system, self._player.setup.fixed
        words = Rect(rect.topleft, (0.46 * rect.width, rect.height))
        self._form.draw_words(words, self._has_class)
        rest = Rect(words.right + 8, rect.top, rect.right - words.right + 2, rect.height)
        # What a teacher has fixed stays so.
        self._form.draw_parameters(rest, system, [it for it in system.schema if it not in fixed])
