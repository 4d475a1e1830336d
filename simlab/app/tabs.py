"""The tab in each slot of the top bar, and the opening of files into them."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from simlab.app.autosave import recall
from simlab.app.preparing import Preparation
from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.core.engine.cancelling import progress
from simlab.core.engine.commands import Experiment
from simlab.core.platform.atomic import write_text
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr
from simlab.files.places import documents, free_path, made, shown_path, stamp
from simlab.files.recordings import is_table
from simlab.files.setup_reading import open_setup
from simlab.files.setups import Setup
from simlab.models.catalogue import MODELS
from simlab.models.precompile import precompile
from simlab.ui.keys import shown_key

CUSTOM = "model"  # the one slot for a model from a file

_WATCH_INTERVAL = 0.4  # s
_KEPT_TABS = 5  # in each slot, of those that a file or New took the place of


def slot_of(setup: Setup) -> str:
    return CUSTOM if setup.model.source else setup.model.name


class Tabs:
    def __init__(self, services: Services, remembers: bool) -> None:
        self._services, self._remembers = services, remembers
        self.preparation = Preparation(services)
        self.opened: dict[str, Tab] = {}
        self.slot = next(iter(MODELS))
        self._earlier: dict[str, list[Tab]] = defaultdict(list)
        self._later: dict[str, list[Tab]] = defaultdict(list)
        self._stamp: tuple[int, int] | None = None  # of the model file, when it was last read
        self._waited = 0.0

    @property
    def current(self) -> Tab:
        return self.opened[self.slot]

    @property
    def titles(self) -> dict[str, str]:
        titles = {name: model.system.title for name, model in MODELS.items()}
        return titles | ({CUSTOM: self.opened[CUSTOM].title} if CUSTOM in self.opened else {})

    def _left_at(self, slot: str) -> Tab | None:
        """The slot's tab as it was left, from this start or from the last."""
        if slot not in self.opened and slot in MODELS and self._remembers:
            with suppress(SimlabError):
                if (last := recall(slot)) and slot_of(last) == slot:
                    return Tab(last, self._services)
        return self.opened.get(slot)

    def switch(self, slot: str) -> None:
        self.preparation.forget()
        self.opened[slot] = self._left_at(slot) or Tab(Setup.of(MODELS[slot]), self._services)
        if slot != self.slot and self.slot in self.opened and self.current.view:
            self.current.view.work.cancel()
        self.slot = slot

    def put(self, setup: Setup, switch: bool = True) -> None:
        """Open a setup whose model is prepared. Undo leads back to what it takes the place of."""
        slot, tab = slot_of(setup), Tab(setup, self._services)
        if old := self._left_at(slot):
            tab.shows_panels = old.shows_panels
            self._earlier[slot] = [*self._earlier[slot], old][-_KEPT_TABS:]
        self._later[slot].clear()
        self._seat(slot, tab)
        if switch:
            self.switch(slot)

    def _seat(self, slot: str, tab: Tab) -> None:
        if slot in self.opened:
            self.opened[slot].open_view(None)
            self.opened[slot].scene.put_down()
            if controller := self.opened[slot].player.controller:
                controller.close()
        self.opened[slot] = tab
        if slot == CUSTOM:
            self._stamp = stamp(tab.player.setup.model_file)

    def undo(self) -> bool:
        """The last change of parameters; with none left, the opening of this setup."""
        return self.current.player.undo() or self._exchange(self._earlier, self._later)

    def redo(self) -> bool:
        return self.current.player.redo() or self._exchange(self._later, self._earlier)

    def _exchange(self, source: dict[str, list[Tab]], sink: dict[str, list[Tab]]) -> bool:
        if not source[self.slot]:
            return False
        sink[self.slot].append(self.current)
        self._seat(self.slot, source[self.slot].pop())
        return True

    def open_file(self, path: Path) -> None:
        if path.suffix.lower() in self.current.scene.file_suffixes:
            self.current.scene.open_file(path)
        elif path.suffix.lower() == ".py":
            self.current.function.offer(path)
        elif is_table(path):
            self.current.open_table(path)
        else:
            self._services.start(
                tr("Opening {name}…", name=path.name),
                partial(_load, path),
                partial(self._opened, path),
            )

    def _opened(self, path: Path, setup: Setup) -> None:
        from simlab.models.custom.system import CustomSystem  # a start does not wait for it

        self.put(setup)
        undo = tr("{key} brings back what was here.", key=shown_key("ctrl+z"))
        back = undo if self._earlier[self.slot] else ""
        system, opened = setup.experiment.system, tr("Opened {name}.", name=path.name)
        if setup.model_file == path and isinstance(system, CustomSystem):
            opened = system.description.suggestion or opened
        self._services.say(joined([opened, back]))

    def copy_model(self) -> None:
        """Put the open model in the user's folder, and watch that copy."""
        player = self.current.player
        path = free_path(made(documents()), self.current.title, (".toml",))
        write_text(path, player.setup.model.source or "")
        player.setup, self._stamp = replace(player.setup, model_file=path), stamp(path)
        self._services.say(
            tr(
                "Copied to {path}. Edit it in any editor: saving reloads it.", path=shown_path(path)
            ),
            stays=True,
        )

    def watch(self, elapsed: float) -> None:
        """Reload the model whenever its file is saved. If that fails, the last good one runs on."""
        self._waited += elapsed
        if self._waited < _WATCH_INTERVAL or CUSTOM not in self.opened or self._services.jobs:
            return
        self._waited, path = 0.0, self.opened[CUSTOM].player.setup.model_file
        if path and (now := stamp(path)) and now != self._stamp:
            self._stamp = now
            done = partial(self._reloaded, self.opened[CUSTOM], now)
            self._services.start(
                tr("Reloading {name}…", name=path.name), partial(_reload, path), done
            )

    def _reloaded(self, tab: Tab, read_at: tuple[int, int], outcome: Setup | SimlabError) -> None:
        if tab is not self.opened[CUSTOM]:  # something else was opened meanwhile
            return
        if isinstance(outcome, SimlabError):  # the user is in an editor, and looks here later
            text = joined([outcome.message, tr("The last good model runs on.")])
            self._services.say(text, alarm=True, stays=True)
            return
        self.put(replace(outcome, notebook=tab.player.setup.notebook), switch=False)
        self.opened[CUSTOM].data.data = tab.data.data
        self._stamp = read_at  # a save made while it compiled is still to come
        self._services.say(tr("Reloaded {title}", title=outcome.model.system.title))

    def reset(self) -> None:
        old = self.current.player.setup
        if old.model.source and old.hidden:
            raise SimlabError(
                tr("this model's own values would give away what is hidden. Open another file.")
            )
        self.put(Setup(old.model, Experiment(old.model.build()), model_file=old.model_file))


def _load(path: Path) -> Setup:
    setup = open_setup(path)
    progress(0.3)
    precompile(setup.model)
    return setup


def _reload(path: Path) -> Setup | SimlabError:
    try:
        return _load(path)
    except SimlabError as error:
        return error
