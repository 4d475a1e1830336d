"""The one table of units, and products of them such as `N·m`, `kg*m^2` and `km/h`."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

# Angles and cycles count as dimensions, so that 2 Hz is never taken for 2 rad/s or for 2/s.
_BASES = ("m", "kg", "s", "A", "rad", "Hz", "px")
_PREFIXES = {"n": "1e-9", "µ": "1e-6", "m": "1e-3", "c": "1e-2", "d": "0.1", "k": "1e3", "M": "1e6"}
_PREFIXED = {"m": "nµmcdk", "g": "m", "s": "nµm", "N": "mkM", "Nm": "mk", "J": "mkM", "W": "mkM"}
_PREFIXED |= {"A": "m", "V": "m", "Hz": "k", "rad": "m"}
_DERIVED: dict[str, tuple[str | float, str]] = {
    "metre metres meter meters": (1, "m"),
    "in inch inches": ("0.0254", "m"),
    "ft foot feet": ("0.3048", "m"),
    "g": ("0.001", "kg"),
    "t": (1000, "kg"),
    "lb lbs": ("0.45359237", "kg"),
    "sec second seconds": (1, "s"),
    "min": (60, "s"),
    "h": (3600, "s"),
    "radian radians": (1, "rad"),
    "° deg degree degrees": (math.pi / 180, "rad"),
    "rev": (math.tau, "rad"),
    "rpm": (1, "rev/min"),
    "N": (1, "kg·m/s²"),
    "lbf": ("9.80665", "lb·m/s²"),
    "J Nm": (1, "N·m"),
    "Ns": (1, "N·s"),
    "W": (1, "J/s"),
    "V": (1, "W/A"),
    "%": ("0.01", ""),
}
_SPELLINGS = str.maketrans("²³⁻¹−μº*⋅", "23-1-µ°··", "^")
_FACTOR = re.compile(r"([^\W\d_]+|[°%])(-?[1-4])?")


class _Unit(NamedTuple):
    size: Fraction  # exact, so that 250 cm is 2.5 m to the last bit
    powers: tuple[int, ...]  # of each of the bases


_UNITS = {base: _Unit(Fraction(1), tuple(int(it == base) for it in _BASES)) for base in _BASES}


def _named(symbol: str) -> _Unit | None:
    """In any letter case where that leaves no doubt: `KG`, `kn` and `MM`, but not `mn` or `Mm`."""
    if symbol in _UNITS or re.fullmatch("M[a-z]", symbol):
        return _UNITS.get(symbol)
    alike = [it for name, it in _UNITS.items() if name.lower() == symbol.lower()]
    return alike[0] if len(alike) == 1 else None


def _parsed(text: str) -> _Unit | None:
    size, powers = Fraction(1), (0,) * len(_BASES)
    above, *below = text.replace("**", "^").translate(_SPELLINGS).split("/")
    if len(text) > 30 or not all(map(str.strip, below)):
        return None
    for index, product in enumerate([above.removeprefix("1") if below else above, *below]):
        sign = -1 if index else 1
        words = re.sub(r"^\((.+)\)$", r"\1", product.strip()).replace("·", " ").split()
        if index and len(words) > 1 and "(" not in product:  # is N/m·s per second, or times?
            return None
        for word in words:
            if not (match := _FACTOR.fullmatch(word)) or not (unit := _named(match[1])):
                return None
            power = sign * int(match[2] or 1)
            size *= unit.size**power
            powers = tuple(a + power * b for a, b in zip(powers, unit.powers, strict=True))
    return _Unit(size, powers)


def _define(symbol: str, size: str | float, meaning: str) -> None:
    unit = _parsed(meaning)
    assert unit
    _UNITS[symbol] = _Unit(Fraction(size) * unit.size, unit.powers)


for _symbols, _meaning in _DERIVED.items():
    for _symbol in _symbols.split():
        _define(_symbol, *_meaning)
for _symbol, _prefixes in _PREFIXED.items():
    for _prefix in _prefixes:
        _define(_prefix + _symbol, _PREFIXES[_prefix], _symbol)
_define("um", 1, "µm")
_define("us", 1, "µs")


@lru_cache(maxsize=256)
def is_unit(text: str) -> bool:
    return any(it.isalpha() or it in "°%" for it in text) and _parsed(text) is not None


def is_angular(unit: str) -> bool:
    """Whether degrees may stand in it: it has no length, mass or time, other than per time."""
    known = _parsed(unit)
    return not known or "rad" in unit or max(known.powers) <= 0


@lru_cache(maxsize=256)
def ratio(given: str, wanted: str) -> Fraction | None:
    """How many of `wanted` make one of `given`; None if they do not measure the same thing."""
    one, other = _parsed(given), _parsed(wanted)
    if one and other and one.powers == other.powers:
        return one.size / other.size
    return Fraction(1) if given.lower() == wanted.lower() else None  # a model's own unit


def scaled(number: float, factor: Fraction) -> float:
    return number * factor.numerator / factor.denominator


def in_base_units(unit: str) -> tuple[float, dict[str, float]]:
    """Its size, and its power of each base unit. A model's own unit is a base to itself."""
    if not (known := _parsed(unit)):
        return 1.0, {unit: 1}
    return float(known.size), {base: n for base, n in zip(_BASES, known.powers, strict=True) if n}
