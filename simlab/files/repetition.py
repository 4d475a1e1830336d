"""The [repeat] table of a model file, and the entries that it stands for, written out.

    [repeat]
    n = 20
    i = "1..n"

An entry with {i} in its key is written once for each i, and so is a term of a sum. What comes out
is plain TOML data again, so every table can repeat and none has to know.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

from simlab.core.values.errors import SimlabError, folded, quoted, unknown
from simlab.core.values.expressions import Call, Literal, Name, Node, Operation, parse
from simlab.core.values.formulas import OutOfDomain, evaluate, names_in
from simlab.core.values.messages import tr
from simlab.files.models_values import ModelDocument, plain

MAX_INDICES = 12
MAX_INDEX = 1000  # in size
MAX_COPIES = 5000  # of all entries and terms together
MAX_WRITTEN = 200_000  # characters

_BRACES = re.compile(r"\{([^{}]*)\}")
_SUMS = ("energy", "forces", "friction", "quantities", "constraints", "equilibrium")
_WORDS = ("name", "help", "unit", "link", "from", "along", "shape", "topic", "try")
_DECLARING = ("parameters", "inputs", "coordinates", "states", "quantities")

Path = tuple[str, ...]
Bound = dict[str, int]  # the value of each index that has one


def written_out(document: ModelDocument, top: dict[str, Any]) -> dict[str, Any]:
    """The file's tables with nothing left to repeat. The document learns each copy's line."""
    if "repeat" not in top:
        return top
    rest = {key: value for key, value in top.items() if key != "repeat"}
    return _Repeater(document, top).table(rest, {}, (), ())


class _Repeater:
    def __init__(self, document: ModelDocument, top: dict[str, Any]) -> None:
        self.document = document
        self.counts: Bound = {}
        self.ranges: dict[str, tuple[Node, Node]] = {}
        self.copies = self.characters = 0
        tables = (top[it] for it in _DECLARING if isinstance(top.get(it), dict))
        self.declared = {"t", "g", *(plain(key.strip()) for it in tables for key in it)}
        for key, given in document.entries(top, "repeat", MAX_INDICES).items():
            with document.at("repeat", key):
                self._declare(document.name("repeat", key), given)

    def _declare(self, name: str, given: Any) -> None:
        ends = given if isinstance(given, list) else str(given).split("..")
        is_range = len(ends) == 2 and not any(str(it).startswith(".") for it in ends)
        neither = SimlabError(
            tr('{name} must be a count, such as 20, or a range, such as "1..20".', name=name)
        )
        if isinstance(given, dict | bool) or not (is_range or ends == [str(given)]):
            raise neither
        texts = [str(it).replace("{", "(").replace("}", ")") for it in ends]
        if not all(map(_is_readable, texts)):
            raise neither
        trees = [self._parsed(it) for it in texts]
        if not is_range:
            if used := self.ranges.keys() & names_in(trees[0]):
                raise SimlabError(
                    tr("a count cannot depend on the index {name}. Use a range.", name=min(used))
                )
            self.counts[name] = _whole(trees[0], self.counts, str(given))
            if self.counts[name] < 0:  # "1-20", meant as a range
                raise neither
            return
        self.ranges[name] = trees[0], trees[1]
        if not any(self._each([name], {})):
            raise SimlabError(
                tr("the range of {name} is empty. Write its lower end first.", name=name)
            )

    def _parsed(self, text: str) -> Node:
        tree, known = _parse(text), [*self.counts, *self.ranges]
        for name in names_in(tree):
            if name not in known:
                raise unknown(tr("no {name} in [repeat].", name=quoted(name)), name, known)
        return tree

    def _free(self, text: Any, bound: Bound) -> list[str]:
        """The indices in a text that have no value yet, with those that their ranges use."""
        inside = _BRACES.findall(text) if isinstance(text, str) else []
        used = {name for it in inside for name in names_in(self._parsed(it))}
        for name in reversed(self.ranges):
            if name in used and name not in bound:
                used.update(*map(names_in, self.ranges[name]))
        return [it for it in self.ranges if it in used and it not in bound]

    def _each(self, free: list[str], bound: Bound) -> Iterator[Bound]:
        """Every combination of these indices. The one that was declared last turns fastest."""
        if not free:
            yield bound
            return
        name, *rest = self._free("".join(f"{{{it}}}" for it in free), bound)
        low, high = (_whole(it, self.counts | bound, name) for it in self.ranges[name])
        for value in range(low, high + 1):
            self._spend(copies=1)
            yield from self._each(rest, bound | {name: value})

    def _spend(self, copies: int = 0, characters: int = 0) -> None:
        self.copies += copies
        self.characters += characters
        if self.copies > MAX_COPIES or self.characters > MAX_WRITTEN:
            raise SimlabError(
                tr(
                    "written out, a file may have {copies} copies of its entries and terms, and "
                    "{characters} characters. Use shorter ranges in [repeat].",
                    copies=MAX_COPIES,
                    characters=MAX_WRITTEN,
                )
            )

    def table(self, given: dict[str, Any], bound: Bound, source: Path, path: Path) -> Any:
        """`source` is where the table stands in the file, and `path` where it does written out."""

        def free(key: str) -> list[str]:
            with self.document.at(*source, key):
                return self._free(key, bound)

        # Neighbours with the same indices take turns: pivot1, bob1, pivot2, bob2.
        copies: dict[str, list[tuple[str, Bound]]] = {}
        for indices, group in groupby(given, free):
            keys = list(group)
            with self.document.at(*source, keys[0]):
                turns = list(self._each(indices, bound))
            for values, key in ((values, key) for values in turns for key in keys):
                with self.document.at(*source, key):
                    copies.setdefault(self._filled(key, values), []).append((key, values))
        found: dict[str, Any] = {}
        for name, sources in copies.items():
            repeated = [it for it in sources if it[1] != bound]
            single = [it for it in sources if it[1] == bound]
            if clash := repeated[1:] or single[1:]:
                cause = tr("{name} comes out twice. Change a name or a range.", name=name)
                raise self.document.error(cause, *source, clash[0][0])
            for key, values in repeated + single:
                self.document.sources[(*path, name)] = (*source, key)
                value = self._value(given[key], values, (*source, key), (*path, name))
                if name in found and dict in (type(found[name]), type(value)):
                    # An entry by name amends its copy. A bare value is the start, or the value.
                    main = "start" if path in (("coordinates",), ("states",)) else "value"
                    if not isinstance(value, dict):
                        self.document.sources[(*path, name, main)] = (*source, key)
                    value = _as_table(found[name], main) | _as_table(value, main)
                found[name] = value
        return found

    def _value(self, given: Any, bound: Bound, source: Path, path: Path) -> Any:
        with self.document.at(*source):
            self._spend(characters=1)
            if isinstance(given, dict) and len(path) < 4:  # no table of a model lies deeper
                return self.table(given, bound, source, path)
            if isinstance(given, list):
                return [copy for it in given for copy in self._copies(it, bound, path)]
            if not (free := self._free(given, bound)):
                return self._copies(given, bound, path)[0]
            if _is_sum(path):
                return self._copies(given, bound, path)
            raise SimlabError(
                tr(
                    "{index} has no value here. Put {{{index}}} in the name of the entry too.",
                    index=free[0],
                )
            )

    def _copies(self, given: Any, bound: Bound, path: Path) -> list[Any]:
        if not isinstance(given, str):
            self._spend(characters=1)
            return [given]
        bare = re.findall(r"\w+", _BRACES.sub("0", plain(given)))
        for name in () if _is_words(path) else bare:
            if (name in self.counts or name in self.ranges) and name not in self.declared:
                raise SimlabError(tr("{name} is from [repeat]. Write {{{name}}}.", name=name))
        turns = self._each(self._free(given, bound), bound)
        copies = [self._filled(given, it, _is_words(path)) for it in turns]
        if _is_sum(path) and len(copies) > 1 and _share_a_part(copies):
            raise SimlabError(
                tr(
                    "a part of {text} would be added more than once. Make it a term of its own, "
                    'as in ["x{{i}}", "-1"], or if you mean it, put the whole in brackets.',
                    text=quoted(given),
                )
            )
        return copies

    def _filled(self, text: str, bound: Bound, is_words: bool = False) -> str:
        def number(match: re.Match[str]) -> str:
            value = _whole(self._parsed(match[1]), self.counts | bound, match[0])
            if is_words:
                return str(value)
            before = re.split(r"[^\w.{}]", _BRACES.sub("0", text[: match.start()][-200:]))[-1]
            if re.match(r"[\d.]", before) or re.match(r"[\d.{]", text[match.end() :]):
                raise SimlabError(
                    tr(
                        "{braces} runs into a number in {text}. Put * or _ between them.",
                        braces=match[0],
                        text=quoted(text),
                    )
                )
            if before and value < 0:
                raise SimlabError(
                    tr(
                        "{braces} is {value}, which cannot be part of a name. Narrow the range.",
                        braces=match[0],
                        value=value,
                    )
                )
            return str(value) if value >= 0 else f"({value})"

        self._spend(characters=len(text))
        return _BRACES.sub(number, text)


@lru_cache(maxsize=256)
def _parse(text: str) -> Node:
    return parse(plain(text))


def _is_readable(text: str) -> bool:
    try:
        _parse(text)
    except SimlabError:
        return False
    return True


def _share_a_part(terms: list[str]) -> bool:
    """Whether the copies of a + b have the same a or b, as those of "x{i} - 1" do."""
    # After "0 +", a whole in brackets is one part. What cannot be read is reported later.
    sums = [_parse(it) for it in (f"0 + {term}" for term in terms) if _is_readable(it)]
    parts = [it.operands[1:] for it in sums if isinstance(it, Operation) and len(it.operands) > 2]
    return any(len(set(alike)) < len(alike) for alike in zip(*parts, strict=False))


def _is_sum(path: Path) -> bool:
    """Whether a value may be a list of terms."""
    if path[0] == "states":
        return len(path) == 3 and folded(path[2]) == "rate"
    return path[0] in _SUMS and not _is_words(path)


def _is_words(path: Path) -> bool:
    """Whether a value is text and no formula. Just below a table, the keys are the user's."""
    return len(path) != 2 and folded(path[-1]) in _WORDS


def _whole(tree: Node, values: Bound, text: str) -> int:
    """Arithmetic on indices. `mod` closes a ring: after the last of n comes mod(i, n) + 1."""

    def reduced(node: Node) -> Node:
        match node:
            case Call("mod", (dividend, divisor)):
                return Literal(_whole(dividend, values, text) % _whole(divisor, values, text))
            case Call():
                raise SimlabError(
                    tr("an index takes + - * / ^ and mod(a, b) only. Change {text}.", text=text)
                )
            case Operation(operator, operands):
                return Operation(operator, tuple(map(reduced, operands)))
            case Name(name):
                return Literal(values[name])
        return node

    try:
        value = evaluate(reduced(tree), {})
    except (OutOfDomain, ZeroDivisionError):
        value = float("nan")
    if not abs(value) <= MAX_INDEX or value % 1:
        raise SimlabError(
            tr(
                "{text} must give a whole number within ±{most}, not {value:g}. "
                "Only counts and indices go in [repeat] and in braces.",
                text=quoted(text),
                most=MAX_INDEX,
                value=value,
            )
        )
    return int(value)


def _as_table(value: Any, key: str) -> dict[str, Any]:
    return value if isinstance(value, dict) else {key: value}
