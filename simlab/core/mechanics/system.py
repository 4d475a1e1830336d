"""The one description of a system, which every tool reads."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from simlab.core.mechanics import energy
from simlab.core.mechanics.description import (
    Drive,
    Effect,
    Energies,
    Equation,
    Equilibrium,
    Input,
    Point,
    Resizing,
    Slopes,
    Variable,
)
from simlab.core.mechanics.forced import Forced
from simlab.core.mechanics.hybrid import HybridSystem
from simlab.core.mechanics.signals import Rows, Signal, column_of, stored
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Count, Flag, Parameter, Values


@dataclass(frozen=True)
class Companion:
    """A second system that runs alongside. Each command sets it off anew from `seed(state)`."""

    system: HybridSystem
    seed: Callable[[Array], Array]


class Ensemble(Protocol):
    """Many copies of a system. `states` has the phase of each."""

    states: Array

    def advance(self, until: float) -> None: ...


class System(HybridSystem):
    """A system says what it has, and lacks whatever it leaves as it is here.

    A state is one array, laid out by `layout`. A companion's follows, in the same layout.
    """

    title: ClassVar[str]
    prescribed: ClassVar[bool] = False  # it plays a plan: a nearby state has no motion of its own
    omitted: frozenset[Effect] = frozenset()

    # The state.

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """What each entry of the phase is."""
        raise NotImplementedError

    @property
    def coordinates(self) -> tuple[Variable, ...]:
        """Each is followed in the phase by its rate. A system of the first order has none."""
        return self.variables[self.layout.positions]

    @property
    def first_order_states(self) -> tuple[Variable, ...]:
        """They follow the coordinates and their rates in the phase."""
        return self.variables[2 * len(self.coordinates) :]

    @property
    def principal_variables(self) -> tuple[Variable, ...]:
        """The phase without the rates."""
        return self.coordinates + self.first_order_states

    def coordinate_named(self, name: str) -> int:
        """Its place among the coordinates."""
        if name not in (names := [it.name for it in self.coordinates]):
            raise unknown(tr("no coordinate {name}.", name=quoted(name)), name, names)
        return names.index(name)

    def principal_named(self, name: str) -> int:
        """Its place among the coordinates and then the states."""
        if name not in (names := [it.name for it in self.principal_variables]):
            raise unknown(tr("no coordinate {name}.", name=quoted(name)), name, names)
        return names.index(name)

    @property
    def start_phase(self) -> Array:
        raise NotImplementedError

    def starting_at(self, phase: Array) -> Values:
        """The parameters that would make this the `start_phase`."""
        raise NotImplementedError

    def state_at(self, phase: Array) -> Array:
        """The state that sets off from this phase at t = 0."""
        state = np.zeros(self.layout.size)
        state[self.layout.phase] = phase
        if self.has_energy and Effect.ACCOUNT not in self.omitted:
            energy.book(self.layout, state, self.energies(Rows.of(0.0, state)))
        return state

    def assembled(self, t: float, state: Array) -> Array:
        """The nearest state, or phase, that its constraints allow."""
        return state

    def start(self) -> Array:
        return self.state_at(self.start_phase)

    @property
    def constraint_count(self) -> int:
        """With any, the coordinates are not free to take every value."""
        return 0

    def is_clear(self, phase: Array) -> bool:
        """Whether it lies inside no contact."""
        return True

    def check_smooth_at(self, phase: Array) -> None:
        """Refuse a rest that has no small motions about it, as when it leans on a contact."""

    def separation(self, first: Array, second: Array) -> Array:
        """From one phase to another, or rows of them, with angles taken the short way round."""
        gap = second[..., self.layout.phase] - first[..., self.layout.phase]
        return gap - self.turns * np.rint(gap / math.tau)

    @cached_property
    def turns(self) -> Array:
        """2π for each angle of the phase, and 0 for the rest."""
        return math.tau * np.array([it.wraps for it in self.variables])

    @property
    def memory(self) -> list[int]:
        """Where a state has what a controller remembers. With any, a phase alone is no start."""
        return []

    # Points.

    @cached_property
    def points(self) -> tuple[Point, ...]:
        return ()

    def places(self, rows: Rows) -> Array:
        """`[time, point]` is an (x, y)."""
        raise NotImplementedError

    # Inputs and outputs.

    @cached_property
    def input_variables(self) -> tuple[Input, ...]:
        return ()

    def input_values(self, rows: Rows) -> Array:
        """A row for each time, and a column for each input."""
        return np.zeros((len(rows.t), 0))

    @property
    def gain(self) -> Array | None:
        """K, where feedback sets the inputs."""
        return None

    @property
    def forced(self) -> Forced:
        """The plant with its inputs left open, for a planner. A system with inputs has one."""
        raise NotImplementedError

    def outputs(self) -> dict[str, Signal]:
        """Whatever can be read besides the phase, the inputs and the energies."""
        return {}

    @cached_property
    def signals(self) -> dict[str, Signal]:
        found = {
            it.name: Signal(it.label, it.unit, stored(index), it.hue, it.wraps, reveals=())
            for index, it in enumerate(self.variables)
        }
        for index, each in enumerate(self.input_variables):
            column = column_of(self.input_values, index)
            found[each.name] = Signal(each.label, each.unit, column, each.hue, reveals=each.reveals)
        found |= self.outputs()
        if self.has_energy:
            behind = tuple(name for name, it in self.schema.items() if not it.starts)
            account = energy.signals(self.layout, self.energies, behind)
            found |= {self.own_signal(name): it for name, it in account.items()}
        return found

    def value(self, signal: str, t: float, state: Array) -> float:
        """One signal at one moment."""
        return float(self.signals[signal].compute(Rows.of(t, state))[0])

    # The energy account.

    @property
    def has_energy(self) -> bool:
        """If so, the layout has the account's entries, and the dynamics integrate its totals."""
        return "heat" in self.layout

    def energies(self, rows: Rows) -> Energies:
        raise NotImplementedError

    def book_jump(self, t: float, state: Array, before: Energies) -> None:
        """After a hand or a parameter has changed the energy: that is neither work nor drift."""
        energy.book(self.layout, state, self.energies(Rows.of(t, state)), before)

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        adopted = self.refit(previous, state)
        if self.has_energy:
            self.book_jump(t, adopted, previous.energies(Rows.of(t, state)))
        return adopted

    def refit(self, previous: Self, state: Array) -> Array:
        """A state in this system's layout. New coordinates carry on like the last one."""
        if self.layout is previous.layout:
            return state
        pairs = state[previous.layout.phase].reshape(-1, 2)
        kept = pairs[np.minimum(np.arange(len(self.coordinates)), len(pairs) - 1)]
        return np.concatenate([kept.ravel(), state[previous.layout.phase_size :]])

    # The equations.

    def equations(self) -> list[Equation]:
        """The equations that run, typeset from their sympy expressions. It may take seconds."""
        raise NotImplementedError

    @property
    def has_equilibrium(self) -> bool:
        return False

    @cached_property
    def equilibrium(self) -> Equilibrium:
        """The one that it is linearised at."""
        return Equilibrium(np.zeros(self.layout.phase_size), np.zeros(len(self.input_variables)))

    def equilibrium_error(self, cause: str) -> SimlabError:
        return SimlabError(cause)

    def slopes(self, t: float, phase: Array, inputs: Array) -> Slopes:
        """At a phase whose rates are 0. It is needed with an equilibrium or an energy account."""
        raise NotImplementedError

    @cached_property
    def periodic_drive(self) -> Drive | None:
        """There is one even while it is switched off."""
        return None

    def driven_at(self, frequency: float) -> Values:
        """The parameters under which it is driven at so many hertz."""
        assert self.periodic_drive
        return self.periodic_drive.tuned(frequency)

    @property
    def has_aperiodic_force(self) -> bool:
        """Whether its equations change with time in any way but by the drive."""
        return False

    # Simpler systems that it holds.

    @cached_property
    def effects(self) -> set[Effect]:
        """Those that its parameters give it, whether or not they are `omitted`."""
        return set()

    def has(self, effect: Effect) -> bool:
        return effect in self.effects and effect not in self.omitted

    def without(self, *effects: Effect) -> Self:
        """The same system, alone and with these left out."""
        if not (any(map(self.has, effects)) or self.companion):
            return self
        bare = self.replace({})
        bare.omitted = self.omitted.union(effects, [Effect.COMPANION])
        return bare

    def replace(self, changes: Values) -> Self:
        successor = super().replace(changes)
        successor.omitted = self.omitted
        return successor

    def resized(self, coordinates: int) -> Resizing | None:
        """How it comes to have this many coordinates, or None if it cannot."""
        return Resizing({}) if len(self.coordinates) == coordinates else None

    # Copies of it.

    @cached_property
    def companion(self) -> Companion | None:
        return None if Effect.COMPANION in self.omitted else self.make_companion()

    def make_companion(self) -> Companion | None:
        return None

    @property
    def whole_size(self) -> int:
        """That of the state together with the companion's."""
        return self.layout.size * (2 if self.companion else 1)

    def companion_state(self, state: Array) -> Array:
        """From a whole state, or from rows of them."""
        return state[..., self.layout.size :]

    def companion_rows(self, rows: Rows) -> Rows:
        return Rows(rows.t, self.companion_state(rows.states))

    def companion_signal(self, signal: Signal, **looks: Any) -> Signal:
        """The same quantity, of the companion."""
        return replace(
            signal, compute=lambda rows: signal.compute(rows.once(self.companion_rows)), **looks
        )

    def moving_parts(self) -> Iterator[slice]:
        """Where in a whole state the moving variables are."""
        for first in range(0, self.whole_size, self.layout.size):
            yield slice(first, first + self.layout.moving)

    def ensemble(self, phases: Array) -> Ensemble | None:
        """A kernel tuned for thousands of copies, where there is one."""
        return None

    # Names.

    @classmethod
    def own(cls, name: str) -> str:
        """What it calls a parameter that Simlab adds, such as "twin": a user's own name wins."""
        return name

    @classmethod
    def own_signal(cls, name: str) -> str:
        """The same for a signal, such as "energy"."""
        return name

    def setting(self, name: str) -> Any:
        """The value of a parameter that Simlab adds, or None if this system lacks it."""
        return self.values.get(self.own(name))

    @classmethod
    def is_evident(cls, parameter: Parameter[Any]) -> bool:
        """Whether the picture shows it whatever an exercise hides, as it does a count of links."""
        return isinstance(parameter, Count | Flag)

    def run_report(self) -> str | None:
        """The name of the study that sums up a run, such as a verdict, if there is one."""
        return None
