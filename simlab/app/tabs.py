"""The scenes that are open, and the opening of files into them."""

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


def slot_of(setup: Setup) -> str:
    return CUSTOM if setup.model.source else setup.model.name


class Tabs:
    def __init__(self, host: Host, remembers: bool) -> None:
        self._host, self._remembers = host, remembers
        self.desks: dict[str, Desk] = {}
        self.slot = next(iter(MODELS))
        self._stamp: tuple[int, int] | None = None  # of the model file, when it was last read
        self._waited = 0.0

    @property
    def desk(self) -> Desk:
        return self.desks[self.slot]

    @property
    def titles(self) -> dict[str, str]:
        titles = {name: model.system.title for name, model in MODELS.items()}
        return titles | ({CUSTOM: self.desks[CUSTOM].title} if CUSTOM in self.desks else {})

    def switch(self, slot: str) -> None:
        if slot not in self.desks:
            with suppress(SimlabError):
                if self._remembers and (last := recall(slot)) and slot_of(last) == slot:
                    self.desks[slot] = Desk(last, self._host)
        if slot not in self.desks:
            self.desks[slot] = Desk(Setup.of(MODELS[slot]), self._host)
        if slot != self.slot and self.slot in self.desks and self.desk.view:
            self.desk.view.work.cancel()
        self.slot = slot

    def put(self, setup: Setup, switch: bool = True) -> None:
        """Open a setup whose model is prepared."""
        slot, desk = slot_of(setup), Desk(setup, self._host)
        if old := self.desks.get(slot):
            old.open_view(None)
            desk.shows_panels = old.shows_panels
        self.desks[slot] = desk
        if slot == CUSTOM:
            self._stamp = _stamp(setup.model_file)
        if switch:
            self.switch(slot)

    def open_file(self, path: Path) -> None:
        if path.suffix.lower() in self.desk.scene.file_suffixes:
            self.desk.scene.open_file(path)
        else:
            self._host.start(
                f"Opening {path.name}", partial(_load, path), partial(self._opened, path)
            )

    def _opened(self, path: Path, setup: Setup) -> None:
        self.put(setup)
        self._host.say(f"Opened {path.name}")

    def copy_model(self) -> None:
        """Put the open model in the user's folder, and watch that copy."""
        bench = self.desk.bench
        path = free_path(made(documents()), self.desk.title, (".toml",))
        write_text(path, bench.setup.model.source or "")
        bench.setup, self._stamp = replace(bench.setup, model_file=path), _stamp(path)
        self._host.say(f"Copied to {shown_path(path)}. Edit it in any editor: saving reloads it.")

    def watch(self, elapsed: float) -> None:
        """Reload the model whenever its file is saved. If that fails, the last good one runs on."""
        self._waited += elapsed
        if self._waited < _WATCH_INTERVAL or CUSTOM not in self.desks or self._host.jobs:
            return
        self._waited, path = 0.0, self.desks[CUSTOM].bench.setup.model_file
        if path and (stamp := _stamp(path)) and stamp != self._stamp:
            self._stamp = stamp
            self._host.start(
                f"Reloading {path.name}", partial(_load, path), partial(self._reloaded, stamp)
            )

    def _reloaded(self, stamp: tuple[int, int], setup: Setup) -> None:
        self.put(setup, switch=False)
        self._stamp = stamp  # a save made while it compiled is still to come
        self._host.say(f"Reloaded {setup.model.system.title}")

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
