"""A result with its uncertainty, rounded as a physicist rounds it."""

import math
from decimal import Decimal

_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_PLAIN = range(-3, 5)  # powers of ten that are written out
_DIGITS = 15  # all that a float holds


def with_uncertainty(value: float, error: float, unit: str = "") -> str:
    """As in "9.81 ± 0.03 m/s²" or "(6.67 ± 0.14)×10⁻¹¹".

    The error keeps one digit, or two if the first is 1 or 2, and the value ends in the same place.
    A value whose error is zero or unknown (NaN) stands alone.
    """
    return f"{_rounded(float(value), abs(float(error)))} {unit}".rstrip()


def _rounded(value: float, error: float) -> str:
    if error == math.inf:
        return f"{value:.3g} ± ∞"
    if not (math.isfinite(value) and error > 0):
        return f"{value:.6g}"
    first, power = _leading(error)
    place = power - 1 if first < 3 else power
    if abs(value) > error:
        place = max(place, _leading(value)[1] - _DIGITS + 1)
    middle = round(Decimal(repr(value)).scaleb(-place))
    spread = max(round(Decimal(repr(error)).scaleb(-place)), 1)
    size = len(str(max(abs(middle), spread))) - 1 + place
    shift = 0 if size in _PLAIN else size
    both = " ± ".join(f"{Decimal(it).scaleb(place - shift):f}" for it in (middle, spread))
    return f"({both})×10{str(shift).translate(_SUPERSCRIPT)}" if shift else both


def _leading(number: float) -> tuple[int, int]:
    """The first digit, and its power of ten, of the number rounded to two digits."""
    digits, power = f"{abs(number):.1e}".split("e")
    return int(digits[0]), int(power)
