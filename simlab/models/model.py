"""A system together with what can be asked of it: presets, measures and studies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from simlab.controllers.loop import Controlled
from simlab.core.engine import integrator
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.system import System
from simlab.core.values.errors import folded, quoted, unknown
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Values
from simlab.studies.catalogue import SHARED_STUDIES
from simlab.studies.feedback.measures import LOOP_MEASURES
from simlab.studies.study import Measure, Study


@dataclass(frozen=True, eq=False)
class Model:
    system: type[System]
    presets: Mapping[str, Values] = field(default_factory=dict)
    measures: Mapping[str, Measure] = field(default_factory=dict)
    studies: tuple[type[Study[Any]], ...] = ()  # its own, and any shared ones to list first
    source: str | None = None  # the text of the model file, if it came from one

    def __post_init__(self) -> None:
        """Every system with inputs has the loop's measures too."""
        system = self.system
        if issubclass(system, Controlled) and system.own("controller") in system.schema:
            shared = {system.own(name): it for name, it in LOOP_MEASURES.items()}
            object.__setattr__(self, "measures", {**shared, **self.measures})

    @property
    def name(self) -> str:
        return self.system.name

    def build(self, preset: str | None = None) -> System:
        """The system at its defaults, or at a preset."""
        if preset is None:
            return self.system()
        if (key := folded(preset)) not in self.presets:
            raise unknown(
                tr("no preset {name} in {scene}.", name=quoted(preset), scene=self.name),
                preset,
                self.presets,
            )
        return self.system(self.presets[key])

    def studies_for(self, system: System) -> dict[str, type[Study[Any]]]:
        """Its own, and then each of the shared ones that applies."""
        found: dict[str, type[Study[Any]]] = {}
        for it in (*self.studies, *SHARED_STUDIES):
            if known(partial(it.applies_to, system)):
                found.setdefault(it.name, it)
        return found

    def study(self, name: str, system: System, options: Values | None = None) -> Study[Any]:
        studies = self.studies_for(system)
        if (key := folded(name)) not in studies:
            raise unknown(
                tr("no study {name} in {scene}.", name=quoted(name), scene=self.name), name, studies
            )
        return studies[key].of(system, options)

    def prepare(self) -> None:
        """Derive and compile what the system needs, or load it from the cache."""
        self.system.prepare()
        integrator.prepare()
        motion = Motion(Experiment(self.system()))
        motion.sample(np.zeros(1))
        motion.system.dynamics(motion.state).rates_at(0.0, motion.state)
