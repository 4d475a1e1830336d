"""TOML for people: read with the line of each mistake, and written a key to a line."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import tomli_w

from simlab.core.values.errors import SimlabError, folded, located, quoted, unknown
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import read_number
from simlab.files.formats import FORMAT

if TYPE_CHECKING:
    from tree_sitter import Node

_Keys = dict[str, tuple[int, "_Keys"]]  # the line where each is first named, and the keys within it

_STRING_COMMENT_OR_WORD = re.compile(
    r"""(?s)\"{3}(?:\\.|[^\\])*?(?:\"{3}|\Z)|'{3}.*?(?:'{3}|\Z)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?"""
    r"|#[^\n]*|(?P<space>[\xa0\u202f])|[\w-]+(?P<key>(?=[ \t]*[=.\]]))?"
)
_LIST_BREAKS = [
    (re.compile(r"\[\n *"), "["),
    (re.compile(r",\n *\]"), "]"),
    (re.compile(r",\n *"), ", "),
]


def _as_strict_toml(text: str) -> str:
    """Quote keys such as θ, and mend the no-break spaces of text that was copied from a page."""

    def quote(match: re.Match[str]) -> str:
        if match["space"]:
            return " "
        is_key = match["key"] is not None and not match[0].isascii()
        return f'"{match[0]}"' if is_key else match[0]

    return text if text.isascii() else _STRING_COMMENT_OR_WORD.sub(quote, text)


def spelt(table: Any, known: Iterable[str], where: str = "") -> dict[str, Any]:
    """A table with its keys spelt as in `known`. They may be in any case that leaves no doubt.

    An error is `about` the key that is wrong.
    """
    if not isinstance(table, dict):
        raise SimlabError(
            tr("{value} is not a table. Write {{ key = value, … }}.", value=quoted(table))
        )
    names, found = list(known), {}
    for key, entry in table.items():
        alike = [key] if key in names else [it for it in names if folded(it) == folded(key)]
        if len(alike) != 1:
            cause = (
                tr("no key {key} in {where}.", key=quoted(key), where=where)
                if where
                else tr("no key {key}.", key=quoted(key))
            )
            raise unknown(cause, key, names, key)
        if alike[0] in found:
            raise SimlabError(tr("{name} is given twice. Remove one.", name=alike[0]), key)
        found[alike[0]] = entry
    return found


def _collect_keys(table: "Node", found: _Keys) -> None:
    for entry in table.named_children:
        if entry.type in ("pair", "table", "table_array_element"):
            key, *rest = entry.named_children
            names, within = tomllib.loads(f"{(key.text or b'').decode()} = 0"), found
            while names:  # a.b is {"a": {"b": 0}}
                ((name, names),) = names.items()
                within = within.setdefault(name, (key.start_point[0] + 1, {}))[1]
            _collect_keys(rest[0] if entry.type == "pair" else entry, within)


class Document:
    """A TOML file of Simlab's. A path, such as ("parameters", "g"), names a place in it."""

    def __init__(self, text: str, origin: str) -> None:
        self.text, self.origin = text, origin
        try:
            self.data: dict[str, Any] = tomllib.loads(_as_strict_toml(text))
        except (ValueError, RecursionError) as error:
            raise self._syntax_error(error) from None
        self.format = self._read_format()

    def table(self, value: Any, known: Iterable[str] | None, *path: str) -> dict[str, Any]:
        """The table `value`, found at `path`, with its keys spelt as in `known` (None for any)."""
        if not isinstance(value, dict):
            raise self.error(
                tr("{key} must be a table of key = value pairs.", key=".".join(path)), *path
            )
        if known is None:
            return value
        try:
            return spelt(value, known, f"[{'.'.join(path)}]" if path else "")
        except SimlabError as error:
            raise self.error(error, *path, error.about) from None

    @contextmanager
    def at(self, *path: str) -> Iterator[None]:
        """Give any `SimlabError` raised within the file's name and the line of `path`."""
        try:
            yield
        except SimlabError as error:
            if error.origin == self.origin:
                raise
            raise self.error(error, *path) from None

    def error(self, cause: str | SimlabError, *path: str) -> SimlabError:
        return located(cause, self.origin, self.line(*path))

    def line(self, *path: str) -> int | None:
        """The line that holds as much of `path` as can be found, as it is spelt if that can be."""
        line, keys = None, self._keys
        for name in path:
            alike = [name] if name in keys else [it for it in keys if folded(it) == folded(name)]
            if not alike:
                break
            line, keys = keys[alike[0]]
        return line

    @cached_property
    def _keys(self) -> _Keys:
        """tomllib keeps no positions, so they come from a syntax tree, when one is first wanted."""
        import tree_sitter_toml
        from tree_sitter import Language, Parser

        parser = Parser(Language(tree_sitter_toml.language()))
        found: _Keys = {}
        _collect_keys(parser.parse(_as_strict_toml(self.text).encode()).root_node, found)
        return found

    def _syntax_error(self, error: Exception) -> SimlabError:
        """tomllib gives the place and the kind of a mistake only within its own text."""
        match = re.fullmatch(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", str(error))
        if not match:
            cause = tr("a value is too long or nested too deep. Shorten it.")
            return located(cause, self.origin, None)
        lines = self.text.rstrip().split("\n")
        number = min(int(match[2] or len(lines)), len(lines))
        line = lines[number - 1].strip()
        if re.search("[“”‘’]", line):
            remedy = tr('Use straight quotes (").')
        elif re.match(r"""[^"'=]*\w\{""", line):
            remedy = tr('Put a name with braces in quotes, as in "x{{i}}".')
        elif "overwrite" in match[1] or "twice" in match[1]:
            remedy = tr("Give each key once.")
        else:
            remedy = tr('Write key = value, with text in quotes, as in theta0 = "90deg".')
        problem = match[1][0].lower() + match[1][1:100]
        cause = tr("{problem} in {text}.", problem=problem, text=quoted(line))
        return located(joined([cause, remedy]), self.origin, number)

    def _read_format(self) -> float:
        version = 1.0  # of a file that does not say
        for key in (it for it in self.data if folded(it) == "format"):
            with self.at(key):
                version = read_number(self.data[key])
                if version > FORMAT:
                    raise SimlabError(
                        tr(
                            "this file is of format {version:g}, and this Simlab reads up to "
                            "{format}: update Simlab.",
                            version=version,
                            format=FORMAT,
                        )
                    )
                if version not in range(1, FORMAT + 1):
                    raise SimlabError(
                        tr(
                            "there is no format {version:g}. Write format = {format}.",
                            version=version,
                            format=FORMAT,
                        )
                    )
        return version


def pairs(table: Mapping[str, Any]) -> str:
    """A key to a line. tomli-w would give each number of a list a line of its own."""
    text = tomli_w.dumps(dict(table))
    for break_in_list, mended in _LIST_BREAKS:
        text = break_in_list.sub(mended, text)
    return text


def inline(value: Any) -> str:
    """TOML on one line. Beside a number in a list, even a table is written so."""
    return pairs({"a": [0, value]}).removeprefix("a = [0, ").removesuffix("]\n")
