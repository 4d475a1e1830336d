"""The child process that turns a recipe into source. A job is one of the functions in `JOBS`."""

import pickle
import sys

import sympy

from simlab.core.compiler import codegen, recurrences
from simlab.core.compiler.codegen import Expr
from simlab.core.mechanics.lagrange import TIME
from simlab.core.values.messages import tr
from simlab.models.custom.recipe import Refused, limit_this_process
from simlab.models.custom.rows import rows_source
from simlab.models.custom.symbolic import Symbolic

MAX_OPERATIONS = 6000  # in one compiled function: compiling cannot be stopped, so it is bounded

_LONGEST_SERIES = 290  # lines: about a second of compiling


def _of_columns(model: Symbolic, name: str, results: list[Expr]) -> str:
    """A numpy function of t, the phase and the constants. A last 0 makes any result a tuple."""
    arguments = [TIME, *model.mechanics.state, *model.constants]
    return codegen.function(name, arguments, [*results, 0], compiled=False)


def _bounded(source: str) -> str:
    operations = sum(source.count(it) for it in "+-*/(")
    if operations > MAX_OPERATIONS:
        raise Refused(
            tr(
                "the equations of motion have {operations} operations, and may have {most}. "
                "Use fewer coordinates or simpler formulas.",
                operations=operations,
                most=MAX_OPERATIONS,
            )
        )
    return source


def _series(model: Symbolic, integrals: list[Expr]) -> str:
    """The Taylor series, or "" where it is unsuitable."""
    mechanics = model.mechanics
    if len(mechanics.coordinates) ** 3 / 6 > _LONGEST_SERIES:  # the lines that factor M
        return ""
    sides = *mechanics.mass_matrix, *mechanics.forcing, *mechanics.first_order.values()
    powers = sympy.Tuple(*sides).atoms(sympy.Pow)
    # A series would carry x/√(x² + y²) smoothly through the origin, where it jumps.
    if any(not it.exp.is_integer and it.base.has(TIME, *mechanics.state) for it in powers):
        return ""
    source = mechanics.rates_source("series", model.constants, (), integrals, recurrences.series)
    return source if source.count("\n") <= _LONGEST_SERIES else ""


def motion(model: Symbolic) -> str:
    """`rates` and `series` for the integrator, `frame` for the hand, and the signals' columns."""
    mechanics = model.mechanics
    if mechanics.lagrangian.has(sympy.zoo, sympy.nan, sympy.I):
        raise Refused(tr("the energy has no real value anywhere. Look for a division by zero."))
    frame = list(mechanics.mass_matrix)
    for place, jacobian in zip(model.places, model.jacobians, strict=True):
        frame += [*place, *jacobian]
    for handle in map(model.all, model.recipe.handles):
        frame += [*handle, *(part.diff(it.position) for part in handle for it in model.coordinates)]
    integrals = [mechanics.heating, mechanics.power]
    return "".join(
        [
            _bounded(mechanics.rates_source("rates", model.constants, integrals=integrals)),
            _series(model, integrals) or "\n\nseries = None\n",
            _bounded(codegen.callback("frame", TIME, mechanics.state, model.constants, frame)),
            _bounded(rows_source(model)),
            _of_columns(model, "energies", [mechanics.kinetic, mechanics.potential, model.excess]),
            _of_columns(model, "places", [it for place in model.places for it in place]),
            _of_columns(model, "quantities", model.all(model.recipe.quantities)),
            _watched(model, "sharp", model.sharp_distances),
            _watched(model, "corners", model.corners),
            _of_columns(model, "conserved", model.conserved) if model.corners else "",
            slopes(model) if model.recipe.slopes else "",
            _sides(model) if model.inputs else "",
        ]
    )


def _watched(model: Symbolic, name: str, values: list[Expr]) -> str:
    """A callback that writes these, or None if there are none; and their count."""
    source = codegen.callback(name, TIME, model.mechanics.state, model.constants, values)
    return (
        _bounded(source) if values else f"\n{name} = None\n"
    ) + f"\n{name}_count = {len(values)}\n"


def _sides(model: Symbolic) -> str:
    fixed = model.constants[: -len(model.inputs)]
    return model.mechanics.sides_source("sides", fixed, model.inputs)


def slopes(model: Symbolic) -> str:
    return model.mechanics.slopes_source("slopes", model.constants, model.inputs)


def equations(model: Symbolic) -> str:
    """`EQUATIONS`: the template of each caption, and LaTeX with placeholders for the names."""
    plain = Symbolic(model.recipe, switched=False)
    found = plain.mechanics.equations(plain.all(plain.recipe.constraints))
    return f"\nEQUATIONS = {[(str(it.caption), it.latex, it.of_motion) for it in found]!r}\n"


JOBS = {it.__name__: it for it in (motion, slopes, equations)}


def main() -> None:
    recipe, job, seconds = pickle.load(sys.stdin.buffer)
    limit_this_process(seconds)
    answer: str | Refused
    try:
        answer = codegen.HEADER + JOBS[job](Symbolic(recipe))
    except Refused as refusal:
        answer = refusal
    pickle.dump(answer, sys.stdout.buffer)


if __name__ == "__main__":
    main()
