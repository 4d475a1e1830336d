"""The dialog that saves a setup, with its locks."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pygame import FRect as Rect

from simlab.app.services import Services
from simlab.core.platform.atomic import write_text
from simlab.core.values.messages import tr
from simlab.files.places import documents, file_stem, free_path, made, shown_path
from simlab.files.setups import Setup, setup_text
from simlab.scenes.player import Player
from simlab.ui.canvas import SMALL
from simlab.ui.editor import Editor
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import Binding
from simlab.ui.popups import Popup
from simlab.ui.widgets import ROW, Column, Scroll, binding_row, button, check_box, field, on_click

_RESTRICTIONS = {"lock": tr("Lock"), "hide": tr("Hide")}


class SaveDialog(Popup):
    def __init__(self, player: Player, services: Services, gui: Gui) -> None:
        self._player, self._services = player, services
        self._name = free_path(documents(), player.setup.model.name, (".toml",)).stem
        self._with_changes = True
        self._restricting = False
        self._marked = {"lock": set(player.setup.locked), "hide": set(player.setup.hidden)}
        self._confirmed: Path | None = None
        self._scroll = Scroll("restrictions")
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
        names = list(setup.model.system.schema)
        locked, hidden = (
            tuple(it for it in names if it in marked) for marked in self._marked.values()
        )
        made(path.parent)
        self._services.start(
            tr("Saving {name}…", name=path.name),
            lambda: write_text(path, setup_text(setup.restricted(locked, hidden))),
            lambda _: self._services.say(tr("Saved {path}", path=shown_path(path))),
        )
        self.close()

    def _toggle(self, attribute: str) -> None:
        setattr(self, attribute, not getattr(self, attribute))

    def draw(self, gui: Gui) -> None:
        canvas, muted = gui.canvas, gui.canvas.theme.muted
        room = self.draw_dialog(gui, tr("Save the setup"), 480, 520 if self._restricting else 236)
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
            (tr("Lock or hide parameters, for students"), "_restricting"),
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
            self._draw_restrictions(
                gui, Rect(room.left, column.top + 4, room.width, room.bottom - column.top - 46)
            )
        exists = self._confirmed == self._path
        if exists:
            canvas.text(
                tr("That file exists. Replace it, or rename."), (room.left, room.bottom - 15), "red"
            )
        place = Rect(room.right - 100, room.bottom - 30, 100, 30)
        label = tr("Replace") if exists else tr("Save")
        button(gui, place, label, self.save, "confirm save", on=True)

    def _draw_restrictions(self, gui: Gui, rect: Rect) -> None:
        setup = self._player.setup
        with self._scroll.area(gui, rect, 22) as column:
            for name, parameter in setup.model.system.schema.items():
                if name in setup.fixed:  # what a teacher has fixed stays so
                    continue
                row = column.take(22)
                gui.canvas.text(parameter.label, row.midleft, room=row.width - 170)
                for index, (kind, marked) in enumerate(self._marked.items()):
                    box = Rect(row.right - 160 + 80 * index, row.top, 74, row.height)
                    toggle = partial(marked.symmetric_difference_update, {name})
                    gui.add(Region(box, f"{kind} {name}", on_click(toggle)))
                    check_box(gui, (box.left + 8, box.centery), name in marked)
                    at, muted = (box.left + 22, box.centery), gui.canvas.theme.muted
                    gui.canvas.text(_RESTRICTIONS[kind], at, muted, room=box.width - 18)
