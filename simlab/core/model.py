"""A system together with what can be asked of it: presets, measures and studies."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from simlab.core import pairing
from simlab.core.charts import Limits, Report
from simlab.core.commands import Experiment
from simlab.core.errors import folded, unknown
from simlab.core.motion import Motion
from simlab.core.parameters import Configurable, Values
from simlab.core.system import System


@dataclass(frozen=True)
class Measure:
    """One number that follows from a system's parameters; NaN where there is none."""

    unit: str
    help: str
    compute: Callable[[Any], float]
    reveals: tuple[str, ...] = ()  # parameters it gives away: it is hidden when they are


@dataclass(frozen=True)
class Pick:
    """What a click on a study's chart does: change the system and watch it, or the options."""

    parameters: Values = field(default_factory=dict)
    options: Values = field(default_factory=dict)


class Study(Configurable):
    """An investigation of a system. Its own parameters are its options.

    It is a view in the window, `simlab study` on the command line and `simlab.study` in Python.
    """

    title: ClassVar[str]
    help: ClassVar[str]
    hint: ClassVar[str] = ""  # what a click or the wheel does

    def run(self, system: Any) -> Iterator[Report | float]:
        """Yield reports, each better than the last, or between them just the fraction done.

        It is cancelled by not being resumed, so yield every tenth of a second or so.
        """
        raise NotImplementedError

    def pick(self, system: Any, chart: int, x: float, y: float) -> Pick | None:
        """The answer to a click on one of the report's charts."""
        return None

    def zoom(self, chart: int, x: Limits, y: Limits) -> Values | None:
        """The options that compute this part of a chart anew, if zooming should do that."""
        return None


@dataclass(frozen=True, eq=False)
class Model:
    system: type[System]
    presets: Mapping[str, Values] = field(default_factory=dict)
    measures: Mapping[str, Measure] = field(default_factory=dict)
    studies: tuple[type[Study], ...] = ()
    source: str | None = None  # the text of the model file, if it came from one

    @property
    def name(self) -> str:
        return self.system.name

    def build(self, preset: str | None = None) -> System:
        """The system at its defaults, or at a preset."""
        if preset is None:
            return self.system()
        if (key := folded(preset)) not in self.presets:
            raise unknown("preset", preset, self.presets, self.name)
        return self.system(self.presets[key])

    def study(self, name: str) -> type[Study]:
        studies = {it.name: it for it in self.studies}
        if (key := folded(name)) not in studies:
            raise unknown("study", name, studies, self.name)
        return studies[key]

    def prepare(self) -> None:
        """Derive and compile what the system needs, or load it from the cache."""
        self.system.prepare()
        for it in (pairing.rates, pairing.series, pairing.guards):  # for a ghost or a twin
            it.prepare()
        motion = Motion(Experiment(self.system()))
        motion.sample(np.zeros(1))
        motion.integrator.dynamics.rates_at(0.0, motion.integrator.state)
