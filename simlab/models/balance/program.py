"""Formulas of t as a program for a small stack machine, so that a new one needs no compiling.

The program lies among a plant's constants, behind the cells that it keeps up to date: the
number of its steps, each step as an operation and an argument, and then room for the stack.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from simlab.core.compiler.kernels import Pointer, helper, pointer
from simlab.core.values.arrays import Array
from simlab.core.values.expressions import MAX_DEPTH, Call, Literal, Name, Node, Operation
from simlab.core.values.formulas import CONSTANTS

_NUMBER, _TIME, _STORE = range(3)
_BINARY = ("+", "*", "/", "^", "atan2", "min", "max")
_UNARY = (
    *("negate", "deg", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    *("exp", "log", "ln", "sqrt", "abs", "sign"),
)
_FIRST_BINARY, _FIRST_UNARY = 3, 3 + len(_BINARY)
_CODES = {name: code for code, name in enumerate(_BINARY + _UNARY, _FIRST_BINARY)}
_STACK = 5 * MAX_DEPTH  # each depth may hold a value for a sum, a product, a power and a call


def program(cells: Sequence[float | Node]) -> Array:
    """The cells, and the program that writes those which are formulas."""
    steps: list[tuple[int, float]] = []
    for index, cell in enumerate(cells):
        if isinstance(cell, Node):
            steps += [*_steps(cell), (_STORE, index)]
    numbers = [0.0 if isinstance(it, Node) else it for it in cells]
    return np.concatenate([numbers, [len(steps)], np.ravel(steps), np.zeros(_STACK * bool(steps))])


def _steps(node: Node) -> Iterator[tuple[int, float]]:
    match node:
        case Literal(value):
            yield _NUMBER, value
        case Name(text):
            yield (_NUMBER, CONSTANTS[text]) if text in CONSTANTS else (_TIME, 0)
        case Operation("+" | "*" as operator, (first, *others)):
            yield from _steps(first)
            for it in others:
                match it:
                    case Operation("invert", (divisor,)):
                        yield from (*_steps(divisor), (_CODES["/"], 0))
                    case _:
                        yield from (*_steps(it), (_CODES[operator], 0))
        case Operation(name, operands) | Call(name, operands):
            for it in operands:
                yield from _steps(it)
            yield _CODES[name], 0


@helper
def refresh(t: float, cells: Pointer, count: int) -> None:
    """Bring the `count` cells of a `program` to the time t."""
    length, steps = int(cells[count]), pointer(cells, count + 1)
    stack, top = pointer(steps, 2 * length), -1
    for step in range(length):
        code, argument = int(steps[2 * step]), steps[2 * step + 1]
        if code >= _FIRST_UNARY:
            stack[top] = _unary(code - _FIRST_UNARY, stack[top])
        elif code >= _FIRST_BINARY:
            top -= 1
            stack[top] = _binary(code - _FIRST_BINARY, stack[top], stack[top + 1])
        elif code == _STORE:
            cells[int(argument)] = stack[top]
            top -= 1
        else:
            top += 1
            stack[top] = t if code == _TIME else argument


@helper
def _binary(index: int, a: float, b: float) -> float:
    """In the order of `_BINARY`."""
    if math.isnan(a) or math.isnan(b):  # min and max would hide it
        return math.nan
    if index < 3:
        return (a + b, a * b, a / b)[index]
    if index == 3:
        return a**b
    return math.atan2(a, b) if index == 4 else (min(a, b), max(a, b))[index - 5]


@helper
def _unary(index: int, x: float) -> float:
    """In the order of `_UNARY`."""
    match index:
        case 0:
            return -x
        case 1:
            return math.radians(x)
        case 2:
            return math.sin(x)
        case 3:
            return math.cos(x)
        case 4:
            return math.tan(x)
        case 5:
            return math.asin(x)
        case 6:
            return math.acos(x)
        case 7:
            return math.atan(x)
        case 8:
            return math.sinh(x)
        case 9:
            return math.cosh(x)
        case 10:
            return math.tanh(x)
        case 11:
            return math.exp(x)
        case 12 | 13:
            return math.log(x)
        case 14:
            return math.sqrt(x)
        case 15:
            return abs(x)
    return np.sign(x)
