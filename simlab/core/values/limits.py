"""A number's limits in words: what is allowed, and how a value misses them."""

import math

from simlab.core.values.messages import tr
from simlab.core.values.numbers import told_apart, with_unit

LARGEST = 1e50  # as a limit it stands for none; a product of six such is still a number


def limits_in_words(low: float, high: float) -> str:
    if high == LARGEST:
        return tr("any") if low == -LARGEST else tr("{low:g} or more", low=low)
    if low == -LARGEST:
        return tr("{high:g} or less", high=high)
    return tr("{low:g} to {high:g}", low=low, high=high)


def beyond_limits(
    name: str, number: float, limits: tuple[float, float], unit: str, degrees: bool, place: str
) -> str:
    """`place` says which entry of a list it is."""
    unit, factor = (unit.replace("rad", "°"), 180 / math.pi) if degrees else (unit, 1)
    low, high = limits
    value, least, most = told_apart(number * factor, low * factor, high * factor)
    if number <= 0 < low:
        zero = with_unit("0", unit)
        if place:
            return tr(
                "{name} must be above {zero}, but {place} has {value}.",
                name=name,
                zero=zero,
                place=place,
                value=value,
            )
        return tr(
            "{name} must be above {zero}, but it is {value}.", name=name, zero=zero, value=value
        )
    if number < low and high == LARGEST:
        least = with_unit(least, unit)
        if place:
            return tr(
                "{name} must be at least {least}, but {place} has {value}.",
                name=name,
                least=least,
                place=place,
                value=value,
            )
        return tr(
            "{name} must be at least {least}, but it is {value}.",
            name=name,
            least=least,
            value=value,
        )
    most = with_unit(most, unit)
    if number > high and low == -LARGEST:
        if place:
            return tr(
                "{name} must be at most {most}, but {place} has {value}.",
                name=name,
                most=most,
                place=place,
                value=value,
            )
        return tr(
            "{name} must be at most {most}, but it is {value}.",
            name=name,
            most=most,
            value=value,
        )
    if place:
        return tr(
            "{name} must be from {least} to {most}, but {place} has {value}.",
            name=name,
            least=least,
            most=most,
            place=place,
            value=value,
        )
    return tr(
        "{name} must be from {least} to {most}, but it is {value}.",
        name=name,
        least=least,
        most=most,
        value=value,
    )
