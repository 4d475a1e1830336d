"""The parameters of a model: the file's own, its start, and those that Simlab adds."""

import math
from typing import Any

from simlab.controllers.parameters import loop_parameters
from simlab.core.mechanics.description import Variable
from simlab.core.mechanics.twin import twin_offset, twin_switch
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import arranged, tr
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Number, Parameter
from simlab.models.common import GRAVITY, method, tolerance
from simlab.models.custom.description import Declared, Description
from simlab.models.custom.names import families, label, rate_label, rate_unit, spare

_LONGEST_LABEL = 22


def schema_of(model: Description) -> dict[str, Parameter[Any]]:
    """The start of a coordinate or a state goes by its own name, which nothing else can have."""
    found: dict[str, Parameter[Any]] = {it.name: _constant(it) for it in model.constants}
    for it in model.principals:
        found[it.name] = _start(it, it.name in model.turning)
    for it in model.coordinates:
        found[it.rate_name] = _start_rate(it)
    _fold_families(model, found)
    found |= {spare(name, model.declared): it for name, it in _added(model).items()}
    for name, parameter in found.items():
        parameter.__set_name__(object, name)
    return found


def _fold_families(model: Description, found: dict[str, Parameter[Any]]) -> None:
    """Sixty sliders would bury the rest, so each family gets a closed section."""
    for name, ends in families(it.name for it in model.constants).items():
        found[name].group = tr("{first} to {last}", first=label(ends[0]), last=label(ends[1]))
    for name, ends in families(it.name for it in model.principals).items():
        first, last = map(label, ends)
        found[name].group = tr("Start {first} to {last}", first=first, last=last)
    rates = {it.name: it.rate_name for it in model.coordinates}
    for name, ends in families(rates).items():
        first, last = map(label, ends)
        found[rates[name]].group = tr("Start rates of {first} to {last}", first=first, last=last)


def variables_of(model: Description) -> tuple[Variable, ...]:
    found = []
    for index, it in enumerate(model.principals):
        hue, turning = nth_hue(index), it.name in model.turning
        found.append(Variable(it.name, label(it.name), it.unit, hue, turning, _range(it, turning)))
        if index < len(model.coordinates):
            found.append(Variable(it.rate_name, rate_label(it.name), rate_unit(it.unit), hue))
    return tuple(found)


def limits(it: Declared) -> tuple[float, float]:
    return -LARGEST if it.low is None else it.low, LARGEST if it.high is None else it.high


def _span(it: Declared, low: float, high: float) -> tuple[float, float]:
    """A slider runs between the file's min and max, or where they are missing, these."""
    low, high = low if it.low is None else it.low, high if it.high is None else it.high
    if low >= high:
        width = abs(it.value) or 1.0
        low, high = (low, low + width) if it.high is None else (high - width, high)
    return max(low, -LARGEST), min(high, LARGEST)


def _captioned(it: Declared) -> str:
    """The symbol, and its help too where there is room beside a field."""
    both = arranged("{symbol} · {help}", symbol=label(it.name), help=it.help)
    if len(word := it.name.rpartition("_")[2]) > 2 and word in it.help.lower():
        both = it.help  # "torque · Motor torque" would say it twice
    return both if it.help and len(both) <= _LONGEST_LABEL else label(it.name)


def _constant(it: Declared) -> Number:
    size = abs(it.value) or 1.0
    span = _span(it, *((size / 10, size * 10) if it.value > 0 else (-2 * size, 2 * size)))
    is_gravity = it.name == "g" and it.unit == "m/s²"
    low, high = limits(it)
    return Number(
        it.value,
        it.unit,
        (low, high),
        span=(0, 30) if is_gravity and (it.low, it.high) == (None, None) else span,
        log=span[0] > 0 and span[1] > 19 * span[0] and not is_gravity,
        landmarks={name: g for name, g in GRAVITY.items() if is_gravity and low <= g <= high},
        label=tr("Gravity") if is_gravity else _captioned(it),
        help=it.help or tr("The model's {name}", name=it.name),
    )


def _range(it: Declared, turning: bool) -> tuple[float, float]:
    reach = max(math.pi, abs(it.value)) if turning else 2 * max(abs(it.value), 1.0)
    return _span(it, -reach, reach)


def _start(it: Declared, turning: bool) -> Number:
    return Number(
        it.value,
        it.unit,
        limits(it),
        span=_range(it, turning),
        starts=True,
        group=tr("Start"),
        label=tr("Start {name}", name=label(it.name)),
        help=tr("{quantity} at t = 0", quantity=it.help or it.name),
    )


def _start_rate(it: Declared) -> Number:
    reach = min(max(2 * abs(it.rate), 5.0), LARGEST)
    return Number(
        it.rate,
        rate_unit(it.unit),
        (-LARGEST, LARGEST),
        span=(-reach, reach),
        starts=True,
        group=tr("Start"),
        label=tr("Start {name}", name=rate_label(it.name)),
        help=tr("The rate of {name} at t = 0", name=it.name),
    )


def _bryson_weight(model: Description) -> float:
    """An error of 1 in any state costs as much as half the widest input's range."""
    spans = (_constant(it).span or (-1, 1) for it in model.inputs)
    weight = (2 / max(max(high - low for low, high in spans), 2e-3)) ** 2
    return max(float(f"{weight:.3g}"), 1e-6)


def _added(model: Description) -> dict[str, Parameter[Any]]:
    added: dict[str, Parameter[Any]] = {}
    if model.inputs:
        added |= loop_parameters("gain", model.phase_names, len(model.inputs))
        added["input_weight"].default = _bryson_weight(model)
    added["twin"] = twin_switch()
    added["twin_offset"] = twin_offset(model.principals[0].unit)
    added["method"] = method(
        tr("Integration method. Where Taylor does not apply, DOP853 stands in")
    )
    added["tol"] = tolerance()
    added["duration"] = Number(
        20,
        "s",
        (0.01, 1e4),
        span=(1, 1000),
        log=True,
        group=tr("Measures"),
        help=tr("How long a run a period is measured over"),
    )
    return added
