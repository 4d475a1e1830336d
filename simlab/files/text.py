"""Text files as people save them, and TOML whose mistakes are reported with their line."""

import codecs
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from simlab.core.errors import SimlabError, quoted, unknown
from simlab.core.numbers import read_number

FORMAT = 1
MAX_BYTES = 20_000_000

_STRING_COMMENT_OR_WORD = re.compile(
    r"""(?s)\"{3}(?:\\.|[^\\])*?(?:\"{3}|\Z)|'{3}.*?(?:'{3}|\Z)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?"""
    r"|#[^\n]*|(?P<space>[\xa0\u202f])|[\w-]+(?P<key>(?=[ \t]*[=.\]]))?"
)
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with any line ends made plain."""
    try:
        if path.exists() and not path.is_file():
            raise SimlabError(f"{path} is not a file. Choose a file.")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except SimlabError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SimlabError(f"cannot read {path}: {cause}. Check its name and place.") from None
    if len(data) > MAX_BYTES:
        raise SimlabError(f"{path.name} is over {MAX_BYTES // 10**6} MB. Choose a smaller file.")
    for encoding in _encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise SimlabError(f"{path.name} is not a text file. Save it as plain text, in UTF-8.")


def _encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return [encoding]
    if data[:200].count(0) * 3 > len(data[:200]):  # UTF-16 without its mark
        return ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    return ["utf-8", "cp1252"]


def _as_strict_toml(text: str) -> str:
    """Quote keys such as θ, and mend the no-break spaces of text that was copied from a page."""

    def quote(match: re.Match[str]) -> str:
        if match["space"]:
            return " "
        is_key = match["key"] is not None and not match[0].isascii()
        return f'"{match[0]}"' if is_key else match[0]

    return text if text.isascii() else _STRING_COMMENT_OR_WORD.sub(quote, text)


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
            raise self.error(f"{'.'.join(path)} must be a table of key = value pairs.", *path)
        if known is None:
            return value
        names, found = list(known), {}
        for key, entry in value.items():
            alike = [it for it in names if it.lower() == key.strip().lower()]
            if key not in names and len(alike) != 1:
                where = f"[{'.'.join(path)}]" if path else ""
                raise self.error(str(unknown("key", key, names, where)), *path, key)
            name = key if key in names else alike[0]
            if name in found:
                raise self.error(f"{name} is given twice. Remove one.", *path, key)
            found[name] = entry
        return found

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
                f"{self.origin}: a value is too long or nested too deep. Shorten it."
            )
        lines = self.text.rstrip().split("\n")
        number = min(int(match[2] or len(lines)), len(lines))
        line = lines[number - 1].strip()
        if re.search("[“”‘’]", line):
            remedy = 'Use straight quotes (").'
        elif "overwrite" in match[1] or "twice" in match[1]:
            remedy = "Give each key once."
        else:
            remedy = 'Write key = value, with text in quotes, as in theta0 = "90deg".'
        cause = match[1][0].lower() + match[1][1:100]
        return SimlabError(f"{self.origin}, line {number}: {cause} in {quoted(line)}. {remedy}")

    def _check_format(self) -> None:
        for key in (it for it in self.data if it.strip().lower() == "format"):
            with self.at(key):
                version = read_number(self.data[key])
                if version > FORMAT:
                    raise SimlabError(
                        f"this file is of format {version:g}, and this Simlab reads up to "
                        f"{FORMAT}: update Simlab."
                    )
                if version not in range(1, FORMAT + 1):
                    raise SimlabError(f"there is no format {version:g}. Write format = {FORMAT}.")
