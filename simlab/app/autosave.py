"""What comes back after a quit or a crash: each scene's last state, and every notebook.

Windows share the file of a scene's last state. So a notebook is also kept in a file that only its
own tab writes, and that nothing deletes.
"""

import math
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.core.platform.atomic import write_text
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, sentence, tr
from simlab.files.document import Document
from simlab.files.places import file_stem, made, notebooks_folder, stamp, state_folder
from simlab.files.settings import Settings
from simlab.files.setup_reading import read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.files.text import read_text
from simlab.ui.jobs import Job
from simlab.ui.keys import shown_key

_INTERVAL = 3.0  # s


def _path(slot: str) -> Path:
    return state_folder() / f"last-{slot}.toml"


def recall(slot: str) -> Setup | None:
    try:
        return replace(read_setup(read_text(_path(slot)), tr("the last state")), until=None)
    except SimlabError:
        return None


class _LastState:
    """This window's part in one scene's file."""

    def __init__(self, slot: str, tab: Tab) -> None:
        self._path, self._stamp = _path(slot), stamp(_path(slot))
        self._work = tab.player.setup.notebook, tab.player.setup.exercise
        self._saved: Setup | None = None

    def save(self, setup: Setup) -> None:
        """A window that was merely left open gives way to the notebook of another."""
        if setup == self._saved and (not setup.notebook.rows or stamp(self._path) == self._stamp):
            return
        text, work = setup_text(setup), (setup.notebook, setup.exercise)
        if work != self._work or not self._holds_another_notebook(text):
            write_text(self._path, text)
            self._stamp, self._work, self._saved = stamp(self._path), work, setup

    def _holds_another_notebook(self, text: str) -> bool:
        with suppress(SimlabError):
            if stamp(self._path) != self._stamp:
                theirs = Document(read_text(self._path), "").data.get("notebook")
                return theirs not in (None, Document(text, "").data.get("notebook"))
        return False


class Autosave:
    def __init__(self, opened: Mapping[str, Tab], services: Services) -> None:
        self._opened, self._services = opened, services
        self._states: dict[str, _LastState] = {}
        self._settings: Settings | None = None  # as they were last saved
        self._notebooks: dict[Path, Setup] = {}  # those that are not yet on disk
        self._failure = ""  # why not
        self._is_told = self._quit_refused = False  # since the last edit
        self._waited = 0.0
        self._job: Job | None = None

    def update(self, elapsed: float) -> None:
        self._waited += elapsed
        self._notice_changes()
        self._collect(0)
        if self._waited > _INTERVAL and not self._job:
            self._start()

    def flush(self) -> None:
        self._notice_changes()
        self._collect(None)
        self._start()
        self._collect(None)

    def allows_quitting(self) -> bool:
        """Not at the first asking, if a notebook would be lost."""
        self._notice_changes()
        if self._notebooks:
            self.flush()
        if not self._notebooks or self._quit_refused:
            return True
        self._quit_refused = True
        self._services.warn(joined([self._failure, tr("To quit without it, quit again.")]))
        return False

    def _notice_changes(self) -> None:
        for slot, tab in self._opened.items():
            if slot not in self._states:
                self._states[slot] = _LastState(slot, tab)
            if (notebook := tab.player.setup.notebook) is tab.autosaved_notebook:
                continue
            tab.autosaved_notebook, self._is_told, self._quit_refused = notebook, False, False
            self._waited = math.inf  # a measurement does not wait
            if notebook.rows:
                tab.notebook_file = tab.notebook_file or _new_notebook_file(tab)
                self._notebooks[tab.notebook_file] = tab.player.from_here()
            else:  # the rows that were cleared stay in their file
                tab.notebook_file = None

    def _start(self) -> None:
        states = {self._states[slot]: tab.player.from_here() for slot, tab in self._opened.items()}
        work = partial(self._write, dict(self._notebooks), states, self._services.settings)
        self._job, self._waited = Job(work), 0.0

    def _write(
        self, notebooks: dict[Path, Setup], states: dict[_LastState, Setup], settings: Settings
    ) -> dict[Path, Setup] | SimlabError:
        """Returns the notebooks, once they are on disk. Whatever fails is tried again next time."""
        try:
            for path, setup in notebooks.items():
                made(path.parent)
                write_text(path, setup_text(setup))
        except SimlabError as error:
            return error
        with suppress(SimlabError):
            made(state_folder())
            for state, setup in states.items():
                state.save(setup)
            if settings != self._settings:
                settings.save()
                self._settings = settings
        return notebooks

    def _collect(self, patience: float | None) -> None:
        if not (self._job and self._job.wait(patience)):
            return
        job, self._job = self._job, None
        if isinstance(outcome := job.outcome(), SimlabError):
            if not self._is_told:
                self._failure, self._is_told = _unsaved(outcome), True
                self._services.warn(self._failure)
            return
        self._notebooks = {k: it for k, it in self._notebooks.items() if outcome.get(k) is not it}
        if self._failure:
            self._failure = ""
            self._services.say(tr("The notebook is saved again."))


def _new_notebook_file(tab: Tab) -> Path:
    setup = tab.player.setup
    name = file_stem(setup.exercise.title or setup.model.name)
    return notebooks_folder() / f"{name} {time.strftime('%Y-%m-%d')} {secrets.token_hex(3)}.toml"


def _unsaved(error: SimlabError) -> str:
    remedy = tr(
        "The notebook is not on disk. Make room, or save it elsewhere with {key}.",
        key=shown_key("ctrl+s"),
    )
    return joined([remedy, sentence(error)])
