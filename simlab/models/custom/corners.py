"""Corners in a model's energies. Lagrange's equations hold across one only if nothing jumps."""

import numpy as np

from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.expressions import Call
from simlab.core.values.formulas import Formula, walk
from simlab.core.values.messages import tr
from simlab.models.custom.mechanism import Mechanism
from simlab.models.custom.scope import Scope, Undefined

_KINKED = ("abs", "sign", "min", "max", "atan2")


def check_corner(system: Mechanism, t: float, state: Array) -> None:
    """Refuse to go on if the energy or a momentum differs on the two sides of this moment."""
    at, offsets = system.layout, 1e-9 * max(t, 1) * np.array([-1, 1, -3, 3])
    rates = np.nan_to_num(system.free_dynamics.rates_at(t, state)[at.phase])
    rows = Rows(t + offsets, state[at.phase] + np.outer(offsets, rates))
    before, after, earlier, later = system.conserved(rows)
    change = np.maximum(np.abs(before - earlier), np.abs(later - after))  # either side may be flat
    smooth = 100 * change + 1e-6 * np.maximum(np.abs(before), np.abs(after))
    if (np.abs(after - before) > smooth).any():
        sides = (system.scope(*it) for it in zip(rows.t[:2], rows.states, strict=False))
        raise system.description.error(
            _line_of_corner(*sides),
            tr(
                "this formula has a corner here, at which a speed or the energy would jump. "
                "Round it off, with tanh() for a step or sqrt(x^2 + 1e-6) for abs(x)."
            ),
        )


def _line_of_corner(before: Scope, after: Scope) -> int:
    """That of the first formula with a function that changes its branch between the two."""
    model = before.description
    for formula in sorted(model.formulas(), key=lambda it: it.line):
        for call in walk(formula.tree):
            if isinstance(call, Call) and call.function in _KINKED:
                try:
                    first, second = (_branch(call, it) for it in (before, after))
                except Undefined:
                    continue
                if first * second <= 0:
                    return formula.line
    return model.principals[0].line


def _branch(call: Call, scope: Scope) -> float:
    first, *others = (scope.value(Formula(it)) for it in call.arguments)
    return first - others[0] if call.function in ("min", "max") else first
