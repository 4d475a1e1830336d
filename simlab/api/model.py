"""A model file, from Python."""

import os
from pathlib import Path
from typing import Any, cast

from simlab.core.commands import TICKS_PER_SECOND, Experiment
from simlab.core.errors import SimlabError, quoted, unknown
from simlab.core.model import Model
from simlab.core.motion import sample_times, simulate
from simlab.core.numbers import read_number
from simlab.core.trace import Trace
from simlab.files.places import assets
from simlab.files.setups import open_setup
from simlab.models.custom.linear import Linear, linearised
from simlab.models.custom.system import CustomSystem


class LoadedModel:
    """A model with one value for each of its parameters. It never changes."""

    def __init__(self, model: Model, system: CustomSystem) -> None:
        self._model, self._system = model, system

    @property
    def parameters(self) -> dict[str, Any]:
        """Every value by name. A coordinate's name, or its rate's, stands for its start."""
        return dict(self._system.values)

    def replace(self, /, **parameters: Any) -> "LoadedModel":
        """The same model with other values."""
        return LoadedModel(self._model, self._system.replace(parameters))

    def preset(self, name: str) -> "LoadedModel":
        """The same model at one of the file's presets."""
        return LoadedModel(self._model, cast(CustomSystem, self._model.build(name)))

    def run(
        self, /, until: float = 10, every: float = 1 / TICKS_PER_SECOND, **parameters: Any
    ) -> Trace:
        """Simulate from t = 0. The trace holds an array for each signal: `trace["theta"]`."""
        times = sample_times(0.0, read_number(until, "s"), read_number(every, "s"))
        return simulate(Experiment(self._system.replace(parameters)), times)

    def linearize(self) -> Linear:
        """`A, B` at the file's equilibrium, for the state q₁, q̇₁, q₂, q̇₂, … and the inputs."""
        return linearised(self._system)

    def __repr__(self) -> str:
        names = ", ".join(it.name for it in self._system.description.coordinates)
        return f"<Model {quoted(self._system.title)} in {names}>"


def load_model(file: str | os.PathLike[str], /, **parameters: Any) -> LoadedModel:
    """The model in a model file or a saved setup, or the one of this name in the gallery."""
    if isinstance(file, str) and not Path(file).suffix and not os.path.lexists(file):
        gallery = {it.stem: it for it in sorted((assets() / "models").glob("*.toml"))}
        if (name := file.strip().lower()) not in gallery:
            raise unknown("model", file, gallery, "the gallery")
        file = gallery[name]
    setup = open_setup(file)
    system = setup.with_values(parameters).experiment.system
    if not isinstance(system, CustomSystem):
        raise SimlabError(f"{file} holds no model of its own. Run it with simlab.run.")
    return LoadedModel(setup.model, system)
