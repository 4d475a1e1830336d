"""The scenes that are open, and the opening of files into them."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from simlab.app.desk import Desk
from simlab.app.host import Host
from simlab.app.memory import recall
from simlab.core.atomic import write_text
from simlab.core.commands import Experiment
from simlab.core.errors import SimlabError
from simlab.files.places import documents, free_path, made, shown_path
from simlab.files.setups import Setup, open_setup
from simlab.models.catalogue import MODELS
from simlab.ui.jobs import Progress

CUSTOM = "model"  # the one tab for a model from a file

_WATCH_INTERVAL = 0.4  # s
_KEPT_DESKS = 5  # in each tab, of those that a file or New took the place of


def slot_of(setup: Setup) -> str:
    return CUSTOM if setup.model.source else setup.model.name


class Tabs:
    def __init__(self, host: Host, remembers: bool) -> None:
        self._host, self._remembers = host, remembers
        self.desks: dict[str, Desk] = {}
        self.slot = next(iter(MODELS))
        self._earlier: dict[str, list[Desk]] = defaultdict(list)
        self._later: dict[str, list[Desk]] = defaultdict(list)
        self._stamp: tuple[int, int] | None = None  # of the model file, when it was last read
        self._waited = 0.0

    @property
    def desk(self) -> Desk:
        return self.desks[self.slot]

    @property
    def titles(self) -> dict[str, str]:
        titles = {name: model.system.title for name, model in MODELS.items()}
        return titles | ({CUSTOM: self.desks[CUSTOM].title} if CUSTOM in self.desks else {})

    def _left_at(self, slot: str) -> Desk | None:
        """The tab's work, from this start or from the last."""
        if slot not in self.desks and slot in MODELS and self._remembers:
            with suppress(SimlabError):
                if (last := recall(slot)) and slot_of(last) == slot:
                    return Desk(last, self._host)
        return self.desks.get(slot)

    def switch(self, slot: str) -> None:
        self.desks[slot] = self._left_at(slot) or Desk(Setup.of(MODELS[slot]), self._host)
        if slot != self.slot and self.slot in self.desks and self.desk.view:
            self.desk.view.work.cancel()
        self.slot = slot

    def put(self, setup: Setup, switch: bool = True) -> None:
        """Open a setup whose model is prepared. Undo leads back to what it takes the place of."""
        slot, desk = slot_of(setup), Desk(setup, self._host)
        if old := self._left_at(slot):
            desk.shows_panels = old.shows_panels
            self._earlier[slot] = [*self._earlier[slot], old][-_KEPT_DESKS:]
        self._later[slot].clear()
        self._seat(slot, desk)
        if switch:
            self.switch(slot)

    def _seat(self, slot: str, desk: Desk) -> None:
        if slot in self.desks:
            self.desks[slot].open_view(None)
        self.desks[slot] = desk
        if slot == CUSTOM:
            self._stamp = _stamp(desk.bench.setup.model_file)

    def undo(self) -> bool:
        """The last change of parameters; with none left, the opening of this setup."""
        return self.desk.bench.undo() or self._exchange(self._earlier, self._later)

    def redo(self) -> bool:
        return self.desk.bench.redo() or self._exchange(self._later, self._earlier)

    def _exchange(self, source: dict[str, list[Desk]], sink: dict[str, list[Desk]]) -> bool:
        if not source[self.slot]:
            return False
        sink[self.slot].append(self.desk)
        self._seat(self.slot, source[self.slot].pop())
        self._host.dismiss()
        return True

    def open_file(self, path: Path) -> None:
        if path.suffix.lower() in self.desk.scene.file_suffixes:
            self.desk.scene.open_file(path)
        else:
            self._host.start(
                f"Opening {path.name}", partial(_load, path), partial(self._opened, path)
            )

    def _opened(self, path: Path, setup: Setup) -> None:
        self.put(setup)
        back = " Ctrl+Z brings back what was here." if self._earlier[self.slot] else ""
        self._host.say(f"Opened {path.name}.{back}")

    def copy_model(self) -> None:
        """Put the open model in the user's folder, and watch that copy."""
        bench = self.desk.bench
        path = free_path(made(documents()), self.desk.title, (".toml",))
        write_text(path, bench.setup.model.source or "")
        bench.setup, self._stamp = replace(bench.setup, model_file=path), _stamp(path)
        self._host.say(
            f"Copied to {shown_path(path)}. Edit it in any editor: saving reloads it.", stays=True
        )

    def watch(self, elapsed: float) -> None:
        """Reload the model whenever its file is saved. If that fails, the last good one runs on."""
        self._waited += elapsed
        if self._waited < _WATCH_INTERVAL or CUSTOM not in self.desks or self._host.jobs:
            return
        self._waited, path = 0.0, self.desks[CUSTOM].bench.setup.model_file
        if path and (stamp := _stamp(path)) and stamp != self._stamp:
            self._stamp = stamp
            done = partial(self._reloaded, self.desks[CUSTOM], stamp)
            self._host.start(f"Reloading {path.name}", partial(_reload, path), done)

    def _reloaded(self, desk: Desk, stamp: tuple[int, int], outcome: Setup | SimlabError) -> None:
        if desk is not self.desks[CUSTOM]:  # something else was opened meanwhile
            return
        if isinstance(outcome, SimlabError):  # the user is in an editor, and looks here later
            self._host.say(f"{outcome} The last good model runs on.", alarm=True, stays=True)
            return
        self.put(outcome, switch=False)
        self._stamp = stamp  # a save made while it compiled is still to come
        self._host.say(f"Reloaded {outcome.model.system.title}")

    def reset(self) -> None:
        old = self.desk.bench.setup
        self.put(Setup(old.model, Experiment(old.model.build()), model_file=old.model_file))


def _stamp(path: Path | None) -> tuple[int, int] | None:
    try:
        status = path.stat() if path else None
    except OSError:
        return None
    return (status.st_mtime_ns, status.st_size) if status else None


def _load(path: Path, progress: Progress) -> Setup:
    setup = open_setup(path)
    progress(0.3)
    setup.model.prepare()
    return setup


def _reload(path: Path, progress: Progress) -> Setup | SimlabError:
    try:
        return _load(path, progress)
    except SimlabError as error:
        return error
