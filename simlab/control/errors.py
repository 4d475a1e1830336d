"""Refusals that a caller may want to put in its own words, with the facts to do so.

Like every error of this package, each has in `about` the name of the argument to change.
"""

from collections.abc import Iterable

from simlab.core.values.errors import SimlabError


class ModeError(SimlabError):
    """A request that fails because of some `modes` of A."""

    def __init__(self, message: str, about: str = "", modes: Iterable[complex] = ()) -> None:
        super().__init__(message, about)
        self.modes = tuple(modes)


class Uncontrollable(ModeError):
    """No input moves these modes. A time-varying system has none to name."""


class Unobservable(ModeError):
    """No sensor sees these modes."""


class Undetectable(ModeError):
    """These modes do not decay, and cost nothing."""


class InputTooWeak(ModeError):
    """From this start, these modes grow faster than the bounded input can hold them back."""


class NotConverged(SimlabError):
    """A least-time method could not vouch for an answer. `cause` is a sentence with no remedy."""

    def __init__(self, message: str, about: str = "", cause: str = "") -> None:
        super().__init__(message, about)
        self.cause = cause or message
