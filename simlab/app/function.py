"""A tab's controller in Python: choosing its file, a first one to edit, and reloading it."""

from functools import partial
from pathlib import Path
from typing import cast

from simlab.app.browser_open import Open
from simlab.app.opening import Chooser
from simlab.app.services import Services
from simlab.controllers.function_file import ControllerFile
from simlab.controllers.settings import LoopSettings
from simlab.core.engine.external import PYTHON, asking
from simlab.core.platform.atomic import write_text
from simlab.core.values.messages import tr
from simlab.files.controllers import is_controller, starter_text
from simlab.files.places import documents, free_path, made, shown_path, stamp
from simlab.scenes.player import Player
from simlab.ui.keys import Binding

_WATCH_INTERVAL = 0.4  # s
_CAUTION = tr("The file that you choose is run, so choose only one that you trust.")


class FunctionSlot:
    def __init__(self, player: Player, services: Services) -> None:
        self._player, self._services = player, services
        self.stamp = stamp(player.controller.path if player.controller else None)
        self._waited, self._waiting_note = 0.0, ""

    @property
    def applies(self) -> bool:
        return self._player.setup.takes_function

    def choose(self) -> None:
        self._check_free()
        new = Binding("new controller", "", tr("New file for this system"), self._write_starter)
        title = tr("Controller in Python")
        self._services.show(Open(title, is_controller, self.use, _CAUTION, before=[new]))

    def offer(self, path: Path) -> None:
        """For a file that is dropped on the window: opening alone never runs code."""
        self._check_free()
        label = tr("Run {name} as the controller", name=path.name)
        entry = Binding("run controller", "", label, partial(self.use, path))
        self._services.show(Chooser(tr("Controller in Python"), [entry], _CAUTION))

    def use(self, path: Path) -> None:
        player, controller = self._player, ControllerFile(path)
        if not asking(player.simulation.system):
            player.set({player.system.own("controller"): PYTHON})
        player.connect(controller)
        player.playing, self.stamp = True, stamp(path)
        self._services.say(tr("{name} is the controller. Saving it reloads it.", name=path.name))

    def update(self, elapsed: float) -> None:
        if not (controller := self._player.controller):
            return
        self._note_waiting(controller)
        self._waited += elapsed
        if self._waited < _WATCH_INTERVAL:
            return
        self._waited = 0.0
        if (now := stamp(controller.path)) and now != self.stamp:
            self.stamp = now
            self._player.playing |= bool(controller.error)  # it was the fault that paused the run
            controller.close()
            self._player.connect(controller)
            self._services.say(tr("Reloaded {title}", title=controller.name))

    def _note_waiting(self, controller: ControllerFile) -> None:
        services, waits = self._services, controller.is_slow and self._player.playing
        if waits and not self._waiting_note and not (services.message and services.message.alarm):
            self._waiting_note = tr("Waiting for {name}…", name=controller.name)
            services.say(self._waiting_note, stays=True)
        elif self._waiting_note and not waits:
            if services.message and services.message.text is self._waiting_note:
                services.dismiss()
            self._waiting_note = ""

    def _check_free(self) -> None:
        self._player.setup.check_function(self._player.simulation.system)

    def _write_starter(self) -> None:
        system = self._player.simulation.system
        path = free_path(made(documents()), f"{self._player.setup.model.name}-controller", (".py",))
        write_text(path, starter_text(cast(LoopSettings, system)))
        self.use(path)
        self._player.playing = False  # it does nothing yet, and the system would only fall
        self._services.say(
            tr(
                "Written to {path}. Edit it in any editor: saving reloads it, and Space runs it.",
                path=shown_path(path),
            ),
            stays=True,
        )
