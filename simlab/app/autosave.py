"""The last state of each scene, kept on disk so that it comes back after a quit or a crash."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from simlab.app.tab import Tab
from simlab.core.platform.atomic import write_text
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.files.places import made, state_folder
from simlab.files.settings import Settings
from simlab.files.setup_reading import read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.files.text import read_text
from simlab.ui.jobs import Job

_INTERVAL = 3.0  # s


def _path(slot: str) -> Path:
    return state_folder() / f"last-{slot}.toml"


def recall(slot: str) -> Setup | None:
    try:
        return replace(read_setup(read_text(_path(slot)), tr("the last state")), until=None)
    except SimlabError:
        return None


class Autosave:
    def __init__(self) -> None:
        self._saved: dict[str, object] = {}
        self._waited = 0.0
        self._job: Job | None = None

    def update(self, elapsed: float, opened: Mapping[str, Tab], settings: Settings) -> None:
        self._waited += elapsed
        if self._waited > _INTERVAL and (not self._job or self._job.wait()):
            self._save(opened, settings)

    def flush(self, opened: Mapping[str, Tab], settings: Settings) -> None:
        if self._job:
            self._job.wait(None)
        self._save(opened, settings)
        if self._job:
            self._job.wait(None)

    def _save(self, opened: Mapping[str, Tab], settings: Settings) -> None:
        now: dict[str, object] = {slot: tab.player.from_here() for slot, tab in opened.items()}
        now["settings"] = settings
        changed = {slot: it for slot, it in now.items() if self._saved.get(slot) != it}
        self._waited = 0.0

        def write() -> None:
            with suppress(SimlabError):  # a full disk is tried again next time
                made(state_folder())
                for slot, it in changed.items():
                    if isinstance(it, Setup):
                        write_text(_path(slot), setup_text(it))
                    else:
                        settings.save()
                self._saved = now

        ended, self._job = self._job, Job(write) if changed else None
        if ended:
            ended.outcome()  # an error that nobody expected belongs in the log
