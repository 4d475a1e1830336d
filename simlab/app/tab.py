"""Everything that belongs to one scene's tab, and stays as it is while another is open."""

import math
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pygame import FRect as Rect

from simlab.app.about import TITLE, AboutPage
from simlab.app.arrows import draw_arrows
from simlab.app.authoring import Draft
from simlab.app.data import DataSlot
from simlab.app.energy_bars import EnergyBars, has_bars
from simlab.app.exercise import ExerciseCard
from simlab.app.fitting import FitView
from simlab.app.function import FunctionSlot
from simlab.app.playing import PlayingView
from simlab.app.plots import Plots
from simlab.app.services import Services
from simlab.app.stopwatch import Stopwatch
from simlab.app.studies import StudyView
from simlab.app.tools import Instrument
from simlab.app.views import View
from simlab.core.values.hidden import known, optional
from simlab.core.values.messages import joined, tr
from simlab.files.setups import Setup
from simlab.scenes import scene_for
from simlab.scenes.about import Trial
from simlab.scenes.player import Player
from simlab.ui.canvas import Point
from simlab.ui.form import Form
from simlab.ui.gui import LEFT, MIDDLE, TURNS, Gesture, Gui, Region
from simlab.ui.keys import shown_key
from simlab.ui.widgets import Scroll, on_click

_ZOOMS = (0.05, 200.0)
_READING = 8.0  # s


class _Advice(NamedTuple):
    """What to look for in a trial."""

    text: str
    run: object
    replaces: str  # the scene's hint when it began


class Tab:
    def __init__(self, setup: Setup, services: Services) -> None:
        self.player = Player(setup)
        self.scene = scene_for(setup.model)(self.player)
        self.scene.say, self.scene.explore = services.say, self.open_study
        self.scene.show, self._services = services.show, services
        self.function = FunctionSlot(self.player, services)
        self.scene.choose_function = self.function.choose
        self.data = DataSlot(self.scene, services)
        self._fit_view = FitView(self.data, self.scene, services)  # it keeps its result
        self.plots = Plots(self.scene, services, self.data)
        self.card, self.draft = ExerciseCard(self.player, services), Draft.of(setup)
        self.form, self.scroll = Form(services.show), Scroll("panel")
        self.shows_panels = self.scene.opens_with_panels
        self.shows_velocities = self.shows_forces = self.shows_expert_readouts = False
        self.instrument: Instrument | None = None
        self.stopwatch = Stopwatch(self.player)
        self.energy_bars = EnergyBars(self.scene)
        self.view: View | None = None
        self.autosaved_notebook = setup.notebook
        self.notebook_file: Path | None = None  # in which it is autosaved
        self._advice = _Advice("", None, "")

    @property
    def title(self) -> str:
        return self.player.setup.model.system.title

    @property
    def hint(self) -> str:
        if self.plots.cursors.in_hand:
            return tr(
                "Cursors: click a plot at two moments; peaks attract them. Esc puts them down."
            )
        if self.instrument:
            return self.instrument.hint
        if self._is_in_trial:
            return self._advice.text
        hint = self._own_hint
        if self.shows_panels or self.scene.opens_with_panels:
            return hint
        return joined([hint, tr("Tab opens the panels.")])

    @property
    def _is_in_trial(self) -> bool:
        """Its advice gives way to a new run or, once there was time to read it, to a new hint."""
        player, advice = self.player, self._advice
        if advice.run is not player.simulation:
            return False
        return (player.playing and self.scene.t < _READING) or advice.replaces == self._own_hint

    @property
    def _own_hint(self) -> str:
        return known(lambda: self.scene.hint, "")

    def open_about(self) -> None:
        self._services.show(AboutPage(self.scene, self.title, self._begin_trial))

    def _begin_trial(self, trial: Trial) -> None:
        scene, player = self.scene, self.player
        scene.put_down()
        player.choose_preset(trial.preset, trial.values)
        player.playing, scene.zoom, scene.pan = True, 1.0, (0.0, 0.0)
        for switch in {name for it in scene.about().trials for name in it.shows}:
            setattr(scene, switch, switch in trial.shows)
        self.stopwatch.is_shown = trial.is_timed
        if trial.then:
            trial.then()
        back = tr("{key} goes back.", key=shown_key("ctrl+z"))
        self._advice = _Advice(joined([trial.text, back]), player.simulation, self._own_hint)

    def open_study(self, name: str) -> None:
        self.player.setup.check_open()
        study = self.player.setup.model.study(name, self.scene.system)
        view = PlayingView if study.plays else StudyView
        self.open_view(view(study, self.scene, self._services))

    def open_table(self, path: Path) -> None:
        def show() -> None:
            self.shows_panels, self.plots.enlarged = True, None
            if not isinstance(self.view, FitView):
                self.open_view(None)

        self.data.open(path, show)

    def open_fit(self) -> None:
        self.open_view(self._fit_view)

    def open_view(self, view: View | None) -> None:
        if self.view:
            self.view.work.cancel()
        self.view, self.scroll.offset = view, 0
        if view:
            view.close = lambda: self.open_view(None)
            view.update()

    def look_like(self, other: "Tab") -> None:
        """Take over its switches: what is shown, and how."""
        self.scene.look_like(other.scene)
        self.plots.look_like(other.plots)
        self.shows_velocities, self.shows_forces = other.shows_velocities, other.shows_forces
        self.data.data = other.data.data

    def draw_stage(self, gui: Gui, rect: Rect) -> None:
        with gui.canvas.clipped(rect), self.scene.drawing():
            gui.add(Region(rect, "stage", self._press, self._zoom, self._hover))
            self.draw_scene(gui, rect)
            gui.in_turn("foot", rect, 2, 2 * TURNS, self, partial(self._draw_foot, gui, rect))

    def draw_scene(self, gui: Gui, rect: Rect) -> None:
        """All of the stage that a film shows."""
        canvas, scene = gui.canvas, self.scene
        with optional():
            scene.draw(gui)
        with optional():
            draw_arrows(canvas, scene, self.shows_velocities, self.shows_forces)
        self.data.draw_body(canvas)
        if self.instrument:
            self.instrument.draw(canvas)
        right, top = scene.plant_area.right - 12, rect.top + 46
        if self.stopwatch.is_shown:
            top = self.stopwatch.draw(gui, (right, top)).bottom + 8
        if scene.shows_energy and has_bars(scene.system):
            with optional():
                self.energy_bars.draw(gui, (right, top))

    def _draw_foot(self, gui: Gui, stage: Rect) -> None:
        """The way to the scene's page, and the hint."""
        canvas, theme = gui.canvas, gui.canvas.theme
        place = Rect(stage.left + 8, stage.bottom - 26, canvas.width_of(TITLE, 12) + 20, 22)
        hot = gui.add(Region(place, "about", on_click(self.open_about)))
        canvas.box(place, theme.hover if hot else theme.panel, 11, theme.accent)
        canvas.text(TITLE, place.center, theme.accent, 12, "center")
        in_hand = self.instrument or self.plots.cursors.in_hand
        plain = theme.accent if self._is_in_trial else theme.muted
        colour = theme.rgb("yellow" if in_hand else plain)
        lines = canvas.wrap(self.hint, stage.right - place.right - 16, 12)
        width = max((canvas.width_of(it, 12) for it in lines), default=0)
        left = max(stage.centerx - width / 2, place.right + 8)
        for index, line in enumerate(reversed(lines)):
            at = (left, stage.bottom - (9 if lines[1:] else 15) - 14 * index)
            canvas.text(line, at, colour, 12)

    def _press(self, point: Point, button: int) -> Gesture | None:
        scene = self.scene
        if self.instrument and button == LEFT:
            return self.instrument.press(point)
        if not self.instrument and button != MIDDLE and (gesture := scene.press(point, button)):
            return gesture
        x, y = scene.pan[0] - point[0], scene.pan[1] - point[1]

        def pan(to: Point) -> None:
            scene.pan = (x + to[0], y + to[1])

        return Gesture(pan) if button == MIDDLE or scene.zoom != 1 else None

    def _hover(self, point: Point) -> None:
        if self.player.live and not self.instrument:
            self.scene.hover(point)

    def _zoom(self, point: Point, notches: float) -> None:
        """About the pointer, so that what is under it stays there."""
        scene = self.scene
        under = scene.camera.world(point)
        zoom = scene.zoom * math.pow(1.15, min(max(notches, -10), 10))
        scene.zoom = min(max(zoom, _ZOOMS[0]), _ZOOMS[1])
        x, y = scene.camera.at(*under)
        scene.pan = (scene.pan[0] + point[0] - x, scene.pan[1] + point[1] - y)
