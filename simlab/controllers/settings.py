"""How the bench's parameters go together: which are in use, and which do not fit the plant."""

from simlab.controllers.poles import AUTO
from simlab.core.mechanics.system import System


def listed(names: str) -> tuple[str, ...]:
    """The names in a value of `sensors` or `output`. There are none in "auto"."""
    return () if names == AUTO else tuple(names.split(", "))


def is_used(system: System, name: str) -> bool:
    return not why_unused(system, name)


def why_unused(system: System, name: str) -> str:
    return ""
