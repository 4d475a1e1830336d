"""The tables of a model file that restrain its motion: constraints and contacts."""

import math
import re
from dataclasses import replace
from typing import Any

from simlab.core.values.expressions import Name
from simlab.core.values.messages import tr
from simlab.files.models_values import ModelDocument
from simlab.models.custom.description import Constraint, Contact, Declared, Description

_CONTACT_KEYS = ("gap", "restitution", "friction", "slip")


def read_constraint(document: ModelDocument, key: str, given: Any) -> Constraint:
    path = ("constraints", key)
    name = document.name(*path)
    if isinstance(given, dict):
        cause = tr('a constraint is one formula. Write {name} = "…" in [constraints].', name=name)
        raise document.error(cause, *path)
    if _compares(given):
        cause = tr(
            'a constraint is a formula that is held at 0. For a = b, write "a - b". '
            "An inequality goes under [contacts]."
        )
        raise document.error(cause, *path)
    return Constraint(name, document.terms(given, *path))


def read_contact(document: ModelDocument, key: str, given: Any) -> Contact:
    path = ("contacts", key)
    name = document.name(*path)
    if not isinstance(given, dict):
        cause = tr('a contact is a table. Write [contacts.{name}], and then gap = "…".', name=name)
        raise document.error(cause, *path)
    entry = document.table(given, _CONTACT_KEYS, *path)
    if "gap" not in entry:
        raise document.error(tr('{name} has no gap. Add gap = "y", say.', name=name), *path)
    if _compares(entry["gap"]):
        cause = tr('a gap is a formula that stays at 0 or more. For a ≥ b, write "a - b".')
        raise document.error(cause, *path, "gap")
    if entry.get("friction", 0) != 0 and "slip" not in entry:
        cause = tr(
            'the friction of {name} needs the speed at which it slides. Add slip = "x_dot", say.',
            name=name,
        )
        raise document.error(cause, *path, "friction")
    if "slip" in entry and "friction" not in entry:
        cause = tr("{name} has a slip but no friction. Add friction = 0.3, say.", name=name)
        raise document.error(cause, *path, "slip")
    return Contact(name, *(document.formula(entry.get(it, 0), *path, it) for it in _CONTACT_KEYS))


def _compares(formula: Any) -> bool:
    return isinstance(formula, str) and bool(re.search("[=<>≤≥]", formula))


def with_coefficients(model: Description) -> Description:
    """A parameter that is a restitution or a friction has those limits, unless it has its own."""
    highest = {it.friction.tree: math.inf for it in model.contacts}
    highest |= {it.restitution.tree: 1.0 for it in model.contacts}

    def limited(it: Declared) -> Declared:
        if (most := highest.get(Name(it.name))) is None:
            return it
        low = 0.0 if it.low is None else it.low
        high = most if it.high is None and most < math.inf else it.high
        return it if high is not None and low >= high else replace(it, low=low, high=high)

    return replace(model, parameters=tuple(map(limited, model.parameters)))
