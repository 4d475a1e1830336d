"""The values of a model file, one at a time: names, units, numbers and formulas."""

import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.expressions import Literal, Name, Node, Operation, parse
from simlab.core.values.formulas import Formula, walk
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr, worded
from simlab.core.values.numbers import read_number
from simlab.files.document import Document
from simlab.models.custom.description import Declared

MAX_NAME = 40
MAX_TERMS = 500

_UNIT_SPELLINGS = {"^2": "²", "^3": "³", "**2": "²", "**3": "³", "*": "·"}


def plain(text: str) -> str:
    """Letters as one code each, however the editor composed them, and the micro sign as μ."""
    return unicodedata.normalize("NFC", text).replace("µ", "μ")


class ModelDocument(Document):
    def __init__(self, text: str, origin: str) -> None:
        self.sources: dict[tuple[str, ...], tuple[str, ...]] = {}  # of what [repeat] wrote out
        super().__init__(text, origin)

    def line(self, *path: str) -> int:
        known = next((n for n in range(len(path), 0, -1) if path[:n] in self.sources), 0)
        return super().line(*self.sources.get(path[:known], ()), *path[known:]) or 1

    def entries(self, top: dict[str, Any], section: str, most: int) -> dict[str, Any]:
        """A table whose keys are the user's own."""
        table = self.table(top.get(section, {}), None, section)
        if len(table) > most:
            raise self.error(
                tr(
                    "[{section}] may have {most} entries, not {given}.",
                    section=section,
                    most=most,
                    given=len(table),
                ),
                section,
            )
        return table

    def name(self, section: str, key: str) -> str:
        name = plain(key.strip())
        with suppress(SimlabError):
            if len(name) <= MAX_NAME and parse(name) == Name(name):
                return name
        if re.search(r"\{.+\}", name):
            cause = tr(
                '{key} needs an index. Add [repeat], with i = "1..20", say.', key=quoted(key)
            )
            raise self.error(cause, section, key)
        raise self.error(
            tr(
                "{key} cannot be a name. Begin with a letter, and use up to {most} letters, "
                "digits and _.",
                key=quoted(key),
                most=MAX_NAME,
            ),
            section,
            key,
        )

    def words(self, value: Any, most: int, *path: str) -> str:
        """Text for one line of the window."""
        if isinstance(value, dict | list):
            raise self.error(tr("{key} must be text in quotes.", key=path[-1]), *path)
        text = " ".join("".join(it if it.isprintable() else " " for it in str(value)).split())
        if len(text) > most:
            raise self.error(
                tr("{key} may have {most} characters. Shorten it.", key=path[-1], most=most),
                *path,
            )
        return text

    def unit(self, entry: dict[str, Any], *path: str) -> str:
        unit = self.words(entry.get("unit", ""), 20, *path, "unit")
        for typed, shown in _UNIT_SPELLINGS.items():
            unit = unit.replace(typed, shown)
        if re.match(r"(deg(rees?)?|°)(/|$)", unit.lower()):
            cause = tr('angles are in radians. Write unit = "rad", and a value such as "30deg".')
            raise self.error(cause, *path, "unit")
        if odd := re.search(r'[\[\],;"$\\]', unit):
            raise self.error(
                tr("a unit cannot have {sign} in it. Write one such as N/m.", sign=odd[0]), *path
            )
        return unit

    def number(self, value: Any, unit: str, *path: str) -> float:
        with self.at(*path):
            number = read_number(value, unit)
            if abs(number) > LARGEST:
                raise SimlabError(
                    tr("a value may be ±{largest:g} at most. Use larger units.", largest=LARGEST)
                )
        return number

    def declared(self, section: str, key: str, given: Any) -> Declared:
        """A bare value, or a table of it with its unit and limits."""
        path, is_coordinate = (section, key), section == "coordinates"
        main, *more = ("start", "rate") if is_coordinate or section == "states" else ("value",)
        keys = (main, *more, "unit", "min", "max", "help")
        entry = self.table(given if isinstance(given, dict) else {main: given}, keys, *path)
        name, unit = self.name(*path), self.unit(entry, *path)
        if section == "parameters" and main not in entry:
            raise self.error(tr("{name} has no value. Add value = 1, say.", name=name), *path)
        if not unit and re.search(r"(deg|°)\s*$", str(entry.get(main, "")), re.IGNORECASE):
            unit = "rad"
        if not unit and name == "g" and main == "value":
            unit = "m/s²"
        value = self.number(entry.get(main, 0), unit, *path, main)
        rate = self.number(entry.get("rate", 0) if is_coordinate else 0, f"{unit}/s", *path, "rate")
        low, high = (
            self.number(entry[it], unit, *path, it) if it in entry else None
            for it in ("min", "max")
        )
        if low is not None and high is not None and low >= high:
            raise self.error(tr("the min of {name} must be below its max.", name=name), *path)
        if (low is not None and value < low) or (high is not None and value > high):
            raise self.error(
                tr(
                    "{name} is {value:g}, beyond its min or max. Change one.",
                    name=name,
                    value=value,
                ),
                *path,
            )
        help = worded(self.words(entry.get("help", ""), 200, *path, "help"))
        return Declared(name, value, unit, low, high, help, self.line(*path), rate)

    def formula(self, value: Any, *path: str) -> Formula:
        with self.at(*path):
            return Formula(_tree(value), self.line(*path))

    def terms(self, value: Any, *path: str) -> Formula:
        """A formula, or a list of them to add up."""
        if not isinstance(value, list):
            return self.formula(value, *path)
        if len(value) > MAX_TERMS:
            raise self.error(
                tr("a list may have {most} terms, not {given}.", most=MAX_TERMS, given=len(value)),
                *path,
            )
        trees = tuple(self.formula(it, *path).tree for it in value)
        return Formula(Operation("+", trees or (Literal(0.0),)), self.line(*path))


def _tree(value: Any) -> Node:
    if not isinstance(value, str) or re.fullmatch(r"\s*[-−+]?\d+,\d+\s*", value):
        return Literal(read_number(value))
    tree = parse(plain(value))
    if any(isinstance(it, Literal) and not math.isfinite(it.value) for it in walk(tree)):
        raise SimlabError(
            tr("a number in {value} is too large. Use larger units.", value=quoted(value))
        )
    return tree
