"""The unit of a formula, from the units of its names."""

import re
from collections.abc import Iterable, Mapping
from fractions import Fraction

from simlab.core.values.expressions import Call, Literal, Name, Node, Operation
from simlab.core.values.formulas import CONSTANTS, OutOfDomain, evaluate, names_in

_Powers = dict[str, Fraction]

_FACTOR = re.compile(r"([^\W\d_⁰¹²³⁴⁵⁶⁷⁸⁹]+)\^?([0-9⁰¹²³⁴⁵⁶⁷⁸⁹]*)")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LOWERED = {raised: plain for plain, raised in _RAISED.items()}


class _Unclear(Exception):
    """As in a sum of metres and seconds, or the root of a metre."""


def formula_unit(tree: Node, units: Mapping[str, str]) -> str:
    """Such as "m/s²" for `length/period^2`; empty where there is none, or no simple one."""
    try:
        powers = _powers(tree, units)
    except (_Unclear, OutOfDomain):
        return ""
    if any(it.denominator > 1 or abs(it) > 99 for it in powers.values()):
        return ""
    above, below = (
        [name + _exponent(sign * it) for name, it in powers.items() if sign * it > 0]
        for sign in (1, -1)
    )
    top, bottom = "·".join(above), "·".join(below)
    return f"{top or 1}/{f'({bottom})' if below[1:] else bottom}" if below else top


def _exponent(power: Fraction) -> str:
    return str(power).translate(_RAISED) if power > 1 else ""


def _product(factors: Iterable[tuple[_Powers, Fraction | int]]) -> _Powers:
    total: _Powers = {}
    for powers, exponent in factors:
        for name, it in powers.items():
            total[name] = total.get(name, Fraction(0)) + it * exponent
    return {name: it for name, it in total.items() if it}


def _read(unit: str) -> _Powers:
    factors = []
    for index, part in enumerate(unit.removeprefix("1").split("/")):
        for word in re.findall(r"[^·*\s]+", part.strip("() ")):
            if not (match := _FACTOR.fullmatch(word)):
                raise _Unclear
            power = int(match[2].translate(_LOWERED) or 1)
            factors.append(({match[1]: Fraction(1)}, -power if index else power))
    return _product(factors)


def _powers(node: Node, units: Mapping[str, str]) -> _Powers:
    match node:
        case Literal():
            return {}
        case Name(text):
            return _read(units.get(text, ""))
        case Operation("deg") | Call("asin" | "acos" | "atan" | "atan2"):
            return _read("rad")
        case Operation("*", factors):
            return _product((_powers(it, units), 1) for it in factors)
        case Operation("invert", (divisor,)):
            return _product([(_powers(divisor, units), -1)])
        case Call("sqrt", (argument,)):
            return _product([(_powers(argument, units), Fraction(1, 2))])
        case Operation("^", (base, exponent)) if powers := _powers(base, units):
            if any(it in units or it not in CONSTANTS for it in names_in(exponent)):
                raise _Unclear
            power = Fraction(evaluate(exponent, CONSTANTS)).limit_denominator(1000)
            return _product([(powers, power)])
        case Operation("+" | "negate", terms) | Call("abs" | "min" | "max", terms):
            # A bare number takes the unit of the terms beside it.
            first, *rest = [_powers(it, units) for it in terms if names_in(it)] or [{}]
            if any(it != first for it in rest):
                raise _Unclear
            return first
    return {}
