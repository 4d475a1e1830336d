"""The mistakes in bodies, constraints, contacts and dry friction that show without sympy."""

import math
from collections.abc import Iterator
from functools import cache

from simlab.core.values.expressions import Call, Name, Node, Operation
from simlab.core.values.formulas import ZERO, Formula, children, walk
from simlab.core.values.messages import joined, tr
from simlab.models.custom.description import SHAPES, Description, Point
from simlab.models.custom.scope import Scope

Finding = tuple[int, str]  # a line of the file, and what is wrong there

SLIGHTLY_INSIDE = 0.01  # a start that is no deeper in a contact is taken for rounding


def check_restraints(model: Description) -> None:
    for findings in (_shapes, _names, _roles, _slips):
        if finding := next(findings(model), None):
            raise model.error(*finding)


def _shapes(model: Description) -> Iterator[Finding]:
    for it in model.points:
        if it.inertia.tree != ZERO.tree and it.angle.tree == ZERO.tree:
            cause = tr('{name} has an inertia but does not turn. Add angle = "…".', name=it.name)
            yield it.inertia.line, cause
        if it.shape != "none" and len(it.size) != SHAPES.get(it.shape, 0):
            yield (it.size or (it.x,))[0].line, _size_wanted(it)


def _size_wanted(point: Point) -> str:
    return {
        "disc": tr("a disc has one size, its radius. Write size = 0.2, say."),
        "bar": tr("a bar has one size, its length. Write size = 1, say."),
        "box": tr("a box has two sizes, its width and height. Write size = [0.4, 0.2], say."),
        "": tr('{name} has a size but no shape. Add shape = "disc", say.', name=point.name),
    }[point.shape]


def _restraints(model: Description) -> list[tuple[str, Formula]]:
    """Each constraint and each gap, with its name."""
    gaps = [(it.name, it.gap) for it in model.contacts]
    return [(it.name, it.formula) for it in model.constraints] + gaps


def force_names(model: Description) -> list[str]:
    return [f"{name}_force" for name, _ in _restraints(model)]


def _names(model: Description) -> Iterator[Finding]:
    seen = set()
    for (name, formula), force in zip(_restraints(model), force_names(model), strict=True):
        if name in seen:
            cause = tr("{name} is a constraint or a contact already.", name=name)
            yield formula.line, joined([cause, tr("Choose another name.")])
        if force in model.declared:
            cause = tr(
                "the force of {name} is called {force}, which is taken.", name=name, force=force
            )
            yield formula.line, joined([cause, tr("Choose another name.")])
        seen.add(name)


def _roles(model: Description) -> Iterator[Finding]:
    rates = {it.rate_name for it in model.coordinates} | model.velocities
    for name, formula in _restraints(model):
        used = model.depends_on(formula)
        if found := sorted(used & rates):
            cause = tr(
                "{name} cannot depend on a rate, such as {rate}. Write it with positions: "
                "a wheel that rolls has x + R*phi.",
                name=name,
                rate=found[0],
            )
            yield formula.line, cause
        if used.isdisjoint(it.name for it in model.coordinates):
            cause = tr(
                "{name} depends on no coordinate, so it can hold nothing. Use one.", name=name
            )
            yield formula.line, cause
        if _has_a_step(model, formula):
            cause = tr(
                "{name} would jump where sign() does. Round the step off with tanh().", name=name
            )
            yield formula.line, cause
    formulas = [it.formula for it in model.constraints] + [it for _, it in model.frictions]
    for formula in (*formulas, *(part for it in model.contacts for part in it.formulas)):
        if found := sorted(model.depends_on(formula) & {it.name for it in model.inputs}):
            cause = tr(
                "the input {name} can act only through [forces] or the dissipation.", name=found[0]
            )
            yield formula.line, cause


def _has_a_step(model: Description, formula: Formula) -> bool:
    behind = (model.definitions.get(it) for it in model.depends_on(formula))
    return any(
        not model.depends_on(Formula(node)).isdisjoint(("t", *model.phase_names))
        for part in (formula, *filter(None, behind))
        for node in walk(part.tree)
        if isinstance(node, Call) and node.function == "sign"
    )


def _slips(model: Description) -> Iterator[Finding]:
    rates = {it.rate_name for it in model.coordinates}

    @cache
    def degree(node: Node) -> float:
        """As a polynomial in the rates."""
        match node:
            case Name(text) if text in rates or text in model.velocities:
                moved = model.depends_on(Formula(node))
                return float(not moved.isdisjoint(model.phase_names))
            case Name(text) if text in model.definitions:
                return degree(model.definitions[text].tree)
            case Operation("+" | "negate" | "deg", operands):
                return max(map(degree, operands))
            case Operation("*", operands):
                return sum(map(degree, operands))
        return math.inf if any(map(degree, children(node))) else 0

    for it in model.contacts:
        if it.friction.tree != ZERO.tree and degree(it.slip.tree) != 1:
            cause = tr(
                "the slip of {name} must be a speed with its sign, and linear in the rates, "
                "as x_dot + R*phi_dot is.",
                name=it.name,
            )
            yield it.slip.line, cause


def out_of_range(scope: Scope) -> Iterator[Finding]:
    """The coefficients and sizes that no real thing could have, at this moment."""
    model = scope.description
    for it in model.contacts:
        if (value := scope.value(it.restitution)) < 0 or value > 1:
            cause = tr(
                "the restitution of {name} is {value:.6g}. Keep it from 0 to 1.",
                name=it.name,
                value=value,
            )
            yield it.restitution.line, cause
    for name, formula in (*((it.name, it.friction) for it in model.contacts), *model.frictions):
        if (value := scope.value(formula)) < 0:
            cause = tr(
                "the friction of {name} is {value:.3g}. Give its size, 0 or more: Simlab finds "
                "its direction.",
                name=name,
                value=value,
            )
            yield formula.line, cause
    for point in model.points:
        for formula in (point.inertia, *point.size):
            if (value := scope.value(formula)) < 0:
                cause = tr(
                    "a size or the inertia of {name} is {value:.3g}. Keep it at 0 or more.",
                    name=point.name,
                    value=value,
                )
                yield formula.line, cause


def inside_a_contact(scope: Scope) -> Iterator[Finding]:
    """For the file's own start, where it is most often a gap with the wrong sign.

    A gap that assembly may yet change is not judged.
    """
    model = scope.description
    assembled = model.depends_on(*(it.formula for it in model.constraints))
    assembled &= {it.name for it in model.coordinates}
    for it in model.contacts:
        gap = scope.value(it.gap)
        if gap < -SLIGHTLY_INSIDE and assembled.isdisjoint(model.depends_on(it.gap)):
            cause = tr(
                "the gap of {name} is {gap:.3g}, but a gap is 0 or more. Start outside it, or "
                "change the sign of its formula.",
                name=it.name,
                gap=gap,
            )
            yield it.gap.line, cause
