"""The mistakes in a description that show without sympy, and the limits on its size."""

from collections.abc import Callable, Collection
from graphlib import CycleError, TopologicalSorter

from simlab.core.values.errors import quoted, unknown
from simlab.core.values.expressions import Call, Name, Node, Operation
from simlab.core.values.formulas import (
    CONSTANTS,
    FUNCTIONS,
    ZERO,
    Formula,
    call_fault,
    children,
    names_in,
    walk,
)
from simlab.core.values.messages import tr
from simlab.models.custom.checks_states import check_states
from simlab.models.custom.description import Description
from simlab.models.custom.restraint_checks import (
    check_restraints,
    force_names,
    inside_a_contact,
    out_of_range,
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
    check_states(model)
    check_restraints(model)
    _check_inertia(model)
    scope = Scope(model, model.start_values())
    try:
        for formula in formulas:
            _check_exponents(model, formula, scope)
            scope.value(formula)
    except Undefined as fault:
        raise model.error(fault.line, tr("at the start, {cause}", cause=fault.advice)) from None
    for line, cause in (*out_of_range(scope), *inside_a_contact(scope)):
        raise model.error(line, tr("at the start, {cause}", cause=cause))


def _check_words(model: Description, formula: Formula, known: Collection[str]) -> None:
    for node in walk(formula.tree):
        match node:
            case Name(text) if text not in known and text in FUNCTIONS:
                cause = tr("{name} is a function. Write {name}(…).", name=text)
            case Name(text) if text not in known and text in force_names(model):
                cause = tr(
                    "{name} follows from the motion, so no formula can use it. Plot it as a "
                    "signal, and write a contact's friction with friction and slip.",
                    name=text,
                )
            case Name(text) if text not in known:
                cause = unknown(tr("no symbol {name}.", name=quoted(text)), text, known).message
            case Call(name, _) if name not in FUNCTIONS and name in known:
                cause = tr(
                    "{quoted} is not a function. To multiply, write {name}*(…).",
                    quoted=quoted(name),
                    name=name,
                )
            case Call() if fault := call_fault(node):
                cause = fault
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
                tr(
                    "written out in full, a formula may have {max_parts} parts in {max_levels} "
                    "levels, but this has {parts} in {levels}. Simplify it.",
                    max_parts=MAX_PARTS,
                    max_levels=MAX_LEVELS,
                    parts=parts,
                    levels=levels,
                ),
            )
        return parts, levels + 1

    uses = {name: names_in(it.tree) for name, it in model.definitions.items()}
    try:
        order = [it for it in TopologicalSorter(uses).static_order() if it in uses]
    except CycleError as cycle:
        ring = cycle.args[1][::-1]
        cause = tr(
            "{name} is defined by itself ({circle}). Break the circle.",
            name=ring[0],
            circle=" → ".join(ring[:6]),
        )
        raise model.error(model.definitions[ring[0]].line, cause) from None
    for name in order:
        sizes[name] = checked(model.definitions[name])
    for formula in formulas:
        checked(formula)


def _check_roles(model: Description) -> None:
    inputs = {it.name for it in model.inputs}
    rates = {it.rate_name for it in model.coordinates} | model.velocities

    def forbid(formula: Formula, names: Collection[str], complaint: Callable[[str], str]) -> None:
        if found := sorted(model.depends_on(formula).intersection(names)):
            raise model.error(formula.line, complaint(found[0]))

    shapes = [part for it in model.points for part in it.formulas]
    for formula in shapes:
        forbid(
            formula,
            rates,
            lambda name: tr(
                "a point cannot depend on a rate, such as {name}. Use [energy] for it.", name=name
            ),
        )
    for formula in (*shapes, model.kinetic, model.potential, model.gravity):
        forbid(
            formula,
            inputs,
            lambda name: tr(
                "the input {name} can act only through [forces] or the dissipation.", name=name
            ),
        )
    for _, formula in model.equilibrium or ():
        varying = {"t", *model.phase_names, *inputs, *model.velocities}
        forbid(
            formula,
            varying,
            lambda name: tr(
                "the equilibrium can depend on parameters only, not on {name}.", name=name
            ),
        )


def _check_inertia(model: Description) -> None:
    massive = [part for it in model.points if it.mass.tree != ZERO.tree for part in (it.x, it.y)]
    massive += [it.angle for it in model.points if it.inertia.tree != ZERO.tree]
    energetic = model.depends_on(model.kinetic, model.potential)
    massive += [model.definitions[it] for it in energetic & model.velocities]
    moved = model.depends_on(*massive)
    for it in model.coordinates:
        if it.name not in moved and it.rate_name not in energetic:
            raise model.error(
                it.line,
                tr(
                    "{name} has no inertia. Let it move a point that has a mass, or put "
                    "{rate_name} in the kinetic energy.",
                    name=it.name,
                    rate_name=it.rate_name,
                ),
            )


def _check_exponents(model: Description, formula: Formula, scope: Scope) -> None:
    for node in walk(formula.tree):
        if isinstance(node, Operation) and node.operator == "^":
            exponent = Formula(node.operands[1], formula.line)
            fixed = model.depends_on(exponent).isdisjoint(model.start_values())
            if fixed and abs(value := scope.value(exponent)) > MAX_EXPONENT:
                cause = tr(
                    "an exponent may be ±{most} at most, not {value:g}. Use a smaller one.",
                    most=MAX_EXPONENT,
                    value=value,
                )
                raise model.error(formula.line, cause)
