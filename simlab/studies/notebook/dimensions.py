"""The unit of a formula, and of each unknown in it, from the units of its other names."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.expressions import Call, Literal, Name, Node, Operation
from simlab.core.values.formulas import CONSTANTS, OutOfDomain, children, evaluate, names_in
from simlab.core.values.units import in_base_units

_NAMED = ("N", "J", "W", "N/m", "N·s/m")
_RAISED = {1: "", 2: "²", 3: "³", 4: "⁴"}


def si_unit(unit: str) -> str:
    size, powers = in_base_units(unit)
    return unit if size == 1 else _written(powers, ())


def same_unit(one: str, other: str) -> bool:
    """But for radians, which may count as a plain number."""
    return _powers(one) | {"rad": 0} == _powers(other) | {"rad": 0}


def units_of(
    left: Node, right: Node, known: Mapping[str, str], unknowns: Sequence[str]
) -> dict[str, str]:
    """The unknowns' units that balance left = right. All are blank if none do."""
    powers = {name: _powers(unit) for name, unit in known.items()}
    found: dict[str, dict[str, float]] = {name: {} for name in unknowns}
    for base in dict.fromkeys(base for it in powers.values() for base in it):
        # A power of this base is linear in those of the unknowns. The last entry is its constant.
        basis = np.eye(len(unknowns) + 1)
        names = {name: it.get(base, 0) * basis[-1] for name, it in powers.items()}
        names |= dict(zip(unknowns, basis, strict=False))
        zeros: list[Array] = []
        _power(Operation("+", (left, right)), names, zeros, 0 * basis[-1])
        rows = np.array(zeros)
        solution = np.linalg.lstsq(rows[:, :-1], -rows[:, -1], rcond=None)[0]
        if np.allclose(rows @ [*solution, 1], 0):
            for name, power in zip(unknowns, solution.round(6), strict=True):
                found[name] |= {base: power} if power else {}
        elif base != "rad":  # which may also count as a plain number
            return dict.fromkeys(unknowns, "")
    return {name: _written(it, known.values()) for name, it in found.items()}


def _power(node: Node, names: Mapping[str, Array], zeros: list[Array], none: Array) -> Array:
    """That of one base unit in a formula. `zeros` collects what must vanish for it to hold."""
    parts = [_power(it, names, zeros, none) for it in children(node)]
    match node:
        case Literal():
            return none
        case Name(text):
            return names.get(text, none)
        case Operation("+" | "negate") | Call("abs" | "min" | "max" | "atan2"):
            zeros += [it - parts[0] for it in parts]
            return none if getattr(node, "function", "") == "atan2" else parts[0]
        case Operation("*"):
            return sum(parts, none)
        case Operation("invert"):
            return -parts[0]
        case Call("sqrt"):
            return parts[0] / 2
        case Call("sign" | "log" | "ln"):  # of a value in SI units, as on a logarithmic plot
            return none
        case Operation("^", (_, exponent)) if CONSTANTS.keys() >= set(names_in(exponent)):
            try:
                return parts[0] * evaluate(exponent, CONSTANTS)
            except OutOfDomain:
                return none
    zeros += parts
    return none


def _powers(unit: str) -> dict[str, float]:
    powers = in_base_units(unit)[1]
    powers["s"] = powers.get("s", 0) - powers.pop("Hz", 0)
    return {base: it for base, it in powers.items() if it}


def _written(powers: Mapping[str, float], preferred: Iterable[str]) -> str:
    def product(sign: int) -> list[str]:
        signed = sorted((base, sign * it) for base, it in powers.items() if sign * it > 0)
        return [base + _RAISED.get(it, f"^{it:g}") for base, it in signed]  # type: ignore[call-overload]

    if not powers:
        return ""
    for unit in (*preferred, *_NAMED):
        if _powers(unit) == powers and unit != "Hz":  # 1/s may as well be an angular frequency
            return unit
    above, below = "·".join(product(1)), product(-1)
    if not below:
        return above
    return f"{above or 1}/{below[0] if len(below) == 1 else '(' + '·'.join(below) + ')'}"
