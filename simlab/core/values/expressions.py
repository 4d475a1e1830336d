"""Arithmetic that people type, read into a small tree. No text is ever executed."""

import re
from dataclasses import dataclass

from simlab.core.values.errors import SimlabError, quoted
from simlab.core.values.messages import tr

MAX_LENGTH = 2000
MAX_DEPTH = 40


@dataclass(frozen=True)
class Literal:
    value: float


@dataclass(frozen=True)
class Name:
    text: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Operation:
    """`+` and `*` take any number of operands; `negate`, `invert` and `deg` one; `^` two."""

    operator: str
    operands: tuple["Node", ...]


Node = Literal | Name | Call | Operation

_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*)|(?P<sign>\*\*|[-+*/^(),°]))"
)
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "º": "°"})
_SUPERSCRIPTS = str.maketrans({"²": "^2", "³": "^3"})
_DEGREES = ("°", "deg")


def parse(text: str) -> Node:
    """The tree of an expression. `^` and `**` are both powers; `90deg` and `2pi` are products."""
    if len(text) > MAX_LENGTH:
        raise SimlabError(
            tr("an expression may have {most} characters. Shorten this one.", most=MAX_LENGTH)
        )
    return _Parser(text).whole()


class _Parser:
    """Recursive descent, one method for each level of precedence."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[tuple[str, str]] = []
        self.depth = 0
        rest = text.translate(_TYPOGRAPHY).translate(_SUPERSCRIPTS).rstrip()
        position = 0
        while position < len(rest):
            match = _TOKEN.match(rest, position)
            if not match:
                raise self.error(
                    tr("{sign} has no meaning", sign=quoted(rest[position:].lstrip()[:1]))
                )
            kind = str(match.lastgroup)
            self.tokens.append((kind, match[kind]))
            position = match.end()
        self.tokens.reverse()

    def error(self, cause: str) -> SimlabError:
        return SimlabError(tr("cannot read {text}: {cause}.", text=quoted(self.text), cause=cause))

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop()[1] if self.tokens and self.tokens[-1][1] in wanted else None

    def whole(self) -> Node:
        tree = self.sum()
        if self.tokens:
            extra = self.tokens[-1][1]
            if extra in (")", ","):
                raise self.error(tr("{extra} is out of place", extra=quoted(extra)))
            raise self.error(tr("put an operator, such as *, before {extra}", extra=quoted(extra)))
        return tree

    def sum(self) -> Node:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            term = self.product()
            terms.append(term if sign == "+" else Operation("negate", (term,)))
        return terms[0] if len(terms) == 1 else Operation("+", tuple(terms))

    def product(self) -> Node:
        factors = [self.signed()]
        while sign := self.take("*", "/"):
            factor = self.signed()
            factors.append(factor if sign == "*" else Operation("invert", (factor,)))
        return factors[0] if len(factors) == 1 else Operation("*", tuple(factors))

    def signed(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.error(tr("it is nested more than {most} deep; flatten it", most=MAX_DEPTH))
        if sign := self.take("+", "-"):
            tree = self.signed() if sign == "+" else Operation("negate", (self.signed(),))
        else:
            tree = self.atom()
            if self.take("^", "**"):
                tree = Operation("^", (tree, self.signed()))
        self.depth -= 1
        return tree

    def atom(self) -> Node:
        if not self.tokens:
            raise self.error(tr("a number or a name is missing at the end"))
        kind, text = self.tokens.pop()
        tree: Node
        if kind == "number":
            tree = Literal(float(text))
            if pi := self.take("pi", "π"):
                tree = Operation("*", (tree, Name(pi)))
        elif kind == "name":
            tree = Call(text, self.bracketed(several=True)) if self.take("(") else Name(text)
        elif text == "(":
            (tree,) = self.bracketed(several=False)
        else:
            raise self.error(tr("a number or a name is missing before {text}", text=quoted(text)))
        return Operation("deg", (tree,)) if self.take(*_DEGREES) else tree

    def bracketed(self, several: bool) -> tuple[Node, ...]:
        inside = [self.sum()]
        while several and self.take(","):
            inside.append(self.sum())
        if not self.take(")"):
            raise self.error(tr('a ")" or an operator is missing'))
        return tuple(inside)
