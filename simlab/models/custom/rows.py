"""The source of a model's restraints, laid out as `core.mechanics.restraints.rows` reads them."""

import sympy

from simlab.core.compiler import codegen
from simlab.core.compiler.codegen import Expr
from simlab.core.mechanics.lagrange import TIME, derivative
from simlab.models.custom.symbolic import Symbolic


def rows_source(model: Symbolic) -> str:
    """The callback `rows`, or None for a model that nothing restrains."""
    recipe, mechanics = model.recipe, model.mechanics
    contacts = [model.all(it) for it in recipe.contacts]
    lossy = model.friction  # 0 where a study leaves damping out
    rows = [
        *(_of_position(model, it, sympy.S.Zero) for it in model.all(recipe.constraints)),
        *(_of_position(model, gap, lossy * e + (1 - lossy)) for gap, e, _, _ in contacts),
        *(_row(model, slip, slip, lossy * friction) for _, _, friction, slip in contacts),
        *(
            _row(model, model.rates[i], model.rates[i], lossy * model.expression(size))
            for i, size in recipe.frictions
        ),
    ]
    if not rows:
        return "\nrows = None\n"
    cells = [*mechanics.mass_matrix, *(it for row in rows for it in row)]
    return codegen.callback("rows", TIME, mechanics.state, model.constants, cells)


def _of_position(model: Symbolic, value: Expr, coefficient: Expr) -> list[Expr]:
    return _row(model, value, _coasting_rate(model, value), coefficient)


def _row(model: Symbolic, value: Expr, speed: Expr, coefficient: Expr) -> list[Expr]:
    by_time = speed.xreplace(dict.fromkeys(model.rates, sympy.S.Zero))
    jacobian = [derivative(speed, it) for it in model.rates]
    return [value, by_time, _coasting_rate(model, speed), coefficient, *jacobian]


def _coasting_rate(model: Symbolic, expression: Expr) -> Expr:
    """d/dt, were there no acceleration."""
    used = expression.free_symbols
    moved = (it for it in model.coordinates if it.position in used)
    return expression.diff(TIME) + sum(expression.diff(it.position) * it.rate for it in moved)
