"""TOML for people: read with the line of each mistake, and written a key to a line."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import tomli_w

from simlab.core.values.errors import SimlabError, folded, quoted, unknown
from simlab.core.values.messages import tr
from simlab.core.values.numbers import read_number
from simlab.files.formats import FORMAT

_STRING_COMMENT_OR_WORD = re.compile(
    r"""(?s)\"{3}(?:\\.|[^\\])*?(?:\"{3}|\Z)|'{3}.*?(?:'{3}|\Z)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?"""
    r"|#[^\n]*|(?P<space>[\xa0\u202f])|[\w-]+(?P<key>(?=[ \t]*[=.\]]))?"
)


def _as_strict_toml(text: str) -> str:
    """Quote keys such as θ, and mend the no-break spaces of text that was copied from a page."""

    def quote(match: re.Match[str]) -> str:
        if match["space"]:
            return " "
        is_key = match["key"] is not None and not match[0].isascii()
        return f'"{match[0]}"' if is_key else match[0]

    return text if text.isascii() else _STRING_COMMENT_OR_WORD.sub(quote, text)


class _WrongKey(SimlabError):
    def __init__(self, message: str, key: str) -> None:
        super().__init__(message)
        self.key = key


def spelt(table: Any, known: Iterable[str], where: str = "") -> dict[str, Any]:
    """A table with its keys spelt as in `known`. They may be in any case that leaves no doubt."""
    if not isinstance(table, dict):
        raise SimlabError(
            tr("{table} is not a table. Write {{ key = value, … }}.", table=quoted(table))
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
            raise _WrongKey(unknown(cause, key, names).message, key)
        if alike[0] in found:
            raise _WrongKey(tr("{alike} is given twice. Remove one.", alike=alike[0]), key)
        found[alike[0]] = entry
    return found


class Document:
    """A TOML file of Simlab's. A path, such as ("parameters", "g"), names a place in it."""

    def __init__(self, text: str, origin: str) -> None:
        self.text, self.origin = text, origin
        try:
            self.data: dict[str, Any] = tomllib.loads(_as_strict_toml(text))
        except (ValueError, RecursionError) as error:
            raise self._syntax_error(error) from None
        self._check_format()

    def table(self, value: Any, known: Iterable[str] | None, *path: str) -> dict[str, Any]:
        """The table `value`, found at `path`, with its keys spelt as in `known` (None for any)."""
        if not isinstance(value, dict):
            raise self.error(
                tr("{names} must be a table of key = value pairs.", names=".".join(path)), *path
            )
        if known is None:
            return value
        try:
            return spelt(value, known, f"[{'.'.join(path)}]" if path else "")
        except _WrongKey as error:
            raise self.error(str(error), *path, error.key) from None

    @contextmanager
    def at(self, *path: str) -> Iterator[None]:
        """Give any `SimlabError` raised within the file's name and the line of `path`."""
        try:
            yield
        except SimlabError as error:
            if str(error).startswith((f"{self.origin}, line", f"{self.origin}: ")):
                raise
            raise self.error(str(error), *path) from None

    def error(self, message: str, *path: str) -> SimlabError:
        line = self.line(*path)
        return SimlabError(f"{self.origin}{f', line {line}' if line else ''}: {message}")

    def line(self, *path: str) -> int | None:
        """The line that holds as much of `path` as can be found."""
        for fold in (str, str.lower):
            for length in range(len(path), 0, -1):
                wanted = [fold(it) for it in path[:length]]
                for number, keys in self._keys_by_line:
                    if [fold(it) for it in keys[:length]] == wanted:
                        if length == len(path) or fold is not str:
                            return number
                        break
        return None

    @cached_property
    def _keys_by_line(self) -> list[tuple[int, list[str]]]:
        found: list[tuple[int, list[str]]] = []
        section: list[str] = []
        in_string = False
        for number, line in enumerate(self.text.split("\n"), 1):
            match = re.match(r"\s*(?:\[+([^\]\[=]+)\]|([^#=\[\]{}]+)=)", line[:500])
            if match and not in_string:
                keys = [it.strip().strip("\"'") for it in (match[1] or match[2]).split(".")]
                section = keys if match[1] else section
                found.append((number, keys if match[1] else section + keys))
            in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
        return found

    def _syntax_error(self, error: Exception) -> SimlabError:
        match = re.fullmatch(r"(.*) \(at (?:line (\d+), column \d+|end of document)\)", str(error))
        if not match:
            return SimlabError(
                tr(
                    "{origin}: a value is too long or nested too deep. Shorten it.",
                    origin=self.origin,
                )
            )
        lines = self.text.rstrip().split("\n")
        number = min(int(match[2] or len(lines)), len(lines))
        line = lines[number - 1].strip()
        if re.search("[“”‘’]", line):
            remedy = tr('Use straight quotes (").')
        elif "overwrite" in match[1] or "twice" in match[1]:
            remedy = tr("Give each key once.")
        else:
            remedy = tr('Write key = value, with text in quotes, as in theta0 = "90deg".')
        cause = match[1][0].lower() + match[1][1:100]
        return SimlabError(
            tr(
                "{origin}, line {number}: {cause} in {line}. {remedy}",
                origin=self.origin,
                number=number,
                cause=cause,
                line=quoted(line),
                remedy=remedy,
            )
        )

    def _check_format(self) -> None:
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


def pairs(table: Mapping[str, Any]) -> str:
    return "".join(f"{_pair(key, value)}\n" for key, value in table.items())


def _pair(key: str, value: Any) -> str:
    bare = key.isascii() and key.isidentifier()
    return f"{key if bare else inline(key)} = {inline(value)}"


def inline(value: Any) -> str:
    """TOML on one line; tomli-w would give each number of a list a line of its own."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_pair(key, it) for key, it in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline, value))}]"
    if isinstance(value, float):
        return repr(float(value))
    return tomli_w.dumps({"a": value}).removeprefix("a = ").removesuffix("\n")
