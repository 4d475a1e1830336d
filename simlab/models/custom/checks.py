"""The mistakes in a description that show without sympy, and the limits on its size."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

from simlab.core.errors import quoted, unknown
from simlab.core.expressions import Call, Name, Node, Operation
from simlab.models.custom.description import Description
from simlab.models.custom.formulas import (
    CONSTANTS,
    FUNCTIONS,
    ZERO,
    Formula,
    children,
    names_in,
    walk,
)
from simlab.models.custom.scope import Scope, Undefined

MAX_EXPONENT = 100
# For one formula, with the formulas behind its names written out:
MAX_PARTS = 5000
MAX_LEVELS = 60


def check(model: Description) -> None:
    formulas = [*model.formulas(), *(formula for _, formula in model.equilibrium or ())]
    known = dict.fromkeys([*model.start_values(), *model.definitions, *CONSTANTS])
    for formula in sorted(formulas, key=lambda it: it.line):
        _check_words(model, formula, known)
    _check_sizes(model, formulas)
    _check_roles(model)
    _check_inertia(model)
    scope = Scope(model, model.start_values())
    try:
        for formula in formulas:
            _check_exponents(model, formula, scope)
            scope.value(formula)
    except Undefined as fault:
        raise model.error(fault.line, f"at the start, {fault.advice}") from None


def _check_words(model: Description, formula: Formula, known: Collection[str]) -> None:
    for node in walk(formula.tree):
        match node:
            case Name(text) if text not in known and text in FUNCTIONS:
                cause = f"{text} is a function. Write {text}(…)."
            case Name(text) if text not in known:
                cause = str(unknown("symbol", text, known))
            case Call(name, _) if name not in FUNCTIONS and name in known:
                cause = f"{quoted(name)} is not a function. To multiply, write {name}*(…)."
            case Call(name, _) if name not in FUNCTIONS:
                cause = str(unknown("function", name, FUNCTIONS))
            case Call(name, arguments) if len(arguments) != (arity := FUNCTIONS[name].arity):
                wanted = "1 value" if arity == 1 else f"{arity} values, with a comma between"
                cause = f"{name} takes {wanted}, not {len(arguments)}."
            case _:
                continue
        raise model.error(formula.line, cause)


def _check_sizes(model: Description, formulas: list[Formula]) -> None:
    """Names that stand for formulas could otherwise make a short file into a vast expression."""
    sizes: dict[str, tuple[int, int]] = {}

    def size(node: Node) -> tuple[int, int]:
        if isinstance(node, Name):
            return sizes.get(node.text, (1, 1))
        inner = [size(it) for it in children(node)]
        return 1 + sum(it[0] for it in inner), 1 + max((it[1] for it in inner), default=0)

    def checked(formula: Formula) -> tuple[int, int]:
        parts, levels = size(formula.tree)
        if parts > MAX_PARTS or levels > MAX_LEVELS:
            raise model.error(
                formula.line,
                f"written out in full, a formula may have {MAX_PARTS} parts in {MAX_LEVELS} "
                f"levels, but this has {parts} in {levels}. Simplify it.",
            )
        return parts, levels + 1

    uses = {name: names_in(it.tree) for name, it in model.definitions.items()}
    try:
        order = [it for it in TopologicalSorter(uses).static_order() if it in uses]
    except CycleError as cycle:
        ring = cycle.args[1][::-1]
        cause = f"{ring[0]} is defined by itself ({' → '.join(ring[:6])}). Break the circle."
        raise model.error(model.definitions[ring[0]].line, cause) from None
    for name in order:
        sizes[name] = checked(model.definitions[name])
    for formula in formulas:
        checked(formula)


def _check_roles(model: Description) -> None:
    inputs = {it.name for it in model.inputs}
    rates = {it.rate_name for it in model.coordinates} | model.velocities

    def forbid(formula: Formula, names: Collection[str], complaint: str) -> None:
        if found := sorted(model.depends_on(formula).intersection(names)):
            raise model.error(formula.line, complaint.format(found[0]))

    shapes = [part for it in model.points for part in (it.x, it.y, it.mass)]
    for formula in shapes:
        forbid(formula, rates, "a point cannot depend on a rate, such as {}. Use [energy] for it.")
    for formula in (*shapes, model.kinetic, model.potential, model.gravity):
        forbid(formula, inputs, "the input {} can act only through [forces] or the dissipation.")
    for _, formula in model.equilibrium or ():
        varying = {"t", *model.phase_names, *inputs, *model.velocities}
        forbid(formula, varying, "the equilibrium can depend on parameters only, not on {}.")


def _check_inertia(model: Description) -> None:
    massive = [part for it in model.points if it.mass.tree != ZERO.tree for part in (it.x, it.y)]
    energetic = model.depends_on(model.kinetic, model.potential)
    massive += [model.definitions[it] for it in energetic & model.velocities]
    moved = model.depends_on(*massive)
    for it in model.coordinates:
        if it.name not in moved and it.rate_name not in energetic:
            raise model.error(
                it.line,
                f"{it.name} has no inertia. Let it move a point that has a mass, "
                f"or put {it.rate_name} in the kinetic energy.",
            )


def _check_exponents(model: Description, formula: Formula, scope: Scope) -> None:
    for node in walk(formula.tree):
        if isinstance(node, Operation) and node.operator == "^":
            exponent = Formula(node.operands[1], formula.line)
            fixed = model.depends_on(exponent).isdisjoint(model.start_values())
            if fixed and abs(value := scope.value(exponent)) > MAX_EXPONENT:
                cause = f"an exponent may be ±{MAX_EXPONENT} at most, not {value:g}."
                raise model.error(formula.line, f"{cause} Use a smaller one.")
