"""The values that a sweep gives one parameter, as people type them."""

import re
from itertools import pairwise
from typing import Any

import numpy as np

from simlab.core.values.errors import SimlabError, located, quoted
from simlab.core.values.messages import tr
from simlab.core.values.numbers import split_list, split_unit, two_readings
from simlab.core.values.parameters import Count, Matrix, Numeric, Parameter
from simlab.core.values.units import ratio

MAX_POINTS = 1_000_000

_COUNT = Count(1, "", (1, MAX_POINTS), help="").named("COUNT")


def read_values(parameter: Parameter[Any], text: str, degrees: bool = False) -> list[Any]:
    """Those of a range, `0.5:2:16`, or of a list: `0.2,0.35`, `20cm,35cm` or `0,2; 0,35`."""
    name = parameter.name
    if ":" in text:
        return _range(parameter, text, degrees)
    if not isinstance(parameter, Numeric):
        return [parameter.read(it.strip()) for it in re.split("[,;]", text.strip("[] "))]
    if isinstance(parameter, Matrix) or getattr(parameter, "parts", None) or text.count("[") > 1:
        raise parameter.error(
            tr("each value of {name} would be a list. Give such lists to simlab.sweep.", name=name)
        )
    try:
        items = _items(text.strip().removeprefix("[").removesuffix("]"), parameter)
        _check_units(items, parameter.unit, degrees)
    except SimlabError as error:
        raise located(error, name, None) from None
    if isinstance(parameter, Count):
        return [parameter.read(it) for it in items]
    return [parameter.read_one(it, degrees) for it in items]


def _range(parameter: Parameter[Any], text: str, degrees: bool) -> list[Any]:
    parts, name = text.split(":"), parameter.name
    if len(parts) != 3:
        raise parameter.error(
            tr(
                "cannot read the range {text}. Write it as in {name}=0.5:2:16, or list the values.",
                text=quoted(text),
                name=name,
            )
        )
    if not isinstance(parameter, Numeric):
        raise parameter.error(
            tr("{name} is no number, so it has no range. List its values, with commas.", name=name)
        )
    start, stop = (parameter.read_one(it, degrees) for it in parts[:2])
    return np.linspace(start, stop, _COUNT.read(parts[2])).tolist()


def _items(text: str, parameter: Numeric[Any]) -> list[str]:
    """A comma between digits may separate two values, or be the decimal comma of one."""
    pair = re.search(r"\d+,\d+", text)
    if ";" in text or (not re.search(r",\s", text) and re.search(r"\w\s+[-+−]?\d", text)):
        items = split_list(text)
    elif not pair or "." in text or isinstance(parameter, Count) or _counts_on(text):
        items = text.rstrip(", ").split(",")
    else:
        cause = tr(
            "{doubt} With decimal commas, put ; between the values.", doubt=two_readings(pair[0])
        )
        raise SimlabError(cause)
    return [it.strip() for it in items]


def _counts_on(text: str) -> bool:
    """Three or more whole numbers in order, such as 1,2,5: nobody means 1.2 and 5 by that."""
    items = [split_unit(it)[0] for it in text.split(",")]
    if len(items) < 3 or not all(re.fullmatch(r"-?(0|[1-9][0-9]{0,15})", it) for it in items):
        return False
    steps = [int(b) - int(a) for a, b in pairwise(items)]
    return min(steps) > 0 or max(steps) < 0


def _check_units(items: list[str], unit: str, degrees: bool) -> None:
    """In `20,35,50cm`, the first two may be in metres or in centimetres."""
    *others, (_, last) = [split_unit(it, unit) for it in items] or [("", "")]
    usual = unit.replace("rad", "°") if degrees else unit
    bare = any(not given and re.fullmatch(r"[-+−\d.,]*[1-9][\d.,]*", it) for it, given in others)
    if bare and ratio(last or usual, usual) not in (None, 1):
        raise SimlabError(
            tr("is {unit} for every entry? Write a unit after each.", unit=quoted(last))
        )
