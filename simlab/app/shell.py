"""The main loop. Data goes one way round it: input → command → simulation → trace → drawing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import pygame

from simlab.app import panel
from simlab.app.autosave import Autosave
from simlab.app.commands import Commands
from simlab.app.layout import draw_window
from simlab.app.services import Activity, Services
from simlab.app.tabs import Tabs
from simlab.app.window import Window
from simlab.core.values.messages import tr
from simlab.core.values.notices import listening
from simlab.files.recent import note_recent
from simlab.files.settings import Settings
from simlab.ui.editor import Editor
from simlab.ui.gui import MIDDLE, Gui
from simlab.ui.keys import Binding, key_names
from simlab.ui.theme import THEMES

FRAME = 1 / 60

_PHYSICS_BUDGET = 0.003  # s of each frame
_TIP_DELAY = 0.5  # s
_IDLE_WAIT = 200  # ms
_LIST_KEYS = {"up", "down", "pgup", "pgdn", "ctrl+up"}  # of no use to a field of one line


class Shell:
    def __init__(self, window: Window, settings: Settings, remembers: bool) -> None:
        self.window = window
        self.gui = Gui(window.fit(THEMES[settings.theme], settings.text_size))
        self.services = Services(settings)
        self.tabs = Tabs(self.services, remembers)
        self.commands = Commands(self.tabs, self.services, self.gui, window)
        self._autosave = Autosave(self.tabs.opened, self.services) if remembers else None
        self._still = 0.0  # seconds since the last event
        self._stale = 2  # frames to draw though nothing moves; hovering shows one frame late
        self._beats = count()
        self._quit_refused_for: Activity | None = None
        self._until_finished = ExitStack()
        self._until_finished.enter_context(listening(self.services.warn))

    @property
    def resting(self) -> bool:
        return self._still > _TIP_DELAY

    @property
    def _busy(self) -> bool:
        tab = self.tabs.current
        moving = tab.view.progress is not None if tab.view else tab.player.playing
        moving = moving or (not tab.view and tab.scene.is_animated)
        return moving or bool(self.services.jobs) or self._stale > 0

    def run(self) -> None:
        clock, last = pygame.time.Clock(), time.perf_counter()
        try:
            while self.services.running:
                waited = [] if self._busy else [pygame.event.wait(_IDLE_WAIT)]
                events = [it for it in waited if it.type != pygame.NOEVENT] + pygame.event.get()
                now = time.perf_counter()
                self.frame(events, min(now - last, FRAME) if waited and events else now - last)
                last = now
                clock.tick(1 / FRAME)
        finally:
            self.finish()

    def finish(self) -> None:
        """Finish the files that the user has not given up, and remember where everything stands."""
        self.tabs.preparation.close()
        for tab in self.tabs.opened.values():
            tab.open_view(None)
            tab.scene.put_down()
            if tab.player.controller:
                tab.player.controller.close()
        if self.services.jobs:
            self.window.handle.hide()  # a window that waits would look frozen
        if self._quit_refused_for:
            for task in self._long_jobs:
                task.job.cancel()
        for task in self.services.jobs:
            task.job.wait(None)
        self._until_finished.close()
        if self._autosave:
            self._autosave.flush()

    def frame(
        self, events: Sequence[pygame.event.Event], elapsed: float, budget: float = _PHYSICS_BUDGET
    ) -> None:
        for event, following in zip(events, [*events[1:], None], strict=False):
            # Of several motions in a row, only the last one matters.
            if not (following and event.type == following.type == pygame.MOUSEMOTION):
                with self.services.guard(), self._leaving_messages_behind():
                    self._handle(event)
                self.services.update()
        was_resting, was_busy = self.resting, self._busy
        self._still = 0.0 if events else self._still + elapsed
        with self.services.guard():
            self._update(elapsed, budget)
        has_news = self.services.update()
        if has_news or events or was_resting != self.resting:
            self._stale = 2
        tab, acted = self.tabs.current, any(it.type != pygame.MOUSEMOTION for it in events)
        if tab.player.playing and not (tab.view or acted or has_news):
            self.gui.beat = next(self._beats)
        if was_busy or self._busy:
            self._stale = max(self._stale - 1, 0)
            self.draw()
            self.window.present()

    def draw(self) -> None:
        settings = self.services.settings
        self.gui.canvas = self.window.fit(THEMES[settings.theme], settings.text_size)
        draw_window(self.gui, self.tabs, self.services, self.commands, self.resting)

    def _update(self, elapsed: float, budget: float) -> None:
        self.tabs.watch(elapsed)
        number = list(self.tabs.titles).index(self.tabs.slot) + 1
        if number != self.services.settings.scene:
            self.services.configure(scene=number)
        if self._autosave:
            self._autosave.update(elapsed)
        self.services.running = self.services.running or not self._allows_quitting()
        tab = self.tabs.current
        tab.data.update()
        tab.function.update(elapsed)
        if tab.view:
            tab.view.update()
        elif tab.player.playing:
            try:
                tab.player.run(elapsed, budget)
            except Exception:
                tab.player.playing = False
                raise
            if failure := tab.player.simulation.failure:
                # Whoever writes a controller is in an editor, and looks here later.
                self.services.say(failure, alarm=True, stays=bool(tab.player.controller))
        tab.scene.update(held=self.gui.dragged == "stage")

    def _allows_quitting(self) -> bool:
        """Not at the first asking, while a long file is being written."""
        if (long := self._long_jobs) and long[-1] is not self._quit_refused_for:
            self._quit_refused_for = long[-1]
            self.services.say(tr("A file is still being written. To cancel it, quit again."), True)
            return False
        return not self._autosave or self._autosave.allows_quitting()

    @property
    def _long_jobs(self) -> list[Activity]:
        return [it for it in self.services.jobs if it.cancellable]

    @contextmanager
    def _leaving_messages_behind(self) -> Iterator[None]:
        """A message is about the scene or the view in which it was said."""
        tab, view, message = self.tabs.current, self.tabs.current.view, self.services.message
        yield
        has_left = self.tabs.current is not tab or tab.view is not view
        if has_left and self.services.message is message:
            self.services.dismiss()

    def _handle(self, event: pygame.event.Event) -> None:
        gui = self.gui
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.services.running = False
        elif event.type == pygame.MOUSEMOTION:
            gui.move(self.window.logical(event.pos))
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            pans = pygame.key.get_mods() & pygame.KMOD_SHIFT and gui.is_hot("stage")
            gui.press(self.window.logical(event.pos), event.button, MIDDLE if pans else None)
        elif event.type == pygame.MOUSEBUTTONUP:
            gui.release(event.button)
        elif event.type == pygame.MOUSEWHEEL:
            # SDL adds a trackpad's fractions up into `y`. Most never arrive as `precise_y`, since
            # pygame drops the events between two whole notches. A sideways swipe drifts: skip it.
            if event.y and abs(event.precise_y) >= abs(event.precise_x):
                gui.wheel(min(max(event.y, -20), 20))
        elif event.type == pygame.WINDOWLEAVE and not gui.dragged:
            gui.pointer = None
        elif event.type in (pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED):
            gui.canvas.forget()
        elif event.type == pygame.WINDOWFOCUSLOST:
            gui.let_go()
        elif event.type == pygame.DROPFILE:
            gui.let_go()
            self.tabs.open_file(Path(event.file))
            note_recent(Path(event.file))
        elif event.type == pygame.KEYUP:
            if gui.editor:
                gui.editor.is_new = False  # an input method sends text without a key press
            if binding := gui.held.pop(event.key, None):
                binding.run(False)
        elif event.type == pygame.KEYDOWN:
            self._press_key(event)
        elif event.type == pygame.TEXTINPUT and gui.editor and not gui.editor.is_new:
            gui.type(event)

    def _press_key(self, event: pygame.event.Event) -> None:
        repeated, names = event.key in self.gui.held, key_names(event)
        self.gui.held.setdefault(event.key, None)
        if "esc" in names and repeated:
            return
        if "esc" in names and (editor := self.gui.editor) and not editor.error:
            # The field goes with what holds it. The note on a refused value lies above both.
            self.gui.editor = None if self.services.popup or self._is_in_view(editor) else editor
        popup, editor = self.services.popup, self.gui.editor
        is_for_list = popup and bool(_LIST_KEYS.intersection(names))
        if editor and (editor.takes_enter or not is_for_list):
            editor.is_new = False
            if editor.takes_enter or not (repeated and "enter" in names):
                self.gui.type(event)
        elif popup:
            if "esc" in names:
                popup.close()
            elif names and (is_for_list or not repeated):
                popup.press_key(names)
        elif binding := self._binding(names):
            if binding.held and not repeated:
                self.gui.held[event.key] = binding
                binding.run(True)
            elif not binding.held and (binding.repeats or not repeated):
                if binding.group not in ("", "playback"):
                    self.gui.release()  # what is dragged may be about to go from view
                binding.run()
                if self.gui.editor:
                    self.gui.editor.is_new = True  # the key that opened it also sends its letter

    def _is_in_view(self, editor: Editor) -> bool:
        """And not in the panel beside it."""
        tab = self.tabs.current
        right = self.gui.canvas.rect.width - (panel.WIDTH if tab.shows_panels else 0)
        fields = (it for it in self.gui.regions if it.name == editor.name)
        return bool(tab.view) and any(it.rect.left < right for it in fields)

    def _binding(self, names: Sequence[str]) -> Binding | None:
        bindings = [it for group in self.commands.groups().values() for it in group]
        return next((it for name in names for it in bindings if it.answers_to([name])), None)
