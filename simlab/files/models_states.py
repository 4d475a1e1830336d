"""The [states] table of a model file."""

from typing import Any

from simlab.core.values.formulas import Formula
from simlab.core.values.messages import tr
from simlab.files.models_values import ModelDocument
from simlab.models.custom.description import Declared


def read_states(
    document: ModelDocument, table: dict[str, Any]
) -> tuple[tuple[Declared, ...], tuple[Formula, ...]]:
    """The states, and the rate of each."""
    states, rates = [], []
    for key, given in table.items():
        keys = [it.strip().lower() for it in given] if isinstance(given, dict) else []
        if keys:
            states.append(document.declared("states", key, given))
        if "rate" not in keys:
            cause = tr(
                "{name} has no rate. Write {name} = {example}, say.",
                name=document.name("states", key),
                example='{ start = 0, rate = "…" }',
            )
            raise document.error(cause, "states", key)
        rate = list(given.values())[keys.index("rate")]
        rates.append(document.terms(rate, "states", key, "rate"))
    return tuple(states), tuple(rates)
