"""Eigenvalues, written out for a blank in a sentence."""

from collections import Counter
from collections.abc import Iterable

from simlab.core.values.messages import joined, tr, tr_count


def spell(values: Iterable[complex]) -> str:
    """Such as "1 and -2 ± 3i": a conjugate pair is named once, and so is a long repeat."""
    *others, last = _items(values)
    return tr("{others} and {last}", others=joined(others, ", "), last=last) if others else last


def count_modes(values: Iterable[complex]) -> int:
    """How many items `spell` lists, which decides between "mode" and "modes"."""
    return len(_items(values))


def _items(values: Iterable[complex]) -> list[str]:
    items = []
    for value, count in Counter(_written(it) for it in values if it.imag >= 0).items():
        repeat = tr_count("{value} ({count} time)", "{value} ({count} times)", count, value=value)
        items += [repeat] if count > 2 else [value] * count
    return items


def _written(value: complex) -> str:
    real, swing = f"{value.real + 0.0:.4g}", f"{value.imag:.4g}i"
    if not value.imag:
        return real
    return f"{real} ± {swing}" if value.real else f"±{swing}"
