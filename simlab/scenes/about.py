"""What a scene says of itself to a newcomer: its idea, its equation, and things to try."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from simlab.core.mechanics.description import Equation
from simlab.core.values.messages import label_of, tr
from simlab.core.values.parameters import Values

_PRESET_LABELS = {"dc-motor": tr("DC motor")}


def preset_label(name: str) -> str:
    return _PRESET_LABELS.get(name) or label_of(name)


@dataclass(frozen=True)
class Trial:
    """A thing to try. It starts the run again from a preset, or the defaults, with `values`."""

    title: str
    text: str  # what to look for
    preset: str | None = None
    values: Values = field(default_factory=dict)
    shows: tuple[str, ...] = ()  # the scene's switches that it turns on
    then: Callable[[], None] | None = None
    is_timed: bool = False  # it brings out the stopwatch


@dataclass(frozen=True)
class About:
    """Without `equations`, the page has the system's own equations of motion."""

    idea: str
    trials: Sequence[Trial]
    equations: tuple[Equation, ...] = ()
