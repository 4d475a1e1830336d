"""The functions that people may type, and what can be learnt from a formula without sympy."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.expressions import Call, Literal, Name, Node, Operation, parse
from simlab.core.values.messages import tr, tr_count

CONSTANTS = {"pi": math.pi, "π": math.pi}
PERIODIC = ("sin", "cos", "tan")


@dataclass(frozen=True)
class Function:
    compute: Callable[..., float]
    arity: int = 1
    needs: str = ""  # its domain, in words


FUNCTIONS = {
    "sin": Function(math.sin),
    "cos": Function(math.cos),
    "tan": Function(math.tan),
    "asin": Function(math.asin, needs=tr("a value from -1 to 1")),
    "acos": Function(math.acos, needs=tr("a value from -1 to 1")),
    "atan": Function(math.atan),
    "atan2": Function(math.atan2, 2),
    "sinh": Function(math.sinh),
    "cosh": Function(math.cosh),
    "tanh": Function(math.tanh),
    "exp": Function(math.exp),
    "log": Function(math.log, needs=tr("a value above 0")),
    "ln": Function(math.log, needs=tr("a value above 0")),
    "sqrt": Function(math.sqrt, needs=tr("a value of 0 or more")),
    "abs": Function(abs),
    "sign": Function(lambda x: float(x > 0) - float(x < 0)),
    "min": Function(min, 2),
    "max": Function(max, 2),
}


@dataclass(frozen=True)
class Formula:
    """An expression, and the line of the file that it stands on."""

    tree: Node
    line: int = 1


ZERO = Formula(Literal(0.0))


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Call):
        return node.arguments
    return node.operands if isinstance(node, Operation) else ()


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def names_in(node: Node) -> list[str]:
    return list(dict.fromkeys(it.text for it in walk(node) if isinstance(it, Name)))


def call_fault(call: Call) -> str:
    """Why it cannot be made, or else ""."""
    name, given = call.function, len(call.arguments)
    if name not in FUNCTIONS:
        return unknown(tr("no function {name}.", name=quoted(name)), name, FUNCTIONS).message
    if given == FUNCTIONS[name].arity:
        return ""
    return tr_count(
        "{name} takes {count} value, not {given}.",
        "{name} takes {count} values, with a comma between, not {given}.",
        FUNCTIONS[name].arity,
        name=name,
        given=given,
    )


def parse_formula(text: str) -> Node:
    """Its tree, in which each function is known and has its number of arguments."""
    tree = parse(text)
    for it in walk(tree):
        if isinstance(it, Call) and (fault := call_fault(it)):
            raise SimlabError(fault)
    return tree


def written(node: Node) -> str:
    """A tree as text again, for a message."""

    def inner(part: Node) -> str:
        return f"({written(part)})" if isinstance(part, Operation) else written(part)

    def factor(part: Node) -> str:
        is_sum = isinstance(part, Operation) and part.operator == "+"
        return inner(part) if is_sum else written(part)

    match node:
        case Literal(value):
            return f"{value:g}"
        case Name(text):
            return text
        case Call(function, arguments):
            return f"{function}({', '.join(map(written, arguments))})"
        case Operation("+", terms):
            return " + ".join(map(written, terms)).replace("+ -", "- ")
        case Operation("*", factors):
            return "*".join(map(factor, factors)).replace("*1/", "/")
        case Operation("^", (base, exponent)):
            return f"{inner(base)}^{inner(exponent)}"
    form = {"negate": "-{}", "invert": "1/{}", "deg": "{}deg"}[node.operator]
    return form.format(inner(node.operands[0]))


class OutOfDomain(ArithmeticError):
    """A part of a formula has no real value. The message says which, and why."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


def evaluate(node: Node, values: Mapping[str, float]) -> float:
    """A formula's value. NaN stands for a value that is not known, and is passed on."""
    if isinstance(node, Literal):
        return node.value
    if isinstance(node, Name):
        return values[node.text]
    numbers = [evaluate(it, values) for it in _operands(node)]
    if any(map(math.isnan, numbers)):
        return math.nan
    try:
        result = _apply(node, numbers)
    except OverflowError:
        result = math.inf
    except (ValueError, ZeroDivisionError):
        raise OutOfDomain(_complaint(node, numbers)) from None
    if not math.isfinite(result):
        raise OutOfDomain(tr("{part} is too large for a number", part=_short(node)))
    return result


def _is_divisor(node: Node) -> bool:
    return isinstance(node, Operation) and node.operator == "invert"


def _operands(node: Node) -> Iterator[Node]:
    """Its children, with each divisor as it stands: pi/3 is the number that Python would give."""
    return (children(it)[0] if _is_divisor(it) else it for it in children(node))


def _product(factors: tuple[Node, ...], numbers: list[float]) -> float:
    result = 1.0
    for factor, number in zip(factors, numbers, strict=True):
        if not _is_divisor(factor):
            result *= number
        elif number:
            result /= number
        else:
            raise OutOfDomain(_complaint(factor, [number]))
    return result


def _apply(node: Call | Operation, numbers: list[float]) -> float:
    if isinstance(node, Call):
        return FUNCTIONS[node.function].compute(*numbers)
    match node.operator:
        case "+":
            return sum(numbers)
        case "*":
            return _product(node.operands, numbers)
        case "^":
            return math.pow(*numbers)
        case "negate":
            return -numbers[0]
    return math.radians(numbers[0])


def _complaint(node: Node, numbers: list[float]) -> str:
    first = _short(children(node)[0])
    if isinstance(node, Call):
        needs = FUNCTIONS[node.function].needs
        return tr(
            "{function} needs {domain}, but {argument} is {value:.3g}",
            function=node.function,
            domain=needs,
            argument=first,
            value=numbers[0],
        )
    if numbers[0] == 0:
        return tr("it divides by {divisor}, which is 0", divisor=first)
    return tr(
        "the power {power:g} needs a base of 0 or more, but {base} is {value:.3g}",
        power=numbers[1],
        base=first,
        value=numbers[0],
    )


def _short(node: Node) -> str:
    text = written(node)
    return text if len(text) <= 40 else f"{text[:40]}…"


def edges(node: Node, values: Mapping[str, float]) -> Iterator[tuple[Node, str, float]]:
    """Each part of a formula that can blow up: how, in words, and how far it is from doing so."""
    for it in walk(node):
        match it:
            case Operation("invert", (divisor,)):
                yield (
                    it,
                    tr("it divides by {divisor}, which reaches 0", divisor=_short(divisor)),
                    evaluate(divisor, values),
                )
            case Operation("^", (base, power)) if (n := evaluate(power, values)) < 0 or n % 1:
                yield (
                    it,
                    tr("{base} reaches 0 in {power}", base=_short(base), power=_short(it)),
                    evaluate(base, values),
                )
            case Call("sqrt" | "log" | "ln", (argument,)):
                words = tr(
                    "{argument} reaches 0, where the domain of {function} ends",
                    argument=_short(argument),
                    function=it.function,
                )
                yield it, words, evaluate(argument, values)
            case Call("asin" | "acos", (argument,)):
                words = tr(
                    "{argument} reaches ±1, where the domain of {function} ends",
                    argument=_short(argument),
                    function=it.function,
                )
                yield it, words, 1 - abs(evaluate(argument, values))
            case Call("tan", (argument,)):
                words = tr("{tangent} reaches a pole", tangent=_short(it))
                yield it, words, math.cos(evaluate(argument, values))
