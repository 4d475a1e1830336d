"""The shell's keys. Its menus and its help are made from them."""

from functools import partial

from simlab.app.energy_bars import has_bars
from simlab.app.equations import EquationsView
from simlab.app.exports import Exports
from simlab.app.fitting import FitView
from simlab.app.gallery import Gallery
from simlab.app.help import Help
from simlab.app.language import LANGUAGE, language_menu
from simlab.app.notebook import NotebookView
from simlab.app.opening import file_chooser, table_chooser
from simlab.app.panel import presets_menu
from simlab.app.recording import Recorder
from simlab.app.saving import SaveDialog
from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.app.tabs import Tabs
from simlab.app.timeline import Playback
from simlab.app.tools import Instrument, Protractor, Ruler
from simlab.app.window import Window
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.files.recordings import SUFFIXES
from simlab.scenes.control import ControlledScene
from simlab.scenes.control.planner import Planner
from simlab.ui.canvas import Point
from simlab.ui.gui import Gui
from simlab.ui.keys import Binding, bindings_of, key
from simlab.ui.popups import Entry, Menu

MENUS = {
    "scene": tr("Scene"),
    "explore": tr("Explore"),
    "tools": tr("Tools"),
    "view": tr("View"),
    "file": tr("File"),
}

_HELP_TITLES = MENUS | {"tabs": tr("Scenes"), "scene": tr("This scene"), "playback": tr("Playback")}
_TEXT_SIZES = (0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)


class Commands:
    def __init__(self, tabs: Tabs, services: Services, gui: Gui, window: Window) -> None:
        self._tabs, self._services, self._gui, self._window = tabs, services, gui, window
        self._exports = Exports(services, gui)

    @property
    def tab(self) -> Tab:
        return self._tabs.current

    def switch(self, slot: str) -> None:
        """As soon as that scene is compiled. Until then, the open one runs on."""

        def go() -> None:
            self._gui.let_go()
            self._tabs.switch(slot)

        if slot in self._tabs.opened:
            go()
        else:
            self._tabs.preparation.when_ready(slot, go)

    def groups(self) -> dict[str, list[Binding]]:
        """Every binding that applies just now, by the name of its group."""
        tabs = [
            Binding(f"tab {slot}", str(number), title, partial(self.switch, slot))
            for number, (slot, title) in enumerate(self._tabs.titles.items(), 1)
        ]
        groups, tab = {"tabs": tabs}, self.tab
        if tab.view:
            groups["playback"] = bindings_of(tab.view)
        else:
            groups["scene"] = bindings_of(tab.scene)
            groups["playback"] = bindings_of(Playback(tab.player, self._gui))
        for binding in bindings_of(self):
            groups.setdefault(binding.group, []).append(binding)
        return groups

    def entries(self, menu: str) -> list[Entry]:
        bindings, tab = self.groups().get(menu, []), self.tab
        if menu == "scene":  # a menu cannot hold a key down
            own = [it for it in bindings if not it.held]
            return [*own, *bindings_of(self, "presets", "copy_model")]
        entries: list[Entry] = [it for it in bindings if it.run != self.explore]
        if menu == "explore":
            studies = tab.player.setup.model.studies_for(tab.scene.system)
            entries[:0] = [
                Binding(
                    f"study {name}",
                    str(number) if number < 10 else "",
                    it.title,
                    partial(tab.open_study, name),
                )
                for number, (name, it) in enumerate(studies.items(), 1)
            ]
        return entries

    def open_menu(self, menu: str) -> None:
        """Or close it, if it is the one that is open."""
        if isinstance(shown := self._services.popup, Menu) and shown.name == menu:
            shown.close()
        else:
            corner = self._below(f"menu {menu}")
            self._services.show(Menu(corner, partial(self.entries, menu), name=menu))

    def _below(self, *names: str) -> Point:
        """The corner of the first of these buttons that is on view."""
        corners = {it.name: it.rect.bottomleft for it in self._gui.regions}
        return next((corners[it] for it in names if it in corners), (0, 0))

    # Explore.

    @key("shift+w", tr("What is this?"), group="explore", when="on_stage")
    def about(self) -> None:
        self.tab.open_about()

    @key("x", tr("Studies of this scene…"), group="explore")
    def explore(self) -> None:
        self.open_menu("explore")

    @key("e", tr("Equations"), group="explore")
    def equations(self) -> None:
        showing = isinstance(self.tab.view, EquationsView)
        self.tab.open_view(None if showing else EquationsView(self.tab.scene))

    @key("o", tr("Presets…"), group="explore")
    def presets(self) -> None:
        self._services.show(presets_menu(self.tab.player, self._below("presets", "menu scene")))

    @key("ctrl+g", tr("Gallery of models…"), group="explore")
    def gallery(self) -> None:
        self._services.show(Gallery(self._tabs.open_file))

    @key("backspace", tr("Run the study again"), group="explore", when="tab.view")
    def run_again(self) -> None:
        if self.tab.view:
            self.tab.view.restart()

    # Tools.

    @property
    def on_stage(self) -> bool:
        return self.tab.view is None

    @property
    def has_ruler(self) -> bool:
        return isinstance(self.tab.instrument, Ruler)

    @property
    def has_protractor(self) -> bool:
        return isinstance(self.tab.instrument, Protractor)

    @property
    def has_arrows(self) -> bool:
        return self.on_stage and self.tab.scene.arrow_scales() is not None

    @property
    def has_kept_run(self) -> bool:
        return self.tab.plots.kept_run is not None

    def _pick_up(self, kind: type[Instrument]) -> None:
        tab = self.tab
        tab.instrument = None if isinstance(tab.instrument, kind) else kind(tab.scene)
        tab.plots.cursors.in_hand, tab.plots.enlarged = False, None

    @key("r", tr("Ruler"), "has_ruler", group="tools", when="on_stage")
    def ruler(self) -> None:
        self._pick_up(Ruler)

    @key("p", tr("Protractor"), "has_protractor", group="tools", when="on_stage")
    def protractor(self) -> None:
        self._pick_up(Protractor)

    @key("c", tr("Plot cursors"), "tab.plots.cursors.in_hand", group="tools", when="on_stage")
    def cursors(self) -> None:
        tab, cursors = self.tab, self.tab.plots.cursors
        cursors.in_hand, cursors.times, tab.instrument = not cursors.in_hand, [], None
        if cursors.in_hand:
            tab.player.playing = False

    @key("k", tr("Keep this run, to compare"), "has_kept_run", group="tools", when="on_stage")
    def keep_run(self) -> None:
        tab = self.tab
        tab.plots.kept_run = None if self.has_kept_run else tab.player.simulation.trace()
        if self.has_kept_run:
            self._services.say(
                tr("The plots keep this run, dashed. Change something and restart to compare.")
            )

    @key("z", tr("Stopwatch: start or stop"), group="tools", when="on_stage")
    def stopwatch(self) -> None:
        self.tab.stopwatch.press()

    @property
    def has_energy(self) -> bool:
        return self.on_stage and has_bars(self.tab.scene.system)

    @key("shift+e", tr("Energy bars"), "tab.scene.shows_energy", group="tools", when="has_energy")
    def energy_bars(self) -> None:
        self.tab.scene.shows_energy = not self.tab.scene.shows_energy

    @key("i", tr("Record a row in the notebook"), group="tools")
    def record_row(self) -> None:
        Recorder(self.tab, self._services).record()

    @property
    def in_notebook(self) -> bool:
        return isinstance(self.tab.view, NotebookView)

    @key("y", tr("Notebook: table, plot and fit"), "in_notebook", group="tools")
    def notebook(self) -> None:
        tab = self.tab
        tab.open_view(
            None if self.in_notebook else NotebookView(tab, self._services, self._exports)
        )

    @key("ctrl+v", tr("Paste rows"), group="tools", when="in_notebook")
    def paste_rows(self) -> None:
        if isinstance(self.tab.view, NotebookView):
            self.tab.view.paste()

    @property
    def takes_data(self) -> bool:
        return not self.tab.scene.file_suffixes

    @key("ctrl+m", tr("Measured data and fit…"), group="tools", when="takes_data")
    def measured_data(self) -> None:
        if isinstance(self.tab.view, FitView):
            self.tab.open_view(None)
        elif self.tab.data.data:
            self.tab.open_fit()
        else:
            self._services.show(table_chooser(self._tabs.open_file))

    @key("ctrl+shift+m", tr("Remove the data"), group="tools", when="tab.data.data")
    def remove_data(self) -> None:
        self.tab.data.remove()

    @key("ctrl+u", tr("Controller in Python…"), group="tools", when="tab.function.applies")
    def python_controller(self) -> None:
        self.tab.function.choose()

    @property
    def planner(self) -> Planner | None:
        scene = self.tab.scene
        if self.on_stage and isinstance(scene, ControlledScene) and scene.has_inputs:
            return scene.planner
        return None

    @key("ctrl+b", tr("Plan a move…"), "planner.is_open", group="tools", when="planner")
    def plan_a_move(self) -> None:
        if planner := self.planner:
            (planner.close if planner.is_open else planner.open)()
            self.tab.instrument, self.tab.plots.enlarged = None, None

    @key("v", tr("Velocity arrows"), "tab.shows_velocities", group="tools", when="has_arrows")
    def velocities(self) -> None:
        self.tab.shows_velocities = not self.tab.shows_velocities

    @key("f", tr("Net force arrows"), "tab.shows_forces", group="tools", when="has_arrows")
    def forces(self) -> None:
        self.tab.shows_forces = not self.tab.shows_forces

    @property
    def has_tensions(self) -> bool:
        return self.on_stage and known(self.tab.scene.weights_and_tensions) is not None

    @key(
        "shift+f",
        tr("Weight and tension arrows"),
        "tab.scene.shows_tensions",
        group="tools",
        when="has_tensions",
    )
    def tensions(self) -> None:
        self.tab.scene.shows_tensions = not self.tab.scene.shows_tensions

    @key("enter", tr("Type a value"), group="tools")
    def type_value(self) -> None:
        self._gui.focus_next()

    @key("esc", tr("Close, or put a tool down"), group="tools")
    def escape(self) -> None:
        tab = self.tab
        if tab.view:
            tab.open_view(None)
        elif tab.instrument or tab.plots.cursors.in_hand:
            tab.instrument, tab.plots.cursors.in_hand = None, False
        elif tab.plots.enlarged is not None:
            tab.plots.enlarged = None
        elif tab.scene.put_down():
            pass
        elif tab.stopwatch.is_shown:
            tab.stopwatch.put_down()
        elif self._window.full_screen:
            self._window.toggle_full_screen()
        self._services.dismiss()

    # View.

    @property
    def is_light(self) -> bool:
        return self._services.settings.theme == "light"

    @key("tab", tr("Panels"), "tab.shows_panels", group="view")
    def panels(self) -> None:
        self.tab.shows_panels = not self.tab.shows_panels

    @property
    def has_expert_readouts(self) -> bool:
        return self.on_stage and any(known(self.tab.scene.expert_readouts, ()))

    @key(
        "shift+x",
        tr("Expert read-outs"),
        "tab.shows_expert_readouts",
        group="view",
        when="has_expert_readouts",
    )
    def expert_readouts(self) -> None:
        self.tab.shows_expert_readouts = not self.tab.shows_expert_readouts
        self.tab.shows_panels |= self.tab.shows_expert_readouts

    @property
    def has_exercise(self) -> bool:
        return self.on_stage and bool(self.tab.player.setup.exercise)

    @key("ctrl+i", tr("Exercise"), "tab.card.unfolded", group="view", when="has_exercise")
    def exercise(self) -> None:
        self.tab.card.toggle()

    @key("ctrl+l", tr("Enlarge the next plot"), group="view", when="on_stage")
    def enlarge_plot(self) -> None:
        self.tab.plots.enlarge_next()

    @key("0", tr("Fit the view"), group="view", when="on_stage")
    def fit_view(self) -> None:
        self.tab.scene.zoom, self.tab.scene.pan = 1.0, (0.0, 0.0)

    @key("ctrl+t", tr("Light theme"), "is_light", group="view")
    def theme(self) -> None:
        self._services.configure(theme="dark" if self.is_light else "light")

    @key("ctrl++ ctrl+=", tr("Larger text"), group="view")
    def larger_text(self) -> None:
        size = self._services.settings.text_size
        self._services.configure(text_size=next((it for it in _TEXT_SIZES if it > size), size))

    @key("ctrl+- ctrl+6", tr("Smaller text"), group="view")  # Windows reports AZERTY's − as 6
    def smaller_text(self) -> None:
        size = self._services.settings.text_size
        self._services.configure(
            text_size=next((it for it in _TEXT_SIZES[::-1] if it < size), size)
        )

    @key("ctrl+shift+l", LANGUAGE, group="view")
    def language(self) -> None:
        self._services.show(language_menu(self._services, self._below("language")))

    @key("f11 ctrl+f", tr("Full screen"), group="view")
    def full_screen(self) -> None:
        self._window.toggle_full_screen()

    @key("f1 ?", tr("Help"), group="view")
    def help(self) -> None:
        groups = [(_HELP_TITLES[name], it) for name, it in self.groups().items() if it]
        self._services.show(Help(self.tab.title, self.tab.scene.hint, groups))

    # File.

    @key("ctrl+o", tr("Open…"), group="file")
    def open(self) -> None:
        suffixes = (".toml", *(self.tab.scene.file_suffixes or SUFFIXES))
        self._services.show(file_chooser(self._tabs.open_file, suffixes))

    @key("ctrl+s", tr("Save the setup…"), group="file")
    def save(self) -> None:
        self._services.show(SaveDialog(self.tab, self._services, self._gui))

    @key("ctrl+e", tr("Export…"), group="file")
    def export(self) -> None:
        self._services.show(self._exports.menu(self.tab, self._below("menu file")))

    @property
    def has_matrices(self) -> bool:
        return bool(self.tab.scene.copy_entries())

    @key("ctrl+c", tr("Copy the matrices…"), group="file", when="has_matrices")
    def copy_matrices(self) -> None:
        entries = self.tab.scene.copy_entries()
        self._services.show(Menu(self._below("controller more", "menu file"), lambda: entries))

    @key("ctrl+p", tr("Screenshot"), group="file")
    def screenshot(self) -> None:
        self._exports.screenshot(self.tab)

    @property
    def can_copy_model(self) -> bool:
        setup = self.tab.player.setup
        return setup.model.source is not None and not setup.hidden

    @key("ctrl+d", tr("Copy and edit this model"), group="file", when="can_copy_model")
    def copy_model(self) -> None:
        self._tabs.copy_model()

    @key("ctrl+n", tr("New: defaults, no locks"), group="file")
    def reset(self) -> None:
        self._tabs.reset()

    @key("ctrl+z", tr("Undo"), group="file", repeats=True)
    def undo(self) -> None:
        if not self._tabs.undo():
            self._services.say(tr("There is nothing to undo."))

    @key("ctrl+y ctrl+shift+z", tr("Redo"), group="file", repeats=True)
    def redo(self) -> None:
        if not self._tabs.redo():
            self._services.say(tr("There is nothing to redo."))

    @key("ctrl+q", tr("Quit"), group="file")
    def quit(self) -> None:
        self._services.running = False
