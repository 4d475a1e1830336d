"""Help, saving and opening."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from pygame import FRect as Rect

from simlab.app.host import Host
from simlab.core.atomic import write_text
from simlab.core.errors import SimlabError
from simlab.files.places import assets, documents, file_stem, free_path, made, shown_path
from simlab.files.setups import Setup, setup_text
from simlab.scenes.bench import Bench
from simlab.ui.canvas import SMALL
from simlab.ui.editor import Editor
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import Binding, shown_key
from simlab.ui.popups import Choices, Entry, Popup
from simlab.ui.widgets import ROW, Column, Scroll, binding_row, button, check_box, field, on_click

_MOST_FILES = 300


class Help(Popup):
    """Made from the bindings, so it cannot go out of date. Each line can be clicked."""

    def __init__(self, title: str, hint: str, groups: Mapping[str, Sequence[Binding]]) -> None:
        self._title, self._hint, self._groups = title, hint, groups
        self._scroll = Scroll("help")

    def press_key(self, name: str) -> None:
        if name in ("f1", "?"):
            self.close()
        self._scroll.move({"down": 40, "up": -40}.get(name, 0))

    def _run(self, binding: Binding, *pressed: bool) -> None:
        self.close()
        binding.run(*pressed)

    def draw(self, gui: Gui) -> None:
        canvas, pitch = gui.canvas, 21
        rows = sum(len(it) + 1.4 for it in self._groups.values())
        room = self.draw_dialog(gui, f"Help: {self._title}", 960, 190 + pitch * rows / 3)
        mouse = "The wheel zooms the stage or a plot, and the middle button moves the view."
        with self._scroll.area(gui, room) as page:
            page.take(
                canvas.paragraph(f"{self._hint}  {mouse}", (page.left, page.top), page.width), 4
            )
            width = page.width / 3
            columns = [Column(page.left + i * width - 8, page.top, width - 8) for i in range(3)]
            for title, bindings in self._groups.items():
                column = min(columns, key=lambda it: it.top)
                row = column.take(1.4 * pitch)
                canvas.text(
                    title.upper(), (row.left + 8, row.bottom - 10), "blue", SMALL, bold=True
                )
                for binding in bindings:
                    keys = " or ".join(shown_key(it) for it in binding.keys.split()[:2])
                    line = replace(binding, state=None, run=partial(self._run, binding))
                    binding_row(gui, column.take(pitch), line, keys=keys)
            page.top = max(it.top for it in columns)


class SaveDialog(Popup):
    def __init__(self, bench: Bench, host: Host, gui: Gui) -> None:
        self._bench, self._host = bench, host
        self._name = free_path(documents(), bench.setup.model.name, (".toml",)).stem
        self._with_changes = True
        self._restricting = False
        self._marked = {"Lock": set(bench.setup.locked), "Hide": set(bench.setup.hidden)}
        self._confirmed: Path | None = None
        self._scroll = Scroll("restrictions")
        gui.editor = Editor("file name", self._name, self._rename, self.save)

    def _rename(self, text: str) -> None:
        self._name = file_stem(text.strip().removesuffix(".toml"))

    @property
    def _path(self) -> Path:
        return documents() / f"{self._name}.toml"

    def press_key(self, name: str) -> None:
        if name == "enter":
            self.save()

    def save(self) -> None:
        path, bench = self._path, self._bench
        if path.exists() and self._confirmed != path:
            self._confirmed = path
            return
        setup: Setup = bench.whole_run() if self._with_changes else bench.from_the_start()
        names = list(setup.model.system.schema)
        locked, hidden = (
            tuple(it for it in names if it in marked) for marked in self._marked.values()
        )
        setup = replace(setup, locked=locked, hidden=hidden)
        made(path.parent)
        self._host.start(
            f"Saving {path.name}",
            lambda progress: write_text(path, setup_text(setup)),
            lambda _: self._host.say(f"Saved {shown_path(path)}"),
        )
        self.close()

    def _toggle(self, attribute: str) -> None:
        setattr(self, attribute, not getattr(self, attribute))

    def draw(self, gui: Gui) -> None:
        canvas, muted = gui.canvas, gui.canvas.theme.muted
        room = self.draw_dialog(gui, "Save the setup", 480, 520 if self._restricting else 236)
        column = Column(room.left, room.top, room.width)
        row = column.take(28, 2)
        canvas.text("Name", row.midleft)
        name = Rect(row.left + 56, row.top, row.width - 56, row.height)
        field(gui, name, "file name", self._name, self._rename, enter=self.save)
        row = column.take(22, 4)
        canvas.text(
            f"in {shown_path(documents())}", (name.left, row.centery), muted, SMALL, room=name.width
        )
        for label, attribute in (
            ("With every change and drag on the way", "_with_changes"),
            ("Lock or hide parameters, for students", "_restricting"),
        ):
            switch = Binding("", label, partial(self._toggle, attribute), getattr(self, attribute))
            binding_row(gui, column.take(ROW).inflate(14, 0), switch)
        if self._restricting:
            self._draw_restrictions(
                gui, Rect(room.left, column.top + 4, room.width, room.bottom - column.top - 46)
            )
        exists = self._confirmed == self._path
        if exists:
            canvas.text(
                "That file exists. Replace it, or rename.", (room.left, room.bottom - 15), "red"
            )
        place = Rect(room.right - 100, room.bottom - 30, 100, 30)
        button(gui, place, "Replace" if exists else "Save", self.save, "confirm save", on=True)

    def _draw_restrictions(self, gui: Gui, rect: Rect) -> None:
        setup = self._bench.setup
        with self._scroll.area(gui, rect, 22) as column:
            for name, parameter in setup.model.system.schema.items():
                if name in setup.fixed:  # what a teacher has fixed stays so
                    continue
                row = column.take(22)
                gui.canvas.text(parameter.label, row.midleft, room=row.width - 170)
                for index, (verb, marked) in enumerate(self._marked.items()):
                    box = Rect(row.right - 160 + 80 * index, row.top, 74, row.height)
                    toggle = partial(marked.symmetric_difference_update, {name})
                    gui.add(Region(box, f"{verb} {name}", on_click(toggle)))
                    check_box(gui, (box.left + 8, box.centery), name in marked)
                    gui.canvas.text(verb, (box.left + 22, box.centery), gui.canvas.theme.muted)


class OpenDialog(Popup):
    """The user's own files, newest first, and the gallery of models."""

    def __init__(self, open_file: Callable[[Path], None], suffixes: Sequence[str]) -> None:
        own: list[Path] = []
        with suppress(OSError, SimlabError):
            found = [
                it for it in documents().iterdir() if it.suffix.lower() in suffixes and it.is_file()
            ]
            own = sorted(found, key=lambda it: -it.stat().st_mtime)[:_MOST_FILES]
        gallery = sorted((assets() / "models").glob("*.toml"))
        self._entries: list[Entry] = [
            f"YOUR FILES, in {shown_path(documents())}"
            if own
            else "NO FILES YET: Ctrl+S saves one",
            *(Binding("", it.name, partial(open_file, it)) for it in own),
            "GALLERY OF MODELS",
            *(
                Binding("", it.stem.replace("-", " ").capitalize(), partial(open_file, it))
                for it in gallery
            ),
        ]
        self._choices = Choices(lambda: self._entries, self.close)

    def press_key(self, name: str) -> None:
        self._choices.press_key(name)

    def draw(self, gui: Gui) -> None:
        room = self.draw_dialog(gui, "Open", 520, min(ROW * len(self._entries) + 92, 640))
        self._choices.draw(
            gui, Rect(room.left - 12, room.top, room.width + 24, room.height - 24), self._entries
        )
        hint = "You can also drop a file on the window."
        gui.canvas.text(hint, (room.left, room.bottom - 6), gui.canvas.theme.muted, SMALL)
