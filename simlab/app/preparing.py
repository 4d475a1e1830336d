"""Getting the other scenes ready behind the one that is open."""

from collections.abc import Callable
from functools import partial

from simlab.app.services import Services
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.messages import tr
from simlab.models.catalogue import MODELS
from simlab.models.model import Model
from simlab.models.precompile import loads, precompile
from simlab.ui.jobs import Job

_PARTING = 1.0  # s that a job has to end in, once the window closes


class Preparation:
    """One model is compiled at a time, and the one that the user waits for goes first."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._job: Job | None = None
        self._awaited: Model | None = None

    def begin(self) -> None:
        """Go through all the models, unseen. A failure is told when its scene is asked for."""
        self._cancel()
        self._job = Job(_precompile_all)

    def when_ready(self, name: str, then: Callable[[], None]) -> None:
        """At once if it is compiled. A later call, or `forget`, takes the place of this one."""
        model = MODELS[name]
        if model is self._awaited and self._job and not self._job.wait():
            return
        self.forget()
        if loads(model.prepare):
            then()
            return
        label = tr("Compiling {title}, this once…", title=model.system.title)
        self._services.start(label, partial(precompile, model), partial(self._ended, then))
        self._cancel()
        self._job, self._awaited = self._services.jobs[-1].job, model

    def forget(self) -> None:
        """Nobody waits any longer."""
        if self._awaited:
            self.begin()

    def close(self) -> None:
        self._cancel()
        if self._job:
            self._job.wait(_PARTING)

    def _cancel(self) -> None:
        self._awaited = None
        if self._job:
            self._job.cancel()
            self._services.jobs = [it for it in self._services.jobs if it.job is not self._job]

    def _ended(self, then: Callable[[], None], _: None) -> None:
        self.begin()
        then()


def _precompile_all() -> None:
    for model in MODELS.values():
        checkpoint()
        precompile(model)
