"""What can be asked of a system: one number, or a report."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Self, TypeVar

from simlab.core.engine.cancelling import progress
from simlab.core.mechanics.exercise import view
from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import Hidden
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Configurable, Parameter, Values
from simlab.core.values.reports import Limits, Report

S = TypeVar("S", bound=System)


@dataclass(frozen=True)
class Measure:
    """One number that follows from a system's parameters; NaN where there is none.

    An exercise withholds it if it needs a hidden value. With `reveals` it is observed instead, as a
    period is timed: on the true system, and unless one of those parameters is hidden.
    """

    unit: str
    help: str
    compute: Callable[[Any], float]
    reveals: tuple[str, ...] | None = None
    label: str = ""  # where its name would not make one

    def of(self, system: System, hidden: Collection[str] = ()) -> float:
        observed = self.reveals is not None and set(hidden).isdisjoint(self.reveals)
        return float(self.compute(system if observed else view(system, hidden)))

    def is_withheld(self, system: System, hidden: Collection[str]) -> bool:
        if self.reveals is not None or not hidden:
            return not set(hidden).isdisjoint(self.reveals or ())
        try:
            self.of(system, hidden)
        except SimlabError as error:
            return isinstance(error, Hidden)
        return False


@dataclass(frozen=True)
class Pick:
    """What a click on a study's chart does: change the system and watch it, or the options."""

    parameters: Values = field(default_factory=dict)
    options: Values = field(default_factory=dict)


class Study(Configurable, Generic[S]):
    """An investigation of a system. Its own parameters are its options.

    It is a view in the window, `simlab study` on the command line and `simlab.study` in Python.
    """

    title: ClassVar[str]
    help: ClassVar[str]
    hint: ClassVar[str] = ""  # what a click or the wheel does
    plays: ClassVar[bool] = False  # its reports are a film's frames, with a `moment` and a `length`

    @staticmethod
    def applies_to(system: System) -> bool:
        """Whether the system has what this study needs. It must not derive or run anything."""
        return True

    @classmethod
    def options_for(cls, system: S) -> dict[str, Parameter[Any]]:
        """Those of the options whose unit, default or choices depend on the system."""
        return {}

    def run(self, system: S) -> Iterator[Report]:
        """Yield reports, each better than the last."""
        raise NotImplementedError

    def pick(self, system: S, chart: int, x: float, y: float) -> Pick | None:
        """The answer to a click on one of the report's charts."""
        return None

    def zoom(self, chart: int, x: Limits, y: Limits) -> Values | None:
        """The options that compute this part of a chart anew, if zooming should do that."""
        return None

    @classmethod
    def of(cls, system: S, options: Values | None = None) -> Self:
        """The study, with its options fitted to a system."""
        fitted: type[Self] = type(cls.__name__, (cls,), cls.options_for(system))
        return fitted(options)

    def reports(self, system: S) -> Iterator[Report]:
        """`run`, for whoever shows the results. The system may have changed since `of`."""
        if not self.applies_to(system):
            raise SimlabError(tr("this study does not apply with these values. Choose another."))
        for report in self.run(system):
            progress(report.progress)
            yield report
