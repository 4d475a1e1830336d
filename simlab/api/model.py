"""A model file, from Python."""

import os
from typing import Any, cast

from simlab.api.controlling import configured
from simlab.api.running import prepared, run_setup
from simlab.core.engine.trace import Trace
from simlab.core.mechanics.linear import Linear, minimal
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.messages import tr
from simlab.files.setups import Setup
from simlab.models.custom.system import CustomSystem


class LoadedModel:
    """A model with one value for each of its parameters. It never changes."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._system = setup, cast(CustomSystem, setup.system)

    @property
    def parameters(self) -> dict[str, Any]:
        """Each value that is not hidden. A coordinate's name, or its rate's, is its start."""
        return self._setup.values

    def replace(self, /, **parameters: Any) -> "LoadedModel":
        """The same model with other values."""
        return LoadedModel(configured(self._setup, parameters))

    def preset(self, name: str) -> "LoadedModel":
        """The same model at one of the file's presets."""
        return LoadedModel(self._setup.with_preset(name))

    def run(
        self, /, until: float | None = None, *, every: float | None = None, **parameters: Any
    ) -> Trace:
        """The trace that `simlab.run` gives, with an array for each signal: `trace["theta"]`."""
        return run_setup(configured(self._setup, parameters), until, every)

    def linearize(self) -> Linear:
        """`A, B` at the file's equilibrium, for the state q₁, q̇₁, q₂, q̇₂, … and the inputs."""
        self._setup.check_open()
        return minimal(self._system)

    def __repr__(self) -> str:
        names = ", ".join(it.name for it in self._system.description.principals)
        return f"<Model {quoted(self._system.title)} in {names}>"


def load_model(
    file: str | os.PathLike[str], /, *, student: str | None = None, **parameters: Any
) -> LoadedModel:
    """The model in a model file or a saved setup, or the one of this name in the gallery."""
    setup = prepared(file, None, parameters, student=student)
    if not setup.model.source:
        raise SimlabError(
            tr("{file} holds no model of its own. Run it with simlab.run.", file=file)
        )
    return LoadedModel(setup)
