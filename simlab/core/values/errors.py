"""The one error that Simlab raises on purpose."""

import difflib
from collections.abc import Iterable

from simlab.core.values.messages import joined, tr, verbatim


class SimlabError(ValueError):
    """Bad input or an impossible request. The message is one line: the cause and the remedy.

    `about` names the parameter or the argument that is at fault, where there is one.
    """

    origin = ""  # the file that its message names, if it is `located`

    def __init__(self, message: str, about: str = "") -> None:
        super().__init__(message)
        self.message, self.about = message, about

    @property
    def id(self) -> str:
        """What tells this error from others, in any language and whatever its values."""
        return getattr(self.message, "id", self.message)


def located(cause: str | SimlabError, origin: str, line: int | None) -> SimlabError:
    """The error for a mistake in a file, on a line of it if that is known."""
    message = (
        tr("{origin}, line {line}: {cause}", origin=verbatim(origin), line=line, cause=cause)
        if line
        else tr("{origin}: {cause}", origin=verbatim(origin), cause=cause)
    )
    error = SimlabError(message, getattr(cause, "about", ""))
    error.origin = origin
    return error


def quoted(text: object, limit: int = 40) -> str:
    """A user's text made safe for a one-line message."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text)[: limit + 1])
    return tr('"{text}"', text=verbatim(line if len(line) <= limit else f"{line[:limit]}…"))


def folded(name: object) -> str:
    """A name as it is compared: in any letter case, and with any spaces around it."""
    return str(name).strip().casefold()


def unknown(cause: str, name: object, known: Iterable[str], about: str = "") -> SimlabError:
    """The error for a name that is not among `known`: its cause, and the nearest name."""
    options, typed = list(known), str(name)[:100]
    if near := difflib.get_close_matches(folded(typed), map(folded, options), n=1):
        first, *alike = (quoted(it) for it in options if folded(it) == near[0])
        remedy = tr("Did you mean {name}?", name=first)
        if alike:
            remedy = tr("Did you mean {name} or {other}?", name=first, other=alike[0])
    elif len(options) > 16:
        remedy = tr("Choose from {names}, …", names=", ".join(options[:16]))
    elif options:
        remedy = tr("Choose from {names}.", names=", ".join(options))
    else:
        remedy = tr("There are none to choose from.")
    return SimlabError(joined([cause, remedy]), about)
