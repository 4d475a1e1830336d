"""A matrix whose entries may be formulas of t. Such an entry is kept as its text."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.expressions import Call, Literal, Name, Node, Operation
from simlab.core.values.formulas import (
    CONSTANTS,
    FUNCTIONS,
    OutOfDomain,
    edges,
    evaluate,
    parse_formula,
    walk,
)
from simlab.core.values.messages import tr
from simlab.core.values.numbers import unwrapped
from simlab.core.values.parameters import Matrix
from simlab.models.balance.shapes import Cells

_TIME = re.compile(r"(?<![^\W\d])t(?![^\W²³])")
_ROW_END = re.compile(r"\]\s*[,;]?\s*\[|[;\r\n]+")
# As in MATLAB, `1 -t` is two entries and `1 - t` is one.
_GAP = re.compile(r"\s*[,\t]\s*|(?<=[\w.)°'\"])\s+(?=[-+−]?[\w.('\"])")
_NEAR = 1e-4  # so close to where a formula blows up, that is why a run stopped
_WIDTHLESS = Literal(1e30)  # a kink has no width, so any change counts
_SHARP_POWER = 4

tree_of = lru_cache(maxsize=256)(parse_formula)


@dataclass(eq=False)
class VaryingMatrix(Matrix):
    def read(self, value: Any, degrees: bool = False) -> Cells:
        if isinstance(value, str) and _TIME.search(body := unwrapped(value)):
            rows = (it.strip("[], \t") for it in _ROW_END.split(body))
            value = [_entries(it) for it in rows if it]
        return super().read(value, degrees)

    def read_one(self, value: Any, degrees: bool = False, place: str = "") -> Any:
        if not (isinstance(value, str) and _TIME.search(value)):
            return super().read_one(value, degrees, place)
        try:
            _check_names(tree_of(value))
        except SimlabError as error:
            raise self.error(tr("{name}: {error}", name=self.name, error=error)) from None
        return "".join(value.split())

    def check_at(self, t: float, cells: Cells) -> None:
        """Each formula must have a value then, within the limits of a number."""
        for text in formulas_in(cells):
            try:
                self.read_one(value_at(t, text), place=quoted(text))
            except OutOfDomain as error:
                message = tr(
                    "the entry {entry} of {name} has no value at t = {time:g} s: {cause}. "
                    "Change it.",
                    entry=quoted(text),
                    name=self.name,
                    time=t,
                    cause=error.message,
                )
                raise self.error(message) from None


def _entries(row: str) -> list[str]:
    """Split at the gaps that are outside all brackets."""
    found, start = [], 0
    for gap in _GAP.finditer(row):
        entry = row[start : gap.start()]
        if entry.count("(") <= entry.count(")") and entry not in FUNCTIONS:
            found.append(entry)
            start = gap.end()
    return [it.strip("'\" ") for it in (*found, row[start:])]


def _check_names(tree: Node) -> None:
    for it in walk(tree):
        if isinstance(it, Name) and it.text not in ("t", *CONSTANTS):
            raise SimlabError(
                tr("an entry may depend on t alone. Put a number for {name}.", name=quoted(it.text))
            )


def formulas_in(cells: Cells) -> list[str]:
    return [it for row in cells for it in row if isinstance(it, str)]


def value_at(t: float, cell: float | str) -> float:
    return evaluate(tree_of(cell), {**CONSTANTS, "t": t}) if isinstance(cell, str) else cell


def frozen(cells: Cells, t: float) -> Array:
    return np.array([[value_at(t, it) + 0.0 for it in row] for row in cells])


def linear_source(A: Cells, B: Cells) -> str:
    """For `Forced.source`. It is written from checked trees, so it has no text of the user's."""
    names = [f"a{i}" for i in range(len(A) + len(B[0]))]
    rows = (
        " + ".join(
            f"{_code(tree_of(it) if isinstance(it, str) else Literal(it))} * {name}"
            for it, name in zip((*a, *b), names, strict=True)
        )
        for a, b in zip(A, B, strict=True)
    )
    return f"def sides(t, {', '.join(names)}):\n    return [{', '.join(rows)}]\n"


def _code(node: Node) -> str:
    match node:
        case Literal(value):
            return f"({float(value)!r})"
        case Name(text):
            return repr(CONSTANTS[text]) if text in CONSTANTS else "t"
        case Call(function, arguments):
            assert function in FUNCTIONS
            return f"numpy.{function}({', '.join(map(_code, arguments))})"
        case Operation("+" | "*" | "^" as operator, operands):
            return f"({operator.replace('^', '**').join(map(_code, operands))})"
    form = {"negate": "(-{})", "invert": "(1 / {})", "deg": "({} * numpy.pi / 180)"}
    return form[node.operator].format(_code(node.operands[0]))


def sharp_distances(cells: Cells) -> list[Node]:
    """For `Dynamics.sharp`: one for each part of a formula that can lie flat and then rise."""
    parts = (it for text in formulas_in(cells) for it in walk(tree_of(text)))
    return list(dict.fromkeys(filter(None, map(_distance, parts))))


def _distance(part: Node) -> Node | None:
    """From where a function does its changing, in units of its width."""
    match part:
        case Call("exp" | "tanh" | "cosh" | "sinh", (argument,)):
            return argument
        case Call("sign" | "abs", (argument,)):
            return Operation("*", (_WIDTHLESS, argument))
        case Call("min" | "max", (first, second)):
            gap = Operation("+", (first, Operation("negate", (second,))))
            return Operation("*", (_WIDTHLESS, gap))
        case Operation("^", (base, Literal(power))) if power >= _SHARP_POWER:
            return Operation("*", (Literal(power), base))
    return None


def trouble_at(t: float, **matrices: Cells) -> str:
    """Which entry stops a run at this time, or "". It is not quoted, as an exercise may hide it."""
    for name, cells in matrices.items():
        for (row, column), cell in np.ndenumerate(np.array(cells, object)):
            if isinstance(cell, str) and _is_ending(t, cell):
                return tr(
                    "the formula in row {row}, column {column} of {name} has no value beyond this "
                    "time. Change it.",
                    row=row + 1,
                    column=column + 1,
                    name=name,
                )
    return ""


def _is_ending(t: float, text: str) -> bool:
    try:
        value_at(t + _NEAR, text)
        return any(abs(gap) < _NEAR for *_, gap in edges(tree_of(text), {**CONSTANTS, "t": t}))
    except OutOfDomain:
        return True
