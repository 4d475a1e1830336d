"""The one error that Simlab raises on purpose."""

import difflib
from collections.abc import Iterable


class SimlabError(ValueError):
    """Bad input or an impossible request. The message is one line: the cause and the remedy."""


def quoted(text: object, limit: int = 40) -> str:
    """A user's text made safe for a one-line message."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text)[: limit + 1])
    return f'"{line}"' if len(line) <= limit else f'"{line[:limit]}…"'


def folded(name: object) -> str:
    """A name as it is compared: in any letter case, and with any spaces around it."""
    return str(name).strip().casefold()


def unknown(kind: str, name: object, known: Iterable[str], where: str = "") -> SimlabError:
    """The error for a name that is not among `known`, with the nearest one as a suggestion."""
    options, typed = list(known), str(name)[:100]
    if near := difflib.get_close_matches(folded(typed), map(folded, options), n=1):
        alike = [it for it in options if folded(it) == near[0]]
        remedy = f"Did you mean {' or '.join(map(quoted, alike))}?"
    elif options:
        remedy = f"Choose from {', '.join(options[:16])}{', …' if len(options) > 16 else '.'}"
    else:
        remedy = "There are none to choose from."
    return SimlabError(f"no {kind} {quoted(name)}{f' in {where}' if where else ''}. {remedy}")
