"""Every change from outside, as a plain value. A start and its commands are an experiment."""

from dataclasses import dataclass

from simlab.core.mechanics.system import System
from simlab.core.values.parameters import Listed, Values

TICKS_PER_SECOND = 200


def time_of(tick: int) -> float:
    return tick / TICKS_PER_SECOND


def tick_at(t: float) -> int:
    return round(t * TICKS_PER_SECOND)


def tick_from(t: float) -> int:
    """The first that is not before `t`."""
    tick = tick_at(t)
    return tick + (time_of(tick) < t)


@dataclass(frozen=True)
class Set:
    """Change parameters."""

    values: Values

    def as_made(self, before: System, after: System) -> "Set":
        """The same change, with the checked values that it led to, as short as they can be said."""
        values = {}
        for it in map(after.parameter, self.values):
            count = it.per if isinstance(it, Listed) else ""
            sets_count = before.values.get(count) != after.values.get(count)
            value = after.values[it.name]
            values[it.name] = value if sets_count else it.compact(value)
        return Set(values)


@dataclass(frozen=True)
class Act:
    """Call one of the system's actions."""

    name: str
    numbers: tuple[float, ...] = ()


@dataclass(frozen=True)
class Demand:
    """What an external controller asked for at one sample: a value for each input.

    It takes effect at that sample's own time, and is stamped with the first tick from then on.
    """

    inputs: tuple[float, ...]


Change = Set | Act


@dataclass(frozen=True)
class Command:
    tick: int
    change: Change | Demand


@dataclass(frozen=True)
class Snapshot:
    """A whole state at a tick. The integrator restarts there, so it has no memory to add."""

    tick: int
    state: tuple[float, ...]


@dataclass(frozen=True)
class Experiment:
    """All that is needed to repeat a run, bit for bit. Without a snapshot it begins at t = 0."""

    system: System
    commands: tuple[Command, ...] = ()
    snapshot: Snapshot | None = None

    @property
    def first_tick(self) -> int:
        return self.snapshot.tick if self.snapshot else 0
