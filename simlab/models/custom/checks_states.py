"""Where a state of the first order may not occur. Lagrange's equations would lack its rate."""

from simlab.core.values.formulas import ZERO, Formula
from simlab.core.values.messages import tr
from simlab.models.custom.description import Description


def check_states(model: Description) -> None:
    if not model.states:
        return
    for formula in model.mechanical_formulas():
        if name := _state_in(model, formula):
            cause = tr(
                "the state {name} cannot be in an energy, a body with mass, a constraint, a gap "
                "or a slip. Let it act through [forces], or make it a coordinate.",
                name=name,
            )
            raise model.error(formula.line, cause)
    for formula in model.formulas():
        for velocity in sorted(model.depends_on(formula) & model.velocities):
            if name := _state_in(model, model.definitions[velocity]):
                cause = tr(
                    "{velocity} is not known, as the state {name} moves that point. "
                    "Write it out, with {name}_dot.",
                    velocity=velocity,
                    name=name,
                )
                raise model.error(formula.line, cause)
    if not model.coordinates:
        for formula in (it for it in _of_mechanics(model) if it.tree != ZERO.tree):
            cause = tr("this needs a coordinate to act on. Add [coordinates], or leave it out.")
            raise model.error(formula.line, cause)


def _state_in(model: Description, formula: Formula) -> str:
    used = model.depends_on(formula)
    return next((it.name for it in model.states if {it.name, it.rate_name} & used), "")


def _of_mechanics(model: Description) -> list[Formula]:
    found = [model.kinetic, model.potential, model.dissipation]
    return found + [it.formula for it in model.constraints] + [it.gap for it in model.contacts]
