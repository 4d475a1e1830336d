"""The shell's keys. Its menus and its help are made from them."""

from functools import partial
from typing import TYPE_CHECKING

from simlab.app.equations import EquationsView
from simlab.app.exports import Exports
from simlab.app.help import Help
from simlab.app.opening import file_chooser, gallery_chooser
from simlab.app.panel import presets_menu
from simlab.app.saving import SaveDialog
from simlab.app.timeline import Playback
from simlab.app.tools import Instrument, Protractor, Ruler
from simlab.ui.canvas import Point
from simlab.ui.keys import Binding, bindings_of, key
from simlab.ui.popups import Entry, Menu

if TYPE_CHECKING:
    from simlab.app.desk import Desk
    from simlab.app.shell import Shell

MENUS = ("Scene", "Explore", "Tools", "View", "File")

_TEXT_SIZES = (0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)


class Commands:
    def __init__(self, shell: "Shell") -> None:
        self._shell, self._host = shell, shell.host
        self._exports = Exports(shell.host)

    @property
    def desk(self) -> "Desk":
        return self._shell.tabs.desk

    def groups(self) -> dict[str, list[Binding]]:
        """Every binding that applies just now, under its heading."""
        shell, desk = self._shell, self.desk
        tabs = [
            Binding(str(number), title, partial(shell.switch, slot))
            for number, (slot, title) in enumerate(shell.tabs.titles.items(), 1)
        ]
        groups = {"Scenes": tabs}
        if not desk.view:
            groups["This scene"] = bindings_of(desk.scene)
            groups["Playback"] = bindings_of(Playback(desk.bench, shell.gui))
        for binding in bindings_of(self):
            groups.setdefault(binding.group, []).append(binding)
        return groups

    def entries(self, menu: str) -> list[Entry]:
        groups = self.groups()
        if menu == "Scene":  # a menu cannot hold a key down
            own = [it for it in groups.get("This scene", []) if not it.held]
            return [*own, *bindings_of(self, "presets", "copy_model")]
        entries: list[Entry] = [it for it in groups.get(menu, []) if it.run != self.explore]
        if menu == "Explore":
            entries[:0] = [
                Binding(str(number), it.title, partial(self.desk.open_study, it.name))
                for number, it in enumerate(self.desk.bench.setup.model.studies, 1)
            ]
        return entries

    def open_menu(self, menu: str) -> None:
        """Or close it, if it is the one that is open."""
        if isinstance(shown := self._host.popup, Menu) and shown.title == menu:
            shown.close()
        else:
            self._host.show(Menu(self._below(menu), partial(self.entries, menu), title=menu))

    def _below(self, *names: str) -> Point:
        """The corner of the first of these buttons that is on view."""
        corners = {it.name: it.rect.bottomleft for it in self._shell.gui.regions}
        return next((corners[it] for it in names if it in corners), (0, 0))

    # Explore.

    @key("x", "Studies of this scene…", group="Explore")
    def explore(self) -> None:
        self.open_menu("Explore")

    @key("e", "Equations", group="Explore")
    def equations(self) -> None:
        showing = isinstance(self.desk.view, EquationsView)
        self.desk.open_view(None if showing else EquationsView(self.desk.scene))

    @key("o", "Presets…", group="Explore")
    def presets(self) -> None:
        self._host.show(presets_menu(self.desk.bench, self._below("Presets", "Scene")))

    @key("ctrl+g", "Gallery of models…", group="Explore")
    def gallery(self) -> None:
        self._host.show(gallery_chooser(self._shell.tabs.open_file))

    @key("backspace", "Run the study again", group="Explore", when="desk.view")
    def run_again(self) -> None:
        if self.desk.view:
            self.desk.view.restart()

    # Tools.

    @property
    def on_stage(self) -> bool:
        return self.desk.view is None

    @property
    def has_ruler(self) -> bool:
        return isinstance(self.desk.instrument, Ruler)

    @property
    def has_protractor(self) -> bool:
        return isinstance(self.desk.instrument, Protractor)

    @property
    def has_arrows(self) -> bool:
        return self.on_stage and self.desk.scene.arrow_scales() is not None

    @property
    def has_ghost(self) -> bool:
        return self.desk.plots.ghost is not None

    def _pick_up(self, kind: type[Instrument]) -> None:
        desk = self.desk
        desk.instrument = None if isinstance(desk.instrument, kind) else kind(desk.scene)
        desk.plots.cursors.in_hand, desk.plots.enlarged = False, None

    @key("r", "Ruler", "has_ruler", group="Tools", when="on_stage")
    def ruler(self) -> None:
        self._pick_up(Ruler)

    @key("p", "Protractor", "has_protractor", group="Tools", when="on_stage")
    def protractor(self) -> None:
        self._pick_up(Protractor)

    @key("c", "Plot cursors", "desk.plots.cursors.in_hand", group="Tools", when="on_stage")
    def cursors(self) -> None:
        desk, cursors = self.desk, self.desk.plots.cursors
        cursors.in_hand, cursors.times, desk.instrument = not cursors.in_hand, [], None
        if cursors.in_hand:
            desk.bench.playing = False

    @key("k", "Keep this run as a ghost", "has_ghost", group="Tools", when="on_stage")
    def keep_ghost(self) -> None:
        desk = self.desk
        desk.plots.ghost = None if self.has_ghost else desk.bench.simulation.trace()
        if self.has_ghost:
            self._host.say(
                "The plots keep this run, dashed. Change something and restart to compare."
            )

    @key("v", "Velocity arrows", "desk.shows_velocities", group="Tools", when="has_arrows")
    def velocities(self) -> None:
        self.desk.shows_velocities = not self.desk.shows_velocities

    @key("f", "Net force arrows", "desk.shows_forces", group="Tools", when="has_arrows")
    def forces(self) -> None:
        self.desk.shows_forces = not self.desk.shows_forces

    @key("enter", "Type a value", group="Tools")
    def type_value(self) -> None:
        self._shell.gui.focus_next()

    @key("esc", "Close, or put a tool down", group="Tools")
    def escape(self) -> None:
        desk = self.desk
        if desk.view:
            desk.open_view(None)
        elif desk.instrument or desk.plots.cursors.in_hand:
            desk.instrument, desk.plots.cursors.in_hand = None, False
        elif desk.plots.enlarged is not None:
            desk.plots.enlarged = None
        elif self._shell.window.full_screen:
            self._shell.window.toggle_full_screen()
        self._host.dismiss()

    # View.

    @property
    def is_light(self) -> bool:
        return self._shell.settings.theme == "light"

    @key("tab", "Panels", "desk.shows_panels", group="View")
    def panels(self) -> None:
        self.desk.shows_panels = not self.desk.shows_panels

    @key("ctrl+l", "Enlarge the next plot", group="View", when="on_stage")
    def enlarge_plot(self) -> None:
        self.desk.plots.enlarge_next()

    @key("0", "Fit the view", group="View", when="on_stage")
    def fit_view(self) -> None:
        self.desk.scene.zoom, self.desk.scene.pan = 1.0, (0.0, 0.0)

    @key("ctrl+t", "Light theme", "is_light", group="View")
    def theme(self) -> None:
        self._shell.configure(theme="dark" if self.is_light else "light")

    @key("ctrl++ ctrl+=", "Larger text", group="View")
    def larger_text(self) -> None:
        size = self._shell.settings.text_size
        self._shell.configure(text_size=next((it for it in _TEXT_SIZES if it > size), size))

    @key("ctrl+-", "Smaller text", group="View")
    def smaller_text(self) -> None:
        size = self._shell.settings.text_size
        self._shell.configure(text_size=next((it for it in _TEXT_SIZES[::-1] if it < size), size))

    @key("f11", "Full screen", group="View")
    def full_screen(self) -> None:
        self._shell.window.toggle_full_screen()

    @key("f1 ?", "Help", group="View")
    def help(self) -> None:
        groups = {title: it for title, it in self.groups().items() if it}
        self._host.show(Help(self.desk.title, self.desk.scene.hint, groups))

    # File.

    @key("ctrl+o", "Open…", group="File")
    def open(self) -> None:
        suffixes = (".toml", *self.desk.scene.file_suffixes)
        self._host.show(file_chooser(self._shell.tabs.open_file, suffixes))

    @key("ctrl+s", "Save the setup…", group="File")
    def save(self) -> None:
        self._host.show(SaveDialog(self.desk.bench, self._host, self._shell.gui))

    @key("ctrl+e", "Export…", group="File")
    def export(self) -> None:
        entries: list[Entry] = ["EXPORT", *self._exports.entries(self.desk, self._shell.gui.canvas)]
        self._host.show(Menu(self._below("File"), lambda: entries))

    @key("ctrl+p", "Screenshot", group="File")
    def screenshot(self) -> None:
        self._exports.screenshot(self.desk, self._shell.gui.canvas)

    @property
    def can_copy_model(self) -> bool:
        setup = self.desk.bench.setup
        return setup.model.source is not None and not setup.hidden

    @key("ctrl+d", "Copy and edit this model", group="File", when="can_copy_model")
    def copy_model(self) -> None:
        self._shell.tabs.copy_model()

    @key("ctrl+n", "New: defaults, no locks", group="File")
    def reset(self) -> None:
        self._shell.tabs.reset()

    @key("ctrl+z", "Undo", group="File", repeats=True)
    def undo(self) -> None:
        if not self._shell.tabs.undo():
            self._host.say("There is nothing to undo.")

    @key("ctrl+y ctrl+shift+z", "Redo", group="File", repeats=True)
    def redo(self) -> None:
        if not self._shell.tabs.redo():
            self._host.say("There is nothing to redo.")

    @key("ctrl+q", "Quit", group="File")
    def quit(self) -> None:
        self._shell.running = False
