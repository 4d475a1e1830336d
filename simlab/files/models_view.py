"""The [view] table of a model file: the part of the plane that the window keeps to."""

from typing import Any

from simlab.core.values.errors import quoted, unknown
from simlab.core.values.formulas import CONSTANTS, Formula, names_in
from simlab.core.values.messages import tr
from simlab.files.models_values import ModelDocument
from simlab.models.custom.description import Description
from simlab.models.custom.scope import Scope, Undefined

_LEAST_SHARE = 1e-9  # of its distance from the origin: a narrower range is lost in rounding


def read_view(
    document: ModelDocument, top: dict[str, Any], model: Description
) -> tuple[tuple[str, Formula, Formula], ...]:
    table = document.table(top.get("view", {}), ("x", "y"), "view")
    return tuple((axis, *_ends(document, model, axis, it)) for axis, it in table.items())


def _ends(
    document: ModelDocument, model: Description, axis: str, given: Any
) -> tuple[Formula, Formula]:
    if not isinstance(given, list) or len(given) != 2:
        cause = tr("a view needs two ends. Write {axis} = [-1, 1], say.", axis=axis)
        raise document.error(cause, "view", axis)
    first, last = (document.formula(it, "view", axis) for it in given)
    known = [*(it.name for it in model.parameters), *CONSTANTS]
    for name in (*names_in(first.tree), *names_in(last.tree)):
        if name not in known:
            cause = tr("a view may use parameters only, and {name} is not one.", name=quoted(name))
            raise document.error(unknown(cause, name, known), "view", axis)
    try:
        low, high = map(Scope(model, model.start_values()).value, (first, last))
    except Undefined as fault:
        raise model.error(fault.line, fault.advice) from None
    if high - low <= _LEAST_SHARE * abs(high):
        cause = tr(
            "the view runs from {low:g} to {high:g}. Make the first end the lower one.",
            low=low,
            high=high,
        )
        raise document.error(cause, "view", axis)
    return first, last
